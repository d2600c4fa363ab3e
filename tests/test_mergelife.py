import json

import numpy as np
import pytest
from helpers import ROOT, cli_json, engine, step
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import LabError
from lab.core.threads import finish
from lab.engines.merge import objective
from lab.engines.merge.evolution import cross_codes, swap_digits
from lab.engines.merge.families.mergelife import FAMILY
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.rules import read_rule, starters

RED_WORLD = "e542-5f79-9341-f31e-6c6b-7f08-8773-7068"
codes = st.binary(min_size=16, max_size=16).map(lambda data: data.hex("-", 2))


@pytest.fixture(scope="module")
def golden():
    return json.loads((ROOT / "tests/golden/mergelife.json").read_text())


def loaded(start):
    grids = FAMILY.grids(1, *np.shape(start)[:2])
    grids.cells[0] = np.transpose(start, (2, 0, 1))
    return grids


def after(code, start, steps):
    grids = loaded(start)
    for _ in range(steps):
        grids.step(read_rule(code).genes[None])
    return grids.cells[0].transpose(1, 2, 0)


def observed(code, start):
    statistics = np.empty((1, 8))
    objective.observe(0, 1, loaded(start).padded, read_rule(code).genes[None], np.empty(0, np.int64), statistics)
    return statistics


def authors_grid(case):
    values, x = [], case["seed"]
    for _ in range(case["rows"] * case["cols"] * 3):
        x = (1664525 * x + 1013904223) % 2**32
        values.append(x >> 24)
    return np.reshape(values, (case["rows"], case["cols"], 3))


def plain_step(grid, code):
    data, grey = bytes.fromhex(code.replace("-", "")), grid.sum(axis=2) // 3
    mode = np.bincount(grey.ravel()).argmax()
    around = (
        np.lib.stride_tricks.sliding_window_view(np.pad(grey, 1, constant_values=mode), (3, 3)).sum(axis=(2, 3)) - grey
    )
    result = grid.copy()
    for key in sorted(range(8), key=lambda key: (data[2 * key], key), reverse=True):
        limit, rate = 2048 if data[2 * key] == 255 else 8 * data[2 * key], (data[2 * key + 1] + 128) % 256 - 128
        target = 255 * ((key + (rate < 0)) % 8 >> np.arange(3) & 1)
        result[around < limit] = (grid + (target - grid) * abs(rate) // (128 if rate < 0 else 127))[around < limit]
    return result, grey, mode


@given(codes, st.integers(2, 40), st.integers(2, 70))
def test_steps_equal_the_plain_version(code, rows, columns):
    grid = np.random.default_rng(rows).integers(256, size=(rows, columns, 3))
    grids = loaded(grid)
    for _ in range(12):
        grid, before, _ = plain_step(grid, code)
        change = grids.step(read_rule(code).genes[None])
        assert np.array_equal(grids.cells[0].transpose(1, 2, 0), grid)
        assert change == (abs(abs(2 * (grid.sum(axis=2) // 3) - 255) - abs(2 * before - 255)) > 10).mean()


def test_it_matches_the_authors_grids_and_hashes(golden):
    assert golden["cases"] and golden["hash_cases"]
    for case in golden["cases"]:
        for steps, expected in case["after"].items():
            assert after(case["rule"], case["start"], int(steps)).tolist() == expected
    for case in golden["hash_cases"]:
        hashed = 0xCBF29CE484222325
        for byte in after(case["rule"], authors_grid(case), case["steps"]).tobytes():
            hashed = (hashed ^ byte) * 0x100000001B3 % 2**64
        assert f"{hashed:016x}" == case["fnv1a64"]


def test_the_objective_matches_the_authors(golden):
    assert golden["objective_cases"]
    for case in golden["objective_cases"]:
        statistics = observed(case["rule"], authors_grid(case))
        assert dict(zip(objective.STATISTICS, statistics[0], strict=True)) == pytest.approx(case["stats"], abs=1e-9)
        assert objective.run_scores(statistics) == pytest.approx(case["score"], abs=1e-9)


@pytest.mark.parametrize(("name", "score"), [("red-world", 3.28), ("frost", -3.14), ("lichen", 4.49)])
def test_well_known_rules_have_their_published_scores(name, score):
    runs = [observed(name, authors_grid({"seed": seed, "rows": 100, "cols": 100})) for seed in range(1, 6)]
    assert objective.run_scores(np.vstack(runs)).max() == pytest.approx(score, abs=0.005)


def test_the_game_of_life_rule_flies_a_glider():
    grid = np.full((12, 12, 3), 255)
    grid[[2, 3, 4, 4, 4], [3, 4, 2, 3, 4]] = 0
    assert np.array_equal(after("game-of-life", grid, 4), np.roll(grid, (1, 1), axis=(0, 1)))


@given(codes)
def test_a_code_survives_its_genes_in_any_spelling(code):
    for text in (
        code,
        code.upper(),
        code.replace("-", ""),
        f' "{code.replace("-", " ")}"\r\n',
        code.replace("-", "\u2013"),
    ):
        assert read_rule(text).text == code


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RED_WORLD.replace("9341", "93g1"), "Character 13 of the code, 'g'"),
        (RED_WORLD.replace("9341", "931"), "has 31. Group 3, '931'"),
        (RED_WORLD + "-0000", "has 36"),
        ("lichenn", "Did you mean lichen"),
        ("?!", "16 numbers between"),
    ],
)
def test_a_malformed_rule_is_told_its_fault(text, cause):
    with pytest.raises(LabError, match=cause):
        read_rule(text)


def test_the_command_line_takes_a_code_and_a_grid_of_bytes(tmp_path):
    start = np.random.default_rng(0).integers(256, size=(9, 11, 3))
    np.save(tmp_path / "in.npy", start)
    cli_json(
        "run", "universe", tmp_path / "in.npy", "--rule", RED_WORLD, "--steps", 1, "--grid-out", tmp_path / "out.npy"
    )
    assert np.array_equal(np.load(tmp_path / "out.npy"), plain_step(start, RED_WORLD)[0])


@given(codes, codes, st.integers(0, 99))
def test_heatons_operators_keep_their_parents_digits(father, mother, seed):
    rng = np.random.default_rng(seed)
    son, daughter = cross_codes(father, mother, rng)
    assert all({a, b} == {c, d} for a, b, c, d in zip(father, mother, son, daughter, strict=True))
    assert sum(a != b for a, b in zip(father, son, strict=True)) <= 5
    digits, swapped = father.replace("-", ""), swap_digits(father, rng)
    assert sorted(swapped) == sorted(digits)
    assert sum(a != b for a, b in zip(digits, swapped, strict=True)) == (2 if len(set(digits)) > 1 else 0)


def test_evolution_finds_a_rule_that_holds_up_on_fresh_grids(tmp_path):
    result = cli_json("run", "rules", "--stop-at", 3.6, "--steps", 400, "--finds-out", tmp_path / "finds.txt")
    assert result["score"] >= 3.6 and result["steps"] < 400
    fresh = finish(objective.best_of(5, np.tile(read_rule(result["rule"]).genes, (5, 1)), np.random.default_rng(1)))
    assert np.median(fresh) > 3.5
    assert [each.specimen.text for each in UNIVERSES.read_file(tmp_path / "finds.txt")] == result["finds"] != []


def test_evolution_starts_from_random_rules_and_keeps_its_size():
    search = engine("rules", population=12)
    assert not {tuple(genes) for genes in search.state.genes} & {each.rule.numbers for each in starters().values()}
    assert (step(search, 3).progress().evaluations, len(search.state.genes)) == (12 + 2 * 20, 12)
