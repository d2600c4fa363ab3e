"""What earlier releases stored opens whole, with the results and predictions that it had."""

import json
import shutil

import pytest
from helpers import ROOT, settle

import lab
from lab.engines.merge import gallery
from lab.engines.merge.rules import read_rule
from lab.runs.autosave import Autosave
from lab.runs.sharing import setup_in_picture

STORED = ROOT / "tests/stored"
MORE = STORED / "format-1-more"
pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")
EXPECTED = json.loads((MORE / "expected.json").read_text())


def close_to(value):
    """Results are worked out from the state, and another processor may round that differently."""
    if isinstance(value, dict):
        return {name: close_to(each) for name, each in value.items()}
    if isinstance(value, list):
        return [close_to(each) for each in value]
    return pytest.approx(value, rel=1e-9, nan_ok=True) if isinstance(value, float) else value


def within(result, expected):
    """A result without the fields that have been added since."""
    if isinstance(expected, dict):
        return {name: within(result[name], each) for name, each in expected.items()}
    if isinstance(expected, list):
        return [within(*pair) for pair in zip(result, expected, strict=True)]
    return result


@pytest.fixture
def old_home(home):
    shutil.copytree(MORE / "home", home, dirs_exist_ok=True)
    return home


@pytest.mark.parametrize("file", EXPECTED["runs"])
def test_a_run_has_the_result_that_it_was_saved_with_and_goes_on(file):
    function = f"{MORE}/inputs/bowl.py:bowl" if "function" in file else None
    opened = lab.load(STORED / file, function=function)
    expected = EXPECTED["runs"][file]["result"]
    result = json.loads(json.dumps(opened.result()))
    assert within(result, expected) == close_to(expected)
    assert opened.step().steps == expected["steps"] + 1


@pytest.mark.parametrize("file", [file for file, expected in EXPECTED["runs"].items() if "predictions" in expected])
def test_a_model_predicts_as_it_did(file):
    expected = EXPECTED["runs"][file]
    predictions = lab.load(STORED / file).predict(MORE / "inputs" / expected["table"])
    assert predictions == close_to(expected["predictions"])


@pytest.mark.parametrize("name", EXPECTED["autosaves"])
def test_an_autosave_comes_back_with_its_tail_and_forks(old_home, name):
    session = settle(Autosave(old_home / "sessions/work-0123456789ab", name).recover().session)
    expected = EXPECTED["autosaves"][name]
    assert (session.run.steps, len(session.forks)) == (expected["steps"], expected["forks"])
    assert [entry.kind for entry in session.run.timeline.journal] == {"flock": ["draw_wall"], "life": ["draw"]}[name]


@pytest.mark.parametrize(
    ("engine", "title", "setting", "value"),
    [
        ("flock", "Thirty birds", "boids", 30),
        ("train", "Three folds", "folds", 3),
        ("formula", "Few trees", "population", 40),
        ("tsp", "Ants", "solver", "ants"),
    ],
)
def test_a_preset_still_starts_a_run(old_home, engine, title, setting, value):
    assert lab.start(engine, preset=title).settings[setting] == value


def test_a_gallery_keeps_its_universes(old_home):
    exhibits = [("Embers", read_rule("red")), ("Moss", read_rule("lichen"))]
    assert gallery.exhibits() == gallery.read_gallery(MORE / "inputs/gallery.txt") == exhibits


@pytest.mark.parametrize(
    ("name", "setting", "value", "seed"),
    [("flock", "boids", 30, 4), ("train-own", "column", "grade", 0), ("tsp-own", "solver", "ants", 0)],
)
def test_a_picture_keeps_its_experiment(name, setting, value, seed):
    setup, needs_input = setup_in_picture(MORE / f"pictures/{name}.png")
    assert (getattr(setup.settings, setting), setup.seed, needs_input) == (value, seed, name.endswith("own"))
