import math

import numpy as np
import pytest
from helpers import engine, step
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from lab.core.errors import LabError
from lab.engines.driving import intervene
from lab.engines.foraging import goal, painting
from lab.engines.foraging.colony import FOOD_TRAIL, HOME_TRAIL, NO_TRAIL
from lab.engines.foraging.engine import ForagingViewport
from lab.engines.foraging.ground import FOOD, NEST, WALL, Paint, lay_out
from lab.engines.foraging.modes import CELLS
from lab.engines.foraging.shortest import path_of_squares, taut_path
from lab.engines.interventions import Adjust
from lab.engines.presets import built_in_presets


def colony(**settings):
    return engine("foraging", **{"ants": 600} | settings)


def excess(ants):
    return ants.metrics()["trip"] / ants.metrics()["shortest"]


def length(path):
    return np.hypot(*np.diff(path, axis=0).T).sum()


def plain_shortest(ground):
    """Among all corners of cells, with each line tested at many points just to either side of it."""
    corners = np.argwhere(np.ones(np.add(ground.shape, 1))).astype(float)
    walls, lines = np.pad(ground == WALL, 1, constant_values=True), corners[None] - corners[:, None]
    points = corners[:, None, None] + lines[:, :, None] * np.linspace(0.001, 0.999, 301)[:, None]
    aside = lines[:, :, None, ::-1] * (1e-7, -1e-7)
    hits = [walls[tuple(np.floor(points + side + 1).astype(int).transpose(3, 0, 1, 2))] for side in (aside, -aside)]
    lengths = np.where((hits[0] & hits[1]).any(axis=2), 0, np.linalg.norm(lines, axis=2))
    nest, food = (np.abs(corners - 0.5 - np.argwhere(ground == kind)).max(axis=1) < 1 for kind in (NEST, FOOD))
    return dijkstra(lengths, indices=np.flatnonzero(nest), min_only=True)[food].min()


@given(st.integers(0, 2**31))
def test_the_shortest_path_is_that_of_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    ground = (rng.random((4, 5)) < 0.3).astype(np.uint8)
    ground[rng.integers(4), 0], ground[rng.integers(4), 4] = NEST, FOOD
    walls = np.pad(ground == WALL, 1, constant_values=True)
    is_pinched = (
        (walls[:-1, :-1] == walls[1:, 1:]) & (walls[1:, :-1] == walls[:-1, 1:]) & (walls[1:, 1:] != walls[1:, :-1])
    ).any()
    assert (len(taut_path(ground)) > 0) == (len(path_of_squares(ground)) > 0)
    if len(path := taut_path(ground)):
        assert (
            length(path) >= plain_shortest(ground) - 1e-9
            if is_pinched
            else length(path) == pytest.approx(plain_shortest(ground))
        )


@pytest.mark.parametrize(
    ("scene", "shortest", "first", "last"), [("open", 18, 52, 19), ("obstacle", 24, 60, 25), ("several", 28, 65, 31)]
)
def test_aco_repeats_the_books_three_scenes(scene, shortest, first, last):
    runs = [step(engine("foraging", seed=seed, mode="aco", scene=scene)) for seed in range(8)]
    assert np.mean([run.metrics()["trip"] for run in runs]) == pytest.approx(first, rel=0.15)
    results = [step(run, 99).result() for run in runs]
    assert np.mean([result["trip"] for result in results]) == pytest.approx(last, rel=0.12)
    assert {result["shortest"] for result in results} == {shortest} == {np.median([each["best"] for each in results])}


def test_aco_ants_back_out_of_dead_ends_and_lay_pheromone_only_the_way_that_they_went():
    ground = np.array([[NEST, 0, 0, FOOD], [0, WALL, 0, WALL], [0, WALL, 0, 0]], np.uint8)
    laid, paths, lengths = np.zeros((3, 4, 4)), np.empty((50, 12), np.int64), np.empty(50, np.int64)
    goal.search(ground, goal.Habits(goal.weigh(ground, np.ones((3, 4, 4)), 1, 0), 0.0, 6.0), 1, laid, paths, lengths)
    assert (paths[:, :4] == [0, 1, 2, 3]).all() and (lengths == 3).all()
    assert laid[0, :3, 0].tolist() == [100] * 3 and laid.sum() == 300


def test_trails_tighten_and_the_colony_finds_a_way_round_a_new_wall():
    ants = colony(scene="open")
    while ants.state.food < 150:
        step(ants, 20)
    first = excess(ants)
    assert 1 < excess(step(ants, 2000)) < 1.08 < first
    intervene(ants, Paint(what="wall", x=10, y=2, rise=7))
    assert ants.metrics()["shortest"] > 18.2
    before = step(ants, 2500).state.food
    assert step(ants, 500).state.food - before > 300 and 1 < excess(ants) < 1.2
    assert not (ants.state.ground[tuple(ants.state.places.astype(int).T[::-1])] == WALL).any() and ants.is_sound()


def test_the_colony_takes_the_short_bridge_until_it_is_blocked():
    def on_long_branch():
        laden = ants.state.places[ants.state.carrying] / CELLS
        return (laden[np.abs(laden[:, 0] - 10.5) < 2, 1] > 5).mean()

    ants = step(colony(scene="bridge"), 2000)
    assert on_long_branch() < 0.1 and ants.metrics()["upper"] > 0.9
    intervene(ants, Paint(what="wall", x=10.5, y=0, rise=3))
    step(ants, 4000)
    assert on_long_branch() > 0.9 and ants.metrics()["lower"] > 0.8


def test_the_bridges_measure_counts_a_stretch_of_equal_length_on_each_branch():
    ants = colony(scene="bridge", ants=10)
    assert ants.result()["upper"] is None
    ants.state.places[:6] = np.array([[8.1, 1.5], [10, 1.1], [12.9, 1.9], [10, 9.5], [7.5, 6], [13.5, 6]]) * CELLS
    assert (ants.metrics()["upper"], ants.metrics()["lower"]) == (0.75, 0.25)
    assert step(engine("foraging", mode="aco", scene="bridge"), 20).metrics()["upper"] > 0.7


def test_rivals_share_the_food_but_not_their_trails_or_nests():
    ants = colony(scene="rivals", endless=False)
    intervene(ants, Paint(what="open", x=10, y=5, radius=100))
    intervene(ants, Paint(what="food", x=10.5, y=5.5, radius=0.3))
    crumbs = 25 * (ants.state.ground == FOOD).sum()
    own, rival = step(ants, 30).state.colonies
    assert not own.amounts[:, 126:].any() and not rival.amounts[:, :126].any()
    saved = step(ants, 300).snapshot()
    result = step(ants, 1500).result()
    assert result["food"] > 50 < result["rival_food"] and ants.is_sound()
    assert result["food"] + result["rival_food"] + own.carrying.sum() + rival.carrying.sum() == crumbs
    ants.restore(saved)
    assert step(ants, 1500).result() == result
    assert ants.frame(ForagingViewport(99, 99, watched=599)).ant.colony == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_opening_scene_has_a_busy_trail_within_five_seconds(seed):
    ants = step(engine("foraging", seed=seed, preset=next(iter(built_in_presets("foraging")))), 5 * 60)
    assert ants.metrics()["food"] > 100


def test_a_watched_ant_reports_the_trail_under_its_feelers_and_turns_to_the_chosen_one():
    ants = step(colony(scene="meadow", wobble=0.0), 500)
    reports = [ants.frame(ForagingViewport(9, 9, watched=ant)).ant for ant in range(60)]
    following = [(ant, each) for ant, each in enumerate(reports) if 0 <= each.smells[0] < NO_TRAIL]
    for ant, report in following:
        x, y = (ants.state.places[ant] + 4 * ants.state.headings[ant]).astype(int)
        assert report.strengths[0] == ants.state.amounts[y, x, HOME_TRAIL if report.carrying else FOOD_TRAIL]
    step(ants)
    turned = [
        math.remainder(math.atan2(*ants.state.headings[ant, ::-1]) - each.heading, math.tau) for ant, each in following
    ]
    sides = [(0, -1, 1, -1, 1, None)[each.chosen] for _, each in following]
    assert len(following) > 30 and np.mean(np.sign(np.round(turned, 6)) == sides) > 0.9


def test_a_crowded_trail_is_drawn_as_a_few_ants_in_two_lanes_and_a_lone_ant_where_it_is():
    state = colony(scene="open", ants=2001).state
    state.walked[:] = 1
    state.carrying[:1000] = True
    state.places[:] = np.column_stack([np.tile(np.linspace(50, 150, 1000), 3)[:2001], np.full(2001, 60.0)])
    state.headings[:] = np.where(state.carrying[:, None], (-1, 0), (1, 0))
    state.places[2000] = 200, 20
    shown, places, opacities = painting.in_streams(state, 2.5)
    assert (shown[-1], *places[-1], opacities[-1]) == (2000, 200, 20, 1)
    assert 40 < len(shown) < 200 and ((places[:-1, 1] < 60) == state.carrying[shown[:-1]]).all()


@pytest.mark.parametrize("mode", ["colony", "aco"])
def test_walled_off_food_is_never_reached_even_by_a_thin_slanting_wall(mode):
    ants = engine("foraging", mode=mode, scene="open", ants=300, wobble=1.0)
    intervene(ants, Paint(what="wall", x=0, y=-1, run=13, rise=13, radius=0.1))
    result = step(ants, 600 if mode == "colony" else 5).result()
    assert (result["food"], result["trip"], result["shortest"]) == (0, None, None)
    assert not len(ants.frame(ForagingViewport(99, 99, watched=0)).shortest)
    intervene(ants, Paint(what="open", x=5, y=4, radius=2))
    intervene(ants, Adjust(changes={"wobble": 0.25}))
    assert step(ants, 1500 if mode == "colony" else 1).result()["food"] > 0


def test_food_that_runs_out_is_all_accounted_for():
    ants = colony(scene="open", endless=False)
    intervene(ants, Paint(what="open", x=19.5, y=5.5, radius=2))
    intervene(ants, Paint(what="food", x=3, y=5.5, radius=0.2))
    crumbs = 25 * (ants.state.ground == FOOD).sum()
    assert ants.metrics()["shortest"] < 1
    step(ants, 900)
    assert ants.state.food + ants.state.carrying.sum() == crumbs and math.isnan(ants.metrics()["shortest"])


def test_in_a_maze_nearly_every_ant_ends_up_on_the_shortest_path():
    before = (ants := step(colony(scene="maze"), 3500)).state.food
    ideal = 600 * 1000 / (2 * ants.metrics()["shortest"] * CELLS)
    assert 0.8 < (step(ants, 1000).state.food - before) / ideal < 1.05


def test_every_maze_has_a_way_through():
    assert all(len(path_of_squares(lay_out("maze", seed, 1))) > 19 for seed in range(30))


def test_the_nest_cannot_be_painted_over():
    ants = step(colony(), 50)
    intervene(ants, Paint(what="wall", x=10, y=5, radius=100))
    assert (step(ants, 50).state.ground[tuple(ants.state.places.astype(int).T[::-1])] == NEST).all() and ants.is_sound()


def test_aco_works_at_the_ends_of_its_settings_and_refuses_a_crowd():
    for settings in (
        {"alpha": 5, "beta": 15, "evaporation": 1, "deposit": 1e6},
        {"alpha": 0, "beta": 0, "wander": 1, "evaporation": 0},
    ):
        ants = step(engine("foraging", mode="aco", ants=3, **settings), 20)
        assert ants.result()["food"] == 60 and ants.is_sound()
        assert ants.frame(ForagingViewport(99, 99, watched=22)).odds.sum() == pytest.approx(1)
    with pytest.raises(LabError, match="up to 2,000 ants"):
        engine("foraging", mode="aco", ants=2001)
