"""Slime mould (Jones, 2010): particles that follow their own trails."""

from typing import Any, NamedTuple

import numpy as np

from lab.core.machine.kernels import kernel, lean
from lab.engines.fields.singles import (
    HALF,
    ONE,
    TRACE,
    TWO,
    ZERO,
    Singles,
    Singles2,
    Singles3,
    clipped,
    put_in_frame,
    single,
    take_from_frame,
)

SPECIES = 3
# The planes after the species' trails hold the particles, one to a cell. Places are shares of a side, headings turns.
X, Y, HEADING = SPECIES, SPECIES + 1, SPECIES + 2
# A habit is tabulated at so many strengths of the trail underfoot.
LEVELS = 64
DISTANCE, ANGLE, TURN, STRIDE = range(4)
_BATCH = 512


class Mould(NamedTuple):
    """`habits` is [species][level][habit], and `tastes` says how much each species likes each one's trail.

    `particles` is the number in a species, and `renewal` the share of them that start afresh in a step.
    """

    habits: Singles3
    tastes: Singles2
    particles: int
    curl: float
    renewal: float
    deposit: float
    blur: float
    kept: float


@lean
def _fraction(value: Any) -> Any:
    return clipped(value - np.floor(value), ZERO, single(1 - 2**-20))


@lean
def _sine(turns: Any) -> Any:
    """To within 0.001, by two parabolas."""
    x = ONE - TWO * (turns - np.floor(turns))
    y = single(4) * x * (ONE - abs(x))
    return y * (single(0.776) + single(0.224) * abs(y))


@lean
def _cell(x: Any, y: Any, rows: int, columns: int) -> Any:
    row = np.int32(_fraction(y) * single(rows))
    return np.uint32(row * np.int32(columns) + np.int32(_fraction(x) * single(columns)))


@lean
def _dice(key: Any) -> Any:
    """From 0 to 1. A hash of 32 bits, which unlike the lab's usual one is quick in vectors."""
    bits = np.uint32(np.uint32(key) * np.uint32(0x9E3779B1))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return single(np.int32(bits >> np.uint32(8))) * single(2**-24)


@lean
def _steer(heading: Singles, smelt: Singles2, turns: Singles, curl: Any) -> None:
    for at in range(len(heading)):
        left = smelt[0, at]
        ahead = smelt[1, at]
        right = smelt[2, at]
        turn = turns[at] if right > left else -turns[at]
        heading[at] = _fraction(heading[at] + curl + (ZERO if (ahead >= left) & (ahead >= right) else turn))


@lean
def _renew(x: Singles, y: Singles, first: int, renewal: Any) -> None:
    """A particle's dice come from its number and its place, so there is no generator to keep."""
    for at in range(len(x)):
        key = np.uint32(
            np.int32(x[at] * single(2**24)) + np.int32(y[at] * single(2**22)) + np.int32(7919 * (first + at))
        )
        is_renewed = _dice(key) < renewal
        x[at] = _fraction(_dice(key + np.uint32(1))) if is_renewed else x[at]
        y[at] = _fraction(_dice(key + np.uint32(2))) if is_renewed else y[at]


@lean
def _spread_trail(framed: Singles, pitch: int, blur: Any, kept: Any, spread: Singles) -> None:
    level = framed[pitch:]
    below = framed[2 * pitch :]
    inner = spread[pitch + 1 :]
    for at in range(len(framed) - 2 * pitch - 2):
        around = framed[at] + framed[at + 1] + framed[at + 2] + level[at] + level[at + 1] + level[at + 2]
        mean = (around + below[at] + below[at + 1] + below[at + 2]) * single(1 / 9)
        inner[at] = clipped(kept * (level[at + 1] + blur * (mean - level[at + 1])), TRACE, ONE)


@kernel
def crawl(cells: Singles3, mould: Mould) -> int:
    """One step. Returns the most cells of any trail that moved noticeably."""
    _, rows, columns = cells.shape
    area = rows * columns
    planes = cells.reshape(len(cells), area)
    kinds = len(mould.habits)
    smells = np.zeros((kinds, area), np.float32)
    for species in range(kinds):
        for other in range(kinds):
            taste = mould.tastes[species, other]
            for at in range(area):
                smells[species, at] += taste * planes[other, at]
    # Each stage is a loop of its own over a batch, so that the arithmetic vectorises and only the look-ups do not.
    places = np.zeros(_BATCH, np.uint32)
    habits = np.zeros((4, _BATCH), np.float32)
    smelt = np.zeros((3, _BATCH), np.float32)
    laid = np.zeros((rows, columns), np.float32)
    visits = laid.reshape(-1)
    frames = np.zeros((2, (rows + 2) * (columns + 2)), np.float32)
    across = single(1 / columns)
    down = single(1 / rows)
    moved = 0
    for species in range(kinds):
        trail = planes[species]
        smell = smells[species]
        table = mould.habits[species]
        end = (species + 1) * mould.particles
        for at in range(area):
            visits[at] = ZERO
        for first in range(species * mould.particles, end, _BATCH):
            last = min(first + _BATCH, end)
            x = planes[X, first:last]
            y = planes[Y, first:last]
            heading = planes[HEADING, first:last]
            for at in range(len(x)):
                places[at] = _cell(x[at], y[at], rows, columns)
            for at in range(len(x)):
                level = np.uint32(np.int32(trail[places[at]] * single(LEVELS - 1)))
                for habit in range(4):
                    habits[habit, at] = table[level, habit]
            for sensor in range(3):
                for at in range(len(x)):
                    towards = heading[at] + single(sensor - 1) * habits[ANGLE, at]
                    there_x = x[at] + habits[DISTANCE, at] * across * _sine(towards + HALF * HALF)
                    there_y = y[at] + habits[DISTANCE, at] * down * _sine(towards)
                    places[at] = _cell(there_x, there_y, rows, columns)
                for at in range(len(x)):
                    smelt[sensor, at] = smell[places[at]]
            _steer(heading, smelt, habits[TURN], single(mould.curl))
            for at in range(len(x)):
                x[at] = _fraction(x[at] + habits[STRIDE, at] * across * _sine(heading[at] + HALF * HALF))
                y[at] = _fraction(y[at] + habits[STRIDE, at] * down * _sine(heading[at]))
                places[at] = _cell(x[at], y[at], rows, columns)
            for at in range(len(x)):
                visits[places[at]] += ONE
            _renew(x, y, first, single(mould.renewal))
        # A crowd lays only the root of its number, or the strongest trail would draw in every particle.
        for at in range(area):
            visits[at] = trail[at] + single(mould.deposit) * np.sqrt(visits[at])
        put_in_frame(laid, frames[0])
        _spread_trail(frames[0], columns + 2, single(mould.blur), single(mould.kept), frames[1])
        moved = max(moved, take_from_frame(frames[1], cells[species]))
    return moved
