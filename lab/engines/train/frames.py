"""What the view of a training run asks for and gets."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Image, Ints, Ints2
from lab.core.streams import generator
from lab.engines.train import painting
from lab.engines.train.features import Cycle, Features
from lab.engines.train.grading import Grades
from lab.engines.train.titanic import Bars
from lab.engines.train.trainers import Attempt, Trainer
from lab.engines.viewport import Viewport

_ROWS_DRAWN, _ROWS_GRADED = 500, 3000
# A slice through the network costs this many products at most.
_SLICE_WORK = 6e6
# Two curves this close, in standard deviations, would hide each other.
_SAME = 0.2


@dataclass(frozen=True)
class TrainViewport(Viewport):
    """The page, and the two features to draw. Nothing, or -1, leaves the choice to the engine."""

    page: str = ""
    across: int = -1
    up: int = -1


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows to draw, in their own units. No locked row is among them, except in the book's protocol."""

    outcome: str
    names: list[str]
    classes: list[str]
    numbers: Ints
    features: Floats2
    answers: Floats
    held_out: Flags
    # For the sine or cosine of a cycle, the feature that is that cycle's plain form; otherwise -1.
    waves: Ints

    def extent(self, values: Floats) -> tuple[float, float]:
        """With a margin for drawing."""
        margin = 0.06 * (np.ptp(values) or 1.0)
        return values.min() - margin, values.max() + margin

    @cached_property
    def telling(self) -> list[int]:
        """The features, those that say most about the outcome first, and flags last."""
        targets = np.eye(len(self.classes))[self.answers.astype(int)] if self.classes else self.answers[:, None]
        scaled = (self.features - self.features.mean(axis=0)) / (self.features.std(axis=0) + 1e-300)
        strength = np.linalg.norm(scaled.T @ (targets - targets.mean(axis=0)), axis=1)
        variety = np.array([min(len(np.unique(values)), 8) for values in self.features.T])
        # A person reads the day of the year, not its cosine, so the plain part takes the credit for its waves.
        for wave in np.flatnonzero(self.waves >= 0):
            strength[self.waves[wave]] = max(strength[self.waves[wave]], strength[wave])
        return [*map(int, np.lexsort((-strength, -variety, self.waves >= 0)))]

    def slice_through(self, axes: list[int], points: Floats2) -> Floats2:
        """The other features follow their least-squares fit to these, so that the slice passes through the data."""
        centre, scale = self.features[:, axes].mean(axis=0), self.features[:, axes].std(axis=0) + 1e-300
        slopes = np.linalg.lstsq((self.features[:, axes] - centre) / scale, self.features - self.features.mean(axis=0))[
            0
        ]
        rows: Floats2 = (points - centre) / scale @ slopes + self.features.mean(axis=0)
        # A network knows nothing of half a category, so a feature that is mostly one value takes only those seen.
        for feature in set(range(len(self.names))) - set(axes):
            seen, counts = np.unique(self.features[:, feature], return_counts=True)
            if 2 * counts.max() >= len(self.features):
                rows[:, feature] = seen[((seen[1:] + seen[:-1]) / 2).searchsorted(rows[:, feature])]
        # No straight line follows a cycle, so the sine and cosine of one that is shown are looked up.
        for wave in np.flatnonzero(np.isin(self.waves, axes)):
            plain = self.features[:, self.waves[wave]]
            order = plain.argsort()
            rows[:, wave] = np.interp(rows[:, self.waves[wave]], plain[order], self.features[order, wave])
        return rows


@dataclass(frozen=True)
class Verdict:
    """What a trainer's kept network makes of the data. `confusion` is [true class][predicted class].

    A classifier has `regions`; a regressor has a `curve`, and the `latest` network's if that is another.
    """

    units: int
    grade: float
    grades: Grades
    baseline: float
    regions: Image | None
    curve: Floats | None
    latest: Floats | None
    outputs: Floats2
    predicted: Floats

    @property
    def confusion(self) -> Ints2:
        return self.grades.confusion


@dataclass(frozen=True)
class Fold:
    """`grade` is NaN while its rows are still locked away."""

    training: float
    stopping: float
    grade: float
    steps: int


@dataclass(frozen=True)
class Report:
    """The grades that say most fairly how good the model is. `threshold` is NaN unless there are two classes."""

    grades: Grades
    headline: str
    threshold: float


@dataclass(frozen=True)
class TrainFrame:
    """`graded_on` says which rows the verdicts count. `sizes` are units with their training and validation scores."""

    pages: list[str]
    page: str
    sample: Sample
    across: int
    up: int
    graded_on: str
    verdicts: dict[str, Verdict]
    folds: list[Fold]
    baselines: dict[str, float]
    is_optimistic: bool
    sizes: Floats2
    passengers: list[Bars]
    # Only for the pages that show them.
    report: Report | None
    importance: dict[str, float]


def _some(rows: Ints, most: int) -> Ints:
    return np.sort(generator(0).permutation(rows)[:most])


def _waves(features: Features) -> Ints:
    waves, plain = np.full(len(features.names), -1), -1
    for index, feature in enumerate(features.listed):
        if isinstance(feature, Cycle) and feature.form == "plain":
            plain = index
        elif isinstance(feature, Cycle):
            waves[index] = plain
    return waves


class Easel:
    """Draws one trainer's networks, keeping what does not change from frame to frame."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        split = trainer.split
        task = trainer.preparation.task
        rows = _some(np.append(split.fit, split.stop), _ROWS_DRAWN)
        features, names = trainer.preparation.features_of(rows), trainer.preparation.features.names
        self.sample = Sample(
            task.name,
            names,
            task.classes,
            task.lines[rows] + 1,
            features,
            task.answers[rows],
            np.isin(rows, split.stop),
            _waves(trainer.preparation.features),
        )
        order = split.stop.argsort()
        self._held_out = order[split.stop[order].searchsorted(rows[self.sample.held_out])]
        self._drawn = trainer.preparation.normalised(features)
        rows = split.stop if len(split.stop) else split.fit
        self._places = _some(np.arange(len(rows)), _ROWS_GRADED)
        self._graded = rows[self._places]
        self._graded_rows = trainer.rows(self._graded)
        self._baseline = trainer.baseline(self._graded)
        self._plane: tuple[object, Floats2] | None = None
        self._verdict: tuple[object, Verdict] | None = None

    def axes(self, viewport: TrainViewport) -> tuple[int, int]:
        telling, count = self.sample.telling, len(self.sample.names)
        across = viewport.across if 0 <= viewport.across < count else telling[0]
        others = [feature for feature in telling if feature != across] or [across]
        return across, viewport.up if viewport.up in others else others[0]

    def _slice(self, across: int, up: int, side: int) -> Floats2:
        sample = self.sample
        if self._plane is None or self._plane[0] != (across, up, side):
            x, y = (np.linspace(*sample.extent(sample.features[:, axis]), side) for axis in (across, up))
            points = (
                np.column_stack([each.ravel() for each in np.meshgrid(x, y[::-1])]) if sample.classes else x[:, None]
            )
            axes = [across, up] if sample.classes and up != across else [across]
            self._plane = (
                (across, up, side),
                self.trainer.preparation.normalised(sample.slice_through(axes, points[:, : len(axes)])),
            )
        return self._plane[1]

    def verdict(self, attempt: Attempt, weights: list[float], viewport: TrainViewport) -> Verdict:
        is_kept = attempt.unseen.size > 0 or np.array_equal(attempt.kept, attempt.search.best)
        latest = None if self.sample.classes or is_kept else attempt.search.best
        key = attempt.kept.tobytes(), latest is None or latest.tobytes(), self.axes(viewport), viewport.palette, weights
        if self._verdict is None or self._verdict[0] != key:
            self._verdict = key, self._judge(attempt, latest, weights, viewport)
        return self._verdict[1]

    def _judge(self, attempt: Attempt, latest: Floats | None, weights: list[float], viewport: TrainViewport) -> Verdict:
        trainer, vector, count = self.trainer, attempt.kept, len(self.sample.classes)
        task, outcome = trainer.preparation.task, trainer.preparation.outcome
        side = int(np.clip(math.sqrt(4 * _SLICE_WORK / len(vector)) // 20 * 20, 40, 200)) if count else 300
        plane, outputs = self._slice(*self.axes(viewport), side), trainer.respond(vector, self._drawn)
        if attempt.unseen.size:
            outputs[:, self.sample.held_out] = attempt.unseen[:, self._held_out]
        graded = attempt.unseen[:, self._places] if attempt.unseen.size else trainer.respond(vector, self._graded_rows)
        grades = Grades(task, task.answers[self._graded], trainer.answers(attempt, graded, weights))
        grade = task.grade(grades.predicted, self._graded)
        over_plane = trainer.respond(vector, plane)
        over_latest = over_plane if latest is None else trainer.respond(latest, plane)
        regions = None
        if weights:
            costs = trainer.probabilities(attempt, over_plane) * np.array(weights)[:, None]
            regions = painting.regions(costs / costs.sum(axis=0), side, viewport.palette)
        elif count:
            regions = painting.regions(outcome.closeness(over_plane), side, viewport.palette)
        return Verdict(
            trainer.shape(len(vector)).units,
            grade,
            grades,
            self._baseline,
            regions,
            None if count else outcome.answers(over_plane),
            None if np.abs(over_latest - over_plane).max() < _SAME else outcome.answers(over_latest),
            outputs,
            trainer.answers(attempt, outputs, weights),
        )
