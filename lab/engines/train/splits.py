"""Which rows fit a network, which say when to stop, and which grade it."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError
from lab.core.streams import generator
from lab.engines.train.task import Task

_STOPPING_PARTS = 5
WHOLE = "all"


class Split(NamedTuple):
    """Means and ranges are taken from the `known` rows."""

    fit: Ints
    stop: Ints
    locked: Ints
    known: Ints

    @property
    def unlocked(self) -> Ints:
        """The rows whose outcomes may teach. In the book's protocol the validation rows also grade, so they may not."""
        return self.fit if self.stop is self.locked else np.append(self.fit, self.stop)


def _deal(task: Task, rows: Ints, parts: int, rng: np.random.Generator, *, stratified: bool = True) -> Ints:
    """Each row's part. Like outcomes are spread evenly over the parts."""
    order = rng.permutation(len(rows))
    order = order[task.answers[rows][order].argsort(kind="stable")] if stratified else order
    dealt = np.empty(len(rows), np.int64)
    # Dealing each round in the same order would give one part the lowest number of every round.
    hands = rng.permuted(np.tile(np.arange(parts), (len(rows) // parts + 1, 1)), axis=1)
    dealt[order] = np.arange(len(rows)) % parts if task.classes else hands.ravel()[: len(rows)]
    return dealt


def _check_rows(task: Task, folds: int, least: int) -> None:
    if (rows := len(task.table) - task.copies) < least:
        apart = ", apart from copies" if task.copies else ""
        raise LabError(f"{folds} folds need at least {least} rows; this table has {rows}{apart}.")


def splits_in_time(task: Task, protocol: str, folds: int) -> tuple[dict[str, Split], Ints]:
    """`make_splits` by forward chaining. The rows are cut into one more period than there are folds, and each period
    but the first grades a network that has learnt from those before it."""
    _check_rows(task, folds, 2 * (folds + 1))
    order = task.in_time_order[task.are_originals[task.in_time_order]]
    periods = np.empty(len(task.table), np.int64)
    periods[order] = np.arange(len(order)) * (folds + 1) // len(order)
    periods = periods[task.originals]
    splits = {}
    for fold in range(1, folds + 2):
        earlier = order[periods[order] < fold]
        fitting = len(earlier) - (len(earlier) // _STOPPING_PARTS if protocol == "honest" else 0)
        split = Split(earlier[:fitting], earlier[fitting:], order[periods[order] == fold], earlier)
        splits[f"fold{fold}" if fold <= folds else WHOLE] = split
    return splits, periods


def make_splits(task: Task, protocol: str, folds: int, seed: int) -> tuple[dict[str, Split], Ints]:
    """A split for each fold and, except in the book's protocol, one of all rows. Also each row's fold, from 1.

    A copy has the fold of its original, and is in no split.
    """
    rows, splits = np.flatnonzero(task.are_originals), {}
    _check_rows(task, folds, 2 * folds)
    dealt = _deal(task, rows, folds, generator(seed, 0), stratified=protocol != "book") + 1 if folds else 0 * rows
    for fold in [*range(1, folds + 1), -1][: folds + (protocol != "book")]:
        rest, locked = rows[dealt != fold], rows[dealt == fold]
        if protocol == "book":
            split = Split(rest, locked, locked, rows)
        else:
            parts = _deal(task, rest, _STOPPING_PARTS, generator(seed, 1, fold + 1))
            stops = (parts == _STOPPING_PARTS - 1) & (protocol == "honest")
            split = Split(rest[~stops], rest[stops], locked, rest[~stops])
        splits[f"fold{fold}" if fold > 0 else WHOLE] = split
    return splits, dealt[rows.searchsorted(task.originals)]
