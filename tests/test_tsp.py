"""The `tsp` engine as a whole."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import cli, engine, shared, step
from routes import SIX, best_gain, converged, cost, edges, fares, places, shortest, solving, table

from lab.core.errors import LabError
from lab.engines import descriptor
from lab.engines.driving import intervene, restore_saved, slices_of
from lab.engines.snapshots import Snapshot
from lab.engines.tsp import maps
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit
from lab.engines.tsp.frames import RouteViewport
from lab.engines.tsp.settings import SOLVERS, RouteSettings
from lab.engines.tsp.solvers.registry import KINDS
from lab.engines.tsp.terrain import Terrain
from lab.formats.places import read_places
from lab.formats.problems import Metric, pack_names
from lab.formats.tsplib import read_tour
from lab.runs import sharing
from lab.runs.session import Session
from lab.runs.setup import Setup

ANY_ROUTE = [name for name, kind in KINDS.items() if not kind.needs_same_fares]
SQUARE = [[0, 0], [100, 0], [100, 100], [0, 100]]


def route(routes):
    return np.array(routes.result()["tour"]) - 1


def awkward(kind, count=7):
    rng = np.random.default_rng(5)
    costs = rng.random((count, count)) * 99
    costs[rng.random((count, count)) < 0.3 * ("gaps" in kind)] = np.inf
    costs = costs if "one-way" in kind else np.minimum(costs, costs.T)
    np.fill_diagonal(costs, 0)
    return fares(costs, fixed=np.array([[1, 4], [4, 6]] if "fixed" in kind else [], np.int64).reshape(-1, 2))


@pytest.mark.parametrize("kind", ["plain", "one-way", "gaps", "one-way gaps", "fixed", "one-way fixed gaps"])
@pytest.mark.parametrize("shape", [{}, {"home": "3"}, {"route": "open"}, {"route": "open", "home": "3"}])
def test_every_kind_of_route_is_valid_and_strong_solvers_find_the_shortest(kind, shape):
    problem, is_open, home = awkward(kind), "route" in shape, 2 if "home" in shape else None
    best = shortest(problem.costs, is_open, home, problem.fixed)
    for solver in ANY_ROUTE:
        routes = step(solving(problem, solver=solver, population=60, **shape), 30)
        found, length = route(routes), routes.result()["length"]
        assert sorted(found) == list(range(7)) and home in (None, found[0]) and routes.is_sound()
        assert length == pytest.approx(cost(problem.costs, found, is_open)) and best - 1e-9 <= length < np.inf
        assert set(map(frozenset, problem.fixed)) <= edges(found)
        assert solver not in ("auto", "lk", "mmas") or length == pytest.approx(best), solver
        assert np.isfinite(list(routes.metrics().values())).all()


def test_the_worked_open_path_and_home_city():
    miles = fares([[0, 2016, 2776], [2016, 0, 790], [2776, 790, 0]])
    assert step(solving(miles, route="open")).result()["length"] == 2806
    away = 9999
    trip = [[0, 393, away, away], [away, 0, 452, away], [away, away, 0, 248], [295, away, away, 0]]
    named = fares(np.roll(trip, 1, (0, 1)), packed_names=pack_names(["NY", "St. Louis", "LA", "Chicago"]))
    result = step(solving(named, home="st. louis")).result()
    assert (result["length"], result["tour"]) == (1388, [2, 3, 4, 1])
    with pytest.raises(LabError, match="Did you mean Chicago"):
        solving(named, home="Chicgo")


def test_an_open_path_from_home_needs_no_table():
    line = places(np.column_stack([np.random.default_rng(0).permutation(1500), np.zeros(1500)]), Metric.PLANE)
    routes = step(solving(line, route="open", home=str(np.flatnonzero(line.points[:, 0] == 100)[0] + 1)), 30)
    assert not len(routes.terrain.land.table) and routes.result()["length"] == 100 + 1499


@pytest.mark.parametrize("solver", SOLVERS)
def test_odd_maps_give_valid_tours_and_pictures(solver):
    for cities in (
        [[1, 1]],
        [[0, 0], [3, 4]],
        [[0, 0], [3, 4], [3, 4]],
        [[5, 5]] * 40,
        [[0, 0]] * 9 + [[1e15, -1e15]] * 9,
    ):
        for shape in ({}, {"route": "open", "home": "1"})[: 1 + (not KINDS[solver].needs_closed_tour)]:
            routes = step(solving(places(cities, Metric.PLANE), solver=solver, population=21, **shape), 20)
            across = np.hypot(*np.ptp(cities, axis=0))
            crossings = routes.result()["length"] / (across or 1)
            assert sorted(route(routes)) == list(range(len(cities))) and routes.is_sound()
            is_weak = solver in ("splice", "ox", "random")
            assert crossings == pytest.approx((2 - len(shape) / 2) * (across > 0)) or is_weak
            for viewport in (RouteViewport(99, 99, city=0), RouteViewport(99, 99, stage=2)):
                assert np.isfinite(routes.frame(viewport).places).all()


def test_every_setting_works_at_its_ends_with_its_own_solvers():
    for setting in RouteSettings.declared().values():
        values = setting.choices or ([False, True] if setting.kind is bool else [setting.low, setting.high])
        for solver in setting.shown_if.get("solver", ()):
            for value in [1, 2, 3] if setting.name == "population" else values:
                routes = step(engine("tsp", **{"cities": 9, "population": 8, "solver": solver, setting.name: value}), 3)
                assert routes.is_sound() and np.isfinite(list(routes.metrics().values())).all(), (setting.name, value)


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_resumes_exactly_and_drops_steps_without_a_trace(solver):
    def fresh():
        return engine("tsp", cities=60, solver=solver, population=20)

    subject = fresh()
    for _ in range(12):
        copy, digest = fresh(), subject.digest()
        restore_saved(copy, subject.snapshot())
        assert {copy.digest() for _ in slices_of(copy)} == {digest}
        next(slices_of(subject))
        assert step(subject).digest() == copy.digest() != digest


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_explains_itself_without_changing(solver):
    routes = step(engine("tsp", cities=80, solver=solver, first_tour="random"), 1)
    digest, stages = routes.digest(), routes.frame(RouteViewport(200, 200, stage=0)).stages
    pictures = {routes.frame(RouteViewport(200, 200, stage=index)).image.tobytes() for index in range(len(stages))}
    assert len(pictures) > min(3, len(stages) - 1) > 0 and routes.digest() == digest


@pytest.mark.parametrize("name", maps.REAL_MAPS)
def test_auto_finds_the_proven_optimum_of_each_real_map(name):
    assert converged(engine("tsp", name)).result()["gap"] == 0


def test_two_opt_ends_where_no_reversal_gains():
    routes = converged(engine("tsp", map="clusters", cities=150, solver="2opt", first_tour="random"))
    assert best_gain(table(routes.terrain.problem), route(routes)) < 1e-6


@pytest.mark.parametrize(
    ("settings", "low", "high"), [({"solver": "ants"}, 1360, 1610), ({"solver": "splice", "route": "open"}, 1420, 1750)]
)
def test_the_books_methods_end_in_the_books_range(settings, low, high):
    assert (
        low
        < np.median([converged(engine("tsp", seed=seed, **settings)).result()["length"] for seed in range(9)])
        < high
    )


def test_a_large_map_has_a_fair_tour_at_once_and_no_table():
    routes = engine("tsp", cities=40_000)
    estimate = 0.7124 * np.sqrt(40_000 * np.ptp(routes.state.points, axis=0)[:2].prod())
    assert routes.result()["length"] < 1.45 * estimate and not len(routes.terrain.land.table)
    assert step(routes, 25).result()["length"] < 1.06 * estimate and routes.is_sound()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"solver": "ants", "cities": 5001}, "5,001 cities"),
        ({"solver": "nnx", "route": "open"}, "closed tours only"),
        ({"solver": "splice", "cities": 9000, "population": 5000}, "population of up to 2,222"),
        ({"home": "51"}, "from 1 to 50"),
    ],
)
def test_what_a_solver_cannot_do_is_refused(settings, cause):
    with pytest.raises(LabError, match=cause):
        engine("tsp", **settings)


def graph(count, roads):
    return places(np.random.default_rng(0).random((count, 2)) * 99, roads=np.array(roads))


@pytest.mark.parametrize(
    ("roads", "cause"),
    [
        ([[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3]], "no roads lead from 'City 4' to 'City 1'"),
        ([[0, 1], [1, 2], [2, 3], [3, 4], [4, 0], [4, 5]], "'City 6' has a road to only one"),
        ([[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [4, 5], [5, 2]], "dead end"),
    ],
)
def test_a_graph_with_no_tour_says_so(roads, cause):
    with pytest.raises(LabError, match=f"has no tour.*{cause}"):
        solving(graph(6, roads))


def grid_roads(side):
    cells = np.arange(side * side).reshape(side, side)
    return graph(
        side * side,
        [*zip(cells[1:].flat, cells[:-1].flat, strict=True), *zip(cells[:, 1:].flat, cells[:, :-1].flat, strict=True)],
    )


def test_a_tour_is_found_in_a_sparse_graph_or_the_search_says_that_it_gave_up():
    problem = grid_roads(12)
    for solver in ("auto", "splice", "nnx", "ants"):
        assert edges(route(step(solving(problem, solver=solver, population=10), 3))) <= set(
            map(frozenset, problem.roads)
        )
    with pytest.raises(LabError, match="Greedy edge found no tour"):
        step(solving(problem, solver="greedy"))
    with pytest.raises(LabError, match="No tour found"):
        solving(grid_roads(9))  # odd, so it has none


@pytest.mark.parametrize("solver", SOLVERS)
def test_cities_come_move_and_go_while_any_solver_runs(solver):
    routes = step(solving(places(SQUARE), solver=solver, home="3"), 9)
    for edit, length in ((AddCity(x=50, y=0), 400), (MoveCity(city=5, x=0, y=50), 400), (DeleteCity(city=2), 341)):
        intervene(routes, edit)
        assert routes.result()["length"] == length and routes.is_sound()
        assert step(routes, 3).result()["length"] == length and routes.is_sound()
    assert route(routes)[0] == 1
    again = step(Setup("tsp", routes.settings, 0, routes.handiwork().source).build(), 9)
    assert again.result() == routes.result()


@pytest.mark.parametrize(
    ("problem", "edit", "cause"),
    [
        (places(SQUARE), DeleteCity(city=1), "home city"),
        (places(SQUARE), MoveCity(city=5, x=0, y=0), "no city 5"),
        (places(SQUARE), StartFrom(tour=(1, 2, 2, 4)), "each of the 4 cities once"),
        (fares(SIX), AddCity(x=0, y=0), "table of fares"),
        (places([[0, 0], [9, 9]], Metric.SPHERE), AddCity(x=0, y=91), "latitude"),
        (graph(5, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]]), DeleteCity(city=3), "no tour"),
        (graph(4, [[0, 1], [1, 2], [2, 3], [3, 0]]), StartFrom(tour=(1, 3, 2, 4)), "road that is missing"),
    ],
)
def test_an_impossible_edit_changes_nothing(problem, edit, cause):
    digest = (routes := step(solving(problem, home="1"))).digest()
    with pytest.raises(LabError, match=cause):
        intervene(routes, edit)
    assert routes.digest() == digest and step(routes).is_sound()


@pytest.mark.parametrize("solver", [name for name in SOLVERS if name not in ("nearest", "greedy")])
def test_a_solver_builds_on_a_tour_that_it_is_given(solver):
    given = step(engine("tsp", cities=120, solver="greedy")).result()
    routes = engine("tsp", cities=120, solver=solver, first_tour="random", beta=0.0)
    intervene(routes, StartFrom(tour=given["tour"]))
    state = step(routes).state.solvers[solver]
    assert state.length <= given["length"] + 1e-9
    if len(state.pheromone):
        tour = np.array(given["tour"]) - 1
        assert state.pheromone[tour, np.roll(tour, 1)].min() > 5 * np.median(state.pheromone)
    else:
        assert state.lengths.min() <= given["length"] + 1e-9


def test_the_users_own_tour_is_measured_as_it_grows():
    routes, lengths = solving(places(SQUARE)), []
    for action in (Visit(city=1), Visit(city=3), Visit(city=1), Visit(city=2), Visit(city=4), TakeBack(keep=2)):
        intervene(routes, action)
        lengths.append(routes.frame(RouteViewport(50, 50)).own_length)
    assert lengths == [0, 141, 141, 241, 482, 141]


def test_each_racer_runs_as_it_would_alone():
    race = step(engine("tsp", solver="race", first="ox", second="2opt", third="ox", fourth="none"), 6)
    assert race.metrics() == {
        f"{name}.best": step(engine("tsp", solver=name), 6).metrics()["best"] for name in ("ox", "2opt")
    }
    assert [pane.title for pane in race.frame(RouteViewport()).panes] == [SOLVERS["ox"], "2-opt"]


@pytest.mark.parametrize(
    "name", ["auto.best", "auto.tours", "auto.waiting", "auto.lengths", "own", "origins", "points"]
)
def test_a_damaged_state_is_refused(name):
    saved = step(engine("tsp"), 4).snapshot()
    damaged = np.concatenate(
        [saved.arrays[name], np.full((1, *saved.arrays[name].shape[1:]), 77, saved.arrays[name].dtype)]
    )
    with pytest.raises(LabError, match="damaged"):
        restore_saved(engine("tsp"), Snapshot(saved.settings, saved.arrays | {name: damaged}))


def test_a_leg_glows_with_its_pheromone_or_with_the_tours_that_share_it():
    ants, herd = (step(solving(places(SQUARE), solver=solver, population=4)) for solver in ("ants", "ox"))
    ants.state.solvers["ants"].pheromone[:] = 1
    ants.state.solvers["ants"].pheromone[[0, 1, 1, 2], [1, 0, 2, 1]] = 9, 9, 2, 2
    herd.state.solvers["ox"].tours[:] = [0, 1, 2, 3], [0, 1, 3, 2], [0, 1, 3, 2], [0, 1, 3, 2]
    for routes in (ants, herd):
        frame = routes.frame(viewport := RouteViewport(220, 220, best_tour=False))
        strong, weak = (
            frame.image[tuple(frame.places[leg].mean(axis=0).astype(int)[::-1])] for leg in ([0, 1], [1, 2])
        )
        assert strong >> 16 & 255 > weak >> 16 & 255 > viewport.palette.field >> 16


def test_every_published_map_loads_and_every_optimal_tour_has_its_published_length():
    rows, measured = list(csv.DictReader((optima := shared("data/tsplib/optima.csv")).read_text().splitlines())), 0
    for row in rows:
        problem = maps.read_map(next(optima.parent.glob(f"{row['name']}.*tsp")))
        published = 45214 if row["name"] == "linhp318" else int(row["optimal_length"])
        order = np.random.default_rng(0).permutation(len(problem))
        assert maps.known_optimum(problem.edited(problem.points[order], order)) == published
        if (tour := optima.with_name(f"{row['name']}.opt.tour")).exists():
            assert (
                Terrain(problem).legs(read_tour(tour, problem)).sum()
                == published
                == engine("tsp", tour).result()["length"]
            )
            measured += 1
    assert (len(rows), measured) == (34, 15)


@pytest.mark.parametrize("name", ["br17.atsp", "kro124p.atsp", "si175.tsp", "gr96.tsp", "linhp318.tsp"])
def test_auto_reaches_published_optima(name):
    assert converged(engine("tsp", shared(f"data/tsplib/{name}"))).result()["gap"] == 0


def test_exports_give_back_the_route(tmp_path):
    names = pack_names(["=HYPERLINK(1)", "Suva, Fiji", "Apia", "Zürich"])
    problem = places([[170, -10], [178.4, -18.1], [-171.8, -13.8], [175, 0]], Metric.SPHERE, packed_names=names)
    routes = step(solving(problem, home="Apia"))
    for output in descriptor("tsp").outputs:
        routes.write(output, tmp_path / f"route.{output[:-4]}")
    length, rows = (
        routes.result()["length"],
        list(csv.DictReader((tmp_path / "route.csv").read_text("utf-8-sig").splitlines())),
    )
    assert read_tour(tmp_path / "route.tour", problem).tolist() == route(routes).tolist()
    assert rows[0]["name"] == rows[-1]["next"] == "Apia" and "'=HYPERLINK(1)" in [row["name"] for row in rows]
    assert [sum(float(row["leg (km)"]) for row in rows), float(rows[-1]["total (km)"])] == pytest.approx([length] * 2)
    assert (read_places(tmp_path / "route.csv").points == problem.points[route(routes)]).all()
    line, *stops = json.loads((tmp_path / "route.geojson").read_text("utf-8"))["features"]
    assert stops[0]["geometry"]["coordinates"] == [-171.8, -13.8] and line["properties"]["length_km"] == length
    assert [np.abs(np.diff(part, axis=0)).max() < 20 for part in line["geometry"]["coordinates"]] == [True] * 3
    with pytest.raises(LabError, match="needs latitudes"):
        engine("tsp").write("geojson-out", tmp_path / "flat.geojson")


def test_a_tables_other_columns_go_out_with_the_route_and_the_table_is_never_overwritten(tmp_path):
    (table := tmp_path / "shops.csv").write_text(
        text := "ID,Name,City,x,y\n7,Köln Depot,K,0,0\n8,Shop A,B,0,3\n9,Shop B,C,4,3\n", "utf-8"
    )
    routes = engine("tsp", table, home="koln")
    intervene(routes, DeleteCity(city=2))
    routes.write("csv-out", out := tmp_path / "out.csv")
    assert out.read_text("utf-8-sig").splitlines() == [
        "stop,city,name,x,y,next,leg,total,ID,City (yours)",
        "1,1,Köln Depot,0,0,Shop B,5,5,7,K",
        "2,2,Shop B,4,3,Köln Depot,5,10,9,C",
    ]
    with pytest.raises(LabError, match="fits both 'Shop A'"):
        engine("tsp", table, home="shop")
    assert "would overwrite" in cli("run", "tsp", table, "--csv-out", table).stderr and table.read_text("utf-8") == text


def test_an_edited_map_that_is_in_no_file_is_not_named_in_a_command_or_a_script():
    session = Session(Setup.checked("tsp", settings={"cities": 9}))
    session.apply(AddCity(x=3.5, y=4))
    assert "add_city" in sharing.as_python(session.run)
    session.begin(replace(session.run.setup, source=session.run.engine.handiwork().source))
    for share in (sharing.as_command, sharing.as_python):
        with pytest.raises(LabError, match="is in no file"):
            share(session.run)
