"""Drawing a field at any size: cubic interpolation, a table of colours and, if wanted, relief."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Image
from lab.core.machine.kernels import kernel, lean
from lab.engines.fields.singles import ONE, ZERO, Singles, Singles2, Singles3, clipped, single


class Window(NamedTuple):
    """A part of an image, the place in the field of its top left corner, and the pixels to a cell."""

    left: int
    top: int
    width: int
    height: int
    corner_x: float
    corner_y: float
    scale: float


@lean
def _cubic(t: float, weights: Singles) -> None:
    """Of four cells in a row, for a point `t` past the second, and then those for the slope there.

    This is the B-spline, whose slope has no kinks for relief to show.
    """
    s = 1 - t
    weights[0] = s * s * s / 6
    weights[1] = (3 * t * t * t - 6 * t * t + 4) / 6
    weights[2] = (3 * s * s * s - 6 * s * s + 4) / 6
    weights[3] = t * t * t / 6
    weights[4] = -s * s / 2
    weights[5] = (3 * t - 4) * t / 2
    weights[6] = (4 - 3 * s) * s / 2
    weights[7] = t * t / 2


@lean
def _stretch_row(shades: Singles3, row: int, columns: Image, weights: Singles2, stretched: Singles2) -> None:
    """To the window's width: the level, the tint, and the level's slope."""
    levels = shades[0, row]
    tints = shades[1, row]
    for x in range(len(columns)):
        level = tint = slope = ZERO
        for tap in range(4):
            level += weights[x, tap] * levels[columns[x, tap]]
            tint += weights[x, tap] * tints[columns[x, tap]]
            slope += weights[x, 4 + tap] * levels[columns[x, tap]]
        stretched[0, x] = level
        stretched[1, x] = tint
        stretched[2, x] = slope


@lean
def _mix_rows(stretched: Singles3, first: int, plane: int, weights: Singles, mixed: Singles) -> None:
    a = stretched[first & 3, plane]
    b = stretched[first + 1 & 3, plane]
    c = stretched[first + 2 & 3, plane]
    d = stretched[first + 3 & 3, plane]
    for x in range(len(mixed)):
        mixed[x] = weights[0] * a[x] + weights[1] * b[x] + weights[2] * c[x] + weights[3] * d[x]


@lean
def _light(line: Image, y: int, left: int, across: Singles, down: Singles, relief: float) -> None:
    """Matt shading and a highlight, from a lamp at the top left."""
    pixels = line[y, left:]
    for x in range(len(across)):
        slope_x = single(relief) * across[x]
        slope_y = single(relief) * down[x]
        flatness = ONE / np.sqrt(ONE + slope_x * slope_x + slope_y * slope_y)
        matt = single(0.3) + clipped((single(0.45) * (slope_x + slope_y) + single(0.7)) * flatness, ZERO, ONE)
        gloss = clipped((single(0.33) * (slope_x + slope_y) + single(0.884)) * flatness, ZERO, ONE)
        for _ in range(5):
            gloss *= gloss
        lit = np.uint32(0xFF000000)
        for shift in range(0, 24, 8):
            value = single(np.int32(pixels[x] >> np.uint32(shift) & np.uint32(255)))
            value = clipped(value * matt + gloss * (single(30) + single(0.45) * value), ZERO, single(255))
            lit = np.uint32(lit | np.uint32(np.int32(value)) << np.uint32(shift))
        pixels[x] = lit


@kernel
def shade(start: int, stop: int, image: Image, shades: Singles3, window: Window, table: Image, relief: float) -> None:
    """Some rows of a window. `shades` are a level and a tint from 0 to 1, and `table` is [tint][level]."""
    _, rows, across = shades.shape
    width = window.width
    columns = np.zeros((width, 4), np.uint32)
    weights = np.zeros((width + 1, 8), np.float32)
    for x in range(width):
        place = window.corner_x + (x + 0.5) / window.scale - 0.5
        _cubic(place - math.floor(place), weights[x])
        for tap in range(4):
            columns[x, tap] = (math.floor(place) - 1 + tap) % across
    # Four stretched rows of the field take turns.
    stretched = np.zeros((4, 3, width), np.float32)
    mixed = np.zeros((4, width), np.float32)
    entries = np.zeros(width, np.uint32)
    colours = table.reshape(-1)
    tints, levels = table.shape
    downward = weights[width]
    ready = -(2**62)
    for y in range(start, stop):
        place = window.corner_y + (y + 0.5) / window.scale - 0.5
        first = math.floor(place) - 1
        for row in range(max(first, ready), first + 4):
            _stretch_row(shades, row % rows, columns, weights, stretched[row & 3])
        ready = first + 4
        _cubic(place - first - 1, downward)
        for plane in range(4 if relief else 2):
            _mix_rows(stretched, first, plane % 3, downward[4 * (plane // 3) :], mixed[plane])
        for x in range(width):
            level = np.int32(clipped(mixed[0, x], ZERO, ONE) * single(levels - 1))
            entries[x] = np.int32(clipped(mixed[1, x], ZERO, ONE) * single(tints - 1)) * np.int32(levels) + level
        line = image[window.top + y, window.left :]
        for x in range(width):
            line[x] = colours[entries[x]]
        if relief:
            _light(image, window.top + y, window.left, mixed[2], mixed[3], relief)
