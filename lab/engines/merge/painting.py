"""Painting universes at screen resolution."""

import numpy as np

from lab.core.arrays import Floats2, Floats4, Image, Ints, Ints2
from lab.core.kernels import inlined, kernel
from lab.core.threads import spread
from lab.engines.merge.physics import Grids
from lab.engines.raster import mix

# How far a pane's mean colour may swing back and forth from frame to frame, on a scale of 255.
_TOLERATED_SWING = 16.0
_SWING_KEPT = 0.75


@inlined
def _byte(channel: float) -> int:
    return int((channel + 1) / 2 * 255)


@kernel
def _draw(
    start: int, stop: int, image: Image, grids: Floats4, across: int, tiles: Ints2, corner: Floats2, scale: float
) -> None:
    """Each item is a quarter of a pane. A tile is left, top, width and height; `corner` is the cell at its top left."""
    colours = np.empty(grids.shape[3], np.uint32)
    for item in range(start, stop):
        pane, quarter = divmod(item, 4)
        left, top, width, height = tiles[pane, 0], tiles[pane, 1], tiles[pane, 2], tiles[pane, 3]
        columns = np.empty(width, np.uintp)
        for x in range(width):
            columns[x] = min(max(int(corner[pane, 0] + (x + 0.5) / scale), 0), across - 1)
        coloured = -1
        for y in range(height * quarter // 4, height * (quarter + 1) // 4):
            row = min(max(int(corner[pane, 1] + (y + 0.5) / scale), 0), grids.shape[2] - 1)
            if row != coloured:
                red, green, blue = grids[pane, 0, row], grids[pane, 1, row], grids[pane, 2, row]
                for x in range(len(colours)):
                    colours[x] = 0xFF000000 | _byte(red[x]) << 16 | _byte(green[x]) << 8 | _byte(blue[x])
                coloured = row
            line = image[top + y, left : left + width]
            for x in range(width):
                line[x] = colours[columns[x]]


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


def draw(image: Image, grids: Grids, tiles: Ints2, corner: Floats2, scale: float) -> None:
    cost = float(tiles[0, 2] * tiles[0, 3])
    spread(_draw, range(4 * len(tiles)), cost, image, grids.padded, grids.cells.shape[3], tiles, corner, scale)


class Calmer:
    """Many rules flash the whole pane, which can bring on seizures. This shows such panes as a running average."""

    def __init__(self) -> None:
        self._earlier: Image | None = None
        self._tiles = np.empty((0, 4), np.int64)

    def calm(self, image: Image, tiles: Ints2, *, enabled: bool) -> None:
        means = np.empty((len(tiles), 3))
        _mean_colours(image, tiles, means)
        if self._earlier is None or self._earlier.shape != image.shape or not np.array_equal(tiles, self._tiles):
            self._earlier, self._tiles, self._means = image, tiles, means
            self._trend, self._swing = np.zeros_like(means), np.zeros(len(tiles))
            return
        move = means - self._means
        if move.any():
            # Only a move against the recent trend counts, so a pane that drifts one way stays sharp.
            reversal = np.where(move * self._trend < 0, np.abs(move), 0).max(axis=1)
            self._swing = np.maximum(_SWING_KEPT * self._swing, reversal)
            self._trend, self._means = np.where(np.abs(move) > 1, move, self._trend), means
        if enabled:
            shares = 256 * _TOLERATED_SWING / np.maximum(self._swing, _TOLERATED_SWING)
            _blend_with_earlier(image, self._earlier, tiles, shares.astype(np.int64))
        self._earlier = image
