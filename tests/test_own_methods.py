"""A user's optimiser and operators."""

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json
from own_code import METHODS, telltale

import lab
from lab.engines.presets import save_preset
from lab.runs.run import Run
from lab.runs.sharing import as_command, setup_in_picture

OPERATORS = {"crossing": "mine.py:uniform", "mutant": "mine.py:jiggle", "selection": "mine.py:pick"}
BOWL = {"formula": "(x - 130)^2 + (y + 0.5)^2", "bounds": [(100, 200), (-1, 0)]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(METHODS)


def test_an_optimiser_works_in_the_users_units_and_under_the_budget():
    told = []

    class Sweep(lab.Optimizer):
        def setup(self, rng, low, high):
            self.point, self.stride = low, (high - low) / 10

        def ask(self, rng):
            return self.point

        def tell(self, points, scores):
            told.append((*points[0], scores[0]))
            self.point = points[0] + self.stride

    result = lab.start("optimize", optimizer=Sweep, maximise=True, **BOWL).until(evaluations=13).result()
    assert told[0] == (100, -1, -900.25) and told[3] == pytest.approx((130, -0.7, -0.04)) and len(told) == 13
    assert [*told[-1][:2], *result["best"], result["score"]] == pytest.approx([200, 0, 200, 0, 4900.25])


def test_an_optimiser_runs_the_same_alone_in_a_race_and_after_resuming():
    alone = lab.start("optimize", optimizer="mine.py:Climber", **BOWL).step(60)
    assert alone.result()["best"][0] == pytest.approx(130, abs=0.05) and alone.result()["evaluations"] == 480
    race = lab.start("optimize", optimizer="race", rival="mine.py:Climber", **BOWL).step(60)
    assert race.metrics()["own.best"] == alone.result()["score"] and "cma.best" in race.metrics()
    members = race.population()
    assert (members["optimizer"] == "mine.py:Climber").sum() == 8 and members["x1"].min() >= 100
    alone.seek(20).fork().save("a.lab")
    assert (
        cli_json("resume", "a.lab", "--steps", 40, "--function", "mine.py:Climber")["digest"] == alone.seek(60).digest
    )
    assert "--optimizer mine.py:Climber" in as_command(alone._session.run)


def test_an_optimiser_trains_a_network_with_folds_or_in_the_race():
    run = lab.start("train", "iris", optimizer="mine.py:Climber").step(150)
    assert run.result()["optimizer"] == "mine.py:Climber" and run.metrics()["own.best"] < 0.2
    run.save("a.lab")
    assert lab.load("a.lab").predict(
        {"sepal length": [5], "sepal width": [3.4], "petal length": [1.5], "petal width": [0.2]}
    ) == ["setosa"]
    assert lab.start("train", "iris", optimizer="mine.py:Climber", folds=2).step(3).result()["evaluations"] == 72
    assert "own.best" in lab.start("train", "iris", optimizer="race", rival="mine.py:Climber").step(2).metrics()


@pytest.mark.parametrize("more", [{}, {"steady": True}, {"species": "kmeans", "species_count": 2}, {"islands": 2}])
def test_operators_drive_the_ga(more):
    everything = lab.start("optimize", optimizer="ga", **BOWL, **OPERATORS, **more).step(30)
    assert everything.result()["best"] == pytest.approx([130, -0.5], abs=0.5)
    for name in OPERATORS:
        others = {other: code for other, code in OPERATORS.items() if other != name}
        assert lab.start("optimize", optimizer="ga", **BOWL, **others, **more).step(30).digest != everything.digest


def test_children_are_just_what_the_operators_return_from_the_parents_picked():
    def worst(scores, count, rng):
        return [scores.argmax()] * count

    settings = {"selection": worst, "crossing": lambda a, b, rng: (a + b) / 2, "mutant": lambda genome, rng: [150, 5]}
    run = lab.start("optimize", optimizer="ga", elitism=0, **BOWL, **settings)
    before = run.population()
    after = run.step().population()
    assert {round(x, 6) for x in after["x1"]} == {150, round(before["x1"][before["score"].argmax()], 6)}
    assert (after["x2"][after["x1"] == 150] == 0).all()


@pytest.mark.parametrize("solver", ["splice", "ox"])
@pytest.mark.parametrize("route", [{}, {"route": "open", "home": "7"}])
def test_operators_drive_the_route_gas(solver, route):
    own = {"crossing": "mine.py:ordered", "mutant": "mine.py:reverse", "selection": "mine.py:pick"}
    start, digests = {"solver": solver, "cities": 12, "population": 60, **route}, set()
    for settings in (own, *({name: code} for name, code in own.items()), {}):
        result = lab.start("tsp", **start, **settings).step(25).result()
        assert sorted(result["tour"]) == list(range(1, 13)) and result["tour"][0] == (7 if route else 1)
        digests.add(result["digest"])
    assert len(digests) == 5
    best = lab.start("tsp", cities=12, **route).until().result()["score"]
    assert lab.start("tsp", **start, **own).step(40).result()["score"] < 1.15 * best


def seven_twice(mother, father, rng):
    return np.where(mother == 3, 7, mother)


class Flat(lab.Optimizer):
    def ask(self, rng):
        return np.zeros((4, 3))


class Hoarder(Flat):
    def ask(self, rng):
        self.seen = []
        return [0, 0]


@pytest.mark.parametrize(
    ("engine", "settings", "words"),
    [
        ("tsp", {"crossing": seven_twice}, "seven_twice: the child visits city 7 twice, and never city 3"),
        ("tsp", {"mutant": "mine.py:jiggle"}, "but the cities are 0 to 49"),
        ("optimize", {"crossing": lambda a, b, rng: (a, b)}, "two children"),
        ("optimize", {"mutant": lambda genome, rng: None}, "returned nothing"),
        ("optimize", {"mutant": lambda genome, rng: genome * np.nan}, "returned nan"),
        ("optimize", {"mutant": lambda genome, rng: "abc"}, "must return the child's genes"),
        ("optimize", {"mutant": "mine.py:uniform"}, r"is no mutation, which is a function like jiggle\("),
        ("optimize", {"mutant": "mine.py:jigle"}, "Did you mean jiggle"),
        ("optimize", {"mutant": "mine.py"}, r"mine\.py:NAME"),
        ("optimize", {"selection": lambda scores, count, rng: [0]}, "returned 1 indices, but count is"),
        ("optimize", {"selection": lambda scores, count, rng: [100] * count}, "picked 100.* 0 to 99"),
        ("optimize", {"optimizer": Flat}, r"shape \(4, 3\).*rows of 2 numbers"),
        ("optimize", {"optimizer": type("Tuned", (Flat,), {"batch": lab.setting(10)})}, "write batch = 10"),
        ("optimize", {"optimizer": "cma", "mutant": "mine.py:jiggle"}, "would never be used. Choose ga"),
        ("optimize", {"optimizer": Hoarder}, r"self\.seen"),
        ("optimize", {"optimizer": "mine.py:uniform"}, "is no optimiser"),
        ("optimize", {"optimizer": "gone.py:Climber"}, "no file called"),
    ],
)
def test_a_wrong_answer_is_explained(engine, settings, words):
    method = {"solver": "splice"} if engine == "tsp" else {"optimizer": "ga"}
    with pytest.raises(lab.LabError, match=words):
        lab.start(engine, **method | settings).step(2)


def test_an_operator_brings_its_method_with_it():
    assert lab.start("tsp", "europe", mutant="mine.py:reverse").settings["solver"] == "splice"
    assert lab.start("tsp", solver="race", mutant="mine.py:reverse").settings["solver"] == "race"
    assert lab.start("train", crossing="mine.py:uniform").settings["optimizer"] == "ga"
    assert lab.start("optimize", rival="mine.py:Climber").settings["optimizer"] == "race"


def test_stray_randomness_in_an_operator_is_noticed():
    with pytest.warns(lab.LabWarning, match="from rng"):
        lab.start("optimize", optimizer="ga", mutant=lambda genome, rng: genome * np.random.random()).step()


def test_a_study_compares_them_and_does_its_runs_again_after_an_edit():
    keys = {"engine": "optimize", "input": "sphere", "evaluations": 400, "seeds": 6, "workers": 1, "out": "s.csv"}
    results = lab.study(vary={"optimizer": ["random", "mine.py:Climber"]}, **keys)
    assert "Climber has the best" in results.summary()
    row = results.rows()[-1]
    assert (row["optimizer"], row["evaluations"], results.replay(row).digest) == ("mine.py:Climber", 400, row["digest"])
    Path("mine.py").write_text(METHODS.replace("1.3", "1.1"))
    assert lab.study(vary={"optimizer": ["random", "mine.py:Climber"]}, **keys).rows()[-1]["digest"] != row["digest"]
    held = lab.study(settings={"optimizer": "ga"}, vary={"mutant": ["nudge", lambda genome, rng: genome / 2]}, **keys)
    assert {row["mutant"] for row in held.rows()} == {"nudge", "python:<lambda>"}


def test_no_stored_name_runs_code_unasked(tmp_path):
    Path("mine.py").write_text(telltale(METHODS, tmp_path))
    flags = [word for name, code in OPERATORS.items() for word in (f"--{name}", tmp_path / code)]
    cli_json("run", "optimize", "--optimizer", "ga", *flags, "--steps", 2, "--save", "a.lab", "--image", "a.png")
    Path("ran").unlink()
    Path("s.toml").write_text('engine = "optimize"\nsteps = 2\nseeds = 1\n[vary]\noptimizer = ["mine.py:Climber"]')
    opened, (pictured, _) = lab.load("a.lab"), setup_in_picture(Path("a.png"))
    save_preset("optimize", "Mine", pictured.settings)
    attempts = opened.step, lambda: list(Run(pictured).slices()), lambda: lab.study("s.toml")
    attempts += (lab.start("optimize", preset="Mine").step,)
    attempts += (lab.start("optimize", optimizer="ga").act("adjust", changes={"mutant": "mine.py:jiggle"}).step,)
    for attempt in attempts:
        with pytest.raises(lab.LabError, match="only when you say so"):
            attempt()
    assert not Path("ran").exists() and str(tmp_path).encode() not in Path("a.png").read_bytes()
    assert lab.load("a.lab", function="mine.py").adjust(mutation=0.2).step(3).seek(1).step(4).steps == 5
    assert cli("study", "s.toml", "--out", "s.csv", "--function", "mine.py", "--workers", 1).returncode == 0
