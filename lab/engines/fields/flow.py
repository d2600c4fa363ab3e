"""The transport step of Flow-Lenia (Plantec and others, 2023)."""

from typing import Any

import numpy as np

from lab.core.arrays import Floats2
from lab.core.machine.kernels import kernel, lean
from lab.engines.fields.singles import (
    ONE,
    TRACE,
    TWO,
    ZERO,
    Singles,
    Singles2,
    Singles3,
    bell,
    clipped,
    put_in_frame,
    single,
    take_from_frame,
    wrap_edges,
)

# Half the side of the square that a cell's mass is spread over.
SPREAD = 0.65
# The furthest that mass moves in a step, so that the square lies within the cell's eight neighbours.
REACH = 1.5 - SPREAD


@lean
def _sobel_across(field: Singles, below: Singles, further: Singles, at: int) -> Any:
    return field[at + 2] - field[at] + TWO * (below[at + 2] - below[at]) + further[at + 2] - further[at]


@lean
def _sobel_down(field: Singles, further: Singles, at: int) -> Any:
    return further[at] - field[at] + TWO * (further[at + 1] - field[at + 1]) + further[at + 2] - field[at + 2]


@lean
def _share(shift: Any) -> Any:
    """Of a square that has moved by `shift`, the part that lies in the next cell."""
    return clipped((shift + single(SPREAD - 0.5)) * single(0.5 / SPREAD), ZERO, ONE)


@lean
def _find_shifts(
    affinity: Singles, total: Singles, pitch: int, dt: Any, theta: Any, shifts: Singles, down: bool
) -> None:
    affinity_level = affinity[pitch:]
    affinity_below = affinity[2 * pitch :]
    total_level = total[pitch:]
    total_below = total[2 * pitch :]
    inner = shifts[pitch + 1 :]
    for at in range(len(total) - 2 * pitch - 2):
        crowding = total_level[at + 1] * (ONE / theta)
        alpha = clipped(crowding * crowding, ZERO, ONE)
        if down:
            pull = _sobel_down(affinity, affinity_below, at)
            push = _sobel_down(total, total_below, at)
        else:
            pull = _sobel_across(affinity, affinity_level, affinity_below, at)
            push = _sobel_across(total, total_level, total_below, at)
        inner[at] = clipped(dt * ((ONE - alpha) * pull - alpha * push), single(-REACH), single(REACH))


@lean
def _send(mass: Singles, across: Singles, down: Singles, way: int, sent: Singles, arrived: Singles) -> None:
    """Add the mass that goes one row down, stays in its row or goes one row up, as `way` is 1, 0 or -1."""
    for at in range(len(mass)):
        lower = _share(down[at])
        higher = _share(-down[at])
        sent[at] = mass[at] * (lower if way > 0 else higher if way < 0 else ONE - lower - higher)
    for at in range(len(mass) - 2):
        stays = ONE - _share(across[at + 1]) - _share(-across[at + 1])
        arrived[at] += sent[at] * _share(across[at]) + sent[at + 1] * stays + sent[at + 2] * _share(-across[at + 2])


@kernel
def flow(cells: Singles3, potentials: Singles3, growths: Floats2, dt: float, theta: float) -> int:
    """A row of `growths` is a potential's target channel, weight, mu and sigma. Returns the most cells that moved."""
    channels, rows, columns = cells.shape
    pitch = columns + 2
    work = np.zeros((7, (rows + 2) * pitch), np.float32)
    total = work[0]
    affinity = work[1]
    across = work[2]
    down = work[3]
    mass = work[4]
    arrived = work[5]
    plain = np.zeros((rows, columns), np.float32)
    summed = plain.reshape(-1)
    for channel in range(channels):
        own = cells[channel].reshape(-1)
        for at in range(len(summed)):
            summed[at] += own[at]
    put_in_frame(plain, total)
    moved = 0
    for channel in range(channels):
        for at in range(len(summed)):
            summed[at] = ZERO
        for index in range(len(growths)):
            if growths[index, 0] == channel:
                potential = potentials[index].reshape(-1)
                weight = single(growths[index, 1])
                mu = single(growths[index, 2])
                sharpness = single(1 / growths[index, 3])
                for at in range(len(summed)):
                    summed[at] += weight * (TWO * bell((potential[at] - mu) * sharpness) - ONE)
        put_in_frame(plain, affinity)
        put_in_frame(cells[channel], mass)
        _find_shifts(affinity, total, pitch, single(dt), single(theta), across, False)
        _find_shifts(affinity, total, pitch, single(dt), single(theta), down, True)
        wrap_edges(across, rows, columns)
        wrap_edges(down, rows, columns)
        for at in range(len(arrived)):
            arrived[at] = ZERO
        for way in range(-1, 2):
            start = (1 - way) * pitch
            stop = start + rows * pitch
            _send(mass[start:stop], across[start:stop], down[start:stop], way, work[6], arrived[pitch + 1 :])
        for at in range(len(arrived)):
            arrived[at] = arrived[at] if arrived[at] > TRACE else ZERO
        moved = max(moved, take_from_frame(arrived, cells[channel]))
    return moved


@lean
def _blur_row(field: Singles2, row: int, padded: Singles, blurred: Singles) -> None:
    """Weights of 1, 2, 2, 2 and 1 along both axes cancel waves that are two or four cells long."""
    rows, columns = field.shape
    top = field[(row - 2) % rows]
    above = field[(row - 1) % rows]
    level = field[row]
    below = field[(row + 1) % rows]
    bottom = field[(row + 2) % rows]
    inner = padded[2:]
    for x in range(columns):
        inner[x] = top[x] + TWO * (above[x] + level[x] + below[x]) + bottom[x]
    for x in range(2):
        padded[x] = inner[(x - 2) % columns]
        inner[columns + x] = inner[x % columns]
    for x in range(columns):
        blurred[x] = (padded[x] + TWO * (padded[x + 1] + padded[x + 2] + padded[x + 3]) + padded[x + 4]) / single(64)


@kernel
def settle(cells: Singles3, dt: float, theta: float, settled: Singles3) -> None:
    """Blur the cells where they are so packed that a step overshoots, and so would rock as a chequerboard."""
    channels, rows, columns = cells.shape
    padded = np.zeros(columns + 4, np.float32)
    shares = np.zeros(columns, np.float32)
    for row in range(rows):
        for x in range(columns):
            shares[x] = ZERO
        for channel in range(channels):
            blurred = settled[channel, row]
            _blur_row(cells[channel], row, padded, blurred)
            for x in range(columns):
                shares[x] += blurred[x]
        for x in range(columns):
            crowding = shares[x] * single(1 / theta)
            # How much of a ripple one step's push takes away. Sobel's slope is eight times the true one.
            gain = single(8 * dt) * shares[x] * clipped(crowding * crowding, ZERO, ONE)
            shares[x] = clipped(TWO * (gain - single(0.3)), ZERO, ONE)
        for channel in range(channels):
            blurred = settled[channel, row]
            sharp = cells[channel, row]
            for x in range(columns):
                blurred[x] = sharp[x] + shares[x] * (blurred[x] - sharp[x])
