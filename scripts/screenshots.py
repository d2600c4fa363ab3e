"""Takes the pictures in docs/pictures, from the real window, off screen. Name pages to take only theirs."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import PIL.Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontDatabase, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLabel, QWidget

from lab.runs.setup import Setup
from lab.views.shell.desk import Desk
from lab.views.shell.launch import application
from lab.views.stage.workspace import Workspace
from lab.views.widgets.controls import fill, label
from lab.views.widgets.theme import theme

DOCS = Path(__file__).resolve().parents[1] / "docs"
SIZE = 1366, 744
# For each page: the engine, its preset, and how many steps it runs.
SCENES = {
    "flocking": ("flock", "flocks", 240),
    "ants": ("foraging", "meadow", 900),
    "tsp": ("tsp", "watch", 40),
    "life": ("life", "soup", 300),
    "elementary": ("elementary", "universal", 400),
    "multiverse": ("multiverse", "mixed", 300),
    "plants": ("plant", "elm", 100),
    "programs": ("formula", "pendulum", 400),
    "art": ("mosaic", "tiles", 120),
    "training": ("train", "race", 120),
    "models": ("model", "defaults", 190),
    "optimizers": ("optimize", "species", 25),
}
# The README's moving picture: an engine, its preset, the steps before the first frame, and those between two frames.
TOUR = (("flock", "flocks", 200, 2), ("multiverse", "mixed", 250, 2), ("tsp", "watch", 0, 1), ("plant", "elm", 10, 3))
TOUR_FRAMES, TOUR_MILLISECONDS, TOUR_WIDTH = 30, 80, 900


def first_example(page):
    """The text of a page's first block of code, so that its picture shows what the page says."""
    return (DOCS / f"{page}.md").read_text("utf-8").split("```")[1].partition("\n")[2]


def grabbed(widget):
    return PIL.Image.fromqpixmap(widget.grab()).convert("RGB")


class Photographer:
    """Each method that is named after a page gives that page's frames."""

    def __init__(self):
        self.app = application()
        theme.start(dark=True)
        self.desk = Desk()
        self.window = self.desk.open(Workspace.new())
        self.window.resize(*SIZE)

    def wait(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "the window did not get there"
            self.app.processEvents()
            time.sleep(0.002)

    def picture(self, tab, seconds=0.8):
        settled = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > settled)
        tab.banner.hide()
        return grabbed(self.window)

    def scene(self, engine, preset, steps):
        tab = self.window.show_tab(engine, Setup.checked(engine, preset=preset))
        self.wait(lambda: tab.canvas.frame)
        usual = tab.transport.rate
        tab.transport.set_rate(steps / 4)
        self.wait(lambda: tab.steps >= steps or not tab.control.playing)
        tab.transport.set_rate(usual)
        yield self.picture(tab)
        tab.control.set_playing(False)

    def go_to(self, tab, step):
        tab.control.set_playing(False)
        tab.player.go_to(step)
        self.wait(lambda: tab.canvas.frame and tab.steps == step)

    def overview(self):
        for engine, preset, first, gap in TOUR:
            tab = self.window.show_tab(engine, Setup.checked(engine, seed=1, preset=preset))
            self.wait(lambda tab=tab: tab.control.setup.seed == 1)
            self.picture(tab)  # a new run starts playing by itself
            for step in range(first, first + gap * TOUR_FRAMES, gap):
                self.go_to(tab, step)
                yield self.picture(tab, 0.15).resize((TOUR_WIDTH, TOUR_WIDTH * SIZE[1] // SIZE[0]))

    def compare(self):
        tab = self.window.show_compare()
        self.wait(lambda: tab.sheet and tab.sheet.done == tab.study.size)
        yield self.picture(tab)

    def files(self):
        (path := Path("gun.rle")).write_text(first_example("files"))
        tab = self.window.show_tab("life")
        self.window.open(path)
        self.wait(lambda: tab.control.setup.source)
        self.picture(tab)
        self.go_to(tab, 150)
        yield self.picture(tab)

    def tables(self):
        def take_preview():
            if dialog := self.app.activeModalWidget():
                dialog.resize(900, 520)
                pictures.append(grabbed(dialog))
                dialog.reject()

        (path := Path("swings.csv")).write_text(first_example("tables"))
        pictures, timer = [], QTimer(interval=500)
        timer.timeout.connect(take_preview)
        timer.start()
        self.window.show_tab("formula").control.set_playing(False)
        self.window.open(path)
        self.wait(lambda: pictures)
        timer.stop()
        return pictures

    def command_line(self):
        command = first_example("command-line").strip()
        words = shlex.split(command)[1:]
        output = subprocess.run([sys.executable, "-m", "lab", *words], stdout=subprocess.PIPE, text=True, check=True)
        text, picture, both = label(f"$ {command}\n{output.stdout}"), QLabel(), QWidget()
        text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        picture.setPixmap(QPixmap(words[-1]).scaledToWidth(640, Qt.TransformationMode.SmoothTransformation))
        fill(QHBoxLayout(both), text, picture, margins=(16,) * 4, gap=24)
        yield grabbed(both)

    def python(self):
        exec(first_example("python"), names := {})
        yield names["flock"].picture(960, 540, curves=True).convert("RGB")

    def decks(self):
        self.window.lectern.present_shipped("emergence")
        presenter = self.window.lectern.presenter
        presenter.go_to(1)
        self.wait(lambda: presenter.slide and presenter.slide.canvas.frame)
        # Without a real screen, it cannot tell how large to be.
        self.window.showNormal()
        self.window.resize(*SIZE)
        theme.magnify(SIZE[1] / 432)
        yield self.picture(presenter.slide)
        self.window.lectern.stop_presenting()

    def takers(self):
        others = self.overview, self.compare, self.files, self.tables, self.command_line, self.python, self.decks
        scenes = {page: partial(self.scene, *scene) for page, scene in SCENES.items()}
        return scenes | {each.__name__.replace("_", "-"): each for each in others}


def save(page, first, *others):
    film = {"save_all": True, "append_images": others, "duration": TOUR_MILLISECONDS, "quality": 60}
    first.save(DOCS / f"pictures/{page}.webp", **film if others else {"quality": 82, "method": 6})


def main():
    with tempfile.TemporaryDirectory() as home, chdir(home):
        os.environ.update(NATURE_LAB_HOME=home, QT_QPA_PLATFORM="offscreen")
        photographer = Photographer()
        takers = photographer.takers()
        for page in sys.argv[1:] or takers:
            save(page, *takers[page]())
        photographer.desk.close()


if __name__ == "__main__":
    main()
