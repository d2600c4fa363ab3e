import base64
import re
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid
from test_export import frames_of
from user import CTRL, User

from lab.core.resources import home
from lab.decks.deck import PANEL, PLOT, Deck, Opened, Recipe, Scene
from lab.decks.deck_file import read_deck, write_deck
from lab.decks.library import SHIPPED, Draft, drafts, shipped_deck
from lab.decks.staging import prepare
from lab.views.shell.decks import recording
from lab.views.shell.decks.panel import _usual_controls
from lab.views.shell.decks.slide import Slide
from lab.views.stage.canvas import Canvas
from lab.views.widgets.preferences import preferences

KEY = Qt.Key
BIRDS = Scene(title="Birds", engine="flock", recipe=Recipe(step=3))


def add_scene(user, title):
    lectern = user.window.lectern
    count = len(lectern.document.deck.scenes)
    user.press("d", CTRL)
    user.until(lambda: len(lectern.document.deck.scenes) > count)
    user.qtbot.keyClicks(QApplication.focusWidget(), title)
    return lectern.panel


def on_show(user):
    presenter = user.window.lectern.presenter
    user.until(lambda: presenter.slide and presenter.slide.canvas.frame is not None)
    return presenter.slide


def digest_on_show(user):
    return user.ask(lambda run: run.engine.digest(), on_show(user))


def titles(user):
    return [scene.title for scene in user.window.lectern.document.deck.scenes]


def test_a_deck_is_made_presented_and_exported(user, tmp_path, monkeypatch):
    window, lectern = user.window, user.window.lectern
    flock = user.paused_on("flock", boids=60)
    user.press(KEY.Key_Space, times=4)
    user.press("k", CTRL)
    user.type(flock.sidebar.form.editors["alignment"].box, "0")
    birds = user.digest()
    panel = add_scene(user, "No <b>alignment</b>")
    user.qtbot.keyClicks(panel.question, "What now?")
    user.qtbot.keyClicks(panel.answer, "Chaos")
    ants = user.paused_on("foraging", ants=50)
    user.click(ants.canvas.tool.buttons["wall"])
    add_scene(user, "Ants")
    user.click(panel.up)
    assert titles(user) == ["Ants", "No <b>alignment</b>"]
    assert [scene.controls for scene in lectern.document.deck.scenes] == [
        ["fading", "tool:Wall", PLOT],
        ["alignment", PLOT],
    ]

    user.press(KEY.Key_F5)
    slide, presenter = on_show(user), lectern.presenter
    assert window.isFullScreen() and not window.tabs.isVisible() and not slide.sidebar.isVisible()
    assert [button.isVisible() for button in slide.canvas.tool.buttons.values()] == [False, True, False, False]
    before = digest_on_show(user)
    user.click(slide.canvas, slide.canvas.area.center() * 0.8)
    assert digest_on_show(user) != before
    user.click(slide.sidebar.form.editors["fading"].slider)
    user.press(KEY.Key_PageDown)
    assert digest_on_show(user) == birds and presenter.title.text() == "No <b>alignment</b>"
    user.until(lambda: presenter.slide.stage.forked)
    user.press("a")
    assert presenter.answer.isVisible() and not presenter.question.isVisible()
    user.press(KEY.Key_Return)
    user.until(lambda: presenter.slide.steps > 8)
    user.press(KEY.Key_PageUp)
    assert digest_on_show(user) == before and presenter.slide.control.setup.settings.fading == 0.01
    user.press(KEY.Key_PageDown, times=3)
    assert digest_on_show(user) == birds and presenter.question.isVisible()
    user.press(KEY.Key_Escape)
    assert lectern.presenter is None and not window.isFullScreen() and window.tabs.isVisible()
    assert user.ask(lambda run: run.engine.digest(), flock) == birds

    user.qtbot.keyClicks(panel.deck_note, "For Monday")
    user.will_choose_file(tmp_path / "mine.deck")
    user.click(panel.save)
    user.told("Saved mine.deck")
    assert read_deck(tmp_path / "mine.deck").deck == lectern.document.deck and not drafts()
    monkeypatch.setattr(recording, "_SECONDS", 1)
    user.will_choose_file(tmp_path / "mine.html")
    user.click(panel.page)
    user.told("Saved mine.html")
    page = (tmp_path / "mine.html").read_text()
    assert "No &lt;b&gt;alignment" in page and "What now?" in page and page.count("image/svg+xml") == 3
    assert "For Monday" in page and "svg+xml" not in re.sub("<details>.*?</details>", "", page)
    (tmp_path / "a.mp4").write_bytes(base64.b64decode(re.findall(r'video/mp4;base64,([^"]*)', page)[1]))
    frames = frames_of(tmp_path / "a.mp4")
    assert len(frames) == 25 and (frames[0] != frames[-1]).mean() > 0.01


def test_a_scene_is_opened_retaken_and_deleted_and_each_is_undone(user):
    tab, lectern = user.paused_on("flock", boids=20), user.window.lectern
    panel = add_scene(user, "First")
    first = user.digest()
    tab.control.go_to(9)
    user.until(lambda: tab.steps == 9)
    ninth, old = user.digest(), lectern.document.deck
    user.click(panel.retake)
    user.told("Scene 1 is retaken")
    user.click(tab.transport.step)
    user.until(lambda: tab.steps == 10)
    user.click(panel.visit)
    user.until(lambda: tab.steps == 9)
    assert user.digest() == ninth and titles(user) == ["First"]
    user.click(panel.delete)
    assert not titles(user) and not panel.present.isEnabled()
    user.click(panel.undo)
    user.click(panel.undo)
    user.click(panel.visit)
    user.until(lambda: tab.steps != 9)
    assert lectern.document.deck == old and user.digest() == first


def test_a_tab_answers_while_a_scene_is_made_ready_for_it(user, monkeypatch):
    tab, has_begun, may_end = user.paused_on("flock", boids=20), threading.Event(), threading.Event()
    add_scene(user, "Slow")

    def slowly(scene, pause):
        has_begun.set()
        may_end.wait(200)
        return prepare(scene, pause)

    monkeypatch.setattr("lab.views.shell.decks.lectern.prepare", slowly)
    user.click(user.window.lectern.panel.visit)
    user.until(has_begun.is_set)
    user.click(tab.transport.step)
    user.until(lambda: tab.steps == 1)
    may_end.set()
    user.until(lambda: tab.steps == 0)


def test_a_deck_that_was_never_saved_is_there_at_the_next_launch(user, qtbot, desk):
    user.paused_on("flock", boids=20)
    add_scene(user, "Kept")
    user.window.close()
    again = User.launch(qtbot, desk)
    again.use_menu("Deck", "Edit the deck")
    again.until(lambda: titles(again) == ["Kept"])
    again.use_menu("Deck", "New deck")
    again.until(lambda: not titles(again))
    assert len(drafts()) == 1


@pytest.mark.parametrize(("entry", "scenes"), [("Present", 2), ("Add this scene", 3)])
def test_a_draft_is_read_off_the_gui_thread_and_what_needs_it_waits(user, monkeypatch, entry, scenes):
    slow_disk = threading.Event()
    Draft().keep(Deck(scenes=[BIRDS, BIRDS]))
    monkeypatch.setattr("lab.views.shell.decks.lectern.read_deck", lambda path: slow_disk.wait(60) and read_deck(path))
    user.paused_on("flock", boids=20)
    user.use_menu("Deck", entry)
    user.told("Opening")
    assert not user.window.lectern.document.deck.scenes
    slow_disk.set()
    user.until(lambda: len(titles(user)) == scenes)
    user.until(lambda: bool(user.window.lectern.presenter) == (entry == "Present"))
    assert titles(user)[:2] == ["Birds", "Birds"]


def test_a_new_deck_waits_for_the_old_ones_draft_and_the_window_does_not(user):
    user.paused_on("flock", boids=20)
    add_scene(user, "Old")
    slow_disk = threading.Event()
    user.window.lectern.document.jobs.add(lambda: slow_disk.wait(60) and None)
    user.use_menu("Deck", "New deck")
    assert titles(user) == ["Old"]
    slow_disk.set()
    user.until(lambda: not titles(user))
    assert [[scene.title for scene in read_deck(file).deck.scenes] for file in drafts()] == [["Old"]]


def test_closing_waits_for_a_scene_that_is_being_packed_without_freezing(user):
    slow_disk, closed = threading.Event(), []
    user.paused_on("flock", boids=20)
    user.window.lectern.document.jobs.add(lambda: slow_disk.wait(20) and None)
    user.press("d", CTRL)
    user.settle()
    user.window.asks_before_closing = True
    user.window.closed.connect(lambda: closed.append(True))
    user.window.close()
    assert not closed
    user.told("as soon as the deck is safe")
    slow_disk.set()
    user.until(lambda: closed)
    assert [len(read_deck(file).deck.scenes) for file in drafts()] == [1]


def test_a_deck_whose_draft_cannot_be_kept_stays_open(user):
    user.paused_on("flock", boids=20)
    (home() / "decks").write_text("in the way")
    add_scene(user, "Only here")
    user.use_menu("Deck", "New deck")
    user.told("no draft of it can be kept")
    assert titles(user) == ["Only here"]
    (home() / "decks").unlink()


def test_closing_during_an_export_leaves_no_canvas_behind(user, tmp_path):
    def canvases():
        return [each for each in QApplication.topLevelWidgets() if isinstance(each, Canvas)]

    user.visit("flock")
    write_deck(path := tmp_path / "a.deck", Deck(scenes=[BIRDS.changed(engine="optimize")]))
    user.drop(path)
    user.until(lambda: titles(user) and not canvases())
    user.will_choose_file(tmp_path / "a.html")
    user.window.lectern.export()
    user.until(canvases)
    user.window.asks_before_closing = False
    assert user.window.close()
    user.qtbot.waitUntil(lambda: not canvases())


def test_a_damaged_deck_says_so_shows_its_good_scenes_and_is_not_written_over(user, tmp_path):
    unknown = BIRDS.changed(title="Unknown", engine="dragons")
    write_deck(path := tmp_path / "a.deck", Deck(scenes=[unknown, BIRDS, BIRDS]))
    path.write_bytes((data := path.read_bytes())[: data.index(b"scene-3") + 520])
    user.visit("flock")
    user.drop(path)
    user.told("a.deck is damaged: scene 3 cannot be read")
    lectern = user.window.lectern
    assert titles(user) == ["Unknown", "Birds"] and lectern.document.file is None
    user.click(lectern.panel.present)
    user.until(lambda: "no engine called 'dragons'" in lectern.presenter.notice.text())
    user.press(KEY.Key_PageDown)
    user.until(lambda: on_show(user).steps == 3)
    assert user.window.close()


def presented(user, *scenes):
    user.visit("flock")
    user.window.lectern.present_opened(Opened(Deck(scenes=list(scenes))))
    on_show(user)
    return user.window.lectern.presenter


def test_a_deck_shown_over_a_lone_picture_keeps_the_menus_away(user):
    user.visit("flock").control.fill_screen()
    user.window.lectern.present_opened(Opened(Deck(scenes=[BIRDS])))
    on_show(user)
    user.press(Qt.Key.Key_F11)
    assert not user.window.menuBar().isVisible()


def test_a_tab_that_finishes_loading_behind_a_deck_leaves_it_the_keys(user):
    tab = user.visit("flock")
    user.window.lectern.present_opened(Opened(Deck(scenes=[BIRDS])))
    slide = on_show(user)
    tab.recovered.emit()
    user.press(Qt.Key.Key_Return)
    assert slide.control.playing != BIRDS.playing


def test_a_long_question_shows_whole_and_leaves_the_picture_half_the_screen(user):
    listed = BIRDS.changed(title="Why, " * 24, question="\n".join(f"{number}. Who leads?" for number in range(14)))
    presenter = presented(user, listed, BIRDS.changed(question="Why?"))
    # Qt lays the labels out again a moment after their letters change.
    labels = presenter.title, presenter.question
    user.until(lambda: all(words.heightForWidth(words.width()) <= words.height() for words in labels))
    assert presenter.slide.height() > presenter.height() / 2
    small = presenter.question.font().pixelSize()
    user.press(KEY.Key_PageDown)
    assert presenter.question.font().pixelSize() > small


def test_quick_clicks_find_their_scenes_built_and_leaving_frees_them(user):
    presenter = presented(user, *[BIRDS] * 4)
    user.until(lambda: len(presenter.findChildren(Slide)) == 4)
    built = presenter.findChildren(Slide)
    user.press(KEY.Key_PageDown, times=3)
    assert presenter.index == 3 and presenter.slide in built
    parts = [part for slide in built for part in (slide, slide.sidebar, slide.transport, slide.plot, slide.notes)]
    user.press(KEY.Key_Escape)
    user.until(lambda: not any(map(isValid, parts)))


def test_the_titanic_scene_names_its_guess_in_full_on_a_projector(user):
    (scene,) = (each for each in shipped_deck("swarms").scenes if "Titanic" in each.title)
    grades = presented(user, scene).slide.canvas.charts[-1]
    names = grades.scale_axes[1]
    # Half of a screen of 768 points is the chart's, and 0.42 of that is for its names.
    names.longest = round(0.42 * 370)
    assert names.tickStrings([len(names.chart_scale.axis.names) - 1], 1, 1) == ["Only women survive"]


def test_a_first_launch_offers_a_lesson(user):
    tab = user.visit("flock")
    user.window.offer_a_lesson()
    user.click(tab.banner.offer_button)
    assert on_show(user).engine == "flock" and preferences().was_offered_a_deck
    assert user.window.lectern.presenter.deck is shipped_deck("emergence")


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_scene_names_only_controls_that_its_tab_has(desk, name):
    for scene in shipped_deck(name).scenes:
        assert set(scene.controls) <= _usual_controls(scene.engine).keys() - {PANEL}, scene.title


def test_the_window_answers_while_a_deck_is_being_read(user, tmp_path, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr("lab.views.shell.decks.lectern.read_deck", lambda path: may_end.wait(20) and read_deck(path))
    write_deck(tmp_path / "large.deck", deck := Deck(scenes=[BIRDS]))
    document, tab = user.window.lectern.document, user.tab
    user.drop(tmp_path / "large.deck")
    user.told("Opening large.deck")
    before = tab.steps
    user.until(lambda: tab.steps > before)
    assert not document.deck.scenes
    may_end.set()
    user.until(lambda: document.deck == deck)
    assert document.file == tmp_path / "large.deck" and tab.banner.isHidden()
    (tmp_path / "empty.deck").touch()
    user.drop(tmp_path / "empty.deck")
    user.told("it is empty")
    assert document.deck == deck
