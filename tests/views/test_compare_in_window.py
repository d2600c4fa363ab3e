import csv
import shutil
import threading
from itertools import count
from time import monotonic
from xml.etree import ElementTree

import PIL.Image
import pytest
from helpers import ROOT
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox, QScrollArea, QTextBrowser
from user import CTRL, User, keyed

from lab.core.pauses import with_pauses
from lab.core.threads import CORES
from lab.studies.plan import read_plan, shipped_studies
from lab.studies.store import open_store
from lab.studies.trial import Outcome
from lab.views.shell.experiments import chapters, search, topics
from lab.views.stage.export.dialog import FigureDialog

SMALL = """
engine = "optimize"
seeds = 6
steps = 5
settings = { optimizer = "pso" }
vary = { inertia = [0.2, 0.8], own_pull = [1, 2] }
"""


def shown(user, runs):
    tab = user.window.compare
    user.until(lambda: tab.sheet and tab.sheet.done == runs == tab.study.size and not tab.running)
    return tab


def opened(user, path, text):
    path.write_text(text)
    user.drop(path)
    tab = user.window.compare
    user.until(lambda: tab.file == path and tab.sheet)
    return tab


def turn(user, title):
    board = user.window.compare.board
    before, pages = user.window.compare.sheet, board.pages
    user.click(pages, pages.tabRect([pages.tabText(index) for index in range(pages.count())].index(title)).center())
    user.until(lambda: user.window.compare.sheet is not before)


def test_the_tab_opens_on_a_live_study_whose_runs_replay(user):
    bar = user.window.tabs.tabBar()
    user.click(bar, bar.tabRect(bar.count() - 1).center())
    tab = shown(user, 50)
    assert "All beat random search" in tab.board.words.text() and len(tab.board.ranking.texts.rows) == 5
    turn(user, "Boxes")
    user.until(lambda: len(keyed(tab.board.picture.charts[0])) == 50)
    (case, seed), place = keyed(tab.board.picture.charts[0])[3]
    user.click(tab.board.picture, place)
    user.until(lambda: user.window.current_engine == "optimize")
    user.told("exactly as in the study")
    assert (user.tab.control.setup.seed, user.tab.control.setup.settings) == (seed, case.setup.settings)
    end = user.tab.steps
    user.click(user.tab.banner.offer_button)
    user.until(lambda: 0 < user.tab.steps < end and user.tab.control.playing)


def test_a_tabs_set_up_is_carried_over_edited_run_and_kept(user, desk, qtbot):
    user.paused_on("flock", boids=40)
    user.click(user.window.compare_button)
    user.until(lambda: user.window.compare and user.window.compare.sheet)
    tab = user.window.compare
    assert tab.plan.settings == {"boids": 40} and not tab.running
    user.type(tab.sidebar.factors["alignment"].box, "0, 7")
    user.until(lambda: "from 0 to 1" in tab.banner.text.text())
    assert tab.sidebar.factors["alignment"].box.text() == tab.plan.vary["alignment"], "it shows what would run"
    assert [tab.board.pages.tabText(index) for index in range(5)] == ["Curves", "Boxes", "Map", "Runs", ""]
    user.type(tab.sidebar.factors["alignment"].box, "0, 0.5")
    user.until(lambda: tab.study.size == 20)
    user.type(tab.sidebar.seeds, "3")
    user.click(tab.play)
    assert "Alignment 0.5 has the highest" in shown(user, 6).board.words.text()
    user.press("z", CTRL)
    user.until(lambda: tab.sheet and (tab.sheet.done, tab.study.size, tab.play.text()) == (6, 20, "Go on"))

    user.window.close()
    later = User.launch(qtbot, desk)
    later.until(lambda: later.window.compare.sheet)
    assert (later.window.compare.sheet.done, later.window.compare.plan) == (6, tab.plan)


def test_a_study_is_opened_mapped_exported_and_saved(user, tmp_path):
    tab = opened(user, tmp_path / "small.toml", SMALL)
    user.press(Qt.Key.Key_Return)
    shown(user, 24)
    assert tab.board.page == "Map" and len(keyed(tab.board.picture.charts[0])) == 4
    for entry, name in (("Report", "a.html"), ("Rows", "a.csv"), ("Plot", "a.svg"), ("Plot", "a.png")):
        if entry == "Plot":
            user.will_answer(FigureDialog, lambda dialog, name=name: dialog.kind.choose(name[1:]))
        user.will_choose_file(tmp_path / name)
        user.use_menu("Export", entry)
        user.until((tmp_path / name).exists)
    assert len(list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))) == 24
    assert "PSO inertia" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert PIL.Image.open(tmp_path / "a.png").size == (1889, 1181)
    turn(user, "Runs")
    user.until(lambda: len(tab.board.runs.texts.rows) == 24)
    header = tab.board.runs.horizontalHeader()
    user.click(header.viewport(), QPointF(header.sectionViewportPosition(3) + 20, 8))
    user.until(lambda: (scores := [float(row[3]) for row in tab.board.runs.texts.rows]) == sorted(scores))

    user.click(tab.sidebar.factors["own_pull"].heading.remove)
    user.until(lambda: tab.sheet and tab.study.size == 12)
    assert tab.sheet.done == 12, "the runs with the usual pull are the same runs"
    (tmp_path / "small.toml").unlink()
    user.will_choose_file(tmp_path / "copy.toml")
    user.use_menu("File", "Save as")
    user.until(lambda: tab.file == tmp_path / "copy.toml")
    assert read_plan(tab.file) == tab.plan and (tmp_path / "copy.runs").exists()


def test_a_function_in_a_study_runs_only_when_the_user_agrees(user, tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\ncost = sum")
    tab = opened(user, tmp_path / "a.toml", 'engine = "optimize"\ninput = "mine.py:cost"\nseeds = 1\nsteps = 1')
    asked = []
    user.will_answer(QMessageBox, lambda box: asked.append(box.text()))
    user.click(tab.play)
    user.until(lambda: asked)
    assert "mine.py:cost" in asked[0] and not tab.running and not (tmp_path / "ran").exists()
    user.will_answer(QMessageBox, lambda box: user.click(next(b for b in box.buttons() if b.text() == "Run it")))
    user.click(tab.play)
    shown(user, 1)
    assert (tmp_path / "ran").exists()


def test_an_edit_that_is_refused_on_pressing_run_runs_nothing_and_quick_edits_add_up(user, tmp_path):
    tab = opened(user, tmp_path / "small.toml", SMALL)
    box = tab.sidebar.factors["inertia"].box
    box.setFocus()
    user.qtbot.keyClicks(box, ", 99")
    user.click(tab.play)
    user.until(tab.banner.isVisible)
    # No event is handled between these, so the first is still being checked.
    tab.sidebar.baseline.click()
    tab.sidebar.seeds.stepUp()
    user.until(lambda: tab.sheet and tab.plan.seeds == 7)
    assert tab.plan.baseline and tab.sheet.done == 0 and not tab.running


def test_a_half_typed_setting_is_not_carried_into_the_next_study(user, tmp_path):
    tab = opened(user, tmp_path / "small.toml", SMALL)
    box = tab.sidebar.form.editors["population"].box
    box.setFocus()
    user.press("a", CTRL)
    user.qtbot.keyClicks(box, "17")
    opened(user, tmp_path / "flock.toml", 'engine = "flock"\nseeds = 1\nsteps = 1')
    assert tab.plan.engine == "flock" and not tab.plan.settings


def test_failed_runs_are_counted_and_can_be_tried_again(user, tmp_path):
    tab = opened(user, tmp_path / "small.toml", SMALL)
    with open_store(tab.store) as store:
        store.add((key, seed, Outcome.failure("No memory")) for key in tab.study.keys for seed in range(6))
    turn(user, "Boxes")
    user.until(lambda: tab.status.text() == "0 of 24 runs; 24 failed")
    assert tab.play.text() == "Try again" and "No memory" in tab.board.words.text()


def test_every_shipped_study_fits_the_window(user, tmp_path):
    for name, plan in shipped_studies().items():
        tab = opened(user, tmp_path / f"{name}.toml", plan.as_toml())
        scroll = tab.sidebar.findChild(QScrollArea)
        assert tab.sidebar.preset.currentData() == name and scroll.widget().width() <= scroll.viewport().width()
        assert user.window.minimumSizeHint().width() <= 1024 and user.window.minimumSizeHint().height() <= 540


def test_each_chapter_has_topics_that_exist():
    contents = [keys for book in chapters().values() for keys in book.values()]
    assert len(contents) == 14 and {key for keys in contents for key in keys} <= set(topics())
    assert search("sural")[0].title.startswith("Süral") and search("heaton species") and not search("zebra")
    assert not any(topic.kind == "garden" for topic in search("ant"))


def test_the_experiments_menu_opens_a_chapters_preset_and_searches(user):
    user.use_menu("Experiments", "7")
    user.pick_from_menu(QApplication.activePopupWidget(), "The double bridge")
    user.until(lambda: user.tab.control.setup.engine == "foraging" and user.tab.steps > 0)
    assert user.tab.sidebar.preset.currentData() == "bridge"
    user.pick_from_menu(user.window.menuBar(), "Experiments")
    menu = QApplication.activePopupWidget()
    user.qtbot.keyClicks(menu, "glider gun")
    user.qtbot.keyClick(menu.box, Qt.Key.Key_Return)
    user.until(lambda: user.tab.control.setup.engine == "life")
    assert user.tab.sidebar.preset.currentData() == "gun" and not menu.isVisible()


@pytest.mark.parametrize(("entry", "words"), [("About", "GeoNames"), ("Glossary", "Phenotype"), ("Keys", "Ctrl+M")])
def test_the_help_pages_open(user, entry, words):
    user.use_menu("Help", entry)
    assert words in user.window.findChild(QDialog).findChild(QTextBrowser).toPlainText()


@pytest.mark.parametrize("is_autosave", [False, True])
def test_a_study_of_the_first_release_that_named_no_optimiser_shows_its_runs(user, tmp_path, is_autosave):
    folder = user.window.workspace.folder if is_autosave else tmp_path
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in ("toml", "runs"):
        shutil.copy(ROOT / f"tests/stored/format-1-defaults/sizes.{suffix}", folder / f"compare.{suffix}")
    if is_autosave:
        user.window.show_compare(lambda tab: None)
    else:
        user.drop(folder / "compare.toml")
    assert shown(user, 6).plan.settings == {"optimizer": "cma"}


@pytest.mark.parametrize("leave", ["close", "edit", "refused edit"])
def test_a_long_ranking_ends_once_nobody_wants_it(user, tmp_path, monkeypatch, leave):
    def endless(*_):
        has_begun.set()
        given_up_at = monotonic() + 20
        next(each for each in with_pauses(count()) if monotonic() > given_up_at)
        ran_on.set()

    has_begun, ran_on = threading.Event(), threading.Event()
    tab = opened(user, tmp_path / "small.toml", SMALL)
    with monkeypatch.context() as patch:
        patch.setattr("lab.views.tabs.compare.tab.make_sheet", endless)
        tab.board.wish_changed.emit()
        user.until(has_begun.is_set)
    before = tab.sheet
    if leave == "close":
        user.window.close()
    else:
        tab.sidebar.edited.emit({"seeds": 7} if leave == "edit" else {"vary": {"nothing": [1]}})
        user.until(lambda: tab.sheet and tab.sheet is not before)
    assert not ran_on.is_set()


@pytest.mark.parametrize(("box", "text"), [("own_pull", "3, 1.5"), ("target", "12.5"), ("amount", "123")])
def test_typing_goes_on_while_the_last_edit_is_checked(user, tmp_path, box, text):
    tab, slow_check = opened(user, tmp_path / "small.toml", SMALL), threading.Event()
    box = tab.sidebar.factors[box].box if box in tab.sidebar.factors else getattr(tab.sidebar, box)
    tab.jobs.add(lambda: slow_check.wait(60) and None)
    user.type(tab.sidebar.seeds, "2")
    user.until(tab.loading.isVisible)
    box.setFocus()
    user.press("a", CTRL)
    user.qtbot.keyClicks(box, text[:2])
    slow_check.set()
    user.until(lambda: tab.study.size == 8 and not tab.loading.isVisible())
    user.qtbot.keyClicks(box, text[2:])
    assert box.text() == text


def test_an_edit_does_not_undo_one_that_is_still_being_checked(user, tmp_path):
    tab, slow_check = opened(user, tmp_path / "small.toml", SMALL), threading.Event()
    tab.jobs.add(lambda: slow_check.wait(60) and None)
    user.type(tab.sidebar.factors["inertia"].box, "0.1, 0.2, 0.3")
    user.type(tab.sidebar.factors["own_pull"].box, "3")
    slow_check.set()
    user.until(lambda: tab.study.varied["own_pull"] == [3])
    assert tab.study.varied["inertia"] == [0.1, 0.2, 0.3]


def test_more_workers_than_the_window_could_bear_are_refused(user, tmp_path):
    tab = opened(user, tmp_path / "small.toml", SMALL)
    user.type(tab.sidebar.workers, str(2 * CORES + 1))
    assert "must be" in tab.banner.text.text() and tab.sidebar.place() == {"workers": CORES}
