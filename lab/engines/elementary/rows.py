"""Rows of bits, 64 cells to a word, with an empty word at each end."""

import numpy as np

from lab.core.arrays import Bytes, Image, Ints, Ints2
from lab.core.machine.bits import bit_count
from lab.core.machine.kernels import kernel, lean
from lab.engines.raster import mix


def packed(cells: Bytes) -> Ints:
    return np.packbits(np.pad(cells, (64, 64 + -len(cells) % 64)), bitorder="little").view("<i8").astype(np.int64)


def unpacked(rows: Ints, width: int) -> Bytes:
    """One row or several."""
    return np.unpackbits(rows[..., 1:].astype("<i8").view(np.uint8), axis=-1, count=width, bitorder="little")


def equivalents(rule: int) -> tuple[int, int, int]:
    """The same rule with left and right exchanged, with 0 and 1 exchanged, and with both."""

    def mirrored(rule: int) -> int:
        return sum((rule >> case & 1) << (case & 2 | case >> 2 | case << 2 & 4) for case in range(8))

    opposite = sum((~rule >> case & 1) << 7 - case for case in range(8))
    return mirrored(rule), opposite, mirrored(opposite)


@lean
def _either(choice: int, if_set: int, if_clear: int) -> int:
    return choice & if_set | ~choice & if_clear


@lean
def _cell(row: Ints, column: int) -> int:
    return int(row[1 + column // 64] >> column % 64 & 1)


@kernel
def advance(ring: Ints2, step: int, count: int, rule: int, width: int, wraps: bool) -> None:
    """Generation n is row n of the ring, counting round."""
    a, b, c, d = -(rule & 1), -(rule >> 1 & 1), -(rule >> 2 & 1), -(rule >> 3 & 1)
    e, f, g, h = -(rule >> 4 & 1), -(rule >> 5 & 1), -(rule >> 6 & 1), -(rule >> 7 & 1)
    words, one, last = ring.shape[1] - 2, np.uint64(1), np.uint64(63)
    for generation in range(step, step + count):
        old, new = ring[generation % len(ring)], ring[(generation + 1) % len(ring)]
        for word in range(words):
            own = old[word + 1]
            left = own << 1 | np.int64(np.uint64(old[word]) >> last)
            right = np.int64(np.uint64(own) >> one) | old[word + 2] << 63
            without = _either(own, _either(right, d, c), _either(right, b, a))
            new[word + 1] = _either(left, _either(own, _either(right, h, g), _either(right, f, e)), without)
        new[words] &= np.int64(~np.uint64(0) >> np.uint64(-width % 64))
        for column in range(0, width if wraps else 0, max(width - 1, 1)):
            case = 4 * _cell(old, (column - 1) % width) + 2 * _cell(old, column) + _cell(old, (column + 1) % width)
            new[1 + column // 64] ^= (_cell(new, column) ^ rule >> case & 1) << column % 64


def grown(first: Bytes, count: int, rule: int, *, wraps: bool) -> Ints2:
    """The first `count` generations."""
    rows = np.tile(packed(first), (count, 1))
    advance(rows, 0, count - 1, rule, len(first), wraps)
    return rows


@lean
def _count(row: Ints, start: int, stop: int) -> int:
    total = 0
    for word in range(start // 64, (stop + 63) // 64):
        before, after = max(start - 64 * word, 0), max(64 * word + 64 - stop, 0)
        inside = (~np.uint64(0) << np.uint64(before)) & (~np.uint64(0) >> np.uint64(after))
        total += bit_count(row[np.uintp(word + 1)] & np.int64(inside))
    return total


@kernel
def shade(cells: Ints2, unlike: Ints2, tops: Ints, lefts: Ints, inks: Ints, image: Image) -> None:
    """A pixel shows the cells from its edges to the next pixel's, or just one.

    `inks` are for 0, for 1, and for each of these where `unlike` has a 1.
    """
    for y in range(image.shape[0]):
        top, bottom = tops[y], max(tops[y + 1], tops[y] + 1)
        if y and top == tops[y - 1]:
            for x in range(image.shape[1]):
                image[y, x] = image[y - 1, x]
            continue
        for x in range(image.shape[1]):
            left, right, ones, others = lefts[x], max(lefts[x + 1], lefts[x] + 1), 0, 0
            if x and left == lefts[x - 1]:
                image[y, x] = image[y, x - 1]
                continue
            for row in range(top, bottom):
                ones += _count(cells[row], left, right)
                others += _count(unlike[row], left, right) if len(unlike) else 0
            area = (bottom - top) * (right - left)
            share, marked = 256 * ones // area, min(512 * others // area, 256)
            image[y, x] = mix(mix(inks[0], inks[1], share), mix(inks[2], inks[3], share), marked)
