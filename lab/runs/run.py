"""An engine at some step of a timeline. The window, the command line and Python all drive engines through this."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any

from lab.core.errors import LabError
from lab.core.kernels import load_kernels
from lab.engines import engine_class
from lab.engines.contract import MAX_STEPS, Intervention
from lab.runs.budget import budget
from lab.runs.curves import Curves
from lab.runs.limits import Finish, Limits
from lab.runs.setup import Setup
from lab.runs.timeline import MAX_ENTRIES, Checkpoint, Entry, Timeline

# Told the progress, from 0 to 1, at each pause; says whether to go on.
CarryOn = Callable[[float], bool]
_LEAST_CHECKPOINT_SECONDS = 0.04
# Engine time between checkpoints, for each byte of state. Copying then adds a few percent.
_CHECKPOINT_SECONDS_PER_BYTE = 6e-9
# Copying more than this drops a frame, so it is done far more rarely.
_UNNOTICED_COPY_BYTES = 16 * 2**20
# An engine that can leap still takes so few steps one by one, which gives its curves a row for each.
_FEW_STEPS = 16
# Against the clock, leaps double for as long as they are this quick.
_QUICK_LEAP_SECONDS, _LONGEST_TIMED_LEAP = 0.02, 2**20


class Run:
    """Being at a step includes the interventions made after it. Without `rewindable`, going back starts from 0."""

    def __init__(self, course: Setup | Timeline, *, rewindable: bool = False) -> None:
        self.timeline = course if isinstance(course, Timeline) else Timeline(course)
        self.rewindable = rewindable
        budget.watch(self.timeline)
        load_kernels(engine_class(self.setup.engine).__module__)
        self._build()
        if self.timeline.curves.last_step < 0:
            self.timeline.curves = Curves(list(self.row()))
            self.timeline.curves.add(self.row())
        self._arrive()

    def _build(self) -> None:
        began = perf_counter()
        self.engine = self.setup.build()
        # Metrics named like "ga.best" belong to a racer, which gets a clock of its own.
        racers = {f"{name.partition('.')[0]}.seconds": 0.0 for name in self.engine.metrics() if "." in name}
        self._clocks = {"seconds": perf_counter() - began, **racers}
        self._entries, self._unkept_seconds = 0, 0.0
        self._size = sum(array.nbytes for array in self.engine.arrays().values())

    @property
    def setup(self) -> Setup:
        return self.timeline.setup

    @property
    def curves(self) -> Curves:
        return self.timeline.curves

    @property
    def steps(self) -> int:
        return self.engine.steps

    @property
    def seconds(self) -> float:
        return self._clocks["seconds"]

    def present_setup(self) -> Setup:
        """The set-up with the live settings as they now are."""
        return replace(self.setup, settings=self.engine.settings)

    def row(self) -> dict[str, float]:
        return {"step": float(self.steps), **self._clocks, **self.engine.metrics()}

    def slices(self, most: int = 1) -> Iterator[None]:
        """One step, or a leap of up to `most`, with pauses at which it may be dropped. Pauses are not timed."""
        if self.steps + most > MAX_STEPS:
            raise LabError(f"A run can have up to {MAX_STEPS:.0e} steps.")
        # A leap must not pass over a step where something is to be replayed.
        for stop in (*self.timeline.journal[self._entries : self._entries + 1], self.timeline.saved):
            if stop and stop.step > self.steps:
                most = min(most, stop.step - self.steps)
        clocks, before, began = self._clocks, self.seconds, perf_counter()
        for racer in self.engine.slices(most):
            spent = perf_counter() - began
            clocks["seconds"] += spent
            if racer:
                clocks[f"{racer}.seconds"] += spent
            yield
            began = perf_counter()
        clocks["seconds"] += perf_counter() - began
        self._unkept_seconds += self.seconds - before
        is_replay, self.timeline.end = self.steps <= self.timeline.end, max(self.timeline.end, self.steps)
        if float(self.steps) > self.curves.last_step:
            self.curves.add(self.row())
        elif is_replay:  # otherwise the step is too large for floats to tell from the last
            self._keep_recorded_time()
        rarity = max(1.0, self._size / _UNNOTICED_COPY_BYTES) ** 2
        if self._unkept_seconds > max(_LEAST_CHECKPOINT_SECONDS, self._size * _CHECKPOINT_SECONDS_PER_BYTE * rarity):
            self.keep_checkpoint()
        self._arrive()

    def _travel(self, step: int) -> Iterator[None]:
        while self.steps < step:
            yield from self.slices(step - self.steps)

    def _keep_recorded_time(self) -> None:
        """A replay shows the time that the steps first took, so that a curve's clock never runs backwards."""
        if recorded := self.curves.at(self.steps):
            self._clocks = {name: recorded[name] for name in self._clocks}

    def _arrive(self) -> None:
        """Replay what the user did at this step."""
        journal, saved = self.timeline.journal, self.timeline.saved
        if saved and saved.step == self.steps:
            self._restore(saved)
        while self._entries < len(journal) and journal[self._entries].step == self.steps:
            self._entries += 1
            self.engine.apply(journal[self._entries - 1].intervention(self.setup.engine))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.steps, self._entries, self._clocks.copy(), self.engine.snapshot())

    def keep_checkpoint(self) -> None:
        self._unkept_seconds = 0.0
        held = any(each.step == self.steps and each.snapshot for each in self.timeline.checkpoints)
        if self.rewindable and not held and self._size <= budget.limit / 2:
            budget.keep(self.timeline, checkpoint := self.checkpoint())
            self._size = checkpoint.size

    def _restore(self, checkpoint: Checkpoint) -> bool:
        if (snapshot := checkpoint.snapshot) is None:  # another thread may drop it at any moment
            return False
        self.engine.restore(snapshot)
        self._clocks, self._entries, self._unkept_seconds = checkpoint.clocks.copy(), checkpoint.entries, 0.0
        return True

    def approach(self, step: int) -> None:
        """Jump to the latest state at hand that is not past `step`. Stepping does the rest."""
        timeline, first = self.timeline, self.steps + 1 if self.steps <= step else 0
        known = [*timeline.checkpoints, timeline.saved] if timeline.saved else timeline.checkpoints
        useful = sorted((each for each in known if first <= each.step <= step), key=lambda each: -each.step)
        if not any(map(self._restore, useful)):
            if self.steps <= step:
                return
            self._build()
        self._arrive()

    def seek(self, step: int, carry_on: CarryOn = lambda progress: True) -> None:
        self.approach(step)
        self.advance(Limits(steps=step - self.steps), carry_on)

    def frozen(self) -> tuple[Timeline, Checkpoint]:
        """Copies of this run's timeline and state, which another thread can take over."""
        return self.timeline.branch(), self.checkpoint()

    @classmethod
    def thawed(cls, timeline: Timeline, state: Checkpoint, *, rewindable: bool = False) -> "Run":
        run = cls(timeline, rewindable=rewindable)
        run._restore(state)
        return run

    def forked(self) -> "Run":
        """Another run at this moment, with the same past and no future yet."""
        return self.thawed(self.timeline.branch(self.steps), self.checkpoint(), rewindable=self.rewindable)

    def apply(self, intervention: Intervention) -> Timeline | None:
        """If that was done in the past, the run goes on in a new timeline, and the one left behind is returned."""
        if self._entries >= MAX_ENTRIES:
            raise LabError(f"A run holds up to {MAX_ENTRIES:,} interventions. Save it and start another.")
        intervention = self.engine.apply(intervention)
        left = self.timeline if self.steps < self.timeline.end else None
        if left:
            self.timeline = left.branch(self.steps)
            budget.watch(self.timeline)
        self.timeline.journal.append(Entry.of(self.steps, intervention))
        self._entries += 1
        return left

    def advance(
        self,
        limits: Limits,
        carry_on: CarryOn = lambda progress: True,
        each_step: Callable[[], object] | None = None,
    ) -> None:
        """Step until a limit is reached, or until `carry_on` says no. With `each_step`, go by the engine's stride."""
        finish = Finish(limits, self.engine, self.seconds)
        is_short, reach = (finish.steps_left(self.engine) or MAX_STEPS) <= _FEW_STEPS, 1
        while (progress := finish.progress(self.engine, self.seconds)) < 1:
            left, before = finish.steps_left(self.engine) or _LONGEST_TIMED_LEAP, self.seconds
            if each_step:
                work = self._travel(self.steps + min(left, self.engine.stride))
            else:
                work = self.slices(1 if is_short else left if limits.seconds is None else min(left, reach))
            for _ in work:
                if not carry_on(progress):
                    return
            reach = min(2 * reach, left) if self.seconds - before < _QUICK_LEAP_SECONDS else reach
            if each_step:
                each_step()

    def result(self) -> dict[str, Any]:
        engine, standing = self.engine, self.engine.standing()
        score = standing.score if standing and math.isfinite(standing.score) else None
        return {
            "engine": engine.name,
            "seed": engine.seed,
            "steps": engine.steps,
            "seconds": self.seconds,
            "digest": engine.digest(),
            **({"score": score, "evaluations": standing.evaluations} if standing else {}),
            **engine.result(),
        }
