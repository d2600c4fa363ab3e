"""Output weights as a Bayesian ridge regression, and input weights by automatic relevance determination.

Both maximise the evidence: how likely the outcomes are, with the output weights integrated out. That rewards a close
fit and charges for freedom, so it needs no rows held out. The ridge needs only sums over the rows, so any number of
rows is taken in slices.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.engines.train.units import Network, Units

_RIDGES = (1e-6, 1e6)
_EVIDENCE_ROUNDS = 6
_TUNING_ROUNDS = 10
# Rprop's first, least and greatest step, in the logarithm of an input weight.
_FIRST_STEP, _STEPS = 0.2, (0.01, 0.5)
# Plain generalised cross-validation tends to promise too much.
_CAUTION = 1.4


class Fit(NamedTuple):
    """`merit` is the error to expect on new rows, by generalised cross-validation."""

    network: Network
    error: float
    merit: float
    ridges: Floats


def _inverse(matrix: Floats2) -> Floats2:
    """By NumPy, as SciPy's own BLAS would bring a second pool of threads."""
    return np.asarray(np.linalg.inv(matrix), float)


def _overlaps(centres: Floats2, slopes: Floats) -> Floats2:
    overlaps: Floats2 = Units.at(centres, slopes).responses(centres)
    return overlaps


def fit_weights(
    rows: Floats2,
    targets: Floats2,
    centres: Floats2,
    slopes: Floats,
    extras: Sequence[Units] = (),
    *,
    smoothing: bool = True,
) -> Generator[None, None, Fit]:
    """The units at `centres` have one ridge, and each group of `extras` another, so that a useless one fades out."""
    units = Units.joined([Units.at(centres, slopes), *extras])
    count = len(units.slopes)
    mean_target = targets.mean(axis=0)
    gram = np.zeros((count, count))
    moments = np.zeros((count, targets.shape[1]))
    sums = np.zeros(count)
    typical = units.responses(rows[:200]).mean(axis=1)
    for part in units.slices(len(rows)):
        hidden = units.responses(rows[part])
        # Sums about a typical value keep their digits, even when all units respond nearly alike.
        hidden -= typical[:, None]
        gram += hidden @ hidden.T
        sums += hidden.sum(axis=1)
        moments += hidden @ (targets[part] - mean_target)
        yield

    # Measured against the units' own overlap, the ridge penalises roughness and not the mere size of weights.
    overlaps, axes = np.linalg.eigh(_overlaps(centres, slopes))
    is_real = overlaps > 1e-9 * overlaps[-1]
    groups = np.repeat(np.arange(1 + len(extras)), [is_real.sum(), *(len(extra.slopes) for extra in extras)])
    basis = np.zeros((count, len(groups)))
    basis[: len(centres), groups == 0] = axes[:, is_real] / np.sqrt(overlaps[is_real])
    basis[len(centres) :, groups > 0] = np.eye(count - len(centres))
    yield
    gram = basis.T @ (gram - np.outer(sums, sums) / len(rows)) @ basis
    moments = basis.T @ moments
    total = float(((targets - mean_target) ** 2).sum())

    ridges = np.array([0.1 if smoothing else _RIDGES[0], *[100.0] * len(extras)])
    for rounds_left in reversed(range(_EVIDENCE_ROUNDS + 1 if smoothing else 1)):
        yield
        inverse = _inverse(gram + np.diag(ridges[groups]))
        weights = inverse @ moments
        freedoms = np.bincount(groups, 1 - ridges[groups] * inverse.diagonal()).clip(1e-9)
        if rounds_left:  # MacKay's update
            noise = max(total - float((weights * moments).sum()), 0.0) / len(rows)
            ridges = (freedoms * noise / (np.bincount(groups, (weights**2).sum(axis=1)) + 1e-30)).clip(*_RIDGES)

    error = max(total - float((weights * (2 * moments - gram @ weights)).sum()), 0.0) / targets.size
    # A fit with hardly any freedom left passes through every row, and its error says nothing.
    left = 1 - (1 + _CAUTION * float(freedoms.sum())) / len(rows)
    merit = error / left**2 if left > 0.2 else 1e6 * (1 - left)
    weights = basis @ weights
    return Fit(Network(units, weights, mean_target - (typical + sums / len(rows)) @ weights), error, merit, ridges)


def evidence_gradient(rows: Floats2, targets: Floats2, centres: Floats2, logarithms: Floats) -> Floats:
    """Of minus the log evidence for one output, by the `logarithms` of the input weights and, last, of the ridge."""
    slopes = np.exp(logarithms[:-1])
    ridge = np.exp(logarithms[-1])
    hidden = Units.at(centres, slopes).responses(rows).T
    overlaps = _overlaps(centres, slopes)
    penalty = overlaps + 1e-6 * np.eye(len(centres))
    # A perfect fit has so small a ridge that it would be lost in the rounding of these sums.
    inverse = _inverse(hidden.T @ hidden + ridge * penalty + 1e-13 * len(rows) * np.eye(len(centres)))
    weights = inverse @ (hidden.T @ targets)
    residuals = targets - hidden @ weights
    precision = len(rows) / max(float((residuals * targets).sum()), 1e-12)

    by_hidden = (hidden @ inverse - precision * residuals @ weights.T) * hidden
    by_overlaps = (ridge * (precision * weights @ weights.T + inverse) - _inverse(penalty)) * overlaps / 2
    by_slopes = np.zeros(len(slopes))
    for pulls, points in ((by_hidden, rows), (by_overlaps, centres)):
        squares = pulls.sum(axis=1) @ points**2 + pulls.sum(axis=0) @ centres**2
        by_slopes -= (squares - 2 * ((pulls.T @ points) * centres).sum(axis=0)) * slopes**2
    by_ridge = ridge * (precision * (weights * (penalty @ weights)).sum() + (inverse * penalty).sum()) - len(centres)
    return np.append(by_slopes, by_ridge / 2)


def tune_slopes(
    rows: Floats2, targets: Floats2, centres: Floats2, slopes: Floats, usual: Floats, steepest: Floats
) -> Generator[None, None, Floats]:
    """Input weights with more evidence, by Rprop. A weak prior holds their ratios to those of the `usual` ones."""
    fit = yield from fit_weights(rows, targets, centres, slopes)
    logarithms = np.log(np.append(slopes.clip(1e-9), fit.ridges[0]))
    lowest = np.log(np.append(1e-4 * usual, _RIDGES[0]))
    highest = np.log(np.append(steepest, _RIDGES[1]))
    steps = np.full(len(logarithms), _FIRST_STEP)
    previous = np.zeros(len(logarithms))
    centred = targets - targets.mean(axis=0)
    for _ in range(_TUNING_ROUNDS):
        gradient = evidence_gradient(rows, centred, centres, logarithms)
        drift = logarithms[:-1] - np.log(usual)
        # The outputs for many classes say much the same, so they count as three at most.
        gradient[:-1] = gradient[:-1] * min(targets.shape[1], 3) + drift - drift.mean() * (1 - 0.3 / len(drift))
        agreement = np.sign(gradient) * previous
        steps = (steps * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1.0)).clip(*_STEPS)
        previous = np.where(agreement < 0, 0.0, np.sign(gradient))
        logarithms = (logarithms - previous * steps).clip(lowest, highest)
        yield
    tuned: Floats = np.exp(logarithms[:-1])
    return tuned
