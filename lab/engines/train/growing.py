"""Training by least squares. Units sit on rows of the data, and each step has more of them.

The output weights are then a ridge regression. The units' common width and the ridge are chosen by generalised
cross-validation, which needs only sums over the rows, so any number of rows is taken in slices.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2
from lab.search.optimizer import Population

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_LARGE_SIZES, _LARGE_ROWS = (384, 512), 800
_RIDGES = 10.0 ** np.arange(-6, 3, 0.25)
_WIDTH_STEP, _FIRST_WIDTH, _WIDTHS = 1.4, 0.7, (0.02, 4.0)
_FLAG_SCALE = 0.7
_SLICE_FLOPS, _CANDIDATE_ROWS = 4e8, 3000
# Plain generalised cross-validation tends to smooth too little.
_CAUTION = 1.4


@dataclass(kw_only=True)
class Growth(Population):
    """`best` is the latest network. `width` is a share of the usual distance between rows."""

    width: float = _FIRST_WIDTH
    ridge: float = 1.0
    members: Floats2 = field(default_factory=lambda: np.empty((0, 0)))
    scores: Floats = field(default_factory=lambda: np.empty(0))


class Fit(NamedTuple):
    merit: float
    error: float
    width: float
    ridge: float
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
        spread = rows.std(axis=0)
        self._scales = np.where(are_flags, _FLAG_SCALE, 1 / np.where(spread > 1e-12, spread, np.inf))
        self._scales /= math.sqrt(((spread * self._scales) ** 2).sum()) or 1.0
        self._rows, self._targets, self._rng, self._smoothing = rows * self._scales, targets, rng, smoothing
        sizes = _SIZES + _LARGE_SIZES * (len(rows) > _LARGE_ROWS)
        most = min(units or sizes[-1], len(rows))
        self.sizes = [*(size for size in sizes if size < most), most]
        self._candidates = self._rows[rng.permutation(len(rows))[:_CANDIDATE_ROWS]]
        self._chosen, self._gaps = [0], ((self._candidates - self._candidates[0]) ** 2).sum(axis=1)

    def _centres(self, count: int) -> Generator[None, None, Floats2]:
        """Each is a row drawn by its distance from those before, so that they cover the data."""
        while len(self._chosen) < count:
            sums = np.sqrt(self._gaps).cumsum()
            self._chosen.append(min(int(sums.searchsorted(self._rng.random() * sums[-1], "right")), len(sums) - 1))
            self._gaps = np.minimum(
                self._gaps, ((self._candidates - self._candidates[self._chosen[-1]]) ** 2).sum(axis=1)
            )
            if len(self._chosen) % 16 == 0:
                yield
        return self._candidates[self._chosen[:count]]

    def _fit(
        self, rows: Floats2, targets: Floats2, centres: Floats2, width: float, ridges: Floats
    ) -> Generator[None, None, Fit]:
        count, units = len(rows), len(centres)
        mean_target, shift = targets.mean(axis=0), 0.0
        gram, moments, sums = np.zeros((units, units)), np.zeros((units, targets.shape[1])), np.zeros(units)
        step = max(1, int(_SLICE_FLOPS / (units * (units + 2 * rows.shape[1] + 300))))
        for start in range(0, count, step):
            hidden = _responses(rows[start : start + step], centres, width)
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
        merits = errors / (1 - (1 + _CAUTION * inverses @ strengths) / count).clip(1e-3) ** 2
        best = int(merits.argmin())
        weights = basis @ (inverses[best, :, None] * along)
        outputs = np.column_stack([weights.T, mean_target - (shift + sums / count) @ weights])
        vector = np.concatenate(
            [np.tile(self._scales, units), np.insert(centres, 0, width, axis=1).ravel(), outputs.ravel()]
        )
        return Fit(float(merits[best]), float(errors[best]), width, float(ridges[best]), vector)

    def advance(self, state: Growth) -> Generator[None, None, Growth]:
        size = self.sizes[min(step := state.iterations + (state.evaluations > 0), len(self.sizes) - 1)]
        centres, fits = (yield from self._centres(size)), []
        # Without smoothing, units narrow as they multiply, and can pass through every row.
        widths = (
            state.width * _WIDTH_STEP ** np.arange(-1.0, 2)
            if self._smoothing
            else np.array([2 / size ** (1 / len(self._scales))])
        )
        for width in np.unique(widths.clip(*_WIDTHS) if size > 8 or not self._smoothing else _FIRST_WIDTH).tolist():
            fits.append(
                (
                    yield from self._fit(
                        self._rows, self._targets, centres, width, _RIDGES if self._smoothing else _RIDGES[:1]
                    )
                )
            )
        fit = min(fits, key=lambda fit: fit.merit)
        return replace(
            state,
            best=fit.vector,
            best_score=fit.error,
            mean=fit.merit,
            width=fit.width,
            ridge=fit.ridge,
            iterations=step,
            evaluations=state.evaluations + len(fits),
        )

    def refit(
        self, units: int, width: float, more_rows: Floats2, more_targets: Floats2
    ) -> Generator[None, None, Floats]:
        """Once the stopping rows have chosen the size, they can teach too."""
        rows, targets = np.vstack([self._rows, more_rows * self._scales]), np.vstack([self._targets, more_targets])
        return (yield from self._fit(rows, targets, (yield from self._centres(units)), width, _RIDGES)).vector


def _responses(rows: Floats2, centres: Floats2, width: float) -> Floats2:
    squares = rows @ (centres.T / width**2)
    squares -= (rows**2).sum(axis=1, keepdims=True) / (2 * width**2)
    squares -= (centres**2).sum(axis=1) / (2 * width**2)
    responses: Floats2 = np.exp(squares.clip(-300, 0, out=squares), out=squares)
    return responses
