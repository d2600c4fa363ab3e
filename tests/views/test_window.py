import math

import pytest
from helpers import engine, step
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea
from user import CTRL

from lab.core.colours import LIGHT
from lab.engines import descriptors
from lab.engines.flock.engine import Flock
from lab.engines.presets import presets
from lab.runs.player import Activity, Mode
from lab.runs.setup import Setup
from lab.views.widgets.theme import theme


@pytest.mark.parametrize("name", [name for name, each in descriptors().items() if each.always_shown])
def test_each_tab_opens_alive_on_its_first_preset(user, name):
    tab = user.visit(name)
    user.until(lambda: tab.steps > 0)
    assert tab.sidebar.preset.currentData() == next(iter(presets(name)))


@pytest.mark.parametrize("name", descriptors())
def test_the_window_gives_the_engines_digest(user, name):
    tab = user.paused_on(name)
    user.press(Qt.Key.Key_Space, times=2)
    user.click(tab.transport.step)
    user.until(lambda: tab.steps == 3)
    assert user.digest() == step(engine(name), 3).digest()
    user.press("r", CTRL)
    assert user.digest() == engine(name).digest()


@pytest.mark.parametrize("name", descriptors())
def test_every_preset_draws_and_nothing_is_cut_off(user, name):
    tab = user.paused_on(name)
    user.click(tab.sidebar.form.fold)
    for preset in presets(name):
        user.choose(tab.sidebar.preset, preset)
        user.settle()
        assert tab.control.setup.settings == engine(name, preset=preset).settings
        assert not tab.banner.isVisible()
        scroll = tab.sidebar.findChild(QScrollArea)
        assert scroll.widget().width() <= scroll.viewport().width()
        note = tab.sidebar.note
        assert (
            note.fontMetrics().boundingRect(note.rect(), Qt.TextFlag.TextWordWrap, note.text()).height()
            <= note.height()
        )
    # 1366 x 768 at 150%, less the title and the taskbar.
    user.window.resize(910, 440)
    user.until(lambda: tab.height() < 440)
    assert user.window.size().toTuple() == (910, 440) and tab.rect().contains(tab.childrenRect())
    assert tab.sidebar.x() >= tab.transport.geometry().right() and tab.transport.y() >= tab.splitter.geometry().bottom()
    bar = user.window.tabs.tabBar()
    assert bar.sizeHint().width() <= bar.width() or not descriptors()[name].always_shown  # then it scrolls


def test_enter_plays_and_pauses(user):
    tab = user.paused_on("flock")
    user.press(Qt.Key.Key_Return)
    user.until(lambda: tab.steps > 3)
    user.press(Qt.Key.Key_Return)
    user.settle()
    assert (tab.player.mode, tab.player.activity) == (Mode.PAUSED, Activity.RESTING)


def test_speed_keys_and_the_full_speed_button(user):
    transport = user.paused_on("flock").transport
    user.press("+")
    assert transport.rate == 120
    user.press("-", times=2)
    assert transport.rate == 30
    user.click(transport.full_speed)
    assert transport.rate == math.inf


def test_a_live_setting_acts_at_once_and_another_restarts(user):
    tab = user.paused_on("flock")
    user.press(Qt.Key.Key_Space)
    slider = tab.sidebar.form.editors["alignment"].slider
    user.drag(slider, (slider.width() // 2, 8), (slider.width(), 8))
    assert user.ask(lambda run: (run.engine.steps, run.engine.settings.alignment)) == (1, 1)
    user.type(tab.sidebar.form.editors["boids"].box, "250")
    user.type(tab.transport.seed, "12")
    assert user.digest() == engine("flock", seed=12, boids=250, alignment=1).digest()
    user.settle()
    assert tab.control.setup.settings.alignment == 1 and not tab.control.playing


@pytest.mark.parametrize(
    ("name", "text", "value"), [("cohesion", "0,5", 0.5), ("cohesion", "1e-5", 1e-5), ("boids", "1,200", 1200)]
)
def test_a_number_is_taken_as_it_was_meant(user, name, text, value):
    user.type(user.paused_on("flock").sidebar.form.editors[name].box, text)
    assert user.ask(lambda run: getattr(run.engine.settings, name)) == value


@pytest.mark.parametrize("text", ["2000000", "1.5", "12x"])
def test_a_number_that_will_not_do_is_refused_whole(user, text):
    box = user.paused_on("flock").sidebar.form.editors["boids"].box
    user.type(box, text)
    assert user.message() == f"Birds must be a whole number from 1 to 1,000,000, not '{text}'."
    assert (box.text(), user.digest()) == ("100", engine("flock").digest())


def test_a_search_that_paused_by_itself_plays_its_next_run(user):
    tab = user.visit("train")
    user.click(tab.transport.full_speed)
    user.choose(tab.sidebar.preset, "book-pso")
    user.told("Paused after 2,000")
    user.click(tab.transport.full_speed)
    user.click(tab.transport.dice)
    user.until(lambda: 0 < tab.steps < 2000)


def test_a_bad_setting_changes_nothing(user):
    tab = user.paused_on("multiverse", panes=100, size=20)
    digest = user.digest()
    user.click(tab.sidebar.form.fold)
    user.type(tab.sidebar.form.editors["size"].box, "1000")
    assert "exceed" in user.message()
    assert user.digest() == digest and tab.sidebar.form.editors["size"].box.value() == 20


def test_a_hidden_tab_rests_but_a_search_that_the_user_started_goes_on(user):
    def steps(tab):
        return user.ask(lambda run: run.engine.steps, tab)

    flock, training = user.visit("flock"), user.paused_on("train")
    user.click(training.transport.play)
    user.visit("multiverse")
    resting, searching = steps(flock), steps(training)
    user.until(lambda: steps(training) > searching + 2)
    assert steps(flock) == resting
    user.visit("flock")
    user.until(lambda: flock.steps > resting)


def test_an_engines_exception_shows_in_its_tab_while_others_go_on(user, monkeypatch):
    flock = user.visit("flock")
    monkeypatch.setattr(Flock, "work", lambda self: 1 / 0)
    assert "ZeroDivisionError" in user.message()
    assert not flock.control.playing
    other = user.visit("train")
    user.until(lambda: other.steps > 1)
    monkeypatch.undo()
    user.visit("flock")
    user.click(flock.transport.restart)
    user.until(lambda: not flock.banner.isVisible())


def test_a_tab_whose_first_run_is_refused_says_why_and_opens_as_usual(user):
    tab = user.window.show_tab("formula", Setup.checked("formula", settings={"functions": "sin"}))
    assert "must include + and *" in user.message()
    user.until(lambda: tab.steps > 0)
    assert tab.sidebar.preset.currentData() == next(iter(presets("formula")))
    assert tab.banner.isVisible()


def test_pausing_drops_a_step_that_would_never_end(user, monkeypatch):
    tab = user.paused_on("flock")
    monkeypatch.setattr(Flock, "work", lambda self: iter(lambda: None, "never"))
    user.click(tab.transport.play)
    user.until(lambda: tab.player.activity is Activity.STEPPING)
    user.click(tab.transport.play)
    assert user.digest() == engine("flock").digest()


def test_the_theme_reaches_the_picture(user):
    canvas = user.paused_on("tsp").canvas
    user.press("t", CTRL)
    user.settle()
    assert theme.palette == LIGHT
    assert canvas.grab().toImage().pixel(3, 3) & 0xFFFFFF == LIGHT.field


def test_a_file_that_no_tab_opens_is_refused_as_plain_text(user, tmp_path):
    tab = user.visit("flock")
    user.drop(tmp_path / "<b>bold.doc")
    assert "No tab opens <b>bold.doc" in user.message()
    (tmp_path / "patterns.zip").touch()
    user.drop(tmp_path / "patterns.zip")
    assert "Unpack it" in user.message()
    assert tab.banner.text.textFormat() == Qt.TextFormat.PlainText
