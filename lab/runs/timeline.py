"""One course of a run: its set-up and what was done to it. From these any step can be had again by replay."""

import json
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from time import monotonic
from typing import NamedTuple

from lab.engines import engine_class
from lab.engines.contract import Intervention, Snapshot
from lab.runs.curves import Curves
from lab.runs.setup import Setup

MAX_ENTRIES = 1_000_000
_ENTRY_BYTES = 250


class Entry(NamedTuple):
    """An intervention made after a step. It is kept as JSON, which is small and ready to save."""

    step: int
    kind: str
    details: str

    @classmethod
    def of(cls, step: int, intervention: Intervention) -> "Entry":
        return cls(step, intervention.kind(), intervention.model_dump_json())

    def intervention(self, engine: str) -> Intervention:
        return engine_class(engine).intervention(self.kind, json.loads(self.details))


@dataclass(eq=False)
class Checkpoint:
    """The state after `step` steps and the first `entries` interventions. The budget may take its snapshot away."""

    step: int
    entries: int
    clocks: dict[str, float]
    snapshot: Snapshot | None
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = sum(array.nbytes for array in self.snapshot.arrays.values()) if self.snapshot else 0


@dataclass(eq=False)
class Timeline:
    """The journal only grows. To change the past is to make a `branch`.

    `saved` is the state that a file held. It is never dropped, because a replay on another machine may not give it.
    """

    setup: Setup
    curves: Curves = field(default_factory=lambda: Curves(["step"]))
    journal: list[Entry] = field(default_factory=list)
    end: int = 0
    checkpoints: list[Checkpoint] = field(default_factory=list)
    saved: Checkpoint | None = None
    used_at: float = field(default_factory=monotonic)

    def entries_by(self, step: int) -> int:
        return bisect_right(self.journal, step, key=attrgetter("step"))

    def branch(self, end: int | None = None, entries: int | None = None) -> "Timeline":
        """A copy up to a step and a number of interventions; by default, all of it."""
        end = self.end if end is None else end
        entries = self.entries_by(end) if entries is None else entries

        def holds(checkpoint: Checkpoint) -> bool:
            return checkpoint.step <= end and checkpoint.entries <= entries

        saved = self.saved if self.saved and holds(self.saved) else None
        kept = list(filter(holds, self.checkpoints))
        return Timeline(self.setup, self.curves.until(end), self.journal[:entries], end, kept, saved)

    def includes(self, other: "Timeline") -> bool:
        """Whether everything that the user did in another timeline was done in this one too."""
        return self.setup == other.setup and self.journal[: len(other.journal)] == other.journal

    def same_course(self, other: "Timeline") -> bool:
        return len(self.journal) == len(other.journal) and self.includes(other)

    def own_bytes(self) -> int:
        """Memory that cannot be freed without losing something."""
        return self.curves.rows.nbytes + len(self.journal) * _ENTRY_BYTES + (self.saved.size if self.saved else 0)
