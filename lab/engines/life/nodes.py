"""The nodes of HashLife: a quadtree in which equal squares are one node, and each node remembers its future.

A square is known by a number: a row of `nodes` if positive, a row of `leaves` if negative, and 0 for empty space of
any size. Arrays with a row for every square are indexed by that number, so that the leaves count from their end.

A leaf is a tile, except in a fine tree. There it is 4 x 4 cells, a byte each, and a tile is a node. That suits the rule
tables whose cells are so slow to step that even small squares are worth remembering.

Numba's cache cannot hold recursive kernels, so these keep their own stacks.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Indices, Indices2, Ints
from lab.core.machine.bits import bit_count, trailing_zeros
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.machine.lanes import prefetch
from lab.core.machine.tallies import TALLY, if_below, load_tally, minus, nonzero_bits
from lab.formats.life.cells import LEAF_LEVEL, MAX_LEVEL, SIDE, Tiles

# After its four quarters, a node has its level, and its middle half as that will be after 2 ** (TAG - 1) generations.
LEVEL, FUTURE, TAG, NODE_WIDTH = 4, 5, 6, 8
NODES_USED, LEAVES_USED, DEPTH, SPENT = range(4)
MAX_DEPTH, SPARE = MAX_LEVEL + 8, 16
FINE_LEVEL, FINE_SIDE = 2, 4
_FINE_LEAVES = (SIDE // FINE_SIDE) ** 2
_KEYS = np.random.default_rng(0).integers(0, 2**32, SIDE, np.uint32)


class Store(NamedTuple):
    """A table's slot holds a row's number, and above that the bits of its hash that do not choose the slot.

    A bucket is a cache line of slots, which are filled in order and searched at once. A full one spills into the next.

    `sizes` are cells and tiles, or 0 if not known. `words` is the same memory as `nodes`, with two columns to a word.
    """

    nodes: Indices2
    words: Ints
    leaves: Tiles
    node_table: Indices
    leaf_table: Indices
    sizes: Floats2
    counts: Ints


@lean
def paired(west: int, east: int) -> int:
    """Two squares side by side, as one word of `words`."""
    return int(np.int64(np.uint32(west)) | np.int64(east) << 32)


@lean
def node_hash(north: int, south: int) -> int:
    mixed = north * 0x1E3779B97F4A7C15 + south * 0x3F58476D1CE4E5B9
    return (mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D >> 33 & 0x7FFFFFFF


@lean
def word_of(store: Store, node: int, word: int) -> int:
    return int(store.words[np.uintp(4 * np.int64(np.uint32(node)) + word)])


@lean
def bucket_of(table: Indices, code: int) -> int:
    return int(code & len(table) - TALLY)


@lean
def _alike(table: Indices, bucket: int, code: int) -> int:
    """A bit for each slot that may be of this hash."""
    return int(nonzero_bits(if_below(minus(load_tally(table, bucket), code & -len(table)), len(table), 1, 0)))


@lean
def _first_row(table: Indices, bucket: int, slots: int) -> int:
    return int(table[np.uintp(bucket + trailing_zeros(slots))] & len(table) - 1)


@lean
def likely_row(table: Indices, code: int) -> int:
    """Nearly always the row with this hash, if there is one. It takes no branch that could be mispredicted."""
    bucket = bucket_of(table, code)
    return _first_row(table, bucket, _alike(table, bucket, code) | 1 << TALLY - 1)


@lean
def _filled(table: Indices, bucket: int) -> int:
    return int(bit_count(nonzero_bits(load_tally(table, bucket))))


@lean
def has_quarters(store: Store, node: int, north: int, south: int) -> bool:
    return not (word_of(store, node, 0) ^ north | word_of(store, node, 1) ^ south)


@lean
def find_node(store: Store, level: int, north: int, south: int, code: int) -> int:
    """The node of two pairs of quarters and their hash, made if need be."""
    words, table, bucket = store.words, store.node_table, bucket_of(store.node_table, code)
    if not north | south:
        return 0
    while True:
        slots = _alike(table, bucket, code)
        while slots:
            node, slots = _first_row(table, bucket, slots), slots & slots - 1
            if has_quarters(store, node, north, south):
                return node
        filled = _filled(table, bucket)
        if filled < TALLY:
            break
        bucket = bucket_of(table, bucket + TALLY)
    node = int(store.counts[NODES_USED])
    store.counts[NODES_USED], table[np.uintp(bucket + filled)] = node + 1, code & -len(table) | node
    words[np.uintp(4 * node)], words[np.uintp(4 * node + 1)] = north, south
    words[np.uintp(4 * node + 2)], words[np.uintp(4 * node + 3)] = level, 0
    return node


@lean
def _join(store: Store, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    north, south = paired(nw, ne), paired(sw, se)
    return find_node(store, level, north, south, node_hash(north, south))


@lean
def is_fine(leaves: Tiles) -> bool:
    return bool(leaves.shape[2] == FINE_SIDE)


@lean
def _rows_hash(leaves: Tiles, leaf: int, side: int) -> int:
    """The products of 32 bits by 32 are what every processor's vectors can do."""
    total, bits, half = np.uint64(0), np.uint32(0), side // 2
    for plane in range(leaves.shape[1]):
        total *= np.uint64(0x2545F4914F6CDD1D)
        for row in range(half):
            upper, lower = leaves[leaf, plane, row], leaves[leaf, plane, row + half]
            total += np.uint64(np.uint32(upper + _KEYS[row])) * np.uint64(np.uint32(lower + _KEYS[row + half]))
            bits = np.uint32(bits | upper | lower)
    mixed = int(np.int64(total))
    return max((mixed ^ mixed >> 29) * 0x3F58476D1CE4E5B9 >> 33 & 0x7FFFFFFF, 1) if bits else 0


@lean
def _leaf_hash(leaves: Tiles, leaf: int) -> int:
    """0 for an empty leaf alone."""
    return _rows_hash(leaves, leaf, FINE_SIDE) if is_fine(leaves) else _rows_hash(leaves, leaf, SIDE)


@lean
def keep_leaf(store: Store, side: int) -> int:
    """The square for the cells in the first free row of `leaves`."""
    leaves, table, new = store.leaves, store.leaf_table, int(np.uint32(store.counts[LEAVES_USED]))
    code = _rows_hash(leaves, new, side)
    if not code:
        return 0
    bucket = bucket_of(table, code)
    while True:
        slots = _alike(table, bucket, code)
        while slots:
            old, slots, unlike = np.uint32(_first_row(table, bucket, slots)), slots & slots - 1, np.uint32(0)
            for plane in range(leaves.shape[1]):
                for row in range(side):
                    unlike = np.uint32(unlike | leaves[old, plane, row] ^ leaves[new, plane, row])
            if not unlike:
                return -int(np.int64(old))
        filled = _filled(table, bucket)
        if filled < TALLY:
            break
        bucket = bucket_of(table, bucket + TALLY)
    store.counts[LEAVES_USED], table[np.uintp(bucket + filled)] = new + 1, code & -len(table) | np.int64(new)
    return -int(np.int64(new))


@subroutine
def _keep_tile(store: Store, tiles: Tiles, tile: int, squares: Indices) -> int:
    """Its square. `squares` is room to work in."""
    leaves = store.leaves
    if not is_fine(leaves):
        for plane in range(tiles.shape[1]):
            for row in range(SIDE):
                leaves[store.counts[LEAVES_USED], plane, row] = tiles[tile, plane, row]
        return keep_leaf(store, SIDE)
    for leaf in range(_FINE_LEAVES):
        left, top = _corner_of(leaf)
        for row in range(FINE_SIDE):
            word = 0
            for plane in range(tiles.shape[1]):
                # The product spreads four bits over four bytes.
                word |= ((tiles[tile, plane, top + row] >> left & 15) * 0x204081 & 0x01010101) << plane
            leaves[store.counts[LEAVES_USED], 0, row] = word
        squares[leaf] = keep_leaf(store, FINE_SIDE)
    for level in range(FINE_LEVEL + 1, LEAF_LEVEL + 1):
        for at in range(4 ** (LEAF_LEVEL - level)):
            squares[at] = _join(
                store, level, squares[4 * at], squares[4 * at + 1], squares[4 * at + 2], squares[4 * at + 3]
            )
    return int(squares[0])


@lean
def _corner_of(leaf: int) -> tuple[int, int]:
    """In a tile, of the fine leaf whose number has a digit of base 4 for each quarter on the way to it."""
    return (leaf & 1 | leaf >> 1 & 2 | leaf >> 2 & 4) * FINE_SIDE, (
        leaf >> 1 & 1 | leaf >> 2 & 2 | leaf >> 3 & 4
    ) * FINE_SIDE


@subroutine
def _copy_tile(store: Store, square: int, tiles: Tiles, tile: int) -> None:
    nodes, leaves, is_split = store.nodes, store.leaves, is_fine(store.leaves)
    for plane in range(tiles.shape[1]):
        for row in range(SIDE):
            tiles[tile, plane, row] = 0 if is_split else leaves[-square, plane, row]
    for number in range(_FINE_LEAVES if is_split else 0):
        leaf, (left, top) = -nodes[nodes[nodes[square, number >> 4], number >> 2 & 3], number & 3], _corner_of(number)
        for plane in range(tiles.shape[1] if leaf else 0):
            for row in range(FINE_SIDE):
                tiles[tile, plane, top + row] |= (
                    (leaves[leaf, 0, row] >> plane & 0x01010101) * 0x204081 >> 21 & 15
                ) << left


@kernel
def copy_tiles(store: Store, squares: Indices, tiles: Tiles) -> None:
    for tile in range(len(squares)):
        _copy_tile(store, int(np.int64(squares[tile])), tiles, tile)


@subroutine
def widen(store: Store, node: int, level: int) -> int:
    """The same cells in the middle of a node of at least this level. Each level takes room for five nodes."""
    nodes, none = store.nodes, store.nodes[0, 0]
    for own in range(np.int64(nodes[node, LEVEL]), level if node else 0):
        nw = _join(store, own, none, none, none, nodes[node, 0])
        ne = _join(store, own, none, none, nodes[node, 1], none)
        sw = _join(store, own, none, nodes[node, 2], none, none)
        se = _join(store, own, nodes[node, 3], none, none, none)
        node = _join(store, own + 1, nw, ne, sw, se)
    return node


@subroutine
def narrow(store: Store, node: int) -> int:
    """The same cells in the smallest node that has the same middle. Each level takes room for one node."""
    nodes = store.nodes
    while nodes[node, LEVEL] > LEAF_LEVEL + 1:
        for quarter in range(4):
            for part in range(4):
                if part != 3 - quarter and nodes[nodes[node, quarter], part]:
                    return node
        nw, ne = nodes[nodes[node, 0], 3], nodes[nodes[node, 1], 2]
        sw, se = nodes[nodes[node, 2], 1], nodes[nodes[node, 3], 0]
        node = _join(store, nodes[node, LEVEL] - 1, nw, ne, sw, se)
    return node


@kernel
def widened(store: Store, node: int, level: int) -> int:
    return widen(store, node, level)


@kernel
def graft(store: Store, root: int, leaves: Tiles, nodes: Indices2, erases: bool) -> int:
    """Put a quadtree's cells over `root`, or erase them from it. Unless `root` is empty, the quadtree must be of its
    level and share no parts."""
    squares, leaf_squares = np.zeros(len(nodes), np.int32), np.zeros(len(leaves), np.int32)
    squares[-1] = root
    for row in range(len(nodes) - 1, 0, -1):
        below = leaf_squares if nodes[row, 0] == LEAF_LEVEL + 1 else squares
        for quarter in range(4):
            below[nodes[row, 1 + quarter]] = store.nodes[squares[row], quarter]
    first = int(np.int64(0))  # as a literal, it would have the helpers compiled again
    tile, room = np.empty((1, leaves.shape[1], SIDE), np.uint32), np.empty(_FINE_LEAVES, np.int32)
    for leaf in range(1, len(leaves)):
        _copy_tile(store, int(np.int64(leaf_squares[leaf])), tile, first)
        for row in range(SIDE):
            covered = np.uint32(0)
            for plane in range(leaves.shape[1]):
                covered |= leaves[leaf, plane, row]
            for plane in range(leaves.shape[1]):
                tile[0, plane, row] = tile[0, plane, row] & ~covered | leaves[leaf, plane, row] * (not erases)
        leaf_squares[leaf] = _keep_tile(store, tile, first, room)
    parts = np.zeros(4, np.int32)
    for row in range(1, len(nodes)):
        below = leaf_squares if nodes[row, 0] == LEAF_LEVEL + 1 else squares
        for quarter in range(4):
            given = nodes[row, 1 + quarter]
            parts[quarter] = below[given] if given else store.nodes[squares[row], quarter]
        squares[row] = _join(store, int(np.int64(nodes[row, 0])), parts[0], parts[1], parts[2], parts[3])
    return narrow(store, int(np.int64(squares[-1])))


@kernel
def number_in_order(store: Store, root: int, numbers: Indices) -> None:
    """Number the nodes under `root` from 1, children first, and its tiles from -1. Equal patterns get equal numbers."""
    stack, depth, nodes, tiles = np.full(MAX_DEPTH, root), 0 if root else -1, 0, 0
    while depth >= 0:
        for quarter in range(4):
            part = store.nodes[stack[depth], quarter]
            if not part or numbers[part]:
                continue
            if store.nodes[stack[depth], LEVEL] == LEAF_LEVEL + 1:
                numbers[part] = tiles = tiles - 1
            else:
                depth += 1
                stack[depth] = part
                break
        else:
            numbers[stack[depth]] = nodes = nodes + 1
            depth -= 1


@lean
def _leaf_population(leaves: Tiles, leaf: int) -> int:
    count = 0
    for row in range(leaves.shape[2]):
        bits = 0
        for plane in range(leaves.shape[1]):
            bits |= leaves[leaf, plane, row]
        count += bit_count(((bits & 0x7F7F7F7F) + 0x7F7F7F7F | bits) & 0x80808080 if is_fine(leaves) else bits)
    return count


@kernel
def measure(store: Store, root: int) -> None:
    """Fill in `sizes` from `root` down."""
    stack, depth, sizes = np.full(MAX_DEPTH, root), 0 if root else -1, store.sizes
    while depth >= 0:
        cells = tiles = 0.0
        for quarter in range(4):
            part = store.nodes[stack[depth], quarter]
            if part < 0 and not sizes[part, 1]:
                sizes[part, 0], sizes[part, 1] = _leaf_population(store.leaves, -part), 1
            elif part > 0 and not sizes[part, 1]:
                depth += 1
                stack[depth] = part
                break
            cells, tiles = cells + sizes[part, 0], tiles + sizes[part, 1]
        else:
            sizes[stack[depth], 0] = cells
            sizes[stack[depth], 1] = tiles if store.nodes[stack[depth], LEVEL] > LEAF_LEVEL else 1
            depth -= 1


@kernel
def gather(store: Store, root: int, level: int, edges: Floats, places: Floats2, squares: Indices) -> int:
    """List the squares of a level, below the root's, that are within the edges (left, top, right, bottom).

    Places and edges count in such squares. Returns how many there are, or -1 if the lists are too short.
    """
    waiting, corners = np.full(3 * MAX_DEPTH, root), np.empty((3 * MAX_DEPTH, 2))
    corners[0, 0] = corners[0, 1] = -(2.0 ** (store.nodes[root, LEVEL] - level - 1))
    count, depth, halves = 0, 0 if root else -1, 2.0 ** np.arange(MAX_DEPTH)
    while depth >= 0:
        node, left, top = waiting[depth], corners[depth, 0], corners[depth, 1]
        depth, half = depth - 1, halves[store.nodes[node, LEVEL] - level - 1]
        for quarter in range(4):
            part, x, y = store.nodes[node, quarter], left + quarter % 2 * half, top + quarter // 2 * half
            if not part or x >= edges[2] or y >= edges[3] or x + half <= edges[0] or y + half <= edges[1]:
                continue
            if half > 1:
                depth += 1
                waiting[depth], corners[depth, 0], corners[depth, 1] = part, x, y
            elif count == len(squares):
                return -1
            else:
                squares[count], places[count, 0], places[count, 1] = part, x, y
                count += 1
    return count


@kernel
def mark(store: Store, roots: Indices, with_futures: bool, is_kept: Flags) -> None:
    waiting = np.empty(len(roots) + 5 * MAX_DEPTH, np.int32)
    for count in range(len(roots)):
        waiting[count] = roots[count]
    count = len(roots)
    while count:
        count -= 1
        square = waiting[count]
        if square > 0 and not is_kept[square]:
            for column in (0, 1, 2, 3, FUTURE if with_futures else 0):
                waiting[count], count = store.nodes[square, column], count + 1
        is_kept[square] = True


@lean
def _enter(table: Indices, code: int, row: int) -> None:
    bucket = bucket_of(table, code)
    while _filled(table, bucket) == TALLY:
        bucket = bucket_of(table, bucket + TALLY)
    table[np.uintp(bucket + _filled(table, bucket))] = code & -len(table) | row


@kernel
def refill(store: Store, with_nodes: bool, with_leaves: bool) -> None:
    """The tables, which must be empty."""
    for node in range(1, store.counts[NODES_USED] if with_nodes else 0):
        ahead = min(node + 16, len(store.nodes) - 1)
        prefetch(
            store.node_table, node_hash(word_of(store, ahead, 0), word_of(store, ahead, 1)) & len(store.node_table) - 1
        )
        _enter(store.node_table, node_hash(word_of(store, node, 0), word_of(store, node, 1)), node)
    for leaf in range(1, store.counts[LEAVES_USED] if with_leaves else 0):
        _enter(store.leaf_table, _leaf_hash(store.leaves, leaf), leaf)


@kernel
def compact(store: Store, renamed: Indices) -> None:
    """Move each square to its new number, or drop it if that is 0. The tables must then be filled anew."""
    nodes, leaves, counts = store.nodes, store.leaves, store.counts
    last_node, last_leaf = 0, 0
    for old in range(1, counts[NODES_USED]):
        new = renamed[old]
        if new:
            future, last_node = nodes[old, FUTURE], new
            nodes[new, TAG] = nodes[old, TAG] if renamed[future] or not future else 0
            nodes[new, LEVEL], nodes[new, FUTURE] = nodes[old, LEVEL], renamed[future]
            for quarter in range(4):
                nodes[new, quarter] = renamed[nodes[old, quarter]]
    for old in range(1, counts[LEAVES_USED]):
        new = -renamed[-old]
        if new:
            last_leaf = new
            for plane in range(leaves.shape[1]):
                for row in range(leaves.shape[2]):
                    leaves[new, plane, row] = leaves[old, plane, row]
    counts[NODES_USED], counts[LEAVES_USED] = last_node + 1, last_leaf + 1
