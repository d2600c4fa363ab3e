"""The book's text for a plant's DNA: 16 numbers with commas between them."""

import re
from collections.abc import Iterable
from pathlib import Path

from lab.core.errors import LabError, excerpt
from lab.formats.files import naming, read_text
from lab.formats.physics import GENES, TYPESET, finite_number

_MAX_BYTES = 2**20
_BRACKETED = re.compile(r"[\[{(]([^\[\]{}()\d]*\d[^\[\]{}()]*)[\]})]")


def _items(text: str) -> list[str]:
    text = text.strip(" \t\r\n,;")
    if text.count(",") == GENES - 1 and ";" not in text:  # a line may then break inside a number, as the book's do
        return text.split(",")
    if len(spaced := re.split(r"[\s;|]+", text)) == GENES:  # a comma left inside one is a decimal comma
        return [item.strip(",").replace(",", ".") for item in spaced]
    return re.split(r"[\s,;|]+", text)


def parse_dna(text: str) -> tuple[float, ...]:
    """If there are brackets, whatever stands outside them is a title. So are first lines that start with a letter."""
    text = text.translate(TYPESET).replace('"', "")
    listed = max(_BRACKETED.findall(text), key=len, default="")
    if len(re.findall(r"\d+", listed)) < 3:
        listed = re.sub(r"\A(?:[ \t]*(?:#|[^\W\d]).*\n|[ \t,;]*\r?\n)+", "", text)
    if not re.search(r"\d", listed):
        raise LabError(f"DNA is {GENES} numbers with commas between them, not {excerpt(text.strip())}.")
    if len(items := _items(listed)) != GENES:
        raise LabError(f"DNA is {GENES} numbers with commas between them; this has {len(items)}.")
    return tuple(finite_number(item, position, "the DNA") for position, item in enumerate(items, 1))


def format_dna(dna: Iterable[float]) -> str:
    return repr([float(gene) for gene in dna])


def read_dna(path: Path) -> tuple[float, ...]:
    text = read_text(path, _MAX_BYTES)
    with naming(path):
        return parse_dna(text)
