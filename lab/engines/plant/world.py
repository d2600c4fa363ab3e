"""The box that a plant grows in: its light, its water and its rocks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.streams import generator

ROWS, COLUMNS, HORIZON, SEED_COLUMN = 100, 50, 67, 25
# Grids are flat, with a rim of two empty cells. The rim on the left of a row is also that on the right of the last.
WIDE, CELLS = COLUMNS + 2, (ROWS + 5) * (COLUMNS + 2)
PHYSICS = {"author": "The author's program", "living": "As the book intends"}
SHADES = {"none": "None", "half": "Over the left half", "gap": "A canopy with a gap", "low": "Undergrowth"}
GOALS = {"greenest": "Greenest", "tallest": "Tallest", "thrifty": "Most leaf per root"}
MAX_ROCKS = 30
_SHADED, _BEHIND_ROCK = 0.2, 0.3


class World(NamedTuple):
    physics: str = "author"
    shade: str = "none"
    sunlight: float = 1.0
    water: float = 1.0
    rocks: int = 0


class Ground(NamedTuple):
    """A world for kernels. `sun` and `water` reach each cell of an empty box. `free` has a bit for each cell that is
    no rock, by row. Its rows and bits count from 1."""

    sun: Floats
    water: Floats
    free: Ints
    living: bool


def inside(grids: Floats | Floats2) -> Floats2:
    """Flat grids as [row][column], without the rim."""
    return grids.reshape(*grids.shape[:-1], -1, WIDE)[..., 2 : ROWS + 2, 2:]


@lru_cache(maxsize=MAX_ROCKS + 1)
def boulders(count: int) -> Floats2:
    """Column, row, half width and half height. They are the same for every seed, so a DNA always grows one plant."""
    drawn = generator(9).uniform((1, HORIZON + 3, 2.2, 1.3), (COLUMNS - 1, ROWS - 6, 5.0, 2.6), (MAX_ROCKS, 4))
    drawn[0] = SEED_COLUMN + 1.5, HORIZON + 7, 6.0, 2.4
    drawn[:, 1] = np.maximum(drawn[:, 1], HORIZON + 2 + drawn[:, 3])
    return drawn[:count]


def _light(world: World) -> Floats2:
    row, column = np.indices((ROWS, COLUMNS))
    height, light = np.maximum(HORIZON - 1 - row, 0), np.full((ROWS, COLUMNS), world.sunlight)
    if world.physics == "living" or world.shade == "low":  # other plants dim the ground, so height pays
        light *= np.minimum(0.36 + 0.64 * (height / 42) ** 2, 1)
    if world.shade == "half":
        light[column < SEED_COLUMN - 1] *= _SHADED
    if world.shade == "gap":
        light[abs(column - SEED_COLUMN) > 7] *= _SHADED
    return light


@lru_cache(maxsize=16)
def ground(world: World) -> Ground:
    (row, column), rock = np.indices((ROWS, COLUMNS)) + 0.5, np.zeros((ROWS, COLUMNS), bool)
    for x, y, across, down in boulders(world.rocks):
        rock |= ((column - x) / across) ** 2 + ((row - y) / down) ** 2 < 1
    sun, water, free = np.zeros(CELLS), np.zeros(CELLS), np.zeros(ROWS + 2, np.int64)
    inside(sun)[:] = _light(world)
    # Water rises from below, so a rock leaves a dry patch above it.
    behind = np.logical_or.reduce([np.roll(rock, -up, axis=0) & (row < ROWS - up) for up in range(1, 5)])
    inside(water)[:] = np.where(rock, 0, np.where(behind, _BEHIND_ROCK, 1) * world.water)
    free[1:-1] = ~rock @ (2 << np.arange(COLUMNS))
    return Ground(sun, water, free, world.physics == "living")
