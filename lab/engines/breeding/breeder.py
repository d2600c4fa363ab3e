"""A genetic algorithm whose fitness function is the person watching."""

from abc import abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic

import numpy as np

from lab.core.arrays import Floats, Image, Ints2
from lab.core.errors import LabError
from lab.core.streams import generator
from lab.engines.breeding.actions import Breed, Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Breedable, G, Offspring
from lab.engines.breeding.layout import lay_out
from lab.engines.breeding.pedigree import Candidates, Origin, Stock
from lab.engines.contract import Engine, S, Slices, V
from lab.engines.interventions import Intervention
from lab.engines.protocols import Planning


@dataclass(frozen=True)
class PanesFrame(Generic[S]):
    """Under each of the `tiles` is room for a caption."""

    image: Image
    tiles: Ints2
    caption_height: int
    panes: Any
    measures: Floats
    generation: int
    settings: S


class Breeder(Engine[S, V], Planning, Generic[S, V, G]):
    """A subclass has the `things`, and says which children are worth showing."""

    things: Breedable[G, V]
    # The field of a recorded child that holds its genome.
    genome_field: ClassVar[str]
    growing: ClassVar[tuple[str, ...]] = ("ancestors.",)
    state: Stock

    @abstractmethod
    def offspring(
        self, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[G]]]:
        """Children of some panes or, of none, strangers."""

    def choose_children(
        self, breeding: Breed, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[G]]]:
        """For a subclass that heeds more of the intervention than the picks."""
        return self.offspring(favourites, count, rng)

    def genome(self, pane: int) -> G:
        return self.things.genome(self.state, pane)

    def panes(self) -> Candidates:
        """A copy."""
        kind = self.things.panes_type
        return kind(*(getattr(self.state, field.name).copy() for field in fields(kind)))

    def new_event(self) -> np.random.Generator:
        self.state.events += 1
        return generator(self.seed, self.state.events)

    def place(self, births: list[Birth[G]], rng: np.random.Generator | None = None) -> None:
        rng = rng or (self.new_event() if self.things.starts_at_random else generator(self.seed))
        for pane, _, origin, parents, ancestor in births:
            self.state.note_birth(pane, origin, parents, ancestor)
        self.things.start({birth.pane: birth.genome for birth in births}, rng)

    def give(self, genome: G, chosen: int | None) -> None:
        """With no pane chosen, it takes a free one and is picked."""
        pane = self.pane_for_newcomer(chosen)
        self.state.remember([pane])
        self.place([Birth(pane, genome, Origin.GIVEN)])
        self.state.picked[pane] = chosen is None

    def work(self) -> Slices:
        yield None
        self.things.step()

    def metrics(self) -> dict[str, float]:
        return {self.things.measure: float(self.things.measures().mean())}

    def frame(self, viewport: V) -> PanesFrame[S]:
        tiles, caption_height = lay_out(len(self.state.age), viewport, self.things.tallness)
        image = viewport.blank(viewport.palette.window)
        if tiles[0, 2]:
            self.things.picture(image, tiles, viewport)
        measures = self.things.measures().copy()
        return PanesFrame(image, tiles, caption_height, self.panes(), measures, self.state.generation, self.settings)

    def favourites_and_room(self, *, needs_picks: bool) -> tuple[list[int], list[int]]:
        favourites, room = np.flatnonzero(self.state.picked), np.flatnonzero(~(self.state.picked | self.state.pinned))
        if needs_picks and not len(favourites):
            raise LabError(f"Click the {self.things.noun}s you like first, then breed.")
        if not len(room):
            raise LabError(f"Every {self.things.noun} is picked or pinned, so there is no room for new ones.")
        return favourites.tolist(), room.tolist()

    def pane_for_newcomer(self, chosen: int | None) -> int:
        if chosen is None and (self.state.picked | self.state.pinned).all():
            raise LabError(f"Every {self.things.noun} is picked or pinned, so there is no room for this one.")
        if chosen is not None and self.state.pinned[chosen]:
            raise LabError(f"That {self.things.noun} is pinned. Unpin it to replace it.")
        return self.state.free_pane() if chosen is None else chosen

    def check_panes(self, action: Intervention) -> None:
        state, children = self.state, getattr(action, "children", ())
        named = [getattr(action, role, None) or 0 for role in ("pane", "father", "mother")]
        named += [*getattr(action, "panes", ()), *(pane for each in children for pane in each.parents)]
        if max(named) >= len(state.age):
            raise LabError(f"Panes are numbered from 0 to {len(state.age) - 1}.")
        if children and len(children) != len(self.favourites_and_room(needs_picks=action.kind() == "breed")[1]):
            raise LabError("There must be one child for each pane that is neither picked nor pinned.")

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if not isinstance(intervention, Breed) or intervention.children:
            return intervention
        favourites, room = self.favourites_and_room(needs_picks=not intervention.is_surprise)
        parents = [] if intervention.is_surprise else favourites
        rng = generator(self.seed, self.state.events, 1)
        children = [
            {self.genome_field: each.genome, "parents": [parents[at] for at in each.parents], "found": each.is_found}
            for each in (yield from self.choose_children(intervention, parents, len(room), rng))
        ]
        return intervention.model_validate({**intervention.model_dump(), "children": children})

    def react(self, intervention: Intervention) -> None:
        """For one that has passed `check_panes`."""
        match intervention:
            case Pick(pane=pane):
                self.state.picked[pane] ^= True
            case Pin(pane=pane):
                self.state.pinned[pane] ^= True
            case Revive():
                self._revive(intervention)
            case Breed():
                self.next_generation(intervention)

    def next_generation(self, breeding: Breed) -> None:
        favourites, room = self.favourites_and_room(needs_picks=not breeding.is_surprise)
        rows = self.state.begin_generation([] if breeding.is_surprise else favourites)
        births = []
        for pane, child in zip(room, breeding.children, strict=True):
            parents = tuple(rows[parent] for parent in child.parents)
            if breeding.is_surprise:
                births.append(Birth(pane, child.genome, Origin.SURPRISE, parents))
            elif child.found:
                births.append(Birth(pane, child.genome, Origin.FOUND, (-1, *parents[:1])))
            else:
                births.append(Birth(pane, child.genome, Origin.BRED, parents))
        self.place(births, self.new_event())

    def _revive(self, wanted: Revive) -> None:
        state = self.state
        if max(wanted.ancestors, default=-1) >= len(state.ancestors.genes):
            raise LabError(f"There are only {len(state.ancestors.genes)} ancestors.")
        picked = np.isin(state.ancestor, wanted.ancestors) | np.isin(np.arange(len(state.age)), wanted.panes)
        if len(set(wanted.ancestors) - set(state.ancestor.tolist())) > (~(picked | state.pinned)).sum():
            raise LabError(f"There is no room for so many. Unpin some {self.things.noun}s.")
        state.picked[:] = picked
        for row in dict.fromkeys(wanted.ancestors):
            if row not in state.ancestor:
                state.remember([pane := state.free_pane()])
                genome = self.things.genome(state.ancestors, row)
                self.place([Birth(pane, genome, Origin.GIVEN, tuple(state.ancestors.parents[row]), row)])
                state.picked[pane] = True
