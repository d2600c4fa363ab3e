import threading
from types import SimpleNamespace

import pytest
from plain_life import cells_of
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid
from user import CTRL

import lab
from lab.core.machine import kernels
from lab.engines.life import census
from lab.views.tabs.elementary.gallery import RuleGallery
from lab.views.tabs.life.library import LibraryDialog
from lab.views.tabs.life.notes import NotesDialog
from lab.views.tabs.life.search import SearchDialog


def cells(user):
    return set(user.ask(lambda run: cells_of(run.engine)))


def at(canvas, x, y):
    point = canvas.on_screen(x, y, 1, 1).center().toPoint()
    return point.x(), point.y()


@pytest.fixture
def life(user):
    return user.paused_on("life", soup=0).canvas


def test_draw_select_turn_move_copy_undo_and_reset(user, life):
    user.press("d")
    user.drag(life, at(life, 0, 0), at(life, 1, 0), at(life, 4, 0))
    user.click(life.tool_buttons["erase"])
    user.click(life, QPointF(*at(life, 1, 0)))
    assert cells(user) == {(0, 0), (2, 0), (3, 0), (4, 0)}
    user.press("s")
    user.drag(life, at(life, 0, 0), at(life, 4, 0))
    user.click(life.bar.buttons["clockwise"])
    user.drag(life, at(life, 2, 0), at(life, 5, 1))
    drawn = {(5, -1), (5, 1), (5, 2), (5, 3)}
    assert cells(user) == drawn
    user.press("x", CTRL)
    user.told("Copied")
    assert QApplication.clipboard().text() == "x = 1, y = 5, rule = B3/S23\no2$o$o$o!\n" and not cells(user)
    user.press("z", CTRL)
    user.press(Qt.Key.Key_Space, times=3)
    assert cells(user) != drawn
    user.press("r", CTRL)
    assert cells(user) == drawn


def test_the_clipboard_gives_stamps_rules_and_errors(user, life):
    def paste(text):
        QApplication.clipboard().setText(text)
        user.press("v", CTRL)

    paste("x = 3, y = 2\n3o$o!")
    user.press("y")
    user.click(life, QPointF(*at(life, 1, 1)))
    assert cells(user) == {(0, 0), (0, 1), (1, 1), (2, 1)}
    user.settle()
    paste("x = 2, y = 4, rule = Seeds\nbo$o$o$bo!")
    user.told("made for B2/S")
    user.click(life.bar.buttons["alone"])
    user.until(lambda: str(life.frame.rule) == "B2/S" and life.frame.population == 4)
    paste("highlife")
    user.until(lambda: str(life.frame.rule) == "B36/S23")
    paste("x = 1, y = 1, rule = B9/S\nA!")
    user.told("line 1: The rule 'B9/S' cannot be run")
    paste("@RULE Idle\n@TABLE\nn_states:5\nneighborhood:Moore\nsymmetries:none")
    user.until(lambda: (str(life.frame.rule), life.states.count()) == ("Idle", 4))


def test_the_library_closes_without_waiting_for_a_slow_picture(user, life, monkeypatch):
    begun, may_end, ended = threading.Event(), threading.Event(), []

    def slowly(entry, density):
        begun.set()
        ended.append(may_end.wait(20))
        return entry, None

    monkeypatch.setattr("lab.views.tabs.life.library._previewed", slowly)
    user.click(life.controls.library)
    dialog = life.findChild(LibraryDialog)
    jobs = dialog._jobs
    user.until(begun.is_set)
    user.click(dialog.run)
    user.until(lambda: life.frame.population == 5 and not isValid(dialog))
    may_end.set()
    user.until(lambda: not isValid(jobs))
    assert ended == [True]


def test_the_library_identify_and_going_to_a_generation(user, life):
    user.click(life.controls.library)
    dialog = life.findChild(LibraryDialog)
    user.qtbot.keyClicks(dialog.search, "r-pent")
    user.click(dialog.run)
    user.until(lambda: life.frame.population == 5)
    user.click(life.controls.identify)
    user.until(lambda: "settles at generation 1,103 with 116 cells" in life.controls.verdict.text())
    user.click(life.controls.go)
    user.until(lambda: (life.frame.generation, life.frame.population) == (1103, 116))
    user.window.activateWindow()
    user.until(user.window.isActiveWindow)
    user.type(life.controls.generation, "2^70")
    user.until(lambda: life.frame.generation == 2**70)
    user.type(life.controls.generation, "100")
    user.until(lambda: (life.frame.generation, life.frame.population) == (100, 121))


def test_on_a_first_launch_identify_waits_for_its_kernels_on_the_workers_thread(user, life, monkeypatch):
    user.press("d")
    user.drag(life, at(life, 0, 0), at(life, 2, 0))
    user.settle()
    waiters = set()
    supplier = SimpleNamespace(is_compiling=lambda _: True, wait_for=lambda _: waiters.add(threading.current_thread()))
    monkeypatch.setattr(kernels, "SUPPLIERS", [supplier])
    for kernel in kernels.kernels_of(census.__name__):
        monkeypatch.setattr(kernel, "_compiled", None)
    user.click(life.controls.identify)
    user.until(lambda: "period 2" in life.controls.verdict.text())
    assert waiters and threading.main_thread() not in waiters


def test_escape_ends_a_long_journey_and_strides_go_both_ways(user):
    life = user.paused_on("life", soup=200, rule="/2/3", torus=True, stride=3).canvas
    user.type(life.controls.generation, "1e15")
    user.until(lambda: life.frame.generation)
    user.press(Qt.Key.Key_Escape)
    reached = user.ask(lambda run: run.steps)
    user.press(Qt.Key.Key_Space, times=2)
    assert user.ask(lambda run: run.steps) == reached + 16
    user.press("b")
    assert user.ask(lambda run: run.steps) == reached + 8
    stride = user.tab.sidebar.form.editors["stride"].box
    user.type(stride, "60")
    user.press(Qt.Key.Key_Return)
    user.until(lambda: life.frame.generation > reached + 100)
    user.type(stride, "1")
    user.until(lambda: life.frame.stride == 1)


def test_a_dropped_pattern_opens_saves_and_gives_way_to_a_preset(user, life, tmp_path):
    (tmp_path / "row.cells").write_text("OOO")
    user.drop(tmp_path / "row.cells")
    user.until(lambda: life.frame.population == 3)
    user.will_choose_file(tmp_path / "out.rle")
    life.controls.save.menu().popup(life.mapToGlobal(life.rect().center()))
    user.pick_from_menu(life.controls.save.menu(), "Pattern as RLE")
    user.told("Saved out.rle")
    assert (tmp_path / "out.rle").read_text().endswith("rule = B3/S23\n3o!\n")
    user.choose(user.tab.sidebar.preset, "blom")
    user.until(lambda: life.frame.population == 13)


def test_on_a_first_launch_the_rules_gallery_does_not_wait_for_the_compiler(user, monkeypatch):
    canvas = user.paused_on("elementary").canvas
    monkeypatch.setattr(kernels, "SUPPLIERS", [SimpleNamespace(is_compiling=lambda _: True)])
    user.click(canvas.gallery)
    assert not canvas.findChild(RuleGallery)
    user.told("still being compiled")


def test_tiles_gallery_pencil_flip_and_parents(user):
    tab = user.paused_on("elementary", width=21, rows=10)
    canvas = tab.canvas

    def cell(row, column):
        camera = canvas.camera()
        return QPointF(column + 0.5 - camera.left, row + 0.5 - camera.top) * camera.scale

    user.qtbot.mouseMove(canvas.viewport(), cell(1, 9).toPoint())
    user.until(lambda: [tile.explains for tile in canvas.tiles] == [case == 0b001 for case in range(8)])
    user.click(canvas.tiles[6])
    user.until(lambda: tab.control.setup.settings.rule == 94)
    user.click(canvas.pencil)
    user.drag(canvas, *(cell(4, column).toPoint().toTuple() for column in (2, 4)))
    user.until(lambda: canvas.frame.first.nonzero()[0].tolist() == [2, 3, 4, 10])
    user.click(canvas.flipper)
    user.click(canvas, cell(3, 17))
    user.until(lambda: (tab.control.setup.settings.flip, tab.control.setup.settings.flip_at) == (True, 7))
    user.until(lambda: tab.steps >= 9 and not tab.control.playing)
    user.click(canvas.gallery)
    gallery = canvas.findChild(RuleGallery)
    gallery.list.scrollToItem(item := gallery.list.item(110))
    user.click(gallery.list.viewport(), gallery.list.visualItemRect(item).center())
    assert gallery.message.text() == "Rule 110 is 124 mirrored, 137 with 0 and 1 swapped, 193 with both."
    user.click(gallery.use)
    user.until(lambda: tab.control.setup.settings.rule == 110)
    user.until(lambda: tab.steps >= 9 and not tab.control.playing)


def test_drawing_in_a_rules_own_states_and_reading_its_notes(user):
    life = user.paused_on("life", pattern="wire-xor").canvas
    assert life.states.isVisible() and life.states.itemText(2) == "3  copper"
    assert life.controls.notes.title.text().startswith("Exclusive or")
    life.states.setCurrentIndex(2)
    user.press("d")
    user.click(life, QPointF(*at(life, 25, 0)))
    assert user.ask(lambda run: run.engine.world.state_at(25, 0)) == 3
    user.qtbot.mouseMove(life.viewport(), QPointF(*at(life, 1, 0)).toPoint())
    user.press("c")
    user.until(lambda: life.states.state == 2)
    user.click(life.controls.notes.more)
    assert "Silverman's Wireworld" in life.controls.findChild(NotesDialog).text.toPlainText()


def test_a_stamp_and_a_selection_are_advanced_by_themselves(user, life):
    QApplication.clipboard().setText("xp2_7")
    user.press("v", CTRL)
    user.press("a")
    user.click(life, QPointF(*at(life, 0, 0)))
    assert cells(user) == {(-1, 0), (0, 0), (1, 0)}
    user.settle()
    user.press(Qt.Key.Key_Escape)
    user.press("a", CTRL)
    user.click(life.bar.buttons["advance"])
    user.until(lambda: life.selection == (0, -1, 1, 3))
    assert cells(user) == {(0, -1), (0, 0), (0, 1)}


def test_a_folder_is_browsed_and_a_pattern_is_added_to_the_library(user, life, tmp_path, monkeypatch):
    (tmp_path / "ships").mkdir()
    (tmp_path / "ships/one.rle").write_text("#CXRLE Gen=70\n#N Walker\n#O <b>Somebody</b>\nx = 3, y = 3\nbo$2bo$3o!")
    (tmp_path / "broken.rle").write_text("x = 1, y = 1\n?!")
    monkeypatch.setattr("lab.views.tabs.life.library.choose_folder", lambda *_: tmp_path)
    user.click(life.controls.library)
    dialog = life.findChild(LibraryDialog)
    user.click(dialog.browse)
    user.until(lambda: "has no meaning" in dialog.note.text() and dialog.list.item(1).text() == "Walker")
    assert dialog.list.item(0).text() == "broken\n(no picture)"
    user.qtbot.keyClicks(dialog.search, "somebody")
    user.click(dialog.run)
    user.until(lambda: life.frame.generation == 70)
    monkeypatch.setattr("lab.views.tabs.life.canvas.accepted", lambda _: True)
    life.controls.keeping.emit()
    user.told("Added Walker")
    user.click(life.controls.library)
    dialog = life.findChild(LibraryDialog)
    user.until(lambda: "<b>Somebody</b>" in dialog.credit.text())
    user.click(dialog.delete)
    assert not dialog.list.count()
    user.click(dialog.undo)
    user.click(dialog.stamp)
    assert life.stamp.cells.population() == 5


def test_a_soup_search_finds_objects_and_replays_their_soup(user, life, monkeypatch):
    monkeypatch.setattr("lab.views.tabs.life.search.CORES", 1)
    user.click(life.controls.search)
    dialog = life.findChild(SearchDialog)
    user.click(dialog.start)
    user.until(lambda: dialog.list.count() > 5)
    user.click(dialog.start)
    user.until(lambda: dialog.start.text() == "Search")
    seed = int(dialog.title.text().rpartition(" ")[2].replace(",", ""))
    user.click(dialog.replay)
    user.until(lambda: (user.tab.control.setup.seed, user.tab.control.setup.settings.soup) == (seed, 16))


def test_a_forum_post_is_stamped_on_life_or_run_by_itself(user):
    life = user.paused_on("life", soup=0).canvas
    user.press("d")
    user.click(life, QPointF(*at(life, -5, 0)))
    user.settle()
    post = "Code: Select all\nx = 5, y = 3, rule = LifeHistory\n5B$2.ACE$D!\n#C [[ ZOOM 12 ]] By me"
    QApplication.clipboard().setText(post)
    user.press("v", CTRL)
    user.told("only its live cells")
    assert life.bar.mapTo(user.tab, life.bar.rect().bottomLeft()).y() < user.tab.banner.y()
    user.click(life, QPointF(*at(life, 0, 0)))
    assert cells(user) == {(-5, 0), (0, 0), (1, 0), (2, 0)}
    user.click(life.bar.buttons["alone"])
    user.until(lambda: str(life.frame.rule) == "LifeHistory")
    assert life.controls.notes.opening.text() == "By me"


def test_a_pasted_table_and_its_pattern_both_arrive(user, life):
    table = "@RULE Idle\n@TABLE\nn_states:5\nneighborhood:Moore\nsymmetries:none\n@NAMES\n1 one\n"
    QApplication.clipboard().setText(f"{table}\nx = 2, y = 1, rule = Idle\nAD!")
    user.press("v", CTRL)
    user.until(lambda: (str(life.frame.rule), life.frame.population) == ("Idle", 2))


def test_a_drawing_comes_back_after_a_change_to_fewer_states(user):
    life = user.paused_on("life", soup=0, rule="WireWorld").canvas
    user.press("d")
    user.click(life, QPointF(*at(life, 0, 0)))
    life.states.setCurrentIndex(2)
    user.click(life, QPointF(*at(life, 2, 0)))
    QApplication.clipboard().setText("Life")
    user.press("v", CTRL)
    user.press(Qt.Key.Key_Space)
    assert not cells(user)
    user.press("r", CTRL)
    assert cells(user) == {(0, 0)}


def test_a_rule_table_is_explained_in_place_of_conways_rule(user, tmp_path):
    tab = user.paused_on("life")
    lab.start("life", preset="wireworld").write("pattern-out", wire := tmp_path / "wire.mcl")
    (own := tmp_path / "Still.rule").write_text(
        "@RULE Still\n@TABLE\nn_states:4\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,2\n"
    )
    (glider := tmp_path / "glider.rle").write_text("bo$2bo$3o!")
    for path, words in (wire, "copper"), (own, "first line that fits"), (glider, "Conway"):
        user.drop(path)
        user.until(lambda words=words: words in tab.sidebar.explanation.text())
        assert ("Conway" in tab.sidebar.explanation.text()) == (path is glider)


@pytest.mark.parametrize("notches", [0, 2])
def test_a_banner_leaves_the_status_line_clear(user, notches):
    tab = user.paused_on("life", soup=0)
    user.press(Qt.Key.Key_Plus, CTRL, times=notches)
    user.settle()
    tab.banner.hide()
    line = round(tab.canvas.density * (tab.canvas.fontMetrics().height() + 12))
    foot = QRect(0, tab.canvas.size().height() - line, tab.canvas.size().width(), line)
    before = tab.canvas.grab(foot).toImage()
    tab.banner.note("A long note. " * 9)
    assert tab.canvas.grab(foot).toImage() == before
