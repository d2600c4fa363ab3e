"""A table's columns, and finding one by what a user calls it."""

import re
from typing import Literal, Self
from unicodedata import normalize

from pydantic import BaseModel, model_validator

from lab.core.errors import LabError, excerpt

MAX_COLUMNS, MAX_MAGNITUDE = 2000, 1e100
Kind = Literal["number", "date", "time", "text"]
_UNIT = re.compile(r"(.*\S) *[(\[]([^()\[\]]*[^\d()\[\]][^()\[\]]*)[)\]]")
_PLAIN = dict.fromkeys((0xFEFF, 0x200B, 0x200E, 0x200F)) | {0xFEE0 + ord(sign): sign for sign in ".0123456789"}


class Column(BaseModel, defer_build=True):
    """A text column has `levels`. A `fault` says why the column cannot be used, which matters only if it is."""

    name: str
    levels: list[str] | None = None
    fault: str = ""
    kind: Kind = "number"
    unit: str = ""

    @model_validator(mode="after")
    def _text_has_levels(self) -> Self:
        if self.levels is not None:
            self.kind = "text"
        elif self.kind == "text":
            raise ValueError("a text column needs levels")
        return self

    def described(self) -> dict[str, object]:
        """Without what goes without saying, so that a plain table has the digest that format 1 gave it."""
        unsaid = {"kind"} if self.kind in ("number", "text") else set()
        return self.model_dump(exclude=unsaid if self.unit else unsaid | {"unit"})


def tidied(cell: str) -> str:
    """Stripped, with each accent joined to its letter, with plain digits, and without invisible marks."""
    return (cell if cell.isascii() else normalize("NFC", cell.translate(_PLAIN))).strip()


def folded(text: str) -> str:
    """Without the differences of letter case and spacing that creep into typed text."""
    return " ".join(normalize("NFKC", text).replace("_", " ").split()).casefold().removesuffix(".")


def split_unit(name: str) -> tuple[str, str]:
    """Of `t (s)`, t and s."""
    found = _UNIT.fullmatch(name[:100])
    return (found[1], found[2].strip()) if found else (name, "")


def find_column(names: list[str], name: str) -> int:
    """By its name, with or without its unit, or by its number from 1. Letter case counts only to tell two apart."""
    wanted = " ".join(name.split())
    if wanted in names:
        return names.index(wanted)
    bare = [split_unit(each)[0] for each in names]
    for spelt, key in ((bare, wanted), (map(folded, names), folded(name)), (map(folded, bare), folded(name))):
        found = [column for column, each in enumerate(spelt) if each == key]
        if len(found) > 1:
            raise LabError(f"{excerpt(name)} fits both {excerpt(names[found[0]])} and {excerpt(names[found[1]])}.")
        if found:
            return found[0]
    if (number := folded(name).removeprefix("column ")) in map(str, range(1, len(names) + 1)):
        return int(number) - 1
    raise LabError(f"There is no column {excerpt(name)}. The columns are: {', '.join(names[:60])}.")
