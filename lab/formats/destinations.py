"""Files that a command or a script names as its outputs. None may destroy other data.

An output replaces a file only if that is an earlier output of the same kind and engine. A note of what was last written
at the path shows this. Where there is none, as on another computer, some kinds are known by how they begin.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lab.core.errors import LabError
from lab.core.resources import home
from lab.formats.files import check_writable

_BEGINNINGS = {
    "curves": rb"(run,)?step,seconds(,[a-z0-9_.]+)+\r\n(left,)?0,",
    "image": rb"\x89PNG.{0,99}iTXtnature-lab\x00|<\?xml.{0,999}<title>Nature Lab</title>",
    "report": rb"<!doctype html>.*? runs finished\. Nature Lab \d",
    "rows": rb"([^\n]*,)?seed,score,evaluations,seconds,digest,steps,",
}
_BEGINNING_BYTES, _ENDS_BYTES = 2**16, 2**20


@dataclass(frozen=True)
class Destination:
    """`kind` names what is written, as its option does. With `overwrite`, the user lets it replace any file but one
    of the `inputs`. With no `engine`, any engine's output will do. `recognises` tells an earlier output that has
    no note.
    """

    path: Path
    kind: str
    overwrite: bool = False
    engine: str = ""
    inputs: Collection[Path] = ()
    recognises: Callable[[Path], bool] = lambda path: False

    def check(self) -> None:
        path = self.path
        check_writable(path)
        if not path.exists():
            return
        if is_among(path, self.inputs):
            raise LabError(f"Writing {path.name} would overwrite the input. Choose another name.")
        if not (self.overwrite or self._holds_earlier_output()):
            raise LabError(
                f"{path.name} is there already, and is no earlier output of this kind, or has been changed since. "
                "Choose another name, or replace it with --overwrite (in Python, overwrite=True)."
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        self.check()
        yield self.path
        # Without the note, nothing is lost: at worst the next run asks for --overwrite.
        with suppress(OSError):
            self._note.unlink(missing_ok=True)
            # A study's rows are written again and again as it runs, and it may be killed at any moment.
            if self.kind != "rows":
                self._note.parent.mkdir(parents=True, exist_ok=True)
                self._note.write_text(f"{self._fingerprint()}\n{self.engine}")

    @property
    def _note(self) -> Path:
        return home() / "outputs" / hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:24]

    def _fingerprint(self) -> str:
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            hashed = hashlib.sha256(file.read(_ENDS_BYTES))
            file.seek(max(0, size - _ENDS_BYTES))
            hashed.update(file.read())
        return f"{self.kind} {size} {hashed.hexdigest()}"

    def _holds_earlier_output(self) -> bool:
        try:
            with self.path.open("rb") as file:
                beginning = file.read(_BEGINNING_BYTES)
            note = self._note.read_text() if self.kind != "rows" and os.access(self._note, os.R_OK) else ""
            if beginning and note:
                fingerprint, _, engine = note.partition("\n")
                return fingerprint == self._fingerprint() and len({engine, self.engine} - {""}) < 2
        except OSError:
            return False
        pattern = _BEGINNINGS.get(self.kind)
        return not beginning or bool(pattern and re.match(pattern, beginning, re.DOTALL)) or self.recognises(self.path)


def is_among(path: Path, files: Collection[Path]) -> bool:
    return path.exists() and any(os.path.exists(each) and each.samefile(path) for each in files)  # noqa: PTH110


def check_suffix(path: Path, what: str, *suffixes: str) -> None:
    if suffixes and not path.name.lower().endswith(suffixes):
        raise LabError(f"{what} takes a file that ends in {' or '.join(suffixes)}, not {path.name}.")
