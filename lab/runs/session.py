"""All that one tab holds: the run, perhaps another beside it, the forks, and undo."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from time import monotonic
from typing import Any

from lab.core.errors import LabError
from lab.engines.contract import Intervention
from lab.runs.budget import budget
from lab.runs.run import Run
from lab.runs.setup import Setup, read_input
from lab.runs.timeline import Timeline

MAX_FORKS, MAX_UNDO = 50, 200
_GESTURE_SECONDS = 0.7
_NEW_RUNS = ("reset", "new run", "opening", "change of fork")


@dataclass(frozen=True)
class Saved:
    """A session, frozen. The first timeline is the current one; the next that has a `saved` state runs beside it."""

    timelines: list[Timeline]
    token: str = ""

    def given(self, function: str | Callable[..., Any] | None) -> "Saved":
        """A file only names the user's function. This lets it run, once the user has named it too."""
        setup = self.timelines[0].setup
        if function is not None:
            if (
                setup.source is None
                or setup.source.built_in
                or not (code := read_input(setup.engine, function).supplied)
            ):
                raise LabError("This run was not made with a function of yours, or that is not one.")
            for source in (timeline.setup.source for timeline in self.timelines):
                if source and source == setup.source:
                    source.supplied.update(code)
        return self


@dataclass(frozen=True)
class _Mark:
    """A place to come back to: a step of a timeline as it then was."""

    action: str
    timeline: Timeline
    entries: int
    end: int
    step: int


class Session:
    """Moving is lazy: `goal` is the step to be at, and `slices` works towards it."""

    run: Run
    goal: int

    def __init__(self, start: Setup | Run | Saved, *, rewindable: bool = True) -> None:
        self._rewindable = rewindable
        self.beside: Run | None = None
        self.forks: list[Timeline] = []
        # Counts every change but steps and plain additions to the journal.
        self.revision = 0
        self._undo: list[_Mark] = []
        self._redo: list[_Mark] = []
        self._gesture: tuple[str | None, float] = None, 0.0
        if isinstance(start, Saved):
            self._adopt(start)
        else:
            run = start if isinstance(start, Run) else Run(start, rewindable=rewindable)
            self._enter(run, run.steps)

    @property
    def runs(self) -> list[Run]:
        """From left to right."""
        return [self.beside, self.run] if self.beside else [self.run]

    @property
    def settled(self) -> bool:
        return self.run.steps == self.goal and (self.beside is None or self.beside.steps == self.goal)

    @property
    def end(self) -> int:
        return max(run.timeline.end for run in self.runs)

    def slices(self, until: int | None = None) -> Iterator[None]:
        """One step or leap towards the goal or, once there, one stride on, or all the way `until` a later step."""
        if self.settled:
            # A long way is cut into leaps of a power of two, enough of them to draw its curves.
            most = 2 ** max((until - self.goal).bit_length() - 7, 0) if until else self.run.engine.stride
            until = until or self.goal + most
            for run in self.runs:
                while run.steps < until:
                    yield from run.slices(min(most, until - run.steps))
                    self.goal = run.steps
            return
        for run in self.runs:
            run.approach(self.goal)
            if run.steps < self.goal:
                yield from run.slices(self.goal - run.steps)

    def seek(self, step: int) -> None:
        self.goal, self._gesture = min(max(step, 0), self.end), (None, 0.0)

    def apply(self, intervention: Intervention) -> None:
        gesture, (previous, when) = intervention.gesture, self._gesture
        mark = replace(self._mark(gesture or intervention.kind().replace("_", " ")), step=self.run.steps)
        if left := self.run.apply(intervention):
            self._shelve(left, always=True)
        self.goal = self.run.steps
        if gesture != "" and (gesture is None or gesture != previous or monotonic() - when > _GESTURE_SECONDS):
            self._remember(mark)
        self._gesture = gesture, monotonic()

    def plan_and_apply(self, intervention: Intervention) -> Iterator[None]:
        """`apply`, in slices."""
        self.apply((yield from self.run.engine.plan(intervention)))

    def begin(self, setup: Setup, carried: tuple[type[Intervention], ...] = ()) -> None:
        """Interventions of the `carried` kinds are made again, at step 0."""
        run, old, kinds = Run(setup, rewindable=self._rewindable), self.run.timeline, {each.kind() for each in carried}
        for entry in old.journal[: old.entries_by(self.run.steps)]:
            if entry.kind in kinds:
                run.apply(entry.intervention(setup.engine))
        self._move("reset" if setup == self.run.present_setup() else "new run", run, 0)

    def open(self, saved: Saved) -> None:
        mark, left = self._mark("opening"), self.runs
        self._adopt(saved)
        for run in left:
            self._leave(run)
        self._remember(mark)

    def undo(self, kinds: Collection[str] = ()) -> str:
        """Go back to the moment before the last action, or the last of some kinds, and name it."""
        of_this_run = takewhile(lambda mark: mark.action not in _NEW_RUNS, reversed(self._undo))
        if kinds and not any(mark.action in kinds for mark in of_this_run):
            raise LabError("This run has no generation to undo. Ctrl+Z undoes other things.")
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
        self._show_beside(Run(fork.branch(), rewindable=self._rewindable))
        self._unshelve(fork)

    def go_to(self, fork: Timeline) -> None:
        self.keep(left=False)
        self._change_fork(Run(fork.branch(), rewindable=self._rewindable), fork.end)
        self.forks = [other for other in self.forks if not other.same_course(fork)]

    def keep(self, *, left: bool) -> None:
        """End the comparison. The other run stays among the forks."""
        if beside := self.beside:
            self.beside, self.revision = None, self.revision + 1
            if left:
                self._change_fork(beside, self.goal)
            else:
                self._leave(beside, always=not beside.timeline.same_course(self.run.timeline))

    def capture(self, *, everything: bool = False) -> Saved:
        """A copy that another thread can write. Earlier runs with other set-ups come only with `everything`."""
        timelines = [replace(timeline, saved=state) for timeline, state in map(Run.frozen, reversed(self.runs))]
        forks = [fork for fork in self.forks if everything or fork.setup == self.run.setup]
        return Saved([*timelines, *(replace(fork, saved=None) for fork in forks)])

    def _adopt(self, saved: Saved) -> None:
        run, *others = (Run(each, rewindable=self._rewindable) for each in saved.timelines if each.saved)
        assert run.timeline.saved
        self.beside = others[0] if others else None
        known = [fork for fork in self.forks if not any(map(fork.same_course, saved.timelines))]
        self.forks = [*known, *(each for each in saved.timelines if not each.saved)][-MAX_FORKS:]
        self._enter(run, run.timeline.saved.step)

    def _enter(self, run: Run, step: int) -> None:
        self.run, self.goal = run, step
        self.revision, self._gesture = self.revision + 1, (None, 0.0)
        for each in self.runs:
            each.approach(step)

    def _leave(self, run: Run, *, always: bool = False) -> None:
        if run.steps:
            run.keep_checkpoint()
        self._shelve(run.timeline, always=always)

    def _move(self, action: str, run: Run, step: int, *, keep_old: bool = False) -> None:
        mark, left = self._mark(action), self.run
        self._enter(run, step)
        self._leave(left, always=keep_old)
        self._remember(mark)

    def _change_fork(self, run: Run, step: int) -> None:
        self._move("change of fork", run, step, keep_old=not self.run.timeline.same_course(run.timeline))

    def _show_beside(self, run: Run) -> None:
        self.keep(left=False)
        self.beside, self.revision = run, self.revision + 1

    def _mark(self, action: str) -> _Mark:
        timeline = self.run.timeline
        return _Mark(action, timeline, len(timeline.journal), timeline.end, self.goal)

    def _remember(self, mark: _Mark) -> None:
        self._undo, self._redo = [*self._undo, mark][-MAX_UNDO:], []
        # Old runs that only undo can reach get a share of the budget, oldest out first.
        while len(self._undo) > 1:
            held = {each.timeline for each in self._undo[:-1]} - {self.run.timeline, mark.timeline, *self.forks}
            if sum(timeline.own_bytes() for timeline in held) <= budget.limit / 4:
                break
            del self._undo[0]

    def _travel(self, source: list[_Mark], destination: list[_Mark], if_none: str) -> str:
        if not source:
            raise LabError(if_none)
        mark, left = source[-1], self.run
        unchanged = mark.entries == len(mark.timeline.journal)
        timeline = mark.timeline.branch(max(mark.timeline.end, mark.step) if unchanged else mark.end, mark.entries)
        run = Run(timeline, rewindable=self._rewindable)
        destination.append(self._mark(source.pop().action))
        self._enter(run, mark.step)
        self.forks = [fork for fork in self.forks if not fork.same_course(timeline)]
        self._leave(left)
        return mark.action

    def _shelve(self, timeline: Timeline, *, always: bool) -> None:
        """Keep a timeline as a fork, unless nothing that the user did would be lost with it."""
        others = [*(run.timeline for run in self.runs), *self.forks]
        if always or (timeline.journal and not any(other.includes(timeline) for other in others)):
            self.forks = [*(fork for fork in self.forks if not fork.same_course(timeline)), timeline]
            # A fork with nothing of the user's own in it is the first to go.
            if len(self.forks) > MAX_FORKS:
                self._unshelve(min(self.forks[:-1], key=lambda fork: not self.run.timeline.includes(fork)))
        self.revision += 1

    def _unshelve(self, timeline: Timeline) -> None:
        self.forks = [fork for fork in self.forks if fork is not timeline]
