import numpy as np
import pytest
from helpers import engine, shared, step

from lab.core.errors import LabError
from lab.engines.contract import Input
from lab.engines.tsp.ants import Colony, lay_pheromone
from lab.engines.tsp.distances import Map, tour_length
from lab.engines.tsp.engine import RouteViewport
from lab.engines.tsp.settings import RouteSettings
from lab.formats.tsplib import read_tsplib
from lab.runs.setup import Setup


def on_map(cities, **settings):
    return Setup("tsp", RouteSettings(**settings), 0, Input("map", {"cities": np.array(cities, float)})).build()


def test_odds_follow_the_worked_example():
    colony = Colony(Map(np.array([[0.0, 0], [1, 0], [0, 2], [-4, 0]]), False))
    pheromone = np.ones((4, 4))
    pheromone[0, 2] = 2
    assert colony.odds(0, pheromone, 1.0, 5.0) == pytest.approx([0, 0.940312, 0.058770, 0.000918], abs=1e-6)


def test_pheromone_evaporates_before_ants_lay_it_both_ways():
    pheromone = np.ones((5, 5))
    lay_pheromone(pheromone, 0.5, 500.0, np.array([[0, 1, 2, 3, 4], [0, 1, 3, 2, 4]], np.int32), np.array([100.0, 250]))
    assert pheromone[0, 1] == pheromone[1, 0] == pheromone[4, 0] == 7.5
    assert (pheromone[0, 2], pheromone[1, 2], pheromone[1, 3]) == (0.5, 5.5, 2.5)


@pytest.mark.parametrize(("alpha", "beta", "wander"), [(1.0, 0.5, 0.0), (2.0, 2.0, 0.0), (1.0, 5.0, 0.3)])
def test_every_move_has_the_odds_of_weighing_all_unvisited_cities(alpha, beta, wander):
    count, ants, rng = 30, 40_000, np.random.default_rng(0)
    cities, pheromone = rng.random((count, 2)), rng.random((count, count)) + 0.1
    colony, tours = Colony(Map(cities, False)), np.empty((ants, count), np.int32)
    list(colony.prepare(pheromone, alpha, beta))
    list(colony.walk(wander, 1, 0, tours, np.empty(ants)))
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


def test_ants_find_the_way_round_a_circle():
    angles = np.random.default_rng(0).permutation(40) * np.pi / 20
    routes = step(on_map(np.column_stack([np.cos(angles), np.sin(angles)]) * 1000), 20)
    assert routes.result()["length"] == 40 * 157


def test_random_maps_end_in_the_books_range():
    assert 1360 < np.median([step(engine("tsp", seed=seed), 100).result()["length"] for seed in range(9)]) < 1610


@pytest.mark.parametrize("cities", [[[1, 1]], [[0, 0], [3, 4]], [[5, 5]] * 20, [[0, 0]] * 9 + [[1e11, -1e11]] * 9])
@pytest.mark.parametrize("settings", [{}, {"alpha": 5, "beta": 15, "evaporation": 1}])
def test_odd_maps_give_valid_tours(cities, settings):
    routes = step(on_map(cities, **settings), 5)
    assert (np.sort(routes.state.tours) == np.arange(len(cities))).all()
    assert routes.result()["length"] == 2 * round(np.hypot(*np.ptp(cities, axis=0)))
    assert np.isfinite(routes.frame(RouteViewport(city=0)).odds).all()


def test_a_map_too_large_for_the_tables_is_refused(tmp_path):
    path = tmp_path / "huge.tsp"
    path.write_text("EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n" + "".join(f"{n} {n} 0\n" for n in range(5001)))
    with pytest.raises(LabError, match="5,001 cities"):
        engine("tsp", path)


def test_a_trail_brightens_with_its_pheromone():
    routes, viewport = on_map([[0, 0], [100, 0], [100, 100], [0, 100]]), RouteViewport(220, 220, best_tour=False)
    routes.state.pheromone[[0, 1, 2, 3], [1, 0, 3, 2]] = 9, 9, 2, 2
    image = routes.frame(viewport).image
    assert image[210, 110] >> 16 & 255 > image[10, 110] >> 16 & 255 > viewport.palette.field >> 16


@pytest.mark.parametrize(("name", "optimum"), [("berlin52", 7542), ("pcb442", 50778), ("pr1002", 259045)])
def test_optimal_tours_measure_their_published_length(name, optimum):
    words = shared(f"data/tsplib/{name}.opt.tour").read_text().split()
    tour = np.array(words[words.index("TOUR_SECTION") + 1 : words.index("-1")], np.int32) - 1
    assert tour_length(Map(read_tsplib(shared(f"data/tsplib/{name}.tsp")), True), tour) == optimum
