import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication
from user import CTRL

from lab.engines.merge.rules import starters
from lab.formats.physics import format_physics


def test_clicking_a_bird_explains_it_and_follow_keeps_it_in_the_middle(user):
    canvas = user.paused_on("flock").canvas
    user.click(canvas, QPointF(*canvas.frame.camera.to_image(user.state()["birds"][7, :2])))
    user.until(lambda: canvas.frame.watched)
    assert (canvas.frame.watched.number, len(canvas.frame.watched.neighbours)) == (7, 5)
    user.click(canvas.follow)
    user.press(Qt.Key.Key_Space, times=9)
    user.settle()
    assert canvas.frame.watched.place == pytest.approx([canvas.width() / 2, canvas.height() / 2])


def test_zoom_pan_and_fit_work_while_paused(user):
    canvas = user.paused_on("flock").canvas
    fitted = canvas.frame.camera
    user.press("]", times=2)
    grabbed = canvas.to_world(QPointF(300, 200))
    user.drag(canvas, (300, 200), (340, 230))
    user.settle()
    assert canvas.frame.camera.scale == pytest.approx(fitted.scale * 1.96)
    assert canvas.frame.camera.to_world(340, 230) == pytest.approx(grabbed)
    user.press("f")
    user.until(lambda: canvas.frame.camera.scale < fitted.scale)
    assert canvas.area.adjusted(-1, -1, 1, 1).contains(canvas.on_screen(*canvas.frame.bounds))
    user.press("f")
    user.until(lambda: canvas.frame.camera == fitted)
    assert canvas.on_screen(*canvas.frame.bounds).adjusted(-1, -1, 1, 1).contains(canvas.area)


def test_the_mouse_is_a_hawk_and_draws_and_erases_walls(user):
    tab = user.paused_on("flock")
    canvas = tab.canvas
    user.click(canvas.tool_buttons["hawk"])
    user.qtbot.mouseMove(canvas.viewport(), QPoint(400, 200))
    pointer = user.state()["pointer"]
    assert pointer[:2] == pytest.approx(canvas.to_world(QPointF(400, 200))) and pointer[3] == -1
    user.qtbot.mouseMove(tab.sidebar, QPoint(20, 20))
    assert user.state()["pointer"][3] == 0
    user.click(canvas.tool_buttons["wall"])
    user.drag(canvas, (400, 100), (450, 150), (500, 300))
    assert len(user.state()["walls"]) == 3
    user.click(canvas.tool_buttons["erase"])
    user.click(canvas, QPointF(500, 300))
    assert len(user.state()["walls"]) == 2


def test_a_dropped_map_opens_and_a_bad_one_changes_nothing(user, square_map):
    user.visit("flock")
    user.drop(square_map)
    user.until(lambda: user.tab.control.setup.source)
    user.click(user.tab.transport.play)
    digest = user.digest()
    square_map.write_text(square_map.read_text().replace("50 0", "fifty"))
    user.will_choose_file(square_map)
    user.press("o", CTRL)
    assert "line 9" in user.message()
    assert user.digest() == digest and len(user.state()["points"]) == 5


@pytest.fixture
def panes(user):
    return user.paused_on("multiverse", panes=6, size=30, screening=False).canvas


def test_clicking_favourites_and_breed_fills_the_other_panes(user, panes):
    user.click(panes.breed)
    assert "Click the universes you like" in user.message()
    before = user.state()["genes"]
    for pane in (1, 4, 5, 4):
        user.click(panes, panes.tile(pane).center())
    user.click(panes.breed)
    assert (user.state()["genes"] == before).all(axis=1).tolist() == [False, True, False, False, False, True]


def test_breeding_by_keyboard(user, panes):
    user.press(Qt.Key.Key_Right, times=3)
    user.press("p")
    user.press("b", CTRL)
    assert user.state()["parents"][0].tolist() == [2, -1]


@pytest.mark.parametrize(
    ("entry", "clicks", "changed"),
    [
        ("Kill universe", [], [1]),
        ("Big bang", [], [1]),
        ("Mutate single", [], [1]),
        ("Mutate across", [], [0, 2, 3, 4, 5]),
        ("Crossover", [0, 3, 4], [3, 4]),
        ("Copy pane", [2, 5], [2, 5]),
        ("Reset", [], [0, 1, 2, 3, 4, 5]),
        ("Single step", [], [0, 1, 2, 3, 4, 5]),
    ],
)
def test_the_context_menu_has_the_books_operations(user, panes, entry, clicks, changed):
    before = user.state()["physics.cells"]
    user.right_click(panes, panes.tile(1).center(), entry)
    for pane in clicks:
        user.click(panes, panes.tile(pane).center())
    user.settle()
    assert np.flatnonzero((user.state()["physics.cells"] != before).any(axis=(1, 2, 3))).tolist() == changed
    user.right_click(panes, panes.tile(1).center(), "Deselect")
    assert panes.mode is None


def test_rules_save_load_copy_and_paste(user, panes, tmp_path):
    user.will_choose_file(tmp_path / "mine")
    user.right_click(panes, panes.tile(0).center(), "Save physics")
    assert (tmp_path / "mine.txt").read_text() == starters()["purple"].rule.text + "\n"
    user.will_choose_file(tmp_path / "mine.txt")
    user.right_click(panes, panes.tile(4).center(), "Load physics")
    user.right_click(panes, panes.tile(1).center(), "Copy rule")
    user.right_click(panes, panes.tile(5).center(), "Paste rule")
    assert [format_physics(rule) for rule in user.state()["genes"][4:]] == [
        starters()[n].rule.text for n in ("purple", "red")
    ]


@pytest.mark.parametrize(("text", "message", "changes"), [("[1, 2]", "has 2", False), (str([3] * 16), "Clamped", True)])
def test_a_pasted_rule_is_checked(user, panes, text, message, changes):
    before = user.digest()
    QApplication.clipboard().setText(text)
    user.press("v", CTRL)
    assert message in user.message()
    assert (user.digest() != before) == changes


def test_run_singular_opens_its_own_window_and_pauses_the_panes(user, desk, panes):
    user.click(user.tab.transport.play)
    user.right_click(panes, panes.tile(0).center(), "Run singular")
    _, window = desk.windows
    user.until(lambda: window.current.steps > 0)
    assert window.current.control.setup.settings.rule == starters()["purple"].rule.text and not user.tab.control.playing
    window.close()
    assert user.tab.control.playing
