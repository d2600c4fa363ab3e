"""Plants side by side, bred by hand."""

from collections.abc import Generator, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt

from lab.core.arrays import Floats, Image, Ints2
from lab.core.state import within
from lab.core.threads import finish
from lab.engines.breeding.actions import Kin, Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Breedable, Offspring
from lab.engines.breeding.pedigree import Origin, Pedigree, blank_candidates, blank_pedigree
from lab.engines.breeding.scout import Scout
from lab.engines.breeding.steered import JudgedStock, SteeredBreed, SteeredBreeder
from lab.engines.breeding.steering import PICKED, Votes, Wishes, children, shared_out, strangers
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.plant.growth import grown
from lab.engines.plant.library import Dna, dna_text, named, to_dna
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.engines.plant.settings import NurserySettings
from lab.engines.plant.trials import PlantScout, child
from lab.engines.plant.world import World
from lab.engines.protocols import Handiwork, Handmade
from lab.formats.physics import GENES

DnaText = Annotated[str, BeforeValidator(dna_text)]


class Child(Kin, frozen=True):
    dna: DnaText

    @property
    def genome(self) -> Dna:
        return to_dna(self.dna)


class Breed(SteeredBreed):
    children: tuple[Child, ...] = ()


class Surprise(Breed):
    """As `Breed`, but with plants unlike any seen so far."""

    is_surprise: ClassVar[bool] = True


class SetDna(Intervention):
    """Plant a seed in a pane. With no pane, it takes a free one and is picked."""

    dna: DnaText
    pane: NonNegativeInt | None = None


class Seedbed(Breedable[Dna, BoxViewport]):
    """A plant follows from its DNA and its age, so nothing else is kept."""

    noun = "plant"
    measure = "cells"
    tallness = 2
    starts_at_random = False

    def __init__(self, settings: NurserySettings) -> None:
        self._settings = settings
        ancestors = Pedigree(**blank_pedigree(0, GENES))
        self.state: JudgedStock = JudgedStock(
            **blank_candidates(settings.panes, GENES),
            ancestors=ancestors,
            events=0,
            generation=1,
            votes=np.empty((0, 3), np.int64),
        )

    def genome(self, table: Pedigree, row: int) -> Dna:
        return tuple(table.genes[row].tolist())

    def start(self, genomes: Mapping[int, Dna], rng: np.random.Generator) -> None:
        for pane, dna in genomes.items():
            self.state.genes[pane] = dna

    def step(self) -> None:
        self.state.age = np.minimum(self.state.age + 1, self._settings.cycles)

    def _plants(self) -> list[tuple[Dna, World, int]]:
        ages = enumerate(self.state.age.tolist())
        return [(self.genome(self.state, pane), self._settings.world, age) for pane, age in ages]

    def measures(self) -> Floats:
        return np.array([grown(*plant).measures.cells for plant in self._plants()])

    def picture(self, image: Image, tiles: Ints2, viewport: BoxViewport) -> None:
        for plant, (left, top, width, height) in zip(self._plants(), tiles.tolist(), strict=True):
            drawn = portrait(*plant, width, flat=viewport.flat, dark=viewport.palette.dark)
            image[top : top + height, left : left + width] = drawn


class Nursery(SteeredBreeder[NurserySettings, BoxViewport, Dna], Handmade):
    """A bed of plants to breed by hand."""

    name = "nursery"
    revision = 2
    genome_field = "dna"
    growing = ("ancestors.", "votes")
    added_later = ("votes",)
    settings_type = NurserySettings
    viewport_type = BoxViewport
    interventions = (Pick, Pin, Breed, Surprise, SetDna, Revive)

    def __init__(self, settings: NurserySettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.things: Seedbed = Seedbed(settings)
        self.state = self.things.state
        self._scout = PlantScout(settings)
        first = (settings.starters or named(settings.physics))[: settings.panes]
        rng = self.new_event()
        self.place([Birth(pane, dna, Origin.STARTER) for pane, dna in enumerate(first)])
        missing = settings.panes - len(first)
        if settings.starters:
            votes = Votes(first, np.full(len(first), PICKED), np.zeros(len(first), np.int64))
            shares = dict(zip(dict.fromkeys(first), shared_out(missing, len(set(first)), rng), strict=True))
            rest = finish(children(self._scout, shares, [], votes, Wishes(0.0), rng))
            rows = self.state.remember([first.index(dna) for dna in shares])
        else:
            rest = finish(strangers(self._scout, missing, first, rng))
        for pane, (dna, parents, is_found) in enumerate(rest, len(first)):
            kin = tuple(rows[at] for at in parents)
            self.place([Birth(pane, dna, Origin.FOUND, (-1, *kin)) if is_found else Birth(pane, dna, Origin.BRED, kin)])

    def is_sound(self) -> bool:
        state = self.state
        is_finite = bool(np.isfinite(state.genes).all() and np.isfinite(state.ancestors.genes).all())
        return is_finite and state.is_consistent() and within(state.age, 0, self.settings.cycles)

    def handiwork(self) -> Handiwork:
        state = self.state
        is_liked = state.generation > 1 or state.kept().any()
        favourites = {"plants": "&".join(map(dna_text, state.genes[state.by_liking()]))} if is_liked else {}
        return Handiwork(settings={"plants": "&".join(map(dna_text, state.genes))}, favourites=favourites)

    def offspring(
        self, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[Dna]]]:
        yield from ()
        return [child(list(map(self.genome, favourites)), self.settings.mutation, rng) for _ in range(count)]

    def scout(self, genome: Dna) -> Scout[Dna]:
        return self._scout

    def scouts_for_surprises(self) -> list[Scout[Dna]]:
        return [self._scout]

    def ripen(self, panes: list[int], parents: list[int]) -> None:
        self.state.age[panes + parents] = self.settings.cycles

    def react(self, intervention: Intervention) -> None:
        self.check_panes(intervention)
        if isinstance(intervention, SetDna):
            self.give(to_dna(intervention.dna), intervention.pane)
        else:
            super().react(intervention)

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "plants": self.state.genes.tolist()}
