"""Training by least squares. Units sit on rows of the data, and each step has more of them.

The output weights are then a ridge regression. The units' common width and input weights, and the ridge, are chosen by
generalised cross-validation, which needs only sums over the rows, so any number of rows is taken in slices.
"""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2
from lab.search.optimizer import Population

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
# Larger sizes, and the rows that it takes for each to be worth its time.
_LARGE_SIZES = {384: 800, 512: 4000}
_RIDGES = 10.0 ** np.arange(-6, 3, 0.25)
_WIDTH_STEP, _FIRST_WIDTH, _WIDTHS = 1.4, 0.7, (0.02, 4.0)
_FLAG_SCALE = 0.7
_SENSED_ROWS, _SENSED_OUTPUTS = 600, 10
# New input weights were fitted to the same rows that judge them, so they have to win clearly.
_REFOCUSING_GAIN = 0.97
_SLICE_FLOPS, _CANDIDATE_ROWS = 4e8, 3000
# Plain generalised cross-validation tends to smooth too little.
_CAUTION = 1.4


@dataclass(kw_only=True)
class Growth(Population):
    """`best` is the latest network, and `mean` its merit."""

    members: Floats2 = field(default_factory=lambda: np.empty((0, 0)))
    scores: Floats = field(default_factory=lambda: np.empty(0))


class Fit(NamedTuple):
    """Lower `merit` promises less error on new rows."""

    merit: float
    error: float
    vector: Floats


class Grower:
    def __init__(
        self,
        rows: Floats2,
        targets: Floats2,
        are_flags: Flags,
        units: int,
        rng: np.random.Generator,
        *,
        smoothing: bool,
    ) -> None:
        self._rows, self._targets, self._rng, self._smoothing = rows, targets, rng, smoothing
        self._spread = rows.std(axis=0)
        self._scales = self._balanced(
            np.where(are_flags, _FLAG_SCALE, 1 / np.where(self._spread > 1e-12, self._spread, np.inf))
        )
        sizes = _SIZES + tuple(size for size, least in _LARGE_SIZES.items() if len(rows) > least)
        most = min(units or sizes[-1], len(rows))
        self.sizes = [*(size for size in sizes if size < most), most]
        self._candidates = self._rows[rng.permutation(len(rows))[:_CANDIDATE_ROWS]]
        self._chosen: list[int] = []
        self._gaps = np.full(len(self._candidates), 1e300)

    def _balanced(self, scales: Floats) -> Floats:
        """Input weights under which rows lie about 1 from their mean, so that a width means the same for any table."""
        return scales / (float(np.linalg.norm(self._spread * scales)) or 1.0)

    def _centres(self, count: int) -> Generator[None, None, Floats2]:
        """Each is a row drawn by its distance from those before, so that they cover the data."""
        while len(self._chosen) < count:
            sums = self._gaps.cumsum()
            self._chosen.append(min(int(sums.searchsorted(self._rng.random() * sums[-1], "right")), len(sums) - 1))
            away = (self._candidates - self._candidates[self._chosen[-1]]) * self._scales
            self._gaps = np.minimum(self._gaps, np.linalg.norm(away, axis=1))
            if len(self._chosen) % 16 == 0:
                yield
        return self._candidates[self._chosen[:count]]

    def _parts(self, vector: Floats) -> tuple[Floats, float, Floats2, Floats2]:
        """A grown network's input weights, width, centres and output weights."""
        inputs, outputs = len(self._scales), self._targets.shape[1]
        units = (len(vector) - outputs) // (2 * inputs + 1 + outputs)
        _, bumps, weights = np.split(vector, [inputs * units, (2 * inputs + 1) * units])
        return vector[:inputs], float(bumps[0]), bumps.reshape(units, -1)[:, 1:], weights.reshape(outputs, -1)[:, :-1]

    def _refocused(self, vector: Floats) -> Floats:
        """Input weights moved half way to how much the network's answer changes with each input."""
        scales, width, centres, weights = self._parts(vector)
        rows = self._candidates[:_SENSED_ROWS] * scales
        hidden, slopes = _responses(rows, centres, width), np.zeros(len(scales))
        for output in weights[:_SENSED_OUTPUTS]:
            slopes += (((hidden * output) @ centres - (hidden @ output)[:, None] * rows) ** 2).mean(axis=0)
        return self._balanced(scales * (slopes / (slopes.max() or 1.0)).clip(1e-4) ** 0.25)

    def _fit(
        self, rows: Floats2, targets: Floats2, units: int, scales: Floats, width: float
    ) -> Generator[None, None, Fit]:
        count, centres, ridges = (
            len(rows),
            (yield from self._centres(units)) * scales,
            _RIDGES[: None if self._smoothing else 1],
        )
        mean_target, shift = targets.mean(axis=0), 0.0
        gram, moments, sums = np.zeros((units, units)), np.zeros((units, targets.shape[1])), np.zeros(units)
        step = max(1, int(_SLICE_FLOPS / (units * (units + 2 * rows.shape[1] + 300))))
        for start in range(0, count, step):
            hidden = _responses(rows[start : start + step] * scales, centres, width)
            # Sums about a typical value keep their digits, even when all units respond nearly alike.
            shift = shift if start else hidden.mean(axis=0)
            hidden -= shift
            gram, sums = gram + hidden.T @ hidden, sums + hidden.sum(axis=0)
            moments += hidden.T @ (targets[start : start + step] - mean_target)
            yield
        # Measured against the units' own overlap, the ridge penalises roughness and not the mere size of weights.
        overlaps, axes = np.linalg.eigh(_responses(centres, centres, width))
        basis = axes[:, overlaps > 1e-9 * overlaps[-1]] / np.sqrt(overlaps[overlaps > 1e-9 * overlaps[-1]])
        yield
        strengths, axes = np.linalg.eigh(basis.T @ (gram - np.outer(sums, sums) / count) @ basis)
        strengths, basis = strengths.clip(0), basis @ axes
        along, inverses = basis.T @ moments, 1 / (strengths + ridges[:, None])
        explained = (2 * inverses - strengths * inverses**2) @ (along**2).sum(axis=1)
        errors = (((targets - mean_target) ** 2).sum() - explained).clip(0) / targets.size
        # A fit with hardly any freedom left passes through every row, and its error says nothing.
        freedom = 1 - (1 + _CAUTION * inverses @ strengths) / count
        merits = np.where(freedom > 0.2, errors / freedom.clip(0.2) ** 2, 1e6 * (1 - freedom))
        best = int(merits.argmin())
        weights = basis @ (inverses[best, :, None] * along)
        outputs = np.column_stack([weights.T, mean_target - (shift + sums / count) @ weights])
        vector = np.concatenate([np.tile(scales, units), np.insert(centres, 0, width, axis=1).ravel(), outputs.ravel()])
        return Fit(float(merits[best]), float(errors[best]), vector)

    def advance(self, state: Growth) -> Generator[None, None, Growth]:
        size = self.sizes[min(step := state.iterations + (state.evaluations > 0), len(self.sizes) - 1)]
        scales, width = self._parts(state.best)[:2] if state.evaluations else (self._scales, _FIRST_WIDTH)
        if not self._smoothing:  # units narrow as they multiply, until they can pass through every row
            widths = np.array([2 / size ** (1 / len(scales))])
        else:
            widths = width * _WIDTH_STEP ** np.arange(-1.0, 2) if size > 8 else np.array([width])
        fits = []
        for width in np.unique(widths.clip(*_WIDTHS)).tolist():
            fits.append((yield from self._fit(self._rows, self._targets, size, scales, width)))
        fit = min(fits, key=lambda fit: fit.merit)
        if self._smoothing and size >= 32 and len(scales) > 1:
            how = self._refocused(fit.vector), self._parts(fit.vector)[1]
            fits.append((yield from self._fit(self._rows, self._targets, size, *how)))
            fit = fits[-1] if fits[-1].merit < _REFOCUSING_GAIN * fit.merit else fit
        evaluations = state.evaluations + len(fits)
        return replace(
            state, best=fit.vector, best_score=fit.error, mean=fit.merit, iterations=step, evaluations=evaluations
        )

    def refit(self, vector: Floats, more_rows: Floats2, more_targets: Floats2) -> Generator[None, None, Floats]:
        """Once the validation rows have chosen a network, they can teach it too."""
        rows, targets = np.vstack([self._rows, more_rows]), np.vstack([self._targets, more_targets])
        scales, width, centres, _ = self._parts(vector)
        return (yield from self._fit(rows, targets, len(centres), scales, width)).vector


def _responses(rows: Floats2, centres: Floats2, width: float) -> Floats2:
    squares = rows @ (centres.T / width**2)
    squares -= (rows**2).sum(axis=1, keepdims=True) / (2 * width**2)
    squares -= (centres**2).sum(axis=1) / (2 * width**2)
    responses: Floats2 = np.exp(squares.clip(-300, 0, out=squares), out=squares)
    return responses
