"""Presents the shipped decks in a real window, times each change of scene, and counts the frames.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m benchmarks.decks [DECK ...] [--pictures FOLDER]

With `--pictures` it also saves each scene as it opens, and after what its video does.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from lab.decks.library import SHIPPED
from lab.decks.staging import act, go_on
from lab.views.shell.launch import application

_SECONDS = 3


def wait(app, condition, seconds=300.0):
    deadline = time.perf_counter() + seconds
    while not condition() and time.perf_counter() < deadline:
        app.processEvents()
        time.sleep(0.001)


def is_shown(presenter):
    return presenter.slide and presenter.slide.canvas.frame is not None


def turn(app, window, key):
    """The seconds from the key to the painted picture."""
    began = time.perf_counter()
    QTest.keyClick(app.focusWidget() or window, key)
    wait(app, lambda: is_shown(window.lectern.presenter))
    window.repaint()
    return time.perf_counter() - began


def frame_rate(app, presenter):
    """New frames a second that are painted while the scene plays."""
    canvas, painted = presenter.slide.canvas, []
    draw = canvas.draw

    def count(painter, frame):
        if not painted or painted[-1] != presenter.slide.steps:
            painted.append(presenter.slide.steps)
        draw(painter, frame)

    canvas.draw = count
    QTest.keyClick(app.focusWidget(), Qt.Key.Key_Return)
    wait(app, lambda: False, _SECONDS)
    return len(painted) / _SECONDS


def try_it(app, slide, scene):
    def demonstrate(session):
        start = session.goal
        for action in scene.demonstration:
            go_on(session, start + action.step, lambda: None)
            act(session, action, lambda: None)
        go_on(session, start + (scene.video_steps or round(6 * slide.transport.rate)), lambda: None)

    done = []
    slide.control.do(demonstrate, done.append)
    wait(app, lambda: done)


def present(app, window, name, pictures):
    window.lectern.present_shipped(name)
    presenter = window.lectern.presenter
    wait(app, lambda: is_shown(presenter))
    presenter.slide.banner.hide()
    scenes, onwards = presenter.deck.scenes, []
    for number, scene in enumerate(scenes, 1):
        wait(app, lambda: False, 0.5)
        if not pictures:
            wanted = presenter.slide.transport.rate
            print(f"{name} {number}: {frame_rate(app, presenter):.0f} frames a second, at {wanted:g} steps")
        else:
            window.grab().save(str(pictures / f"{name}-{number}.png"))
            try_it(app, presenter.slide, scene)
            presenter.answer_button.click()
            wait(app, lambda: False, 0.5)
            window.grab().save(str(pictures / f"{name}-{number}-tried.png"))
        if number < len(scenes):
            onwards.append(turn(app, window, Qt.Key.Key_PageDown))
    back = [turn(app, window, Qt.Key.Key_PageUp) for _ in scenes[1:]]
    for what, times in (("PageDown, after a pause", onwards), ("PageUp, with no pause", back)):
        print(f"{name}: {what}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")
    window.lectern.stop_presenting()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decks", nargs="*", default=SHIPPED)
    parser.add_argument("--pictures", type=Path)
    arguments = parser.parse_args()
    os.environ["NATURE_LAB_HOME"] = tempfile.mkdtemp()
    app = application()
    from lab.views.shell.desk import Desk
    from lab.views.stage.workspace import Workspace
    from lab.views.widgets.theme import theme

    theme.start(dark=True)
    desk = Desk()
    window = desk.open(Workspace.new("scratch"))
    # Xvfb has no window manager to fill the screen or to hand over the keys.
    window.setGeometry(window.screen().geometry())
    window.activateWindow()
    wait(app, window.isActiveWindow)
    for name in arguments.decks:
        present(app, window, name, arguments.pictures)
    desk.close()


if __name__ == "__main__":
    main()
