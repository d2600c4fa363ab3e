"""Rewind, fork, undo, save and autosave, for every engine."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from cases import CASES
from helpers import cli_json, settle, steered, words_in
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.cli.commands import dispatch
from lab.core.errors import LabError
from lab.engines import descriptors
from lab.engines.driving import intervene, slices_of
from lab.engines.flock.engine import DrawWall, Flock, Point
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import Kill
from lab.runs import autosave, replay, sharing
from lab.runs.autosave import Autosave
from lab.runs.budget import budget
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.shelf import MAX_FORKS


def every_engine(test):
    return pytest.mark.parametrize("name", descriptors())(pytest.mark.usefixtures("small_trials")(test))


@pytest.fixture(params=["with checkpoints", "without"])
def checkpoints(request, monkeypatch):
    monkeypatch.setattr(replay, "_LEAST_CHECKPOINT_SECONDS", 0 if request.param == "with checkpoints" else 1e9)
    monkeypatch.setattr(replay, "_CHECKPOINT_SECONDS_PER_BYTE", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_COPIES", 0)


def advance(session, steps):
    for _ in range(steps):
        list(settle(session).slices())
    return session


def moment(session):
    engine = settle(session).run.engine
    return engine.digest(), engine.settings


def go(session, step):
    session.seek(step)
    return moment(session)


@every_engine
def test_every_earlier_step_comes_back_exactly_and_plays_on_exactly(name, checkpoints):
    session, moments = steered(name)
    for step in [*reversed(range(len(moments))), 3, 0, len(moments) - 1, 1]:
        assert go(session, step) == moments[step]
    for expected in moments[2:]:
        assert moment(advance(session, 1)) == expected
    assert session.forks == [] and (np.diff(session.run.curves.columns()["step"]) == 1).all()


@every_engine
def test_acting_in_the_past_keeps_the_old_future_as_a_fork(name, checkpoints):
    session, moments = steered(name)
    go(session, 0)
    session.apply(CASES[name].actions[0])
    assert session.end == 0 and session.run.curves.last_step == 0
    changed = moment(advance(session, len(moments) - 1))
    assert changed != moments[-1]
    session.go_to(*session.forks)
    assert moment(session) == moments[-1]
    session.go_to(*session.forks)
    assert moment(session) == changed


@every_engine
def test_undo_and_redo_cover_each_intervention_and_reset(name, checkpoints):
    session, undone, redone = Session(Setup.checked(name, settings=CASES[name].settings)), [], []
    for intervention in [*CASES[name].actions, None]:
        undone.append(moment(advance(session, 2)))
        session.seek(session.goal)  # ends the gesture
        session.apply(intervention) if intervention else session.begin(session.run.present_setup())
    for expected in reversed(undone):
        redone.append(moment(session))
        session.undo()
        assert moment(session) == expected
    with pytest.raises(LabError, match="nothing to undo"):
        session.undo()
    for expected in reversed(redone):
        session.redo()
        assert moment(session) == expected


@every_engine
def test_a_fork_runs_in_step_beside_the_original(name):
    session, moments = steered(name)
    go(session, 0)
    session.fork()
    session.apply(CASES[name].actions[0])
    for digest, _ in moments[1:]:
        assert advance(session, 1).beside.engine.digest() == digest
        assert session.beside.steps == session.run.steps
    forked = moment(session)
    assert forked != moments[-1]
    session.keep(left=True)
    assert (moment(session), session.beside) == (moments[-1], None)
    session.compare(*session.forks)
    assert settle(session).beside.engine.digest() == forked[0]


@pytest.mark.parametrize("name", descriptors())
def test_a_hundred_steps_saved_and_resumed_for_a_hundred_give_two_hundred(name, tmp_path):
    half = 3 if name == "rules" else 100  # one of its steps is up to a hundred whole runs
    whole = lab.start(name, seed=5, **CASES[name].settings).step(half)
    whole.save(tmp_path / "half.lab")
    resumed = cli_json("resume", tmp_path / "half.lab", "--steps", half)
    assert resumed | {"seconds": 0} == whole.step(half).result() | {"seconds": 0}


@every_engine
def test_a_file_holds_the_past_the_future_the_forks_and_the_curves(name, tmp_path):
    session, moments = steered(name)
    go(session, 1)
    session.fork()
    session.apply(CASES[name].actions[0])
    advance(session, 2).seek(2)
    write_lab(tmp_path / "run.lab", settle(session).capture())
    opened = Session(read_lab(tmp_path / "run.lab"))
    assert opened.settled and moment(opened) == moment(session)
    assert np.array_equal(opened.run.curves.rows, session.run.curves.rows, equal_nan=True)
    assert go(opened, 3) == go(session, 3)
    opened.keep(left=True)
    assert [go(opened, step) for step in range(len(moments))] == moments


@every_engine
def test_an_autosaves_tail_is_replayed(name, tmp_path, monkeypatch):
    monkeypatch.setattr(autosave, "_LEAST_REPLAY_SECONDS", 1e9)
    session, saver = advance(Session(Setup.checked(name, settings=CASES[name].settings)), 2), Autosave(tmp_path, name)
    saver.prepare(session, paused=False)()
    whole = saver.file.read_bytes()
    for intervention in CASES[name].actions:
        session.apply(intervention)
        saver.prepare(advance(session, 1), paused=True)()
    assert saver.file.read_bytes() == whole
    recovered = Autosave(tmp_path, name).recover().session
    assert moment(recovered) == moment(session) and saver.was_paused()
    assert recovered.run.curves.last_step == session.run.steps


@every_engine
def test_the_copied_script_repeats_the_run(name, capsys):
    session, moments = steered(name)
    scope = {}
    exec(sharing.as_python(session.run), scope)
    assert scope["run"].digest == moments[-1][0] and moments[-1][0] in capsys.readouterr().out


def test_a_script_can_name_a_setting_called_function():
    session, scope = advance(Session(Setup.checked("optimize", settings={"function": "sphere"})), 2), {}
    exec(sharing.as_python(session.run), scope)
    assert scope["run"].digest == session.run.engine.digest()


@every_engine
def test_the_copied_command_repeats_the_set_up(name, capsys):
    session = advance(Session(Setup.checked(name, seed=8, settings=CASES[name].settings)), 3)
    program, *words = words_in(sharing.as_command(session.run))
    assert program == "nature-lab" and dispatch([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["digest"] == moment(session)[0]


def test_a_copied_command_quotes_its_input_and_carries_bred_rules(square_map):
    odd = square_map.rename(square_map.with_name("it's $ a; map.tsp"))
    assert words_in(sharing.as_command(Session(Setup.checked("tsp", odd)).run))[3] == f".{os.sep}{odd.name}"
    session, _ = steered("multiverse")
    words = words_in(sharing.as_command(session.run))[1:]
    assert cli_json(*words, "--steps", 0)["rules"] == session.run.result()["rules"]


def test_a_drag_is_undone_as_a_whole():
    session = Session(Setup.checked("flock"))
    for intervention in (
        DrawWall(x=1, y=1),
        *(Adjust(changes={"cohesion": x / 10}) for x in range(9)),
        Point(role="nothing"),
    ):
        advance(session, 1).apply(intervention)
    assert (session.undo(), settle(session).goal, session.run.engine.settings.cohesion) == ("cohesion", 2, 0.01)
    assert len(session.run.engine.state.walls) == 1


def test_nothing_that_the_user_did_is_lost_by_acting_after_an_undo_or_a_reset():
    session = Session(Setup.checked("multiverse", settings={"panes": 2, "size": 8}))
    session.apply(Kill(pane=0))
    first = moment(advance(session, 3))
    session.undo()
    settle(session).apply(Kill(pane=1))
    second = moment(advance(session, 3))
    session.begin(replace(session.run.setup, seed=1))
    assert len(session.capture().timelines) == 1 and len(session.capture(everything=True).timelines) == 3
    for fork, expected in zip(session.forks, (first, second), strict=True):
        session.go_to(fork)
        assert moment(session) == expected


def test_the_oldest_plain_fork_makes_room_first():
    session = Session(Setup.checked("flock", settings={"boids": 3}))
    advance(session, 1).apply(DrawWall(x=5, y=5))
    for count in range(MAX_FORKS + 5):
        advance(session, 2).seek(session.goal - 2 + bool(count))
        settle(session).seek(session.goal - (not count))
        settle(session).apply(Adjust(changes={"speed": count / 10}))
    assert len(session.forks) == MAX_FORKS and session.forks[0].journal[0].kind == "draw_wall"


@given(
    st.lists(
        st.sampled_from(["step", "step", "back", "act", "act", "undo", "redo", "reset", "fork", "keep", "visit"]),
        max_size=25,
    )
)
def test_whatever_the_user_does_the_state_is_what_its_journal_gives(actions):
    session = Session(Setup.checked("flock", settings={"boids": 9}))
    for count, action in enumerate(actions):
        try:
            {
                "step": lambda: advance(session, 2).run.keep_checkpoint(),
                "back": lambda: session.seek(session.goal - 1),
                "act": lambda count=count: session.apply(Adjust(changes={"speed": count / 2})),
                "undo": session.undo,
                "redo": session.redo,
                "reset": lambda: session.begin(session.run.present_setup()),
                "fork": session.fork,
                "keep": lambda count=count: session.keep(left=count % 2),
                "visit": lambda: session.forks and session.go_to(session.forks[0]),
            }[action]()
        except LabError:
            assert action in ("undo", "redo")
        for each in settle(session).runs:
            engine = each.setup.build()
            for step in range(session.goal + 1):
                list(slices_of(engine) if step else ())
                for entry in each.timeline.journal:
                    if entry.step == step:
                        intervene(engine, Adjust(**json.loads(entry.details)))
            assert (engine.digest(), engine.settings) == (each.engine.digest(), each.engine.settings)


def test_a_state_that_is_slow_to_copy_is_copied_seldom(monkeypatch):
    """On this clock a step takes 0.01 s and a copy 0.02 s."""
    clock, work, snapshot = [0.0], Flock.work, Flock.snapshot

    def taking(seconds, action):
        def timed(flock):
            clock[0] += seconds
            return action(flock)

        return timed

    monkeypatch.setattr(replay, "working_clock", lambda: clock[0])
    monkeypatch.setattr(Flock, "work", taking(0.01, work))
    monkeypatch.setattr(Flock, "snapshot", taking(0.02, snapshot))
    advance(session := Session(Setup.checked("flock", settings={"boids": 5})), 200)
    assert 3 <= len(session.run.timeline.checkpoints) <= 5


def test_all_runs_share_one_budget_and_stay_exact(monkeypatch):
    monkeypatch.setattr(replay, "_LEAST_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_SECONDS_PER_BYTE", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_COPIES", 0)
    monkeypatch.setattr(budget, "limit", 8 * 2**20)
    monkeypatch.setattr(budget, "_timelines", type(budget._timelines)())
    sessions = [Session(Setup.checked("universe", seed=seed, settings={"size": 128})) for seed in range(2)]
    early = [moment(advance(session, 7)) for session in sessions]
    for _ in range(200):
        for session in sessions:
            advance(session, 1)
            held = [each.snapshot for session in sessions for each in session.run.timeline.checkpoints if each.snapshot]
            assert sum(snapshot.arrays["grid"].nbytes for snapshot in held) <= budget.limit
    steps = [each.step for each in sessions[0].run.timeline.checkpoints]
    assert steps[0] < 120 and steps[-1] >= 206 and steps[1] - steps[0] > steps[-1] - steps[-2]
    assert [go(session, 7) for session in sessions] == early
