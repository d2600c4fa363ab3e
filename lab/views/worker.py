"""The thread on which one tab's session lives. The window sends it commands and takes its newest frame."""

import math
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any

from PySide6.QtCore import QThread, Signal

from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.engines.viewport import Viewport
from lab.runs.session import Session
from lab.views.updates import Update, make_update

_FRAME_SECONDS = 1 / 66
_PLOT_SECONDS = 0.12
_FORGIVEN_LAG = 0.1
# A replay that takes longer than this is shown as it goes.
_UNSEEN_REPLAY_SECONDS = 0.3
# An intervention waits this long for the end of a stride of many steps, and then cuts it short.
_PATIENCE_SECONDS = 0.05

Command = Callable[[Session], object]


def explain(error: Exception) -> str:
    """What to tell the user. A fault of ours is also printed in full."""
    if isinstance(error, LabError):
        return str(error)
    traceback.print_exception(error)
    return f"This failed ({type(error).__name__}: {error}). Starting again may help."


class Worker(QThread):
    """Public methods are for the GUI thread, except `run` and `stop`."""

    updated = Signal()
    stopped = Signal(str)
    failed = Signal(str)
    remarked = Signal(str)
    toiling = Signal(bool)
    _answered = Signal(object, object)

    def __init__(self, open_session: Callable[[], Session]) -> None:
        super().__init__()
        self._open_session = open_session
        self._commands: deque[tuple[Command, bool]] = deque()
        self._wake = threading.Event()
        self._session: Session | None = None
        self._step: Iterator[None] | None = None
        self._task: Iterator[None] | None = None
        self._viewport: Viewport | None = None
        self._newest: Update | None = None
        self._playing = self._closing = self._stale = self._step_owed = False
        self._destination: int | None = None
        self._is_striding = False
        self._impatient_at = math.inf
        self._ending: tuple[object, str] = None, ""
        self._rate = 1.0
        self._step_due = self._frame_due = self._plot_due = self._settled_at = self._published_at = 0.0
        self._answered.connect(self._deliver)

    def do(self, command: Command, then: Callable[[Any], object] | None = None, *, urgent: bool = False) -> None:
        """Change the session here, then give the result to `then` on the GUI thread.

        An urgent command drops the step or replay in progress; others wait for its end.
        """

        def change(session: Session) -> object:
            self._stale = True
            return command(session)

        self.ask(change, then, urgent=urgent)

    def ask(self, question: Command, then: Callable[[Any], object] | None = None, *, urgent: bool = False) -> None:
        """`do`, for a command that changes nothing."""
        self._commands.append((lambda session: self._answer(then, question(session)), urgent))
        self._wake.set()

    def toil(self, command: Callable[[Session], Iterator[None]]) -> None:
        """`do`, for a change that may take a moment. The run waits, while frames and closing are still answered."""
        self._impatient_at = min(self._impatient_at, perf_counter() + _PATIENCE_SECONDS)
        self.ask(lambda session: self._take_on(command(session)))

    def _take_on(self, task: Iterator[None]) -> None:
        # A click deserves its answer at the usual frame rate, even at full speed.
        self._stale, self._frame_due = True, min(self._frame_due, self._published_at + _FRAME_SECONDS)
        for _ in task:
            self._task = task
            self.toiling.emit(True)
            return

    def _end_task(self) -> None:
        if self._task:
            self._task, self._stale = None, True
            self.toiling.emit(False)

    def play(self, playing: bool) -> None:
        self.do(lambda _: self._play(playing), urgent=True)

    def step_once(self) -> None:
        self.ask(lambda _: setattr(self, "_step_owed", True))

    def go_to(self, step: int) -> None:
        """Any step, also one that the run has yet to reach. An urgent command stops it on the way."""

        def set_out(session: Session) -> None:
            session.seek(step)
            if step > session.end:
                self._step_owed, self._destination = True, step

        self.do(set_out, urgent=True)

    def set_rate(self, steps_per_second: float) -> None:
        self._rate, self._step_due = steps_per_second, min(self._step_due, perf_counter() + 1 / steps_per_second)
        self._wake.set()

    def look(self, viewport: Viewport | None) -> None:
        """Ask for frames like this. With None the tab is hidden, and its run gives way to the visible one."""
        self._viewport, self._stale = viewport, True
        self._wake.set()

    def take(self) -> Update | None:
        """The newest update. No further one is made until this is called, so frames never queue."""
        update, self._newest = self._newest, None
        self._wake.set()
        return update

    def close(self) -> Session | None:
        """Stop and hand the session over, with every command that was sent carried out."""
        self._closing = True
        self._wake.set()
        self.wait()
        while self._session and self._commands:
            with suppress(LabError):
                self._commands.popleft()[0](self._session)
        session, self._session, self._step = self._session, None, None
        return session

    def reopen(self, session: Session | None) -> None:
        """Go on after `close`, if it had been started."""
        self._session = session
        self._closing = False
        self._stale = True
        if self.isFinished():
            self.start()

    def _answer(self, then: Callable[[Any], object] | None, result: Any) -> None:
        if then:
            self._answered.emit(then, result)

    def _deliver(self, then: Callable[[Any], object], result: Any) -> None:
        if not self._closing:
            then(result)

    def run(self) -> None:
        while not self._closing:
            self._wake.clear()
            try:
                self._obey()
                if self._session:
                    self._work(self._session)
                    for remark in self._session.take_remarks():
                        self.remarked.emit(remark)
                    self._publish(self._session)
            except Exception as error:
                self._fail(error)
            if not (self._step or self._task or self._commands) and (wait := self._idle_seconds()) > 0:
                self._wake.wait(min(wait, 1.0))

    def stop(self, message: str = "") -> None:
        """Pause from within a command, before any further step."""
        self._play(False)
        self.stopped.emit(message)

    def _fail(self, error: Exception) -> None:
        if self._step or not isinstance(error, LabError):
            self.stop()
            if self._session:
                self._session.halt()
        self._end_task()
        self._step, self._stale = None, False
        self.failed.emit(explain(error))

    def _obey(self) -> None:
        for _ in range(len(self._commands)):
            if self._task:
                return
            busy = self._step or self._step_owed or (self._session and not self._session.settled)
            is_overdue = self._step and self._is_striding and perf_counter() > self._impatient_at
            if busy and not is_overdue and not any(urgent for _, urgent in self._commands.copy()):
                return
            if len(self._commands) == 1:
                self._impatient_at = math.inf
            if self._destination:
                self._step_owed, self._destination = False, None
            self._step, command = None, self._commands.popleft()[0]
            self._session = self._session or self._open_session()
            self._settled_at = perf_counter() if self._session.settled else self._settled_at
            command(self._session)

    def _play(self, playing: bool) -> None:
        if playing != self._playing:
            self._playing, self._step_owed, self._step_due = playing, False, perf_counter()

    def _work(self, session: Session) -> None:
        began, hidden = perf_counter(), self._viewport is None
        if self._task:
            if all(perf_counter() - began < 0.002 for _ in self._task):
                self._end_task()
            return
        if self._step is None:
            until = None
            if session.settled:
                if not (self._step_owed or (self._playing and began >= self._step_due)):
                    return
                self._step_due = max(self._step_due, began - _FORGIVEN_LAG) + 1 / self._rate
                until, self._destination = self._destination, None
                self._step_owed, self._settled_at = False, began
            self._is_striding = session.settled and (until is not None or session.run.engine.stride > 1)
            self._step = session.slices(until)
        goal = session.goal
        with using_threads(1 if hidden else None):
            # Short slices are run together, so that this loop's own cost stays small beside theirs.
            finished = all(perf_counter() - began < 0.002 for _ in self._step)
        # A long stride or check is shown as it goes.
        if (session.goal != goal or session.run.checked_to) and began > self._settled_at + _UNSEEN_REPLAY_SECONDS:
            self._stale = True
        if hidden:
            self._wake.wait(perf_counter() - began)
        if finished:
            self._step, self._stale, engine = None, True, session.run.engine
            ended, self._ending = self._ending, (engine, engine.ending())
            if self._playing and self._ending[1] and self._ending != ended and engine.steps == session.end:
                self.stop(self._ending[1])
            elif self._playing and engine.is_search and engine.steps == session.end == engine.default_steps:
                self.stop(f"Paused after {engine.steps:,} steps. Press play to search on.")

    def _may_publish(self) -> bool:
        return self._stale and self._newest is None and self._viewport is not None

    def _publish(self, session: Session) -> None:
        now = perf_counter()
        if not self._may_publish() or now < self._frame_due:
            return
        if not session.settled and now < self._settled_at + _UNSEEN_REPLAY_SECONDS:
            return
        self._stale, self._published_at = False, now
        if viewport := self._viewport:
            # Plots are slow to draw, so they get only some of the frames, unless there may be no other for a while.
            with_curves = now >= self._plot_due or not self._playing or self._step_due > now + _PLOT_SECONDS
            self._plot_due = now + _PLOT_SECONDS if with_curves else self._plot_due
            self._newest = make_update(session, viewport, with_curves=with_curves)
            # Slow frames must leave the run some time, and most of it when speed is what the user asked for.
            hurried = (self._playing and self._rate == math.inf) or not session.settled
            interval, slack = (2 * _FRAME_SECONDS, 3) if hurried else (_FRAME_SECONDS, 1.3)
            self._frame_due = max(self._frame_due + interval, now + slack * (perf_counter() - now))
            self.updated.emit()

    def _idle_seconds(self) -> float:
        if self._session is None:
            return math.inf
        if self._step_owed or not self._session.settled:
            return 0.0
        step_due = self._step_due if self._playing else math.inf
        return min(step_due, self._frame_due if self._may_publish() else math.inf) - perf_counter()
