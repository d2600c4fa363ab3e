"""Choosing parents. Lower scores are better."""

from lab.core.arrays import Floats, Ints2
from lab.core.kernels import inlined, kernel
from lab.core.streams import below, derive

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
    member = 0
    while member < len(running_sums) - 1 and running_sums[member] <= spin * running_sums[-1]:
        member += 1
    return member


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
