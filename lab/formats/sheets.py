"""Any table that people keep, as rows of text, and the numbers in it."""

import csv
import io
import json
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from lab.core.arrays import Floats
from lab.core.errors import LabError, excerpt
from lab.core.numbers import is_ambiguous
from lab.formats.files import read_bytes, read_text

MAX_BYTES = 64 * 2**20
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
_WORKBOOK_SECONDS = 60
_TOTALS = {"total", "totals", "grand total", "sum"}
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 60, 200_000
_ORNAMENTS = str.maketrans("\u2212", "-", "$€£¥ '\u2019\u00a0\u202f")
_PLAIN = re.compile(r"[0-9.eE+-]*")
_STYLES = {
    ".": re.compile(r"[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE),
    ",": re.compile(r"[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[+-]?\d+)?", re.IGNORECASE),
}


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """Without empty rows, a row of totals or empty columns at the sides. Cells are stripped; rows are equally long."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    return _tidied(
        _workbook_rows(path) if is_workbook else _text_rows(read_text(path, MAX_BYTES), path.name), path.name
    )


def pasted_rows(text: str) -> list[Row]:
    if len(text) > MAX_BYTES:
        raise LabError(f"A pasted table can have up to {MAX_BYTES // 2**20} MB.")
    return _tidied(_text_rows(text, "The pasted table"), "The pasted table")


def _tidied(rows: list[Row], name: str) -> list[Row]:
    rows = [Row(line, stripped) for line, cells in rows if any(stripped := list(map(str.strip, cells)))]
    if rows and next(filter(None, rows[-1].cells)).casefold().rstrip(":") in _TOTALS:
        rows.pop()
    if not rows:
        raise LabError(f"{name} is empty.")
    first, width = sys.maxsize, 0
    for _, cells in rows:
        first = next((index for index, cell in enumerate(cells[:first]) if cell), first) if first else 0
        width = (
            next((end for end in range(len(cells), width, -1) if cells[end - 1]), width)
            if len(cells) > width
            else width
        )
    if len(rows) * (width - first) > MAX_BYTES // 2:
        raise LabError(f"{name} is too large: the limit is {MAX_BYTES // 2:,} cells.")
    return [
        Row(row.line, (row.cells + [""] * (width - len(row.cells)))[first:width])
        if first or len(row.cells) != width
        else row
        for row in rows
    ]


def _text_rows(text: str, name: str) -> list[Row]:
    import clevercsv

    text = normalize("NFC", text).replace("\0", "")
    # Titles and notes stand at the top, so the end shows the table's own dialect.
    sample = "\n".join(text[-_SNIFFED_CHARACTERS:].strip("\r\n").splitlines()[-_SNIFFED_LINES:])
    dialect = clevercsv.Sniffer().detect(sample, delimiters=[",", ";", "\t", "|", " "])
    separator = (dialect and dialect.delimiter) or ","
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        return [Row(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise LabError(f"{name}: line {reader.line_num} cannot be read ({error}).") from None


def _workbook_rows(path: Path) -> list[Row]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("workbook.py"))]
    try:
        done = subprocess.run(
            command, input=read_bytes(path, MAX_BYTES), capture_output=True, check=True, timeout=_WORKBOOK_SECONDS
        )
    except subprocess.SubprocessError:
        causes = "it is damaged or locked by a password, or has cells far outside its table"
        raise LabError(f"{path.name} cannot be read as a workbook: {causes}.") from None
    return [Row(line, cells) for line, cells in enumerate(json.loads(done.stdout), 1)]


def is_number(cell: str) -> bool:
    return any(style.fullmatch(cell.translate(_ORNAMENTS)) for style in _STYLES.values())


class Numbers:
    """Reads cells in the one style that a table uses: 1,234.5 or 1.234,5."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._mark: str | None = None
        for cell in (cell.translate(_ORNAMENTS) for cell in cells if not cell.isdigit()):
            if len(marks := [mark for mark, style in _STYLES.items() if style.fullmatch(cell)]) == 1:
                self._mark = marks[0]
                break

    def read_plain(self, cells: list[str], limit: float) -> Floats | None:
        """All at once, if every cell is written as a program would write it."""
        if self._mark != "," and _PLAIN.fullmatch("".join(cells)):
            with suppress(ValueError):
                values = np.array([float(cell) if cell else np.nan for cell in cells])
                return None if (np.abs(values) > limit).any() else values
        return None

    def read(self, cell: str, line: int, what: str, limit: float = sys.float_info.max) -> float:
        text, mark = cell.translate(_ORNAMENTS), self._mark or "."
        if self._mark is None and is_ambiguous(text):
            raise LabError(
                f"on line {line}, the comma in {cell} could mark thousands or decimals. Use a point or none."
            )
        if _STYLES[mark].fullmatch(text):
            value = float(text.replace(",", "") if mark == "." else text.replace(".", "").replace(",", "."))
            if abs(value) <= limit:
                return value
        if is_number(text) and not _STYLES[mark].fullmatch(text):
            raise LabError(f"on line {line}, {excerpt(cell)} does not mark its decimals as the other numbers do.")
        raise LabError(f"line {line} should hold {what}, not {excerpt(cell) if cell else 'an empty cell'}.")
