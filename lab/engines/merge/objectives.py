"""What hands-off evolution aims at: Heaton's measure of an interesting MergeLife rule, or the looks of some picks."""

from abc import ABC, abstractmethod
from collections.abc import Generator

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.engines.breeding.atlas import distances
from lab.engines.breeding.breedable import Offspring
from lab.engines.merge.families.mergelife import FAMILY
from lab.engines.merge.family import Family, Rule
from lab.engines.merge.objective import RUNS, best_of
from lab.engines.merge.trials import RuleScout

LOWEST_SCORE = -12.0
_SHORTCUT_MARGIN = 1.5
_CONFIRMATIONS = 4
_UNLIKE_GENES = 0.15
# Within this share of the room that Breed leaves between panes, one rule is a copy of another.
_COPY = 0.7
Scores = Generator[None, None, Floats]


class Objective(ABC):
    @abstractmethod
    def founders(self, count: int, rng: np.random.Generator) -> Generator[None, None, list[Rule]]:
        """A first population."""

    @abstractmethod
    def scores(self, rules: list[Rule], typical: float, rng: np.random.Generator) -> Scores:
        """One that is plainly far below `typical` may be scored roughly."""

    @abstractmethod
    def confirmed(self, rules: list[Rule], rng: np.random.Generator) -> Scores:
        """What they score under a harder test."""

    @abstractmethod
    def is_unlike(self, rule: Rule, others: list[Rule]) -> Generator[None, None, bool]: ...


def _table(rules: list[Rule]) -> Floats2:
    return np.array([rule.numbers for rule in rules]).reshape(-1, len(FAMILY.genes))


class Heatons(Objective):
    def founders(self, count: int, rng: np.random.Generator) -> Generator[None, None, list[Rule]]:
        yield from ()
        return [Rule.of(FAMILY, genes) for genes in rng.uniform(-1, 1, (count, len(FAMILY.genes)))]

    def scores(self, rules: list[Rule], typical: float, rng: np.random.Generator) -> Scores:
        """The best of five runs or, where the first is far below `typical`, just that one."""
        genes = _table(rules)
        scores = yield from best_of(1, genes, rng)
        hopeful = scores > typical - _SHORTCUT_MARGIN
        yield
        scores[hopeful] = np.maximum(scores[hopeful], (yield from best_of(RUNS - 1, genes[hopeful], rng)))
        return scores

    def confirmed(self, rules: list[Rule], rng: np.random.Generator) -> Scores:
        """Scores are noisy, so the best of many is mostly luck. A claim counts as the worst of four fresh scores."""
        retests = yield from best_of(RUNS, np.repeat(_table(rules), _CONFIRMATIONS, axis=0), rng)
        worst: Floats = retests.reshape(-1, _CONFIRMATIONS).min(axis=1)
        return worst

    def is_unlike(self, rule: Rule, others: list[Rule]) -> Generator[None, None, bool]:
        yield from ()
        return bool((abs(_table(others) - rule.genes).mean(axis=1) > _UNLIKE_GENES).all())


class Likeness(Objective):
    """A score of 5 is for looks as near the picks of a rule's family as can be without being a copy of one.

    A rule drawn at random scores about 2, and one that is dead 0.
    """

    def __init__(self, picks: list[Rule]) -> None:
        self._picks: dict[Family, list[Rule]] = {}
        for pick in picks:
            self._picks.setdefault(pick.family, []).append(pick)
        self._scouts = {family: RuleScout(family) for family in self._picks}

    def _likeness(self, family: Family, places: Floats2) -> Scores:
        scout = self._scouts[family]
        room = _COPY * scout.elbow_room
        gaps = distances(places, (yield from scout.places(self._picks[family])))
        nearest = gaps.min(axis=1)
        # Mostly the nearest pick counts, but of two such rules the one that leans to the others is better.
        leaning = (gaps.mean(axis=1) - nearest) / np.maximum(gaps.max(axis=1), 1e-9)
        likeness: Floats = (
            5 * np.exp(-1.2 * np.maximum(nearest - room, 0) - 0.2 * leaning) * np.minimum(nearest / room, 1)
        )
        return likeness

    def founders(self, count: int, rng: np.random.Generator) -> Generator[None, None, list[Rule]]:
        """Entries of the picks' atlases, drawn by lot, the likelier the more alike."""
        found = []
        for family, scout in self._scouts.items():
            chances = np.exp(3 * (yield from self._likeness(family, scout.atlas.places)))
            for row in rng.choice(len(chances), -(-count // len(self._scouts)), p=chances / chances.sum()):
                like = self._picks[family][rng.integers(len(self._picks[family]))]
                found.append(scout.dressed(scout.read(scout.atlas.texts[row]), like, rng))
        return [found[at] for at in sorted(rng.permutation(len(found))[:count])]

    def scores(self, rules: list[Rule], typical: float, rng: np.random.Generator) -> Scores:
        scores = np.zeros(len(rules))
        for family, scout in self._scouts.items():
            own = [at for at, rule in enumerate(rules) if rule.family is family]
            looks, is_alive = yield from scout.examine([rules[at] for at in own])
            scores[own] = is_alive * (yield from self._likeness(family, looks * scout.atlas.weights))
        return scores

    def confirmed(self, rules: list[Rule], rng: np.random.Generator) -> Scores:
        scores = yield from self.scores(rules, -np.inf, rng)
        for at, rule in enumerate(rules):
            scores[at] *= (yield from self._scouts[rule.family].endure([Offspring(rule)]))[0]
        return scores

    def is_unlike(self, rule: Rule, others: list[Rule]) -> Generator[None, None, bool]:
        scout = self._scouts[rule.family]
        places = yield from scout.places([rule, *(other for other in others if other.family is rule.family)])
        return bool((distances(places[:1], places[1:]) > _COPY * scout.elbow_room).all())
