"""Which of a sheet's rows are no data, such as comments and totals, and the notes that say so."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError, excerpt, listing
from lab.formats.columns import MAX_MAGNITUDE
from lab.formats.headers import Heading, is_comment, is_rule, value_kind
from lab.formats.numerals import is_gap, is_number, read_numbers, shown_mark
from lab.formats.options import ReadOptions
from lab.formats.separators import COMMENT
from lab.formats.sheets import MAX_CELLS, MAX_WIDTH, Row, Sheet

if TYPE_CHECKING:
    from lab.formats.cells import Cells

_TOTAL = re.compile(r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|somme|totaal|合計|合计|mean|average|avg")
_SUM_LABEL = re.compile(r"\b(totals?|sum|all|overall|(ins)?gesamt)\b", re.IGNORECASE)
_SUBTOTAL = re.compile(r"sub-?totals?")
_STATISTIC = re.compile(r"median|min(imum)?|max(imum)?|count|n|sd|se|sem|std|st\.? ?dev|standard deviation|variance")
_FOOT_ROWS, _SAMPLED, _AT_ONCE = 30, 200, 20_000


class Skipped:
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


def data_rows(sheet: Sheet, heading: Heading, skipped: Skipped) -> tuple[list["Cells"], Ints]:
    """The columns from the start of the data on, and their lines."""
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
    """Totals with no label, or one such as All. One sum alone could be chance, unless its label says so or is empty."""
    last = [column.text(len(column) - 1) for column in columns]
    numeric = [column for column in typed if column < len(last) and is_number(last[column])]
    labels = " ".join(cell for cell in last if cell and not is_number(cell))
    # In a short table of small numbers, or with a name of its own, a row may be a sum by chance.
    if not (_SUM_LABEL.search(labels) if labels else len(columns[0]) > 5 or not all(last)):
        return False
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
    return sums > 1 or (sums == 1 and bool(labels or not all(last)))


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
    columns: list["Cells"], lines: Ints, ragged: list[Row], heading: Heading, separator: str, skipped: Skipped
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
