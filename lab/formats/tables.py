"""Tables of numbers as CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.formats.files import replacing


def safe_cell(value: float | str) -> float | str:
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        is_formula = value.startswith(("=", "+", "-", "@", "\t", "\r")) and not re.fullmatch(r"-[0-9.]+", value)
        return f"'{value}" if is_formula else value
    return "" if math.isnan(value) else int(value) if value % 1 == 0 and abs(value) < 1e15 else value


def write_csv(path: Path, names: list[str], rows: Iterable[Mapping[str, float | str]]) -> None:
    """Numbers keep all their digits. NaN, or a name that a row lacks, is an empty cell."""
    with replacing(path) as file:
        writer = csv.writer(text := io.StringIO(newline=""))
        writer.writerow(names)
        writer.writerows([safe_cell(row.get(name, "")) for name in names] for row in rows)
        # Excel needs the mark to read accents rightly, and plain text is better off without it.
        file.write(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))
