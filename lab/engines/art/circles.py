"""A picture painted with circles. One parent has one child at a time, which replaces it unless it is worse.

A child differs in one circle, so only the pixels near that are drawn and compared.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from lab.core.arrays import Bytes2, Bytes3, Floats2, Image, Ints
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.state import within
from lab.core.streams import below, derive, generator, normal, uniform
from lab.engines.art.medium import Medium
from lab.engines.art.settings import MosaicSettings
from lab.engines.panels import Painter
from lab.engines.raster import blend, clipped, mix
from lab.engines.viewport import Camera
from lab.formats.photos import as_words, scaled

X, Y, RADIUS, COLOUR = range(4)
# The picture is compared at this many pixels on its longer side, which is also the circles' unit.
SIDE, MAX_EXPORT = 192, 8192
_LEAST_RADIUS, _MOST_RADIUS, _CHILDREN, _SLICE = 0.8, SIDE / 4, 800, 400
# Left, top, right and bottom, the last two one past the end.
Region = tuple[int, int, int, int]


class Easel(NamedTuple):
    """`nearest` is each pixel's place in the `palette`. `share` is the opacity, in 256ths."""

    target: Image
    nearest: Bytes2
    palette: Ints
    paper: int
    share: int


@dataclass
class CircleState:
    """`circles` has a row each for x, y, radius and colour, and a column for each circle."""

    circles: Floats2
    score: float
    evaluations: int


@subroutine
def _redraw(image: Image, circles: Floats2, easel: Easel, region: Region) -> None:
    left, top, right, bottom = region
    image[top:bottom, left:right] = easel.paper
    middle_x, middle_y, wide, tall = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
    for index in range(circles.shape[1]):
        x, y, radius = circles[X, index], circles[Y, index], circles[RADIUS, index]
        if max(abs(x - middle_x) - wide, abs(y - middle_y) - tall) > radius:
            continue
        colour = easel.palette[int(circles[COLOUR, index])]
        for row in range(max(top, math.ceil(y - radius - 0.5)), min(bottom, math.floor(y + radius + 0.5))):
            half = math.sqrt(max(radius * radius - (row + 0.5 - y) ** 2, 0.0))
            line = image[row, max(left, math.ceil(x - half - 0.5)) : max(min(right, math.floor(x + half + 0.5)), 0)]
            for column in range(len(line)):
                line[column] = mix(int(np.int64(line[column])), colour, easel.share)


@subroutine
def _error(image: Image, target: Image, region: Region) -> int:
    total = 0
    for row in range(region[1], region[3]):
        ours, theirs = image[row, region[0] : region[2]], target[row, region[0] : region[2]]
        for column in range(len(ours)):
            one, other = np.int64(ours[column]), np.int64(theirs[column])
            red, green = (one >> 16 & 255) - (other >> 16 & 255), (one >> 8 & 255) - (other >> 8 & 255)
            blue = (one & 255) - (other & 255)
            total += int(red * red + green * green + blue * blue)
    return total


@lean
def _region(circles: Floats2, index: int, image: Image) -> Region:
    x, y, radius, (height, width) = circles[X, index], circles[Y, index], circles[RADIUS, index], image.shape
    return (
        max(int(x - radius), 0),
        max(int(y - radius), 0),
        min(int(x + radius + 1), width),
        min(int(y + radius + 1), height),
    )


@lean
def _mutate(circles: Floats2, index: int, easel: Easel, reach: float, key: int) -> None:
    x, y, radius, kind = circles[X, index], circles[Y, index], circles[RADIUS, index], uniform(key, 1)
    height, width = easel.target.shape
    if kind < 0.45:
        x, y = x + reach * radius * normal(key, 2), y + reach * radius * normal(key, 3)
        radius *= math.exp(0.6 * reach * normal(key, 4))
    elif kind < 0.8:
        x, y, radius = width * uniform(key, 2), height * uniform(key, 3), _LEAST_RADIUS * 14 ** uniform(key, 4)
    circles[X, index], circles[Y, index] = min(max(x, 0), width - 1e-6), min(max(y, 0), height - 1e-6)
    circles[RADIUS, index] = min(max(radius, _LEAST_RADIUS), _MOST_RADIUS)
    if kind >= 0.9:
        circles[COLOUR, index] = below(key, 5, len(easel.palette))
    elif kind >= 0.45:
        circles[COLOUR, index] = easel.nearest[int(circles[Y, index]), int(circles[X, index])]


@kernel
def _evolve(circles: Floats2, easel: Easel, reach: float, key: int, start: int, stop: int) -> int:
    """Changes the circles. Returns their summed squared error, as kept up child by child."""
    drawn, trial = np.empty_like(easel.target), np.empty_like(easel.target)
    whole = 0, 0, drawn.shape[1], drawn.shape[0]
    _redraw(drawn, circles, easel, whole)
    error = _error(drawn, easel.target, whole)
    for child in range(start, stop):
        own = derive(key, child)
        index = below(own, 0, circles.shape[1])
        before = circles[X, index], circles[Y, index], circles[RADIUS, index], circles[COLOUR, index]
        old = _region(circles, index, drawn)
        _mutate(circles, index, easel, reach, own)
        new, change = _region(circles, index, drawn), 0
        if max(old[0], new[0]) < min(old[2], new[2]) and max(old[1], new[1]) < min(old[3], new[3]):
            old, new = (
                (min(old[0], new[0]), min(old[1], new[1]), max(old[2], new[2]), max(old[3], new[3])),
                (0, 0, 0, 0),
            )
        for region in (old, new):
            if region[2]:
                _redraw(trial, circles, easel, region)
                change += _error(trial, easel.target, region) - _error(drawn, easel.target, region)
        if change > 0:
            circles[X, index], circles[Y, index], circles[RADIUS, index], circles[COLOUR, index] = before
            continue
        error += change
        for left, top, right, bottom in (old, new):
            for row in range(top, bottom):
                for column in range(left, right):
                    drawn[row, column] = trial[row, column]
    return error


@kernel
def _draw(image: Image, circles: Floats2, easel: Easel, camera: Camera) -> None:
    """With smooth edges, at any size."""
    image[:] = easel.paper
    for index in range(circles.shape[1]):
        x, y = (circles[X, index] - camera.left) * camera.scale, (circles[Y, index] - camera.top) * camera.scale
        radius, colour = circles[RADIUS, index] * camera.scale + 0.5, easel.palette[int(circles[COLOUR, index])]
        for row in clipped(y - radius, y + radius, 0, image.shape[0]):
            rise = (row + 0.5 - y) ** 2
            half = math.sqrt(max(radius * radius - rise, 0.0))
            for column in clipped(x - half, x + half, 0, image.shape[1]):
                cover = min(max(radius - math.sqrt(rise + (column + 0.5 - x) ** 2), 0.0), 1.0)
                blend(image, row, column, colour, cover * easel.share / 256)


class Circles(Medium[CircleState]):
    def __init__(self, picture: Bytes3, longest: int, settings: MosaicSettings) -> None:
        size = scaled((picture.shape[1], picture.shape[0]), SIDE)
        self.shape = (size[0] / SIDE, size[1] / SIDE)
        self.full_size = min(max(longest, 2048), MAX_EXPORT)
        target = PIL.Image.fromarray(picture).resize(size, PIL.Image.Resampling.BOX)
        indexed, pixels = (
            target.quantize(settings.colours, PIL.Image.Quantize.MAXCOVERAGE, kmeans=300),
            np.asarray(target),
        )
        palette = as_words(np.array(indexed.getpalette(), np.uint8).reshape(1, -1, 3))[0].astype(np.int64)
        paper = int(as_words(pixels.mean(axis=(0, 1), keepdims=True).astype(np.uint8))[0, 0])
        self.easel = Easel(as_words(pixels), np.array(indexed), palette, paper, round(256 * settings.opacity))

    def _tried(self, circles: Floats2, reach: float, key: int, start: int, stop: int) -> float:
        return _evolve(circles, self.easel, reach, key, start, stop) / (3 * self.easel.target.size)

    def begin(self, settings: MosaicSettings, seed: int) -> CircleState:
        rng, count, (height, width) = generator(seed), settings.circles, self.easel.target.shape
        radii = (np.geomspace(1.3, 0.3, count) * math.sqrt(width * height / count)).clip(_LEAST_RADIUS, _MOST_RADIUS)
        colours = rng.integers(len(self.easel.palette), size=count)
        circles = np.array([rng.uniform(0, width, count), rng.uniform(0, height, count), radii, colours])
        return CircleState(circles, self._tried(circles, 0.0, 0, 0, 0), 1)

    def advance(self, state: CircleState, settings: MosaicSettings, key: int) -> Generator[None, None, CircleState]:
        circles, score = state.circles.copy(), state.score
        for start in range(0, _CHILDREN, _SLICE):
            score = self._tried(circles, settings.reach, key, start, start + _SLICE)
            yield
        return CircleState(circles, score, state.evaluations + _CHILDREN)

    def is_sound(self, state: CircleState) -> bool:
        height, width = self.easel.target.shape
        ends = (width, height, _MOST_RADIUS, len(self.easel.palette) - 1)
        return all(within(row, 0, end) for row, end in zip(state.circles, ends, strict=True))

    def _paint(self, circles: Floats2, image: Image, camera: Camera) -> None:
        _draw(image, circles, self.easel, Camera(camera.left * SIDE, camera.top * SIDE, camera.scale / SIDE))

    def painters(self, state: CircleState) -> list[Painter]:
        return [partial(self._paint, state.circles)]

    def result(self, state: CircleState) -> dict[str, Any]:
        colours = [f"#{colour & 0xFFFFFF:06x}" for colour in self.easel.palette[state.circles[COLOUR].astype(int)]]
        return {
            "circles": [
                [*row, colour] for row, colour in zip((state.circles[:3].T / SIDE).tolist(), colours, strict=True)
            ]
        }
