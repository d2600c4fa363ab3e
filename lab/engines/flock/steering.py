"""Flying and the three steering rules. A flock is an array with a row of x, y and heading for each bird."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.kernels import inlined, kernel
from lab.core.lane_math import LANE_NUMBERS, aligned, bearing, cos, sin, total, wrap
from lab.core.lanes import LANES, Lanes, floor, gather, greatest, lane, least, load, prefetch, repeat, store, where
from lab.engines.flock.neighbours import NUMBER, STACK_SIZE, find_nearest
from lab.engines.flock.tree import NOBODY, Tree

# Order is measured over this many nearest birds, however many a bird heeds.
ORDER_NEIGHBOURS = 5
_LEAVES_AHEAD = 8
Vector = tuple[Lanes, Lanes]


class Rules(NamedTuple):
    separation: float
    alignment: float
    cohesion: float
    heeded: int
    sight: float
    crowding: float


@inlined
def _modulo(value: Lanes, period: float) -> Lanes:
    value = value - period * floor(value / period)
    return where((value >= 0.0) & (value < period), value, 0.0)


@inlined
def _block(block: int, count: int) -> Lanes:
    """Eight bird numbers in a row; past the end, the last bird again."""
    return least(load(LANE_NUMBERS, 0) + block * LANES, count - 1)


@kernel
def fly(start: int, stop: int, birds: Floats2, speed: float, width: float, height: float, flown: Floats2) -> None:
    """Move blocks of eight birds. A row of `flown` is the new x and y, and the heading's cosine and sine."""
    for block in range(start, stop):
        numbers = _block(block, len(birds))
        heading = gather(birds, numbers * 3 + 2)
        east, south = cos(heading), sin(heading)
        x = _modulo(gather(birds, numbers * 3) + speed * east, width)
        y = _modulo(gather(birds, numbers * 3 + 1) + speed * south, height)
        for index in range(LANES):
            bird = np.uintp(lane(numbers, index))
            flown[bird, 0], flown[bird, 1] = lane(x, index), lane(y, index)
            flown[bird, 2], flown[bird, 3] = lane(east, index), lane(south, index)


@inlined
def _urges(tree: Tree, leaf: int, flown: Floats2, rules: Rules, nearest: Ints) -> tuple[Vector, Vector, Vector, Lanes]:
    """Where separation, alignment and cohesion point, and how many neighbours are heeded."""
    x, y = load(tree.x, leaf * LANES), load(tree.y, leaf * LANES)
    away_x = away_y = along_x = along_y = towards_x = towards_y = close_count = near_count = repeat(0.0)
    for rank in range(rules.heeded):
        key = load(nearest, rank * LANES)
        row = where(key != NOBODY, key & NUMBER, 0) * 4
        dx, dy = wrap(gather(flown, row) - x, tree.width), wrap(gather(flown, row + 1) - y, tree.height)
        squared = dx * dx + dy * dy
        near = where((key != NOBODY) & (squared <= rules.sight * rules.sight), 1.0, 0.0)
        close = where(squared <= rules.crowding * rules.crowding, near, 0.0)
        away_x, away_y = away_x - close * dx, away_y - close * dy
        along_x, along_y = along_x + near * gather(flown, row + 2), along_y + near * gather(flown, row + 3)
        towards_x, towards_y = towards_x + near * dx, towards_y + near * dy
        close_count, near_count = close_count + close, near_count + near
    per_close, per_near = 1.0 / greatest(close_count, 1.0), 1.0 / greatest(near_count, 1.0)
    return (
        (away_x * per_close, away_y * per_close),
        (along_x * per_near, along_y * per_near),
        (towards_x * per_near, towards_y * per_near),
        near_count,
    )


@inlined
def _turn(urge: Vector, east: Lanes, south: Lanes) -> Lanes:
    """The short way round from a heading to an urge; nothing if there is no urge."""
    x, y = urge
    return where(x * x + y * y < 1e-24, 0.0, bearing(x * east + y * south, y * east - x * south))


@kernel
def steer(
    start: int, stop: int, tree: Tree, birds: Floats2, flown: Floats2, rules: Rules, steered: Floats2, closest: Ints
) -> None:
    """Turn the birds of some leaves. `closest` gets each leaf's five ranks of nearest birds, for `agreement`."""
    nearest = aligned(np.empty((max(rules.heeded, ORDER_NEIGHBOURS) + 1) * LANES, np.int64))
    stack = np.empty(STACK_SIZE, np.int64)
    for leaf in range(start, stop):
        # Birds that are close in the sky are far apart in memory.
        for slot in range((leaf + _LEAVES_AHEAD) * LANES, min((leaf + _LEAVES_AHEAD + 1) * LANES, len(birds))):
            prefetch(flown, tree.birds[slot] * 4)
            prefetch(birds, tree.birds[slot] * 3 + 2)
            prefetch(steered, tree.birds[slot] * 3 + 1)
        find_nearest(tree, leaf, nearest, stack)
        away, along, towards, _ = _urges(tree, leaf, flown, rules, nearest)
        numbers = least(load(tree.birds, leaf * LANES), len(birds) - 1)
        east, south = gather(flown, numbers * 4 + 2), gather(flown, numbers * 4 + 3)
        heading = gather(birds, numbers * 3 + 2) + rules.separation * _turn(away, east, south)
        heading = heading + rules.alignment * _turn(along, east, south) + rules.cohesion * _turn(towards, east, south)
        heading = _modulo(heading, math.tau)
        for index in range(min(LANES, len(birds) - leaf * LANES)):
            at, bird = np.uintp(leaf * LANES + index), np.uintp(lane(numbers, index))
            steered[bird, 0], steered[bird, 1], steered[bird, 2] = tree.x[at], tree.y[at], lane(heading, index)
        for rank in range(ORDER_NEIGHBOURS):
            store(closest, (leaf * ORDER_NEIGHBOURS + rank) * LANES, load(nearest, rank * LANES) & NUMBER)


@kernel
def agreement(start: int, stop: int, tree: Tree, birds: Floats2, closest: Ints, sums: Floats) -> None:
    """For each leaf, the sum of the cosines between its birds' headings and their nearest neighbours'."""
    for leaf in range(start, stop):
        numbers = load(tree.birds, leaf * LANES)
        heading = gather(birds, least(numbers, len(birds) - 1) * 3 + 2)
        cosines = repeat(0.0)
        for rank in range(min(ORDER_NEIGHBOURS, len(birds) - 1)):
            cosines += cos(gather(birds, load(closest, (leaf * ORDER_NEIGHBOURS + rank) * LANES) * 3 + 2) - heading)
        sums[leaf] = total(where(numbers != NOBODY, cosines, 0.0))


@kernel
def explain(tree: Tree, slot: int, flown: Floats2, rules: Rules, urges: Floats2, neighbours: Ints) -> int:
    """The three urges and the neighbours of the bird in one slot of the tree. Returns how many neighbours."""
    leaf, index = divmod(slot, LANES)
    nearest = np.empty(rules.heeded * LANES, np.int64)
    find_nearest(tree, leaf, nearest, np.empty(STACK_SIZE, np.int64))
    away, along, towards, heeded = _urges(tree, leaf, flown, rules, nearest)
    for rule, (x, y) in enumerate((away, along, towards)):
        urges[rule, 0], urges[rule, 1] = lane(x, index), lane(y, index)
    for rank in range(rules.heeded):
        neighbours[rank] = nearest[rank * LANES + index] & NUMBER
    return int(lane(heeded, index))
