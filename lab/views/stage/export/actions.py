"""A tab's Export menu. Each export works on a copy of the run, so the tab goes on meanwhile."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize
from PySide6.QtWidgets import QApplication

from lab.charts.chart import FIGURE_KINDS, Chart
from lab.charts.curves import Traces
from lab.core.errors import LabError, explain
from lab.core.threads import using_threads
from lab.formats.pictures import filming, write_png
from lab.runs import sharing
from lab.runs.player import Player
from lab.runs.run import Run
from lab.runs.session import Session
from lab.runs.timeline import Checkpoint, Timeline
from lab.runs.updates import traces_of
from lab.views.stage.export.dialog import FigureDialog, FilmDialog, SizeDialog
from lab.views.stage.export.studio import BARE, Shot, Studio, Trimmings, shoot, shots, traces_so_far
from lab.views.stage.plot import LivePlot
from lab.views.stage.stage import Stage, captions
from lab.views.stage.tab_controller import TabController
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.dialogs import accepted, choose_new_file
from lab.views.widgets.notices import Waiting

_USUAL_FRAMES, _FIGURE_POINTS = 300, 3000
_FEW_FRAMES = 75
_KINDS = FIGURE_KINDS | {".csv": "CSV table", ".gif": "GIF", ".mp4": "MP4 video"}


def _advice(run: Run) -> str:
    advice = " Run it in the folder that holds your files." if sharing.needs_files(run.setup) else ""
    if not sharing.repeats_here(run):
        advice += " It may give another run than this one, which was made on another computer or by another release."
    return advice


class Exports(QObject):
    def __init__(self, control: TabController, player: Player, stage: Stage, plot: LivePlot) -> None:
        super().__init__(stage)
        self._control = control
        self._player = player
        self._stage = stage
        self._canvas = stage.canvas
        self._plot = plot
        self._title = ""
        self._studio: Studio | None = None
        self._jobs = BackgroundJobs(self)
        self.progress = Waiting(1.0, cancel=self._jobs.cancel).float_over(stage)
        self._jobs.progressed.connect(self._progressed)
        self._jobs.finished.connect(self._finished)
        self._jobs.failed.connect(self._failed)

    @property
    def running(self) -> bool:
        return bool(self._title)

    def close(self) -> None:
        self._jobs.cancel()
        self._jobs.finish()
        self._close_studio()

    def _close_studio(self) -> None:
        """Held until now, so that its widgets are never freed by the job's thread."""
        if self._studio:
            self._studio.close()
            self._studio = None

    def picture(self) -> None:
        if not (self._is_free() and accepted(dialog := SizeDialog(self._stage, "Export a picture", self._on_screen()))):
            return
        size = dialog.chosen_size()
        if path := self._choose(".png"):

            def write(studio: Studio, shot: Shot, run: Run) -> None:
                write_png(path, self._jobs.on_gui_thread(lambda: studio.picture(shot)), sharing.picture_label(run))

            self._still(path, size, write)

    def drawing(self) -> None:
        if self._is_free() and (path := self._choose(".svg")):

            def write(studio: Studio, shot: Shot, run: Run) -> None:
                self._jobs.on_gui_thread(lambda: studio.write_drawing(path, shot))

            self._still(path, self._stage.size(), write)

    def film(self, suffix: str, step: int) -> None:
        looping = self._canvas.looping
        # Where every pixel moves, a GIF packs badly.
        is_bulky = looping and suffix == ".gif"
        frames = _FEW_FRAMES if is_bulky else _USUAL_FRAMES
        first = step if self._canvas.in_the_past else max(0, step - frames)
        rate = int(min(max(self._canvas.rate, 10), 25 if suffix == ".gif" else 60))
        dialog = FilmDialog(self._stage, suffix, self._on_screen(), range(first, first + frames + 1), rate)
        if is_bulky:
            dialog.usual.setCurrentText("640 x 360")
        if looping:
            dialog.offer_loop(*looping)
        if not (self._is_free() and accepted(dialog)):
            return
        size, steps, rate = dialog.chosen_size(), dialog.steps(), int(dialog.rate.value())
        plot = self._canvas.plot if dialog.curves.isChecked() else None
        trimmings = Trimmings(dialog.title.text().strip(), plot, self._plot.axis.currentData())
        if not (path := self._choose(suffix)):
            return

        def write(studio: Studio, runs: list[Run]) -> None:
            with filming(path, size.width(), size.height(), rate) as add:
                for shot in shots(runs, studio.viewport, steps, self._jobs.carry_on):
                    traces = traces_so_far(runs) if plot else None
                    add(self._jobs.on_gui_thread(partial(studio.picture, shot, 1 / rate, traces)))

        self._start(path, size, write, trimmings, moving=True)

    def figure(self) -> None:
        """Of the curves, or of the charts that the canvas shows."""
        titles = [item.chart.title or item.chart.up.title for item in self._canvas.charts]
        subjects = {"curves": "The curves"} | ({"page": "All the charts above them"} if len(titles) > 1 else {})
        subjects |= {str(number): title for number, title in enumerate(titles)}
        dialog = FigureDialog(self._stage, subjects)
        if not (self._is_free() and accepted(dialog)):
            return
        subject, page = dialog.subject.currentData(), dialog.page()
        if not (path := dialog.choose_file(f"{self._control.setup.engine}-plot")):
            return
        viewport = replace(self._canvas.request(), palette=page.palette, moving=False)

        def charts(shot: Shot, traces: Traces) -> list[Chart]:
            if subject == "curves":
                return self._plot.charts(traces)
            found = []
            for (frame, _), side in zip(shot, captions([setup for _, setup in shot]) or [""], strict=True):
                # The new frame has the figure's colours; the axes are the user's.
                pairs = zip(self._canvas.charts, self._canvas.place_charts(frame), strict=False)
                for number, (item, (chart, _)) in enumerate(pairs):
                    if subject in ("page", str(number)):
                        title = ". ".join(filter(None, (side, chart.title)))
                        found.append(item.as_shown(replace(chart, title=title)))
            return found if subject == "page" else [replace(chart, is_underneath=False) for chart in found]

        def write(shot: Shot, traces: Traces) -> None:
            from lab.charts.figures import write_figure

            write_figure(path, self._jobs.on_gui_thread(partial(charts, shot, traces)), page)

        def capture(session: Session) -> None:
            self._add(path, partial(write, shoot(session.runs, viewport), traces_of(session, points)))

        points = max(self._plot.points, _FIGURE_POINTS)
        self._begin(path, capture)

    def curves(self) -> None:
        if self._is_free() and (path := self._choose(".csv")):

            def capture(session: Session) -> None:
                tables = [run.curves.until(run.steps) for run in session.runs]
                self._add(path, lambda: sharing.write_curves(path, tables))

            self._begin(path, capture)

    def copy_command(self) -> None:
        def describe(session: Session) -> tuple[str, str]:
            run = session.run
            caveat = (
                " It has your settings but not your clicks; Copy as Python has both."
                if sharing.was_steered(run)
                else ""
            )
            return sharing.as_command(run), f"The command is on the clipboard.{_advice(run)}{caveat}"

        self._player.ask(describe, self._copy)

    def copy_python(self) -> None:
        self._player.ask(
            lambda session: (sharing.as_python(session.run), f"The script is on the clipboard.{_advice(session.run)}"),
            self._copy,
        )

    def _copy(self, text_and_note: tuple[str, str]) -> None:
        QApplication.clipboard().setText(text_and_note[0])
        self._control.note(text_and_note[1])

    def _on_screen(self) -> QSize:
        return self._stage.size() * self._canvas.density

    def _is_free(self) -> bool:
        if self._title:
            raise LabError("An export is still running. Wait for it, or cancel it.")
        return True

    def _choose(self, suffix: str) -> Path | None:
        name = f"{self._control.setup.engine}{suffix}"
        return choose_new_file(self._stage, "Export", name, f"{_KINDS[suffix]} (*{suffix})")

    def _still(self, path: Path, size: QSize, write: Callable[[Studio, Shot, Run], None]) -> None:
        def write_present(studio: Studio, runs: list[Run]) -> None:
            now = range(runs[0].steps, runs[0].steps + 1)
            write(studio, next(shots(runs, studio.viewport, now, self._jobs.carry_on)), runs[-1])

        self._start(path, size, write_present, moving=False)

    def _start(
        self,
        path: Path,
        size: QSize,
        write: Callable[[Studio, list[Run]], None],
        trimmings: Trimmings = BARE,
        *,
        moving: bool,
    ) -> None:
        like = replace(self._canvas.request(), moving=moving)

        def make_studio(sides: int) -> Studio:
            self._studio = Studio(self._control.setup.engine, size, sides, like, self._canvas, trimmings)
            return self._studio

        def job(moments: list[tuple[Timeline, Checkpoint]]) -> None:
            # The stage may not yet show a fork that has just begun or ended.
            studio = self._jobs.on_gui_thread(partial(make_studio, len(moments)))
            write(studio, [Run.thawed(*moment) for moment in moments])

        def capture(session: Session) -> None:
            # Only the state is taken here. The job builds the runs, while the tab goes on.
            self._add(path, partial(job, [run.frozen() for run in session.runs]))

        self._begin(path, capture)

    def _begin(self, path: Path, capture: Callable[[Session], None]) -> None:
        def attempt(session: Session) -> None:
            try:
                capture(session)
            except Exception as error:
                self._jobs.failed.emit(explain(error))

        self._title = f"Writing {path.name}"
        self._jobs.allow()
        self._progressed(0.0)
        self._player.ask(attempt)

    def _add(self, path: Path, write: Callable[[], None]) -> None:
        def job() -> str:
            with using_threads(1):
                write()
            return f"Saved {path.name}."

        self._jobs.add(job)

    def _progressed(self, progress: float) -> None:
        if self._title:
            self.progress.report(self._title, round(1000 * progress), 1000)

    def _finished(self, note: str) -> None:
        self._title = ""
        self._close_studio()
        self.progress.hide()
        self._control.note(note)

    def _failed(self, message: str) -> None:
        self._finished("")
        self._control.refuse(message)
