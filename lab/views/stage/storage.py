"""One tab's files: saving on request, and autosave."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.errors import LabError, explain
from lab.runs.autosave import Autosave
from lab.runs.describing import describe_run
from lab.runs.lab_file import write_lab
from lab.runs.saved import Freezer, Saved
from lab.runs.session import Session
from lab.views.stage.worker import Worker
from lab.views.stage.workspace import Workspace
from lab.views.widgets.background_jobs import BackgroundJobs

_AUTOSAVE_MILLISECONDS = 1500


class Status(NamedTuple):
    """What only the tab knows. With no `view`, its canvas has yet to be given the one that the session holds."""

    view: dict[str, Any] | None
    paused: bool
    touched: bool


class _File(NamedTuple):
    path: Path
    bundle: int | None
    changed_at: int | None

    @classmethod
    def of(cls, path: Path, bundle: int | None) -> "_File":
        try:
            return cls(path, bundle, path.stat().st_mtime_ns)
        except OSError:
            return cls(path, bundle, None)


def _contents(saved: Saved, *, everything: bool) -> str:
    """What the user should know before handing the file on."""
    sentences = dict.fromkeys(timeline.setup.saved_with() for timeline in saved.timelines)
    return " ".join(filter(None, ["It holds this tab's earlier runs too." if everything else "", *sentences]))


def _extent(session: Session) -> tuple[int, int, int]:
    """Changes with anything that the user does or waits for."""
    return session.revision, len(session.run.timeline.journal), session.end


class Storage(QObject):
    # The file, and what to tell the user.
    saved = Signal(Path, str)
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
        self._jobs = BackgroundJobs(self)
        self._jobs.failed.connect(self.failed)
        self._timer = QTimer(self, interval=_AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self._save_by_itself)
        self._timer.start()
        self._autosaving = False
        self._file: _File | None = None
        # That of the run on show.
        self._bundle: int | None = None
        # The session's extent in each file of the user's that holds all of it.
        self._saved_elsewhere: dict[Path, tuple[int, int, int]] = {}
        # The session, while its worker is stopped.
        self._suspended: Session | None = None
        # Why the last autosave failed; nothing once one has worked.
        self.problem = ""
        self.has_work = self._autosave.exists()
        self.was_paused = self.has_work and self._autosave.was_paused()

    @property
    def file(self) -> Path | None:
        """Where the run on show was last saved or opened from, unless something else has been put there since."""
        file = self._file
        return file.path if file and file == _File.of(file.path, self._bundle) else None

    def note_file(self, path: Path, bundle: int) -> None:
        self._file = _File.of(path, bundle)
        self.changed.emit()

    def note_bundle(self, bundle: int) -> None:
        if bundle != self._bundle:
            self._bundle = bundle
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
            else f"Your work is back as it was last autosaved, at {saved_at:%H:%M:%S} on {saved_at:%Y-%m-%d}: "
            f"{describe_run(timeline)}. Anything that you did after that is missing."
        )
        return session

    def save(self, path: Path, *, everything: bool = False) -> None:
        status = self._status()
        self._worker.player.ask(lambda session: self._jobs.add(self._prepare(session, path, status, everything)))

    def _prepare(self, session: Session, path: Path, status: Status, everything: bool) -> Callable[[], None]:
        saved = replace(session.capture(everything=everything), view=status.view or session.view)
        overflow = [timeline for group in session.shelf.overflow for timeline in group]
        if everything:
            saved.timelines.extend(map(Freezer(0).freeze, overflow))
        is_all = len(saved.timelines) == len(session.runs) + len(session.forks) + len(overflow)
        extent = _extent(session)

        def write() -> None:
            write_lab(path, saved)
            self._saved_elsewhere.pop(path, None)
            if is_all:
                self._saved_elsewhere[path] = extent
            # A later Ctrl+S would take the earlier runs out of it.
            if not everything:
                self.note_file(path, saved.timelines[0].bundle)
            self.saved.emit(path, f"Saved {path.name}. {_contents(saved, everything=everything)}".strip())

        return write

    @property
    def _is_worth_saving(self) -> bool:
        return self._status().touched or self.has_work

    def _save_by_itself(self) -> None:
        def capture(session: Session) -> None:
            try:
                write = self._autosave.prepare(session, paused=status.paused, view=status.view)
            except Exception as error:
                self._end_autosave(explain(error))
            else:
                self._jobs.add(lambda: self._write(write))

        if self._is_worth_saving and not self._autosaving:
            self._autosaving = True
            status = self._status()
            self._worker.player.ask(capture)

    def suspend(self) -> None:
        """Stop the worker, and autosave for the last time. `resume` or `close` follows."""
        self._timer.stop()
        session = self._suspended = self._worker.close()
        self._jobs.finish()
        if session and self._is_worth_saving:
            view, paused, _ = self._status()
            self._write(lambda: self._autosave.prepare(session, paused=paused, view=view)())
            if not self.problem:
                with suppress(LabError, MemoryError):  # the tail holds the same work
                    self._autosave.prepare(session, paused=paused, view=view, closing=True)()

    @property
    def would_lose(self) -> bool:
        """Whether closing now would lose work."""
        if not (self._suspended and self.problem):
            return False
        return _extent(self._suspended) not in self._saved_elsewhere.values()

    def rescue(self, path: Path) -> None:
        """Save all of a suspended tab."""
        assert self._suspended
        self._prepare(self._suspended, path, self._status(), everything=True)()

    def resume(self) -> None:
        self._worker.reopen()
        self._suspended = None
        self._timer.start()

    def close(self) -> None:
        if self._suspended and self._is_worth_saving and not self.problem:
            self._autosave.mark_whole()
        self._suspended = self._worker.player.session = None

    def _write(self, write: Callable[[], None]) -> None:
        try:
            self._workspace.hold()
            write()
        except Exception as error:
            self._end_autosave(explain(error))
        else:
            self._end_autosave("")

    def _end_autosave(self, problem: str) -> None:
        before, self.problem = self.problem, problem
        self._autosaving = False
        if problem != before:
            self.changed.emit()
