"""Particle swarm optimisation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.kernels import inlined, kernel
from lab.core.streams import derive, uniform
from lab.search.optimizer import Optimizer, Population, Proposal
from lab.search.settings import SearchSettings


class Pulls(NamedTuple):
    inertia: float
    own: float
    swarm: float
    limit: float


@inlined
def next_velocity(velocity: float, to_own: float, to_swarm: float, r1: float, r2: float, pulls: Pulls) -> float:
    velocity = pulls.inertia * velocity + pulls.own * r1 * to_own + pulls.swarm * r2 * to_swarm
    return min(max(velocity, -pulls.limit), pulls.limit)


@kernel
def _accelerate(
    places: Floats2, velocities: Floats2, own_bests: Floats2, best: Floats, pulls: Pulls, seed: int, iteration: int
) -> None:
    for particle in range(len(places)):
        key = derive(derive(seed, iteration), particle)
        place, velocity, own_best = places[particle], velocities[particle], own_bests[particle]
        for axis in range(len(best)):
            r1, r2 = uniform(key, 2 * axis), uniform(key, 2 * axis + 1)
            to_own, to_swarm = own_best[axis] - place[axis], best[axis] - place[axis]
            velocity[axis] = next_velocity(velocity[axis], to_own, to_swarm, r1, r2, pulls)


@dataclass
class Particles(Population):
    velocities: Floats2
    own_bests: Floats2
    own_scores: Floats


class Swarm(Optimizer):
    usual_population = 30
    state: Particles

    def __init__(self, dimensions: int, settings: SearchSettings, rng: np.random.Generator) -> None:
        super().__init__(dimensions, settings, rng)
        start = self.state
        self._velocities = rng.uniform(-2, 2, start.members.shape)
        self.state = Particles(
            **vars(start), velocities=self._velocities, own_bests=start.members.copy(), own_scores=start.scores.copy()
        )

    def _propose(self, settings: SearchSettings) -> Proposal:
        state = self.state
        # "No limit" still has one, far out, so that a diverging swarm's numbers stay finite.
        pulls = Pulls(settings.inertia, settings.own_pull, settings.swarm_pull, settings.speed_limit or 1e30)
        self._velocities = state.velocities.copy()
        _accelerate(state.members, self._velocities, state.own_bests, state.best, pulls, self._key, state.iterations)
        yield
        return state.members + self._velocities

    def _accept(self, candidates: Floats2, scores: Floats) -> None:
        state = self.state
        state.members, state.scores, state.velocities = candidates, scores, self._velocities
        better = scores < state.own_scores
        np.copyto(state.own_bests, candidates, where=better[:, None])
        np.copyto(state.own_scores, scores, where=better)
