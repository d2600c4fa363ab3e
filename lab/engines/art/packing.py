"""Layouts of words, as rows of x, y and whether each is turned. Masks and the field are bits, 64 pixels to a number."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats2, Ints, Ints2
from lab.core.machine.bits import bit_count
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.streams import below, derive, normal, uniform
from lab.search.splicing import splice

Bits = Annotated[NDArray[np.uint64], "uint64", 1]
WHITE, OVERLAP, SPREAD = range(3)
_ASPECT, _ROOM, _TRIES = 1.6, 2.6, 500


class Shapes(NamedTuple):
    """Word n lies flat as shape 2n, and stands as shape 2n + 1. Each has a start among the `bits`, a width and a
    height. The largest words come first. `width` and `height` are the field's."""

    bits: Bits
    starts: Ints
    widths: Ints
    heights: Ints
    inks: Ints
    width: int
    height: int
    turns: bool


def shapes_of(masks: list[NDArray[np.bool_]], *, turns: bool) -> Shapes:
    both = [each for mask in masks for each in (mask, np.rot90(mask))]
    # A spare number at the end of each row takes what a shift pushes out.
    rows = [np.packbits(np.pad(mask, ((0, 0), (0, -mask.shape[1] % 64 + 64))), bitorder="little") for mask in both]
    starts = np.cumsum([0, *map(len, rows)])[:-1] // 8
    heights, widths = np.array([mask.shape for mask in both]).T.copy()
    # The margin leaves room beside a large word that has taken the middle.
    height, margin = math.sqrt(_ROOM * sum(mask.size for mask in masks) / _ASPECT), 2 * heights[::2].max()
    size = (int(max(side + margin, widths.max() + margin / 2)) for side in (_ASPECT * height, height))
    inks = np.array([mask.sum() for mask in masks])
    return Shapes(np.concatenate(rows).view(np.uint64), starts, widths, heights, inks, next(size), next(size), turns)


@lean
def _lay(field: Bits, shapes: Shapes, shape: int, x: int, y: int, stamps: bool) -> int:
    """With `stamps`, adds a shape and counts the pixels that were taken. Without, only says if any is."""
    across, height, stride = (shapes.widths[shape] + 127) // 64, shapes.heights[shape], shapes.width // 64 + 3
    shift, taken = np.uint64(x & 63), 0
    for turn in range(height):
        row = turn + height // 2 - (height if 2 * turn >= height + height % 2 else 0)  # the middle meets others soonest
        own, there, carry = shapes.starts[shape] + row * across, (y + row) * stride + (x >> 6), np.uint64(0)
        for part in range(across):
            bits, at = shapes.bits[np.uintp(own + part)], np.uintp(there + part)
            moved, carry = bits << shift | carry, bits >> np.uint64(1) >> np.uint64(63) - shift
            taken += bit_count(np.int64(field[at] & moved))
            if stamps:
                field[at] |= moved
        if taken and not stamps:
            break
    return taken


@subroutine
def _stamp(field: Bits, shapes: Shapes, shape: int, x: int, y: int) -> int:
    return _lay(field, shapes, shape, x, y, True)


@subroutine
def _is_free(field: Bits, shapes: Shapes, shape: int, x: int, y: int) -> bool:
    fits = 0 <= x <= shapes.width - shapes.widths[shape] and 0 <= y <= shapes.height - shapes.heights[shape]
    return bool(fits and not _lay(field, shapes, shape, x, y, False))


@lean
def _middle(shapes: Shapes, shape: int) -> tuple[int, int]:
    return (shapes.width - shapes.widths[shape]) // 2, (shapes.height - shapes.heights[shape]) // 2


@lean
def _remoteness(shapes: Shapes, layout: Ints, word: int) -> float:
    x, y = _middle(shapes, 2 * word + layout[3 * word + 2])
    return math.sqrt(((layout[3 * word] - x) / _ASPECT) ** 2 + (layout[3 * word + 1] - y) ** 2)


@subroutine
def _seat(field: Bits, shapes: Shapes, layout: Ints, word: int, key: int) -> None:
    """Tries random places, ever further out, and from the first that is free slides towards the middle."""
    shape = 2 * word + layout[3 * word + 2]
    (middle_x, middle_y), x, y = _middle(shapes, shape), -1, -1
    for attempt in range(_TRIES + shapes.width * shapes.height):
        if attempt < _TRIES:
            reach, angle = 0.55 * shapes.height * math.sqrt(attempt / _TRIES), 2 * math.pi * uniform(key, attempt)
            x, y = middle_x + int(_ASPECT * reach * math.cos(angle)), middle_y + int(reach * math.sin(angle))
        else:  # every place, if it comes to that
            y, x = divmod(attempt - _TRIES, shapes.width)
        if _is_free(field, shapes, shape, x, y):
            break
    else:
        return
    for pace in (8, 1):
        while True:
            run, rise = min(max(middle_x - x, -pace), pace), min(max(middle_y - y, -pace), pace)
            if rise and _is_free(field, shapes, shape, x, y + rise):
                y += rise
            elif run and _is_free(field, shapes, shape, x + run, y):
                x += run
            else:
                break
    layout[3 * word], layout[3 * word + 1] = x, y


@kernel
def judge(start: int, stop: int, layouts: Ints2, shapes: Shapes, repairs: bool, key: int, found: Floats2) -> None:
    """`found` gets the white pixels in the box round all words, the overlaps, and how far the ink is from the middle.

    With `repairs`, each word that hits a larger one is first moved to a free place.
    """
    words, field = len(shapes.inks), np.empty(shapes.height * (shapes.width // 64 + 3), np.uint64)
    order, ink = np.empty(2 * words, np.int64), shapes.inks.sum()
    for member in range(start, stop):
        layout, turn, count, overlap, spread = layouts[member], 0, words, 0, 0.0
        left, top, right, bottom = shapes.width, shapes.height, 0, 0
        field[:] = 0
        while turn < count:
            word, turn = turn if turn < words else order[turn], turn + 1
            shape = 2 * word + layout[3 * word + 2]
            if turn > words:
                _seat(field, shapes, layout, word, derive(derive(key, member), word))
            elif repairs and not _is_free(field, shapes, shape, layout[3 * word], layout[3 * word + 1]):
                order[count], count = word, count + 1
                continue
            x, y = layout[3 * word], layout[3 * word + 1]
            overlap += _stamp(field, shapes, shape, x, y)
            spread += shapes.inks[word] * _remoteness(shapes, layout, word)
            left, right = min(left, x), max(right, x + shapes.widths[shape])
            top, bottom = min(top, y), max(bottom, y + shapes.heights[shape])
        found[member, WHITE] = (right - left) * (bottom - top) - ink + overlap
        found[member, OVERLAP], found[member, SPREAD] = overlap, spread / math.sqrt(ink)


@lean
def _put(layout: Ints, shapes: Shapes, word: int, x: float, y: float) -> None:
    shape = 2 * word + layout[3 * word + 2]
    layout[3 * word] = min(max(round(x), 0), shapes.width - shapes.widths[shape])
    layout[3 * word + 1] = min(max(round(y), 0), shapes.height - shapes.heights[shape])


@lean
def _mutate(layout: Ints, shapes: Shapes, repairs: bool, key: int) -> None:
    word, kind = below(key, 0, len(shapes.inks)), uniform(key, 1)
    x, y = layout[3 * word], layout[3 * word + 1]
    if kind < 0.7:
        _put(layout, shapes, word, x + 0.02 * shapes.width * normal(key, 2), y + 0.02 * shapes.height * normal(key, 3))
    elif kind < 0.9 or not shapes.turns:
        _put(layout, shapes, word, uniform(key, 2) * shapes.width, uniform(key, 3) * shapes.height)
    else:
        layout[3 * word + 2] ^= 1
        _put(layout, shapes, word, x, y)
    if repairs and uniform(key, 4) < 0.5:  # an outlying word jumps inwards, and those that it hits make way
        for rival in range(1 + below(key, 5, 12)):
            other = below(key, 10 + rival, len(shapes.inks))
            word = (
                other if not rival or _remoteness(shapes, layout, other) > _remoteness(shapes, layout, word) else word
            )
        (to_x, to_y), share = _middle(shapes, 2 * word + layout[3 * word + 2]), uniform(key, 6) ** 2
        x, y = layout[3 * word], layout[3 * word + 1]
        _put(layout, shapes, word, x + share * (to_x - x), y + share * (to_y - y))


@kernel
def vary(members: Ints2, births: Ints2, shapes: Shapes, repairs: bool, key: int, children: Ints2) -> None:
    """A splice exchanges a third of the words."""
    words = len(shapes.inks)
    for row in range(len(births)):
        child, own, cut = children[row], derive(key, row - births[row, 0]), max(1, words // 3)
        first = 3 * below(own, 0, words - cut + 1)
        mate = births[row, 2] if births[row, 2] >= 0 else births[row, 1]
        splice(members[births[row, 1]], members[mate], first, first + 3 * cut - 1, child)
        if births[row, 2] < 0:
            _mutate(child, shapes, repairs, own)


def limits(shapes: Shapes, turned: Ints2) -> NDArray[np.int64]:
    """The largest x and y of each word, as [member][word][axis]."""
    shape = 2 * np.arange(len(shapes.inks)) + turned
    return np.stack([shapes.width - shapes.widths[shape], shapes.height - shapes.heights[shape]], axis=-1)


def scattered(shapes: Shapes, count: int, rng: np.random.Generator) -> Ints2:
    turned = (rng.random((count, len(shapes.inks))) < 0.25 * shapes.turns).astype(np.int64)
    return np.dstack([rng.integers(limits(shapes, turned) + 1), turned]).reshape(count, -1)
