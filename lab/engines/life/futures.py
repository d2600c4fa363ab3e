"""HashLife's leap: a node's future, from those of the nine overlapping halves of it and then of four more.

It keeps its own stack, since Numba's cache cannot hold a recursive kernel. That also lets a leap pause anywhere.
"""

import numpy as np

from lab.core.arrays import Indices, Indices2
from lab.core.machine.bits import trailing_zeros
from lab.core.machine.blocks import HALF_TILE, ROWS, stacked, store
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.machine.lanes import prefetch
from lab.core.machine.references import reference
from lab.engines.life.nodes import (
    DEPTH,
    FINE_LEVEL,
    FINE_SIDE,
    FUTURE,
    LEAVES_USED,
    LEVEL,
    NODES_USED,
    SPARE,
    SPENT,
    TAG,
    Store,
    bucket_of,
    find_node,
    has_quarters,
    is_fine,
    keep_leaf,
    likely_row,
    narrow,
    node_hash,
    paired,
    widen,
    word_of,
)
from lab.engines.life.stepping import PAIR_CIRCUIT, PHASE, PLANES, Bench, evolve, evolve_pair, step_patch
from lab.formats.life.cells import LEAF_LEVEL, SIDE, Tiles

# A frame of the stack holds a node, the squares of its first round and of its second, and then its state.
_FIRST, _SECOND, SQUARES_IN_FRAME, FRAME_WIDTH = 1, 10, 14, 16
_STATE = SQUARES_IN_FRAME
# A state has a bit for each place whose square is yet to be replaced by its future, and one for each round begun.
_WAITING, _IN_FIRST, _IN_SECOND = 2**SQUARES_IN_FRAME - 1, 2**SQUARES_IN_FRAME, 2 ** (SQUARES_IN_FRAME + 1)
# The future of a square in a strobing rule's other phase has a tag this much higher.
_OTHER_PHASE = 1000
# Roughly, in nanoseconds. A new leaf takes memory, which is slow when first touched.
_NODE_COST, _MIDDLE_COST, _ROW_COST = 110, 60, 4
# With more nodes than a processor's cache holds, all takes twice as long.
_CACHED_NODES = 400_000
# Two pairs of quarters, their hash, and the node that is likely to have them.
_Wanted = tuple[int, int, int, int]


@lean
def _fetch(arrays: Store, node: int, plane: int, bench: Bench, at: int) -> None:
    nodes, leaves, size = arrays.nodes, arrays.leaves, arrays.leaves.shape[1] * SIDE
    nw, ne = plane * SIDE - nodes[node, 0] * size, plane * SIDE - nodes[node, 1] * size
    sw, se = plane * SIDE - nodes[node, 2] * size, plane * SIDE - nodes[node, 3] * size
    west = stacked(leaves, nw, nw + HALF_TILE, sw, sw + HALF_TILE)
    store(bench.words, at, west | stacked(leaves, ne, ne + HALF_TILE, se, se + HALF_TILE) << SIDE)


@lean
def _middle_leaf(store: Store, node: int, bench: Bench, generations: int) -> int:
    for plane in range(store.leaves.shape[1]):
        _fetch(store, node, plane, bench, PLANES + plane * ROWS)
    evolve(bench, generations, store.leaves, store.counts[LEAVES_USED])
    return keep_leaf(store, SIDE)


@lean
def _four_rows(bench: Bench, rows: tuple[int, int, int, int], column: int) -> int:
    """`step_patch` for some columns of rows that have a byte for each cell."""
    shift = 8 * column
    upper = rows[0] >> shift & 0xFFFFFFFF | rows[1] >> shift << 32
    return step_patch(bench, upper, rows[2] >> shift & 0xFFFFFFFF | rows[3] >> shift << 32)


@lean
def _two_rows(bench: Bench, rows: tuple[int, int, int, int], patches: int) -> tuple[int, int]:
    """The middle two rows a generation on, without the first and the last column."""
    upper = lower = 0
    for patch in range(patches):
        cells = _four_rows(bench, rows, 2 * patch)
        upper, lower = upper | (cells & 0xFFFF) << 16 * patch, lower | cells >> 16 << 16 * patch
    return upper, lower


@lean
def _fine_row(leaves: Tiles, west: int, east: int, row: int) -> int:
    return int(np.int64(leaves[west, 0, row]) | np.int64(leaves[east, 0, row]) << 32)


@lean
def _middle_fine_leaf(store: Store, node: int, bench: Bench, generations: int) -> int:
    leaves, quarters = store.leaves, store.nodes[node]
    nw, ne = int(np.uint32(-quarters[0])), int(np.uint32(-quarters[1]))
    sw, se = int(np.uint32(-quarters[2])), int(np.uint32(-quarters[3]))
    r1, r2, r3 = _fine_row(leaves, nw, ne, 1), _fine_row(leaves, nw, ne, 2), _fine_row(leaves, nw, ne, 3)
    r4, r5, r6 = _fine_row(leaves, sw, se, 0), _fine_row(leaves, sw, se, 1), _fine_row(leaves, sw, se, 2)
    if generations == 2:
        r0, r7 = _fine_row(leaves, nw, ne, 0), _fine_row(leaves, sw, se, 3)
        upper, middle = _two_rows(bench, (r0, r1, r2, r3), 3), _two_rows(bench, (r2, r3, r4, r5), 3)
        r5, r6 = _two_rows(bench, (r4, r5, r6, r7), 3)
        r1, r2, r3, r4 = upper[0], upper[1], middle[0], middle[1]
    else:
        r1, r2, r3, r4, r5, r6 = r1 >> 8, r2 >> 8, r3 >> 8, r4 >> 8, r5 >> 8, r6 >> 8
    if generations:
        rows = _two_rows(bench, (r1, r2, r3, r4), 2) + _two_rows(bench, (r3, r4, r5, r6), 2)
    else:
        rows = r2 >> 8, r3 >> 8, r4 >> 8, r5 >> 8
    for row in range(FINE_SIDE):
        leaves[np.uint32(store.counts[LEAVES_USED]), 0, row] = rows[row]
    return keep_leaf(store, FINE_SIDE)


@subroutine
def _stepped(store: Store, node: int, bench: Bench, generations: int) -> int:
    if is_fine(store.leaves):
        return _middle_fine_leaf(store, node, bench, generations)
    return _middle_leaf(store, node, bench, generations)


@subroutine
def _step_pair(store: Store, upper: int, lower: int, bench: Bench, generations: int, tag: int) -> None:
    """Find the futures of two nodes, of which the lower overlaps the upper by half."""
    nodes, leaves, first = store.nodes, store.leaves, store.counts[LEAVES_USED]
    _fetch(store, upper, 0, bench, PLANES)
    _fetch(store, lower, 0, bench, PLANES + SIDE)
    evolve_pair(bench, generations, leaves, first, first + 1)
    nodes[upper, FUTURE], nodes[upper, TAG] = keep_leaf(store, SIDE), tag
    if store.counts[LEAVES_USED] == first:
        for row in range(SIDE):
            leaves[first, 0, row] = leaves[first + 1, 0, row]
    nodes[lower, FUTURE], nodes[lower, TAG] = keep_leaf(store, SIDE), tag


@lean
def _recall(store: Store, frame: Indices, first: int, end: int, tag: int) -> int:
    """Replace squares by the futures that are known, and return the others' places. A branch would be mispredicted."""
    waiting = 0
    for place in range(first, end):
        square = int(np.int64(frame[place]))
        is_new = (word_of(store, square, 3) != tag) & (square != 0)
        future = word_of(store, square, 2) >> 32
        frame[place] = future ^ (future ^ square) & -np.int64(is_new)
        waiting |= int(np.int64(is_new)) << place
    return waiting


@lean
def _step_round(store: Store, frame: Indices, first: int, across: int, bench: Bench, generations: int, tag: int) -> int:
    """Replace a round's squares, which are the lowest nodes, by their futures. Returns how many were not known."""
    nodes, count, waiting = store.nodes, 0, _recall(store, frame, first, first + across * across, tag)
    while waiting:
        place, waiting = trailing_zeros(waiting), waiting & waiting - 1
        half = frame[np.uintp(place)]
        if nodes[half, TAG] != tag:
            lower = frame[place + across] if bench.words[PAIR_CIRCUIT] and waiting >> place + across & 1 else 0
            if lower and nodes[lower, TAG] != tag:
                _step_pair(store, half, lower, bench, generations, tag)
                count += 1
            else:
                nodes[half, FUTURE], nodes[half, TAG] = _stepped(store, half, bench, generations), tag
            count += 1
        frame[np.uintp(place)] = nodes[half, FUTURE]
    return count


@lean
def _between(west: int, east: int) -> int:
    """Of two pairs side by side, the two squares that touch."""
    return west >> 32 & 0xFFFFFFFF | east << 32


@lean
def _foreseen(store: Store, north: int, south: int) -> _Wanted:
    """A look-up may miss the processor's cache twice. Starting several at once overlaps the waits."""
    code = node_hash(north, south)
    prefetch(store.node_table, bucket_of(store.node_table, code))
    return north, south, code, 0


@lean
def _guessed(store: Store, wanted: _Wanted) -> _Wanted:
    likely = likely_row(store.node_table, wanted[2])
    prefetch(store.words, 4 * likely)
    return wanted[0], wanted[1], wanted[2], likely


@lean
def _found(store: Store, level: int, wanted: _Wanted) -> int:
    north, south, code, likely = wanted
    if has_quarters(store, likely, north, south):
        return likely
    # It is probably new, so its quarters will soon be read.
    for quarter in (north & 0xFFFFFFFF, north >> 32, south & 0xFFFFFFFF, south >> 32):
        prefetch(store.words, 4 * max(int(np.int64(np.int32(quarter))), 0))
    return find_node(store, level, north, south, code)


@lean
def _first_round(store: Store, frame: Indices, level: int) -> None:
    upper, lower = word_of(store, frame[0], 0), word_of(store, frame[0], 1)
    nw, ne, sw, se = upper & 0xFFFFFFFF, upper >> 32, lower & 0xFFFFFFFF, lower >> 32
    above, below = (
        _between(word_of(store, nw, 1), word_of(store, ne, 1)),
        _between(word_of(store, sw, 0), word_of(store, se, 0)),
    )
    north = _foreseen(store, _between(word_of(store, nw, 0), word_of(store, ne, 0)), above)
    west = _foreseen(store, word_of(store, nw, 1), word_of(store, sw, 0))
    middle = _foreseen(store, above, below)
    east = _foreseen(store, word_of(store, ne, 1), word_of(store, se, 0))
    south = _foreseen(store, below, _between(word_of(store, sw, 1), word_of(store, se, 1)))
    north, west, middle = _guessed(store, north), _guessed(store, west), _guessed(store, middle)
    east, south = _guessed(store, east), _guessed(store, south)
    frame[1], frame[2], frame[3] = nw, _found(store, level, north), ne
    frame[4], frame[5], frame[6] = _found(store, level, west), _found(store, level, middle), _found(store, level, east)
    frame[7], frame[8], frame[9] = sw, _found(store, level, south), se


@lean
def _four_from(store: Store, frame: Indices, at: int, only_middle: bool) -> _Wanted:
    if only_middle:
        north = _between(word_of(store, frame[at], 1), word_of(store, frame[at + 1], 1))
        return _foreseen(store, north, _between(word_of(store, frame[at + 3], 0), word_of(store, frame[at + 4], 0)))
    return _foreseen(store, paired(frame[at], frame[at + 1]), paired(frame[at + 3], frame[at + 4]))


@lean
def _second_round(store: Store, frame: Indices, level: int, only_middles: bool) -> None:
    nw, ne = _four_from(store, frame, 1, only_middles), _four_from(store, frame, 2, only_middles)
    sw, se = _four_from(store, frame, 4, only_middles), _four_from(store, frame, 5, only_middles)
    nw, ne, sw, se = _guessed(store, nw), _guessed(store, ne), _guessed(store, sw), _guessed(store, se)
    level -= only_middles
    frame[10], frame[11] = _found(store, level, nw), _found(store, level, ne)
    frame[12], frame[13] = _found(store, level, sw), _found(store, level, se)


@lean
def _leap(store: Store, stack: Indices2, exponent: int, bench: Bench, cost: int, until: int) -> None:
    nodes, counts, depth, spent = store.nodes, store.counts, store.counts[DEPTH], store.counts[SPENT]
    lowest, first_tag = (FINE_LEVEL if is_fine(store.leaves) else LEAF_LEVEL) + 1, 1 + _OTHER_PHASE * bench.words[PHASE]
    top = int(np.int64(nodes[stack[0, 0], LEVEL]))
    most_nodes, most_leaves = len(store.node_table) // 2 - SPARE - top, len(store.leaf_table) // 2 - SPARE
    while spent < until and counts[NODES_USED] <= most_nodes and counts[LEAVES_USED] <= most_leaves:
        frame, level = stack[np.uintp(depth)], top - depth - 1
        # A node's longest leap is two of its halves' longest. A shorter one is taken in the first round alone.
        state, is_short, tag = np.int64(frame[_STATE]), exponent < level - 1, min(exponent, level - 2) + first_tag
        if not state:
            _first_round(store, frame, level)
            state, spent = _IN_FIRST, spent + _NODE_COST
            if level == lowest:
                spent += cost * _step_round(store, frame, _FIRST, 3, bench, 1 << tag - first_tag, tag)
            else:
                state |= _recall(store, frame, _FIRST, _SECOND, tag)
        if state == _IN_FIRST:
            _second_round(store, frame, level, is_short and level > lowest)
            state = _IN_SECOND
            if level > lowest:
                state |= 0 if is_short else _recall(store, frame, _SECOND, SQUARES_IN_FRAME, tag)
            elif is_short:
                spent += 4 * _MIDDLE_COST
                for place in range(_SECOND, SQUARES_IN_FRAME):
                    frame[place] = _stepped(store, frame[place], bench, int(np.int64(0))) if frame[place] else 0
            else:
                spent += cost * _step_round(store, frame, _SECOND, 2, bench, 1 << tag - first_tag, tag)
        if state & _WAITING:
            square, frame[_STATE] = frame[np.uintp(trailing_zeros(state))], state
            if word_of(store, square, 3) != tag:
                depth += 1
                stack[np.uintp(depth), 0], stack[np.uintp(depth), _STATE] = square, 0
                continue
            future = word_of(store, square, 2) >> 32
        else:
            north, south = paired(frame[10], frame[11]), paired(frame[12], frame[13])
            future, node = find_node(store, level, north, south, node_hash(north, south)), np.uint32(frame[0])
            nodes[node, FUTURE], nodes[node, TAG] = future, min(exponent, level - 1) + first_tag
            depth -= 1
            if depth < 0:
                break
            frame = stack[np.uintp(depth)]
            state = np.int64(frame[_STATE])
        frame[np.uintp(trailing_zeros(state))], frame[_STATE] = future, state & state - 1
    counts[DEPTH], counts[SPENT] = depth, spent


@kernel
def leap(store: Store, stack: Indices2, root: int, exponent: int, bench: Bench, cost: int, until: int) -> int:
    """Work towards a root's future, 2 ** exponent generations on, and return that. A depth of -1 starts afresh.

    It returns -1 when `until` has been spent, or when room runs out. Call it again to go on.
    """
    if store.counts[DEPTH] < 0:
        # The future is known for the middle half only, so the pattern needs room to grow within that.
        stack[0, 0] = widen(store, root, max(store.nodes[root, LEVEL] + 2, exponent + 3))
        stack[0, _STATE] = store.counts[DEPTH] = 0
    leaves, before = store.counts[LEAVES_USED], store.counts[SPENT]
    slowness = 1 + (store.counts[NODES_USED] > _CACHED_NODES)
    _leap(reference(store), stack, exponent, reference(bench), cost, before + (until - before) // slowness + 1)
    store.counts[SPENT] += (store.counts[SPENT] - before) * (slowness - 1)
    store.counts[SPENT] += (store.counts[LEAVES_USED] - leaves) * store.leaves[0].size * _ROW_COST
    if store.counts[DEPTH] >= 0:
        return -1
    return narrow(store, int(np.int64(store.nodes[stack[0, 0], FUTURE])))
