"""HashLife: a pattern as a quadtree of shared squares, which can leap by any power of two under a memory budget."""

import math
import mmap
from collections.abc import Generator
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats2, Indices
from lab.core.errors import LabError
from lab.core.machine.lanes import aligned_zeros
from lab.core.machine.processor import target
from lab.engines.life import futures, nodes
from lab.engines.life.nodes import DEPTH, LEAVES_USED, LEVEL, NODES_USED, SPARE, SPENT, Store
from lab.engines.life.stepping import LONGEST_STRIDE, PHASE, Bench, block_cost, gates_of, new_bench
from lab.formats.life.cells import (
    LEAF_LEVEL,
    MAX_TILES,
    SIDE,
    Box,
    Quadtree,
    Tiles,
    Tiling,
    too_many_cells,
    with_planes,
)
from lab.formats.life.rules import Rule, TableRule, unbounded

_LOWEST, _LEAST_ROOM, _ROOMS = LEAF_LEVEL + 1, 1024, (2**13, 2**15, 2**17)
# Memory costs time when it is first touched. Rows are touched in order, so they can be had long before they are needed.
_ROWS = 2**13, 2**17, 2**22, 2**25
# Under a table of more gates than this for each lane of a register, small leaves are quicker than tiles.
_MOST_GATES_FOR_TILES, _FINE_COST, _KEEPING_COST = 30, 50, 80
_NODES_A_PATCH, _MOST_PATCHES = 4, 2**16
_FIRST_SLICE, _SLICE_NANOSECONDS = 500_000, 10_000_000
_FEW_TILES, _CROWDED = 200, 200
_EXACT_IN_FLOATS = 2**53
# Quarters, nearest first, as seen from the left, the top, the right and the bottom.
_SEEN_FROM = ((0, 2), (1, 3)), ((0, 1), (2, 3)), ((1, 3), (0, 2)), ((2, 3), (0, 1))


class OutOfMemoryError(LabError):
    def __init__(self, budget: float) -> None:
        super().__init__(f"This pattern needs more than {budget / 2**20:,.0f} MB. Raise the memory setting to go on.")


def _zeros(shape: tuple[int, ...], kind: type[np.generic]) -> NDArray[Any]:
    """On a cache line. NumPy would ask for huge pages for a large one, and those can take longer to get than to use."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = aligned_zeros(size // 8) if size <= 2**21 else mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, kind).reshape(shape)


def _longer(array: NDArray[Any], rows: int, used: int) -> NDArray[Any]:
    longer = _zeros((rows, *array.shape[1:]), array.dtype.type)
    longer[:used] = array[:used]
    return longer


class Tree:
    def __init__(self, cells: Quadtree, rule: Rule, budget: float = np.inf) -> None:
        """`budget` is in bytes."""
        self.rule = rule
        self.budget = budget
        self._is_fine = isinstance(rule, TableRule) and not 0 < gates_of(rule) <= _MOST_GATES_FOR_TILES * target().lanes
        self._store = Store(
            nodes=np.zeros((1, nodes.NODE_WIDTH), np.int32),
            words=np.zeros(nodes.NODE_WIDTH // 2, np.int64),
            leaves=np.zeros((1, 1, nodes.FINE_SIDE) if self._is_fine else (1, rule.planes, SIDE), np.uint32),
            node_table=np.zeros(0, np.int32),
            leaf_table=np.zeros(0, np.int32),
            sizes=np.zeros((0, 2)),
            counts=np.array([1, 1, -1, 0]),
        )
        self._stack = np.zeros((nodes.MAX_DEPTH, futures.FRAME_WIDTH), np.int32)
        self._root = self._grafted(0, cells, erases=False)

    @cached_property
    def _bench(self) -> Bench:
        patches = min(self._rooms()[0] // _NODES_A_PATCH, _MOST_PATCHES)
        return new_bench(unbounded(self.rule), patches if self._is_fine else 0)

    @property
    def level(self) -> int:
        return max(int(self._store.nodes[self._root, LEVEL]), _LOWEST)

    @property
    def spent(self) -> int:
        """Work done so far, roughly in nanoseconds."""
        return int(self._store.counts[SPENT])

    def looks_random(self) -> bool:
        """Whether it has many tiles, which are crowded and all differ. Small leaves would recur even so."""
        tiles, different = self.tile_count(), 0 if self._is_fine else self._store.counts[LEAVES_USED]
        return bool(different > max(_FEW_TILES, tiles / 2) and self.population() > _CROWDED * tiles)

    @property
    def nbytes(self) -> int:
        return self._bytes_for(*self._rooms())

    def _rooms(self) -> tuple[int, int]:
        """The nodes and the leaves that the tables can take."""
        return len(self._store.node_table) // 2, len(self._store.leaf_table) // 2

    def _rooms_for(self, more_nodes: int, more_leaves: int) -> tuple[int, int]:
        def room(now: int, needed: int) -> int:
            # Growing a table takes as long as making hundreds of nodes, so a small one skips sizes if it can afford to.
            ample = next((each for each in _ROOMS if needed < each < self.budget / 4096), _LEAST_ROOM)
            return now if needed <= now else max(1 << needed.bit_length(), ample)

        (node_room, leaf_room), counts = self._rooms(), self._store.counts.tolist()
        return room(node_room, counts[NODES_USED] + more_nodes), room(leaf_room, counts[LEAVES_USED] + more_leaves)

    def _bytes_for(self, node_room: int, leaf_room: int) -> int:
        return node_room * (4 * nodes.NODE_WIDTH + 24) + leaf_room * (int(self._store.leaves[0].nbytes) + 24)

    def _grow(self, node_room: int, leaf_room: int) -> None:
        def table(old: Indices, room: int) -> Indices:
            return old if len(old) == 2 * room else _zeros((2 * room,), np.int32)

        def rows(old: NDArray[Any], room: int, used: int) -> NDArray[Any]:
            most = int(min(self.budget, 2**30)) // old[0].nbytes
            ample = next((each for each in _ROWS if each >= room), room)
            return old if room <= len(old) else _longer(old, max(room, min(ample, most)), used)

        store = self._store
        if (node_room, leaf_room) != self._rooms():
            node_rows = rows(store.nodes, node_room, store.counts[NODES_USED])
            leaf_rows = rows(store.leaves, leaf_room, store.counts[LEAVES_USED])
            squares = len(node_rows) + len(leaf_rows)
            self._store = Store(
                node_rows,
                node_rows.view(np.int64).reshape(-1),
                leaf_rows,
                table(store.node_table, node_room),
                table(store.leaf_table, leaf_room),
                store.sizes if squares == len(store.sizes) else _zeros((squares, 2), np.float64),
                store.counts,
            )
            if self._is_fine and len(store.node_table) < 2 * node_room <= 2 * _NODES_A_PATCH * _MOST_PATCHES:
                vars(self).pop("_bench", None)
            nodes.refill(self._store, 2 * node_room != len(store.node_table), 2 * leaf_room != len(store.leaf_table))

    def _make_room(self, more_nodes: int, more_leaves: int) -> None:
        """Within the budget, by growing or else by collecting. Any square but the root and the stack's may go."""
        if (needed := self._rooms_for(more_nodes, more_leaves)) == self._rooms():
            return None
        if self._bytes_for(*needed) <= self.budget:
            return self._grow(*needed)
        for with_futures, spare in ((True, 2), (False, 8)):
            self._collect(with_futures=with_futures)
            node_room, leaf_room = self._rooms()
            rooms = self._rooms_for(more_nodes + node_room // spare, more_leaves + leaf_room // spare)
            if self._bytes_for(*rooms) <= max(self.budget, self.nbytes):
                return self._grow(*rooms)
        raise OutOfMemoryError(self.budget)

    def _collect(self, *, with_futures: bool) -> None:
        store, (split, leaves) = self._store, self._store.counts[[NODES_USED, LEAVES_USED]]
        stack = self._stack[: store.counts[DEPTH] + 1, : futures.SQUARES_IN_FRAME]
        self._stack[len(stack) :] = 0
        is_kept = np.zeros(split + leaves - 1, bool)
        nodes.mark(store, np.append(stack, np.int32(self._root)), with_futures, is_kept)
        is_kept[0] = False
        node_names = np.cumsum(is_kept[:split], dtype=np.int32)
        leaf_names = np.cumsum(is_kept[: split - 1 : -1], dtype=np.int32)
        renamed = np.concatenate([node_names, -leaf_names[::-1]]) * is_kept
        for array in (store.node_table, store.leaf_table, store.sizes[:split], store.sizes[-leaves:]):
            array.fill(0)
        nodes.compact(store, renamed)
        nodes.refill(store, True, True)
        self._root = int(renamed[self._root])
        stack[...] = renamed[stack]

    def _quarters(self, node: int) -> list[int]:
        quarters: list[int] = self._store.nodes[node, :4].tolist()
        return quarters

    def _widened(self, node: int, level: int) -> int:
        self._grow(*self._rooms_for(5 * int(level), 0))
        return nodes.widened(self._store, node, level)

    def _grafted(self, root: int, cells: Quadtree, *, erases: bool) -> int:
        more_nodes, more_leaves = (each * len(cells.leaves) for each in ((21, 64) if self._is_fine else (0, 1)))
        self._grow(*self._rooms_for(len(cells.nodes) + more_nodes + int(cells.nodes[-1, 0]), more_leaves + SPARE))
        leaves = with_planes(cells.leaves, self.rule.planes)
        return nodes.graft(self._store, root, leaves, cells.nodes, erases)

    def _tiles(self, squares: NDArray[Any]) -> Tiles:
        tiles = np.empty((len(squares), self.rule.planes, SIDE), np.uint32)
        nodes.copy_tiles(self._store, squares.astype(np.int32), tiles)
        return tiles

    def paint(self, cells: Tiling, *, erases: bool = False) -> None:
        """Put cells in the place of what is there, or empty their places."""
        if len(cells.places):
            self._store.counts[DEPTH] = -1
            if self.nbytes > self.budget / 2 and self._store.counts[NODES_USED] > 0.9 * self._rooms()[0]:
                self._collect(with_futures=False)
            patch = cells.tree(self.level)
            self._root = self._grafted(self._widened(self._root, patch.nodes[-1, 0]), patch, erases=erases)

    def leap(self, exponent: int, phase: int = 0) -> Generator[None, None, bool]:
        """2 ** exponent generations, in slices. The cells change at the end, and it returns whether they did."""
        if not self._root:
            return False
        self._bench.words[PHASE] = phase
        counts, more_nodes = self._store.counts, SPARE + 6 * max(self.level + 2, exponent + 3)
        cost = _FINE_COST if self._is_fine else _KEEPING_COST + block_cost(self.rule, min(2**exponent, LONGEST_STRIDE))
        counts[DEPTH], future, until = -1, -1, self.spent + _FIRST_SLICE
        while future < 0:
            if (spent := self.spent) >= until:
                until = spent + min(_SLICE_NANOSECONDS, spent // 2)
                yield
            self._make_room(more_nodes, SPARE + 1)
            future = futures.leap(self._store, self._stack, self._root, exponent, self._bench, cost, until)
        has_changed, self._root = future != self._root, future
        return has_changed

    def quadtree(self) -> Quadtree:
        """The same arrays for the same cells, however they came about."""
        store, numbers = (
            self._store,
            np.zeros(self._store.counts[NODES_USED] + self._store.counts[LEAVES_USED], np.int32),
        )
        nodes.number_in_order(store, self._root, numbers)
        squares = np.concatenate([np.arange(store.counts[NODES_USED]), np.arange(1 - store.counts[LEAVES_USED], 0)])
        used_nodes, used_tiles = squares[numbers[squares] > 0], squares[numbers[squares] < 0]
        rows, in_order = np.zeros((len(used_nodes) + 1, 5), np.int32), np.zeros(len(used_tiles) + 1, np.int32)
        records = store.nodes[used_nodes]
        rows[numbers[used_nodes]] = np.column_stack([records[:, LEVEL], abs(numbers[records[:, :4]])])
        in_order[-numbers[used_tiles]] = used_tiles
        return Quadtree(self._tiles(in_order), rows)

    def _sizes(self) -> Floats2:
        nodes.measure(self._store, self._root)
        return self._store.sizes

    def tile_count(self) -> float:
        return float(self._sizes()[self._root, 1])

    def population(self) -> int:
        sizes = self._sizes()

        @cache
        def exact(square: int) -> int:
            cells = sizes[square, 0]
            return int(cells) if cells < _EXACT_IN_FLOATS else sum(map(exact, self._quarters(square)))

        return exact(self._root)

    def _gather(self, level: int, edges: tuple[float, ...], most: int) -> tuple[Floats2, Indices]:
        root = self._widened(self._root, level + 1)
        nodes.measure(self._store, root)
        most = int(min(most, self._store.sizes[root, 1]))
        places, squares = np.empty((most, 2)), np.empty(most, np.int32)
        if (count := nodes.gather(self._store, root, level, np.array(edges, float), places, squares)) < 0:
            raise too_many_cells()
        return places[:count], squares[:count]

    def tiling(self, box: Box, most: int = MAX_TILES) -> Tiling:
        """The tiles that touch a box, whole."""
        places, squares = self._gather(LEAF_LEVEL, tuple(x / SIDE for x in (*box[:2], box.right, box.bottom)), most)
        return Tiling(places.astype(np.int64), self._tiles(squares))

    def densities(self, level: int, box: Box) -> tuple[Floats2, NDArray[np.float64]]:
        """The places of the occupied squares of a level, and how full each is. The box counts in such squares."""
        places, squares = self._gather(level, (*box[:2], box.right, box.bottom), box.width * box.height)
        return places, self._store.sizes[squares, 0] / 4.0**level

    def box(self) -> Box:
        """The smallest that holds every cell."""
        if not self._root:
            return Box(0, 0, 0, 0)
        margins = []
        for side, (near, far) in enumerate(_SEEN_FROM):
            front, margin = [self._root], 0
            for level in range(self.level, LEAF_LEVEL, -1):
                rows = self._store.nodes[front].tolist()
                if not (front := list({row[quarter] for row in rows for quarter in near} - {0})):
                    front, margin = (
                        list({row[quarter] for row in rows for quarter in far} - {0}),
                        margin + 2 ** (level - 1),
                    )
            rim = np.bitwise_or.reduce(self._tiles(np.array(front)), keepdims=True)
            within = Tiling(np.zeros((1, 2), np.int64), rim).box()
            margins.append(margin + (within.left, within.top, SIDE - within.right, SIDE - within.bottom)[side])
        left, top, right, bottom = margins
        side = 2**self.level
        return Box(left - side // 2, top - side // 2, side - left - right, side - top - bottom)
