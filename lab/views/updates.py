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
    steps: int
    goal: int
    end: int
    in_the_past: bool
    forks: list[Timeline]
    sheet: Sheet | None
    intervened_at: list[int]


def past_curves(run: Run) -> Columns:
    """Ends on the present step, even where thinning has dropped that."""
    before, now = run.curves.columns(_PLOT_POINTS, last=run.steps - 1), run.row()
    return {name: np.append(values, now[name]) for name, values in before.items()}


def make_update(session: Session, viewport: Viewport, *, with_curves: bool) -> Update:
    run, sheet, marks = session.run, None, []
    if with_curves:
        beside = past_curves(session.beside) if session.beside else {}
        sheet = Sheet(past_curves(run), run.curves.columns(_PLOT_POINTS, first=run.steps), beside)
        journal = run.timeline.journal
        marks = [entry.step for entry in journal[:: len(journal) // _MOST_MARKS + 1]]
    return Update(
        frames=[each.engine.frame(viewport) for each in session.runs],
        setups=[each.present_setup() for each in session.runs],
        origin=run.setup,
        steps=run.steps,
        goal=session.goal,
        end=session.end,
        in_the_past=run.steps < run.timeline.end,
        forks=session.forks,
        sheet=sheet,
        intervened_at=marks,
    )
