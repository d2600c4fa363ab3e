"""A flock as it looks from the ground at dusk: the more birds in a line of sight, the darker the sky."""

import math
from functools import lru_cache

import numpy as np

from lab.core.arrays import Floats2, Image, Ints, Ints2
from lab.core.colours import blend
from lab.core.machine.kernels import kernel
from lab.core.threads import spread
from lab.engines.flock.painting import Lens, project
from lab.engines.raster import mix
from lab.engines.viewport import OPAQUE

INK = 0x0E0D16
_SKY = 0x6F8FBE, 0xC3B9CC, 0xF7D2A4
# A bird hides this many square units of the sky, and never less than so much of a pixel.
_SILHOUETTE, _LEAST_COVER = 1.5, 0.1
# The haze is counted in squares of this side, in pixels.
_SQUARE = 4
_LEVELS = 1024
# Beer and Lambert: the share of the sky that is hidden, in 256ths, for up to four layers of birds.
_HIDDEN = np.round(250 * (1 - np.exp(-4 * np.arange(_LEVELS) / _LEVELS))).astype(np.int64)


@lru_cache(4)
def sky(height: int) -> Ints:
    """The colour of each row."""
    places = np.linspace(0, 1.999, height).tolist()
    return np.array([OPAQUE | blend(_SKY[int(at)], _SKY[int(at) + 1], at % 1) for at in places])


@kernel
def _count(image: Image, birds: Floats2, lens: Lens, counts: Floats2) -> None:
    """Each bird is shared among four squares. `counts` has a border of one."""
    for bird in range(len(birds)):
        x, y, _ = project(birds, bird, lens, image)
        x, y = x / _SQUARE + 1, y / _SQUARE + 1
        if 0 <= x < counts.shape[1] - 1 and 0 <= y < counts.shape[0] - 1:
            row, column = math.floor(y), math.floor(x)
            for line, share in ((row, row + 1 - y), (row + 1, y - row)):
                counts[line, column] += share * (column + 1 - x)
                counts[line, column + 1] += share * (x - column)


@kernel
def _darken(start: int, stop: int, image: Image, rows: Ints, levels: Ints2) -> None:
    """`levels` are blended between the squares."""
    for row in range(start, stop):
        above, below, down = levels[row // _SQUARE + 1], levels[row // _SQUARE + 2], row % _SQUARE
        image[row] = rows[row]
        for square in range(1, levels.shape[1] - 1):
            left = above[square] * (_SQUARE - down) + below[square] * down
            right = above[square + 1] * (_SQUARE - down) + below[square + 1] * down
            if left + right:
                first = (square - 1) * _SQUARE
                for across in range(min(_SQUARE, image.shape[1] - first)):
                    level = (left * (_SQUARE - across) + right * across) // _SQUARE**2
                    image[row, first + across] = mix(rows[row], INK, _HIDDEN[level])


def shaded_sky(width: int, height: int, birds: Floats2, lens: Lens) -> Image:
    image = np.empty((height, width), np.uint32)
    counts = np.zeros((height // _SQUARE + 3, width // _SQUARE + 3))
    # From close by each bird is seen for itself, and casts no haze.
    if lens.scale < _SQUARE / 2:
        _count(image, birds, lens, counts)
    counts[1:-1] = (counts[:-2] + counts[2:]) / 4 + counts[1:-1] / 2
    counts[:, 1:-1] = (counts[:, :-2] + counts[:, 2:]) / 4 + counts[:, 1:-1] / 2
    layers = max(_SILHOUETTE * lens.scale**2, _LEAST_COVER) / _SQUARE**2
    levels = np.minimum(counts * (layers * _LEVELS / 4), _LEVELS - 1).astype(np.int64)
    spread(_darken, range(height), width, image, sky(height), levels)
    return image
