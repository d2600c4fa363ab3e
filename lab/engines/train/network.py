"""The RBF network. Its parameter vector is input weights, then each unit's width and centre, then output weights."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import inlined, kernel
from lab.core.machine.lane_math import LANE_NUMBERS, aligned, half_power, total
from lab.core.machine.lanes import LANES, Lanes, aligned_zeros, load, multiply_add, repeat, store, where
from lab.core.threads import sliced, spread

_LEAST_WIDTH = 1e-12
_SLICE_NANOSECONDS = 2e7
# Rows are taken four lanes' worth at a time, which gives the processor four independent chains to overlap.
_BLOCK = 4 * LANES
Block = tuple[Lanes, Lanes, Lanes, Lanes]


class Shape(NamedTuple):
    inputs: int
    units: int
    outputs: int

    @classmethod
    def fitting(cls, inputs: int, parameters: int, outputs: int) -> "Shape":
        """With as many units as so many parameters allow."""
        return cls(inputs, (parameters - outputs) // (2 * inputs + 1 + outputs), outputs)

    @property
    def parameters(self) -> int:
        return (2 * self.inputs + 1) * self.units + (self.units + 1) * self.outputs


class Examples(NamedTuple):
    """Rows as `blocked` lays them out. With `misses`, the score is the share on the wrong side of a half."""

    inputs: Floats2
    targets: Floats2
    rows: int
    misses: bool = False


def blocked(table: Floats2) -> Floats2:
    """A row for each block of the table's rows, holding one column's values after another."""
    blocks = -(-len(table) // _BLOCK)
    whole = np.zeros((blocks * _BLOCK, table.shape[1]))
    whole[: len(table)] = table
    result = aligned_zeros(blocks, table.shape[1], _BLOCK)
    result[...] = whole.reshape(blocks, _BLOCK, -1).transpose(0, 2, 1)
    return result.reshape(blocks, -1)


@inlined
def _load_block(array: Floats | Floats2, index: int) -> Block:
    at = index * _BLOCK
    return load(array, at), load(array, at + LANES), load(array, at + 2 * LANES), load(array, at + 3 * LANES)


@inlined
def _store_block(array: Floats | Floats2, index: int, block: Block) -> None:
    for part, values in enumerate(block):
        store(array, index * _BLOCK + part * LANES, values)


@inlined
def _filled(value: float) -> Block:
    return repeat(value), repeat(value), repeat(value), repeat(value)


@inlined
def _multiply_add(a: Block, b: Block, c: Block) -> Block:
    first, second = multiply_add(a[0], b[0], c[0]), multiply_add(a[1], b[1], c[1])
    return first, second, multiply_add(a[2], b[2], c[2]), multiply_add(a[3], b[3], c[3])


@inlined
def _scale_units(shape: Shape, vector: Floats, lines: Floats2) -> None:
    """A slope and an offset for each unit and input, such that a unit's response is 2 ** -(sum of their squares)."""
    for unit in range(shape.units):
        width = shape.inputs * shape.units + unit * (shape.inputs + 1)
        scale = math.sqrt(0.5 / math.log(2)) / max(abs(vector[width]), _LEAST_WIDTH)
        for column in range(shape.inputs):
            line = unit * shape.inputs + column
            lines[line, 0], lines[line, 1] = vector[line] * scale, -vector[width + 1 + column] * scale


@inlined
def _activate(shape: Shape, lines: Floats2, inputs: Floats2, block: int, hidden: Floats) -> None:
    for unit in range(shape.units):
        squares = _filled(0.0)
        for column in range(shape.inputs):
            line = np.uintp(unit * shape.inputs + column)
            values = _load_block(inputs, block * shape.inputs + column)
            offsets = _multiply_add(values, _filled(lines[line, 0]), _filled(lines[line, 1]))
            squares = _multiply_add(offsets, offsets, squares)
        a, b, c, d = squares
        _store_block(hidden, unit, (half_power(a), half_power(b), half_power(c), half_power(d)))


@inlined
def _output(shape: Shape, vector: Floats, hidden: Floats, output: int) -> Block:
    weights = (2 * shape.inputs + 1) * shape.units + output * (shape.units + 1)
    values = _filled(vector[np.uintp(weights + shape.units)])
    for unit in range(shape.units):
        values = _multiply_add(_load_block(hidden, unit), _filled(vector[np.uintp(weights + unit)]), values)
    return values


@inlined
def _miss(error: Lanes, target: Lanes) -> Lanes:
    answer = where(repeat(0.5) < error + target, repeat(1.0), 0.0) - target
    return answer * answer


@inlined
def _misses(errors: Block, targets: Block) -> Block:
    first, second = _miss(errors[0], targets[0]), _miss(errors[1], targets[1])
    return first, second, _miss(errors[2], targets[2]), _miss(errors[3], targets[3])


@kernel
def _score(start: int, stop: int, shape: Shape, vectors: Floats2, examples: Examples, scores: Floats) -> None:
    hidden, lines = aligned(np.empty(shape.units * _BLOCK + LANES)), np.empty((shape.units * shape.inputs, 2))
    for index in range(start, stop):
        vector, errors = vectors[index], repeat(0.0)
        _scale_units(shape, vector, lines)
        for block in range(len(examples.inputs)):
            _activate(shape, lines, examples.inputs, block, hidden)
            squares = _filled(0.0)
            for output in range(shape.outputs):
                targets = _load_block(examples.targets, block * shape.outputs + output)
                error = _multiply_add(targets, _filled(-1.0), _output(shape, vector, hidden, output))
                squares = _misses(error, targets) if examples.misses else _multiply_add(error, error, squares)
            for part, values in enumerate(squares):
                errors += where(load(LANE_NUMBERS, 0) < examples.rows - block * _BLOCK - part * LANES, values, 0.0)
        scores[index] = total(errors) / (examples.rows * shape.outputs)


@kernel
def _respond(start: int, stop: int, shape: Shape, vector: Floats, inputs: Floats2, outputs: Floats2) -> None:
    hidden, lines = aligned(np.empty(shape.units * _BLOCK + LANES)), np.empty((shape.units * shape.inputs, 2))
    _scale_units(shape, vector, lines)
    for block in range(start, stop):
        _activate(shape, lines, inputs, block, hidden)
        for output in range(shape.outputs):
            _store_block(outputs, output * len(inputs) + block, _output(shape, vector, hidden, output))


def _block_cost(shape: Shape) -> float:
    return shape.units * (8 + shape.inputs + shape.outputs)


def cost(shape: Shape, rows: int) -> float:
    """Of scoring one vector, roughly, in nanoseconds."""
    return math.ceil(rows / _BLOCK) * _block_cost(shape)


def score(shape: Shape, vectors: Floats2, examples: Examples, scores: Floats) -> Iterator[None]:
    """Fill `scores` with each vector's mean squared error over all rows and outputs."""
    return sliced(_score, len(vectors), cost(shape, examples.rows), shape, vectors, examples, scores)


def respond(shape: Shape, vector: Floats, inputs: Floats2, rows: int) -> Floats2:
    """The network's outputs for blocked inputs, as [output][row]."""
    outputs = np.empty((shape.outputs, len(inputs) * _BLOCK))
    spread(_respond, range(len(inputs)), _block_cost(shape), shape, vector, inputs, outputs)
    return outputs[:, :rows]


def respond_in_slices(shape: Shape, vector: Floats, rows: Floats2) -> Generator[None, None, Floats2]:
    """`respond`, for plain rows."""
    outputs = np.empty((shape.outputs, len(rows)))
    size = _BLOCK * math.ceil(_SLICE_NANOSECONDS / _block_cost(shape))
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        outputs[:, start : start + size] = respond(shape, vector, blocked(part), len(part))
        yield
    return outputs
