"""Each window autosaves into a folder of its own, which it keeps locked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal
from uuid import uuid4

from PySide6.QtCore import QLockFile

from lab.core.resources import home

# A folder is named KIND-ID. All are listed among the earlier sessions, but a launch brings back only "work".
Kind = Literal["work", "aside", "side"]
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
    def new(cls, kind: Kind = "work") -> "Workspace":
        with suppress(OSError):  # autosave reports this when it matters
            _root().mkdir(parents=True, exist_ok=True)
        folder = _root() / f"{kind}-{uuid4().hex[:12]}"
        return cls(folder, _lock(folder))

    @classmethod
    def resumed(cls, wanted: Path | None = None) -> "Workspace":
        """A given folder or else the latest work, if no other window has it."""
        for folder, lock in _unused():
            if folder == wanted or (wanted is None and folder.name.startswith("work-") and saved_engines(folder)):
                for unfinished in folder.glob(".*.part"):
                    unfinished.unlink(missing_ok=True)
                return cls(folder, lock)
        return cls.new()

    def close(self, kind: Kind) -> None:
        with suppress(OSError):
            os.utime(self.folder)
            self.folder.rename(self.folder.with_name(f"{kind}-{self.folder.name.rpartition('-')[2]}"))
        if self._lock:
            self._lock.unlock()
        # Counted by kind, so that a run of side windows cannot push out real work.
        alike = (folder for folder, _ in _unused() if folder.name.startswith(f"{kind}-"))
        for folder in islice(alike, KEPT, None):
            shutil.rmtree(folder, ignore_errors=True)
