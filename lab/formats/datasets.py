"""A table of named columns, each of numbers, dates, times or text."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError, excerpt
from lab.core.state import Arrays, within
from lab.formats.bodies import Body, find_body, read_body
from lab.formats.columns import MAX_COLUMNS, MAX_MAGNITUDE, find_column, folded, split_unit
from lab.formats.columns import Column as Column
from lab.formats.dates import FIRST_DAY, LAST_DAY, spelt, spelt_time
from lab.formats.files import naming
from lab.formats.held import HeldTable
from lab.formats.kinds import read_column
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.sheets import Row, Sheet, name_of

Rows = Path | HeldTable
_RANGES = {"number": (-MAX_MAGNITUDE, MAX_MAGNITUDE), "date": (FIRST_DAY, LAST_DAY + 1), "time": (0, 1)}


@dataclass(frozen=True, eq=False)
class Table:
    """`values` are numbers, days since 1970, fractions of a day, or places in a column's levels. NaN is a gap.

    `notes` say what reading skipped or guessed. They are no part of the `arrays`.
    """

    columns: list[Column]
    values: Floats2
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> int:
        """A column by its name or its number from 1."""
        return find_column(self.names, name)

    def usable(self, column: int) -> Floats:
        if fault := self.columns[column].fault:
            raise LabError(f"Column {excerpt(self.names[column])} cannot be used: {fault}")
        return self.values[:, column]

    def text(self, column: int, value: float) -> str:
        levels, kind = self.columns[column].levels, self.columns[column].kind
        if np.isnan(value):
            return ""
        if levels is not None:
            return levels[int(value)]
        return spelt(value) if kind == "date" else spelt_time(value) if kind == "time" else f"{value:.15g}"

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


def read_table(source: Rows | str, options: ReadOptions = AS_FOUND) -> Table:
    """Of a file, of data in memory, or of pasted text."""
    from lab.formats.cells import release_memory

    body = read_body(source, options)
    with naming(name_of(source)):
        table = table_of(body)
    del body
    release_memory()
    return table


def parse_table(rows: Iterable[Row]) -> Table:
    return table_of(find_body(Sheet.of(rows)))


def table_of(body: Body, likes: dict[int, Column] | None = None) -> Table:
    """With `likes`, those columns are read as the kinds that they are like, and the others get no notes."""
    if len(body.names) > MAX_COLUMNS:
        raise LabError(f"it has {len(body.names):,} columns; the limit is {MAX_COLUMNS:,}.")
    given = {body.find(name): kind for name, kind in body.options.column_types().items()}
    columns, values, notes = [], np.empty((len(body.lines), len(body.names))), list(body.notes)
    for at in range(len(body.names)):
        typed = read_column(body, at, like=(likes or {}).get(at), given=given.get(at, ""))
        columns.append(typed.column)
        values[:, at] = typed.values
        notes += typed.notes if likes is None or at in likes else ()
        # So that the next column can have its memory.
        del typed
    return Table(columns, values, tuple(notes))


def _count_named(keys: set[str], cells: list[str]) -> int:
    return sum(folded(cell[:200]) in keys for cell in cells)


def read_like(path: Rows, model: Table, outcome: int, options: ReadOptions = AS_FOUND) -> tuple[Table, list[int]]:
    """New rows with another table's columns first, and their lines. Without a header, they must be in its order."""
    body = read_body(path, options, partial(_count_named, set(map(folded, model.names))))
    with naming(name_of(path)):
        places = _by_name(body, model) if body.header_line else _by_order(len(body.names), len(model.names), outcome)
        table = table_of(body, {place: model.columns[column] for column, place in places.items()})
    lacking = f"{path.name} has no such column. It has: {', '.join(body.names[:60])}."
    columns, notes = [], list(table.notes)
    for column, like in enumerate(model.columns):
        if column not in places:
            columns.append(like.model_copy(update={"fault": lacking}))
            continue
        found = table.columns[places[column]]
        if like.unit and found.unit and like.unit != found.unit:
            found.fault = f"its unit is {excerpt(found.unit)} in {path.name}, but was {excerpt(like.unit)} in training."
        columns.append(found.model_copy(update={"name": found.name if body.header_line else like.name}))
    extra = sorted(set(range(len(body.names))) - set(places.values()))
    values = np.pad(table.values, ((0, 0), (0, 1)), constant_values=np.nan)
    order = [places.get(column, -1) for column in range(len(model.columns))] + extra
    return Table(columns + [table.columns[n] for n in extra], values[:, order], tuple(notes)), body.lines.tolist()


def _by_order(width: int, count: int, outcome: int) -> dict[int, int]:
    if width not in (count, count - 1):
        raise LabError(f"it has no header, so it needs {count - 1} or {count} columns, not {width}.")
    columns = [column for column in range(count) if width == count or column != outcome]
    return dict(zip(columns, range(width), strict=True))


def _by_name(body: Body, model: Table) -> dict[int, int]:
    """For each of the model's columns that the new table has, its place there. The closest spellings go first."""
    # Format 1 numbered an unnamed column, and a name that differed from another only by its case.
    numbered = [f"{name} ({n})" if name else f"column {n}" for n, name in enumerate(body.headings, 1)]
    spellings = [
        (model.names, body.names),
        (model.names, numbered),
        (map(folded, model.names), map(folded, body.names)),
        ([folded(split_unit(name)[0]) for name in model.names], [folded(split_unit(name)[0]) for name in body.names]),
    ]
    places: dict[int, int] = {}
    for ours, theirs in spellings:
        taken = set(places.values())
        free = {name: place for place, name in reversed(list(enumerate(theirs))) if place not in taken}
        for column, name in enumerate(ours):
            if column not in places and name in free:
                places[column] = free.pop(name)
    return places
