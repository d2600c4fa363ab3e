"""The standard test functions. Each has its least value, 0, where every coordinate is as `optimum` says."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import kernel, lean


class Standard(NamedTuple):
    title: str
    bound: float
    optimum: tuple[float, ...] = (0.0,)


FUNCTIONS = {
    "rastrigin": Standard("Rastrigin", 5.12),
    "ackley": Standard("Ackley", 32.768),
    "griewank": Standard("Griewank", 600.0),
    "sphere": Standard("Sphere", 5.12),
    "rosenbrock": Standard("Rosenbrock", 2.048, (1.0,)),
    "schwefel": Standard("Schwefel", 500.0, (420.968746359982,)),
    "himmelblau": Standard("Himmelblau", 5.0, (3.0, 2.0)),
}
_RASTRIGIN, _ACKLEY, _GRIEWANK, _SPHERE, _ROSENBROCK, _SCHWEFEL = range(6)
_SINE_TERMS = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(11)))
_CHUNK = 2048


@lean
def _ripple(x: float) -> float:
    """sin(πx)², by a series that, unlike the library's sine, is computed for many numbers at once."""
    x -= float(np.rint(x))
    square, sine = x * x, 0.0
    for term in _SINE_TERMS:
        sine = sine * square + term
    return sine * sine * square


@lean
def _value(function: int, x: Floats, ripples: Floats) -> float:
    count, total, other = len(x), 0.0, 0.0
    if function <= _SPHERE:
        product = 1.0
        for axis in range(count):
            total, other = total + x[axis] * x[axis], other + ripples[axis]
        for axis in range(count if function == _GRIEWANK else 0):
            product *= math.cos(x[axis] / math.sqrt(axis + 1))
        if function == _ACKLEY:
            return -20 * math.expm1(-0.2 * math.sqrt(total / count)) - math.e * math.expm1(-2 * other / count)
        return total / 4000 + (1 - product) if function == _GRIEWANK else total + 20 * other
    for axis in range(count):
        here, onward = x[axis], x[min(axis + 1, count - 1)]
        if function == _ROSENBROCK:
            total += 100 * (onward - here * here) ** 2 + (1 - here) ** 2 if axis < max(count - 1, 1) else 0.0
        elif function == _SCHWEFEL:
            total += max(418.9828872724338 - here * math.sin(math.sqrt(abs(here))), 0.0)
        elif axis % 2 == 0:
            onward = onward if axis + 1 < count else 2.0
            total += (here * here + onward - 11) ** 2 + (here + onward * onward - 7) ** 2
    return total


@kernel
def evaluate(
    start: int, stop: int, function: int, vectors: Floats2, bound: float, shift: Floats, scores: Floats
) -> None:
    """`vectors` run from -1 to 1."""
    count = vectors.shape[1]
    rows = max(1, min(_CHUNK // count, stop - start))
    places, ripples = np.empty(rows * count), np.zeros(rows * count)
    for first in range(start, stop, rows):
        taken = min(rows, stop - first)
        for row in range(taken):
            place = places[row * count : (row + 1) * count]
            for axis in range(count):
                place[axis] = vectors[first + row, axis] * bound - shift[axis]
        for index in range(taken * count if function <= _ACKLEY else 0):
            ripples[index] = _ripple(places[index])
        for row in range(taken):
            own = slice(row * count, (row + 1) * count)
            scores[first + row] = _value(function, places[own], ripples[own])
