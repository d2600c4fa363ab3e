"""The world: 21 x 11 squares, as in the book, each cut into cells that are open, wall, food or nest."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lab.core.arrays import Bytes2
from lab.core.streams import generator
from lab.engines.interventions import Intervention

ROWS, COLUMNS = 11, 21
OPEN, WALL, FOOD, NEST = range(4)
_NEST, _GOAL = (5, 1), (5, 19)
_MAZE_LOOPS = 7
BRIDGES = "bridge", "even"
# A stretch of each branch of a bridge, both of one length: its row, and its first and last column.
GATES = {"upper": (1, 8, 12), "lower": (9, 8, 12)}

Length = Annotated[float, Field(ge=-1e6, le=1e6)]


class Paint(Intervention):
    """A stroke of a round brush, in squares from the top left corner. It leaves the nest alone."""

    what: Literal["wall", "food", "open"]
    x: Length
    y: Length
    run: Length = 0.0
    rise: Length = 0.0
    radius: Annotated[float, Field(ge=0.1, le=100)] = 0.25

    @property
    def gesture(self) -> str:
        return self.what

    def onto(self, ground: Bytes2) -> Bytes2:
        """It always marks the cells that it passes through, however coarse they are."""
        cell = ROWS / len(ground)
        y, x = ((np.indices(ground.shape) + 0.5) * cell) - np.array([self.y, self.x])[:, None, None]
        along = np.clip((x * self.run + y * self.rise) / max(self.run**2 + self.rise**2, 1e-12), 0, 1)
        across, down = np.abs(x - along * self.run), np.abs(y - along * self.rise)
        touched = (np.hypot(across, down) <= self.radius) | (np.maximum(across, down) <= cell / 2)
        kind = np.uint8({"wall": WALL, "food": FOOD, "open": OPEN}[self.what])
        return np.where(touched & (ground != NEST), kind, ground)


def _maze(squares: Bytes2, rng: np.random.Generator) -> None:
    """Dug depth first. A few more walls are then knocked through, so that there are routes to choose from."""
    squares[:], path = WALL, [_NEST]
    squares[_NEST] = OPEN
    while path:
        row, column = path[-1]
        rooms = [(row + down, column + across) for down, across in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        if rooms := [room for room in rooms if 0 < room[0] < ROWS and 0 < room[1] < COLUMNS and squares[room] == WALL]:
            path.append(room := rooms[rng.integers(len(rooms))])
            squares[room] = squares[(row + room[0]) // 2, (column + room[1]) // 2] = OPEN
        else:
            path.pop()
    inner = squares[1:-1, 1:-1]
    doors = np.argwhere((inner == WALL) & (np.indices(inner.shape).sum(axis=0) % 2 == 1))
    inner[tuple(rng.choice(doors, _MAZE_LOOPS, replace=False).T)] = OPEN


def lay_out(scene: str, seed: int, cells: int) -> Bytes2:
    """With so many cells along the side of a square."""
    squares, nest, goals = np.zeros((ROWS, COLUMNS), np.uint8), _NEST, [_GOAL]
    if scene == "obstacle":
        squares[3:10, 10] = WALL
    elif scene == "several":
        squares[2:8, 5] = squares[:6, 10] = squares[4:, 15] = WALL
    elif scene in BRIDGES:
        row = 3 if scene == "bridge" else 5
        squares[:] = WALL
        squares[row - 1 : row + 2, 1:4] = squares[row - 1 : row + 2, 17:20] = OPEN
        squares[row, 1:20] = squares[1:10, 7:14] = OPEN
        squares[2:9, 8:13] = WALL
        nest, goals = (row, 2), [(row, 18)]
    elif scene == "meadow":
        squares[4:7, 13] = squares[3, 7:9] = squares[7, 6] = WALL
        nest, goals = (5, 10), [(5, 16), (1, 6), (8, 4)]
    elif scene == "rivals":
        squares[4:7, 7] = squares[4:7, 13] = WALL
        nest, goals = (5, 3), [(5, 10), (2, 10), (8, 10), (1, 6), (9, 14), (9, 6), (1, 14)]
    elif scene == "maze":
        _maze(squares, generator(seed, 0))
    elif scene == "picnic":
        squares[3:8, 13] = squares[7, 4:8] = WALL
        nest, goals = (5, 9), [(2, 6), (9, 3), (5, 17), (1, 19), (9, 12), (2, 1)]
    ground = squares.repeat(cells, axis=0).repeat(cells, axis=1)
    disc = np.hypot(*(np.indices((cells, cells)) + 0.5 - cells / 2)) <= cells / 2
    for (row, column), kind in [(nest, NEST), *((goal, FOOD) for goal in goals)]:
        ground[row * cells : (row + 1) * cells, column * cells : (column + 1) * cells][disc] = kind
    return ground
