"""What all solvers share."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2, Ints
from lab.core.errors import LabError
from lab.core.state import stored_as, within
from lab.core.streams import generator
from lab.core.threads import sliced
from lab.engines.tsp.distances import Map, measure
from lab.engines.tsp.feasible import search_in_depth
from lab.engines.tsp.settings import MAX_TWINNED, SOLVERS, RouteSettings
from lab.engines.tsp.terrain import Terrain
from lab.formats.problems import MAX_CITIES
from lab.search.stopping import Patience

MAX_GENES = 20_000_000
_SEARCH_EFFORT = 300_000


@dataclass
class SolverState:
    """`best` is always a valid tour. Unless the solver was `seeded` with it, its own first tour replaces it.

    `age` counts steps since it started afresh, and `stall` those since it last gained. `stage` and `count` are its own.
    """

    best: Indices
    length: float
    seeded: bool = False
    evaluations: int = 0
    pheromone: Floats2 = field(default_factory=lambda: np.empty((0, 0)))
    tours: Indices2 = field(default_factory=lambda: np.empty((0, 0), np.int32))
    lengths: Floats = field(default_factory=lambda: np.empty(0))
    waiting: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    age: int = 0
    stall: int = field(default=0, metadata=stored_as("idle"))
    stage: int = 0
    count: int = 0
    threshold: float = 0.5


def are_tours(tours: Indices2 | Ints, size: int) -> bool:
    return not len(tours) or (tours.shape[1] == size and bool((np.sort(tours) == np.arange(size)).all()))


class Solver:
    """One step of a method. Its state is a shallow copy, so `work` must replace arrays and not write to them."""

    usual_population: ClassVar[int] = 1
    patience: ClassVar[Patience]
    most_cities: ClassVar[int] = MAX_CITIES
    # It works on `Terrain.two_way`.
    reverses: ClassVar[bool] = False
    needs_same_fares: ClassVar[bool] = False
    needs_closed_tour: ClassVar[bool] = False

    def __init__(self, name: str, terrain: Terrain, settings: RouteSettings, state: SolverState, key: int) -> None:
        self.title = SOLVERS[name]
        self.terrain = terrain
        self.settings = settings
        self.state = state
        self.key = key

    @property
    def land(self) -> Map:
        return self.terrain.two_way if self.reverses else self.terrain.land

    @property
    def population(self) -> int:
        return self.settings.population or self.usual_population

    def check(self) -> None:
        problem, advice = self.terrain.problem, "Choose another solver."
        if self.settings.solver == "race":
            advice = "Choose another racer in its place (first, second, third or fourth)."
        if not problem.is_symmetric and self.needs_same_fares:
            raise LabError(f"{self.title} needs each fare to be the same both ways, which here it is not. {advice}")
        if self.terrain.is_open and self.needs_closed_tour:
            raise LabError(f"{self.title} builds closed tours only. {advice}")
        most = MAX_TWINNED if self.reverses and not problem.is_symmetric else self.most_cities
        if len(problem) > most:
            raise LabError(f"This map has {len(problem):,} cities; {self.title} takes up to {most:,}. {advice}")
        if self.usual_population > 1 and self.population * len(problem) > MAX_GENES:
            raise LabError(f"On this map, {self.title} takes a population of up to {MAX_GENES // len(problem):,}.")

    def is_sound(self) -> bool:
        state, size = self.state, self.land.size
        return (
            are_tours(state.best[None], self.terrain.land.size)
            and math.isclose(state.length, self.terrain.length(state.best), rel_tol=1e-9)
            and state.length < math.inf
            and are_tours(state.tours, size)
            and len(state.lengths) == len(state.tours)
            and (state.age == 0) == (len(state.tours) == 0)
            and within(state.lengths, -1e40, 1e40)
            and state.pheromone.shape in ((0, 0), (self.terrain.land.size,) * 2)
            and within(state.pheromone, 1e-12, 1e40)
            and within(state.threshold, 0, 1e12)
            and within(state.waiting, 0, size - 1)
            and within(np.array([state.age, state.stall, state.stage, state.count, state.evaluations]), 0, 2**60)
        )

    def work(self) -> Iterator[None]:
        raise NotImplementedError

    def commit(self) -> None:
        """The step can no longer be dropped, so large arrays may now be changed in place."""
        self.state.age += 1

    def has_converged(self) -> bool:
        return self.patience.is_spent(self.state.stall)

    def activity(self) -> str:
        """A few words on where it stands."""
        return ""

    def rng(self) -> np.random.Generator:
        return generator(self.key % 2**64)

    def keep(self, tours: Indices2, lengths: Floats) -> None:
        """These are the tours in hand. The shortest may be a new best."""
        state, winner = self.state, lengths.argmin()
        state.tours = tours
        state.lengths = lengths
        to_beat = state.length * (1 - 1e-13) if state.age or state.seeded else math.inf
        if lengths[winner] < to_beat:
            tour = self.terrain.untwinned(tours[winner][None])[0]
            if (length := self.terrain.length(tour)) < to_beat:
                state.best = tour.copy()
                state.length = length

    def keep_patiently(self, tours: Indices2, lengths: Floats) -> None:
        before = self.state.length
        self.keep(tours, lengths)
        self.state.stall = self.state.stall + 1 if self.state.length == before else 0

    def score(self, tours: Indices2) -> Generator[None, None, Floats]:
        lengths = np.empty(len(tours))
        yield from sliced(
            measure, len(tours), tours.shape[1] * (1 if len(self.land.table) else 8), self.land, tours, lengths
        )
        self.state.evaluations += len(tours)
        return lengths

    def random_tours(self, count: int) -> Generator[None, None, Indices2]:
        """Valid ones, which start with the anchors. A seed is the first."""
        terrain, rng, skip = self.terrain, self.rng(), len(self.terrain.anchors)
        tours = np.tile(terrain.anchored(self.state.best), (count, 1))
        drawn = tours[self.state.seeded :]
        if terrain.is_constrained:
            effort, outcomes = _SEARCH_EFFORT + 10 * terrain.land.size**2, np.empty(len(drawn), np.int64)
            yield from sliced(search_in_depth, len(drawn), effort, terrain.land, effort, self.key, drawn, outcomes)
        for member, tour in enumerate(drawn):
            if terrain.is_constrained:
                tour[:] = terrain.anchored(tour)
            else:
                rng.shuffle(tour[skip:])
            if member % 50 == 49:
                yield
        return tours
