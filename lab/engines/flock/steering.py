"""Flying and the three steering rules. A flock is an array with a row of x, y and heading for each bird."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.machine.kernels import kernel, lean
from lab.core.machine.lane_math import LANE_NUMBERS, aligned, bearing, cos, sin, total, wrap
from lab.core.machine.lanes import (
    LANES,
    Lanes,
    floor,
    gather,
    greatest,
    lane,
    least,
    load,
    prefetch,
    repeat,
    store,
    where,
)
from lab.engines.flock.neighbours import ORDER_NEIGHBOURS, STACK_SIZE, find_nearest
from lab.engines.flock.tree import BIRDS_AHEAD, NOBODY, Tree

Vector = tuple[Lanes, Lanes]


class Rules(NamedTuple):
    separation: float
    alignment: float
    cohesion: float
    heeded: int
    sight: float
    crowding: float
    # With two species, odd and even birds are strangers to each other.
    species: int = 1
    shyness: float = 0.0


@lean
def _modulo(value: Lanes, period: float) -> Lanes:
    value = value - period * floor(value / period)
    return where((value >= 0.0) & (value < period), value, 0.0)


@kernel
def fly(start: int, stop: int, birds: Floats2, speed: float, width: float, height: float, flown: Floats2) -> None:
    """Move blocks of eight birds."""
    for block in range(start, stop):
        numbers = least(load(LANE_NUMBERS, 0) + block * LANES, len(birds) - 1)
        heading = gather(birds, numbers * 3 + 2)
        x = _modulo(gather(birds, numbers * 3) + speed * cos(heading), width)
        y = _modulo(gather(birds, numbers * 3 + 1) + speed * sin(heading), height)
        for index in range(LANES):
            bird = np.uintp(lane(numbers, index))
            flown[bird, 0], flown[bird, 1], flown[bird, 2] = lane(x, index), lane(y, index), lane(heading, index)


@lean
def _urges(tree: Tree, leaf: int, rules: Rules, nearest: Ints, ranks: int) -> tuple[Vector, Vector, Vector, Lanes]:
    """Where separation, alignment and cohesion point, and how many neighbours are heeded."""
    x, y = load(tree.x, leaf * LANES), load(tree.y, leaf * LANES)
    away_x = away_y = along_x = along_y = towards_x = towards_y = close_count = near_count = heeded = repeat(0.0)
    for rank in range(min(ranks, rules.heeded)):
        found = load(nearest, rank * LANES)
        slot = greatest(found, 0)
        dx, dy = wrap(gather(tree.x, slot) - x, tree.width), wrap(gather(tree.y, slot) - y, tree.height)
        squared = dx * dx + dy * dy
        near = where((found >= 0) & (squared <= rules.sight * rules.sight), 1.0, 0.0)
        close = where(squared <= rules.crowding * rules.crowding, near, 0.0)
        heeded = heeded + near
        if rules.species > 1:
            is_stranger = (gather(tree.birds, slot) & 1) != (load(tree.birds, leaf * LANES) & 1)
            close = where(is_stranger & (squared <= rules.shyness * rules.shyness), near, close)
            near = where(is_stranger, 0.0, near)
        away_x, away_y = away_x - close * dx, away_y - close * dy
        along_x, along_y = along_x + near * gather(tree.east, slot), along_y + near * gather(tree.south, slot)
        towards_x, towards_y = towards_x + near * dx, towards_y + near * dy
        close_count, near_count = close_count + close, near_count + near
    per_close, per_near = 1.0 / greatest(close_count, 1.0), 1.0 / greatest(near_count, 1.0)
    return (
        (away_x * per_close, away_y * per_close),
        (along_x * per_near, along_y * per_near),
        (towards_x * per_near, towards_y * per_near),
        heeded,
    )


@lean
def _turn(urge: Vector, east: Lanes, south: Lanes) -> Lanes:
    """The short way round from a heading to an urge; nothing if there is no urge."""
    x, y = urge
    return where(x * x + y * y < 1e-24, 0.0, bearing(x * east + y * south, y * east - x * south))


@kernel
def steer(start: int, stop: int, tree: Tree, rules: Rules, headings: Floats, closest: Ints) -> None:
    """New headings, by slot, for the birds of some leaves. `closest` gets five ranks of neighbours for `settle`."""
    nearest = aligned(np.empty((max(rules.heeded, ORDER_NEIGHBOURS) + 1) * LANES, np.int64))
    stack = np.empty(STACK_SIZE, np.int64)
    for leaf in range(start, stop):
        for slot in range(leaf * LANES, (leaf + 1) * LANES):
            prefetch(tree.slots, tree.birds[min(slot + BIRDS_AHEAD, len(tree.slots) - 1)])
        if rules.sight < np.inf:
            ranks = find_nearest(tree, leaf, nearest, stack, rules.sight)
        else:  # with a constant, the compiler leaves out all that concerns sight
            ranks = find_nearest(tree, leaf, nearest, stack, np.inf)
        away, along, towards, _ = _urges(tree, leaf, rules, nearest, ranks)
        east, south = load(tree.east, leaf * LANES), load(tree.south, leaf * LANES)
        heading = load(tree.heading, leaf * LANES) + rules.separation * _turn(away, east, south)
        heading = heading + rules.alignment * _turn(along, east, south) + rules.cohesion * _turn(towards, east, south)
        store(headings, leaf * LANES, _modulo(heading, math.tau))
        for rank in range(ORDER_NEIGHBOURS):
            store(closest, (leaf * ORDER_NEIGHBOURS + rank) * LANES, load(nearest, rank * LANES))


@kernel
def settle(start: int, stop: int, tree: Tree, headings: Floats, closest: Ints, birds: Floats2, cosines: Floats) -> None:
    """Give blocks of birds their new headings, and sum each leaf's cosines between its birds and their neighbours."""
    for bird in range(start * LANES, min(stop * LANES, len(birds))):
        birds[np.uintp(bird), 2] = headings[np.uintp(tree.slots[np.uintp(bird)])]
    for leaf in range(start, stop):
        heading, sums = load(headings, leaf * LANES), repeat(0.0)
        for rank in range(min(ORDER_NEIGHBOURS, len(birds) - 1)):
            sums += cos(gather(headings, load(closest, (leaf * ORDER_NEIGHBOURS + rank) * LANES)) - heading)
        cosines[leaf] = total(where(load(tree.birds, leaf * LANES) != NOBODY, sums, 0.0))


@kernel
def count_kin(tree: Tree, closest: Ints) -> int:
    """How many of each bird's five nearest are of its species, in all."""
    kin = 0
    for slot in range(len(tree.slots)):
        leaf, index = divmod(slot, LANES)
        for rank in range(min(ORDER_NEIGHBOURS, len(tree.slots) - 1)):
            neighbour = tree.birds[closest[(leaf * ORDER_NEIGHBOURS + rank) * LANES + index]]
            kin += 1 - ((neighbour ^ tree.birds[slot]) & 1)
    return kin


@kernel
def explain(tree: Tree, bird: int, rules: Rules, urges: Floats2, neighbours: Ints) -> int:
    """One bird's three urges and its neighbours. Returns how many neighbours."""
    leaf, index = divmod(tree.slots[bird], LANES)
    nearest = np.empty(max(rules.heeded, ORDER_NEIGHBOURS) * LANES, np.int64)
    ranks = find_nearest(tree, leaf, nearest, np.empty(STACK_SIZE, np.int64), rules.sight)
    away, along, towards, heeded = _urges(tree, leaf, rules, nearest, ranks)
    for rule, (x, y) in enumerate((away, along, towards)):
        urges[rule, 0], urges[rule, 1] = lane(x, index), lane(y, index)
    count = int(lane(heeded, index))
    for rank in range(count):
        neighbours[rank] = tree.birds[nearest[rank * LANES + index]]
    return count
