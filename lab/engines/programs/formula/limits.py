"""Formulas that pass through infinity on some row, written so that Python and spreadsheets can follow them.

NumPy takes log(0) as minus infinity, and 1 over that as 0. Python raises an error and a spreadsheet shows one. So where
the data calls for it, the value that such a part comes to is written out as a case of its own.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats
from lab.formats.formulas import FUNCTIONS, GUARD, OPERATORS, Node, evaluate
from lab.formats.notations import AT_ZERO, PAST_OVERFLOW


class _Infinity(NamedTuple):
    """It arises in these `rows`, where `test` is 0 or too large for its exponential, as `case` says."""

    case: str
    test: Node
    rows: Flags


def _arising(symbol: str, children: list[Node], given: list[Floats], result: Floats) -> list[_Infinity]:
    rows = np.isinf(result) & np.isfinite(given).all(axis=0)
    if not rows.any():
        return []
    if symbol in ("log", "/"):
        return [_Infinity(AT_ZERO, children[-1], rows & (given[-1] == 0))]
    if symbol == "exp":
        return [_Infinity(PAST_OVERFLOW, children[0], rows)]
    if symbol == "^":
        base, power = children
        exponent = Node("*", (power, Node("log", (Node("abs", (base,)),))))
        is_zero = given[0] == 0
        return [_Infinity(AT_ZERO, base, rows & is_zero), _Infinity(PAST_OVERFLOW, exponent, rows & ~is_zero)]
    return []


def _cased(node: Node, values: dict[str, Floats], count: int) -> tuple[Node, Floats, list[_Infinity]]:
    """With its value in each row, and the infinities that it has not got over."""
    if not node.children:
        return node, np.broadcast_to(evaluate(node, values), count), []
    symbol = str(node.symbol)
    parts = [_cased(child, values, count) for child in node.children]
    children = [child for child, _, _ in parts]
    given = [numbers for _, numbers, _ in parts]
    result = (OPERATORS.get(symbol) or FUNCTIONS[symbol])(*given)
    if symbol == "pdiv":  # its numerator is not worked out where it is protected
        is_divided = np.abs(given[1]) >= GUARD
        pending = [each._replace(rows=each.rows & is_divided) for each in parts[0][2]] + parts[1][2]
    else:
        pending = [each for _, _, infinities in parts for each in infinities]
    written, left = Node(symbol, tuple(children)), _arising(symbol, children, given, result)
    for infinity in reversed([each for each in pending if each.rows.any()]):
        limits = result[infinity.rows]
        if np.isfinite(limits).all() and np.ptp(limits) == 0:
            written = Node(infinity.case, (infinity.test, Node(float(limits[0])), written))
        else:
            left.insert(0, infinity)
    return written, result, left


def with_limits(node: Node, values: dict[str, Floats]) -> Node:
    with np.errstate(all="ignore"):
        return _cased(node, values, len(next(iter(values.values()))))[0]
