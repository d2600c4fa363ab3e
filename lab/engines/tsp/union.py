"""The crossovers of Süral and others (2010), which build a child from the legs of both parents: NNX and GEX."""

import numpy as np

from lab.core.arrays import Indices, Indices2, Ints2
from lab.core.machine.kernels import inlined, kernel
from lab.core.streams import below, derive, uniform
from lab.engines.tsp.building import NO_LIMIT, begin_walk, close_path, join, new_fragments, walk
from lab.engines.tsp.distances import Map, distance
from lab.engines.tsp.neighbours import Near, offer
from lab.search.permutations import mutate


@inlined
def _unite(land: Map, parents: Indices2, couple: tuple[int, int], roads: Near) -> None:
    for city in range(land.size):
        for rank in range(4):
            roads.cities[city, rank], roads.costs[city, rank] = city, np.inf
    for parent in couple:
        for position in range(land.size):
            a, b = parents[parent, position - 1], parents[parent, position]
            if b != roads.cities[a, 0] and b != roads.cities[a, 1] and b != roads.cities[a, 2]:
                offer(roads.cities[a], roads.costs[a], b, distance(land, a, b))
                offer(roads.cities[b], roads.costs[b], a, distance(land, a, b))


@kernel
def union_graph(land: Map, parents: Indices2, a: int, b: int) -> Near:
    roads = Near(np.empty((land.size, 4), np.int32), np.empty((land.size, 4)))
    _unite(land, parents, (a, b), roads)
    return roads


@inlined
def _try_every_start(
    land: Map, near: Near, roads: Near, noise: float, key: int, child: Indices, where: Indices
) -> bool:
    starts = np.arange(land.size)
    for attempt in range(land.size):
        drawn = attempt + below(key, attempt, land.size - attempt)
        begin_walk(starts[drawn], child, where)
        starts[drawn] = starts[attempt]
        if walk(land, near, roads, noise, derive(key, -attempt - 1), child, where, 1, 0) == land.size:
            return True
    return False


@kernel
def cross_by_nearest(
    start: int,
    stop: int,
    land: Map,
    near: Near,
    parents: Indices2,
    couples: Ints2,
    stochastic: bool,
    retry: bool,
    key: int,
    children: Indices2,
) -> None:
    roads = Near(np.empty((land.size, 4), np.int32), np.empty((land.size, 4)))
    where, noise = np.empty(land.size, np.int32), 1.0 * stochastic
    for row in range(start, stop):
        own, child = derive(key, row), children[row]
        _unite(land, parents, (couples[row, 0], couples[row, 1]), roads)
        if not (retry and _try_every_start(land, near, roads, noise, derive(own, -1), child, where)):
            begin_walk(int(uniform(own, 0) * land.size), child, where)
            walk(land, near, roads, noise, own, child, where, 1, NO_LIMIT)


@kernel
def cross_by_edges(
    start: int, stop: int, land: Map, near: Near, parents: Indices2, couples: Ints2, quota: int, children: Indices2
) -> None:
    roads = Near(np.empty((land.size, 4), np.int32), np.empty((land.size, 4)))
    for row in range(start, stop):
        parts = new_fragments(land.size)
        _unite(land, parents, (couples[row, 0], couples[row, 1]), roads)
        for inherited in (True, False):
            join(land, parts, roads if inherited else near, inherited, quota if inherited else land.size - 1, NO_LIMIT)
        close_path(parts, children[row])


@kernel
def reverse_blindly(tours: Indices2, key: int) -> None:
    for member in range(len(tours)):
        mutate(tours[member], True, derive(key, member))
