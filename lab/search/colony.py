"""Continuous ant colony optimisation. The members are an archive, sorted best first."""

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.kernels import inlined, kernel
from lab.core.streams import derive, normal, uniform
from lab.core.threads import sliced
from lab.search.optimizer import Optimizer, Proposal
from lab.search.selection import roulette
from lab.search.settings import SearchSettings

_COLLAPSED, _REVIVED = 1e-7, 0.1


def rank_weights(size: int, locality: float) -> Floats:
    return np.exp(-0.5 * (np.arange(size) / (locality * size)) ** 2)


@inlined
def deviations(archive: Floats2, model: int, spread: float, sigma: Floats) -> None:
    sigma[:] = 0.0
    for member in range(len(archive)):
        for axis in range(len(sigma)):
            sigma[axis] += abs(archive[member, axis] - archive[model, axis])
    for axis in range(len(sigma)):
        mean = sigma[axis] / (len(archive) - 1)
        sigma[axis] = spread * mean if mean >= _COLLAPSED else _REVIVED


@kernel
def _sample(
    start: int,
    stop: int,
    archive: Floats2,
    running_sums: Floats,
    spread: float,
    seed: int,
    iteration: int,
    ants: Floats2,
) -> None:
    sigma = np.empty(archive.shape[1])
    for ant in range(start, stop):
        key = derive(derive(seed, iteration), ant)
        model = roulette(running_sums, uniform(key, 0))
        deviations(archive, model, spread, sigma)
        for axis in range(len(sigma)):
            ants[ant, axis] = archive[model, axis] + sigma[axis] * normal(key, axis + 1)


class AntColony(Optimizer):
    usual_population = 30

    def __init__(self, dimensions: int, settings: SearchSettings, rng: np.random.Generator) -> None:
        super().__init__(dimensions, settings, rng)
        self._rivals = rng.uniform(-1, 1, self.state.members.shape)

    def _start(self) -> Floats2:
        return np.concatenate([self.state.members, self._rivals])

    def _propose(self, settings: SearchSettings) -> Proposal:
        archive, iteration = self.state.members, self.state.iterations
        running_sums, ants = rank_weights(len(archive), settings.locality).cumsum(), np.empty_like(archive)
        cost = archive.size / 2 + 25 * archive.shape[1]
        yield from sliced(_sample, len(ants), cost, archive, running_sums, settings.spread, self._key, iteration, ants)
        return ants

    def _accept(self, candidates: Floats2, scores: Floats) -> None:
        state = self.state
        if state.evaluations:
            candidates, scores = np.concatenate([state.members, candidates]), np.concatenate([state.scores, scores])
        kept = scores.argsort(kind="stable")[: len(state.members)]
        state.members, state.scores = candidates[kept], scores[kept]
