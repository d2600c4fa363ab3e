"""MergeLife, Jeff Heaton's all-integer form of merge physics, with its hex codes.

A grid is stepped as one flat run of bytes with a spare cell between rows, so that loops are long and vectorise.
"""

import re

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Bytes, Bytes4, Floats, Floats2, Ints, Words, Words2
from lab.core.errors import LabError
from lab.core.machine.kernels import inlined, kernel
from lab.core.threads import spread
from lab.engines.merge.family import Cells, Grids
from lab.engines.merge.sub_rules import KEYS, KeyColourFamily, SubRule

_DIGITS, _HIGHEST_SUM, _NOTICEABLE = 32, 2040, 10
_DASHES = "-\u2010\u2011\u2013\u2212"


@inlined
def fill_table(genes: Floats, table: Words2) -> None:
    """Rows of limits and of actions, in the order of trial. An action packs the rate, its sign, and the key colour."""
    for index in range(KEYS):
        limit, rate = round((genes[2 * index] + 1) * 127.5), round((genes[2 * index + 1] + 1) * 127.5) - 128
        rank = 0
        for other in range(KEYS):
            rank += (round((genes[2 * other] + 1) * 127.5), other) < (limit, index)
        table[0, rank] = 2048 if limit == 255 else 8 * limit
        table[1, rank] = abs(rate) << 4 | (8 | (index + 1) % KEYS if rate < 0 else index)


@inlined
def _grey(red: int, green: int, blue: int) -> np.uint16:
    return np.uint16(np.uint16(red + green + blue) // np.uint16(3))


@inlined
def _commonest(greys: Bytes, stride: int, guess: int, counts: Ints) -> int:
    """Usually the last step's background still covers over half the grid, which is quick to confirm."""
    rows, hits, likely = len(greys) // stride, np.int32(0), np.uint8(guess)
    greys[stride - 1 :: stride] = likely
    for cell in range(len(greys)):
        hits = np.int32(hits + (greys[cell] == likely))
    if 2 * (hits - rows) > len(greys) - rows:
        return guess
    # Four tallies take turns, so that a run of one grey does not wait on itself.
    counts[:] = 0
    for cell in range(0, len(greys) - 3, 4):
        for turn in range(4):
            counts[np.uintp(256 * turn + greys[np.uintp(cell + turn)])] += 1
    for cell in range(len(greys) // 4 * 4, len(greys)):
        counts[greys[cell]] += 1
    counts[guess] -= rows
    for grey in range(256):
        counts[grey] += counts[256 + grey] + counts[512 + grey] + counts[768 + grey]
    return int(counts[:256].argmax())


@inlined
def _merged(channel: int, high: bool, kept: np.uint16, gained: np.uint16, reciprocal: np.uint16) -> np.uint8:
    """c + floor((target - c) * rate), with the division by 127 or 128 as a multiplication. All fits 16 bits."""
    scaled = np.uint16(np.uint16(channel) * kept + (gained if high else np.uint16(0)))
    return np.uint8(np.uint16(np.uint32(scaled) * np.uint32(reciprocal) >> 16) >> 6)


@inlined
def advance(cells: Bytes, stride: int, table: Words2, mode: int, framed: Bytes, sums: Words, counts: Ints) -> int:
    """One step of one pane. Returns the commonest grey before it, and leaves those greys in `framed`."""
    size = len(cells) // 3
    red, green, blue, greys = cells[:size], cells[size : 2 * size], cells[2 * size :], framed[stride + 1 :][:size]
    for cell in range(size):
        greys[cell] = _grey(red[cell], green[cell], blue[cell])
    mode = _commonest(greys, stride, mode, counts)
    framed[: stride + 1], framed[stride + 1 + size :], greys[stride - 1 :: stride] = mode, mode, mode
    level, below = framed[stride:], framed[2 * stride :]
    for cell in range(size):
        around = framed[cell] + framed[cell + 1] + framed[cell + 2] + level[cell] + level[cell + 2]
        sums[cell] = around + below[cell] + below[cell + 1] + below[cell + 2]
    a, b = table[0], table[1]
    limits, actions = (a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]), (b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7])
    for cell in range(size):
        action = np.uint16(0)
        for rank in range(KEYS - 1, -1, -1):
            action = actions[rank] if sums[cell] < limits[rank] else action
        sums[cell] = action
    for cell in range(size):
        action = sums[cell]
        rate, negative = np.uint16(action >> 4), np.uint16(action >> 3 & 1)
        kept, gained, reciprocal = (
            np.uint16(127 + negative - rate),
            np.uint16(255 * rate),
            np.uint16(33027 - 259 * negative),
        )
        red[cell] = _merged(red[cell], action & 1 != 0, kept, gained, reciprocal)
        green[cell] = _merged(green[cell], action & 2 != 0, kept, gained, reciprocal)
        blue[cell] = _merged(blue[cell], action & 4 != 0, kept, gained, reciprocal)
    return mode


@inlined
def workspace(size: int, stride: int) -> tuple[Words2, Bytes, Words, Ints]:
    """A table and the scratch arrays that `advance` needs."""
    framed = np.empty(size + 2 * stride + 2, np.uint8)
    return np.empty((2, KEYS), np.uint16), framed, np.empty(size, np.uint16), np.empty(1024, np.int64)


@inlined
def _moved(red: int, green: int, blue: int, before: int) -> bool:
    """Merge physics' test of change. A level there, |2 * grey - 255|, is twice the grey's distance from the middle."""
    now, then = np.uint8(_grey(red, green, blue)), np.uint8(before)
    now, then = max(now, np.uint8(~now)), max(then, np.uint8(~then))
    return bool(np.uint8(max(now, then) - min(now, then)) > np.uint8(_NOTICEABLE // 2))


@kernel
def _step(start: int, stop: int, grids: Bytes4, genes: Floats2, modes: Ints, changed: Ints) -> None:
    stride, size = grids.shape[3], grids.shape[2] * grids.shape[3]
    table, framed, sums, counts = workspace(size, stride)
    for pane in range(start, stop):
        cells = grids[pane].reshape(-1)
        fill_table(genes[pane], table)
        modes[pane] = advance(cells, stride, table, modes[pane], framed, sums, counts)
        red, green, blue, before, count = (
            cells[:size],
            cells[size:],
            cells[2 * size :],
            framed[stride + 1 :],
            np.int32(0),
        )
        for cell in range(size):
            count = np.int32(count + _moved(red[cell], green[cell], blue[cell], before[cell]))
        for cell in range(stride - 1, size, stride):
            count -= _moved(red[cell], green[cell], blue[cell], before[cell])
        changed[pane] = count


class _Grids(Grids):
    def __init__(self, panes: int, rows: int, columns: int) -> None:
        self.padded = np.zeros((panes, 3, rows, columns + 1), np.uint8)
        self.cells = self.padded[..., :columns]
        self._likely_modes = np.zeros(panes, np.int64)
        self._changed = np.empty(panes, np.int64)

    def step(self, genes: Floats2) -> Floats:
        panes, _, rows, columns = self.cells.shape
        spread(_step, range(panes), rows * columns / 2, self.padded, genes, self._likely_modes, self._changed)
        change: Floats = self._changed / (rows * columns)
        return change


def _levels(genes: Floats) -> list[int]:
    """Each gene on a scale of 0 to 255."""
    return [round((gene + 1) * 127.5) for gene in genes.tolist()]


class MergeLife(KeyColourFamily):
    name, title, number = "mergelife", "MergeLife", 1
    cell_type = np.uint8
    cell_range = (0, 255)
    endurance_side = 168

    def grids(self, panes: int, rows: int, columns: int) -> Grids:
        return _Grids(panes, rows, columns)

    def claims(self, text: str) -> bool:
        return (
            re.fullmatch(rf"[\w\s{re.escape(_DASHES)}]+", text) is not None
            and re.search(r"\d|^[a-fA-F-]{9,}$", text) is not None
        )

    def parse(self, text: str) -> Floats:
        for position, letter in enumerate(text, 1):
            if letter not in "0123456789abcdefABCDEF" + _DASHES and not letter.isspace():
                raise LabError(f"Character {position} of the code, {letter!r}, is not a hex digit (0 to 9, a to f).")
        groups = re.findall(r"\w+", text)
        if len(digits := "".join(groups)) != _DIGITS:
            odd = next(
                (f" Group {n}, {group!r}, is not of 4." for n, group in enumerate(groups, 1) if len(group) != 4), ""
            )
            raise LabError(
                f"A MergeLife code has {_DIGITS} hex digits; this has {len(digits)}.{odd * (len(groups) > 1)}"
            )
        # Flipping the top bit puts the signed rates in order.
        levels = np.frombuffer(bytes.fromhex(digits), np.uint8) ^ np.tile([0, 128], KEYS)
        genes: Floats = levels / 127.5 - 1
        return genes

    def format(self, genes: Floats) -> str:
        return bytes(level ^ 128 * (index % 2) for index, level in enumerate(_levels(genes))).hex("-", 2)

    def snap(self, genes: Floats) -> Floats:
        return np.round((genes + 1) * 127.5) / 127.5 - 1

    def sub_rules(self, genes: Floats) -> list[SubRule]:
        levels, rules = _levels(genes), []
        for key, (limit, rate) in enumerate(zip(levels[::2], (level - 128 for level in levels[1::2]), strict=True)):
            action = (rate / 127, key) if rate >= 0 else (-rate / 128, (key + 1) % KEYS)
            rules.append(SubRule((2048 if limit == 255 else 8 * limit) / _HIGHEST_SUM, *action))
        return rules

    def brightness_around(self, cells: Cells, row: int, column: int) -> float:
        near = cells[:, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].sum(axis=0) // 3
        total = int(near.sum() - cells[:, row, column].sum() // 3)
        if near.size < 9:
            total += (9 - near.size) * int(np.bincount((cells.sum(axis=0, dtype=np.int16) // 3).ravel()).argmax())
        return total / _HIGHEST_SUM

    def random_cells(self, shape: tuple[int, ...], rng: np.random.Generator) -> Cells:
        return rng.integers(256, size=shape, dtype=np.uint8)

    def to_bytes(self, cells: Cells) -> NDArray[np.uint8]:
        return cells.copy()

    def from_bytes(self, colours: NDArray[np.uint8]) -> Cells:
        return colours


FAMILY = MergeLife()
