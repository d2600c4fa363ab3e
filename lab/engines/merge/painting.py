"""Painting universes at screen resolution."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes4, Floats2, Floats4, Image, Ints, Ints2
from lab.core.machine.kernels import inlined, kernel
from lab.core.threads import spread
from lab.engines.fields.shading import Window, shade
from lab.engines.merge.families import lenia
from lab.engines.merge.family import Grids, Rule
from lab.engines.merge.palettes import OWN_COLOURS, colour_table, field_table
from lab.engines.merge.smooth import Fields
from lab.engines.merge.trials import start_trial
from lab.engines.raster import mix
from lab.engines.viewport import Viewport

# How far a pane's mean colour may swing back and forth from frame to frame, on a scale of 255.
_TOLERATED_SWING = 16.0
_SWING_KEPT = 0.75


class Style(NamedTuple):
    """`colours` is a palette's name, or the user's own colours. Only smooth fields have `relief`."""

    colours: str = OWN_COLOURS
    relief: bool = False


_USUAL_STYLE = Style()


@dataclass(frozen=True)
class CellViewport(Viewport):
    style: Style = _USUAL_STYLE
    calm: bool = True

    @property
    def memory(self) -> int:
        return 10 if self.calm and self.moving else 0


class Tiling(NamedTuple):
    """A tile is left, top, width and height. `corner` is the cell at its top left, and `across` the cells in a row."""

    tiles: Ints2
    corner_x: float
    corner_y: float
    scale: float
    across: int


@inlined
def _byte(channel: float) -> int:
    """By way of 32 bits, as AVX2 cannot turn several floats into wider integers at once."""
    return int(np.int32((channel + 1) / 2 * 255)) if isinstance(channel, float) else int(np.int64(channel))


@inlined
def _draw_quarter(item: int, image: Image, grids: Floats4 | Bytes4, tiling: Tiling, table: Image) -> None:
    pane, quarter = divmod(item, 4)
    left, top, width, height = (
        tiling.tiles[pane, 0],
        tiling.tiles[pane, 1],
        tiling.tiles[pane, 2],
        tiling.tiles[pane, 3],
    )
    colours, columns = np.empty(grids.shape[3], np.uint32), np.empty(width, np.uintp)
    for x in range(width):
        columns[x] = min(max(int(tiling.corner_x + (x + 0.5) / tiling.scale), 0), tiling.across - 1)
    coloured = -1
    for y in range(height * quarter // 4, height * (quarter + 1) // 4):
        row = min(max(int(tiling.corner_y + (y + 0.5) / tiling.scale), 0), grids.shape[2] - 1)
        if row != coloured:
            red, green, blue = grids[pane, 0, row], grids[pane, 1, row], grids[pane, 2, row]
            for x in range(len(colours)):
                colours[x] = 0xFF000000 | _byte(red[x]) << 16 | _byte(green[x]) << 8 | _byte(blue[x])
            coloured = row
        line = image[top + y, left : left + width]
        for x in range(width):
            line[x] = colours[columns[x]]
        for x in range(width if len(table) else 0):
            line[x] = table[line[x] >> 18 & 63, line[x] >> 4 & 0xFC0 | line[x] >> 2 & 63]


@kernel
def _draw_floats(start: int, stop: int, image: Image, grids: Floats4, tiling: Tiling, table: Image) -> None:
    for item in range(start, stop):
        _draw_quarter(item, image, grids, tiling, table)


@kernel
def _draw_bytes(start: int, stop: int, image: Image, grids: Bytes4, tiling: Tiling, table: Image) -> None:
    for item in range(start, stop):
        _draw_quarter(item, image, grids, tiling, table)


@kernel
def _mean_colours(image: Image, tiles: Ints2, means: Floats2) -> None:
    for pane in range(len(tiles)):
        left, top, width, height = tiles[pane, 0], tiles[pane, 1], tiles[pane, 2], tiles[pane, 3]
        red = green = blue = count = 0
        for y in range(top, top + height, 5):
            for x in range(left, left + width, 5):
                pixel = int(np.int64(image[y, x]))
                red, green, blue, count = (
                    red + (pixel >> 16 & 255),
                    green + (pixel >> 8 & 255),
                    blue + (pixel & 255),
                    count + 1,
                )
        means[pane, 0], means[pane, 1], means[pane, 2] = (
            red / max(count, 1),
            green / max(count, 1),
            blue / max(count, 1),
        )


@kernel
def _blend_with_earlier(image: Image, earlier: Image, tiles: Ints2, shares: Ints) -> None:
    for pane in np.flatnonzero(shares < 256):
        left, top, width, height = tiles[pane, 0], tiles[pane, 1], tiles[pane, 2], tiles[pane, 3]
        for y in range(top, top + height):
            new, old = image[y, left : left + width], earlier[y, left : left + width]
            for x in range(width):
                new[x] = mix(int(np.int64(old[x])), int(np.int64(new[x])), shares[pane])


def _draw_fields(image: Image, fields: Fields, genes: Floats2, windows: list[Window], style: Style) -> None:
    relief = fields.family.relief if style.relief else 0.0

    def draw_panes(start: int, stop: int) -> None:
        for pane in range(start, stop):
            window = windows[pane]
            table = field_table(style.colours, int(genes[pane, -1]))
            shades = fields.shades(pane, genes[pane], as_drawn=True)
            spread(shade, range(window.height), 2.0 * window.width, image, shades, window, table, relief)

    spread(draw_panes, range(len(windows)), 3.0 * windows[0].width * windows[0].height)


def draw(
    image: Image,
    grids: Grids,
    genes: Floats2,
    tiles: Ints2,
    scale: float,
    style: Style,
    corner: tuple[float, float] = (0.0, 0.0),
) -> None:
    """`corner` is the place in each grid of its tile's top left. Smooth fields go on round the torus."""
    place = float(corner[0]), float(corner[1]), float(scale)
    if isinstance(grids, Fields):
        _draw_fields(image, grids, genes, [Window._make((*tile, *place)) for tile in tiles.tolist()], style)
        return
    work = _draw_bytes if grids.padded.dtype == np.uint8 else _draw_floats
    tiling = Tiling(tiles, *place, grids.cells.shape[3])
    cost = float(tiles[0, 2] * tiles[0, 3])
    spread(work, range(4 * len(tiles)), cost, image, grids.padded, tiling, colour_table(style.colours))


def dissolve(image: Image, other: Image, share: float) -> None:
    """Turn an image that share of the way into another."""
    whole = np.array([[0, 0, *image.shape[::-1]]])
    _blend_with_earlier(image, other, whole, np.array([round(256 * (1 - share))]))


@lru_cache(maxsize=600)
def portrait(rule: Rule, style: Style, side: int = 96, cells: int = 0) -> Image:
    """A still of a rule, by default on a grid as small as suits it. Callers share it, and must not change it."""
    cells = cells or rule.family.trial_side
    grids = start_trial([rule], cells, cells)
    grids.run(rule.genes[None], rule.family.ripe)
    image = np.empty((side, side), np.uint32)
    draw(image, grids, rule.genes[None], np.array([[0, 0, side, side]]), side / cells, style)
    return image


def likeness(creature: Rule, style: Style, side: int) -> Image:
    """Of a Lenia creature's body, as it is given."""
    cells = max(creature.cells.shape) + 8
    grids = start_trial([lenia.FAMILY.alone(creature)], cells, cells)
    image = np.empty((side, side), np.uint32)
    draw(image, grids, creature.genes[None], np.array([[0, 0, side, side]]), side / cells, style)
    return image


class Calmer:
    """Many rules flash the whole pane, which can bring on seizures. This shows such panes as a running average."""

    def __init__(self) -> None:
        self._earlier: Image | None = None
        self._tiles = np.empty((0, 4), np.int64)

    def calm(self, image: Image, tiles: Ints2, *, enabled: bool) -> None:
        means = np.empty((len(tiles), 3))
        _mean_colours(image, tiles, means)
        if self._earlier is None or self._earlier.shape != image.shape or not np.array_equal(tiles, self._tiles):
            self._earlier = image
            self._tiles = tiles
            self._means = means
            self._trend = np.zeros_like(means)
            self._swing = np.zeros(len(tiles))
            return
        move = means - self._means
        if move.any():
            # Only a move against the recent trend counts, so a pane that drifts one way stays sharp.
            reversal = np.where(move * self._trend < 0, np.abs(move), 0).max(axis=1)
            self._swing = np.maximum(_SWING_KEPT * self._swing, reversal)
            self._trend = np.where(np.abs(move) > 1, move, self._trend)
            self._means = means
        if enabled:
            shares = 256 * _TOLERATED_SWING / np.maximum(self._swing, _TOLERATED_SWING)
            _blend_with_earlier(image, self._earlier, tiles, shares.astype(np.int64))
        self._earlier = image
