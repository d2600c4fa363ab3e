"""The rows that a formula has to explain, and the language that it may use."""

import keyword
import re
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt, unknown
from lab.core.machine.lanes import padded
from lab.core.streams import generator
from lab.engines.programs import interpreter
from lab.engines.programs.formula import fitting
from lab.engines.programs.formula.roles import Roles
from lab.engines.programs.formula.settings import FormulaSettings
from lab.formats.columns import Column
from lab.formats.datasets import Table
from lab.formats.formulas import FUNCTIONS
from lab.search.trees import Language

MAX_MAGNITUDE = 1e50
# The search looks at no more rows than this, and grading at no more than that.
_SEARCHED_ROWS, _GRADED_ROWS, _LEAST_TO_HOLD_OUT = 1000, 5000, 30
_CHOICES = {name.replace("^", "pow"): code for code, name in enumerate(interpreter.SYMBOLS[:-2]) if name} | {
    "^": interpreter.POWER
}
# Arithmetic builds most formulas, so the search for terms draws it more often.
_FAVOUR = {
    interpreter.ADD: 5,
    interpreter.SUBTRACT: 2,
    interpreter.MULTIPLY: 8,
    interpreter.DIVIDE: 5,
    interpreter.SQUARE: 2,
}


def table_of(names: list[str], *columns: Floats) -> Table:
    return Table([Column(name=name) for name in names], np.column_stack(columns))


def built_in_table(name: str) -> Table:
    rng = generator(3)
    if name == "gravity":
        m1, m2, r = rng.uniform(1, 5, (3, 200))
        return table_of(["m1", "m2", "r", "force"], m1, m2, r, 6.674 * m1 * m2 / r**2)
    if name == "pendulum":
        t = np.linspace(0, 10, 150)
        return table_of(["t", "angle"], t, 2 * np.exp(-t / 4) * np.cos(2 * t) + rng.normal(0, 0.04, len(t)))
    x = np.arange(-10.0, 11) if name == "parabola" else np.arange(10) / 10
    return table_of(["x", "y"], x, 4 * x**2 + 6 * x + 2 if name == "parabola" else x**2 / 2)


def identifiers(names: list[str]) -> list[str]:
    """As Python would take them: `fixed acidity` becomes `fixed_acidity`."""
    found: list[str] = []
    for name in names:
        word = re.sub(r"^(?=\d)", "_", "_".join(re.findall(r"\w+", normalize("NFKC", name))))
        word = word if word.isidentifier() else "x"
        while (
            word in found
            or word in FUNCTIONS
            or word in interpreter.SYMBOLS
            or word == "pdiv"
            or keyword.iskeyword(word)
        ):
            word += "_"
        found.append(word)
    return found


@dataclass(frozen=True, eq=False)
class Data:
    """`columns` are [variable][row], and `places` says which of the table's columns they are.

    `errors` are the outcome's standard errors, if it has them. Then each row's squared residual is weighted by the
    inverse of its variance.
    """

    outcome: str
    names: list[str]
    places: list[int]
    columns: Floats2
    target: Floats
    training: Ints
    held_out: Ints
    errors: Floats | None = None

    @classmethod
    def of(cls, table: Table, roles: Roles, share: float, seed: int) -> "Data":
        """A row with a gap is left out."""
        outcome, inputs = roles.outcome, roles.inputs
        rows = np.array([table.usable(column) for column in (*inputs, outcome)])
        errors = None if roles.errors is None else table.usable(roles.errors)
        is_whole = ~np.isnan(rows).any(axis=0) if errors is None else ~np.isnan(rows).any(axis=0) & ~np.isnan(errors)
        rows = np.ascontiguousarray(rows[:, is_whole])
        if roles.errors is not None and errors is not None and ((errors := errors[is_whole]) < 1 / MAX_MAGNITUDE).any():
            raise LabError(f"Errors must be above 0, but {excerpt(table.names[roles.errors])} has {errors.min():g}.")
        if (np.abs(rows) > MAX_MAGNITUDE).any():
            raise LabError(f"A formula's data must lie within {MAX_MAGNITUDE:g} of 0.")
        order = generator(seed, 0).permutation(count := rows.shape[1])
        held = round(share * count) * (count >= _LEAST_TO_HOLD_OUT)
        *names, name = identifiers([table.names[column] for column in (*inputs, outcome)])
        training, held_out = order[held:][:_GRADED_ROWS], order[:held][:_GRADED_ROWS]
        return cls(name, names, inputs, rows[:-1], rows[-1], training, held_out, errors)

    def values(self, rows: Ints) -> dict[str, Floats]:
        return dict(zip(self.names, self.columns[:, rows], strict=True))

    @cached_property
    def searched(self) -> Ints:
        return self.training[:_SEARCHED_ROWS]

    def mean(self, values: Floats, rows: Ints) -> float:
        """Of one value for each of the rows, weighted."""
        if self.errors is None:
            return float(values.mean())
        return float(np.average(values, weights=(self.errors[rows].min() / self.errors[rows]) ** 2))

    def spread(self, rows: Ints) -> float:
        """The outcome's variance in these rows."""
        known = self.target[rows]
        return self.mean((known - self.mean(known, rows)) ** 2, rows)

    @cached_property
    def variance(self) -> float:
        """Never 0, so that errors can be measured against it."""
        known = self.target[self.training]
        return max(self.spread(self.training), 1e-12 * float((known**2).mean()), 1e-200) if len(known) else 1.0

    @cached_property
    def sign(self) -> float:
        """0 if the outcome has both signs."""
        known = self.target[self.searched]
        return float((known > 0).all()) - float((known < 0).all())

    def sample(self, outer: int = fitting.PLAIN, *, protected: bool = False) -> fitting.Sample:
        count, y = len(self.searched), self.target[self.searched]
        weights = (np.arange(padded(count)) < count).astype(float)
        if self.errors is not None:
            # An error in y is carried through the outer function by its slope. Weights have a mean square of 1.
            power = {fitting.PLAIN: 0, fitting.LOGARITHM: 1, fitting.RECIPROCAL: 2, fitting.SQUARED: -1}[outer]
            logarithms = power * np.log(np.abs(y).clip(1e-300)) - np.log(self.errors[self.searched])
            precisions = np.exp(logarithms - logarithms.max())
            weights[:count] = precisions / np.sqrt((precisions**2).mean())
        if outer != fitting.PLAIN:
            y = {fitting.LOGARITHM: np.log, fitting.RECIPROCAL: np.reciprocal, fitting.SQUARED: np.square}[outer](
                np.abs(y)
            )
        columns = np.ascontiguousarray(self.columns[:, np.resize(self.searched, len(weights))])
        return fitting.Sample(
            columns, np.resize(y, len(weights)) * weights, weights, interpreter.arities(len(self.names)), protected
        )


def make_language(settings: FormulaSettings, variables: int, seed: int) -> Language:
    words = re.findall(r"[a-z]+|[^\s,;]", settings.functions.lower().replace("**", "^").replace("ln", "log"))
    for word in (word for word in words if word not in _CHOICES):
        raise unknown("function", word, _CHOICES)
    if not (codes := sorted({_CHOICES[word] for word in words})):
        raise LabError("Give at least one function, such as + - * /.")
    terminals, rng = interpreter.FIRST_VARIABLE + np.arange(variables), generator(seed, 1)
    if settings.method == "fit":
        if not {interpreter.ADD, interpreter.MULTIPLY} <= set(codes):
            raise LabError("Fitted terms are multiplied and added, so the functions must include + and *.")
        functions = np.repeat(codes, [_FAVOUR.get(code, 1) for code in codes])
        # Drawn uniformly, a quarter of the terminals are then constants.
        pool = np.append(np.ones(8), rng.uniform(-1, 1, 16) * 6)
        terminals = np.resize(terminals, variables * -(-3 * len(pool) // variables))
        return Language(
            interpreter.arities(variables), np.tile(functions, 3), terminals, pool, settings.size_limit, 999, True
        )
    try:
        given = [float(word) for word in re.findall(r"[^\s,;]+", settings.constants)]
    except ValueError:
        given = [np.nan]
    if not np.isfinite(given).all():
        raise LabError(f"The constants must be numbers with spaces between them, not {excerpt(settings.constants)}.")
    pool = np.append(given, rng.uniform(-1, 1, settings.pool_draws) * settings.pool_range)
    limits = settings.size_limit, settings.depth_limit or 999
    return Language(interpreter.arities(variables), np.array(codes), terminals, pool, *limits, settings.uniform)
