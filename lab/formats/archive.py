"""A zip of text and NumPy arrays."""

import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from lab.core.errors import LabError
from lab.formats.files import naming, note_read, replacing

MAX_BYTES = 4 * 2**30


def write_archive(path: Path, members: Mapping[str, str | NDArray[Any]]) -> None:
    """Arrays are not compressed: states are mostly random bits, and it would take thirty times as long."""
    if sum(len(member) if isinstance(member, str) else member.nbytes + 4096 for member in members.values()) > MAX_BYTES:
        raise LabError(f"Cannot write {path}: it would pass the limit of {MAX_BYTES // 2**30} GB.")
    with replacing(path) as file, ZipFile(file, "w") as archive:
        for name, member in members.items():
            if isinstance(member, str):
                archive.writestr(name, member, ZIP_DEFLATED, compresslevel=1)
            else:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as target:
                    npy.write_array(target, member, version=(1, 0), allow_pickle=False)


class Archive:
    def __init__(self, archive: ZipFile) -> None:
        self._zip = archive
        self.names = set(archive.namelist())

    def data(self, name: str, limit: int) -> bytes:
        if self._zip.getinfo(name).file_size > limit:
            raise LabError(f"it is too large: its {name} passes the limit of {limit // 2**20} MB.")
        with self._zip.open(name) as member:
            return member.read(limit)

    def array(self, name: str) -> NDArray[Any]:
        with self._zip.open(f"{name}.npy") as member:
            npy.read_magic(member)
            shape, _, kind = npy.read_array_header_1_0(member)
            # Checked before any memory is set aside for it.
            if kind.kind not in "biufcU" or math.prod(shape) * kind.itemsize + member.tell() != self._size(name):
                raise BadZipFile(f"{name} is not the plain array that it claims to be")
            member.seek(0)
            return np.asarray(npy.read_array(member, allow_pickle=False), order="C")

    def _size(self, array: str) -> int:
        return self._zip.getinfo(f"{array}.npy").file_size

    def arrays(self, folder: str) -> dict[str, NDArray[Any]]:
        names = sorted(name.removesuffix(".npy") for name in self.names if name.startswith(f"{folder}/"))
        return {name.removeprefix(f"{folder}/"): self.array(name) for name in names}


@contextmanager
def open_archive(path: Path, what: str) -> Iterator[Archive]:
    """Whatever goes wrong while reading becomes a `LabError` that names the file. `what` is what it should be."""
    note_read(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    with file, naming(path):
        if file.read(2) != b"PK":
            raise LabError(f"it is not {what}." if file.tell() else "it is empty.")
        try:
            with ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise LabError(f"it is too large: unpacked, it passes the limit of {MAX_BYTES // 2**30} GB.")
                if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in archive.infolist()):
                    raise LabError(f"it is not {what}: it is compressed in another way.")
                yield Archive(archive)
        except LabError:
            raise
        except (BadZipFile, zlib.error, TokenError, EOFError, KeyError, OSError, RuntimeError, SyntaxError, ValueError):
            raise LabError("it is truncated or damaged.") from None
