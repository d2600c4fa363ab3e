"""The four selections on one population, and Heaton's experiment on the number of rounds in a tournament."""

from dataclasses import dataclass, field

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.state import within
from lab.core.streams import subkey
from lab.engines.lesson.settings import LessonSettings
from lab.search.selection import METHODS, Selection, choose

PRINTED = (665, 749, 799, 832, 857, 874, 888, 899, 908, 915)
_SCORES = {
    "even": np.arange(12.0, 0, -1),
    "star": np.array([40.0, *np.linspace(6, 1, 11)]),
    "close": np.linspace(12, 10.9, 12),
}
_RANKS, _TRIALS = np.arange(1000.0), 1000


def exact_means() -> Floats:
    rounds = np.arange(1, len(PRINTED) + 1)[:, None]
    means: Floats = (((_RANKS + 1) / 1000) ** (rounds + 1) - (_RANKS / 1000) ** (rounds + 1)) @ _RANKS
    return means


@dataclass(frozen=True)
class PickingFrame:
    """`latest` and `shares` are [method][member]. `means` are of the tournaments' winners, by rounds."""

    scores: Floats
    latest: Ints2
    shares: Floats2
    draws: int
    means: Floats
    trials: int


@dataclass
class Picking:
    latest: Ints2 = field(default_factory=lambda: np.zeros((len(METHODS), 12), np.int64))
    totals: Ints2 = field(default_factory=lambda: np.zeros((len(METHODS), 12), np.int64))
    round_sums: Ints = field(default_factory=lambda: np.zeros(len(PRINTED), np.int64))
    trials: int = 0

    @classmethod
    def new(cls, settings: LessonSettings, seed: int) -> "Picking":
        (picking := cls()).step(settings, seed, -1)
        return picking

    def is_sound(self) -> bool:
        return within(self.latest, 0, 12) and within(self.totals, 0, 2**60) and self.trials > 0

    def step(self, settings: LessonSettings, seed: int, step: int) -> None:
        key, scores = subkey(seed, step), _SCORES[settings.scores]
        for method in range(len(METHODS)):
            how = Selection(method, settings.rounds, settings.truncation, settings.epsilon, maximising=True)
            choose(-scores, how, subkey(key, method), picks := np.empty(len(scores), np.int64))
            self.latest[method] = np.bincount(picks, minlength=len(scores))
        for rounds in range(1, len(PRINTED) + 1):
            choose(-_RANKS, Selection(rounds=rounds), subkey(key, -rounds), picks := np.empty(_TRIALS, np.int64))
            self.round_sums[rounds - 1] += picks.sum()
        self.totals = self.totals + self.latest
        self.trials = self.trials + _TRIALS

    def frame(self, settings: LessonSettings, seed: int) -> PickingFrame:
        draws = int(self.totals[0].sum())
        shares, means = self.totals / max(draws, 1), self.round_sums / self.trials
        return PickingFrame(_SCORES[settings.scores].copy(), self.latest.copy(), shares, draws, means, self.trials)

    def metrics(self) -> dict[str, float]:
        return dict(zip(METHODS, np.count_nonzero(self.latest, axis=1).tolist(), strict=True))
