"""What a player tells the window about its session."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.charts.curves import Columns, Traces
from lab.engines.protocols import Automatic
from lab.engines.viewport import Viewport
from lab.runs.run import Run
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.timeline import Timeline

USUAL_POINTS = 600
FRAME_SECONDS = 1 / 66
_CURVES_SECONDS = 0.12
_MOST_MARKS = 300
# At full speed, making and showing frames may take this share of the time, but one comes at least this often.
_RACING_SHARE = 0.1
_LONGEST_GAP = 0.2
# A window that is slow to show a frame rests for about half as long before the next, and so can answer clicks.
_SHOWING_AND_REST = 1.5


@dataclass(frozen=True)
class Update:
    """`frames` and `setups` go from left to right, so the last is the run that the user steers."""

    viewport: Viewport
    frames: list[Any]
    setups: list[Setup]
    automatic: dict[str, int]
    origin: Setup
    bundle: int
    # From the file that was last opened.
    view: dict[str, Any]
    steps: int
    goal: int
    end: int
    in_the_past: bool
    forks: list[Timeline]
    traces: Traces | None
    intervened_at: list[int]
    # How far a check of a file's past has come, and the steps on offer once one has failed.
    checked_to: int | None
    landmarks: list[int]


def past_curves(run: Run, points: int = USUAL_POINTS) -> Columns:
    """Ends on the present step, even where thinning has dropped that."""
    before = run.curves.columns(points, last=run.steps - 1)
    now = run.row()
    return {name: np.append(values, now.get(name, np.nan)) for name, values in before.items()}


def traces_of(session: Session, points: int) -> Traces:
    run = session.run
    beside = past_curves(session.beside, points) if session.beside else {}
    return Traces(past_curves(run, points), run.curves.columns(points, first=run.steps), beside)


def make_update(session: Session, viewport: Viewport, points: int) -> Update:
    """With so many `points` in each curve or, with 0, without curves."""
    run = session.run
    timeline = run.timeline
    traces = traces_of(session, points) if points else None
    marks = [entry.step for entry in timeline.journal[:: len(timeline.journal) // _MOST_MARKS + 1]] if points else []
    return Update(
        viewport=viewport,
        frames=[each.engine.frame(viewport) for each in session.runs],
        setups=[each.present_setup() for each in session.runs],
        automatic=run.engine.automatic() if isinstance(run.engine, Automatic) else {},
        origin=run.setup,
        bundle=timeline.bundle,
        view=session.view,
        steps=run.steps,
        goal=session.goal,
        end=session.end,
        in_the_past=run.steps < timeline.end,
        forks=session.forks,
        traces=traces,
        intervened_at=marks,
        checked_to=None if session.settled else run.checked_to,
        landmarks=timeline.landmarks() if any(each.failed for each in timeline.stretches) else [],
    )


class Publisher:
    """Decides when the next update is made. None is made until the last was taken, so frames never queue."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        # None while nobody is looking.
        self.viewport: Viewport | None = None
        self.curve_points = USUAL_POINTS
        self.is_stale = False
        self.newest: Update | None = None
        # What the window has lately spent on each update.
        self._showing_seconds = 0.0
        self._due = self._curves_due = self._published_at = 0.0

    @property
    def due(self) -> float:
        return self._due if self.is_stale and self.newest is None and self.viewport else math.inf

    def hurry(self) -> None:
        """A click deserves its answer at the usual frame rate, even at full speed."""
        self._due = min(self._due, self._published_at + FRAME_SECONDS)

    def take(self, spent: float) -> Update | None:
        self._showing_seconds += (min(spent, _LONGEST_GAP) - self._showing_seconds) / 4
        update, self.newest = self.newest, None
        return update

    def publish(self, session: Session, next_step: float, *, is_racing: bool) -> bool:
        """Returns whether it has. While the run `is_racing`, it gets most of the time."""
        now = self._clock()
        if now < self.due:
            return False
        # In this order, so that a viewport which arrives meanwhile gets a frame of its own.
        self.is_stale = False
        if not (viewport := self.viewport):
            return False
        # Plots are slow to draw, so they get only some of the frames, unless there may be no other for a while.
        with_curves = now >= self._curves_due or next_step > now + _CURVES_SECONDS
        if with_curves:
            self._curves_due = now + _CURVES_SECONDS
        self._published_at = now
        self.newest = make_update(session, viewport, self.curve_points if with_curves else 0)
        spent = self._clock() - now
        if is_racing:
            gap = min((spent + self._showing_seconds) / _RACING_SHARE, _LONGEST_GAP)
            self._due = max(self._due + 2 * FRAME_SECONDS, now + max(gap, 3 * spent))
        else:
            gap = _SHOWING_AND_REST * self._showing_seconds - 2 * FRAME_SECONDS
            self._due = max(self._due + FRAME_SECONDS, now + max(gap, 1.3 * spent))
        return True
