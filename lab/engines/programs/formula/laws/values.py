"""A law's values on some rows of data, and their slopes, eight rows at a time."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.machine import lane_math
from lab.core.machine.kernels import inlined, lean
from lab.core.machine.lanes import LANES, Lanes, load, magnitude, multiply_add, repeat, square_root, store, where
from lab.core.machine.parts import kernel_part
from lab.core.streams import uniform
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.tables import KIND, PARENT, POWERS, ROWS, SIZE, TERM, VALUE, end_of, length

MOST_NUMBERS = 44
# So far out, the last digit of an angle decides its sine.
_LARGEST_ANGLE = 1e9
# So near 0, a sine or tanh is closer to its argument than to what subtracting gives.
_SMALL = 1e-5


class Sample(NamedTuple):
    """Rows of data, padded to whole lanes with repeats whose `weights` are 0. `rows` leaves those out.

    Each noise model has a row of `goals`: the outcome y, or asinh(y/knee). Times `weights` and its `gains`, its
    residuals are on a common scale, on which the smaller mean square is the likelier. `floors` are what the data's
    rounding leaves, and `precisions` what arithmetic does.
    """

    columns: Floats2
    inverses: Floats2
    logarithms: Floats2
    weights: Floats
    goals: Floats2
    knees: Floats
    gains: Floats
    floors: Floats
    precisions: Floats
    noise_prices: Floats
    spread: float
    rows: int
    most_cycles: float
    extremes: Ints


class Bench(NamedTuple):
    """Room to work on one law. The arrays of values have a row for each of the law's."""

    values: Floats2
    arguments: Floats2  # the sum within a factor
    bases: Floats2  # a factor before its power
    slopes: Floats2  # of the weighted answer: by the logarithm of a term, or by the argument of a factor
    jacobian: Floats2  # a row for each number being fitted, and then the residuals
    residuals: Floats
    normal: Floats2
    triangle: Floats2
    step: Floats
    centres: Floats
    numbers: Ints2  # the row and column of each number being fitted
    spare: Floats2
    stack: Ints
    counters: Ints


KEY, DRAWN, PASSES, NODES = range(4)


@inlined
def _aligned(count: int, rows: int) -> Floats2:
    return lane_math.aligned(np.empty(count * rows + LANES)).reshape(count, rows)


@inlined
def new_bench(sample: Sample) -> Bench:
    rows = len(sample.weights)
    return Bench(
        _aligned(ROWS, rows),
        _aligned(ROWS, rows),
        _aligned(ROWS, rows),
        _aligned(ROWS, rows),
        _aligned(MOST_NUMBERS + 4, rows),
        _aligned(1, rows)[0],
        np.empty((MOST_NUMBERS + 1, MOST_NUMBERS + 4)),
        np.empty((MOST_NUMBERS + 1, MOST_NUMBERS + 1)),
        np.empty(MOST_NUMBERS),
        np.empty(MOST_NUMBERS),
        np.empty((MOST_NUMBERS, 2), np.int64),
        np.empty((ROWS, POWERS + len(sample.columns))),
        np.empty(ROWS, np.int64),
        np.zeros(4, np.int64),
    )


@lean
def chance(bench: Bench) -> float:
    """The next random number of the law on the bench."""
    bench.counters[DRAWN] += 1
    return uniform(bench.counters[KEY], bench.counters[DRAWN])


@lean
def pick(bench: Bench, count: int) -> int:
    return int(chance(bench) * count)


@lean
def fill(out: Floats, value: float) -> None:
    for at in range(0, len(out), LANES):
        store(out, at, repeat(value))


@lean
def _multiply(out: Floats, factor: Floats, coefficient: float, is_first: bool) -> None:
    """The first factor of a term brings the coefficient with it, which saves a pass over the rows."""
    if is_first:
        for at in range(0, len(out), LANES):
            store(out, at, load(factor, at) * coefficient)
    else:
        for at in range(0, len(out), LANES):
            store(out, at, load(out, at) * load(factor, at))


@lean
def dot(a: Floats, b: Floats) -> float:
    sums = repeat(0.0)
    for at in range(0, len(a), LANES):
        sums = multiply_add(load(a, at), load(b, at), sums)
    return lane_math.total(sums)


@lean
def finite(x: Lanes) -> Lanes:
    """0 in place of what is not a number, or is too large to square."""
    return where(magnitude(x) < 1e150, x, 0.0)


@lean
def size_of(values: Floats) -> float:
    """The mean magnitude, with the sign of the sum."""
    sums = sizes = repeat(0.0)
    for at in range(0, len(values), LANES):
        value = finite(load(values, at))
        sums += value
        sizes += magnitude(value)
    return math.copysign(lane_math.total(sizes) / len(values), lane_math.total(sums))


@lean
def work_out_term(sample: Sample, bench: Bench, law: Floats2, term: int) -> None:
    out = bench.values[term]
    has_fractions = False
    for variable in range(len(sample.columns)):
        power = law[term, POWERS + variable]
        if power != np.floor(power):
            logarithms = sample.logarithms[variable]
            start = 0.0 if has_fractions else math.log(abs(law[term, VALUE]))
            for at in range(0, len(out), LANES):
                before = load(out, at) if has_fractions else repeat(start)
                store(out, at, multiply_add(load(logarithms, at), power, before))
            has_fractions = True
    if has_fractions:
        sign = math.copysign(1.0, law[term, VALUE])
        for at in range(0, len(out), LANES):
            store(out, at, lane_math.exp(load(out, at)) * sign)
    coefficient, is_first = law[term, VALUE], not has_fractions
    for variable in range(len(sample.columns)):
        power = law[term, POWERS + variable]
        if power != 0 and power == np.floor(power):
            for _ in range(int(min(abs(power), 99))):
                column = sample.columns[variable] if power > 0 else sample.inverses[variable]
                _multiply(out, column, coefficient, is_first)
                is_first = False
    for factor in range(term + 1, end_of(law, term)):
        if law[factor, PARENT] == term:
            _multiply(out, bench.values[factor], coefficient, is_first)
            is_first = False
    if is_first:
        fill(out, coefficient)


@lean
def _function(kind: int, x: Lanes) -> Lanes:
    if kind == tables.EXP:
        return lane_math.exp(x)
    if kind == tables.LOG:
        return lane_math.log(x)
    if kind == tables.ABS:
        return magnitude(x)
    if kind == tables.TANH:
        return where(magnitude(x) < _SMALL, x, 1.0 - 2.0 / (lane_math.exp(x * 2.0) + 1.0))
    if kind >= tables.ASIN:
        angle = lane_math.bearing(repeat(1.0) if kind == tables.ATAN else square_root(1.0 - x * x), x)
        is_defined = magnitude(x) <= (math.inf if kind == tables.ATAN else 1.0)
        return where(is_defined, math.pi / 2 - angle if kind == tables.ACOS else angle, math.nan)
    wave = lane_math.cos(x) if kind == tables.COS else where(magnitude(x) < _SMALL, x, lane_math.sin(x))
    if kind == tables.TAN:
        wave = wave / lane_math.cos(x)
    return where(magnitude(x) < _LARGEST_ANGLE, wave, math.nan)


@lean
def _raise(bases: Floats, power: float, out: Floats) -> None:
    """Each case has a loop of its own. Within one loop, LLVM would take roots and quotients only to drop them."""
    size = abs(power)
    whole = np.floor(size)
    if size != whole and size != whole + 0.5:
        at_zero = 0.0 if power > 0 else math.inf
        for at in range(0, len(out), LANES):
            base = load(bases, at)
            store(out, at, where(base == 0.0, at_zero, lane_math.exp(lane_math.log(base) * power)))
        return
    if size != whole:
        for at in range(0, len(out), LANES):
            store(out, at, square_root(load(bases, at)))
    elif size == 0:
        fill(out, 1.0)
    for count in range(int(min(whole, 99))):
        _multiply(out, bases, 1.0, count == 0 and size == whole)
    for at in range(0, len(out) if power < 0 else 0, LANES):
        store(out, at, 1.0 / load(out, at))


@lean
def work_out_factor(bench: Bench, law: Floats2, factor: int) -> None:
    """Or, for row 0, the whole sum."""
    argument = bench.arguments[factor]
    fill(argument, 0.0)
    for term in range(factor + 1, end_of(law, factor)):
        if law[term, PARENT] == factor:
            values = bench.values[term]
            for at in range(0, len(argument), LANES):
                store(argument, at, load(argument, at) + load(values, at))
    if factor:
        kind, bases = int(law[factor, KIND]), bench.bases[factor]
        if kind == tables.BRACKET:
            _multiply(bases, argument, 1.0, True)
        else:
            for at in range(0, len(argument), LANES):
                store(bases, at, _function(kind, load(argument, at)))
        _raise(bases, law[factor, VALUE], bench.values[factor])


@kernel_part
def error_under(sample: Sample, bench: Bench, noise: int) -> float:
    """The mean squared residual of the answers on the bench, or infinity. It leaves the residuals there."""
    answers, goals, knee, sums = bench.arguments[0], sample.goals[noise], sample.knees[noise], repeat(0.0)
    for at in range(0, len(answers), LANES):
        answer = lane_math.asinh(load(answers, at) * (1 / knee)) if knee else load(answers, at)
        residual = (load(goals, at) - answer) * load(sample.weights, at) * sample.gains[noise]
        store(bench.residuals, at, residual)
        sums = multiply_add(residual, residual, sums)
    error = lane_math.total(sums) / sample.rows
    return error if error < math.inf else math.inf


@kernel_part
def error_of(sample: Sample, bench: Bench, law: Floats2) -> float:
    """Under the law's own noise model."""
    for row in range(length(law) - 1, -1, -1):
        if law[row, KIND] == TERM:
            work_out_term(sample, bench, law, row)
        else:
            work_out_factor(bench, law, row)
    bench.counters[PASSES] += 1
    return error_under(sample, bench, int(law[0, VALUE]))


@kernel_part
def note_sizes(bench: Bench, law: Floats2) -> None:
    for row in range(1, length(law)):
        law[row, SIZE] = size_of(bench.values[row]) if law[row, KIND] == TERM else 0.0


@lean
def _relative_slope(kind: int, x: Lanes, base: Lanes) -> Lanes:
    """The slope of a function, over its value."""
    if kind == tables.EXP:
        return repeat(1.0)
    if kind == tables.LOG:
        return 1.0 / (x * base)
    if kind == tables.SIN or kind == tables.COS:
        return lane_math.cos(x if kind == tables.SIN else x + math.pi / 2) / base
    if kind == tables.TANH or kind == tables.TAN:
        return 1.0 / base + base * (1.0 if kind == tables.TAN else -1.0)
    if kind == tables.ATAN:
        return 1.0 / (multiply_add(x, x, 1.0) * base)
    return (1.0 if kind == tables.ASIN else -1.0) / (square_root(1.0 - x * x) * base)


@kernel_part
def work_out_slopes(sample: Sample, bench: Bench, law: Floats2, noise: int) -> None:
    """By the chain rule, from the whole sum down. The law's values must be on the bench."""
    knee, gain, rows = sample.knees[noise], sample.gains[noise], len(sample.weights)
    _multiply(bench.slopes[0], sample.weights, gain, True)
    for at in range(0, rows if knee else 0, LANES):
        answer = load(bench.arguments, at)
        store(bench.slopes, at, load(bench.slopes, at) / square_root(multiply_add(answer, answer, knee * knee)))
    for row in range(1, length(law)):
        above, out, kind = bench.slopes[int(law[row, PARENT])], bench.slopes[row], int(law[row, KIND])
        values, arguments, bases, power = bench.values[row], bench.arguments[row], bench.bases[row], law[row, VALUE]
        if kind == TERM:
            for at in range(0, rows, LANES):
                store(out, at, finite(load(above, at) * load(values, at)))
        elif kind == tables.BRACKET or kind == tables.ABS:
            for at in range(0, rows, LANES):
                store(out, at, load(above, at) * (1.0 / load(arguments, at)) * power)
        else:
            for at in range(0, rows, LANES):
                store(out, at, load(above, at) * _relative_slope(kind, load(arguments, at), load(bases, at)) * power)
