"""A replay that differs from what was stored is never shown as the stored run."""

import json
import platform
import re
from dataclasses import replace

import numpy as np
import pytest
from cases import CASES
from helpers import IN_FORMAT_1, ROOT, cli, cli_json, elsewhere, rewrite, save_from_elsewhere, settle, steered

import lab
from lab.engines import descriptors, engine_class
from lab.engines.flock.engine import DrawWall, Flock
from lab.runs import maker, manifest, replay
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup

STORED = ROOT / "tests/stored"


@pytest.fixture(autouse=True)
def dense_checkpoints(monkeypatch):
    monkeypatch.setattr(replay, "_LEAST_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_SECONDS_PER_BYTE", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_COPIES", 0)
    monkeypatch.setattr(replay, "_SPARSE_COPIES", 0)


@pytest.fixture
def teachers(tmp_path):
    return tmp_path / "lesson.lab", save_from_elsewhere(tmp_path / "lesson.lab")


def go(session, step):
    session.seek(step)
    return settle(session).run.engine.digest()


def offered(error):
    return [int(step) for step in re.findall(r"\d+", str(error).partition("holds")[2])]


@pytest.mark.usefixtures("small_trials")
@pytest.mark.parametrize("name", descriptors())
def test_every_step_on_show_is_the_stored_one_whatever_this_computer_replays(name, tmp_path, monkeypatch):
    with elsewhere(name):
        session, moments = steered(name)
        monkeypatch.setattr("lab.runs.session._RUN_CHECKPOINTS", 1)
        write_lab(tmp_path / "run.lab", session.capture())
    opened, last = Session(read_lab(tmp_path / "run.lab")), len(moments) - 1
    assert opened.run.result() == session.run.result()
    refused = 0
    for step in reversed(range(last)):
        digest = go(opened, step)
        assert digest == moments[opened.goal][0]
        remarks = opened.take_remarks()
        assert bool(remarks) == (opened.goal != step) and all("another kind of processor" in each for each in remarks)
        refused += opened.goal != step
    assert refused and np.array_equal(opened.run.curves.rows, session.run.curves.rows, equal_nan=True)


def test_python_refuses_a_false_step_and_offers_the_checkpoints(teachers):
    path, digests = teachers
    run = lab.load(path)
    with pytest.raises(lab.LabError, match=r"Step 199 cannot be shown.*another kind of processor") as refusal:
        run.seek(199)
    assert run.digest == digests[200] and (steps := offered(refusal.value)) == list(range(25, 201, 25))
    assert [run.seek(step).digest for step in steps] == [digests[step] for step in steps]
    assert run.seek(200).step(5).curves()["step"].tolist() == list(range(206))


def test_going_on_from_a_checkpoint_is_a_new_run_with_its_own_curves_and_the_old_as_a_fork(teachers, tmp_path):
    path, digests = teachers
    run, stored = lab.load(path), lab.load(path).curves()["order"]
    first = read_lab(path).timelines[0].stored[0].step
    with pytest.warns(lab.LabWarning, match=f"From step {first} on this is a new run"):
        run.seek(first).step(200 - first)
    order = run.curves()["order"]
    assert run.digest != digests[200] and order[-1] == run.metrics()["order"] != stored[-1]
    assert np.array_equal(order[: first + 1], stored[: first + 1])
    run.save(tmp_path / "mine.lab")
    both = Session(read_lab(tmp_path / "mine.lab"))
    both.go_to(*both.forks)
    assert settle(both).run.engine.digest() == digests[200]


def test_checkpoints_that_cannot_be_had_again_survive_any_number_of_saves(teachers, tmp_path):
    path, digests = teachers
    steps = [state.step for state in read_lab(path).timelines[0].stored]
    for _ in range(3):
        lab.load(path).step(300).save(path)
    run = lab.load(path)
    assert [run.seek(step).digest for step in steps] == [digests[step] for step in steps]
    assert run.seek(201).digest != digests[200] and len(read_lab(path).timelines[0].stored) <= len(steps) + 14


def test_a_difference_that_the_curves_do_not_show_is_found_too(tmp_path):
    lab.start("flock", boids=9).step(6).save(path := tmp_path / "run.lab")
    rewrite(path, "timelines/0/state/birds.npy", lambda birds: birds + np.array([1e-3, 0, 0]))
    rewrite(
        path,
        "manifest.json",
        lambda text: re.sub(rb'"checkpoints": \[.*?\n   \]', b'"checkpoints": []', text, flags=re.S),
    )
    rewrite(path, "manifest.json", lambda text: re.sub(rb'"proofs": \[.*?\n   \]', b'"proofs": []', text, flags=re.S))
    with pytest.raises(lab.LabError, match="cannot be shown"):
        lab.load(path).seek(5)


def test_a_check_goes_no_further_than_the_next_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "_SPARSE_SHARE", 0)
    lab.start("flock", boids=9).step(200).save(tmp_path / "run.lab")
    run, work, steps = lab.load(tmp_path / "run.lab"), Flock.work, []
    monkeypatch.setattr(Flock, "work", lambda engine: steps.append(engine.steps) or work(engine))
    assert run.seek(3).digest == lab.start("flock", boids=9).step(3).digest and max(steps) < 100


def test_a_fork_with_no_state_is_done_again_with_its_actions_and_says_so():
    with elsewhere("flock"):
        session = Session(read_lab(STORED / "format-1-more/runs/flock-forks.lab"))
        stored = session.forks[0]
        session.go_to(stored)
        settle(session)
    assert "a new run with the same actions" in session.take_remarks()[0]
    assert session.run.steps == 40 and len(session.run.engine.state.walls)
    assert session.run.curves.rows[-1, -1] == session.run.engine.metrics()["order"] != stored.curves.rows[-1, -1]
    assert any(np.array_equal(fork.curves.rows, stored.curves.rows) for fork in session.forks)


def test_side_by_side_only_steps_that_both_runs_hold_are_shown(tmp_path):
    with elsewhere("flock"):
        session = Session(Setup.checked("flock", settings={"boids": 30}))
        session.fork()
        session.apply(DrawWall(x=9, y=9))
        seen = [[run.engine.digest() for run in session.runs]]
        for _ in range(100):
            list(session.slices())
            seen.append([run.engine.digest() for run in session.runs])
        write_lab(tmp_path / "pair.lab", session.capture())
    opened = Session(read_lab(tmp_path / "pair.lab"))
    for step in (99, 50, 3):
        go(opened, step)
        assert [run.engine.digest() for run in opened.runs] == seen[opened.goal]


@pytest.mark.parametrize("name", IN_FORMAT_1)
def test_the_past_of_format_1_is_replayed_truly_or_refused(name):
    run = lab.load(STORED / f"format-1/{name}.lab")
    last, digest = run.steps, run.digest
    try:
        run.seek(0)
    except lab.LabError as error:
        # Only another processor or a better method may come in the way, and the whole-number engines have neither.
        assert offered(error) == [last] and name not in ("life", "elementary")
    else:
        assert run.step(last).digest == digest


@pytest.fixture
def improved(monkeypatch):
    """The flock of a later release: another course, a renamed setting, array and metric."""

    def migrate(stored, revision):
        assert revision == 1
        settings = {name.removeprefix("old_"): value for name, value in stored.settings.items()}
        state = stored.state and {name.removeprefix("old_"): array for name, array in stored.state.items()}
        return replace(stored, settings=settings, state=state)

    def upgrade():
        maker.this_maker.cache_clear()
        monkeypatch.setattr(Flock, "revision", 2)
        monkeypatch.setattr(Flock, "migrate", staticmethod(migrate), raising=False)
        monkeypatch.setattr(manifest, "Migrating", Flock)
        monkeypatch.setattr(Flock, "metrics", lambda engine: {"x": float(engine.state.birds[0, 0])})

    yield upgrade
    maker.this_maker.cache_clear()


def test_a_run_of_an_older_method_opens_as_it_was_and_goes_on(teachers, improved, tmp_path):
    path, digests = teachers
    order = lab.load(path).curves()["order"]
    rewrite(path, "manifest.json", lambda text: text.replace(b'"boids"', b'"old_boids"'))
    rewrite(path, "timelines/0/interventions.jsonl", lambda _: b'{"step":3,"action":"gone","details":{}}\n')
    rewrite(path, "manifest.json", lambda text: re.sub(rb'"entries": 0', b'"entries": null', text))
    rewrite(path, "manifest.json", lambda text: re.sub(rb'"proofs": \[.*?\n   \]', b'"proofs": []', text, flags=re.S))
    improved()
    run = lab.load(path)
    assert run.digest == digests[200] and run.settings["boids"] == 60
    with pytest.raises(lab.LabError, match="method has been improved"):
        run.seek(199)
    run.step(2).save(tmp_path / "later.lab")
    curves = lab.load(tmp_path / "later.lab").seek(201).curves()
    assert np.array_equal(curves["order"][:201], order) and np.isnan(curves["x"][200]) and curves["x"][201] > 0


def test_a_file_records_its_maker_and_one_of_a_newer_method_is_refused(tmp_path):
    lab.start("tsp", **CASES["tsp"].settings).save(path := tmp_path / "run.lab")
    (made_by,) = json.loads(np.load(path)["manifest.json"])["makers"]
    assert platform.machine() in made_by["processor"] and made_by["revision"] == engine_class("tsp").revision
    assert f"Nature Lab {made_by['version']}" == cli("--version").stdout.strip()
    rewrite(path, "manifest.json", lambda text: re.sub(rb'"revision": \d+', b'"revision": 99', text))
    with pytest.raises(lab.LabError, match="newer Nature Lab"):
        lab.load(path)


def test_the_command_line_says_when_it_cannot_follow_a_saved_future(teachers, tmp_path):
    path, digests = teachers
    first = read_lab(path).timelines[0].stored[0].step
    lab.load(path).seek(first).save(path)
    assert cli_json("resume", path, "--steps", 0)["digest"] == digests[first]
    done = cli("resume", path, "--steps", 1)
    assert done.returncode == 0 and "this is a new run" in done.stderr


@pytest.fixture
def bowl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "centre.txt").write_text("1")
    (tmp_path / "bowl.py").write_text(
        "from pathlib import Path\nCENTRE = float(Path(__file__).with_name('centre.txt').read_text())\n"
        "def bowl(x):\n    return ((x - CENTRE) ** 2).sum() + CENTRE\n"
    )
    return {"engine": "optimize", "input": "bowl.py:bowl", "seeds": 2, "out": "rows.csv", "workers": 1}


@pytest.mark.parametrize("budget", [{"steps": 20}, {"seconds": 0.02}])
def test_a_study_repeats_its_runs_once_what_its_function_reads_has_changed(bowl, budget, tmp_path):
    before = lab.study(**bowl, **budget).rows()
    assert lab.study(**bowl, **budget).rows() == before
    (tmp_path / "centre.txt").write_text("3")
    with pytest.warns(lab.LabWarning, match="2 are done again.*imports or reads"):
        after = lab.study(**bowl, **budget).rows()
    assert all(row["score"] >= 3 for row in after) and all(row["score"] < 3 for row in before)


def test_a_change_that_misses_the_first_seed_is_found_too(bowl, tmp_path):
    (tmp_path / "bowl.py").write_text(
        "from pathlib import Path\nLEAST = float(Path(__file__).with_name('centre.txt').read_text())\n"
        "def bowl(x):\n    return max((x * x).sum(), LEAST)\n"
    )
    (tmp_path / "centre.txt").write_text("0")
    bowl |= {"seeds": list(range(1, 9)), "steps": 1, "settings": {"optimizer": "random"}}
    scores = [row["score"] for row in lab.study(**bowl).rows()]
    assert scores[0] > min(scores)
    (tmp_path / "centre.txt").write_text(str(least := sorted(scores)[1]))
    with pytest.warns(lab.LabWarning, match="8 are done again"):
        assert min(row["score"] for row in lab.study(**bowl).rows()) == least


def test_going_on_with_a_function_that_has_changed_says_so(tmp_path):
    lab.start("optimize", lambda x: (x * x).sum()).step(5).save(path := tmp_path / "run.lab")
    assert lab.load(path, function=lambda x: (x * x).sum()).step(2).result()["notes"] == []
    with pytest.warns(lab.LabWarning, match="Your function now gives 50"):
        lab.load(path, function=lambda x: 50).step(2).result()


def test_a_row_that_replays_differently_is_refused():
    results = lab.study(engine="flock", settings={"boids": 20}, seeds=1, steps=3, workers=1)
    with elsewhere("flock"), pytest.raises(lab.LabError, match="cannot be replayed"):
        results.replay(results.rows()[0])
