"""The units in a table's headings, as Pint understands them, and the units that they give a formula's constants."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.formats.formulas import Node
from lab.formats.notations import RAISED

# Powers of units, by their symbols. None stands for an unknown unit.
Unit = dict[str, float]
DEGREES, RADIANS = {"deg": 1.0}, {"rad": 1.0}
ABSOLUTE_ZEROS = {"°C": (273.15, "K"), "°F": (459.67, "°R")}
_LONGEST, _MOST_INPUTS, _MOST_FACTORS = 30, 10, 5
# Pint would misread these: a.u. as years times daltons, and a speed's ms-1 as per millisecond.
_MISREAD = re.compile(r"\.$|^(?:[ck]?ms|k?gm)\^?[-⁻]|\w%")
# A factor that is none of these, nor a simple fraction, may be a quantity with a unit, as 9.81 is.
_PURE_NUMBERS, _LARGEST_PART = (90, 100, 180, 360), 32


@cache
def _registry() -> Any:
    import pint  # it takes a third of a second, and most tables have no units

    return pint.UnitRegistry()


@cache
def read_unit(text: str) -> Unit | None:
    """One that Pint does not know, such as `cells`, is a unit of its own."""
    if not text:
        return None
    # Pint works out any arithmetic in a unit, so a tower of powers must not reach it.
    if len(text) > _LONGEST or re.search(r"(\^|\*\*)[^/·* ]*(\^|\*\*)|\d{3}|[⁰¹²³⁴-⁹]{3}", text):
        return {text: 1.0}
    if _MISREAD.search(text):
        return {text: 1.0}
    try:
        powers = _registry().parse_units(re.sub(r"(?<=[^\W\d])(-?\d)\b", r"^\1", text), as_delta=False)._units
        return {_registry().get_symbol(name): float(power) for name, power in powers.items()}
    except Exception:  # Pint raises many kinds
        return {text: 1.0}


def spellings_in(texts: Iterable[str]) -> dict[str, str]:
    """How the user wrote each symbol: `years` for Pint's `a`."""
    words = [word for text in texts for word in re.findall(r"[°A-Za-zµμΩÅ]+", text)]
    return {next(iter(unit)): word for word in reversed(words) if len(unit := read_unit(word) or {}) == 1}


def errors_in_unit(errors: Floats, unit: str, values: Floats, their_unit: str) -> Floats | None:
    """In the unit of the values that they belong to, or None if they cannot be."""
    if unit == "%" and their_unit != "%":
        return errors * np.abs(values) / 100
    if unit == their_unit or not (unit and their_unit):
        return errors
    ratio = times(read_unit(unit) or {}, read_unit(their_unit) or {}, -1)
    if dimensions(ratio):
        return None
    # The size of one step, since a temperature's zero must not count.
    steps = {name: _registry().get_root_units(name, check_nonmult=False)[0] for name in ratio}
    return errors * float(np.prod([steps[name] ** power for name, power in ratio.items()]))


def to_radians(angle: Node) -> Node:
    return Node("/", (Node("*", (Node("pi"), angle)), Node(180.0)))


def converting_nodes(node: Node) -> int:
    """Those that only turn degrees into radians, or back. They make a formula no less simple."""
    symbols = [each.symbol for each in node.walk()]
    return 4 * min(symbols.count("pi"), symbols.count(180.0))


def times(one: Unit, other: Unit, power: float = 1.0) -> Unit:
    powers = {name: one.get(name, 0) + power * other.get(name, 0) for name in one | other}
    return {name: each for name, each in powers.items() if abs(each) > 1e-9}


def dimensions(unit: Unit) -> Unit:
    """Such as length over time. An angle has none."""
    total: Unit = {}
    for name, power in unit.items():
        total = times(total, _dimensions_of(name), power)
    return total


@cache
def _dimensions_of(symbol: str) -> Unit:
    if not re.search(r"[\d^*⁰¹²³⁴-⁹]", symbol):
        with suppress(Exception):  # Pint raises many kinds
            return dict(_registry().get_dimensionality(symbol))
    return {symbol: 1.0}


def unit_text(unit: Unit, spellings: Mapping[str, str] = {}) -> str:
    def written(name: str, power: float) -> str:
        needs_brackets = re.search(r"[/ ^⁻\d]", name) and (len(unit) > 1 or unit[name] != 1)
        name = f"({name})" if needs_brackets else spellings.get(name, name)
        if power % 1:
            return f"{name}^{power:.3g}"
        return name + (f"{power:g}".translate(RAISED) if power != 1 else "")

    above = "·".join(written(name, power) for name, power in unit.items() if power > 0)
    below = [written(name, -power) for name, power in unit.items() if power < 0]
    if not (above and below):
        return "·".join(written(name, power) for name, power in unit.items())
    return f"{above}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"


def _products(matrix: Floats2, wanted: Floats) -> Iterator[Floats]:
    """The exponents of each smallest set of columns whose product has the wanted dimensions."""
    count = matrix.shape[1]
    for size in range(1, min(count, _MOST_FACTORS) + 1):
        for chosen in map(list, combinations(range(count), size)):
            powers, _, rank, _ = np.linalg.lstsq(matrix[:, chosen], wanted, rcond=None)
            powers = np.array([float(Fraction(power).limit_denominator(2)) for power in powers])
            if rank == size and powers.all() and np.allclose(matrix[:, chosen] @ powers, wanted):
                exponents = np.zeros(count)
                exponents[chosen] = powers
                yield exponents


def suggested_products(inputs: Sequence[Unit | None], outcome: Unit | None) -> list[Floats]:
    """Exponents that give the outcome's dimensions, or none at all, as in Buckingham's π theorem."""
    if not any(inputs) or len(inputs) > _MOST_INPUTS:
        return []
    known = [{f"input {n}": 1.0} if unit is None else dimensions(unit) for n, unit in enumerate([*inputs, outcome])]
    bases = sorted({base for each in known for base in each})
    matrix = np.array([[each.get(base, 0.0) for each in known] for base in bases]).reshape(len(bases), len(known))
    found = list(_products(matrix[:, :-1], matrix[:, -1]))
    for last in range(1, len(inputs)):
        for powers in _products(matrix[:, :last], matrix[:, last]):
            found.append(np.concatenate([-powers, [1.0], np.zeros(len(inputs) - last - 1)]))
    return found


class _Inference:
    """Units go up a formula from its variables, and down it from the outcome, until each constant has one."""

    def __init__(self, known: Mapping[str, Unit | None], numbers: Mapping[str, float]) -> None:
        self.units = dict(known)
        self._numbers = numbers

    def _power(self, node: Node) -> float | None:
        if node.symbol == "neg":
            inner = self._power(node.children[0])
            return None if inner is None else -inner
        if node.symbol == "/":
            above, below = map(self._power, node.children)
            return None if above is None or not below else above / below
        return self._numbers.get(node.symbol) if isinstance(node.symbol, str) else node.symbol

    def _parts(self, node: Node) -> list[tuple[Node, float]] | None:
        """If the node is a product of powers."""
        if node.symbol in ("*", "/"):
            return [(node.children[0], 1.0), (node.children[1], 1.0 if node.symbol == "*" else -1.0)]
        power = self._power(node.children[1]) if node.symbol == "^" else 0.5 if node.symbol == "sqrt" else None
        return [(node.children[0], power)] if power else None

    def of(self, node: Node) -> Unit | None:
        if not node.children:
            return self.units.get(node.symbol) if isinstance(node.symbol, str) else {}
        if node.symbol in ("+", "-", "neg", "abs"):
            # A number beside a variable, such as a year that is counted from, takes that variable's unit.
            units = [self.of(child) for child in node.children]
            return next((unit for unit in units if unit), {} if {} in units else None)
        total: Unit = {}
        for part, power in self._parts(node) or []:
            if (unit := self.of(part)) is None:
                return None
            total = times(total, unit, power)
        return total

    def require(self, node: Node, wanted: Unit | None) -> None:
        wanted = self.of(node) if wanted is None else wanted
        if not node.children:
            if node.symbol in self._numbers and self.units.get(str(node.symbol)) is None:
                self.units[str(node.symbol)] = wanted
        elif node.symbol in ("+", "-", "neg", "abs"):
            for child in node.children:
                self.require(child, wanted)
        elif parts := self._parts(node):
            for index, (part, power) in enumerate(parts):
                other = {} if len(parts) == 1 else self.of(parts[1 - index][0])
                is_told = wanted is not None and other is not None and self.of(part) is None
                left = times(wanted or {}, other or {}, -parts[1 - index][1] if len(parts) == 2 else 0)
                self.require(part, times({}, left, 1 / power) if is_told else None)
            if node.symbol == "^":
                self.require(node.children[1], {})
        else:
            for child in node.children:
                self.require(child, {})


def is_pure_number(number: float) -> bool:
    fraction = Fraction(abs(number)).limit_denominator(_LARGEST_PART)
    return abs(number) in _PURE_NUMBERS or (float(fraction) == abs(number) and fraction.numerator <= _LARGEST_PART)


def _is_quantity(summand: Node) -> bool:
    """Numbers alone, such as 47^2, which may have any unit. The 1 of 1 + x/K has none."""
    numbers = [each.symbol for each in summand.walk() if not each.children]
    return not any(isinstance(each, str) for each in numbers) and numbers not in ([1], [-1])


def _with_unknown_units(node: Node, *, is_factor: bool = False) -> Node:
    if not isinstance(node.symbol, str):
        return Node("?") if is_factor and not is_pure_number(node.symbol) else node
    children = []
    for place, child in enumerate(node.children):
        is_within = node.symbol in ("neg", "sqrt", "abs") or (node.symbol == "^" and place == 0)
        if node.symbol in ("+", "-") and _is_quantity(child):
            children.append(Node("?"))
        else:
            children.append(_with_unknown_units(child, is_factor=node.symbol in ("*", "/") or is_within))
    return Node(node.symbol, tuple(children))


def _from_absolute_zero(node: Node, variables: Mapping[str, Unit | None]) -> Node:
    """T + 273.15 becomes a variable in kelvin."""
    for name, (zero, absolute) in ABSOLUTE_ZEROS.items() if node.symbol == "+" else ():
        has_temperature = any(variables.get(str(child.symbol)) == {name: 1.0} for child in node.children)
        if has_temperature and any(child.symbol in (zero, round(zero)) for child in node.children):
            return Node(f"?{absolute}")
    return Node(node.symbol, tuple(_from_absolute_zero(child, variables) for child in node.children))


def units_of_constants(
    node: Node, constants: Mapping[str, float], variables: Mapping[str, Unit | None], outcome: Unit | None
) -> dict[str, Unit | None]:
    absolute = {f"?{name}": {name: 1.0} for _, name in ABSOLUTE_ZEROS.values()}
    inference = _Inference({**variables, **absolute}, constants)
    node = _with_unknown_units(_from_absolute_zero(node, variables))
    for _ in range(len(constants) + 1 if outcome or any(variables.values()) else 0):
        inference.require(node, outcome)
    return {name: inference.units.get(name) for name in constants}
