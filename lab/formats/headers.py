"""The second stage of reading a table: which of the first rows names the columns, and where the data begin."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from lab.core.errors import LabError
from lab.formats.dates import moment_kind
from lab.formats.numerals import LONGEST, is_gap, is_number, is_unit
from lab.formats.separators import COMMENT, usual_width
from lab.formats.sheets import Row

HEAD_ROWS = 250
_JUDGED_COLUMNS, _JUDGED_ROWS = 64, 60
_COMMENT = re.compile(COMMENT)
_RULE = re.compile(r"[-=+_:| ]*([-=_]{3})[-=+_:| ]*")
# An angle, two numbers in a cell, or a point in WKT.
_PLACE = re.compile(
    r"[NSEW+-]? ?\d[\d.,]* ?([°º].*|[NSEW])|[NSEW] ?\d+[.,]\d+|[(\[]?-?\d+\.\d+[,; ]+-?\d+\.\d+.*|.*POINT.*\)"
)
_TITLE_CELL = re.compile(r".*[:=].*|.* \d.*|(\S+ +){4}.*")

# How many of a row's cells are names that a reader looks for.
Known = Callable[[list[str]], int]


class Heading(NamedTuple):
    """`block` has the header and the rows of further heading around it. The data begin on line `start`.

    `typed` are the columns that hold numbers, dates or the like, the fullest first.
    """

    header: Row | None
    units: Row | None
    block: list[Row]
    start: int
    typed: list[int]
    has_comments: bool


def value_kind(cell: str) -> str:
    """One of gap, number, date, time and word."""
    if is_gap(cell):
        return "gap"
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return "number"
    if is_number(cell) or (len(cell) <= LONGEST and _PLACE.fullmatch(cell)):
        return "number"
    return moment_kind(cell) or "word"


def is_rule(row: Row) -> bool:
    """A line of dashes, as under the header in Markdown."""
    return all(_RULE.fullmatch(cell[:LONGEST]) for cell in row.cells if cell)


def is_comment(row: Row, *, starts_with_text: bool) -> bool:
    first = row.cells[0]
    # "#1 Deli" is a name.
    is_name = starts_with_text and re.match(r"#\d", first) and len(row.cells) > 1
    return bool(_COMMENT.match(first)) and not is_gap(first) and not is_name


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


class _Head:
    """The first rows, judged by how they differ from the data below them."""

    def __init__(self, rows: list[Row], width: int, is_spaced: bool) -> None:
        self.kind = cache(value_kind)
        self.width = width
        self.is_spaced = is_spaced
        rows = [row for row in rows if not is_rule(row)] or rows
        marked = [row for row in rows if is_comment(row, starts_with_text=False)]
        # Colours and numbers of orders start with # too.
        ending = [row for row in rows[len(rows) // 2 :] if len(row.cells) == width and not row.cells[0].startswith("`")]
        self.has_comments = not ending or not all(row.cells[0].startswith("#") for row in ending)
        self.comments = marked if self.has_comments else []
        # Over a column that counts the rows, # is a heading.
        if not is_spaced and ending and _is_count([row.cells[0] for row in ending]):
            self.comments = [row for row in self.comments if row.cells[0] != "#" or _filled(row) < 2]
        commented = {row.line for row in self.comments}
        self.rows = [row for row in rows if row.line not in commented] or rows
        self.usual = usual_width([_filled(row) for row in self.rows])
        self.types = self._types()
        lines = [row.line for row in rows]
        steps = Counter(after - before for before, after in pairwise(lines[len(lines) // 2 :]))
        step = steps.most_common(1)[0][0] if steps else 1
        self.after_blank = {after for before, after in pairwise(lines) if after - before > step}

    def _types(self) -> dict[int, str]:
        rows = dropwhile(lambda row: _filled(row) < self.usual, self.rows)
        full = [row.cells[:_JUDGED_COLUMNS] for row in rows if self.is_full(row)]
        valued = [at for at, cells in enumerate(full) if {*map(self.kind, cells)} - {"gap", "word"}]
        if not valued or (len(full) > 8 and len(valued) < 3):
            return {}
        sample = full[valued[len(valued) // 2 if len(valued) > 8 else 0] :][:_JUDGED_ROWS]
        found = []
        for column in range(min(max(map(len, sample)), _JUDGED_COLUMNS)):
            kinds = Counter(self.kind(cells[column]) for cells in sample if column < len(cells))
            kind = max(("number", "date", "time"), key=lambda each: kinds[each])
            if kinds[kind] and kinds[kind] >= kinds["word"]:
                found.append((-kinds[kind], column, kind))
        return {column: kind for _, column, kind in sorted(found)}

    def is_full(self, row: Row) -> bool:
        return 2 * _filled(row) > self.usual or _filled(row) == len(row.cells) == self.width - 1 > 1

    def tally(self, row: Row) -> tuple[int, int]:
        """How many cells fit their typed columns, and how many do not."""
        kinds = [(self.kind(row.cells[column]), kind) for column, kind in self.types.items() if column < len(row.cells)]
        fitting = sum(found == kind for found, kind in kinds)
        return fitting, sum(found != "gap" for found, _ in kinds) - fitting

    def is_wordy(self, row: Row) -> bool:
        fitting, others = self.tally(row)
        return others > fitting

    def is_data(self, row: Row) -> bool:
        fitting, others = self.tally(row)
        return fitting > 0 and not others and self.is_full(row)

    def first_data(self) -> int:
        """A preamble of names and values can look like data, but a header and more rows follow it."""
        data = [at for at, row in enumerate(self.rows) if self.is_data(row)]
        data = data or [at for at, row in enumerate(self.rows) if not self.is_wordy(row)] or [len(self.rows)]
        first = data[0]
        for count, (before, at) in enumerate(pairwise(data), 1):
            if count > len(data) - count and not self._is_preamble(self.rows[data[0] : before + 1]):
                break
            above = [row.cells for row in self.rows[:first]]
            for row in self.rows[before + 1 : at]:
                stands_out = row.line in self.after_blank or _filled(row) > _filled(self.rows[before])
                is_header = self.is_full(row) and self.is_wordy(row) and not self.tally(row)[0]
                if (
                    is_header
                    and row.cells not in above
                    and (stands_out or self._is_preamble(self.rows[first : before + 1]))
                ):
                    first = at
        return first

    def _is_preamble(self, rows: list[Row]) -> bool:
        return all(row.cells[0].endswith((":", "=")) or _filled(row) < self.usual for row in rows)

    def fitted(self, row: Row) -> Row:
        """A header as it was meant: without the sign of a comment, and with `t (s)` in one cell."""
        cells = row.cells
        is_name = re.match(r"# ?of " if self.is_spaced else r"# ?of |% ?\w+$", cells[0]) and len(cells) > 1
        if row in self.comments and not is_name:
            bare = cells[0].lstrip("#/% ")
            cells = [bare, *cells[1:]] if bare else cells[1:] if len(cells) > self.width else cells
        for pattern in (r"\s*[,;\t]\s*", r"\s+(?![(\[])"):
            parts = re.split(pattern, " ".join(cells).strip())
            is_loose = (self.is_spaced and len(cells) != self.width) or row in self.comments
            if len(parts) == self.width and is_loose and (self.is_spaced or len(cells) != self.width):
                return Row(row.line, parts)
        return Row(row.line, cells)

    def merit(self, row: Row, known: Known) -> tuple[int, int, int]:
        cells = [cell for cell in row.cells if cell]
        surplus = max(0, len(cells) - self.width) if self.is_spaced else 0
        titles = sum(bool(_TITLE_CELL.fullmatch(cell[:LONGEST])) or self.kind(cell) != "word" for cell in cells[:9])
        return known(row.cells), min(len(set(cells)), self.width) - 2 * surplus, -titles

    def is_numbered_header(self, row: Row, below: list[Row]) -> bool:
        """Columns may be named by years, by wavelengths or, by pandas, from 0."""
        if not below or not all(map(self.is_data, below[:1])):
            return self.tally(row)[1] > 0
        if self.tally(row)[1]:
            return True
        cells = [row.cells[column] for column in sorted(self.types) if column < len(row.cells)]
        if not row.cells[0] and all(row.cells[1:]) and all(each.cells[0] for each in below) and 0 not in self.types:
            return True
        return _is_series(cells) and not any(_is_series(each.cells[-len(cells) :]) for each in below[:5])


def _is_count(cells: list[str]) -> bool:
    numbers = [int(cell) if re.fullmatch("[0-9]{1,9}", cell) else -9 for cell in cells]
    return all(after == before + 1 for before, after in pairwise(numbers)) and numbers[0] >= 0


def _is_series(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {after - before for before, after in pairwise(numbers)}
    if numbers[0] >= 1800 and numbers[-1] <= 2200:
        return steps <= {1, 5, 10}
    return len(steps) == 1 and min(steps) > 0 and len(numbers) > (3 if numbers[0] == 0 else 5)


def find_heading(rows: list[Row], width: int, *, is_spaced: bool, line: int | None, known: Known) -> Heading:
    """`rows` are the first of a sheet, which has rows of `width`. `line` is the header's, if the user has said."""
    head = _Head(rows, width, is_spaced)
    if line:
        if (header := next((head.fitted(row) for row in rows if row.line == line), None)) is None:
            raise LabError(f"line {line} is empty or too far down to be the header.")
    elif line == 0:
        header = None
    else:
        header = _header_by_types(head, known) if head.types else _header_of_text(head, known)
    if header is None:
        first = next(
            (row for row in head.rows if head.is_full(row) or (head.tally(row)[0] and not head.tally(row)[1])), rows[0]
        )
        return Heading(None, None, [], first.line, list(head.types), head.has_comments)
    below = _further_heading(head, header)
    above = [
        row for row in head.rows if row.line < header.line and _filled(row) > 1 and header.line not in head.after_blank
    ]
    units = next((row for row in below if _holds_units(row)), None)
    start = (below[-1] if below else header).line + 1
    return Heading(header, units, [*above[-1:], header, *below], start, list(head.types), head.has_comments)


def _header_by_types(head: _Head, known: Known) -> Row | None:
    first = head.first_data()
    above = head.rows[:first]
    candidates: list[Row] = []
    for row in reversed(above):
        is_short = len(row.cells) == head.width - 1 and not head.tally(row)[0] and head.is_full(row)
        if (head.is_full(row) and head.is_wordy(row)) or is_short or known(row.cells):
            candidates.insert(0, head.fitted(row))
        if candidates and row.line in head.after_blank and not all(map(_holds_units, candidates)):
            break
    end = head.rows[first].line if first < len(head.rows) else head.rows[-1].line
    commented = [head.fitted(row) for row in head.comments if row.line < end and row.cells[0][0] not in "@`"]
    # As NumPy writes it. A comment with another number of words is only a comment.
    commented = [row for row in commented if len(row.cells) == head.width and head.is_wordy(row) and head.is_full(row)]
    if commented and len(commented) > 1 and _holds_units(commented[-1]) and not _holds_units(commented[-2]):
        commented.pop()
    commented = [row for row in reversed(commented) if not any(":" in cell for cell in row.cells)]
    if commented and all(
        _holds_units(row) and row.line > commented[0].line and _is_plainly_units(row) for row in candidates
    ):
        candidates = commented
    # A header may leave most columns without a name.
    candidates = candidates or [
        row
        for row in above[-1:]
        if _filled(row) > 1 and head.is_wordy(row) and end not in head.after_blank and len(row.cells) == head.width
    ]
    if candidates:
        return max(candidates, key=lambda row: head.merit(row, known))
    full = [row for row in head.rows[: first + 20] if head.is_full(row)]
    for at, row in enumerate(full[: 1 + sum(map(head.is_full, above))]):
        # After a title with a number in it, such a header still comes last before the data.
        if (known(row.cells) or head.is_numbered_header(row, full[at + 1 :])) and (
            at == 0 or row.line in head.after_blank
        ):
            return row
    return None


def _header_of_text(head: _Head, known: Known) -> Row | None:
    """Where all is text, a header is a first row whose cells do not come again below it."""
    full = [row for row in head.rows if head.is_full(row)]
    named = max([*map(head.fitted, head.comments), *full[:30]], key=lambda row: known(row.cells))
    if known(named.cells) and (named is full[0] or 2 * known(named.cells) >= _filled(named)):
        return named
    first, *below = full
    if len(below) > 3 and below[0].line in head.after_blank and _filled(below[0]) >= _filled(first):
        first, *below = below
    repeats = any(cell and cell == other for row in below for cell, other in zip(first.cells, row.cells, strict=False))
    return None if repeats and not any(row.cells == first.cells for row in below) else first


def _further_heading(head: _Head, header: Row) -> list[Row]:
    """The rows of units, descriptions and the like, between the header and the data."""
    found = [head.fitted(row) for row in head.comments if row.line == header.line + 1]
    found = [row for row in found if len(row.cells) == head.width and _holds_units(row)]
    rows = [row for row in head.rows if row.line > header.line]
    for row in rows[:-1][:10]:
        is_blank = all(cell in ("", "-") for cell in row.cells)
        # pandas gives the name of the rows a line of its own.
        names_rows = not header.cells[0] and _filled(row) == 1 and head.kind(row.cells[0]) == "word"
        if not ((head.is_wordy(row) and not head.tally(row)[0]) or is_blank or names_rows or _is_plainly_units(row)):
            break
        found.append(row)
    return found


def _holds_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if not is_gap(cell)]
    return 0 < len(cells) <= 2 * sum(map(is_unit, cells))


def _is_plainly_units(row: Row) -> bool:
    """Single letters could be names or categories as well."""
    cells = [cell for cell in row.cells if not is_gap(cell) and cell != "1"]
    return all(map(is_unit, cells)) and any(
        len(cell) > 1 and (cell[0] in "([°" or "/" in cell or cell in ("kg", "deg")) for cell in cells
    )
