"""What is to be predicted from what, and the built-in tables."""

import csv
import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt, unknown
from lab.core.resources import resource_text
from lab.core.streams import generator
from lab.engines.train.copies import original_rows
from lab.engines.train.settings import LEAST_ROWS_A_LEVEL, TrainSettings
from lab.formats.columns import Column
from lab.formats.datasets import Table, parse_table
from lab.formats.sheets import Row

BUILT_IN = ("iris", "titanic", "wave")
MAX_CLASSES, LEAST_ROWS = 100, 4
_FEW_LEVELS, _MANY_LEVELS, _ROWS_A_PERSON, _NEARLY_ALL = 10, 30, 10, 0.9
_ROWS_A_PERSON_AMONG_FEW = 4
_CLASS_WORDS = {"class", "label", "species", "category", "type", "digit", "variety", "diagnosis", "group"}
_YES_WORDS = {"1", "yes", "y", "true", "t", "positive", "pos"}
_CLOCK_NAME = re.compile(r"(?i)(date|time|timestamp|year|month|week|day|t)( *[(\[].*)?")
_OUTCOMES = ("survived", "target", "outcome", "class", "label", "species", "y")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|ref|key|nr)|index|row|no\.?|#|unnamed: 0)|.*[a-z](Id|ID)")


@cache
def built_in_table(name: str) -> Table:
    if name == "wave":
        x, noise = generator(7).uniform(0, 10, 60), generator(8).normal(0, 0.3, 60)
        return Table([Column(name="x"), Column(name="y")], np.column_stack([x, np.sin(x) + x / 5 + noise]).round(3))
    return parse_table([Row(*row) for row in enumerate(csv.reader(resource_text(f"data/{name}.csv").splitlines()), 1)])


def is_identifier(table: Table, column: int) -> bool:
    """Whether a column only tells rows apart, as an id or a name does."""
    name, values = table.names[column], table.values[:, column]
    values = values[~np.isnan(values)]
    distinct = len(np.unique(values))
    if table.columns[column].kind == "text":
        return distinct > max(len(values) / 2, 10) or (name == "row" and distinct == len(values))
    if table.columns[column].kind != "number":
        return False
    if distinct <= len(values) / 2 or (values % 1).any():
        return False
    is_serial = bool((np.diff(values) == 1).all()) and len(table.names) > 2
    return bool(_IDENTIFIER.fullmatch(name)) or (name == "column 1" and (is_serial or values.min() > 10_000))


def usual_inputs(table: Table, least_rows: int) -> list[int]:
    """All columns but ids. Text that names a few rows at a time, as a patient's name does their visits, is an id."""

    def names_few_rows(column: int) -> bool:
        if table.columns[column].kind != "text":
            return False
        values = table.values[:, column]
        counts = np.bincount(values[~np.isnan(values)].astype(int))
        levels = np.count_nonzero(counts)
        # Whoever asks for rarer values than a model may hold wants such columns too.
        few = least_rows
        if least_rows >= LEAST_ROWS_A_LEVEL:
            few = max(few, _ROWS_A_PERSON if levels > _MANY_LEVELS else _ROWS_A_PERSON_AMONG_FEW)
        return bool(levels > _FEW_LEVELS and counts[counts < few].sum() >= _NEARLY_ALL * counts.sum())

    return [n for n in range(len(table.names)) if not (is_identifier(table, n) or names_few_rows(n))]


def is_empty(table: Table, column: int) -> bool:
    return not table.columns[column].fault and bool(np.isnan(table.values[:, column]).all())


def usual_outcome(table: Table) -> int:
    names = [name.casefold() for name in table.names]
    # Beside an x, a y is as likely to be an input.
    outcomes = _OUTCOMES[: -1 if "x" in names else None]
    named = [names.index(name) for name in outcomes if name in names and not is_empty(table, names.index(name))]
    # Where names come last, the outcome is most often first.
    last = next((n for n in reversed(range(len(names))) if not is_empty(table, n)), len(names) - 1)
    candidates = [n for n in (last, *range(len(names))) if table.columns[n].kind in ("number", "text")]
    others = (column for column in candidates if not (is_empty(table, column) or is_identifier(table, column)))
    return named[0] if named else next(others, last)


def listed(table: Table, text: str) -> list[int]:
    """A name with a comma in it goes in quotes."""
    return [
        table.find(name) for name in next(csv.reader([" ".join(text.split())], skipinitialspace=True)) if name.strip()
    ]


def equilateral(count: int) -> Floats2:
    """The corners of a regular simplex, between 0 and 1."""
    corners = np.zeros((count, count - 1))
    corners[:2, 0] = -1, 1
    for k in range(2, count):
        corners[:k, : k - 1] *= np.sqrt(k * k - 1) / k
        corners[:k, k - 1], corners[k, k - 1] = -1 / k, 1
    return (corners + 1) / 2


@dataclass(frozen=True, eq=False)
class Task:
    """`table` has only the rows with an outcome, and `lines` says which those were. `answers` number the classes by
    first appearance; for a regression they are the outcomes, and there are no `classes`."""

    table: Table
    lines: Ints
    outcome: int
    inputs: list[int]
    classes: list[str]
    answers: Floats
    is_built_in: bool
    groups_copies: bool

    @classmethod
    def of(cls, table: Table, settings: TrainSettings, *, is_built_in: bool = False) -> "Task":
        outcome = table.find(settings.column) if settings.column.strip() else usual_outcome(table)
        name, ignored = table.names[outcome], {outcome, *listed(table, settings.ignore)}
        if (kind := table.columns[outcome].kind) in ("date", "time"):
            raise LabError(f"Column {excerpt(name)} holds {kind}s, which can be inputs but not the outcome.")
        lines = np.flatnonzero(~np.isnan(table.usable(outcome)))
        chosen = listed(table, settings.inputs) or usual_inputs(table, settings.least_rows)
        table = Table(table.columns, table.values[lines])
        if not (inputs := [column for column in dict.fromkeys(chosen) if column not in ignored]):
            raise LabError(f"No column is left to predict {excerpt(name)} from.")
        values, firsts, codes = np.unique(answers := table.values[:, outcome], return_index=True, return_inverse=True)
        if len(lines) < LEAST_ROWS or len(values) < 2:
            raise LabError(
                f"Column {excerpt(name)} needs at least {LEAST_ROWS} rows with an outcome, and two different ones."
            )
        groups_copies = settings.group_copies and not is_built_in
        is_text = table.columns[outcome].levels is not None
        is_coded = not (values % 1).any() and len(values) <= (20 if name.casefold() in _CLASS_WORDS else 3)
        if settings.task == "regress" or (settings.task == "usual" and not (is_text or is_coded or len(values) == 2)):
            if is_text:
                raise LabError(f"Column {excerpt(name)} holds text, so it can only be classified.")
            return cls(table, lines, outcome, inputs, [], answers.copy(), is_built_in, groups_copies)
        if len(values) > MAX_CLASSES:
            others = (
                f"Choose another outcome from: {', '.join(table.names[:60])}." if is_text else "Predict it as a number."
            )
            raise LabError(f"Column {excerpt(name)} has {len(values):,} classes; the limit is {MAX_CLASSES}. {others}")
        order = np.arange(2) if len(values) == 2 and not is_text else firsts.argsort()  # so that 1 stands for 1
        classes = [table.text(outcome, value) for value in values[order]]
        answers = order.argsort()[codes].astype(float)
        return cls(table, lines, outcome, inputs, classes, answers, is_built_in, groups_copies)

    @property
    def name(self) -> str:
        return self.table.names[self.outcome]

    @property
    def unit(self) -> str:
        return self.table.columns[self.outcome].unit

    @cached_property
    def originals(self) -> Ints:
        """For each row, the one that it is held out with: the first of its copies."""
        return original_rows(self.table.values) if self.groups_copies else np.arange(len(self.table))

    @cached_property
    def are_originals(self) -> Flags:
        return np.equal(self.originals, np.arange(len(self.table)))

    @property
    def copies(self) -> int:
        return int((~self.are_originals).sum())

    @cached_property
    def identifiers(self) -> list[int]:
        """The columns that can label a prediction: ids, names, and dates that tell most rows apart."""

        def is_label(column: int) -> bool:
            if self.table.columns[column].kind in ("date", "time"):
                return len(np.unique(self.table.values[:, column])) > max(len(self.table) / 2, 10)
            return is_identifier(self.table, column)

        return [column for column in range(len(self.table.names)) if column != self.outcome and is_label(column)]

    @cached_property
    def positive(self) -> int:
        """The class to be found: 1 or a yes, or else the rarest."""
        yeses = [index for index, name in enumerate(self.classes) if name.strip("'\"").casefold() in _YES_WORDS]
        if len(self.classes) == 2 and len(yeses) == 1:
            return yeses[0]
        counts = np.bincount(self.answers.astype(int))
        return len(counts) - 1 - int(counts[::-1].argmin())

    def find_class(self, name: str) -> int:
        if name.strip() in self.classes:
            return self.classes.index(name.strip())
        plain = [each.strip("'\" ").casefold() for each in (name, *self.classes)]
        if plain[0] not in plain[1:]:
            raise unknown("class", name.strip(), self.classes)
        return plain[1:].index(plain[0])

    @cached_property
    def clock(self) -> int | None:
        """The column that says when each row was: the first of dates, or else a number with a name such as `year`."""
        usable = [(n, each) for n, each in enumerate(self.table.columns) if n != self.outcome and not each.fault]
        dates = [n for n, each in usable if each.kind == "date"]
        named = [n for n, each in usable if each.kind != "text" and _CLOCK_NAME.fullmatch(each.name)]
        # A month or an hour comes round again, so such a number must also run one way down the table.
        running = [n for n in named if any((sign * np.diff(self.table.values[:, n]) >= 0).all() for sign in (1, -1))]
        years = [n for n in named if self.table.names[n].casefold() == "year"]
        return next(iter(dates + running + years), None)

    @cached_property
    def in_time_order(self) -> Ints:
        """All rows, by the `clock` or else as they stand. Those with no date come first, so that they only teach."""
        if self.clock is None:
            return np.arange(len(self.table))
        moments = np.nan_to_num(self.table.values[:, self.clock], nan=-np.inf)
        times = [n for n, each in enumerate(self.table.columns) if each.kind == "time" and not each.fault]
        return np.lexsort([*(self.table.values[:, n] for n in times[:1]), moments])

    def grade(self, predictions: Floats, rows: Ints) -> float:
        """The share right or, for a regression, R²."""
        answers = self.answers[rows]
        if self.classes:
            return float((predictions == answers).mean())
        return float(1 - ((predictions - answers) ** 2).mean() / (answers.var() or self.answers.var()))
