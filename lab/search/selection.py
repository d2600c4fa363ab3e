"""Choosing parents, and who dies. Lower scores are better, and a failed one is infinite."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Ints, Ints2
from lab.core.machine.kernels import inlined, kernel, lean
from lab.core.streams import below, derive, uniform

METHODS = {"tournament": "Tournament", "truncation": "Truncation", "roulette": "Roulette", "sus": "Universal sampling"}
TOURNAMENT, TRUNCATION, ROULETTE, UNIVERSAL = range(4)


class Selection(NamedTuple):
    """With `maximising`, scores are the negatives of the problem's own. `epsilon` is the chance of a blind pick."""

    method: int = TOURNAMENT
    rounds: int = 5
    ratio: float = 1 / 3
    epsilon: float = 0.0
    maximising: bool = False


class Mating(NamedTuple):
    """A mate that is the first parent again is redrawn a few times."""

    crossover: float
    redraws: int = 5
    blind_mate: bool = False


@lean
def tournament(scores: Floats, rounds: int, sign: float, key: int) -> int:
    """With a `sign` of -1 it is reversed, and the worst wins."""
    champion = below(key, 0, len(scores))
    for round_number in range(rounds):
        challenger = below(key, round_number + 1, len(scores))
        champion = challenger if sign * scores[challenger] < sign * scores[champion] else champion
    return champion


@lean
def roulette(running_sums: Floats, spin: float) -> int:
    """The first member whose running sum of weights exceeds `spin`, in [0, 1), times the total."""
    ball, low, high = spin * running_sums[-1], 0, len(running_sums) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if running_sums[middle] <= ball else (low, middle)
    return low


@inlined
def _weights(scores: Floats, maximising: bool, sliver: float) -> Floats:
    best, worst, weights = np.inf, -np.inf, np.zeros(len(scores))
    for score in scores:
        best, worst = (min(best, score), max(worst, score)) if np.isfinite(score) else (best, worst)
    # Scaling by a power of two changes no odds, and keeps huge scores from overflowing.
    scale, total = 2.0**-40 if max(abs(best), abs(worst)) > 1e290 else 1.0, 0.0
    floor = 0.0 if maximising and worst <= 0 else scale * worst + sliver * (scale * worst - scale * best)
    for member in range(len(scores)):
        weights[member] = floor - scale * scores[member] if np.isfinite(scores[member]) else 0.0
        total += weights[member]
    for member in range(0 if total else len(scores)):
        weights[member] = np.isfinite(scores[member]) or best == np.inf
    return weights


@kernel
def weights(scores: Floats, maximising: bool, sliver: float) -> Floats:
    """The scores themselves if they are maximised and none is negative; otherwise their lead over the worst.

    The worst keeps a `sliver` of the range.
    """
    return _weights(scores, maximising, sliver)


@inlined
def _table(scores: Floats, selection: Selection) -> Floats:
    """The members that survive truncation, or the wheel."""
    if selection.method == TOURNAMENT:
        return scores
    if selection.method == TRUNCATION:
        survivors = np.argsort(scores, kind="mergesort")[: max(1, int(len(scores) * selection.ratio + 1e-9))]
        return survivors.astype(np.float64)
    return np.cumsum(_weights(scores, selection.maximising, 0.01))


@lean
def _draw(selection: Selection, table: Floats, key: int) -> int:
    if selection.method == TOURNAMENT:
        return tournament(table, selection.rounds, 1.0, key)
    if selection.method == TRUNCATION:
        return int(table[below(key, 0, len(table))])
    return roulette(table, uniform(key, 0))


@lean
def sample_universally(running_sums: Floats, spin: float, picks: Ints) -> None:
    for pointer in range(len(picks)):
        picks[pointer] = roulette(running_sums, (spin + pointer) / len(picks))


@lean
def _choose(members: int, selection: Selection, table: Floats, key: int, picks: Ints) -> None:
    if selection.method == UNIVERSAL:
        sample_universally(table, uniform(key, -1), picks)
    for turn in range(len(picks)):
        own = derive(key, turn)
        if selection.method == UNIVERSAL:
            other = turn + below(own, 0, len(picks) - turn)
            picks[turn], picks[other] = picks[other], picks[turn]
        else:
            picks[turn] = _draw(selection, table, own)
        if selection.epsilon and uniform(own, -1) < selection.epsilon:
            picks[turn] = below(own, -2, members)


@kernel
def choose(scores: Floats, selection: Selection, key: int, picks: Ints) -> None:
    _choose(len(scores), selection, _table(scores, selection), key, picks)


@kernel
def plan_births(scores: Floats, selection: Selection, mating: Mating, key: int, births: Ints2) -> None:
    """A row for each child: 1 if it is the twin of the one before, and then its parents, its own side first.

    Two parents have twins, and more have one child. A mutant has only the first parent, and -1 for the others.
    """
    parents, row, wanted = births.shape[1] - 1, 0, 0
    while row < len(births):
        crossed = len(scores) > 1 and uniform(key, -row - 1) < mating.crossover
        births[row, 0], births[row, 2], wanted = 0, 0 if crossed else -1, wanted + (parents if crossed else 1)
        row += 1
        if crossed and parents == 2 and row < len(births):
            births[row, 0], row = 1, row + 1
    table, picks, turn = _table(scores, selection), np.empty(wanted, np.int64), 0
    _choose(len(scores), selection, table, derive(key, 0), picks)
    for row in range(len(births)):
        if births[row, 0]:
            births[row, 1], births[row, 2] = births[row - 1, 2], births[row - 1, 1]
            continue
        births[row, 1], turn, crossed = picks[turn], turn + 1, births[row, 2] == 0
        for column in range(2, parents + 1):
            mate, turn, own = picks[turn] if crossed else -1, turn + crossed, derive(derive(key, row + 1), column)
            for attempt in range(mating.redraws + 1 if crossed else 0):
                if mating.blind_mate:
                    mate = below(own, attempt, len(scores))
                elif attempt:
                    mate = _draw(selection, table, derive(own, attempt))
                if mate != births[row, 1]:
                    break
            births[row, column] = mate


@kernel
def make_room(scores: Floats, rounds: int, key: int, newcomers: Floats, places: Ints) -> None:
    """Each newcomer in turn takes the place of the loser of a reverse tournament, but never that of the best."""
    best = int(scores.argmin())
    for turn in range(len(newcomers)):
        loser, attempt = best, 0
        while loser == best and len(scores) > 1:
            loser, attempt = tournament(scores, rounds, -1.0, derive(derive(key, turn), attempt)), attempt + 1
        places[turn], scores[loser] = loser, newcomers[turn]
        best = loser if scores[loser] < scores[best] else best
