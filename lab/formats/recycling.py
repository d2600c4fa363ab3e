"""Deleting a small file so that it can be brought back. It is only renamed, which works on a full disk too."""

import os
from pathlib import Path
from uuid import uuid4

from lab.core.errors import LabError

_MARK = ".deleted-"


def discard(path: Path) -> Path:
    """Returns where it now is."""
    try:
        deleted = path.rename(path.with_name(f"{path.name}{_MARK}{uuid4().hex[:8]}"))
        os.utime(deleted)
    except OSError as error:
        raise LabError(f"Cannot delete {path}: {error.strerror}.") from None
    return deleted


def discarded(folder: Path) -> list[Path]:
    return list(folder.rglob(f"*{_MARK}*"))


def restore(deleted: Path) -> None:
    """If another file has taken its place, the two change places."""
    path = deleted.with_name(deleted.name.rpartition(_MARK)[0])
    try:
        if deleted.exists():
            if path.exists():
                discard(path)
            deleted.rename(path)
    except OSError as error:
        raise LabError(f"Cannot restore {path}: {error.strerror}.") from None
