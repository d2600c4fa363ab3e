"""Each window autosaves into a folder of its own, which it keeps locked. No folder is ever deleted unasked."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal
from uuid import uuid4

from PySide6.QtCore import QLockFile

from lab.core.errors import LabError
from lab.core.resources import home
from lab.formats.files import make_folder

# A folder is named KIND-ID. Work is "open" while in use, and so after a crash. All are listed among the earlier
# sessions, but a launch brings back only one that is "open" or, failing that, "work".
Kind = Literal["open", "work", "aside", "side", "scratch"]
# The sessions of this program's windows, since a full disk has no room for their locks.
_opened_here: set[str] = set()


def _root() -> Path:
    return home() / "sessions"


def _identity(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


def _relabel(folder: Path, kind: Kind) -> Path:
    try:
        return folder.rename(folder.with_name(f"{kind}-{_identity(folder)}"))
    except OSError:  # nothing has been saved in it
        return folder


class _Lock(QLockFile):
    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder.with_name(f"{_identity(folder)}.lock")))
        self.setStaleLockTime(0)  # a lock is stale only once its process has gone, however old it is

    def is_taken_by_another(self) -> bool:
        """Otherwise it is now ours, unless the disk has no room for it."""
        # Qt's own removal of a stale lock needs room. This one does not, and fails while the owner lives.
        if not self.tryLock(0) and self.removeStaleLockFile():
            self.tryLock(0)
        return self.error() == QLockFile.LockError.LockFailedError


def saved_engines(folder: Path) -> list[str]:
    """The pages that have work there. The one saved last comes first."""
    files = sorted([*folder.glob("*.lab"), *folder.glob("*.toml")], key=last_used, reverse=True)
    return [file.stem for file in files if "-" not in file.stem]


def last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:  # another window has just renamed it
        return 0.0


def _is_in_use(folder: Path) -> bool:
    if _identity(folder) in _opened_here:
        return True
    lock = _Lock(folder)
    return Path(lock.fileName()).exists() and lock.is_taken_by_another()


def earlier_sessions() -> list[Path]:
    """Folders with work that no window has open, newest first."""
    folders = sorted(_root().glob("*/"), key=last_used, reverse=True)
    return [folder for folder in folders if saved_engines(folder) and not _is_in_use(folder)]


class Workspace:
    def __init__(self, folder: Path, lock: _Lock, kind: Kind) -> None:
        self.folder = folder
        # What the folder will be once its window has closed.
        self.kind: Kind = "work" if kind == "open" else kind
        self._lock = lock
        _opened_here.add(_identity(folder))

    @classmethod
    def new(cls, kind: Kind = "open") -> "Workspace":
        folder = _root() / f"{kind}-{uuid4().hex[:12]}"
        return cls(folder, _Lock(folder), kind)

    @classmethod
    def resumed(cls, wanted: Path | None = None) -> "Workspace":
        """A given folder or else the latest work, if no other window has it."""
        folders = [wanted] if wanted else []
        for kind in () if wanted else ("open", "work"):
            folders += sorted(_root().glob(f"{kind}-*/"), key=last_used, reverse=True)
        for folder in filter(saved_engines, folders):
            if _identity(folder) not in _opened_here and not (lock := _Lock(folder)).is_taken_by_another():
                return cls(_relabel(folder, "open"), lock, "open")
        return cls.new()

    def hold(self) -> None:
        """Before each write. A window that began on a full disk has no lock yet."""
        make_folder(_root())
        if not self._lock.isLocked() and self._lock.is_taken_by_another():
            raise LabError("Another window has opened this session.")

    def close(self) -> None:
        if self._lock.isLocked() or not self._lock.is_taken_by_another():
            with suppress(OSError):
                os.utime(self.folder)
            _relabel(self.folder, self.kind)
        self._lock.unlock()
        _opened_here.discard(_identity(self.folder))
