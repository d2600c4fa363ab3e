"""Islands breed laws on a few rows each, and start afresh when they stall. Their best go to a hall, on all the rows."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Floats3
from lab.core.streams import generator, subkey
from lab.core.threads import finish
from lab.core.together import together
from lab.engines.programs.formula.laws import breeding, tables
from lab.engines.programs.formula.laws.breeding import COST, ERROR, IS_NEW, LENGTH, Grid
from lab.engines.programs.formula.laws.values import Sample
from lab.engines.programs.formula.laws.vocabulary import Vocabulary
from lab.search.stopping import Patience

HALL = "hall"
# The rows that each island sees, and how many children it waits for progress.
_ISLANDS = {"island1": (64, 1200), "island2": (64, 2500), "island3": (64, 5000), "island4": (160, 5000)}
NAMES = (*_ISLANDS, HALL)
_HALL_CELLS = 288
# An island makes progress if the logarithm of an error, plus this much of its cost, falls by that much.
_COST_WEIGHT, _PROGRESS = 0.15, 0.2
# The children of a generation are this share of the population, so that a step is short.
_TURNOVER = 0.25
_ROWS_A_SLICE = 16_000


@dataclass
class Island:
    """`round` counts its fresh starts, and `stall` the children since its best score last fell.

    A cell that is not `filled` holds no law, only whatever was in memory.
    """

    laws: Floats3
    marks: Floats2
    round: int = 0
    stall: int = 0
    high_water: float = math.inf

    @classmethod
    def empty(cls, cells: int, variables: int) -> "Island":
        return cls(np.empty((cells, tables.ROWS, tables.POWERS + variables)), np.full((cells, breeding.MARKS), np.inf))

    @property
    def filled(self) -> Flags:
        return np.isfinite(self.marks[:, LENGTH])

    def best_as_cheap(self, costs: Floats) -> Floats:
        """For each cost, the least error of a law that costs no more."""
        least: Floats = np.where(self.marks[:, COST] <= costs[:, None], self.marks[:, ERROR], np.inf).min(axis=1)
        return least


class LawSearch:
    def __init__(self, vocabulary: Vocabulary, population: int, seed: int) -> None:
        self.vocabulary = vocabulary
        self._seed = seed
        self._cells = max(1, population // len(_ISLANDS))
        self._children = max(1, round(_TURNOVER * self._cells))
        self._samples: dict[str, tuple[int, Sample]] = {}

    def empty(self) -> dict[str, Island]:
        variables = len(self.vocabulary.variables)
        return {name: Island.empty(_HALL_CELLS if name == HALL else self._cells, variables) for name in NAMES}

    def sample(self, name: str, round: int = 0) -> Sample:
        if self._samples.get(name, (-1,))[0] != round:
            rows = self.vocabulary.data.searched
            if name != HALL:
                rows = generator(self._seed, 2, NAMES.index(name), round).permutation(rows)[: _ISLANDS[name][0]]
            self._samples[name] = round, self.vocabulary.sample(rows)
        return self._samples[name][1]

    def _breed(self, name: str, island: Island, tuning: float, key: int) -> Generator[None, None, tuple[int, float]]:
        """Returns the number of children, and the nodes worked out for them on each of the searched rows."""
        if name != HALL and Patience(_ISLANDS[name][1]).is_spent(island.stall):
            island.marks[:] = np.inf
            island.round += 1
            island.stall = 0
            island.high_water = math.inf
        island.marks[:, IS_NEW] = 0
        sample, grid, key = (
            self.sample(name, island.round),
            Grid(island.laws, island.marks, name == HALL),
            subkey(key, NAMES.index(name)),
        )
        children = max(1, self._children * 64 // max(sample.rows, 64))
        is_paired = (NAMES.index(name) + island.round) % 2 == 1
        grammar = self.vocabulary.paired_grammar if is_paired else self.vocabulary.grammar
        nodes, at_once = 0, max(1, _ROWS_A_SLICE // max(sample.rows, 64))
        for first in range(0, children, at_once):
            if first:
                yield
            nodes += breeding.breed(
                grammar, sample, grid, island.laws[:0], tuning, key, first, min(first + at_once, children)
            )
        score = float((np.log(island.marks[:, ERROR]) + _COST_WEIGHT * island.marks[:, COST]).min())
        island.stall += children
        if score < island.high_water - _PROGRESS:
            island.high_water = score
            island.stall = 0
        return children, nodes * sample.rows / len(self.vocabulary.data.searched)

    def admit(self, name: str, island: Island, laws: Floats3) -> Generator[None, None, int]:
        """Returns the nodes worked out."""
        sample, grid, nodes = self.sample(name, island.round), Grid(island.laws, island.marks, name == HALL), 0
        at_once = max(1, _ROWS_A_SLICE // sample.rows)
        for first in range(0, len(laws), at_once):
            nodes += breeding.breed(self.vocabulary.grammar, sample, grid, laws[first : first + at_once], 0.0, 0, 0, 0)
            yield
        return nodes

    def found_hall(self, hall: Island, constant: Floats2) -> None:
        """It always has a law, even for one row."""
        finish(self.admit(HALL, hall, constant[None]))
        if not hall.filled.any():
            hall.laws[0] = constant
            hall.marks[0] = 1.0

    def advance(self, islands: dict[str, Island], tuning: float, key: int) -> Generator[None, None, tuple[int, float]]:
        """A generation, in place. Returns what `_breed` does."""
        works = [self._breed(name, island, tuning, key) for name, island in islands.items()]
        outcomes = yield from together(works, 3e4 * self._children)
        hall, nodes = islands[HALL], sum(nodes for _, nodes in outcomes)
        for name in _ISLANDS:
            island = islands[name]
            cells = np.flatnonzero(island.marks[:, IS_NEW] > 0)
            errors, costs = island.marks[cells, ERROR], island.marks[cells, COST]
            is_promising = (errors < 1.15 * island.best_as_cheap(costs)) & (errors < 1.5 * hall.best_as_cheap(costs))
            nodes += yield from self.admit(HALL, hall, island.laws[cells[is_promising]])
        return sum(children for children, _ in outcomes), nodes
