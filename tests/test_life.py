import csv
from dataclasses import replace

import numba
import numpy as np
import pytest
from helpers import engine, settle, shared
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_life import cells_of, evolved, leapt

import lab
from lab.core.colours import DARK
from lab.core.machine import circuits
from lab.core.machine.processor import Target
from lab.core.threads import finish, using_threads
from lab.engines.driving import intervene
from lab.engines.interventions import Adjust
from lab.engines.life import logic, stepping
from lab.engines.life.actions import Advance, Clear, Draw, Fill, Move, Stamp, Transform
from lab.engines.life.field import Field
from lab.engines.life.nodes import find_node
from lab.engines.life.painting import LifeViewport
from lab.engines.life.tree import Tree
from lab.engines.life.world import World
from lab.formats.life.rules import read_rule
from lab.runs.lab_file import write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup

GLIDER = "bo$2bo$3o!"
RULES = ["B3/S23", "B36/S125", "B1/S012345678", "B2-a/S12", "B37/S2-i34q", "/2/3", "345/2/4", "2a3/3-j/6", "B13/S012V"]


def empty(**settings):
    return engine("life", soup=0, **settings)


@settings(max_examples=25)
@given(
    rule=st.sampled_from(RULES),
    grid=st.sampled_from(["", "", ":T5,3", ":T70,33", ":T1,40", ":T0,9", ":P13,64", ":P20,0"]),
    leaps=st.lists(st.sampled_from([1, 3, 16, 17]), min_size=1, max_size=2),
    seed=st.integers(0, 99),
)
def test_both_algorithms_agree_with_the_plain_one(rule, grid, leaps, seed):
    runs = [engine("life", seed=seed, soup=12, rule=rule + grid, algorithm=name) for name in ("tiles", "hashlife")]
    cells = cells_of(runs[0])
    for generations in leaps:
        cells = evolved(cells, runs[0].world.rule, generations, runs[0].steps)
        for run in runs:
            assert cells_of(leapt(run, generations)) == cells and run.world.population() == len(cells)
    assert runs[0].digest() == runs[1].digest() and runs[0].world.box() == runs[1].world.box()


@pytest.mark.parametrize("grid", [":T70,33", ":T64,64", ":P70,33"])
def test_cells_meet_the_edges_of_a_grid_of_several_tiles(grid):
    run = engine("life", soup=70, density=0.3, rule="B3/S23" + grid)
    expected = evolved(cells_of(run), run.world.rule, 35)
    assert cells_of(leapt(run, 35)) == expected


def test_a_glider_comes_home_round_a_torus():
    run = empty(rule="B3/S23:T100,75")
    intervene(run, Stamp(pattern=GLIDER))
    start = cells_of(run)
    assert cells_of(leapt(run, 600)) != start and cells_of(leapt(run, 600)) == start


@pytest.mark.parametrize("lanes", [2, 4])
def test_circuits_give_the_same_cells_in_narrower_registers(lanes, monkeypatch):
    def digests():
        stepping._circuit.cache_clear()
        stepping._first_words.cache_clear()
        rules = ("B3/S23", "B36/S23:P50,50", "B37/S2-i34q", "345/2/4", "WireWorld")
        return [leapt(engine("life", soup=40, rule=rule), 16 + 8 + 3).digest() for rule in rules]

    with monkeypatch.context() as patch:
        narrow = Target("generic", "", lanes, has_ternary=False)
        for module in (circuits, logic):
            patch.setattr(module, "target", lambda: narrow)
        found = digests()
    assert found == digests()


def test_blom_has_the_books_history():
    run = engine("life", pattern="blom")
    for generation, population in {1: 16, 10: 43, 5000: 1172, 21316: 3318, 23312: 2738, 23314: 2740}.items():
        assert leapt(run, generation - run.steps).world.population() == population
    box = run.world.box()
    assert (box.top, box.bottom - 1, box.left, box.right - 1) == (-5805, 5787, -5766, 5665)


def test_every_row_of_the_published_table():
    rows = list(csv.DictReader(shared("data/life/expected.csv").read_text().splitlines()))
    runs = {name: engine("life", shared(f"data/life/{name}")) for name in {row["file"] for row in rows}}
    for row in rows:
        run = runs[row["file"]]
        result = leapt(run, int(row["generation"]) - run.steps).result()
        assert (result["rule"], result["population"]) == (row["rule"], int(row["population"])), row
    assert len(rows) > 100


def test_a_run_goes_past_64_bits_exactly_and_can_be_saved_there(tmp_path):
    periods = 10**24 + 7
    gun = lab.start("life", pattern="gosper-gun").step(30 * periods)
    assert (gun.steps, gun.result()["population"]) == (30 * periods, 36 + 5 * periods)
    gun.step(15).step(15).save(tmp_path / "far.lab")
    opened = lab.load(tmp_path / "far.lab")
    assert opened.digest == gun.digest and opened.step(30).result()["population"] == 46 + 5 * periods
    assert opened.until(seconds=0.001).steps > gun.steps + 30
    assert opened.seek(60).result()["population"] == 46
    with pytest.raises(lab.LabError, match="up to 1e"):
        gun.step(10**100)


def test_hashlife_collects_to_stay_under_its_budget_and_says_when_it_cannot():
    start, rule = engine("life", soup=150).world.tree().quadtree(), read_rule("Life")
    roomy, tight = Tree(start, rule), Tree(start, rule, budget=2**19)
    list(roomy.leap(10))
    assert max(tight.nbytes for _ in tight.leap(10)) <= 2**19 < roomy.nbytes
    assert np.array_equal(tight.quadtree().leaves, roomy.quadtree().leaves) and tight.box() == roomy.box()
    world = World(engine("life", soup=1000).world.tree().quadtree(), rule, "hashlife", 2**18)
    before = world.population()
    with pytest.raises(lab.LabError, match="memory setting"):
        finish(world.advance(64))
    assert world.population() == before


def test_a_pattern_that_outgrows_its_tiles_goes_on_in_hashlife_unless_it_is_bounded():
    def grown(rule, budget):
        world, left = World(engine("life", soup=2, density=1).world.tree().quadtree(), read_rule(rule), "tiles"), 1023
        left -= finish(world.advance(3))
        world.configure("auto", budget)
        while left:
            left -= finish(world.advance(min(left, 60)))
        return world

    tight = grown("B1357/S1357", 2**20)
    assert isinstance(tight.holder, Tree) and tight.population() == grown("B1357/S1357", 2**29).population()
    with pytest.raises(lab.LabError, match="memory setting"):
        grown("B1357/S1357:T9999,9999", 2**20)


def test_busy_patterns_get_tiles_and_regular_ones_hashlife():
    assert isinstance(leapt(engine("life", soup=1024), 500).world.holder, Field)
    gun = engine("life", pattern="gosper-gun", algorithm="tiles")
    intervene(leapt(gun, 5), Adjust(changes={"algorithm": "auto"}))
    assert isinstance(leapt(gun, 2**30).world.holder, Tree)


def test_threads_make_no_difference_to_a_large_soup():
    digests = set()
    for threads in (1, 3):
        with using_threads(threads):
            digests.add(leapt(engine("life", soup=2500, torus=True), 33).digest())
    assert len(digests) == 1


@pytest.mark.parametrize("density", [0, 0.1, 0.5, 0.93, 1])
def test_a_soup_has_its_density_and_its_size(density):
    world = engine("life", soup=301, soup_rows=200, density=density).world
    assert world.population() == pytest.approx(density * 301 * 200, rel=0.03)
    assert world.box() == ((-150, -100, 301, 200) if density else (0, 0, 0, 0))


def test_each_edit_changes_the_cells_that_it_names():
    run = empty()
    intervene(run, Draw(x=30, y=5, run=3, rise=-3))
    assert set(cells_of(run)) == {(30, 5), (31, 4), (32, 3), (33, 2)}
    intervene(run, Draw(x=31, y=3, state=0, pen=3))
    intervene(run, Stamp(pattern="3o$o!", x=-1, y=-1))
    intervene(run, Transform(left=-1, top=-1, width=3, height=3, turn="clockwise"))
    intervene(run, Move(left=30, top=5, width=1, height=1, run=10**12, rise=-5))
    assert set(cells_of(run)) == {(0, -1), (1, -1), (1, 0), (1, 1), (33, 2), (10**12 + 30, 0)}
    intervene(run, Fill(left=1, top=0, width=2, height=1, density=1))
    intervene(run, Clear(left=3, top=-(10**13), width=10**13, height=10**14))
    assert set(cells_of(run)) == {(0, -1), (1, -1), (1, 0), (2, 0), (1, 1)}


def test_a_selection_goes_on_by_itself_while_the_rest_waits():
    run = empty()
    intervene(run, Stamp(pattern=GLIDER))
    glider = set(cells_of(run))
    intervene(run, Stamp(pattern="3o!", x=10))
    intervene(run, Advance(left=0, top=0, width=3, height=3, generations=4))
    assert set(cells_of(run)) == {(x + 1, y + 1) for x, y in glider} | {(10, 0), (11, 0), (12, 0)} and run.steps == 0


def test_the_curve_has_the_population_after_an_edit_and_after_its_undoing(tmp_path):
    session = Session(Setup.checked("life", settings={"soup": 0}))
    for x in (0, 20, 40):
        session.apply(Stamp(pattern=GLIDER, x=x))
    session.undo()
    list(settle(session).slices())
    session.apply(Stamp(pattern=GLIDER, x=60))
    list(session.slices())
    assert session.run.curves.columns()["population"].tolist() == [10, 15, 15]
    write_lab(tmp_path / "run.lab", session.capture())
    assert lab.load(tmp_path / "run.lab").seek(1).metrics() == {"population": 15}


def test_what_would_lose_cells_off_a_grid_is_refused():
    run = engine("life", soup=20, torus=True)
    before = run.digest()
    for bad in (
        Move(left=0, top=0, width=9, height=9, run=8),
        Stamp(pattern=GLIDER, x=8),
        Stamp(pattern="AB!"),
        Adjust(changes={"rule": "B3/S23:P9,9"}),
        Fill(left=0, top=0, width=10**9, height=10**9),
    ):
        with pytest.raises(lab.LabError):
            intervene(run, bad)
    assert (run.digest(), run.settings.rule) == (before, "auto")


def test_a_rule_with_fewer_states_keeps_the_live_cells():
    run = leapt(engine("life", soup=20, rule="345/2/4"), 3)
    alive = {place: state for place, state in cells_of(run).items() if state == 1}
    intervene(run, Adjust(changes={"rule": "Life"}))
    assert cells_of(run) == alive != {}


def test_leaps_stop_for_what_the_user_did_and_strides_go_back_exactly():
    session = Session(Setup.checked("life", settings={"pattern": "acorn", "stride": 6}))
    list(session.slices(until=777))
    session.apply(Stamp(pattern=GLIDER, x=5, y=5))
    list(session.slices())
    steered = session.run.engine.digest()
    session.seek(3)
    list(settle(session).slices(until=777 + 64))
    assert session.run.engine.digest() == steered != leapt(engine("life", pattern="acorn"), 777 + 64).digest()


@pytest.mark.parametrize(("row", "column", "value"), [(-1, 1, 10**6), (-1, 0, 99), (1, 2, -1), (0, 1, 1)])
def test_a_damaged_tree_never_reaches_a_kernel(row, column, value, tmp_path):
    captured = Session(Setup.checked("life")).capture()
    captured.timelines[0].stored[-1].snapshot.arrays["cells.nodes"][row, column] = value
    write_lab(tmp_path / "run.lab", captured)
    with pytest.raises(lab.LabError, match="damaged"):
        lab.load(tmp_path / "run.lab")


@pytest.mark.parametrize("algorithm", ["tiles", "hashlife"])
def test_a_picture_shows_each_cell_and_from_afar_each_glider(algorithm):
    def lit(run, zoom, centre=(0.0, 0.0)):
        return run.frame(LifeViewport(200, 200, zoom=zoom, centre=centre)).image & 0xFFFFFF != DARK.field

    soup = leapt(engine("life", soup=90, algorithm=algorithm), 2)
    assert {(x - 100, y - 100) for y, x in np.argwhere(lit(soup, 1.0))} == set(cells_of(soup))
    for level in (1, 2):
        expected = {(x >> level, y >> level) for x, y in cells_of(soup)}
        assert {(x - 100, y - 100) for y, x in np.argwhere(lit(soup, 0.5**level))} == expected
    run = empty(algorithm=algorithm)
    intervene(run, Stamp(pattern=GLIDER, x=3 * 10**9, y=-(10**9)))
    ys, xs = np.nonzero(lit(leapt(run, 1), 2.0**-26))
    assert (len(xs), xs.mean(), ys.mean()) == (9, 100 + (3 * 10**9 >> 26), 100 + (-(10**9) >> 26))


def test_age_tells_a_block_from_a_blinkers_tip_and_a_probe_says_why():
    run = empty()
    intervene(run, Stamp(pattern="2o4b3o$2o!"))
    viewport = LifeViewport(20, 20, centre=(10.0, 10.0))
    images = [leapt(run, min(n, 1)).frame(viewport).image for n in range(51)]
    assert images[0][0, 0] == images[0][0, 6] == images[-1][0, 6] != images[-1][0, 0] == images[-1][0, 7]
    probes = [run.frame(replace(viewport, probe=place)).probe for place in ((6, 0), (7, 1), (0, 0))]
    assert [(each.state, each.neighbours, each.next) for each in probes] == [(1, 1, 0), (0, 3, 1), (1, 3, 1)]


@pytest.mark.parametrize("shape", "MNC")
@pytest.mark.parametrize("least", [1, 2, 7, 8, 15])
def test_larger_than_life_gives_birth_as_far_out_as_it_should(shape, least):
    run = engine("life", soup=9, density=1, rule=f"R3,C0,M1,S5..20,B{least}..20,N{shape}")
    expected = evolved(cells_of(run), run.world.rule, 2)
    assert cells_of(leapt(run, 2)) == expected


def test_nodes_are_found_again_when_their_buckets_overflow():
    store, rng = Tree(empty().world.tree().quadtree(), read_rule("Life"))._store, np.random.default_rng(0)
    find = numba.njit(lambda store, north, code: find_node(store, 6, north, 0, code))
    # All fall in the last bucket, and many agree in the rest of their hash too.
    codes = (rng.integers(3, size=100) + 1) * len(store.node_table) - 1
    made = [find(store, north, code) for north, code in enumerate(codes, 1)]
    assert len(set(made)) == 100 and made == [find(store, north, code) for north, code in enumerate(codes, 1)]
