"""Painting birds at screen resolution: triangles when there is room, specks when there is not."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats2, Image, Ints
from lab.core.colours import Palette
from lab.core.machine.kernels import kernel, lean
from lab.core.threads import spread, thread_count
from lab.engines.raster import blend, clipped, draw_strokes, mix
from lab.engines.viewport import OPAQUE, Camera, Viewport

BIRD_LENGTH = 10.0
HUES = 256
_HALF_ANGLE = math.radians(15)
_SMALLEST_TRIANGLE = 4.0
_TRAIL_FADE, _TRAIL_OPACITY = 0.95, 0.9
_DIRECTIONS = np.exp(1j * (np.arange(HUES) + 0.5) * math.tau / HUES).view(float).reshape(HUES, 2)


class Lens(NamedTuple):
    """The torus is shown once, cut open opposite the world point (x, y), which is in the middle of the image."""

    x: float
    y: float
    scale: float
    width: float
    height: float


@cache
def heading_colours(palette: Palette) -> Ints:
    """A wheel of colours, from east and clockwise."""
    stops = np.array([palette.blue, palette.violet, palette.pink, palette.orange, palette.olive, palette.green])
    places = np.arange(HUES) * len(stops) / HUES
    channels = (np.interp(places, range(len(stops)), stops >> shift & 255, period=len(stops)) for shift in (16, 8, 0))
    red, green, blue = (channel.astype(np.int64) for channel in channels)
    wheel: Ints = red << 16 | green << 8 | blue
    return wheel


@cache
def bird_colours(palette: Palette, species: int) -> Ints:
    """By hue for the even birds, and then for the odd ones."""
    if species > 1:
        return np.repeat([palette.blue, palette.orange], HUES)
    return np.tile(heading_colours(palette), 2)


@lean
def _nearest_image(offset: float, period: float) -> float:
    return offset - period * (int(offset >= period / 2) - int(offset < -period / 2))


@lean
def project(birds: Floats2, bird: int, lens: Lens, image: Image) -> tuple[float, float, int]:
    """A bird's place, with whole numbers at pixel centres, and its hue."""
    x = _nearest_image(birds[bird, 0] - lens.x, lens.width) * lens.scale + image.shape[1] / 2 - 0.5
    y = _nearest_image(birds[bird, 1] - lens.y, lens.height) * lens.scale + image.shape[0] / 2 - 0.5
    return x, y, int(birds[bird, 2] * (HUES / math.tau)) & HUES - 1


@lean
def _spacing(lens: Lens, count: int) -> float:
    """Pixels between birds, if they were spread evenly."""
    return lens.scale * math.sqrt(lens.width * lens.height / count)


@lean
def _speck(image: Image, top: int, bottom: int, x: float, y: float, colour: int, weight: float) -> None:
    """Shared among four pixels, so that a bird glides instead of hopping."""
    if 0 <= x < image.shape[1] - 1 and top - 1 <= y < bottom:
        row, column = math.floor(y), int(x)
        for line, share in ((row, row + 1 - y), (row + 1, y - row)):
            if top <= line < bottom:
                blend(image, line, column, colour, min(weight * share * (column + 1 - x), 1.0))
                blend(image, line, column + 1, colour, min(weight * share * (x - column), 1.0))


@lean
def _triangle(image: Image, top: int, bottom: int, x: float, y: float, hue: int, length: float, colour: int) -> None:
    east, south = _DIRECTIONS[hue, 0], _DIRECTIONS[hue, 1]
    depth, half_base = length * math.cos(_HALF_ANGLE), length * math.sin(_HALF_ANGLE)
    tail_x, tail_y = x - depth * east, y - depth * south
    wing_x, wing_y = half_base * abs(south), half_base * abs(east)
    columns = clipped(min(x, tail_x - wing_x), max(x, tail_x + wing_x) + 1, 0, image.shape[1])
    for row in clipped(min(y, tail_y - wing_y), max(y, tail_y + wing_y) + 1, top, bottom):
        for column in columns:
            behind = (x - column) * east + (y - row) * south
            aside = abs((x - column) * south - (y - row) * east)
            inside = min(behind * math.sin(_HALF_ANGLE) - aside * math.cos(_HALF_ANGLE), depth - behind)
            blend(image, row, column, colour, min(max(inside + 0.5, 0.0), 1.0))


@kernel
def _draw_birds(
    start: int,
    stop: int,
    bands: int,
    image: Image,
    birds: Floats2,
    lens: Lens,
    colours: Ints,
    length: float,
    boldness: float,
) -> None:
    top, bottom = image.shape[0] * start // bands, image.shape[0] * stop // bands
    # Birds are drawn larger than life, up to `length`, while there is room for that.
    length = max(BIRD_LENGTH * lens.scale, min(0.45 * _spacing(lens, len(birds)), length))
    weight = boldness * min(max(length, 0.6), 2.2)
    for bird in range(len(birds)):
        x, y, hue = project(birds, bird, lens, image)
        colour = colours[hue + HUES * (bird & 1)]
        if length < _SMALLEST_TRIANGLE / boldness:
            _speck(image, top, bottom, x, y, colour, weight)
        elif -length < x < image.shape[1] + length and top - length < y < bottom + length:
            _triangle(image, top, bottom, x, y, hue, length, colour)


@kernel
def _draw_trails(
    start: int,
    stop: int,
    bands: int,
    image: Image,
    birds: Floats2,
    lens: Lens,
    colours: Ints,
    field: int,
    kept: int,
    flown: float,
) -> None:
    """Fade what is there to `kept` 256ths, and add the last `flown` pixels of each bird's path."""
    top, bottom = image.shape[0] * start // bands, image.shape[0] * stop // bands
    pixels = image[top:bottom].reshape(-1)
    for index in range(len(pixels)):
        faded = mix(field, int(np.int64(pixels[index])), kept)
        # Rounding would otherwise leave a faint stain for ever.
        pixels[index] = faded if faded != pixels[index] else field
    specks = int(flown) + 1
    # In a crowd, strong trails would merge into one sheet and hide the birds.
    weight = min(max(_spacing(lens, len(birds)) / 20, 0.2), _TRAIL_OPACITY) * flown / specks
    for bird in range(len(birds)):
        x, y, hue = project(birds, bird, lens, image)
        if -flown < x < image.shape[1] + flown and top - 1 - flown < y < bottom + flown:
            for speck in range(specks):
                back = flown * speck / specks
                behind_x, behind_y = x - back * _DIRECTIONS[hue, 0], y - back * _DIRECTIONS[hue, 1]
                _speck(image, top, bottom, behind_x, behind_y, colours[hue + HUES * (bird & 1)], weight)


@dataclass
class Trails:
    """Earlier frames, fading. This belongs to the picture, not to the state."""

    image: Image
    lens: Lens
    palette: Palette
    steps: int

    def fits(self, viewport: Viewport, lens: Lens, steps: int) -> bool:
        same_size = self.image.shape == (viewport.height, viewport.width) and self.lens.scale == lens.scale
        return same_size and self.palette == viewport.palette and self.steps <= steps

    def extend(self, birds: Floats2, lens: Lens, steps: int, speed: float, colours: Ints) -> None:
        self._pan_to(lens)
        passed = steps - self.steps
        self.steps = steps
        if passed:
            # Birds turn, so only a few steps can be traced back in a straight line.
            flown = min(passed, 4) * speed * lens.scale
            kept = int(256 * _TRAIL_FADE**passed)
            bands, field = thread_count(), OPAQUE | self.palette.field
            cost = (len(birds) * 20 + self.image.size) / bands
            spread(_draw_trails, range(bands), cost, bands, self.image, birds, lens, colours, field, kept, flown)

    def _pan_to(self, lens: Lens) -> None:
        across = round(math.remainder(self.lens.x - lens.x, lens.width) * lens.scale)
        down = round(math.remainder(self.lens.y - lens.y, lens.height) * lens.scale)
        if across or down:
            self.lens = lens._replace(x=self.lens.x - across / lens.scale, y=self.lens.y - down / lens.scale)
            self.image = np.roll(self.image, (down, across), axis=(0, 1))
            self.image[slice(down, None) if down < 0 else slice(down)] = OPAQUE | self.palette.field
            self.image[:, slice(across, None) if across < 0 else slice(across)] = OPAQUE | self.palette.field


def paint(
    image: Image,
    viewport: Viewport,
    camera: Camera,
    lens: Lens,
    birds: Floats2,
    walls: Floats2,
    colours: Ints,
    boldness: float,
) -> None:
    """Walls and birds over `image`, and a margin where the world does not reach. Faint birds stay specks longer."""
    palette = viewport.palette
    for shift in product((-lens.width, 0, lens.width), (-lens.height, 0, lens.height)) if len(walls) else ():
        starts = camera.to_image(walls[:, :2] + shift)
        draw_strokes(image, starts, starts + walls[:, 2:4] * lens.scale, palette.wall, walls[:, 4] * 2 * lens.scale)

    length = 11 * viewport.density
    bands = thread_count()
    spread(_draw_birds, range(bands), len(birds) * 20 / bands, bands, image, birds, lens, colours, length, boldness)

    rows = int(max(0, viewport.height - lens.height * lens.scale) / 2)
    columns = int(max(0, viewport.width - lens.width * lens.scale) / 2)
    image[:rows] = image[viewport.height - rows :] = OPAQUE | palette.window
    image[:, :columns] = image[:, viewport.width - columns :] = OPAQUE | palette.window
