"""DNA by name."""

import tomllib
from collections.abc import Iterable
from functools import cache

from lab.core.resources import resource_text
from lab.formats.dna import format_dna, parse_dna

Dna = tuple[float, ...]


@cache
def _table() -> dict[str, tuple[str, Dna]]:
    entries = tomllib.loads(resource_text("data/plants.toml"))
    return {name: (entry["physics"], tuple(entry["dna"])) for name, entry in entries.items()}


def named(physics: str) -> list[Dna]:
    return [dna for own, dna in _table().values() if own == physics]


def name_of(dna: Dna) -> str:
    return next((name for name, (_, known) in _table().items() if known == dna), "")


def to_dna(text: str) -> Dna:
    """From its name, or its numbers."""
    known = _table().get(text.strip().lower())
    return known[1] if known else parse_dna(text)


def dna_text(value: object) -> str:
    """The usual text for a name, a text or a sequence of numbers."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        value = f"[{', '.join(map(str, value))}]"
    dna = to_dna(str(value))
    return name_of(dna) or format_dna(dna)
