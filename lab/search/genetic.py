"""The generational genetic algorithm."""

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.streams import subkey
from lab.search.optimizer import Optimizer, Proposal
from lab.search.selection import pick_couples
from lab.search.settings import SearchSettings
from lab.search.variation import breed


class Genetic(Optimizer):
    usual_population = 1000

    def _propose(self, settings: SearchSettings) -> Proposal:
        state, key = self.state, subkey(self._key, self.state.iterations)
        count = max(1, len(state.members) - settings.elitism)
        couples, children = np.empty((count, 2), np.int64), np.empty((count, state.members.shape[1]))
        pick_couples(state.scores, settings.rounds, subkey(key, 0), couples)
        yield
        breed(state.members, couples, settings.crossover, settings.mutation, subkey(key, 1), children)
        return children

    def _accept(self, candidates: Floats2, scores: Floats) -> None:
        state = self.state
        elites = state.scores.argsort(kind="stable")[: len(state.members) - len(candidates)]
        state.members = np.concatenate([state.members[elites], candidates])
        state.scores = np.concatenate([state.scores[elites], scores])
