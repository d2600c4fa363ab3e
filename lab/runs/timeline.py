"""One course of a run: its set-up and what was done to it. From these any step can be had again by replay."""

import json
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from operator import attrgetter
from time import monotonic
from typing import NamedTuple

from lab.core.state import digest
from lab.engines import engine_class
from lab.engines.driving import restore_saved
from lab.engines.interventions import Intervention, parse_intervention
from lab.engines.snapshots import Snapshot
from lab.runs.curves import Curves
from lab.runs.maker import Maker, this_maker
from lab.runs.setup import Setup

MAX_ENTRIES = 1_000_000
_ENTRY_BYTES = 250

new_group = count().__next__


class Entry(NamedTuple):
    """An intervention made after a step. It is kept as JSON, which is small and ready to save."""

    step: int
    kind: str
    details: str

    @classmethod
    def of(cls, step: int, intervention: Intervention) -> "Entry":
        return cls(step, intervention.kind(), intervention.model_dump_json())

    def intervention(self, engine: str) -> Intervention:
        return parse_intervention(engine, engine_class(engine).interventions, self.kind, json.loads(self.details))


class Proof(NamedTuple):
    """The digest of the state after `step` steps and the first `entries` interventions."""

    step: int
    entries: int
    digest: str


@dataclass(eq=False)
class Checkpoint:
    """The state after `step` steps and the first `entries` interventions. The budget may take its snapshot away."""

    step: int
    entries: int
    clocks: dict[str, float]
    snapshot: Snapshot | None
    is_vetted: bool = True
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = sum(array.nbytes for array in self.snapshot.arrays.values()) if self.snapshot else 0

    def vet(self, setup: Setup) -> None:
        """Refuse a state from a file that cannot occur, before any kernel sees it."""
        if self.snapshot and not self.is_vetted:
            restore_saved(setup.build(), self.snapshot)
            self.is_vetted = True

    @cached_property
    def proof(self) -> Proof:
        assert self.snapshot
        # An array with no rows says nothing, and a state from an older file may lack it.
        filled = {name: array for name, array in self.snapshot.arrays.items() if array.size}
        return Proof(self.step, self.entries, digest(filled))


@dataclass(eq=False)
class Stretch:
    """Steps from a file: those after the state `start`, or from the set-up, up to `last`, whose `state` it may hold.

    A replay is known to give the same run up to step `confirmed`. Once it has `failed`, it gets no further.
    """

    start: Checkpoint | None
    last: int
    state: Checkpoint | None
    maker: Maker
    confirmed: int
    failed: bool = False


@dataclass(eq=False)
class Timeline:
    """The journal only grows. To change the past is to make a `branch`, and all branches of one run share a `family`.
    What is saved together shares a `bundle`: a run's family, or all that came in one file.

    Steps up to `inherited` came from a file, in `stretches`. `last_state` is kept for a run that the user has left.
    Unlike `checkpoints`, the states of both are never dropped.
    """

    setup: Setup
    curves: Curves = field(default_factory=lambda: Curves(["step"]))
    journal: list[Entry] = field(default_factory=list)
    end: int = 0
    family: int = field(default_factory=new_group)
    bundle: int = field(default_factory=new_group)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    inherited: int = -1
    last_state: Checkpoint | None = None
    used_at: float = field(default_factory=monotonic)

    def entries_by(self, step: int) -> int:
        return bisect_right(self.journal, step, key=attrgetter("step"))

    def inherit(self, states: list[tuple[Checkpoint, Maker]], last_maker: Maker) -> None:
        """Take all steps so far as a file's: its states, each with the maker of the steps that led to it."""
        # The journal may reach further than the run has yet been.
        last = self.end if float(self.end) <= self.curves.last_step else self.curves.last_step
        self.stretches = []
        start = None
        for state, maker in states:
            self.stretches.append(Stretch(start, state.step, state, maker, start.step if start else -1))
            start = state
        if start is None or start.step < last:
            self.stretches.append(Stretch(start, last, None, last_maker, start.step if start else -1))
        self.inherited = self.stretches[-1].last

    @property
    def stored(self) -> list[Checkpoint]:
        """The states that came from a file."""
        return [each.state for each in self.stretches if each.state and each.last <= self.inherited]

    def stretch_at(self, step: int) -> Stretch | None:
        return next(each for each in self.stretches if step <= each.last) if 0 <= step <= self.inherited else None

    def maker_at(self, step: int) -> Maker:
        stretch = self.stretch_at(step)
        return stretch.maker if stretch else this_maker(self.setup.engine)

    def is_known(self, step: int) -> bool:
        """Whether the true state at a step can be had without checking a replay first."""
        step = min(step, self.inherited)
        stretch = self.stretch_at(step)
        return stretch is None or step <= stretch.confirmed or (step == stretch.last and stretch.state is not None)

    def landmarks(self) -> list[int]:
        """The steps to offer where the ones between them cannot be replayed."""
        confirmed = {min(each.confirmed, self.inherited) for each in self.stretches if each.confirmed >= 0}
        return sorted(confirmed | {state.step for state in self.stored})

    def branch(self, end: int | None = None, entries: int | None = None) -> "Timeline":
        """A copy up to a step and a number of interventions; by default, all of it."""
        end = self.end if end is None else end
        entries = self.entries_by(end) if entries is None else entries

        def holds(moment: Checkpoint | Proof) -> bool:
            return moment.step <= end and moment.entries <= entries

        return replace(
            self,
            curves=self.curves.until(end),
            journal=self.journal[:entries],
            end=end,
            checkpoints=list(filter(holds, self.checkpoints)),
            proofs=list(filter(holds, self.proofs)),
            stretches=[each for each in self.stretches if each.start is None or each.start.step < end],
            inherited=min(self.inherited, end),
            last_state=self.last_state if self.last_state and holds(self.last_state) else None,
            used_at=monotonic(),
        )

    def covers(self, other: "Timeline") -> bool:
        """Whether all of another timeline's history is part of this one's."""
        shared = len(other.journal)
        if self.setup != other.setup or self.end < other.end or self.journal[:shared] != other.journal:
            return False
        if any(entry.step < other.end for entry in self.journal[shared : shared + 1]):
            return False
        # Another maker's steps may differ although the actions are the same, so they stand only for themselves.
        first_own = other.inherited + 1
        if first_own <= other.end and self.maker_at(first_own) != this_maker(self.setup.engine):
            return False
        return self.inherited >= other.inherited and all(map(self._holds_state, other.stored))

    def _holds_state(self, state: Checkpoint) -> bool:
        return any(each is state or each.proof == state.proof for each in self.stored if each.step == state.step)

    def own_bytes(self) -> int:
        """Memory that cannot be freed without losing something."""
        states = sum(state.size for state in [*self.stored, self.last_state] if state)
        return self.curves.rows.nbytes + len(self.journal) * _ENTRY_BYTES + states
