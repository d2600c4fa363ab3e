"""Training by least squares, with more units in each step.

First come wide units that share their input weights. Then one step adds units that each follow a single input, and
the last steps add narrow ones by boosting.
"""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.core.streams import generator
from lab.engines.train import boosting, network
from lab.engines.train.ridge import Fit, fit_weights, tune_slopes
from lab.engines.train.units import Network, along_input, spread_centres
from lab.search.optimizer import Population

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
# Larger sizes, and the rows that it takes for each to be worth its time.
_LARGE_SIZES = {384: 2500, 512: 10_000}
_TUNED_SIZES = (16, 32, 64, 128)
_FLAG_SCALE = 0.7
_CANDIDATE_ROWS, _TUNING_ROWS, _SAMPLED_NUMBERS = 3000, 2000, 1_000_000
_SINGLE_INPUTS, _UNITS_AN_INPUT = 16, 8
_BOOSTING_STEPS, _ROWS_A_BOOSTING_STEP, _MOST_PARAMETERS = 8, 110, 500_000
# Wide units must still respond at later dates, or the seasons would be forgotten there. In standard deviations.
_NARROWEST_TREND = 4.0


@dataclass(kw_only=True)
class Growth(Population):
    """`best` is the latest network, and `mean` its merit.

    Least squares has no population. Once the validation rows have taught the kept network too, `members` has its
    outputs for them from before they did, as [output][row].
    """

    members: Floats2 = field(default_factory=lambda: np.empty((0, 0)))
    scores: Floats = field(default_factory=lambda: np.empty(0))


class Recipe(NamedTuple):
    """`units` is 0 to find the best number. Boosting needs validation rows to say when it has gone too far."""

    are_flags: Flags
    are_trends: Flags
    units: int
    smoothing: bool
    is_validated: bool
    seed: int


class Grower:
    def __init__(self, rows: Floats2, targets: Floats2, recipe: Recipe) -> None:
        self._rows = rows
        self._targets = targets
        self._recipe = recipe
        spread = rows.std(axis=0)
        self._varies = spread > 1e-12
        spread = np.where(self._varies, spread, 1.0)
        scales = np.where(recipe.are_flags, _FLAG_SCALE, 1 / spread)
        # Under these input weights rows lie about 1 from their mean, in any table.
        usual = scales / (float(np.linalg.norm((spread * scales)[self._varies])) or 1.0)
        self._usual = usual
        self._steepest = np.where(recipe.are_trends, 1 / (_NARROWEST_TREND * spread), 300 * usual)

        sizes = _SIZES + tuple(size for size, least in _LARGE_SIZES.items() if len(rows) > least)
        most = min(recipe.units or sizes[-1], len(rows))
        self.sizes = [*(size for size in sizes if size < most), most]
        self.last_step = len(self.sizes) - 1
        if recipe.smoothing and not recipe.units:
            self.last_step += 1 + self._boosting_steps()

    def _boosting_steps(self) -> int:
        if not self._recipe.is_validated:
            return 0
        step = network.Shape(len(self._usual), boosting.ROUNDS * boosting.UNITS_A_ROUND, self._targets.shape[1])
        return min(
            _BOOSTING_STEPS, len(self._distinct[0]) // _ROWS_A_BOOSTING_STEP, _MOST_PARAMETERS // step.parameters
        )

    def is_boosting(self, step: int) -> bool:
        return step > len(self.sizes)

    @cached_property
    def _distinct(self) -> tuple[Floats2, Ints, Floats2]:
        """The rows that differ, how often each occurs, and their mean targets."""
        # Sorting one number for each row is much faster than sorting the rows.
        marks = (self._rows * generator(0).uniform(1, 2, len(self._usual))).sum(axis=1)
        _, firsts, places, counts = np.unique(marks, return_index=True, return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(places, column) for column in self._targets.T])
        return self._rows[firsts], counts, sums / counts[:, None]

    def _some(self, count: int, most: int, rng: np.random.Generator) -> Ints:
        return rng.choice(count, min(count, most, _SAMPLED_NUMBERS // len(self._usual)), replace=False)

    def _centres(self, slopes: Floats, count: int) -> Generator[None, None, Floats2]:
        rng = generator(self._recipe.seed, 2)
        distinct = self._distinct[0]
        return spread_centres(distinct[self._some(len(distinct), _CANDIDATE_ROWS, rng)], slopes, count, rng)

    def _tuned(self, slopes: Floats, size: int) -> Generator[None, None, Floats]:
        sample = self._some(len(self._rows), _TUNING_ROWS, generator(self._recipe.seed, 3, size))
        centres = yield from self._centres(slopes, min(size, _TUNED_SIZES[-1], max(1, len(sample) // 2)))
        rows, targets = self._rows[sample], self._targets[sample]
        return (yield from tune_slopes(rows, targets, centres, slopes, self._usual, self._steepest))

    def _smooth(self, slopes: Floats, step: int) -> Generator[None, None, Fit]:
        size = self.sizes[min(step, len(self.sizes) - 1)]
        extras = []
        if step >= len(self.sizes):
            rng = generator(self._recipe.seed, 4)
            sample = self._rows[self._some(len(self._rows), 5 * _CANDIDATE_ROWS, rng)]
            # Such units for a trend would carry the last period's level far into the future.
            is_free = ~(self._recipe.are_flags | self._recipe.are_trends)
            ranked = [column for column in np.argsort(-slopes / self._usual) if is_free[column]]
            groups = (along_input(sample, int(column), _UNITS_AN_INPUT, rng) for column in ranked[:_SINGLE_INPUTS])
            extras = [group for group in groups if group]
        centres = yield from self._centres(slopes, size)
        # An input that never changed says nothing, so a new value of it must not silence the units.
        slopes = slopes * self._varies
        return (
            yield from fit_weights(self._rows, self._targets, centres, slopes, extras, smoothing=self._recipe.smoothing)
        )

    def _boosted(self, vector: Floats, step: int) -> Generator[None, None, tuple[Floats, float]]:
        """With its mean squared error."""
        distinct, counts, means = self._distinct
        shape = self._shape(vector)
        outputs = yield from network.respond_in_slices(shape, vector, distinct)
        rng = generator(self._recipe.seed, 5, step)
        grown, residuals = yield from boosting.boost(
            Network.of(shape, vector), distinct, counts, means - outputs.T, self._usual, self._recipe.are_trends, rng
        )
        among_equal_rows = max(float((self._targets**2).sum() - (counts @ means**2).sum()), 0.0)
        return grown.vector(), (among_equal_rows + float((counts @ residuals**2).sum())) / self._targets.size

    def _shape(self, vector: Floats) -> network.Shape:
        return network.Shape.fitting(len(self._usual), len(vector), self._targets.shape[1])

    def _slopes(self, vector: Floats) -> Floats:
        """Those that the wide units share."""
        return np.where(self._varies, Network.of(self._shape(vector), vector).units.slopes[0], self._usual)

    def advance(self, state: Growth) -> Generator[None, None, Growth]:
        step = state.iterations + (state.evaluations > 0)
        new = replace(state, iterations=step, evaluations=state.evaluations + 1)
        if self.is_boosting(step) and step <= self.last_step:
            new.best, new.best_score = yield from self._boosted(state.best, step)
            return new
        size = self.sizes[min(step, len(self.sizes) - 1)]
        slopes = self._slopes(state.best) if state.evaluations else np.minimum(self._usual, self._steepest)
        if not self._recipe.smoothing:  # units narrow as they multiply, until they can pass through every row
            slopes = self._usual * size ** (1 / len(slopes)) / 2
        elif step < len(self.sizes) and (size in _TUNED_SIZES or size == self.sizes[-1] < _TUNED_SIZES[-1]):
            slopes = yield from self._tuned(slopes, size)
        fit = yield from self._smooth(slopes, min(step, self.last_step))
        return replace(new, best=fit.network.vector(), best_score=fit.error, mean=fit.merit)

    def refit(
        self, vector: Floats, step: int, more_rows: Floats2, more_targets: Floats2
    ) -> Generator[None, None, Floats]:
        """Once the validation rows have chosen the network of a `step`, they can teach it too."""
        whole = Grower(np.vstack([self._rows, more_rows]), np.vstack([self._targets, more_targets]), self._recipe)
        whole.sizes = self.sizes
        slopes = yield from whole._tuned(self._slopes(vector), self.sizes[min(step, len(self.sizes) - 1)])
        vector = (yield from whole._smooth(slopes, step)).network.vector()
        for later in range(len(self.sizes) + 1, step + 1):
            vector, _ = yield from whole._boosted(vector, later)
        return vector
