"""The nearest birds on a torus, found for the eight birds of a leaf at once.

A candidate is one integer: the bits of its squared distance, with the bird's number in place of the last 20. Integers
order as the distances do, and the lower number wins between distances that agree to ten digits. A box gets such a key
from its nearest edge and its lowest number, so one comparison prunes it even when all birds share a point.
"""

import numpy as np

from lab.core.arrays import Ints
from lab.core.machine.kernels import lean
from lab.core.machine.lanes import (
    LANES,
    Lanes,
    as_byte,
    gather,
    greatest,
    lane,
    least,
    load,
    magnitude,
    repeat,
    store,
    to_bits,
    where,
)
from lab.engines.flock.tree import NOBODY, Tree

NUMBER = 2**20 - 1
STACK_SIZE = 128
# Keys round distances off.
_SAFE_SIDE = 1.000001
# Order is measured over this many nearest birds, however many a bird heeds and however far it sees.
ORDER_NEIGHBOURS = 5


@lean
def _key(across: Lanes, down: Lanes, bird: Lanes) -> Lanes:
    return to_bits(across * across + down * down) & ~NUMBER | bird


@lean
def _gap(start: Lanes, end: Lanes, low: Lanes, high: Lanes, period: float) -> Lanes:
    """The distance between two stretches of a circle."""
    return least(greatest(greatest(low - end, start - high), 0.0), period - greatest(high - start, end - low))


@lean
def _may_improve(tree: Tree, node: int, x: Lanes, y: Lanes, worst: Lanes) -> bool:
    """Whether a node may hold a better neighbour for any of the eight birds."""
    at = np.uintp(node)
    across = _gap(x, x, tree.boxes[0, at], tree.boxes[1, at], tree.width)
    down = _gap(y, y, tree.boxes[2, at], tree.boxes[3, at], tree.height)
    improves: bool = as_byte(_key(across, down, tree.lowest[at]) < worst) != 0
    return improves


@lean
def _children_in_reach(tree: Tree, node: int, own: int, worst: Lanes) -> int:
    """A rougher test for eight boxes at once, from the birds' own box. One bit for each child."""
    boxes, first, row = tree.boxes, 8 * node + 1, tree.boxes.shape[1]
    across = _gap(boxes[0, own], boxes[1, own], load(boxes, first), load(boxes, row + first), tree.width)
    down = _gap(boxes[2, own], boxes[3, own], load(boxes, 2 * row + first), load(boxes, 3 * row + first), tree.height)
    reach = lane(worst, 0)
    for index in range(1, LANES):
        reach = max(reach, lane(worst, index))
    children: int = as_byte(_key(across, down, load(tree.lowest, first)) < reach)
    return children


@lean
def _candidate(tree: Tree, slot: int, x: Lanes, y: Lanes, birds: Lanes, plain: bool) -> Lanes:
    at = np.uintp(slot)
    if plain:
        return _key(x - tree.x[at], y - tree.y[at], tree.birds[at])
    across, down = magnitude(x - tree.x[at]), magnitude(y - tree.y[at])
    key = _key(least(across, tree.width - across), least(down, tree.height - down), tree.birds[at])
    return where(birds == tree.birds[at], NOBODY, key)


@lean
def _offer(
    tree: Tree, node: int, own: int, x: Lanes, y: Lanes, birds: Lanes, nearest: Ints, worst: Lanes, used: int
) -> tuple[Lanes, int]:
    """Sift a leaf's birds through the sorted lists, with no branch to mispredict.

    Returns the keys of the last rank that is now `used`, and how many are.
    """
    boxes, ours, theirs = tree.boxes, np.uintp(own), np.uintp(node)
    across = max(boxes[1, ours] - boxes[0, theirs], boxes[1, theirs] - boxes[0, ours])
    down = max(boxes[3, ours] - boxes[2, theirs], boxes[3, theirs] - boxes[2, ours])
    # Nearly always, no bird meets itself and no route wraps round.
    plain = (node != own) & (across < tree.width / 2) & (down < tree.height / 2)
    kept, first, ranks = worst, (node - tree.first_leaf) * LANES, len(nearest) // LANES
    for slot in (first, first + 4):
        a, b = _candidate(tree, slot, x, y, birds, plain), _candidate(tree, slot + 1, x, y, birds, plain)
        c, d = _candidate(tree, slot + 2, x, y, birds, plain), _candidate(tree, slot + 3, x, y, birds, plain)
        if used < ranks:  # birds out of sight would make the lists longer
            a, b = where(a < worst, a, NOBODY), where(b < worst, b, NOBODY)
            c, d = where(c < worst, c, NOBODY), where(d < worst, d, NOBODY)
            used = min(used + 4, ranks)
        for rank in range(used):
            kept = load(nearest, rank * LANES)
            kept, a = least(kept, a), greatest(kept, a)
            kept, b = least(kept, b), greatest(kept, b)
            kept, c = least(kept, c), greatest(kept, c)
            kept, d = least(kept, d), greatest(kept, d)
            store(nearest, rank * LANES, kept)
    return kept, used


@lean
def find_nearest(tree: Tree, leaf: int, nearest: Ints, stack: Ints, sight: float) -> int:
    """Fill `nearest` with a row of eight slots for each rank, nearest first, and return how many rows are of use.

    It has -1 where the flock runs out. Past the first `ORDER_NEIGHBOURS`, birds out of sight may be missing.
    """
    x, y, birds = load(tree.x, leaf * LANES), load(tree.y, leaf * LANES), load(tree.birds, leaf * LANES)
    for at in range(0, len(nearest), LANES):
        store(nearest, at, repeat(NOBODY))
    worst, used = repeat(NOBODY), ORDER_NEIGHBOURS if sight < np.inf else len(nearest) // LANES
    horizon = to_bits(repeat(sight * sight * _SAFE_SIDE))
    # Climbing from the birds' own leaf finds close candidates first, which prune the rest.
    own = searched = stack[0] = tree.first_leaf + leaf
    waiting = 1
    while waiting or searched:
        skipped = -1
        if waiting:
            waiting -= 1
            node = stack[waiting]
            # A leaf is not tested again: the mispredicted branch would cost more than the sifting that it saves.
            if node >= tree.first_leaf:
                worst, used = _offer(tree, node, own, x, y, birds, nearest, worst, used)
                if sight < np.inf:
                    while used > ORDER_NEIGHBOURS and as_byte(load(nearest, (used - 1) * LANES) != NOBODY) == 0:
                        used -= 1
                    needed = greatest(horizon, load(nearest, (ORDER_NEIGHBOURS - 1) * LANES))
                    worst = least(needed, load(nearest, len(nearest) - LANES))
                continue
            if not _may_improve(tree, node, x, y, worst):
                continue
        else:
            skipped = searched
            node = searched = (searched - 1) >> 3
        children = _children_in_reach(tree, node, own, worst)
        for bit in range(7, -1, -1):
            stack[np.uintp(waiting)] = 8 * node + 1 + bit
            waiting += children >> bit & (8 * node + 1 + bit != skipped)
    for at in range(0, used * LANES, LANES):
        key = load(nearest, at)
        store(nearest, at, where(key != NOBODY, gather(tree.slots, where(key != NOBODY, key & NUMBER, 0)), -1))
    return used
