"""A tree as text: for people, for Python, for LaTeX and for spreadsheets."""

import re
from collections.abc import Callable, Mapping

from lab.core.errors import LabError, excerpt, unknown
from lab.formats.formulas import GUARD, MAX_NESTING, MAX_TOKENS, Node

_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "neg": _SIGNED, "^": _POWER}
_WORDS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega"
# Cases whose parts are a test, a value, and what holds otherwise. No exponential of more than the number fits a float.
AT_ZERO, PAST_OVERFLOW = "at_zero", "past_overflow"
_CONDITIONS = {AT_ZERO: "= 0", PAST_OVERFLOW: "> 709"}
Writer = Callable[[Node], str]


def label(node: Node, digits: int = 17) -> str:
    if isinstance(node.symbol, str):
        return node.symbol
    return repr(float(f"{node.symbol:.{digits}g}") + 0.0).removesuffix(".0")


def s_expression(node: Node, digits: int = 17) -> str:
    inner = " ".join(s_expression(child, digits) for child in node.children)
    return f"({label(node).replace('^', 'pow')} {inner})" if inner else label(node, digits)


def prefix(node: Node, digits: int = 17) -> str:
    inner = ", ".join(prefix(child, digits) for child in node.children)
    return f"{_WORDS.get(label(node), label(node))}({inner})" if inner else label(node, digits)


def postfix(node: Node, digits: int = 17) -> str:
    return " ".join([*(postfix(child, digits) for child in node.children), label(node, digits).replace("^", "pow")])


def _binding(node: Node) -> int:
    if isinstance(node.symbol, str):
        return _BINDING.get(node.symbol, _ATOM) if node.children else _ATOM
    return _SIGNED if node.symbol < 0 else _ATOM


def _operators(node: Node, write: Writer, signs: Mapping[str, str], brackets: str = "({})") -> str:
    """Brackets keep every operation in its order, also where that changes only the rounding."""

    def operand(child: Node, least: int) -> str:
        return write(child) if _binding(child) >= least else brackets.format(write(child))

    own, symbol = _binding(node), str(node.symbol)
    if symbol == "neg":
        # A spreadsheet would square the minus of -x^2 too.
        return "-" + operand(node.children[0], _ATOM if signs["^"] == "^" else _POWER)
    left, right = node.children
    least = (_ATOM, _ATOM) if symbol == "^" else (own, _POWER if _binding(right) == _SIGNED else own + 1)
    return operand(left, least[0]) + signs.get(symbol, symbol) + operand(right, least[1])


def python(node: Node, digits: int = 17) -> str:
    def write(each: Node) -> str:
        return python(each, digits)

    if not node.children:
        return label(node, digits)
    if node.symbol in _BINDING:
        return _operators(node, write, {"+": " + ", "-": " - ", "^": "**"})
    if node.symbol == "pdiv":
        return f"(1.0 if abs({write(node.children[1])}) < {GUARD} else {write(Node('/', node.children))})"
    if condition := _CONDITIONS.get(label(node)):
        test, value, otherwise = map(write, node.children)
        return f"({value} if {test} {condition.replace('=', '==')} else {otherwise})"
    return f"{node.symbol}({', '.join(map(write, node.children))})"


def spreadsheet(node: Node, cells: Mapping[str, str]) -> str:
    """Without its leading equals sign. `cells` says where each variable is."""

    def write(each: Node) -> str:
        return spreadsheet(each, cells)

    if not node.children:
        return cells[node.symbol] if isinstance(node.symbol, str) else label(node).upper()
    if node.symbol in _BINDING:
        return _operators(node, write, {"^": "^"})
    if node.symbol == "pdiv":
        return f"IF(ABS({write(node.children[1])})<{GUARD:.0E},1,{write(Node('/', node.children))})"
    if condition := _CONDITIONS.get(label(node)):
        test, value, otherwise = map(write, node.children)
        return f"IF({test}{condition.replace(' ', '')},{value},{otherwise})"
    return f"{'LN' if node.symbol == 'log' else label(node).upper()}({','.join(map(write, node.children))})"


def _latex_leaf(node: Node) -> str:
    if not isinstance(node.symbol, str):
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", label(node))
    stem = node.symbol.rstrip("0123456789")
    name = (
        f"\\{stem}"
        if stem in _GREEK.split()
        else stem
        if len(stem) == 1 and stem.isascii()
        else ("\\mathrm{" if stem.isascii() else "\\textrm{") + stem.replace("_", "\\_") + "}"
    )
    return f"{name}_{{{node.symbol[len(stem) :]}}}" if stem != node.symbol else name


def latex(node: Node) -> str:
    parts, brackets = [latex(child) for child in node.children], "\\left({}\\right)"
    if not parts:
        return _latex_leaf(node)
    if node.symbol == "/":
        return f"\\frac{{{parts[0]}}}{{{parts[1]}}}"
    if node.symbol == "pdiv":
        cases = f"1 & \\left|{parts[1]}\\right| < {_latex_leaf(Node(GUARD))} \\\\ "
        cases += f"{latex(Node('/', node.children))} & \\text{{otherwise}}"
        return f"\\left(\\begin{{cases}} {cases} \\end{{cases}}\\right)"
    if condition := _CONDITIONS.get(label(node)):
        cases = f"{parts[1]} & {parts[0]} {condition} \\\\ {parts[2]} & \\text{{otherwise}}"
        return f"\\left(\\begin{{cases}} {cases} \\end{{cases}}\\right)"
    if node.symbol == "^":
        is_plain = _binding(node.children[0]) == _ATOM and "^" not in parts[0]
        return f"{parts[0] if is_plain else brackets.format(parts[0])}^{{{parts[1]}}}"
    if node.symbol in _BINDING:
        return _operators(node, latex, {"+": " + ", "-": " - ", "*": " \\cdot ", "^": ""}, brackets)
    forms = {"sqrt": "\\sqrt{{{}}}", "abs": "\\left|{}\\right|", "log": "\\ln" + brackets}
    return forms.get(label(node), f"\\{node.symbol}{brackets}").format(parts[0])


def parse_s_expression(text: str, arities: Mapping[str, int]) -> Node:
    tokens = re.findall(r"[()]|[^\s()]+", text.lower().replace("-", "_"))[::-1]
    if len(tokens) > MAX_TOKENS:
        raise LabError(f"A program can have up to {MAX_TOKENS} words and brackets.")

    def take() -> str:
        if not tokens:
            raise LabError("The program ends too soon: a part or a bracket is missing.")
        return str(tokens.pop())

    def read(depth: int) -> Node:
        is_call = (word := take()) == "("
        if (word := take() if is_call else word) not in arities:
            raise (
                LabError("A function in the program has too few parts.")
                if word == ")"
                else unknown("word", word, arities)
            )
        if depth > MAX_NESTING or (arities[word] and not is_call):
            raise LabError(f"{word} needs a bracket before it, and can be nested up to {MAX_NESTING} deep.")
        node = Node(word, tuple(read(depth + 1) for _ in range(arities[word])))
        if is_call and take() != ")":
            raise LabError(f"{word} takes {arities[word]} parts, and then a closing bracket.")
        return node

    tree = read(0)
    if tokens:
        raise LabError(f"The program goes on after its end, with {excerpt(tokens[-1])}.")
    return tree
