import pytest

import lab
from lab.core.errors import LabError
from lab.runs import curves
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup


def finished(name, limits, **settings):
    settings = {"optimizer": "pso"} | settings if name == "train" else settings
    run = Run(Setup.checked(name, settings=settings))
    run.advance(limits)
    return run


def test_the_first_limit_reached_ends_the_run():
    assert finished("train", Limits(steps=7, evaluations=10_000)).engine.steps == 7
    assert finished("train", Limits(steps=500, evaluations=300)).result()["evaluations"] == 300
    assert finished("flock", Limits(seconds=0.05)).seconds >= 0.05


def test_a_given_limit_replaces_the_engines_own_rules():
    usual = finished("train", Limits())
    assert usual.curves.columns()["pso.best"][-2] > 0.05 >= usual.result()["score"]
    assert finished("train", Limits(steps=2500)).engine.steps == 2500
    assert finished("train", Limits(stop_at=0.03)).result()["score"] <= 0.03
    assert finished("train", Limits(stop_at=-1)).engine.steps == 2000


def test_ants_give_up_after_fifty_steps_with_no_gain():
    best = lab.start("tsp", solver="ants").until().curves()["best"]
    assert best[-52] > best[-51] == best[-1]


def test_only_searches_take_a_score_to_stop_at():
    with pytest.raises(LabError, match="not a search"):
        finished("flock", Limits(stop_at=1))


def test_racers_are_timed_apart():
    run = finished("train", Limits(steps=5), optimizer="race")
    times = [run.curves.columns()[f"{name}.seconds"][-1] for name in ("ga", "pso", "aco")]
    assert min(times) > 0 and sum(times) < run.seconds


def test_long_curves_thin_out_evenly_and_keep_both_ends(monkeypatch):
    monkeypatch.setattr(curves, "MAX_ROWS", 128)
    table = curves.Curves(["step", "double"])
    for step in range(1002):
        table.add({"step": step, "double": 2 * step})
    assert table.columns()["step"].tolist() == [*range(0, 1001, 8), 1001]
    assert table.columns(10)["double"].tolist() == [*range(0, 2002, 256), 2002]
