"""Evolving MergeLife rules against Heaton's objective, with nobody watching."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints2
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.merge.families.mergelife import FAMILY
from lab.engines.merge.gallery import Exhibit, write_gallery
from lab.engines.merge.objective import RUNS, WORTH_KEEPING, best_of
from lab.engines.merge.painting import CellViewport, portrait
from lab.engines.merge.rules import Rule
from lab.engines.merge.settings import EvolutionSettings
from lab.engines.protocols import Exporting, Searching
from lab.search.selection import Mating, Selection, plan_births
from lab.search.splicing import spliced
from lab.search.stopping import Patience, Progress, StopRule

_BIRTHS, _TOURNAMENT_ROUNDS = 20, 4
# Just over 1,000 births.
_USUAL_PATIENCE = 51
_CONFIRMATIONS, _CONFIRMED_PER_STEP = 4, 2
_MOST_FINDS, _UNLIKE = 12, 0.15
_LOWEST_SCORE, _SHORTCUT_MARGIN, _GAIN = -12.0, 1.5, 0.15


@dataclass
class EvolutionState:
    genes: Floats2
    scores: Floats
    champion: Floats
    champion_score: float
    finds: Floats2
    finds_scores: Floats
    evaluations: int
    improved_at: int
    high_mean: float
    stalled: int


@dataclass(frozen=True)
class Find:
    rule: Rule
    score: float
    image: Image


@dataclass(frozen=True)
class EvolutionFrame:
    champion: Find
    finds: list[Find]
    started: bool


def find_name(rule: Rule, score: float) -> str:
    return f"Evolved {rule.text[:4]} ({score:.2f})"


def cross_codes(father: str, mother: str, rng: np.random.Generator) -> tuple[str, str]:
    cut = int(rng.integers(34))
    his, hers = np.array([list(father), list(mother)])
    return "".join(spliced(his, hers, cut, cut + 4)), "".join(spliced(hers, his, cut, cut + 4))


def swap_digits(code: str, rng: np.random.Generator) -> str:
    digits = list(code.replace("-", ""))
    while len(set(digits)) > 1:
        a, b = rng.integers(len(digits), size=2).tolist()
        if digits[a] != digits[b]:
            digits[a], digits[b] = digits[b], digits[a]
            break
    return "".join(digits)


def _random_genes(count: int, rng: np.random.Generator) -> Floats2:
    return FAMILY.snap(rng.uniform(-1, 1, (count, len(FAMILY.genes))))


def _score(children: Floats2, typical: float, rng: np.random.Generator) -> Generator[None, None, Floats]:
    """The best of five runs or, where the first is far below `typical`, just that one."""
    scores = yield from best_of(1, children, rng)
    hopeful = scores > typical - _SHORTCUT_MARGIN
    yield
    scores[hopeful] = np.maximum(scores[hopeful], (yield from best_of(RUNS - 1, children[hopeful], rng)))
    return scores


class Evolution(Engine[EvolutionSettings, CellViewport], Searching, Exporting):
    """A steady-state genetic algorithm that looks for interesting MergeLife rules by itself."""

    name = "rules"
    settings_type = EvolutionSettings
    viewport_type = CellViewport
    growing = ("finds",)
    maximises = True

    def __init__(self, settings: EvolutionSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        genes = _random_genes(settings.population, generator(seed))
        scores, no_finds = np.full(len(genes), _LOWEST_SCORE), np.empty((0, len(FAMILY.genes)))
        self.state: EvolutionState = EvolutionState(
            genes, scores, genes[0].copy(), _LOWEST_SCORE, no_finds, np.empty(0), 0, 0, _LOWEST_SCORE, 0
        )

    def is_sound(self) -> bool:
        state = self.state
        genes, scores = (
            np.vstack([state.genes, state.finds, state.champion]),
            [*state.scores, *state.finds_scores, state.champion_score],
        )
        return (
            len(state.finds) == len(state.finds_scores) <= _MOST_FINDS
            and within(genes, -1, 1)
            and within(np.array(scores), _LOWEST_SCORE, 9)
        )

    def _tournaments(self, lower_is_better: Floats, count: int, rng: np.random.Generator) -> Ints2:
        births = np.empty((2 * count, 3), np.int64)
        plan_births(
            lower_is_better, Selection(rounds=_TOURNAMENT_ROUNDS), Mating(1.0), int(rng.integers(2**63)), births
        )
        return births[::2, 1:]

    def _children(self, rng: np.random.Generator) -> Floats2:
        children: list[Floats] = []
        for father, mother in self.state.genes[self._tournaments(-self.state.scores, _BIRTHS, rng)]:
            if rng.random() < self.settings.crossover:
                children += map(FAMILY.parse, cross_codes(FAMILY.format(father), FAMILY.format(mother), rng))
            elif self.settings.mutation == "swap":
                children.append(FAMILY.parse(swap_digits(FAMILY.format(father), rng)))
            else:
                children.append(FAMILY.snap(FAMILY.genes.mutant(father, 0.25, 0.04 * 30 ** rng.random(), rng)))
        return np.array(children[:_BIRTHS])

    def _is_new(self, genes: Floats) -> bool:
        finds = self.state.finds
        return len(finds) < _MOST_FINDS and bool((abs(finds - genes).mean(axis=1) > _UNLIKE).all())

    def work(self) -> Slices:
        """A step scores a random start, or has twenty births."""
        state, rng = self.state, generator(self.seed, self.steps + 1)
        starting = not self.steps or self.settings.blind or Patience(self.settings.restart).is_spent(state.stalled)
        if starting:
            children = _random_genes(len(state.genes), rng) if self.steps else state.genes
        else:
            children = self._children(rng)
        typical = np.median(state.scores) if self.settings.shortcut and not starting else -np.inf
        scores = yield from _score(children, typical, rng)
        # Scores are noisy, so the best of many is mostly luck. A claim counts as the worst of four fresh scores.
        claims = [
            index
            for index in np.argsort(-scores, kind="stable")
            if scores[index] > state.champion_score or (scores[index] > WORTH_KEEPING and self._is_new(children[index]))
        ][:_CONFIRMED_PER_STEP]
        yield None
        retests = yield from best_of(RUNS, np.repeat(children[claims], _CONFIRMATIONS, axis=0), rng)
        for genes, score in zip(
            children[claims], retests.reshape(-1, _CONFIRMATIONS).min(axis=1).tolist(), strict=True
        ):
            if score > state.champion_score:
                state.champion = genes.copy()
                state.champion_score = score
                state.improved_at = self.steps + 1
            if score > WORTH_KEEPING and self._is_new(genes):
                state.finds = np.vstack([state.finds, genes])
                state.finds_scores = np.append(state.finds_scores, score)
        state.evaluations += len(children)
        if starting:
            state.genes = children
            state.scores = scores
            state.high_mean = float(scores.mean())
            state.stalled = 0
            return
        for genes, score in zip(children, scores, strict=True):
            loser = self._tournaments(state.scores, 1, rng)[0, 0]
            state.genes[loser], state.scores[loser] = genes, score
        state.stalled += 1
        if state.scores.mean() > state.high_mean + _GAIN:
            state.high_mean = float(state.scores.mean())
            state.stalled = 0

    def metrics(self) -> dict[str, float]:
        best, mean = (self.state.champion_score, float(self.state.scores.mean())) if self.steps else (np.nan, np.nan)
        return {"best": best, "mean": mean, "evaluations": self.state.evaluations}

    def usual_stop_rules(self) -> list[StopRule]:
        return [Patience(_USUAL_PATIENCE)]

    def progress(self) -> Progress:
        return Progress(self.state.champion_score, self.state.evaluations, self.steps - self.state.improved_at)

    def _finds(self) -> list[tuple[Rule, float]]:
        return [
            (Rule.of(FAMILY, genes), score)
            for genes, score in zip(self.state.finds, self.state.finds_scores.tolist(), strict=True)
        ]

    def result(self) -> dict[str, Any]:
        return {"rule": FAMILY.format(self.state.champion), "finds": [rule.text for rule, _ in self._finds()]}

    def write(self, output: str, path: Path) -> None:
        write_gallery(path, [Exhibit(find_name(rule, score), rule) for rule, score in self._finds()])

    def frame(self, viewport: CellViewport) -> EvolutionFrame:
        champion, score = Rule.of(FAMILY, self.state.champion), self.state.champion_score
        finds = [Find(rule, found, portrait(rule, viewport.colours)) for rule, found in self._finds()]
        return EvolutionFrame(
            Find(champion, score, portrait(champion, viewport.colours, 200, 250)), finds, self.steps > 0
        )
