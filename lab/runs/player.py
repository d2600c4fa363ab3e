"""Playing a session against a clock, while another thread sends it commands and takes its frames."""

import math
import random
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from time import perf_counter
from typing import NamedTuple, TypeVar

from lab.core.errors import LabError, explain
from lab.core.threads import using_threads
from lab.engines import descriptor
from lab.engines.driving import stride_of
from lab.engines.protocols import Leaping, Searching, Stopping, ending_of
from lab.engines.viewport import Viewport
from lab.formats.options import without_flags
from lab.runs.session import Session, longest_leap
from lab.runs.updates import Publisher, Update
from lab.usercode.code import MissingCodeError

T = TypeVar("T")

_FORGIVEN_LAG = 0.1
# Short slices are run together, so that the loop's own cost stays small beside theirs.
_TURN_SECONDS, _MOST_DASHED = 0.002, 64
# A replay that takes longer than this is shown as it goes.
_UNSEEN_REPLAY_SECONDS = 0.3
# An intervention waits this long for the end of a stride of many steps, and then cuts it short.
_STRIDE_GRACE_SECONDS = 0.05
# At full speed strides are joined into leaps that take about this long. With no limit to their number, HashLife would
# carry a pattern out of sight in a moment.
_LEAP_SECONDS, _MOST_JOINED = 0.01, 2**16


class Mode(Enum):
    """What the user has asked for."""

    PAUSED = auto()
    PLAYING = auto()
    # One stride, or the way to a step that the run has yet to reach.
    OWING = auto()


class Activity(Enum):
    """The sliced work in hand."""

    RESTING = auto()
    STEPPING = auto()
    STRIDING = auto()
    PLANNING = auto()


class Listener(NamedTuple):
    """What a player reports, from its own thread. `call` is to run a function on the listener's."""

    updated: Callable[[], object]
    stopped: Callable[[str], object]
    failed: Callable[[str], object]
    remarked: Callable[[str], object]
    planning: Callable[[bool], object]
    call: Callable[[Callable[[], object]], object]


class Player:
    """Only the thread that calls `turn` touches the session. The other public methods are for any thread."""

    def __init__(
        self, open_session: Callable[[], Session], listener: Listener, clock: Callable[[], float] = perf_counter
    ) -> None:
        self._open_session = open_session
        self._listener = listener
        self._clock = clock
        # Set when there is something new to do.
        self.wake = threading.Event()
        self.session: Session | None = None
        self.mode = Mode.PAUSED
        self.activity = Activity.RESTING
        self._work: Iterator[None] = iter(())
        self._commands: deque[tuple[Callable[[Session], object], bool]] = deque()
        self._frames = Publisher(clock)
        self._destination: int | None = None
        self.rate = 1.0
        self._joined = 1
        self._step_due = self._settled_at = 0.0
        self._stride_cut_at = math.inf
        # An engine, and why it was last said to be over.
        self._ending: tuple[object, str] = None, ""

    def ask(
        self, question: Callable[[Session], T], then: Callable[[T], object] | None = None, *, urgent: bool = False
    ) -> None:
        """Give the answer to `then`. An urgent one drops any step or replay, owed or begun; others wait for its end."""

        def command(session: Session) -> None:
            answer = question(session)
            if then:
                self._listener.call(partial(then, answer))

        self._commands.append((command, urgent))
        self.wake.set()

    def do(
        self, command: Callable[[Session], T], then: Callable[[T], object] | None = None, *, urgent: bool = False
    ) -> None:
        """`ask`, for a command that changes the session."""

        def change(session: Session) -> T:
            self._frames.is_stale = True
            self._frames.hurry()
            return command(session)

        self.ask(change, then, urgent=urgent)

    def run_sliced(self, command: Callable[[Session], Iterator[None]]) -> None:
        """`do`, for a change that may take a moment. The run waits, while frames and closing are still answered."""

        def take_on(session: Session) -> None:
            work = command(session)
            for _ in work:
                self._begin(Activity.PLANNING, work)
                return

        self._stride_cut_at = min(self._stride_cut_at, self._clock() + _STRIDE_GRACE_SECONDS)
        self.do(take_on)

    def play(self, playing: bool) -> None:
        def change_mode(_: Session) -> None:
            if playing != (self.mode is Mode.PLAYING):
                self.mode = Mode.PLAYING if playing else Mode.PAUSED
                self._step_due = self._clock()

        self.do(change_mode, urgent=True)

    def step_once(self) -> None:
        self.ask(lambda _: self._owe(None))

    def go_to(self, step: int) -> None:
        """Any step, also one that the run has yet to reach. An urgent command stops it on the way."""

        def set_out(session: Session) -> None:
            session.seek(step)
            if step > session.end:
                self._owe(step)

        self.do(set_out, urgent=True)

    def set_rate(self, steps_per_second: float) -> None:
        self.rate = steps_per_second
        self._step_due = min(self._step_due, self._clock() + 1 / steps_per_second)
        self.wake.set()

    def look(self, viewport: Viewport | None, curve_points: int) -> None:
        """Ask for frames like this. With None the tab is hidden, and its run gives way to the visible one."""
        self._frames.viewport = viewport
        self._frames.curve_points = curve_points
        self._frames.hurry()
        self._frames.is_stale = True
        self.wake.set()

    def take(self, spent: float = 0.0) -> Update | None:
        """`spent` is the processor time that the caller has used since it took the last."""
        update = self._frames.take(spent)
        self.wake.set()
        return update

    def flush(self) -> Session | None:
        """Once the turns have stopped, carry out every command that was sent."""
        if self.activity is not Activity.PLANNING:
            self._begin(Activity.RESTING)
        while self.session and self._commands:
            with suppress(LabError):
                self._commands.popleft()[0](self.session)
        self._frames.is_stale = True
        return self.session

    def turn(self) -> float:
        """Obey, work for a moment and publish. Returns the seconds to wait, unless `wake` is set sooner."""
        began, is_drawing = self._clock(), False
        try:
            self._obey()
            if self.session:
                self._advance(self.session)
                for remark in self.session.take_remarks():
                    self._listener.remarked(remark)
                is_drawing = True
                self._publish(self.session)
        except Exception as error:
            self._fail(error, is_drawing=is_drawing)
        now = self._clock()
        wait = self._next_due() - now
        return wait if self._frames.viewport else max(wait, now - began)

    def _owe(self, destination: int | None) -> None:
        if self.mode is not Mode.PLAYING:
            self.mode = Mode.OWING
            self._destination = destination

    def _begin(self, activity: Activity, work: Iterator[None] | None = None) -> None:
        if Activity.PLANNING in (activity, self.activity):
            self._listener.planning(activity is Activity.PLANNING)
        self.activity = activity
        self._work = work or iter(())

    def _stop(self, message: str = "") -> None:
        self.mode = Mode.PAUSED
        self._listener.stopped(message)

    def _fail(self, error: Exception, *, is_drawing: bool) -> None:
        if is_drawing or self.activity in (Activity.STEPPING, Activity.STRIDING) or not isinstance(error, LabError):
            self._stop()
            if self.session:
                self.session.halt()
        self._begin(Activity.RESTING)
        self._frames.is_stale = False
        self._listener.failed(without_flags(explain(error)) if isinstance(error, MissingCodeError) else explain(error))

    @property
    def _is_busy(self) -> bool:
        is_replaying = self.session is not None and not self.session.settled
        return self.activity is not Activity.RESTING or self.mode is Mode.OWING or is_replaying

    def _obey(self) -> None:
        if not self._commands:
            return
        waiting = self._commands.copy()
        # Commands keep their order, so all that come before an urgent one are urgent too.
        last_urgent = max((place for place, (_, urgent) in enumerate(waiting) if urgent), default=-1)
        for place in range(len(waiting)):
            is_overdue = self.activity is Activity.STRIDING and self._clock() > self._stride_cut_at
            may_interrupt = is_overdue or place <= last_urgent
            if self.activity is Activity.PLANNING or (self._is_busy and not may_interrupt):
                return
            if len(self._commands) == 1:
                self._stride_cut_at = math.inf
            if self.mode is Mode.OWING:
                self.mode = Mode.PAUSED
            self._begin(Activity.RESTING)
            command, _ = self._commands.popleft()
            self.session = self.session or self._open_session()
            if self.session.settled:
                self._settled_at = self._clock()
            command(self.session)

    def _take_up_work(self, session: Session, now: float) -> None:
        if not session.settled:
            self._begin(Activity.STEPPING, session.slices())
        elif self.mode is Mode.OWING or (self.mode is Mode.PLAYING and now >= self._step_due):
            until = self._destination if self.mode is Mode.OWING else None
            self.mode = Mode.PLAYING if self.mode is Mode.PLAYING else Mode.PAUSED
            self._step_due = max(self._step_due, now - _FORGIVEN_LAG) + 1 / self.rate
            self._settled_at = now
            engine = session.run.engine
            # A leap could pass the step at which a run is to stop.
            if self._is_racing and isinstance(engine, Leaping) and not isinstance(engine, Stopping):
                self._begin(Activity.STRIDING, self._leap(session))
            elif self._is_racing and stride_of(engine) == 1:
                self._begin(Activity.STEPPING, self._dash(session))
            else:
                is_long = until is not None or stride_of(engine) > 1
                self._begin(Activity.STRIDING if is_long else Activity.STEPPING, session.slices(until))

    @property
    def _is_racing(self) -> bool:
        return self.mode is Mode.PLAYING and self.rate == math.inf

    def _dash(self, session: Session) -> Iterator[None]:
        """Short steps share a turn, which costs as much as one of them."""
        ends = self._clock() + _TURN_SECONDS / 2
        for _ in range(_MOST_DASHED):
            yield from session.slices()
            if self._commands or self._clock() > ends:
                return
            self._pause_if_over(session)
            if not self._is_racing:
                return

    def _leap(self, session: Session) -> Iterator[None]:
        strides = min(self._joined, _MOST_JOINED, longest_leap(session.goal // stride_of(session.run.engine)))
        began = self._clock()
        self._joined = 1  # in case it is cut short
        yield from session.slices(strides=strides)
        # Leaps of a power of two would always meet a blinker in the same phase, and show it as still.
        if strides > 1 and random.getrandbits(1):
            yield from session.slices()
        self._joined = 2 * strides if self._clock() - began < _LEAP_SECONDS else max(strides // 2, 1)

    def _advance(self, session: Session) -> None:
        began = self._clock()
        if self.activity is Activity.RESTING:
            self._take_up_work(session, began)
        if self.activity is Activity.RESTING:
            return
        goal = session.goal
        with using_threads(None if self._frames.viewport else 1):
            has_finished = all(self._clock() - began < _TURN_SECONDS for _ in self._work)
        # A long stride or check is shown as it goes.
        has_moved = session.goal != goal or session.run.checked_to
        if has_finished or (has_moved and began > self._settled_at + _UNSEEN_REPLAY_SECONDS):
            self._frames.is_stale = True
        if has_finished:
            was_step = self.activity is not Activity.PLANNING
            self._begin(Activity.RESTING)
            if was_step:
                self._pause_if_over(session)

    def _pause_if_over(self, session: Session) -> None:
        engine = session.run.engine
        before = self._ending
        self._ending = (engine, ending_of(engine))
        if self.mode is not Mode.PLAYING or engine.steps != session.end:
            return
        if self._ending[1] and self._ending != before:
            self._stop(self._ending[1])
        elif isinstance(engine, Searching) and engine.steps == descriptor(engine.name).usual_steps:
            self._stop(f"Paused after {engine.steps:,} steps. Press play to search on.")

    def _publish(self, session: Session) -> None:
        if not session.settled and self._clock() < self._settled_at + _UNSEEN_REPLAY_SECONDS:
            return
        is_playing = self.mode is Mode.PLAYING
        is_racing = self._is_racing or not session.settled
        if self._frames.publish(session, self._step_due if is_playing else math.inf, is_racing=is_racing):
            self._listener.updated()

    def _next_due(self) -> float:
        if self._commands or self._is_busy:
            return 0.0
        if self.session is None:
            return math.inf
        return min(self._step_due if self.mode is Mode.PLAYING else math.inf, self._frames.due)
