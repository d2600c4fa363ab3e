import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication
from user import CTRL, curves, keyed, pick_in_preview

from lab.views.shell.tab_question import TabQuestion
from lab.views.tabs.tables.dialog import PreviewDialog
from lab.views.tabs.tables.predictions import PredictionsDialog

TABLE = "id,size,kind,price\n" + "".join(f"{n + 9},{n % 17},{'ab'[n % 17 > 8]},{(n % 17) ** 2}\n" for n in range(60))


def predictions_dialog(user):
    user.until(lambda: isinstance(QApplication.activeModalWidget(), PredictionsDialog))
    return QApplication.activeModalWidget()


def test_earlier_training_runs_stay_on_the_plot_whatever_the_axis(user):
    tab = user.paused_on("train", optimizer="race")
    tab.plot.forget_runs()  # it may have taken a step before the pause reached it
    user.press(Qt.Key.Key_Space, times=4)
    user.until(lambda: tab.steps == 4)
    user.choose(tab.sidebar.form.editors["optimizer"], "aco")
    user.settle()
    assert [line.x[-1] for line in curves(tab)] == [4, 4, 4]
    assert [line.label for line in tab.plot.view.charts[0].chart.legend] == ["ACO best", "mean"]
    user.choose(tab.plot.axis, "evaluations")
    assert [line.x[-1] for line in curves(tab)] == pytest.approx([4988, 150, 180])
    user.click(tab.plot.clear)
    assert not curves(tab)


def test_clicking_a_row_selects_it(user):
    canvas = user.paused_on("train").canvas
    user.click(canvas, dict(keyed(canvas.charts[0]))[118])
    assert canvas.row == 118 and not canvas.grab().isNull()


def test_the_switch_changes_the_experiment_within_one_tab(user):
    user.visit("train")
    bar = user.window.tabs.tabBar()
    for index, engine in ((1, "lesson"), (0, "train")):
        user.click(user.tab.switch, user.tab.switch.tabRect(index).center())
        assert user.tab.control.setup.engine == engine and user.tab.switch.currentIndex() == index
        assert [bar.tabText(n) for n in range(bar.count()) if bar.isTabVisible(n)].count("Training") == 1


def test_a_dropped_table_asks_for_its_tab_and_columns_and_then_trains_and_predicts(user, tmp_path):
    def columns(dialog):
        assert dialog.review.roles == ["ignore", "input", "input", "outcome"]
        assert dialog.grid.cells.text(11, 2) == "b" and "number price" in dialog.summary.text()
        pick_in_preview(user, dialog, 0, 2, "Outcome")
        pick_in_preview(user, dialog, 0, 3, "Ignore")

    user.visit("flock")
    (table := tmp_path / "shop.csv").write_text(TABLE)
    user.will_answer(TabQuestion, lambda question: user.click(question.buttons["train"]))
    user.will_answer(PreviewDialog, columns)
    user.drop(table)
    user.until(lambda: user.tab.control.setup.source)
    user.tab.transport.set_rate(1000)
    user.told("Training has ended")
    user.settle()
    canvas = user.tab.canvas
    assert (canvas.frame.page, canvas.frame.sample.names, canvas.frame.sample.classes) == (
        "folds",
        ["size"],
        ["a", "b"],
    )
    assert min(fold.grade for fold in canvas.frame.folds) > 0.9
    for page in ("sizes", "fit"):
        user.choose(canvas.page, page)
        user.until(lambda page=page: canvas.frame.page == page and not canvas.grab().isNull())

    def predict():
        user.will_choose_file(tmp_path / "new.csv")
        user.pick_from_menu(QApplication.activePopupWidget(), "Predict for another")

    def save(dialog):
        user.until(dialog.save.isEnabled)
        grid = dialog.grid.model()
        titles = [grid.headerData(column, Qt.Orientation.Horizontal) for column in range(grid.columnCount())]
        assert titles == ["line", "predicted kind", "p_a", "p_b", "size"]
        assert [grid.index(1, column).data() for column in (0, 1, 4)] == ["3", "b", "15"]
        user.will_choose_file(tmp_path / "answers.csv")
        user.click(dialog.save)
        user.until(lambda: dialog.status.text() == "Saved answers.csv.")

    (tmp_path / "new.csv").write_text("size\n2\n15\n")
    QTimer.singleShot(0, predict)
    user.click(canvas.importer.button)
    save(dialog := predictions_dialog(user))
    dialog.close()
    lines = [line.split(",") for line in (tmp_path / "answers.csv").read_text().splitlines()]
    assert [(line[0], line[-1]) for line in lines] == [("line", "kind"), ("2", "a"), ("3", "b")]


def test_a_pasted_table_is_trained_on(user):
    user.paused_on("train")
    QApplication.clipboard().setText(TABLE.replace(",", "\t"))
    user.will_answer(PreviewDialog, lambda dialog: None)
    user.press("v", CTRL)
    user.until(lambda: user.tab.canvas.frame.sample.outcome == "price" and user.tab.steps)


def test_the_passengers_have_a_page(user):
    canvas = user.paused_on("train", data="titanic").canvas
    before = canvas.grab().toImage()
    user.choose(canvas.page, "passengers")
    user.until(lambda: canvas.frame.page == "passengers")
    assert canvas.grab().toImage() != before


def test_a_formula_is_typed_and_a_mistake_leaves_the_run_alone(user):
    tab = user.paused_on("optimize", function="formula", formula="x")
    user.type(tab.sidebar.form.editors["formula"], "(x - 2)^2 + abs(y)")
    user.until(lambda: tab.canvas.frame.title.startswith("(x - 2)"))
    digest = user.digest()
    user.type(tab.sidebar.form.editors["formula"], "x +")
    user.told("The formula ends where")
    assert user.digest() == digest and tab.sidebar.form.editors["formula"].text() == "x +"
    user.click(tab.canvas, next(place for key, place in keyed(tab.canvas.charts[0]) if key[1] == 3))
    user.press("]")
    user.until(lambda: tab.canvas.frame.region[0][1] - tab.canvas.frame.region[0][0] == pytest.approx(5))
    assert tab.canvas.member == (0, 3) and not tab.canvas.grab().isNull()
    for function, title in (("ackley", "Ackley"), ("formula", "(x^2")):
        user.choose(tab.sidebar.form.editors["function"], function)
        user.until(lambda title=title: tab.canvas.frame.title.startswith(title))


def test_the_sine_lesson_is_stepped_through_with_the_space_bar(user):
    tab, pictures = user.paused_on("lesson"), []
    for steps in range(1, 15):
        picture = tab.canvas.grab().toImage()  # its bits do not keep it alive
        pictures.append(bytes(picture.constBits()))
        user.press(Qt.Key.Key_Space)
        user.until(lambda steps=steps: tab.steps == steps)
    assert len(set(pictures)) == 14 and tab.canvas.frame.generation == 1


def test_asking_a_race_for_folds_chooses_one_trainer(user):
    tab = user.paused_on("train", optimizer="race")
    user.type(tab.sidebar.form.editors["folds"].box, "3")
    user.until(lambda: (tab.control.setup.settings.optimizer, len(tab.canvas.frame.folds)) == ("pso", 3))


def test_the_folds_of_a_fork_have_room_for_their_labels(user):
    tab = user.paused_on("train", folds=3)
    user.choose(tab.canvas.page, "folds")
    user.press("k", CTRL)
    user.until(lambda: tab.stage.forked)
    user.settle()
    assert all(item.vb.width() > 200 for item in (*tab.canvas.charts, *tab.stage.twin.charts))
