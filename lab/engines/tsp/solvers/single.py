"""Solvers that hold one tour: they build it, or improve it move by move."""

import math
from collections.abc import Generator, Iterator
from typing import ClassVar

import numpy as np

from lab.core.arrays import Indices
from lab.core.errors import LabError
from lab.engines.tsp import moves
from lab.engines.tsp.building import NO_LIMIT, greedy_edge, nearest_neighbour
from lab.engines.tsp.distances import tour_length
from lab.engines.tsp.reversal import reverse_best
from lab.engines.tsp.solvers.base import Solver
from lab.search.stopping import Patience

_STEP_EFFORT = 1_000_000
_CHANGED, _RECHECKED, _SETTLED = range(3)
_PROVEN_CITIES = 5000
_RANDOM_CITIES = 10_000


class Construction(Solver):
    needs_same_fares = needs_closed_tour = True

    def build(self) -> Generator[None, None, Indices]:
        raise NotImplementedError

    def work(self) -> Iterator[None]:
        tour = yield from self.build()
        if not self.state.age and self.terrain.length(tour) == math.inf:
            raise LabError(f"{self.title} found no tour: it ran into a missing road or missed a fixed leg.")
        self.state.seeded = False
        self.keep(tour[None], (yield from self.score(tour[None])))

    def has_converged(self) -> bool:
        return self.state.age > 0


class Nearest(Construction):
    """Without a home, each step tries another start."""

    def build(self) -> Generator[None, None, Indices]:
        around = yield from self.terrain.neighbours(self.land)
        first = self.terrain.home if self.terrain.home >= 0 else self.key % self.land.size
        return (yield from nearest_neighbour(self.land, around.nearest, first))

    def activity(self) -> str:
        return f"best of {self.state.age:,} starts" if self.state.age > 1 and self.terrain.home < 0 else ""


class Greedy(Construction):
    def build(self) -> Generator[None, None, Indices]:
        if self.state.age:
            return self.state.best.copy()
        around = yield from self.terrain.neighbours(self.land)
        return (yield from greedy_edge(self.land, around.nearest))[0]


class RandomTours(Solver):
    """The baseline: the best of ever more random tours."""

    patience = Patience(100)

    def work(self) -> Iterator[None]:
        tours = yield from self.random_tours(max(2, _RANDOM_CITIES // self.land.size))
        lengths = yield from self.score(tours)
        self.keep_patiently(tours[[lengths.argmin()]], lengths.min(keepdims=True))


class LocalSearch(Solver):
    reverses = True
    depth: ClassVar[int]

    def begin(self, how: str) -> Iterator[None]:
        """The first step only lays the tour out."""
        around = yield from self.terrain.neighbours(self.land)
        if self.state.seeded or how == "random":
            tours = self.terrain.twinned((yield from self.random_tours(1)))
        elif how == "greedy":
            tours = (yield from greedy_edge(self.land, around.nearest))[0][None]
        else:
            tours = (yield from nearest_neighbour(self.land, around.nearest, self.key % self.land.size))[None]
        self.state.waiting = tours[0].copy()
        self.keep(tours, (yield from self.score(tours)))

    def improve(self, most_moves: int, kicks: int) -> Generator[None, None, int]:
        """Returns the number of moves."""
        state, land, tours = self.state, self.land, self.state.tours[:1].copy()
        near = (yield from self.terrain.neighbours(land)).candidates
        effort = max(_STEP_EFFORT, 12 * land.size)
        state.waiting, counts = moves.improve(
            land, near, tours[0], state.waiting, self.depth, most_moves, effort, kicks, self.key
        )
        state.count += int(counts[moves.KICKS])
        state.evaluations += max(1, int(counts[moves.KICKS] or counts[moves.MOVES]))
        self.keep(tours, np.array([tour_length(land, tours[0])]))
        return int(counts[moves.MOVES])


class OrOpt(LocalSearch):
    """A few moves a step, so that they can be watched."""

    depth = moves.OR_OPT

    def work(self) -> Iterator[None]:
        state = self.state
        if not state.age:
            yield from self.begin(self.settings.first_tour)
        elif (yield from self.improve(max(1, self.land.size // 40), 0)):
            state.stage = _CHANGED
        if len(state.waiting) or state.stage == _SETTLED:
            return
        # A move can open another far away, and the best one of all may lie beyond the lists of neighbours.
        if state.stage == _CHANGED or (yield from self._reverse_best()):
            state.waiting = state.tours[0].copy()
            state.stage = _RECHECKED
        else:
            state.stage = _SETTLED

    def _reverse_best(self) -> Generator[None, None, bool]:
        before, tours = self.state.tours, self.state.tours.copy()
        if self.land.size <= _PROVEN_CITIES:
            near = (yield from self.terrain.neighbours(self.land)).nearest
            reverse_best(0, 1, self.land, near, False, tours, np.zeros(1, bool))
            self.keep(tours, (yield from self.score(tours)))
        return not np.array_equal(before, tours)

    def has_converged(self) -> bool:
        return self.state.stage == _SETTLED

    def activity(self) -> str:
        return "no move gains" if self.has_converged() else ""


class TwoOpt(OrOpt):
    depth = moves.TWO_OPT
    needs_same_fares = True


class LinKernighan(LocalSearch):
    depth = moves.CHAINS

    def work(self) -> Iterator[None]:
        if self.state.age:
            yield from self.improve(NO_LIMIT, max(self.land.size // 4, 50))
        else:
            yield from self.begin(self.settings.first_tour)

    def has_converged(self) -> bool:
        return self.state.count >= min(max(5 * self.land.size, 2000), max(self.land.size, 50_000))

    def activity(self) -> str:
        return f"{self.state.count:,} kicks" if self.state.count else ""
