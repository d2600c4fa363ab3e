"""The player, on a clock that moves only when the test says so."""

import math

import pytest

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.flock.engine import Flock
from lab.engines.interventions import Adjust
from lab.runs.player import Activity, Listener, Mode, Player
from lab.runs.run import Run
from lab.runs.session import Session
from lab.runs.setup import Setup


class Bench:
    """A player, its clock, and all that it has said."""

    def __init__(self, engine="flock", **settings):
        self.now, self.updates, self.stops, self.failures = 100.0, [], [], []
        self.showing = 0.0
        setup = Setup.checked(engine, settings=settings or {"boids": 20})
        listener = Listener(lambda: None, self.stops.append, self.failures.append, print, print, lambda then: then())
        self.player = Player(lambda: Session(setup), listener, lambda: self.now)
        self.player.look(engine_class(engine).viewport_type(40, 30), 10)
        self.player.play(False)
        self.player.turn()

    @property
    def steps(self):
        return self.player.session.run.steps

    def wait(self, seconds, *, takes_frames=True):
        end = self.now + seconds
        while self.now < end:
            wait = self.player.turn()
            if takes_frames and (update := self.player.take(self.showing)):
                self.updates.append(update)
                wait = 0
            self.now += min(max(wait, 1e-4), end - self.now + 1e-9)

    def play(self, rate):
        self.player.set_rate(rate)
        self.player.play(True)


@pytest.fixture
def long_steps(monkeypatch):
    """A bench whose steps take a second, in a hundred slices."""
    bench, work = Bench(), Flock.work

    def slowly(flock):
        for _ in range(100):
            bench.now += 0.01
            yield
        yield from work(flock)

    monkeypatch.setattr(Flock, "work", slowly)
    return bench


@pytest.mark.parametrize("rate", [2, 30, 400])
def test_it_takes_as_many_steps_a_second_as_it_is_asked(rate):
    (bench := Bench()).play(rate)
    bench.wait(2)
    assert bench.steps == pytest.approx(2 * rate, abs=1)
    assert len(bench.updates) <= 2 * 66 + 2


@pytest.mark.parametrize(("showing", "frames"), [(0.014, 60), (0.12, 7)])
def test_a_window_that_is_slow_to_show_frames_gets_fewer_and_the_run_keeps_its_pace(showing, frames):
    (bench := Bench()).play(60)
    bench.showing = showing
    bench.wait(2)
    bench.updates.clear()
    bench.wait(1)
    assert (len(bench.updates), bench.steps) == pytest.approx((frames, 180), abs=1)


def test_paused_it_sleeps_until_it_is_woken_and_a_step_is_one_step():
    (bench := Bench()).wait(1)
    assert bench.player.turn() == math.inf and bench.steps == 0
    bench.player.wake.clear()
    bench.player.step_once()
    assert bench.player.wake.is_set()
    bench.wait(5)
    assert (bench.steps, bench.updates[-1].steps, bench.player.mode) == (1, 1, Mode.PAUSED)


def test_a_step_that_has_not_begun_does_not_land_after_a_rewind():
    (bench := Bench()).player.go_to(5)
    bench.wait(1)
    bench.player.step_once()
    bench.player.go_to(2)
    bench.wait(1)
    assert (bench.steps, bench.player.mode) == (2, Mode.PAUSED)


def test_it_does_not_race_to_catch_up_after_the_computer_has_slept():
    (bench := Bench()).play(30)
    bench.wait(1)
    bench.now += 3600
    bench.wait(1)
    assert 60 <= bench.steps <= 66


def test_a_faster_rate_counts_at_once():
    (bench := Bench()).play(0.1)
    bench.wait(1)
    bench.player.set_rate(10)
    bench.wait(1)
    assert bench.steps >= 10


def test_frames_never_queue_and_a_slow_window_does_not_slow_the_run():
    (bench := Bench()).play(30)
    bench.wait(1, takes_frames=False)
    assert bench.steps >= 30 and bench.player.take().steps == 0
    bench.wait(0.02)
    assert bench.updates[0].steps >= 30


def test_a_hidden_tab_runs_on_without_frames():
    (bench := Bench()).wait(0.1)
    bench.player.look(None, 0)
    bench.play(30)
    bench.wait(1)
    assert bench.steps >= 30 and {update.steps for update in bench.updates} == {0}


def test_a_pause_drops_the_step_in_hand(long_steps):
    digest = long_steps.player.session.run.engine.digest()
    long_steps.play(1)
    long_steps.wait(0.5)
    assert long_steps.player.activity is Activity.STEPPING
    long_steps.player.play(False)
    long_steps.player.turn()
    assert long_steps.player.activity is Activity.RESTING
    assert long_steps.player.session.run.engine.digest() == digest


def test_a_question_waits_for_the_end_of_the_step_in_hand(long_steps):
    long_steps.play(1)
    long_steps.wait(0.5)
    long_steps.player.ask(lambda session: session.run.steps, (answers := []).append)
    long_steps.wait(0.4)
    assert not answers
    long_steps.wait(0.2)
    assert answers == [1]


def test_it_goes_to_a_step_ahead_and_back():
    bench = Bench()
    for step in (50, 20):
        bench.player.go_to(step)
        bench.wait(1)
        assert (bench.updates[-1].steps, bench.player.mode) == (step, Mode.PAUSED)
    assert bench.updates[-1].in_the_past


def test_a_refused_command_is_reported_and_the_run_goes_on():
    (bench := Bench()).play(30)
    bench.player.do(lambda session: session.apply(Adjust(changes={"boids": 5})))
    bench.wait(1)
    assert len(bench.failures) == 1 and "cannot change during a run" in bench.failures[0] and bench.steps >= 30


def test_a_step_that_fails_stops_it(monkeypatch):
    (bench := Bench()).play(30)
    monkeypatch.setattr(Flock, "work", lambda flock: iter([1 / 0]))
    bench.wait(1)
    assert (len(bench.failures), bench.stops, bench.player.mode, bench.steps) == (1, [""], Mode.PAUSED, 0)


def test_it_pauses_once_when_a_search_is_over():
    (bench := Bench("optimize", optimizer="random", population=2, patience=2)).play(100)
    bench.wait(5)
    assert len(bench.stops) == 1 and bench.stops[0] and bench.player.mode is Mode.PAUSED
    ended_at = bench.steps
    bench.player.play(True)
    bench.wait(0.005)
    assert bench.steps > ended_at


def test_at_full_speed_short_steps_share_a_turn_but_none_passes_the_end():
    ends = []
    for rate in (100, math.inf):
        (bench := Bench("optimize", optimizer="random", population=2, patience=5)).play(rate)
        bench.player.turn()
        first = bench.steps
        bench.wait(5)
        ends.append((first, bench.steps, bench.stops))
    (one, *paced), (several, *dashed) = ends
    assert one == 1 and several > 4 and dashed == paced


@pytest.mark.parametrize(("showing", "frames"), [(0.0, 33), (0.01, 10), (0.1, 5)])
def test_at_full_speed_dear_frames_come_seldom_but_a_gesture_is_answered_at_once(monkeypatch, showing, frames):
    bench = Bench()
    monkeypatch.setattr("lab.runs.player._MOST_DASHED", 1)  # on this clock no step takes any time
    bench.showing = showing
    bench.play(math.inf)
    bench.wait(0.1)
    bench.updates.clear()
    bench.wait(1)
    assert len(bench.updates) == pytest.approx(frames, rel=0.25)
    bench.player.look(viewport := Flock.viewport_type(50, 30), 10)
    bench.wait(0.02)
    assert bench.updates[-1].viewport == viewport


@pytest.mark.parametrize(("engine", "settings"), [("life", {"soup": 30}), ("elementary", {"width": 50})])
def test_full_speed_leaps_to_the_states_that_single_steps_reach(engine, settings):
    (bench := Bench(engine, **settings)).play(math.inf)
    for _ in range(600):
        bench.player.turn()
    bench.player.play(False)
    bench.player.turn()
    reached = bench.player.session.run
    assert 5000 < reached.steps < 100_000
    plain = Session(reached.setup)
    while plain.goal < reached.steps:
        list(plain.slices())
    assert plain.run.engine.digest() == reached.engine.digest()
    bench.player.step_once()
    bench.wait(0.1)
    assert bench.steps == plain.goal + 1


def test_full_speed_meets_an_oscillator_in_both_its_phases():
    (bench := Bench("life", pattern="beacon")).play(math.inf)
    for _ in range(800):
        bench.player.turn()
    assert bench.steps > 10_000
    assert set(bench.player.session.run.curves.columns()["population"][-100:]) == {6, 8}


def test_at_full_speed_the_view_keeps_up_with_a_glider():
    (bench := Bench("life", pattern="glider")).play(math.inf)
    bench.player.look(engine_class("life").viewport_type(40, 30, moving=True), 10)
    bench.wait(0.3)
    last = bench.updates[-1]
    assert last.steps > 10**7 and last.frames[0].aim.shows(last.frames[0].box, last.viewport)


@pytest.mark.parametrize("error", [LabError("It has outgrown its room."), MemoryError()])
def test_a_fork_that_cannot_be_replayed_fails_once_and_goes_back_to_the_list(monkeypatch, error, capsys):
    bench = Bench(boids=21)
    bench.player.go_to(9)
    bench.wait(1)
    session, work = bench.player.session, Flock.work

    def fail_if_forked(flock):
        if flock.settings.boids == 20 and flock.steps == 5:
            raise error
        return work(flock)

    monkeypatch.setattr(Flock, "work", fail_if_forked)
    bench.player.do(lambda session: session.compare(Run(Setup.checked("flock", settings={"boids": 20})).timeline))
    bench.wait(1)
    assert len(bench.failures) == 1 and not capsys.readouterr().err
    assert session.settled and bench.steps == 9 and session.beside is None
    assert any((fork.setup.settings.boids, fork.end) == (20, 5) for fork in session.forks)
