"""A formula that the user has typed. Any name in it that is no column is a constant to be fitted."""

import math
import re
from difflib import get_close_matches

from lab.core.errors import LabError, excerpt
from lab.engines.programs.formula.answer.models import SLOPES, Model, substituted
from lab.engines.programs.formula.data import Data, identifiers
from lab.engines.programs.formula.units import DEGREES, is_pure_number, to_radians
from lab.formats.formulas import CONSTANTS, FUNCTIONS, REDUCTIONS, Node, parse_formula
from lab.formats.notations import symbol_of

MOST_CONSTANTS = 12
_NAME = re.compile(r"(?<![\d.])[^\W\d]\w*|(?<=[\d.])(?![eE][+-]?\d)[^\W\d]\w*")
_LONG_NAME = 4


def _with_plain_names(text: str, data: Data) -> str:
    """A column's name may have spaces and signs in it, as `Conc.` and `air speed` have."""
    symbols = {each.symbol for each in data.variables}
    names = {
        each.symbol: each.name
        for each in (data.explained, *reversed(data.variables))
        if not each.symbol.isidentifier()
        and (words := set(_NAME.findall(each.symbol)))
        # Beside a column T, 1/T is arithmetic.
        and not words <= symbols
    }
    if not names:
        return text
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{choices})(?!\w)", lambda found: f" {names[found[0]]} ", text)


def _meanings(words: set[str], data: Data) -> dict[str, str]:
    """The variable that each word names, if it names one. `T` beside `t` is a constant, but alone it means `t`."""
    spellings = {identifiers([each.symbol])[0]: each.name for each in reversed(data.variables)}
    spellings |= {symbol_of(each.symbol, {}): each.name for each in reversed(data.variables)}
    spellings |= {each.symbol: each.name for each in reversed(data.variables)} | {name: name for name in data.names}
    meanings = {word: name for word in words if (name := spellings.get(word) or spellings.get(symbol_of(word, {})))}
    unnamed = {spelling.casefold(): name for spelling, name in spellings.items() if name not in meanings.values()}
    # With a variable already in use, a lone letter in the other case is more likely a constant.
    meanings |= {
        word: unnamed[word.casefold()]
        for word in words
        if word.casefold() in unnamed and word not in meanings and (len(word) > 1 or not meanings)
    }
    return meanings or ({"x": data.names[0]} if "x" in words and len(data.names) == 1 else {})


def _check_constant(name: str, data: Data, headings: list[str]) -> None:
    """A slip in a column's name must not quietly become a constant."""
    if name in (data.outcome, data.explained.symbol):
        raise LabError(f"{excerpt(name)} is the outcome, so the formula cannot use it.")
    if len(name) >= _LONG_NAME and (nearest := get_close_matches(name, data.names, 1, 0.8)):
        raise LabError(
            f"The formula has {excerpt(name)}. Did you mean {nearest[0]}? If not, give the constant another name."
        )
    if name in headings:
        raise LabError(
            f"Column {excerpt(name)} is not among the inputs. Add it to them, or give the constant another name."
        )


def typed_model(text: str, data: Data, headings: list[str]) -> Model:
    """Its constants all stand at 1. `headings` are the names of all the table's columns."""
    text = _with_plain_names(text, data)
    subject, _, expression = (part.strip() for part in text[:10_000].rpartition("="))
    if subject in (*headings, *data.names) and subject not in (data.outcome, data.explained.symbol):
        raise LabError(
            f"The formula gives {excerpt(subject)}, but the outcome is {excerpt(data.explained.symbol)}. "
            "Choose another outcome, or rearrange the formula."
        )
    functions = {*FUNCTIONS, *REDUCTIONS}
    called = {word for word in re.findall(r"([^\W\d]\w*)\s*\(", expression) if len(word) > 2 or word.lower() == "ln"}
    words = set(_NAME.findall(expression.translate(str.maketrans("²³π", "   "))))
    meanings = _meanings(words, data)
    constants = {
        word for word in words - called - set(meanings) if word.lower() not in functions and word not in CONSTANTS
    }
    node = parse_formula(text, {*meanings, *constants, *({"pi"} - set(data.names))})
    for each in node.walk():
        if each.children and each.symbol not in (*SLOPES, "ln"):
            known = ", ".join(name for name in SLOPES if name in FUNCTIONS)
            raise LabError(f"A formula here cannot use {each.symbol}. It can use {known}.")
        if not isinstance(each.symbol, str) and not math.isfinite(each.symbol):
            raise LabError("A number in the formula is too large.")
    node = substituted(_with_logs(node), {word: Node(name) for word, name in meanings.items()})
    leaves = [each.symbol for each in node.walk() if isinstance(each.symbol, str) and not each.children]
    names = [name for name in dict.fromkeys(leaves) if name not in (*data.names, "pi")]
    for name in names:
        _check_constant(name, data, headings)
    if len(names) > 1 and not set(leaves) & set(data.names):
        raise LabError(f"The formula uses none of the inputs, which are {', '.join(data.names[:40])}.")
    if len(names) > min(MOST_CONSTANTS, len(data.searched)):
        raise LabError(f"A model can have up to {MOST_CONSTANTS} constants, and no more than there are rows.")
    angles = {each.name for each, unit in zip(data.variables, data.units, strict=True) if unit == DEGREES}
    node = _in_radians(node, angles)
    if node.symbol in ("asin", "acos", "atan") and node.children and data.outcome_unit == DEGREES:
        node = Node("/", (Node("*", (Node(180.0), node)), Node("pi")))
    return Model(node, dict.fromkeys(names, 1.0))


def _is_in_degrees(node: Node, angles: set[str]) -> bool:
    """As θ, θ/2 and θ - θ0 are. With a factor such as k or pi/180, the user has seen to the unit."""
    symbol, children = node.symbol, node.children
    if not children:
        return symbol in angles
    are_angles = [_is_in_degrees(child, angles) for child in children]
    if symbol in ("*", "/"):
        factor = children[are_angles[0]].symbol
        return any(are_angles) and not isinstance(factor, str) and is_pure_number(factor) and factor < 90
    return symbol in ("+", "-", "neg") and any(are_angles)


def _in_radians(node: Node, angles: set[str]) -> Node:
    children = tuple(_in_radians(child, angles) for child in node.children)
    if node.symbol in ("sin", "cos", "tan") and children and _is_in_degrees(children[0], angles):
        children = (to_radians(children[0]),)
    return Node(node.symbol, children)


def _with_logs(node: Node) -> Node:
    children = tuple(map(_with_logs, node.children))
    if node.symbol == "^" and children and children[0] == Node(math.e):
        return Node("exp", children[1:])
    return Node("log" if node.symbol == "ln" and children else node.symbol, children)
