"""Cells on an endless plane, as a list of square tiles or as a quadtree of them.

A tile is [plane][row], with column c in bit c of a 32-bit row. Plane p holds bit p of each cell's state.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Indices2, Ints, Ints2
from lab.core.errors import LabError

Tiles = Annotated[NDArray[np.uint32], "uint32", 3]
Turn = Literal["clockwise", "anticlockwise", "left-right", "top-bottom"]

LEAF_LEVEL, SIDE = 5, 32
MAX_TILES, MAX_LEVEL = 2**19, 401
# Tiles are listed only this far from the origin, where floats still count single cells.
REACH = 2**50
_BATCH = 2**19


def too_many_cells() -> LabError:
    return LabError(
        f"That is too many cells to take one by one: the limit is {MAX_TILES:,} occupied squares of {SIDE} x {SIDE}. "
        "Larger patterns open and save as macrocell (.mc) files."
    )


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The first column outside."""
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def turned(self, turn: Turn) -> "Box":
        """About its middle. Rounding towards zero brings it home after four turns."""
        if turn in ("left-right", "top-bottom"):
            return self
        shift = int((self.width - self.height) / 2)
        return Box(self.left + shift, self.top - shift, self.height, self.width)


class Runs(NamedTuple):
    """Stretches of a row in one state, which is not 0."""

    x: Ints
    y: Ints
    length: Ints
    state: Ints


@dataclass(frozen=True)
class Quadtree:
    """A node is its level and its four quarters, from north-west to south-east; level n is 2 ** n cells wide.

    A quarter is an earlier row of `nodes` or, at the lowest level, a row of `leaves`. Row 0 of both is empty space.
    The last node is the root, and has the origin at its middle.
    """

    leaves: Tiles
    nodes: Indices2

    def is_sound(self) -> bool:
        leaves, nodes = self.leaves, self.nodes
        if leaves.dtype != np.uint32 or nodes.dtype != np.int32 or (leaves.ndim, nodes.shape[1:]) != (3, (5,)):
            return False
        if not (len(leaves) and len(nodes) and 1 <= leaves.shape[1] <= 8 and leaves.shape[2] == SIDE):
            return False
        levels, quarters = nodes[1:, :1], nodes[1:, 1:]
        is_lowest = levels == LEAF_LEVEL + 1
        limits = np.where(is_lowest, len(leaves), np.arange(1, len(nodes))[:, None])
        if leaves[0].any() or nodes[0].any() or not ((quarters >= 0) & (quarters < limits)).all():
            return False
        fit = is_lowest | (quarters == 0) | (nodes[np.where(is_lowest, 0, quarters), 0] == levels - 1)
        return bool((fit & (levels > LEAF_LEVEL) & (levels <= MAX_LEVEL)).all())


def with_planes(tiles: Tiles, planes: int) -> Tiles:
    missing = max(planes - tiles.shape[1], 0)
    return np.pad(tiles, ((0, 0), (0, missing), (0, 0))) if missing else np.ascontiguousarray(tiles[:, :planes])


def occupied(tiles: Tiles) -> NDArray[np.uint32]:
    """[tile][row], with a bit for each cell in any state but 0."""
    rows: NDArray[np.uint32] = tiles[:, 0] if tiles.shape[1] == 1 else np.bitwise_or.reduce(tiles, axis=1)
    return rows


def in_states_from(tiles: Tiles, first: int) -> NDArray[np.uint32]:
    """[tile][row], with a bit for each cell whose state is `first` or higher."""
    found = np.full_like(tiles[:, 0], 0 if first >> tiles.shape[1] else 2**SIDE - 1)
    for plane in range(0 if first >> tiles.shape[1] else tiles.shape[1]):
        found = found & tiles[:, plane] if first >> plane & 1 else found | tiles[:, plane]
    return found


def _grouped(places: Ints2) -> tuple[Ints2, Ints]:
    """The different places, in reading order, and which of them each given one is."""
    order = np.lexsort(places.T)
    ordered, is_new = places[order], np.ones(len(places), bool)
    is_new[1:] = (ordered[1:, 0] != ordered[:-1, 0]) | (ordered[1:, 1] != ordered[:-1, 1])
    groups = np.empty(len(places), np.int64)
    groups[order] = np.cumsum(is_new) - 1
    return ordered[is_new], groups


def _bits(start: Ints, stop: Ints) -> NDArray[np.uint32]:
    """Rows with the columns from `start` to `stop` set, so far as those lie in a tile."""
    rows: NDArray[np.uint32] = ((1 << stop.clip(0, SIDE)) - (1 << start.clip(0, SIDE))).astype(np.uint32)
    return rows


@dataclass(frozen=True)
class Tiling:
    """`places` are the tiles' columns and rows, counted in tiles. No place comes twice."""

    places: Ints2
    tiles: Tiles

    @classmethod
    def empty(cls, planes: int = 1) -> "Tiling":
        return cls(np.empty((0, 2), np.int64), np.empty((0, planes, SIDE), np.uint32))

    @classmethod
    def of_runs(cls, batches: Iterable[Runs]) -> "Tiling":
        parts, held = [cls.empty()], 0
        for runs in batches:
            first = runs.x >> LEAF_LEVEL
            spans = ((runs.x + runs.length - 1) >> LEAF_LEVEL) - first + 1
            if spans.sum(dtype=float) > MAX_TILES * SIDE or spans.max(initial=0) > MAX_TILES:
                raise too_many_cells()
            ends = np.cumsum(spans)
            for start in range(0, int(spans.sum()), _BATCH):
                piece = np.arange(start, min(start + _BATCH, ends[-1]))
                run = ends.searchsorted(piece, "right")
                parts.append(cls._of_pieces(Runs(*(each[run] for each in runs)), (first + spans - ends)[run] + piece))
                if (held := held + parts[-1].tiles.size) > MAX_TILES * SIDE:
                    parts, held = [cls.joined(parts)], 0
        return cls.joined(parts)

    @classmethod
    def of_cells(cls, x: Ints, y: Ints, state: Ints) -> "Tiling":
        return cls.of_runs([Runs(x, y, np.ones_like(x), state)])

    @classmethod
    def _of_pieces(cls, runs: Runs, columns: Ints) -> "Tiling":
        """Of each run, the part in one column of tiles."""
        places, tile = _grouped(np.column_stack([columns, runs.y >> LEAF_LEVEL]))
        planes = int(runs.state.max()).bit_length()
        if len(places) * planes > MAX_TILES:
            raise too_many_cells()
        tiles, start = np.zeros((len(places), planes, SIDE), np.uint32), runs.x - columns * SIDE
        rows, at = _bits(start, start + runs.length), tile * planes * SIDE + runs.y % SIDE
        for plane in range(planes):
            np.bitwise_or.at(tiles.reshape(-1), at + plane * SIDE, np.where(runs.state >> plane & 1, rows, 0))
        return cls(places, tiles)

    @classmethod
    def joined(cls, parts: list["Tiling"]) -> "Tiling":
        places, tile = _grouped(np.concatenate([part.places for part in parts]))
        planes = max(part.tiles.shape[1] for part in parts)
        if len(places) * planes > MAX_TILES:
            raise too_many_cells()
        tiles = np.zeros((len(places), planes, SIDE), np.uint32)
        for part, rows in zip(parts, np.split(tile, np.cumsum([len(part.places) for part in parts])), strict=False):
            tiles[rows, : part.tiles.shape[1]] |= part.tiles
        return cls(places, tiles)

    @classmethod
    def covering(cls, box: Box) -> "Tiling":
        """Every cell of a box, alive."""
        columns = range(box.left >> LEAF_LEVEL, (box.right + SIDE - 1) >> LEAF_LEVEL)
        rows = range(box.top >> LEAF_LEVEL, (box.bottom + SIDE - 1) >> LEAF_LEVEL)
        if len(columns) * len(rows) > MAX_TILES:
            raise too_many_cells()
        places = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2).astype(np.int64)
        return cls(places, np.full((len(places), 1, SIDE), 2**SIDE - 1, np.uint32)).clipped(box)

    def trimmed(self) -> "Tiling":
        """Without empty tiles."""
        kept = self.tiles.any(axis=(1, 2))
        return self if kept.all() else Tiling(self.places[kept], self.tiles[kept])

    def population(self) -> int:
        return int(np.bitwise_count(occupied(self.tiles)).sum())

    def box(self) -> Box:
        """The smallest that holds every cell. No tile may be empty."""
        if not len(self.places):
            return Box(0, 0, 0, 0)
        edges = []
        for is_far in (False, True):
            for axis, places in enumerate(self.places.T):
                place = int(places.max() if is_far else places.min())
                rows = np.bitwise_or.reduce(occupied(self.tiles[self.places[:, axis] == place])).tolist()
                used = sum(1 << y for y, row in enumerate(rows) if row) if axis else reduce(or_, rows)
                edges.append(place * SIDE + (used.bit_length() if is_far else (used & -used).bit_length() - 1))
        return Box(edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1])

    def clipped(self, box: Box) -> "Tiling":
        x, y = self.places.T * SIDE
        rows = np.arange(SIDE)
        is_inside = (rows >= (box.top - y)[:, None]) & (rows < (box.bottom - y)[:, None])
        kept = _bits(box.left - x, box.right - x)[:, None] * is_inside
        return Tiling(self.places, self.tiles & kept[:, None]).trimmed()

    def shifted(self, dx: int, dy: int) -> "Tiling":
        (columns, across), (rows, down) = divmod(dx, SIDE), divmod(dy, SIDE)
        moved = Tiling(self.places + np.array([columns, rows]), self.tiles)
        if across:
            spilt = Tiling(moved.places + np.array([1, 0]), moved.tiles >> np.uint32(SIDE - across))
            moved = Tiling.joined([Tiling(moved.places, moved.tiles << np.uint32(across)), spilt.trimmed()])
        if down:
            rolled, is_spilt = np.roll(moved.tiles, down, axis=2), np.arange(SIDE) < down
            spilt = Tiling(moved.places + np.array([0, 1]), rolled * is_spilt)
            moved = Tiling.joined([Tiling(moved.places, rolled * ~is_spilt), spilt.trimmed()])
        return moved.trimmed()

    def centred(self) -> "Tiling":
        """With the middle of its box at the origin."""
        box = self.box()
        return self.shifted(-box.left - box.width // 2, -box.top - box.height // 2)

    def _transposed(self) -> "Tiling":
        tiles = self.tiles.copy()
        # Swap the two off-diagonal quarters of ever smaller squares.
        for half, low in ((16, 0xFFFF), (8, 0xFF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
            upper, lower = tiles.reshape(-1, 2, half).transpose(1, 0, 2)
            unlike = (upper >> half ^ lower) & low
            upper ^= unlike << half
            lower ^= unlike
        return Tiling(self.places[:, ::-1], tiles)

    def _upside_down(self) -> "Tiling":
        return Tiling(self.places ^ np.array([0, -1]), self.tiles[..., ::-1].copy())

    def turned(self, box: Box, turn: Turn) -> "Tiling":
        """Cells that lie in `box`, turned with it into `box.turned(turn)`."""
        target = box.turned(turn)
        if turn == "top-bottom":
            return self._upside_down().shifted(0, box.top + box.bottom)
        if turn == "clockwise":
            return self._upside_down()._transposed().shifted(target.left + box.bottom, target.top - box.left)
        anticlockwise = self._transposed()._upside_down()
        if turn == "anticlockwise":
            return anticlockwise.shifted(target.left - box.top, target.top + box.right)
        return anticlockwise._transposed().shifted(box.left + box.right, 0)

    def cells(self) -> Ints2:
        """A row of x, y and state for each, in reading order."""
        parts = [np.empty((0, 3), np.int64)]
        for x, y, length, state in self.runs():
            along = np.arange(length.sum()) - np.repeat(np.cumsum(length) - length, length)
            parts.append(
                np.column_stack([np.repeat(x, length) + along, np.repeat(y, length), np.repeat(state, length)])
            )
        return np.concatenate(parts)

    def runs(self) -> Iterator[Runs]:
        """In reading order."""
        tile, row = np.nonzero(occupied(self.tiles))
        x, y = self.places[tile, 0] * SIDE, self.places[tile, 1] * SIDE + row
        order, weights = np.lexsort((x, y)), 1 << np.arange(self.tiles.shape[1], dtype=np.uint8)
        for start in range(0, len(order), _BATCH // SIDE):
            some = order[start : start + _BATCH // SIDE]
            words = self.tiles[tile[some], :, row[some]].astype("<u4")[..., None]
            states = np.einsum("wpc,p->wc", np.unpackbits(words.view(np.uint8), axis=2, bitorder="little"), weights)
            word, column = np.nonzero(states)
            xs, ys, state = x[some][word] + column, y[some][word], states[word, column].astype(np.int64)
            first = np.flatnonzero(np.append(True, (np.diff(xs) != 1) | (np.diff(ys) != 0) | (np.diff(state) != 0)))
            yield Runs(xs[first], ys[first], np.diff(first, append=len(xs)), state[first])

    def tree(self, least_level: int = LEAF_LEVEL + 1) -> Quadtree:
        """No part of it is shared."""
        leaves = np.concatenate([np.zeros((1, *self.tiles.shape[1:]), np.uint32), self.tiles])
        nodes, places, first, count, level = [np.zeros((1, 5), np.int32)], self.places, 1, 1, LEAF_LEVEL
        top = max(least_level, int(np.maximum(places, ~places).max(initial=0)).bit_length() + LEAF_LEVEL + 1)
        while len(places) and (level := level + 1) <= top:
            places = places + (level == top)  # the root's quarters lie on both sides of the origin
            parents, parent = _grouped(places >> 1)
            nodes.append(np.zeros((len(parents), 5), np.int32))
            nodes[-1][:, 0] = level
            nodes[-1][parent, 1 + (places[:, 0] & 1) + 2 * (places[:, 1] & 1)] = first + np.arange(len(places))
            places, first, count = parents, count, count + len(parents)
        return Quadtree(leaves, np.concatenate(nodes))
