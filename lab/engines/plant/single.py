"""One plant, growing."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from lab.core.arrays import Floats, Floats2, Image
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust, Intervention
from lab.engines.panels import paint_part
from lab.engines.plant.growth import GRIDS, Specimen, grow, is_possible, template_distances
from lab.engines.plant.library import Dna, dna_text, to_dna
from lab.engines.plant.painting import MAPS, BoxViewport, paint_box, paint_map
from lab.engines.plant.settings import PlantSettings
from lab.engines.plant.trials import plain_mutant
from lab.engines.plant.world import CELLS, COLUMNS, ROWS, inside
from lab.engines.protocols import Exporting, Leaping, Planning, Stopping
from lab.engines.viewport import Bounds, Camera, Scene
from lab.formats.dna import format_dna
from lab.formats.files import write_text
from lab.formats.physics import GENES
from lab.search.stopping import StopRule, When

_MAP_SCALE, _MAP_GAP, _MARGIN = 0.62, 3.0, 1.5
_SMALL_MAP_SCALE = 0.38


class Mutate(Intervention):
    """Change the DNA at random, to one that still grows. What is recorded is the change of setting."""

    reach: Annotated[float, Field(gt=0, le=2)] = 0.12


@dataclass(frozen=True)
class PlantViewport(BoxViewport):
    """`overlay` names a map to lay over the plant, `maps` shows all four beside it, and `probe` is a row and column."""

    overlay: str = ""
    maps: bool = True
    probe: tuple[int, int] | None = None


class Probe(NamedTuple):
    """`values` are the cell's `GRIDS`, and `distances` are to wood, to staying a leaf and to growth."""

    row: int
    column: int
    values: dict[str, float]
    distances: list[float]


@dataclass(frozen=True)
class PlantFrame(Scene):
    """`places` says where the plant, under "", and each map lie in the scene."""

    places: dict[str, Bounds]
    dna: Dna
    settings: PlantSettings
    cycle: int
    metrics: dict[str, float]
    overlay: str
    probe: Probe | None


@dataclass
class PlantState:
    """The totals are the roots' nourishment and the leafiness above ground, as the last cycle found them."""

    leaf: Floats2
    energy: Floats2
    food: Floats2
    sun: Floats2
    water: Floats2
    dna: Floats
    cycle: int = 0
    root_total: float = 0.0
    leaf_total: float = 0.0


class PlantBox(Engine[PlantSettings, PlantViewport], Leaping, Stopping, Planning, Exporting):
    """A seed grows under the control of 16 numbers, its DNA."""

    name = "plant"
    settings_type = PlantSettings
    viewport_type = PlantViewport
    interventions = (Mutate,)

    def __init__(self, settings: PlantSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._box = np.zeros((len(GRIDS), CELLS))
        leaf, energy, food, sun, water = inside(self._box)
        self.state: PlantState = PlantState(leaf, energy, food, sun, water, np.zeros(GENES))
        self.adjusted()

    def _take(self, specimen: Specimen) -> None:
        self._box[:] = specimen.box
        self._measures = specimen.measures
        self.state.root_total, self.state.leaf_total = specimen.totals

    def adjusted(self) -> None:
        """The plant is what it would be had it always had these genes and this world."""
        self.state.dna = np.array(to_dna(self.settings.dna))
        self._take(grow(self.state.dna, self.settings.world, self.state.cycle))

    def drop_caches(self) -> None:
        self._measures = grow(self.state.dna, self.settings.world, 0, self._box).measures

    def is_sound(self) -> bool:
        has_its_genes = tuple(self.state.dna) == to_dna(self.settings.dna)
        return has_its_genes and within(self.state.cycle, 0, self.settings.cycles) and is_possible(self._box)

    def work(self) -> Slices:
        yield from self.leap(1)

    def leap(self, most: int) -> Generator[str | None, None, int]:
        cycles = min(most, self.settings.cycles - self.state.cycle)
        yield None
        if cycles:
            self._take(grow(self.state.dna, self.settings.world, cycles, self._box))
            self.state.cycle += cycles
        return cycles or most

    def stop_rules(self) -> list[StopRule]:
        is_grown = self.state.cycle == self.settings.cycles
        return [When(is_grown, "It is fully grown. Drag its genes, or press Reset to watch it again.")]

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if not isinstance(intervention, Mutate):
            return intervention
        rng = generator(self.seed, self.steps, *self.state.dna.view(np.uint64).tolist())
        mutant = yield from plain_mutant(tuple(self.state.dna.tolist()), intervention.reach, self.settings, rng)
        return Adjust(changes={"dna": dna_text(mutant)})

    def metrics(self) -> dict[str, float]:
        measures = self._measures
        return {"cells": measures.cells, "roots": measures.roots, "height": measures.height, "score": measures.greenest}

    def result(self) -> dict[str, Any]:
        counts = {name: int(value) for name, value in self.metrics().items() if name != "score"}
        return {**counts, "score": self._measures.greenest, "dna": self.state.dna.tolist()}

    def write(self, output: str, path: Path) -> None:
        write_text(path, format_dna(self.state.dna) + "\n")

    def _probe(self, row: int, column: int) -> Probe | None:
        if not (0 <= row < ROWS and 0 <= column < COLUMNS):
            return None
        values = dict(zip(GRIDS, inside(self._box)[:, row, column].tolist(), strict=True))
        return Probe(
            row, column, values, template_distances(self._box, self.state.dna, self.settings.world, row, column)
        )

    def frame(self, viewport: PlantViewport) -> PlantFrame:
        # In a room that is nearly square, as in a fork, the maps lie in two rows.
        across, scale = (2, _SMALL_MAP_SCALE) if viewport.width < 1.45 * viewport.height else (4, _MAP_SCALE)
        places, width, height = {"": Bounds(0, 0, COLUMNS, ROWS)}, scale * COLUMNS, scale * ROWS
        for index, name in enumerate(MAPS if viewport.maps else ()):
            row, column = divmod(index, across)
            left = COLUMNS + 2 * _MAP_GAP + column * (width + _MAP_GAP)
            places[name] = Bounds(left, 7 + row * (ROWS / 2 - 1), width, height)
        right = max(place.left + place.width for place in places.values())
        bounds = Bounds(-_MARGIN, -_MARGIN, right + 2 * _MARGIN, ROWS + 2 * _MARGIN)
        camera, image = viewport.camera(bounds), viewport.blank(viewport.palette.window)

        def paint(name: str, part: Image, own: Camera) -> None:
            if not name:
                paint_box(part, self._box, self.settings.world, own, flat=viewport.flat, dark=viewport.palette.dark)
            if name or viewport.overlay:
                paint_map(part, self._box, name or viewport.overlay, own, 1.0 if name else 0.72)

        for name, place in places.items():
            paint_part(image, camera, place, COLUMNS, partial(paint, name))
        probe = self._probe(*viewport.probe) if viewport.probe else None
        facts = tuple(self.state.dna.tolist()), self.settings, self.state.cycle, self.metrics(), viewport.overlay, probe
        return PlantFrame(image, bounds, camera, places, *facts)
