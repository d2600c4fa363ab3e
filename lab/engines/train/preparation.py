"""From a table's cells to a network's inputs and targets, and back. No statistic comes from a locked row."""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.engines.train import titanic
from lab.engines.train.features import Bounded, Chosen, Features, Interval, Number, Trend, choose_features
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import MAX_CLASSES, Task, equilateral
from lab.formats.datasets import Table

_REACH = 1.3
# A number has a long tail if some value lies this many times as far from its median as its deciles lie apart.
_LONG_TAIL = 2.0


def _round_step(span: Floats) -> Floats:
    """The power of ten that goes into each span 10 to 100 times."""
    step: Floats = 10.0 ** (np.floor(np.log10(np.where(span > 1e-290, span, 10.0))) - 1)
    return step


def rounded_outwards(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A saved model holds each input's range, and the exact ends would be cells of the table."""
    step = _round_step(high - low)
    return np.minimum(np.floor(low / step) * step, low), np.maximum(np.ceil(high / step) * step, high)


class Scaling(BaseModel, defer_build=True, extra="forbid"):
    """Each feature's range becomes -1 to 1. Where it has a `knee`, values further than that from its `middle` are
    first drawn in, much as by a logarithm."""

    low: list[Bounded]
    high: list[Bounded]
    middle: list[Bounded]
    knee: list[Annotated[float, Field(ge=0, le=1e150)]]
    reach: Annotated[float, Field(gt=0, le=1e30)]

    def _drawn_in(self, features: Floats2) -> Floats2:
        knee, middle = np.array(self.knee), np.array(self.middle)
        if (tailed := knee > 0).any():
            features = features.copy()
            features[:, tailed] = np.arcsinh((features[:, tailed] - middle[tailed]) / knee[tailed].clip(1e-150))
        return features

    def __call__(self, features: Floats2) -> Floats2:
        """A constant feature becomes 0. Later values may lie beyond 1, up to the `reach`."""
        low, high = self._drawn_in(np.array([self.low, self.high]))
        span = high - low
        scaled = 2 * (self._drawn_in(features) - low) / np.where(span > 0, span, 1) - 1
        return np.where(span > 0, scaled, 0.0).clip(-self.reach, self.reach)


class Outcome(BaseModel, defer_build=True, extra="forbid"):
    """What a network's outputs stand for. A number is standardised, so that guessing the mean scores 1."""

    classes: Annotated[list[str], Field(max_length=MAX_CLASSES)]
    encoding: Literal["one-of-n", "equilateral"]
    mean: Bounded
    deviation: Bounded

    @cached_property
    def codes(self) -> Floats2:
        """Each class's outputs."""
        if len(self.classes) == 2:
            return np.array([[0.0], [1.0]])
        return equilateral(len(self.classes)) if self.encoding == "equilateral" else np.eye(len(self.classes))

    @property
    def outputs(self) -> int:
        return self.codes.shape[1] if self.classes else 1

    def targets(self, answers: Floats) -> Floats2:
        return self.codes[answers.astype(int)] if self.classes else ((answers - self.mean) / self.deviation)[:, None]

    def closeness(self, outputs: Floats2) -> Floats2:
        """From [output][row] to [class][row]: the nearest class has the most."""
        closeness: Floats2 = self.codes @ outputs - (self.codes**2).sum(axis=1, keepdims=True) / 2
        return closeness

    def shares(self, outputs: Floats2) -> Floats2:
        """As [class][row], the mixture of the classes' codes that is nearest to the outputs. It may go below 0."""
        closeness = self.closeness(outputs)
        half_squared_side = ((self.codes[0] - self.codes[1]) ** 2).sum() / 2
        shares: Floats2 = (closeness - closeness.mean(axis=0)) / half_squared_side + 1 / len(self.classes)
        return shares

    def answers(self, outputs: Floats2) -> Floats:
        if self.classes:
            return np.asarray(self.closeness(outputs).argmax(axis=0), float)
        numbers: Floats = outputs[0] * self.deviation + self.mean
        return numbers


def uses_passengers(task: Task, settings: TrainSettings) -> bool:
    """A choice of columns is taken as a wish for the plain ones."""
    is_unchosen = settings.features != "plain" and not (settings.inputs + settings.ignore).strip()
    return is_unchosen and is_about_survival(task)


def is_about_survival(task: Task) -> bool:
    return task.name.casefold() == "survived" and task.classes == ["0", "1"] and titanic.is_passenger_list(task.table)


def _tails(fitting: Floats2, are_amounts: Flags) -> tuple[Floats, Floats]:
    """Each feature's middle and knee, in round numbers; 0 where it has no long tail."""
    lower, median, upper = np.quantile(fitting[:: 1 + len(fitting) // 20_000], [0.1, 0.5, 0.9], axis=0)
    spread = np.where(upper > lower, upper - lower, fitting.std(axis=0))
    farthest = np.maximum(fitting.max(axis=0) - median, median - fitting.min(axis=0))
    is_long = are_amounts & (farthest > _LONG_TAIL * spread)
    step = _round_step(spread)
    return np.where(is_long, np.round(median / step) * step, 0.0), np.where(is_long, np.ceil(spread / step) * step, 0.0)


class Preparation:
    """Means and ranges come from the `known` rows. `unlocked` rows are all whose outcomes may teach."""

    def __init__(self, task: Task, known: Ints, settings: TrainSettings, unlocked: Ints | None = None) -> None:
        self.task = task
        self.is_basic = is_basic = settings.preparation == "basic" or task.is_built_in
        is_book = uses_passengers(task, settings) and settings.features == "book"
        if uses_passengers(task, settings):
            chosen = Chosen(Features(passengers=titanic.Passengers.of(task.table, known, book=is_book)), {})
        else:
            teaching = known if unlocked is None else unlocked
            chosen = choose_features(task, known, teaching, settings.least_rows, is_basic=is_basic)
        self.features, self._cross_fitted = chosen
        self.inputs = len(self.features.names)

        fitting = self.features_of(known)
        low, high = fitting.min(axis=0), fitting.max(axis=0)
        self.are_flags: Flags = (low == 0) & (high == 1) & (((fitting == 0) | (fitting == 1)).mean(axis=0) > 0.8)
        self.are_trends = self._are(Trend)
        middle, knee = _tails(fitting, self._are(Number, Interval) & ~self.are_flags & (not is_basic))
        if is_book:
            low, high = np.array([titanic.BOOK_RANGES.get(name, (0, 1)) for name in self.features.names], float).T
        elif not is_basic:
            varies = high > low
            low, high = np.where(varies, rounded_outwards(low, high), 0.0)
        # Far from its rows no unit responds, and the network forgets all its other inputs too. The book does not clip.
        reach = 1e30 if is_book else _REACH
        self.normalised = Scaling(
            low=low.tolist(), high=high.tolist(), middle=middle.tolist(), knee=knee.tolist(), reach=reach
        )

        answers = task.answers[known]
        self.outcome = Outcome(
            classes=task.classes,
            encoding="equilateral" if settings.encoding == "equilateral" else "one-of-n",
            mean=float(answers.mean()),
            deviation=float(answers.std()) or 1.0,
        )

    def _are(self, *kinds: type) -> Flags:
        return np.array([isinstance(each, kinds) for each in self.features.listed] or [False] * self.inputs)

    def features_of(self, rows: Ints) -> Floats2:
        """Of rows of the task's own table."""
        features = self.features(Table(self.task.table.columns, self.task.table.values[rows]))
        for index, values in self._cross_fitted.items():
            features[:, index] = np.where(np.isnan(values[rows]), features[:, index], values[rows])
        return features

    def targets(self, rows: Ints) -> Floats2:
        return self.outcome.targets(self.task.answers[rows])
