"""The book's text for a merge physics: 16 numbers between square brackets."""

import math
from collections.abc import Iterable

from lab.core.errors import LabError, excerpt
from lab.core.notes import add_note

GENES = 16
# Text copied from a typeset page has a true minus sign or a dash, and may start with a byte-order mark.
TYPESET = str.maketrans({"\u2212": "-", "\u2013": "-", "\ufeff": None})


def parse_physics(text: str) -> tuple[float, ...]:
    """Numbers outside [-1, 1], which the book's viewer can save, are clamped with a note."""
    text = text.translate(TYPESET).strip()
    if not (text.startswith("[") and text.endswith("]")):
        raise LabError(f"A rule is {GENES} numbers between [ and ], not {excerpt(text)}.")
    items = text[1:-1].split(",")
    if len(items) != GENES:
        raise LabError(f"A rule is {GENES} numbers separated by commas; this one has {len(items)}.")
    numbers = [finite_number(item, position, "the rule") for position, item in enumerate(items, 1)]
    outside = [str(position) for position, number in enumerate(numbers, 1) if abs(number) > 1]
    if outside:
        add_note(f"A rule's numbers lie between -1 and 1. Clamped to that range: number {', '.join(outside)}.")
    return tuple(min(max(number, -1.0), 1.0) for number in numbers)


def finite_number(item: str, position: int, whole: str) -> float:
    try:
        # The book's lines break in the middle of numbers.
        number = float("".join(line.strip() for line in item.splitlines()))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise LabError(f"Item {position} of {whole}, {excerpt(item.strip())}, is not a finite number.")
    return number


def format_physics(physics: Iterable[float]) -> str:
    return repr([float(number) for number in physics])
