"""A session, frozen, and the choice of which of its states a file holds."""

from dataclasses import dataclass, field, replace
from typing import Any

from lab.runs.maker import this_maker
from lab.runs.own_code import supply
from lab.runs.timeline import Checkpoint, Timeline
from lab.usercode.code import Code

MAX_PROOFS = 100


@dataclass(frozen=True)
class Saved:
    """The first timeline is the current one, at `step`. If `side_by_side`, the second runs beside it.

    `view` is how the window showed it, and `title` tells a file of earlier runs from the others.
    """

    timelines: list[Timeline]
    step: int
    side_by_side: bool = False
    view: dict[str, Any] = field(default_factory=dict)
    token: str = ""
    title: str = ""

    def given(self, *codes: Code) -> "Saved":
        """A file only names the user's code. This lets it run, once the user has named it too."""
        for code in codes:
            supply(self.timelines, code)
        return self


class Freezer:
    """Copies timelines for a file. States that a replay here could give again share `room` bytes among them."""

    def __init__(self, room: int) -> None:
        self._room = room

    def freeze(self, timeline: Timeline, most: int = 0, present: Checkpoint | None = None) -> Timeline:
        """With the `present` state, those that cannot be had again, and up to `most` others."""
        here = this_maker(timeline.setup.engine)
        foreign = [each.state for each in timeline.stretches if each.failed or each.maker != here]
        last = timeline.last_state if timeline.last_state and timeline.last_state.step == timeline.end else None
        at_end = [state for state in timeline.stored if state.step == timeline.end]
        needed = [state for state in timeline.stored if state in foreign] + at_end + list(filter(None, [last, present]))
        # A copy keeps its snapshot if the budget drops the original's.
        spare = [*timeline.stored, *(replace(each) for each in timeline.checkpoints)]
        states: dict[int, Checkpoint] = {}
        for state in sorted(needed, key=lambda each: each.entries):
            states[state.step] = state
        for state in _spread([each for each in spare if each.snapshot], timeline.end, most):
            if state.step not in states and state.size <= self._room:
                self._room -= state.size
                states[state.step] = state

        frozen = replace(timeline.branch(), checkpoints=[], last_state=None)
        left_out = [state.proof for state in timeline.stored if state.step not in states]
        proofs = sorted({*frozen.proofs, *left_out})
        frozen.proofs = proofs if len(proofs) <= MAX_PROOFS else proofs[:1] + proofs[1 - MAX_PROOFS :]
        frozen.inherit(
            [(states[step], timeline.maker_at(step)) for step in sorted(states)], timeline.maker_at(timeline.end)
        )
        return frozen


def _spread(states: list[Checkpoint], end: int, count: int) -> list[Checkpoint]:
    """Up to so many, from the end on. Each is the furthest from those before it, so any first few lie evenly."""
    chosen: list[Checkpoint] = []
    steps = [0, 2 * end]
    while states and len(chosen) < count:
        chosen.append(max(states, key=lambda state: min(abs(state.step - step) for step in steps)))
        steps += [chosen[-1].step, end]
        states = [state for state in states if state.step != chosen[-1].step]
    return chosen
