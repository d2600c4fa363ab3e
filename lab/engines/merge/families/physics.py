"""Merge physics, bit for bit as the book's program does it.

A step needs only the old greys of the rows above and below, so it works in place and keeps a few rows of those. That
halves the memory traffic, which is what limits many panes.
"""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats, Floats2, Floats4, Ints
from lab.core.machine.kernels import inlined, kernel
from lab.core.machine.lane_math import LANE_NUMBERS, aligned, total
from lab.core.machine.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    floor,
    from_bits,
    lane,
    load,
    magnitude,
    padded,
    prefetch,
    repeat,
    store,
    to_bits,
    where,
)
from lab.core.threads import spread
from lab.engines.merge.family import Cells, Grids, Rule
from lab.engines.merge.sub_rules import KEYS, KeyColourFamily, SubRule
from lab.formats.physics import format_physics, parse_physics

# Large grids are cut into bands of about this many cells, for threads to share.
_BAND_CELLS = 100_000
_NOTICEABLE = 10.0
_ROWS_AHEAD = 4
_KEY_BIT, _RATE_SCALE = 61, 2.0**512


class _Grids(Grids):
    """Padded rows end in zeros, to fill a lane."""

    def __init__(self, panes: int, rows: int, columns: int) -> None:
        self.padded = aligned_zeros(panes, 3, rows, padded(columns))
        self.cells = self.padded[..., :columns]
        self._bands = min(max(1, rows * columns // _BAND_CELLS), max(1, rows // 8))
        self._borders = np.zeros((2 * panes * self._bands, padded(columns)))
        self._changed = np.empty(panes * self._bands, np.int64)

    def step(self, genes: Floats2) -> Floats:
        (panes, _, rows, columns), bands, changed = self.cells.shape, self._bands, self._changed
        if bands > 1:
            spread(_save_borders, range(len(changed)), 8 * columns, self.padded, bands, self._borders)
        cost = rows * columns / bands
        spread(_step_bands, range(len(changed)), cost, self.padded, columns, genes, bands, self._borders, changed)
        change: Floats = (changed.reshape(panes, bands).sum(axis=1) if bands > 1 else changed) / (rows * columns)
        return change


@inlined
def _grey_row(grids: Floats4, pane: int, row: int, greys: Floats | Floats2, at: int) -> None:
    """Cells off the grid are zeros, which change no sum."""
    _, _, rows, stride = grids.shape
    red, plane = (3 * pane * rows + row) * stride, rows * stride
    for x in range(0, stride, LANES):
        grey = repeat(0.0)
        if 0 <= row < rows:
            channel_sum = load(grids, red + x) + load(grids, red + plane + x) + load(grids, red + 2 * plane + x)
            grey = channel_sum / 3.0
        store(greys, at + x, grey)


@kernel
def _save_borders(start: int, stop: int, grids: Floats4, bands: int, borders: Floats2) -> None:
    """The greys above and below each band, before another thread overwrites them."""
    _, _, rows, stride = grids.shape
    for item in range(start, stop):
        pane, band = divmod(item, bands)
        _grey_row(grids, pane, rows * band // bands - 1, borders, 2 * item * stride)
        _grey_row(grids, pane, rows * (band + 1) // bands, borders, (2 * item + 1) * stride)


@inlined
def _rank_keys(physics: Floats, limits: Floats, moves: Ints) -> None:
    """Each key's limit and move, in the order in which they are tried.

    A move is a key's number and its rate in one word, so that a cell chooses both at once. The rate is scaled down,
    exactly, to free the top three bits for the number, whose bits say which channels are high.
    """
    for key in range(KEYS):
        rank = 0
        for other in range(KEYS):
            rank += (physics[2 * other], other) < (physics[2 * key], key)
        limits[rank] = physics[2 * key]
        moves[rank] = lane(to_bits(repeat((physics[2 * key + 1] + 1) / 2 / _RATE_SCALE)), 0) | key << _KEY_BIT


@inlined
def _neighbour_means(
    greys: Floats, above: int, here: int, below: int, tall: float, columns: int, means: Floats
) -> None:
    for x in range(0, len(means), LANES):
        # The order of these additions is the book's: N, S, W, E, NW, SE, NE, SW.
        around = load(greys, above + x) + load(greys, below + x) + load(greys, here + x - 1) + load(greys, here + x + 1)
        around = around + load(greys, above + x - 1) + load(greys, below + x + 1)
        around = around + load(greys, above + x + 1) + load(greys, below + x - 1)
        mean = around * (1 / 8)
        if tall < 3 or x == 0 or x + LANES >= columns:
            column = load(LANE_NUMBERS, 0) + x
            mean = around / where((column == 0) | (column == columns - 1), 2 * tall - 1, 3 * tall - 1)
            # No key applies to the padding, so it stays zero.
            mean = where(column < columns, mean, np.inf)
        store(means, x, mean)


@inlined
def _merge_row(grids: Floats4, first: int, limits: Floats, moves: Ints, means: Floats) -> None:
    """Move each cell towards its key colour, and leave the sum of its channels in `means`."""
    plane = grids.shape[2] * grids.shape[3]
    # Read once, these stay in registers.
    ranked_limits, ranked_moves = load(limits, 0), load(moves, 0)
    for x in range(0, len(means), LANES):
        mean = load(means, x)
        move, channel_sum = repeat(0), repeat(0.0)
        for rank in range(KEYS - 1, -1, -1):
            move = where(mean < lane(ranked_limits, rank), lane(ranked_moves, rank), move)
        rate = from_bits(move & (1 << _KEY_BIT) - 1) * _RATE_SCALE
        for channel in range(3):
            at = first + channel * plane + x
            prefetch(grids, at + _ROWS_AHEAD * len(means))
            value = load(grids, at)
            value += (where(move & (1 << _KEY_BIT + channel) != 0, 1.0, -1.0) - value) * rate
            store(grids, at, value)
            channel_sum = channel_sum + value if channel else value
        store(means, x, channel_sum)


@inlined
def _level(grey: Lanes) -> Lanes:
    return floor(magnitude(255.0 * grey))


@kernel
def _step_bands(
    start: int, stop: int, grids: Floats4, columns: int, physics: Floats2, bands: int, borders: Floats2, changed: Ints
) -> None:
    """Several short passes over each row run faster than one long one, whose chain of waiting stalls the processor."""
    _, _, rows, stride = grids.shape
    pitch = stride + LANES
    # Four rows of greys take turns, with zeros between them.
    greys, scratch = aligned(np.zeros(4 * pitch + 2 * LANES)), aligned(np.empty(pitch))
    limits, moves = np.empty(KEYS), np.empty(KEYS, np.int64)
    for item in range(start, stop):
        pane, band = divmod(item, bands)
        first, end = rows * band // bands, rows * (band + 1) // bands
        _rank_keys(physics[pane], limits, moves)
        count = repeat(0.0)
        for row in range(first - 3, end):
            ahead, slot = row + 2, LANES + (row + 2 & 3) * pitch
            if first <= ahead < end:
                _grey_row(grids, pane, ahead, greys, slot)
            else:
                for x in range(0, stride, LANES):
                    store(greys, slot + x, load(borders, (2 * item + (ahead >= end)) * stride + x))
            if row < first:
                continue
            above, here, below = LANES + (row - 1 & 3) * pitch, LANES + (row & 3) * pitch, LANES + (row + 1 & 3) * pitch
            _neighbour_means(greys, above, here, below, 2.0 if row == 0 or row == rows - 1 else 3.0, columns, scratch)
            _merge_row(grids, (3 * pane * rows + row) * stride, limits, moves, scratch)
            for x in range(0, stride, LANES):
                moved = magnitude(_level(load(scratch, x) / 3.0) - _level(load(greys, here + x)))
                count += where(moved > _NOTICEABLE, 1.0, 0.0)
        changed[item] = int(total(count))


class MergePhysics(KeyColourFamily):
    name, title, number = "physics", "merge physics", 0
    cell_type = np.float64
    cell_range = (-1 - 1e-12, 1 + 1e-12)  # allowing for rounding

    def grids(self, panes: int, rows: int, columns: int) -> Grids:
        return _Grids(panes, rows, columns)

    def recolourings(self, rule: Rule) -> list[Rule]:
        """A grey is the mean of red, green and blue, so these can change places."""
        bits = np.arange(KEYS)[:, None] >> np.arange(3) & 1
        orders = (bits @ (1 << np.array(channels)) for channels in permutations(range(3)))
        return [rule.with_genes(rule.genes.reshape(KEYS, 2)[order].ravel()) for order in orders]

    def recolour(self, cells: Cells, old: Rule, new: Rule) -> None:
        channels = list(permutations(range(3)))[self.recolourings(old).index(new)]
        cells[...] = cells[list(channels)]

    def claims(self, text: str) -> bool:
        return "[" in text or text.count(",") > 1

    def parse(self, text: str) -> Floats:
        return np.array(parse_physics(text))

    def format(self, genes: Floats) -> str:
        return format_physics(genes)

    def sub_rules(self, genes: Floats) -> list[SubRule]:
        return [
            SubRule(limit, rate, key) for key, (limit, rate) in enumerate(((genes + 1) / 2).reshape(-1, 2).tolist())
        ]

    def brightness_around(self, cells: Cells, row: int, column: int) -> float:
        near = cells[:, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].mean(axis=0)
        return float((near.sum() - cells[:, row, column].mean()) / (near.size - 1) + 1) / 2

    def random_cells(self, shape: tuple[int, ...], rng: np.random.Generator) -> Cells:
        return rng.uniform(-1, 1, shape)

    def to_bytes(self, cells: Cells) -> NDArray[np.uint8]:
        colours: NDArray[np.uint8] = ((cells + 1) / 2 * 255).astype(np.uint8)
        return colours

    def from_bytes(self, colours: NDArray[np.uint8]) -> Cells:
        return colours / 127.5 - 1


FAMILY = MergePhysics()
