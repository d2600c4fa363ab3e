"""The numbers that a network is given, made from a table's columns. Each is plain data, which a model file holds."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.core.errors import LabError
from lab.core.streams import generator
from lab.engines.train.task import Task
from lab.engines.train.titanic import Passengers
from lab.formats.datasets import Table

MAX_FEATURES, MOST_FLAGS = 2000, 30
_LEAST_GAPS = 5
_CROSS_FITTING_PARTS = 10
_YEAR = 365.2425
# Each cycle's length in days, and the units of its feature in one cycle.
_CYCLES = {"day of the year": (_YEAR, _YEAR), "weekday": (7.0, 7.0), "hour": (1.0, 24.0)}
# 1 January 1970 was three days after a Monday.
_FIRST_WEEKDAY = 3
Bounded = Annotated[float, Field(ge=-1e150, le=1e150)]


class Feature(BaseModel, defer_build=True, extra="forbid"):
    """`usual` stands in for a missing cell."""

    name: str
    column: NonNegativeInt
    usual: Bounded = 0.0

    def known(self, table: Table) -> Floats:
        """NaN where the cell is missing."""
        return table.usable(self.column)

    def __call__(self, table: Table) -> Floats:
        values = self.known(table)
        return np.where(np.isnan(values), self.usual, values)


class Number(Feature):
    kind: Literal["number"] = "number"


class Missing(Feature):
    kind: Literal["missing"] = "missing"

    def known(self, table: Table) -> Floats:
        return np.isnan(table.usable(self.column)).astype(float)


class Flag(Feature):
    kind: Literal["flag"] = "flag"
    level: str

    def known(self, table: Table) -> Floats:
        levels = table.columns[self.column].levels or []
        values = table.usable(self.column)
        return np.where(np.isnan(values), np.nan, values == (levels.index(self.level) if self.level in levels else -1))


class Lookup(Feature):
    """A number for each text value. A value that is not listed gets `other`."""

    kind: Literal["lookup"] = "lookup"
    numbers: dict[str, Bounded]
    other: Bounded

    def known(self, table: Table) -> Floats:
        numbers = [self.numbers.get(level, self.other) for level in table.columns[self.column].levels or []]
        codes = np.nan_to_num(table.usable(self.column), nan=-1).astype(int)
        found: Floats = np.array([*numbers, np.nan])[codes]
        return found


class Trend(Feature):
    """The time since the day `origin`, in units of so many `days`."""

    kind: Literal["trend"] = "trend"
    origin: Bounded
    days: Annotated[float, Field(ge=1, le=1000)]

    def known(self, table: Table) -> Floats:
        return (table.usable(self.column) - self.origin) / self.days


class Cycle(Feature):
    """A moment's place in the year, week or day. Its sine and cosine join the end of a cycle to its start."""

    kind: Literal["cycle"] = "cycle"
    cycle: Literal["day of the year", "weekday", "hour"]
    form: Literal["plain", "sine", "cosine"]

    def known(self, table: Table) -> Floats:
        days = table.usable(self.column)
        if self.cycle == "weekday":
            weekdays: Floats = (np.floor(days) + _FIRST_WEEKDAY) % 7 + 1
            return weekdays
        length, units = _CYCLES[self.cycle]
        turns = days / length % 1
        if self.form == "plain":
            return turns * units
        wave: Floats = (np.sin if self.form == "sine" else np.cos)(2 * np.pi * turns)
        return wave


class Interval(Feature):
    """The hours from the moment in column `start`."""

    kind: Literal["interval"] = "interval"
    start: NonNegativeInt

    def known(self, table: Table) -> Floats:
        hours = 24 * (table.usable(self.column) - table.usable(self.start))
        # A time of day that comes before its start is after midnight.
        return hours % 24 if table.columns[self.column].kind == "time" else hours


AnyFeature = Annotated[Number | Missing | Flag | Lookup | Trend | Cycle | Interval, Field(discriminator="kind")]


class Features(BaseModel, defer_build=True, extra="forbid"):
    """Either a list, or those of the Titanic's `passengers`."""

    listed: Annotated[list[AnyFeature], Field(max_length=MAX_FEATURES)] = []
    passengers: Passengers | None = None

    @property
    def names(self) -> list[str]:
        return self.passengers.names if self.passengers else [feature.name for feature in self.listed]

    def __call__(self, table: Table) -> Floats2:
        if self.passengers:
            return self.passengers(table)
        features = np.empty((len(table), len(self.listed)))
        for index, feature in enumerate(self.listed):
            features[:, index] = feature(table)
        return features

    def by_input(self, table: Table) -> dict[str, list[int]]:
        """The features that each of the user's inputs gives."""
        if self.passengers:
            return {name: [index] for index, name in enumerate(self.names)}
        groups: dict[str, list[int]] = {}
        for index, feature in enumerate(self.listed):
            name = feature.name if isinstance(feature, Interval) else table.names[feature.column]
            groups.setdefault(name, []).append(index)
        return groups


class Chosen(NamedTuple):
    """`cross_fitted` has, for each feature that was made from outcomes, values that owe nothing to a row's own."""

    features: Features
    cross_fitted: dict[int, Floats]


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else 0.0


def _flags(table: Table, column: int, least_rows: int) -> Iterator[Flag]:
    """For the commonest values, or one for two."""
    values = table.usable(column)
    values = values[~np.isnan(values)]
    levels, firsts, counts = np.unique(values, return_index=True, return_counts=True)
    for index in np.lexsort((firsts, -counts))[: 1 if len(levels) == 2 else MOST_FLAGS]:
        if counts[index] >= least_rows:
            level = table.text(column, levels[index])
            name = f"{table.names[column]} is {level}"
            yield Flag(name=name, column=column, level=level, usual=counts[index] / len(values))


def _calendar(table: Table, column: int) -> Iterator[Trend | Cycle]:
    """The trend, and each cycle that the rows go through often enough to learn it."""
    name = table.names[column]
    days = table.usable(column)
    days = days[~np.isnan(days)]
    span = np.ptp(days)
    if table.columns[column].kind == "date":
        if span > 2 * _YEAR:
            yield Trend(name=f"{name}: year", column=column, origin=-1970 * _YEAR, days=_YEAR)
        else:
            start = float(np.datetime64(int(days.min() // 1), "D").astype("M8[M]").astype("M8[D]").astype(int))
            yield Trend(name=f"{name}: days from {table.text(column, start)}", column=column, origin=start, days=1)
    cycles = {"day of the year": span > 0.9 * _YEAR, "weekday": span > 7, "hour": np.ptp(days % 1) > 1e-6}
    for cycle in (cycle for cycle, is_seen in cycles.items() if is_seen):
        for form in ("plain",) if cycle == "weekday" else ("plain", "sine", "cosine"):
            title = f"{name}: {cycle}" if form == "plain" else f"{name}: {form} of the {cycle}"
            yield Cycle.model_validate({"name": title, "column": column, "cycle": cycle, "form": form})


def _level_means(codes: Ints, outcomes: Floats, are_common: Flags) -> Floats:
    """Each level's mean outcome, drawn towards the overall mean as far as its few rows leave it in doubt."""
    deviations = outcomes - outcomes.mean()
    counts = np.bincount(codes, minlength=len(are_common))
    sums = np.bincount(codes, deviations, len(are_common))
    total = float(deviations @ deviations)
    freedom = max(len(codes) - int(np.count_nonzero(counts)), 1)
    within = max(total - float((sums**2 / counts.clip(1)).sum()), 0.0) / freedom
    between = max(total / len(codes) - within, 1e-3 * within, 1e-300)
    shrunk = np.where(are_common & (counts > 1), sums / (counts + within / between).clip(1), 0.0)
    means: Floats = outcomes.mean() + shrunk
    return means


def _target_encoding(task: Task, rows: Ints, column: int, least_rows: int) -> Iterator[tuple[Lookup, Floats | None]]:
    """How common each value is, and the outcome that goes with it. A missing cell counts as a value of its own."""
    name = task.table.names[column]
    levels = task.table.columns[column].levels or []
    codes = np.nan_to_num(task.table.usable(column)[rows], nan=len(levels)).astype(int)
    counts = np.bincount(codes, minlength=len(levels) + 1)
    are_common = counts >= least_rows
    # In the order of the alphabet, which says nothing of the order of the rows.
    common = sorted(np.flatnonzero(are_common[:-1]).tolist(), key=levels.__getitem__)

    def lookup(title: str, numbers: Floats, other: float) -> Lookup:
        listed = {levels[code]: float(numbers[code]) for code in common}
        return Lookup(name=f"{name}: {title}", column=column, numbers=listed, other=other, usual=float(numbers[-1]))

    yield lookup("log of its rows", np.log(np.where(are_common, counts, 1)), 0.0), None
    answers = task.answers[rows]
    shares = {f"share of {each}": (answers == index) * 1.0 for index, each in enumerate(task.classes)}
    outcomes = dict(list(shares.items())[1:]) if len(shares) == 2 else shares or {f"mean {task.name}": answers}
    parts = generator(0).permutation(len(rows)) % _CROSS_FITTING_PARTS
    for title, outcome in outcomes.items():
        cross_fitted = np.full(len(task.table), np.nan)
        for part in range(_CROSS_FITTING_PARTS):
            own = parts == part
            cross_fitted[rows[own]] = _level_means(codes[~own], outcome[~own], are_common)[codes[own]]
        yield lookup(title, _level_means(codes, outcome, are_common), float(outcome.mean())), cross_fitted


def choose_features(task: Task, rows: Ints, unlocked: Ints, least_rows: int, *, is_basic: bool) -> Chosen:
    """Means and flags come from `rows`. The outcomes of text with many values come from all `unlocked` rows."""
    table = Table(task.table.columns, task.table.values[rows])
    listed: list[AnyFeature] = []
    cross_fitted: dict[int, Floats] = {}
    for column in task.inputs:
        name, kind = table.names[column], table.columns[column].kind
        is_missing = np.isnan(values := table.usable(column))
        if kind == "number" or is_missing.all():
            listed.append(Number(name=name, column=column))
        elif kind != "text":
            listed += _calendar(table, column)
        elif is_basic or (np.bincount(values[~is_missing].astype(int)) >= least_rows).sum() <= MOST_FLAGS:
            listed += _flags(table, column, 1 if is_basic else least_rows)
        else:
            for feature, own in _target_encoding(task, unlocked, column, least_rows):
                if own is not None:
                    cross_fitted[len(listed)] = own
                listed.append(feature)
            continue
        if not is_basic and _LEAST_GAPS <= is_missing.sum() < len(rows):
            listed.append(Missing(name=f"{name} is missing", column=column))
    for kind in ("date", "time"):
        for start, end in pairwise(column for column in task.inputs if table.columns[column].kind == kind):
            name = f"hours from {table.names[start]} to {table.names[end]}"
            listed.append(Interval(name=name, column=end, start=start))
    # A network needs an input, even where no column has anything to tell.
    listed = listed or [Missing(name=f"{table.names[task.inputs[0]]} is missing", column=task.inputs[0])]
    if len(listed) > MAX_FEATURES:
        raise LabError(f"The inputs give {len(listed):,} numbers a row; a network takes up to {MAX_FEATURES:,}.")
    for each in listed:
        if not isinstance(each, Flag | Lookup):
            each.usual = _mean(each.known(table))
    return Chosen(Features(listed=listed), cross_fitted)
