"""The first stage of reading a table: from a file, or from pasted text, to rows of cells."""

import codecs
import csv
import io
import json
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from heapq import merge
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError, excerpt, listing
from lab.formats.columns import tidied
from lab.formats.files import encoding_of, naming, read_bytes
from lab.formats.held import HeldTable
from lab.formats.options import AS_FOUND, SEPARATORS, ReadOptions
from lab.formats.separators import delimiter, find_separator, squeezed, unwrapped

if TYPE_CHECKING:
    from lab.formats.cells import Cells

MAX_BYTES, MAX_CELLS, MAX_LINES, MAX_WIDTH = 256 * 2**20, 64_000_000, 10_000_000, 5100
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
_WORKBOOK_SECONDS = 60
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]")
_NAMED_SEPARATOR = re.compile(rb'"?sep=([\t;|, ])"?[\t;,]*(?=[\r\n])', re.IGNORECASE)
_BLOCK = 2**20


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True, eq=False)
class Sheet:
    """`columns` and `lines` hold the rows of the usual width, and `ragged` the rest. `names` are the sheets'."""

    columns: list["Cells"]
    lines: Ints
    ragged: list[Row] = field(default_factory=list)
    separator: str = ""
    notes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    name: str = ""

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Sheet":
        from lab.formats.cells import Cells

        rows = list(rows)
        width = max((len(row.cells) for row in rows), default=1)
        padded = (row.cells + [""] * (width - len(row.cells)) for row in rows)
        return cls([Cells.of(cells) for cells in zip(*padded, strict=True)], np.array([row.line for row in rows], int))

    def __len__(self) -> int:
        return len(self.lines) + len(self.ragged)

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        """Those from one line to just before another, stripped. Empty rows are left out."""
        first, last = np.searchsorted(self.lines, [start, sys.maxsize if stop is None else stop]).tolist()
        columns = [column[first:last].texts() for column in self.columns]
        usual = map(Row, self.lines[first:last].tolist(), map(list, zip(*columns, strict=True)))
        ragged = (row for row in self.ragged if row.line >= start and (stop is None or row.line < stop))
        return [row for row in merge(usual, ragged) if any(row.cells)]

    def head(self, count: int) -> list[Row]:
        """The first rows that are not empty."""
        stop, end = count + 1, max(self.lines.max(initial=0), self.ragged[-1].line if self.ragged else 0)
        while len(rows := self.rows(0, stop)) < count and stop <= min(end, 100 * count):
            stop *= 4
        return rows[:count]


def read_sheet(source: Path | str, options: ReadOptions = AS_FOUND) -> Sheet:
    """Of a file, or of pasted text."""
    if isinstance(source, str):
        if len(source) > MAX_BYTES:
            raise LabError(f"A pasted table can have up to {MAX_BYTES // 2**20} MB.")
        with naming(name_of(source)):
            return _text_sheet(source.lstrip("\ufeff").encode(errors="replace"), options)
    data = read_bytes(source, MAX_BYTES)
    # Many programs give a workbook's name to a text file, and some the other way round.
    if data.startswith(_WORKBOOK_STARTS):
        with naming(source):
            return _workbook_sheet(data, options)
    notes = [f"{source.name} is no workbook, so it has no sheet to choose."] if options.sheet else []
    if b"\x1b" in data:
        data = _COLOUR_CODE.sub(b"", data)
    # An accent at the very end would be taken for half a letter of UTF-8, and Arrow cannot read that.
    if not data[-1:].isascii() and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data += b"\n"
    # Arrow reads UTF-8, which ASCII is already.
    if not data.isascii() and (encoding := encoding_of(data, source.name)) != "utf-8":
        data = data.decode(encoding, "replace").lstrip("\ufeff").encode()
        if encoding == "cp1252":
            notes.append("The file is not in UTF-8, so its letters were read as Western European (Windows-1252).")
    with naming(source):
        sheet = _text_sheet(data, options)
    return replace(sheet, notes=(*notes, *sheet.notes))


def name_of(source: Path | str | HeldTable) -> Path:
    return source if isinstance(source, Path) else Path("The pasted table" if isinstance(source, str) else "The table")


def _text_sheet(data: bytes, options: ReadOptions) -> Sheet:
    for padding in (b"\0", b"\x1a"):
        data = data.replace(padding, b"") if padding in data else data
    if re.match(rb"\s{0,99}<(\?xml|!doctype|html|table)", data, re.IGNORECASE):
        raise LabError("it is a web page or XML, whatever its name says. Open it in a spreadsheet, and save it as CSV.")
    separator = SEPARATORS.get(options.separator, "")
    if named := _NAMED_SEPARATOR.match(data):
        data, separator = data[named.end() :], separator or named[1].decode()
    if not data or data.isspace():
        raise LabError("it is empty.")
    if b"\n" not in data[:_BLOCK]:
        data = data.replace(b"\r", b"\n") + b"\n"
    data = unwrapped(data)
    found, width = find_separator(data, separator)
    sheet = _split(squeezed(data, found), found, width, numbered_by_line=True)
    if width == 1 and not separator and found != "," and re.search(rb"[0-9],[0-9]", data[:_BLOCK]):
        return replace(
            sheet, notes=("The table was read as one column with decimal commas. Use --separator comma for two.",)
        )
    return sheet


def _split(data: bytes, separator: str, width: int, *, numbered_by_line: bool) -> Sheet:
    from lab.formats.cells import LONGEST_ROW, split_records

    count = max(_count(data, end) for end in b"\n\r" if end in data)
    count += not data.endswith((b"\n", b"\r"))
    if width > MAX_WIDTH:
        raise LabError(f"it has {width:,} columns, which is too many.")
    if count > MAX_LINES or count * width > MAX_CELLS:
        raise LabError(f"it is too large: the limits are {MAX_LINES:,} lines and {MAX_CELLS:,} cells.")
    if (split := split_records(data, delimiter(separator), width)) is None:
        raise LabError(
            f"it has a row of more than {LONGEST_ROW // 2**20} MB, or a quotation mark that is never closed."
        )
    columns, others = split
    lines = np.arange(1, len(columns[0]) + len(others) + 1)
    usual = np.delete(np.arange(len(lines)), list(others)) if others else slice(None)
    if numbered_by_line and len(lines) < count:
        breaks = np.zeros(len(lines), int)
        breaks[usual] = sum(column.count("\n") for column in columns)
        breaks[list(others)] = [text.count("\n") for text in others.values()]
        lines += breaks.cumsum() - breaks
        _check_quotes(data, separator, lines[breaks > 0], breaks[breaks > 0])
    ragged = [_ragged_row(int(lines[record]), text, separator) for record, text in others.items()]
    return Sheet(columns, lines[usual], [row for row in ragged if any(row.cells)], separator)


def _count(data: bytes, byte: int) -> int:
    letters = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(letters[start : start + _BLOCK] == byte)) for start in range(0, len(data), _BLOCK))


def _ragged_row(line: int, text: str, separator: str) -> Row:
    try:
        cells = next(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter(separator)), [])
    except csv.Error as error:
        raise LabError(f"line {line} cannot be read ({error}).") from None
    return Row(line, [tidied(cell) for cell in cells[: MAX_WIDTH + 1]])


def _check_quotes(data: bytes, separator: str, lines: Ints, breaks: Ints) -> None:
    """A cell may run over several lines, but a stray quotation mark must not swallow the rows below it."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    starts = np.concatenate([[0], ends + 1, [len(data)]]).clip(max=len(data))
    for line, count in zip(lines.tolist(), breaks.tolist(), strict=True):
        record = data[starts[min(line - 1, len(ends))] : starts[min(line + count, len(ends) + 1)]].decode()
        record = re.sub(f'(?<=[^{delimiter(separator)}"])" +(?={re.escape(delimiter(separator))}|$)', '"', record)
        try:
            list(csv.reader(io.StringIO(record, newline=None), delimiter=delimiter(separator), strict=True))
        except csv.Error:
            raise LabError(f"line {line} opens a quotation mark that is not closed at the end of its cell.") from None


def _workbook_sheet(data: bytes, options: ReadOptions) -> Sheet:
    command = [sys.executable, "-P", str(Path(__file__).with_name("workbook.py")), json.dumps(options.sheet[:999])]
    try:
        done = subprocess.run(command, input=data, capture_output=True, check=True, timeout=_WORKBOOK_SECONDS)
    except subprocess.SubprocessError:
        causes = "it is damaged, locked by a password or a zip archive to unpack, or has cells far outside its table"
        raise LabError(f"it cannot be read as a workbook: {causes}.") from None
    first_line, _, text = done.stdout.partition(b"\n")
    book = json.loads(first_line)
    names, chosen = book["names"], book["chosen"]
    if options.sheet and not chosen:
        raise LabError(f"it has no sheet {excerpt(options.sheet)}. Its sheets are {listing(names)}.")
    if not chosen or chosen in book["empty"]:
        raise LabError(f"its sheet {excerpt(chosen)} is empty." if options.sheet else "it is empty.")
    others = [name for name in names if name != chosen and name not in book["empty"]]
    notes: tuple[str, ...] = ()
    if others and not options.sheet:
        shown = [f"{name} (hidden)" if name in book["hidden"] else name for name in others]
        notes = (f"The sheet {excerpt(chosen)} was read, and not {listing(shown)}. Use --sheet for another.",)
    sheet = _split(text, ",", book["width"], numbered_by_line=False)
    return replace(sheet, separator="", notes=notes, names=tuple(names), name=chosen)
