"""What the view of a formula search asks for and gets."""

from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2
from lab.engines.programs.common import Example, ProgramViewport
from lab.engines.programs.formula.data import Data
from lab.engines.programs.formula.front import Formula, answers

DRAWING_RANGE = (-10.0, 10.0)
_ROWS_DRAWN = 500
TYPED = -1


@dataclass(frozen=True)
class FormulaViewport(ProgramViewport):
    """`size` picks the formula on the front that is nearest to it; 0 the recommended one, and `TYPED` the user's."""

    size: int = 0


@dataclass(frozen=True)
class Fit:
    """With one input, `across` is that input, and there is a `curve`. With more, it is the formula's answer."""

    across: Floats
    target: Floats
    residuals: Floats
    held_out: Flags
    curve: Floats2 | None
    spans: Floats2
    errors: Floats | None


@dataclass(frozen=True)
class FormulaFrame:
    """`cells` say where each variable is in a spreadsheet's second row.

    `headings` are those of the outcome's column and of the first input's, as the user wrote them.
    """

    headings: tuple[str, str]
    outcome: str
    names: list[str]
    cells: dict[str, str]
    variance: float
    is_drawn: bool
    front: list[Formula]
    recommended: int
    typed: Formula | None
    chosen: Formula
    fit: Fit
    example: Example | None
    asked: ProgramViewport


def cell(column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return letters + "2"


def _span(values: Floats) -> tuple[float, float]:
    margin = 0.06 * (np.ptp(values) or abs(values[0]) or 1.0)
    return values.min() - margin, values.max() + margin


def draw_fit(data: Data, formula: Formula, *, is_drawn: bool) -> Fit:
    rows = np.append(data.training[:_ROWS_DRAWN], data.held_out[: _ROWS_DRAWN // 4])
    target, is_curve = data.target[rows], len(data.names) == 1
    said = np.nan_to_num(answers(formula.tidy, data.values(rows))).clip(-1e100, 1e100)
    across = data.columns[0, rows] if is_curve else said
    spans = np.array([DRAWING_RANGE] * 2 if is_drawn else [_span(across if is_curve else target), _span(target)])
    x = np.linspace(spans[0, 0], spans[0, 1], 400)
    curve = np.column_stack([x, answers(formula.tidy, {data.names[0]: x})]) if is_curve else None
    errors = None if data.errors is None else data.errors[rows]
    return Fit(across, target, target - said, np.isin(rows, data.held_out), curve, spans, errors)
