import gc
import subprocess
import sys
import threading
from unittest.mock import Mock

import pytest
from helpers import save_from_elsewhere
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QInputDialog, QMessageBox
from user import CTRL, User

import lab
from benchmarks.forgetful import lost_work
from lab.engines import descriptors
from lab.engines.breeding.gallery import Exhibit
from lab.engines.flock.engine import DrawWall
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.rules import read_rule
from lab.engines.presets import own_presets
from lab.runs.autosave import Autosave
from lab.runs.lab_file import manifest_of
from lab.runs.setup import Setup
from lab.views.shell.earlier import EarlierWork, kept_work
from lab.views.stage.scene import SceneCanvas
from lab.views.stage.workspace import Workspace, earlier_sessions
from lab.views.tabs.breeding.gallery import GalleryDialog


def walls(user):
    return user.ask(lambda run: len(run.timeline.journal))


def draw(user):
    user.click(user.tab.canvas.tool_buttons["wall"])
    user.click(user.tab.canvas, QPointF(100 + 30 * walls(user), 100))
    return walls(user)


def will_press(text, asked):
    def press():
        if not isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            QTimer.singleShot(10, press)
            return
        asked.append(box.text())
        next(button for button in box.buttons() if text in button.text()).click()

    QTimer.singleShot(0, press)


def earlier_work(user):
    user.use_menu("File", "Earlier work")
    user.until(lambda: isinstance(QApplication.activeModalWidget(), EarlierWork))
    dialog = QApplication.activeModalWidget()
    user.until(dialog.list.isEnabled)
    return dialog


def bring_back(user, words):
    dialog = earlier_work(user)
    row = next(row for row, kept in enumerate(dialog.shown) if words in f"{kept.kind} {kept.title}")
    user.click(dialog.list.viewport(), dialog.list.visualItemRect(dialog.list.topLevelItem(row)).center())
    user.click(dialog.back)
    return dialog


def test_a_pasted_text_is_still_there_after_show(qtbot, desk, user):
    user.paused_on("cloud")
    QApplication.clipboard().setText("heron heron reed water")
    user.press("v", CTRL)
    user.until(lambda: user.tab.control.setup.source)
    user.window.close()
    shown = User(qtbot, desk.open(Workspace.resumed(), Setup.checked("cloud")))
    assert shown.ask(lambda run: run.setup.source) is None
    shown.window.close()
    again = User.launch(qtbot, desk)
    again.until(lambda: again.tab.transport.forks.forks)
    again.tab.transport.forks.popup(again.tab.mapToGlobal(again.tab.rect().center()))
    pasted = next(each.text() for each in again.tab.transport.forks.actions() if "pasted" in each.text())
    again.pick_from_menu(again.tab.transport.forks, pasted)
    again.pick_from_menu(QApplication.activePopupWidget(), "Go to it")
    again.until(lambda: "heron" in again.tab.canvas.frame.words)


def test_a_closed_window_is_never_collected_on_a_workers_thread(user):
    threads = set()

    def note(phase, details):
        threads.add(threading.current_thread())

    user.paused_on("flock")
    gc.callbacks.append(note)
    try:
        made = user.ask(lambda run: [[] for _ in range(100_000)])
        user.until(lambda: threads and made)
    finally:
        gc.callbacks.remove(note)
    assert threads == {threading.main_thread()}


def test_scratch_work_is_kept_but_is_not_what_returns(qtbot, desk, user):
    user.paused_on("flock", boids=11)
    user.window.close()
    scratch = User(qtbot, desk.open(Workspace.new("scratch")))
    scratch.paused_on("flock", boids=22)
    scratch.window.close()
    again = User.launch(qtbot, desk)
    assert len(again.state()["birds"]) == 11
    bring_back(again, "Session")
    assert len(User(qtbot, desk.windows[-1]).state()["birds"]) == 22


def test_old_sessions_stay_until_they_are_moved_to_the_trash_and_that_can_be_undone(user, home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    for number in range(25):
        workspace = Workspace.new("side")
        workspace.folder.mkdir(parents=True)
        lab.start("elementary", rule=number).save(workspace.folder / "elementary.lab")
        workspace.close()
    dialog = earlier_work(user)
    assert len(dialog.shown) == 25
    dialog.activateWindow()
    user.until(dialog.list.hasFocus)
    user.press(Qt.Key.Key_Down)
    second = dialog.shown[1].path
    user.press(Qt.Key.Key_Delete)
    user.until(lambda: not second.exists() and dialog.list.isEnabled())
    assert dialog.list.currentIndex().row() == 1
    assert len(earlier_sessions()) == len(dialog.shown) == 24
    user.click(dialog.undo)
    user.until(dialog.list.isEnabled)
    assert len(earlier_sessions()) == len(dialog.shown) == 25


def test_a_run_that_was_put_aside_comes_back_and_is_no_file_to_save_over(user):
    tab = user.paused_on("flock", boids=11)
    draw(user)
    for seed in range(1, 25):
        user.type(tab.transport.seed, str(seed))
    user.until(lambda: any("draw wall" in kept.title for kept in kept_work(user.window)))
    bring_back(user, "draw wall")
    user.settle()
    assert walls(user) == 1 and tab.file is None


def test_a_study_that_another_replaced_comes_back(user):
    compare = user.window.show_compare(lambda tab: tab.carry(Setup.checked("flock", settings={"boids": 11})))
    user.until(lambda: compare.plan.engine == "flock")
    compare.carry(Setup.checked("tsp"))
    user.until(lambda: compare.plan.engine == "tsp")
    bring_back(user, "Earlier study")
    user.until(lambda: compare.plan.settings.get("boids") == 11)


def test_a_second_click_does_not_delete_a_preset_and_a_deletion_can_be_undone(user):
    sidebar = user.paused_on("flock", boids=33).sidebar
    spot = sidebar.keep.mapTo(sidebar, sidebar.keep.rect().center())
    user.will_answer(QInputDialog, lambda dialog: dialog.setTextValue("Mine"))
    user.click(sidebar.keep)
    user.settle()
    assert sidebar.childAt(spot) is sidebar.keep
    for undo in (lambda: user.click(user.tab.banner.offer_button), lambda: bring_back(user, "Mine")):
        user.click(sidebar.delete)
        assert not own_presets("flock")
        undo()
        assert own_presets("flock")["Mine"].settings["boids"] == 33 and sidebar.preset.currentData() == "Mine"


def test_a_deleted_universe_comes_back(user):
    UNIVERSES.keep(moss := Exhibit("Moss", read_rule("lichen")))
    user.click(user.paused_on("multiverse", panes=2, size=16).canvas.gallery)
    dialog = user.window.findChild(GalleryDialog)
    for undo in (lambda: user.click(dialog.undo), lambda: (dialog.close(), bring_back(user, "Moss"))):
        dialog.list.setCurrentRow(0)
        user.click(dialog.delete)
        assert not UNIVERSES.exhibits()
        undo()
        assert UNIVERSES.exhibits() == [moss]


@pytest.fixture
def cramped(qtbot, desk, disk, monkeypatch):
    """A user whose disk has filled up since one wall was autosaved, and who has drawn a second."""
    monkeypatch.setenv("NATURE_LAB_HOME", str(disk.folder / "home"))
    user = User.launch(qtbot, desk)
    user.paused_on("flock", boids=11)
    draw(user)
    user.window.close()
    disk.fill()
    user = User.launch(qtbot, desk)
    user.told("Your work is back as you left it")
    user.settle()
    assert draw(user) == 2
    user.until(user.window.unsaved.isVisible)
    return user


def test_on_a_full_disk_work_stays_visibly_unsaved_until_there_is_room(qtbot, desk, disk, cramped):
    assert draw(cramped) == 3 and cramped.window.unsaved.isVisible() and "not saved" in cramped.window.windowTitle()
    assert not earlier_sessions()
    assert "No space left" in cramped.window.unsaved.text.text()
    will_press("Cancel", asked := [])
    assert not cramped.window.close() and "Flocking is not saved" in asked[0]
    assert draw(cramped) == 4
    disk.free()
    cramped.until(cramped.window.unsaved.isHidden)
    assert cramped.window.close() and walls(User.launch(qtbot, desk)) == 4


def test_without_memory_for_an_autosave_work_stays_visibly_unsaved_until_there_is_some(qtbot, desk, user, monkeypatch):
    user.paused_on("flock", boids=11)
    with monkeypatch.context() as patched:
        patched.setattr(Autosave, "prepare", Mock(side_effect=MemoryError))
        draw(user)
        user.until(user.window.unsaved.isVisible)
        assert "not enough memory" in user.window.unsaved.text.text()
        will_press("Cancel", asked := [])
        assert not user.window.close() and "Flocking is not saved" in asked[0]
    user.until(user.window.unsaved.isHidden)
    assert user.window.close() and walls(User.launch(qtbot, desk)) == 1


def test_work_that_there_is_no_memory_to_reopen_is_not_written_over(qtbot, desk, user, monkeypatch):
    user.paused_on("flock", boids=11)
    assert draw(user) == 1 and user.window.close()
    with monkeypatch.context() as patched:
        patched.setattr(Autosave, "recover", Mock(side_effect=MemoryError))
        short = User.launch(qtbot, desk)
        short.told("not enough memory")
        assert short.window.close()
    assert walls(User.launch(qtbot, desk)) == 1


def test_after_a_loss_the_next_launch_says_what_it_recovered(qtbot, desk, cramped):
    will_press("lose", [])
    assert cramped.window.close()
    again = User.launch(qtbot, desk)
    again.told("last autosaved")
    assert "last action: draw wall" in again.message() and "missing" in again.message() and walls(again) == 1
    again.window.show_tab("flock", Setup.checked("flock"))
    again.told("missing. That run is now under Forks")


def test_logging_out_during_the_question_closes_the_window(desk, cramped):
    QTimer.singleShot(0, desk.close)
    cramped.window.close()
    cramped.until(lambda: not desk.windows)


def test_closing_on_a_full_disk_asks_nothing_if_all_is_autosaved(qtbot, desk, disk, monkeypatch):
    monkeypatch.setenv("NATURE_LAB_HOME", str(disk.folder))
    user = User.launch(qtbot, desk)
    user.paused_on("flock", boids=11)
    user.tab.storage.suspend()  # so that the whole file is written before the wall
    user.tab.storage.resume()
    draw(user)
    user.until(lambda: "draw_wall" in next(disk.folder.rglob("*.tail.json")).read_text())
    disk.fill()
    assert user.window.close() and walls(User.launch(qtbot, desk)) == 1


@pytest.mark.parametrize("when", ["closing", "before"])
def test_unsaved_work_can_be_saved_elsewhere(cramped, tmp_path, when):
    cramped.will_choose_file(tmp_path / "rescued.lab")
    if when == "closing":
        will_press("Save elsewhere", [])
    else:
        cramped.click(cramped.window.unsaved.button)
        cramped.told("Saved rescued.lab")
        assert cramped.tab.file is None
    assert cramped.window.close() and len(lab.load(tmp_path / "rescued.lab").arrays()["walls"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_launch_on_a_full_disk_finds_the_work_of_a_window_that_was_killed(qtbot, desk, disk, monkeypatch):
    monkeypatch.setenv("NATURE_LAB_HOME", str(disk.folder))
    with subprocess.Popen([sys.executable, "-m", "lab", "show", "flock", "--boids", "11"]) as process:
        qtbot.waitUntil(lambda: any(disk.folder.glob("sessions/*/flock.tail.json")), timeout=30_000)
        assert not earlier_sessions()
        process.kill()
    (lock,) = disk.folder.glob("sessions/*.lock")
    disk.fill()
    again = User.launch(qtbot, desk)
    assert len(again.state()["birds"]) == 11 and lock.stem in again.window.workspace.folder.name


def test_save_does_not_put_ones_own_run_over_a_file_with_the_same_set_up(user, tmp_path):
    tab = user.paused_on("flock", boids=7)
    tab.control.intervene(DrawWall(x=9, y=9))
    lab.start("flock", boids=7).save(tmp_path / "theirs.lab")
    user.drop(tmp_path / "theirs.lab")
    user.until(lambda: tab.file)
    user.press("z", CTRL)
    user.settle()
    assert walls(user) == 1 and tab.file is None


def test_save_asks_again_once_something_else_has_been_put_in_its_file(user, tmp_path):
    tab = user.paused_on("flock", boids=7)
    tab.save(tmp_path / "run.lab")
    user.until(lambda: tab.file)
    lab.start("elementary").save(tmp_path / "run.lab", overwrite=True)
    assert tab.file is None


def test_saving_says_when_the_run_beside_holds_the_users_input(user, tmp_path, square_map):
    tab = user.paused_on("tsp")
    tab.control.begin(lambda _: Setup.checked("tsp", square_map))
    tab.control.fork()
    user.settle()
    tab.control.begin(lambda _: Setup.checked("tsp"))
    tab.save(tmp_path / "pair.lab")
    user.told("includes all of square.tsp")


def change_view(user):
    """Every control of the view, the zoom and the centre."""
    canvas = user.tab.canvas
    for part in canvas.view_parts().values():
        if isinstance(part, QComboBox):
            user.choose(part, part.itemData(1 if part.currentIndex() != 1 else 0))
        elif isinstance(part, QAction):
            part.trigger()
        elif isinstance(part, QAbstractButton):
            part.click()
        user.settle()
    if isinstance(canvas, SceneCanvas):
        canvas.setFocus()
        user.press("]", times=3)
        if user.tab.control.setup.engine != "flock":  # where panning would end Follow
            user.press(Qt.Key.Key_Left)


def looks(user):
    user.settle()
    return user.tab.canvas.view(), user.tab.canvas.request()


@pytest.mark.parametrize("name", descriptors())
def test_a_saved_run_and_an_autosave_keep_their_view(qtbot, desk, user, name, tmp_path, small_trials):
    tab = user.paused_on(name)
    user.press(Qt.Key.Key_Space)
    usual = looks(user)
    change_view(user)
    chosen = looks(user)
    assert chosen != usual or name in ("breed", "cloud", "lesson", "optimize")
    tab.save(tmp_path / "run.lab")
    user.told("Saved")
    user.window.close()
    again = User.launch(qtbot, desk)
    again.until(lambda: again.tab.canvas.frame)
    assert looks(again) == chosen
    change_view(again)
    again.drop(tmp_path / "run.lab")
    again.told("Opened")
    assert looks(again) == chosen
    lab.load(tmp_path / "run.lab").save(tmp_path / "again.lab")
    assert manifest_of(tmp_path / "again.lab").view == chosen[0]


@pytest.mark.parametrize("name", descriptors())
def test_a_view_that_makes_no_sense_breaks_nothing(user, name, small_trials):
    tab = user.paused_on(name)
    for value in (-1, 0, 2**31 - 1, 1e300, "x", None, [2**30, 2**30], [0, 0, -5, 2**80], {}):
        tab.canvas.show_view(dict.fromkeys(tab.canvas.view_parts(), value))
        user.settle()
        tab.canvas.repaint()
    assert not tab.banner.isVisible() or tab.banner.property("role") != "error"


def test_a_life_selection_is_saved(user, tmp_path):
    tab = user.paused_on("life")
    user.press("a", CTRL)
    box = tab.canvas.selection
    tab.save(tmp_path / "run.lab")
    user.told("Saved")
    user.press(Qt.Key.Key_Escape)
    user.drop(tmp_path / "run.lab")
    user.until(lambda: tab.canvas.selection == box and tab.canvas.bar.isVisible())
    assert box.width > 1


def test_stepping_back_in_a_file_from_another_processor_offers_a_checkpoint_and_says_why(user, tmp_path):
    digests = save_from_elsewhere(tmp_path / "lesson.lab")
    user.drop(tmp_path / "lesson.lab")
    user.told("Opened")
    user.press("b")
    user.told("another kind of processor")
    user.settle()
    assert user.tab.steps == 175 and user.digest() == digests[175]
    user.press(Qt.Key.Key_Space)
    user.told("this is a new run")
    user.use_menu("Export", "Copy as Python")
    user.told("may give another run")
    user.until(lambda: user.tab.transport.forks.forks)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_random_user_who_pastes_opens_quits_and_is_killed_can_reach_all_that_it_made():
    outcome = lost_work(seed=1, launches=4, actions=10)
    assert outcome["lost"] == [] and outcome["made"] > 10 and outcome["kills"] > 0
