"""What the view of a formula search asks for and gets."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.engines.programs.common import Example, ProgramViewport
from lab.engines.programs.formula.answer.formula import Constant, Formula, answers, law_text
from lab.engines.programs.formula.answer.verdict import Rival, Standing, ranking
from lab.engines.programs.formula.data import Data, Variable
from lab.engines.programs.formula.report import answer_of, r_squared
from lab.formats.formulas import Node
from lab.formats.notations import measured, plain_text, symbol_of

DRAWING_RANGE = (-10.0, 10.0)
_ROWS_DRAWN, _CURVE_POINTS = 500, 600
TYPED, RECOMMENDED = -1, -9
FIRST_RIVAL = -2


@dataclass(frozen=True)
class FormulaViewport(ProgramViewport):
    """`size` picks the formula on the front that is nearest to it; 0 the answer, `RECOMMENDED` the search's own, and
    `TYPED` the user's. Rivals count down from `FIRST_RIVAL`."""

    size: int = 0


class Shown(NamedTuple):
    """A formula for the view. `general` has letters for the `constants`, and `text` is it on one line."""

    evolved: Node
    tidy: Node
    written: Node
    general: Node
    text: str
    constants: list[Constant]
    size: int
    error: float
    shares: tuple[float, float]


class Curve(NamedTuple):
    """`doubt` is half the height of the curve's 95% band."""

    label: str
    x: Floats
    y: Floats
    doubt: Floats | None = None


@dataclass(frozen=True)
class Fit:
    """With one input, `across` is that input, and each group has a curve. With more, it is the formula's answer.

    `errors` are the given ones, or else what the noise model makes of the scatter. Residuals may be percentages.
    """

    across: Floats
    target: Floats
    errors: Floats | None
    residuals: Floats
    residual_errors: Floats | None
    are_percentages: bool
    held_out: Flags
    groups: Ints
    curves: list[Curve]
    rivals: list[Curve]
    measure_at: float | None
    spans: Floats2
    logs: tuple[bool, bool]


@dataclass(frozen=True)
class FormulaFrame:
    """`rivals` come after the `front` in the view's count of places, and the user's `typed` formula last.

    `grade` says how well the `chosen` formula fits, and `verdict` how far to trust it.
    """

    explained: Variable
    variables: list[Variable]
    groups: list[Variable]
    symbols: dict[str, str]
    is_drawn: bool
    front: list[Shown]
    recommended: int
    rivals: list[Shown]
    typed: Shown | None
    chosen: Shown
    grade: str
    verdict: str
    is_doubtful: bool
    fit: Fit
    example: Example | None
    asked: ProgramViewport

    @property
    def outcome(self) -> str:
        return self.explained.name

    @property
    def places(self) -> list[Shown]:
        return [*self.front, *self.rivals, *([self.typed] if self.typed else [])]


def _span(values: Floats, *, is_log: bool) -> tuple[float, float]:
    if is_log:
        low, high = np.exp(_span(np.log(values), is_log=False))
        return low, high
    margin = 0.06 * (np.ptp(values) or abs(values[0]) or 1.0)
    return values.min() - margin, values.max() + margin


def _is_spread_over_decades(values: Floats) -> bool:
    """Evenly spread values that happen to come near 0 do not call for a logarithmic axis."""
    return bool(values.min() > 0 and values.max() > 50 * values.min() and np.median(values) < 0.2 * values.max())


def _grow_with(errors: Floats | None, values: Floats) -> bool:
    """Whether they are more alike as shares of the values than as they stand."""
    return errors is not None and bool(errors.all() and np.log(errors / values).std() < np.log(errors).std())


def _curves(formula: Formula, data: Data, x: Floats) -> list[Curve]:
    curves = []
    groups: list[Variable | None] = [*data.groups] or [None]
    for group in groups:
        values = {data.names[0]: x} | {each.name: np.full(len(x), float(each is group)) for each in data.groups}
        doubt = formula.statement.band(values) if formula.statement and formula.statement.constants else None
        curves.append(Curve(group.level_text if group else "", x, answers(formula.tidy, values), doubt))
    return curves


def _fit(data: Data, formula: Formula, others: dict[str, Formula], parting: dict[str, float], *, is_drawn: bool) -> Fit:
    rows = np.append(data.training[:_ROWS_DRAWN], data.held_out[: _ROWS_DRAWN // 4])
    target, is_curve = data.target[rows], len(data.names) == 1
    said = np.nan_to_num(answers(formula.tidy, data.values(rows))).clip(-1e100, 1e100)
    across, statement = data.columns[0, rows] if is_curve else said, formula.statement
    ranges = across if is_curve else target, target
    measure_at = parting.get(data.names[0]) if is_curve and not (is_drawn or data.groups) else None
    if measure_at is not None:
        # The plot reaches out to where the rivals part.
        place = {data.names[0]: np.array([measure_at])}
        there = np.concatenate([answers(each.tidy, place) for each in (formula, *others.values())])
        if _is_spread_over_decades(target):
            is_near = (there > target.min() / 100) & (there < 100 * target.max())
        else:
            is_near = np.abs(there - target.mean()) < 3 * np.ptp(target)
        ranges = np.append(across, measure_at), np.append(target, there[is_near])
    log_x, log_y = (not is_drawn and _is_spread_over_decades(each) for each in (ranges[0], target))
    log_x = log_x and across.min() > 0
    spans = np.array([_span(each, is_log=is_log) for each, is_log in zip(ranges, (log_x, log_y), strict=True)])
    spans = np.array([DRAWING_RANGE] * 2) if is_drawn else spans
    low, high = spans[0] if is_drawn else (ranges[0].min(), ranges[0].max())
    x = np.linspace(low, high, _CURVE_POINTS)
    if low > 0:
        x = np.union1d(x, np.geomspace(low, high, _CURVE_POINTS // 3))
    errors = data.errors[rows] if data.errors is not None else None
    if errors is None and statement and statement.variance < math.inf and len(data.graded) > len(statement.constants):
        errors = statement.scatter(said)
    is_proportional = statement is not None and statement.fitter.noise.name == "proportional"
    are_percentages = bool(said.all() and (is_proportional or (log_y and _grow_with(errors, target))))
    scales = 100 / np.abs(said) if are_percentages else 1.0
    groups = data.group_flags[:, rows].argmax(axis=0) if data.groups else np.zeros(len(rows), np.int64)
    rivals = [
        _curves(each, data, x)[0]._replace(label=label, doubt=None)
        for label, each in others.items()
        if is_curve and not data.groups
    ]
    return Fit(
        across,
        target,
        errors,
        (target - said) * scales,
        None if errors is None else errors * scales,
        are_percentages,
        np.isin(rows, data.held_out),
        groups,
        _curves(formula, data, x) if is_curve else [],
        rivals,
        measure_at,
        spans,
        (log_x, log_y),
    )


def _grade(formula: Formula, data: Data) -> str:
    if math.inf in (formula.error, formula.held_out_error):
        return "It has no value on some rows."
    weighted = "" if data.errors is None else ", weighted by the errors"
    grade, statement = f"R² is {r_squared(formula, data):.6g}{weighted}.", formula.statement
    if not statement:
        held_out = (
            "" if math.isnan(formula.held_out_error) else f", and {formula.held_out_error**0.5:.3g} on held-out rows"
        )
        return f"{grade} The typical error is {formula.error**0.5:.3g}{held_out}."
    fitter = statement.fitter
    scatter = math.sqrt(statement.variance) / fitter.gain
    if data.errors is not None:
        chi_squared = fitter.error(statement.model) * len(fitter.rows) / fitter.gain**2
        grade += f" χ² is {chi_squared:.3g} for {len(fitter.rows) - len(statement.constants)} degrees of freedom."
    elif statement.variance > 100 * fitter.noise.precision:
        unit = f" {data.explained.unit}".rstrip()
        share = f"{100 * scatter:.2g}% of the value"
        mixed = f"{share}, and at least {scatter * fitter.noise.knee:.2g}{unit}"
        words = {"constant": f"{scatter:.2g}{unit}", "proportional": share, "mixed": mixed}
        grade += f" The scatter is {words[fitter.noise.name]}."
    exact = [f"{each.name.replace('pi', 'π').replace('*', '')} (fitted, {each.text})" for each in statement.snapped]
    return grade + (f" Taken as exact: {', '.join(exact)}." if exact else "")


def _where(rival: Rival, data: Data) -> str:
    symbols, units = data.symbols, {each.name: each.unit for each in data.variables}
    parts = [
        f"{symbol_of(name, symbols)} = {measured(float(f'{value:.6g}'))} {units[name]}".strip()
        for name, value in rival.point.items()
    ]
    return ", ".join(parts)


def _verdict(chosen: Formula, standing: Standing, typed: Formula | None, data: Data) -> str:
    if not chosen.statement:
        whose = "Yours" if chosen is typed else "Recommended" if chosen is standing.best else "Picked"
        return f"{whose}: {chosen.size} nodes."
    symbols = data.symbols
    if chosen is typed:
        assert standing.best.statement
        found = law_text(standing.best.statement.general, symbols)
        return f"Yours. {ranking(chosen, standing, data)[1]} Found: {found}."
    if chosen is standing.best:
        where = f" Measure next at {_where(standing.rivals[0], data)}." if standing.confidence == "rivals" else ""
        return standing.verdict + where
    for rival in standing.rivals:
        if rival.formula is chosen:
            odds = f"The odds are {float(f'{rival.odds:.2g}'):g} to 1 against it"
            return f"A rival. {odds}. It parts from the recommended law at {_where(rival, data)}."
    cause = "larger, and gains too little for that" if chosen.size > standing.best.size else "simpler, but fits worse"
    return f"Picked. Beside the recommended formula it is {cause}."


def _chosen(standing: Standing, typed: Formula | None, size: int) -> Formula:
    if size > 0:
        return min(standing.front, key=lambda each: abs(each.size - size))
    if size == TYPED and typed:
        return typed
    if 0 <= FIRST_RIVAL - size < len(standing.rivals):
        return standing.rivals[FIRST_RIVAL - size].formula
    return standing.best if size else answer_of(standing, typed)


def make_frame(
    standing: Standing,
    typed: Formula | None,
    data: Data,
    example: Example | None,
    viewport: FormulaViewport,
    *,
    is_drawn: bool,
) -> FormulaFrame:
    chosen, symbols = _chosen(standing, typed, viewport.size), data.symbols
    rivals = [each.formula for each in standing.rivals]

    def shown(formula: Formula) -> Shown:
        statement = formula.statement
        general, constants = (statement.general, statement.constants) if statement else (formula.tidy, [])
        trees = formula.evolved, formula.tidy, formula.written, general
        text = (law_text if statement else plain_text)(general, symbols)
        return Shown(*trees, text, constants, formula.size, formula.error, formula.shares)

    views = {id(formula): shown(formula) for formula in (*standing.front, *rivals, *([typed] if typed else []))}
    beside = rivals if chosen is standing.best and standing.confidence == "rivals" else []
    others = {f"rival: {views[id(each)].text}": each for each in beside}
    if chosen is not standing.best and chosen.statement:
        others = {"recommended": standing.best}
    return FormulaFrame(
        data.explained,
        data.variables,
        data.groups,
        symbols,
        is_drawn,
        [views[id(each)] for each in standing.front],
        standing.recommended,
        [views[id(each)] for each in rivals],
        views[id(typed)] if typed else None,
        views[id(chosen)],
        _grade(chosen, data),
        _verdict(chosen, standing, typed, data),
        chosen is standing.best and standing.confidence in ("rivals", "curve"),
        _fit(data, chosen, others, standing.rivals[0].point if beside else {}, is_drawn=is_drawn),
        example,
        viewport,
    )
