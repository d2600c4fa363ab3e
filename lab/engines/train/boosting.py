"""Gradient boosting with Gaussian units: narrow ones are added where a smooth network is still wrong.

Each round draws candidates near rows with large residuals. A candidate heeds a random few of the inputs, and is wide
enough to reach a random number of rows. The best are fitted to the residuals, and a fraction of that fit is added.
"""

from collections.abc import Generator

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.engines.train.units import BLEND_WEIGHTS, BLENDED_ROWS, Network, Units

ROUNDS, UNITS_A_ROUND = 8, 48
_CANDIDATES = 224
_LEARNING_RATE = 0.2
_RIDGE = 0.5
_ROWS_REACHED = (BLENDED_ROWS, 40)
# The last row that a unit reaches lies this many widths from it.
_REACH = 2.5
# Candidates are judged on no more rows than this, nor more numbers than that.
_JUDGING_ROWS, _JUDGING_NUMBERS = 6000, 600_000
# Single precision cannot tell squared distances below this from 0.
_TOUCHING = 1e-6


def _candidates(
    rows: Floats2, errors: Floats, slopes: Floats, usual: Floats, are_trends: Flags, rng: np.random.Generator
) -> Units:
    """`rows` are distinct. An input's relevance makes it both likelier to be heeded and weightier when it is."""
    relevance = np.sqrt(slopes / usual)
    chances = relevance / relevance.mean() * rng.uniform(0, 1.3, (_CANDIDATES, 1))
    is_heeded = rng.random(chances.shape) < chances
    is_heeded[np.arange(_CANDIDATES), rng.choice(len(slopes), _CANDIDATES, p=relevance / relevance.sum())] = True
    # A unit for both the year and the season would be wide in years, and repeat one year's luck in the next.
    is_heeded[(is_heeded & are_trends).any(axis=1)] &= are_trends
    directions = is_heeded * relevance * usual
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    odds = errors + 0.3 * errors.mean() + 1e-30
    seeds = rows[rng.choice(len(rows), _CANDIDATES, p=odds / odds.sum())]
    distances = Units.at(seeds, directions).squared_distances(rows)
    ranked = np.sort(distances, axis=1)
    blends = (distances <= ranked[:, BLENDED_ROWS - 1, None]) * rng.uniform(*BLEND_WEIGHTS, len(rows)).astype("f")
    centres = blends @ rows / blends.sum(axis=1, keepdims=True)

    fewest, most = np.log(_ROWS_REACHED)
    reached = np.exp(rng.uniform(fewest, most, _CANDIDATES)).astype(int)
    # Where many rows coincide, the first that differs sets the width.
    reached = np.maximum(reached, (ranked > _TOUCHING).argmax(axis=1)).clip(0, len(rows) - 1)
    radii = np.sqrt(ranked[np.arange(_CANDIDATES), reached].clip(_TOUCHING))
    return Units.at(centres, directions * (_REACH / radii[:, None]))


def boost(
    network: Network,
    distinct: Floats2,
    counts: Ints,
    residuals: Floats2,
    usual: Floats,
    are_trends: Flags,
    rng: np.random.Generator,
) -> Generator[None, None, tuple[Network, Floats2]]:
    """A larger network, and its residuals. Each `distinct` row stands for `counts`, with their mean residual."""
    slopes = network.units.slopes[0].clip(1e-4 * usual)
    residuals = residuals.copy()
    judging = min(_JUDGING_ROWS, _JUDGING_NUMBERS // len(usual))
    for _ in range(ROUNDS):
        sample = rng.choice(len(distinct), min(judging, len(distinct)), replace=False)
        rows = distinct[sample].astype("f")
        pulls = counts[sample, None] * residuals[sample]
        candidates = _candidates(rows, (pulls * residuals[sample]).sum(axis=1), slopes, usual, are_trends, rng)
        yield
        hidden = candidates.responses(rows)
        gains = ((hidden @ pulls.astype("f")) ** 2).sum(axis=1) / (hidden**2 @ counts[sample].astype("f") + _RIDGE)
        best = np.argsort(-gains, kind="stable")[:UNITS_A_ROUND]
        units = Units(candidates.slopes[best], candidates.offsets[best])

        parts = list(units.slices(len(distinct)))
        responses = []
        gram = _RIDGE * np.eye(UNITS_A_ROUND)
        moments = np.zeros((UNITS_A_ROUND, residuals.shape[1]))
        for part in parts:
            yield
            responses.append(units.responses(distinct[part]))
            weighted = responses[-1] * counts[part]
            gram += weighted @ responses[-1].T
            moments += weighted @ residuals[part]
        weights = _LEARNING_RATE * np.linalg.solve(gram, moments)
        for part, hidden in zip(parts, responses, strict=True):
            residuals[part] -= hidden.T @ weights
        network = network.extended(units, weights)
    return network, residuals
