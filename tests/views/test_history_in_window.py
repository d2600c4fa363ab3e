import subprocess
import sys

import pytest
from helpers import command, engine, step
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QInputDialog
from user import CTRL, User, curves

import lab
from lab.core.colours import LIGHT
from lab.engines import descriptors
from lab.views.stage.workspace import earlier_sessions
from lab.views.widgets.preferences import preferences
from lab.views.widgets.theme import theme


def stepped(user, count):
    user.press(Qt.Key.Key_Space, times=count)
    return user.digest()


@pytest.mark.parametrize("name", descriptors())
def test_back_the_timeline_and_undoing_a_reset(user, name):
    tab = user.paused_on(name)
    digests = [user.digest(), *(stepped(user, 1) for _ in range(4))]
    user.press("b")
    user.click(tab.transport.back)
    assert user.digest() == digests[2]
    user.settle()
    timeline = tab.transport.timeline
    user.drag(timeline, (timeline.width() - 2, 9), (timeline.width() // 4, 9))
    assert user.digest() == digests[1]
    user.press("r", CTRL)
    user.press("z", CTRL)
    assert [user.digest(), stepped(user, 3)] == [digests[1], digests[4]]


def test_a_replay_moves_the_sliders_and_acting_in_the_past_leaves_a_fork(user):
    tab = user.paused_on("flock")
    box = tab.sidebar.form.editors["cohesion"].box
    stepped(user, 2)
    user.type(box, "0.5")
    future = stepped(user, 2)
    user.press("b", times=3)
    user.until(lambda: box.value() == 0.01)
    user.press(Qt.Key.Key_Space)
    user.until(lambda: box.value() == 0.5)
    user.type(box, "0.9")
    user.until(lambda: tab.transport.fork.text() == "Forks: 1")
    tab.transport.forks.popup(tab.mapToGlobal(tab.rect().center()))
    user.pick_from_menu(tab.transport.forks, "4 steps")
    user.pick_from_menu(QApplication.activePopupWidget(), "Go to it")
    assert user.digest() == future


def test_undo_takes_back_a_breeding_and_redo_gives_it_again(user):
    panes = user.paused_on("multiverse", panes=4, size=20).canvas
    user.click(panes, panes.tile(0).center())
    picked = user.digest()
    user.click(panes.breed)
    bred = stepped(user, 3)
    user.press("z", CTRL)
    assert user.digest() == picked and user.message() == "Undone: breed."
    user.press("y", CTRL)
    assert user.digest() == bred


def test_a_fork_shows_two_futures_in_step_on_one_plot(user):
    tab = user.paused_on("flock")
    stepped(user, 3)
    user.press("k", CTRL)
    user.type(tab.sidebar.form.editors["alignment"].box, "0")
    stepped(user, 20)
    user.settle()
    assert tab.stage.twin.isVisible() and tab.stage.twin.frame.image.shape == tab.canvas.frame.image.shape
    assert [title.text() for title in tab.stage.titles] == ["Original: Alignment 0.5", "Fork: Alignment 0"]
    (steps, fork), (same_steps, original) = (
        (line.x, line.y) for line in (*curves(tab, "Order"), *curves(tab, "original"))
    )
    assert steps.tolist() == same_steps.tolist() == list(range(24))
    assert fork[3] == original[3] and fork[-1] < original[-1] - 0.2
    user.click(tab.stage.keep_left)
    assert user.digest() == step(engine("flock"), 23).digest()
    user.until(lambda: not tab.stage.twin.isVisible())


def test_a_hawk_does_not_fork_the_past_by_passing_over_it(user):
    tab = user.paused_on("flock")
    stepped(user, 3)
    user.press("b")
    user.settle()
    user.click(tab.canvas.tool_buttons["hawk"])
    user.qtbot.mouseMove(tab.canvas.viewport(), QPointF(300, 200).toPoint())
    assert user.ask(lambda run: run.timeline.end) == 3
    user.click(tab.canvas, QPointF(300, 200))
    assert user.ask(lambda run: run.timeline.end) == 2


def test_a_saved_run_opens_in_its_tab_and_is_remembered(user, tmp_path):
    user.paused_on("tsp", cities=12)
    stepped(user, 2)
    user.will_choose_file(tmp_path / "ants.v2")
    user.press("s", CTRL)
    user.told("Saved ants.v2.lab")
    user.window.activateWindow()
    user.until(user.window.isActiveWindow)
    digest = stepped(user, 1)
    user.tab.banner.hide()
    user.press("s", CTRL)
    user.told("Saved")
    assert lab.load(tmp_path / "ants.v2.lab").digest == digest
    user.press("r", CTRL)
    user.visit("flock")
    user.use_menu("File", "Open recent")
    user.pick_from_menu(QApplication.activePopupWidget(), "ants.v2.lab")
    user.told("Opened")
    assert (user.tab.control.setup.engine, user.digest(), user.tab.control.playing) == ("tsp", digest, False)


def test_save_does_not_put_another_run_over_an_opened_file(user, tmp_path):
    user.paused_on("flock")
    lab.start("flock", boids=7).save(tmp_path / "seven.lab")
    user.drop(tmp_path / "seven.lab")
    user.told("Opened")
    user.press("z", CTRL)
    user.settle()
    user.will_choose_file(tmp_path / "other.lab")
    user.press("s", CTRL)
    user.told("Saved other.lab")
    assert lab.load(tmp_path / "seven.lab").settings["boids"] == 7


def test_a_damaged_file_changes_nothing(user, tmp_path):
    user.paused_on("flock")
    digest = stepped(user, 2)
    lab.start("flock", boids=5000).save(path := tmp_path / "run.lab")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    user.drop(path)
    assert "damaged" in user.message() and user.digest() == digest


def test_the_next_launch_brings_back_the_work_and_the_layout(qtbot, desk, user):
    tab = user.paused_on("tsp", cities=9)
    digest = stepped(user, 3)
    user.click(tab.sidebar.form.fold)
    user.press("t", CTRL)
    user.settle()
    user.window.close()
    again = User.launch(qtbot, desk)
    again.told("Your work is back")
    assert (again.tab.control.setup.engine, again.digest(), again.tab.control.playing) == ("tsp", digest, False)
    assert again.tab.sidebar.form.fold.isChecked() and preferences().layout.dark is False and theme.palette == LIGHT

    again.click(again.tab.banner.offer_button)
    fresh = User(qtbot, *desk.windows)
    assert len(fresh.state()["points"]) == 60
    fresh.use_menu("File", "Earlier sessions")
    fresh.pick_from_menu(QApplication.activePopupWidget(), "2")
    assert User(qtbot, desk.windows[-1]).digest() == digest


def test_two_windows_keep_their_work_apart(qtbot, desk, user):
    user.paused_on("flock", boids=11)
    first = stepped(user, 2)
    user.until(lambda: list(user.window.workspace.folder.glob("*.lab")))
    other = User.launch(qtbot, desk)
    assert len(other.state()["birds"]) == 700
    other.paused_on("flock", boids=22)
    second = stepped(other, 1)
    desk.close()
    assert len(earlier_sessions()) == 2
    assert {User.launch(qtbot, desk).digest() for _ in range(2)} == {first, second}


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_work_comes_back_after_a_kill(qtbot, desk, home, tmp_path):
    run = lab.start("multiverse", panes=3, size=16).step(4).act("pick", pane=1).act("breed").step(2)
    run.save(tmp_path / "bred.lab")
    with subprocess.Popen(command(tmp_path / "bred.lab"), stderr=subprocess.DEVNULL) as process:
        qtbot.waitUntil(lambda: any(home.glob("sessions/*/multiverse.tail.json")), timeout=30_000)
        process.kill()
    again = User.launch(qtbot, desk)
    again.visit("multiverse")
    assert again.digest() == run.digest


def test_a_damaged_autosave_is_reported_and_the_tab_still_runs(qtbot, desk, home):
    (home / "sessions/work-1").mkdir(parents=True)
    (home / "sessions/work-1/flock.lab").write_text("PK")
    (home / "preferences.json").write_text("{")
    user = User.launch(qtbot, desk)
    assert "could not be brought back" in user.message()
    user.until(lambda: user.tab.steps > 2)


def test_own_presets_are_kept_offered_and_deleted(qtbot, desk, user):
    tab = user.paused_on("flock", boids=33)
    user.will_answer(QInputDialog, lambda dialog: dialog.setTextValue("<b>Mine & ../more"))
    user.click(tab.sidebar.keep)
    assert lab.start("flock", preset="<b>Mine & ../more").settings["boids"] == 33
    other = User.launch(qtbot, desk)
    other.choose(other.tab.sidebar.preset, "<b>Mine & ../more")
    other.until(other.tab.sidebar.delete.isEnabled)
    other.click(other.tab.sidebar.delete)
    with pytest.raises(lab.LabError, match="no flock preset"):
        lab.start("flock", preset="<b>Mine & ../more")
