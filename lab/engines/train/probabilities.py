"""From a network's outputs to the probability of each class, and from those to the class that is named."""

import csv
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt
from lab.core.numbers import plain_number
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task

_FITTED_NUMBERS = 20_000
# The logarithms of the slope, power and softness that leave a share much as it is, and how far each may stray.
_PRIOR, _PRIOR_SPREAD = np.log([0.5, 1.0, 0.02]), np.array([1.5, 0.5, 1.5])
Positive = Annotated[float, Field(ge=1e-12, le=1e6)]


def _log_probabilities(shares: Floats2, slope: float, power: float, softness: float) -> Floats2:
    scaled = shares / softness
    # The logarithm of softplus, which is the identity far below 0.
    logits = slope * shares + power * np.where(scaled < -30, scaled, np.log(np.logaddexp(0, scaled.clip(-30))))
    logits -= logits.max(axis=0)
    logarithms: Floats2 = logits - np.log(np.exp(logits).sum(axis=0))
    return logarithms


class Calibration(BaseModel, defer_build=True, extra="forbid"):
    """p ∝ exp(slope * share) * softplus(share / softness) ** power.

    Least squares already makes a share near to a probability, but it can go below 0, which the softplus mends. The
    slope is temperature scaling. One rising function serves all classes, so the likeliest is the nearest.
    """

    slope: Positive
    power: Positive
    softness: Positive

    @classmethod
    def fitted(cls, shares: Floats2, answers: Ints) -> "Calibration":
        """By maximum likelihood, with a prior that keeps a few rows from promising certainty."""
        from scipy.optimize import minimize  # slow to import

        stride = 1 + shares.size // _FITTED_NUMBERS
        shares = np.nan_to_num(shares[:, ::stride]).clip(-1e3, 1e3)
        answers = answers[::stride]

        def surprise(logarithms: Floats) -> float:
            likelihood = _log_probabilities(shares, *np.exp(logarithms))[answers, np.arange(len(answers))].sum()
            return float((((logarithms - _PRIOR) / _PRIOR_SPREAD) ** 2).sum() / 2 - likelihood)

        best = minimize(surprise, _PRIOR, method="L-BFGS-B", bounds=[(-12, 5)] * 3, options={"ftol": 1e-6}).x
        # Rounded, so that another processor's last digits do not show in the probabilities.
        slope, power, softness = np.exp(best.round(2)).tolist()
        return cls(slope=slope, power=power, softness=softness)

    def __call__(self, shares: Floats2) -> Floats2:
        """As [class][row]."""
        return np.exp(_log_probabilities(shares.clip(-1e3, 1e3), self.slope, self.power, self.softness))


def class_weights(task: Task, settings: TrainSettings) -> list[float]:
    """What a miss of each class costs. Empty if all cost the same."""
    text = settings.class_weights.strip()
    if settings.threshold and len(task.classes) == 2:
        return [1 - settings.threshold if index == task.positive else settings.threshold for index in range(2)]
    if not text:
        return []
    if not task.classes:
        raise LabError(f"{excerpt(task.name)} is predicted as a number, so it has no classes to weigh.")
    if text.casefold() == "balanced":
        counts = np.bincount(task.answers.astype(int))
        return [float(weight) for weight in counts.max() / counts]
    weights = [1.0] * len(task.classes)
    for entry in filter(str.strip, next(csv.reader([" ".join(text.split())], skipinitialspace=True))):
        name, _, number = entry.rpartition("=")
        try:
            weight = float(plain_number(number, whole=False))
        except ValueError:
            weight = np.nan
        if not (name and 1e-6 <= weight <= 1e6):
            example = f"{task.classes[task.positive]}=5"
            raise LabError(f"Class weights are `balanced`, or such as `{example}`, above 0; not {excerpt(entry)}.")
        weights[task.find_class(name)] = weight
    return weights


def named_classes(probabilities: Floats2, weights: list[float]) -> Floats:
    """The answers that cost least on average, by Bayes's rule. The probabilities themselves stay as they are."""
    return np.asarray((probabilities * np.array(weights)[:, None]).argmax(axis=0), float)
