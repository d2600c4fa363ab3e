"""An atlas as a map of thumbnails, which runs from less to more of one look across, and of another upwards."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from lab.engines.breeding.atlas import Atlas, Axis, shipped_atlas
from lab.views.tabs.breeding.portraits import Portraits
from lab.views.tabs.breeding.tree import Kind
from lab.views.widgets.controls import Button, Choice, describe, fill, label
from lab.views.widgets.dialogs import Popup
from lab.views.widgets.drawing import ARROWS, pen
from lab.views.widgets.theme import colour, theme

_AREA_OF_A_THUMBNAIL = 112**2
_MARGIN = 24
# A closer map has this share of the entries.
_CLOSER = 1 / 5


class Territory(NamedTuple):
    """An atlas's name and title, and how one of its rows, with its text, becomes a specimen."""

    name: str
    title: str
    specimen: Callable[[int, str], Any]


class AtlasMap(QWidget):
    """`chart` has the atlas's row for each square, or -1."""

    changed = Signal()
    activated = Signal()
    resized = Signal()

    def __init__(self, shape: float) -> None:
        super().__init__()
        self._shape = shape
        self.chart = np.full((1, 1), -1)
        self.axes: list[Axis] = []
        self.pictures: dict[int, QPixmap] = {}
        self.selected = -1
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(260, 200)
        describe(self, "Click one to select it, or double-click it to see its neighbours")

    def squares(self) -> tuple[int, int]:
        """The columns and lines that fit."""
        width = (_AREA_OF_A_THUMBNAIL / self._shape) ** 0.5
        return max(2, int((self.width() - _MARGIN) / width)), max(
            2, int((self.height() - _MARGIN) / width / self._shape)
        )

    def box(self, line: int, column: int) -> QRect:
        lines, columns = self.chart.shape
        width = int(min((self.width() - _MARGIN) / columns, (self.height() - _MARGIN) / lines / self._shape))
        height = int(width * self._shape)
        left = (self.width() + _MARGIN - columns * width) // 2
        return QRect(left + column * width, line * height, width - 3, height - 3)

    def illustrate(self, row: int, picture: QPixmap) -> None:
        self.pictures[row] = picture
        for line, column in np.argwhere(self.chart == row).tolist():
            self.update(self.box(line, column))

    def select(self, row: int) -> None:
        self.selected = row
        self.update()
        self.changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        under = (
            row for place, row in np.ndenumerate(self.chart) if self.box(*place).contains(event.position().toPoint())
        )
        self.select(int(next(under, -1)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.selected >= 0:
            self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS:
            event.ignore()
            return
        places = np.argwhere(self.chart == self.selected)
        line, column = (places[0] + ARROWS[event.key()][::-1]) % self.chart.shape if len(places) else (0, 0)
        self.select(int(self.chart[line, column]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.axes:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for (line, column), row in np.ndenumerate(self.chart):
                box = self.box(line, column)
                if not box.intersects(event.rect()):
                    continue
                painter.fillRect(box, colour(theme.palette.panel))
                if picture := self.pictures.get(int(row)):
                    painter.drawPixmap(box, picture)
                if row == self.selected >= 0:
                    painter.setPen(pen(theme.palette.accent, 5))
                    painter.drawRect(box.adjusted(2, 2, -3, -3))
            whole = self.box(0, 0).united(self.box(self.chart.shape[0] - 1, self.chart.shape[1] - 1))
            painter.setPen(colour(theme.palette.text))
            self._name_axis(painter, QRect(whole.left(), whole.bottom(), whole.width(), _MARGIN), self.axes[0])
            painter.rotate(-90)
            self._name_axis(
                painter, QRect(-whole.bottom(), whole.left() - _MARGIN, whole.height(), _MARGIN), self.axes[1]
            )

    def _name_axis(self, painter: QPainter, box: QRect, axis: Axis) -> None:
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft, f"← {axis.less}")
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, f"{axis.more} →")


class AtlasDialog(Popup):
    chosen = Signal(object)
    looked_at = Signal(object)

    def __init__(self, parent: QWidget, territories: list[Territory], axes: tuple[Axis, ...], kind: Kind) -> None:
        super().__init__(parent, "Atlas", 1240, 860)
        self._territories = territories
        self._axes = axes
        self._noun = kind.noun
        self._portraits = Portraits(self, lambda row: kind.portrait(self._specimen(row)))
        self._rows = np.arange(0)
        self.map = AtlasMap(kind.shape)
        self.territory = Choice({each.name: each.title for each in territories}, "Whose atlas this is")
        self.territory.setEnabled(len(territories) > 1)
        names = {axis.less: f"{axis.less} to {axis.more}" for axis in axes}
        self.across = Choice(names, "What changes from left to right")
        self.up = Choice(names, "What changes from the bottom up")
        self.across.setCurrentIndex(1)
        self.up.setCurrentIndex(2)
        self.add = Button("tray-arrow-down", "Breed from it", self._add, text="Add to the pool", role="primary")
        self.look = Button("magnify", "Run it large", self._look_closer, text="Look closer")
        self.closer = Button(
            "image-filter-center-focus", "Map only those most like it", self._zoom, text="Its neighbours"
        )
        self.whole = Button("map-outline", "Map all of them again", self._show_all, text="Whole atlas")
        self.message = label(role="faint")
        choices = fill(QHBoxLayout(), self.territory, None, label("Across"), self.across, label("Up"), self.up, gap=8)
        actions = fill(QHBoxLayout(), self.add, self.look, self.closer, self.whole, None, self.message)
        fill(QVBoxLayout(self), choices, self.map, actions, margins=(12, 12, 12, 12), gap=8).setStretch(1, 1)
        self.territory.activated.connect(self._change_territory)
        for signal in (self.across.activated, self.up.activated, self.map.resized):
            signal.connect(self._fill)
        self.map.changed.connect(self._selection_changed)
        self.map.activated.connect(self._zoom)
        self._change_territory()

    def sizeHint(self) -> QSize:
        return self.size()

    @property
    def _atlas(self) -> Atlas:
        return shipped_atlas(self.territory.currentData())

    def _specimen(self, row: int) -> Any:
        return self._territories[self.territory.currentIndex()].specimen(row, self._atlas.texts[row])

    def _change_territory(self) -> None:
        self.map.pictures.clear()
        self.map.selected = -1
        self._show_all()

    def _show_all(self) -> None:
        self._rows = np.arange(len(self._atlas.texts))
        self._fill()

    def _zoom(self) -> None:
        count = max(round(len(self._rows) * _CLOSER), self.map.chart.size)
        self._rows = self._atlas.nearest(self.map.selected, count)
        self._fill()

    def _fill(self) -> None:
        across, up = self.map.axes = [self._axes[choice.currentIndex()] for choice in (self.across, self.up)]
        self.map.chart = self._atlas.chart(self._rows, across, up, *self.map.squares(), self.map.selected)
        self._portraits.cancel()
        for row in self.map.chart.ravel().tolist():
            if row >= 0 and row not in self.map.pictures:
                self._portraits.request(row, partial(self.map.illustrate, row))
        self.map.select(self.map.selected)

    def _selection_changed(self) -> None:
        for button in (self.add, self.look, self.closer):
            button.setEnabled(self.map.selected >= 0)
        self.whole.setEnabled(len(self._rows) < len(self._atlas.texts))
        self.message.setText(f"{int((self.map.chart >= 0).sum())} of {len(self._rows):,} {self._noun}s")

    def _add(self) -> None:
        self.chosen.emit(self._specimen(self.map.selected))
        self.accept()

    def _look_closer(self) -> None:
        specimen = self._specimen(self.map.selected)
        self.accept()
        self.looked_at.emit(specimen)

    def done(self, result: int) -> None:
        self._portraits.cancel()
        super().done(result)
