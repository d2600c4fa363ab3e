"""The formula on show, written for other programs."""

from collections.abc import Callable
from typing import NamedTuple

from lab.engines.programs.formula.data import Variable
from lab.engines.programs.formula.frames import FormulaFrame
from lab.formats import notations
from lab.formats.numerals import is_number

REPORT = "Text for a report, with the errors"
_COMMAS = str.maketrans(".,", ",;")
# A place is held by a character of private use while the signs are changed, so that a group's name keeps its own.
_HOLDER = 0xE000


class Copy(NamedTuple):
    text: str
    advice: str = ""


def _cell(column: int) -> str:
    """In the second row."""
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return letters + "2"


def _used(frame: FormulaFrame) -> list[Variable]:
    symbols = {node.symbol for node in frame.chosen.written.walk()}
    return [each for each in (*frame.variables, *frame.groups) if each.name in symbols]


def _reference(variable: Variable, signs: dict[int, int]) -> str:
    if variable.level is None:
        return _cell(variable.place)
    text = variable.level_text
    value = text.translate(signs) if is_number(text) else '"' + text.replace('"', '""') + '"'
    return f"({_cell(variable.place)}={value})"


def _spreadsheet(frame: FormulaFrame, signs: dict[int, int]) -> Copy:
    used = _used(frame)
    text = notations.spreadsheet(frame.chosen.written, {each.name: chr(_HOLDER + n) for n, each in enumerate(used)})
    references = {_HOLDER + n: _reference(each, signs) for n, each in enumerate(used)}
    cells = ", ".join(f"{each.name} from {_cell(each.place)}" for each in used)
    advice = f"It reads {cells}: paste it in row 2, and fill down." if used else ""
    return Copy("=" + text.translate(signs).translate(references), advice)


def _python(frame: FormulaFrame) -> Copy:
    flags = [f"{each.name} is 1 where {each.heading}" for each in _used(frame) if each.level is not None]
    return Copy(notations.python(frame.chosen.written), f"{'; '.join(flags)}; and 0 elsewhere." if flags else "")


def _report(frame: FormulaFrame) -> Copy:
    chosen = frame.chosen
    lines = [f"{notations.symbol_of(frame.outcome, frame.symbols)} = {chosen.text}"]
    lines += [f"{each.symbol} = {each.text}" for each in chosen.constants]
    return Copy("\n".join([*lines, frame.grade, frame.verdict]))


COPIES: dict[str, Callable[[FormulaFrame], Copy]] = {
    "Python": _python,
    "LaTeX": lambda frame: Copy(notations.latex(frame.chosen.written, frame.symbols)),
    "A spreadsheet formula": lambda frame: _spreadsheet(frame, {}),
    "A spreadsheet formula, with decimal commas": lambda frame: _spreadsheet(frame, _COMMAS),
    REPORT: _report,
}
