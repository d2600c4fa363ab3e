"""Ant colony optimisation of the path from the nest to a goal, on the grid of squares."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes2, Floats, Floats2, Floats3, Ints, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import derive, uniform
from lab.engines.foraging.ground import FOOD, NEST, WALL
from lab.search.selection import roulette

# East, south, west and north, as rows and columns.
DOWN, ACROSS = (0, 1, 0, -1), (1, 0, -1, 0)


class Habits(NamedTuple):
    """`weights` are [row][column][way]: pheromone and nearness together, and 0 towards a wall."""

    weights: Floats3
    wander: float
    deposit: float


def weigh(ground: Bytes2, pheromone: Floats3, alpha: float, beta: float) -> Floats3:
    squares, food = np.indices(ground.shape).transpose(1, 2, 0), np.argwhere(ground == FOOD)
    away = np.linalg.norm(squares[:, :, None] - food, axis=3).min(axis=2, initial=999)
    appeal: Floats2 = np.pad((1 + away) ** -beta * (ground != WALL), 1)
    onward = [np.roll(appeal, (-down, -across), (0, 1))[1:-1, 1:-1] for down, across in zip(DOWN, ACROSS, strict=True)]
    return pheromone**alpha * np.stack(onward, axis=2)


@lean
def _next_way(habits: Habits, visited: Bytes2, row: int, column: int, key: int, sums: Floats) -> int:
    """-1 at a dead end."""
    blind, total = uniform(key, 0) < habits.wander, 0.0
    for way in range(4):
        weight = habits.weights[row, column, way]
        if weight > 0 and not visited[row + DOWN[way], column + ACROSS[way]]:
            total += 1.0 if blind else weight
        sums[way] = total
    return roulette(sums, uniform(key, 1)) if total else -1


@kernel
def search(ground: Bytes2, habits: Habits, key: int, laid: Floats3, paths: Ints2, lengths: Ints) -> None:
    """Each ant's path, as squares numbered row by row, and what they lay in all. Length 0 means no food was found."""
    columns, visited, sums = ground.shape[1], np.empty_like(ground), np.empty(4)
    nest, ways = (ground == NEST).argmax(), np.empty(ground.size, np.int64)
    for ant in range(len(lengths)):
        path, length, move = paths[ant], 0, 0
        visited[:], path[0] = 0, nest
        while length >= 0 and ground[path[length] // columns, path[length] % columns] != FOOD:
            row, column, move = path[length] // columns, path[length] % columns, move + 1
            visited[row, column] = 1
            ways[length] = _next_way(habits, visited, row, column, derive(derive(key, ant), move), sums)
            if ways[length] < 0:
                length -= 1
            else:
                path[length + 1] = path[length] + columns * DOWN[ways[length]] + ACROSS[ways[length]]
                length += 1
        lengths[ant] = max(length, 0)
        for position in range(length):
            laid[path[position] // columns, path[position] % columns, ways[position]] += habits.deposit / length
