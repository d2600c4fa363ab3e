"""The timeline slider, and the menu of forks."""

import json

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from lab.runs.setup import Setup
from lab.runs.timeline import Timeline
from lab.views.theme import colour, theme
from lab.views.widgets.controls import Slider, menu_text
from lab.views.widgets.stage import differences

# A slider counts in 32 bits.
_MOST_NOTCHES = 2**30


class TimelineSlider(Slider):
    """Ticks mark the steps at which the user did something."""

    sought = Signal(object)

    def __init__(self) -> None:
        super().__init__(0, "Timeline: drag to any earlier step. Ticks mark what you did.")
        self.setMinimumWidth(70)
        self._marks: list[int] = []
        self._stride = 1
        self.valueChanged.connect(lambda notch: self.sought.emit(notch * self._stride))

    def display(self, step: int, end: int, marks: list[int]) -> None:
        self._marks, self._stride = marks, end // _MOST_NOTCHES + 1
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setMaximum(end // self._stride)
                self.setPageStep(max(1, self.maximum() // 10))
                self.setValue(step // self._stride)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        span = (self.width() - self.HANDLE) / max(1, self.maximum() * self._stride)
        with QPainter(self) as painter:
            for x in {round(self.HANDLE / 2 + step * span) for step in self._marks}:
                painter.fillRect(x - 1, 0, 2, 4, colour(theme.palette.orange))


def _describe(fork: Timeline, present: Setup) -> str:
    parts = [f"{fork.end:,} steps", *differences(fork.setup, present)]
    if fork.journal:
        last = fork.journal[-1]
        action, declared = last.kind.replace("_", " "), fork.setup.settings.declared()
        for name, value in json.loads(last.details).get("changes", {}).items():
            action = f"{declared[name].label} {declared[name].text(value)}" if name in declared else action
        parts.append(f"last action: {action} at {last.step:,}")
    return ", ".join(parts)


class ForkMenu(QMenu):
    forked = Signal()
    visited = Signal(Timeline)
    compared = Signal(Timeline)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.forks: list[Timeline] = []
        self.origin: Setup | None = None
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        for old in self.findChildren(QMenu):
            old.deleteLater()
        self.clear()
        self.addAction("Fork here, side by side\tCtrl+K").triggered.connect(self.forked)
        self.addSeparator()
        self.addAction("Other futures, newest first" if self.forks else "No other futures yet").setEnabled(False)
        for fork in reversed(self.forks):
            choices = self.addMenu(menu_text(_describe(fork, self.origin or fork.setup)))
            choices.addAction("Go to it").triggered.connect(lambda _=False, fork=fork: self.visited.emit(fork))
            choices.addAction("Show it beside this one").triggered.connect(
                lambda _=False, fork=fork: self.compared.emit(fork)
            )
