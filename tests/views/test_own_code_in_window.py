"""A user's model, optimiser and operators, with real clicks."""

import shlex
import sys
from pathlib import Path

import pytest
from own_code import FIRE, METHODS, MORE_LINE, fire_with, telltale
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox, QPlainTextEdit
from user import User

import lab
from lab.usercode.hosts import children
from lab.views.shell import own_code
from lab.views.shell.experiments import search


@pytest.fixture
def fire(tmp_path, monkeypatch):
    monkeypatch.setattr(own_code, "_SLOW_SECONDS", 0.4)
    (path := tmp_path / "fire.py").write_text(FIRE)
    return path


def running(user, path):
    user.drop(path)
    user.until(lambda: (source := user.tab.control.setup.source) and source.path and user.tab.steps > 3)
    return user.tab


def pause(user):
    if user.tab.control.playing:
        user.click(user.tab.transport.play)
    user.settle()


def will_press(user, text):
    user.will_answer(QMessageBox, lambda box: next(each for each in box.buttons() if each.text() == text).click())


def test_a_dropped_model_gets_controls_its_text_clicks_and_the_same_digest(user, fire):
    tab = running(user, fire)
    assert list(tab.sidebar.form.editors) == ["growth", "size"]
    assert tab.sidebar.about.text() == "Lightning starts <b>fires</b> in a growing forest."
    assert tab.sidebar.about.textFormat() == Qt.TextFormat.PlainText
    user.until(lambda: user.window.tabs.tabText(user.window.tabs.currentIndex()) == "Fire")
    pause(user)
    first = tab.steps
    user.type(tab.sidebar.form.editors["growth"].box, "0.05")
    middle = tab.canvas.rect().center()
    user.click(tab.canvas, middle + QPoint(tab.canvas.height() // 4 + 2, 4))
    user.until(lambda: user.ask(lambda run: run.engine.metrics()["fire"]) == 1)
    user.click(tab.transport.step)
    user.until(lambda: tab.steps == first + 1)
    assert user.digest() == lab.start(fire).step(first).adjust(growth=0.05).act("click", x=22, y=15).step().digest
    assert [series.metric for series in tab.canvas.plot.series] == ["trees", "fire"]
    user.choose(tab.canvas.plotted, "fire")
    user.until(lambda: [series.metric for series in tab.canvas.plot.series] == ["fire"])


def test_saving_the_file_reloads_it_and_an_error_leaves_the_last_good_run(user, fire):
    tab = running(user, fire)
    user.type(tab.sidebar.form.editors["size"].box, "12")
    user.until(lambda: tab.control.setup.settings.size == 12 and tab.steps > 3)
    curves = len(tab.plot._earlier)
    edited = FIRE.replace("    size: int", "    wind = lab.setting(3)\n    size: int").replace("0.01,", "0.02,")
    fire.write_text(edited)
    user.told("Reloaded")
    user.until(lambda: "wind" in tab.sidebar.form.editors)
    assert tab.control.setup.settings.model_dump() == {"growth": 0.02, "wind": 3, "size": 12}
    assert len(tab.plot._earlier) == curves + 1 and tab.sidebar.form.editors["wind"].isVisible()
    good = tab.control.setup
    fire.write_text(fire_with("oops"))
    user.told(f"fire.py, line {MORE_LINE}, in step: NameError")
    steps = tab.steps
    user.until(lambda: tab.steps > steps + 3)
    assert tab.control.setup == good
    fire.write_text(edited)
    user.told("Reloaded")


def test_a_picture_that_fails_is_not_asked_for_again_and_again(user, fire):
    fire.write_text(
        FIRE.replace("        return lab.Grid(", "        assert self.steps < 20\n        return lab.Grid(")
    )
    tab, failures = running(user, fire), []
    tab.worker.failed.connect(failures.append)
    user.told("AssertionError")
    for _ in range(30):
        user.ask(lambda run: None)
    assert not tab.control.playing and len(failures) < 5


def test_stray_randomness_is_explained_while_it_plays(user, fire):
    fire.write_text(fire_with("if self.steps > 5: self.luck = np.random.random()"))
    user.drop(fire)
    user.until(lambda: user.window.current_engine == "model")
    user.told("Draw every random number from rng")


def test_a_file_that_fails_at_first_opens_once_it_is_mended(user, fire):
    fire.write_text(fire_with("if x"))
    user.drop(fire)
    user.told("SyntaxError")
    fire.write_text(FIRE)
    user.until(lambda: user.window.current_engine == "model" and "growth" in user.tab.sidebar.form.editors)
    user.until(lambda: user.tab.control.setup.source)


@pytest.mark.parametrize("stuck", ["while True: pass", "10**10**9"])
def test_a_step_that_never_returns_is_stopped_and_the_window_can_close(user, fire, stuck, tmp_path):
    fire.write_text(fire_with("if self.steps == 8:", f"    open({str(tmp_path / 'stuck')!r}, 'w')", f"    {stuck}"))
    user.drop(fire)
    bar = user.window.own_code.bar
    user.until((tmp_path / "stuck").exists)
    user.until(lambda: bar.isVisible() and children.busy(0.5))
    user.click(bar.button)
    user.told("was stopped")
    assert user.digest() == lab.start(fire).step(7).digest and not user.tab.control.playing
    user.click(user.tab.transport.play)
    user.until(bar.isVisible)
    assert user.window.close()


def test_a_saved_run_and_an_autosave_run_no_code_until_the_user_says(qtbot, desk, fire, tmp_path):
    fire.write_text(telltale(FIRE, tmp_path))
    run = lab.start(fire).step(30)
    run.save(tmp_path / "a.lab")
    for is_first in (True, False):
        (tmp_path / "ran").unlink()
        user = User.launch(qtbot, desk)
        if is_first:
            user.drop(tmp_path / "a.lab")
        bar = user.window.own_code.bar
        user.until(lambda: bar.isVisible() and user.tab.steps == run.steps)  # noqa: B023
        assert user.digest() == run.digest and "fire.py" in user.tab.canvas.frame.blank
        user.click(user.tab.transport.step)
        user.told("To go on, press")
        will_press(user, "Cancel")
        user.click(bar.button)
        assert not (tmp_path / "ran").exists()
        will_press(user, "Run it")
        user.click(bar.button)
        user.until(lambda: not user.tab.canvas.frame.blank and not bar.isVisible())  # noqa: B023
        user.click(user.tab.transport.step)
        run.step()
        user.until(lambda: user.tab.steps == run.steps)  # noqa: B023
        assert user.digest() == run.digest and user.window.close()


def test_a_scene_of_a_deck_uses_only_code_that_the_user_has_named(user, fire, tmp_path, monkeypatch):
    fire.write_text(telltale(FIRE, tmp_path))
    running(user, fire)
    lectern = user.window.lectern
    lectern.add()
    user.until(lambda: lectern.document.deck.scenes)
    lectern.present(0)
    user.until(lambda: (slide := lectern.presenter.slide) and slide.canvas.frame and not slide.canvas.frame.blank)
    lectern.stop_presenting()
    user.visit("flock")
    monkeypatch.setattr("lab.runs.own_code._allowed", {})
    (tmp_path / "ran").unlink()
    lectern.present(0)
    user.until(user.window.own_code.bar.isVisible)
    assert not (tmp_path / "ran").exists()
    will_press(user, "Run it")
    user.click(user.window.own_code.bar.button)
    user.until(lambda: (frame := lectern.presenter.slide.canvas.frame) and not frame.blank)


def test_a_reopened_model_asks_for_its_code_in_one_place(user, fire, tmp_path):
    lab.start(str(fire)).step(2).save(tmp_path / "fire.lab")
    user.drop(tmp_path / "fire.lab")
    user.until(lambda: user.window.own_code.bar.isVisible() and user.tab.steps == 2)
    user.settle()
    user.tab.banner.hide()
    picture = user.tab.canvas.grab().toImage()
    assert len({picture.pixel(x, picture.height() // 2) for x in range(9, picture.width() - 9)}) == 1
    user.click(user.tab.transport.play)
    user.told("press “Run fire.py…” above")


def test_a_script_that_does_not_import_the_lab_runs_only_if_the_user_agrees(user, tmp_path):
    (script := tmp_path / "tidy.py").write_text(telltale("def cost(x): return x @ x", tmp_path))
    will_press(user, "Cancel")
    user.drop(script)
    user.window.own_code.jobs.finish()
    assert not (tmp_path / "ran").exists()
    will_press(user, "Run it")
    user.drop(script)
    user.until(
        lambda: user.window.current_engine == "optimize" and user.tab.control.setup.source and user.tab.steps > 1
    )


def test_new_model_opens_the_template_in_the_editor(user, tmp_path, monkeypatch):
    editor = [sys.executable, "-c", "import sys; open(sys.argv[1] + '.opened', 'w')"]
    monkeypatch.setenv("NATURE_LAB_EDITOR", shlex.join(editor))
    user.will_choose_file(tmp_path / "drift.py")
    user.use_menu("File", "New model")
    user.until((tmp_path / "drift.py.opened").exists)
    assert user.tab.control.setup.source.name == "drift.py:MyModel"


def test_an_example_is_found_read_and_copied(user, tmp_path, monkeypatch):
    monkeypatch.setenv("NATURE_LAB_EDITOR", "true")
    assert [topic.name for topic in search("schelling")] == ["segregation"]
    user.use_menu("Experiments", "Models to read")
    user.pick_from_menu(QApplication.activePopupWidget(), "Segregation")
    files = user.tab.canvas.files
    user.until(lambda: files.source.name == "segregation")
    user.type(user.tab.sidebar.form.editors["groups"].box, "3")
    user.click(files.read)
    assert "class Segregation" in user.tab.findChild(QPlainTextEdit).toPlainText()
    QApplication.activeModalWidget().close()
    user.will_choose_file(tmp_path / "town.py")
    user.click(files.edit)
    user.until(lambda: files.source.name == "town.py:Segregation")
    assert user.tab.control.setup.settings.groups == 3


def test_its_genes_are_bred_by_clicking(user, fire):
    switch = running(user, fire).switch
    user.click(switch, switch.tabRect(1).center())
    canvas = user.tab.canvas
    user.until(lambda: canvas.frame and canvas.files.source.name == "fire.py:Fire")
    assert not user.tab.sidebar.form.editors["growth"].isVisible()
    user.click(canvas, canvas.tile(4).center().toPoint())
    user.until(lambda: canvas.frame.panes.picked[4])
    (liked,) = canvas.specimen(4)
    user.click(canvas.breed)
    user.until(lambda: canvas.frame.generation == 2)
    assert abs(canvas.frame.panes.genes - liked).max() < 0.016 and len(set(canvas.frame.panes.genes[:, 0])) > 6
    user.right_click(canvas, canvas.tile(4).center().toPoint(), "Look closer")
    (side,) = [each for each in QApplication.topLevelWidgets() if getattr(each, "only", None) and each.isVisible()]
    user.until(lambda: getattr(side.current.control.setup.settings, "growth", None) == liked and side.current.steps)


def test_an_optimiser_joins_the_race_and_compare_and_an_operator_the_routes(user, tmp_path):
    (path := tmp_path / "mine.py").write_text(METHODS)
    user.paused_on("optimize", optimizer="race")
    user.will_choose_file(path)
    user.choose(user.tab.sidebar.form.editors["rival"], "Your own…")
    user.until(lambda: user.tab.canvas.frame.panes[-1].title == "Climber" and user.tab.steps > 3)
    assert user.tab.sidebar.form.editors["rival"].currentText() == "Your Climber"
    user.click(user.window.compare_button)
    user.until(lambda: user.window.compare and user.window.compare.study)
    assert "Climber" in [case.method for case in user.window.compare.study.cases]
    assert user.window.compare.sidebar.factors["optimizer"].ticks[f"{path}:Climber"].isChecked()

    user.paused_on("tsp", solver="splice", population=40)
    user.will_answer(QInputDialog, lambda dialog: dialog.setTextValue("reverse (mutation)"))
    user.drop(path)
    user.until(lambda: user.tab.control.setup.settings.mutant == "mine.py:reverse" and user.tab.steps > 1)
    assert user.tab.control.setup.settings.solver == "splice" and user.tab.sidebar.form.editors["mutant"].isVisible()
    path.write_text(METHODS.replace("    return genome\n", "    return genome * 0\n"))
    user.told("the child visits city 0 50 times")


def test_a_study_of_a_model_asks_before_it_reads_it(user, fire, tmp_path):
    fire.write_text(telltale(FIRE, tmp_path))
    (study := tmp_path / "s.toml").write_text('engine = "fire.py"\nsteps = 5\nseeds = 2\n[vary]\ngrowth = [0, 0.1]')
    will_press(user, "Cancel")
    user.drop(study)
    user.until(lambda: user.window.compare and user.window.compare.study)
    compare = user.window.compare
    assert compare.plan.engine == "optimize" and not (tmp_path / "ran").exists()
    will_press(user, "Run it")
    user.drop(study)
    user.until(lambda: compare.plan.engine == "model")
    assert list(compare.sidebar.form.editors) == ["growth", "size"]
    user.choose(compare.sidebar.measure, "fire")
    user.until(lambda: compare.study.tracked == "fire")
    user.click(compare.play)
    user.until(lambda: compare.sheet and compare.sheet.done == 4)
    assert Path(compare.plan.inputs[0]) == fire
