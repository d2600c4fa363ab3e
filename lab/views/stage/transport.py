"""The bar under every experiment."""

import math
import secrets
from collections import deque
from time import perf_counter

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from lab.core.counts import short_count
from lab.runs.setup import MAX_SEED
from lab.runs.updates import Update
from lab.views.stage.timeline import ForkMenu, TimelineSlider
from lab.views.widgets.controls import Button, NumberBox, Slider, fill, fit_width, label, toggle
from lab.views.widgets.theme import theme

RATES = (0.25, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 250, 500, 1000)


class Transport(QFrame):
    rate_changed = Signal(float)
    seed_changed = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "transport")
        self.play = Button("play", "", role="primary")
        self.back = Button("skip-previous", "One step back (B)")
        self.step = Button("skip-next", "One step (Space)")
        self.restart = Button("restore", "Reset: start again from the same seed (Ctrl+R)")
        self.timeline = TimelineSlider()
        self.counter = label()
        self.forks = ForkMenu(self)
        self.fork = Button("source-fork", "Fork this run, or visit one of its other futures", text="Fork")
        self.fork.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.fork.setMenu(self.forks)
        self.fork.setPopupMode(Button.ToolButtonPopupMode.InstantPopup)
        self.speed = Slider(len(RATES) - 1, "Steps a second (+ and -)")
        self.speed.valueChanged.connect(lambda notch: self.set_rate(RATES[notch]))
        self._pace = label(role="faint")
        fit_width(self._pace, "000,000/s")
        self.full_speed = toggle("lightning-bolt", "", "Full speed", self._announce_rate)
        self.seed = NumberBox(0, MAX_SEED, "The same seed gives the same run")
        self.seed.valueChanged.connect(lambda seed: self.seed_changed.emit(int(seed)))
        self.dice = Button("dice-5-outline", "Start again with a new seed", self._roll)
        self._captions = label("Speed", "faint"), label("Seed", "faint")
        self.setMinimumWidth(560)
        row = fill(
            QHBoxLayout(self),
            *(self.play, self.back, self.step, self.restart, self.timeline, self.counter, self.fork),
            *(self._captions[0], self.speed, self.full_speed, self._pace),
            *(self._captions[1], self.seed, self.dice),
            margins=(10, 6, 10, 6),
            gap=5,
        )
        row.setStretch(row.indexOf(self.timeline), 1)
        self._paced_rate = 1.0
        self._sightings: deque[tuple[float, int]] = deque()
        self.show_playing(False)
        theme.keep_sized(self, self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        width = self.width() / theme.magnification
        for words in (*self._captions, self._pace):
            words.setVisible(width > 860)
        for part in (self.speed, self.seed):
            part.setVisible(width > 540)
        self.speed.setFixedWidth(theme.pixels(76 if width > 660 else 50))
        self.seed.setFixedWidth(
            self.fontMetrics().horizontalAdvance("0000000" if width > 660 else "0000") + theme.pixels(16)
        )
        # In a narrow window it takes only what its text needs.
        self.counter.setMinimumWidth(self.fontMetrics().horizontalAdvance("Step 000,000") if width > 660 else 0)

    @property
    def rate(self) -> float:
        return math.inf if self.full_speed.isChecked() else self._paced_rate

    def set_rate(self, rate: float) -> None:
        if rate < math.inf:
            self._paced_rate = rate
        with QSignalBlocker(self.speed), QSignalBlocker(self.full_speed):
            self.speed.setValue(min(range(len(RATES)), key=lambda notch: abs(RATES[notch] - self._paced_rate)))
            self.full_speed.setChecked(rate == math.inf)
        self._announce_rate()

    def change_speed(self, notches: int) -> None:
        notch = self.speed.value() + notches
        self.set_rate(RATES[max(notch, 0)] if notch < len(RATES) else math.inf)

    def _announce_rate(self) -> None:
        self._sightings.clear()
        self._pace.setText("full" if self.rate == math.inf else f"{self.rate:,g}/s")
        self.rate_changed.emit(self.rate)

    def _roll(self) -> None:
        self.seed_changed.emit(secrets.randbelow(1_000_000))

    def show_playing(self, playing: bool) -> None:
        self._sightings.clear()
        self.play.depict(*(("pause", "Pause (Enter)") if playing else ("play", "Play (Enter)")))

    def show_seed(self, seed: int) -> None:
        self._sightings.clear()
        with QSignalBlocker(self.seed):
            self.seed.setValue(seed)

    def display(self, update: Update) -> None:
        self.timeline.display(update.goal, update.end, update.intervened_at, update.landmarks)
        if update.checked_to is not None:
            self.counter.setText(f"Check {min(update.checked_to / max(update.goal, 1), 0.99):.0%}")
        elif update.steps != update.goal:
            self.counter.setText(f"Replay {update.steps / max(update.goal, update.steps, 1):.0%}")
        else:
            self.counter.setText(f"Step {short_count(update.steps)}")
        self.forks.forks = update.forks
        self.forks.origin = update.origin
        self.forks.bundle = update.bundle
        self.fork.setText(f"Forks: {len(update.forks)}" if update.forks else "Fork")
        self._show_pace(update.steps)

    def _show_pace(self, steps: int) -> None:
        """At full speed, the rate reached over the last second."""
        now = perf_counter()
        self._sightings.append((now, steps))
        while len(self._sightings) > 2 and self._sightings[1][0] < now - 1:
            self._sightings.popleft()
        then, earlier = self._sightings[0]
        if self.rate == math.inf and now - then > 0.3 and steps > earlier:
            rate = float(f"{(steps - earlier) / (now - then):.2g}")
            self._pace.setText(f"{rate:,g}/s" if rate < 1e6 else f"{rate:.1e}/s".replace("e+0", "e").replace("e+", "e"))
