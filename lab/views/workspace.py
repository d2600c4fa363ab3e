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

# A folder is named KIND-ID. It is "open" while in use, and so after a crash. All are listed among the earlier sessions,
# but a launch brings back only one that is "open" or, failing that, "work".
Kind = Literal["open", "work", "aside", "side"]
KEPT = 20


def _root() -> Path:
    return home() / "sessions"


def _identity(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


def _relabel(folder: Path, kind: Kind) -> Path:
    try:
        return folder.rename(folder.with_name(f"{kind}-{_identity(folder)}"))
    except OSError:  # nothing has been saved in it
        return folder


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(str(folder.with_name(f"{_identity(folder)}.lock")))
    lock.setStaleLockTime(0)  # a lock is stale only once its process has gone, however old it is
    return lock if lock.tryLock(0) else None


def saved_engines(folder: Path) -> list[str]:
    """The pages that have work there. The one saved last comes first."""
    files = sorted([*folder.glob("*.lab"), *folder.glob("*.toml")], key=last_used, reverse=True)
    return [file.stem for file in files if "-" not in file.stem]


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
    def new(cls, kind: Kind = "open") -> "Workspace":
        with suppress(OSError):  # autosave reports this when it matters
            _root().mkdir(parents=True, exist_ok=True)
        folder = _root() / f"{kind}-{uuid4().hex[:12]}"
        return cls(folder, _lock(folder))

    @classmethod
    def resumed(cls, wanted: Path | None = None) -> "Workspace":
        """A given folder or else the latest work, if no other window has it."""
        for folder, lock in sorted(_unused(), key=lambda found: not found[0].name.startswith("open-")):
            is_work = folder.name.startswith(("open-", "work-")) and saved_engines(folder)
            if folder == wanted or (wanted is None and is_work):
                for unfinished in folder.glob(".*.part"):
                    unfinished.unlink(missing_ok=True)
                return cls(_relabel(folder, "open"), lock)
        return cls.new()

    def close(self, kind: Kind) -> None:
        with suppress(OSError):
            os.utime(self.folder)
        _relabel(self.folder, kind)
        if self._lock:
            self._lock.unlock()
        # Counted by kind, so that a run of side windows cannot push out real work.
        alike = (folder for folder, _ in _unused() if folder.name.startswith(f"{kind}-"))
        for folder in islice(alike, KEPT, None):
            shutil.rmtree(folder, ignore_errors=True)
