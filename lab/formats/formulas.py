"""Formulas as people type them. They are parsed here into a tree, and never run as code."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from lab.core.errors import LabError, excerpt, unknown

MAX_TOKENS, MAX_NESTING = 600, 60
# Protected division gives 1 when it would divide by less than this.
GUARD = 1e-12
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "log2", "log10")
    },
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "floor", "ceil", "round")},
    **{"ln": np.log, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "min": np.minimum, "max": np.maximum},
}
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
    "neg": np.negative,
    "pdiv": lambda a, b: np.where(np.abs(b) < GUARD, 1.0, np.divide(a, b)),
}
REDUCTIONS: dict[str, Callable[..., Any]] = {"sum": np.sum, "prod": np.prod, "mean": np.mean}
CONSTANTS = {"pi": math.pi, "e": math.e}
_SIGNS = {"\u2212": "-", "\u00d7": "*", "·": "*", "÷": "/", "π": " pi ", "²": "^2", "³": "^3", "[": "(", "]": ")"}
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|[^\W\d]\w*|\S", re.IGNORECASE)
_NAME = re.compile(r"\s*(?:(?P<name>[^\W\d]\w*)\s*(?:\((?:[^\W\d]\w*\b|[,\s])*\)\s*)?)?=(?!=)")
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2, "^": 4}


class Node(NamedTuple):
    """A number, a variable's name, or an operator or function with its arguments."""

    symbol: str | float
    children: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _without_name(text: str) -> str:
    """`y =` and `f(x, y) =` only name a formula. Anything else beside such a sign would be a second thing to heed."""
    found = _NAME.match(text[:1000])
    formula = text[found.end() :] if found else text
    # sin(x) = 1 and x = cos(x) are equations.
    if found and found["name"] and found["name"] in {*FUNCTIONS, *_TOKEN.findall(formula)}:
        formula = text
    if sign := re.search(r"[<>!=]=|[<>=≤≥≠]", formula):
        raise LabError(
            f"The formula has {excerpt(sign[0])}, but it must be one expression, with no condition or equation. "
            "Only a name, as in f(x) = x^2, may stand before an equals sign."
        )
    return formula


class _Parser:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self._names = names
        known = {name.lower(): name for name in names}
        text = text.translate(str.maketrans(_SIGNS)).replace("**", "^")
        self.tokens = _TOKEN.findall(_without_name(text))[::-1]
        self.tokens = [each if each in names else known.get(each.lower(), each.lower()) for each in self.tokens]
        if len(self.tokens) > MAX_TOKENS:
            raise LabError(f"A formula can have up to {MAX_TOKENS} numbers, names and signs.")

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def expect(self, wanted: str) -> None:
        if (found := self.tokens.pop() if self.tokens else "") != wanted:
            where = f"has {excerpt(found)}" if found else "ends"
            raise LabError(f"The formula {where} where {repr(wanted) if wanted else 'its end'} should be.")

    def expression(self, least: int, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise LabError(f"A formula can be nested up to {MAX_NESTING} deep.")
        left = self.operand(depth)
        while True:
            is_implied = self.peek()[:1].isalpha() or self.peek() == "("  # as in 2x
            operator = "*" if is_implied else self.peek()
            if _BINDING.get(operator, 0) < least:
                return left
            if not is_implied:
                self.tokens.pop()
            left = Node(operator, (left, self.expression(_BINDING[operator] + (operator != "^"), depth + 1)))

    def operand(self, depth: int) -> Node:
        token = self.tokens.pop() if self.tokens else ""
        if token in self._names:
            return Node(token)
        if token in ("-", "+"):
            inner = self.expression(3, depth + 1)
            return Node("neg", (inner,)) if token == "-" else inner
        if token == "(":
            inner = self.expression(1, depth + 1)
            self.expect(")")
            return inner
        if token in FUNCTIONS or token in REDUCTIONS:
            self.expect("(")
            arguments = [self.expression(1, depth + 1)]
            if token in ("min", "max"):
                self.expect(",")
                arguments.append(self.expression(1, depth + 1))
            self.expect(")")
            return Node(token, tuple(arguments))
        if re.match(r"\.?[0-9]", token):
            return Node(float(token))
        if token.isidentifier():
            if self.peek() == "(" and len(token) > 2 and token.isalpha():
                raise unknown("function", token, [*FUNCTIONS, *REDUCTIONS])
            return Node(CONSTANTS.get(token, token))
        raise LabError(
            f"The formula {f'has {excerpt(token)}' if token else 'ends'} where a number or a name should be."
        )


def parse_formula(text: str, names: Collection[str] = ()) -> Node:
    """Letter case matters only between two of the variables' `names`. Other names come out in lower case."""
    parser = _Parser(text, names)
    tree = parser.expression(1, 0)
    parser.expect("")
    return tree


def evaluate(node: Node, values: Mapping[str, Any], each: Mapping[str, Any] | None = None) -> Any:
    """Within a reduction, names are first looked up in `each`, whose arrays run along the last axis of `each["x"]`."""
    symbol = node.symbol
    if not isinstance(symbol, str):
        return np.float64(symbol)
    if symbol in REDUCTIONS:
        if each is None:
            raise LabError(f"{symbol}(...) cannot be used there.")
        terms = np.broadcast_to(evaluate(node.children[0], {**values, **each}), each["x"].shape)
        return REDUCTIONS[symbol](terms, axis=-1, keepdims=True)
    if node.children:
        return (OPERATORS.get(symbol) or FUNCTIONS[symbol])(*[evaluate(child, values, each) for child in node.children])
    if symbol not in values:
        raise unknown("variable", symbol, values, otherwise="Use x, y and z, or x1, x2 and so on, with * between them.")
    return values[symbol]
