"""Reaction and diffusion, after Gray and Scott."""

from typing import NamedTuple

import numpy as np

from lab.core.machine.kernels import kernel, lean
from lab.core.machine.strips import STRIP, Strip, clip_strip, load_strip, store_strip, strip_of, times
from lab.engines.fields.singles import NOTICEABLE, ONE, TRACE, TWO, Singles, Singles3, on_a_strip, single


class Medium(NamedTuple):
    """`land` is from `laid_out`, or empty.

    `stretch` is the share by which diffusion is faster across and slower down.
    """

    feed: float
    kill: float
    u_diffusion: float
    v_diffusion: float
    stretch: float
    land: Singles3


def laid_out(planes: Singles3) -> Singles3:
    """The feed, the feed plus the kill, and half the drift across and down, as [row][plane][column] in whole strips."""
    padded = np.pad(planes, ((0, 0), (0, 0), (0, -planes.shape[2] % STRIP)))
    return np.ascontiguousarray(padded.swapaxes(0, 1), np.float32)


@lean
def _weights(diffusion: float, stretch: float) -> tuple[Strip, Strip, Strip]:
    """Of a cell, of its neighbours across, and of those above and below."""
    across = single(diffusion * (1 + stretch))
    down = single(diffusion * (1 - stretch))
    return strip_of(ONE - TWO * (across + down)), strip_of(across), strip_of(down)


@lean
def _diffused(work: Singles, at: int, line: int, weights: tuple[Strip, Strip, Strip]) -> Strip:
    across = load_strip(work, at - 1) + load_strip(work, at + 1)
    down = load_strip(work, at - line) + load_strip(work, at + line)
    return times(weights[0], load_strip(work, at)) + times(weights[1], across) + times(weights[2], down)


@lean
def _drift(work: Singles, at: int, line: int, across: Strip, down: Strip) -> Strip:
    sideways = times(across, load_strip(work, at - 1) - load_strip(work, at + 1))
    return sideways + times(down, load_strip(work, at - line) - load_strip(work, at + line))


@lean
def _wrap(work: Singles, start: int, columns: int) -> None:
    work[np.uintp(start - 1)] = work[np.uintp(start + columns - 1)]
    work[np.uintp(start + columns)] = work[np.uintp(start)]


@lean
def _copy(source: Singles, target: Singles, count: int) -> None:
    for at in range(count):
        target[at] = source[at]


@lean
def _update(work: Singles, top: int, pitch: int, rows: int, columns: int, medium: Medium, is_even: bool) -> None:
    """Each new line takes the place of the old one above it, so the dish needs no second copy in the cache."""
    u_weights = _weights(medium.u_diffusion, medium.stretch)
    v_weights = _weights(medium.v_diffusion, medium.stretch)
    feed = strip_of(single(medium.feed))
    loss = strip_of(single(medium.feed + medium.kill))
    one = strip_of(ONE)
    trace = strip_of(TRACE)
    line = 2 * pitch
    plane = medium.land.shape[2]
    for row in range(rows):
        start = top + row * line
        for column in range(0, columns, STRIP):
            at = start + column
            u = load_strip(work, at)
            v = load_strip(work, at + pitch)
            reaction = times(times(u, v), v)
            next_u = _diffused(work, at, line, u_weights)
            next_v = _diffused(work, at + pitch, line, v_weights)
            if not is_even:
                place = 4 * row * plane + column
                feed = load_strip(medium.land, place)
                loss = load_strip(medium.land, place + plane)
                across = load_strip(medium.land, place + 2 * plane)
                down = load_strip(medium.land, place + 3 * plane)
                next_u = next_u + _drift(work, at, line, across, down)
                next_v = next_v + _drift(work, at + pitch, line, across, down)
            store_strip(work, at - line, clip_strip(next_u - reaction + times(feed, one - u), trace, one))
            store_strip(work, at - pitch, clip_strip(next_v + reaction - times(loss, v), trace, one))
        _wrap(work, start - line, columns)
        _wrap(work, start - pitch, columns)


@kernel
def react(cells: Singles3, medium: Medium, updates: int) -> int:
    """`cells` are u and v. Returns how many cells' v moved noticeably over all the updates."""
    _, rows, columns = cells.shape
    # A line of the work is a row of u and a row of v, each with room on either side for the cell from its other end.
    pitch = (columns + 1 + STRIP) // STRIP * STRIP
    line = 2 * pitch
    work = on_a_strip(np.zeros((rows + updates + 2) * line + 3 * STRIP, np.float32))
    top = STRIP + updates * line
    for row in range(rows):
        for chemical in range(2):
            start = top + row * line + chemical * pitch
            _copy(cells[chemical, row], work[start:], columns)
            _wrap(work, start, columns)
    for _ in range(updates):
        _copy(work[top + (rows - 1) * line - 1 :], work[top - line - 1 :], line)
        _copy(work[top - 1 :], work[top + rows * line - 1 :], line)
        if len(medium.land):
            _update(work, top, pitch, rows, columns, medium, False)
        else:
            _update(work, top, pitch, rows, columns, medium, True)
        top -= line
    moved = np.int32(0)
    for row in range(rows):
        _copy(work[top + row * line :], cells[0, row], columns)
        v = work[top + row * line + pitch :]
        for x in range(columns):
            moved = np.int32(moved + (abs(v[x] - cells[1, row, x]) > NOTICEABLE))
        _copy(v, cells[1, row], columns)
    return int(moved)
