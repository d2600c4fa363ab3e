"""Starting values from the data, for the coefficients of a law that has just been changed.

An old term regains the size that it had. A fresh one is scaled to its place: to bend an exponential, to cancel its
neighbours at a peak, or to turn a wave at the frequency that a periodogram finds.
"""

import math

from lab.core.arrays import Floats, Floats2
from lab.core.machine import lane_math
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.lanes import LANES, load, multiply_add, repeat, store
from lab.core.machine.parts import kernel_part
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.tables import COS, EXP, FRESH, KIND, PARENT, SIN, SIZE, TERM, VALUE, end_of
from lab.engines.programs.formula.laws.values import (
    PASSES,
    Bench,
    Sample,
    chance,
    dot,
    error_of,
    error_under,
    fill,
    pick,
    size_of,
    work_out_factor,
    work_out_slopes,
    work_out_term,
)

_STEPS_A_CYCLE = 4


@lean
def _between(bench: Bench, low: float, high: float) -> float:
    """Evenly in the logarithm."""
    return float(low * (high / low) ** chance(bench))


@lean
def _sign(bench: Bench, plus: float) -> float:
    return 1.0 if chance(bench) < plus else -1.0


@subroutine
def _scale(bench: Bench, law: Floats2, term: int, factor: float) -> None:
    if factor != 0 and abs(factor) < math.inf:
        law[term, VALUE] *= factor
        for at in range(0, bench.values.shape[1], LANES):
            store(bench.values[term], at, load(bench.values[term], at) * factor)


@lean
def _range(values: Floats) -> tuple[float, float]:
    low = high = values[0]
    for at in range(len(values)):
        low = min(low, values[at])
        high = max(high, values[at])
    return low, high


@lean
def _first_factor(bench: Bench, law: Floats2, kind: int, term: int) -> float:
    """For the term that sets the scale of a function's argument."""
    low, high = _range(bench.values[term])
    size, largest, plain = abs(size_of(bench.values[term])), max(-low, high), float(1 / law[term, VALUE])
    if kind == tables.BRACKET or kind == tables.ABS:
        return 1.0
    # Angles in radians and pure numbers often need no coefficient.
    if chance(bench) < 0.3 and 0.1 < size * abs(plain) < 20:
        return plain * (_sign(bench, 0.4) if kind == EXP else 1.0)
    if kind == EXP:
        reach = 60.0 if end_of(law, term) > term + 1 else 12.0
        return _sign(bench, 0.35) * _between(bench, 0.3, reach) / (high - low) * math.copysign(1.0, low + high)
    if kind == tables.LOG:
        return _between(bench, 0.2, 30) / size * math.copysign(1.0, low + high)
    if kind == tables.ASIN or kind == tables.ACOS or kind == tables.TAN:
        return (0.5 + 0.49 * chance(bench)) / largest * (1.5 if kind == tables.TAN else 1.0)
    return _between(bench, 1, 12) / (high - low)


@lean
def _further_factor(sample: Sample, bench: Bench, law: Floats2, factor: int, term: int) -> float:
    """For a term that joins others, whose sum is the factor's argument so far."""
    others, own, kind = bench.arguments[factor], bench.values[term], int(law[factor, KIND])
    ratio, how = abs(size_of(others) / size_of(own)), chance(bench)
    if chance(bench) < (0.4 if end_of(law, term) > term + 1 else 0.15) and 0.03 < ratio * abs(law[term, VALUE]) < 30:
        return _sign(bench, 0.4) * math.copysign(1.0, size_of(others)) / float(law[term, VALUE])
    power = law[factor, VALUE] if factor else 1.0
    may_cancel = kind != tables.LOG and power > 0 and power % 1 == 0
    is_centre = may_cancel and factor > 0 and (power == 2 or kind != tables.BRACKET)
    if how < (0.9 if is_centre else 0.5):
        row = sample.extremes[pick(bench, 2)] if chance(bench) < 0.4 else pick(bench, sample.rows)
        return float(others[row] / own[row]) * (-1.0 if is_centre else _sign(bench, 0.7 if may_cancel else 1.0))
    # Less than the others in every row, so that the sum keeps its sign.
    least = math.inf
    for row in range(sample.rows):
        least = min(least, abs(others[row] / own[row]))
    return _sign(bench, 0.5) * (0.1 + 0.8 * chance(bench)) * (least if least > 1e-6 * ratio else 0.3 * ratio)


@subroutine
def _start_terms(sample: Sample, bench: Bench, law: Floats2, factor: int) -> None:
    others, kind, count = bench.arguments[factor], int(law[factor, KIND]), 0
    fill(others, 0.0)
    for is_fresh in (False, True):
        for term in range(factor + 1, end_of(law, factor)):
            if law[term, PARENT] != factor or (law[term, SIZE] == FRESH) != is_fresh:
                continue
            if not is_fresh:
                change = law[term, SIZE] / size_of(bench.values[term])
                _scale(bench, law, term, 1.0 if tables.is_unit(law, term) and 0.5 < change < 2 else change)
            elif count == 0 and factor == 0:
                _scale(bench, law, term, size_of(sample.goals[0]) / size_of(bench.values[term]))
            elif count == 0 or kind == EXP:
                _scale(bench, law, term, _first_factor(bench, law, kind, term))
            else:
                _scale(bench, law, term, _further_factor(sample, bench, law, factor, term))
            count += 1
            for at in range(0, len(others), LANES):
                store(others, at, load(others, at) + load(bench.values[term], at))


@subroutine
def _start_wave(sample: Sample, bench: Bench, law: Floats2, wave: int) -> None:
    """The law has been worked out with this wave held at 1. What its term must explain is searched for a frequency."""
    outer, term = int(law[wave, PARENT]), wave + 1
    error_under(sample, bench, 0)
    work_out_slopes(sample, bench, law, 0)
    envelope, angles, rows = bench.slopes[outer], bench.values[term], len(sample.weights)
    weight = dot(envelope, envelope)
    level = dot(envelope, bench.residuals) / weight
    low, high = _range(angles)
    step = math.tau / _STEPS_A_CYCLE / (high - low)
    # Each row's share turns by its own angle from one frequency to the next.
    real, imaginary, cosines, sines = bench.jacobian[0], bench.jacobian[1], bench.jacobian[2], bench.jacobian[3]
    for at in range(0, rows, LANES):
        store(real, at, (load(bench.residuals, at) - load(envelope, at) * level) * load(envelope, at))
        store(imaginary, at, repeat(0.0))
        store(cosines, at, lane_math.cos(load(angles, at) * step))
        store(sines, at, lane_math.sin(load(angles, at) * step))
    best, strongest, best_real, best_imaginary = 1, 0.0, 1.0, 0.0
    for number in range(1, int(_STEPS_A_CYCLE * _between(bench, 2, 2 + 2 * sample.most_cycles))):
        real_sums = imaginary_sums = repeat(0.0)
        for at in range(0, rows, LANES):
            x, y, cosine, sine = load(real, at), load(imaginary, at), load(cosines, at), load(sines, at)
            x, y = x * cosine - y * sine, multiply_add(x, sine, y * cosine)
            store(real, at, x)
            store(imaginary, at, y)
            real_sums += x
            imaginary_sums += y
        a, b = lane_math.total(real_sums), lane_math.total(imaginary_sums)
        if a * a + b * b > strongest and number <= _STEPS_A_CYCLE * sample.most_cycles:
            best, strongest, best_real, best_imaginary = number, a * a + b * b, a, b
    if not 0 < strongest < math.inf:
        return
    # The wave is cos(frequency*x + phase), and a squared cosine holds one of twice its own frequency.
    halves = 2.0 if law[wave, VALUE] == 2 else 1.0
    phase = -math.atan2(best_imaginary, best_real) / halves
    law[term, VALUE] *= best * step / halves
    law[outer, VALUE] *= 2 * halves * math.sqrt(strongest) / weight
    last = end_of(law, wave) - 1
    if law[last, PARENT] == wave and last > term and tables.is_constant(law, last):
        law[wave, KIND] = COS
        law[last, VALUE] = phase + 1e-9
    else:
        law[wave, KIND] = COS if abs(math.cos(phase)) > abs(math.sin(phase)) else SIN
        if halves == 1:
            law[outer, VALUE] *= math.copysign(1.0, math.cos(phase) if law[wave, KIND] == COS else -math.sin(phase))


@kernel_part
def start(sample: Sample, bench: Bench, law: Floats2) -> float:
    """Give every term its coefficient, and return the law's error."""
    wave = 0
    for row in range(tables.length(law) - 1, -1, -1):
        kind = law[row, KIND]
        if kind == TERM:
            work_out_term(sample, bench, law, row)
            continue
        _start_terms(sample, bench, law, row)
        work_out_factor(bench, law, row)
        if not wave and int(kind) in (SIN, COS) and law[row + 1, SIZE] == FRESH and chance(bench) < 0.6:
            wave = row
            fill(bench.values[row], 1.0)
    bench.counters[PASSES] += 1
    if wave:
        _start_wave(sample, bench, law, wave)
        return error_of(sample, bench, law)
    return error_under(sample, bench, int(law[0, VALUE]))
