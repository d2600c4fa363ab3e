import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication
from user import CTRL, keyed

from lab.engines.programs.formula.copies import REPORT
from lab.formats.formulas import Node
from lab.views.stage.ticker import Ticker
from lab.views.tabs.programs.formula_charts import chosen_place
from lab.views.tabs.programs.trees import should_lie
from lab.views.tabs.tables.dialog import PreviewDialog


def test_a_dropped_table_gives_its_formula_to_pick_and_copy(user, tmp_path):
    canvas = user.paused_on("formula").canvas
    (path := tmp_path / "t.csv").write_text(
        "name,air speed,drag\n" + "".join(f"a,{n / 2},{n * n + 1}\n" for n in range(50))
    )
    user.will_answer(PreviewDialog, lambda dialog: None)
    user.drop(path)
    user.until(lambda: canvas.frame.outcome == "drag" and canvas.frame.chosen.error < 1e-12)
    user.until(lambda: canvas.copy("A spreadsheet formula") or QApplication.clipboard().text() == "=4*B2^2+1")
    assert (canvas.charts[0].chart.across.title, canvas.charts[0].chart.up.title) == ("air speed", "drag")
    user.click(canvas, dict(keyed(canvas.charts[2]))[0])
    user.until(lambda: canvas.frame.chosen is canvas.frame.front[0] and canvas.frame.recommended > 0)


def test_points_are_drawn_a_formula_is_typed_and_a_crossover_is_stepped_through(user):
    canvas = user.paused_on("formula", data="drawn", population=80).canvas
    user.click(canvas, canvas.charts[0].vb.sceneBoundingRect().center())
    user.until(lambda: len(canvas.frame.fit.target) == 10)
    user.type(canvas.typed, "2*x + floor(x)")
    user.told("cannot use floor")
    user.type(canvas.typed, "2*x + 1")
    user.until(lambda: canvas.frame.chosen is canvas.frame.typed)
    user.choose(canvas.page, "crossover")
    user.until(lambda: canvas.frame.example)
    user.settle()
    first = canvas.frame.example
    for stage in (2, 3, 1):
        user.click(canvas.next)
        assert canvas.stage == stage and not canvas.grab().isNull()
    user.until(lambda: canvas.frame.example != first)


def test_a_typed_model_is_fitted_and_a_rival_can_be_picked(user, tmp_path):
    canvas = user.paused_on("formula").canvas
    depth = np.linspace(10, 16, 11)
    drop = 3.1 * depth**1.7 * np.random.default_rng(0).normal(1, 0.015, 11)
    np.savetxt(path := tmp_path / "t.csv", np.c_[depth, drop], "%.1f", ",", header="h (m),p (kPa)", comments="")
    user.will_answer(PreviewDialog, lambda dialog: None)
    user.drop(path)
    user.until(lambda: canvas.frame.outcome == "p_kPa" and user.tab.steps > 20)
    user.tab.control.set_playing(False)
    user.settle()
    assert "Measure next at h = " in canvas.frame.verdict and not 10 <= canvas.frame.fit.measure_at <= 16
    while canvas.frame.chosen is not canvas.frame.rivals[0]:
        before = chosen_place(canvas.frame)
        user.qtbot.keyClick(canvas, Qt.Key.Key_Right)
        user.until(lambda before=before: chosen_place(canvas.frame) == before + 1)
    assert canvas.frame.verdict.startswith("A rival.")

    # With no window manager, nothing hands the keyboard back after a dialog.
    canvas.activateWindow()
    user.until(canvas.isActiveWindow)
    user.type(canvas.typed, "k*h^2 + p0")
    user.until(lambda: canvas.frame.chosen is canvas.frame.typed)
    assert [(each.name, each.unit) for each in canvas.frame.chosen.constants] == [("k", "kPa/m²"), ("p0", "kPa")]
    assert not canvas.grab().isNull()
    canvas.copy(REPORT)
    assert QApplication.clipboard().text().startswith("p = k·h² + p0\nk = 1.")


def test_the_trail_is_edited_and_the_ant_tries_another(user):
    canvas = user.paused_on("trail", program="koza").canvas
    user.click(canvas, canvas.board.topLeft() + QPointF(2.5, 0.5) * canvas.board.width() / 32)
    user.until(lambda: canvas.frame.steps[-1, 2] == canvas.frame.food.sum() == 88)
    own = canvas.frame.food
    user.click(canvas.unseen)
    user.until(lambda: (canvas.frame.food != own).any())
    user.click(canvas.slider)
    assert not canvas.walking.isChecked()


def test_at_full_speed_the_ant_is_drawn_less_often(user):
    tab = user.paused_on("trail", population=20)
    ticker = tab.canvas.findChild(Ticker)
    usual = ticker.interval()
    user.click(tab.transport.full_speed)
    user.click(tab.transport.play)
    user.until(lambda: ticker.interval() > usual)
    user.click(tab.transport.full_speed)
    user.until(lambda: ticker.interval() == usual)


def test_evaluation_waits_for_the_end_of_a_run_and_any_run_can_be_picked(user):
    canvas = user.paused_on("trading", population=40, generations=2, runs=3).canvas
    assert canvas.frame.records[0].evaluation is None
    user.press(Qt.Key.Key_Return)
    user.until(lambda: len(canvas.frame.records) == 3 and canvas.frame.records[2].evaluation is not None)
    other = (canvas.frame.best + 1) % 3
    user.click(canvas, canvas.rows(canvas.frame)[2 + other].center())
    user.until(lambda: canvas.frame.shown == other)


def test_a_messy_table_gives_copies_that_name_its_columns(user, tmp_path):
    canvas = user.paused_on("formula").canvas
    rows = "".join(f"P{n};{'' if n == 7 else n / 2};{1.5 * (n / 2) ** 2}\n" for n in range(50)).replace(".", ",")
    (path := tmp_path / "t.csv").write_text("Wind tunnel;;\n\nsample;air speed;drag\n" + rows)
    user.will_answer(PreviewDialog, lambda dialog: None)
    user.drop(path)
    user.until(lambda: canvas.frame.outcome == "drag" and canvas.frame.chosen.size == 5)
    for kind, text in (
        ("Python", "1.5*air_speed**2"),
        ("LaTeX", r"1.5 \cdot \textrm{air speed}^{2}"),
        ("A spreadsheet formula, with decimal commas", "=1,5*B2^2"),
    ):
        canvas.copy(kind)
        assert QApplication.clipboard().text() == text
    user.told("air_speed from B2")


def test_the_arrow_keys_walk_along_the_front(user):
    canvas = user.paused_on("formula").canvas
    canvas.setFocus()
    for place in reversed(range(canvas.frame.recommended)):
        user.press(Qt.Key.Key_Left)
        user.until(lambda place=place: canvas.frame.chosen is canvas.frame.front[place])
    user.press(Qt.Key.Key_Right)
    user.until(lambda: canvas.frame.chosen is canvas.frame.front[1])


def test_a_bushy_tree_lies_on_its_side_and_a_thin_one_stands(qapp):
    def full(depth):
        return Node("do2", (full(depth - 1),) * 2 if depth else ())

    box, image = QRectF(0, 0, 400, 400), QImage(9, 9, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        assert should_lie(painter, box, full(4)) and not should_lie(painter, box, full(2))


def test_the_ants_of_a_fork_walk_in_step(user):
    tab = user.paused_on("trail", program="koza")
    user.press("k", CTRL)
    user.until(lambda: tab.stage.forked)
    user.click(tab.canvas.slider)
    user.until(lambda: tab.stage.twin.frame.move == tab.canvas.frame.move == tab.canvas.slider.value() > 200)
    user.choose(tab.canvas.page, "crossover")
    user.until(lambda: tab.canvas.frame.example)
    user.click(tab.canvas.next)
    user.until(lambda: tab.stage.twin.frame.asked.stage == 2)


def test_a_synthetic_markets_preset_puts_the_users_prices_aside(user, tmp_path):
    tab = user.paused_on("trading", population=40)
    days = np.datetime64("2000-01-01") + np.arange(900)
    (path := tmp_path / "p.csv").write_text("Date,Close\n" + "".join(f"{d},{1.01**n}\n" for n, d in enumerate(days)))
    user.drop(path)
    user.until(lambda: tab.canvas.frame.is_dated)
    assert not tab.canvas.grab().isNull()
    user.choose(tab.sidebar.preset, "trends")
    user.until(lambda: not tab.canvas.frame.is_dated)
