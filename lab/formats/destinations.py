"""Files that a command or a script names as its outputs. None may destroy other data.

An output replaces a file only if that is an earlier output of the same kind. A file shows this by how it begins or,
since many formats cannot, by a note of what was last written at its path.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lab.core.errors import LabError
from lab.core.resources import home
from lab.formats.files import check_writable

_BEGINNINGS = {
    "save": rb"PK\x03\x04.{26}manifest\.json",
    "curves": rb"(\xef\xbb\xbf)?(run,)?step,seconds[,\r]",
    "image": rb"\x89PNG.{0,99}iTXtnature-lab\x00|<\?xml.{0,999}<title>Nature Lab</title>",
    "report": rb"<!doctype html>.*? runs finished\. Nature Lab \d",
    "rows": rb"([^\n]*,)?seed,score,evaluations,seconds,digest,steps,",
}
_BEGINNING_BYTES = 2**16


@dataclass(frozen=True)
class Destination:
    """`kind` names what is written, as its option does. With `overwrite`, the user lets it replace any file."""

    path: Path
    kind: str
    overwrite: bool = False

    def check(self, inputs: Collection[Path] = ()) -> None:
        path = self.path
        check_writable(path)
        if not path.exists():
            return
        if any(each.exists() and each.samefile(path) for each in inputs):
            raise LabError(f"Writing {path.name} would overwrite the input. Choose another name.")
        if not (self.overwrite or self._holds_earlier_output()):
            raise LabError(
                f"{path.name} is there already, and Nature Lab did not write it as this kind of output. Choose another "
                "name, or replace it with --overwrite (in Python, overwrite=True)."
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        self.check()
        yield self.path
        if self.kind in _BEGINNINGS:
            return
        # Without the note, nothing is lost: the next run asks for --overwrite.
        with suppress(OSError):
            self._note.parent.mkdir(parents=True, exist_ok=True)
            self._note.write_text(self._fingerprint())

    @property
    def _note(self) -> Path:
        return home() / "outputs" / hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:24]

    def _fingerprint(self) -> str:
        with self.path.open("rb") as file:
            return f"{self.kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"

    def _holds_earlier_output(self) -> bool:
        with suppress(OSError):
            with self.path.open("rb") as file:
                beginning = file.read(_BEGINNING_BYTES)
            pattern = _BEGINNINGS.get(self.kind)
            if not beginning or (pattern and re.match(pattern, beginning, re.DOTALL)):
                return True
            return self._note.read_text() == self._fingerprint()
        return False


def check_suffix(path: Path, suffix: str, what: str) -> None:
    if path.suffix.lower() != suffix:
        raise LabError(f"The name of {what} ends in {suffix}; {path.name} does not.")
