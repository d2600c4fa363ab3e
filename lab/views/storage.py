"""One tab's files: saving on request, and autosave."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from lab.core.errors import LabError
from lab.runs.autosave import Autosave
from lab.runs.lab_file import write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.views.errands import Errands
from lab.views.worker import Worker


class Storage(QObject):
    saved = Signal(Path, Setup)
    failed = Signal(str)

    def __init__(self, folder: Path, engine: str) -> None:
        super().__init__()
        self._autosave = Autosave(folder, engine)
        self._errands = Errands(self)
        self._errands.failed.connect(self.failed)
        self._autosaving = self._complained = False
        self.has_work = self._autosave.exists()
        self.was_paused = self.has_work and self._autosave.was_paused()

    def recover(self) -> Session | None:
        try:
            return self._autosave.recover() if self._autosave.exists() else None
        except LabError as error:
            self.failed.emit(str(error))
            return None

    def save(self, worker: Worker, path: Path) -> None:
        def capture(session: Session) -> None:
            saved = session.capture()

            def write() -> None:
                write_lab(path, saved)
                self.saved.emit(path, saved.timelines[0].setup)

            self._errands.add(write)

        worker.ask(capture)

    def autosave(self, worker: Worker, *, paused: bool) -> None:
        def capture(session: Session) -> None:
            write = self._autosave.prepare(session, paused=paused)
            self._errands.add(lambda: self._write(write))

        if not self._autosaving:
            self._autosaving = True
            worker.ask(capture)

    def close(self, session: Session | None, *, paused: bool) -> None:
        self._errands.finish()
        if session:
            self._write(self._autosave.prepare(session, paused=paused, closing=True))

    def _write(self, write: Callable[[], None]) -> None:
        """A failure is reported once, until a save has worked again."""
        try:
            write()
            self._complained = False
        except LabError as error:
            if not self._complained:
                self.failed.emit(f"Autosave is not working, so save your work elsewhere. {error}")
            self._complained = True
        finally:
            self._autosaving = False
