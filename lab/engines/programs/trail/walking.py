"""An ant that runs its program on a grid that wraps.

Nothing changes between two actions, so a tree comes down to a table: for each action, the next one with food ahead and
the next one without. A pose is four times the cell, plus the heading.
"""

import tomllib

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Floats3, Ints, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.core.resources import resource_text
from lab.core.streams import generator
from lab.search.trees import end_of

SIDE = 32
SYMBOLS = ("", "if_food_ahead", "do2", "do3", "move", "left", "right")
ARITIES = np.array([0, 2, 2, 3, 0, 0, 0])
IF_FOOD, MOVE = 1, 4
# East, south, west and north, as rows and columns.
HEADINGS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
# One ant's steps wait for each other, so several take turns.
_ABREAST = 8


def _poses_after() -> Ints2:
    cell, heading = np.divmod(np.arange(4 * SIDE**2), 4)
    row, column = ((np.column_stack(np.divmod(cell, SIDE)) + HEADINGS[heading]) % SIDE).T
    ahead = row * SIDE + column
    return np.column_stack([4 * ahead + heading, 4 * cell + (heading - 1) % 4, 4 * cell + (heading + 1) % 4, ahead])


# For each pose: the pose after a move, a left turn and a right turn, and the cell ahead.
_AFTER = _poses_after().astype(np.uint16).ravel()


def santa_fe() -> Flags:
    food = np.zeros((SIDE, SIDE), bool)
    for row, columns in tomllib.loads(resource_text("data/santa-fe.toml")).items():
        food[int(row), columns] = True
    return food.ravel()


def random_trail(number: int) -> Flags:
    """Straight runs with gaps of up to two cells, but none just after a turn, like the Santa Fe trail's."""
    rng, best = generator(number, 0), np.zeros((SIDE, SIDE), bool)
    for _ in range(30):
        food, path, heading, gap = np.zeros_like(best), [(0, 0)], 0, 0
        for _ in range(80):
            down, right = HEADINGS[heading].tolist()
            run = [(path[-1][0] + down * n, path[-1][1] + right * n) for n in range(1, rng.integers(4, 10))]
            is_near = any(abs(a - c) + abs(b - d) < 3 for a, b in run[2:] for c, d in path[:-1])
            if is_near or not all(0 <= side < SIDE for side in run[-1]):
                heading = (heading + 2) % 4
                continue
            for cell in run:
                gap = gap + 1 if gap < 2 and cell != run[0] and rng.random() < 0.3 else 0
                food[cell] = not gap and food.sum() < 89
            path, heading = path + run, (heading + rng.choice([1, 3])) % 4
        if (best := max(best, food, key=np.sum)).sum() == 89:
            break
    return best.ravel()


@lean
def _tabulate(symbols: Floats, notes: Ints2, table: Ints) -> int:
    """An entry is eight times an action's node, plus its kind; the next is at twice that node, plus 1 for food ahead.
    Returns an entry that leads to the first action."""
    size, ends, onward = end_of(symbols, ARITIES, 0), notes[2], notes[3]
    for node in range(size - 1, -1, -1):
        symbol = int(symbols[node])
        ends[node] = node + 1
        for _ in range(ARITIES[symbol]):
            ends[node] = ends[ends[node]]
        if symbol >= MOVE:
            notes[0, node] = notes[1, node] = 8 * node + symbol - MOVE
        else:
            notes[0, node] = notes[0, ends[node + 1] if symbol == IF_FOOD else node + 1]
            notes[1, node] = notes[1, node + 1]
    onward[0] = onward[size] = 0
    for node in range(size + 1):
        table[2 * node], table[2 * node + 1] = notes[0, onward[node]], notes[1, onward[node]]
        symbol, child = int(symbols[node]) if node < size else MOVE, node + 1
        for _ in range(ARITIES[symbol]):
            onward[child] = onward[node] if symbol == IF_FOOD or ends[child] == ends[node] else ends[child]
            child = ends[child]
    return 8 * size


@lean
def _act(table: Ints, food: Flags, entry: int, pose: int) -> tuple[int, int]:
    entry = table[np.uintp((entry >> 2) + food[np.uintp(_AFTER[np.uintp(4 * pose + 3)])])]
    pose = int(_AFTER[np.uintp(4 * pose + (entry & 3))])
    food[np.uintp(pose >> 2)] = False
    return entry, pose


@kernel
def judge(start: int, stop: int, trees: Floats3, trail: Flags, moves: int, eaten: Floats) -> None:
    width, total = trees.shape[2] + 1, trail.sum()
    notes, tables = np.empty((4, width), np.int64), np.empty((_ABREAST, 2 * width), np.int64)
    foods, ants = np.empty((_ABREAST, SIDE**2), np.bool_), np.empty((_ABREAST, 2), np.int64)
    for first in range(start, stop, _ABREAST):
        for lane in range(_ABREAST):
            ants[lane, 0], ants[lane, 1] = _tabulate(trees[min(first + lane, stop - 1), 0], notes, tables[lane]), 0
            for cell in range(SIDE**2):
                foods[lane, cell] = trail[cell]
        for _ in range(moves):
            for lane in range(_ABREAST):
                ants[lane, 0], ants[lane, 1] = _act(tables[lane], foods[lane], ants[lane, 0], ants[lane, 1])
        for lane in range(min(_ABREAST, stop - first)):
            left = 0
            for cell in range(SIDE**2):
                left += foods[lane, cell]
            eaten[first + lane] = total - left


@kernel
def walk(tree: Floats2, trail: Flags, moves: int) -> Ints2:
    """A row for the start and for each step, until the food is gone: the node that acted, the pose, and the pellets."""
    width, food, steps = tree.shape[1] + 1, trail.copy(), np.zeros((moves + 1, 3), np.int64)
    table, total = np.empty(2 * width, np.int64), trail.sum()
    entry, pose, step = _tabulate(tree[0], np.empty((4, width), np.int64), table), 0, 0
    while step < moves and steps[step, 2] < total:
        (entry, pose), step = _act(table, food, entry, pose), step + 1
        steps[step, 0], steps[step, 1], steps[step, 2] = entry >> 3, pose, total - food.sum()
    return steps[: step + 1]
