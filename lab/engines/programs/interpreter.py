"""Working out an arithmetic tree for many rows at once, one node at a time."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.machine.kernels import inlined, kernel, lean, subroutine
from lab.formats.formulas import GUARD
from lab.search.trees import CONSTANT, end_of

SYMBOLS = ("", "+", "-", "*", "/", "^", "neg", "sqrt", "square", "sin", "cos", "exp", "log", "if", "ifgt")
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, NEGATE, ROOT, SQUARE, SINE, COSINE, EXP, LOG, IF, IF_GREATER = range(1, 15)
FIRST_VARIABLE = len(SYMBOLS)
_SINE_TERMS = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(11)))


def arities(variables: int) -> Ints:
    return np.array([0, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 3, 4] + [0] * variables)


class Desk(NamedTuple):
    """The first rows of `slots` hold the variables, and the rest what is being worked out.

    With `protected`, division by nearly 0 gives 1, and roots and logarithms ignore a minus.
    """

    slots: Floats2
    variables: int
    protected: bool
    arities: Ints
    stack: Ints
    free: Ints


@inlined
def new_desk(columns: Floats2, arities: Ints, width: int, protected: bool) -> Desk:
    slots = np.empty((len(columns) + width + 2, columns.shape[1]))
    for variable in range(len(columns)):
        for row in range(columns.shape[1]):
            slots[variable, row] = columns[variable, row]
    return Desk(slots, len(columns), protected, arities, np.empty(width + 4, np.int64), np.empty(width + 2, np.int64))


@lean
def _sine_of_turns(half_turns: float) -> float:
    """sin(πx) by a series, which the compiler can work out for many rows at once."""
    whole = np.rint(half_turns)
    rest, sine = half_turns - whole, 0.0
    for term in _SINE_TERMS:
        sine = sine * (rest * rest) + term
    return float(sine * rest * (1 - 2 * abs(whole - 2 * np.rint(whole / 2))))


@lean
def _binary(symbol: int, protected: bool, a: Floats, b: Floats, out: Floats) -> None:
    if symbol == ADD:
        for row in range(len(out)):
            out[row] = a[row] + b[row]
    elif symbol == SUBTRACT:
        for row in range(len(out)):
            out[row] = a[row] - b[row]
    elif symbol == MULTIPLY:
        for row in range(len(out)):
            out[row] = a[row] * b[row]
    elif symbol == DIVIDE:
        guard = GUARD * protected
        for row in range(len(out)):
            quotient = a[row] / b[row]
            out[row] = 1.0 if abs(b[row]) < guard else quotient
    else:
        for row in range(len(out)):
            out[row] = math.pow(a[row], b[row])


@lean
def _unary(symbol: int, protected: bool, a: Floats, out: Floats) -> None:
    if symbol == NEGATE:
        for row in range(len(out)):
            out[row] = -a[row]
    elif symbol == SQUARE:
        for row in range(len(out)):
            out[row] = a[row] * a[row]
    elif symbol == ROOT:
        for row in range(len(out)):
            out[row] = math.sqrt(abs(a[row]) if protected else a[row])
    elif symbol <= COSINE:
        phase = 0.5 * (symbol == COSINE)
        for row in range(len(out)):
            sine = _sine_of_turns(a[row] * (1 / math.pi) + phase)
            # So far out, the last digit of the angle decides the answer.
            out[row] = sine if abs(a[row]) < 1e6 else math.nan
    elif symbol == EXP:
        for row in range(len(out)):
            out[row] = math.exp(a[row])
    else:
        for row in range(len(out)):
            out[row] = math.log(abs(a[row]) if protected else a[row])


@subroutine
def work_out(desk: Desk, tree: Floats2, start: int, stop: int) -> int:
    """The slot with the values of the subtree between two nodes. It is good until the next call."""
    slots, stack, height, freed, fresh = desk.slots, desk.stack, 0, 0, desk.variables
    for node in range(stop - 1, start - 1, -1):
        symbol = int(tree[0, node])
        if symbol >= FIRST_VARIABLE:
            stack[height], height = symbol - FIRST_VARIABLE, height + 1
            continue
        # The result never shares a slot with an operand, or the loops would not be vectorised.
        slot = desk.free[freed - 1] if freed else fresh
        freed, fresh, out, count = max(freed - 1, 0), fresh + (freed == 0), slots[slot], desk.arities[symbol]
        if symbol == CONSTANT:
            value = tree[1, node]
            for row in range(len(out)):
                out[row] = value
        elif count == 1:
            _unary(symbol, desk.protected, slots[stack[height - 1]], out)
        elif count == 2:
            _binary(symbol, desk.protected, slots[stack[height - 1]], slots[stack[height - 2]], out)
        else:
            test, bar, weight = slots[stack[height - 1]], slots[stack[height - 2]], 1.0 * (symbol == IF_GREATER)
            then, otherwise = slots[stack[height - count + 1]], slots[stack[height - count]]
            for row in range(len(out)):
                yes, no = then[row], otherwise[row]
                out[row] = yes if test[row] > weight * bar[row] else no
        for _ in range(count):
            height -= 1
            desk.free[freed] = stack[height]
            freed += stack[height] >= desk.variables
        stack[height], height = slot, height + 1
    return int(stack[0])


@kernel
def outputs(tree: Floats2, columns: Floats2, arities: Ints, protected: bool) -> Floats:
    desk = new_desk(columns, arities, tree.shape[1], protected)
    values: Floats = desk.slots[work_out(desk, tree, 0, end_of(tree[0], arities, 0))].copy()
    return values
