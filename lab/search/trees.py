"""Programs as trees, and the ways of making and varying them.

A tree is two rows: its symbols in prefix order, and the values of those that are constants. Zeros follow its end.
Depth counts edges, so a lone terminal has depth 0.
"""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3, Ints, Ints2
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.core.streams import below, derive, uniform

CONSTANT = 0
STARTS = {"ramped": "Ramped half-and-half", "full": "Full", "grow": "Grow"}
RAMPED, FULL, GROW = range(3)
COPY, SUBTREE, NODE, WRAP, LIFT = range(5)
_ATTEMPTS = 50


class Language(NamedTuple):
    """`arities` go by symbol. One listed twice among the `functions` is drawn twice as often.

    Constants come from the `pool`. With `uniform`, each of them counts as a symbol, as in the books; otherwise growing
    stops at half the nodes, and half the terminals are constants.
    """

    arities: Ints
    functions: Ints
    terminals: Ints
    pool: Floats
    most_nodes: int
    most_depth: int
    uniform: bool = False


class Changes(NamedTuple):
    """`odds` are the running sums for a child with one parent: a copy, a new subtree, other symbols at a few nodes, a
    new function round a node, or a node giving way to its child. Any child then gets a new subtree with the chance
    `afterwards`. With `exchange`, twins swap their subtrees; otherwise each is a crossover of its own.
    """

    odds: Floats
    afterwards: float = 0.0
    depth: int = 2
    exchange: bool = False


@lean
def end_of(symbols: Floats, arities: Ints, node: int) -> int:
    """Where the subtree at a node ends."""
    missing = 1
    while missing:
        missing, node = missing + arities[np.uintp(symbols[np.uintp(node)])] - 1, node + 1
    return node


@lean
def _depth(symbols: Floats, arities: Ints, size: int, pending: Ints) -> int:
    pending[0], waiting, deepest = 0, 1, 0
    for node in range(size):
        waiting -= 1
        depth = pending[waiting]
        deepest = max(deepest, depth)
        for _ in range(arities[int(symbols[node])]):
            pending[waiting], waiting = depth + 1, waiting + 1
    return deepest


@lean
def _terminal(language: Language, key: int, tree: Floats2, node: int) -> None:
    named, pool = len(language.terminals), len(language.pool)
    if uniform(key, 1) < (pool / (pool + named) if language.uniform else 0.5 * (pool > 0)):
        tree[0, node], tree[1, node] = CONSTANT, language.pool[below(key, 2, pool)]
    else:
        tree[0, node], tree[1, node] = language.terminals[below(key, 2, named)], 0.0


@subroutine
def _grow(language: Language, depth: int, full: bool, key: int, tree: Floats2, node: int, pending: Ints) -> int:
    """A random subtree from a node on. Returns its end, or -1 if it does not fit."""
    leaves = len(language.terminals) + len(language.pool)
    stopping = 0.0 if full else leaves / (leaves + len(language.functions)) if language.uniform else 0.5
    pending[0], waiting = 0, 1
    while waiting:
        if node + waiting > language.most_nodes:
            return -1
        waiting, own = waiting - 1, derive(key, node)
        level = pending[waiting]
        if level >= depth or uniform(own, 0) < stopping:
            _terminal(language, own, tree, node)
        else:
            symbol = language.functions[below(own, 1, len(language.functions))]
            tree[0, node], tree[1, node] = symbol, 0.0
            for _ in range(language.arities[symbol]):
                pending[waiting], waiting = level + 1, waiting + 1
        node += 1
    return node


@lean
def _copy(source: Floats2, start: int, stop: int, target: Floats2, node: int) -> int:
    for offset in range(stop - start):
        at, to = np.uintp(start + offset), np.uintp(node + offset)
        target[0, to], target[1, to] = source[0, at], source[1, at]
    return node + stop - start


@lean
def _clear(tree: Floats2, size: int) -> None:
    for node in range(size, tree.shape[1]):
        tree[0, np.uintp(node)] = tree[1, np.uintp(node)] = 0.0


@kernel
def plant(language: Language, method: int, least_depth: int, most_depth: int, key: int, trees: Floats3) -> None:
    """A tree that outgrows the limits is grown again and, failing that, shallower."""
    pending = np.empty(trees.shape[2] + 4, np.int64)
    for member in range(len(trees)):
        own, size, attempt = derive(key, member), -1, 0
        depth = least_depth + below(own, -1, most_depth - least_depth + 1) if method == RAMPED else most_depth
        full = method == FULL or (method == RAMPED and uniform(own, -2) < 0.5)
        while size < 0:
            allowed = min(depth, language.most_depth) - attempt // (_ATTEMPTS // 10 if full else _ATTEMPTS)
            size, attempt = _grow(language, allowed, full, derive(own, attempt), trees[member], 0, pending), attempt + 1
        _clear(trees[member], size)


@subroutine
def _graft(
    language: Language, host: Floats2, node: int, donor: Floats2, start: int, stop: int, child: Floats2, pending: Ints
) -> int:
    """The host, with a stretch of the donor in place of a subtree. Returns its size, or -1 if it breaks a limit."""
    size, end = end_of(host[0], language.arities, 0), end_of(host[0], language.arities, node)
    if stop < 0 or size - (end - node) + stop - start > language.most_nodes:
        return -1
    size = _copy(host, end, size, child, _copy(donor, start, stop, child, _copy(host, 0, node, child, 0)))
    is_deep = language.most_depth < size and _depth(child[0], language.arities, size, pending) > language.most_depth
    return -1 if is_deep else size


@lean
def _change_nodes(language: Language, key: int, tree: Floats2, size: int) -> int:
    """Returns the first node changed."""
    first = below(derive(key, 0), 0, size)
    for turn in range(1 + below(key, -1, 3)):
        own = derive(key, turn)
        node = below(own, 0, size)
        old = int(tree[0, node])
        if not language.arities[old]:
            _terminal(language, own, tree, node)
        for attempt in range(20 * (language.arities[old] > 0)):
            symbol = language.functions[below(own, attempt + 1, len(language.functions))]
            if symbol != old and language.arities[symbol] == language.arities[old]:
                tree[0, node] = symbol
                break
    return first


@subroutine
def _mutate(
    language: Language, kind: int, depth: int, key: int, parent: Floats2, child: Floats2, spare: Floats2, pending: Ints
) -> tuple[int, int]:
    """Returns the child's size, or -1, and the node that was changed."""
    arities = language.arities
    size = end_of(parent[0], arities, 0)
    node = below(key, 0, size)
    if kind == SUBTREE:
        return _graft(
            language,
            parent,
            node,
            spare,
            0,
            _grow(language, depth, False, derive(key, 1), spare, 0, pending),
            child,
            pending,
        ), node
    if kind == WRAP:
        node *= uniform(key, 1) > 0.2  # the root is a good place for a new part
        symbol, end, stop = (
            language.functions[below(key, 2, len(language.functions))],
            end_of(parent[0], arities, node),
            1,
        )
        spare[0, 0], spare[1, 0], own_place = symbol, 0.0, 0 if uniform(key, 3) < 0.8 else arities[symbol] - 1
        for place in range(arities[symbol]):
            if place == own_place and 0 <= stop <= language.most_nodes - (end - node):
                stop = _copy(parent, node, end, spare, stop)
            elif place == own_place or stop < 0:
                return -1, node
            else:
                stop = _grow(
                    language, depth * (uniform(key, 4) < 0.6), False, derive(key, 5 + place), spare, stop, pending
                )
        return _graft(language, parent, node, spare, 0, stop, child, pending), node
    if kind == LIFT:
        while node and not arities[int(parent[0, node])]:
            node -= 1
        start = node + (arities[int(parent[0, node])] > 0)
        for _ in range(below(key, 1, max(arities[int(parent[0, node])], 1))):
            start = end_of(parent[0], arities, start)
        return _graft(language, parent, node, parent, start, end_of(parent[0], arities, start), child, pending), node
    _copy(parent, 0, size, child, 0)
    return size, _change_nodes(language, key, child, size) if kind == NODE else -1


@kernel
def vary(
    start: int,
    stop: int,
    members: Floats3,
    births: Ints2,
    language: Language,
    changes: Changes,
    key: int,
    children: Floats3,
    notes: Ints2,
) -> None:
    """`births` are rows of `plan_births`. A child that would break a limit is a copy of its parent.

    Each row of `notes` gets the node changed, the node taken from the other parent or -1, and 1 for a broken limit.
    """
    arities, width = language.arities, members.shape[2]
    spare, between, pending = np.empty((2, width)), np.empty((2, width)), np.empty(width + 4, np.int64)
    for row in range(start, stop):
        twin, parent, child, own = births[row, 0], members[births[row, 1]], children[row], derive(key, row)
        if births[row, 2] >= 0:
            mate, mating = members[births[row, 2]], derive(key, row - twin * changes.exchange)
            node = below(mating, -1 - twin, end_of(parent[0], arities, 0))
            taken = below(mating, twin - 2, end_of(mate[0], arities, 0))
            size = _graft(language, parent, node, mate, taken, end_of(mate[0], arities, taken), child, pending)
        else:
            kind, taken, ball = 0, -1, uniform(own, -3) * changes.odds[-1]
            while changes.odds[kind] <= ball and kind < LIFT:
                kind += 1
            size, node = _mutate(language, kind, changes.depth, own, parent, child, spare, pending)
        if size >= 0 and uniform(own, -4) < changes.afterwards:
            _copy(child, 0, size, between, 0)
            size, _ = _mutate(language, SUBTREE, changes.depth, derive(own, -5), between, child, spare, pending)
        notes[row, 0], notes[row, 1], notes[row, 2] = node, taken, size < 0
        _clear(child, size if size >= 0 else _copy(parent, 0, end_of(parent[0], arities, 0), child, 0))


@kernel
def sizes(trees: Floats3, arities: Ints) -> Ints:
    found = np.empty(len(trees), np.int64)
    for member in range(len(trees)):
        found[member] = end_of(trees[member, 0], arities, 0)
    return found


@lean
def _matches(a: Floats2, b: Floats2, arities: Ints, pending: Ints2) -> int:
    pending[0, 0] = pending[0, 1] = 0
    waiting, matches = 1, 0
    while waiting:
        waiting -= 1
        here, there = pending[waiting, 0], pending[waiting, 1]
        matches += a[0, here] == b[0, there] and a[1, here] == b[1, there]
        pairs, here, there = min(arities[int(a[0, here])], arities[int(b[0, there])]), here + 1, there + 1
        for pair in range(pairs):
            pending[waiting, 0], pending[waiting, 1], waiting = here, there, waiting + 1
            if pair + 1 < pairs:
                here, there = end_of(a[0], arities, here), end_of(b[0], arities, there)
    return matches


@kernel
def unlikeness(trees: Floats3, arities: Ints, size_of: Ints) -> Floats2:
    """For each two trees, the share of the larger one's nodes that the other does not have in the same place."""
    apart, pending = np.zeros((len(trees), len(trees))), np.empty((trees.shape[2] + 1, 2), np.int64)
    for one in range(len(trees)):
        for other in range(one):
            shared = _matches(trees[one], trees[other], arities, pending) / max(size_of[one], size_of[other])
            apart[one, other] = apart[other, one] = 1 - shared
    return apart


def are_trees(trees: Floats3, arities: Ints) -> bool:
    """Whether arrays from outside are whole trees of known symbols."""
    symbols = trees[:, 0]
    if not (np.isin(symbols, np.arange(len(arities))).all() and np.isfinite(trees).all()):
        return False
    return bool((np.cumsum(arities[symbols.astype(int)] - 1, axis=1) == -1).any(axis=1).all())
