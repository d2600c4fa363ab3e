"""Sorting birds into a tree of boxes, anew at every step.

Birds are ordered along a Hilbert curve, which keeps near birds near in the order. Each run of eight is a leaf, and each
eight boxes have a parent. Crowded cells of the curve are sorted again at their own scale, so a knot gets as good a tree
as open sky. The order affects only speed: the search in `neighbours` is exact for any order.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2, Ints
from lab.core.machine.kernels import kernel, lean
from lab.core.machine.lane_math import cos, sin
from lab.core.machine.lanes import LANES, aligned_zeros, load, padded, prefetch, store
from lab.core.threads import spread

NOBODY = 2**63 - 1
# Birds lie in memory by number and are visited by slot, so they are fetched this far ahead.
BIRDS_AHEAD = 64
_MAX_BITS = 8
_CROWDED = 12


class Tree(NamedTuple):
    """Node 0 is the root, and node n has the children 8n + 1 to 8n + 8.

    A slot is a position along the curve. Birds are copied out by slot, so that neighbours are close in memory too.
    """

    slots: Indices  # each bird's slot
    birds: Ints  # each slot's bird, padded with NOBODY
    x: Floats
    y: Floats
    heading: Floats
    east: Floats  # the heading's cosine
    south: Floats  # and its sine
    boxes: Floats2  # four rows: left, right, top and bottom
    lowest: Ints  # the lowest bird number under each node; NOBODY if it is empty
    first_leaf: int
    width: float
    height: float


def _hilbert_curve(bits: int) -> Indices2:
    """Each cell's position along the curve."""
    curve = np.zeros((1, 1), np.int32)
    for _ in range(bits):
        quarter = curve.size
        curve = np.block([[curve.T, 4 * quarter - 1 - curve.T[:, ::-1]], [curve + quarter, curve + 2 * quarter]])
    return np.ascontiguousarray(curve)


_CURVE = _hilbert_curve(_MAX_BITS)


@lean
def _bits_for(count: int) -> int:
    """Bits per axis that give a cell for every bird or two."""
    bits = 1
    while bits < _MAX_BITS and 2 << 2 * bits < count:
        bits += 1
    return bits


@lean
def _cell(curve: Indices2, across: float, down: float, bits: int) -> int:
    last = (1 << _MAX_BITS) - 1
    position: int = curve[np.uintp(min(int(down * (last + 1)), last)), np.uintp(min(int(across * (last + 1)), last))]
    return position >> 2 * (_MAX_BITS - bits)


@lean
def _count_cells(cells: Indices, bits: int, starts: Indices) -> None:
    """The first half of a counting sort: where each cell's birds begin."""
    starts[: (1 << 2 * bits) + 1] = 0
    for index in range(len(cells)):
        starts[np.uintp(cells[index] + 1)] += 1
    for cell in range(1 << 2 * bits):
        starts[cell + 1] += starts[cell]


@kernel
def _locate(start: int, stop: int, places: Floats2, tree: Tree, curve: Indices2, cells: Indices) -> None:
    bits = _bits_for(len(places))
    for bird in range(start, stop):
        cells[bird] = _cell(curve, places[bird, 0] * (1 / tree.width), places[bird, 1] * (1 / tree.height), bits)


@kernel
def _sort(cells: Indices, tree: Tree, ends: Indices) -> int:
    bits = _bits_for(len(cells))
    _count_cells(cells, bits, ends)
    for bird in range(len(cells)):
        cell = np.uintp(cells[bird])
        tree.birds[np.uintp(ends[cell])], tree.slots[bird] = bird, ends[cell]
        ends[cell] += 1
    return 1 << 2 * bits


@kernel
def _refine(start: int, stop: int, places: Floats2, tree: Tree, ends: Indices, curve: Indices2) -> None:
    """Sort each crowded cell within its own bounding square, and its crowded cells in turn."""
    begin = ends[start - 1] if start else 0
    room = ends[stop - 1] - begin
    pending = np.empty((room // _CROWDED + 1, 2), np.int64)
    waiting = 0
    for cell in range(start, stop):
        if ends[cell] - begin > _CROWDED:
            pending[waiting, 0], pending[waiting, 1] = begin, ends[cell]
            waiting += 1
        begin = ends[cell]
    cells, unsorted = np.empty(room, np.int32), np.empty(room, np.int64)
    starts = np.empty((1 << 2 * _bits_for(room)) + 1, np.int32)
    while waiting:
        waiting -= 1
        first, count = pending[waiting, 0], pending[waiting, 1] - pending[waiting, 0]
        left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
        for index in range(count):
            coming = tree.birds[max(first + index - BIRDS_AHEAD, 0)]  # cells are taken from last to first
            prefetch(places, 3 * coming + 1)
            prefetch(tree.slots, coming)
            bird = unsorted[index] = tree.birds[first + index]
            left, right = min(left, places[bird, 0]), max(right, places[bird, 0])
            top, bottom = min(top, places[bird, 1]), max(bottom, places[bird, 1])
        side = max(right - left, bottom - top)
        if side == 0:
            continue  # They stay in order of number, which is the order in which ties are won.
        bits = _bits_for(count)
        for index in range(count):
            bird = unsorted[index]
            cells[index] = _cell(curve, (places[bird, 0] - left) / side, (places[bird, 1] - top) / side, bits)
        _count_cells(cells[:count], bits, starts)
        for cell in range(1 << 2 * bits):
            if starts[cell + 1] - starts[cell] > _CROWDED:
                pending[waiting, 0], pending[waiting, 1] = first + starts[cell], first + starts[cell + 1]
                waiting += 1
        for index in range(count):
            slot = first + starts[cells[index]]
            tree.birds[slot], tree.slots[unsorted[index]] = unsorted[index], slot
            starts[cells[index]] += 1


@lean
def _set_box(tree: Tree, node: int, left: float, right: float, top: float, bottom: float, lowest: int) -> None:
    tree.boxes[0, node], tree.boxes[1, node], tree.boxes[2, node], tree.boxes[3, node] = left, right, top, bottom
    tree.lowest[node] = lowest


@kernel
def _fill_leaves(start: int, stop: int, places: Floats2, tree: Tree) -> None:
    for leaf in range(start, stop):
        left, right, top, bottom, lowest = np.inf, -np.inf, np.inf, -np.inf, NOBODY
        for slot in range(leaf * LANES, (leaf + 1) * LANES):
            prefetch(places, 3 * tree.birds[min(slot + BIRDS_AHEAD, len(places) - 1)] + 1)
            bird = tree.birds[min(slot, len(places) - 1)]
            x, y = places[np.uintp(bird), 0], places[np.uintp(bird), 1]
            tree.x[slot], tree.y[slot], tree.heading[slot] = x, y, places[np.uintp(bird), 2]
            left, right, top, bottom, lowest = (
                min(left, x),
                max(right, x),
                min(top, y),
                max(bottom, y),
                min(lowest, bird),
            )
        _set_box(tree, tree.first_leaf + leaf, left, right, top, bottom, lowest)
    for leaf in range(start, stop):
        heading = load(tree.heading, leaf * LANES)
        store(tree.east, leaf * LANES, cos(heading))
        store(tree.south, leaf * LANES, sin(heading))


@kernel
def _fill_branches(tree: Tree) -> None:
    for node in range(tree.first_leaf - 1, -1, -1):
        left, right, top, bottom, lowest = np.inf, -np.inf, np.inf, -np.inf, NOBODY
        for child in range(8 * node + 1, 8 * node + 9):
            if tree.lowest[child] == NOBODY:
                break
            left, right = min(left, tree.boxes[0, child]), max(right, tree.boxes[1, child])
            top, bottom = min(top, tree.boxes[2, child]), max(bottom, tree.boxes[3, child])
            lowest = min(lowest, tree.lowest[child])
        if lowest != NOBODY:
            _set_box(tree, node, left, right, top, bottom, lowest)


class TreeBuilder:
    """Holds the memory for one flock's tree."""

    def __init__(self, count: int, width: float, height: float) -> None:
        slots = padded(count)
        self.leaves = slots // LANES
        first_leaf = 0
        while 7 * first_leaf + 1 < self.leaves:
            first_leaf = 8 * first_leaf + 1
        nodes = 8 * first_leaf + 1
        x, y, heading, east, south = aligned_zeros(5, slots)
        members = np.zeros(count, np.int32), np.full(slots, NOBODY), x, y, heading, east, south
        self.tree = Tree(*members, np.zeros((4, nodes)), np.full(nodes, NOBODY), first_leaf, width, height)
        self._cells = np.empty(count, np.int32)
        self._ends = np.empty(_CURVE.size + 1, np.int32)

    def build(self, places: Floats2) -> Tree:
        """`places` has a row for each bird, of x, y and heading."""
        tree, count = self.tree, len(places)
        spread(_locate, range(count), 4, places, tree, _CURVE, self._cells)
        cells = _sort(self._cells, tree, self._ends)
        spread(_refine, range(cells), count / cells, places, tree, self._ends, _CURVE)
        spread(_fill_leaves, range(self.leaves), 40, places, tree)
        _fill_branches(tree)
        return tree
