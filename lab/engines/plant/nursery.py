"""Plants side by side, bred by hand."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt

from lab.core.arrays import Image, Ints2
from lab.core.state import within
from lab.core.streams import generator
from lab.core.threads import finish
from lab.engines.contract import Input, Intervention, Slices
from lab.engines.picking import (
    Breeder,
    Candidates,
    Kin,
    Origin,
    Pedigree,
    Pick,
    Pin,
    Revive,
    Stock,
    blank_candidates,
    blank_pedigree,
)
from lab.engines.plant.growth import Measures, grown
from lab.engines.plant.library import Dna, dna_text, named, to_dna
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.engines.plant.screening import children, strangers
from lab.engines.plant.settings import NurserySettings
from lab.engines.viewport import best_grid
from lab.formats.physics import GENES

DnaText = Annotated[str, BeforeValidator(dna_text)]
_GAP, _CAPTION = 8, 17


class Child(Kin, frozen=True):
    dna: DnaText


class Breed(Intervention):
    """The favourites and the pinned stay, and every other pane becomes a child of the favourites.

    Screening fills in `children` before this is recorded, so a replay does not search again.
    """

    children: tuple[Child, ...] = ()


class Surprise(Breed):
    """As `Breed`, but with plants from random seeds."""


class SetDna(Intervention):
    """Plant a seed in a pane. With no pane, it takes a free one and is picked."""

    dna: DnaText
    pane: NonNegativeInt | None = None


@dataclass(frozen=True)
class NurseryFrame:
    """A tile is a pane's left, top, width and height in the image. Under it is room for a caption."""

    image: Image
    tiles: Ints2
    caption_height: int
    panes: Candidates
    generation: int
    cells: list[int]
    settings: NurserySettings


class Nursery(Breeder[NurserySettings, BoxViewport]):
    """A bed of plants to breed by hand."""

    name = "nursery"
    noun = "plant"
    settings_type = NurserySettings
    viewport_type = BoxViewport
    interventions = (Pick, Pin, Breed, Surprise, SetDna, Revive)
    growing = ("ancestors.",)
    default_steps = 100

    def __init__(self, settings: NurserySettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        panes: dict[str, Any] = blank_candidates(settings.panes, GENES)
        ancestors: dict[str, Any] = blank_pedigree(0, GENES)
        self.state = state = Stock(**panes, ancestors=Pedigree(**ancestors), events=0, generation=1)
        first, rng = (settings.starters or named(settings.physics))[: settings.panes], self.new_event()
        for pane, dna in enumerate(first):
            self._plant(pane, dna, Origin.STARTER)
        rest = finish(children(np.array(first), settings.panes - len(first), 0.06, settings, rng, screened=True))
        for pane, child in enumerate(rest, len(first)):
            self._plant(pane, child.dna, Origin.BRED, tuple(state.remember(list(child.parents))))

    def _plant(self, pane: int, dna: Dna, origin: Origin, parents: tuple[int, ...] = (), ancestor: int = -1) -> None:
        self.state.genes[pane] = dna
        self.state.note_birth(pane, origin, parents, ancestor)

    def _dna(self, pane: int) -> Dna:
        return tuple(self.state.genes[pane].tolist())

    def is_sound(self) -> bool:
        state = self.state
        is_finite = bool(np.isfinite(state.genes).all() and np.isfinite(state.ancestors.genes).all())
        return is_finite and state.is_consistent() and within(state.age, 0, self.settings.cycles)

    def settings_to_share(self) -> NurserySettings:
        return self.settings.changed({"plants": "&".join(map(dna_text, self.state.genes))})

    def settings_after(self, name: str, value: object) -> NurserySettings:
        """The user's plants go along to another world or a larger bed, the ones that they chose first."""
        state, changes = self.state, {name: value}
        if name == "physics":
            changes["plants"] = ""
        elif name != "plants" and (state.generation > 1 or state.kept().any()):
            changes["plants"] = "&".join(map(dna_text, state.genes[state.by_liking()]))
        return self.settings.changed(changes)

    def work(self) -> Slices:
        yield None
        self.state.age = np.minimum(self.state.age + 1, self.settings.cycles)

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if not isinstance(intervention, Breed) or intervention.children:
            return intervention
        state, settings, is_surprise = self.state, self.settings, isinstance(intervention, Surprise)
        favourites, room = self.favourites_and_room(needs_picks=not is_surprise)
        rng, parents = generator(self.seed, state.events, 1), state.genes[favourites]
        made = yield from (
            strangers(state.genes, len(room), settings, rng)
            if is_surprise
            else children(parents, len(room), settings.mutation, settings, rng, screened=settings.screening)
        )
        born = (Child(dna=dna_text(each.dna), parents=tuple(favourites[at] for at in each.parents)) for each in made)
        return type(intervention)(children=tuple(born))

    def react(self, intervention: Intervention) -> None:
        self.check_panes(intervention)
        match intervention:
            case Breed(children=born):
                is_surprise = isinstance(intervention, Surprise)
                favourites, room = self.favourites_and_room(needs_picks=not is_surprise)
                rows = self.state.begin_generation([] if is_surprise else favourites)
                self.new_event()
                for pane, child in zip(room, born, strict=True):
                    parents = tuple(rows[parent] for parent in child.parents)
                    self._plant(pane, to_dna(child.dna), Origin.SURPRISE if is_surprise else Origin.BRED, parents)
            case SetDna(pane=chosen, dna=text):
                self.state.remember([pane := self.pane_for_newcomer(chosen)])
                self._plant(pane, to_dna(text), Origin.GIVEN)
                self.state.picked[pane] = chosen is None
            case _:
                super().react(intervention)

    def bring_back(self, pane: int, row: int) -> None:
        ancestors = self.state.ancestors
        self._plant(pane, tuple(ancestors.genes[row]), Origin.GIVEN, tuple(ancestors.parents[row]), row)

    def _measures(self) -> list[Measures]:
        world = self.settings.world
        return [grown(self._dna(pane), world, age).measures for pane, age in enumerate(self.state.age.tolist())]

    def metrics(self) -> dict[str, float]:
        return {"cells": float(np.mean([each.cells for each in self._measures()]))}

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "plants": self.state.genes.tolist()}

    def frame(self, viewport: BoxViewport) -> NurseryFrame:
        count, gap, caption = self.settings.panes, round(_GAP * viewport.density), round(_CAPTION * viewport.density)
        columns, rows = best_grid(count, viewport.width, viewport.height, 0.45)
        width = max(
            min((viewport.width - gap) // columns - gap, ((viewport.height - gap) // rows - gap - caption) // 2), 0
        )
        across, down, (row, column) = width + gap, 2 * width + gap + caption, np.divmod(np.arange(count), columns)
        left = (viewport.width - columns * across + gap) // 2 + column * across
        top = (viewport.height - rows * down + gap) // 2 + row * down
        image, world, dark = viewport.blank(viewport.palette.window), self.settings.world, viewport.palette.dark
        for pane, age in enumerate(self.state.age.tolist() if width else ()):
            drawn = portrait(self._dna(pane), world, age, width, flat=viewport.flat, dark=dark)
            image[top[pane] : top[pane] + 2 * width, left[pane] : left[pane] + width] = drawn
        tiles = np.column_stack([left, top, np.full((count, 2), (width, 2 * width))])
        cells = [int(each.cells) for each in self._measures()]
        return NurseryFrame(image, tiles, caption, self.panes(), self.state.generation, cells, self.settings)
