"""Maps and plain versions of the methods, for the tests of `tsp`."""

import itertools

import numpy as np

from lab.core.threads import finish
from lab.engines.driving import slices_of
from lab.engines.inputs import Input
from lab.engines.protocols import ending_of
from lab.engines.tsp.settings import RouteSettings
from lab.engines.tsp.terrain import Terrain
from lab.formats.problems import Metric, Problem
from lab.runs.setup import Setup

SIX = np.array(
    [
        [0, 3, 17, 14, 2, 10],
        [3, 0, 5, 1, 15, 11],
        [17, 5, 0, 8, 19, 20],
        [14, 1, 8, 0, 6, 13],
        [2, 15, 19, 6, 0, 16],
        [10, 11, 20, 13, 16, 0],
    ],
    float,
)


def places(points, metric=Metric.EUC_2D, **more):
    points = np.array(points, float)
    return Problem(metric, np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), **more)


def fares(costs, **more):
    return Problem(Metric.MATRIX, np.random.default_rng(0).random((len(costs), 3)), np.array(costs, float), **more)


def solving(problem, seed=0, **settings):
    return Setup("tsp", RouteSettings(**settings), seed, Input("map", problem.arrays())).build()


def converged(routes):
    while not (routes.steps and ending_of(routes, with_usual=True)):
        list(slices_of(routes))
    return routes


def surveyed(problem):
    terrain = Terrain(problem)
    return terrain.land, finish(terrain.neighbours(terrain.land))


def table(problem):
    terrain, cities = Terrain(problem, is_open=True), range(len(problem))
    rows = [terrain.legs(np.array([each for other in cities for each in (city, other)]))[::2] for city in cities]
    return np.array(rows)


def edges(tour):
    return {frozenset(leg) for leg in zip(tour, np.roll(tour, 1), strict=True)}


def cost(costs, route, is_open=False):
    return costs[route, np.roll(route, -1)][: len(route) - is_open].sum()


def shortest(costs, is_open=False, home=None, fixed=()):
    orders = np.array(list(itertools.permutations(range(len(costs)))))
    orders = orders if home is None else orders[orders[:, 0] == home]
    here, there = orders[:, : len(costs) - is_open], np.roll(orders, -1, axis=1)[:, : len(costs) - is_open]
    totals = costs[here, there].sum(axis=1)
    for a, b in fixed:
        totals[~((here == a) & (there == b) | (here == b) & (there == a) & (costs == costs.T).all()).any(axis=1)] = (
            np.inf
        )
    return totals.min()


def plain_nearest(costs, first, roads=()):
    tour, left = [first], set(range(len(costs))) - {first}
    while left:
        linked = [city for city in left if frozenset((city, tour[-1])) in roads]
        tour.append(min(linked or left, key=lambda city: (costs[tour[-1], city], city)))
        left.remove(tour[-1])
    return tour


def plain_greedy(costs, roads=(), quota=0):
    count, taken = len(costs), []
    pairs = sorted(itertools.combinations(range(count), 2), key=lambda pair: (costs[pair], pair))
    degree, group = np.zeros(count), np.arange(count)
    for offered, limit in (([pair for pair in pairs if frozenset(pair) in roads], quota), (pairs, count - 1)):
        for a, b in offered:
            if len(taken) < limit and degree[a] < 2 and degree[b] < 2 and group[a] != group[b]:
                taken.append([a, b])
                degree[[a, b]] += 1
                group[group == group[a]] = group[b]
    return [*taken, np.flatnonzero(degree < 2).tolist()]


def best_gain(costs, tour):
    onward = np.roll(tour, -1)
    legs = costs[tour, onward]
    gains = legs[:, None] + legs - costs[np.ix_(tour, tour)] - costs[np.ix_(onward, onward)]
    return np.triu(gains, 1).max()
