"""One tab's files: saving on request, and autosave."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lab.core.errors import LabError
from lab.runs.autosave import Autosave
from lab.runs.describing import describe_run
from lab.runs.lab_file import write_lab
from lab.runs.saved import Freezer
from lab.runs.session import Session
from lab.views.errands import Errands
from lab.views.worker import Worker
from lab.views.workspace import Workspace

# None stands for the view that the session was opened with.
View = dict[str, Any] | None


def _extent(session: Session) -> tuple[int, int, int]:
    """Changes with anything that the user does or waits for."""
    return session.revision, len(session.run.timeline.journal), session.end


class Storage(QObject):
    # The file, and the family of the run in it.
    saved = Signal(Path, int)
    failed = Signal(str)
    # What to tell the user, unless all is as they left it.
    recovered = Signal(str)
    problem_changed = Signal()

    def __init__(self, workspace: Workspace, engine: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._autosave = Autosave(workspace.folder, engine)
        self._errands = Errands(self)
        self._errands.failed.connect(self.failed)
        self._autosaving = False
        # The session's extent when the user last saved all of it in a file of their own.
        self._saved_elsewhere: tuple[int, int, int] | None = None
        # Why the last autosave failed; nothing once one has worked.
        self.problem = ""
        self.has_work = self._autosave.exists()
        self.was_paused = self.has_work and self._autosave.was_paused()

    def recover(self) -> Session | None:
        if not self._autosave.exists():
            return None
        try:
            session, saved_at, is_whole = self._autosave.recover()
        except LabError as error:
            self.failed.emit(str(error))
            return None
        timeline = session.run.timeline
        self.recovered.emit(
            ""
            if is_whole
            else f"This is your work as it was last autosaved, at {saved_at:%H:%M:%S} on {saved_at:%Y-%m-%d}: "
            f"{describe_run(timeline)}. Anything that you did after that is missing."
        )
        return session

    def save(self, worker: Worker, path: Path, view: View, *, everything: bool = False) -> None:
        worker.ask(lambda session: self._errands.add(self.prepare_save(session, path, view, everything=everything)))

    def prepare_save(self, session: Session, path: Path, view: View, *, everything: bool) -> Callable[[], None]:
        saved = replace(session.capture(everything=everything), view=session.view if view is None else view)
        overflow = [timeline for group in session.shelf.overflow for timeline in group]
        if everything:
            saved.timelines.extend(map(Freezer(0).freeze, overflow))
        is_all = len(saved.timelines) == len(session.runs) + len(session.forks) + len(overflow)
        extent = _extent(session)

        def write() -> None:
            write_lab(path, saved)
            if is_all:
                self._saved_elsewhere = extent
            self.saved.emit(path, saved.timelines[0].family)

        return write

    def autosave(self, worker: Worker, view: View, *, paused: bool) -> None:
        def capture(session: Session) -> None:
            write = self._autosave.prepare(session, paused=paused, view=view)
            self._errands.add(lambda: self._write(write))

        if not self._autosaving:
            self._autosaving = True
            worker.ask(capture)

    def finish(self) -> None:
        self._errands.finish()

    def save_last(self, session: Session, view: View, *, paused: bool) -> None:
        """The autosave of a tab whose worker has stopped."""
        self._write(self._autosave.prepare(session, paused=paused, view=view))
        if not self.problem:
            with suppress(LabError):  # the tail holds the same work
                self._autosave.prepare(session, paused=paused, view=view, closing=True)()

    def would_lose(self, session: Session) -> bool:
        return bool(self.problem) and self._saved_elsewhere != _extent(session)

    def mark_whole(self) -> None:
        if not self.problem:
            self._autosave.mark_whole()

    def _write(self, write: Callable[[], None]) -> None:
        before = self.problem
        try:
            self._workspace.hold()
            write()
            self.problem = ""
        except LabError as error:
            self.problem = str(error)
        finally:
            self._autosaving = False
        if self.problem != before:
            self.problem_changed.emit()
