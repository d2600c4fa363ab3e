"""Each window autosaves into a folder of its own, which it keeps locked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile

from lab.core.resources import home

# Work that was set aside is listed among the earlier sessions, but a launch does not bring it back.
_ASIDE = "aside-"
KEPT = 20


def _root() -> Path:
    return home() / "sessions"


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(f"{folder}.lock")
    lock.setStaleLockTime(0)  # a lock is stale only once its process has gone, however old it is
    return lock if lock.tryLock(0) else None


def saved_engines(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.lab"))


def last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:  # another window has just removed it
        return 0.0


def _unused() -> Iterator[tuple[Path, QLockFile]]:
    """Folders that no window has open, newest first, each locked for as long as its lock is kept."""
    for folder in sorted(_root().glob("*/"), key=last_used, reverse=True):
        if lock := _lock(folder):
            yield folder, lock


def earlier_sessions() -> list[Path]:
    return [folder for folder, _ in _unused() if saved_engines(folder)]


class Workspace:
    def __init__(self, folder: Path, lock: QLockFile | None) -> None:
        self.folder, self._lock = folder, lock

    @classmethod
    def new(cls, *, aside: bool = False) -> "Workspace":
        with suppress(OSError):  # autosave reports this when it matters
            _root().mkdir(parents=True, exist_ok=True)
        folder = _root() / f"{_ASIDE if aside else ''}{uuid4().hex[:12]}"
        return cls(folder, _lock(folder))

    @classmethod
    def resumed(cls, wanted: Path | None = None) -> "Workspace":
        """A given folder or else the latest work, if no other window has it."""
        for folder, lock in _unused():
            if folder == wanted or (wanted is None and not folder.name.startswith(_ASIDE) and saved_engines(folder)):
                for unfinished in folder.glob(".*.part"):
                    unfinished.unlink(missing_ok=True)
                return cls(folder, lock)
        return cls.new()

    def close(self, *, aside: bool) -> None:
        name = self.folder.name.removeprefix(_ASIDE)
        with suppress(OSError):
            os.utime(self.folder)
            self.folder.rename(self.folder.with_name(_ASIDE + name if aside else name))
        if self._lock:
            self._lock.unlock()
        for count, (folder, _) in enumerate(_unused()):
            if count >= KEPT:
                shutil.rmtree(folder, ignore_errors=True)
