"""The user's own specimens, one small file each, so that two windows never overwrite each other's."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple

from pydantic import BaseModel

from lab.core.errors import LabError
from lab.core.resources import home
from lab.engines.breeding.breedable import G
from lab.formats import recycling
from lab.formats.files import make_folder, naming, read_bytes, read_text, write_text

MAX_NAME = 80
MAX_IMPORT = 5000
MAX_FILE_BYTES = 16 * 2**20
# A line that has a creature's body may be much longer than any other.
_LONGEST_LINE = 2000
_LONGEST_SPECIMEN = 600_000


class Exhibit(NamedTuple, Generic[G]):
    name: str
    specimen: G


class _Stored(BaseModel, defer_build=True):
    version: Literal[1] = 1
    name: str
    rule: str


@dataclass(frozen=True)
class Gallery(Generic[G]):
    """`pattern` finds a specimen's text, whole or broken, anywhere in a line. `noun` is what that text is called."""

    folder: str
    noun: str
    read: Callable[[str], G]
    write: Callable[[G], str]
    pattern: re.Pattern[str]

    def _file(self, specimen: G) -> Path:
        return home() / self.folder / f"{hashlib.sha256(self.write(specimen).encode()).hexdigest()[:16]}.json"

    def _read(self, files: Iterable[Path]) -> dict[Path, Exhibit[G]]:
        """A file that cannot be read is left where it is."""
        found = {}
        for file in files:
            with suppress(ValueError):
                stored = _Stored.model_validate_json(read_bytes(file, MAX_FILE_BYTES))
                found[file] = Exhibit(stored.name, self.read(stored.rule))
        return found

    def exhibits(self) -> list[Exhibit[G]]:
        """By name."""
        found = self._read((home() / self.folder).glob("*.json")).values()
        return sorted(found, key=lambda exhibit: exhibit.name.casefold())

    def deleted(self) -> dict[Path, Exhibit[G]]:
        return self._read(recycling.discarded(home() / self.folder))

    def keep(self, exhibit: Exhibit[G]) -> None:
        """A specimen that is there already takes the new name."""
        name = " ".join(exhibit.name.split())
        if not 0 < len(name) <= MAX_NAME:
            raise LabError(f"A name needs 1 to {MAX_NAME} characters.")
        file = self._file(exhibit.specimen)
        make_folder(file.parent)
        write_text(file, _Stored(name=name, rule=self.write(exhibit.specimen)).model_dump_json())

    def keep_new(self, offered: list[Exhibit[G]]) -> int:
        """Those that are there already keep their names. Returns how many were not."""
        new = {each.specimen: each for each in reversed(offered) if not self._file(each.specimen).exists()}
        for exhibit in new.values():
            self.keep(exhibit)
        return len(new)

    def discard(self, specimen: G) -> Path:
        """Returns what `restore` needs."""
        return recycling.discard(self._file(specimen))

    def write_file(self, path: Path, chosen: list[Exhibit[G]]) -> None:
        """The specimen comes first and there is no tab, so a spreadsheet never takes a name for a formula.

        The byte-order mark leaves no doubt about the names' encoding.
        """
        write_text(path, "\ufeff" + "".join(f"{self.write(each.specimen)}  {each.name}\n" for each in chosen))

    def read_file(self, path: Path) -> list[Exhibit[G]]:
        """A line holds a specimen and, before or after it, a name. Lines with none are titles."""
        text = read_text(path, MAX_FILE_BYTES)
        found: list[Exhibit[G]] = []
        with suppress(LabError):
            return [Exhibit(path.stem[:MAX_NAME], self.read(text))]
        with naming(path):
            for number, line in enumerate(text.splitlines(), 1):
                loose = len(line) - max(line.find("]") - line.find("["), 0)
                if loose > _LONGEST_LINE or len(line) > _LONGEST_SPECIMEN or len(found) > MAX_IMPORT:
                    raise LabError(
                        f"line {number} passes the limit of {MAX_IMPORT:,} {self.noun}s, or 2,000 characters a line."
                    )
                if match := self.pattern.search(line):
                    try:
                        specimen = self.read(match[0])
                    except LabError as error:
                        raise LabError(f"line {number}: {error}") from None
                    around = (part.strip(' \t,;:"\ufeff') for part in (line[: match.start()], line[match.end() :]))
                    name = " ".join(next(filter(None, around), "").split())
                    found.append(Exhibit(name[:MAX_NAME] or f"{path.stem[:60]} {number}", specimen))
            if not found:
                raise LabError(f"it holds no {self.noun}s. Each line should have a {self.noun} and its name.")
        return found
