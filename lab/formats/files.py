"""Reading and writing whole files, with errors that a user can act on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from lab.core.errors import LabError

# A few accents in a list of numbers are too little to tell all encodings apart by.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise LabError(f"{path.name} is too large: the limit for this kind of file is {limit // 2**20} MB.")
    return data


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path.name)


def decode(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise LabError(f"{name} is not a text file.")
    return data.decode(encoding, "replace")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before a parser's complaint."""
    try:
        yield
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from None


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before the work is done, not after."""
    if path.is_dir():
        raise LabError(f"Cannot write {path}: it is a folder.")
    if not os.access(path.parent, os.W_OK):
        raise LabError(f"Cannot write {path}: its folder is missing or read-only.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise LabError(f"Cannot write {path}: it is not an ordinary file.")
    partial = target.with_name(f".{uuid4().hex}.part")
    try:
        with partial.open("x+b") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise LabError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"Cannot make the folder {path}: {error.strerror}.") from None


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise LabError(f"Cannot delete {path}: {error.strerror}.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
