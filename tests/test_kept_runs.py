"""No run that the user supplied anything to, or waited for, is dropped."""

from dataclasses import replace

import pytest
from cases import CASES
from helpers import settle, steered

import lab
from lab.engines import descriptors
from lab.engines.flock.engine import DrawWall
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import Paint
from lab.runs import shelf
from lab.runs.autosave import Autosave
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup

every_engine = pytest.mark.parametrize("name", descriptors())
pytestmark = pytest.mark.usefixtures("small_trials")


def step(session, count=1):
    for _ in range(count):
        list(settle(session).slices())
    return session


def digest(session):
    return settle(session).run.engine.digest()


def relaunched(session, folder):
    name = session.run.setup.engine
    Autosave(folder, name).prepare(session, paused=True, closing=True)()
    return Autosave(folder, name).recover().session


@every_engine
def test_a_run_with_no_click_in_it_outlives_a_new_run_and_two_launches(name, tmp_path):
    session = step(Session(Setup.checked(name, seed=4, settings=CASES[name].settings)), 2)
    mine = digest(session)
    session = relaunched(session, tmp_path)
    session.begin(Setup.checked(name, settings=CASES[name].settings))
    session = relaunched(session, tmp_path)
    session.go_to(*session.forks)
    assert digest(session) == mine


@pytest.mark.parametrize(
    ("name", "source", "settings"),
    [("tsp", "europe", {}), ("optimize", None, {"formula": "x^2 + y"}), ("flock", None, {"boids": 77})],
)
def test_an_input_or_a_typed_setting_is_work_before_the_first_step(name, source, settings):
    session = Session(mine := Setup.checked(name, source, settings=settings))
    session.begin(Setup.checked(name))
    assert [fork.setup for fork in session.forks] == [mine]


@pytest.mark.parametrize(("seconds", "kept"), [(1e9, 0), (0.0, 1)])
def test_a_plain_preset_is_work_once_it_has_been_waited_for(seconds, kept, monkeypatch):
    monkeypatch.setattr(shelf, "_UNWAITED_SECONDS", seconds)
    session = step(Session(Setup.checked("flock", preset="flocks")))
    session.begin(Setup.checked("flock", seed=1))
    assert len(session.forks) == kept


@every_engine
def test_saving_someones_file_adds_nothing_of_ones_own(name, tmp_path):
    lab.start(name, **CASES[name].settings).step().save(tmp_path / "theirs.lab")
    session, moments = steered(name)
    session.open(read_lab(tmp_path / "theirs.lab"))
    assert [timeline.journal for timeline in session.capture().timelines] == [[]]
    session = relaunched(session, tmp_path)
    assert [timeline.journal for timeline in session.capture().timelines] == [[]]
    session.go_to(*session.forks)
    assert digest(session) == moments[-1][0]


@every_engine
def test_all_that_came_in_a_file_stays_in_it(name, tmp_path):
    session, path = Session(Setup.checked(name, seed=1, settings=CASES[name].settings)), tmp_path / "run.lab"
    session.fork()
    session.begin(replace(session.run.setup, seed=2))
    write_lab(path, session.capture())
    lab.load(path).step().save(path)
    session = Session(Setup.checked(name, seed=3, settings=CASES[name].settings))
    session.open(read_lab(path))
    assert [each.setup.seed for each in relaunched(session, tmp_path).capture().timelines] == [2, 1]


def forked(count):
    session = Session(Setup.checked("flock", settings={"boids": 3}))
    for number in range(count + 1):
        session.seek(0)
        settle(session).apply(Adjust(changes={"speed": 1 + number / 100}))
        step(session)
    return session


def test_a_file_with_fifty_forks_pushes_nothing_out_and_opens_whole(tmp_path):
    write_lab(tmp_path / "theirs.lab", forked(50).capture())
    session = Session(Setup.checked("flock", settings={"boids": 3}))
    session.apply(DrawWall(x=5, y=5))
    for _ in range(2):
        session.open(read_lab(tmp_path / "theirs.lab"))
    assert len(session.forks) == 51 and len(session.capture().timelines) == 51
    assert any(fork.journal[0].kind == "draw_wall" for fork in relaunched(session, tmp_path).forks)


def everything(session, folder):
    aside = [timeline for file in folder.glob("earlier-*.lab") for timeline in read_lab(file).timelines]
    return [session.run.timeline, *session.forks, *aside]


def test_forks_and_earlier_runs_beyond_the_limits_go_to_the_disk(tmp_path):
    session = relaunched(forked(60), tmp_path)
    assert len(session.forks) == shelf.MAX_FORKS
    assert len({tuple(each.journal) for each in everything(session, tmp_path)}) == 61
    for seed in range(1, 50):
        session.begin(replace(session.run.setup, seed=seed))
    session = relaunched(session, tmp_path)
    assert len(session.forks) <= shelf.MAX_EARLIER
    assert sorted(each.setup.seed for each in everything(session, tmp_path)) == [0] * 61 + list(range(1, 50))


def test_runs_on_one_input_are_put_aside_together_and_wait_for_a_disk_with_room(disk, square_map):
    session, saver = Session(Setup.checked("tsp", square_map)), Autosave(disk.folder, "tsp")
    for seed in range(1, 25):
        session.begin(replace(session.run.setup, seed=seed))
    disk.fill()
    with pytest.raises(lab.LabError, match="No space"):
        saver.prepare(session, paused=True)()
    disk.free()
    saver.prepare(session, paused=True)()
    assert len(list(disk.folder.glob("earlier-*"))) == 1
    assert sorted(each.setup.seed for each in everything(saver.recover().session, disk.folder)) == list(range(25))


def test_many_forks_of_a_large_state_make_no_large_autosave(tmp_path):
    session = Session(Setup.checked("universe", settings={"size": 280}))
    size = session.run.checkpoint().size
    for number in range(30):
        session.seek(0)
        settle(session).apply(Paint(x=number, y=9))
        step(session)
    session = relaunched(session, tmp_path)
    assert len(session.forks) == 29 and (tmp_path / "universe.lab").stat().st_size < 10 * size


def test_runs_that_only_undo_reaches_give_their_states_up_and_still_come_back():
    session = step(Session(setup := Setup.checked("flock")), 3)
    left, expected = session.run.timeline, digest(session)
    session.begin(setup)
    assert not session.forks and left.last_state is None
    for each in left.checkpoints:
        each.snapshot = None
    session.undo()
    assert digest(session) == expected


def test_undo_holds_few_long_runs_but_many_short_ones(monkeypatch):
    def undone(limit):
        monkeypatch.setattr("lab.runs.session._MANY_LEFT_RUNS_BYTES", limit)
        session = Session(setup := Setup.checked("flock"))
        for _ in range(30):
            step(session, 3).begin(setup)
        count = 0
        with pytest.raises(lab.LabError, match="nothing to undo"):
            while session.undo():
                count += 1
        return count

    assert (undone(2**20), undone(100)) == (30, 11)
