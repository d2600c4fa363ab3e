"""Evolving rules with nobody watching: towards the looks of the user's picks, or against Heaton's objective."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints2
from lab.core.state import within
from lab.core.streams import generator
from lab.core.threads import finish
from lab.engines.breeding.gallery import Exhibit
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.merge.breeding import crossed, mutant
from lab.engines.merge.families import BY_NUMBER
from lab.engines.merge.families.mergelife import FAMILY
from lab.engines.merge.family import Rule
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.objective import WORTH_KEEPING
from lab.engines.merge.objectives import LOWEST_SCORE, Heatons, Likeness
from lab.engines.merge.painting import CellViewport, portrait
from lab.engines.merge.rules import are_rules, read_rule, split_rules, widened
from lab.engines.merge.settings import EvolutionSettings
from lab.engines.protocols import Exporting, Searching
from lab.search.selection import Mating, Selection, plan_births
from lab.search.splicing import spliced
from lab.search.stopping import Patience, Progress, StopRule

_BIRTHS, _TOURNAMENT_ROUNDS = 20, 4
# Just over 1,000 births.
_USUAL_PATIENCE = 51
_CONFIRMED_PER_STEP = 2
_MOST_FINDS = 12
_GAIN = 0.15

Finds = list[tuple[Rule, float]]


@dataclass
class EvolutionState:
    """Where the aim is some picks, each row of genes starts with its family's number."""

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
    picks: int


def find_name(rule: Rule, score: float) -> str:
    return f"Evolved {rule.text[:4] if rule.family is FAMILY else rule.family.title} ({score:.2f})"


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


class Evolution(Engine[EvolutionSettings, CellViewport], Searching, Exporting):
    """A steady-state genetic algorithm that looks for rules like your picks, or for interesting MergeLife rules."""

    name = "rules"
    revision = 2
    settings_type = EvolutionSettings
    viewport_type = CellViewport
    growing = ("finds",)
    resizable = ("genes", "champion", "finds")
    maximises = True

    def __init__(self, settings: EvolutionSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._picks = [read_rule(text) for text in split_rules(settings.towards)]
        self._objective = Likeness(self._picks) if self._picks else Heatons()
        genes = self._rows(finish(self._objective.founders(settings.population, generator(seed))))
        scores = np.full(len(genes), LOWEST_SCORE)
        self.state: EvolutionState = EvolutionState(
            genes, scores, genes[0].copy(), LOWEST_SCORE, genes[:0].copy(), np.empty(0), 0, 0, LOWEST_SCORE, 0
        )

    def _rows(self, rules: list[Rule]) -> Floats2:
        rows = [np.append(rule.family.number, rule.row()) if self._picks else rule.row() for rule in rules]
        width = max(map(len, rows), default=len(FAMILY.genes))
        return np.array([widened(row, width) for row in rows]).reshape(-1, width)

    def _rule(self, row: Floats) -> Rule:
        return Rule.from_row(BY_NUMBER[int(row[0])], row[1:]) if self._picks else Rule.of(FAMILY, row)

    def is_sound(self) -> bool:
        state = self.state
        families = {pick.family.number for pick in self._picks}

        def holds_rules(rows: Floats2) -> bool:
            if not self._picks:
                return rows.shape[1] == len(FAMILY.genes) and within(rows, -1, 1)
            is_known = rows.shape[1] > 0 and set(rows[:, 0].tolist()) <= families
            return is_known and are_rules(rows[:, 1:], rows[:, 0].astype(int))

        return (
            len(state.finds) == len(state.finds_scores) <= _MOST_FINDS
            and len(state.genes) == len(state.scores)
            and all(map(holds_rules, (state.genes, state.finds, state.champion[None])))
            and within(np.array([*state.scores, *state.finds_scores, state.champion_score]), LOWEST_SCORE, 9)
        )

    def _tournaments(self, lower_is_better: Floats, count: int, rng: np.random.Generator) -> Ints2:
        births = np.empty((2 * count, 3), np.int64)
        plan_births(
            lower_is_better, Selection(rounds=_TOURNAMENT_ROUNDS), Mating(1.0), int(rng.integers(2**63)), births
        )
        return births[::2, 1:]

    def _children(self, rng: np.random.Generator) -> list[Rule]:
        children: list[Rule] = []
        for pair in self.state.genes[self._tournaments(-self.state.scores, _BIRTHS, rng)]:
            father, mother = map(self._rule, pair)
            is_code = father.family is FAMILY
            if rng.random() < self.settings.crossover and father.family is mother.family:
                codes = cross_codes(father.text, mother.text, rng) if is_code else ()
                children += list(map(FAMILY.read, codes)) or [crossed(father, mother, rng)]
            elif self.settings.mutation == "swap" and is_code:
                children.append(FAMILY.read(swap_digits(father.text, rng)))
            else:
                children.append(mutant(father, 0.25, 0.04 * 30 ** rng.random(), rng))
        return children[:_BIRTHS]

    def _joined(self, finds: Finds, rule: Rule, score: float) -> Generator[None, None, Finds]:
        """The finds with this rule among them, or nothing if it earns no place.

        Towards picks, it can oust the worst. Heaton's finds all go to the gallery, which they must not flood.
        """
        place, bar = len(finds), WORTH_KEEPING
        if place == _MOST_FINDS:
            place = int(np.argmin([old for _, old in finds]))
            bar = finds[place][1] if self._picks else np.inf
        before, after = finds[:place], finds[place + 1 :]
        if score > bar and (yield from self._objective.is_unlike(rule, [other for other, _ in before + after])):
            return [*before, (rule, score), *after]
        return []

    def work(self) -> Slices:
        """A step scores a fresh start, or has twenty births."""
        state, objective = self.state, self._objective
        rng = generator(self.seed, self.steps + 1)
        starting = not self.steps or self.settings.blind or Patience(self.settings.restart).is_spent(state.stalled)
        if not self.steps:
            children = list(map(self._rule, state.genes))
        elif starting:
            children = yield from objective.founders(len(state.genes), rng)
        else:
            children = self._children(rng)
        typical = np.median(state.scores) if self.settings.shortcut and not starting else -np.inf
        scores = yield from objective.scores(children, typical, rng)
        finds = self._finds()

        claims: list[Rule] = []
        for index in np.argsort(-scores, kind="stable"):
            if len(claims) < _CONFIRMED_PER_STEP and (
                scores[index] > state.champion_score or (yield from self._joined(finds, children[index], scores[index]))
            ):
                claims.append(children[index])
        yield None
        confirmed = (yield from objective.confirmed(claims, rng)).tolist()
        for rule, score in zip(claims, confirmed, strict=True):
            finds = (yield from self._joined(finds, rule, score)) or finds

        for rule, score in zip(claims, confirmed, strict=True):
            if score > state.champion_score:
                state.champion = self._rows([rule])[0]
                state.champion_score = score
                state.improved_at = self.steps + 1
        state.finds = self._rows([rule for rule, _ in finds])
        state.finds_scores = np.array([score for _, score in finds], float)
        state.evaluations += len(children)
        rows = self._rows(children)
        if starting:
            state.genes = rows
            state.scores = scores
            state.high_mean = float(scores.mean())
            state.stalled = 0
            return
        state.genes = widened(state.genes, rows.shape[1])
        for row, score in zip(widened(rows, state.genes.shape[1]), scores, strict=True):
            loser = self._tournaments(state.scores, 1, rng)[0, 0]
            state.genes[loser] = row
            state.scores[loser] = score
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

    def _finds(self) -> Finds:
        return list(zip(map(self._rule, self.state.finds), self.state.finds_scores.tolist(), strict=True))

    def result(self) -> dict[str, Any]:
        return {"rule": self._rule(self.state.champion).text, "finds": [rule.text for rule, _ in self._finds()]}

    def write(self, output: str, path: Path) -> None:
        UNIVERSES.write_file(path, [Exhibit(find_name(rule, score), rule) for rule, score in self._finds()])

    def frame(self, viewport: CellViewport) -> EvolutionFrame:
        rule = self._rule(self.state.champion)
        champion = Find(rule, self.state.champion_score, portrait(rule, viewport.style, 600, rule.family.side(200)))
        finds = [Find(rule, score, portrait(rule, viewport.style, 192)) for rule, score in self._finds()]
        return EvolutionFrame(champion, finds, self.steps > 0, len(self._picks))
