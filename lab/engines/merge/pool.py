"""The multiverse's state: its panes, their cells, and every rule that the user has judged or bred from."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints, Ints2
from lab.core.state import within
from lab.engines.merge.families import BY_NUMBER, FAMILIES
from lab.engines.merge.family import GENES, Cells, Family, Grids
from lab.engines.merge.rules import Rule


class Origin(IntEnum):
    RANDOM = 0
    GIVEN = 1
    BRED = 2
    PARENT = 3
    STARTER = 4
    SURPRISE = 5


@dataclass
class Lineage:
    """A row for each rule. `parents` are rows of the ancestors, or -1."""

    genes: Floats2
    family: Ints
    parents: Ints2
    born: Ints

    def rule(self, row: int) -> Rule:
        return Rule(BY_NUMBER[self.family[row]], tuple(self.genes[row].tolist()))

    def fits(self, ancestors: int) -> bool:
        rows = {len(self.genes), len(self.family), len(self.parents), len(self.born)}
        known = set(self.family.tolist()) <= BY_NUMBER.keys()
        return len(rows) == 1 and known and within(self.genes, -1, 1) and within(self.parents, -1, ancestors - 1)


@dataclass
class Panes(Lineage):
    """`ancestor` is a pane's own row among the ancestors, or -1 until it needs one."""

    ancestor: Ints
    origin: Ints
    age: Ints
    change: Floats
    picked: Flags
    pinned: Flags

    def kept(self) -> Flags:
        """The panes that the user picked, pinned, bred from or gave."""
        kept: Flags = self.picked | self.pinned | (self.origin == Origin.GIVEN) | (self.origin == Origin.PARENT)
        return kept


@dataclass
class World:
    """The cells of one family's panes, in the panes' order."""

    cells: Cells


@dataclass
class PoolState(Panes):
    """A row of `votes` is a generation, an ancestor, and whether it was picked then."""

    worlds: dict[str, World]
    ancestors: Lineage
    votes: Ints2
    events: int
    generation: int


class Birth(NamedTuple):
    pane: int
    rule: Rule
    origin: Origin
    parents: tuple[int, ...] = ()
    ancestor: int = -1


def _lineage(count: int) -> dict[str, Cells]:
    numbers = {"family": np.zeros(count, np.int64), "born": np.ones(count, np.int64)}
    return {"genes": np.zeros((count, GENES)), "parents": np.full((count, 2), -1), **numbers}


class Pool:
    def __init__(self, count: int, side: int, family: Family) -> None:
        self._side = side
        self._grids = {name: each.grids(count * (each is family), side, side) for name, each in FAMILIES.items()}
        self.state = PoolState(
            **_lineage(count),
            ancestor=np.full(count, -1),
            origin=np.zeros(count, np.int64),
            age=np.zeros(count, np.int64),
            change=np.zeros(count),
            picked=np.zeros(count, bool),
            pinned=np.zeros(count, bool),
            worlds={name: World(grids.cells) for name, grids in self._grids.items()},
            ancestors=Lineage(**_lineage(0)),
            votes=np.empty((0, 3), np.int64),
            events=0,
            generation=1,
        )
        self.state.family[:] = family.number

    def is_sound(self) -> bool:
        state, ancestors = self.state, len(self.state.ancestors.genes)
        for name, family in FAMILIES.items():
            cells = state.worlds[name].cells
            if len(cells) != (state.family == family.number).sum() or not within(cells, *family.cell_range):
                return False
        rows_exist = within(state.ancestor, -1, ancestors - 1) and within(state.votes[:, 1], 0, ancestors - 1)
        numbers_fit = within(state.change, 0, 1) and within(state.origin, 0, max(Origin)) and state.events > 0
        return rows_exist and numbers_fit and state.fits(ancestors) and state.ancestors.fits(ancestors)

    def groups(self) -> list[tuple[Grids, Ints]]:
        """Each family's grids, and which panes they are."""
        found = []
        for name, family in FAMILIES.items():
            world = self.state.worlds[name]
            if world.cells is not self._grids[name].cells:  # restored with another number of panes
                self._grids[name] = family.grids(len(world.cells), self._side, self._side)
                self._grids[name].cells[...] = world.cells
                world.cells = self._grids[name].cells
            if len(world.cells):
                found.append((self._grids[name], np.flatnonzero(self.state.family == family.number)))
        return found

    def step(self) -> None:
        for grids, panes in self.groups():
            self.state.change[panes] = grids.step(self.state.genes[panes])
        self.state.age += 1

    def big_bang(self, pane: int, rng: np.random.Generator) -> None:
        state = self.state
        family, slot = BY_NUMBER[state.family[pane]], (state.family[:pane] == state.family[pane]).sum()
        state.worlds[family.name].cells[slot] = family.random_cells((3, self._side, self._side), rng)
        state.age[pane], state.change[pane] = 0, 0.0

    def place(self, births: list[Birth], rng: np.random.Generator) -> None:
        state, before = self.state, self.state.family.copy()
        for pane, rule, origin, parents, ancestor in births:
            state.genes[pane], state.family[pane], state.origin[pane] = rule.numbers, rule.family.number, origin
            state.parents[pane], state.ancestor[pane] = (*parents, -1, -1)[:2], ancestor
            state.born[pane], state.picked[pane] = state.generation, False
        for name, family in FAMILIES.items():
            was, now = before == family.number, state.family == family.number
            if (was != now).any():
                self._grids[name] = family.grids(int(now.sum()), self._side, self._side)
                self._grids[name].cells[was[now]] = state.worlds[name].cells[now[was]]
                state.worlds[name].cells = self._grids[name].cells
        for birth in births:
            self.big_bang(birth.pane, rng)

    def remember(self, panes: list[int]) -> list[int]:
        """The panes' rows among the ancestors, which they get now if they have none."""
        state, ancestors = self.state, self.state.ancestors
        new = [pane for pane in dict.fromkeys(panes) if state.ancestor[pane] < 0]
        state.ancestor[new] = len(ancestors.genes) + np.arange(len(new))
        for name, rows in vars(ancestors).items():
            setattr(ancestors, name, np.concatenate([rows, getattr(state, name)[new]]))
        rows_of_panes: list[int] = state.ancestor[panes].tolist()
        return rows_of_panes
