"""Edge assembly crossover (EAX), after Nagata and Kobayashi (2013), with their single strategy.

The legs that two parents do not share fall into cycles that alternate between them. A child is parent A with the legs
of one such cycle exchanged for B's. That may leave several loops, which are joined where it is cheapest. A gives way to
the child that gains most for the least loss of variety in the population.

A child is kept as stretches of A, so that making one costs far less than a pass over the tour.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Indices, Indices2, Ints
from lab.core.machine.kernels import inlined, kernel, lean, subroutine
from lab.core.streams import below, derive
from lab.engines.tsp.distances import Map, distance, locate
from lab.engines.tsp.neighbours import Near


class Herd(NamedTuple):
    """A population. `where` is [member][city], and `columns` is the same as [city][member]."""

    tours: Indices2
    where: Indices2
    columns: Indices2
    lengths: Floats


class _Bench(NamedTuple):
    links: Indices2  # the child's two neighbours of each city
    unshared: Indices2  # [city][A, A, B, B]: neighbours along legs not yet in a cycle, or -1
    open_cities: Indices
    path: Indices
    seen_at: Indices2  # where a city stands on the path, at an even and at an odd place
    edits: Indices  # cycles one after another: drop the first leg, add the second, and so on round
    cuts: Indices  # the positions in A after which the child breaks, rising
    loop_of: Indices  # for the stretch that ends at each cut
    loop_sizes: Indices
    marks: Indices


@kernel
def _locate_all(tours: Indices2, where: Indices2) -> None:
    for member in range(len(tours)):
        locate(tours[member], where[member])


def gather(tours: Indices2, lengths: Floats) -> Herd:
    _locate_all(tours, where := np.empty_like(tours))
    return Herd(tours, where, np.ascontiguousarray(where.T), lengths)


@inlined
def _new_bench(size: int) -> _Bench:
    links, unshared = np.empty((size, 2), np.int32), np.empty((size, 4), np.int32)
    rows, long_rows = np.zeros((5, size + 1), np.int32), np.empty((2, 4 * size + 4), np.int32)
    seen_at = np.full((size, 2), -1, np.int32)
    return _Bench(links, unshared, rows[0], long_rows[0], seen_at, long_rows[1], rows[1], rows[2], rows[3], rows[4])


@lean
def _are_linked(size: int, here: int, there: int) -> bool:
    apart = abs(here - there)
    return (apart == 1) | (apart == size - 1)


@lean
def _compare(a: Indices, b: Indices, where_b: Indices, bench: _Bench) -> int:
    """Set the child to A, and list the cities where B differs. Returns how many there are."""
    size, count, links = len(a), 0, bench.links
    before, city = a[size - 2], a[size - 1]
    shared_before = _are_linked(size, where_b[before], where_b[city])
    for after in a:
        links[np.uintp(city), 0], links[np.uintp(city), 1] = before, after
        at = where_b[np.uintp(city)]
        shared_after = _are_linked(size, at, where_b[np.uintp(after)])
        if not (shared_before & shared_after):
            bench.open_cities[count], count, row = city, count + 1, bench.unshared[city]
            row[0], row[1] = -1 if shared_before else before, -1 if shared_after else after
            for side, other in ((2, b[at - 1]), (3, b[(at + 1) * (at + 1 < size)])):
                row[side] = -1 if (other == before) | (other == after) else other
        before, city, shared_before = city, after, shared_after
    return count


@lean
def _follow(unshared: Indices2, city: int, parent: int, coin: int) -> int:
    """Take one of a parent's unshared legs from a city, and use it up."""
    side = 2 * parent + coin
    side ^= unshared[city, side] < 0
    other = int(unshared[city, side])
    unshared[city, side] = -1
    unshared[other, 2 * parent + (unshared[other, 2 * parent] != city)] = -1
    return other


@lean
def _relink(links: Indices2, cycle: Indices, adding: int) -> None:
    """Exchange a cycle's legs or, with `adding` 0, put them back."""
    count = len(cycle)
    for index in range(count):
        city, onward, back = cycle[index], cycle[(index + 1) * (index + 1 < count)], cycle[index - 1]
        old, new = (onward, back) if (index & 1) != adding else (back, onward)
        links[city, int(links[city, 0] != old)] = new


@lean
def _stretch(cuts: Indices, count: int, position: int) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cuts[middle] < position else (low, middle)
    return low * (low < count)


@subroutine
def _find_loops(a: Indices, where: Indices, bench: _Bench, length: int) -> int:
    """Sort the stretches that a cycle leaves into loops, and return how many of those there are."""
    size, count, cuts, loops = len(a), length // 2, bench.cuts, 0
    for index in range(count):
        first, second = where[bench.edits[2 * index]], where[bench.edits[2 * index + 1]]
        cut, slot = min(first, second) if abs(first - second) == 1 else size - 1, index
        while slot and cuts[slot - 1] > cut:
            cuts[slot], slot = cuts[slot - 1], slot - 1
        cuts[slot], bench.loop_of[index] = cut, -1
    for origin in range(count):
        if bench.loop_of[origin] >= 0:
            continue
        stretch, city, came_from, members = origin, a[cuts[origin]], -1, 0
        while bench.loop_of[stretch] < 0:
            bench.loop_of[stretch] = loops
            low, high = (cuts[stretch - 1 if stretch else count - 1] + 1) % size, cuts[stretch]
            members += (high - low) % size + 1
            if low != high:  # cross to the far end
                far, inward = (low, low + 1) if where[city] == high else (high, high - 1)
                city, came_from = a[far], a[inward % size]
            city, came_from = bench.links[city, int(bench.links[city, 0] == came_from)], city
            stretch = _stretch(cuts, count, where[city])
        bench.loop_sizes[loops], loops = members, loops + 1
    return loops


@subroutine
def _cheapest_join(
    land: Map, near: Near, a: Indices, bench: _Bench, count: int, loop: int, most: float, join: Indices
) -> float:
    """Write the 2-opt move that joins a loop to another for the least cost. Infinity if none costs under `most`."""
    size, links, marks, found = len(a), bench.links, bench.marks, np.inf
    marks[size] += 1
    stamp = marks[size]
    for searching in range(2):
        for stretch in range(count):
            if bench.loop_of[stretch] != loop:
                continue
            low = bench.cuts[stretch - 1] + 1 if stretch else bench.cuts[count - 1] + 1 - size
            for position in range(low, bench.cuts[stretch] + 1):
                city = np.uintp(a[position])
                if not searching:
                    marks[city] = stamp
                    continue
                first = second = np.nan
                for rank in range(near.cities.shape[1]):
                    other = np.uintp(near.cities[city, rank])
                    if marks[other] == stamp:
                        continue
                    if first != first:
                        first, second = (
                            distance(land, int(city), links[city, 0]),
                            distance(land, int(city), links[city, 1]),
                        )
                    if near.costs[city, rank] - max(first, second) >= most:
                        break
                    for far in range(2):
                        beyond = links[other, far]
                        base = near.costs[city, rank] - distance(land, int(other), beyond)
                        for side in range(2):
                            cost = base - (second if side else first) + distance(land, links[city, side], beyond)
                            if cost < most:
                                found = most = cost
                                join[0], join[1], join[2], join[3] = city, links[city, side], beyond, other
    return found


@lean
def _surprise(herd: Herd, information: Floats, cycle: Indices) -> float:
    """What exchanging a cycle's legs does to the entropy of the population's legs."""
    size, change = herd.tours.shape[1], 0.0
    for index in range(len(cycle)):
        here, there = herd.columns[cycle[index]], herd.columns[cycle[(index + 1) * (index + 1 < len(cycle))]]
        holders = 0
        for member in range(len(here)):
            holders += _are_linked(size, here[member], there[member])
        change += information[holders + 1 if index & 1 else max(holders - 1, 0)] - information[holders]
    return change


@subroutine
def _try_child(land: Map, near: Near, a: Indices, where: Indices, bench: _Bench, length: int) -> tuple[float, int]:
    """The gain of the child of the cycle in `edits`, or 0, and how many edits make it. The links are left as A's."""
    edits, gain, end = bench.edits, 0.0, length
    for index in range(0, length, 2):
        gain += distance(land, edits[index], edits[index + 1])
        gain -= distance(land, edits[index + 1], edits[(index + 2) * (index + 2 < length)])
    if gain <= land.grain:
        return 0.0, 0
    _relink(bench.links, edits[:length], 1)
    loops, sizes, count = _find_loops(a, where, bench, length), bench.loop_sizes, length // 2
    for _ in range(loops - 1):
        smallest = 0
        for loop in range(loops):
            smallest = loop if sizes[loop] < sizes[smallest] else smallest
        gain -= _cheapest_join(land, near, a, bench, count, smallest, gain, edits[end : end + 4])
        if gain <= land.grain:
            gain = 0.0
            break
        host = bench.loop_of[_stretch(bench.cuts, count, where[edits[end + 3]])]
        sizes[host], sizes[smallest] = sizes[host] + sizes[smallest], len(a) + 1
        for stretch in range(count):
            bench.loop_of[stretch] = host if bench.loop_of[stretch] == smallest else bench.loop_of[stretch]
        _relink(bench.links, edits[end : end + 4], 1)
        end += 4
    for join in range(end - 4, length - 1, -4):
        _relink(bench.links, edits[join : join + 4], 0)
    _relink(bench.links, edits[:length], 0)
    return gain, end


@subroutine
def _mate(
    land: Map,
    near: Near,
    herd: Herd,
    a: int,
    b: int,
    children: int,
    key: int,
    information: Floats,
    bench: _Bench,
    best: Indices,
) -> tuple[float, int]:
    """The best child's gain, and how many were tried. `best` gets its cycle's length, its edits' number, and them."""
    tour, where, path, seen_at = herd.tours[a], herd.where[a], bench.path, bench.seen_at
    waiting = _compare(tour, herd.tours[b], herd.where[b], bench)
    merit, best_gain, born, top, draw = 0.0, 0.0, 0, 0, 0
    best[0] = best[1] = 0
    while born < children and (waiting or top):
        draw += 1
        if not top:
            slot = below(key, draw, waiting)
            city = bench.open_cities[slot]
            if max(bench.unshared[city, 0], bench.unshared[city, 1]) < 0:
                waiting -= 1
                bench.open_cities[slot] = bench.open_cities[waiting]
                continue
            path[0], seen_at[city, 0] = city, 0
        city = _follow(bench.unshared, path[top], top & 1, derive(key, draw) >> 60 & 1)
        top += 1
        origin = seen_at[city, top & 1]
        path[top] = city
        if origin < 0:
            seen_at[city, top & 1] = top
            continue
        length = top - origin
        for index in range(length):
            bench.edits[index] = path[origin + (origin & 1) + index]
        for index in range(origin + (origin > 0), top):
            seen_at[path[index], index & 1] = -1
        top, born = origin, born + 1
        gain, end = _try_child(land, near, tour, where, bench, length)
        if gain:
            loss = -_surprise(herd, information, bench.edits[:length])
            for join in range(length, end, 4):
                loss -= _surprise(herd, information, bench.edits[join : join + 4])
            if gain / max(loss, 1e-9) > merit:
                merit, best_gain, best[0], best[1] = gain / max(loss, 1e-9), gain, length, end
                for index in range(end):
                    best[2 + index] = bench.edits[index]
    for index in range(top + (top > 0)):
        seen_at[path[index], index & 1] = -1
    return best_gain, born


@inlined
def _information(members: int) -> Floats:
    shares = np.arange(members + 2) / members
    return -shares * np.log(np.maximum(shares, 1e-300))


@kernel
def breed(
    start: int,
    stop: int,
    land: Map,
    near: Near,
    herd: Herd,
    order: Ints,
    children: int,
    key: int,
    heirs: Herd,
    born: Ints,
) -> None:
    """Each member in `order` is parent A to the next one's B. Its best child, or itself, goes to `heirs`."""
    size = herd.tours.shape[1]
    bench, information, best = _new_bench(size), _information(len(order)), np.empty(4 * size + 6, np.int32)
    for turn in range(start, stop):
        a, b = order[turn], order[(turn + 1) % len(order)]
        gain, born[a] = _mate(land, near, herd, a, b, children, derive(key, turn), information, bench, best)
        heirs.lengths[a], tour, where, links = herd.lengths[a] - gain, heirs.tours[a], heirs.where[a], bench.links
        _relink(links, best[2 : 2 + best[0]], 1)
        for join in range(2 + best[0], 2 + best[1], 4):
            _relink(links, best[join : join + 4], 1)
        city, previous = np.uintp(0), links[0, 0]
        for position in range(size):
            tour[position], where[city] = city, position
            city, previous = np.uintp(links[city, 0] ^ links[city, 1] ^ previous), np.int32(city)


@kernel
def one_crossing(land: Map, near: Near, herd: Herd, a: int, b: int, key: int) -> tuple[Indices, Indices]:
    """The cycle that gives a couple's best child, and the joins after it, four cities each."""
    size = herd.tours.shape[1]
    best = np.empty(4 * size + 6, np.int32)
    _mate(land, near, herd, a, b, size, key, _information(len(herd.tours)), _new_bench(size), best)
    return best[2 : 2 + best[0]], best[2 + best[0] : 2 + best[1]]
