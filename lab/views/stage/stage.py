"""The canvas and, after a fork, the other future beside it."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from lab.runs.describing import differences
from lab.runs.setup import Setup
from lab.views.stage.canvas import AnyCanvas, make_canvas
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.theme import theme

# The height of a side's title.
HEADER = 28


def captions(setups: list[Setup]) -> list[str]:
    if len(setups) == 1:
        return []
    sides = zip(("Original", "Fork"), setups, reversed(setups), strict=True)
    return [f"{name}: {', '.join(found)}" if (found := differences(own, other)) else name for name, own, other in sides]


def should_stack(width: float, height: float, aspect: float) -> bool:
    """Whether two pictures show more one above the other than side by side."""

    def share_shown(room: float) -> float:
        return min(room / aspect, aspect / room)

    return share_shown(width / max(height / 2 - HEADER, 1)) > share_shown(width / 2 / max(height - HEADER, 1))


class Stage(QWidget):
    # Whether it is the original.
    kept = Signal(bool)

    def __init__(self, canvas: AnyCanvas, engine: str) -> None:
        super().__init__()
        self.canvas = canvas
        self._engine = engine
        # It only shows: it is painted from the canvas's viewport. It is made at the first fork.
        self.twin: AnyCanvas | None = None
        self.titles = [label(role="caption"), label(role="caption")]
        tip = "Close the other side. It stays in the list of forks."
        self.keep_left = Button("check", tip, lambda: self.kept.emit(True), text="Keep")
        self.keep_right = Button("check", tip, lambda: self.kept.emit(False), text="Keep")
        self._headers = QWidget(), QWidget()
        self._sides = QWidget(), QWidget()
        self._box = fill(QHBoxLayout(self), *self._sides, gap=6)
        for side, keep in enumerate((self.keep_left, self.keep_right)):
            self.titles[side].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            fill(QHBoxLayout(self._headers[side]), self.titles[side], keep, margins=(12, 0, 4, 2)).setStretch(0, 1)
            self._box.setStretch(side, 1)
        self._twin_column = fill(QVBoxLayout(self._sides[0]), self._headers[0], gap=0)
        fill(QVBoxLayout(self._sides[1]), self._headers[1], canvas, gap=0).setStretch(1, 1)
        self._split(False)

    def hide_keep_buttons(self) -> None:
        self.keep_left.hide()
        self.keep_right.hide()

    @property
    def forked(self) -> bool:
        return not self._sides[0].isHidden()

    def _split(self, forked: bool) -> None:
        for widget in (self._sides[0], self._headers[1]):
            widget.setVisible(forked)
        self.canvas.is_forked = forked
        self.canvas.refresh()
        self._arrange()

    def _arrange(self) -> None:
        width, height = self.width() / theme.magnification, self.height() / theme.magnification
        has_room = height > 2 * (self.canvas.minimumHeight() + HEADER) + 20
        stacks = has_room and should_stack(width, height, self.canvas.aspect())
        self._box.setDirection(QBoxLayout.Direction.TopToBottom if stacks else QBoxLayout.Direction.LeftToRight)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def set_playing(self, playing: bool) -> None:
        for canvas in filter(None, (self.canvas, self.twin)):
            canvas.set_playing(playing)

    def _make_twin(self) -> AnyCanvas:
        twin = make_canvas(self._engine)
        twin.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        twin.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        twin.is_forked = True
        twin.set_playing(self.canvas.playing)
        self._twin_column.addWidget(twin, 1)
        return twin

    def display(self, frames: list[Any], setups: list[Setup], *, is_as_asked: bool) -> None:
        self.canvas.display(frames[-1])
        self.canvas.settle(is_as_asked=is_as_asked)
        if len(frames) > 1:
            self.twin = self.twin or self._make_twin()
            if not self.forked:
                self.twin.begin(setups[0])
            self.twin.follow_layers(self.canvas)
            self.twin.display(frames[0])
            self.twin.settle(is_as_asked=True)
            self.twin.follow_charts(self.canvas)
            left, right = captions(setups)
            self.titles[0].setText(left)
            self.titles[1].setText(right if right != "Fork" else "Fork: your changes act here")
        if self.forked != (len(frames) > 1):
            self._split(not self.forked)
