"""Tours built leg by leg: from city to nearest city, or by the shortest edge that still fits.

Both consult short lists of neighbours, and look at every city only when a list cannot settle the matter. Ties go to
the lower city. Given the `roads` of two parents, they are the crossovers NNX and GEX.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Indices, Indices2, Ints
from lab.core.machine.kernels import inlined, kernel, lean, subroutine
from lab.core.streams import uniform
from lab.engines.tsp.distances import Map, distance
from lab.engines.tsp.neighbours import Near

_SLICE_EFFORT = 3_000_000
_JOINED, _FREE, _PLANTED = range(3)
NO_LIMIT = 2**62


@lean
def begin_walk(first: int, tour: Indices, where: Indices) -> None:
    for city in range(len(tour)):
        tour[city] = where[city] = city
    tour[0], tour[first], where[first], where[0] = first, 0, 0, first


@lean
def _along_roads(roads: Near, here: int, where: Indices, move: int, spin: float) -> int:
    """The nearest unvisited city or, with a `spin` from 0 up, one drawn by 1 / cost."""
    total = 0.0
    for rank in range(roads.cities.shape[1]):
        if where[roads.cities[here, rank]] >= move:
            if spin < 0:
                return int(roads.cities[here, rank])
            total += 1 / max(roads.costs[here, rank], 1e-9)
    ball, chosen = spin * total, -1
    for rank in range(roads.cities.shape[1]):
        if where[roads.cities[here, rank]] >= move and ball >= 0:
            chosen = roads.cities[here, rank]
            ball -= 1 / max(roads.costs[here, rank], 1e-9)
    return chosen


@subroutine
def walk(
    land: Map, near: Near, roads: Near, noise: float, key: int, tour: Indices, where: Indices, move: int, effort: int
) -> int:
    """Fill `tour` from position `move` on, and return how far that got.

    It stops once `effort` is spent, and with none, where the roads give out. With `noise`, roads are chosen by lot;
    where there are none, it is the chance of passing over a near city.
    """
    last = near.cities.shape[1] - 1
    while move < len(tour):
        here, chosen = tour[move - 1], -1
        if len(roads.cities):
            chosen = _along_roads(roads, here, where, move, uniform(key, move) if noise else -1.0)
        if chosen < 0 and effort <= 0:
            break
        for rank in range(last if chosen < 0 else 0):
            if where[near.cities[here, rank]] >= move and near.costs[here, rank] < near.costs[here, last]:
                chosen = near.cities[here, rank]
                if (
                    not noise
                    or len(roads.cities)
                    or near.costs[here, rank] < 0
                    or uniform(key, move * 16 + rank) >= noise
                ):
                    break
        if chosen < 0:
            least = np.inf
            for position in range(move, len(tour)):
                cost = distance(land, here, tour[position])
                if cost < least or (cost == least and tour[position] < chosen):
                    least, chosen = cost, tour[position]
            effort -= len(tour) - move
        displaced, gap = tour[move], where[chosen]
        tour[gap], where[displaced] = displaced, gap
        tour[move], where[chosen] = chosen, move
        move += 1
    return move


@kernel
def _walk_on(land: Map, near: Near, roads: Near, first: int, tour: Indices, where: Indices, move: int) -> int:
    if move == 0:
        begin_walk(first, tour, where)
    return walk(land, near, roads, 0.0, 0, tour, where, max(move, 1), _SLICE_EFFORT)


NO_ROADS = Near(np.empty((0, 0), np.int32), np.empty((0, 0)))


def nearest_neighbour(land: Map, near: Near, first: int, roads: Near = NO_ROADS) -> Generator[None, None, Indices]:
    tour, where, move = np.empty(land.size, np.int32), np.empty(land.size, np.int32), 0
    while (move := _walk_on(land, near, roads, first, tour, where, move)) < land.size:
        yield
    return tour


class Fragments(NamedTuple):
    """Paths that grow into a tour. Each city offers its best edge to a higher one; `winners` is a knock-out of offers.

    A partner of -1 stands for an edge beyond the city's list, whose offer is only a lower bound.
    """

    links: Indices2
    other_end: Indices
    edges: Indices2
    ranks: Indices
    partners: Indices
    offers: Floats
    winners: Indices
    free: Indices
    counts: Ints


@inlined
def new_fragments(size: int) -> Fragments:
    leaves = 1
    while leaves < size:
        leaves *= 2
    cities, edges = np.arange(size).astype(np.int32), np.empty((size, 2), np.int32)
    links, offers, winners = np.full((size, 2), -1, np.int32), np.full(leaves, np.inf), np.empty(2 * leaves, np.int32)
    counts = np.zeros(3, np.int64)
    counts[_FREE] = size
    return Fragments(links, cities, edges, cities.copy(), cities.copy(), offers, winners, cities.copy(), counts)


@lean
def _fits(parts: Fragments, city: int, other: int) -> bool:
    return bool(other > city and parts.links[other, 1] < 0 and parts.other_end[city] != other)


@lean
def _bid_from_list(parts: Fragments, near: Near, city: int, only_listed: bool) -> None:
    width = near.cities.shape[1]
    bound = np.inf if only_listed else near.costs[city, width - 1]
    parts.partners[city], parts.offers[city] = -1, bound if parts.links[city, 1] < 0 else np.inf
    while parts.links[city, 1] < 0 and parts.ranks[city] < width and near.costs[city, parts.ranks[city]] < bound:
        if _fits(parts, city, near.cities[city, parts.ranks[city]]):
            parts.partners[city] = near.cities[city, parts.ranks[city]]
            parts.offers[city] = near.costs[city, parts.ranks[city]]
            return
        parts.ranks[city] += 1


@lean
def _bid_from_all(land: Map, parts: Fragments, city: int) -> int:
    """Returns the effort."""
    free, count, bound = parts.free, parts.counts[_FREE], parts.offers[city]
    if count > 3 * (land.size - parts.counts[_JOINED]):
        count = 0
        for index in range(parts.counts[_FREE]):
            free[count] = free[index]
            count += parts.links[free[index], 1] < 0
        parts.counts[_FREE] = count
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if free[middle] <= city else (low, middle)
    parts.offers[city], index = np.inf, low
    while index < count and parts.offers[city] > bound:
        cost = distance(land, city, free[index]) if _fits(parts, city, free[index]) else np.inf
        if cost < parts.offers[city]:
            parts.offers[city], parts.partners[city] = cost, free[index]
        index += 1
    return index - low


@lean
def _play(parts: Fragments, match: int) -> None:
    first, second = parts.winners[2 * match], parts.winners[2 * match + 1]
    parts.winners[match] = second if parts.offers[second] < parts.offers[first] else first


@lean
def _link(parts: Fragments, a: int, b: int) -> None:
    parts.links[a, int(parts.links[a, 0] >= 0)] = b
    parts.links[b, int(parts.links[b, 0] >= 0)] = a
    beyond_a, beyond_b = parts.other_end[a], parts.other_end[b]
    parts.other_end[beyond_a], parts.other_end[beyond_b] = beyond_b, beyond_a
    parts.edges[parts.counts[_JOINED], 0], parts.edges[parts.counts[_JOINED], 1] = a, b
    parts.counts[_JOINED] += 1


@subroutine
def join(land: Map, parts: Fragments, near: Near, only_listed: bool, quota: int, effort: int) -> bool:
    """Add edges until there are `quota` or none fits. False if `effort` ran out first, and it must be called again."""
    leaves = len(parts.offers)
    if not parts.counts[_PLANTED]:
        for city in range(leaves):
            parts.winners[leaves + city] = city
            if city < land.size:
                parts.ranks[city] = 0
                _bid_from_list(parts, near, city, only_listed)
        for match in range(leaves - 1, 0, -1):
            _play(parts, match)
        parts.counts[_PLANTED] = 1
    while parts.counts[_JOINED] < quota and parts.offers[parts.winners[1]] < np.inf:
        if effort <= 0:
            return False
        city, effort = parts.winners[1], effort - 60
        if parts.partners[city] < 0 and parts.links[city, 1] < 0:
            effort -= _bid_from_all(land, parts, city)
        else:
            if parts.links[city, 1] < 0 and _fits(parts, city, parts.partners[city]):
                _link(parts, city, parts.partners[city])
            reached = parts.offers[city]
            _bid_from_list(parts, near, city, only_listed)
            parts.offers[city] = max(parts.offers[city], reached)
        match = leaves + city
        while match := match // 2:
            _play(parts, match)
    parts.counts[_PLANTED] = 0
    return True


@lean
def close_path(parts: Fragments, tour: Indices) -> None:
    """Join the two loose ends, and read the tour off from city 0."""
    loose = 0
    while parts.links[loose, 1] >= 0:
        loose += 1
    _link(parts, loose, parts.other_end[loose])
    city, previous = 0, parts.links[0, 1]
    for position in range(len(tour)):
        tour[position] = city
        city, previous = parts.links[city, int(parts.links[city, 0] == previous)], city


@kernel
def _new_fragments(size: int) -> Fragments:
    return new_fragments(size)


@kernel
def _join_on(land: Map, parts: Fragments, near: Near, only_listed: bool, quota: int, tour: Indices) -> bool:
    done = join(land, parts, near, only_listed, quota, _SLICE_EFFORT)
    if done and not only_listed:
        close_path(parts, tour)
    return done


def greedy_edge(
    land: Map, near: Near, roads: Near = NO_ROADS, quota: int = 0
) -> Generator[None, None, tuple[Indices, Indices2]]:
    """The tour, and its edges in the order taken. Up to `quota` of them come first from the roads."""
    parts, tour = _new_fragments(land.size), np.empty(land.size, np.int32)
    while quota and not _join_on(land, parts, roads, True, quota, tour):
        yield
    while not _join_on(land, parts, near, False, land.size - 1, tour):
        yield
    return tour, parts.edges
