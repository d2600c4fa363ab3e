"""What the optimisers of real vectors share. All minimise."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.search.settings import SearchSettings

# Work in slices that ends with the vectors to score.
Proposal = Generator[None, None, Floats2]


@dataclass
class Population:
    members: Floats2
    scores: Floats
    best: Floats
    best_score: float
    evaluations: int
    iterations: int
    improved_at: int


class Optimizer(ABC):
    """Alternate `ask` and `tell`. The first round scores the random start, and is not counted as an iteration.

    `ask` leaves the state alone, so a round can be dropped half way and asked for again.
    """

    usual_population: int
    state: Population

    def __init__(self, dimensions: int, settings: SearchSettings, rng: np.random.Generator) -> None:
        self._key = int(rng.integers(2**63))
        members = rng.uniform(-1, 1, (settings.population or self.usual_population, dimensions))
        self.state = Population(members, np.full(len(members), np.inf), members[0].copy(), np.inf, 0, 0, 0)

    def ask(self, settings: SearchSettings) -> Proposal:
        return (yield from self._propose(settings)) if self.state.evaluations else self._start()

    def tell(self, candidates: Floats2, scores: Floats) -> None:
        state = self.state
        # A failed evaluation ranks last: argmin would crown a NaN.
        scores = np.where(np.isfinite(scores), scores, np.inf)
        self._accept(candidates, scores)
        state.iterations += state.evaluations > 0
        state.evaluations += len(scores)
        winner = scores.argmin()
        if scores[winner] < state.best_score:
            state.best, state.best_score = candidates[winner].copy(), float(scores[winner])
            state.improved_at = state.iterations

    def mean_score(self) -> float:
        finite = self.state.scores[np.isfinite(self.state.scores)]
        return float(finite.sum() / len(finite)) if len(finite) else np.nan

    def _start(self) -> Floats2:
        return self.state.members

    @abstractmethod
    def _propose(self, settings: SearchSettings) -> Proposal: ...

    @abstractmethod
    def _accept(self, candidates: Floats2, scores: Floats) -> None: ...
