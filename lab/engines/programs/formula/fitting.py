"""Scoring formulas, and fitting their numbers to the data.

The terms that a tree adds up at its root each get a coefficient by least squares, so evolution has to find only their
shapes. Constants within terms are moved by Levenberg and Marquardt's method.
"""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3, Ints, Ints2
from lab.core.machine.kernels import inlined, kernel, lean, subroutine
from lab.core.machine.lane_math import total
from lab.core.machine.lanes import LANES, load, multiply_add, repeat
from lab.core.streams import uniform
from lab.engines.programs.interpreter import ADD, DIVIDE, EXP, MULTIPLY, ROOT, SUBTRACT, Desk, new_desk, work_out
from lab.search.trees import CONSTANT, end_of

# What the sum of terms stands for: y itself, its logarithm, its reciprocal or its square.
PLAIN, LOGARITHM, RECIPROCAL, SQUARED = range(4)
MOST_TERMS, _MOST_CONSTANTS = 9, 14
# The nodes that coefficients and an outer function can add to a tree.
TRIMMINGS = 2 * MOST_TERMS + 6


class Sample(NamedTuple):
    """Rows are padded to whole lanes. `weights` are 0 there, and `target` is already multiplied by them."""

    columns: Floats2
    target: Floats
    weights: Floats
    arities: Ints
    protected: bool


class _Bench(NamedTuple):
    desk: Desk
    terms: Floats2  # made orthogonal; the first is the intercept
    triangle: Floats2
    coefficients: Floats
    spans: Ints2
    residuals: Floats
    slopes: Floats2  # a row for each constant, and one for the residuals that they were taken at
    system: Floats2
    constants: Ints
    saved: Floats


@inlined
def _new_bench(sample: Sample, width: int) -> _Bench:
    rows, terms, constants = len(sample.target), MOST_TERMS + 1, _MOST_CONSTANTS + 1
    return _Bench(
        new_desk(sample.columns, sample.arities, width, sample.protected),
        np.empty((terms, rows)),
        np.empty((terms, terms)),
        np.empty(terms),
        np.empty((terms + 1, 2), np.int64),
        np.empty(rows),
        np.empty((constants, rows)),
        np.empty((constants, constants)),
        np.empty(constants, np.int64),
        np.empty(constants),
    )


@lean
def _dot(a: Floats, b: Floats) -> float:
    sums = repeat(0.0)
    for block in range(len(a) // LANES):
        sums = multiply_add(load(a, block * LANES), load(b, block * LANES), sums)
    return total(sums)


@lean
def _take_away(values: Floats, amount: float, part: Floats) -> None:
    for row in range(len(values)):
        values[row] -= amount * part[row]


@subroutine
def _error(sample: Sample, bench: _Bench, tree: Floats2, by_terms: bool) -> float:
    """The sum of squared residuals, or infinity. `by_terms` leaves the terms' spans and coefficients on the bench."""
    size, residuals, weights = end_of(tree[0], sample.arities, 0), bench.residuals, sample.weights
    for row in range(len(residuals)):
        residuals[row] = sample.target[row]
    node = count = 0
    while by_terms and node < size:
        if count and ADD <= tree[0, node] <= SUBTRACT:
            node += 1
            continue
        if count > MOST_TERMS:
            return math.inf
        term, end = bench.terms[count], end_of(tree[0], sample.arities, node) if count else 0
        values = bench.desk.slots[work_out(bench.desk, tree, node, end)] if count else weights
        for row in range(len(term)):
            term[row] = values[row] * weights[row] if count else weights[row]
        whole = _dot(term, term)
        if not whole < 1e250:
            return math.inf
        for earlier in range(count):
            share = _dot(term, bench.terms[earlier]) * bench.triangle[earlier, earlier]
            bench.triangle[earlier, count] = share
            _take_away(term, share, bench.terms[earlier])
        # A term that the others nearly make up would only fit rounding errors.
        left = _dot(term, term)
        bench.triangle[count, count] = 1 / left if left > 1e-14 * whole + 1e-250 else 0.0
        bench.coefficients[count] = _dot(residuals, term) * bench.triangle[count, count]
        _take_away(residuals, bench.coefficients[count], term)
        bench.spans[count, 0], bench.spans[count, 1], node, count = node, end, end, count + 1
    bench.spans[-1, 0] = count
    if not by_terms:
        values = bench.desk.slots[work_out(bench.desk, tree, 0, size)]
        for row in range(len(residuals)):
            residuals[row] -= values[row] * weights[row]
    error = _dot(residuals, residuals)
    return error if error < math.inf else math.inf


@lean
def _solve(system: Floats2, count: int) -> None:
    """By elimination. The right-hand side, and then the solution, is the last column."""
    for pivot in range(count):
        for row in range(count):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            for column in range(pivot, count):
                system[row, column] -= factor * system[pivot, column]
            system[row, -1] -= factor * system[pivot, -1]
    for row in range(count):
        system[row, -1] /= system[row, row]


@subroutine
def _tune(sample: Sample, bench: _Bench, tree: Floats2, by_terms: bool, rounds: int) -> float:
    """Move the tree's constants downhill, and return its error."""
    count, slopes, base, damping = 0, bench.slopes, bench.slopes[_MOST_CONSTANTS], 1e-4
    for node in range(end_of(tree[0], sample.arities, 0)):
        if tree[0, node] == CONSTANT and count < _MOST_CONSTANTS:
            bench.constants[count], count = node, count + 1
    error = _error(sample, bench, tree, by_terms)
    for _ in range(rounds if count and 0 < error < math.inf else 0):
        for row in range(len(base)):
            base[row] = bench.residuals[row]
        for index in range(count):
            node = bench.constants[index]
            bench.saved[index], nudge = tree[1, node], 1e-7 * (abs(tree[1, node]) + 1e-6)
            tree[1, node] += nudge
            is_finite = _error(sample, bench, tree, by_terms) < math.inf
            tree[1, node] = bench.saved[index]
            for row in range(len(base)):
                slopes[index, row] = (base[row] - bench.residuals[row]) / nudge
            # One that changes nothing, such as a term's own factor, must not be moved by noise.
            if not (is_finite and _dot(slopes[index], slopes[index]) * nudge**2 > 1e-22 * error):
                for row in range(len(base)):
                    slopes[index, row] = 0.0
        before = error
        for _ in range(4):
            for index in range(count):
                for other in range(index + 1):
                    bench.system[index, other] = bench.system[other, index] = _dot(slopes[index], slopes[other])
                bench.system[index, index] = bench.system[index, index] * (1 + damping) + 1e-290
                bench.system[index, -1] = _dot(slopes[index], base)
            _solve(bench.system, count)
            for index in range(count):
                moved = bench.saved[index] + bench.system[index, -1]
                tree[1, bench.constants[index]] = moved if abs(moved) < 1e100 else bench.saved[index]
            error = _error(sample, bench, tree, by_terms)
            damping *= 0.03 if error < before else 30.0
            if error < before:
                break
        if not error < before:
            for index in range(count):
                tree[1, bench.constants[index]] = bench.saved[index]
            return before
        if error > 0.97 * before:
            break
    return error


@kernel
def judge(
    start: int, stop: int, sample: Sample, by_terms: bool, tuned_share: float, key: int, trees: Floats3, errors: Floats
) -> None:
    """Each tree's sum of squared residuals. A share of them have their constants tuned first, in place."""
    bench = _new_bench(sample, trees.shape[2])
    for member in range(start, stop):
        errors[member] = _tune(sample, bench, trees[member], by_terms, 6 * (uniform(key, member) < tuned_share))


@lean
def _put(tree: Floats2, node: int, symbol: int, value: float) -> int:
    tree[0, node], tree[1, node] = symbol, value
    return node + 1


@lean
def _complete(
    bench: _Bench, tree: Floats2, outer: int, sign: float, least: float, with_intercept: bool, whole: Floats2
) -> int:
    """Write the tree out with the coefficients on the bench, but not the terms that add less than `least`."""
    count, coefficients, kept, node = bench.spans[-1, 0], bench.coefficients, 0, 0
    for term in range(count - 1, -1, -1):
        if term and coefficients[term] ** 2 <= least * bench.triangle[term, term]:
            coefficients[term] = 0.0
        for earlier in range(term):
            coefficients[earlier] -= bench.triangle[earlier, term] * coefficients[term]
    if not with_intercept or coefficients[0] ** 2 <= least * bench.triangle[0, 0]:
        coefficients[0] = 0.0
    for term in range(count):
        kept += coefficients[term] != 0
    if outer == RECIPROCAL or (outer != PLAIN and sign < 0):
        node = _put(whole, _put(whole, node, DIVIDE if outer == RECIPROCAL else MULTIPLY, 0.0), CONSTANT, sign)
    if outer & 1:
        node = _put(whole, node, EXP if outer == LOGARITHM else ROOT, 0.0)
    node = node if kept else _put(whole, node, CONSTANT, 0.0)
    for term in range(count - 1, -1, -1):
        if coefficients[term] != 0:
            kept -= 1
            node = _put(whole, node, ADD, 0.0) if kept else node
            node = _put(whole, _put(whole, node, MULTIPLY, 0.0) if term else node, CONSTANT, coefficients[term])
            for index in range(bench.spans[term, 0], bench.spans[term, 1]):
                node = _put(whole, node, int(tree[0, index]), tree[1, index])
    for rest in range(node, whole.shape[1]):
        _put(whole, rest, CONSTANT, 0.0)
    return node


@kernel
def harvest(
    own: Sample, plain: Sample, outer: int, sign: float, trees: Floats3, front: Floats3, front_errors: Floats
) -> None:
    """Make whole formulas of an island's trees, and put each on the front, by size, if none as small does as well."""
    bench, plain_bench = _new_bench(own, trees.shape[2]), _new_bench(plain, front.shape[2])
    whole, least = np.empty((2, front.shape[2])), 1e-24 * _dot(own.target, own.target)
    for member in range(len(trees)):
        for with_intercept in (True, False):
            if _error(own, bench, trees[member], True) == math.inf:
                continue
            size = _complete(bench, trees[member], outer, sign, least, with_intercept, whole)
            to_beat = front_errors[: size + 1].min()
            error = _error(plain, plain_bench, whole, False)
            error = _tune(plain, plain_bench, whole, False, 12) if error < 20 * to_beat else error
            if error < 0.999 * to_beat and np.isfinite(whole).all():
                front_errors[size] = error
                for node in range(whole.shape[1]):
                    _put(front[size], node, int(whole[0, node]), whole[1, node])
