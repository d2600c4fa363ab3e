"""A tab's Export menu. Each export works on a copy of the run, so the tab goes on meanwhile."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtWidgets import QApplication

from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.formats.pictures import filming, write_png
from lab.runs import sharing
from lab.runs.run import Run
from lab.runs.session import Session
from lab.views.dialogs import accepted, choose_new_file
from lab.views.errands import Errands
from lab.views.export.dialog import FilmDialog, SizeDialog
from lab.views.export.studio import Shot, Studio, shots, write_svg
from lab.views.widgets.notices import Waiting

if TYPE_CHECKING:
    from lab.views.tab import Tab

_USUAL_FRAMES = 300
_KINDS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV table", ".gif": "GIF", ".mp4": "MP4 video"}


def _advice(run: Run) -> str:
    advice = " Run it in the folder that holds your files." if sharing.needs_files(run.setup) else ""
    if not sharing.repeats_here(run):
        advice += " It may give another run than this one, which was made on another computer or by another release."
    return advice


class Exports(QObject):
    def __init__(self, tab: "Tab") -> None:
        super().__init__(tab)
        self._tab, self._title = tab, ""
        self._studio: Studio | None = None
        self._errands = Errands(self)
        self.progress = Waiting(tab.stage, 1.0, cancel=self._errands.cancel)
        self._errands.progressed.connect(self._progressed)
        self._errands.finished.connect(self._finished)
        self._errands.failed.connect(self._failed)

    @property
    def running(self) -> bool:
        return bool(self._title)

    def close(self) -> None:
        self._errands.cancel()
        self._errands.finish()
        self._close_studio()

    def _close_studio(self) -> None:
        """Held until now, so that its widgets are never freed by the errand's thread."""
        if self._studio:
            self._studio.close()
            self._studio = None

    def picture(self) -> None:
        if not (self._is_free() and accepted(dialog := SizeDialog(self._tab, "Export a picture", self._on_screen()))):
            return
        size = dialog.chosen_size()
        if path := self._choose(".png"):

            def write(studio: Studio, shot: Shot, run: Run) -> None:
                write_png(path, self._errands.on_gui_thread(lambda: studio.picture(shot)), sharing.picture_label(run))

            self._still(path, size, write)

    def drawing(self) -> None:
        if self._is_free() and (path := self._choose(".svg")):

            def write(studio: Studio, shot: Shot, run: Run) -> None:
                self._errands.on_gui_thread(lambda: studio.write_drawing(path, shot))

            self._still(path, self._tab.stage.size(), write)

    def film(self, suffix: str) -> None:
        tab = self._tab
        first = tab.steps if tab.canvas.in_the_past else max(0, tab.steps - _USUAL_FRAMES)
        rate = int(min(max(tab.canvas.rate, 10), 25 if suffix == ".gif" else 60))
        dialog = FilmDialog(tab, suffix, self._on_screen(), range(first, first + _USUAL_FRAMES + 1), rate)
        if not (self._is_free() and accepted(dialog)):
            return
        size, steps, rate = dialog.chosen_size(), dialog.steps(), int(dialog.rate.value())
        if not (path := self._choose(suffix)):
            return

        def write(studio: Studio, runs: list[Run]) -> None:
            with filming(path, size.width(), size.height(), rate) as add:
                for shot in shots(runs, studio.viewport, steps, self._errands.carry_on):
                    add(self._errands.on_gui_thread(partial(studio.picture, shot, 1 / rate)))

        self._start(path, size, write, moving=True)

    def plot(self) -> None:
        if path := self._choose(".svg", "-plot"):
            self._tab.plot.write(lambda size, paint: write_svg(path, size, paint))
            self._tab.banner.note(f"Saved {path.name}.")

    def curves(self) -> None:
        if self._is_free() and (path := self._choose(".csv")):

            def capture(session: Session) -> None:
                tables = [run.curves.until(run.steps) for run in session.runs]
                self._add(path, lambda: sharing.write_curves(path, tables))

            self._begin(path, capture)

    def copy_command(self) -> None:
        def describe(session: Session) -> tuple[str, str]:
            run = session.run
            caveat = " It has your settings but not your clicks; Copy as Python has both." * sharing.was_steered(run)
            return sharing.as_command(run), f"The command is on the clipboard.{_advice(run)}{caveat}"

        self._tab.worker.ask(describe, self._copy)

    def copy_python(self) -> None:
        self._tab.worker.ask(
            lambda session: (sharing.as_python(session.run), f"The script is on the clipboard.{_advice(session.run)}"),
            self._copy,
        )

    def _copy(self, text_and_note: tuple[str, str]) -> None:
        QApplication.clipboard().setText(text_and_note[0])
        self._tab.banner.note(text_and_note[1])

    def _on_screen(self) -> QSize:
        return QSize(self._tab.stage.width(), self._tab.canvas.height()) * self._tab.canvas.density

    def _is_free(self) -> bool:
        if self._title:
            raise LabError("An export is still running. Wait for it, or cancel it.")
        return True

    def _choose(self, suffix: str, ending: str = "") -> Path | None:
        name = f"{self._tab.setup.engine}{ending}{suffix}"
        return choose_new_file(self._tab, "Export", name, f"{_KINDS[suffix]} (*{suffix})")

    def _still(self, path: Path, size: QSize, write: Callable[[Studio, Shot, Run], None]) -> None:
        def write_present(studio: Studio, runs: list[Run]) -> None:
            now = range(runs[0].steps, runs[0].steps + 1)
            write(studio, next(shots(runs, studio.viewport, now, self._errands.carry_on)), runs[-1])

        self._start(path, size, write_present, moving=False)

    def _start(self, path: Path, size: QSize, write: Callable[[Studio, list[Run]], None], *, moving: bool) -> None:
        tab = self._tab
        like = replace(tab.canvas.viewport(), moving=moving)
        studio = self._studio = Studio(tab.setup.engine, size, 1 + tab.stage.forked, like)

        def capture(session: Session) -> None:
            # Only the state is taken here. The errand builds the runs, while the tab goes on.
            moments = [run.frozen() for run in session.runs]
            self._add(path, lambda: write(studio, [Run.thawed(*moment) for moment in moments]))

        self._begin(path, capture)

    def _begin(self, path: Path, capture: Callable[[Session], None]) -> None:
        self._title = f"Writing {path.name}"
        self._errands.allow()
        self._progressed(0.0)
        self._tab.worker.ask(capture)

    def _add(self, path: Path, write: Callable[[], None]) -> None:
        def errand() -> str:
            with using_threads(1):
                write()
            return f"Saved {path.name}."

        self._errands.add(errand)

    def _progressed(self, progress: float) -> None:
        if self._title:
            self.progress.report(self._title, round(1000 * progress), 1000)

    def _finished(self, note: str) -> None:
        self._title = ""
        self._close_studio()
        self.progress.hide()
        self._tab.banner.note(note)

    def _failed(self, message: str) -> None:
        self._finished("")
        self._tab.banner.error(message)
