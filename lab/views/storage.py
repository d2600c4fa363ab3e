"""One tab's files: saving on request, and autosave."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.errors import LabError
from lab.runs.autosave import Autosave
from lab.runs.describing import describe_run
from lab.runs.lab_file import write_lab
from lab.runs.saved import Freezer
from lab.runs.session import Session
from lab.views.errands import Errands
from lab.views.worker import Worker
from lab.views.workspace import Workspace

_AUTOSAVE_MILLISECONDS = 1500


class Status(NamedTuple):
    """What only the tab knows. With no `view`, its canvas has yet to be given the one that the session holds."""

    view: dict[str, Any] | None
    paused: bool
    touched: bool


def _extent(session: Session) -> tuple[int, int, int]:
    """Changes with anything that the user does or waits for."""
    return session.revision, len(session.run.timeline.journal), session.end


class Storage(QObject):
    saved = Signal(Path)
    failed = Signal(str)
    # What to tell the user, unless all is as they left it.
    recovered = Signal(str)
    # `file` or `problem` has.
    changed = Signal()

    def __init__(self, workspace: Workspace, engine: str, worker: Worker, status: Callable[[], Status]) -> None:
        super().__init__()
        self._workspace = workspace
        self._worker = worker
        self._status = status
        self._autosave = Autosave(workspace.folder, engine)
        self._errands = Errands(self)
        self._errands.failed.connect(self.failed)
        self._timer = QTimer(self, interval=_AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self._save_by_itself)
        self._timer.start()
        self._autosaving = False
        # The user's file with the family of the run in it, and the family of the run on show.
        self._file: tuple[Path, int] | None = None
        self._family: int | None = None
        # The session's extent when the user last saved all of it in a file of their own.
        self._saved_elsewhere: tuple[int, int, int] | None = None
        # The session, while its worker is stopped.
        self._suspended: Session | None = None
        # Why the last autosave failed; nothing once one has worked.
        self.problem = ""
        self.has_work = self._autosave.exists()
        self.was_paused = self.has_work and self._autosave.was_paused()

    @property
    def file(self) -> Path | None:
        """Where the run on show was last saved or opened from. Another run must not be put over that."""
        return self._file[0] if self._file and self._file[1] == self._family else None

    def note_file(self, path: Path, family: int) -> None:
        self._file = path, family
        self.changed.emit()

    def note_family(self, family: int) -> None:
        if family != self._family:
            self._family = family
            self.changed.emit()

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

    def save(self, path: Path, *, everything: bool = False) -> None:
        status = self._status()
        self._worker.ask(lambda session: self._errands.add(self._prepare(session, path, status, everything)))

    def _prepare(self, session: Session, path: Path, status: Status, everything: bool) -> Callable[[], None]:
        saved = replace(session.capture(everything=everything), view=status.view or session.view)
        overflow = [timeline for group in session.shelf.overflow for timeline in group]
        if everything:
            saved.timelines.extend(map(Freezer(0).freeze, overflow))
        is_all = len(saved.timelines) == len(session.runs) + len(session.forks) + len(overflow)
        extent = _extent(session)

        def write() -> None:
            write_lab(path, saved)
            if is_all:
                self._saved_elsewhere = extent
            self.note_file(path, saved.timelines[0].family)
            self.saved.emit(path)

        return write

    @property
    def _is_worth_saving(self) -> bool:
        return self._status().touched or self.has_work

    def _save_by_itself(self) -> None:
        def capture(session: Session) -> None:
            write = self._autosave.prepare(session, paused=status.paused, view=status.view)
            self._errands.add(lambda: self._write(write))

        if self._is_worth_saving and not self._autosaving:
            self._autosaving = True
            status = self._status()
            self._worker.ask(capture)

    def suspend(self) -> None:
        """Stop the worker, and autosave for the last time. `resume` or `close` follows."""
        self._timer.stop()
        session = self._suspended = self._worker.close()
        self._errands.finish()
        if session and self._is_worth_saving:
            view, paused, _ = self._status()
            self._write(self._autosave.prepare(session, paused=paused, view=view))
            if not self.problem:
                with suppress(LabError):  # the tail holds the same work
                    self._autosave.prepare(session, paused=paused, view=view, closing=True)()

    @property
    def would_lose(self) -> bool:
        """Whether closing now would lose work."""
        return bool(self._suspended and self.problem and self._saved_elsewhere != _extent(self._suspended))

    def rescue(self, path: Path) -> None:
        """Save all of a suspended tab."""
        assert self._suspended
        self._prepare(self._suspended, path, self._status(), everything=True)()

    def resume(self) -> None:
        self._worker.reopen(self._suspended)
        self._suspended = None
        self._timer.start()

    def close(self) -> None:
        if self._suspended and self._is_worth_saving and not self.problem:
            self._autosave.mark_whole()
        self._suspended = None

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
            self.changed.emit()
