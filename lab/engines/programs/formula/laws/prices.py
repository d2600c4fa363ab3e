"""What laws look like: the price of each part, in nats. A part that costs 3 must make the data e³ times as likely."""

import math

from lab.core.arrays import Floats2
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.machine.parts import kernel_part
from lab.core.machine.references import reference
from lab.engines.programs.formula.laws.tables import (
    BRACKET,
    KIND,
    PARENT,
    POWERS,
    SIGNED,
    TERM,
    VALUE,
    WITH_ZERO,
    Grammar,
    gives_angle,
    is_lead,
    is_simple,
    is_unit,
    length,
)

# By the kind of row.
PRICES = (0.0, 1.0, 0.5, 2.5, 3.5, 3.0, 3.0, 4.5, 5.0, 5.0, 5.5, 5.0, 4.5)
# An inverse sine, cosine or tangent, where the outcome is an angle.
ANGLE = 1.0
# A function costs this much more for each function that it lies within.
NESTING = 5.0
# About what a fitted number costs, where there are no rows to count.
CONSTANT = 4.0
# A coefficient of exactly 1.
ONE = 1.8
HIGHEST_POWER = 12.0


@lean
def power_price(power: float) -> float:
    """Of a variable's exponent."""
    size = abs(power)
    if not is_simple(power):
        return 3.5
    return 0.4 * (power < 0) + (1.4 * math.log(size) if size % 1 == 0 else 0.5 + 2 * size)


@lean
def factor_power_price(power: float) -> float:
    """Laws seldom raise a bracket or a function beyond its square, though such powers can mimic any curve."""
    size = abs(power)
    return power_price(power) + (0.0 if size == 0.5 or size == 1 or size == 2 else 3.0)


@lean
def is_allowed(grammar: Grammar, power: float) -> bool:
    is_known = power % 1 == 0 or grammar.takes_powers or (grammar.takes_roots and is_simple(power))
    return is_known and abs(power) <= HIGHEST_POWER and (power >= 0 or grammar.divides)


@subroutine
def variable_price(grammar: Grammar, variable: int, power: float) -> float:
    if power == 0:
        return 0.0
    domain = grammar.domains[variable]
    if not is_allowed(grammar, power) or (domain == SIGNED and power % 1 != 0):
        return math.inf
    through_infinity = 3.0 if domain == WITH_ZERO and power < 0 else 0.0
    return float(grammar.variable_prices[variable]) + power_price(power) + through_infinity


@kernel_part
def appraise(grammar: Grammar, law: Floats2) -> tuple[float, int, int]:
    """The price of its shape, how many numbers it has to fit, and about how many nodes it has as a tree."""
    price = 0.0
    constants = 0
    nodes = -1
    for row in range(1, length(law)):
        kind = int(law[row, KIND])
        price += ANGLE if gives_angle(grammar, law, row) else PRICES[kind]
        nodes += 2
        if kind == TERM:
            if not is_lead(law, row):
                price += ONE * is_unit(law, row)
                constants += not is_unit(law, row)
            for variable in range(law.shape[1] - POWERS):
                power = law[row, POWERS + variable]
                if power != 0:
                    price += variable_price(grammar, variable, power)
                    constants += not is_simple(power)
                    nodes += 2 if abs(power) == 1 else 4
            continue
        power = law[row, VALUE]
        price += factor_power_price(power) if is_allowed(grammar, power) else math.inf
        constants += not is_simple(power)
        nodes += (0 if abs(power) == 1 else 2) - (2 if kind == BRACKET else 1)
        above = int(law[row, PARENT])
        while above > 0 and kind != BRACKET:
            price += NESTING * (law[above, KIND] > BRACKET)
            above = int(law[above, PARENT])
    return price, constants, nodes


@kernel
def price_of(grammar: Grammar, law: Floats2) -> float:
    return appraise(reference(grammar), law)[0]


@lean
def credited(error: float, floor: float, precision: float, has_wave: bool) -> float:
    """A law gets no credit for following the rounding. But an exact fit is no chance, unless a wave has made it."""
    return precision if error < precision and not has_wave else max(error, floor)


@lean
def description_length(price: float, constants: int, error: float, spread: float, rows: int) -> float:
    """Of a law and the rows together. `error` is the law's mean squared residual, and `spread` that of a constant.

    Each constant is written to the precision that the rows give it, so a closer fit makes every constant dearer.
    """
    spare = rows - constants
    if spare < 1 or not error < math.inf:
        return math.inf
    share = error * rows / spare / spread
    return price + 0.5 * spare * math.log(share) + constants * (0.5 * math.log(rows) + 0.5)
