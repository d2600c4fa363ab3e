"""The RBF network. Its parameter vector is input weights, then each unit's width and centre, then output weights."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.kernels import inlined, kernel
from lab.core.lane_math import LANE_NUMBERS, aligned, decay, total
from lab.core.lanes import LANES, Lanes, load, multiply_add, padded, repeat, store, where
from lab.core.threads import sliced, spread

_LEAST_WIDTH_SQUARED = 1e-24


class Shape(NamedTuple):
    inputs: int
    units: int
    outputs: int

    @property
    def parameters(self) -> int:
        return (2 * self.inputs + 1) * self.units + (self.units + 1) * self.outputs


class Examples(NamedTuple):
    """Rows in blocks of eight, as `blocked` lays them out."""

    inputs: Floats2
    targets: Floats2
    rows: int


def blocked(table: Floats2) -> Floats2:
    """A row for each eight rows of the table, holding one column's eight values after another."""
    whole = np.zeros((padded(len(table)), table.shape[1]))
    whole[: len(table)] = table
    return np.ascontiguousarray(whole.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1)).reshape(
        len(whole) // LANES, -1
    )


@inlined
def _activate(shape: Shape, vector: Floats, inputs: Floats2, first: int, blocks: int, hidden: Floats) -> None:
    """Every unit's response to some blocks of rows."""
    for unit in range(shape.units):
        weights, width = unit * shape.inputs, shape.inputs * shape.units + unit * (shape.inputs + 1)
        steepness = 0.5 / max(vector[width] ** 2, _LEAST_WIDTH_SQUARED)
        for block in range(blocks):
            squared = repeat(0.0)
            for column in range(shape.inputs):
                values = load(inputs, ((first + block) * shape.inputs + column) * LANES)
                offset = multiply_add(values, vector[np.uintp(weights + column)], -vector[np.uintp(width + 1 + column)])
                squared = multiply_add(offset, offset, squared)
            store(hidden, (block * shape.units + unit) * LANES, squared * steepness)
    # A pass of its own lets the processor overlap the long chains of several exponentials.
    for item in range(blocks * shape.units):
        store(hidden, item * LANES, decay(load(hidden, item * LANES)))


@inlined
def _output(shape: Shape, vector: Floats, hidden: Floats, block: int, output: int) -> Lanes:
    weights = (2 * shape.inputs + 1) * shape.units + output * (shape.units + 1)
    value = repeat(vector[np.uintp(weights + shape.units)])
    for unit in range(shape.units):
        value = multiply_add(
            load(hidden, (block * shape.units + unit) * LANES), vector[np.uintp(weights + unit)], value
        )
    return value


# Rows are taken this many blocks at a time, so that their activations stay in the nearest cache.
_BLOCKS = 32


@kernel
def _score(start: int, stop: int, shape: Shape, vectors: Floats2, examples: Examples, scores: Floats) -> None:
    hidden = aligned(np.empty((_BLOCKS * shape.units + 1) * LANES))
    for index in range(start, stop):
        vector, errors = vectors[index], repeat(0.0)
        for first in range(0, len(examples.inputs), _BLOCKS):
            blocks = min(_BLOCKS, len(examples.inputs) - first)
            _activate(shape, vector, examples.inputs, first, blocks, hidden)
            for block in range(blocks):
                squares = repeat(0.0)
                for output in range(shape.outputs):
                    target = load(examples.targets, ((first + block) * shape.outputs + output) * LANES)
                    error = _output(shape, vector, hidden, block, output) - target
                    squares = multiply_add(error, error, squares)
                errors += where(load(LANE_NUMBERS, 0) < examples.rows - (first + block) * LANES, squares, 0.0)
        scores[index] = total(errors) / (examples.rows * shape.outputs)


@kernel
def _respond(start: int, stop: int, shape: Shape, vector: Floats, inputs: Floats2, outputs: Floats2) -> None:
    hidden = aligned(np.empty((_BLOCKS * shape.units + 1) * LANES))
    for first in range(start, stop, _BLOCKS):
        blocks = min(_BLOCKS, stop - first)
        _activate(shape, vector, inputs, first, blocks, hidden)
        for block in range(blocks):
            for output in range(shape.outputs):
                position = output * outputs.shape[1] + (first + block) * LANES
                store(outputs, position, _output(shape, vector, hidden, block, output))


def _block_cost(shape: Shape) -> float:
    return shape.units * (3 + (shape.inputs + shape.outputs) / 2)


def score(shape: Shape, vectors: Floats2, examples: Examples, scores: Floats) -> Iterator[None]:
    """Fill `scores` with each vector's mean squared error over all rows and outputs."""
    return sliced(_score, len(vectors), len(examples.inputs) * _block_cost(shape), shape, vectors, examples, scores)


def respond(shape: Shape, vector: Floats, inputs: Floats2, rows: int) -> Floats2:
    """The network's outputs for blocked inputs, as [output][row]."""
    outputs = np.empty((shape.outputs, len(inputs) * LANES))
    spread(_respond, range(len(inputs)), _block_cost(shape), shape, vector, inputs, outputs)
    return outputs[:, :rows]
