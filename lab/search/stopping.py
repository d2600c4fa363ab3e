"""How far a search has come, and the rules that stop it."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol


class Progress(NamedTuple):
    """An evaluation is one candidate scored; a copy that keeps its old score is none.

    `stall` counts the steps since the last gain that the method thinks worth the name.
    """

    best: float
    evaluations: int
    stall: int = 0


NO_SEARCH = Progress(math.nan, 0)


class StopRule(Protocol):
    def reason(self, progress: Progress) -> str:
        """Why to stop now, or nothing."""


class Patience(NamedTuple):
    """With 0 steps, it never runs out."""

    steps: int

    def is_spent(self, stall: int) -> bool:
        return 0 < self.steps <= stall

    def reason(self, progress: Progress) -> str:
        return f"The best score has not improved in {self.steps:,} steps." if self.is_spent(progress.stall) else ""


class Target(NamedTuple):
    score: float
    maximises: bool = False

    def reason(self, progress: Progress) -> str:
        is_met = progress.best >= self.score if self.maximises else progress.best <= self.score
        return f"The score has reached {self.score:.7g}." if is_met else ""


class When(NamedTuple):
    """A condition that only the engine can judge."""

    is_met: bool
    words: str = "The method has converged."

    def reason(self, progress: Progress) -> str:
        return self.words if self.is_met else ""


def why_stop(rules: Iterable[StopRule], progress: Progress) -> str:
    return next(filter(None, (rule.reason(progress) for rule in rules)), "")
