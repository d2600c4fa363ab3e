"""Constants that the rows show to be whole numbers, simple fractions or multiples of π."""

import math
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.engines.programs.formula.laws.prices import ONE
from lab.formats.formulas import Node

# A constant known less well than this is worth more with its error than as a guess.
_VAGUEST, _VAGUEST_EXPONENT, _FARTHEST = 0.03, 0.06, 3.0
_LARGEST_PART, _LEAST_SAVING = 32, 1.5
# The widths of the priors for a coefficient's logarithm and for an exponent, over the root of 2π.
_PRIOR_WIDTH, _EXPONENT_WIDTH = 4.0, 1.5
# Whether π may be used, and whether π/180 is to be expected. A phase can only be a simple share of a turn.
NO_PI, WITH_PI, IN_DEGREES, PHASE = range(4)


class Nice(NamedTuple):
    """A fraction times a power of π, and what it costs to state, in nats."""

    fraction: Fraction
    pis: int
    price: float

    @property
    def value(self) -> float:
        return float(self.fraction * math.pi**self.pis)

    def parts(self) -> tuple[list[Node], list[Node]]:
        """The factors above the line, and those below."""
        top, bottom = self.fraction.numerator, self.fraction.denominator
        if not self.pis and 100 % bottom == 0:
            return [Node(top / bottom)] * (self.fraction != 1), []
        above, below = ([Node(float(part))] if part != 1 else [] for part in (top, bottom))
        if self.pis:
            pi = Node("pi") if abs(self.pis) == 1 else Node("^", (Node("pi"), Node(float(abs(self.pis)))))
            (above if self.pis > 0 else below).append(pi)
        return above, below


@cache
def _candidates(is_exponent: bool, pis: int) -> tuple[list[Nice], Floats, Floats]:
    found = []
    for fraction in {
        Fraction(top, bottom) for top in range(1, _LARGEST_PART + 1) for bottom in range(1, _LARGEST_PART + 1)
    }:
        top, bottom = fraction.numerator, fraction.denominator
        price = ONE + 1.8 * math.log(top * bottom)
        if is_exponent:
            found += [Nice(fraction, 0, (bottom > 2) + math.log(top * bottom))] * (bottom <= 4)
            continue
        if top * bottom <= 20 or 1 in (top, bottom):
            found.append(Nice(fraction, 0, price + (1 not in (top, bottom))))
        if pis != NO_PI and (top * bottom <= 24 or (top, bottom) in ((1, 32), (32, 1))):
            # A factor of 2 or 4 comes with π so often that it costs little.
            cheaper = price - 0.9 * math.log(math.gcd(top * bottom, 4))
            found += [Nice(fraction, power, cheaper + 0.5 + 1.5 * abs(power)) for power in (-3, -2, -1, 1, 2)]
    if pis != NO_PI and not is_exponent:
        found += [Nice(Fraction(1, degrees), 1, 0.5 if pis == IN_DEGREES else 5.0) for degrees in (90, 180)]
    if pis == PHASE:
        found = [each for each in found if each.pis == 1 and each.fraction.denominator in (1, 2, 3, 4, 6)]
    found.sort()
    return found, np.array([each.value for each in found]), np.array([each.price for each in found])


def _best(value: float, error: float, is_exponent: bool, pis: int) -> tuple[float, Nice] | None:
    """What it saves, in nats, and the number that saves most."""
    if not (value > 0 and 0 < error < value * (_VAGUEST_EXPONENT if is_exponent else _VAGUEST)):
        return None
    nices, values, prices = _candidates(is_exponent, pis)
    width = _EXPONENT_WIDTH if is_exponent else _PRIOR_WIDTH * value
    misses = np.abs(values - value).clip(0, _FARTHEST * error) / error
    savings = np.where(misses < 0.999 * _FARTHEST, math.log(width / error) - prices - misses**2 / 2, 0)
    best = int(savings.argmax())
    return (float(savings[best]), nices[best]) if savings[best] > _LEAST_SAVING else None


def snapped(
    numbers: Floats, errors: Floats, correlations: Floats2, may_snap: list[bool], exponents: list[bool], pis: list[int]
) -> tuple[dict[int, Nice], Floats]:
    """Those that snap, by their places, and all the numbers then. Each that snaps pins the others down further."""
    numbers, found = numbers.copy(), dict[int, Nice]()
    units = np.where(errors < np.inf, errors, 0.0)
    covariance = correlations.copy()
    while True:
        spreads = units * np.sqrt(np.diag(covariance).clip(0))
        offers = [
            (*offer, place)
            for place in range(len(numbers))
            if may_snap[place] and place not in found
            if (offer := _best(numbers[place], max(spreads[place], 1e-4 * units[place]), exponents[place], pis[place]))
        ]
        if not offers:
            return found, numbers
        _, nice, place = max(offers)
        found[place] = nice
        along = covariance[place] / max(covariance[place, place], 1e-8)
        numbers += along * units * (found[place].value - numbers[place]) / units[place]
        covariance -= np.outer(along, covariance[place])


def _factors(node: Node) -> list[Node]:
    return [each for child in node.children for each in _factors(child)] if node.symbol == "*" else [node]


def _product(nodes: list[Node]) -> Node:
    return Node("*", (_product(nodes[:-1]), nodes[-1])) if len(nodes) > 1 else nodes[0] if nodes else Node(1.0)


def with_nice_numbers(node: Node, nices: dict[str, Nice]) -> Node:
    """A coefficient's parts go above and below its term's line: q/(4*pi*r), and not (1/(4*pi))*q/r."""
    top, bottom = node.children if node.symbol == "/" else (node, None)
    first, *above = _factors(top)
    is_negated = first.symbol == "neg"
    name = (first.children[0] if is_negated else first).symbol
    if not isinstance(name, str) or name not in nices:
        return Node(node.symbol, tuple(with_nice_numbers(child, nices) for child in node.children))
    own_above, own_below = nices[name].parts()
    above = own_above + [with_nice_numbers(each, nices) for each in above] or [Node(1.0)]
    below = own_below + [with_nice_numbers(each, nices) for each in (_factors(bottom) if bottom else [])]
    if is_negated:
        above[0] = Node("neg", (above[0],)) if isinstance(above[0].symbol, str) else Node(-above[0].symbol)
    return Node("/", (_product(above), _product(below))) if below else _product(above)
