"""The ground with its trails, and the ants on it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes2, Floats, Floats2, Floats3, Image, Ints
from lab.core.colours import Palette, blend
from lab.core.machine.kernels import kernel
from lab.engines.foraging.colony import FOOD_TRAIL, HOME_TRAIL
from lab.engines.foraging.goal import ACROSS, DOWN
from lab.engines.foraging.ground import COLUMNS, OPEN, ROWS, WALL
from lab.engines.foraging.modes import CELLS, Colony, Search
from lab.engines.raster import Strokes, mix
from lab.engines.viewport import OPAQUE, Camera, Viewport

# An ant is drawn at least so many points long, and has legs from so many pixels on.
_LEAST_LENGTH, _LEGGED_LENGTH = 11, 10
# In a crowd, about so many ants that go one way are drawn in a square whose side is an ant's length.
_ROOM = 0.16
_GOLDEN = 0.6180339887


class Scent(NamedTuple):
    """One of a colony's two trails, with its colour, and its opacity where it is strongest."""

    amounts: Floats3
    trail: int
    colour: int
    opacity: float


def colony_colours(palette: Palette) -> tuple[int, int]:
    """Of two rivals."""
    return palette.orange, palette.violet


def ant_colours(palette: Palette, colonies: int) -> list[int]:
    return [palette.text] if colonies == 1 else [blend(palette.text, ink, 0.45) for ink in colony_colours(palette)]


def trail_colour(palette: Palette, colonies: int, colony: int, trail: int) -> int:
    if colonies > 1:
        return colony_colours(palette)[colony]
    return palette.blue if trail == HOME_TRAIL else palette.orange


def scents(palette: Palette, colonies: list[Colony], watched: tuple[int, bool] | None) -> list[Scent]:
    """For a watched ant, given by its colony and whether it carries food, only the trail that it follows."""
    opacities = {HOME_TRAIL: 0.45 if len(colonies) == 1 else 0.25, FOOD_TRAIL: 0.55}
    shown = [(number, trail, opacities[trail]) for number in range(len(colonies)) for trail in opacities]
    if watched:
        shown = [(watched[0], HOME_TRAIL if watched[1] else FOOD_TRAIL, 0.85)]
    return [
        Scent(colonies[number].amounts, trail, trail_colour(palette, len(colonies), number, trail), opacity)
        for number, trail, opacity in shown
    ]


@kernel
def _tint(scent: Scent, half_bright: float, colours: Image) -> None:
    for row in range(colours.shape[0]):
        for column in range(colours.shape[1]):
            amount = 0.0
            for near in range(max(row - 1, 0), min(row + 2, colours.shape[0])):
                for beside in range(max(column - 1, 0), min(column + 2, colours.shape[1])):
                    share = 0.5 if near == row and beside == column else 0.0625
                    amount += share * scent.amounts[near, beside, scent.trail]
            strength = int(256 * scent.opacity * amount / (amount + half_bright))
            colours[row, column] = mix(int(colours[row, column]), scent.colour, strength)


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


def ground_image(viewport: Viewport, camera: Camera, ground: Bytes2, trails: list[Scent]) -> Image:
    palette, cells = viewport.palette, len(ground) / ROWS
    image, colours = viewport.blank(palette.window), np.full(ground.shape, OPAQUE | palette.field, np.uint32)
    for scent in trails:
        # A busy trail looks the same whatever the colony's size and the evaporation.
        _tint(scent, max(float(scent.amounts.sum()) / 14_000, 1.5), colours)
    solids = np.array([palette.field, palette.line, palette.green, palette.field]) | OPAQUE
    _magnify(ground, colours, solids, camera.left * cells, camera.top * cells, camera.scale / cells, image)
    return image


def ant_length(density: float, camera: Camera) -> float:
    """In pixels. In a small picture, ants are smaller too."""
    cell = camera.scale / CELLS
    return max(1.2 * cell, min(_LEAST_LENGTH * density, 3.5 * cell))


def in_streams(state: Colony, length: float) -> tuple[Ints, Floats2, Floats]:
    """The ants to draw at a length in cells, with their places and opacities.

    Hundreds can stand on one spot. There only a few are drawn, always the same ones, and they keep to their right.
    """
    out = np.flatnonzero(state.walked > 0)
    places, side = state.places.take(out, axis=0), 2 * length
    shape = int(state.ground.shape[0] / side) + 1, int(state.ground.shape[1] / side) + 1, 2
    columns, rows = (places / side).astype(np.int64).T
    squares = (rows * shape[1] + columns) * 2 + state.carrying[out]
    counts = np.bincount(squares, minlength=math.prod(shape)).reshape(shape).astype(float)
    counts[1:-1] = (counts[:-2] + counts[1:-1] + counts[2:]) / 3
    counts[:, 1:-1] = (counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]) / 3
    crowding = counts.ravel()[squares] / (4 * _ROOM)
    opacities = np.clip(5 * (1.2 - out * _GOLDEN % 1 * crowding), 0, 1)
    kept = np.flatnonzero(opacities)
    out, places = out[kept], places[kept]
    lanes = np.clip(crowding[kept] - 1, 0, 1) * length * (0.3 + 0.45 * (out * math.sqrt(2) % 1))
    aside = places + state.headings[out, ::-1] * (-1, 1) * lanes[:, None]
    columns, rows = np.clip(aside, 0, np.array(state.ground.shape[::-1]) - 1).astype(np.int64).T
    return out, np.where((state.ground[rows, columns] == WALL)[:, None], places, aside), opacities[kept]


def ants(viewport: Viewport, camera: Camera, state: Colony, ink: int, opacity: float) -> Iterator[Strokes]:
    length = ant_length(viewport.density, camera)
    shown, places, opacities = in_streams(state, length * CELLS / camera.scale)
    places, ahead, laden = camera.to_image(places / CELLS), state.headings[shown] * length, state.carrying[shown]
    opacities *= opacity
    if length >= _LEGGED_LENGTH:
        aside = ahead[:, ::-1] * (1, -1)
        for forward in (-0.22, 0.0, 0.22):
            leg = 0.28 * aside + forward * ahead
            yield Strokes(places - leg, places + leg, ink, 0.04 * length, 0.6 * opacities)
    for back, front, width in ((-0.36, -0.24, 0.28), (-0.05, 0.1, 0.14), (0.27, 0.29, 0.2)):
        yield Strokes(places + back * ahead, places + front * ahead, ink, width * length, opacities)
    crumbs = (places + 0.5 * ahead).compress(laden, axis=0)
    yield Strokes(crumbs, crumbs, viewport.palette.green, 0.36 * length, opacities[laden])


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
