"""Fitting a law's numbers by Levenberg and Marquardt's method.

Coefficients move by a share of themselves, so the data's units do not matter. Exponents can be set free too, and then
rounded. That is how the rows themselves tell which product or ratio of the variables belongs in a term.
"""

import math

import numpy as np

from lab.core.arrays import Floats2
from lab.core.machine import lane_math
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.lanes import LANES, load, magnitude, multiply_add, repeat, store
from lab.core.machine.parts import kernel_part
from lab.engines.programs.formula.laws import prices, tables
from lab.engines.programs.formula.laws.tables import KIND, PARENT, POWERS, TERM, VALUE, Grammar, is_simple, length
from lab.engines.programs.formula.laws.values import (
    MOST_NUMBERS,
    Bench,
    Sample,
    chance,
    error_of,
    finite,
    work_out_slopes,
)

# Which numbers move: the outermost coefficients, all that are constants of the law, or its exponents as well.
OUTERMOST, CONSTANTS, EXPONENTS = range(3)
_FREED_VARIABLES = 9
_LONGEST_STEP = 1.5


@lean
def _add(bench: Bench, count: int, row: int, column: int) -> int:
    if count == MOST_NUMBERS:
        return count
    bench.numbers[count, 0] = row
    bench.numbers[count, 1] = column
    return count + 1


@subroutine
def _moves(law: Floats2, term: int, which: int) -> bool:
    if which == OUTERMOST:
        return bool(law[term, PARENT] == 0)
    # In exp(x) - 1 the two terms must go on cancelling while the exponents within are found.
    is_kept = which == CONSTANTS or (law[term, PARENT] > 0 and not tables.has_variables(law, term))
    return not (tables.is_lead(law, term) or (tables.is_unit(law, term) and is_kept))


@lean
def _is_positive(bench: Bench, factor: int) -> bool:
    lowest = 1.0
    for at in range(bench.bases.shape[1]):
        lowest = min(lowest, bench.bases[factor, at])
    return lowest > 0


@kernel_part
def choose_numbers(grammar: Grammar, bench: Bench, law: Floats2, which: int) -> int:
    """List them on the bench, the coefficients first, and return how many there are."""
    count, rows = 0, length(law)
    for row in range(1, rows):
        if law[row, KIND] == TERM and _moves(law, row, which):
            count = _add(bench, count, row, VALUE)
    if which == OUTERMOST:
        return count
    frees_powers = which == EXPONENTS and chance(bench) < 0.3
    # With fewer variables set free a fit is quicker, and has fewer ways to go wrong.
    share = min(1.0, _FREED_VARIABLES / grammar.inputs) * (1.0 if chance(bench) < 0.7 else chance(bench))
    for row in range(1, rows):
        if law[row, KIND] != TERM:
            is_freed = frees_powers and law[row, KIND] == tables.BRACKET and _is_positive(bench, row)
            if is_freed or not is_simple(law[row, VALUE]):
                count = _add(bench, count, row, VALUE)
            continue
        may_move = which == EXPONENTS and _moves(law, row, which)
        if may_move and tables.is_constant(law, row):
            may_move = chance(bench) < 0.5
        for variable in range(len(grammar.domains)):
            power, domain = law[row, POWERS + variable], grammar.domains[variable]
            if power == 0:
                is_freed = may_move and domain == tables.POSITIVE and grammar.are_basic[variable]
                is_freed = is_freed and chance(bench) < share
            else:
                is_freed = may_move and domain != tables.SIGNED
            if is_freed or not is_simple(power):
                count = _add(bench, count, row, POWERS + variable)
    return count


@subroutine
def _normal_equations(grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, count: int) -> None:
    """The lower triangle of the products of the Jacobian's rows. The residuals' row is the last."""
    work_out_slopes(sample, bench, law, int(law[0, VALUE]))
    rows, jacobian = len(sample.weights), bench.jacobian
    for index in range(count):
        row, column, out = bench.numbers[index, 0], bench.numbers[index, 1], jacobian[index]
        if law[row, KIND] == TERM and column == VALUE:
            for at in range(0, rows, LANES):
                store(out, at, load(bench.slopes[row], at))
            continue
        # An exponent turns its term about the middle of the data, so that the coefficient need not follow it.
        if column == VALUE:
            slopes, logarithms, sums = bench.slopes[int(law[row, PARENT])], out, repeat(0.0)
            for at in range(0, rows, LANES):
                store(out, at, finite(lane_math.log(magnitude(load(bench.bases[row], at)))))
                sums += load(out, at)
            centre = lane_math.total(sums) / rows
        else:
            slopes, logarithms = bench.slopes[row], sample.logarithms[column - POWERS]
            centre = grammar.centres[column - POWERS]
        bench.centres[index] = centre
        for at in range(0, rows, LANES):
            store(out, at, load(slopes, at) * (load(logarithms, at) - centre))
    for at in range(0, rows, LANES):
        store(jacobian[count], at, load(bench.residuals, at))
    for index in range(count + 1):
        for other in range(0, index + 1, 2):
            first = second = repeat(0.0)
            # The second of the last pair may lie past the diagonal. It is not used.
            beside = min(other + 1, index)
            for at in range(0, rows, LANES):
                own = load(jacobian, index * rows + at)
                first = multiply_add(own, load(jacobian, other * rows + at), first)
                second = multiply_add(own, load(jacobian, beside * rows + at), second)
            bench.normal[index, other] = lane_math.total(first)
            bench.normal[index, other + 1] = lane_math.total(second)


@lean
def _is_exponent(bench: Bench, law: Floats2, index: int) -> bool:
    return bool(bench.numbers[index, 1] != VALUE or law[bench.numbers[index, 0], KIND] != TERM)


@subroutine
def _factorise(bench: Bench, law: Floats2, count: int, damping: float) -> None:
    """Cholesky's triangle, with the reciprocals on its diagonal. Its last row is the solution half worked out."""
    normal, triangle = bench.normal, bench.triangle
    for index in range(count + 1):
        for other in range(min(index + 1, count)):
            left = normal[index, other]
            for earlier in range(other):
                left -= triangle[index, earlier] * triangle[other, earlier]
            if other < index:
                triangle[index, other] = left * triangle[other, other]
                continue
            left += damping * normal[index, index]
            if _is_exponent(bench, law, index):
                # While the fit is poor, an exponent that hardly matters must not run away.
                left += 0.01 * normal[count, count]
            triangle[index, index] = 1 / math.sqrt(left) if left > 1e-15 * normal[index, index] else 0.0


@lean
def _solved(bench: Bench, count: int, index: int) -> float:
    """One number's step, given the steps of all after it."""
    left = bench.triangle[count, index]
    for later in range(index + 1, count):
        left -= bench.triangle[later, index] * bench.step[later]
    return float(left * bench.triangle[index, index])


@lean
def _grows_exponentially(law: Floats2, term: int) -> bool:
    found = False
    for factor in range(term + 1, tables.end_of(law, term)):
        found |= law[factor, PARENT] == term and law[factor, KIND] == tables.EXP
    return found


@subroutine
def _take_step(bench: Bench, law: Floats2, count: int, share: float, is_linear: bool) -> None:
    for index in range(count):
        row, column, step = bench.numbers[index, 0], bench.numbers[index, 1], share * bench.step[index]
        if _is_exponent(bench, law, index):
            law[row, column] += step
            term = int(law[row, PARENT]) if column == VALUE else row
            law[term, VALUE] *= math.exp(-step * bench.centres[index])
        elif not is_linear and _grows_exponentially(law, row):
            # This offsets a change of the rate exactly, however far from 0 the variable lies.
            law[row, VALUE] *= math.exp(step)
        else:
            law[row, VALUE] *= 1 + step if step != -1 else 1e-16


@kernel_part
def tune(
    grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, count: int, rounds: int, least_gain: float
) -> float:
    """Move the numbers on the bench downhill, and return the error. The law's values are on the bench throughout."""
    rows, noise, damping, slow = length(law), int(law[0, VALUE]), 1e-4, 0
    error = float(np.inf)
    sums = repeat(0.0)
    for at in range(0, len(bench.residuals), LANES):
        sums = multiply_add(load(bench.residuals, at), load(bench.residuals, at), sums)
    if lane_math.total(sums) < math.inf:
        error = lane_math.total(sums) / sample.rows
    for _ in range(rounds):
        if not 1e-4 * sample.precisions[noise] < error < math.inf:
            break
        _normal_equations(grammar, sample, bench, law, count)
        tables.copy_rows(law, 0, rows, bench.spare, 0)
        before = error
        for _ in range(4):
            _factorise(bench, law, count, damping)
            longest = _LONGEST_STEP
            for index in range(count - 1, -1, -1):
                bench.step[index] = _solved(bench, count, index)
                longest = max(longest, abs(bench.step[index]) * _is_exponent(bench, law, index))
            _take_step(bench, law, count, _LONGEST_STEP / longest, rounds == 1)
            error = error_of(sample, bench, law)
            if error < before:
                damping *= 0.05
                break
            damping = max(30 * damping, 1e-6)
            tables.copy_rows(bench.spare, 0, rows, law, 0)
        if not error < before:
            return error_of(sample, bench, law)
        slow = slow + 1 if error > (1 - least_gain) * before else 0
        if slow == 2 or (slow and damping < 1e-6):
            break
    return error


@lean
def _exponent_price(grammar: Grammar, column: int, power: float) -> float:
    if column != VALUE:
        return prices.variable_price(grammar, column - POWERS, power)
    if power == 0:
        return 0.0
    return prices.factor_power_price(power) if prices.is_allowed(grammar, power) else math.inf


@kernel_part
def round_exponents(
    grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, count: int, variance: float, may_stay: bool
) -> None:
    """Each in turn takes the simple value that costs least in price and fit, and the numbers before it adapt."""
    _normal_equations(grammar, sample, bench, law, count)
    _factorise(bench, law, count, 1e-10)
    for index in range(count - 1, -1, -1):
        bench.step[index] = _solved(bench, count, index)
        if not _is_exponent(bench, law, index):
            continue
        row, column = bench.numbers[index, 0], bench.numbers[index, 1]
        fitted = law[row, column] + bench.step[index]
        doubt = 2 * variance * bench.triangle[index, index] ** 2 + 1e-300
        best = fitted
        least = _exponent_price(grammar, column, fitted) + 2 * prices.CONSTANT if may_stay else math.inf
        whole = np.floor(fitted)
        for simple in (0.0, whole, whole + 0.5, whole + 1.0):
            cost = _exponent_price(grammar, column, simple) + (simple - fitted) ** 2 / doubt
            if cost < least:
                best = simple
                least = cost
        bench.step[index] = best - law[row, column]
    _take_step(bench, law, count, 1.0, False)
    for index in range(count):
        row, column = bench.numbers[index, 0], bench.numbers[index, 1]
        # Adding the step has left dust.
        if _is_exponent(bench, law, index) and abs(2 * law[row, column] - np.rint(2 * law[row, column])) < 1e-9:
            law[row, column] = np.rint(2 * law[row, column]) / 2 + 0.0
