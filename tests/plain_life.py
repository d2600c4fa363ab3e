"""Life done the slow and obvious way, on dictionaries from (x, y) to a state."""

from collections import defaultdict

import numpy as np

from lab.engines.driving import slices_of
from lab.formats.life.cells import Runs, Tiling
from lab.formats.life.rules import RING


def evolved(cells, rule, generations):
    grid = rule.grid

    def on_grid(at, side):
        if not side or 0 <= at + side // 2 < side:
            return at
        return (at + side // 2) % side - side // 2 if grid.wraps else None

    for _ in range(generations):
        rings = defaultdict(int, dict.fromkeys(cells, 0))
        for x, y in (place for place, state in cells.items() if state == 1):
            for bit, (dx, dy) in enumerate(RING):
                rings[on_grid(x - dx, grid.width), on_grid(y - dy, grid.height)] |= 1 << bit
        following = {}
        for place, ring in rings.items():
            state = cells.get(place, 0)
            lives = state < 2 and ring in (rule.survival if state else rule.birth)
            following[place] = 1 if lives else (state + 1) % rule.states if state else 0
        cells = {place: state for place, state in following.items() if state and None not in place}
    return cells


def as_tiling(cells):
    x, y, state = np.array([(*place, state) for place, state in cells.items()], np.int64).reshape(-1, 3).T
    return Tiling.of_runs([Runs(x, y, np.ones_like(x), state)])


def as_cells(tiling):
    cells = {}
    for (column, row), tile in zip(tiling.places.tolist(), tiling.tiles, strict=True):
        states = sum((plane[:, None] >> np.arange(32) & 1) << bit for bit, plane in enumerate(tile))
        cells |= {(32 * column + int(x), 32 * row + int(y)): int(states[y, x]) for y, x in np.argwhere(states)}
    return cells


def cells_of(engine):
    return as_cells(engine.world.tiling())


def leapt(engine, generations):
    goal = engine.steps + generations
    while engine.steps < goal:
        list(slices_of(engine, goal - engine.steps))
    return engine
