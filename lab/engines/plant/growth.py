"""Growing plants from their DNA, and scoring them."""

from collections.abc import Generator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import inlined, kernel, lean
from lab.core.state import within
from lab.core.threads import sliced
from lab.engines.plant.cycle import LAST_AIR, Plant, Span, authors_cycle, cell, distances, first, span_of
from lab.engines.plant.living import living_cycle
from lab.engines.plant.world import CELLS, COLUMNS, HORIZON, ROWS, SEED_COLUMN, WIDE, Ground, World, ground

GRIDS = ("leaf", "energy", "food", "sun", "water")
# Counted on top of a plant's own, or a sprout with one root would have the most leaf per root.
_EXTRA_ROOTS = 25
NANOSECONDS_A_CYCLE = 15_000


class Measures(NamedTuple):
    """Of one plant, or as arrays of many."""

    cells: float
    roots: float
    height: float
    greenest: float
    tallest: float
    thrifty: float


@inlined
def _plant(box: Floats2) -> Plant:
    rows = np.zeros((4, ROWS + 2), np.int64)
    return Plant(box[0], box[1], box[2], box[3], box[4], rows[0], rows[1], rows[2], np.zeros(64), np.zeros(64), rows[3])


@inlined
def _random_trees(box: Floats2) -> Plant:
    plant = _plant(box)
    for row in range(1, ROWS + 1):
        for column in range(1, COLUMNS + 1):
            plant.alive[row] |= int(plant.energy[cell(row, column)] > 0) << column
    return plant


@lean
def _sow(plant: Plant) -> None:
    for row in range(ROWS + 2):
        bits, plant.alive[row], plant.open[row] = plant.alive[row], 0, 0
        while bits:
            at, bits = cell(row, first(bits)), bits & bits - 1
            plant.leaf[at] = plant.energy[at] = plant.food[at] = 0.0
    for part in range(3):
        row = LAST_AIR - 1 + part
        at, plant.alive[row] = cell(row, SEED_COLUMN + 1), 2 << SEED_COLUMN
        plant.leaf[at], plant.energy[at], plant.food[at] = 1 - part / 2, 1.0, 1.0


@lean
def _live(plant: Plant, dna: Floats, world: Ground, cycles: int, to_show: bool) -> tuple[float, float]:
    """A plant `to_show` gets the last cycle's light and water in every cell, and not only where they matter."""
    span, totals = Span(1, ROWS + 1, 1, WIDE - 1), (0.0, 0.0)
    for cycle in range(cycles):
        is_shown = to_show and cycle == cycles - 1
        span = Span(1, ROWS + 1, 1, WIDE - 1) if is_shown else span_of(plant.alive, span.top, span.bottom)
        totals = living_cycle(plant, dna, world, span) if world.living else authors_cycle(plant, dna, world, span)
    return totals


@lean
def _measure(plant: Plant, found: Floats) -> None:
    cells, roots, height, green = 0, 0, 0, 0.0
    for row in range(1, ROWS + 1):
        bits = plant.alive[row]
        while bits:
            at, bits = cell(row, first(bits)), bits & bits - 1
            cells, roots, height = cells + 1, roots + (row > LAST_AIR), max(height, LAST_AIR + 1 - row)
            green += 0.5 if row > LAST_AIR else plant.leaf[at]
    found[0], found[1], found[2], found[3] = cells, roots, height, green / (ROWS * COLUMNS)
    # Greenness, always under one cell's worth, decides between plants of one height.
    found[4], found[5] = (height + found[3]) / HORIZON, (green - roots / 2) / (roots + _EXTRA_ROOTS)


@kernel
def _tend(start: int, stop: int, dnas: Floats2, world: Ground, cycles: int, box: Floats2, found: Floats2) -> None:
    """With a `box`, its plant grows on, or from the seed if `start` is -1. `found` gets measures, then two totals."""
    to_show = len(box) > 0
    plant = _random_trees(box) if to_show else _plant(np.zeros((len(GRIDS), CELLS)))
    for index in range(max(start, 0), stop):
        if start < 0 or not to_show:
            _sow(plant)
        found[index, 6], found[index, 7] = _live(plant, dnas[index], world, cycles, to_show)
        _measure(plant, found[index])


@kernel
def _distances(box: Floats2, dna: Floats, row: int, column: int, living: bool) -> tuple[float, float, float]:
    return distances(_plant(box), dna, row + 1, column + 1, living)


def is_possible(box: Floats2) -> bool:
    return within(box, 0, 1e6) and within(box[0], 0, 1)


def template_distances(box: Floats2, dna: Floats, world: World, row: int, column: int) -> list[float]:
    """Of a cell as it now is: to wood, to staying a leaf, and to the nearer template for growth."""
    return [square**0.5 for square in _distances(box, dna, row, column, world.physics == "living")]


class Specimen(NamedTuple):
    """`box` has the five flat `GRIDS`. The totals are the roots' nourishment and the leafiness in the last cycle."""

    box: Floats2
    measures: Measures
    totals: tuple[float, float]


def grow(dna: Floats, world: World, cycles: int, box: Floats2 | None = None) -> Specimen:
    """From the seed, or on from a box, which is left as it is."""
    own, found = np.zeros((len(GRIDS), CELLS)) if box is None else box.copy(), np.empty((1, 8))
    _tend(-1 if box is None else 0, 1, dna[None], ground(world), cycles, own, found)
    *measures, roots, leaves = found[0].tolist()
    return Specimen(own, Measures(*measures), (roots, leaves))


@lru_cache(maxsize=64)
def grown(dna: tuple[float, ...], world: World, cycles: int) -> Specimen:
    """Callers share it, and must not change it."""
    return grow(np.array(dna), world, cycles)


def measure_all(dnas: Floats2, world: World, cycles: int) -> Generator[None, None, Floats2]:
    """A row of `Measures` for each."""
    found, no_box = np.empty((len(dnas), 8)), np.empty((0, CELLS))
    yield from sliced(_tend, len(dnas), cycles * NANOSECONDS_A_CYCLE, dnas, ground(world), cycles, no_box, found)
    return found[:, : len(Measures._fields)]


def scores(measures: Floats2, goal: str) -> Floats:
    return measures[:, Measures._fields.index(goal)]
