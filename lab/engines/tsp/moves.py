"""Improving one tour by exchanging legs: 2-opt, Or-opt, and Lin and Kernighan's chains of exchanges.

A move starts at a city, drops one of its legs, and goes on adding and dropping legs while it is ahead. Each link of a
chain is a 3-opt move, as in Helsgaun's LKH. Only cities whose legs have changed wait to be looked at again.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Indices, Indices2, Ints
from lab.core.machine.kernels import inlined, kernel, lean, subroutine
from lab.core.streams import below, derive
from lab.engines.tsp.building import NO_LIMIT, begin_walk, walk
from lab.engines.tsp.distances import Map, closed_length, distance, locate
from lab.engines.tsp.neighbours import Near, Neighbours

# How far a move may go. From THREE_OPT up, it is the number of links in a chain.
TWO_OPT, OR_OPT, THREE_OPT, CHAINS = -1, 0, 1, 8
_HEAD, _WAITING, _FLIPS, _STAMP, EFFORT, MOVES, KICKS = range(7)
_JOURNAL = 2048
# Reversing a longer stretch costs too much for a move that may be taken back.
_TRIAL_REACH = 1500
_KICK_HOPS, _KICK_WINDOW = 8, 50
_REVERSED, _SWAPPED, _TURNED = range(3)


class Ring(NamedTuple):
    """A tour under repair. `journal` holds the stretches reversed, so that they can be put back."""

    tour: Indices
    where: Indices
    queue: Indices
    queued: Indices
    stamps: Indices
    journal: Indices2
    counts: Ints


@inlined
def _new_ring(tour: Indices) -> Ring:
    size, journal = len(tour), np.empty((_JOURNAL, 2), np.int32)
    where, queue = np.empty(size, np.int32), np.empty(size, np.int32)
    locate(tour, where)
    return Ring(tour, where, queue, np.zeros(size, np.int32), np.zeros(size, np.int32), journal, np.zeros(7, np.int64))


@lean
def _beside(ring: Ring, city: int, way: int) -> int:
    position, size = ring.where[np.uintp(city)] + way, len(ring.tour)
    return int(ring.tour[np.uintp(0 if position == size else size - 1 if position < 0 else position)])


@lean
def _ahead(ring: Ring, start: int, city: int, way: int) -> int:
    """How many legs it is from one city to another."""
    legs = int(ring.where[np.uintp(city)] - ring.where[np.uintp(start)]) * way
    return legs + len(ring.tour) if legs < 0 else legs


@lean
def _wake(ring: Ring, city: int) -> None:
    if not ring.queued[city]:
        slot = ring.counts[_HEAD] + ring.counts[_WAITING]
        ring.queued[city], ring.queue[slot - len(ring.tour) * (slot >= len(ring.tour))] = 1, city
        ring.counts[_WAITING] += 1


@subroutine
def _reverse(tour: Indices, where: Indices, start: int, count: int) -> None:
    size, swaps = len(tour), count // 2
    end = start + count - 1 - size * (start + count > size)
    while swaps:
        run = min(swaps, size - start, end + 1)
        for swap in range(run):
            low, high = np.uintp(start + swap), np.uintp(end - swap)
            first, second = tour[low], tour[high]
            tour[low], tour[high], where[np.uintp(second)], where[np.uintp(first)] = second, first, low, high
        start, end, swaps = start + run, end - run, swaps - run
        start, end = start - size * (start == size), end + size * (end < 0)


@lean
def _flip(ring: Ring, start: int, count: int) -> None:
    _reverse(ring.tour, ring.where, start, count)
    ring.journal[ring.counts[_FLIPS], 0], ring.journal[ring.counts[_FLIPS], 1] = start, count
    ring.counts[_FLIPS] += 1
    ring.counts[EFFORT] += count // 8


@lean
def _take_back(ring: Ring, flips: int) -> None:
    for entry in range(ring.counts[_FLIPS] - 1, flips - 1, -1):
        _reverse(ring.tour, ring.where, ring.journal[entry, 0], ring.journal[entry, 1])
    ring.counts[_FLIPS] = flips


@subroutine
def _exchange(ring: Ring, a: int, b: int, c: int, d: int) -> None:
    """Legs a-b and c-d, which run the same way, become a-c and b-d. The shorter side is the one reversed."""
    if _beside(ring, a, 1) != b:
        a, b, c, d = d, c, b, a
    count = _ahead(ring, b, c, 1) + 1
    if 2 * count > len(ring.tour):
        b, count = d, len(ring.tour) - count
    _flip(ring, ring.where[b], count)


@lean
def _three_opt(ring: Ring, shape: int, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int) -> None:
    """Drop t1-t2, t3-t4 and t5-t6; add t2-t3, t4-t5 and t6-t1."""
    if shape == _REVERSED:
        _exchange(ring, t1, t2, t4, t3)
        _exchange(ring, t1, t4, t6, t5)
    elif shape == _SWAPPED:
        _exchange(ring, t1, t2, t3, t4)
        _exchange(ring, t1, t3, t6, t5)
        _exchange(ring, t3, t5, t2, t4)
    else:
        _exchange(ring, t1, t2, t6, t5)
        _exchange(ring, t2, t5, t3, t4)


@lean
def _carried(size: int, shape: int, at3: int, at5: int) -> int:
    """The fewest cities that a 3-opt move can be said to lift out and put elsewhere. Places count from t2."""
    if shape == _REVERSED:
        return at5 + 1 if at5 < at3 else at5 - at3
    return min(at5 + 1, at3 - at5, size - 1 - at3) if shape == _SWAPPED else size - 1 - at3


@subroutine
def _move_from(land: Map, near: Near, ring: Ring, t1: int, t2: int, depth: int, trail: Indices) -> float:
    """Make an improving move that drops t1-t2, if one is found, and return its gain."""
    size, flips, ahead, touched = len(ring.tour), ring.counts[_FLIPS], distance(land, t1, t2), 0
    ring.counts[_STAMP] += 1
    stamp, effort = ring.counts[_STAMP], 4
    trail[0] = t1
    for link in range(max(depth, 1)):
        way = 1 if _beside(ring, t1, 1) == t2 else -1
        best, chosen, gain, onward = 0.0, (0, 0, 0, 0, 0), 0.0, _beside(ring, t2, way)
        for rank in range(near.cities.shape[1]):
            t3, after3 = int(near.cities[np.uintp(t2), rank]), ahead - near.costs[np.uintp(t2), rank]
            if after3 <= land.grain or gain:
                break
            if (t3 == t1) | (t3 == onward):
                continue
            at3 = _ahead(ring, t2, t3, way)
            for side in range(1 if depth == TWO_OPT else 2):
                t4 = _beside(ring, t3, way if side else -way)
                after4 = after3 + distance(land, t3, t4)
                effort += 3
                if not side and after4 - distance(land, t4, t1) > land.grain:
                    gain, chosen = after4 - distance(land, t4, t1), (-1, t3, t4, t3, t4)
                if gain or depth == TWO_OPT:
                    break
                at4 = at3 + 2 * side - 1
                for further in range(near.cities.shape[1]):
                    t5, after5 = int(near.cities[np.uintp(t4), further]), after4 - near.costs[np.uintp(t4), further]
                    if after5 <= land.grain or gain:
                        break
                    at5 = _ahead(ring, t2, t5, way)
                    if abs(at5 - at4) == 1 or at5 == size - 1 or (side and at5 > at3):
                        continue
                    for shape in range(_SWAPPED if side else _REVERSED, _TURNED + (at5 > 0) if side else _SWAPPED):
                        t6 = _beside(ring, t5, way if shape != _TURNED and at5 < at3 else -way)
                        after6 = after5 + distance(land, t5, t6)
                        closed = after6 - distance(land, t6, t1)
                        effort += 3
                        if closed > land.grain and (depth != OR_OPT or _carried(size, shape, at3, at5) <= 3):
                            gain, chosen = closed, (shape, t3, t4, t5, t6)
                            break
                        is_short = max(min(at3, size - at3), min(at5, size - at5)) <= _TRIAL_REACH
                        if after6 > best and is_short and not (ring.stamps[t5] == stamp and ring.stamps[t6] == stamp):
                            best, chosen = after6, (shape, t3, t4, t5, t6)
        shape, t3, t4, t5, t6 = chosen
        if not gain and (link + 1 >= depth or best <= max(near.costs[t6, 0], 0.0)):
            break
        if shape < 0:
            _exchange(ring, t1, t2, t4, t3)
        else:
            _three_opt(ring, shape, t1, t2, t3, t4, t5, t6)
        for city in (t2, t3, t4, t5, t6):
            touched += 1
            trail[touched], ring.stamps[city] = city, stamp
        if gain:
            for index in range(touched + 1):
                _wake(ring, trail[index])
            ring.counts[EFFORT] += effort
            return gain
        t2, ahead = t6, best
    _take_back(ring, flips)
    ring.counts[EFFORT] += effort
    return 0.0


@subroutine
def _descend(
    land: Map, near: Near, ring: Ring, depth: int, trail: Indices, moves: int, effort: int, trial: bool
) -> float:
    """Work through the queue, up to so many moves and so much effort in all. A `trial` can be taken back."""
    gained, counts = 0.0, ring.counts
    while counts[_WAITING] and counts[MOVES] < moves and counts[EFFORT] < effort:
        city = ring.queue[counts[_HEAD]]
        counts[_HEAD] = 0 if counts[_HEAD] + 1 == len(ring.tour) else counts[_HEAD] + 1
        counts[_WAITING] -= 1
        ring.queued[city] = 0
        counts[_FLIPS] *= trial
        for way in (1, -1):
            if len(ring.tour) > 3 and counts[_FLIPS] < _JOURNAL - 3 * CHAINS:
                gain = _move_from(land, near, ring, city, _beside(ring, city, way), depth, trail)
                gained += gain
                counts[MOVES] += gain > 0
                if gain:
                    break
    return gained


@lean
def _choose_cuts(land: Map, near: Near, ring: Ring, key: int, widely: bool, cuts: Ints) -> bool:
    """Four positions, rising from `cuts[0]` and perhaps past the end, after each of which a leg may be dropped."""
    size, origin = len(ring.tour), below(key, 0, len(ring.tour))
    for index in range(4):
        city = ring.tour[origin]
        for hop in range(_KICK_HOPS * widely):
            city = near.cities[city, below(key, 1 + index * _KICK_HOPS + hop, near.cities.shape[1])]
        position = ring.where[city] if widely else (origin + below(key, 99 + index, min(_KICK_WINDOW, size))) % size
        if distance(land, ring.tour[position], ring.tour[(position + 1) % size]) < 0:
            position = (position + 1) % size
        cuts[index] = position
        for earlier in range(index, 0, -1):
            if cuts[earlier] < cuts[earlier - 1]:
                cuts[earlier], cuts[earlier - 1] = cuts[earlier - 1], cuts[earlier]
    for _ in range(3):  # leave the longest stretch where it is
        if cuts[0] + size - cuts[3] < max(cuts[1] - cuts[0], cuts[2] - cuts[1], cuts[3] - cuts[2]):
            cuts[0], cuts[1], cuts[2], cuts[3] = cuts[1], cuts[2], cuts[3], cuts[0] + size
    return bool(cuts[0] < cuts[1] < cuts[2] < cuts[3] < cuts[0] + min(size, 2 * _TRIAL_REACH))


@lean
def _double_bridge(land: Map, ring: Ring, cuts: Ints) -> float:
    """Put the three stretches between the cuts in the opposite order. Returns what that adds to the length."""
    tour, size, added = ring.tour, len(ring.tour), 0.0
    for index in range(4):
        last, following = tour[cuts[index] % size], tour[(cuts[index] + 1) % size]
        added += distance(land, last, tour[(cuts[index ^ 2] + 1) % size]) - distance(land, last, following)
        _wake(ring, last)
        _wake(ring, following)
    for index in range(3):
        _flip(ring, (cuts[index] + 1) % size, cuts[index + 1] - cuts[index])
    _flip(ring, (cuts[0] + 1) % size, cuts[3] - cuts[0])
    return added


@kernel
def improve(
    land: Map, near: Near, tour: Indices, waiting: Indices, depth: int, moves: int, effort: int, kicks: int, key: int
) -> tuple[Indices, Ints]:
    """Look at the waiting cities; once none is left, kick the tour and repair it, keeping what is no worse.

    Returns the cities still waiting, and counts of what was done.
    """
    ring, trail, cuts = _new_ring(tour), np.empty(5 * CHAINS + 1, np.int32), np.empty(4, np.int64)
    counts = ring.counts
    for city in waiting:
        _wake(ring, city)
    _descend(land, near, ring, depth, trail, moves, effort, False)
    while not counts[_WAITING] and counts[KICKS] < kicks and counts[EFFORT] < effort:
        counts[KICKS] += 1
        counts[EFFORT] += 40
        counts[_FLIPS], kick = 0, derive(key, counts[KICKS])
        if _choose_cuts(land, near, ring, kick, True, cuts) or _choose_cuts(land, near, ring, kick, False, cuts):
            added = _double_bridge(land, ring, cuts)
            if _descend(land, near, ring, depth, trail, NO_LIMIT, NO_LIMIT, True) < added:
                _take_back(ring, 0)
    left = np.empty(counts[_WAITING], np.int32)
    for index in range(len(left)):
        left[index] = ring.queue[(counts[_HEAD] + index) % len(tour)]
    return left, counts


@kernel
def polish(
    start: int, stop: int, land: Map, around: Neighbours, noise: float, key: int, tours: Indices2, lengths: Floats
) -> None:
    """Make each tour 3-optimal. With `noise`, it is first built afresh by a careless walk to near cities."""
    trail, size = np.empty(5 * CHAINS + 1, np.int32), tours.shape[1]
    where, no_roads = np.empty(size, np.int32), Near(around.nearest.cities[:0], around.nearest.costs[:0])
    for member in range(start, stop):
        tour, own = tours[member], derive(key, member)
        if noise:
            begin_walk(below(own, 0, size), tour, where)
            walk(land, around.nearest, no_roads, noise, own, tour, where, 1, NO_LIMIT)
        ring = _new_ring(tour)
        for position in range(size):
            _wake(ring, tour[position])
        _descend(land, around.candidates, ring, THREE_OPT, trail, NO_LIMIT, NO_LIMIT, False)
        lengths[member] = closed_length(land, tour)
