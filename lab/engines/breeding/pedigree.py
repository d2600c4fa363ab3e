"""The panes and their ancestors."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from lab.core.arrays import Flags, Floats2, Ints, Ints2
from lab.core.state import within


class Origin(IntEnum):
    RANDOM = 0
    GIVEN = 1
    BRED = 2
    PARENT = 3
    STARTER = 4
    SURPRISE = 5
    FOUND = 6


@dataclass
class Pedigree:
    """A row for each genome. `parents` are rows of the ancestors, or -1.

    One with a second parent but no first is no child of it: it was found in an atlas, as being like that pick.
    """

    genes: Floats2
    parents: Ints2
    born: Ints

    def fits(self, ancestors: int) -> bool:
        return len(self.genes) == len(self.parents) == len(self.born) and within(self.parents, -1, ancestors - 1)


@dataclass
class Candidates(Pedigree):
    """The panes. `ancestor` is a pane's own row among the ancestors, or -1 until it needs one."""

    ancestor: Ints
    origin: Ints
    age: Ints
    picked: Flags
    pinned: Flags

    def kept(self) -> Flags:
        """The panes that the user picked, pinned, bred from or gave."""
        kept: Flags = self.picked | self.pinned | (self.origin == Origin.GIVEN) | (self.origin == Origin.PARENT)
        return kept

    def by_liking(self) -> list[int]:
        order: list[int] = np.lexsort((~self.kept(), ~self.pinned)).tolist()
        return order

    def free_pane(self) -> int:
        """The last that the user has shown no liking for or, failing that, the last that is not picked or pinned."""
        claim = self.kept().astype(int) + (self.picked | self.pinned)
        return len(claim) - 1 - int(claim[::-1].argmin())


@dataclass
class Stock(Candidates):
    ancestors: Pedigree
    events: int
    generation: int

    def is_consistent(self) -> bool:
        count = len(self.ancestors.genes)
        numbers_fit = within(self.ancestor, -1, count - 1) and within(self.origin, 0, max(Origin)) and self.events > 0
        return numbers_fit and self.fits(count) and self.ancestors.fits(count)

    def note_birth(self, pane: int, origin: Origin, parents: tuple[int, ...] = (), ancestor: int = -1) -> None:
        self.origin[pane], self.parents[pane], self.ancestor[pane] = origin, (*parents, -1, -1)[:2], ancestor
        self.born[pane], self.picked[pane], self.age[pane] = self.generation, False, 0

    def remember(self, panes: list[int]) -> list[int]:
        """The panes' rows among the ancestors, which they get now if they have none."""
        new = [pane for pane in dict.fromkeys(panes) if self.ancestor[pane] < 0]
        self.ancestor[new] = len(self.ancestors.genes) + np.arange(len(new))
        for name, rows in vars(self.ancestors).items():
            setattr(self.ancestors, name, np.concatenate([rows, getattr(self, name)[new]]))
        rows_of_panes: list[int] = self.ancestor[panes].tolist()
        return rows_of_panes

    def begin_generation(self, parents: list[int]) -> list[int]:
        """Returns every pane's row among the ancestors."""
        rows = self.remember(list(range(len(self.age))))
        self.origin[parents], self.picked[parents] = Origin.PARENT, False
        self.generation += 1
        return rows


def blank_pedigree(count: int, genes: int) -> dict[str, Any]:
    return {"genes": np.zeros((count, genes)), "parents": np.full((count, 2), -1), "born": np.ones(count, np.int64)}


def blank_candidates(count: int, genes: int) -> dict[str, Any]:
    numbers = {"ancestor": np.full(count, -1), "origin": np.zeros(count, np.int64), "age": np.zeros(count, np.int64)}
    return {**blank_pedigree(count, genes), **numbers, "picked": np.zeros(count, bool), "pinned": np.zeros(count, bool)}
