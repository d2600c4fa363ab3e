"""Each city's nearest others, found through boxes around stretches of a space-filling curve."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2, Ints, Ints2
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.threads import sliced
from lab.engines.tsp.distances import Map, distance, on_unit_sphere
from lab.formats.problems import Metric

_NEAREST, _CANDIDATES, _PER_QUADRANT, _LEAF = 16, 10, 2, 8
_NORMS = {Metric.MAN_2D: 1, Metric.MAN_3D: 1, Metric.MAX_2D: 0, Metric.MAX_3D: 0}
_WITHOUT_NORM = (Metric.MATRIX, Metric.XRAY1, Metric.XRAY2)


class Near(NamedTuple):
    """Rows in order of cost, then of city. A short one is padded with the city itself, at infinity."""

    cities: Indices2
    costs: Floats2


class Neighbours(NamedTuple):
    """No city outside `nearest` is nearer than the last in it. `candidates` lie on all sides, so they join clusters."""

    nearest: Near
    candidates: Near


class _Tree(NamedTuple):
    """`places` are in the curve's `order`. Box 1 holds them all, and box k holds boxes 2k and 2k + 1."""

    order: Indices
    places: Floats2
    lows: Floats2
    highs: Floats2
    norm: int


@kernel
def _curve_keys(cells: Ints2, side: int, keys: Ints) -> None:
    for city in range(len(keys)):
        x, y, key, half = cells[city, 0], cells[city, 1], 0, side // 2
        while half:
            right, up = int(x & half > 0), int(y & half > 0)
            key += half * half * (3 * right ^ up)
            if not up:
                x, y = (side - 1 - y, side - 1 - x) if right else (y, x)
            half //= 2
        keys[city] = key


def along_curve(places: Floats2) -> Indices:
    """The order along Hilbert's curve. It runs over ranks, so that a far outlier does not crowd the rest together."""
    count, side = len(places), 2**20
    cells, keys = np.empty((count, 2), np.int64), np.empty(count, np.int64)
    for axis in range(2):
        cells[places[:, axis].argsort(kind="stable"), axis] = np.arange(count) * side // count
    _curve_keys(cells, side, keys)
    return keys.argsort().astype(np.int32)


@lean
def offer(cities: Indices, costs: Floats, city: int, cost: float) -> None:
    rank = len(cities)
    while rank and (cost < costs[rank - 1] or (cost == costs[rank - 1] and city < cities[rank - 1])):
        if rank < len(cities):
            cities[rank], costs[rank] = cities[rank - 1], costs[rank - 1]
        rank -= 1
    if rank < len(cities):
        cities[rank], costs[rank] = city, cost


@lean
def _reach(norm: int, dx: float, dy: float, dz: float) -> float:
    return dx * dx + dy * dy + dz * dz if norm == 2 else dx + dy + dz if norm else max(dx, dy, dz)


@lean
def _quadrant(dx: float, dy: float) -> int:
    """0 to 3, or 4 for a point in the same place."""
    return 0 if dx > 0 and dy >= 0 else 1 if dy > 0 else 2 if dx < 0 else 3 if dy < 0 else 4


@lean
def _gap(tree: _Tree, box: int, here: Floats, quadrant: int) -> float:
    """The least reach to a box; infinity if none of it is in the quadrant."""
    left, below = tree.lows[box, 0] - here[0], tree.lows[box, 1] - here[1]
    right, above = tree.highs[box, 0] - here[0], tree.highs[box, 1] - here[1]
    if quadrant >= 0 and _quadrant(left if 0 < quadrant < 3 else right, below if quadrant > 1 else above) != quadrant:
        return np.inf
    dz = max(tree.lows[box, 2] - here[2], here[2] - tree.highs[box, 2], 0.0)
    return _reach(tree.norm, max(left, -right, 0.0), max(below, -above, 0.0), dz)


@subroutine
def _search(tree: _Tree, slot: int, quadrant: int, found: Indices, reaches: Floats, boxes: Ints, gaps: Floats) -> None:
    """The nearest slots, in one quadrant or, with -1, in any."""
    here, leaves, last = tree.places[slot], len(tree.lows) // 2, len(found) - 1
    for rank in range(len(found)):
        found[rank], reaches[rank] = slot, np.inf
    boxes[0], gaps[0], depth = 1, 0.0, 1
    while depth:
        depth -= 1
        box = boxes[depth]
        if gaps[depth] >= reaches[last]:
            continue
        if box < leaves:
            first, second = _gap(tree, 2 * box, here, quadrant), _gap(tree, 2 * box + 1, here, quadrant)
            nearer = 2 * box + (second < first)
            boxes[depth], gaps[depth] = nearer ^ 1, max(first, second)
            boxes[depth + 1], gaps[depth + 1] = nearer, min(first, second)
            depth += 2
            continue
        for other in range((box - leaves) * _LEAF, min((box - leaves + 1) * _LEAF, len(tree.places))):
            dx, dy = tree.places[other, 0] - here[0], tree.places[other, 1] - here[1]
            reach = _reach(tree.norm, abs(dx), abs(dy), abs(tree.places[other, 2] - here[2]))
            if reach < reaches[last] and other != slot and (quadrant < 0 or _quadrant(dx, dy) == quadrant):
                offer(found, reaches, other, reach)


@kernel
def _from_tree(start: int, stop: int, land: Map, tree: _Tree, nearest: Near, candidates: Near) -> None:
    found, reaches = np.empty(_NEAREST, np.int32), np.empty(_NEAREST)
    boxes, gaps, counts = np.empty(64, np.int64), np.empty(64), np.empty(5, np.int64)
    chosen, aside, aside_reaches = (
        np.empty(_CANDIDATES, np.int32),
        found[:_PER_QUADRANT].copy(),
        np.empty(_PER_QUADRANT),
    )
    room = _CANDIDATES - (land.spare >= 0)
    for slot in range(start, stop):
        city, places = tree.order[slot], tree.places
        _search(tree, slot, -1, found, reaches, boxes, gaps)
        counts[:], taken = 0, 0
        for other in found:
            if other != slot:
                offer(
                    nearest.cities[city],
                    nearest.costs[city],
                    tree.order[other],
                    distance(land, city, tree.order[other]),
                )
                quadrant = _quadrant(places[other, 0] - places[slot, 0], places[other, 1] - places[slot, 1])
                if quadrant < 4 and counts[quadrant] < _PER_QUADRANT:
                    counts[quadrant] += 1
                    chosen[taken], taken = other, taken + 1
        for quadrant in range(4):
            if counts[quadrant] < _PER_QUADRANT:
                _search(tree, slot, quadrant, aside, aside_reaches, boxes, gaps)
                for other in aside[counts[quadrant] :]:
                    if other != slot:
                        chosen[taken], taken = other, taken + 1
        for other in found:
            is_new = other != slot and taken < room
            for index in range(taken):
                is_new &= chosen[index] != other
            if is_new:
                chosen[taken], taken = other, taken + 1
        for slot_chosen in chosen[:taken]:
            other = tree.order[slot_chosen]
            offer(candidates.cities[city], candidates.costs[city], other, distance(land, city, other))
        if land.spare >= 0:
            for near in (nearest, candidates):
                offer(near.cities[city], near.costs[city], land.spare, distance(land, city, land.spare))


@kernel
def _by_scanning(start: int, stop: int, land: Map, nearest: Near, candidates: Near) -> None:
    for city in range(start, stop):
        cities, costs = nearest.cities[city], nearest.costs[city]
        for other in range(land.size):
            cost = distance(land, city, other)
            if cost < costs[_NEAREST - 1] and other != city:
                offer(cities, costs, other, cost)
        for rank in range(_CANDIDATES):
            candidates.cities[city, rank], candidates.costs[city, rank] = cities[rank], costs[rank]


def flat_places(land: Map) -> Floats2:
    """Points whose nearness is that of the cities. A globe is turned to face the first two axes."""
    if land.metric not in (Metric.SPHERE, Metric.GEO):
        return land.points
    places = on_unit_sphere(land.points) if land.metric == Metric.GEO else land.points
    places = places - places.mean(axis=0)
    turned: Floats2 = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]
    return turned


def _plant(land: Map) -> _Tree:
    places = flat_places(land)
    order = along_curve(places)
    places = places[order]
    starts = np.arange(0, len(order), _LEAF)
    leaves = 1 << (len(starts) - 1).bit_length()
    lows, highs = np.full((2 * leaves, 3), np.inf), np.full((2 * leaves, 3), -np.inf)
    for corners, extreme in ((lows, np.minimum), (highs, np.maximum)):
        corners[leaves : leaves + len(starts)], level = extreme.reduceat(places, starts), leaves
        while level := level // 2:
            corners[level : 2 * level] = extreme(
                corners[2 * level : 4 * level : 2], corners[2 * level + 1 : 4 * level : 2]
            )
    return _Tree(order, places, lows, highs, _NORMS.get(Metric(land.metric), 2))


def find_neighbours(land: Map) -> Generator[None, None, Neighbours]:
    nearest, candidates = (
        Near(np.repeat(np.arange(land.size, dtype=np.int32)[:, None], width, 1), np.full((land.size, width), np.inf))
        for width in (_NEAREST, _CANDIDATES)
    )
    if land.metric in _WITHOUT_NORM:
        yield from sliced(
            _by_scanning, land.size, land.size * (2 if len(land.table) else 10), land, nearest, candidates
        )
    else:
        tree = _plant(land)
        yield
        yield from sliced(_from_tree, len(tree.order), 4000, land, tree, nearest, candidates)
        _by_scanning(len(tree.order), land.size, land, nearest, candidates)
    return Neighbours(nearest, candidates)
