"""Large text, forks that fill their room, and a window that says what it is doing."""

import threading

import numpy as np
import pytest
from helpers import ROOT
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFileDialog, QLabel, QMenu, QToolButton
from user import CTRL, place_of

from lab.engines.foraging.ground import WALL
from lab.runs.setup import Setup
from lab.views.stage.canvas import make_canvas
from lab.views.tabs.close_up import WIDTH, CloseUp
from lab.views.widgets.controls import NameLabel
from lab.views.widgets.preferences import preferences
from lab.views.widgets.theme import theme


def test_ctrl_plus_sizes_text_and_marks_up_to_three_times_and_leaves_the_speed(user):
    tab = user.paused_on("flock")

    def sizes():
        user.settle()
        return np.array(
            [tab.transport.counter.font().pointSizeF(), tab.transport.play.iconSize().width(), tab.canvas.density]
        )

    before, rate = sizes(), tab.transport.rate
    user.press(Qt.Key.Key_Plus, CTRL, times=9)
    assert sizes() / before == pytest.approx(3) and tab.sidebar.isHidden() and tab.canvas.font() == theme.plain_font
    user.press(Qt.Key.Key_Minus, CTRL)
    assert sizes() / before == pytest.approx(2.5) and preferences().text_size == 2.5
    user.press(Qt.Key.Key_0, CTRL)
    assert sizes() == pytest.approx(before) and tab.sidebar.isVisible() and tab.transport.rate == rate


def test_with_large_text_compare_puts_its_side_panel_away_too(user):
    compare = user.window.show_compare(lambda tab: tab.use(lambda: tab.plan))
    user.press(Qt.Key.Key_Plus, CTRL, times=3)
    assert compare.sidebar.isHidden() and compare.board.note.isHidden()
    user.press(Qt.Key.Key_0, CTRL)
    assert compare.sidebar.isVisible() and compare.board.note.isVisible()


def test_with_large_text_the_gardens_scores_are_shortened_but_never_cut(user, monkeypatch):
    def write(painter, box, text, *_):
        spare[text] = box.width() - painter.fontMetrics().horizontalAdvance(text)

    spare, tab = {}, user.visit("garden")
    user.press(Qt.Key.Key_Plus, CTRL, times=3)
    user.until(lambda: tab.steps > 1)
    monkeypatch.setattr("lab.views.tabs.plant.garden.write", write)
    tab.canvas.grab()
    scores = [room for text, room in spare.items() if not text[:1].isalpha()]
    assert scores and min(scores) >= 0


def test_a_tab_that_was_hidden_or_not_yet_built_takes_up_the_theme_when_it_is_shown(user):
    def look(tab):
        user.settle()
        keep = tab.sidebar.keep
        assert tab.banner.text.font().pointSizeF() == keep.font().pointSizeF()
        return keep.font().pointSizeF(), tab.sidebar.width(), keep.grab().toImage(), tab.canvas.density

    hidden = user.paused_on("flock")
    before = look(hidden)
    shown = user.paused_on("elementary")
    user.press(Qt.Key.Key_T, CTRL)
    user.press(Qt.Key.Key_Plus, CTRL, times=2)
    after = look(shown)
    assert all(old != new for old, new in zip(before, after, strict=True))
    assert user.window.tabs.tabBar().font().pointSizeF() == after[0] == 1.5 * before[0]
    assert hidden.sidebar.width() == before[1]
    assert look(user.visit("flock")) == look(user.paused_on("foraging")) == after


def test_every_control_of_a_window_and_its_dialogs_is_styled(user):
    user.visit("flock")
    user.window.lectern.present_shipped("emergence")
    user.until(lambda: user.window.lectern.presenter.slide)
    user.window.show_earlier_work()
    controls = [each for kind in (QToolButton, QLabel, QMenu) for each in user.window.findChildren(kind)]
    assert [each for each in controls if not each.style().inherits("QStyleSheetStyle")] == []


def test_clicks_land_where_they_look_under_large_text(user):
    tab = user.paused_on("foraging", scene="open", mode="aco")
    canvas = tab.canvas
    user.press(Qt.Key.Key_Equal, CTRL, times=2)
    user.press(Qt.Key.Key_Space, times=3)
    user.settle()
    spot = QPointF(*canvas.frame.camera.to_image(np.array([[14.5, 8.5]]))[0])
    user.click(canvas, spot)
    user.until(lambda: canvas.frame.square == (8, 14))
    user.click(canvas.tool.buttons["wall"])
    user.click(canvas, spot)
    assert np.argwhere(user.state()["ground"] == WALL).tolist() == [[8, 14]]
    user.settle()
    assert canvas.grab().toImage().pixel(spot.toPoint() + QPoint(1, 1)) & 0xFFFFFF != theme.palette.field
    view = tab.plot.second.view
    (chart,) = view.charts
    user.qtbot.mouseMove(view.viewport(), (1.5 * place_of(chart, chart.chart.marks[-1], 2)).toPoint())
    user.until(lambda: "loads: 60" in view.readout.text())


def test_esc_leaves_full_screen(user):
    user.visit("flock")
    user.press(Qt.Key.Key_F11)
    assert user.window.isFullScreen()
    user.press(Qt.Key.Key_Escape)
    assert not user.window.isFullScreen()


@pytest.mark.parametrize(
    ("engine", "settings", "least"),
    [("life", {"soup": 200, "soup_rows": 90, "torus": True}, 0.95), ("plant", {}, 0.65)],
)
def test_a_fork_fills_its_room(user, engine, settings, least):
    tab = user.paused_on(engine, **settings)

    def filled():
        user.settle()
        frame = tab.canvas.frame
        world = (0, 0, 200, 90) if engine == "life" else frame.bounds
        sides = np.array(world[2:]) * frame.camera.scale / frame.image.shape[::-1]
        return np.minimum(sides, 1).prod()

    user.press("k", CTRL)
    user.until(lambda: tab.stage.forked)
    assert filled() > least
    if engine != "plant":
        user.press("f")
        assert filled() < 0.75


def test_a_fork_of_ants_shows_the_whole_ground(user):
    tab = user.paused_on("foraging", scene="bridge", ants=10)
    user.press("k", CTRL)
    user.until(lambda: tab.stage.forked)
    user.settle()
    frame = tab.canvas.frame
    corners = frame.camera.to_image(np.array([[0, 0], [21, 11]]))
    assert (corners >= 0).all() and (corners <= frame.image.shape[::-1]).all()


@pytest.mark.parametrize("width", [400, 560, 730, 1200])
def test_a_close_up_leaves_a_creature_in_the_middle_in_view_and_stays_on_its_side(desk, width):
    canvas = make_canvas("foraging")
    canvas.resize(width, 600)
    picture = QImage(width, 600, QImage.Format.Format_RGB32)
    painter = QPainter(picture)
    close_up, edges = CloseUp(), set()
    for wobble in (-5, 0, 5):
        with close_up.drawing(canvas, painter, QPointF(width / 2 + wobble, 100)):
            edges.add(painter.transform().map(QPointF(WIDTH, 0)).x())
    painter.end()
    canvas.deleteLater()
    assert len(edges) == 1 and width / 3 < edges.pop() < width / 2 - 25


def test_a_minimised_window_rests(user):
    user.visit("flock")
    user.window.showMinimized()
    steps = user.ask(lambda run: run.steps)
    user.qtbot.wait(150)
    assert user.ask(lambda run: run.steps) == steps
    user.window.showNormal()
    user.until(lambda: user.tab.steps > steps + 2)


def test_a_tab_says_that_it_is_loading_or_replaying(user):
    tab = user.paused_on("flock", boids=2000)
    go_on = threading.Event()
    tab.control.begin(lambda _: go_on.wait(10) and Setup.checked("flock", settings={"boids": 2000}))
    user.until(tab.loading.isVisible)
    go_on.set()
    user.until(tab.loading.isHidden)

    def forget_the_way(session):
        timeline = session.run.timeline
        timeline.end = 10**6
        session.seek(10**6)

    tab.control.do(forget_the_way)
    user.until(lambda: tab.replaying.isVisible() and "Replaying to step 1,000,000" in tab.replaying.text.text())
    tab.control.go_to(0)
    user.until(tab.replaying.isHidden)


def test_the_file_dialogs_arrows_are_light_in_the_dark_theme(user):
    brightest = []

    def look(dialog):
        picture = dialog.findChild(QToolButton, "toParentButton").icon().pixmap(16).toImage()
        brightest.append(max(picture.pixelColor(x, 8).lightness() for x in range(16)))
        dialog.selectFile(str(ROOT / "docs/tour.ipynb"))

    user.will_answer(QFileDialog, look)
    user.use_menu("File", "Open…")
    assert brightest[0] > 200


def test_an_automatic_population_shows_its_number(user):
    editors = user.paused_on("train", optimizer="pso").sidebar.form.editors
    assert editors["population"].box.text() == "30 (automatic)"


def test_a_maps_name_is_whole_under_large_text_and_a_long_one_keeps_both_ends(user, square_map):
    tab = user.visit("tsp")
    user.press(Qt.Key.Key_Plus, CTRL, times=2)
    name = tab.findChild(NameLabel)
    user.drop(square_map)
    user.until(lambda: name.shown_text.strip() == "square.tsp")
    user.drop(square_map.rename(square_map.with_name(f"four {'very ' * 20}near places.tsp")))
    user.until(lambda: "four" in name.shown_text)
    assert name.shown_text.endswith(".tsp") and name.fontMetrics().horizontalAdvance(name.shown_text) <= name.width()
