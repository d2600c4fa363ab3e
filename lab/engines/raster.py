"""Antialiased drawing into images, off the GUI thread and far faster than a painter for thousands of shapes."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image
from lab.core.machine.kernels import inlined, kernel


@inlined
def mix(below: int, above: int, share: int) -> int:
    """`share` 256ths of one colour over another. Red and blue go through one multiplication together."""
    red_blue = ((below & 0xFF00FF) * (256 - share) + (above & 0xFF00FF) * share + 0x800080) >> 8
    green = ((below & 0xFF00) * (256 - share) + (above & 0xFF00) * share + 0x8000) >> 8
    return 0xFF000000 | red_blue & 0xFF00FF | green & 0xFF00


@inlined
def blend(image: Image, row: int, column: int, colour: int, opacity: float) -> None:
    at = np.uintp(row), np.uintp(column)  # unsigned, which spares the test for a negative index
    image[at] = mix(int(np.int64(image[at])), colour, int(opacity * 256))


@inlined
def clipped(low: float, high: float, start: int, stop: int) -> range:
    """The pixels from `start` to `stop` that the stretch from `low` to `high` touches."""
    return range(int(min(max(low, start), stop)), int(max(min(high + 1, stop), start)))


@inlined
def offset_from_segment(x: float, y: float, run: float, rise: float) -> tuple[float, float]:
    """To (x, y) from the nearest point of the segment that joins the origin to (run, rise)."""
    along = min(max((x * run + y * rise) / max(run * run + rise * rise, 1e-12), 0.0), 1.0)
    return x - along * run, y - along * rise


@inlined
def draw_stroke(
    image: Image, x: float, y: float, to_x: float, to_y: float, width: float, colour: int, opacity: float
) -> None:
    run, rise = to_x - x, to_y - y
    x, y = x - 0.5, y - 0.5
    reach = width / 2 + 0.5
    for row in clipped(y + min(rise, 0) - reach, y + max(rise, 0) + reach, 0, image.shape[0]):
        # Only the part of the stroke that comes within reach of this row.
        first, last = 0.0, 1.0
        if abs(rise) > 1e-9:
            first = min(max((row - y - reach) / rise, 0.0), 1.0)
            last = min(max((row - y + reach) / rise, 0.0), 1.0)
        left, right = x + min(first * run, last * run), x + max(first * run, last * run)
        for column in clipped(left - reach, right + reach, 0, image.shape[1]):
            across, down = offset_from_segment(column - x, row - y, run, rise)
            cover = min(max(reach - math.sqrt(across * across + down * down), 0.0), 1.0)
            blend(image, row, column, colour, cover * opacity)


@kernel
def _draw_strokes(image: Image, starts: Floats2, ends: Floats2, widths: Floats, opacity: Floats, colour: int) -> None:
    for at in range(len(starts)):
        draw_stroke(image, starts[at, 0], starts[at, 1], ends[at, 0], ends[at, 1], widths[at], colour, opacity[at])


class Strokes(NamedTuple):
    """The arguments of `draw_strokes`, for a picture that can also be exported as lines."""

    starts: Floats2
    ends: Floats2
    colour: int
    width: Floats | float
    opacity: Floats | float = 1.0


def draw_strokes(
    image: Image, starts: Floats2, ends: Floats2, colour: int, width: Floats | float, opacity: Floats | float = 1.0
) -> None:
    """Lines with round ends, in pixels. A stroke that ends where it starts is a disc."""
    count = len(starts)
    starts, ends = np.ascontiguousarray(starts), np.ascontiguousarray(ends)
    _draw_strokes(image, starts, ends, np.full(count, width, float), np.full(count, opacity, float), colour)
