"""The third stage of reading a table: its named columns, without the rows that are no data. Each of those is noted."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError
from lab.formats.columns import find_column, split_unit
from lab.formats.files import naming
from lab.formats.headers import HEAD_ROWS, Heading, Known, find_heading, value_kind
from lab.formats.held import HeldTable
from lab.formats.numerals import GAPS, is_gap, shown_mark
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.sheets import Row, Sheet, name_of, read_sheet
from lab.formats.skipping import Skipped, data_rows

if TYPE_CHECKING:
    from lab.formats.cells import Cells

ROW_NAMES = "row"
_SAMPLED = 200


@dataclass(frozen=True, eq=False)
class Body:
    """`headings` are the header's cells as written, and `names` are made from them so that no two are alike.

    `labels` are what the other rows of the header block say of each column, such as its ticker.
    """

    sheet: Sheet
    options: ReadOptions
    header_line: int
    headings: list[str]
    names: list[str]
    units: list[str]
    labels: list[list[str]]
    columns: list["Cells"]
    lines: Ints
    notes: tuple[str, ...]

    def find(self, name: str) -> int:
        return find_column(self.names, name)

    @cached_property
    def samples(self) -> "_Samples":
        return _Samples(self.columns)

    @cached_property
    def decimal_mark(self) -> str:
        """What the table's numbers show, or nothing. A comma in one cell among words shows nothing."""
        for column in range(len(self.columns)):
            sample = self.samples[column]
            if (mark := shown_mark(sample)) and 2 * sum(value_kind(cell) == "word" for cell in sample) < len(sample):
                return mark
        return ""


class _Samples(dict[int, list[str]]):
    """Cells from all over each column, taken when they are first asked for."""

    def __init__(self, columns: list["Cells"]) -> None:
        self._columns = columns
        # The gaps that were among them, as they were spelt.
        self.gaps: dict[int, set[str]] = {}

    def __missing__(self, column: int) -> list[str]:
        cells = self._columns[column]
        sample = cells.sample(_SAMPLED)
        self.gaps[column] = gaps = {cell for cell in sample if cell.lower() in GAPS}
        sample = [cell for cell in sample if cell not in gaps] if gaps else sample
        if len(sample) < 10 and len(cells) >= 2 * _SAMPLED:
            sample = [cell for cell in cells.distinct()[0].sample(_SAMPLED) if not is_gap(cell)]
        self[column] = sample
        return sample


def _nothing_known(cells: list[str]) -> int:
    return 0


def read_body(source: Path | str | HeldTable, options: ReadOptions = AS_FOUND, known: Known = _nothing_known) -> Body:
    if isinstance(source, HeldTable):
        return _held_body(source, options)
    sheet = read_sheet(source, options)
    with naming(name_of(source)):
        return find_body(sheet, options, known)


def _held_body(table: HeldTable, options: ReadOptions) -> Body:
    """Its header and its rows are known, so none is looked for or skipped. Lines count its rows, from 1."""
    lines = np.arange(1, len(table.columns[0]) + 1)
    headings = [" ".join(heading.split())[:80] for heading in table.headings]
    labels: list[list[str]] = [[] for _ in headings]
    units = [split_unit(heading)[1] for heading in headings]
    options = replace(options, decimal=options.decimal or "point")
    sheet, names = Sheet(table.columns, lines), _names(headings, labels)
    return Body(sheet, options, int(not table.is_numbered), headings, names, units, labels, table.columns, lines, ())


def find_body(sheet: Sheet, options: ReadOptions = AS_FOUND, known: Known = _nothing_known) -> Body:
    head = sheet.head(HEAD_ROWS + min(options.header_row or 0, 10 * HEAD_ROWS))
    if not head:
        raise LabError("it is empty.")
    is_spaced = sheet.separator in (" ", "  ")
    heading = find_heading(head, len(sheet.columns), is_spaced=is_spaced, line=options.header_row, known=known)
    skipped = Skipped(heading, [row for row in head if row.line < heading.start])
    columns, lines = data_rows(sheet, heading, skipped)
    if not len(lines):
        raise LabError("it has a header but no rows.")
    notes = [*sheet.notes, *skipped.notes(options)]
    if heading.header is None and options.header_row is None:
        notes.append(
            f"No header was found, so line {lines[0]} is data and the columns are numbered. "
            "Use --header-row if there is one."
        )
    block = [row.cells for row in heading.block]
    if heading.header and len(heading.header.cells) == len(columns) - 1 and _is_filled(columns[-1]):
        columns, block, note = _mended_short_header(columns, block, heading.header, is_spaced=is_spaced)
        notes.append(note)
    block = [[*cells, *[""] * len(columns)][: len(columns)] for cells in block]
    return _named(sheet, options, heading, block, columns, lines, notes)


def _is_filled(cells: "Cells") -> bool:
    return any(cells[:10].texts()) or bool(cells.matches(r"\S").any())


def _is_distinct(cells: "Cells") -> bool:
    """Whether they could name the rows: no two are alike, and none has a fraction."""
    sample = cells[:_SAMPLED].texts()
    return len(set(sample)) == len(sample) and not any(re.fullmatch(r"-?\d*[.,]\d+(e.*)?|", cell) for cell in sample)


def _mended_short_header(
    columns: list["Cells"], block: list[list[str]], header: Row, *, is_spaced: bool
) -> tuple[list["Cells"], list[list[str]], str]:
    kinds = [value_kind(column.text(0)) for column in columns]
    short = f"The header on line {header.line} is one cell short, so"
    for at in range(len(columns) - 1):
        if is_spaced and kinds[at : at + 2] == ["date", "time"]:
            columns = [*columns[:at], columns[at].beside(columns[at + 1]), *columns[at + 2 :]]
            return columns, block, f"{short} each date and the time after it were read as one cell."
    if _is_distinct(columns[0]):
        block = [["", *cells] if len(cells) < len(columns) else cells for cells in block]
        return columns, block, f"{short} the first column was taken for the rows' names, as R writes them."
    return columns, block, f"{short} the last column has no name."


def _named(
    sheet: Sheet,
    options: ReadOptions,
    heading: Heading,
    block: list[list[str]],
    columns: list["Cells"],
    lines: Ints,
    notes: list[str],
) -> Body:
    rows = dict(zip((row.line for row in heading.block), block, strict=True))
    empty = [""] * len(columns)
    header = rows.pop(heading.header.line) if heading.header else empty
    units = rows.pop(heading.units.line) if heading.units else empty
    used = [column for column in range(len(columns)) if header[column] or _is_filled(columns[column])]
    if not used:
        raise LabError("it is empty.")
    span = slice(used[0], used[-1] + 1)
    header, units, columns = header[span], units[span], columns[span]
    others = [cells[span] for cells in rows.values()]
    for cells in others:
        if cells[0] and not any(cells[1:]) and header[0].casefold() in ("", "price", "ticker", "attributes"):
            header[0] = cells[0]
    spread = [_spread(cells) for cells in others if any(cells[1:])]
    labels = [[cells[column] for cells in spread] for column in range(len(columns))]
    headings = [" ".join(cell.split())[:80] for cell in header]
    names = _names(headings, labels)
    has_corner = heading.header and not headings[0] and len(names) > 1 and ROW_NAMES not in names
    if has_corner and _is_distinct(columns[0]) and value_kind(columns[0].text(0)) not in ("date", "time"):
        names[0] = ROW_NAMES
    units = [
        unit.strip("()[]") if not is_gap(unit) else split_unit(name)[1]
        for name, unit in zip(headings, units, strict=True)
    ]
    line = heading.header.line if heading.header else 0
    return Body(sheet, options, line, headings, names, units, labels, columns, lines, tuple(notes))


def _spread(cells: list[str]) -> list[str]:
    """A heading that spans several columns is written in the first of them."""
    spread = cells[:1]
    for cell in cells[1:]:
        spread.append(cell or spread[-1])
    return spread


def _names(headings: list[str], labels: list[list[str]]) -> list[str]:
    counts = Counter(headings)
    names: dict[str, None] = {}
    for number, (heading, others) in enumerate(zip(headings, labels, strict=True), 1):
        name = heading if heading and counts[heading] == 1 else " ".join(" ".join([heading, *others[:1]]).split())[:80]
        name = name or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)
