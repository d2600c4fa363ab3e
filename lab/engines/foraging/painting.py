"""The ground with its trails, and the ants on it."""

from collections.abc import Iterator

import numpy as np

from lab.core.arrays import Bytes2, Floats2, Floats3, Image, Ints
from lab.core.colours import Palette
from lab.core.machine.kernels import kernel
from lab.engines.foraging.colony import FOOD_TRAIL, HOME_TRAIL
from lab.engines.foraging.goal import ACROSS, DOWN
from lab.engines.foraging.ground import COLUMNS, OPEN, ROWS
from lab.engines.foraging.modes import CELLS, Colony, Search
from lab.engines.raster import Strokes, mix
from lab.engines.viewport import OPAQUE, Camera, Viewport

# Pixels to a cell from which an ant has a head, a waist and legs.
_DETAILED = 9


@kernel
def _tint(amounts: Floats3, half_bright: float, field: int, home: int, food: int, colours: Image) -> None:
    for row in range(colours.shape[0]):
        for column in range(colours.shape[1]):
            homeward = onward = 0.0
            for near in range(max(row - 1, 0), min(row + 2, colours.shape[0])):
                for beside in range(max(column - 1, 0), min(column + 2, colours.shape[1])):
                    share = 0.5 if near == row and beside == column else 0.0625
                    homeward += share * amounts[near, beside, HOME_TRAIL]
                    onward += share * amounts[near, beside, FOOD_TRAIL]
            under = mix(field, home, int(190 * homeward / (homeward + 1.5 * half_bright)))
            colours[row, column] = mix(under, food, int(230 * onward / (onward + half_bright)))


@kernel
def _magnify(ground: Bytes2, colours: Image, solids: Ints, left: float, top: float, scale: float, image: Image) -> None:
    """Trails are smoothed between cells, and all else is crisp. The camera is in cells."""
    rows, columns = ground.shape
    blended = np.empty(columns + 2, np.int64)
    for row in range(image.shape[0]):
        y = top + (row + 0.5) / scale
        if not 0 <= y < rows:
            continue
        above, share = int(y + 0.5) - 1, int((y + 0.5) % 1 * 256)
        for column in range(columns + 2):
            at = min(max(column - 1, 0), columns - 1)
            blended[column] = mix(int(colours[max(above, 0), at]), int(colours[min(above + 1, rows - 1), at]), share)
        kinds = ground[int(y)]
        for column in range(image.shape[1]):
            x = left + (column + 0.5) / scale
            if 0 <= x < columns:
                fine, kind = int((x + 0.5) * 256), kinds[np.uintp(x)]
                before = np.uintp(fine >> 8)
                smooth = mix(blended[before], blended[before + np.uintp(1)], fine & 255)
                image[row, column] = smooth if kind == OPEN else solids[kind]


def ground_image(viewport: Viewport, camera: Camera, state: Colony | Search, *, trails: bool) -> Image:
    palette, cells = viewport.palette, len(state.ground) / ROWS
    image, colours = viewport.blank(palette.window), np.full(state.ground.shape, OPAQUE | palette.field, np.uint32)
    if trails and isinstance(state, Colony):
        # A busy trail looks the same whatever the colony's size and the evaporation.
        half_bright = max(float(state.amounts.sum()) / 14_000, 1.5)
        _tint(state.amounts, half_bright, palette.field, palette.blue, palette.orange, colours)
    solids = np.array([palette.field, palette.line, palette.green, palette.field]) | OPAQUE
    _magnify(state.ground, colours, solids, camera.left * cells, camera.top * cells, camera.scale / cells, image)
    return image


def ants(viewport: Viewport, camera: Camera, state: Colony) -> Iterator[Strokes]:
    cell, palette, places = camera.scale / CELLS, viewport.palette, camera.to_image(state.places / CELLS)
    x, y = places.T
    shown = np.flatnonzero(
        (state.walked > 0) & (x > -cell) & (x < viewport.width + cell) & (y > -cell) & (y < viewport.height + cell)
    )
    places, ahead, laden = places.take(shown, axis=0), state.headings.take(shown, axis=0) * cell, state.carrying[shown]
    # Ants in a crowd are fainter, or they would hide the trail.
    cells = state.places.take(shown, axis=0).astype(int) @ np.array([1, state.ground.shape[1]])
    opacity = 0.85 / np.maximum(np.bincount(cells)[cells] * 1.1 / viewport.zoom, 1)
    if cell < _DETAILED * viewport.density:
        yield Strokes(places - 0.5 * ahead, places + 0.4 * ahead, palette.text, 0.28 * cell, opacity)
    else:
        aside = ahead[:, ::-1] * (1, -1)
        for forward in (-0.3, 0.0, 0.3):
            leg = 0.36 * aside + forward * ahead
            yield Strokes(places - leg, places + leg, palette.text, 0.05 * cell, opacity)
        for back, front, width in ((-0.45, -0.3, 0.3), (-0.05, 0.1, 0.17), (0.3, 0.32, 0.22)):
            yield Strokes(places + back * ahead, places + front * ahead, palette.text, width * cell, opacity)
    crumbs = (places + 0.58 * ahead).compress(laden, axis=0)
    yield Strokes(crumbs, crumbs, palette.green, 0.4 * cell, opacity[laden])


def _centres(squares: Ints) -> Floats2:
    centres: Floats2 = np.column_stack(np.divmod(squares[squares >= 0], COLUMNS)[::-1]) + 0.5
    return centres


def line(camera: Camera, points: Floats2, colour: int, width: float, opacity: float = 1.0) -> Strokes:
    return Strokes(camera.to_image(points[:-1]), camera.to_image(points[1:]), colour, width, opacity)


def pheromone(palette: Palette, camera: Camera, state: Search) -> Strokes:
    """Measured against all that leaves the nest."""
    unwalked = state.pheromone.min()
    strength = (state.pheromone - unwalked) / ((state.pheromone - unwalked).sum(axis=2).max() or 1.0)
    rows, columns, ways = np.nonzero(strength > 0.01)
    starts = _centres(rows * COLUMNS + columns)
    strength = strength[rows, columns, ways]
    ends: Floats2 = np.add(starts, np.column_stack([ACROSS, DOWN])[ways])
    width = camera.scale * (0.08 + 0.4 * strength)
    return Strokes(camera.to_image(starts), camera.to_image(ends), palette.orange, width, 0.9 * strength**0.5)


def paths(viewport: Viewport, camera: Camera, state: Search) -> Iterator[Strokes]:
    """Side by side, so that agreeing ants show as a cable."""
    for path, offset in zip(state.paths, np.linspace(-0.3, 0.3, len(state.paths)), strict=True):
        yield line(camera, _centres(path) + offset, viewport.palette.text, 0.8 * viewport.density, 0.3)
    yield line(camera, _centres(state.best), viewport.palette.blue, 0.08 * camera.scale)
