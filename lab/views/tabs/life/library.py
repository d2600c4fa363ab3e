"""The library of classic patterns, as a dialog."""

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lab.core.arrays import Image
from lab.engines.life.library import Classic, classics
from lab.engines.life.painting import Aim, LifeViewport, Painter
from lab.engines.life.world import World
from lab.formats.life.rules import read_rule
from lab.views.widgets.controls import Button, Choice, describe, fill, label
from lab.views.widgets.dialogs import Popup
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails

_PICTURE, _LARGEST_CELL = QSize(112, 72), 10


def _thumbnail(classic: Classic, density: float) -> Image:
    world = World(classic.pattern().tree(), read_rule(classic.rule))
    size = _PICTURE * density
    viewport = LifeViewport(size.width(), size.height(), density, theme.palette, ages=False)
    x, y, zoom = Aim.at(world.box(), viewport, 1.0)
    camera = Aim(x, y, min(np.floor(zoom * density) / density, _LARGEST_CELL)).camera(viewport)
    return Painter().paint(world, 0, viewport, camera)


class LibraryDialog(Popup):
    opened = Signal(str)
    stamped = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Pattern library", 930, 640)
        self.list = Thumbnails(_PICTURE, 2, 14)
        for name, classic in classics().items():
            item = self.list.add(
                name, classic.title, _thumbnail(classic, self.devicePixelRatioF()), self.devicePixelRatioF()
            )
            item.setToolTip(classic.found)
        kinds = {"": "All patterns", **{each.kind: each.kind for each in classics().values()}}
        self.kind = Choice(kinds, "Show one kind of pattern")
        self.search = QLineEdit(placeholderText="Search")
        describe(self.search, "Search names, discoverers and notes")
        self.credit = label(role="caption")
        self.note = label(role="faint", wrap=True)
        self.stamp = Button("stamper", "Add copies to the present pattern", self._stamp, text="Stamp")
        self.run = Button("play", "Start a new run from this pattern", self._open, text="Open", role="primary")
        bottom = fill(QHBoxLayout(), fill(QVBoxLayout(), self.credit, self.note, gap=2), self.stamp, self.run, gap=8)
        bottom.setStretch(0, 1)
        top = fill(QHBoxLayout(), self.kind, self.search, gap=8)
        fill(QVBoxLayout(self), top, self.list, bottom, margins=(12, 12, 12, 12), gap=8)
        self.list.currentRowChanged.connect(self._describe)
        self.list.itemActivated.connect(self._open)
        self.search.returnPressed.connect(self.run.click)
        self.search.textChanged.connect(self._filter)
        self.kind.currentIndexChanged.connect(self._filter)
        self.list.setCurrentRow(list(classics()).index("glider"))
        self.search.setFocus()

    def _filter(self) -> None:
        words, shown = self.search.text().lower().split(), []
        for row, each in enumerate(classics().values()):
            text = f"{each.title} {each.kind} {each.found} {each.note}".lower()
            fits = self.kind.currentData() in ("", each.kind) and all(word in text for word in words)
            self.list.setRowHidden(row, not fits)
            if fits:
                shown.append((not all(word in each.title.lower() for word in words), row))
        for button in (self.stamp, self.run):
            button.setEnabled(bool(shown))
        if shown:
            self.list.setCurrentRow(min(shown)[1])

    def _describe(self) -> None:
        classic = classics()[str(self.list.key)]
        self.credit.setText(f"{classic.title}  ·  {classic.found}")
        self.note.setText(classic.note)

    def _open(self) -> None:
        self.opened.emit(str(self.list.key))
        self.accept()

    def _stamp(self) -> None:
        self.stamped.emit(classics()[str(self.list.key)].rle)
        self.accept()
