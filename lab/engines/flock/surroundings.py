"""What birds meet besides each other: hawks, a lure, the roost and walls. These act after the three rules."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices2
from lab.core.machine.kernels import inlined, kernel
from lab.engines.flock.tree import Tree
from lab.engines.raster import offset_from_segment

# A wall is a row of x, y, run, rise and radius: a segment from (x, y), thickened.
WALL_COLUMNS = 5
_MAP_CELLS = 512
# Birds start to veer this far from a wall.
_WARY = 45.0
_FLEE, _CHASE, _VEER = 0.8, 0.3, 0.45


class WallMap(NamedTuple):
    """For each cell of a grid over the world, the nearest wall (-1 if none is close) and its distance."""

    nearest: Indices2
    distance: Floats2
    width: float
    height: float


def empty_map(width: float, height: float) -> WallMap:
    shape = _MAP_CELLS, _MAP_CELLS
    return WallMap(np.full(shape, -1, np.int32), np.full(shape, np.inf), width, height)


@inlined
def short_way(offset: float, period: float) -> float:
    return offset - period * math.floor(offset / period + 0.5)


@inlined
def _from_wall(
    walls: Floats2, wall: int, x: float, y: float, width: float, height: float
) -> tuple[float, float, float]:
    """The offset of a point from a wall's spine, and its distance from the wall's surface."""
    run, rise = walls[wall, 2], walls[wall, 3]
    x = short_way(x - walls[wall, 0] - run / 2, width) + run / 2
    y = short_way(y - walls[wall, 1] - rise / 2, height) + rise / 2
    across, down = offset_from_segment(x, y, run, rise)
    return across, down, math.sqrt(across * across + down * down) - walls[wall, 4]


@kernel
def chart(walls: Floats2, first: int, wall_map: WallMap) -> None:
    """Enter the walls from `first` on."""
    cell_width, cell_height = wall_map.width / _MAP_CELLS, wall_map.height / _MAP_CELLS
    for wall in range(first, len(walls)):
        reach = walls[wall, 4] + _WARY
        column = math.floor((walls[wall, 0] + walls[wall, 2] / 2) / cell_width)
        row = math.floor((walls[wall, 1] + walls[wall, 3] / 2) / cell_height)
        columns = min(int((abs(walls[wall, 2]) / 2 + reach) / cell_width) + 1, _MAP_CELLS // 2)
        rows = min(int((abs(walls[wall, 3]) / 2 + reach) / cell_height) + 1, _MAP_CELLS // 2)
        for down in range(row - rows, row + rows + 1):
            for across in range(column - columns, column + columns + 1):
                x, y = (across + 0.5) * cell_width, (down + 0.5) * cell_height
                distance = _from_wall(walls, wall, x, y, wall_map.width, wall_map.height)[2]
                cell = down % _MAP_CELLS, across % _MAP_CELLS
                if distance < wall_map.distance[cell]:
                    wall_map.distance[cell], wall_map.nearest[cell] = distance, wall


@kernel
def wall_distances(walls: Floats2, x: float, y: float, width: float, height: float, distances: Floats) -> None:
    for wall in range(len(walls)):
        distances[wall] = _from_wall(walls, wall, x, y, width, height)[2]


@inlined
def _turned(heading: float, x: float, y: float, share: float) -> float:
    heading = (heading + share * short_way(math.atan2(y, x) - heading, math.tau)) % math.tau
    return heading if heading < math.tau else 0.0


@kernel
def heed_pointer(start: int, stop: int, tree: Tree, headings: Floats, pointer: Floats) -> None:
    """`pointer` is x, y, reach, and +1 for a lure or -1 for a hawk."""
    reach, sign = pointer[2], pointer[3]
    for slot in range(start, stop):
        dx, dy = short_way(pointer[0] - tree.x[slot], tree.width), short_way(pointer[1] - tree.y[slot], tree.height)
        nearness = 1 - (dx * dx + dy * dy) / (reach * reach)
        if nearness > 0:
            headings[slot] = _turned(headings[slot], sign * dx, sign * dy, nearness * (_CHASE if sign > 0 else _FLEE))


@kernel
def heed_roost(start: int, stop: int, tree: Tree, headings: Floats, x: float, y: float, pull: float) -> None:
    """Birds turn towards it, by the share `pull` at the edge of the sky and hardly at all near it."""
    for slot in range(start, stop):
        dx, dy = x - tree.x[slot], y - tree.y[slot]
        farness = (2 * dx / tree.width) ** 2 + (2 * dy / tree.height) ** 2
        headings[slot] = _turned(headings[slot], dx, dy, min(pull * farness, 1.0))


@kernel
def avoid_walls(
    start: int, stop: int, tree: Tree, headings: Floats, walls: Floats2, wall_map: WallMap, speed: float
) -> None:
    for slot in range(start, stop):
        x, y, heading = tree.x[slot], tree.y[slot], headings[slot]
        row, column = int(y / wall_map.height * _MAP_CELLS), int(x / wall_map.width * _MAP_CELLS)
        wall = wall_map.nearest[row % _MAP_CELLS, column % _MAP_CELLS]
        if wall < 0:
            continue
        across, down, distance = _from_wall(walls, wall, x, y, wall_map.width, wall_map.height)
        if distance <= speed:
            # The next step could end inside, so the bird turns straight out.
            headings[slot] = _turned(heading, across, down, 1.0)
        elif distance < _WARY and across * math.cos(heading) + down * math.sin(heading) < 0:
            headings[slot] = _turned(heading, across, down, _VEER * (1 - distance / _WARY) ** 2)
