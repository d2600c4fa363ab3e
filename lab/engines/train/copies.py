"""Rows that are copies of each other, as opposed to rows that are alike by nature."""

import numpy as np

from lab.core.arrays import Floats2, Ints

# Identical rows are copies if chance would give fewer than this many such rows.
_BY_CHANCE = 0.1
# One row that fills so much of a table is a state of its own, such as nothing to measure.
_BULK_SHARE, _BULK_ROWS = 0.1, 10


def original_rows(values: Floats2) -> Ints:
    """For each row, the first of which it is a copy, or itself.

    Rows whose every cell is common recur in new data too, so counting them once would make a grade too low.
    """
    originals = np.arange(len(values))
    rows = originals.copy()
    groups = np.zeros(len(values), np.int64)
    expected = np.full(len(values), float(len(values)))
    for column in values.T:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= counts[codes] / len(values)
        _, groups, sizes = np.unique(groups * len(counts) + codes[rows], return_inverse=True, return_counts=True)
        is_repeated = sizes[groups] > 1
        rows = rows[is_repeated]
        groups = groups[is_repeated]
        if not len(rows):
            return originals
    _, firsts, groups, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    is_bulk = sizes[groups] > max(_BULK_SHARE * len(values), _BULK_ROWS)
    originals[rows] = np.where((expected[rows] < _BY_CHANCE) & ~is_bulk, rows[firsts][groups], rows)
    return originals
