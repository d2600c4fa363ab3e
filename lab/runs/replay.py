"""Moving an engine along a timeline: stepping, timing, replaying the journal, and checkpoints."""

from collections.abc import Iterator
from typing import Literal

from lab.core.errors import LabError
from lab.core.machine.kernels import load_kernels, working_clock
from lab.engines import descriptor, engine_class
from lab.engines.contract import MAX_STEPS
from lab.engines.driving import intervene, slices_of
from lab.engines.protocols import Assembling
from lab.runs.budget import budget
from lab.runs.curves import Curves
from lab.runs.setup import Setup
from lab.runs.timeline import Checkpoint, Timeline

# How many checkpoints to keep: a few are for a file to hold, and many make going back quick.
Keeping = Literal["none", "few", "many"]

_LEAST_CHECKPOINT_SECONDS = 0.04
# Engine time between checkpoints, for each byte of state. Copying then adds a few percent.
_CHECKPOINT_SECONDS_PER_BYTE = 6e-9
# And for each second that a copy took beyond what its bytes explain, as some states take long to gather.
_CHECKPOINT_COPIES, _COPY_SECONDS_PER_BYTE = 30, 2e-9
# Copying more than this drops a frame, so it is done far more rarely.
_UNNOTICED_COPY_BYTES = 16 * 2**20
# When only a few are kept, they lie this share of the run apart, and this many times what a copy takes.
_SPARSE_SHARE, _SPARSE_COPIES = 1 / 8, 50


class Replay:
    """Being at a step includes the interventions made after it. This trusts its timeline; `Run` checks a file's."""

    def __init__(self, timeline: Timeline, keeps: Keeping, step: int = 0) -> None:
        """It starts on the latest state at hand that is not past `step`."""
        self.timeline = timeline
        self.keeps = keeps
        budget.watch(timeline)
        kind = engine_class(self.setup.engine)
        load_kernels(kind.__module__, descriptor(self.setup.engine).first_kernels)
        if issubclass(kind, Assembling):
            kind.assemble(self.setup.settings, self.setup.source)
        self._build()
        if timeline.curves.last_step < 0:
            timeline.curves = Curves(list(self.row()))
            timeline.curves.add(self.row())
        timeline.curves.make_room(list(self.row()))
        self._restore_latest(0, step)
        self._arrive()

    def _build(self) -> None:
        began = working_clock()
        self.engine = self.setup.build()
        # Metrics named like "ga.best" belong to a racer, which gets a clock of its own.
        racers = {f"{name.partition('.')[0]}.seconds": 0.0 for name in self.engine.metrics() if "." in name}
        built = working_clock()
        self._clocks = {"seconds": built - began, **racers}
        self._entries = 0
        self._unkept_seconds = 0.0
        self._size = sum(array.nbytes for array in self.engine.arrays().values())
        self._copy_seconds = working_clock() - built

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

    def row(self) -> dict[str, float]:
        return {"step": float(self.steps), **self._clocks, **self.engine.metrics()}

    def slices(self, most: int = 1) -> Iterator[None]:
        """One step, or a leap of up to `most`, with pauses at which it may be dropped. Pauses are not timed."""
        if self.steps + most > MAX_STEPS:
            raise LabError(f"A run can have up to {MAX_STEPS:.0e} steps.")
        # A leap must not pass over a step where something is to be replayed.
        for entry in self.timeline.journal[self._entries : self._entries + 1]:
            if entry.step > self.steps:
                most = min(most, entry.step - self.steps)
        clocks, before, began = self._clocks, self.seconds, working_clock()
        for racer in slices_of(self.engine, most):
            spent = working_clock() - began
            clocks["seconds"] += spent
            if racer:
                clocks[f"{racer}.seconds"] += spent
            yield
            began = working_clock()
        clocks["seconds"] += working_clock() - began
        self._unkept_seconds += self.seconds - before
        is_replay = self.steps <= self.timeline.end
        self.timeline.end = max(self.timeline.end, self.steps)
        if float(self.steps) > self.curves.last_step:
            self.curves.add(self.row())
        elif is_replay:  # otherwise the step is too large for floats to tell from the last
            self._keep_recorded_time()
        self._arrive()
        if self.keeps != "none" and self._unkept_seconds > self._checkpoint_interval():
            self.keep_checkpoint()

    def _checkpoint_interval(self) -> float:
        rarity = max(1.0, self._size / _UNNOTICED_COPY_BYTES) ** 2
        interval = max(_LEAST_CHECKPOINT_SECONDS, self._size * _CHECKPOINT_SECONDS_PER_BYTE * rarity)
        if self.keeps == "few":
            return max(interval, self.seconds * _SPARSE_SHARE, self._copy_seconds * _SPARSE_COPIES)
        gathering = self._copy_seconds - self._size * _COPY_SECONDS_PER_BYTE
        return max(interval, gathering * _CHECKPOINT_COPIES)

    def _keep_recorded_time(self) -> None:
        """A replay shows the time that the steps first took, so that a curve's clock never runs backwards."""
        if recorded := self.curves.at(self.steps):
            # A clock that an older method did not have is NaN.
            self._clocks = {name: max(0.0, recorded[name]) for name in self._clocks}

    def _arrive(self) -> None:
        """Replay what the user did at this step."""
        journal = self.timeline.journal
        while self._entries < len(journal) and journal[self._entries].step == self.steps:
            self._apply_next()

    def _apply_next(self) -> None:
        self._entries += 1
        intervene(self.engine, self.timeline.journal[self._entries - 1].intervention(self.setup.engine))

    def checkpoint(self) -> Checkpoint:
        began = working_clock()
        snapshot = self.engine.snapshot()
        self._copy_seconds = working_clock() - began
        return Checkpoint(self.steps, self._entries, self._clocks.copy(), snapshot)

    def keep_checkpoint(self) -> None:
        self._unkept_seconds = 0.0
        here = self.steps, self._entries
        held = any((each.step, each.entries) == here and each.snapshot for each in self.timeline.checkpoints)
        if self.keeps != "none" and not held and self._size <= budget.limit / 2:
            checkpoint = self.checkpoint()
            self._size = checkpoint.size
            budget.keep(self.timeline, checkpoint)

    def _restore(self, checkpoint: Checkpoint) -> bool:
        if (snapshot := checkpoint.snapshot) is None:  # another thread may drop it at any moment
            return False
        checkpoint.vet(self.setup)
        self.engine.restore(snapshot)
        self._clocks = {name: checkpoint.clocks.get(name, 0.0) for name in self._clocks}
        self._entries = checkpoint.entries
        self._unkept_seconds = 0.0
        return True

    def _restore_latest(self, first: int, last: int) -> bool:
        timeline = self.timeline
        known = filter(None, [*timeline.stored, timeline.last_state, *timeline.checkpoints])
        useful = [each for each in known if first <= each.step <= last]
        return any(map(self._restore, sorted(useful, key=lambda each: (-each.step, -each.entries))))

    def approach(self, step: int) -> None:
        """Jump to the latest state at hand that is not past `step`. Stepping does the rest."""
        is_ahead = self.steps <= step
        if not self._restore_latest(self.steps + 1 if is_ahead else 0, step):
            if is_ahead:
                return
            self._build()
        self._arrive()
