"""How picks, wishes and the atlas decide which children are shown."""

from collections import Counter

import numpy as np
import pytest
from helpers import engine, step
from scipy import ndimage

import lab
from benchmarks.judging import verdicts
from lab.core.errors import LabError
from lab.core.threads import finish, using_threads
from lab.engines.breeding import steering
from lab.engines.breeding.actions import Pick
from lab.engines.breeding.atlas import distances, shipped_atlas
from lab.engines.breeding.gallery import Exhibit
from lab.engines.breeding.pedigree import Origin
from lab.engines.breeding.steering import PASSED, PICKED, log_chances
from lab.engines.driving import intervene
from lab.engines.merge import trials
from lab.engines.merge.actions import Breed, Surprise
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.forms import figure, measure_forms
from lab.engines.merge.looks import AXES, Look, measure_looks
from lab.engines.merge.rules import opening_rules, read_rule
from lab.engines.merge.trials import RuleScout
from lab.engines.plant import nursery
from lab.engines.plant.gallery import PLANTS, planted
from lab.engines.plant.library import named
from lab.engines.plant.settings import BoxSettings
from lab.engines.plant.trials import PlantScout


@pytest.fixture(autouse=True)
def _few_relatives(monkeypatch):
    monkeypatch.setattr(trials, "_EFFORT", 1.2e8)


def bred(family, picks, action=None, **settings):
    many = engine("multiverse", **{"family": family, "panes": 12, "size": 25} | settings)
    for pane in picks:
        intervene(many, Pick(pane=pane))
    intervene(many, action or Breed())
    return many


def genomes(many):
    return [many.genome(pane) for pane in range(many.settings.panes)]


def places(many):
    return finish(many.scout(many.genome(0)).places(genomes(many)))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_pick_gets_its_share_of_living_children_and_no_two_look_alike(family):
    many = bred(family, (0, 1))
    state, room = many.state, many.scout(many.genome(0)).elbow_room
    owners = np.where(state.parents[2:, 0] < 0, state.parents[2:, 1], state.parents[2:, 0])
    assert Counter(owners.tolist()) == dict.fromkeys(state.ancestor[:2].tolist(), 5)
    nearest = np.sort(distances(places(many), places(many))[2:], axis=1)[:, 1]
    assert nearest.min() > 0.47 * room and (nearest < 0.9 * room).sum() <= 2
    assert verdicts(genomes(many)[2::2], 0)[0].count("good") >= 4
    assert set(state.age) == {FAMILIES[family].ripe} and many.is_sound()


@pytest.mark.parametrize("name", [*FAMILIES, "plants-author", "plants-living"])
def test_an_atlas_has_thousands_of_entries_whose_looks_are_what_a_trial_finds_today(name):
    scout = RuleScout(FAMILIES[name]) if name in FAMILIES else PlantScout(BoxSettings(physics=name.split("-")[1]))
    atlas = scout.atlas
    rows = np.linspace(0, len(atlas.texts) - 1, 7).astype(int)
    entries = [scout.read(atlas.texts[row]) for row in rows]
    looks, is_alive = finish(scout.examine(entries))
    assert len(atlas.rows) == len(atlas.texts) > 1500 and is_alive.sum() >= 6
    assert [atlas.rows[scout.write(entry)] for entry in entries] == rows.tolist()
    # Another processor rounds differently, and so gives another life of the same rule.
    assert np.median(np.linalg.norm(looks * atlas.weights - atlas.places[rows], axis=1)) < 1.5 * atlas.spread


def test_the_most_unusual_rules_of_the_mergelife_atlas_last_on_a_grid_that_no_trial_has():
    scout = RuleScout(FAMILIES["mergelife"])
    rules = [each.genome for each in finish(steering.strangers(scout, 60, [], np.random.default_rng(0)))]
    assert Counter(verdicts(rules, 0)[0])["good"] >= 0.9 * len(rules)


def test_the_pedigree_tells_children_from_what_was_found_and_a_child_inherits_a_body_and_colours(monkeypatch):
    monkeypatch.setattr(trials, "_EFFORT", 4e8)
    many = bred("lenia", (0,), wildness=0.05)
    parent, *children = genomes(many)
    atlas, scout = shipped_atlas("lenia"), many.scout(parent)
    assert set(many.state.origin[1:]) == {Origin.BRED, Origin.FOUND}
    for child, origin, parents in zip(children, many.state.origin[1:], many.state.parents[1:].tolist(), strict=True):
        assert (scout.write(child) in atlas.rows) == (origin == Origin.FOUND) and child.numbers[-1] == parent.numbers[
            -1
        ]
        assert parents == ([-1, 0] if origin == Origin.FOUND else [0, -1])
        assert origin == Origin.FOUND or child.body == parent.body != b""


@pytest.mark.parametrize("name", ["moonfish", "rowers", "orbs"])
def test_a_creature_has_a_true_child_that_takes_after_it_without_being_its_double(name, monkeypatch):
    monkeypatch.setattr(trials, "_EFFORT", 2.2e8)
    many = bred("lenia", (0,), rules=name, panes=5)
    gaps = distances(places(many), places(many))[0, many.state.origin == Origin.BRED]
    assert ((gaps > 0.15) & (gaps < 1)).any()


@pytest.mark.parametrize(("word", "palettes"), [("more colourful", {1, 2, 3, 10}), ("plainer", {5, 7, 8, 11})])
def test_a_nudge_for_colour_gives_smooth_children_palettes_with_more_or_fewer_hues(word, palettes):
    many = bred("slime", (0,), Breed(nudges=[word]), rules="slime[colours=6]", panes=5)
    parent, *children = (rule.numbers[-1] for rule in genomes(many))
    assert parent == 6 and set(children) <= palettes


def test_more_colourful_creatures_are_the_same_creatures():
    usual, colourful = (bred("lenia", (0,), Breed(nudges=words), panes=2) for words in ([], ["more colourful"]))
    assert usual.genome(1).numbers[:-1] == colourful.genome(1).numbers[:-1] and usual.genome(1) != colourful.genome(1)


def test_picks_of_two_families_each_have_children_of_their_own():
    first = engine("multiverse", family="mixed", panes=8, size=25).state.family
    assert first[0] != first[1] and Counter(bred("mixed", (0, 1), panes=8).state.family) == {first[0]: 4, first[1]: 4}


@pytest.mark.parametrize("axis", AXES, ids=lambda axis: axis.more)
def test_a_nudge_takes_the_children_that_way(axis):
    atlas = shipped_atlas("mergelife")
    middling = atlas.texts[np.linalg.norm(atlas.places - np.median(atlas.places, axis=0), axis=1).argmin()]
    for word, way in ((axis.less, -1), (axis.more, 1)):
        looks = places(bred("mergelife", (0,), Breed(nudges=[word]), rules=middling, panes=6))[:, axis.column]
        assert (way * (looks[1:] - looks[0]) > 0).all()


@pytest.mark.parametrize(
    ("wishes", "complaint"),
    [({"nudges": ["calm"]}, "mean calmer"), ({"nudges": ["calmer", "busier"]}, "both"), ({"unlike": [9]}, "numbered")],
)
def test_a_wish_that_makes_no_sense_is_refused(wishes, complaint):
    with pytest.raises(LabError, match=complaint):
        lab.start("multiverse", panes=4, size=8).act("pick", pane=0).act("breed", **wishes)


def test_not_like_this_keeps_children_away_and_is_remembered():
    atlas = shipped_atlas("slime")
    rules = " ".join(atlas.texts[row] for row in atlas.nearest(100, 40)[[0, -1]])

    def nearest(unlike):
        many = bred("slime", (0,), Breed(unlike=unlike), rules=rules, panes=8)
        first = distances(places(many)[1:], atlas.places[atlas.nearest(100, 40)[-1:]]).min()
        assert (many.state.votes[:, 2] == steering.SHUNNED).sum() == len(unlike)
        return first

    assert nearest((1,)) > max(RuleScout(FAMILIES["slime"]).elbow_room, nearest(()))


def test_more_like_this_is_closer_than_breed_and_wild_is_further():
    def spread(action, wildness):
        found = places(bred("slime", (0,), action, wildness=wildness, panes=7))
        return distances(found[1:], found[:1]).mean()

    assert spread(Breed(close=True), 1) < spread(Breed(), 0.35) < spread(Breed(), 1)


def test_surprises_are_further_from_all_that_was_seen_than_children_are():
    seen = places(engine("multiverse", family="mergelife", panes=12, size=25))

    def novelty(action):
        return distances(places(bred("mergelife", (0,), action))[1:], seen).min(axis=1).mean()

    assert novelty(Surprise()) > 1.3 * novelty(Breed())


def test_what_was_passed_over_makes_looks_on_its_side_less_likely():
    scout = RuleScout(FAMILIES["lenia"])
    line = scout.atlas.places.mean(axis=0) + np.outer([0, 1, -0.4, 0.4, 0.9], np.arange(len(scout.atlas.weights)) == 20)
    chances = log_chances(scout, line[2:], line[:2], np.array([PICKED, PASSED]), np.array([1, 1]))
    assert chances[0] > chances[1] > chances[2] + 1


@pytest.mark.parametrize("look", [Look.SCALE, Look.COLOUR])
def test_always_picking_those_with_the_most_of_something_asks_for_more_than_was_ever_shown(look):
    scout = RuleScout(FAMILIES["physics"])
    places = scout.atlas.places
    usual = places[places[:, look] < np.quantile(places[:, look], 0.9)]
    shown = np.random.default_rng(0).choice(usual, (5, 18))
    ranks = shown[..., look].argsort(axis=1).argsort(axis=1).ravel()
    votes = np.where(ranks >= 16, PICKED, PASSED), np.arange(5).repeat(18)
    likeliest = log_chances(scout, places, np.vstack(shown), *votes).argsort()[-20:]
    assert np.median(places[likeliest, look]) > usual[:, look].max()


def test_what_was_passed_over_is_not_offered_again():
    many = bred("reaction-diffusion", (0,))
    passed = set(genomes(many)[1:])
    intervene(many, Pick(pane=0))
    intervene(many, Breed())
    assert not passed & set(genomes(many))


def painted(shares, ground, ink):
    return np.multiply.outer(ground, 1 - shares) + np.multiply.outer(ink, shares)


def test_forms_tell_spots_from_stripes_whatever_their_colours():
    y, x = np.cos(np.mgrid[:96, :96] * np.pi / 8)
    spots, stripes = (x + y > 1) * 1.0, (x > 0.7) * 1.0
    blue, yellow, red = (0, 0, 0.5), (1, 1, 0.2), (0.9, 0, 0)
    pictures = [painted(spots, blue, yellow), painted(spots, yellow, red), painted(stripes, blue, yellow)]
    forms = np.transpose(measure_forms(figure(np.array(pictures))))
    assert np.linalg.norm(forms[0] - forms[1]) < 0.1 * np.linalg.norm(forms[0] - forms[2])


def test_four_soft_colours_are_more_colourful_than_two_glaring_ones():
    palettes = [[(255, 0, 255), (0, 255, 0)] * 2, [(200, 60, 60), (60, 200, 60), (60, 60, 200), (200, 200, 200)]]
    pictures = np.array(palettes, np.uint8).transpose(0, 2, 1)[:, :, None].repeat(64, 2).repeat(16, 3)
    two, four = measure_looks(pictures, pictures, pictures)[:, Look.COLOUR]
    assert four > 1.1 * two


def test_picks_alone_reach_a_look_that_is_far_from_every_starter():
    many = engine("multiverse", family="reaction-diffusion", panes=12, size=25)
    atlas = shipped_atlas("reaction-diffusion")
    from_starters = distances(atlas.places, places(many)).min(axis=1)
    wanted = atlas.places[from_starters.argsort()[-len(atlas.texts) // 10], None]
    first = distances(places(many), wanted).min()
    for _ in range(3):
        for pane in distances(places(many), wanted)[:, 0].argsort()[:2].tolist():
            intervene(many, Pick(pane=pane))
        intervene(many, Breed())
    assert distances(places(many), wanted).min() < 0.5 * first


def test_breeding_gives_the_same_children_with_any_threads_and_is_not_repeated_by_a_replay(monkeypatch):
    runs = [lab.start("multiverse", family="mixed", panes=4, size=8).step().act("pick", pane=1) for _ in range(2)]
    for threads, run in zip((1, 3), runs, strict=True):
        with using_threads(threads):
            run.act("breed", nudges=["larger"]).step()
    monkeypatch.delattr(steering, "children")
    assert runs[0].digest == runs[1].seek(0).step(2).digest


def test_the_largest_pool_is_filled_from_one_pick_or_from_twins():
    assert len(set(genomes(bred("mergelife", (0,), panes=256, size=4)))) == 256
    assert len(set(genomes(bred("mergelife", (0, 1), rules="lichen lichen", panes=6, size=4)))) == 5


@pytest.mark.parametrize("family", FAMILIES)
def test_hands_off_finds_rules_like_the_pick_that_are_no_copies_of_it(family):
    pick = opening_rules(FAMILIES[family])[1]
    evolution = step(engine("rules", towards=pick.text, population=10), 2)
    scout = RuleScout(pick.family)
    found = [read_rule(evolution.result()["rule"]), pick]
    gap = distances(*finish(scout.places(found))[:, None])[0, 0]
    usual = np.median(distances(scout.atlas.places, finish(scout.places([pick]))))
    assert found[0].family is pick.family and 0.5 * scout.elbow_room < gap < 0.65 * usual and evolution.is_sound()


def test_hands_off_towards_two_families_is_saved_and_goes_on(tmp_path):
    run = lab.start("rules", towards=f"lichen {opening_rules(FAMILIES['lenia'])[0].text}", population=10).step(2)
    run.save(tmp_path / "both.lab")
    assert lab.load(tmp_path / "both.lab").step().digest == run.step().digest


@pytest.mark.parametrize("physics", ["author", "living"])
def test_picking_spires_brings_spires(physics):
    bed = engine("nursery", physics=physics)
    scout = bed.scout(bed.genome(0))

    def slenderness():
        height, width = finish(scout.examine(genomes(bed))).looks[:, :2].T
        return height / np.maximum(width, 8)

    first = slenderness()
    for _ in range(2):
        for pane in slenderness().argsort()[-2:].tolist():
            intervene(bed, Pick(pane=pane))
        intervene(bed, nursery.Breed())
    assert np.median(slenderness()) > np.quantile(first, 0.75) and set(bed.state.age) == {bed.settings.cycles}


def test_a_plant_is_kept_with_its_box_and_comes_back_from_a_file(tmp_path):
    kept = [Exhibit("Oak, 2", planted(named("living")[0], BoxSettings(physics="living", water=0.5)))]
    PLANTS.keep(kept[0])
    PLANTS.write_file(tmp_path / "plants.txt", PLANTS.exhibits())
    assert PLANTS.read_file(tmp_path / "plants.txt") == kept


def test_a_nudge_is_seldom_crossed_even_where_little_lies_beyond_the_pick():
    lines = places(bred("lenia", (0,), Breed(nudges=["straighter"]), rules="moonfish"))[:, Look.STRAIGHTNESS]
    assert (lines[1:] < lines[0] - 0.2 * shipped_atlas("lenia").places[:, Look.STRAIGHTNESS].std()).sum() <= 2


def test_larger_makes_lenias_creatures_wider():
    def widths(nudges):
        many = step(bred("lenia", (0,), Breed(nudges=nudges), rules="moonfish", size=200, panes=8), 20)
        bodies = [many.things.cells(pane)[0] > 0.1 for pane in range(8)]
        return np.array([np.sqrt(each.sum() / max(ndimage.label(each)[1], 1)) for each in bodies])

    usual, larger = widths([]), widths(["larger"])
    assert np.median(larger[1:]) > 1.25 * np.median(usual[1:]) and np.median(larger[1:]) > larger[0]


def test_a_pane_that_is_drawn_blank_counts_as_blank_although_its_fields_vary():
    many = engine("multiverse", family="reaction-diffusion", panes=2, size=50)
    many.things.cells(0)[...] = np.linspace((0.1, 0.85), (0.5, 1), many.things.cells(0).shape[2]).T[:, None]
    assert many.things.is_blank(0) and not many.things.is_blank(1)


def test_hands_off_replaces_its_worst_find_with_a_better_one():
    evolution = engine("rules", towards="lichen", population=10)
    others = [read_rule(text) for text in shipped_atlas(read_rule("lichen").family.name).texts[:1200:100]]
    evolution.state.finds = evolution._rows(others)
    evolution.state.finds_scores = np.full(12, 3.51)
    scores = step(evolution, 3).state.finds_scores
    assert len(scores) == 12 and scores.min() >= 3.51 and (scores > 3.6).sum() >= 2 and evolution.is_sound()
