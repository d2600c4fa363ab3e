"""A table of named columns, each of numbers or of text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, Self
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel, ValidationError, model_validator

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError, excerpt
from lab.core.state import Arrays, within
from lab.formats.files import naming
from lab.formats.sheets import Numbers, Row, is_number, read_rows

MAX_COLUMNS, MAX_MAGNITUDE = 2000, 1e100
_MISSING = {"", "na", "n/a", "nan", "null", "?", "-", "--", ".", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_SAMPLED_ROWS, _TITLE_ROWS = 300, 30
# With this share of numbers, the rest of a column are mistakes and not categories.
_MOSTLY = 0.9
_EPOCH = datetime(1970, 1, 1)
_UNIT = re.compile(r"(.+?) *[(\[]([^()\[\]]+)[)\]]")

Kind = Literal["number", "date", "time", "text"]
_RANGES = {"number": (-MAX_MAGNITUDE, MAX_MAGNITUDE), "date": (-719_162, 2_932_896), "time": (0, 1)}


class Column(BaseModel, defer_build=True):
    """A text column has `levels`. A `fault` says why the column cannot be used, which matters only if it is."""

    name: str
    levels: list[str] | None = None
    fault: str = ""
    kind: Kind = "number"
    unit: str = ""

    @model_validator(mode="after")
    def _text_has_levels(self) -> Self:
        if self.levels is not None:
            self.kind = "text"
        elif self.kind == "text":
            raise ValueError("a text column needs levels")
        return self

    def described(self) -> dict[str, object]:
        """Without what goes without saying, so that a plain table has the digest that format 1 gave it."""
        unsaid = {"kind"} if self.kind in ("number", "text") else set()
        return self.model_dump(exclude=unsaid if self.unit else unsaid | {"unit"})


@dataclass(frozen=True, eq=False)
class Table:
    """`values` are numbers, days since 1970, fractions of a day, or places in a column's levels. NaN is a gap."""

    columns: list[Column]
    values: Floats2

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> int:
        """A column by its name, in any letter case, or by its number from 1."""
        for names, wanted in ((self.names, name.strip()), ([_key(each) for each in self.names], _key(name))):
            if wanted in names:
                return names.index(wanted)
        if name.strip() in map(str, range(1, len(self.names) + 1)):
            return int(name) - 1
        raise LabError(f"There is no column {excerpt(name)}. The columns are: {', '.join(self.names[:60])}.")

    def usable(self, column: int) -> Floats:
        if fault := self.columns[column].fault:
            raise LabError(f"Column {excerpt(self.names[column])} cannot be used: {fault}")
        return self.values[:, column]

    def text(self, column: int, value: float) -> str:
        levels, kind = self.columns[column].levels, self.columns[column].kind
        if kind in ("date", "time") and not np.isnan(value):
            moment = (_EPOCH + timedelta(seconds=round(value * 86400))).isoformat(" ")
            return moment[11:] if kind == "time" else moment.removesuffix(" 00:00:00")
        return "" if np.isnan(value) else f"{value:.15g}" if levels is None else levels[int(value)]

    def arrays(self) -> Arrays:
        described = json.dumps([column.described() for column in self.columns])
        return {"values": self.values, "columns": np.frombuffer(described.encode(), np.uint8)}

    @classmethod
    def of(cls, arrays: Arrays) -> "Table":
        return cls([Column.model_validate(each) for each in json.loads(arrays["columns"].tobytes())], arrays["values"])

    @classmethod
    def fits(cls, arrays: Arrays) -> bool:
        """Whether arrays from outside are a table that a reader could have given."""
        try:
            table = cls.of(arrays)
        except (KeyError, ValueError, TypeError, ValidationError, RecursionError):
            return False
        if table.values.dtype != float or table.values.shape[1:] != (len(table.columns),) or not table.values.size:
            return False
        return all(
            within(
                values[~np.isnan(values)],
                *(_RANGES[each.kind] if each.levels is None else (0, len(each.levels) - 1)),
            )
            for each, values in zip(table.columns, table.values.T, strict=True)
        )


def _key(text: str) -> str:
    return " ".join(normalize("NFKC", text).replace("_", " ").split()).casefold().removesuffix(".")


def read_table(path: Path) -> Table:
    rows = read_rows(path)
    with naming(path):
        return parse_table(rows)


def _is_numeric(cells: list[str]) -> bool:
    known = [cell for cell in cells if cell.lower() not in _MISSING]
    return sum(is_number(cell.removesuffix("%")) for cell in known) >= _MOSTLY * len(known)


def _holds_units(row: Row, below: list[Row]) -> bool:
    """A line of "kg" and the like, under the header, has no number where the rows below have several."""
    numeric = [
        cell
        for cell, *others in zip(row.cells, *(each.cells for each in below), strict=True)
        if all(map(is_number, others))
    ]
    return len(numeric) > 1 and not any(map(is_number, numeric)) and not _is_numeric(numeric)


def _split(rows: list[Row], known: set[str]) -> tuple[list[str] | None, list[Row]]:
    """The header, if there is one, and the rows under it. Titles are passed over."""
    filled = [sum(map(bool, row.cells)) for row in rows[:_SAMPLED_ROWS]]
    top = next(index for index, count in enumerate(filled) if 2 * count > np.median(filled) or index == _TITLE_ROWS)
    if (
        len(rows) > top + 3
        and _holds_units(rows[top + 1], rows[top + 2 : top + 4])
        and not any(map(is_number, rows[top].cells))
    ):
        rows = rows[: top + 1] + rows[top + 2 :]
    first, below = rows[top].cells, list(zip(*(row.cells for row in rows[top + 1 :][:_SAMPLED_ROWS]), strict=True))
    numeric = [_is_numeric(list(cells)) and any(map(is_number, cells)) for cells in below]
    if any(numeric):
        is_header = any(is_set and not _is_numeric([cell]) for is_set, cell in zip(numeric, first, strict=True))
    else:
        is_header = not any(cell in cells for cell, cells in zip(first, below, strict=False))
    # pandas numbers the columns that have no name.
    is_header |= len(first) > 3 and first == [str(number) for number in range(len(first))]
    is_header = is_header if below else not any(map(is_number, first))
    return (first, rows[top + 1 :]) if is_header or known & set(map(_key, first)) else (None, rows[top:])


def _moment(cell: str, kind: Kind) -> float:
    if kind == "time":
        return (datetime.combine(_EPOCH, time.fromisoformat(cell), None) - _EPOCH) / timedelta(1)
    return (datetime.fromisoformat(cell).replace(tzinfo=None) - _EPOCH) / timedelta(1)


def _column(
    name: str, cells: list[str], lines: list[int], numbers: Numbers, like: Column | None
) -> tuple[Column, Floats]:
    kinds: tuple[Kind, ...] = ("date", "time")
    for kind in kinds:
        if like.kind == kind if like else not _is_numeric(cells[:_SAMPLED_ROWS]):
            with suppress(ValueError):
                moments = [np.nan if cell.lower() in _MISSING else _moment(cell, kind) for cell in cells]
                return Column(name=name, kind=kind), np.array(moments)
    if not (like and like.levels is not None) and (plain := numbers.read_plain(cells, MAX_MAGNITUDE)) is not None:
        return Column(name=name), plain
    distinct = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _MISSING]
    values, column = dict.fromkeys(distinct, np.nan), Column(name=name)
    if like.levels is None if like else _is_numeric(cells[:: max(1, len(cells) // 2000)]):
        for cell in distinct:
            try:
                values[cell] = numbers.read(cell.removesuffix("%"), 0, "a number", MAX_MAGNITUDE)
            except LabError as error:
                column.fault = str(error).replace("line 0", f"line {lines[cells.index(cell)]}", 1)
                break
    else:
        column.kind = "text"
        column.levels = list(like.levels or []) if like else []
        places = {_key(level): place for place, level in enumerate(column.levels)}
        for cell in distinct:
            values[cell] = places.setdefault(_key(cell), len(places))
            column.levels += [cell] * (len(places) > len(column.levels))
    return column, np.array([values.get(cell, np.nan) for cell in cells], float)


def _parse(names: list[str], rows: list[Row], likes: list[Column | None]) -> Table:
    if not rows:
        raise LabError("it has a header but no rows.")
    if len(names) > MAX_COLUMNS:
        raise LabError(f"it has {len(names):,} columns; the limit is {MAX_COLUMNS:,}.")
    lines, columns = (
        [row.line for row in rows],
        [list(cells) for cells in zip(*(row.cells for row in rows), strict=True)],
    )
    numbers = Numbers(
        cell.removesuffix("%") for cells in columns if _is_numeric(cells[:_SAMPLED_ROWS]) for cell in cells
    )
    parsed = [
        _column(name, cells, lines, numbers, like) for name, cells, like in zip(names, columns, likes, strict=True)
    ]
    for column, _ in parsed:
        if column.kind == "number" and (found := _UNIT.fullmatch(column.name)):
            column.unit = found[2]
    return Table([column for column, _ in parsed], np.column_stack([values for _, values in parsed]))


def _names(header: list[str] | None, count: int) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header or [""] * count, 1):
        name = " ".join(cell.split())[:80] or f"column {number}"
        name = f"{name} ({number})" if _key(name) in names else name
        names[_key(name)] = name
    return list(names.values())


def parse_table(rows: list[Row]) -> Table:
    """Columns with no header are called "column 1" and so on."""
    header, body = _split(rows, set())
    return _parse(names := _names(header, len(rows[0].cells)), body, [None] * len(names))


def read_like(path: Path, model: Table, outcome: int) -> tuple[Table, list[int]]:
    """New rows with another table's columns first, and their lines. Without a header, they must be in its order."""
    rows = read_rows(path)
    with naming(path):
        header, body = _split(rows, set(map(_key, model.names)))
        width, others = len(rows[0].cells), model.names[:outcome] + model.names[outcome + 1 :]
        if header is None and width not in (len(model.names), len(others)):
            raise LabError(f"it has no header, so it needs {len(others)} or {len(model.names)} columns, not {width}.")
        names = _names(header, width) if header else model.names if width == len(model.names) else others
        likes = {_key(column.name): column for column in model.columns}
        table = _parse(names, body, [likes.get(_key(name)) for name in names])
    places = {_key(name): place for place, name in enumerate(names)}
    lacking = f"{path.name} has no such column. It has: {', '.join(names[:60])}."
    columns = [
        table.columns[places[key]] if key in places else like.model_copy(update={"fault": lacking})
        for key, like in likes.items()
    ]
    extra = [place for key, place in places.items() if key not in likes]
    values = np.pad(table.values, ((0, 0), (0, 1)), constant_values=np.nan)
    order = [places.get(key, -1) for key in likes] + extra
    return Table(columns + [table.columns[n] for n in extra], values[:, order]), [row.line for row in body]
