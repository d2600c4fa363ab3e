"""A law as a table that kernels can work on.

A law is a sum of terms. A term is a coefficient, times a power of each variable, times any number of factors. A factor
is a power of a function of another such sum. So `a*S/(b + S)` is one term with the factor `(b + S)^-1`.

Each term and each factor is a row, in prefix order. Row 0 is the whole sum, and empty rows follow the last.
"""

import math
from typing import NamedTuple

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.core.machine.kernels import lean, subroutine

ROWS = 26
# The columns. `VALUE` is a term's coefficient or a factor's power, and in row 0 the number of the noise model.
# `SIZE` is a term's mean magnitude, with the sign of its sum. The variables' exponents follow from `POWERS` on.
KIND, PARENT, VALUE, SIZE, POWERS = range(5)
EMPTY, TERM, BRACKET, EXP, LOG, SIN, COS, TANH, TAN, ASIN, ACOS, ATAN, ABS = range(13)
NAMES = ("", "", "", "exp", "log", "sin", "cos", "tanh", "tan", "asin", "acos", "atan", "abs")
WAVES = (SIN, COS, TAN)
# The size of a term whose coefficient has yet to get a starting value, and of one that is to start as it stands.
FRESH, KEPT = 0.0, float("inf")
SIGNED, WITH_ZERO, POSITIVE = range(3)
RADIAN = 180 / math.pi


class Grammar(NamedTuple):
    """What a law may be made of. One listed twice among `functions` or `draws` is drawn twice as often.

    The first `inputs` variables are the user's, and the others are made from them. Fitting may bring those that
    `are_basic` into any term. `domains` say what values each takes, and `centres` are their mean logarithms.
    `products` are rows of exponents that the data or its units suggest. `radian` is one radian in the outcome's unit,
    or 0 if the outcome is no angle.
    """

    functions: Ints
    divides: bool
    takes_roots: bool
    takes_powers: bool
    most_nodes: int
    inputs: int
    draws: Ints
    are_basic: Flags
    domains: Ints
    centres: Floats
    variable_prices: Floats
    products: Floats2
    radian: float


@lean
def length(law: Floats2) -> int:
    count = 1
    while count < ROWS and law[count, KIND] != EMPTY:
        count += 1
    return count


@lean
def end_of(law: Floats2, row: int) -> int:
    """Where the rows under this one end."""
    end = row + 1
    while end < ROWS and law[end, KIND] != EMPTY and law[end, PARENT] >= row:
        end += 1
    return end


@lean
def children(law: Floats2, row: int) -> int:
    count = 0
    for other in range(row + 1, ROWS):
        count += law[other, KIND] != EMPTY and law[other, PARENT] == row
    return count


@lean
def has_variables(law: Floats2, term: int) -> bool:
    count = 0
    for column in range(POWERS, law.shape[1]):
        count += law[term, column] != 0
    return count > 0


@lean
def is_constant(law: Floats2, term: int) -> bool:
    return end_of(law, term) == term + 1 and not has_variables(law, term)


@lean
def is_simple(power: float) -> bool:
    """A whole number or a half. Any other power is a constant to be fitted."""
    return 2 * power % 1 == 0


@lean
def is_scale_free(law: Floats2, row: int) -> bool:
    """Whether a number can be taken out of this factor, so that one of its coefficients need not be fitted."""
    return row > 0 and (law[row, KIND] == BRACKET or law[row, KIND] == ABS)


@subroutine
def lead_of(law: Floats2, bracket: int) -> int:
    """The term that stays as it is while the others are fitted: the plainest."""
    lead, least = bracket + 1, 10**9
    for term in range(bracket + 1, end_of(law, bracket)):
        if law[term, PARENT] == bracket:
            parts = 100 * (end_of(law, term) - term)
            for column in range(POWERS, law.shape[1]):
                parts += law[term, column] != 0
            if parts < least:
                lead = term
                least = parts
    return lead


@lean
def is_lead(law: Floats2, term: int) -> bool:
    parent = int(law[term, PARENT])
    return is_scale_free(law, parent) and lead_of(law, parent) == term


@lean
def is_unit(law: Floats2, term: int) -> bool:
    """A coefficient of exactly 1 or -1, or of one radian in degrees, is part of the shape, and is not fitted."""
    return bool(abs(law[term, VALUE]) == 1 or abs(law[term, VALUE]) == RADIAN)


@lean
def gives_angle(grammar: Grammar, law: Floats2, row: int) -> bool:
    """Whether the outcome is an angle, and this row an inverse sine, cosine or tangent that is all of an outer term."""
    if not (grammar.radian and row < ROWS and ASIN <= law[row, KIND] <= ATAN and law[row, VALUE] == 1):
        return False
    term = int(law[row, PARENT])
    return law[term, PARENT] == 0 and children(law, term) == 1 and not has_variables(law, term)


@subroutine
def copy_rows(source: Floats2, start: int, stop: int, target: Floats2, first: int) -> None:
    width = source.shape[1]
    for place in range((stop - start) * width):
        target.flat[first * width + place] = source.flat[start * width + place]


@subroutine
def clear_from(law: Floats2, start: int) -> None:
    for place in range(start * law.shape[1], law.size):
        law.flat[place] = 0.0


@subroutine
def append(law: Floats2, kind: int, parent: int, value: float) -> int:
    """A new row. The caller has made sure of room, and calls `reorder` afterwards."""
    row = length(law)
    law[row, KIND] = kind
    law[row, PARENT] = parent
    law[row, VALUE] = value
    return row


@subroutine
def reorder(law: Floats2, spare: Floats2, stack: Ints) -> None:
    """Back into prefix order, without the rows that were emptied and all that was under them."""
    last = ROWS
    while law[last - 1, KIND] == EMPTY:
        last -= 1
    copy_rows(law, 0, last, spare, 0)
    stack[0] = 0
    waiting = 1
    count = 0
    while waiting:
        waiting -= 1
        old = stack[waiting] % ROWS
        copy_rows(spare, old, old + 1, law, count)
        law[count, PARENT] = stack[waiting] // ROWS if count else -1
        for child in range(last - 1, 0, -1):
            if spare[child, KIND] != EMPTY and spare[child, PARENT] == old:
                stack[waiting] = count * ROWS + child
                waiting += 1
        count += 1
    clear_from(law, count)
