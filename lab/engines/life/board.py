"""Larger than Life, on one array of cells that follows the pattern.

A row's running total gives the count in any stretch of it. Totals of those along columns or diagonals then give a whole
square or diamond from a few of their entries, whatever the range. A circle takes four for each of its different widths.
"""

from collections.abc import Generator
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes2, Indices2, Ints, Ints2
from lab.core.machine.bits import leading_zeros, trailing_zeros
from lab.core.machine.kernels import kernel, lean
from lab.core.machine.lanes import aligned_zeros
from lab.core.machine.tallies import (
    TALLY,
    if_below,
    last_of,
    load_tally,
    minus,
    nonzero_bits,
    plus,
    running_totals,
    store_tally,
)
from lab.engines.life.tree import OutOfMemoryError
from lab.formats.life.cells import LEAF_LEVEL, SIDE, Box, Tiles, Tiling
from lab.formats.life.grids import grid_box
from lab.formats.life.rules import RangeRule

_LEFT, _TOP, _RIGHT, _BOTTOM = range(4)
_SLICE_CELLS = 60_000_000


class _Law(NamedTuple):
    """A row of `terms` is which of the totals, and the row and column of an entry to add and of one to subtract.

    `birth` and `survival` are a least count and how many counts. `growth` is how far beyond the pattern a cell can
    have enough neighbours to be born.
    """

    terms: Ints2
    slopes: Ints
    reach: int
    growth: int
    states: int
    birth: Ints
    survival: Ints
    wraps: bool


class _Arrays(NamedTuple):
    """`cells` has a `rim` on every side. `edges` are the pattern's, and count from inside that.

    `totals` has the latest rows for each slope, in a ring. `places` is where each term is in it, and `columns` has a
    bit for each column that is occupied.
    """

    cells: Bytes2
    rim: int
    edges: Ints
    totals: Indices2
    places: Ints2
    columns: Ints


@lru_cache(maxsize=8)
def _law(rule: RangeRule) -> _Law:
    reach = rule.reach
    terms: list[tuple[int, ...]] = []
    if reach > 1 and rule.widths[:3] == (0, 1, 2):
        slopes = [1, -1]
        for first, last, growth in ((-reach, 0, 1), (1, reach, -1)):
            before, width = rule.widths[first + reach] - growth, rule.widths[last + reach]
            terms.append((growth < 0, last, width, first - 1, before))
            terms.append((growth > 0, first - 1, -before - 1, last, -width - 1))
    else:
        slopes = [0]
        for width, rows in groupby(range(-reach, reach + 1), lambda dy: rule.widths[dy + reach]):
            first, *_, last = [*rows] * 2
            terms += [(0, last, width, first - 1, width), (0, first - 1, -width - 1, last, -width - 1)]
    birth, survival = (np.array([each.start, len(each)]) for each in (rule.birth, rule.survival))
    wraps = rule.grid.is_plain_torus
    beyond = accumulate(2 * width + 1 for width in rule.widths[:reach])
    farthest = sum(count >= rule.birth.start for count in beyond)
    return _Law(np.array(terms, np.int64), np.array(slopes), reach, farthest, rule.states, birth, survival, wraps)


@lean
def _total_row(law: _Law, board: _Arrays, start: int, length: int, slot: int) -> None:
    """Take a stretch of the cells into a row of the totals."""
    totals, depth = board.totals, 2 * law.reach + 2
    for table in range(len(law.slopes)):
        now = (table * depth + slot) * totals.shape[1] + TALLY
        before = now + ((depth if slot == 0 else 0) - 1) * totals.shape[1] - law.slopes[table]
        total = plus(0, 0)
        for at in range(0, length, TALLY):
            running = running_totals(if_below(minus(load_tally(board.cells, start + at), 1), 1, 1, 0))
            store_tally(totals, now + at, plus(plus(running, total), load_tally(totals, before + at)))
            total = plus(total, last_of(running))


@lean
def _place_terms(law: _Law, board: _Arrays, newest: int) -> None:
    """For the row that lies a range above the newest."""
    depth, length = 2 * law.reach + 2, board.totals.shape[1]
    for term in range(len(law.terms)):
        for side in range(2):
            slot = newest - law.reach + law.terms[term, 1 + 2 * side]
            row = law.terms[term, 0] * depth + (slot + depth if slot < 0 else slot)
            board.places[term, side] = row * length + TALLY + law.reach + 1 + law.terms[term, 2 + 2 * side]


@lean
def _decide_row(law: _Law, board: _Arrays, start: int, width: int) -> bool:
    """In place, since the totals have all that later rows need of it. Returns whether it has any cells."""
    totals, places, occupied = board.totals, board.places, 0
    least, births, least_kept, survivals = law.birth[0], law.birth[1], law.survival[0], law.survival[1]
    first, second, third, fourth = places[0, 0], places[0, 1], places[1, 0], places[1, 1]
    lanes = running_totals(plus(1, 0))
    for at in range(0, width, TALLY):
        counts = minus(load_tally(totals, first + at), load_tally(totals, second + at))
        counts = plus(counts, minus(load_tally(totals, third + at), load_tally(totals, fourth + at)))
        for term in range(2, len(places)):
            counts = plus(
                counts, minus(load_tally(totals, places[term, 0] + at), load_tally(totals, places[term, 1] + at))
            )
        old = load_tally(board.cells, start + at)
        older = if_below(old, law.states - 1, plus(old, 1), 0)
        born, kept = (
            if_below(minus(counts, least), births, 1, 0),
            if_below(minus(counts, least_kept), survivals, 1, older),
        )
        new = if_below(old, 1, born, if_below(old, 2, kept, older))
        if at + TALLY > width:
            store_tally(board.cells, start + at, if_below(lanes, width - at + 1, new, old))
            new = if_below(lanes, width - at + 1, new, 0)
        else:
            store_tally(board.cells, start + at, new)
        bits = nonzero_bits(new)
        board.columns[np.uintp(at) // np.uintp(TALLY)] |= bits
        occupied |= bits
    return occupied != 0


@lean
def _span(law: _Law, low: int, high: int, side: int) -> tuple[int, int, bool]:
    """Where cells can be alive next, along one side, and whether those see across the join of a torus."""
    if (law.birth[0] == 0 and law.birth[1]) or (law.wraps and (low < law.reach or high + law.reach > side)):
        return 0, side, law.wraps
    return max(low - law.growth, 0), min(high + law.growth, side), False


@lean
def _fill_rim(board: _Arrays, reach: int, copies: int) -> None:
    """With what lies across the joins of a torus, times `copies`, which is 1 or 0."""
    cells, rim = board.cells, board.rim
    height, width = cells.shape[0] - 2 * rim, cells.shape[1] - 2 * rim
    for y in range(rim, rim + height):
        for x in range(rim, rim + reach):
            cells[np.uintp(y), np.uintp(x - reach)] = cells[np.uintp(y), np.uintp(x - reach + width)] * copies
            cells[np.uintp(y), np.uintp(x + width)] = cells[np.uintp(y), np.uintp(x)] * copies
    for y in range(rim, rim + reach):
        for goal, source in ((cells[y - reach], cells[y - reach + height]), (cells[y + height], cells[y])):
            for x in range(len(goal)):
                goal[x] = source[x] * copies


@lean
def _generation(law: _Law, board: _Arrays, is_rim_filled: bool) -> tuple[int, bool]:
    """Returns its work, and whether it has left anything in the rim."""
    reach, rim, edges, length = law.reach, board.rim, board.edges, board.cells.shape[1]
    height = board.cells.shape[0] - 2 * rim
    left, right, wraps_across = _span(law, edges[_LEFT], edges[_RIGHT], length - 2 * rim)
    top, bottom, wraps_down = _span(law, edges[_TOP], edges[_BOTTOM], height)
    if wraps_across or wraps_down or is_rim_filled:
        _fill_rim(board, reach, int(wraps_across or wraps_down))
    edges[_LEFT], edges[_TOP], edges[_RIGHT], edges[_BOTTOM] = length, height, 0, 0
    width, slot = right - left, 0
    for y in range(top - 2 * reach, bottom):
        _total_row(law, board, (rim + y + reach) * length + rim + left - reach - 1, width + 2 * reach + 2, slot)
        if y >= top:
            _place_terms(law, board, slot)
            if _decide_row(law, board, (rim + y) * length + rim + left, width):
                edges[_TOP], edges[_BOTTOM] = min(edges[_TOP], y), y + 1
        slot = slot + 1 if slot <= 2 * reach else 0
    for chunk in range((width + TALLY - 1) // TALLY):
        bits = board.columns[chunk]
        if bits:
            edges[_LEFT] = min(edges[_LEFT], left + chunk * TALLY + trailing_zeros(bits))
            edges[_RIGHT], board.columns[chunk] = left + chunk * TALLY + 64 - leading_zeros(bits), 0
    return (width + 2 * reach) * (bottom - top + 2 * reach) * (2 + len(law.terms)) // 4, wraps_across or wraps_down


@kernel
def _run(law: _Law, board: _Arrays, most: int, margin: int) -> int:
    """Until the pattern comes within `margin` of the array's sides."""
    edges, height, width = board.edges, board.cells.shape[0] - 2 * board.rim, board.cells.shape[1] - 2 * board.rim
    done, work, is_rim_filled = 0, 0, False
    while done < most and work < _SLICE_CELLS:
        if min(edges[_LEFT], edges[_TOP], width - edges[_RIGHT], height - edges[_BOTTOM]) < margin:
            break
        if not edges[_RIGHT] and (law.birth[0] or not law.birth[1]):
            break
        more, is_rim_filled = _generation(law, board, is_rim_filled)
        done, work = done + 1, work + more
    if is_rim_filled:
        _fill_rim(board, law.reach, int(np.int64(0)))
    return done


@kernel
def _spread(tiles: Tiles, places: Ints2, left: int, top: int, cells: Bytes2) -> None:
    for tile in range(len(tiles)):
        x, y = places[tile, 0] * SIDE - left, places[tile, 1] * SIDE - top
        for plane in range(tiles.shape[1]):
            for row in range(max(-y, 0), min(SIDE, cells.shape[0] - y)):
                for column in range(max(-x, 0), min(SIDE, cells.shape[1] - x) if tiles[tile, plane, row] else 0):
                    cells[y + row, x + column] |= (tiles[tile, plane, row] >> column & 1) << plane


class Board:
    """The cells given must lie on the rule's grid."""

    def __init__(self, cells: Tiling, rule: RangeRule, budget: float = np.inf) -> None:
        self.rule = rule
        self.budget = budget
        self._law = _law(rule)
        self._view: Tiling | None = None
        self._lay_out(cells.box())
        tiles, places, rim = np.ascontiguousarray(cells.tiles), np.ascontiguousarray(cells.places), self._arrays.rim
        _spread(tiles, places, self._frame.left - rim, self._frame.top - rim, self._arrays.cells)

    def _lay_out(self, box: Box) -> None:
        """On a torus, or if empty space can come alive, the array is the grid. Otherwise it has some room to spare."""
        grid, reach = grid_box(self.rule.grid), self.rule.reach
        room = 2 * reach + 48 + max(box.width, box.height) // 8
        frame = Box(box.left - room, box.top - room, box.width + 2 * room, box.height + 2 * room)
        is_whole = not grid.holds(frame) or 0 in self.rule.birth
        frame, rim = grid if is_whole else frame, reach + 1
        # A stretch is read in whole tallies, so past the end of a row and even of the last.
        shape = frame.height + 2 * rim, frame.width + 2 * rim
        totals = len(self._law.slopes) * (2 * reach + 2), (shape[1] // TALLY + 4) * TALLY
        if shape[0] * shape[1] + 4 * totals[0] * totals[1] > self.budget:
            raise OutOfMemoryError(self.budget)
        self._frame = frame
        self._margin = 0 if is_whole else reach
        edges = np.array([box.left, box.top, box.right, box.bottom]) - frame[:2] * 2
        self._arrays = _Arrays(
            cells=np.zeros(shape[0] * shape[1] + 2 * TALLY, np.uint8)[: -2 * TALLY].reshape(shape),
            rim=rim,
            edges=edges if box.width else np.array([frame.width, frame.height, 0, 0]),
            totals=aligned_zeros(totals[0], totals[1] // 2).view(np.int32),
            places=np.zeros((len(self._law.terms), 2), np.int64),
            columns=np.zeros(totals[1] // TALLY, np.int64),
        )

    def _occupied(self) -> Bytes2:
        left, top, right, bottom = (self._arrays.edges + self._arrays.rim).tolist()
        return self._arrays.cells[top:bottom, left:right]

    def box(self) -> Box:
        left, top, right, bottom = self._arrays.edges.tolist()
        return (
            Box(self._frame.left + left, self._frame.top + top, right - left, bottom - top)
            if right
            else Box(0, 0, 0, 0)
        )

    def population(self) -> int:
        return int(np.count_nonzero(self._occupied()))

    def view(self) -> Tiling:
        if self._view is None:
            box, planes = self.box(), self.rule.planes
            cells = np.pad(
                self._occupied(), ((box.top % SIDE, -box.bottom % SIDE), (box.left % SIDE, -box.right % SIDE))
            )
            rows, columns = (side // SIDE for side in cells.shape)
            bits = np.stack([np.packbits(cells & 1 << plane, bitorder="little") for plane in range(planes)])
            tiles = bits.view("<u4").reshape(planes, rows, SIDE, columns).transpose(1, 3, 0, 2)
            places = np.indices((rows, columns))[::-1].reshape(2, -1).T + np.array(box[:2]) // 2**LEAF_LEVEL
            self._view = Tiling(np.ascontiguousarray(places), tiles.reshape(-1, planes, SIDE).copy()).trimmed()
        return self._view

    def advance(self, most: int) -> Generator[None, None, int]:
        """Move on by a slice's worth of generations, at most `most`, and return how many."""
        yield from ()
        if not self._arrays.edges[_RIGHT] and 0 not in self.rule.birth:
            return most
        while not (done := _run(self._law, self._arrays, min(most, 2**40), self._margin)):
            cells = self._occupied()
            self._lay_out(self.box())
            self._occupied()[:] = cells
        self._view = None
        return done
