"""One memory budget for the history of all runs. Losing a checkpoint loses nothing: it only makes a replay longer."""

import math
import threading
from collections.abc import Iterator
from time import monotonic
from weakref import WeakSet

from lab.runs.timeline import Checkpoint, Timeline

_MOST_CHECKPOINTS = 300
# Small states are quick to replay, so only large ones get the whole budget.
_USUAL_BYTES, _FEW_CHECKPOINTS = 48 * 2**20, 16


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._timelines: WeakSet[Timeline] = WeakSet()
        self._lock = threading.Lock()

    def watch(self, timeline: Timeline) -> None:
        with self._lock:
            self._timelines.add(timeline)

    def _in_checkpoints(self) -> int:
        shared = {each for timeline in list(self._timelines) for each in timeline.checkpoints if each.snapshot}
        return sum(each.size for each in shared)

    def used(self) -> int:
        return self._in_checkpoints() + sum(timeline.own_bytes() for timeline in list(self._timelines))

    def keep(self, timeline: Timeline, checkpoint: Checkpoint) -> None:
        """Add a checkpoint, then drop the least useful ones, of any run, until all fit."""
        with self._lock:
            self._timelines.add(timeline)
            timeline.checkpoints = sorted([*timeline.checkpoints, checkpoint], key=lambda each: each.step)
            timeline.used_at = monotonic()
            room = max(_USUAL_BYTES, _FEW_CHECKPOINTS * checkpoint.size)
            while True:
                worth: dict[Checkpoint, float] = {}
                for each in self._timelines:
                    each.checkpoints = [kept for kept in each.checkpoints if kept.snapshot]
                    for kept, value in _worth(each, checkpoint.step if each is timeline else each.end):
                        worth[kept] = max(value, worth.get(kept, 0.0))
                fits = len(worth) <= _MOST_CHECKPOINTS and self._in_checkpoints() <= room and self.used() <= self.limit
                if fits or not worth:
                    return
                min(worth, key=worth.__getitem__).snapshot = None


def _worth(timeline: Timeline, present: int) -> Iterator[tuple[Checkpoint, float]]:
    """The gap that each checkpoint's loss would open, against its distance from the present.

    Checkpoints so stay dense near the present and thin out into the past. Large ones and idle runs' go first.
    """
    steps = [0, *(each.step for each in timeline.checkpoints), timeline.end + 1]
    idle_minutes = (monotonic() - timeline.used_at) / 60
    for each, before, after in zip(timeline.checkpoints, steps, steps[2:], strict=False):
        yield (
            each,
            (after - before) / math.sqrt(abs(present - each.step) + 1) / (each.size + 2**20) / (1 + idle_minutes),
        )


budget = Budget(128 * 2**20)
