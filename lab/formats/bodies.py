"""The third stage of reading a table: its named columns, without the rows that are no data. Each of those is noted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError, excerpt, listing
from lab.formats.columns import MAX_MAGNITUDE, find_column, split_unit
from lab.formats.files import naming
from lab.formats.headers import HEAD_ROWS, Heading, Known, find_heading, is_comment, is_rule, value_kind
from lab.formats.numerals import GAPS, is_gap, is_number, read_numbers, shown_mark
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.separators import COMMENT
from lab.formats.sheets import MAX_CELLS, MAX_WIDTH, Row, Sheet, name_of, read_sheet

if TYPE_CHECKING:
    from lab.formats.cells import Cells

ROW_NAMES = "row"
_TOTAL = re.compile(r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|somme|totaal|合計|合计|mean|average|avg")
_SUBTOTAL = re.compile(r"sub-?totals?")
_STATISTIC = re.compile(r"median|min(imum)?|max(imum)?|count|n|sd|se|sem|std|st\.? ?dev|standard deviation|variance")
_FOOT_ROWS, _SAMPLED, _AT_ONCE = 30, 200, 20_000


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


def read_body(source: Path | str, options: ReadOptions = AS_FOUND, known: Known = _nothing_known) -> Body:
    sheet = read_sheet(source, options)
    with naming(name_of(source)):
        return find_body(sheet, options, known)


def find_body(sheet: Sheet, options: ReadOptions = AS_FOUND, known: Known = _nothing_known) -> Body:
    head = sheet.head(HEAD_ROWS + min(options.header_row or 0, 10 * HEAD_ROWS))
    if not head:
        raise LabError("it is empty.")
    is_spaced = sheet.separator in (" ", "  ")
    heading = find_heading(head, len(sheet.columns), is_spaced=is_spaced, line=options.header_row, known=known)
    skipped = _Skipped(heading, [row for row in head if row.line < heading.start])
    columns, lines = _data(sheet, heading, skipped)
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


class _Skipped:
    """The rows that are left out, by the reason."""

    def __init__(self, heading: Heading, above: list[Row]) -> None:
        self._heading = heading
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._starts_with_text = 0 not in heading.typed
        header, units = heading.header, heading.units
        for row in above:
            if row.line not in [each.line for each in (header, units) if each] and not is_rule(row):
                is_above = header is None or row.line < header.line
                self.add(row, "comments" if self.is_comment(row) else "above" if is_above else "heading")

    def add(self, row: Row, reason: str) -> None:
        self._rows[reason].append(row)

    def is_comment(self, row: Row) -> bool:
        return self._heading.has_comments and is_comment(row, starts_with_text=self._starts_with_text)

    def takes(self, row: Row, width: int) -> bool:
        """Whether a row among the data is none."""
        filled = [column for column, cell in enumerate(row.cells) if cell]
        if not filled or is_rule(row):
            return True
        typed, header = self._heading.typed, self._heading.header
        first = row.cells[filled[0]]
        label = _label(first)
        is_statistic = filled[0] == 0 and len(label) > 1 and _STATISTIC.fullmatch(label)
        is_alone = len(filled) == 1 and width > 1 and bool(typed) and value_kind(first) == "word"
        if self.is_comment(row):
            self.add(row, "comments")
        elif any(row.cells == each.cells for each in self._heading.block) and header:
            self.add(row, "repeats")
        elif _SUBTOTAL.fullmatch(label) or (filled[0] in typed and (_TOTAL.fullmatch(label) or is_statistic)):
            self.add(row, "totals")
        elif is_alone and (len(row.cells) == 1 or (filled[0] in typed and width > 2)):
            self.add(row, "titles")
        else:
            return False
        return True

    def foot(self, rows: list[Row], width: int) -> int:
        """How many of the last rows are totals or remarks. At least one row stays."""
        typed, found, count = self._heading.typed, [], 0
        lines = {row.line for row in rows}
        labels = Counter(_label(next(filter(None, row.cells), "")) for row in rows)
        for row in reversed(rows[1:]):
            filled = [cell for cell in row.cells if cell]
            label = _label(filled[0])
            kinds = {value_kind(row.cells[column]) for column in typed if column < len(row.cells)}
            is_remark = kinds <= {"gap", "word"} and (2 * len(filled) <= width or "word" in kinds) and width > 1
            is_remark = is_remark and (len(filled) < width or len(typed) > 1) and value_kind(filled[0]) == "word"
            is_remark = is_remark or (len(filled) < width and filled[0].endswith(":"))
            # One word in a column of words is a row with gaps.
            if len(filled) == 1 and len(row.cells) == width and row.cells.index(filled[0]) not in typed:
                is_remark = is_remark and (" " in filled[0] or filled[0].endswith(":") or row.line - 1 not in lines)
            if _TOTAL.fullmatch(label) and labels[label] == 1:
                found.append((row, "totals"))
            elif is_remark and (typed or len(filled) == 1 < width - 1):
                found.append((row, "below"))
            elif _STATISTIC.fullmatch(label) and labels[label] == 1:
                # Max may be a person, unless a total or a mean stands above him.
                found.append((row, "totals"))
                continue
            else:
                break
            count = len(found)
        for row, reason in reversed(found[:count]):
            self.add(row, reason)
        return count

    def notes(self, options: ReadOptions) -> list[str]:
        header, units = self._heading.header, self._heading.units
        reasons = {
            "above": f"above the header on line {header.line}" if header else "above the table",
            "heading": "as more heading",
            "comments": "as commented out",
            "repeats": "for repeating the header",
            "titles": "for holding only words",
            "totals": "as a summary of other rows",
            "below": "as remarks below the table",
        }
        notes = [f"The columns' units are from line {units.line}."] if units else []
        for reason, why in reasons.items():
            if rows := sorted(self._rows[reason]):
                start = excerpt(" ".join(filter(None, rows[0].cells[:20])), 30)
                note = f"{spelt_lines([row.line for row in rows])} skipped, {why}: {start}."
                is_guess = reason in ("above", "heading") and options.header_row is None
                notes.append(f"{note} Use --header-row for another header." if is_guess else note)
        if rows := self._rows["margins"]:
            words = excerpt(" ".join(filter(None, rows[0].cells)), 30)
            notes.append(f"{spelt_lines([row.line for row in rows])} read without the words after the table: {words}.")
        return notes


def _label(cell: str) -> str:
    return cell[:40].casefold().rstrip(": .")


def spelt_lines(lines: list[int]) -> str:
    """Such as "Line 3 was" and "Lines 1 to 4 and 9 were"."""
    if len(lines) == 1:
        return f"Line {lines[0]} was"
    runs = np.split(np.array(lines), np.flatnonzero(np.diff(lines) > 1)[:5] + 1)
    if len(runs) > 5:
        return f"{len(lines):,} lines, from line {lines[0]} to line {lines[-1]}, were"
    parts = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    return f"Lines {listing(parts, 12, quoted=False)} were"


def _data(sheet: Sheet, heading: Heading, skipped: _Skipped) -> tuple[list["Cells"], Ints]:
    first = int(np.searchsorted(sheet.lines, heading.start))
    columns, lines = [column[first:] for column in sheet.columns], sheet.lines[first:]
    width = len(columns)
    ragged = [row for row in sheet.ragged if row.line >= heading.start and not skipped.takes(row, width)]
    dropped = [at for at, row in _suspects(columns, lines, heading) if row is None or skipped.takes(row, width)]
    if dropped:
        kept = np.delete(np.arange(len(lines)), dropped)
        columns, lines = [column[kept] for column in columns], lines[kept]
    tail = np.arange(max(0, len(lines) - _FOOT_ROWS), len(lines))
    last = sorted([*_rows(columns, lines, tail), *ragged[-_FOOT_ROWS:]])[-_FOOT_ROWS:]
    if count := skipped.foot(last, width):
        end = int(np.searchsorted(lines, last[-count].line))
        columns, lines = [column[:end] for column in columns], lines[:end]
        ragged = [row for row in ragged if row.line < last[-count].line]
    columns, lines = _with_ragged(columns, lines, ragged, heading, sheet.separator, skipped)
    if len(lines) > 3 and _ends_in_sums(columns, heading.typed):
        skipped.add(Row(int(lines[-1]), [column.text(len(lines) - 1) for column in columns]), "totals")
        return [column[:-1] for column in columns], lines[:-1]
    return columns, lines


def _ends_in_sums(columns: list["Cells"], typed: list[int]) -> bool:
    """Totals under any label, or none. One sum alone could be chance, unless a cell beside it is empty."""
    last = [column.text(len(column) - 1) for column in columns]
    numeric = [column for column in typed if column < len(last) and is_number(last[column])]
    sums = 0
    for column in numeric:
        cells, mark = columns[column], shown_mark(columns[column][-_SAMPLED:].texts()) or "."
        # Most tables fail on their last few rows.
        tail = read_numbers(cells[-_FOOT_ROWS:], mark).values
        if not (tail < 0).any() and np.nansum(tail[:-1]) > 1.01 * tail[-1]:
            return False
        if (tail < 0).any() and len(cells) > _AT_ONCE:
            return False
        values = read_numbers(cells, mark).values
        if not np.abs(values[np.isfinite(values)]).max(initial=0) < MAX_MAGNITUDE:
            return False
        if not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4, atol=0):
            return False
        sums += int(np.count_nonzero(np.nan_to_num(values[:-1])) > 2)
    return sums > 1 or (sums == 1 and not all(last))


def _rows(columns: list["Cells"], lines: Ints, rows: Ints) -> list[Row]:
    if not len(rows):
        return []
    cells = zip(*(column[rows].texts() for column in columns), strict=True)
    return list(map(Row, lines[rows].tolist(), map(list, cells)))


def _suspects(columns: list["Cells"], lines: Ints, heading: Heading) -> Iterator[tuple[int, Row | None]]:
    """The few rows that need a closer look, with None for an empty one. Most have a digit where the data have."""
    witness = next((column for column in heading.typed if column < len(columns)), None)
    if witness is None:
        words = [
            re.escape(cell).replace("\\ ", " ") for row in heading.block for cell in row.cells[:1] if len(cell) < 99
        ]
        is_suspect = columns[0].matches(rf"{COMMENT}|^\s*({'|'.join(['[-=+_:| ]*', *words])})\s*$")
    else:
        is_suspect = ~columns[witness].starts_with(b"0123456789+-.")
        is_suspect[is_suspect] = ~columns[witness][np.flatnonzero(is_suspect)].matches(r"^\s*[-+(]?[$€£]?[.,]?[0-9]")
        # A rule of dashes starts like a number.
        is_suspect[:2] = is_suspect[-2:] = True
        if witness:
            rows = np.flatnonzero(columns[0].starts_with(b" #/%`@sS"))
            is_suspect[rows] |= columns[0][rows].matches(rf"{COMMENT}|^\s*(?i:sub-?total)")
    rows = np.flatnonzero(is_suspect)
    blank = rows
    for column in columns:
        blank = blank[column[blank].matches(r"^[\s\x{a0}]*$")] if len(blank) else blank
    yield from ((at, None) for at in blank.tolist())
    rows = np.setdiff1d(rows, blank, assume_unique=True)
    if witness is not None and len(rows) > _AT_ONCE:
        # Such as dates that begin with the month's name.
        spellings, which = columns[witness][rows].distinct()
        is_value = np.array([value_kind(cell) not in ("gap", "word") for cell in spellings.texts()])[which]
        rows = rows[~is_value | columns[0][rows].matches(COMMENT)]
    step = max(1, 10 * _AT_ONCE // len(columns))
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        yield from zip(part.tolist(), _rows(columns, lines, part), strict=True)


def _with_ragged(
    columns: list["Cells"], lines: Ints, ragged: list[Row], heading: Heading, separator: str, skipped: _Skipped
) -> tuple[list["Cells"], Ints]:
    """Programs leave off empty cells at the end of a row. Any other difference would put cells in wrong columns."""
    from lab.formats.cells import Cells

    usual = len(columns)
    is_spaced = separator in (" ", "  ")
    named = len(heading.header.cells) if heading.header and not is_spaced else 0
    width = max(usual if len(lines) else 0, named) or max((len(row.cells) for row in ragged), default=usual)
    rows = []
    for row in ragged:
        cells = row.cells
        if is_spaced:
            cells = list(takewhile(lambda cell: not cell.startswith("#") or is_gap(cell), cells))
        if any(cells[width:]):
            if is_spaced or width - 1 not in heading.typed or value_kind(next(filter(None, cells[width:]))) != "word":
                raise LabError(
                    f"line {row.line} has {len(cells)} cells, where the table has {width}. "
                    "A cell with the separator in it needs quotation marks."
                )
            skipped.add(Row(row.line, cells[width:]), "margins")
        elif len(cells) < width and is_spaced:
            raise LabError(
                f"line {row.line} has {len(cells)} cells, where the table has {width}, and spaces cannot show which is "
                "missing. Write NA in its place."
            )
        rows.append([*cells[:width], *[""] * (width - len(cells))])
    if width > MAX_WIDTH or (len(lines) + len(rows)) * width > MAX_CELLS:
        raise LabError(f"it is too large: the limit is {MAX_CELLS:,} cells.")
    columns = [*columns, *[Cells.of([""] * len(lines))] * (width - usual)][:width] if width != usual else columns
    if not rows:
        return columns, lines
    lines = np.concatenate([lines, [row.line for row in ragged]])
    order = lines.argsort(kind="stable")
    more = (Cells.of([cells[column] for cells in rows]) for column in range(width))
    return [Cells.joined(parts)[order] for parts in zip(columns, more, strict=True)], lines[order]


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
