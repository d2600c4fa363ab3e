"""Each method of `tsp` against its worked example, or a plain version."""

from itertools import pairwise

import numpy as np
import pytest
from helpers import shared
from hypothesis import given
from hypothesis import strategies as st
from routes import SIX, best_gain, cost, edges, fares, places, plain_greedy, plain_nearest, surveyed, table

from lab.core.threads import finish
from lab.engines.tsp import assembly, moves, union
from lab.engines.tsp.ants import lay_pheromone
from lab.engines.tsp.building import NO_LIMIT, greedy_edge, nearest_neighbour
from lab.engines.tsp.reversal import reverse_best
from lab.engines.tsp.terrain import Terrain
from lab.formats.problems import Metric
from lab.formats.tsplib import read_tsplib
from lab.search.generations import Breeding, plan
from lab.search.permutations import Recipe, unshared_links, vary_orders
from lab.search.selection import Mating, Selection

PARENTS = np.array([[0, 1, 2, 3, 4, 5], [0, 2, 1, 4, 3, 5]], np.int32)
SEEDS = st.integers(0, 2**31)


def odd_map(seed, most=90):
    """Clustered, with many ties and coincident cities, in any metric."""
    rng = np.random.default_rng(seed)
    count, metric = rng.integers(5, most), Metric(rng.integers(len(Metric)))
    if metric == Metric.MATRIX:
        costs = np.triu(rng.integers(0, 30, (count, count)), 1)
        return fares(costs + costs.T)
    points = rng.integers(0, rng.choice([3, 30]), (count, 3)) + 50 * rng.integers(0, 2, (count, 1))
    return places(points if metric.name.endswith(("3D", "1", "2")) else points[:, :2], metric)


def shuffled(seed, count, size):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(size, dtype=np.int32), (count, 1)), axis=1)


@pytest.mark.parametrize(
    ("metric", "length"),
    [("EUC_3D", 13), ("MAN_3D", 20), ("MAX_3D", 12), ("XRAY1", 1230), ("XRAY2", 1070), ("PLANE", 13.4)],
)
def test_solid_metrics(metric, length):
    assert table(places([[0, 0, 0], [3.3, 4.2, 12.3]], Metric[metric]))[0, 1] == pytest.approx(length, abs=0.01)


@pytest.mark.parametrize(
    ("metric", "length"), [("EUC_2D", 5), ("CEIL_2D", 6), ("MAN_2D", 8), ("MAX_2D", 4), ("ATT", 2)]
)
def test_flat_metrics(metric, length):
    assert table(places([[0, 0], [3.3, 4.2]], Metric[metric]))[0, 1] == length


def test_great_circles_are_not_rounded_and_cross_the_antimeridian():
    costs = table(places([[179.5, 0], [-179.5, 0], [0, 90], [-0.5, 0]], Metric.SPHERE))
    assert costs[0] == pytest.approx(np.radians([0, 1, 90, 180]) * 6371.0088)


def test_the_worked_example_of_six_cities():
    land, (near, _) = surveyed(fares(SIX))
    roads = union.union_graph(land, PARENTS, 0, 1)
    assert [finish(nearest_neighbour(land, near, first)).tolist() for first in (0, 3)] == [
        [0, 4, 3, 1, 2, 5],
        [3, 1, 0, 4, 5, 2],
    ]
    assert finish(greedy_edge(land, near))[1].tolist() == [[1, 3], [0, 4], [0, 1], [2, 3], [4, 5], [2, 5]]
    assert [finish(nearest_neighbour(land, near, first, roads)).tolist() for first in (0, 1)] == [
        [0, 1, 2, 3, 4, 5],
        [1, 0, 5, 3, 4, 2],
    ]
    assert finish(greedy_edge(land, near, roads, 5))[1].tolist() == [[0, 1], [1, 2], [3, 4], [2, 3], [0, 5], [4, 5]]
    assert finish(greedy_edge(land, near, roads, 3))[1].tolist() == [[0, 1], [1, 2], [3, 4], [0, 4], [3, 5], [2, 5]]
    reverse_best(0, 1, land, near, False, mutant := PARENTS[:1].copy(), np.zeros(1, bool))
    assert mutant.tolist() == [[0, 4, 3, 2, 1, 5]]


def test_the_worked_values_of_berlin52():
    problem = read_tsplib(shared("data/tsplib/berlin52.tsp"))
    (land, (near, _)), costs = surveyed(problem), table(problem)
    tours = np.arange(52), finish(nearest_neighbour(land, near, 0)), finish(greedy_edge(land, near))[0]
    assert [costs[0, 1], *(cost(costs, tour) for tour in tours)] == [666, 22205, 8980, 9951]


@given(SEEDS)
def test_neighbours_are_the_nearest(seed):
    problem = odd_map(seed)
    (_, (near, candidates)), costs = surveyed(problem), table(problem)
    np.fill_diagonal(costs, np.inf)
    assert near.costs == pytest.approx(np.sort(np.pad(costs, ((0, 0), (0, 16)), constant_values=np.inf))[:, :16])
    assert (np.take_along_axis(costs, candidates.cities, 1) == candidates.costs).all()


def test_candidates_reach_from_one_cluster_to_the_next():
    cluster = np.random.default_rng(0).random((100, 2))
    _, (near, candidates) = surveyed(places(np.vstack([cluster, cluster + 9]), Metric.PLANE))
    assert near.cities[:100].max() < 100 <= candidates.cities[:100].max()


@given(SEEDS)
def test_constructions_and_their_crossovers_are_the_plain_ones(seed):
    problem = odd_map(seed)
    (land, (near, _)), costs, parents = surveyed(problem), table(problem), shuffled(seed, 2, len(problem))
    assert finish(nearest_neighbour(land, near, 3)).tolist() == plain_nearest(costs, 3)
    assert finish(greedy_edge(land, near))[1].tolist() == plain_greedy(costs)
    roads, child, couple = edges(parents[0]) | edges(parents[1]), parents[:1].copy(), np.array([[0, 1]])
    union.cross_by_nearest(0, 1, land, near, parents, couple, False, False, seed, child)
    assert child[0].tolist() == plain_nearest(costs, child[0, 0], roads)
    for quota in (len(costs) // 2, len(costs) - 1):
        union.cross_by_edges(0, 1, land, near, parents, couple, quota, child)
        assert edges(child[0]) == set(map(frozenset, plain_greedy(costs, roads, quota)))


def crossed(stochastic, retry):
    land, (near, _) = surveyed(fares(SIX))
    children, couples = np.empty((12_000, 6), np.int32), np.tile([0, 1], (12_000, 1))
    union.cross_by_nearest(0, len(children), land, near, PARENTS, couples, stochastic, retry, 5, children)
    return children


def test_stochastic_nnx_draws_legs_by_one_over_cost():
    children, odds = crossed(True, False), np.array([0, 1 / 3, 1 / 17, 0, 0, 1 / 10])
    second = children[children[:, 0] == 0, 1]
    assert np.bincount(second) / len(second) == pytest.approx(odds / odds.sum(), abs=0.03)


def test_with_retry_nnx_keeps_to_its_parents_legs():
    def strays(children):
        roads = edges(PARENTS[0]) | edges(PARENTS[1])
        return sum(frozenset(leg) not in roads for child in children[:200] for leg in pairwise(child))

    assert strays(crossed(False, True)) == 0 < strays(crossed(False, False))


@given(SEEDS)
def test_the_best_reversal_is_the_best_of_all(seed):
    problem = odd_map(seed)
    (land, (near, _)), costs, tours = surveyed(problem), table(problem), shuffled(seed, 1, len(problem))
    for _ in range(len(costs)):
        expected = cost(costs, tours[0]) - best_gain(costs, tours[0])
        reverse_best(0, 1, land, near, False, tours, np.zeros(1, bool))
        assert cost(costs, tours[0]) == pytest.approx(expected)
    reverse_best(0, 1, land, near, True, tours := shuffled(seed, 1, len(costs)), np.zeros(1, bool))
    assert best_gain(costs, tours[0]) < 1e-6


@pytest.mark.parametrize(
    ("depth", "most"), [(moves.TWO_OPT, 2), (moves.OR_OPT, 3), (moves.THREE_OPT, 3), (moves.CHAINS, 99)]
)
@given(SEEDS)
def test_every_move_shortens_the_tour_and_changes_only_so_many_legs(depth, most, seed):
    problem = odd_map(seed, 30)
    (land, (_, near)), costs, tour = surveyed(problem), table(problem), shuffled(seed, 1, len(problem))[0]
    waiting = tour.copy()
    while len(waiting):
        before = tour.copy()
        waiting, counts = moves.improve(land, near, tour, waiting, depth, 1, NO_LIMIT, 0, 0)
        assert sorted(tour) == sorted(before) and len(edges(tour) - edges(before)) <= most
        assert cost(costs, tour) < cost(costs, before) if counts[moves.MOVES] else edges(tour) == edges(before)
    settled = cost(costs, tour)
    moves.improve(land, near, tour, waiting, depth, NO_LIMIT, NO_LIMIT, 30, seed)
    assert sorted(tour) == sorted(before) and cost(costs, tour) <= settled + 1e-6


@given(SEEDS)
def test_edge_assembly_gives_tours_of_the_length_that_it_claims(seed):
    problem = odd_map(seed)
    (land, (_, near)), costs, tours = surveyed(problem), table(problem), shuffled(seed, 8, len(problem))
    first = lengths = np.array([cost(costs, tour) for tour in tours])
    for generation in range(12):
        herd, heirs = assembly.gather(tours, lengths), assembly.gather(tours.copy(), lengths.copy())
        assembly.breed(0, 8, land, near, herd, np.arange(8), 30, generation, heirs, np.empty(8, np.int64))
        assert (heirs.lengths <= lengths).all() and (heirs.where == heirs.tours.argsort()).all()
        tours, lengths = heirs.tours, heirs.lengths
        assert lengths == pytest.approx([cost(costs, tour) for tour in tours])
    assert lengths.sum() < first.sum() or np.ptp(first) == 0


def children_of(members, recipe, crossover, seed, count):
    births = plan(np.zeros(len(members)), count, Breeding(Selection(), Mating(crossover, redraws=50), 0), seed)
    children, picks = np.empty((count, members.shape[1]), np.int32), np.empty((count, 2), np.int64)
    vary_orders(members, births, recipe, seed, children, picks)
    return children, births, picks


def children_by_pick(parents, ordered):
    children, births, picks = children_of(np.array(parents, np.int32) - 1, Recipe(ordered, 0.0, False, 0), 1.0, 1, 999)
    return {(birth[1], *pick): child for birth, pick, child in zip(births, picks, (children + 1).tolist(), strict=True)}


def test_order_crossover_follows_the_worked_examples():
    born = children_by_pick([[2, 1, 3, 9, 5, 4, 8, 7, 6], [5, 3, 2, 6, 8, 9, 7, 1, 4]], True)
    assert (born[0, 3, 5], born[1, 3, 5]) == ([6, 8, 7, 9, 5, 4, 1, 3, 2], [5, 4, 7, 6, 8, 9, 2, 1, 3])
    born = children_by_pick([[3, 5, 2, 1, 4, 6, 8, 7, 9], [5, 3, 2, 6, 9, 1, 8, 7, 4]], True)
    assert (born[0, 3, 6], born[1, 3, 6]) == ([9, 7, 5, 1, 4, 6, 8, 3, 2], [4, 7, 3, 6, 9, 1, 8, 5, 2])
    assert len(born) == 2 * 45


def test_the_splice_takes_a_third_in_place_and_the_rest_in_order():
    born = children_by_pick([range(1, 11), range(10, 0, -1)], False)
    assert (born[1, 1, 3], born[0, 7, 9]) == ([1, 9, 8, 7, 2, 3, 4, 5, 6, 10], [7, 6, 5, 4, 3, 2, 1, 8, 9, 10])
    assert len(born) == 2 * 8


@given(SEEDS, st.integers(3, 12), st.booleans(), st.booleans(), st.integers(0, 2))
def test_children_are_orders_that_keep_their_anchors(seed, size, ordered, reversal, anchored):
    members = np.hstack(
        [np.tile(np.arange(anchored, dtype=np.int32), (4, 1)), shuffled(seed, 4, size - anchored) + anchored]
    )
    children, births, _ = children_of(members, Recipe(ordered, 1.0, reversal, anchored), 0.5, seed, 21)
    assert (np.sort(children) == np.arange(size)).all() and (children[:, :anchored] == np.arange(anchored)).all()
    changed = (children != members[births[:, 1]]).sum(axis=1)[births[:, 2] < 0]
    assert size - anchored < 2 or (changed >= 2 if reversal else changed == 2).all()


def test_tours_are_as_far_apart_as_the_share_of_legs_that_differ():
    tours = shuffled(0, 6, 7)
    assert unshared_links(tours).tolist() == [[len(edges(a) - edges(b)) / 7 for b in tours] for a in tours]


def test_odds_follow_the_worked_example():
    colony = Terrain(places([[0, 0], [1, 0], [0, 2], [-4, 0]])).colony
    pheromone = np.ones((4, 4))
    pheromone[0, 2] = 2
    assert colony.odds(0, pheromone, 1.0, 5.0) == pytest.approx([0, 0.940312, 0.058770, 0.000918], abs=1e-6)


def test_pheromone_evaporates_before_ants_lay_it_both_ways():
    pheromone = np.ones((5, 5))
    lay_pheromone(
        pheromone,
        0.5,
        1e-12,
        500.0,
        True,
        np.array([[0, 1, 2, 3, 4], [0, 1, 3, 2, 4]], np.int32),
        np.array([100.0, 250]),
    )
    assert pheromone[0, 1] == pheromone[1, 0] == pheromone[4, 0] == 7.5
    assert (pheromone[0, 2], pheromone[1, 2], pheromone[1, 3]) == (0.5, 5.5, 2.5)


@pytest.mark.parametrize(("alpha", "beta", "wander"), [(1.0, 0.5, 0.0), (2.0, 2.0, 0.0), (1.0, 5.0, 0.3)])
def test_every_move_has_the_odds_of_weighing_all_unvisited_cities(alpha, beta, wander):
    count, ants, rng = 30, 40_000, np.random.default_rng(0)
    cities, pheromone = rng.random((count, 2)), rng.random((count, count)) + 0.1
    colony, tours = Terrain(places(cities, Metric.PLANE)).colony, np.empty((ants, count), np.int32)
    list(colony.prepare(pheromone, alpha, beta))
    list(colony.walk(wander, 1, tours, np.empty(ants)))
    weights = pheromone**alpha / (np.linalg.norm(cities[:, None] - cities, axis=2) + np.eye(count)) ** beta
    unvisited, seen, expected = np.ones((ants, count)), np.zeros((count, count)), np.zeros((count, count))
    for move in range(1, count):
        here = tours[:, move - 1]
        unvisited[np.arange(ants), here] = 0
        odds = weights[here] * unvisited
        odds = (1 - wander) * odds / odds.sum(axis=1, keepdims=True) + wander * unvisited / (count - move)
        np.add.at(expected, here, odds)
        np.add.at(seen, (here, tours[:, move]), 1)
    legs = expected > 10
    assert ((seen - expected)[legs] ** 2 / expected[legs]).mean() < 1.15  # chi-squared per leg
