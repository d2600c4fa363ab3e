"""What a worker tells the window about its session."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lab.core.arrays import Floats
from lab.engines.viewport import Viewport
from lab.runs.run import Run
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.timeline import Timeline

Columns = Mapping[str, Floats]
_PLOT_POINTS, _MOST_MARKS = 600, 300


@dataclass(frozen=True)
class Sheet:
    """Curves up to the present step, after it, and of the run beside."""

    past: Columns = field(default_factory=dict)
    future: Columns = field(default_factory=dict)
    beside: Columns = field(default_factory=dict)


@dataclass(frozen=True)
class Update:
    """`frames` and `setups` go from left to right, so the last is the run that the user steers."""

    frames: list[Any]
    setups: list[Setup]
    origin: Setup
    bundle: int
    # From the file that was last opened.
    view: dict[str, Any]
    steps: int
    goal: int
    end: int
    in_the_past: bool
    forks: list[Timeline]
    sheet: Sheet | None
    intervened_at: list[int]
    # How far a check of a file's past has come, and the steps on offer once one has failed.
    checked_to: int | None
    landmarks: list[int]


def past_curves(run: Run) -> Columns:
    """Ends on the present step, even where thinning has dropped that."""
    before, now = run.curves.columns(_PLOT_POINTS, last=run.steps - 1), run.row()
    return {name: np.append(values, now.get(name, np.nan)) for name, values in before.items()}


def make_update(session: Session, viewport: Viewport, *, with_curves: bool) -> Update:
    run, sheet, marks = session.run, None, []
    timeline = run.timeline
    if with_curves:
        beside = past_curves(session.beside) if session.beside else {}
        sheet = Sheet(past_curves(run), run.curves.columns(_PLOT_POINTS, first=run.steps), beside)
        journal = timeline.journal
        marks = [entry.step for entry in journal[:: len(journal) // _MOST_MARKS + 1]]
    return Update(
        frames=[each.engine.frame(viewport) for each in session.runs],
        setups=[each.present_setup() for each in session.runs],
        origin=run.setup,
        bundle=timeline.bundle,
        view=session.view,
        steps=run.steps,
        goal=session.goal,
        end=session.end,
        in_the_past=run.steps < timeline.end,
        forks=session.forks,
        sheet=sheet,
        intervened_at=marks,
        checked_to=None if session.settled else run.checked_to,
        landmarks=timeline.landmarks() if any(each.failed for each in timeline.stretches) else [],
    )
