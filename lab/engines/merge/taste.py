"""Learning what one person likes from their picks."""

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints

_NOISE, _BUMP_WIDTH, _TREND = 0.4, 1.2, 0.35
_KEPT_PER_ROUND = 0.85


def distances(these: Floats2, those: Floats2) -> Floats2:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
    lengths: Floats2 = np.sqrt(np.maximum(squares, 0))
    return lengths


def _likeness(these: Floats2, those: Floats2) -> Floats2:
    """A bump lets a taste have a favourite spot. A trend lets it ask for more of something than has been seen."""
    likeness: Floats2 = np.exp(-0.5 * (distances(these, those) / _BUMP_WIDTH) ** 2) + _TREND * these @ those.T
    return likeness


def appeal(candidates: Floats2, seen: Floats2, picked: Flags, rounds: Ints) -> Floats:
    """Kernel ridge regression of picks on traits.

    A pick only says that it beat the rest of its round, so each round is measured from its own mean. Earlier rounds
    count for less, because tastes change.
    """
    same_round = rounds[:, None] == rounds
    centring = np.eye(len(seen)) - same_round / same_round.sum(axis=1)
    age = np.searchsorted(np.unique(-rounds), -rounds)
    covariance = centring @ _likeness(seen, seen) @ centring + np.diag(_NOISE / _KEPT_PER_ROUND**age)
    appeals: Floats = _likeness(candidates, seen) @ centring @ np.linalg.solve(covariance, centring @ picked)
    return appeals
