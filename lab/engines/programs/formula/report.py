"""What a search has found, as JSON values."""

import math
from typing import Any

from lab.engines.programs.formula.answer.formula import Formula, law_text
from lab.engines.programs.formula.answer.verdict import Standing, ranking
from lab.engines.programs.formula.data import Data
from lab.formats.notations import python, s_expression, symbol_of


def r_squared(formula: Formula, data: Data) -> float:
    """A stated law has been fitted to all the rows, and is graded on them."""
    return 1 - formula.error / (data.whole_variance if formula.statement else data.variance)


def _graded(formula: Formula, data: Data) -> dict[str, Any]:
    held_out_spread = (data.spread(data.held_out) or 1) if len(data.held_out) else 1
    grades = {"r_squared": r_squared(formula, data), "held_out_r_squared": 1 - formula.held_out_error / held_out_spread}
    described = {"formula": python(formula.written), "size": formula.size}
    return described | {name: each for name, each in grades.items() if math.isfinite(each)}


def _stated(formula: Formula, data: Data) -> dict[str, Any]:
    if not (statement := formula.statement):
        return {}
    constants = {each.name: [each.value, each.error if each.error < math.inf else None] for each in statement.constants}
    equation = f"{symbol_of(data.outcome, data.symbols)} = {law_text(statement.general, data.symbols)}"
    stated = "; ".join([equation, *(f"{each.symbol} = {each.text}" for each in statement.constants)])
    described = {
        "stated": stated,
        "law": python(statement.general),
        "constants": constants,
        "noise": statement.fitter.noise.name,
    }
    units = {each.name: each.unit for each in statement.constants if each.unit}
    snapped = [[each.name, float(each.value), float(each.error)] for each in statement.snapped]
    return described | ({"units": units} if units else {}) | ({"snapped": snapped} if snapped else {})


def _weighting(formula: Formula, data: Data) -> dict[str, Any]:
    if data.errors is None:
        return {}
    rows = data.graded if formula.statement else data.training
    chi_squared = formula.error * float((data.errors[rows] ** -2.0).sum())
    return {"errors": data.errors_heading} | ({"chi_squared": chi_squared} if math.isfinite(chi_squared) else {})


def answer_of(standing: Standing, typed: Formula | None) -> Formula:
    """A model of the user's own is the answer that they asked for. A formula with no constants is only on trial."""
    return typed if typed and typed.statement and typed.statement.constants else standing.best


def report(standing: Standing, typed: Formula | None, data: Data) -> dict[str, Any]:
    answer = answer_of(standing, typed)
    result = _graded(answer, data) | _stated(answer, data) | _weighting(answer, data)
    if standing.confidence:
        rivals = [
            {"formula": python(each.formula.written), "odds_against": each.odds, "measure_at": each.point}
            for each in standing.rivals
        ]
        judged = {"confidence": standing.confidence, "verdict": standing.verdict, "rivals": rivals}
        if answer is standing.best:
            result |= judged
        else:
            rank, verdict = ranking(answer, standing, data)
            result |= {
                "rank": rank,
                "verdict": verdict,
                "found": _graded(standing.best, data) | _stated(standing.best, data) | judged,
            }
    return result | {
        "column": data.outcome,
        "rows": len(data.target),
        "evolved": s_expression(standing.best.evolved),
        "front": [_graded(formula, data) for formula in standing.front],
    }
