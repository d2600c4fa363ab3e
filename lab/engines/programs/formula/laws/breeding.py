"""MAP-Elites: a grid keeps the best law of each price and kind of shape, and children come from all over it."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats2, Floats3, Ints
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.machine.references import reference
from lab.core.streams import derive
from lab.engines.programs.formula.laws import prices, tables, tidying, tuning
from lab.engines.programs.formula.laws.changes import change
from lab.engines.programs.formula.laws.starts import start
from lab.engines.programs.formula.laws.tables import KIND, PARENT, POWERS, ROWS, TERM, VALUE, Grammar
from lab.engines.programs.formula.laws.values import (
    DRAWN,
    KEY,
    NODES,
    PASSES,
    Bench,
    Sample,
    chance,
    error_of,
    error_under,
    new_bench,
    note_sizes,
    pick,
)

# The columns of `marks`. `PLAIN_ERROR` is that under the first noise model.
# `COST` is the price with that of the constants, and `LENGTH` the description length.
ERROR, PLAIN_ERROR, COST, LENGTH, IS_NEW = range(5)
MARKS = 5
_COSTS, _DEAREST = 24, 130.0
# Fitting ends when a round takes less than this share off the error.
_HASTY, _THOROUGH = 0.02, 1e-3


class Grid(NamedTuple):
    """An empty cell has an infinite length. Shapes go by their functions and, if it `is_fine`, by their exponents."""

    laws: Floats3
    marks: Floats2
    is_fine: bool


@lean
def _cell(grid: Grid, law: Floats2, cost: float) -> int:
    shape, cells = 0, len(grid.laws)
    for row in range(1, tables.length(law)):
        if law[row, KIND] != TERM:
            is_outermost = law[int(law[row, PARENT]), PARENT] == 0
            shape += derive(int(law[row, KIND]), 2 * int(law[row, VALUE] < 0) + int(is_outermost)) & 0xFFFF
        for column in range(POWERS, law.shape[1] if grid.is_fine else 0):
            shape += derive(column, int(2 * law[row, column])) & 0xFFFF
    costs = min(_COSTS, cells)
    return min(int(costs * (cost / _DEAREST) ** 0.7), costs - 1) + costs * (shape % (cells // costs))


@subroutine
def _variance(sample: Sample, law: Floats2, error: float) -> float:
    noise, has_wave = int(law[0, VALUE]), False
    for row in range(tables.length(law)):
        has_wave |= int(law[row, KIND]) in tables.WAVES
    return prices.credited(error, sample.floors[noise], sample.precisions[noise], has_wave)


@lean
def _refit(grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, rounds: int, least_gain: float) -> float:
    count = tuning.choose_numbers(grammar, bench, law, tuning.CONSTANTS)
    return tuning.tune(grammar, sample, bench, law, count, rounds, least_gain)


@subroutine
def _likeliest_noise(sample: Sample, bench: Bench, law: Floats2) -> float:
    """Switch to it, and return the error under it."""
    best, least = 0, math.inf
    for noise in range(len(sample.knees)):
        law[0, VALUE] = noise
        error = _variance(sample, law, error_under(sample, bench, noise))
        cost = 0.5 * sample.rows * math.log(error) + sample.noise_prices[noise]
        if cost < least:
            best = noise
            least = cost
    law[0, VALUE] = best
    return error_under(sample, bench, best)


@subroutine
def _offer(grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, grid: Grid) -> None:
    tidying.take_out_of_brackets(grammar, law)
    error = _variance(sample, law, error_of(sample, bench, law))
    note_sizes(bench, law)
    price, constants, nodes = prices.appraise(grammar, law)
    price += sample.noise_prices[int(law[0, VALUE])]
    described = prices.description_length(price, constants, error, sample.spread, sample.rows)
    for row in range(1, tables.length(law)):
        if not 1e-250 < abs(law[row, VALUE]) < 1e250:
            return
    if not (described < math.inf and nodes <= grammar.most_nodes):
        return
    cost = price + prices.CONSTANT * constants
    cell = _cell(grid, law, cost)
    if described < grid.marks[cell, LENGTH] - 0.05:
        tables.copy_rows(law, 0, ROWS, grid.laws[cell], 0)
        grid.marks[cell, ERROR] = error
        grid.marks[cell, PLAIN_ERROR] = error_under(sample, bench, 0)
        grid.marks[cell, COST] = cost
        grid.marks[cell, LENGTH] = described
        grid.marks[cell, IS_NEW] = 1.0


@lean
def _finish(grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, least_gain: float, grid: Grid) -> None:
    """Bring a fitted law to its plainest form, and offer it to its cell; and again with 1 for coefficients near 1."""
    noise = law[0, VALUE]
    error = _likeliest_noise(sample, bench, law)
    if law[0, VALUE] != noise:
        error = _refit(grammar, sample, bench, law, 8, least_gain)
    for _ in range(ROWS):
        note_sizes(bench, law)
        if not (error < math.inf and tidying.prune(sample, bench, law, _variance(sample, law, error))):
            break
        tidying.tidy(bench, law)
        start(sample, bench, law)
        error = _refit(grammar, sample, bench, law, 8, least_gain)
    _offer(grammar, sample, bench, law, grid)
    reach, count = min(0.2, 20 * math.sqrt(error / sample.spread) + 1e-9), 0
    for row in range(1, tables.length(law)):
        one = grammar.radian if tables.gives_angle(grammar, law, row + 1) else 1.0
        if law[row, KIND] == TERM and 0 < abs(abs(law[row, VALUE]) / one - 1) < reach:
            law[row, VALUE] = math.copysign(one, law[row, VALUE])
            count += 1
    if count and error_of(sample, bench, law) < math.inf:
        _refit(grammar, sample, bench, law, 8, least_gain)
        _offer(grammar, sample, bench, law, grid)


@lean
def _raise_child(
    grammar: Grammar, sample: Sample, bench: Bench, law: Floats2, frees_exponents: bool, to_beat: float
) -> bool:
    """Fit a law that has just been changed. Whether it has done well enough to keep."""
    if start(sample, bench, law) == math.inf:
        return False
    tuning.tune(grammar, sample, bench, law, tuning.choose_numbers(grammar, bench, law, tuning.OUTERMOST), 1, 0.0)
    error = _refit(grammar, sample, bench, law, 2 if frees_exponents else 4, _HASTY)
    if frees_exponents:
        count = tuning.choose_numbers(grammar, bench, law, tuning.EXPONENTS)
        error = tuning.tune(grammar, sample, bench, law, count, 4, 1.5 * _HASTY)
        if not error < 4 * to_beat:
            return False
        error = tuning.tune(grammar, sample, bench, law, count, 25, 1.5 * _HASTY)
        if not error < to_beat:
            return False
        may_stay = chance(bench) < 0.3
        # A law that is still wrong leaves a pattern, which is no evidence for an odd exponent.
        variance = _variance(sample, law, error) * (1.0 if may_stay else 1.0 + 10 * chance(bench))
        tuning.round_exponents(grammar, sample, bench, law, count, variance, may_stay)
        if error_of(sample, bench, law) == math.inf:
            return False
        note_sizes(bench, law)
        if tidying.tidy(bench, law):
            start(sample, bench, law)
    elif not error < 4 * to_beat:
        return False
    return _refit(grammar, sample, bench, law, 20, _HASTY) < to_beat


@lean
def _select(bench: Bench, grid: Grid, filled: Ints, count: int) -> int:
    """By a tournament that weighs cost against error anew each time."""
    weight = 0.02 * 15.0 ** chance(bench)
    best, least = 0, math.inf
    for _ in range(1 + int(12 * chance(bench) ** 2 * max(1, count / 40))):
        cell = filled[pick(bench, count)]
        score = math.log(grid.marks[cell, ERROR]) + weight * grid.marks[cell, COST]
        if score < least:
            best = cell
            least = score
    return best


@subroutine
def _to_beat(grid: Grid, cost: float) -> float:
    """Within reach of the best that is as cheap."""
    least = math.inf
    for cell in range(len(grid.marks)):
        # Such a cell is rare, so the processor foresees this branch.
        if (grid.marks[cell, COST] <= cost) & (grid.marks[cell, ERROR] < least):
            least = grid.marks[cell, ERROR]
    return 4 * least


@subroutine
def _list_filled(grid: Grid, filled: Ints) -> int:
    count = 0
    for cell in range(len(filled)):
        filled[count] = cell
        count += grid.marks[cell, LENGTH] < math.inf
    return count


@lean
def _conceive(grammar: Grammar, sample: Sample, bench: Bench, grid: Grid, law: Floats2, filled: Ints) -> float:
    """Make a child's shape. Returns the error that it must beat to be kept, or 0 if it is no law."""
    count, leniency = _list_filled(grid, filled), 1.0
    if count:
        tables.copy_rows(grid.laws[_select(bench, grid, filled, count)], 0, ROWS, law, 0)
        mate = grid.laws[_select(bench, grid, filled, count)]
        change(grammar, bench, law, mate)
        while chance(bench) < 0.35:
            change(grammar, bench, law, mate)
        noise = pick(bench, len(sample.knees))
        if chance(bench) < 0.2 and noise != law[0, VALUE]:
            law[0, VALUE] = noise
            leniency = 10.0
        tidying.tidy(bench, law)
    else:
        tables.clear_from(law, 0)
        law[0, KIND] = tables.BRACKET
        law[0, PARENT] = -1
        tables.append(law, TERM, 0, 1.0)
    price, constants, size = prices.appraise(grammar, law)
    if price == math.inf or constants >= sample.rows or size > grammar.most_nodes + 10:
        return 0.0
    return leniency * _to_beat(grid, price + prices.CONSTANT * constants - 8)


@lean
def _settle_in(grammar: Grammar, sample: Sample, bench: Bench, law: Floats2) -> bool:
    """Fit a law that comes with its numbers. Whether it has a value on every row."""
    if error_of(sample, bench, law) == math.inf:
        return False
    note_sizes(bench, law)
    if tidying.tidy(bench, law):
        start(sample, bench, law)
    return _refit(grammar, sample, bench, law, 12, _THOROUGH) < math.inf


@kernel
def breed(
    given_grammar: Grammar,
    given_sample: Sample,
    given_grid: Grid,
    immigrants: Floats3,
    tuned_share: float,
    key: int,
    first: int,
    stop: int,
) -> int:
    """Offer the grid some laws from elsewhere, and then children. Returns the nodes worked out on each row.

    Children are born one by one, so each can be the next one's parent.
    """
    own_bench, filled = new_bench(given_sample), np.empty(len(given_grid.laws), np.int64)
    grammar, sample = reference(given_grammar), reference(given_sample)
    bench, grid = reference(own_bench), reference(given_grid)
    law = np.zeros((ROWS, POWERS + len(sample.columns)))
    for child in range(first - len(immigrants), stop):
        bench.counters[KEY] = derive(key, child)
        bench.counters[DRAWN] = bench.counters[PASSES] = 0
        if child < first:
            tables.copy_rows(immigrants[first - child - 1], 0, ROWS, law, 0)
            is_kept = _settle_in(grammar, sample, bench, law)
        else:
            to_beat = _conceive(grammar, sample, bench, grid, law, filled)
            is_kept = to_beat > 0 and _raise_child(grammar, sample, bench, law, chance(bench) < tuned_share, to_beat)
        if is_kept:
            _finish(grammar, sample, bench, law, _THOROUGH if child < first else _HASTY, grid)
        bench.counters[NODES] += prices.appraise(grammar, law)[2] * bench.counters[PASSES]
    return int(own_bench.counters[NODES])
