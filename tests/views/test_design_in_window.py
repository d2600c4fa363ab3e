"""Stating a design and driving a route, through real clicks."""

import pytest
from PySide6.QtWidgets import QApplication, QDialogButtonBox
from user import keyed

from lab.engines.presets import preset_settings
from lab.views.tabs.optimize.editor import ProblemEditor
from lab.views.widgets.notes import NotesDialog


def shown(panel):
    return dict(panel.table.rows)


def test_a_problem_is_stated_in_the_editor_and_its_answer_is_copied(user, qtbot):
    tab = user.paused_on("optimize")
    user.click(tab.canvas.problem)
    editor = tab.canvas.findChild(ProblemEditor)
    solve = editor.buttons.button(QDialogButtonBox.StandardButton.Ok)
    user.click(editor.add)
    editor.table.item(2, 0).setText("metal")
    user.choose(editor.table.cellWidget(2, 1), "choice")
    user.click(solve)
    assert editor.isVisible() and "two or more choices" in editor.message.text()
    editor.table.item(2, 4).setText("steel:3, tin:2")
    editor.objectives.selectAll()
    qtbot.keyClicks(editor.objectives, "price = metal radius (radius + height)")
    user.click(solve)
    user.until(lambda: shown(tab.canvas.answer).get("metal") == "tin" and tab.steps > 30)
    user.until(lambda: "At their limits: volume" in tab.canvas.answer.verdict.text())
    user.click(tab.canvas.answer.copy_button)
    copied = dict(line.split("\t") for line in QApplication.clipboard().text().splitlines())
    assert float(copied["height"]) == pytest.approx(2 * float(copied["radius"]), rel=1e-3)
    user.choose(tab.canvas.sides[1], "metal")
    user.until(lambda: tab.canvas.charts[0].chart.up.names == ("steel", "tin"))


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_note_that_stops_being_true_is_taken_back(user, monkeypatch, is_closed):
    tab, notes = user.paused_on("optimize"), ["No feasible point has been found." * 40]
    monkeypatch.setattr("lab.runs.run.Run.notes", lambda _: notes.copy())
    tab.read_notes()
    user.told("No feasible point")
    if is_closed:
        user.click(tab.banner.close_button)
    notes.clear()
    if is_closed:
        user.click(tab.notes)
        user.told("no longer apply")
    else:
        user.until(tab.banner.isHidden)
    assert tab.notes.isHidden() and not user.window.findChild(NotesDialog)


def test_a_first_problem_is_solved_with_the_defaults_and_not_the_opening_preset(user):
    tab = user.visit("optimize")
    assert tab.control.setup.settings.optimizer != "auto"
    user.click(tab.canvas.problem)
    user.click(tab.canvas.findChild(ProblemEditor).buttons.button(QDialogButtonBox.StandardButton.Ok))
    user.until(lambda: tab.control.setup.settings.formula)
    assert tab.control.setup.settings.optimizer == "auto"


def test_what_matters_is_labelled_in_plain_figures(user):
    tab = user.paused_on("optimize", formula="1146 n + x", bounds="n = 1:9 whole, x = 0:1")
    assert "'1,150'" in repr(tab.canvas.charts[1].chart)


def test_a_point_of_the_front_is_clicked_and_the_front_exported(user, tmp_path):
    tab = user.paused_on("optimize", **preset_settings("optimize", "truss"))
    (_, scores), place = keyed(tab.canvas.charts[1])[0]
    user.click(tab.canvas, place)
    user.until(lambda: tab.canvas.answer.heading.text() == "Chosen trade-off")
    assert tuple(tab.canvas.frame.design.scores.values()) == scores
    user.will_choose_file(path := tmp_path / "front.csv")
    user.click(tab.canvas.answer.export)
    user.until(path.exists)
    assert len(path.read_text().splitlines()) == 1 + len(tab.canvas.frame.panes[0].front)


def test_a_python_file_brings_its_variables_and_gets_a_map(user, tmp_path):
    (path := tmp_path / "cut.py").write_text(
        'import lab\nVARIABLES = "speed = 10:90, feed = 0.01:1 log"\n'
        "def wear(speed, feed):\n    return (speed - 40) ** 2 + feed\n"
    )
    tab = user.paused_on("optimize")
    user.drop(path)
    user.until(lambda: shown(tab.canvas.answer).get("speed") == "40" and shown(tab.canvas.answer)["feed"] == "0.01")
    assert len(set(tab.canvas.frame.ground.image.ravel().tolist())) > 10


def test_a_round_is_listed_given_an_end_and_road_times(user, tmp_path):
    (path := tmp_path / "round.csv").write_text("name,lat,lon\nA,50,1\nB,50.1,1\nC,50.1,1.1\nD,50,1.1\n")
    (tmp_path / "times.csv").write_text("from,to,minutes\nA,B,9\nA,C,1\nA,D,9\nB,C,2\nB,D,3\nC,D,9\n")
    tab = user.paused_on("tsp")
    user.drop(path)
    stops = tab.canvas.stop_list
    user.until(
        lambda: stops.isVisible() and len(stops.table.rows) == 5 and "km in straight lines" in stops.summary.text()
    )
    user.type(tab.sidebar.form.editors["home"], "A")
    user.type(tab.sidebar.form.editors["end"], "D")
    user.will_choose_file(tmp_path / "times.csv")
    tab.canvas.route.menu().popup(tab.canvas.route.pos())
    user.pick_from_menu(tab.canvas.route.menu(), "Use road times")
    tab.control.set_playing(True)
    user.until(lambda: [row[1::2] for row in stops.table.rows] == [("A", "0"), ("C", "1"), ("B", "3"), ("D", "6")])
    user.until(lambda: tab.canvas.frame.stop_numbers is not None)
    assert tab.canvas.frame.stop_numbers.tolist() == [1, 3, 2, 4]
    user.click(stops.table.viewport(), stops.table.visualRect(stops.table.model().index(1, 1)).center())
    assert tab.canvas.city == 2
    user.click(stops.copy_button)
    assert QApplication.clipboard().text().splitlines()[-1] == "4\tD\t3\t6"
