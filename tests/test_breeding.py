"""Health, ancestry, the gallery, and one universe up close."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, engine, step
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.judging import verdicts
from lab.core.errors import LabError
from lab.core.threads import finish
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.breeding.gallery import Exhibit
from lab.engines.driving import intervene
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import Breed, Cross, Kill, Mutate, Paint, SetRule, Surprise
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Rule
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.painting import Style
from lab.engines.merge.palettes import OWN_COLOURS, key_colours
from lab.engines.merge.rules import read_rule, starters
from lab.engines.merge.sub_rules import KEY_BYTES
from lab.engines.merge.trials import Trial, try_out
from lab.engines.merge.universe import UniverseViewport
from lab.engines.palettes import RAMPS

LICHEN, RED = read_rule("lichen"), read_rule("red")


def bred(*actions, **settings):
    many = engine("multiverse", **{"panes": 12, "size": 16} | settings)
    for action in actions:
        intervene(many, action)
    return many


def rules_of(many):
    return [many.state.rule(pane) for pane in range(many.settings.panes)]


@pytest.mark.parametrize(
    "rule", [[-1] * 14 + [1, 1], [1, 0.5] + [-1] * 12 + [0, 0.9], "neon-storm", "lenia[m=0.9]", "slime[turn=1,angle=2]"]
)
def test_a_trial_fails_a_rule_that_is_dead_strobing_or_boiling(rule):
    lives = [
        finish(try_out([each], Trial(300, 192, measures_looks=False))).is_alive[0]
        for each in (read_rule(rule), LICHEN, RED)
    ]
    assert lives == [False, True, True]


@pytest.mark.parametrize("action", [Breed(), Surprise(), Kill(), Mutate(pane=0, across=True), SetRule(rule="red")])
def test_a_pinned_pane_stays(action):
    many = step(bred(Pin(pane=3), Pick(pane=0), panes=4, screening=False), 2)
    pinned = many.state.rule(3)
    intervene(many, action)
    assert (many.state.rule(3), many.state.age[3]) == (pinned, 2) and many.state.age.min() == 0
    with pytest.raises(LabError, match="pinned"):
        intervene(many, Kill(pane=3))


def test_any_ancestor_can_be_bred_again():
    first = rules_of(bred(screening=False))
    many = bred(Pick(pane=0), Breed(), Pick(pane=5), Pick(pane=6), Breed(), screening=False)
    assert first[7] not in rules_of(many)
    intervene(many, Revive(ancestors=(7,)))
    assert [rules_of(many)[pane] for pane in np.flatnonzero(many.state.picked)] == [first[7]]
    intervene(many, Breed())
    assert (many.state.parents[:, 0] == 7).sum() == 11 and many.is_sound()


def test_families_share_the_pool_but_are_not_crossed():
    many = step(bred(panes=5, screening=False), 3)
    before = many.state.worlds["physics"].cells.copy()
    intervene(many, SetRule(pane=1, rule=LICHEN.text))
    assert np.array_equal(many.state.worlds["physics"].cells, before[[0, 2, 3, 4]])
    with pytest.raises(LabError, match="different families"):
        intervene(many, Cross(pane=2, father=0, mother=1))
    for action in (Pick(pane=0), Pick(pane=1), Breed()):
        intervene(step(many), action)
    state = many.state
    assert (state.family[2:] == state.ancestors.family[state.parents[2:, 0]]).all() and many.is_sound()


def test_a_further_family_needs_one_new_file(tmp_path):
    shutil.copytree(ROOT / "lab", tmp_path / "lab", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "lab/engines/merge/families/mirror.py").write_text(
        "from lab.engines.merge.families.mergelife import MergeLife\n"
        "class Mirror(MergeLife):\n"
        "    name, title, number = 'mirror', 'Mirror', 7\n"
        "    def claims(self, text): return text.startswith('~')\n"
        "    def parse(self, text): return super().parse(text[:0:-1])\n"
        "    def format(self, genes): return '~' + super().format(genes)[::-1]\n"
        "FAMILY = Mirror()\n"
    )
    script = (
        "from lab.runs.setup import Setup; from lab.engines.driving import intervene, slices_of\n"
        "from lab.engines.merge.actions import SetRule\n"
        "many = Setup.checked('multiverse', settings=dict(family='mirror', panes=2, size=8)).build()\n"
        "intervene(many, SetRule(rule=many.result()['rules'][0], pane=1))\n"
        "list(slices_of(many)); print(*many.result()['rules'], many.state.worlds['mirror'].cells.shape[0])"
    )
    environment = os.environ | {"NATURE_LAB_CACHE": str(tmp_path / "cache")}
    first, second, count = subprocess.check_output(
        [sys.executable, "-Bc", script], cwd=tmp_path, env=environment, text=True
    ).split()
    assert first == second and first.startswith("~") and count == "2"


@pytest.mark.parametrize("family", FAMILIES)
def test_our_own_starters_are_alive_and_structured(family):
    own = [each.rule for each in starters().values() if each.credit == "Nature Lab" and each.rule.family.name == family]
    assert len(starters()) >= 24 and len(own) >= 8 and set(verdicts(own, 0)[0]) == {"good"}


@given(st.sampled_from([LICHEN.family, RED.family]), st.integers(0, 999), st.integers(0, 4), st.integers(0, 5))
def test_the_probe_names_the_sub_rule_that_fires(family, seed, row, column):
    rule = Rule.random(family, np.random.default_rng(seed))
    universe, viewport = (
        engine("universe", seed=seed, rule=rule.text, size=6, rows=5),
        UniverseViewport(probe=(row, column)),
    )
    before = universe.frame(viewport).probe
    after = step(universe).frame(viewport).probe
    expected = np.array(before.colour, float)
    if before.next.sub_rule is not None:
        acting = family.sub_rules(rule.genes)[before.next.sub_rule]
        expected += (KEY_BYTES[acting.key] - expected) * acting.rate
    assert after.last == before.next and after.colour == pytest.approx(expected, abs=1.01)


@pytest.mark.parametrize("rule", ["red", "lichen"])
def test_painting_changes_only_the_cells_under_the_brush(rule):
    universe = engine("universe", rule=rule, size=30)
    before = universe.state.grid.copy()
    intervene(universe, Paint(x=-5, y=10.5, run=20.5, radius=1.2, key=4))
    intervene(universe, Paint(x=500, y=500))
    changed = (universe.state.grid != before).any(axis=2)
    assert changed[9:12, :16].all() and changed.sum() == 3 * 16 + 1
    assert (read_rule(rule).family.to_bytes(universe.state.grid[changed]) == (0, 0, 255)).all()


def test_a_rule_of_the_other_family_keeps_the_picture():
    universe, viewport = step(engine("universe", size=20), 9), UniverseViewport(20, 20)
    before = universe.frame(viewport).image
    intervene(universe, Adjust(changes={"rule": "red-world"}))
    assert universe.state.grid.dtype == np.uint8 and np.array_equal(universe.frame(viewport).image, before)


@pytest.mark.parametrize("name", [OWN_COLOURS, *RAMPS, "#000080 #ff8800"])
def test_a_palette_recolours_the_keys_and_leaves_the_state(name):
    universe = engine("universe", rule="lichen", size=8, rows=2)
    universe.state.grid[:] = KEY_BYTES
    digest, image = universe.digest(), universe.frame(UniverseViewport(8, 2, style=Style(name))).image
    assert (image[0] & 0xFFFFFF).tolist() == list(key_colours(name)) and universe.digest() == digest


def test_the_gallery_keeps_renames_exports_and_imports(tmp_path):
    for exhibit in (Exhibit("=Zoë, 2", RED), Exhibit("old", LICHEN), Exhibit("../new", LICHEN)):
        UNIVERSES.keep(exhibit)
    kept = UNIVERSES.exhibits()
    assert kept == [("../new", LICHEN), ("=Zoë, 2", RED)]
    UNIVERSES.write_file(tmp_path / "mine.txt", kept)
    UNIVERSES.discard(RED)
    UNIVERSES.keep(Exhibit("newer", LICHEN))
    assert UNIVERSES.keep_new(UNIVERSES.read_file(tmp_path / "mine.txt")) == 1
    assert UNIVERSES.exhibits() == [("=Zoë, 2", RED), ("newer", LICHEN)]


@pytest.mark.parametrize(
    "line", ["{rule}  {name}", "{name}\t{rule}", '"{name}";"{rule}"', '{name},"{rule}",', "{name}: {rule}"]
)
def test_a_gallery_is_read_as_people_write_it(tmp_path, line):
    lines = [
        "My universes",
        "",
        line.format(name="Moss 2", rule=LICHEN.text.upper()),
        line.format(name="Fire", rule=RED.text),
    ]
    (tmp_path / "list.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert UNIVERSES.read_file(tmp_path / "list.csv") == [("Moss 2", LICHEN), ("Fire", RED)]


@pytest.mark.parametrize(
    "broken", [LICHEN.text[:-1], "e542-5f79-zz", LICHEN.text.replace("d", "x", 1), RED.text[:50], RED.text[1:]]
)
def test_a_gallery_with_a_broken_rule_names_its_line(tmp_path, broken):
    (tmp_path / "list.txt").write_text(f"{RED.text} fine\n{broken} broken\n")
    with pytest.raises(LabError, match="line 2"):
        UNIVERSES.read_file(tmp_path / "list.txt")
