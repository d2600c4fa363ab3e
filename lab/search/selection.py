"""Choosing parents. Lower scores are better."""

import numpy as np

from lab.core.arrays import Floats, Ints2
from lab.core.kernels import inlined, kernel
from lab.core.streams import below, derive, uniform

_REDRAWS = 5


@inlined
def tournament(scores: Floats, rounds: int, key: int) -> int:
    champion = below(key, 0, len(scores))
    for round_number in range(rounds):
        challenger = below(key, round_number + 1, len(scores))
        champion = challenger if scores[challenger] < scores[champion] else champion
    return champion


@inlined
def roulette(running_sums: Floats, spin: float) -> int:
    """The first member whose running sum of weights exceeds `spin`, in [0, 1), times the total."""
    ball, low, high = spin * running_sums[-1], 0, len(running_sums) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if running_sums[middle] <= ball else (low, middle)
    return low


@kernel
def pick_couples(scores: Floats, rounds: int, seed: int, couples: Ints2) -> None:
    """Two parents for each row, by tournament, and different ones unless a few redraws fail."""
    for row in range(len(couples)):
        key = derive(seed, row)
        couples[row, 0] = tournament(scores, rounds, derive(key, 0))
        for attempt in range(1 + _REDRAWS):
            couples[row, 1] = tournament(scores, rounds, derive(key, attempt + 1))
            if couples[row, 1] != couples[row, 0]:
                break


@kernel
def spin_couples(scores: Floats, seed: int, couples: Ints2) -> None:
    """Two parents for each row, by roulette. The worst member keeps a sliver of the wheel."""
    best, worst = scores.min(), scores.max()
    running_sums = np.cumsum(worst - scores + (0.01 * (worst - best) if worst > best else 1.0))
    for row in range(len(couples)):
        for side in range(2):
            couples[row, side] = roulette(running_sums, uniform(seed, 2 * row + side))
