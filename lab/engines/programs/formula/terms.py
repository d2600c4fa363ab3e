"""The search for terms. Islands look for a sum that gives y, or its logarithm, its reciprocal or its square."""

from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from lab.core.arrays import Floats, Floats3, Ints2
from lab.core.state import stored_as
from lab.core.streams import subkey
from lab.core.threads import sliced
from lab.engines.programs import interpreter
from lab.engines.programs.formula import fitting
from lab.engines.programs.formula.data import Data
from lab.search import trees
from lab.search.forest import Population, random_trees, varied
from lab.search.generations import Breeding, generation
from lab.search.selection import Mating, Selection
from lab.search.stopping import Patience

ISLANDS = 8
_BREEDING = Breeding(Selection(rounds=3), Mating(0.3), 2)
_CHANGES = trees.Changes(np.cumsum([0.0, 2, 2, 6, 1.5]))
# A node has to pay for itself with this share of the error.
_PARSIMONY = 0.04
_PATIENCE, _PROGRESS = 14, 0.15
_NEEDS = {fitting.LOGARITHM: interpreter.EXP, fitting.RECIPROCAL: interpreter.DIVIDE, fitting.SQUARED: interpreter.ROOT}


@dataclass(kw_only=True)
class Island(Population):
    """Scores are logarithms of the error, plus a price for size. `seen` is the least error ever at each size."""

    seen: Floats
    high_water: float = np.inf
    stall: int = field(default=0, metadata=stored_as("idle"))

    @property
    def newcomers(self) -> int:
        """How many of this generation were scored. Elites keep their old scores."""
        return len(self.scores) - (min(_BREEDING.elitism, len(self.scores) - 1) if self.generation else 0)


class TermSearch:
    def __init__(self, data: Data, language: trees.Language, population: int) -> None:
        self._language = language
        self._size = max(2, population // ISLANDS)
        self._sign = data.sign
        usable = [outer for outer, symbol in _NEEDS.items() if data.sign and symbol in language.functions]
        self.outers = [
            ([fitting.PLAIN, *usable] * ISLANDS)[island] if island < ISLANDS - 1 else fitting.PLAIN
            for island in range(ISLANDS)
        ]
        self._samples = {outer: data.sample(outer) for outer in {*self.outers, fitting.PLAIN}}
        self.cost = self._size * 40.0 * len(data.searched)

    def _scores(self, outer: int, members: Floats3, tuning: float, key: int) -> Generator[None, None, Floats]:
        sample, errors = self._samples[outer], np.empty(len(members))
        yield from sliced(
            fitting.judge, len(members), 40 * len(sample.target), sample, True, tuning, key, members, errors
        )
        floor = 1e-24 * float(sample.target @ sample.target) + 1e-300
        scores: Floats = np.log(errors + floor) + _PARSIMONY * trees.sizes(members, sample.arities)
        return scores

    def _vary(self, members: Floats3, births: Ints2, key: int) -> Floats3:
        return varied(members, births, self._language, _CHANGES, key)[0]

    def advance(
        self, number: int, island: Island | None, tuning: float, key: int
    ) -> Generator[None, None, tuple[Island, Floats3]]:
        """The island a generation on, or a new one if it has stalled; and its best trees yet for their size."""
        outer, key = self.outers[number], subkey(key, number)

        def score(members: Floats3) -> Generator[None, None, Floats]:
            return self._scores(outer, members, tuning, key)

        seen = island.seen if island else np.full(self._language.most_nodes + 1, np.inf)
        if island is None or Patience(_PATIENCE * (1 + number // 4)).is_spent(island.stall):
            members = random_trees(self._language, self._size, trees.RAMPED, (1, 3), key)
            new = Island(members, (yield from score(members)), seen=seen)
        else:
            # Copies of one idea would crowd out the others, so only the first counts.
            scores = np.full(len(island.scores), np.inf)
            with np.errstate(over="ignore"):
                firsts = np.unique(island.scores.round(6), return_index=True)[1]
            scores[firsts] = island.scores[firsts]
            members, scores = yield from generation(island.trees, scores, _BREEDING, self._vary, score, key)
            new = Island(
                members,
                scores,
                generation=island.generation + 1,
                seen=seen,
                high_water=island.high_water,
                stall=island.stall + 1,
            )
        if new.scores.min() < new.high_water - _PROGRESS:
            new.high_water = float(new.scores.min())
            new.stall = 0
        sizes = trees.sizes(new.trees, self._language.arities)
        errors = new.scores - _PARSIMONY * sizes
        better = np.flatnonzero(errors < np.minimum.accumulate(seen)[sizes] - 0.01)
        if len(better):
            new.seen = seen.copy()
            np.minimum.at(new.seen, sizes[better], errors[better])
            better = better[errors[better] == np.minimum.accumulate(new.seen)[sizes[better]]]
        return new, new.trees[better]

    def adopt(self, island: Island, tree: Floats3) -> Generator[None, None, None]:
        """In place of the worst, on an island that looks for y itself."""
        worst = island.scores.argmax()
        island.scores[worst] = (yield from self._scores(fitting.PLAIN, tree, 1.0, 0))[0]
        island.trees[worst] = tree[0]
        island.stall = 0

    def harvest(self, outer: int, ripe: Floats3, front: Floats3, errors: Floats) -> None:
        fitting.harvest(
            self._samples[outer], self._samples[fitting.PLAIN], outer, self._sign or 1.0, ripe, front, errors
        )
