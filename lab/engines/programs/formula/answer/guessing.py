"""Fitting a model that comes with no starting values.

Sizes are handed down the formula: the whole must be as large as the outcome, the parts of a sum as large as each other,
an exponent about 1, and an angle must turn as often as a periodogram says. Hundreds of such guesses are then fitted.
"""

import math
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.streams import generator
from lab.engines.programs.formula.answer.models import Fitter, Model
from lab.engines.programs.formula.answer.phases import plainest
from lab.engines.programs.formula.noise import Noise
from lab.formats.formulas import Node, evaluate

_ROWS, _MOST_CYCLES, _STEPS_A_CYCLE, _PEAKS = 100, 500, 4, 3
# So many starts go on for so many rounds, stage by stage. The last stage has all the rows.
_STAGES = ((1.0, 6), (0.15, 25), (0.015, 150))


def _turning_rates(inputs: Floats2, target: Floats) -> Floats:
    """For the highest peaks of each input's periodogram, the standard deviation of the angle."""
    rates = []
    for column in inputs[np.ptp(inputs, axis=1) > 0][:4]:
        place = (column - column.min()) / np.ptp(column)
        level = target - np.polyval(np.polyfit(place, target, 1), place)
        cycles = np.arange(1, _STEPS_A_CYCLE * min(len(np.unique(column)) // 2 + 1, _MOST_CYCLES)) / _STEPS_A_CYCLE
        power = np.pad(np.abs(np.exp(1j * math.tau * np.outer(cycles, place)) @ level), 1)
        peaks = np.flatnonzero((power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]))
        highest = cycles[peaks[np.argsort(-power[peaks + 1])[:_PEAKS]]]
        rates += [math.tau * each * place.std() for each in (highest[0], highest[0], highest[0] / 2, *highest[1:])]
    return np.array(rates or [1.0])


class _Guesses:
    """Each constant gets a column of values, one for each start."""

    def __init__(self, model: Model, fitter: Fitter, all_rows: Ints, count: int, rng: np.random.Generator) -> None:
        self._names = set(model.constants)
        self._variables = set(fitter.values)
        self.known: dict[str, Any] = {"pi": math.pi, **fitter.values}
        self._count = count
        self._rng = rng
        self._data = fitter.noise.data
        self._all_rows = all_rows
        self._target = self._data.target[fitter.rows]

    def _between(self, low: float, high: float) -> Floats2:
        drawn: Floats2 = np.exp(self._rng.uniform(math.log(low), math.log(high), (self._count, 1)))
        return drawn

    def _either(self, chance: float, one: Any, other: Any) -> Floats2:
        chosen: Floats2 = np.where(self._rng.random((self._count, 1)) < chance, one, other)
        return chosen

    def _is_open(self, node: Node) -> bool:
        return any(each.symbol in self._names and each.symbol not in self.known for each in node.walk())

    def _varies(self, node: Node) -> bool:
        return any(each.symbol in self._variables for each in node.walk())

    def _is_scalable(self, node: Node) -> bool:
        """Whether constants that have no values yet can give it any size."""
        if not node.children:
            return self._is_open(node)
        if node.symbol in ("+", "-"):
            return all(map(self._is_scalable, node.children))
        if node.symbol in ("*", "/"):
            return any(map(self._is_scalable, node.children))
        return node.symbol in ("neg", "abs", "sqrt", "^") and self._is_scalable(node.children[0])

    def _values(self, node: Node) -> Floats2:
        return np.broadcast_to(evaluate(node, self.known), (self._count, len(self._target)))

    def _size(self, node: Node, by_spread: bool = False) -> Floats2:
        values = np.nan_to_num(self._values(node), posinf=0, neginf=0)
        sizes: Floats2 = values.std(axis=1) if by_spread and self._varies(node) else np.abs(values).mean(axis=1)
        return sizes[:, None]

    def _in_some_row(self, node: Node) -> Floats2:
        """Often where the outcome is highest or lowest, since a centre lies there."""
        extremes = self._either(0.6, self._target.argmax(), self._target.argmin())
        rows = self._either(0.5, extremes, self._rng.integers(len(self._target), size=(self._count, 1)))
        return np.abs(np.take_along_axis(self._values(node), rows.astype(int), 1))

    def give(self, node: Node, size: Floats2, by_spread: bool = False) -> None:
        """Values for its constants, which make its mean magnitude, or its standard deviation, about this large."""
        if not self._is_open(node):
            return
        symbol, children = node.symbol, node.children
        if not children:
            self.known[str(symbol)] = size * self._either(0.8, 1.0, -1.0)
        elif symbol in ("neg", "abs"):
            self.give(children[0], size, by_spread)
        elif symbol in ("+", "-"):
            self._give_sum(children, size, by_spread)
        elif symbol in ("*", "/"):
            self._give_product(node, size, by_spread)
        elif symbol == "sqrt":
            self.give(children[0], size**2)
        elif symbol == "^" and self._varies(children[1]):
            self.give(children[0], self._between(0.5, 3))
            self.give(children[1], self._between(0.2, 6), by_spread=True)
        elif symbol == "^":
            self.give(children[1], self._between(0.3, 4))
            self.give(children[0], size ** (1 / self._values(children[1])[:, :1]))
        elif symbol in ("sin", "cos"):
            rows = self._all_rows
            rates = _turning_rates(self._data.columns[:, rows], self._data.target[rows])
            found = self._rng.choice(rates, (self._count, 1)) * self._between(0.97, 1.03)
            self.give(children[0], self._either(0.75, found, self._between(0.2, 10)), by_spread=True)
        elif symbol in ("asin", "acos", "tan"):
            self.give(children[0], self._between(0.05, 0.7))
        else:
            self.give(children[0], self._between(0.1, 30 if symbol == "exp" else 5), by_spread=symbol != "log")

    def _give_sum(self, parts: tuple[Node, ...], size: Floats2, by_spread: bool) -> None:
        first, second = sorted(parts, key=lambda part: (self._is_scalable(part), not self._varies(part)))
        is_free = self._is_scalable(first)
        self.give(first, size * (self._between(0.3, 1.5) if is_free and not by_spread else 1), by_spread)
        if by_spread and is_free and not self._varies(second):
            self.give(second, self._either(0.6, self._between(0.3, 3), self._in_some_row(first)))
        elif is_free:
            self.give(second, size * self._between(0.1, 1.5), by_spread)
        else:
            self.give(second, self._in_some_row(first) * self._either(0.6, 1.0, self._between(0.05, 10)))

    def _give_product(self, node: Node, size: Floats2, by_spread: bool) -> None:
        left, right = node.children
        is_left = self._is_scalable(left) or not self._is_scalable(right)
        carrier, other = (left, right) if is_left else (right, left)
        self.give(other, self._between(0.3, 3))
        if node.symbol == "/" and is_left:
            other = Node("/", (Node(1.0), other))
        wanted = size / self._size(other, by_spread and not self._varies(carrier))
        is_divisor = node.symbol == "/" and not is_left
        self.give(carrier, 1 / wanted if is_divisor else wanted, by_spread and self._varies(carrier) and not is_divisor)


def fit_from_scratch(model: Model, noise: Noise, rows: Ints, seed: int, count: int = 300) -> Model:
    """The values that its constants have are one of the starts."""
    rng = generator(seed, 3)
    few, whole = Fitter(noise, rows[:_ROWS]), Fitter(noise, rows)
    guesses = _Guesses(model, few, rows, count, rng)
    with np.errstate(all="ignore"):
        guesses.give(model.node, np.full((count, 1), np.abs(noise.data.target[rows]).mean()))
    starts = np.hstack([guesses.known[name] for name in model.constants])
    starts = np.vstack([model.numbers, np.nan_to_num(starts, nan=1.0, posinf=1.0, neginf=-1.0)])
    errors = np.zeros(len(starts))
    for share, rounds in _STAGES:
        kept = starts[np.argsort(errors, kind="stable")[: max(2, math.ceil(share * (count + 1)))]]
        starts, errors = (whole if rounds == _STAGES[-1][1] else few).descend(model, kept, rounds)
    return plainest(model.having(starts[errors.argmin()]), whole)
