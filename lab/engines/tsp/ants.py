"""Dorigo's ant system.

An ant nearly always moves to one of the few nearest cities, so only those are weighed at each move. The rest share one
slice of the roulette wheel, sized as if none had been visited. If the ball lands there, their true total is summed, and
a ball beyond it is thrown again on the true wheel. The odds are exactly those of weighing every city every time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2
from lab.core.machine.kernels import inlined, kernel
from lab.core.machine.lane_math import total
from lab.core.machine.lanes import LANES, load, padded, repeat
from lab.core.streams import below, derive, uniform
from lab.core.threads import sliced
from lab.engines.tsp.distances import Map, closed_length, distance

NEAR = 12
LEAST_PHEROMONE = 1e-12
_LEAST_DISTANCE, _FAR = 1e-9, 1e30


class Wheels(NamedTuple):
    """Each city's roulette wheel. `far` is zero for the cities in `near`."""

    near: Indices2
    near_weights: Floats2
    far: Floats2
    far_totals: Floats


@kernel
def _survey(start: int, stop: int, land: Map, beta: float, appeal: Floats2, near: Indices2) -> None:
    """Appeal is (1 / distance) ** beta, scaled so that a row's greatest is 1 and no power overflows."""
    count = len(appeal)
    shortest = np.empty(NEAR + 1)
    for city in range(start, stop):
        shortest[:], near[city] = np.inf, city
        for other in range(count):
            length = max(distance(land, city, other), _LEAST_DISTANCE)
            length = appeal[city, other] = _FAR if other == land.spare else length
            rank = NEAR
            while other != city and rank and length < shortest[rank - 1]:
                if rank < NEAR:
                    shortest[rank], near[city, rank] = shortest[rank - 1], near[city, rank - 1]
                rank -= 1
            if rank < NEAR:
                shortest[rank], near[city, rank] = length, other
        for other in range(count):
            appeal[city, other] = (shortest[0] / appeal[city, other]) ** beta
        appeal[city, city] = 0.0


@inlined
def _weigh_row(pheromone: Floats, appeal: Floats, alpha: float, weights: Floats) -> None:
    if alpha == 1:
        for other in range(len(appeal)):
            weights[other] = pheromone[other] * appeal[other]
        return
    # Most legs have never been walked and share one level, so one power serves a whole run of them.
    level, power = -1.0, 0.0
    for other in range(len(appeal)):
        if pheromone[other] != level:
            level = pheromone[other]
            power = level**alpha
        weights[other] = power * appeal[other]


@kernel
def _weigh_city(pheromone: Floats, appeal: Floats, alpha: float, weights: Floats) -> None:
    _weigh_row(pheromone, appeal, alpha, weights)


@kernel
def _weigh(start: int, stop: int, pheromone: Floats2, appeal: Floats2, alpha: float, wheels: Wheels) -> None:
    for city in range(start, stop):
        far = wheels.far[city]
        _weigh_row(pheromone[city], appeal[city], alpha, far)
        for rank in range(NEAR):
            wheels.near_weights[city, rank] = far[wheels.near[city, rank]]
            far[wheels.near[city, rank]] = 0.0
        sums = repeat(0.0)
        for block in range(len(far) // LANES):
            sums += load(far, block * LANES)
        wheels.far_totals[city] = total(sums)


@inlined
def _choose(wheels: Wheels, city: int, unvisited: Floats, left: Indices, count: int, key: int, sums: Floats) -> int:
    """The next city, of the first `count` in `left`. `unvisited` is 1 for each of those and 0 for the others."""
    at = np.uintp(city)
    near_total = 0.0
    for rank in range(NEAR):
        near_total += wheels.near_weights[at, rank] * unvisited[np.uintp(wheels.near[at, rank])]
        sums[rank] = near_total
    ball = uniform(key, 1) * (near_total + wheels.far_totals[at])
    if ball >= near_total:
        true_total = near_total
        for index in range(count):
            true_total += wheels.far[at, np.uintp(left[index])]
            sums[NEAR + index] = true_total
        if ball >= true_total:
            ball = uniform(key, 2) * true_total
        if ball >= true_total:  # every weight has vanished
            return int(left[below(key, 3, count)])
        if ball >= near_total:
            index = 0
            while sums[NEAR + index] <= ball:
                index += 1
            return int(left[index])
    passed = 0
    for rank in range(NEAR):
        passed += sums[rank] <= ball
    return int(wheels.near[at, np.uintp(passed)])


@kernel
def _walk(
    start: int,
    stop: int,
    land: Map,
    wheels: Wheels,
    opening: Indices,
    wander: float,
    seed: int,
    tours: Indices2,
    lengths: Floats,
) -> None:
    count = tours.shape[1]
    unvisited, sums = np.empty(count), np.empty(NEAR + count)
    left, position = np.empty(count, np.int32), np.empty(count, np.int32)
    for ant in range(start, stop):
        ant_key = derive(seed, ant)
        for city in range(count):
            unvisited[city], left[city], position[city] = 1.0, city, city
        city = 0
        for move in range(count):
            key, remaining = derive(ant_key, move), count - move
            if move < len(opening):
                city = opening[move]
            elif move == 0 or uniform(key, 0) < wander:
                city = left[below(key, 1, remaining)]
            else:
                city = _choose(wheels, city, unvisited, left, remaining, key, sums)
            tours[ant, move], unvisited[np.uintp(city)] = city, 0.0
            last, gap = left[np.uintp(remaining - 1)], position[np.uintp(city)]
            left[np.uintp(gap)], position[np.uintp(last)] = last, gap
        lengths[ant] = closed_length(land, tours[ant])


@kernel
def lay_pheromone(
    pheromone: Floats2,
    evaporation: float,
    least: float,
    deposit: float,
    both_ways: bool,
    tours: Indices2,
    lengths: Floats,
) -> None:
    levels = pheromone.reshape(-1)
    for leg in range(len(levels)):
        levels[leg] = max(levels[leg] * (1 - evaporation), least)
    for ant in range(len(tours)):
        amount = deposit / max(lengths[ant], _LEAST_DISTANCE)
        previous = np.uintp(tours[ant, -1])
        for move in range(tours.shape[1]):
            city = np.uintp(tours[ant, move])
            pheromone[previous, city] += amount
            pheromone[city, previous] += amount * both_ways
            previous = city


class Colony:
    """The tables that ants consult. All follow from the map, the pheromone and the settings."""

    def __init__(self, land: Map, opening: Indices) -> None:
        """Every tour starts with the `opening`."""
        count = land.size
        self._land = land
        self._opening = opening
        self._appeal = np.empty((count, count))
        self._surveyed_beta: float | None = None
        near = np.empty((count, NEAR), np.int32)
        self._wheels = Wheels(near, np.empty((count, NEAR)), np.zeros((count, padded(count))), np.empty(count))

    def prepare(self, pheromone: Floats2, alpha: float, beta: float) -> Iterator[None]:
        count = len(pheromone)
        if self._surveyed_beta != beta:
            self._surveyed_beta = None
            yield from sliced(_survey, count, 25 * count, self._land, beta, self._appeal, self._wheels.near)
            self._surveyed_beta = beta
            yield
        cost = count * (1 if alpha == 1 else 5)
        yield from sliced(_weigh, count, cost, pheromone, self._appeal, alpha, self._wheels)

    def walk(self, wander: float, seed: int, tours: Indices2, lengths: Floats) -> Iterator[None]:
        count = tours.shape[1]
        cost = count * (20 + count / 10)
        return sliced(_walk, len(tours), cost, self._land, self._wheels, self._opening, wander, seed, tours, lengths)

    def odds(self, city: int, pheromone: Floats2, alpha: float, beta: float, cities: int | None = None) -> Floats:
        """Where an ant that starts in `city` goes next, of the first so many cities, unless it wanders."""
        if self._surveyed_beta != beta:
            self._surveyed_beta = None
            _survey(city, city + 1, self._land, beta, self._appeal, self._wheels.near)
        weights = np.empty(len(pheromone))
        _weigh_city(pheromone[city], self._appeal[city], alpha, weights)
        return weights[:cities] / (weights[:cities].sum() or 1.0)
