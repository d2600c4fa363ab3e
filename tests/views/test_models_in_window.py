"""Judging a trained network, saving it and asking it."""

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from test_training_in_window import predictions_dialog

from lab.engines.driving import slices_of
from lab.engines.protocols import ending_of
from lab.runs.setup import Setup
from lab.views.tabs.train import grades


def trained_on(user, path, **settings):
    tab = user.window.show_tab("train", Setup.checked("train", path, settings=settings))
    tab.transport.set_rate(1000)
    tab.control.set_playing(True)
    user.until(lambda: user.ask(lambda run: ending_of(run.engine)))
    user.settle()
    return tab


@pytest.fixture
def clinic(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        f"{x:.3f},{'ab'[n % 2]},{'ill' if x + rng.normal() > 1.8 else 'well'}"
        for n, x in enumerate(rng.normal(size=300))
    ]
    (path := tmp_path / "clinic.csv").write_text("\n".join(["fever,ward,state", *rows]))
    return path


def test_dragging_the_threshold_finds_more_of_a_rare_class_and_can_be_undone(user, clinic):
    canvas = (tab := trained_on(user, clinic, folds=2)).canvas
    user.choose(canvas.page, "classes")
    user.until(canvas.roc)
    user.settle()
    chart, roc, before = canvas.charts[1], canvas.roc(), canvas.frame.report.grades
    (start,) = chart.to_scene(*grades.handle(roc, 0.5)).round().astype(int).tolist()
    box = chart.vb.sceneBoundingRect().toRect()
    user.drag(canvas, start, (box.left() + 20, box.center().y()), (box.center().x(), box.top() + 2))
    user.settle()
    after, ill = canvas.frame.report, before.task.positive
    assert 0 < tab.control.setup.settings.threshold == pytest.approx(after.threshold) and after.threshold < 0.2
    assert after.grades.recall[ill] > 0.85 > 0.5 > before.recall[ill] and not canvas.grab().isNull()
    assert grades.handle(roc, after.threshold)[1] == pytest.approx(after.grades.recall[ill])
    user.use_menu("Edit", "Undo")
    user.told("Undone")
    user.settle()
    assert canvas.frame.report.threshold == 0.5


def test_the_curves_have_room_while_training_is_watched(user):
    def share():
        return tab.plot.height() / tab.splitter.height()

    tab = user.paused_on("train")
    assert share() > 0.4
    user.choose(tab.canvas.page, "inputs")
    user.until(lambda: tab.canvas.frame.importance and share() < 0.3)
    assert not tab.canvas.grab().isNull()
    user.click(tab.canvas.curves)
    user.until(lambda: share() > 0.65)
    user.click(tab.canvas.curves)
    user.until(lambda: share() < 0.3)
    tab.splitter.moveSplitter(tab.splitter.height() - 120, 1)
    user.choose(tab.canvas.page, "fit")
    user.settle()
    assert share() < 0.3


def use_table_menu(user, text):
    QTimer.singleShot(0, lambda: user.pick_from_menu(QApplication.activePopupWidget(), text))
    user.click(user.tab.canvas.importer.button)


def test_a_saved_model_answers_for_a_typed_row_and_a_saved_run_owns_to_its_table(user, clinic, tmp_path):
    tab = trained_on(user, clinic)
    tab.save(tmp_path / "clinic.lab")
    user.told("It includes the whole table")
    user.will_choose_file(tmp_path / "clinic.model")
    use_table_menu(user, "Save the model")
    user.told("Saved clinic.model")

    user.visit("flock")
    user.drop(tmp_path / "clinic.model")
    dialog = predictions_dialog(user)
    for fever, state in (("-1", "well"), ("2,9", "ill")):
        user.type(dialog.editors["fever"], fever)
        user.until(lambda state=state: dialog.answer.text() == f"state: {state}")
    assert "%  ill" in dialog.details.text() and "Taken as missing: ward." in dialog.details.text()
    user.type(dialog.editors["fever"], "hot")
    user.until(lambda: "hot" in dialog.details.text() and not dialog.answer.text())
    dialog.close()


def test_a_formula_answers_for_a_typed_row(user):
    user.paused_on("formula", data="parabola")
    user.ask(lambda run: [list(slices_of(run.engine)) for _ in range(10)])
    use_table_menu(user, "Predict for one row")
    user.type((dialog := predictions_dialog(user)).editors["x"], "20")
    user.until(lambda: dialog.answer.text() == "y: 1,722")
    dialog.close()
