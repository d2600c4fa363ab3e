"""The canvas and, after a fork, the other future beside it."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QWidget

from lab.runs.describing import differences
from lab.runs.setup import Setup
from lab.views.widgets.canvas import Canvas
from lab.views.widgets.controls import Button, fill, label


def captions(setups: list[Setup]) -> list[str]:
    if len(setups) == 1:
        return []
    sides = zip(("Original", "Fork"), setups, reversed(setups), strict=True)
    return [f"{name}: {', '.join(found)}" if (found := differences(own, other)) else name for name, own, other in sides]


class Stage(QWidget):
    # Whether it is the left one.
    kept = Signal(bool)

    def __init__(self, canvas: Canvas[Any]) -> None:
        super().__init__()
        self.canvas, self.twin = canvas, type(canvas)()
        # The twin only shows: it is painted from the canvas's viewport.
        self.twin.stow_controls()
        self.twin.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.twin.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.titles = [label(role="caption"), label(role="caption")]
        tip = "Close the other side. It stays in the list of forks."
        self.keep_left = Button("check", tip, lambda: self.kept.emit(True), text="Keep")
        self.keep_right = Button("check", tip, lambda: self.kept.emit(False), text="Keep")
        self._headers = QWidget(), QWidget()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self._grid.setRowStretch(1, 1)
        self._grid.setColumnStretch(1, 1)
        for column, (picture, keep) in enumerate(((self.twin, self.keep_left), (canvas, self.keep_right))):
            self.titles[column].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            fill(QHBoxLayout(self._headers[column]), self.titles[column], keep, margins=(12, 0, 4, 2)).setStretch(0, 1)
            self._grid.addWidget(self._headers[column], 0, column)
            self._grid.addWidget(picture, 1, column)
        self._split(False)

    @property
    def forked(self) -> bool:
        return not self.twin.isHidden()

    def _split(self, forked: bool) -> None:
        self._grid.setColumnStretch(0, int(forked))
        self._grid.setHorizontalSpacing(6 * forked)
        for widget in (self.twin, *self._headers):
            widget.setVisible(forked)

    def set_playing(self, playing: bool) -> None:
        for canvas in (self.canvas, self.twin):
            canvas.set_playing(playing)

    def display(self, frames: list[Any], setups: list[Setup]) -> None:
        if self.forked != (len(frames) > 1):
            self._split(not self.forked)
            self.twin.begin(setups[0])
        self.canvas.display(frames[-1])
        if self.forked:
            self.twin.display(frames[0])
            left, right = captions(setups)
            self.titles[0].setText(left)
            self.titles[1].setText(right if right != "Fork" else "Fork: your changes act here")
