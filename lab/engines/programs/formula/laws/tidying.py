"""Bringing a law to its plainest form, so that equal laws look alike and cost the same."""

import math

import numpy as np

from lab.core.arrays import Floats2
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.parts import kernel_part
from lab.engines.programs.formula.laws import prices, tables
from lab.engines.programs.formula.laws.tables import (
    BRACKET,
    COS,
    EMPTY,
    EXP,
    KIND,
    PARENT,
    POWERS,
    SIN,
    SIZE,
    TERM,
    VALUE,
    Grammar,
    children,
    end_of,
    is_constant,
    length,
)
from lab.engines.programs.formula.laws.values import Bench, Sample, dot, work_out_slopes


@subroutine
def _hand_over(law: Floats2, row: int, heir: int, factor: float) -> None:
    """A row's children go to another, with their coefficients or powers multiplied."""
    for child in range(row + 1, end_of(law, row)):
        if law[child, PARENT] == row:
            law[child, VALUE] *= factor
            law[child, SIZE] *= factor
    for child in range(row + 1, length(law)):
        if law[child, PARENT] == row:
            law[child, PARENT] = heir


@lean
def _are_like(law: Floats2, one: int, other: int) -> bool:
    if end_of(law, one) > one + 1 or end_of(law, other) > other + 1:
        return False
    differences = 0
    for column in range(POWERS, law.shape[1]):
        differences += law[one, column] != law[other, column]
    return differences == 0


@lean
def _tidy_term(law: Floats2, term: int) -> bool:
    parent = int(law[term, PARENT])
    if law[parent, KIND] == EXP and is_constant(law, term):
        law[term, KIND] = EMPTY
        return True
    for other in range(parent + 1, term):
        if law[other, PARENT] == parent and _are_like(law, term, other):
            law[other, VALUE] += law[term, VALUE]
            law[other, SIZE] += law[term, SIZE]
            law[term, KIND] = EMPTY
            return True
    return False


@lean
def _tidy_factor(law: Floats2, factor: int) -> bool:
    term, kind, power, terms = int(law[factor, PARENT]), law[factor, KIND], law[factor, VALUE], children(law, factor)
    if power == 0 or terms == 0 or (terms == 1 and is_constant(law, factor + 1)):
        law[factor, KIND] = EMPTY
        return True
    if kind == BRACKET and terms == 1:
        for column in range(POWERS, law.shape[1]):
            law[term, column] += power * law[factor + 1, column]
        _hand_over(law, factor + 1, term, power)
        law[factor, KIND] = EMPTY
        return True
    if kind == BRACKET and power == 1 and children(law, term) == 1 and not tables.has_variables(law, term):
        _hand_over(law, factor, int(law[term, PARENT]), law[term, VALUE])
        law[term, KIND] = EMPTY
        return True
    if kind == EXP and power != 1:
        _hand_over(law, factor, factor, power)
        law[factor, VALUE] = 1.0
        return True
    for other in range(term + 1, factor if kind == EXP else 0):
        if law[other, PARENT] == term and law[other, KIND] == EXP:
            _hand_over(law, factor, other, 1 / law[other, VALUE])
            law[factor, KIND] = EMPTY
            return True
    return False


@kernel_part
def tidy(bench: Bench, law: Floats2) -> bool:
    """Whether anything changed. Terms may be left off by a factor, which their noted sizes then put right."""
    row = length(law) - 1
    has_changed = False
    while row > 0:
        if _tidy_term(law, row) if law[row, KIND] == TERM else _tidy_factor(law, row):
            tables.reorder(law, bench.spare, bench.stack)
            row = length(law)
            has_changed = True
        row -= 1
    return has_changed


@kernel_part
def prune(sample: Sample, bench: Bench, law: Floats2, variance: float) -> bool:
    """Drop a term that is lost in the noise, or a phase that is nearly whole quarter turns. Whether there was one."""
    work_out_slopes(sample, bench, law, int(law[0, VALUE]))
    for term in range(length(law) - 1, 0, -1):
        if law[term, KIND] != TERM:
            continue
        parent = int(law[term, PARENT])
        if children(law, parent) == 1:
            continue
        effect = dot(bench.slopes[term], bench.slopes[term])
        is_phase = (law[parent, KIND] == SIN or law[parent, KIND] == COS) and is_constant(law, term)
        quarters = np.rint(law[term, VALUE] / (math.pi / 2)) if is_phase else 0.0
        if effect * (1 - quarters * math.pi / 2 / law[term, VALUE]) ** 2 < 4 * variance:
            if quarters % 2:
                law[parent, KIND] = SIN + COS - law[parent, KIND]
            law[term, KIND] = EMPTY
            tables.reorder(law, bench.spare, bench.stack)
            return True
    return False


@lean
def _exponent_cost(grammar: Grammar, variable: int, power: float) -> float:
    return prices.variable_price(grammar, variable, power) + (0.0 if tables.is_simple(power) else prices.CONSTANT)


@lean
def _cost_with_shift(grammar: Grammar, law: Floats2, bracket: int, variable: int, shift: float) -> float:
    column = POWERS + variable
    cost = _exponent_cost(grammar, variable, law[int(law[bracket, PARENT]), column] + law[bracket, VALUE] * shift)
    for term in range(bracket + 1, end_of(law, bracket)):
        if law[term, PARENT] == bracket:
            cost += _exponent_cost(grammar, variable, law[term, column] - shift)
    return cost


@kernel_part
def take_out_of_brackets(grammar: Grammar, law: Floats2) -> None:
    """Whatever power of each variable makes the law cheapest, and the coefficient of the plainest term."""
    for bracket in range(length(law) - 1, 0, -1):
        if not tables.is_scale_free(law, bracket):
            continue
        outer, power, end = int(law[bracket, PARENT]), law[bracket, VALUE], end_of(law, bracket)
        for variable in range(len(grammar.domains)):
            if law[bracket, KIND] != BRACKET or (grammar.domains[variable] != tables.POSITIVE and power % 1 != 0):
                continue
            column, best, least = POWERS + variable, 0.0, -1.0
            for term in range(bracket + 1, end):
                if law[term, PARENT] == bracket and law[term, column] != 0:
                    least = _cost_with_shift(grammar, law, bracket, variable, 0.0) if least < 0 else least
                    cost = _cost_with_shift(grammar, law, bracket, variable, law[term, column])
                    if cost < least - 1e-9:
                        best = law[term, column]
                        least = cost
            law[outer, column] += power * best
            for term in range(bracket + 1, end):
                law[term, column] -= best * (law[term, PARENT] == bracket)
        scale = abs(law[tables.lead_of(law, bracket), VALUE])
        law[outer, VALUE] *= scale**power
        for term in range(bracket + 1, end):
            law[term, VALUE] /= scale if law[term, PARENT] == bracket else 1.0
