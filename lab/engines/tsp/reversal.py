"""The reversal that shortens a tour most.

One of its two new legs must be shorter than the old leg beside it by half the gain. So neighbour lists find it, and a
leg is tried against all others only if it is too long for its list to rule that out.
"""

import numpy as np

from lab.core.arrays import Flags, Floats, Indices, Indices2
from lab.core.machine.kernels import kernel, lean
from lab.engines.tsp.distances import Map, distance, locate
from lab.engines.tsp.neighbours import Near

EFFORT = 2_000_000


@lean
def _gain(land: Map, tour: Indices, legs: Floats, one: int, other: int) -> float:
    """Of exchanging the legs that arrive at two positions."""
    added = distance(land, tour[one], tour[other]) + distance(land, tour[one - 1], tour[other - 1])
    return float(legs[one] + legs[other] - added) if one != other else 0.0


@lean
def _best(land: Map, near: Near, tour: Indices, where: Indices, legs: Floats) -> tuple[int, int, int]:
    """The two positions, which are equal if nothing gains, and the effort."""
    size, best, first, second, effort = len(tour), land.grain, 0, 0, 8 * len(tour)
    for position in range(size):
        legs[position] = distance(land, tour[position - 1], tour[position])
    for one in range(size):
        for back in range(2):
            city = tour[one - back]
            for rank in range(near.cities.shape[1]):
                if near.costs[city, rank] >= legs[one] - best / 2:
                    break
                other = where[near.cities[city, rank]] + back
                gain = _gain(land, tour, legs, one, other * (other < size))
                if gain > best:
                    best, first, second = gain, one, other * (other < size)
    for one in range(size):
        if legs[one] - best / 2 > min(near.costs[tour[one], -1], near.costs[tour[one - 1], -1]):
            effort += size
            for other in range(size):
                gain = _gain(land, tour, legs, one, other)
                if gain > best:
                    best, first, second = gain, one, other
    return min(first, second), max(first, second), effort


@kernel
def reverse_best(start: int, stop: int, land: Map, near: Near, repeat: bool, tours: Indices2, settled: Flags) -> None:
    """Once for each tour or, with `repeat`, until nothing gains. A tour not yet `settled` needs another call."""
    where, legs = np.empty(land.size, np.int32), np.empty(land.size)
    for member in range(start, stop):
        tour, spent = tours[member], 0
        locate(tour, where)
        while not settled[member] and spent < EFFORT:
            low, high, effort = _best(land, near, tour, where, legs)
            settled[member], spent = low == high or not repeat, spent + effort
            if low == 0 < high:  # the first city stays first
                low, high = high, len(tour)
            for inward in range((high - low) // 2):
                a, b = tour[low + inward], tour[high - 1 - inward]
                tour[low + inward], tour[high - 1 - inward], where[b], where[a] = b, a, low + inward, high - 1 - inward
