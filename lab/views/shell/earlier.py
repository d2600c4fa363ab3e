"""File > Earlier work: all that is kept but not on show. Sessions, runs put aside, and what was deleted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QFile, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from lab.core.errors import LabError
from lab.engines import descriptor, descriptors
from lab.engines.presets import deleted_presets
from lab.formats.recycling import restore
from lab.runs.aside import ASIDE
from lab.runs.lab_file import manifest_of
from lab.views.shell.tabbed import TabbedWindow
from lab.views.stage.pages import all_pages, title_of
from lab.views.stage.workspace import Workspace, earlier_sessions, last_used, saved_engines
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.dialogs import Popup

_HINT = "Nothing here is ever removed unless you move it to the trash. A tab's latest runs are under its Fork button."
_SESSION, _RUN, _STUDY = "Session", "Earlier run", "Earlier study"


class Kept(NamedTuple):
    kind: str
    title: str
    path: Path
    bring_back: Callable[[], object]


def describe_session(folder: Path) -> str:
    return ", ".join(dict.fromkeys(title_of(page) for page in saved_engines(folder) if page in all_pages()))


def when_used(path: Path) -> str:
    return f"{datetime.fromtimestamp(last_used(path)):%Y-%m-%d %H:%M}"


def _size(path: Path) -> str:
    size = 0
    with suppress(OSError):
        size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{max(1, round(size / 1e3))} kB"


def open_session(window: TabbedWindow, folder: Path) -> None:
    window.window_wanted.emit(Workspace.resumed(folder))


def _open_run(window: TabbedWindow, engine: str, file: Path) -> None:
    window.show_tab(engine).open_saved(file, is_users=False)


def _open_study(window: TabbedWindow, file: Path) -> None:
    from lab.studies.plan import read_plan

    window.show_compare(lambda tab: tab.use(lambda: read_plan(file)))


def kept_work(window: TabbedWindow) -> Iterator[Kept]:
    from lab.engines.merge.gallery import UNIVERSES
    from lab.engines.plant.gallery import PLANTS
    from lab.studies.plan import read_plan

    for folder in earlier_sessions():
        yield Kept(_SESSION, describe_session(folder), folder, partial(open_session, window, folder))
    for file in window.workspace.folder.glob(f"{ASIDE}*"):
        with suppress(LabError):
            if file.suffix == ".lab":
                manifest = manifest_of(file)
                title = f"{descriptor(manifest.engine).title}: {manifest.title}"
                yield Kept(_RUN, title, file, partial(_open_run, window, manifest.engine, file))
            else:
                plan = read_plan(file)
                title = plan.title or f"{descriptor(plan.engine).title}: {', '.join(plan.vary) or 'one set-up'}"
                yield Kept(_STUDY, title, file, partial(_open_study, window, file))
    for file, preset in deleted_presets().items():
        if file.parent.name in descriptors():
            title = f"{descriptor(file.parent.name).title}: {preset.title}"
            yield Kept("Deleted preset", title, file, partial(window.restore_preset, file))
    for kind, deleted in (("Deleted universe", UNIVERSES.deleted()), ("Deleted plant", PLANTS.deleted())):
        for file, exhibit in deleted.items():
            yield Kept(kind, exhibit.name, file, partial(restore, file))


class EarlierWork(Popup):
    def __init__(self, window: TabbedWindow) -> None:
        super().__init__(window, "Earlier work", 860, 480)
        self._window = window
        self.shown: list[Kept] = []
        # Where each thing that was moved to the trash is now, and where it was.
        self._trashed: list[tuple[Path, Path]] = []
        self._jobs = BackgroundJobs(self)
        self.finished.connect(self._jobs.abandon)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["When", "Kind", "What", "Size"])
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.list.itemActivated.connect(lambda: self._attempt(self._bring_back))
        self.message = label(_HINT, "faint", wrap=True)

        def button(icon: str, text: str, tip: str, action: Callable[[], object], role: str = "") -> Button:
            return Button(icon, tip, lambda: self._attempt(action), text=text, role=role)

        self.back = button("restore", "Bring back", "Open it, or put it back where it was", self._bring_back, "primary")
        self.trash = button("delete-outline", "Move to trash", "To your system's trash (Delete)", self._move_to_trash)
        self.trash.setShortcut(QKeySequence.StandardKey.Delete)
        self.undo = button("undo", "Undo", "Take it out of the trash again", self._take_from_trash)
        row = fill(
            QHBoxLayout(), self.back, self.trash, self.undo, None, button("", "Close", "Close (Esc)", self.reject)
        )
        fill(QVBoxLayout(self), self.list, self.message, row, margins=(12, 12, 12, 12), gap=8)
        self.ensurePolished()  # or the rows get their heights before the style sheet applies
        self._jobs.failed.connect(self.message.setText)
        self._fill()

    def _fill(self) -> None:
        """Every file has to be opened for its title, so that is done off the GUI thread."""

        def look() -> None:
            found = sorted(kept_work(self._window), key=lambda kept: last_used(kept.path), reverse=True)
            rows = [[when_used(kept.path), kept.kind, kept.title, _size(kept.path)] for kept in found]
            self._jobs.later(partial(self._display, found, rows))

        for widget in (self.list, self.back, self.trash, self.undo):
            widget.setEnabled(False)
        self._jobs.add(look)

    def _display(self, found: list[Kept], rows: list[list[str]]) -> None:
        self.shown = found
        place = min(max(self.list.currentIndex().row(), 0), len(rows) - 1)
        self.list.clear()
        self.list.setEnabled(True)
        self.list.setFocus()
        for row in rows:
            item = QTreeWidgetItem(self.list, row)
            item.setTextAlignment(3, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if chosen := self.list.topLevelItem(place):
            self.list.setCurrentItem(chosen)
        else:
            self.message.setText("There is no earlier work. A tab's latest runs are under its Fork button.")
        self.back.setEnabled(bool(self.shown))
        self.trash.setEnabled(bool(self.shown))
        self.undo.setEnabled(bool(self._trashed))

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except LabError as error:
            self.message.setText(str(error))

    @property
    def _chosen(self) -> Kept:
        return self.shown[self.list.currentIndex().row()]

    def _bring_back(self) -> None:
        kept = self._chosen
        if kept.kind in (_SESSION, _RUN, _STUDY):
            self.accept()
            kept.bring_back()
        else:
            kept.bring_back()
            self.message.setText(f"{kept.title} is back.")
            self._fill()

    def _move_to_trash(self) -> None:
        kept = self._chosen
        file = QFile(str(kept.path))
        if not file.moveToTrash():
            raise LabError(f"This computer's trash does not take it. You can delete it yourself: {kept.path}")
        self._trashed.append((Path(file.fileName()), kept.path))
        self.message.setText("It is in your system's trash.")
        self._fill()

    def _take_from_trash(self) -> None:
        in_trash, path = self._trashed.pop()
        try:
            in_trash.rename(path)
        except OSError as error:
            raise LabError(f"It cannot be taken out of the trash: {error.strerror}.") from None
        self.message.setText(_HINT)
        self._fill()
