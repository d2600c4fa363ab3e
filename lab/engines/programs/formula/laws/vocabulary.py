"""The variables and functions that laws for one table are made of, and its rows as kernels take them."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.blas import one_blas_thread
from lab.core.machine.lanes import aligned_zeros, padded
from lab.engines.programs.formula.data import Data
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.structure import Pair, find_pairs
from lab.engines.programs.formula.laws.values import Sample
from lab.engines.programs.formula.noise import noise_models
from lab.engines.programs.formula.settings import FormulaSettings
from lab.engines.programs.formula.units import ABSOLUTE_ZEROS, DEGREES, RADIANS, Unit, suggested_products, to_radians
from lab.formats.formulas import Node, evaluate

# How often each is drawn, beside the others.
_FAVOUR = {
    tables.BRACKET: 16,
    tables.EXP: 8,
    tables.SIN: 4,
    tables.COS: 4,
    tables.LOG: 2,
    tables.TANH: 2,
    tables.ABS: 2,
}
_ANGLE_FAVOUR = {tables.ASIN: 8, tables.ACOS: 4, tables.ATAN: 8}
# An input that lies this many times its range from 0 is also counted from its start.
_FAR = 5.0
_LOG_OF_ZERO = -1e100
# In a recipe these stand in place of a second input.
_SHIFTED, _ABSOLUTE = -1, -2
_OF_ANGLE = {-3: "sin", -4: "cos", -5: "tan"}


def variable_price(inputs: int) -> float:
    return 1.3 + math.log(inputs)


def origin_of(values: Floats) -> float:
    """A round number just below values that lie far from 0, such as years; otherwise 0."""
    low, reach = values.min(), np.ptp(values)
    if not 0 < _FAR * reach < low:
        return 0.0
    place = 10.0 ** math.floor(math.log10(reach))
    return float(f"{math.floor(low / place + 1e-9) * place:.15g}")


def _aligned(values: Floats2) -> Floats2:
    copy = aligned_zeros(*values.shape)
    copy[:] = values
    return copy


def _recipes(data: Data, sums: list[Pair], functions: Collection[str]) -> Floats2:
    """Each is an input's number, and then another's and a sign, or a kind of twin and its origin."""
    recipes = [(index, _SHIFTED, origin) for index, column in enumerate(data.columns) if (origin := origin_of(column))]
    for index, unit in enumerate(data.units):
        recipes += [(index, _ABSOLUTE, zero) for name, (zero, _) in ABSOLUTE_ZEROS.items() if unit == {name: 1.0}]
    means = data.columns[:, data.searched].mean(axis=1)
    for first, second, sign in sums:
        units = data.units[first], data.units[second]
        if None in units or units[0] == units[1]:
            recipes.append(
                (second, first, sign) if sign < 0 and means[first] < means[second] else (first, second, sign)
            )
    return np.array((recipes if "-" in functions else []) + _angle_recipes(data, functions), float).reshape(-1, 3)


def _angle_recipes(data: Data, functions: Collection[str]) -> list[tuple[int, int, float]]:
    """Each is an input's number, a function, and a radian in the input's unit."""
    recipes = []
    for index, (unit, column) in enumerate(zip(data.units, data.columns[:, data.graded], strict=True)):
        if radian := _radian(unit, data):
            is_acute = np.abs(column).max() < 0.999 * radian * math.pi / 2
            kinds = [kind for kind, name in _OF_ANGLE.items() if name in functions and (is_acute or name != "tan")]
            recipes += [(index, kind, radian) for kind in kinds]
    return recipes


def _radian(unit: Unit | None, data: Data) -> float:
    """In this unit; or 0 if it is no angle's, or if π could not be told from a column."""
    return tables.RADIAN if unit == DEGREES and "pi" not in data.names else float(unit == RADIANS)


def _are_recipes(recipes: Floats2, inputs: int) -> bool:
    seconds = range(min(_OF_ANGLE), inputs)
    are_inputs = np.isin(recipes[:, 0], range(inputs)).all() and np.isin(recipes[:, 1], seconds).all()
    return bool(len(recipes) <= 4 * inputs + 4 and are_inputs and np.isfinite(recipes).all())


class Vocabulary:
    """`variables` are the inputs, and then what `recipes` make of them. A stored run brings its own recipes.

    An input that lies far from 0 has a twin among them, which `shifted` gives, counted from its entry in `origins`.
    A temperature in °C or °F has one that counts from absolute zero. An angle has its sine, cosine and tangent.
    """

    def __init__(self, data: Data, settings: FormulaSettings, recipes: Floats2 | None = None) -> None:
        self.data = data
        self._functions = settings.function_names
        self._most_nodes = settings.size_limit
        self.noises = noise_models(data, settings.noise)
        with one_blas_thread():
            sums, self._products = find_pairs(data.columns[:, data.searched], data.target[data.searched])
        is_given = recipes is not None and _are_recipes(recipes, len(data.names))
        self.recipes = recipes.copy() if recipes is not None and is_given else _recipes(data, sums, self._functions)
        self.variables = [Node(name) for name in data.names]
        self.shifted: dict[int, int] = {}
        self.origins: dict[int, float] = {}
        self._paired: list[int] = []
        self._absolute: list[int] = []
        self._of_angles: dict[int, Node] = {}
        for first, second, number in self.recipes.tolist():
            own = self.variables[int(first)]
            if second == _ABSOLUTE:
                self._absolute.append(len(self.variables))
                self.variables.append(Node("+", (own, Node(number))))
            elif second in _OF_ANGLE:
                name, place = _OF_ANGLE[int(second)], len(self.variables)
                self._of_angles[place] = Node(name, (own if number == 1 else to_radians(own),))
                self.variables.append(Node(name, (own if number == 1 else Node("/", (own, Node(number))),)))
            elif second == _SHIFTED:
                self.shifted[int(first)] = len(self.variables)
                self.origins[int(first)] = number
                self.variables.append(Node("-", (own, Node(number))))
            else:
                self._paired += [int(first), int(second)]
                self.variables.append(Node("+" if number > 0 else "-", (own, self.variables[int(second)])))

    @property
    def written_variables(self) -> list[Node]:
        """With π by its name."""
        return [self._of_angles.get(place, variable) for place, variable in enumerate(self.variables)]

    def _columns(self, rows: Ints) -> Floats2:
        values = self.data.values(rows)
        return np.array([evaluate(variable, values) for variable in self.variables])

    @cached_property
    def grammar(self) -> tables.Grammar:
        data, functions = self.data, self._functions
        columns, inputs, count = self._columns(data.graded), len(data.names), len(self.variables)
        lowest = columns.min(axis=1)
        domains = np.select([lowest > 0, lowest == 0], [tables.POSITIVE, tables.WITH_ZERO], tables.SIGNED)
        centres = [np.log(column[column > 0]).mean() if (column > 0).any() else 0.0 for column in columns]
        kinds = [tables.BRACKET, *(kind for kind, name in enumerate(tables.NAMES) if name in functions)]
        products = suggested_products(data.units, data.outcome_unit)
        products += [np.eye(inputs)[first] + sign * np.eye(inputs)[second] for first, second, sign in self._products]
        variable_prices = np.full(count, variable_price(inputs))
        variable_prices[inputs:] += 1 + variable_price(inputs)
        variable_prices[[*self._absolute, *self._of_angles]] = variable_price(inputs) + 0.5
        # Over so narrow a range, any power of an input can pass for a constant.
        variable_prices[[*self.shifted, *self.shifted.values()]] = variable_price(inputs) + 2.5
        variable_prices[np.ptp(self._columns(data.searched), axis=1) == 0] = np.inf
        radian = _radian(data.outcome_unit, data)
        favour = _FAVOUR | (_ANGLE_FAVOUR if radian else {})
        sines = [each for each in self._of_angles if self.variables[each].symbol == "sin"]
        return tables.Grammar(
            np.repeat(kinds, [favour.get(kind, 1) for kind in kinds]),
            "/" in functions,
            "sqrt" in functions,
            "pow" in functions,
            self._most_nodes,
            inputs,
            np.append(np.arange(count), np.arange(inputs, count)),
            np.isin(np.arange(count), [*range(inputs), *sines]) & (variable_prices < np.inf),
            domains,
            np.array(centres),
            variable_prices,
            np.pad(np.reshape(products, (-1, inputs)), ((0, 0), (0, count - inputs))),
            radian,
        )

    @cached_property
    def paired_grammar(self) -> tables.Grammar:
        """One in which inputs that seem to matter only by their sum or difference give way to that."""
        draws = np.setdiff1d(self.grammar.draws, self._paired)
        are_basic = np.isin(np.arange(len(self.variables)), np.setdiff1d(draws, list(self.shifted.values())))
        are_basic &= self.grammar.variable_prices < np.inf
        return self.grammar._replace(draws=draws, are_basic=are_basic) if self._paired else self.grammar

    @cached_property
    def _most_cycles(self) -> float:
        """A wave with fewer than two values to a cycle cannot be told from a slower one."""
        distinct = max(len(np.unique(column)) for column in self.data.columns[:, self.data.searched])
        return max(1.0, distinct / 2 if len(self.data.names) == 1 else min(distinct / 2, 25.0))

    def sample(self, rows: Ints) -> Sample:
        repeated, noises = np.resize(rows, padded(len(rows))), self.noises
        columns, target = self._columns(repeated), self.data.target[repeated]
        weights = noises[0].weights(repeated) * (np.arange(len(repeated)) < len(rows))
        with np.errstate(all="ignore"):
            inverses, logarithms = 1 / columns, np.log(np.abs(columns)).clip(_LOG_OF_ZERO)
        gains = np.array([noise.gain(rows) for noise in noises])
        spread = np.mean((weights * gains[0] * (target - np.average(target, weights=weights**2))) ** 2)
        return Sample(
            _aligned(columns),
            _aligned(inverses),
            _aligned(logarithms),
            weights,
            _aligned(np.array([noise.evened(target) for noise in noises])),
            np.array([noise.knee for noise in noises]),
            gains,
            np.array([noise.floor for noise in noises]),
            np.array([noise.precision for noise in noises]),
            np.array([noise.price for noise in noises]),
            max(float(spread), 100 * noises[0].floor),
            len(rows),
            self._most_cycles,
            np.array([target.argmin(), target.argmax()]),
        )
