"""Breeding by hand, for genes that are a row of numbers: panes to pick and pin, and their ancestors."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

from lab.core.arrays import Flags, Floats2, Ints, Ints2
from lab.core.errors import LabError
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Intervention, S, V


class Pick(Intervention):
    """Mark a pane as a favourite, or unmark it if it is one."""

    pane: NonNegativeInt


class Pin(Intervention):
    """Keep a pane from being replaced, or let it go again."""

    pane: NonNegativeInt


class Revive(Intervention):
    """Bring ancestors back, as the only picks besides `panes`."""

    ancestors: tuple[NonNegativeInt, ...]
    panes: tuple[NonNegativeInt, ...] = ()


class Kin(BaseModel, frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False):
    """A child that is to be born. `parents` are panes."""

    parents: Annotated[tuple[NonNegativeInt, ...], Field(max_length=2)] = ()


class Origin(IntEnum):
    RANDOM = 0
    GIVEN = 1
    BRED = 2
    PARENT = 3
    STARTER = 4
    SURPRISE = 5


@dataclass
class Pedigree:
    """A row for each genome. `parents` are rows of the ancestors, or -1."""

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


def blank_pedigree(count: int, genes: int) -> dict[str, Ints2 | Floats2]:
    return {"genes": np.zeros((count, genes)), "parents": np.full((count, 2), -1), "born": np.ones(count, np.int64)}


def blank_candidates(count: int, genes: int) -> dict[str, object]:
    numbers = {"ancestor": np.full(count, -1), "origin": np.zeros(count, np.int64), "age": np.zeros(count, np.int64)}
    return {**blank_pedigree(count, genes), **numbers, "picked": np.zeros(count, bool), "pinned": np.zeros(count, bool)}


class Breeder(Engine[S, V]):
    """A genetic algorithm whose fitness function is the person watching. `noun` is what a pane holds."""

    noun: ClassVar[str]
    panes_type: ClassVar[type[Candidates]] = Candidates
    state: Stock

    def panes(self) -> Candidates:
        """A copy."""
        return self.panes_type(*(getattr(self.state, field.name).copy() for field in fields(self.panes_type)))

    @abstractmethod
    def bring_back(self, pane: int, row: int) -> None:
        """Put an ancestor in a pane."""

    def new_event(self) -> np.random.Generator:
        self.state.events += 1
        return generator(self.seed, self.state.events)

    def favourites_and_room(self, *, needs_picks: bool) -> tuple[list[int], list[int]]:
        favourites, room = np.flatnonzero(self.state.picked), np.flatnonzero(~(self.state.picked | self.state.pinned))
        if needs_picks and not len(favourites):
            raise LabError(f"Click the {self.noun}s you like first, then breed.")
        if not len(room):
            raise LabError(f"Every {self.noun} is picked or pinned, so there is no room for new ones.")
        return favourites.tolist(), room.tolist()

    def pane_for_newcomer(self, chosen: int | None) -> int:
        if chosen is None and (self.state.picked | self.state.pinned).all():
            raise LabError(f"Every {self.noun} is picked or pinned, so there is no room for this one.")
        if chosen is not None and self.state.pinned[chosen]:
            raise LabError(f"That {self.noun} is pinned. Unpin it to replace it.")
        return self.state.free_pane() if chosen is None else chosen

    def check_panes(self, action: Intervention) -> None:
        state, children = self.state, getattr(action, "children", ())
        named = [getattr(action, role, None) or 0 for role in ("pane", "father", "mother")]
        named += [*getattr(action, "panes", ()), *(pane for each in children for pane in each.parents)]
        if max(named) >= len(state.age):
            raise LabError(f"Panes are numbered from 0 to {len(state.age) - 1}.")
        if children and len(children) != len(self.favourites_and_room(needs_picks=action.kind() == "breed")[1]):
            raise LabError("There must be one child for each pane that is neither picked nor pinned.")

    def react(self, intervention: Intervention) -> None:
        """For a `Pick`, `Pin` or `Revive` that has passed `check_panes`."""
        match intervention:
            case Pick(pane=pane):
                self.state.picked[pane] ^= True
            case Pin(pane=pane):
                self.state.pinned[pane] ^= True
            case Revive():
                self._revive(intervention)

    def _revive(self, wanted: Revive) -> None:
        state = self.state
        if max(wanted.ancestors, default=-1) >= len(state.ancestors.genes):
            raise LabError(f"There are only {len(state.ancestors.genes)} ancestors.")
        picked = np.isin(state.ancestor, wanted.ancestors) | np.isin(np.arange(len(state.age)), wanted.panes)
        if len(set(wanted.ancestors) - set(state.ancestor.tolist())) > (~(picked | state.pinned)).sum():
            raise LabError(f"There is no room for so many. Unpin some {self.noun}s.")
        state.picked[:] = picked
        for row in dict.fromkeys(wanted.ancestors):
            if row not in state.ancestor:
                state.remember([pane := state.free_pane()])
                self.bring_back(pane, row)
                state.picked[pane] = True
