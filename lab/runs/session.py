"""All that one tab holds: the run, perhaps another beside it, the forks, and undo."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from time import monotonic
from typing import Any

from lab.core.errors import LabError
from lab.engines.driving import planned, stride_of
from lab.engines.interventions import Intervention
from lab.runs.budget import budget
from lab.runs.limits import Limits
from lab.runs.own_code import supply
from lab.runs.replay import Keeping
from lab.runs.run import CarryOn, Run
from lab.runs.saved import Freezer, Saved
from lab.runs.setup import Setup
from lab.runs.shelf import Shelf
from lab.runs.timeline import Timeline
from lab.usercode.code import Code

MAX_UNDO = 200
# Undo reaches more than a few left runs only while their curves are short. The user's own work is kept elsewhere.
_FEW_LEFT_RUNS, _MANY_LEFT_RUNS_BYTES = 10, 2**20
_GESTURE_SECONDS = 0.7
_NEW_RUNS = ("reset", "new run", "opening", "change of fork")
# The checkpoints that a file gets for a run on show and for a fork, and the bytes that they share.
_RUN_CHECKPOINTS, _FORK_CHECKPOINTS, _CHECKPOINT_BYTES = 12, 3, 16 * 2**20


@dataclass(frozen=True)
class _Mark:
    """A place to come back to: a step of a timeline as it then was."""

    action: str
    timeline: Timeline
    entries: int
    end: int
    step: int


def longest_leap(way: int) -> int:
    """A long way is cut into leaps of a power of two, enough of them to draw its curves."""
    return 1 << max(way.bit_length() - 7, 0)


class Session:
    """Moving is lazy: `goal` is the step to be at, and `slices` works towards it."""

    run: Run
    goal: int

    def __init__(self, start: Setup | Run | Saved, *, rewindable: bool = True) -> None:
        """One that is not `rewindable` is a script's: it has no run beside it, and starts on its goal."""
        self._keeps: Keeping = "many" if rewindable else "few"
        self.beside: Run | None = None
        self.shelf = Shelf()
        # How the window showed the file that the run came from.
        self.view: dict[str, Any] = {}
        # Counts every change but steps and plain additions to the journal.
        self.revision = 0
        self._remarks: list[str] = []
        self._undo: list[_Mark] = []
        self._redo: list[_Mark] = []
        self._gesture: tuple[str | None, float] = None, 0.0
        if isinstance(start, Saved):
            self._adopt(start)
        else:
            run = start if isinstance(start, Run) else Run(start, keeps=self._keeps)
            self._enter(run, run.steps)
        if not rewindable:
            self.keep(left=False)
            self.run.seek(self.goal)

    @property
    def runs(self) -> list[Run]:
        """From left to right."""
        return [self.beside, self.run] if self.beside else [self.run]

    @property
    def forks(self) -> list[Timeline]:
        """The run's other futures and the earlier runs, oldest first."""
        return self.shelf.timelines

    @property
    def settled(self) -> bool:
        return all(run.steps == self.goal and run.timeline.is_known(self.goal) for run in self.runs)

    @property
    def end(self) -> int:
        return max(run.timeline.end for run in self.runs)

    def take_remarks(self) -> list[str]:
        """What the user has yet to be told."""
        self._shelve_departures()
        remarks = self._remarks
        self._remarks = []
        return remarks

    def slices(self, until: int | None = None, strides: int = 1) -> Iterator[None]:
        """One step or leap towards the goal or, once there, some `strides` on, or all the way `until` a later step."""
        if self.settled:
            most = longest_leap(until - self.goal) if until else strides * stride_of(self.run.engine)
            until = until or self.goal + most
            for run in self.runs:
                while run.steps < until:
                    yield from run.slices(min(most, until - run.steps))
                    self.goal = run.steps
        else:
            for run in self.runs:
                if not (yield from run.can_show(self.goal)):
                    self._fall_back(run)
                    return
            for run in self.runs:
                run.approach(self.goal)
                if run.steps < self.goal:
                    yield from run.slices(self.goal - run.steps)
        self._shelve_departures()

    def advance(self, limits: Limits, carry_on: CarryOn, each_step: Callable[[], object] | None = None) -> None:
        """`Run.advance`, for a script."""
        try:
            self.run.advance(limits, carry_on, each_step)
        finally:
            self.goal = self.run.steps

    def halt(self) -> None:
        """Give up the goal, after a failure on the way to it."""
        has_arrived = self.goal == self.run.steps and self.run.timeline.is_known(self.goal)
        # Only the run beside can have failed, and it would fail again at every try.
        if has_arrived and not self.settled and (beside := self.beside):
            self._shelve_departures()
            self.beside = None
            self._shelve(beside.timeline)
        self.seek(self.run.steps)
        if not self.run.timeline.is_known(self.goal):
            self._fall_back(self.run)

    def _fall_back(self, run: Run) -> None:
        """The goal cannot be shown as it was. Go to a step that can, or else do the run's actions again."""
        landmarks = {step for each in self.runs for step in each.timeline.landmarks()}
        known = sorted(step for step in landmarks if all(each.timeline.is_known(step) for each in self.runs))
        # With nothing of it left to show but its start, a run's actions are worth more than that.
        if any(step > 0 for step in known):
            refusal = run.refusal(self.goal)
            self.goal = max((step for step in known if step < self.goal), default=known[0])
            self._remarks.append(f"{refusal} This is step {self.goal:,}.")
            return
        stored = run.timeline
        anew = Timeline(
            stored.setup, journal=stored.journal.copy(), end=stored.end, family=stored.family, bundle=stored.bundle
        )
        again = Run(anew, keeps=self._keeps)
        if run is self.run:
            self.run = again
        else:
            self.beside = again
        self._shelve(stored)
        self._remarks.append(
            f"This is a new run with the same actions, because a replay here differs from the saved one. "
            f"{run.cause(self.goal)} The saved run is kept as a fork."
        )

    def _shelve_departures(self) -> None:
        for run in self.runs:
            while run.departures:
                left, remark = run.departures.pop(0)
                self._shelve(left)
                self._remarks.append(remark)

    def seek(self, step: int) -> None:
        self.goal = min(max(step, 0), self.end)
        self._gesture = (None, 0.0)

    def apply(self, intervention: Intervention) -> None:
        gesture, (previous, when) = intervention.gesture, self._gesture
        mark = replace(self._mark(gesture or intervention.kind().replace("_", " ")), step=self.run.steps)
        if left := self.run.apply(intervention):
            self._shelve(left)
        self.goal = self.run.steps
        if gesture != "" and (gesture is None or gesture != previous or monotonic() - when > _GESTURE_SECONDS):
            self._remember(mark)
        self._gesture = gesture, monotonic()

    def plan_and_apply(self, intervention: Intervention) -> Iterator[None]:
        """`apply`, in slices."""
        self.apply((yield from planned(self.run.engine, intervention)))

    def begin(self, setup: Setup, redone: Collection[str] = ()) -> None:
        """Interventions of the `redone` kinds are made again, at step 0."""
        run = Run(setup, keeps=self._keeps)
        old = self.run.timeline
        for entry in old.journal[: old.entries_by(self.run.steps)]:
            if entry.kind in redone:
                run.apply(entry.intervention(setup.engine))
        self._move("reset" if setup == self.run.present_setup() else "new run", run, 0)

    def open(self, saved: Saved) -> None:
        self._shelve_departures()
        mark, left = self._mark("opening"), self.runs
        self._adopt(saved)
        for run in left:
            self._leave(run)
        self._remember(mark)

    def supply(self, code: Code) -> None:
        """Let the runs that came from a file use code which the user has now named."""
        timelines = [self.run.timeline, *(run.timeline for run in self.runs), *self.forks]
        supply(timelines, code, self.run.engine.settings)

    def undo(self, kinds: Collection[str] = ()) -> str:
        """Go back to the moment before the last action, or the last of some kinds, and name it."""
        of_this_run = takewhile(lambda mark: mark.action not in _NEW_RUNS, reversed(self._undo))
        if kinds and not any(mark.action in kinds for mark in of_this_run):
            raise LabError(
                "There is no generation to undo since this run was started or opened. The timeline goes further back."
            )
        while (action := self._travel(self._undo, self._redo, "There is nothing to undo.")) not in kinds and kinds:
            pass
        return action

    def redo(self) -> str:
        return self._travel(self._redo, self._undo, "There is nothing to redo.")

    def fork(self) -> None:
        """Go on in a copy of the run, with the original beside it."""
        self._show_beside(self.run)
        self.run = self.run.forked()

    def compare(self, fork: Timeline) -> None:
        self._show_beside(Run(fork.branch(), keeps=self._keeps, step=self.goal))
        self.shelf.take(fork)

    def go_to(self, fork: Timeline) -> None:
        self.keep(left=False)
        self._move("change of fork", Run(fork.branch(), keeps=self._keeps, step=fork.end), fork.end)

    def keep(self, *, left: bool) -> None:
        """End the comparison. The other run stays among the forks."""
        self._shelve_departures()
        if beside := self.beside:
            self.beside = None
            if left:
                self._move("change of fork", beside, self.goal)
            else:
                self._leave(beside)

    def capture(self, *, everything: bool = False) -> Saved:
        """A copy that another thread can write. Earlier runs, which are not this one's forks, need `everything`."""
        self._shelve_departures()
        # An autosave is written often, so it gets fewer checkpoints.
        thrift = 3 if everything else 1
        freezer = Freezer(_CHECKPOINT_BYTES // thrift)
        timelines = []
        for run in reversed(self.runs):
            present = run.checkpoint() if run.timeline.is_known(run.steps) else None
            timelines.append(freezer.freeze(run.timeline, _RUN_CHECKPOINTS // thrift, present))
        for fork in self.forks:
            if everything or fork.bundle == self.run.timeline.bundle:
                timelines.append(freezer.freeze(fork, _FORK_CHECKPOINTS // thrift))
        step = self.run.steps if self.run.timeline.is_known(self.run.steps) else self.goal
        return Saved(timelines, step, self.beside is not None, self.view)

    def _adopt(self, saved: Saved) -> None:
        running = saved.timelines[: 1 + saved.side_by_side]
        run, *others = (Run(each, keeps=self._keeps, step=saved.step) for each in running)
        self.beside = others[0] if others else None
        self.view = saved.view
        self.shelf.add_opened(running, saved.timelines[len(running) :])
        self._enter(run, saved.step)

    def _enter(self, run: Run, step: int) -> None:
        self.run = run
        self.goal = step
        self.revision += 1
        self._gesture = None, 0.0
        self.shelf.take(run.timeline)
        for each in self.runs:
            if each.timeline.is_known(step):
                each.approach(step)

    def _leave(self, run: Run) -> None:
        run.keep_end()
        self._shelve(run.timeline)

    def _move(self, action: str, run: Run, step: int) -> None:
        self._shelve_departures()
        mark, left = self._mark(action), self.run
        self._enter(run, step)
        self._leave(left)
        self._remember(mark)

    def _show_beside(self, run: Run) -> None:
        self.keep(left=False)
        self.beside = run
        self.revision += 1

    def _mark(self, action: str) -> _Mark:
        timeline = self.run.timeline
        return _Mark(action, timeline, len(timeline.journal), timeline.end, self.goal)

    def _remember(self, mark: _Mark) -> None:
        self._undo = [*self._undo, mark][-MAX_UNDO:]
        self._redo = []
        # Old runs that only undo can reach get a share of the budget, oldest out first.
        while len(self._undo) > 1:
            held = {each.timeline for each in self._undo[:-1]} - {self.run.timeline, mark.timeline, *self.forks}
            room = budget.limit / 4 if len(held) <= _FEW_LEFT_RUNS else _MANY_LEFT_RUNS_BYTES
            if sum(timeline.own_bytes() for timeline in held) <= room:
                break
            del self._undo[0]

    def _travel(self, source: list[_Mark], destination: list[_Mark], if_none: str) -> str:
        if not source:
            raise LabError(if_none)
        self._shelve_departures()
        mark, left = source[-1], self.run
        unchanged = mark.entries == len(mark.timeline.journal)
        timeline = mark.timeline.branch(max(mark.timeline.end, mark.step) if unchanged else mark.end, mark.entries)
        run = Run(timeline, keeps=self._keeps, step=mark.step)
        destination.append(self._mark(source.pop().action))
        self._enter(run, mark.step)
        if not unchanged:
            run.amend_curves(mark.step)
        self._leave(left)
        return mark.action

    def _shelve(self, timeline: Timeline) -> None:
        self.shelf.put(timeline, [run.timeline for run in self.runs])
        if self._keeps == "few":
            self.shelf.overflow.clear()  # a script has no autosave to hand them to
        self.revision += 1
