"""Whether a universe of key colours is worth watching: not dead, strobing or boiling."""

from enum import IntEnum

import numpy as np

from lab.core.arrays import Bytes3, Bytes4, Flags, Floats2
from lab.core.machine.kernels import inlined, kernel

# A sum of differences over the three channels that the eye picks up, and the side of a patch.
_VISIBLE, _PATCH = 96, 8


class Sign(IntEnum):
    """Columns of a table of vital signs. After these comes the share of each key colour."""

    FIGURE = 0  # the share of cells that are not of the commonest key colour
    MOTION = 1  # the share that change visibly in one step
    DRIFT = 2  # and over twelve
    FLASH = 3  # how far the mean colour moves in one step
    GRAIN = 4  # the share that differ visibly from the next cell
    COARSE = 5  # the part of the variance that patches of 8 x 8 cells explain
    SHADES = 6  # how far cells are from pure key colours
    TEXTURE = 7  # the share that differ visibly from the cell three away
    PATCHINESS = 8  # and from the cell eight away


@inlined
def _differ(one: Bytes3, y: int, x: int, other: Bytes3, other_y: int, other_x: int) -> bool:
    difference = 0
    for channel in range(3):
        difference += abs(int(np.int64(one[channel, y, x]) - other[channel, other_y, other_x]))
    return difference > _VISIBLE


@kernel
def _measure(first: Bytes4, following: Bytes4, later: Bytes4, signs: Floats2) -> None:
    side = first.shape[2]
    for pane in range(len(first)):
        now, sign = first[pane], signs[pane]
        sign[:] = 0.0
        for y in range(side):
            for x in range(side):
                sign[1] += _differ(now, y, x, following[pane], y, x)
                sign[2] += _differ(now, y, x, later[pane], y, x)
                sign[4] += (_differ(now, y, x, now, y, x - 1) + _differ(now, y, x, now, y - 1, x)) / 2
                sign[7] += _differ(now, y, x, now, y, x - 3)
                sign[8] += _differ(now, y, x, now, y - 8, x)
                sign[9 + (now[0, y, x] > 127) + 2 * (now[1, y, x] > 127) + 4 * (now[2, y, x] > 127)] += 1
        variance = patch_variance = 0.0
        for channel in range(3):
            total = squares = patch_squares = moved = shades = 0
            for top in range(0, side, _PATCH):
                for left in range(0, side, _PATCH):
                    patch = 0
                    for y in range(top, top + _PATCH):
                        for x in range(left, left + _PATCH):
                            value = int(np.int64(now[channel, y, x]))
                            patch, squares, shades = patch + value, squares + value**2, shades + min(value, 255 - value)
                            moved += following[pane, channel, y, x] - value
                    total, patch_squares = total + patch, patch_squares + patch**2
            variance += squares - total**2 / side**2
            patch_variance += patch_squares / _PATCH**2 - total**2 / side**2
            sign[3], sign[6] = max(sign[3], abs(moved) / 255), sign[6] + shades / 384
        sign /= side**2
        sign[0], sign[5] = 1 - sign[9:].max(), patch_variance / max(variance, 1.0)


def vital_signs(first: Bytes4, following: Bytes4, later: Bytes4) -> Floats2:
    signs = np.empty((len(first), len(Sign) + 8))
    _measure(first, following, later, signs)
    return signs


def is_healthy(signs: Floats2, strictness: float = 1.0) -> Flags:
    """Early trials are less strict, as a rule may not have settled yet."""
    figure, motion, drift, flash, grain, coarse = signs[:, : Sign.COARSE + 1].T
    is_dead = (figure < 0.04 * strictness) | (drift < 0.02 * strictness)
    is_strobing = (flash * strictness > 0.04) | (motion * strictness > 0.15 + 2 * drift)
    is_boiling = (motion * strictness > 0.55) | (grain * strictness > 0.5) | (coarse < 0.16 * strictness)
    healthy: Flags = ~(is_dead | is_strobing | is_boiling)
    return healthy
