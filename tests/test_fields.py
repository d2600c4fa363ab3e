"""The smooth families: their steps, their text, Chan's catalogue, and how they are drawn."""

import json

import numpy as np
import plain_fields as plain
import pytest
from helpers import cli_json, engine, shared, step
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pictures
from scipy import ndimage

import lab
from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.engines.driving import intervene
from lab.engines.fields.convolving import convolved, spectrum
from lab.engines.fields.flow import settle
from lab.engines.fields.slime import HEADING, X, Y
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import Paint, Recolour, SetRule, Sow
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.families.reaction_diffusion import UPDATES
from lab.engines.merge.family import Rule
from lab.engines.merge.keepsakes import Keepsake, loop, wallpaper
from lab.engines.merge.painting import Style
from lab.engines.merge.rules import opening_rules, read_rule, split_rules
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.trials import start_trial
from lab.engines.merge.universe import UniverseViewport
from lab.engines.palettes import palette_text
from lab.formats.lenia import format_body, parse_body, parse_catalogue
from lab.formats.pictures import filming

SMOOTH = [name for name, family in FAMILIES.items() if isinstance(family, SmoothFamily)]
LENIA = FAMILIES["lenia"]
SWIMMER = opening_rules(LENIA)[0]


def stepped(rule, cells, steps=1):
    grids = rule.family.grids(1, *cells.shape[1:])
    grids.cells[0] = cells
    grids.run(rule.genes[None], steps)
    return grids.cells[0]


def channels(image):
    return image.view(np.uint8).reshape(*image.shape, 4)[..., :3].astype(float)


@pytest.mark.parametrize("gn", [1, 2, 3])
@pytest.mark.parametrize("kn", [1, 2, 3, 4])
def test_lenia_agrees_with_a_plain_version(kn, gn):
    field = ndimage.gaussian_filter(np.random.default_rng(kn).random((45, 38)) ** 3, 1, mode="wrap").astype(np.float32)
    rule = read_rule(f"lenia[R=11,T=5,m=0.25,s=0.03,rings=3,b1=0.5,b2=1,b3=0.25,kn={kn},gn={gn}]")
    expected = plain.lenia_step(field.astype(float), 11, 5, 0.25, 0.03, (0.5, 1, 0.25), kn, gn)
    assert abs(stepped(rule, field[None])[0] - expected).max() < 1e-5 and np.ptp(expected - field) > 0.1


@pytest.mark.parametrize("shape", [(32, 32), (64, 32), (32, 128), (256, 64), (128, 128), (33, 64), (16, 16)])
def test_convolution_agrees_with_a_plain_version_on_our_own_transform_and_on_scipys(shape):
    fields = np.random.default_rng(0).random((2, *shape), np.float32)
    sources, radii = np.array([0, 1, 1]), (1.5, 7, 3)
    kernels = np.array([spectrum(lambda r: 0.2 + r, radius, *shape) for radius in radii])
    for potential, source, radius in zip(convolved(fields, sources, kernels), sources, radii, strict=True):
        r = plain.distances(shape) / radius
        assert abs(potential - plain.convolved(fields[source], (0.2 + r) * (r < 1))).max() < 2e-6


def journey(rule, side, steps):
    """The cells travelled, and the mass every 20 steps."""
    grids = start_trial([LENIA.alone(rule)], side, side)
    angles = []
    masses = []
    for _ in range(steps // 20):
        grids.run(rule.genes[None], 20)
        field = grids.cells[0, 0]
        angles.append([np.angle(field.sum(axis) @ np.exp(2j * np.pi * np.arange(side) / side)) for axis in (0, 1)])
        masses.append(field.sum())
    return np.hypot(*np.diff(np.unwrap(angles, axis=0), axis=0).T).sum() * side / (2 * np.pi), np.array(masses)


def test_orbium_swims_for_10_000_steps():
    travelled, masses = journey(
        LENIA.creature(parse_catalogue(shared("data/lenia/animals.json").read_text("utf-8"))[0]), 64, 10_000
    )
    assert travelled > 5000 and np.ptp(masses) < 0.05 * masses.mean()


def test_our_first_creature_swims_too():
    travelled, masses = journey(SWIMMER, 64, 2000)
    assert travelled > 300 and np.ptp(masses) < 0.1 * masses.mean()


def test_every_creature_in_the_catalogue_is_read_and_is_written_back_whole():
    rules = [LENIA.creature(each) for each in parse_catalogue(shared("data/lenia/animals.json").read_text("utf-8"))]
    assert len(rules) == 548 and all(rule.cells.any() for rule in rules)
    assert all(read_rule(rule.text) == rule == Rule.from_row(LENIA, rule.row()) for rule in rules[::7])


@pytest.fixture
def catalogue(tmp_path):
    genes = LENIA.named(SWIMMER.genes)
    params = {name: genes[name] for name in ("R", "T", "m", "s")}
    params["b"] = ",".join(str(genes[f"b{ring + 1}"]) for ring in range(int(genes["rings"])))
    entries = [
        {"code": ">1", "name": "family: Made up"},
        {"code": "D1", "name": "Dot minor", "params": params | {"b": "1,2/3"}, "cells": "2o$2o!"},
        {"code": "S1", "name": "Natans primus", "params": params, "cells": format_body(SWIMMER.cells)},
    ]
    (tmp_path / "zoo.json").write_text(json.dumps(entries), "utf-8-sig")
    return tmp_path / "zoo.json"


@pytest.mark.parametrize("name", ["Natans primus", "natans_PRIMUS", "natans", "S1", "s1"])
def test_a_creature_is_run_by_name_on_a_grid_of_the_size_asked_for(catalogue, name):
    run = lab.start("universe", catalogue, creature=name, size=70)
    assert run.arrays()["grid"].shape == (70, 70, 1) and run.result()["notes"] == []
    assert run.arrays()["grid"].sum() == pytest.approx(SWIMMER.cells.sum() / 255)


def test_a_creatures_grid_is_written_and_read_back_and_its_run_is_saved(catalogue, tmp_path):
    grid, saved = tmp_path / "last.npy", tmp_path / "run.lab"
    words = ["--creature", "S1", "--size", 64, "--steps", 30, "--grid-out", grid, "--save", saved]
    result = cli_json("run", "universe", catalogue, *words)
    assert np.load(grid).shape == (64, 64) and np.load(grid).max() > 0.3
    again = lab.start("universe", grid, rule=result["rule"]).step(5)
    assert np.array_equal(again.arrays()["grid"], lab.load(saved).step(5).arrays()["grid"])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [({"creature": "Natens primus"}, "Did you mean Natans primus"), ({"creature": "S1", "size": 5}, "cells across")],
)
def test_a_creature_that_cannot_be_run_says_why(catalogue, settings, complaint):
    with pytest.raises(LabError, match=complaint):
        lab.start("universe", catalogue, **settings)


@pytest.mark.parametrize("text", ["", "[1, 2]", '[{"params": 3, "cells": ""}]', '{"params": {"R": 3}}', "[" * 99_999])
def test_what_is_no_catalogue_is_refused_by_name(tmp_path, text):
    (tmp_path / "odd.json").write_text(text)
    with pytest.raises(LabError, match=r"odd\.json"):
        lab.start("universe", tmp_path / "odd.json")


def test_a_bodys_letters_have_chans_values():
    assert parse_body("b.oAX$pAqA2yO2$A!").tolist() == [
        [0, 0, 255, 1, 24],
        [25, 49, 255, 255, 0],
        [0] * 5,
        [1, 0, 0, 0, 0],
    ]


@given(st.text("ABXpyo.b$!0129z ", max_size=30))
def test_any_body_is_refused_or_survives_being_written(text):
    try:
        body = parse_body(text)
    except LabError:
        return
    assert np.array_equal(parse_body(format_body(body)), body)


@pytest.mark.parametrize("seed", range(3))
def test_flow_lenia_agrees_with_a_plain_version_and_conserves_each_mass(seed):
    family, rng = FAMILIES["flow-lenia"], np.random.default_rng(seed)
    genes = family.named(Rule.random(family, rng).genes) | {"matters": seed + 1, "R": 12}
    rule = family.rule(genes)
    cells = stepped(rule, family.start(rule, 40, 34, rng), 5)
    expected = plain.flow_step(cells[: seed + 1].astype(float), genes)
    assert abs(stepped(rule, cells)[: seed + 1] - expected).max() < 1e-3 < abs(expected - cells[: seed + 1]).max() / 20
    assert stepped(rule, cells, 1000).sum(axis=(1, 2)) == pytest.approx(cells.sum(axis=(1, 2)), rel=1e-4)


@pytest.mark.parametrize("shape", [(2, 3), (21, 34)])
def test_settling_agrees_with_a_plain_version(shape):
    cells = np.random.default_rng(0).random((2, *shape), np.float32) * np.linspace(0, 2, shape[1], dtype=np.float32)
    settle(cells, 0.3, 2.0, settled := np.empty_like(cells))
    assert abs(settled - plain.settled(cells, 0.3, 2.0)).max() < 1e-5


def test_packed_flow_lenia_is_not_drawn_as_a_chequerboard_and_thin_matter_stays_sharp():
    def ripples(mass):
        """How much is left in the picture of the cells' finest detail."""
        amoebae = read_rule("amoebae")
        rule = amoebae.family.rule(amoebae.family.named(amoebae.genes) | {"dt": 0.55, "mass": mass})
        grids = start_trial([rule], 64, 64)
        grids.run(rule.genes[None], 100 if mass > 0.1 else 1)
        levels = (grids.shades(0, rule.genes, as_drawn=as_drawn)[0] for as_drawn in (True, False))
        drawn, exact = (abs(np.diff(level, 4)).mean() for level in levels)
        return drawn / exact

    assert ripples(1.0) < 0.5 and ripples(0.02) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "Flow Lenia [ r = 20; aaH=0.5 ]",
        "`flow-lenia[R=20,AAh=0.5]`",
        "flow_lenia[R=20,AAh=0.5].",
        "“flowlenia[R=20,AAh=0.5]”",
    ],
)
def test_a_rule_as_people_type_and_quote_it_is_the_same_rule(text):
    assert read_rule(text).text == "flow-lenia[R=20,AAh=0.5]"


@pytest.mark.parametrize(("text", "complaint"), [("lenia[m=0.2,M=0.3]", "once"), ("lenia[cells=]", "body is missing")])
def test_a_gene_in_two_spellings_or_a_missing_body_is_refused(text, complaint):
    with pytest.raises(LabError, match=complaint):
        read_rule(text)


@pytest.mark.parametrize(("feed", "kill"), [(0.0367, 0.0649), (0.0545, 0.062), (0.029, 0.057), (0.014, 0.045)])
def test_reaction_diffusion_agrees_with_a_plain_version_at_pearsons_points(feed, kill):
    rule = read_rule(f"reaction-diffusion[f={feed}, k={kill}]")
    cells = rule.family.start(rule, 160, 141, np.random.default_rng(0))
    expected = cells.astype(float)
    for _ in range(2 * UPDATES):
        expected = plain.gray_scott_update(*expected, feed, kill)
    assert abs(stepped(rule, cells, 2) - expected).max() < 1e-4 and stepped(rule, cells, 80)[1].std() > 0.03


@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (2, 8), (5, 14), (4, 15), (30, 16), (3, 17)])
def test_reaction_diffusion_wraps_round_however_its_rows_fit_the_registers(shape):
    cells = np.random.default_rng(0).uniform(0.2, 0.5, (2, *shape)).astype(np.float32)
    expected = cells.astype(float)
    for _ in range(UPDATES):
        expected = plain.gray_scott_update(*expected, 0.03, 0.06)
    assert abs(stepped(read_rule("reaction-diffusion[f=0.03,k=0.06]"), cells) - expected).max() < 1e-5


def test_a_swirl_carries_the_chemicals_without_making_any():
    still, stirred = (read_rule(f"reaction-diffusion[f=0.002,k=0,Du=0.2,swirl={swirl}]") for swirl in (0, 0.1))
    cells = np.zeros((2, 48, 48), np.float32)
    cells[0, 10:20, 10:30] = 0.5
    here, there = stepped(still, cells)[0], stepped(stirred, cells)[0]
    assert there.sum() == pytest.approx(here.sum(), rel=0.01) and abs(there - here).max() > 0.03


def test_slime_agrees_with_a_plain_version():
    rule = read_rule("slime[sight=5,angle=40,turn=25,stride=1.3,renewal=0]")
    genes, rows, columns = rule.family.named(rule.genes), 40, 56
    cells = stepped(rule, rule.family.start(rule, rows, columns, np.random.default_rng(0)), 6)
    before = cells.astype(float)
    deposit = rule.family.prepare(genes, rows, columns).deposit
    places = before[X] * columns, before[Y] * rows, before[HEADING] * 2 * np.pi
    trail, x, y = plain.slime_step(before[0], *places, genes, deposit)
    after = stepped(rule, cells)
    # A feeler on the very edge of a cell may fall on either side.
    assert (np.hypot(after[X] * columns - x, after[Y] * rows - y) < 0.01).mean() > 0.98
    assert abs(after[0] - trail).mean() < 0.01 * abs(trail - before[0]).mean() + 1e-4


def test_species_of_slime_that_shun_each_other_keep_apart():
    def overlap(liking):
        rule = read_rule(f"slime[species=2,liking={liking}]")
        cells = stepped(rule, rule.family.start(rule, 64, 64, np.random.default_rng(0)), 100)
        return np.corrcoef(cells[0].ravel(), cells[1].ravel())[0, 1]

    assert overlap(-1.5) < 0 and overlap(1) > 0.6


@given(st.sampled_from(SMOOTH), st.integers(0, 9999), st.integers(2, 20), st.integers(2, 20))
def test_any_genes_on_any_grid_give_a_sound_universe_whose_text_reads_back(name, seed, rows, columns):
    family, rng = FAMILIES[name], np.random.default_rng(seed)
    shares = rng.choice([0, 1, *rng.random(2)], len(family.genes))
    body = SWIMMER.body if family is LENIA and seed % 2 else b""
    rule = Rule.of(family, family.genes.low + shares * (family.genes.high - family.genes.low), body)
    universe = step(engine("universe", rule=rule.text, size=columns, rows=rows), 4)
    assert universe.is_sound() and universe.frame(UniverseViewport(30, 20, style=Style(relief=True))).rule == rule
    assert split_rules(f"red {rule.text}, {rule.text}") == ["red", rule.text, rule.text]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("slime[sihgt=3]", "Did you mean sight"),
        ("slime[sight=900]", "sight must be"),
        ("slime[sight=3", "missing"),
        ("slime[3,4]", "name=value"),
        ("lenia[R=2.5]", "whole"),
        ("lenia[m=nan]", "finite"),
        ("lenia[cells=AZ]", "cannot hold"),
        ("reaction-diffusion[f=0.03,k=0.5]", "within 0.03"),
    ],
)
def test_a_broken_rule_says_what_is_wrong(text, complaint):
    with pytest.raises(LabError, match=complaint):
        read_rule(text)


def test_a_rule_is_read_however_a_message_wraps_it_and_so_is_an_entry_of_a_catalogue(catalogue):
    text = SWIMMER.text.replace("lenia", "Lenia ").replace(",", ", ")
    assert read_rule("\n".join(text[at : at + 60] for at in range(0, len(text), 60))) == SWIMMER
    entry = json.dumps(json.loads(catalogue.read_text("utf-8-sig"))[2], indent=1) + ","
    assert read_rule(entry).body == SWIMMER.body


@pytest.mark.parametrize("name", SMOOTH)
def test_every_ink_paints_and_a_new_grid_undoes_it(name):
    for key in (None, *range(len(FAMILIES[name].inks))):
        universe = step(engine("universe", family=name, size=96), 3)
        if key:
            intervene(universe, Paint(x=48, y=48, radius=70, key=0))
        before = universe.state.grid[..., :2].copy()
        intervene(universe, Paint(x=48, y=48, radius=30, key=key))
        changed = (universe.state.grid[..., :2] != before).any(axis=2) | (key == 3)
        assert changed[30:66, 30:66].any() and (key == 3 or not changed[:10].any()) and step(universe).is_sound()
    with pytest.raises(LabError, match="inks"):
        intervene(universe, Paint(x=1, y=1, key=7))
    painted = universe.digest()
    intervene(universe, Sow())
    assert universe.digest() != painted


def test_a_universe_goes_from_family_to_family_and_is_saved_and_rewound(tmp_path):
    run = lab.start("universe", size=40).step(2)
    digests = {}
    for name in (*SMOOTH, "mergelife"):
        run.adjust(rule=opening_rules(FAMILIES[name])[0].text).step()
        digests[run.steps] = run.digest
        run.step().save(tmp_path / f"{name}.lab")
        assert lab.load(tmp_path / f"{name}.lab").digest == run.digest
    assert {steps: run.seek(steps).digest for steps in digests} == digests


def test_editing_a_gene_keeps_the_cells():
    universe = step(engine("universe", rule="slime[]", size=30), 3)
    before = universe.state.grid.copy()
    intervene(universe, Adjust(changes={"rule": "slime[sight=3]"}))
    assert np.array_equal(universe.state.grid, before)


def test_a_mixed_pool_is_the_same_on_any_threads_and_opens_from_a_file(tmp_path):
    digests = set()
    for threads in (1, 3):
        with using_threads(threads):
            run = lab.start("multiverse", preset="mixed", size=100).act("set_rule", rule="lichen", pane=0).step(5)
        digests.add(run.digest)
    run.save(tmp_path / "mixed.lab")
    assert digests == {lab.load(tmp_path / "mixed.lab").digest} and len(set(run.arrays()["family"])) == 5


@pytest.mark.parametrize("rule", ["red", "slime[colours=3]"])
@pytest.mark.parametrize("by", range(1, 6))
def test_other_colours_leave_the_behaviour_as_it_was(rule, by):
    plain_pool, recoloured = (step(engine("multiverse", rules=rule, panes=1, size=24), 3) for _ in range(2))
    intervene(recoloured, Recolour(pane=0, by=by))
    one, other = (np.sort(step(many, 4).things.cells(0), axis=0) for many in (plain_pool, recoloured))
    assert recoloured.genome(0) != plain_pool.genome(0) and abs(one - other).max() < 1e-9 and recoloured.is_sound()


def test_an_empty_pane_starts_again_even_if_it_was_chosen():
    many = engine("multiverse", family="lenia", panes=2, size=50)
    intervene(many, SetRule(rule=SWIMMER.text, pane=0))
    many.things.cells(0)[...] = 0
    assert step(many).things.cells(0).max() > 0.3 and many.genome(0) == SWIMMER


def test_a_field_is_drawn_smoothly_and_to_the_edges_at_any_zoom():
    universe = step(engine("universe", rule="mitosis", size=40), 60)
    style = Style(palette_text("black white"))
    image = channels(universe.frame(UniverseViewport(1000, 400, style=style)).image)[..., 1]
    assert abs(np.diff(image)).max() < 0.08 * np.ptp(image)
    assert abs(image[:, :600] - image[:, 400:]).max() <= 2
    lit = channels(universe.frame(UniverseViewport(1000, 400, style=style._replace(relief=True))).image)[..., 1]
    slope = sum(np.gradient(image))
    assert np.corrcoef((lit - image).ravel(), slope.ravel())[0, 1] > 0.5


@pytest.mark.parametrize("name", FAMILIES)
def test_a_wallpaper_has_detail_right_up_to_every_edge(name):
    rule = opening_rules(FAMILIES[name])[-2]
    image = channels(wallpaper(Keepsake(rule, Style(), 333, 120, 0.8)))
    assert image.shape == (120, 333, 3)
    assert min(edge.std(axis=(0, 1)).max() for edge in (image[:8], image[-8:], image[:, :8], image[:, -8:])) > 2


@pytest.mark.parametrize("name", ["lenia", "slime", "physics"])
def test_a_loop_has_no_seam(name):
    frames = np.array(
        [channels(each) for each in loop(Keepsake(opening_rules(FAMILIES[name])[0], Style(), 96, 64, 0.5), 30)]
    )
    moves = abs(frames - np.roll(frames, 1, axis=0)).mean(axis=(1, 2, 3))
    assert moves[0] < 1.5 * np.median(moves[1:20]) < abs(frames[0] - frames[19]).mean()


def test_a_webp_plays_for_ever(tmp_path):
    with filming(tmp_path / "a.webp", 32, 18, 25) as add:
        for grey in (0, 100, 200):
            add(np.full((18, 32), 0xFF000000 | 0x010101 * grey, np.uint32))
    with Pictures.open(tmp_path / "a.webp") as film:
        film.seek(2)
        assert (film.n_frames, film.info["loop"]) == (3, 0) and abs(film.convert("L").getpixel((5, 5)) - 200) < 4
        assert film.info["duration"] == 40
