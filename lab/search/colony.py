"""Continuous ant colony optimisation. The members are an archive, sorted best first."""

from dataclasses import replace

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import derive, uniform
from lab.core.threads import sliced
from lab.search.optimizer import Changes, Optimizer, Population, Tally
from lab.search.selection import roulette
from lab.search.settings import SearchSettings
from lab.search.space import fill_normal

_COLLAPSED, _REVIVED = 1e-7, 0.1


def rank_weights(size: int, locality: float) -> Floats:
    return np.exp(-0.5 * (np.arange(size) / (locality * size)) ** 2)


@lean
def _deviations(archive: Floats2, model: int, spread: float, sigma: Floats) -> None:
    for axis in range(len(sigma)):
        sigma[axis] = 0.0
    for member in range(len(archive)):
        for axis in range(len(sigma)):
            sigma[axis] += abs(archive[member, axis] - archive[model, axis])
    for axis in range(len(sigma)):
        mean = sigma[axis] / (len(archive) - 1)
        sigma[axis] = spread * mean if mean >= _COLLAPSED else _REVIVED


@kernel
def deviations(archive: Floats2, spread: float, sigmas: Floats2) -> None:
    """Those of the first few models."""
    for model in range(len(sigmas)):
        _deviations(archive, model, spread, sigmas[model])


@kernel
def _sample(
    start: int, stop: int, archive: Floats2, running_sums: Floats, spread: float, key: int, ants: Floats2
) -> None:
    sigmas, known = np.empty_like(archive), np.zeros(len(archive), np.bool_)
    for ant in range(start, stop):
        own = derive(key, ant)
        model = roulette(running_sums, uniform(own, -1))
        if not known[model]:
            _deviations(archive, model, spread, sigmas[model])
            known[model] = True
        fill_normal(own, ants[ant])
        for axis in range(archive.shape[1]):
            ants[ant, axis] = archive[model, axis] + sigmas[model, axis] * ants[ant, axis]


class AntColony(Optimizer[Population]):
    def blank(self, settings: SearchSettings) -> Population:
        return Population(**self.unscored())

    def _archive(self, members: Floats2, scores: Floats) -> dict[str, Floats]:
        kept = scores.argsort(kind="stable")[: self.size]
        return {"members": members.take(kept, axis=0), "scores": scores[kept]}

    def begin(self, state: Population, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        members = np.concatenate([state.members, self.scattered(0)])
        return self._archive(members, (yield from tally.score(members)))

    def iterate(self, state: Population, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        archive, ants = state.members, np.empty_like(state.members)
        running_sums, cost = (
            rank_weights(self.size, settings.locality).cumsum(),
            archive.size / 6 + 12 * archive.shape[1],
        )
        yield from sliced(_sample, self.size, cost, archive, running_sums, settings.spread, key, ants)
        scores = yield from tally.score(ants)
        return self._archive(np.concatenate([archive, ants]), np.concatenate([state.scores, scores]))

    def migrate(self, state: Population, neighbour: Population) -> Population:
        state = super().migrate(state, neighbour)
        order = state.scores.argsort(kind="stable")
        return replace(state, members=state.members[order], scores=state.scores[order])
