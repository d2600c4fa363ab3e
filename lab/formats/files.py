"""Reading and writing whole files, with errors that a user can act on."""

import codecs
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from lab.core.errors import LabError

# A few accents in a list of numbers are too little to tell all encodings apart by.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_PART = ".nature-lab-{}.part"
# A part that nothing has written to for this long has lost its writer.
_ABANDONED_SECONDS = 600
_files_read: ContextVar[set[Path] | None] = ContextVar("files_read", default=None)


@contextmanager
def noting_reads() -> Iterator[set[Path]]:
    """Gives the files that are read meanwhile, so that no output is let overwrite one."""
    paths: set[Path] = set()
    token = _files_read.set(paths)
    try:
        yield paths
    finally:
        _files_read.reset(token)


def note_read(path: Path) -> None:
    if (paths := _files_read.get()) is not None:
        paths.add(path)


def read_bytes(path: Path, limit: int) -> bytes:
    note_read(path)
    try:
        with path.open("rb") as file:
            # Python sets aside as much as it is asked to read. Only a pipe or a device has no size to go by.
            size = (path.is_file() and os.fstat(file.fileno()).st_size) or limit
            data = file.read(size + 1) if size <= limit else b""
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(data)) > limit:
        raise LabError(f"{path.name} is too large: the limit for this kind of file is {limit // 2**20} MB.")
    return data


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path.name)


def decode(data: bytes, name: str) -> str:
    return data.decode(encoding_of(data, name), "replace")


def encoding_of(data: bytes, name: str) -> str:
    """By Python's name for it."""
    import chardet

    encoding = chardet.detect(data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise LabError(f"{name} is not a text file.")
    return codecs.lookup(encoding).name


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before a parser's complaint."""
    try:
        yield
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from None


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before the work is done, not after."""
    if not os.access(path.resolve().parent, os.W_OK):
        raise LabError(f"Cannot write {path}: its folder is missing or read-only.")
    if path.exists():
        if not path.is_file():
            raise LabError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
        # Renaming onto a file needs no right to write to it, and root has every right.
        if not (os.access(path, os.W_OK) and path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)):
            raise LabError(f"Cannot write {path}: it is read-only.")


@cache
def _sweep(folder: Path) -> None:
    for part in folder.glob(_PART.format("*")):
        with suppress(OSError):
            if part.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                part.unlink()


@contextmanager
def _making(part: Path) -> Iterator[BinaryIO]:
    """On Linux the file has no name until it is whole, so a kill leaves nothing. Elsewhere a later write tidies up."""
    try:
        descriptor = os.open(part.parent, os.O_TMPFILE | os.O_RDWR, 0o666)
    except (AttributeError, OSError):
        _sweep(part.parent)
        with part.open("x+b") as file:
            yield file
    else:
        with os.fdopen(descriptor, "r+b") as file:
            yield file
            # Python follows the link to the open file only when it is given a descriptor, which is otherwise unused.
            os.link(f"/proc/self/fd/{descriptor}", part, src_dir_fd=descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk."""
    target = path.resolve()
    part = target.with_name(_PART.format(uuid4().hex))
    try:
        check_writable(path)
        with _making(part) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            part.chmod(target.stat().st_mode)
        part.replace(target)
    except OSError as error:
        raise LabError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            part.unlink()


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"Cannot make the folder {path}: {error.strerror}.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
