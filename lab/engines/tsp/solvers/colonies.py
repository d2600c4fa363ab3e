"""Dorigo's ant system, and Stützle and Hoos's MAX-MIN ants."""

from collections.abc import Generator, Iterator

import numpy as np

from lab.core.arrays import Floats, Indices2
from lab.core.threads import sliced
from lab.engines.tsp.ants import LEAST_PHEROMONE, lay_pheromone
from lab.engines.tsp.moves import polish
from lab.engines.tsp.settings import MAX_TWINNED
from lab.engines.tsp.solvers.base import Solver
from lab.search.stopping import Patience

_SEED_TRAIL = 20
_BEST_EVERY = 3
# The chance of building the best tour again, once the trails have settled on it.
_SETTLED_ODDS = 0.05


class AntSystem(Solver):
    usual_population = 30
    patience = Patience(50)
    # Three tables of n x n floats take 600 MB at this size.
    most_cities = 5000

    def first_level(self) -> float:
        return self.settings.pheromone

    def walk(self, wander: float) -> Generator[None, None, tuple[Indices2, Floats]]:
        state, colony, size = self.state, self.terrain.colony, self.land.size
        if not len(state.pheromone):
            state.pheromone = np.full((size, size), self.first_level() / (_SEED_TRAIL if state.seeded else 1))
            if state.seeded:
                self._lay(0.0, self.first_level() * state.length, state.best[None], np.array([state.length]))
        tours, lengths = np.empty((self.population, size), np.int32), np.empty(self.population)
        yield from colony.prepare(state.pheromone, self.settings.alpha, self.settings.beta)
        yield
        yield from colony.walk(wander, self.key, tours, lengths)
        state.evaluations += len(tours)
        return tours, lengths

    def _lay(
        self, loss: float, deposit: float, tours: Indices2, lengths: Floats, least: float = LEAST_PHEROMONE
    ) -> None:
        lay_pheromone(self.state.pheromone, loss, least, deposit, self.terrain.problem.is_symmetric, tours, lengths)

    def work(self) -> Iterator[None]:
        self.keep_patiently(*(yield from self.walk(self.settings.wander)))

    def lay_trails(self) -> None:
        self._lay(self.settings.evaporation, self.settings.deposit, self.state.tours, self.state.lengths)

    def commit(self) -> None:
        self.lay_trails()
        super().commit()


class MaxMin(AntSystem):
    """Only one tour lays pheromone, which stays between a floor and 1."""

    patience = Patience(200)

    def first_level(self) -> float:
        return 1.0

    @property
    def polishes(self) -> bool:
        return self.settings.polish and (self.terrain.problem.is_symmetric or self.land.size <= MAX_TWINNED)

    def work(self) -> Iterator[None]:
        tours, lengths = yield from self.walk(0.0)
        if self.polishes:
            land, tours = self.terrain.two_way, self.terrain.twinned(tours)
            around = yield from self.terrain.neighbours(land)
            yield from sliced(polish, len(tours), 700 * land.size, land, around, 0.0, 0, tours, lengths)
        self.keep_patiently(self.terrain.untwinned(tours), lengths)

    def lay_trails(self) -> None:
        state, size, fading = self.state, self.land.size, self.settings.fading
        each_move = _SETTLED_ODDS ** (1 / size)
        least = 1 / (2 * size) if self.polishes else min(1, (1 - each_move) / (max(size / 2 - 1, 1) * each_move))
        tour = state.best if state.age % _BEST_EVERY == _BEST_EVERY - 1 else state.tours[state.lengths.argmin()]
        self._lay(fading, fading, tour[None], np.ones(1), least)
