import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication
from user import CTRL, User, place_of

from benchmarks.gestures import turn_wheel
from lab.charts.chart import Axis, Chart, Dots, Line
from lab.engines import descriptors
from lab.engines.presets import presets
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.graphs.chart_view import ChartView, FullChart
from lab.views.stage.canvas import make_canvas


@pytest.mark.parametrize("name", descriptors())
def test_every_axis_on_offer_is_a_column_of_the_curves(desk, name):
    canvas, run = make_canvas(name), Run(Setup.checked(name))
    canvas.begin(run.setup)
    # A racer's columns are named like "ga.evaluations".
    assert canvas.plot.axes.keys() <= {column.rpartition(".")[2] for column in run.curves.names}
    canvas.deleteLater()


@pytest.fixture
def view(qtbot, desk):
    """Three methods, of which two lie on top of each other near zero."""
    steps = np.arange(11.0)
    lines = [Line(steps, 1000 * base**-steps, label=f"base {base}") for base in (1.1, 4, 8)]
    qtbot.addWidget(view := FullChart())
    view.resize(700, 400)
    view.show()
    view.display(Chart(Axis("days"), Axis("cost (€)"), lines))
    return view


def test_a_log_axis_parts_curves_that_lay_together(qtbot, view):
    def gap():
        return abs(np.subtract(*(place_of(chart, line, -1).y() for line in chart.chart.marks[1:])))

    (chart,) = view.charts
    assert gap() < 1
    qtbot.mouseMove(view.viewport(), QPoint(300, 200))
    qtbot.mouseClick(view.log_buttons[1], Qt.MouseButton.LeftButton)
    assert gap() > 50 and view.log_buttons[1].isChecked() and chart.as_shown().up.log
    assert view.readout.isHidden()
    qtbot.keyClick(view, "l")
    assert gap() < 1


def test_moving_dots_are_drawn_from_one_picture_however_long_they_move(view):
    for frame in range(30):
        view.display(Chart(Axis(), Axis(), [Dots(np.arange(5.0) + frame, np.arange(5.0), hollow=True)]))
    assert len(view.charts[0]._fed[0][0].fragmentAtlas) == 1


def test_a_long_line_follows_the_zoom_in_and_out(view):
    steps = np.arange(5000.0)
    view.display(Chart(Axis(), Axis(), [Line(steps, steps % 7)]))
    (chart,) = view.charts
    for first in (100, 3000):
        chart.vb.setXRange(first, first + 50, padding=0)
        chart.vb.sigRangeChangedManually.emit([True, False])
        drawn = chart._fed[0][0].xData
        assert (drawn[1], drawn[-2]) == (first - 1, first + 51)
    view.show_all()
    assert len(chart._fed[0][0].xData) == 5000


@pytest.mark.parametrize("height", [24, 40, 90])
def test_the_ticks_of_a_low_chart_leave_room_for_their_labels(view, height):
    ((_, places),) = view.charts[0].scale_axes[1].tickValues(0.0015, 0.0065, height)
    assert places and (np.diff(places) / 0.005 * height >= 12).all()


def test_a_title_that_is_too_long_keeps_its_unit(qtbot, view):
    def title_at(height):
        view.resize(700, height)
        QApplication.processEvents()
        return view.charts[0].scale_axes[1].labelText

    view.display(Chart(Axis("days"), Axis("distance from the depot to the last stop (km)"), []))
    assert title_at(500) == "distance from the depot to the last stop (km)"
    assert title_at(220).startswith("distance") and title_at(220).endswith("… (km)")
    assert title_at(100) == "km"


def test_the_value_under_the_mouse_is_shown(qtbot, view):
    (chart,) = view.charts
    qtbot.mouseMove(view.viewport(), place_of(chart, chart.chart.marks[1], 1).toPoint() + QPoint(3, 2))
    assert view.readout.isVisible() and view.readout.text() == "base 4\ndays: 1\ncost (€): 250"


def test_the_wheel_zooms_a_drag_pans_and_new_data_leave_the_view_alone(qtbot, view):
    (chart,), at = view.charts, QPointF(300, 200)
    whole, under_mouse = chart.vb.viewRect(), chart.values_at(at)
    turn_wheel(view.viewport(), at, 3)
    assert chart.vb.viewRect().width() < whole.width() / 2
    assert chart.values_at(at) == pytest.approx(under_mouse)
    User(qtbot, view).drag(view, (300, 200), (320, 200), (400, 230))
    view.display(chart.chart)
    assert chart.values_at(QPointF(400, 230)) == pytest.approx(under_mouse)
    qtbot.keyClick(view, "f")
    assert chart.vb.viewRect() == whole


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("notches", [-30, 30])
def test_the_wheel_can_be_turned_for_ever(view, log, notches):
    if log:
        view.switch_log(1)
    for _ in range(120):
        turn_wheel(view.viewport(), QPointF(300, 200), notches)
    view.point_at(QPointF(310, 210))
    assert np.isfinite(view.charts[0].vb.viewRange()).all() and not view.grab().isNull()


@pytest.mark.parametrize("name", descriptors())
def test_every_chart_of_every_preset_bears_the_mouse_and_its_buttons(user, name):
    tab = user.paused_on(name)
    for preset in presets(name):
        user.choose(tab.sidebar.preset, preset)
        user.settle()
        for view in (each for each in tab.findChildren(ChartView) if each.isVisible()):
            for chart in (each for each in view.charts if not each.chart.notice):
                middle = chart.vb.sceneBoundingRect().center()
                view.point_at(middle)
                assert view.readout.text()
                for side in (0, 1):
                    view.switch_log(side)
                turn_wheel(view.viewport(), middle, 2)
                assert chart.is_zoomed and not view.grab().isNull()
                view.show_all()


def test_a_fork_is_stacked_or_side_by_side_whichever_shows_more(user):
    tab = user.paused_on("foraging")
    user.press("k", CTRL)
    user.until(lambda: tab.stage.forked)

    def is_stacked():
        return tab.stage.twin.mapToGlobal(QPoint()).x() == tab.canvas.mapToGlobal(QPoint()).x()

    user.window.resize(1000, 1100)
    user.until(is_stacked)
    user.window.resize(2000, 600)
    user.until(lambda: not is_stacked())


def test_a_flock_fills_its_room_until_all_of_it_is_asked_for(user):
    def is_cropped():
        user.settle()
        frame = canvas.frame
        world = canvas.on_screen(0, 0, frame.bounds.width, frame.bounds.height)
        return world.adjusted(-1, -1, 1, 1).contains(canvas.area)

    canvas = user.paused_on("flock").canvas
    user.window.resize(1000, 1000)
    assert is_cropped()
    canvas.setFocus()
    user.press("f")
    assert not is_cropped()


def test_an_automatic_setting_shows_its_value(user):
    box = user.paused_on("foraging").sidebar.form.editors["ants"].box
    assert box.text() == "3,000 (automatic)"


def test_a_formula_given_alone_shows_in_the_form(user):
    editors = user.paused_on("optimize", formula="(x-1)^2+y^2").sidebar.form.editors
    assert editors["formula"].isVisible() and editors["function"].currentData() == "formula"
