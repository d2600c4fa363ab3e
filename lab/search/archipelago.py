"""Any optimiser on islands, each with a thread."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab.core.streams import subkey
from lab.core.together import together
from lab.search.generations import Scorer
from lab.search.islands import island_sizes, round_the_ring
from lab.search.optimizer import Changes, Optimizer, Population, Tally, finite_mean
from lab.search.settings import SearchSettings
from lab.search.space import Space


@dataclass(kw_only=True)
class Archipelago(Population):
    """It has no members but those of its islands."""

    islands: dict[str, Population]


class Islands(Optimizer[Archipelago]):
    def __init__(self, method: type[Optimizer[Any]], count: int, space: Space, size: int, key: int) -> None:
        super().__init__(space, size, key)
        self._islands = [method(space, own, subkey(key, n)) for n, own in enumerate(island_sizes(size, count))]

    def blank(self, settings: SearchSettings) -> Archipelago:
        states = {f"island{number}": island.blank(settings) for number, island in enumerate(self._islands, 1)}
        best = states["island1"].best.copy()
        return Archipelago(np.empty((0, len(best))), np.empty(0), best, islands=states)

    def parts(self, state: Archipelago) -> list[tuple[Optimizer[Any], Population]]:
        return list(zip(self._islands, state.islands.values(), strict=True))

    def mean(self, state: Archipelago) -> float:
        return finite_mean(np.array([island.mean for island in state.islands.values()]))

    def begin(self, state: Archipelago, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        return self.iterate(state, settings, tally, key)

    def iterate(self, state: Archipelago, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        states = yield from self._advance_all(state, settings, tally.unchecked)
        leader = min(states, key=lambda island: island.best_score)
        tally.evaluations = sum(island.evaluations for island in states)
        if leader.best_score < tally.best_score:
            tally.best = leader.best.copy()
            tally.best_score = leader.best_score
        states = round_the_ring(states, self._migrate, leader.iterations, settings.migration)
        return {"islands": dict(zip(state.islands, states, strict=True))}

    def _migrate(self, state: Population, neighbour: Population) -> Population:
        """A migrant may be the best that the island has seen."""
        method: Optimizer[Population] = self._islands[0]
        state = method.migrate(state, neighbour)
        winner = state.scores.argmin()
        if state.scores[winner] < state.best_score:
            return replace(state, best=state.members[winner].copy(), best_score=float(state.scores[winner]))
        return state

    def _advance_all(
        self, state: Archipelago, settings: SearchSettings, score: Scorer
    ) -> Generator[None, None, list[Population]]:
        cost = self.size / len(self._islands) * (self.space.cost + 3 * self.space.dimensions)
        return together([island.advance(own, settings, score) for island, own in self.parts(state)], cost)

    def is_sound(self, state: Archipelago) -> bool:
        return super().is_sound(state) and all(island.is_sound(own) for island, own in self.parts(state))
