"""Exported tables, as CSV that a spreadsheet shows as it was meant."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from lab.formats.files import replacing

# Such as -1e-3, -1,5, +1 200 or -4%. None of these can call a function or name a cell.
_SIGNED_NUMBER = re.compile(r"[+-][$€£]?[.,]?\d[\d., ]*([eE][+-]?\d+)?%?")


def safe_cell(value: float | str) -> float | str:
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        is_formula = value.startswith(("=", "+", "-", "@", "\t", "\r")) and not _SIGNED_NUMBER.fullmatch(value)
        return f"'{value}" if is_formula else value
    if math.isnan(value):
        return ""
    return int(value) if abs(value) < 1e15 and value % 1 == 0 else value


def csv_bytes(
    header: Sequence[str], rows: Iterable[Iterable[float | str]], *, quoted: bool = False, ending: str = "\r\n"
) -> bytes:
    """Text stays text, numbers keep all their digits, and NaN is an empty cell."""
    text = io.StringIO(newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL, lineterminator=ending)
    writer.writerow(map(safe_cell, header))
    writer.writerows(map(safe_cell, row) for row in rows)
    # Excel needs the mark to read accents rightly, and plain text is better off without it.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def write_csv(path: Path, names: list[str], rows: Iterable[Mapping[str, float | str]]) -> None:
    """A name that a row lacks is an empty cell."""
    with replacing(path) as file:
        file.write(csv_bytes(names, ([row.get(name, "") for name in names] for row in rows)))
