"""The thread on which one tab's run lives. The window sends it commands and takes its newest frame."""

import math
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from PySide6.QtCore import QThread, Signal

from lab.core.arrays import Floats
from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.core.threads import using_threads
from lab.engines.contract import Intervention
from lab.engines.viewport import Viewport
from lab.runs.run import Run
from lab.runs.setup import Setup

_FRAME_SECONDS = 1 / 66
_PLOT_SECONDS = 0.12
_PLOT_POINTS = 600
_FORGIVEN_LAG = 0.1


@dataclass(frozen=True)
class Update:
    """`curves` come only a few times a second, as plots are slow to draw."""

    frame: Any
    steps: int
    curves: dict[str, Floats] | None


class Worker(QThread):
    """Public methods are for the GUI thread. Those with an underscore run on this one."""

    updated = Signal()
    # The new run's Setup, and the last curves of the one that it replaced.
    began = Signal(Setup, object)
    adjusted = Signal(Settings)
    stopped = Signal(str)
    failed = Signal(str)
    _answered = Signal(object, object)

    def __init__(self, first: Setup) -> None:
        super().__init__()
        self._first = first
        self._commands: deque[tuple[Callable[[], object], bool]] = deque()
        self._wake = threading.Event()
        self._run: Run | None = None
        self._step: Iterator[None] | None = None
        self._viewport: Viewport | None = None
        self._newest: Update | None = None
        self._playing = self._closing = self._stale = self._hidden = False
        self._step_owed = False
        self._rate = 1.0
        self._step_due = self._frame_due = self._plot_due = 0.0
        self._answered.connect(self._deliver)

    def begin(self, change: Callable[[Setup], Setup]) -> None:
        """Start a new run from a change to the present set-up. If that fails, the old run goes on."""
        self._send(lambda: self._begin(change(self._run.present_setup() if self._run else self._first)), urgent=True)

    def play(self, playing: bool) -> None:
        self._send(lambda: self._play(playing), urgent=True)

    def step_once(self) -> None:
        self._send(lambda: setattr(self, "_step_owed", self._run is not None))

    def apply(self, intervention: Intervention) -> None:
        self._send(lambda: self._apply(intervention))

    def ask(self, question: Callable[[Run], Any], answer: Callable[[Any], object]) -> None:
        """Call `question` here between steps, then `answer` with its result on the GUI thread."""
        self._send(lambda: self._answered.emit(answer, question(self._run)) if self._run else None)

    def set_rate(self, steps_per_second: float) -> None:
        self._rate, self._step_due = steps_per_second, min(self._step_due, perf_counter() + 1 / steps_per_second)
        self._wake.set()

    def look(self, viewport: Viewport | None) -> None:
        """Ask for frames like this. With None the tab is hidden, and its run gives way to the visible one."""
        self._viewport, self._hidden, self._stale = viewport, viewport is None, True
        self._wake.set()

    def take(self) -> Update | None:
        """The newest update. No further one is made until this is called, so frames never queue."""
        update, self._newest = self._newest, None
        self._wake.set()
        return update

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self.wait()

    def _send(self, command: Callable[[], object], *, urgent: bool = False) -> None:
        """An urgent command drops the step in progress; others wait for its end."""
        self._commands.append((command, urgent))
        self._wake.set()

    def _deliver(self, answer: Callable[[Any], object], result: Any) -> None:
        if not self._closing:
            answer(result)

    def run(self) -> None:
        while not self._closing:
            try:
                self._wake.clear()
                self._obey()
                self._work()
                self._publish()
                if self._step is None and not self._commands and (wait := self._idle_seconds()) > 0:
                    self._wake.wait(min(wait, 1.0))
            except LabError as error:
                self._fail(str(error))
            except Exception as error:
                traceback.print_exc()
                self._play(False)
                self.stopped.emit("")
                self._fail(f"This experiment failed ({type(error).__name__}: {error}). Press Reset to start it again.")

    def _fail(self, message: str) -> None:
        self._step, self._step_owed = None, False
        self.failed.emit(message)

    def _obey(self) -> None:
        for _ in range(len(self._commands)):
            if (self._step or self._step_owed) and not any(urgent for _, urgent in self._commands.copy()):
                return
            self._step = None
            self._commands.popleft()[0]()

    def _begin(self, setup: Setup) -> None:
        earlier, self._run = self._run, Run(setup)
        self._newest, self._step_owed, self._stale, self._plot_due = None, False, True, 0.0
        self._step_due = perf_counter() + 1 / self._rate
        self.began.emit(setup, earlier.curves.columns(_PLOT_POINTS) if earlier else None)

    def _play(self, playing: bool) -> None:
        self._playing, self._step_owed, self._step_due, self._stale = playing, False, perf_counter(), True

    def _apply(self, intervention: Intervention) -> None:
        if self._run:
            before = self._run.engine.settings
            self._run.apply(intervention)
            self._stale = True
            if self._run.engine.settings is not before:
                self.adjusted.emit(self._run.engine.settings)

    def _work(self) -> None:
        run, began = self._run, perf_counter()
        if run is None:
            return
        if self._step is None:
            if not (self._step_owed or (self._playing and began >= self._step_due)):
                return
            self._step = run.slices()
            self._step_due = max(self._step_due, began - _FORGIVEN_LAG) + 1 / self._rate
        with using_threads(1 if self._hidden else None):
            # Short slices are run together, so that this loop's own cost stays small beside theirs.
            finished = all(perf_counter() - began < 0.002 for _ in self._step)
        if self._hidden:
            self._wake.wait(perf_counter() - began)
        if finished:
            self._step, self._stale, self._step_owed = None, True, False
            if self._playing and run.engine.is_search and run.engine.steps == run.engine.default_steps:
                self._play(False)
                self.stopped.emit(f"Paused after {run.engine.steps:,} steps. Press play to search on.")

    def _may_publish(self) -> bool:
        return self._stale and self._newest is None and self._run is not None and not self._hidden

    def _publish(self) -> None:
        now, run = perf_counter(), self._run
        if not (run and self._may_publish() and now >= self._frame_due):
            return
        self._stale = False
        if (viewport := self._viewport) is None:
            return
        curves = None
        if now >= self._plot_due or not self._playing:
            curves, self._plot_due = run.curves.columns(_PLOT_POINTS), now + _PLOT_SECONDS
        self._frame_due = max(self._frame_due + _FRAME_SECONDS, now)
        self._newest = Update(run.engine.frame(viewport), run.engine.steps, curves)
        self.updated.emit()

    def _idle_seconds(self) -> float:
        if self._step_owed:
            return 0.0
        step_due = self._step_due if self._playing and self._run else math.inf
        return min(step_due, self._frame_due if self._may_publish() else math.inf) - perf_counter()
