"""Convolution by a Fourier transform of our own, for sides that are powers of two from 32.

It is several times as fast as SciPy's, because it transforms a strip of columns at once while they lie in the nearest
cache, and never sorts the frequencies. A *line* is so many complex strips in a row, each a real and an imaginary one.
The left and right halves of a field go down the columns together, as the two parts of one complex field.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Ints
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.machine.strips import STRIP, Strip, load_strip, store_strip, strip_of, transpose
from lab.engines.fields.singles import HALF, Singles, Singles2, Singles3, on_a_strip, single

_PAIR = 2 * STRIP
_LEAST_SIDE = 32


class Side(NamedTuple):
    """`twiddles` are the cosine and sine of each root of unity. `places` says where each frequency ends up."""

    twiddles: Singles
    places: Ints


@cache
def side_of(length: int) -> Side:
    roots = np.exp(-2j * np.pi * np.arange(length) / length).astype(np.complex64)
    digits = length.bit_length() - 1
    return Side(roots.view(np.float32), np.array([_PAIR * int(f"{at:0{digits}b}"[::-1], 2) for at in range(length)]))


def suits(rows: int, columns: int) -> bool:
    return all(side >= _LEAST_SIDE and side.bit_count() == 1 for side in (rows, columns))


@lean
def _get(line: Singles, at: int) -> tuple[Strip, Strip]:
    return load_strip(line, at), load_strip(line, at + STRIP)


@lean
def _put(line: Singles, at: int, real: Strip, imaginary: Strip) -> None:
    store_strip(line, at, real)
    store_strip(line, at + STRIP, imaginary)


@lean
def _put_turned(line: Singles, at: int, real: Strip, imaginary: Strip, twiddles: Singles, root: int) -> None:
    cos = strip_of(twiddles[np.uintp(2 * root)])
    sin = strip_of(twiddles[np.uintp(2 * root + 1)])
    _put(line, at, real * cos - imaginary * sin, real * sin + imaginary * cos)


@lean
def _get_turned_back(line: Singles, at: int, twiddles: Singles, root: int) -> tuple[Strip, Strip]:
    real, imaginary = _get(line, at)
    cos = strip_of(twiddles[np.uintp(2 * root)])
    sin = strip_of(twiddles[np.uintp(2 * root + 1)])
    return real * cos + imaginary * sin, imaginary * cos - real * sin


@lean
def _radix_two(line: Singles, length: int) -> None:
    for at in range(0, length * _PAIR, 2 * _PAIR):
        ar, ai = _get(line, at)
        br, bi = _get(line, at + _PAIR)
        _put(line, at, ar + br, ai + bi)
        _put(line, at + _PAIR, ar - br, ai - bi)


@subroutine
def _forward(line: Singles, twiddles: Singles) -> None:
    """Radix 4, by decimation in frequency."""
    length = len(twiddles) // 2
    span = length
    while span >= 4:
        gap = span // 4 * _PAIR
        pace = length // span
        for block in range(0, length, span):
            for turn in range(span // 4):
                at = (block + turn) * _PAIR
                ar, ai = _get(line, at)
                br, bi = _get(line, at + gap)
                cr, ci = _get(line, at + 2 * gap)
                dr, di = _get(line, at + 3 * gap)
                _put(line, at, (ar + cr) + (br + dr), (ai + ci) + (bi + di))
                _put_turned(line, at + gap, (ar + cr) - (br + dr), (ai + ci) - (bi + di), twiddles, 2 * turn * pace)
                _put_turned(line, at + 2 * gap, (ar - cr) + (bi - di), (ai - ci) - (br - dr), twiddles, turn * pace)
                _put_turned(line, at + 3 * gap, (ar - cr) - (bi - di), (ai - ci) + (br - dr), twiddles, 3 * turn * pace)
        span //= 4
    if span == 2:
        _radix_two(line, length)


@subroutine
def _backward(line: Singles, twiddles: Singles) -> None:
    """The steps of `_forward` in reverse, which leaves the line times its length."""
    length = len(twiddles) // 2
    span = 4
    if length & 0x2AAAAAAA:  # an odd power of two
        _radix_two(line, length)
        span = 8
    while span <= length:
        gap = span // 4 * _PAIR
        pace = length // span
        for block in range(0, length, span):
            for turn in range(span // 4):
                at = (block + turn) * _PAIR
                ar, ai = _get(line, at)
                br, bi = _get_turned_back(line, at + gap, twiddles, 2 * turn * pace)
                cr, ci = _get_turned_back(line, at + 2 * gap, twiddles, turn * pace)
                dr, di = _get_turned_back(line, at + 3 * gap, twiddles, 3 * turn * pace)
                _put(line, at, (ar + br) + (cr + dr), (ai + bi) + (ci + di))
                _put(line, at + gap, (ar - br) - (ci - di), (ai - bi) + (cr - dr))
                _put(line, at + 2 * gap, (ar + br) - (cr + dr), (ai + bi) - (ci + di))
                _put(line, at + 3 * gap, (ar - br) + (ci - di), (ai - bi) - (cr - dr))
        span *= 4


@lean
def _swap_odd_parts(line: Singles, places: Ints) -> None:
    """The first lane holds two real rows, the lowest and highest frequency down. This parts them, or joins them."""
    for frequency in range(1, len(places) // 2):
        here = places[frequency]
        there = places[len(places) - frequency]
        shift = HALF * (line[here + STRIP] - line[there + STRIP] - line[here] + line[there])
        line[here] += shift
        line[there] -= shift
        line[here + STRIP] -= shift
        line[there + STRIP] += shift


@subroutine
def _transform(field: Singles2, down: Side, across: Side, waves: Singles2, line: Singles, block: Singles) -> None:
    """A row of `waves` is a line across, for a strip of frequencies down."""
    rows, columns = field.shape
    half = strip_of(HALF)
    for column in range(0, columns // 2, STRIP):
        for row in range(rows):
            at = row * columns + column
            _put(line, row * _PAIR, load_strip(field, at), load_strip(field, at + columns // 2))
        _forward(line, down.twiddles)
        for band in range(len(waves)):
            for lane in range(STRIP):
                frequency = band * STRIP + lane
                ar, ai = _get(line, down.places[frequency])
                br, bi = _get(line, down.places[rows - frequency if frequency else rows // 2])
                if frequency:
                    _put(block, lane * _PAIR, half * (ar + br), half * (ai - bi))
                    _put(block, (STRIP + lane) * _PAIR, half * (ai + bi), half * (br - ar))
                else:
                    _put(block, 0, ar, br)
                    _put(block, STRIP * _PAIR, ai, bi)
            for part in range(4):
                side, offset = part // 2, part % 2 * STRIP
                first = (band * columns + column + side * (columns // 2)) * _PAIR
                transpose(block, side * STRIP * _PAIR + offset, waves, first + offset)
    for band in range(len(waves)):
        _forward(waves[band], across.twiddles)
    _swap_odd_parts(waves[0], across.places)


@subroutine
def _restore(waves: Singles2, down: Side, across: Side, field: Singles2, line: Singles, block: Singles) -> None:
    """The reverse of `_transform`, once its lines across have been taken `_backward`."""
    rows, columns = field.shape
    scale = strip_of(single(1 / (rows * columns)))
    for column in range(0, columns // 2, STRIP):
        for band in range(len(waves)):
            for part in range(4):
                side, offset = part // 2, part % 2 * STRIP
                first = (band * columns + column + side * (columns // 2)) * _PAIR
                transpose(waves, first + offset, block, side * STRIP * _PAIR + offset)
            for lane in range(STRIP):
                frequency = band * STRIP + lane
                ar, ai = _get(block, lane * _PAIR)
                br, bi = _get(block, (STRIP + lane) * _PAIR)
                if frequency:
                    _put(line, down.places[frequency], ar - bi, ai + br)
                    _put(line, down.places[rows - frequency], ar + bi, br - ai)
                else:
                    _put(line, 0, ar, br)
                    _put(line, down.places[rows // 2], ai, bi)
        _backward(line, down.twiddles)
        for row in range(rows):
            real, imaginary = _get(line, row * _PAIR)
            store_strip(field, row * columns + column, real * scale)
            store_strip(field, row * columns + column + columns // 2, imaginary * scale)


@kernel
def _convolve(
    fields: Singles3,
    sources: Ints,
    kernels: Singles3,
    down_twiddles: Singles,
    down_places: Ints,
    across_twiddles: Singles,
    across_places: Ints,
    potentials: Singles3,
) -> None:
    down = Side(down_twiddles, down_places)
    across = Side(across_twiddles, across_places)
    _, rows, columns = fields.shape
    area = rows * columns
    memory = on_a_strip(np.empty(2 * area + (rows + _PAIR) * _PAIR + STRIP, np.float32))
    waves = memory[:area].reshape(rows // _PAIR, columns * _PAIR)
    spare = memory[area : 2 * area].reshape(waves.shape)
    line = memory[2 * area : 2 * area + rows * _PAIR]
    block = memory[2 * area + rows * _PAIR :]
    for index in range(len(sources)):
        if index == 0 or sources[index] != sources[index - 1]:
            _transform(fields[sources[index]], down, across, waves, line, block)
        # The last kernel of a source may overwrite its waves, which halves the memory that the cache must hold.
        products = spare if index + 1 < len(sources) and sources[index + 1] == sources[index] else waves
        for band in range(len(waves)):
            product = products[band]
            for at in range(0, len(product), STRIP):
                store_strip(product, at, load_strip(waves[band], at) * load_strip(kernels[index, band], at))
            if band == 0:
                _swap_odd_parts(product, across.places)
            _backward(product, across.twiddles)
        _restore(products, down, across, potentials[index], line, block)


def arranged(spectrum: Singles2) -> Singles2:
    """A symmetric kernel's whole real spectrum, [down][across], in the order that `convolved` needs."""
    rows, columns = spectrum.shape
    parts = np.array([spectrum[: rows // 2], spectrum[: rows // 2]])
    parts[1, 0] = spectrum[rows // 2]
    lines = parts[..., side_of(columns).places // _PAIR].reshape(2, -1, STRIP, columns).transpose(1, 3, 0, 2)
    return np.ascontiguousarray(lines).reshape(-1, columns * _PAIR)


def convolved(fields: Singles3, sources: Ints, kernels: Singles3) -> Singles3:
    _, rows, columns = fields.shape
    potentials = np.empty((len(sources), rows, columns), np.float32)
    _convolve(fields, sources, kernels, *side_of(rows), *side_of(columns), potentials)
    return potentials
