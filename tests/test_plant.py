import json

import numpy as np
import plain_plant
import pytest
from helpers import ROOT, cli, cli_json, engine, step
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.core.errors import LabError
from lab.core.threads import finish
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.driving import intervene
from lab.engines.plant.growth import grow, measure_all
from lab.engines.plant.library import named, to_dna
from lab.engines.plant.nursery import Breed, Child, SetDna, Surprise
from lab.engines.plant.painting import BoxViewport, flat_colours
from lab.engines.plant.single import Mutate, PlantViewport
from lab.engines.plant.world import World, ground, inside
from lab.formats.dna import format_dna, parse_dna, read_dna
from lab.search.settings import OPTIMIZERS

SAMPLE = to_dna("sample")


def alive(name, **world):
    return inside(grow(np.array(to_dna(name)), World(**world), 100).box)[1] > 0


def test_every_cycle_and_the_searches_fast_path_match_the_authors_program_bit_for_bit():
    cases = json.loads((ROOT / "tests/golden/plant.json").read_text())["cases"]
    for case in cases:
        plant = engine("plant", dna=case["dna"])
        for expected in zip(case["live_count"], case["root_total"], case["leaf_total"], strict=True):
            state = step(plant).state
            assert (plant.result()["cells"], state.root_total, state.leaf_total) == expected
        assert state.leaf.tolist() == case["leafiness"] and plant.result()["score"] == case["score"]
        assert ["".join("01"[energy > 0] for energy in row) for row in state.energy.tolist()] == case["alive"]
    measured = finish(measure_all(np.array([case["dna"] for case in cases]), World(), 100))
    assert measured[:, 3].tolist() == [case["score"] for case in cases]


def test_the_sample_grows_as_the_book_says_on_the_command_line(tmp_path):
    result = cli_json("run", "plant", "--dna", format_dna(SAMPLE), "--dna-out", tmp_path / "own.dna")
    assert (result["steps"], result["cells"], result["roots"], result["score"]) == (100, 718, 122, 0.04827331295720342)
    assert read_dna(tmp_path / "own.dna") == SAMPLE
    refused = cli("run", "plant", "--dna", "[1, 2, 3]")
    assert refused.returncode == 2 and "this has 3" in refused.stderr


@pytest.mark.parametrize("index", range(len(named("author"))))
def test_the_kernel_agrees_with_the_plain_rules(index):
    dna = named("author")[index] + np.random.default_rng(index).normal(0, 0.01, 16)
    leaf, energy = inside(grow(dna, World(), 30).box)[:2]
    expected = plain_plant.grow(dna.tolist(), 30)
    assert len(expected) > 3 and {tuple(at): leaf[tuple(at)] for at in np.argwhere(energy).tolist()} == expected


@pytest.mark.parametrize("physics", ["author", "living"])
def test_stepping_leaping_and_scoring_many_grow_the_same_plants(physics):
    world = {"physics": physics, "rocks": 12, "shade": "half"}
    dnas = np.concatenate([named(physics), np.random.default_rng(0).random((20, 16))])
    measured = finish(measure_all(dnas, World(**world), 100))
    assert measured.tolist() == [list(grow(dna, World(**world), 100).measures) for dna in dnas]
    assert (
        step(engine("plant", dna=dnas[0], **world), 100).digest()
        == lab.start("plant", dna=dnas[0], **world).until().digest
    )


def test_an_edit_gives_the_plant_that_those_genes_would_have_grown():
    edited = lab.start("plant").step(60).adjust(dna="spires", rocks=5)
    assert edited.digest == lab.start("plant", dna="spires", rocks=5).step(60).digest


def test_a_mutant_is_a_real_plant():
    plant = step(engine("plant"), 100)
    intervene(plant, Mutate())
    assert plant.result()["dna"] != list(SAMPLE) and plant.result()["cells"] >= 40


def test_with_the_intended_physics_evolution_gives_a_trunk_under_a_crown():
    dna = step(engine("garden", physics="living", sowing=60), 2).result()["dna"]
    plant, sizes = engine("plant", physics="living", dna=dna), []
    for _ in range(100):
        sizes.append(step(plant).state.energy > 0)
    widths, leaf = sizes[-1].sum(axis=1), plant.state.leaf
    assert (widths[56:67] == 1).all() and leaf[56:67].max() < 0.1
    assert widths[:45].max() > 30 and leaf[:45].sum() > 200
    assert (np.any(sizes, axis=0) & ~sizes[-1]).sum() > 100, "starved cells die"


def test_rocks_stop_roots_and_shade_and_drought_stunt_a_tree():
    is_rock = inside(ground(World(rocks=20)).water) == 0
    assert (alive("lush") & is_rock).any() and not (alive("lush", rocks=20) & is_rock).any()
    assert alive("elm", physics="living")[:67, :22].any()
    assert not alive("elm", physics="living", shade="half")[:67, :22].any()
    assert alive("elm", physics="living", water=0.2)[:67].sum() < alive("elm", physics="living")[:67].sum()


def test_flat_colours_are_the_books():
    colours = flat_colours(grow(np.array(SAMPLE), World(), 0).box, World())
    assert colours[[0, 99, 67, 65, 66], 25].tolist() == [0x87CEFA, 0x606060, 0xFFFFFF, 0x00FE00, 0x529415]


def test_the_probe_reads_a_cell():
    probe = step(engine("plant")).frame(PlantViewport(probe=(66, 25))).probe
    assert (probe.values["sun"], probe.values["water"]) == (0.1, 0.1) and len(probe.distances) == 3


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_any_optimiser_starts_on_real_plants_and_its_champion_grows_again(optimizer):
    garden = step(engine("garden", optimizer=optimizer, population=12, islands=2, cycles=50, sowing=1500), 4)
    plant = lab.start("plant", dna=garden.result()["dna"], cycles=50).until().result()
    assert plant["cells"] > 100 and plant["score"] == garden.progress().best
    assert (np.diff(garden.state.champions.scores) > 0).all()
    frame = garden.frame(BoxViewport())
    assert len(frame.members) == 12 and frame.past[-1].dna == frame.champion.dna


def test_each_goal_wins_at_its_own_measure():
    goals = ("greenest", "tallest", "thrifty")
    dnas = [step(engine("garden", goal=goal, population=10, sowing=2000)).result()["dna"] for goal in goals]
    scores = finish(measure_all(np.array(dnas), World(), 100))[:, 3:]
    assert (scores.diagonal() == scores.max(axis=0)).all() and (scores.min(axis=0) < scores.diagonal()).all()


def test_breeding_keeps_picks_and_pins_and_offers_real_plants_of_known_parents():
    bed = engine("nursery", panes=8)
    before = bed.state.genes.copy()
    for action in (Pick(pane=0), Pick(pane=4), Pin(pane=2), Breed()):
        intervene(bed, action)
    children = [1, 3, 5, 6, 7]
    assert (bed.state.genes[[0, 2, 4]] == before[[0, 2, 4]]).all()
    assert set(bed.state.parents[children].ravel()) - {-1} == set(bed.state.ancestor[[0, 4]])
    assert (finish(measure_all(bed.state.genes[children], World(), 100))[:, 0] >= 40).all()
    lost = next(row for row, genes in enumerate(bed.state.ancestors.genes) if (genes == before[3]).all())
    intervene(bed, Revive(ancestors=(lost,)))
    assert (bed.state.genes[bed.state.picked] == before[3]).all() and bed.state.picked.sum() == 1


@pytest.mark.parametrize(
    "action",
    [Breed(), Pick(pane=3), SetDna(dna="elm", pane=0), Surprise(children=[Child(dna="elm")]), Revive(ancestors=(9,))],
)
def test_an_impossible_action_in_the_nursery_changes_nothing(action):
    bed = engine("nursery", panes=3)
    intervene(bed, Pin(pane=0))
    before = bed.digest()
    with pytest.raises(LabError):
        intervene(bed, action)
    assert bed.digest() == before


@given(
    dna=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=16, max_size=16),
    between=st.sampled_from([", ", ",", ";", " ", "\t", "\r\n", ",\n"]),
    around=st.sampled_from(["[%s]", "%s", "{%s};", "My plant 2\n\n%s,\n", "double[] dna = {\n%s\n};", "\ufeff%s"]),
)
def test_dna_reads_back_however_it_is_laid_out(dna, between, around):
    assert parse_dna(format_dna(dna)) == parse_dna(around % between.join(map(repr, dna))) == tuple(dna)
    assert parse_dna("; ".join(map(repr, dna)).replace(".", ",")) == tuple(dna)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "16 numbers"), ("oak", "not 'oak'"), ("1, " * 17, "has 17"), ("[" + "1, " * 15 + "nan]", "Item 16")],
)
def test_malformed_dna_is_refused_by_cause(text, cause):
    with pytest.raises(LabError, match=cause):
        engine("plant", dna=text)
