"""The true shortest way from the nest to food."""

import math
from collections import deque

import numpy as np

from lab.core.arrays import Bytes2, Floats, Floats2, Ints, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.engines.foraging.ground import FOOD, NEST, WALL


@lean
def _is_pinched(walls: Bytes2, x: int, y: int) -> bool:
    """Whether two walls meet only at this corner, where no ant can squeeze through. `walls` has a border all round."""
    return bool(walls[y, x] == walls[y + 1, x + 1] != walls[y, x + 1] == walls[y + 1, x])


@lean
def _in_sight(walls: Bytes2, x: int, y: int, to_x: int, to_y: int) -> bool:
    """Between two corners of cells. The line may graze a wall."""
    run, rise, east, south = abs(to_x - x), abs(to_y - y), 1 if to_x >= x else -1, 1 if to_y >= y else -1
    across = down = 0
    while across < run or down < rise:
        column, row = x + east * across + (east > 0), y + south * down + (south > 0)
        if walls[row, column] and walls[row - (rise == 0), column - (run == 0)]:
            return False
        order = (across + 1) * rise - (down + 1) * run
        across, down = across + (order <= 0), down + (order >= 0)
        if (order == 0 or run * rise == 0) and _is_pinched(walls, x + east * across, y + south * down):
            return False
    return True


@kernel
def _connect(walls: Bytes2, corners: Ints2, slants: Ints, goals: int, lengths: Floats, sources: Ints) -> int:
    """Dijkstra's search among corners that see each other. Returns the nearest of the first `goals`, or -1.

    A taut path touches a wall's corner only on a line that stays outside it, which `slants` tells.
    """
    settled = np.zeros(len(corners), np.bool_)
    while True:
        here, least = -1, np.inf
        for corner in range(len(corners)):
            if lengths[corner] < least and not settled[corner]:
                here, least = corner, lengths[corner]
        if here < goals:
            return here
        settled[here], x, y = True, corners[here, 0], corners[here, 1]
        for corner in range(len(corners)):
            run, rise = corners[corner, 0] - x, corners[corner, 1] - y
            if settled[corner] or run * rise * slants[here] > 0 or run * rise * slants[corner] > 0:
                continue
            length = least + math.sqrt(run * run + rise * rise)
            if length < lengths[corner] and _in_sight(walls, x, y, x + run, y + rise):
                lengths[corner], sources[corner] = length, here


def _around_corners(cells: Bytes2) -> list[Bytes2]:
    return [cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]]


def taut_path(ground: Bytes2) -> Floats2:
    """At any angle, from the nest's edge to the food's, as x and y in cells. Empty if there is none."""
    walls = np.pad(ground == WALL, 1, constant_values=True).astype(np.uint8)
    a, b, c, d = _around_corners(walls)
    passable = ~((a == d) & (b == c) & (a != b))
    food, nest = (sum(_around_corners(np.pad(ground == kind, 1).astype(np.uint8))) % 4 > 0 for kind in (FOOD, NEST))
    groups = [np.argwhere(mask)[:, ::-1] for mask in (food & passable, nest & passable, a + b + c + d == 1)]
    corners, (goals, starts, _) = np.ascontiguousarray(np.vstack(groups)), map(len, groups)
    slants = np.where(a + d, 1, -1)[corners[:, 1], corners[:, 0]] * (np.arange(len(corners)) >= goals + starts)
    lengths, sources = np.full(len(corners), np.inf), np.full(len(corners), -1)
    lengths[goals : goals + starts] = 0
    path = [_connect(walls, corners, slants, goals, lengths, sources)]
    while path[-1] >= 0:
        path.append(int(sources[path[-1]]))
    return np.array(corners[path[-2::-1]], np.float64)


def path_of_squares(ground: Bytes2) -> Floats2:
    """By steps to the four neighbours, from centre to centre."""
    (row, column), *_ = np.argwhere(ground == NEST).tolist()
    paths, seen = deque([[(row, column)]]), {(row, column)}
    while paths:
        row, column = (path := paths.popleft())[-1]
        if ground[row, column] == FOOD:
            return np.array([(x + 0.5, y + 0.5) for y, x in path])
        for square in ((row, column + 1), (row + 1, column), (row - 1, column), (row, column - 1)):
            inside = 0 <= square[0] < ground.shape[0] and 0 <= square[1] < ground.shape[1]
            if inside and square not in seen and ground[square] != WALL:
                seen.add(square)
                paths.append([*path, square])
    return np.empty((0, 2))
