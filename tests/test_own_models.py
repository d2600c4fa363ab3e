"""A user's model, from Python and from the command line."""

import json
import os
import pickle
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, command, posix_only, rewrite, words_in
from hypothesis import given
from hypothesis import strategies as st
from own_code import FIRE, MORE_LINE, fire_with, telltale

import lab
from lab.engines.model.examples import FOLDER, TEMPLATE, named_models
from lab.engines.model.painting import paint
from lab.engines.viewport import Viewport
from lab.runs.own_code import typed_setup
from lab.runs.sharing import as_command, as_python, setup_in_picture
from lab.testing import check
from lab.usercode.code import Code
from lab.usercode.hosts import children
from lab.usercode.state import packed, unpacked

RED, GREEN, BLUE = 0xFFFF0000, 0xFF008000, 0xFF0000FF


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fire.py").write_text(FIRE)


@pytest.fixture
def apart():
    """As in the window."""
    children.in_use = True
    yield
    children.close()


def started(text, **settings):
    Path("mine.py").write_text(text)
    return lab.start("mine.py", **settings)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_each_example_is_short_keeps_the_contract_and_answers_its_controls(path):
    assert len(path.read_text().splitlines()) < 60
    declared = typed_setup(path, None, 0, None, {}).settings.declared()
    small = {name: 20 if name == "size" else 3000 for name in declared.keys() & {"size", "people", "count"}}
    check(path, **small)
    usual = lab.start(path, **small).step(80)
    assert not usual.result()["notes"]
    for name, setting in declared.items():
        if name not in small:
            ends = [lab.start(path, **small | {name: value}).step(80) for value in (setting.low, setting.high)]
            assert ends[0].digest != ends[1].digest, name
            assert np.isfinite([[*each.metrics().values()] for each in ends]).all(), name


def test_the_examples_show_what_they_say():
    assert len(named_models()) == 6 and TEMPLATE.stem not in named_models()
    town = lab.start("segregation", size=30, wish=0.35).step(150)
    assert town.curves()["alike"][0] < 0.55 < 0.7 < town.metrics()["alike"]
    peaks = [lab.start("epidemic", pace=pace, people=8000).step(250).curves()["ill"].max() for pace in (0.2, 1.5)]
    assert 3 * peaks[0] < peaks[1]
    assert (lab.start("predators", size=60).step(300).arrays()["field"][..., None] == [1, 2]).any(axis=(0, 1)).all()


def test_one_digest_in_python_on_the_command_line_after_resuming_and_in_a_study():
    run = lab.start("fire.py", seed=4, growth=0.03).step(40)
    assert run.metrics()["trees"] == pytest.approx(1 - 0.97**40, abs=0.05) and run.arrays()["self.steps"] == 40
    flags = "--seed", 4, "--growth", "0.03"
    assert cli_json("run", "fire.py:Fire", *flags, "--steps", 15, "--save", "a.lab")["steps"] == 15
    assert cli_json("resume", "a.lab", "--function", "fire.py", "--steps", 25)["digest"] == run.digest
    assert lab.load("a.lab", function="fire.py").step(25).digest == run.digest
    results = lab.study(engine="fire.py", vary={"growth": [0.01, 0.03]}, seeds=[4], steps=40, workers=1)
    row = results.rows()[1]
    assert (
        (row["digest"], row["score"])
        == (run.digest, run.metrics()["trees"])
        == (results.replay(row).digest, row["trees"])
    )


def test_a_child_process_gives_the_same_run(apart):
    there = lab.start("fire.py").step(20).act("click", x=3, y=5).adjust(growth=0.1).step(20)
    children.in_use = False
    here = lab.start("fire.py").step(20).act("click", x=3, y=5)
    assert here.arrays()["cells"][5, 3] == 2
    assert there.digest == here.adjust(growth=0.1).step(20).digest
    assert there.seek(20).metrics()["fire"] == 1


def test_a_class_in_memory_runs_rewinds_saves_and_is_studied():
    class Coin(lab.Model):
        bias = lab.setting(0.5, low=0, high=1)
        side = lab.setting("heads", choices=["heads", "tails (or not)"])

        def __init__(self):
            self.count = np.int8(0)

        def step(self, rng):
            self.count += int(rng.random() < self.bias)

        def metrics(self):
            return {self.side: self.count}

    run = lab.start(Coin, bias=1).step(300)
    assert run.metrics() == {"heads": 300} and run.fork().seek(7).metrics() == {"heads": 7}
    run.save("coin.lab")
    assert lab.load("coin.lab", function=Coin).step().metrics() == {"heads": 301}
    assert lab.start(Coin, side="tails (or not)").settings == {"bias": 0.5, "side": "tails (or not)"}
    rows = lab.study(engine=Coin, vary={"bias": [0, 1]}, seeds=1, steps=9, workers=1).rows()
    assert [row["score"] for row in rows] == [0, 9]
    assert pickle.loads(pickle.dumps(run._session.run.setup.settings)) == run._session.run.setup.settings


def test_no_stored_file_runs_code_unasked(tmp_path):
    Path("fire.py").write_text(telltale(FIRE, tmp_path))
    result = cli_json("run", "fire.py", "--steps", 5, "--save", "a.lab", "--image", "a.png")
    Path("s.toml").write_text('engine = "fire.py"\nsteps = 2\nseeds = 1\n')
    Path("ran").unlink()
    opened = lab.load("a.lab")
    assert opened.result() | {"seconds": 0} == result | {"seconds": 0} and len(opened.curves()["trees"]) == 6
    for attempt in (opened.step, lambda: lab.study("s.toml"), lambda: setup_in_picture(Path("a.png"))):
        with pytest.raises(lab.LabError, match=r"only when you say so|Open that model's file"):
            attempt()
    rewrite(Path("a.lab"), "manifest.json", lambda text: text.replace(b'"built_in": false', b'"built_in": true'))
    with pytest.raises(lab.LabError, match="not installed"):
        lab.load("a.lab")
    assert not Path("ran").exists()
    for stored in ("a.lab", "a.png"):
        assert str(tmp_path).encode() not in Path(stored).read_bytes()
    assert cli("study", "s.toml", "--out", "s.csv", "--function", "fire.py", "--workers", 1).returncode == 0


def test_a_saved_run_says_that_its_file_was_edited_and_a_copied_script_repeats_it():
    run = lab.start("fire.py", size=12).step(3).act("click", x=1, y=2).step(2)
    run.save("a.lab")
    exec(as_python(run._session.run).replace("print", ""), names := {})
    assert names["run"].digest == run.digest
    assert words_in(as_command(run._session.run))[2:6] == ["model", f".{os.sep}fire.py:Fire", "--size", "12"]
    Path("fire.py").write_text(fire_with("self.cells[0] = 2"))
    with pytest.warns(lab.LabWarning, match="has been edited"):
        assert lab.load("a.lab", function="fire.py").step().metrics()["fire"] == 12


@pytest.mark.parametrize("is_apart", [False, True])
def test_an_error_shows_the_users_line_and_leaves_the_last_good_step(is_apart, apart):
    children.in_use = is_apart
    run = started(fire_with("self.cells[0, 0] = 1 // (40 - self.steps) * 0"))
    good = run.fork().step(39).digest
    with pytest.raises(lab.LabError) as failure:
        run.step(100)
    assert str(failure.value).splitlines() == [
        f"mine.py, line {MORE_LINE}, in step: ZeroDivisionError: integer division or modulo by zero",
        "    self.cells[0, 0] = 1 // (40 - self.steps) * 0",
    ]
    assert (run.steps, run.digest) == (39, good)


def test_a_model_that_ends_its_process_costs_only_that_step(apart):
    run = started(fire_with("import os", "if self.steps == 9: os._exit(1)"))
    with pytest.raises(lab.LabError, match="has died"):
        run.step(20)
    assert run.steps == 8 and run.digest == lab.start("fire.py").step(8).digest


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (fire_with("self.seen = [1]"), r"self\.seen is of the type list.*NumPy array"),
        (fire_with("self.rng = rng"), "Do not keep rng"),
        (fire_with("self.file = open(__file__)"), r"self\.file .*cannot be saved"),
        (fire_with("self.things = np.array([None])"), "an array of object"),
        (fire_with("self.huge = 2**70"), "64 bits"),
        (fire_with("self.row = self.cells[0]"), r"self\.cells and self\.row share"),
        (fire_with("self.growth = 0"), rf"line {MORE_LINE}, in step: growth is a setting"),
        (fire_with("if x"), rf"line {MORE_LINE}: SyntaxError"),
        (fire_with("exit()"), "SystemExit"),
        (FIRE.replace("step(self, rng)", "step(self)"), r"Begin it with: def step\(self, rng\):"),
        (FIRE.replace("def step", "def stpe"), r"needs a method step"),
        (FIRE.replace("(lab.Model)", ""), "has no model"),
        (FIRE + "class Blaze(Fire): pass", r"Name one, such as mine\.py:Blaze"),
        (FIRE.replace("size", "seed"), "uses the name seed"),
        (FIRE.replace("high=0.1", "high=0.001"), "default of growth must be"),
        (FIRE.replace("high=0.1", "high=np.inf"), "growth needs finite"),
        (FIRE.replace("low=8", "low=2000"), "low that is below"),
        (FIRE.replace("setting(30", "setting([30]"), "size must be a number"),
        (FIRE.replace('"fire"', '"seconds"'), "cannot be called 'seconds'"),
        (FIRE.replace(".sum()", ""), "'fire' must be one number"),
        (FIRE.replace('"fire"', 'f"at {self.steps}"'), "same names at every step"),
        (FIRE.replace("return {", "self.cells[0] = 1\n        return {"), "only look at the state"),
        (FIRE.replace("return lab", "self.steps += 1\n        return lab"), r"picture changed self\.steps"),
        (FIRE.replace("return lab.Grid(self.cells, ", "return dict("), r"must return lab\.Grid"),
        (FIRE.replace('"green"', '"gren"'), r"line 27, in picture: .*Did you mean green"),
        (FIRE.replace(', "green", "orange"', ""), "value 1, but the colours are for 0 to 0"),
        (FIRE.replace("Grid(self.cells", "Points(self.cells"), "a row of x and y"),
        (FIRE + "lab.start(Fire).show()", "__main__"),
        (FIRE + "lab.start(__file__)", r"^(mine.py, line 31: ){1,2}Put this line under"),
        (fire_with("self.step = 0"), r"self\.step hides the method"),
        (fire_with("self.seen[0] += 1") + "    seen = np.zeros(3)", "above the methods is a constant"),
    ],
    ids=lambda value: value[:30] if len(value) < 100 else "",
)
def test_a_mistake_is_explained(text, words):
    with pytest.raises(lab.LabError, match=words):
        started(text).step(2)._session.run.engine.frame(Viewport(20, 20))


@pytest.mark.parametrize(
    "lines",
    [
        ["if self.steps == 7: self.cells[0, np.random.randint(30)] = 1"],
        ["import random", "self.luck = random.random()"],
        ["self.luck = np.random.default_rng().random()"],
    ],
)
def test_a_run_that_cannot_repeat_is_noticed(lines):
    with pytest.warns(lab.LabWarning, match="step does not come out the same twice.*from rng") as caught:
        notes = started(fire_with(*lines)).step(9).result()["notes"]
    assert len(caught) == len(notes) == 1
    assert (f"See line {MORE_LINE + len(lines) - 1}." in notes[0]) == ("random" in lines[-1])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (fire_with("Fire.count = getattr(Fire, 'count', 0) + 1"), "changes count, which is not on self"),
        (fire_with("self.seen.append(1)") + "    seen = []", "changes seen"),
        (fire_with("TOTAL[0] += 1") + "TOTAL = np.zeros(1)", "changes TOTAL"),
        (FIRE.replace("def metrics", "def metric"), "Did you mean metrics"),
    ],
    ids=["class", "list", "module", "misspelt"],
)
def test_state_outside_self_and_a_misspelt_method_are_noticed(text, words):
    with pytest.warns(lab.LabWarning, match=words):
        started(text).step(2)


def test_rewinding_without_the_code_asks_for_it():
    lab.start("fire.py").step(9).save("a.lab")
    opened = lab.load("a.lab")
    with pytest.raises(lab.LabError, match="only when you say so"):
        opened.seek(3)
    opened._session.supply(Code.of("fire.py"))
    assert opened.seek(3).digest == lab.start("fire.py").step(3).digest


def test_the_checks_catch_a_model_that_does_not_repeat():
    Path("mine.py").write_text(fire_with("self.luck = np.random.random()"))
    with pytest.raises(AssertionError, match="same seed"):
        check("mine.py")


def test_what_a_model_prints_stays_out_of_the_result():
    Path("loud.py").write_text(fire_with("print('step', self.steps)") + "print('loading')")
    done = cli("run", "loud.py", "--steps", 2, "--json")
    assert json.loads(done.stdout)["steps"] == 2 and done.stderr.split() == ["loading", "step", "1", "step", "2"]
    assert "--growth" in cli("run", "fire.py", "--help").stdout


@posix_only
def test_ctrl_c_stops_a_step_that_never_returns_and_saves_the_last_good_one():
    Path("stuck.py").write_text(
        fire_with("if self.steps == 5: print('stuck', flush=True)", "while self.steps == 5: pass")
    )
    with subprocess.Popen(command("run", "stuck.py", "--save", "a.lab"), stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "stuck\n"
        while process.poll() is None:
            os.kill(process.pid, signal.SIGINT)
            time.sleep(1.2)
        assert process.returncode == 130 and f"line {MORE_LINE + 1}, in step: it was stopped" in process.stderr.read()
    assert lab.load("a.lab").steps == 4


def painted(*layers, size=(40, 20)):
    return paint(list(layers), Viewport(*size))


def test_a_grid_is_painted_as_plain_numpy_would():
    cells = np.random.default_rng(0).integers(3, size=(5, 10))
    expected = np.array([RED, GREEN, BLUE], np.uint32)[cells]
    grid = lab.Grid(cells, ["red", "green", "blue"])
    assert (painted(grid).image == expected.repeat(4, 0).repeat(4, 1)).all()
    stripes = lab.Grid(np.indices((40, 80))[1] % 2, ["black", "#0000fe"])
    assert (painted(stripes).image == 0xFF00007F).all()
    holes = lab.Grid(np.where(cells == 0, np.nan, 1.0), ["black", "blue"])
    assert (painted(grid, holes).image[::4, ::4] == np.where(cells == 0, RED, BLUE)).all()
    assert painted(lab.Grid(np.ones((1, 2, 3)) * [1, 0, 0])).image[0, 0] == RED


def test_y_points_up_but_counts_rows_over_a_grid_and_clicks_come_back_in_those_units():
    drawing = painted(lab.Points([[100, 9]], colour="red", size=90, region=(100, 120, -1, 9)), size=(400, 200))
    assert drawing.image[25, 50] == RED != drawing.image[-25, 50]
    assert drawing.plane.place(*drawing.camera.to_world(200, 100)) == pytest.approx((110, 4))
    over = painted(lab.Grid(np.zeros((5, 10), int)), lab.Points([7], [1], colour="red", size=20), size=(400, 200))
    assert over.image[60, 300] == RED and over.plane.place(*over.camera.to_world(300, 60)) == (7, 1)
    assert over.plane.place(-0.5, 1) is None


@pytest.mark.parametrize(("corner", "size"), [((1, 1), 30), ((1, 4), None), ((4, 1), 40), ((100, 1), 50)])
def test_dots_on_the_edge_are_whole(corner, size):
    image = painted(lab.Points([(0, 0), corner], colour="red", size=size), size=(700, 500)).image
    assert (image == RED).any() and RED not in np.hstack([image[0], image[-1], image[:, 0], image[:, -1]])


def test_lines_come_in_three_forms_and_wild_numbers_are_left_out():
    style = {"colour": "red", "width": 30, "region": (0, 2, 0, 1)}
    forms = [lab.Lines([[0, 0.5], [2, 0.5]], **style), lab.Lines([0, 2], [0.5, 0.5], **style)]
    forms += [lab.Lines([[0, 0.5]], [[2, 0.5]], **style), lab.Lines([[[0, 0.5], [2, 0.5]]], **style)]
    images = [painted(each, size=(200, 100)).image for each in forms]
    assert images[0][50, 100] == RED and all((image == images[0]).all() for image in images)
    wild = [[np.nan, 0], [np.inf, 1], [1e300, -1e300], [0, 0]]
    for layer in (lab.Points(wild), lab.Lines(wild), lab.Points([]), lab.Lines([]), lab.Grid([[np.nan]])):
        assert painted(layer).image.shape == (20, 40)


@given(st.dictionaries(st.text(), st.tuples(st.sampled_from("?bqfdD"), st.lists(st.integers(0, 3), max_size=3))))
def test_a_packed_state_comes_back(layout):
    arrays = {
        name: np.arange(np.prod(shape, dtype=int)).astype(kind).reshape(shape) for name, (kind, shape) in layout.items()
    }
    back = unpacked(packed(arrays))
    assert back.keys() == arrays.keys()
    assert all(back[name].dtype == each.dtype and np.array_equal(back[name], each) for name, each in arrays.items())


def test_picking_the_greenest_breeds_faster_growth():
    run = lab.start("breed", "fire.py", panes=5, growth=0.001, seed=2)
    run.act("pick", pane=0).act("breed")
    for _ in range(10):
        trees = [run.step(3).arrays()[f"pane{pane}.metric.trees"] / run.arrays()["age"][pane] for pane in range(5)]
        run.act("pick", pane=int(np.argmax(trees))).act("breed")
    assert max(each["growth"] for each in run.result()["genes"]) > 0.05
    Path("mine.py").write_text(FIRE.replace(", gene=True", ""))
    with pytest.raises(lab.LabError, match="gene=True"):
        lab.start("breed", "mine.py")


@pytest.mark.parametrize("after", ["self.steps = 0", "self.steps += 1"])
def test_a_pane_whose_genes_break_the_model_stops_alone(after):
    Path("mine.py").write_text(FIRE.replace(after, f"{after}; assert self.growth < 0.05"))
    with pytest.warns(lab.LabWarning, match=r"Pane \d+ has stopped, with growth 0.0[5-9].*AssertionError"):
        run = lab.start("breed", "mine.py").step(4)
        assert (run.arrays()["age"] == np.where(run.arrays()["genes"][:, 0] < 0.05, 4, 0)).all()
        run.save("a.lab")
        assert lab.load("a.lab", function="mine.py").step(3).digest == run.step(3).digest
