import json

import numpy as np
import pytest
from helpers import ROOT, engine, step
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import LabError
from lab.engines.breeding.actions import Pick
from lab.engines.breeding.layout import lay_out
from lab.engines.breeding.pedigree import Origin
from lab.engines.driving import intervene
from lab.engines.inputs import Input
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, SetRule
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.painting import Style
from lab.engines.merge.rules import starters
from lab.engines.merge.settings import UniverseSettings
from lab.engines.merge.universe import UniverseViewport
from lab.formats.physics import format_physics, parse_physics
from lab.runs.setup import Setup

STILL = format_physics([-1] * 16)
STROBE = format_physics([1, 0.5] + [-1] * 12 + [0, 0.9])
seeds = st.integers(0, 10_000)


def universe(rule, start):
    return Setup("universe", UniverseSettings(rule=rule), 0, Input("grid", {"grid": np.array(start)})).build()


def cells(many):
    return many.state.worlds["physics"].cells


def pixels(subject):
    rows, columns, _ = subject.state.grid.shape
    return (
        subject.frame(UniverseViewport(columns, rows, style=Style("The book's"))).image[..., None]
        >> np.array([16, 8, 0])
        & 255
    )


def plain_step(grid, physics):
    rows, columns, _ = grid.shape
    grey = (grid[..., 0] + grid[..., 1] + grid[..., 2]) / 3
    around, count = np.zeros_like(grey), np.zeros_like(grey)
    for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)):
        window = np.s_[1 + down : 1 + down + rows, 1 + across : 1 + across + columns]
        around += np.pad(grey, 1)[window]
        count += np.pad(np.ones_like(grey), 1)[window]
    result = grid.copy()
    for key in np.argsort(physics[::2], kind="stable")[::-1]:
        target = np.array([key & 1, key >> 1 & 1, key >> 2]) * 2 - 1
        applies = around / count < physics[2 * key]
        result[applies] = (grid + (target - grid) * ((physics[2 * key + 1] + 1) / 2))[applies]
    after = (result[..., 0] + result[..., 1] + result[..., 2]) / 3
    return result, (abs(abs(np.trunc(255 * after)) - abs(np.trunc(255 * grey))) > 10).mean()


@given(
    rows=st.sampled_from([2, 3, 5, 130, 200]), columns=st.integers(2, 35), decimals=st.sampled_from([1, 9]), seed=seeds
)
def test_steps_equal_the_plain_version_bit_for_bit(rows, columns, decimals, seed):
    rng = np.random.default_rng(seed)
    physics, grid = rng.uniform(-1, 1, 16).round(decimals), rng.uniform(-1, 1, (rows, columns, 3)).round(decimals)
    subject = universe(physics, grid)
    for _ in range(3):
        grid, change = plain_step(grid, physics)
        assert np.array_equal(step(subject).state.grid, grid)
        assert subject.state.change == change


def test_it_matches_the_authors_program():
    cases = json.loads((ROOT / "tests/golden/merge_physics.json").read_text())["cases"]
    assert cases
    for case in cases:
        assert list(parse_physics(case["file_line"])) == case["physics"]
        subject = universe(case["file_line"], case["start"])
        for steps, change in enumerate(case["change"], 1):
            assert step(subject).state.change == pytest.approx(change, abs=1e-12)
            if str(steps) in case["after"]:
                assert np.array_equal(subject.state.grid, case["after"][str(steps)])
        assert np.array_equal(pixels(subject), case["pixels_after_10"])


@pytest.mark.parametrize(
    ("rule", "key", "steps", "low", "high"),
    [("purple", (1, -1, 1), 100, 0.25, 0.36), ("red", (1, -1, -1), 400, 0.85, 0.95)],
)
def test_the_books_universes_look_as_described(rule, key, steps, low, high):
    assert low < (np.sign(step(engine("universe", rule=rule), steps).state.grid) == key).all(axis=2).mean() < high


def test_a_flashing_universe_is_shown_calm():
    def swing(calm):
        subject, viewport = (
            engine("universe", rule=STROBE, size=40),
            UniverseViewport(40, 40, moving=calm, style=Style("The book's")),
        )
        subject.state.grid[:] = 0.9
        return abs(np.diff([(step(subject).frame(viewport).image & 255).mean() for _ in range(40)][10:])).max()

    assert swing(False) > 150
    assert swing(True) < 20


@given(seeds)
def test_a_mutant_stays_near_and_in_range(seed):
    rng = np.random.default_rng(seed)
    parent = rng.uniform(-1, 1, 16)
    mutants = np.array([FAMILIES["physics"].genes.mutant(parent, 0.5, 0.2, rng) for _ in range(100)])
    assert abs(mutants).max() <= 1 and 0.19 < abs(mutants - parent).max() <= 0.2
    assert 0.44 < (mutants != parent).mean() < 0.56


@given(seeds)
def test_a_child_is_its_father_with_one_stretch_of_its_mother(seed):
    from_mother = np.flatnonzero(
        FAMILIES["physics"].genes.child(np.zeros(16), np.ones(16), np.random.default_rng(seed))
    )
    assert from_mother.tolist() == list(range(from_mother[0], from_mother[-1] + 1))


@pytest.fixture
def many():
    return step(engine("multiverse", panes=8, size=24, start="random", auto_kill=False, screening=False), 3)


def test_panes_run_as_single_universes_do(many):
    alone = universe(many.state.genes[5], cells(many)[5].transpose(1, 2, 0))
    assert np.array_equal(cells(step(many, 4))[5].transpose(1, 2, 0), step(alone, 4).state.grid)


def test_breeding_keeps_the_picks_and_fills_the_rest_with_their_children(many):
    before = many.state.genes.copy()
    for intervention in (Pick(pane=2), Pick(pane=6), Breed()):
        intervene(many, intervention)
    state, children = many.state, [0, 1, 3, 4, 5, 7]
    assert np.array_equal(state.genes[[2, 6]], before[[2, 6]])
    assert state.age.tolist() == [0, 0, 3, 0, 0, 0, 3, 0]
    assert (np.minimum(abs(state.genes - before[2]), abs(state.genes - before[6])) <= 0.2).all()
    assert (np.sort(state.parents[children]) == [2, 6]).all()
    assert len(np.unique(state.genes, axis=0)) == 8


@pytest.mark.parametrize(
    ("intervention", "new_physics", "restarted"),
    [
        (Kill(), range(8), range(8)),
        (Kill(pane=0), [0], [0]),
        (BigBang(pane=1), [], [1]),
        (Mutate(pane=2), [2], [2]),
        (Mutate(pane=0, across=True), range(1, 8), range(1, 8)),
        (Cross(pane=3, father=0, mother=1), [3], [3]),
        (SetRule(pane=4, rule="red"), [4], [4]),
    ],
)
def test_each_operation_touches_only_its_panes(many, intervention, new_physics, restarted):
    physics, grids = many.state.genes.copy(), cells(many).copy()
    intervene(many, intervention)
    assert np.flatnonzero((many.state.genes != physics).any(axis=1)).tolist() == list(new_physics)
    assert np.flatnonzero((cells(many) != grids).any(axis=(1, 2, 3))).tolist() == list(restarted)
    assert np.flatnonzero(many.state.age == 0).tolist() == list(restarted)


@pytest.mark.parametrize("intervention", [Breed(), Pick(pane=8), Cross(pane=0, father=1, mother=99)])
def test_impossible_operations_change_nothing(many, intervention):
    before = many.digest()
    with pytest.raises(LabError):
        intervene(many, intervention)
    assert many.digest() == before


def test_auto_kill_takes_still_universes_but_spares_picked_and_loaded_ones():
    many = engine("multiverse", panes=3, size=10, start="random")
    many.state.genes[:] = -1
    intervene(many, Pick(pane=0))
    intervene(many, SetRule(pane=1, rule=STILL))
    assert step(many, 5).state.age.tolist() == [5, 5, 5]
    assert step(many).state.age.tolist() == [6, 6, 0]


@pytest.mark.parametrize("name", ["purple", "red"])
def test_the_books_universes_are_presets(name):
    state = engine("multiverse", preset=name, size=10).state
    assert format_physics(state.genes[0]) == starters()[name].rule.text
    assert (state.origin[1:] == Origin.BRED).all()


@given(count=st.integers(1, 256), width=st.integers(1, 3000), height=st.integers(1, 2000), tall=st.integers(1, 2))
def test_tiles_stay_inside_the_picture_and_apart(count, width, height, tall):
    tiles, caption = lay_out(count, UniverseViewport(width, height), tall)
    covered = np.zeros((height, width), np.uint8)
    for left, top, side, down in tiles[tiles[:, 2] > 0]:
        assert left >= 0 and top >= 0 and left + side <= width and top + down + caption <= height
        covered[top : top + down + caption, left : left + side] += 1
    assert covered.max() <= 1
