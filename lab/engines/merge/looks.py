"""How a rule behaves, as a few numbers, from a trial on a small grid."""

from collections.abc import Generator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes3, Bytes4, Flags, Floats2
from lab.core.machine.kernels import inlined, kernel
from lab.core.streams import generator
from lab.core.threads import spread, thread_count
from lab.engines.merge.family import Family, Grids
from lab.engines.merge.rules import Rule
from lab.engines.merge.sub_rules import KEYS

# A sum of differences over the three channels that the eye picks up, and the side of a patch.
_VISIBLE, _PATCH = 96, 8
_LATER, _EDGE = 12, 4
_CELLS_PER_THREAD = 30_000
_STEPS_PER_SLICE = 150


class Look(IntEnum):
    """Columns of a table of looks. After these comes the share of each key colour."""

    FIGURE = 0  # the share of cells that are not of the commonest key colour
    MOTION = 1  # the share that change visibly in one step
    DRIFT = 2  # and over twelve
    FLASH = 3  # how far the mean colour moves in one step
    GRAIN = 4  # the share that differ visibly from the next cell
    COARSE = 5  # the part of the variance that patches of 8 x 8 cells explain
    SHADES = 6  # how far cells are from pure key colours
    TEXTURE = 7  # the share that differ visibly from the cell three away
    PATCHINESS = 8  # and from the cell eight away


LOOKS = len(Look) + KEYS


class Trial(NamedTuple):
    side: int
    steps: int


@inlined
def _differ(one: Bytes3, y: int, x: int, other: Bytes3, other_y: int, other_x: int) -> bool:
    difference = 0
    for channel in range(3):
        difference += abs(int(np.int64(one[channel, y, x]) - other[channel, other_y, other_x]))
    return difference > _VISIBLE


@kernel
def _measure(start: int, stop: int, first: Bytes4, following: Bytes4, later: Bytes4, looks: Floats2) -> None:
    side = first.shape[2]
    for pane in range(start, stop):
        now, look = first[pane], looks[pane]
        look[:] = 0.0
        for y in range(side):
            for x in range(side):
                look[1] += _differ(now, y, x, following[pane], y, x)
                look[2] += _differ(now, y, x, later[pane], y, x)
                look[4] += (_differ(now, y, x, now, y, x - 1) + _differ(now, y, x, now, y - 1, x)) / 2
                look[7] += _differ(now, y, x, now, y, x - 3)
                look[8] += _differ(now, y, x, now, y - 8, x)
                look[9 + (now[0, y, x] > 127) + 2 * (now[1, y, x] > 127) + 4 * (now[2, y, x] > 127)] += 1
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
            look[3], look[6] = max(look[3], abs(moved) / 255), look[6] + shades / 384
        look /= side**2
        look[0], look[5] = 1 - look[9:].max(), patch_variance / max(variance, 1.0)


def start_trial(family: Family, count: int, side: int) -> Grids:
    """Every trial starts from the same cells, so a rule's looks depend on the rule alone."""
    grids = family.grids(count, side, side)
    grids.cells[...] = family.random_cells((3, side, side), generator(0))
    return grids


def looks_of(rules: Sequence[Rule], trial: Trial) -> Generator[None, None, Floats2]:
    looks = np.empty((len(rules), LOOKS))
    for family in dict.fromkeys(rule.family for rule in rules):
        members = [index for index, rule in enumerate(rules) if rule.family is family]
        size = max(1, _CELLS_PER_THREAD // trial.side**2)
        batches = [members[first : first + size] for first in range(0, len(members), size)]

        def run(start: int, stop: int, family: Family = family, batches: list[list[int]] = batches) -> None:
            for batch in batches[start:stop]:
                looks[batch] = _run_trial(family, np.array([rules[index].numbers for index in batch]), trial)

        # Each thread takes a batch that fits its cache through all its steps.
        stride = thread_count() * max(1, 2 * _STEPS_PER_SLICE // trial.steps)
        for first in range(0, len(batches), stride):
            spread(run, range(first, min(first + stride, len(batches))), _CELLS_PER_THREAD * trial.steps)
            yield
    return looks


def _run_trial(family: Family, genes: Floats2, trial: Trial) -> Floats2:
    grids, pictures, looks = start_trial(family, len(genes), trial.side), [], np.empty((len(genes), LOOKS))
    for steps in (trial.steps - _LATER, 1, _LATER - 1):
        for _ in range(steps):
            grids.step(genes)
        # Some rules live only along the edges, which on a large grid is no life at all.
        pictures.append(family.to_bytes(grids.cells[..., _EDGE:-_EDGE, _EDGE:-_EDGE]))
    _measure(0, len(genes), pictures[0], pictures[1], pictures[2], looks)
    return looks


def faults(looks: Floats2, strictness: float = 1.0) -> dict[str, Flags]:
    """Which are dead, strobing or boiling. Early trials are less strict, as a rule may not have settled yet."""
    figure, motion, drift, flash, grain, coarse = looks[:, : Look.COARSE + 1].T
    return {
        "dead": (figure < 0.04 * strictness) | (drift < 0.02 * strictness),
        "strobing": (flash * strictness > 0.04) | (motion * strictness > 0.15 + 2 * drift),
        "boiling": (motion * strictness > 0.55) | (grain * strictness > 0.5) | (coarse < 0.21 * strictness),
    }


def is_viable(looks: Floats2) -> Flags:
    viable: Flags = ~np.any(list(faults(looks).values()), axis=0)
    return viable


def traits(looks: Floats2) -> Floats2:
    """Looks on scales where a distance of 1 is a plain difference to the eye."""
    roots = np.sqrt(looks.clip(0))
    return np.column_stack([roots[:, : len(Look)] * (3, 2, 2, 0, 3, 3, 3, 3, 3), 1.0 * roots[:, len(Look) :]])
