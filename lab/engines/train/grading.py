"""How good a network's answers are: recall, precision and the ROC curve of classes, or the error of numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.errors import excerpt
from lab.engines.train.task import Task

# The share right hides a class whose recall is lower by this much.
_HIDDEN = 0.15
_RARE = 0.2
_RELIABILITY_BINS = 10


def class_name(name: str) -> str:
    return excerpt(name.strip("'\""), 24)


def amount(value: float, unit: str = "") -> str:
    """To three figures, or whole."""
    return f"{f'{value:,.0f}' if 100 <= abs(value) < 1e12 else f'{value:.3g}'} {unit}".strip()


class Roc(NamedTuple):
    """The rates when rows with at least each of the falling `thresholds` are called positive. The first calls none."""

    thresholds: Floats
    false_positives: Floats
    true_positives: Floats

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positives, self.false_positives))


@dataclass(frozen=True, eq=False)
class Grades:
    """The true `answers` and the `predicted` ones. `probabilities` are [class][row], if they were asked for."""

    task: Task
    answers: Floats
    predicted: Floats
    probabilities: Floats2 | None = None

    @cached_property
    def confusion(self) -> Ints2:
        """[true class][predicted class]."""
        count = len(self.task.classes)
        pairs = (self.answers * count + self.predicted).astype(int) if count else np.empty(0, int)
        return np.bincount(pairs, minlength=count**2).reshape(count, count)

    def _share_right(self, totals: Ints) -> Floats:
        return np.where(totals > 0, self.confusion.diagonal() / totals.clip(1), np.nan)

    @property
    def recall(self) -> Floats:
        """NaN for a class with no rows."""
        return self._share_right(self.confusion.sum(axis=1))

    @property
    def precision(self) -> Floats:
        """NaN for a class that is never named."""
        return self._share_right(self.confusion.sum(axis=0))

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean(self.recall))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(((self.predicted - self.answers) ** 2).mean()))

    @property
    def mae(self) -> float:
        return float(np.abs(self.predicted - self.answers).mean())

    @cached_property
    def roc(self) -> Roc | None:
        """It takes two classes, and rows of both."""
        are_positive = self.answers == self.task.positive if len(self.task.classes) == 2 else np.zeros(0, bool)
        if self.probabilities is None or are_positive.all() or not are_positive.any():
            return None
        falling, places = np.unique(-self.probabilities[self.task.positive], return_inverse=True)
        false, true = (np.append(0, np.bincount(places, each).cumsum()) for each in (~are_positive, are_positive))
        return Roc(np.append(1.0, -falling), false / false[-1], true / true[-1])

    @cached_property
    def reliability(self) -> Floats2:
        """For each band of probability: its mean, the share of rows that bore it out, and their number.

        With two classes it is the probability of the positive one, and with more, of the likeliest.
        """
        assert self.probabilities is not None
        is_pair = len(self.probabilities) == 2
        claims = np.full(len(self.answers), self.task.positive) if is_pair else self.probabilities.argmax(axis=0)
        said = self.probabilities[claims, np.arange(len(claims))]
        bands = (said * _RELIABILITY_BINS).astype(int).clip(0, _RELIABILITY_BINS - 1)
        counts, sums, hits = (np.bincount(bands, each) for each in (None, said, self.answers == claims))
        return np.column_stack([sums / counts.clip(1), hits / counts.clip(1), counts])[counts > 0]

    @property
    def hidden_class(self) -> int | None:
        """The class that is missed most, if the share right gives no hint of it."""
        if not self.task.classes:
            return None
        worst = int(np.nanargmin(self.recall))
        return worst if self.recall[worst] < (self.answers == self.predicted).mean() - _HIDDEN else None

    def headline(self, grade: float) -> str:
        """`grade` is the share right, or R²."""
        if not self.task.classes:
            fit = f"R² {round(grade, 3) + 0.0:.3f}" if grade > -10 else "R² below -10"
            return f"{fit}, typical error {amount(self.rmse, self.task.unit)}"
        counts = self.confusion.sum(axis=1)
        is_lopsided = len(counts) == 2 and 0 < counts.min() < _RARE * counts.sum()
        if (worst := int(counts.argmin()) if is_lopsided else self.hidden_class) is None:
            return f"{grade:.1%} right"
        rows = int(self.confusion[worst].sum())
        missed = rows - int(self.confusion[worst, worst])
        name = class_name(self.task.classes[worst])
        mistaken = int(self.confusion[:, worst].sum() - self.confusion[worst, worst])
        alarms = f", with {mistaken:,} false alarm{'' if mistaken == 1 else 's'}" if is_lopsided else ""
        shares = f"{self.balanced_accuracy:.1%} balanced accuracy ({grade:.1%} right)"
        return f"Misses {missed:,} of {rows:,} in class {name}{alarms}: {shares}"

    def described(self) -> dict[str, Any]:
        """As JSON values."""
        if not self.task.classes:
            return {"rmse": self.rmse, "mae": self.mae} | ({"unit": self.task.unit} if self.task.unit else {})
        described: dict[str, Any] = {"balanced_accuracy": self.balanced_accuracy}
        if len(self.task.classes) == 2:
            described["auc"] = self.roc.area if self.roc else None
            described["positive"] = self.task.classes[self.task.positive]
        described["classes"] = self.task.classes
        for name, shares in (("recall", self.recall), ("precision", self.precision)):
            described[name] = [None if np.isnan(share) else share for share in shares.tolist()]
        return described | {"confusion": self.confusion.tolist()}
