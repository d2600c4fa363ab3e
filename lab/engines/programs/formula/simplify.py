"""Formulas made fit to read: constants folded, polynomials expanded, like terms collected, and numbers rounded.

A formula is held as a sum of products of powers. What is not of that form becomes a base of its own, and nothing is
expanded beyond a few terms, so the work is bounded.
"""

import math
from collections.abc import Callable, Collection
from functools import reduce

import numpy as np

from lab.formats.formulas import FUNCTIONS, OPERATORS, Node

Product = tuple[tuple[Node, float], ...]
Sum = dict[Product, float]
_MOST_TERMS, _DIGITS = 12, (1, 2, 3, 4, 5, 6, 8, 10, 12)


def _product(*parts: Product) -> Product:
    powers: dict[Node, float] = {}
    for base, power in (factor for part in parts for factor in part):
        powers[base] = powers.get(base, 0) + power
    return tuple(
        sorted(
            ((base, power) for base, power in powers.items() if power), key=lambda f: (bool(f[0].children), repr(f[0]))
        )
    )


def _added(*parts: Sum) -> Sum:
    total: Sum = {}
    for product, factor in (term for part in parts for term in part.items()):
        total[product] = total.get(product, 0.0) + factor
    return {product: factor for product, factor in total.items() if factor}


def _base(node: Node) -> Sum:
    return {((node, 1.0),): 1.0}


def _is_polynomial(terms: Sum) -> bool:
    return all(not base.children and power > 0 and power % 1 == 0 for product in terms for base, power in product)


def _number(terms: Sum) -> float | None:
    return terms.get((), 0.0) if set(terms) <= {()} else None


def _as_one_term(terms: Sum) -> Sum:
    """What all terms share is taken outside the bracket."""
    if len(terms) < 2:
        return terms
    shared = _product(
        tuple((base, min(dict(each).get(base, 0) for each in terms)) for base in {b for each in terms for b, _ in each})
    )
    inverse, sizes = tuple((base, -power) for base, power in shared), {abs(factor) for factor in terms.values()}
    scale = sizes.pop() if len(sizes) == 1 else 1.0
    inner = {_product(product, inverse): factor / scale for product, factor in terms.items()}
    return {_product(shared, ((_node(inner), 1.0),)): scale}


def _times(a: Sum, b: Sum) -> Sum:
    is_scaling = _number(a) is not None or _number(b) is not None
    if not (is_scaling or (_is_polynomial(a) and _is_polynomial(b) and len(a) * len(b) <= 2 * _MOST_TERMS)):
        a, b = _as_one_term(a), _as_one_term(b)
    return _added(*({_product(p, q): f * g} for p, f in a.items() for q, g in b.items()))


def _power(terms: Sum, power: float, positive: Collection[str]) -> Sum:
    if (
        power in (2, 3, 4)
        and _is_polynomial(terms)
        and len({base for each in terms for base, _ in each}) == 1
        and len(terms) < 5
    ):
        return reduce(_times, [terms] * int(power))
    for product, factor in _as_one_term(terms).items():
        # A root may be shared out only among factors that cannot be negative.
        if power % 1 == 0 or (
            factor > 0 and sum(base.symbol not in positive for base, _ in product) <= all(p % 2 for _, p in product)
        ):
            return {_product(tuple((base, own * power) for base, own in product)): float(np.float64(factor) ** power)}
    return _base(Node("sqrt", (_node(terms),)) if power == 0.5 else Node("^", (_node(terms), Node(power))))


def _exponential(terms: Sum, positive: Collection[str]) -> Sum:
    outside: Sum = {(): float(np.exp(terms.pop(()))) if abs(terms.get((), math.inf)) < 50 else 1.0}
    for product in [each for each in terms if len(each) == 1 and each[0][0].symbol == "log" and each[0][1] == 1]:
        outside = _times(outside, _power(_sum(product[0][0].children[0], positive), terms.pop(product), positive))
    return _times(outside, _base(Node("exp", (_node(terms),)))) if terms else outside


def _sum(node: Node, positive: Collection[str]) -> Sum:
    symbol, parts = node.symbol, [_sum(child, positive) for child in node.children]
    if not parts:
        return _base(node) if isinstance(symbol, str) else _added({(): symbol})
    if None not in (numbers := [_number(part) for part in parts]):
        function = OPERATORS.get(str(symbol)) or FUNCTIONS[str(symbol)]
        return _added({(): float(function(*np.array(numbers, float)))})
    if symbol in ("+", "-", "neg"):
        return _added(*parts[:-1], _times(parts[-1], {(): 1.0 if symbol == "+" else -1.0}))
    if symbol in ("*", "/"):
        return _times(parts[0], parts[1] if symbol == "*" else _power(parts[1], -1, positive))
    if symbol == "sqrt" or (symbol == "^" and numbers[1] is not None):
        return _power(parts[0], 0.5 if symbol == "sqrt" else numbers[-1] or 0.0, positive)
    if symbol in ("sin", "cos") and all(factor < 0 for factor in parts[0].values()):
        return _times(
            _base(Node(symbol, (_node(_times(parts[0], {(): -1.0})),))), {(): -1.0 if symbol == "sin" else 1.0}
        )
    return _exponential(parts[0], positive) if symbol == "exp" else _base(Node(symbol, tuple(map(_node, parts))))


def _chain(symbol: str, nodes: list[Node]) -> Node:
    return reduce(lambda left, right: Node(symbol, (left, right)), nodes)


def _term(product: Product, factor: float) -> Node:
    def raised(base: Node, power: float) -> Node:
        return base if power == 1 else Node("sqrt", (base,)) if power == 0.5 else Node("^", (base, Node(power)))

    if growths := [(base.children[0], power) for base, power in product if base.symbol == "exp" and base.children]:
        exponent = _added(*(_times(_sum(inner, ()), {(): power}) for inner, power in growths))
        others = tuple(each for each in product if each[0].symbol != "exp" or not each[0].children)
        product = others + (((Node("exp", (_node(exponent),)), 1.0),) if exponent else ())
    above, below = ([raised(base, side * power) for base, power in product if side * power > 0] for side in (1, -1))
    if above and factor == -1:
        above[0] = Node("neg", (above[0],))
    elif factor != 1 or not above:
        above.insert(0, Node(factor))
    return Node("/", (_chain("*", above), _chain("*", below))) if below else _chain("*", above)


def _node(terms: Sum) -> Node:
    """The highest powers come first and, if it can be helped, no minus."""
    ordered = sorted(terms.items(), key=lambda term: (not term[0], -sum(power for _, power in term[0]), repr(term[0])))
    if len(ordered) == 2 and ordered[0][1] < 0 < ordered[1][1]:
        ordered.reverse()
    node = _term(*ordered[0]) if ordered else Node(0.0)
    for product, factor in ordered[1:]:
        node = Node("+" if factor > 0 else "-", (node, _term(product, abs(factor))))
    return node


def simplified(node: Node, positive: Collection[str] = ()) -> Node:
    """`positive` names the variables that are never 0 or less."""
    with np.errstate(all="ignore"):
        return _node(_sum(node, positive))


def _with_numbers(node: Node, numbers: list[float]) -> Node:
    """Takes them from the end of the list."""
    symbol = node.symbol if isinstance(node.symbol, str) else numbers.pop()
    return Node(symbol, tuple(_with_numbers(child, numbers) for child in node.children))


def rounded(node: Node, is_good: Callable[[Node], bool]) -> Node:
    """Each number in turn becomes 0, or gets as few digits as leave the formula good."""
    numbers = [each.symbol for each in node.walk() if not isinstance(each.symbol, str)]
    for index in sorted(range(len(numbers)), key=lambda index: abs(numbers[index])):
        exact = numbers[index]
        for short in dict.fromkeys([0.0, *(float(f"{exact:.{digits}g}") for digits in _DIGITS), exact]):
            numbers[index] = short
            if short == exact or is_good(_with_numbers(node, numbers[::-1])):
                break
    return _with_numbers(node, numbers[::-1])
