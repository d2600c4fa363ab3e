"""What the three kinds of program share: trees as nodes, and one act of breeding to look at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3, Ints
from lab.core.errors import LabError
from lab.core.streams import subkey
from lab.engines.viewport import Viewport
from lab.formats.formulas import Node
from lab.search import trees
from lab.search.forest import only, varied
from lab.search.generations import Breeding, plan
from lab.search.selection import Mating, Selection

ACTS = {"crossover": "A crossover", "subtree": "A subtree mutation", "node": "A node mutation"}
_TRIES, _READABLE, _LEAST_BRANCH = 200, 13, 3


@dataclass(frozen=True)
class ProgramViewport(Viewport):
    """With an `act`, the frame has an `example` of it, and another for each `turn`.

    A frame keeps its viewport as `asked`, so that both sides of a fork show one page at one `stage`.
    """

    act: str = ""
    turn: int = 0
    stage: int = 1


@dataclass(frozen=True)
class Example:
    """Each tree with its title, and the nodes, in prefix order, that the act is about."""

    trees: list[tuple[str, Node, frozenset[int]]]


def as_node(tree: Floats2, names: Sequence[str], arities: Ints) -> Node:
    nodes = zip(tree[0].astype(int).tolist(), tree[1].tolist(), strict=True)

    def read() -> Node:
        symbol, value = next(nodes)
        return Node(value if symbol == trees.CONSTANT else names[symbol], tuple(read() for _ in range(arities[symbol])))

    return read()


def as_tree(node: Node, names: Sequence[str], width: int) -> Floats2:
    symbols = [each.symbol for each in node.walk()]
    if len(symbols) > width:
        raise LabError(f"That has {len(symbols)} nodes, and the size limit is {width}.")
    tree = np.zeros((2, width))
    for index, symbol in enumerate(symbols):
        tree[:, index] = (
            (len(names) - 1 - names[::-1].index(symbol), 0) if isinstance(symbol, str) else (trees.CONSTANT, symbol)
        )
    return tree


def size(node: Node) -> int:
    return sum(1 for _ in node.walk())


def _branch(tree: Node, node: int) -> Node:
    return list(tree.walk())[node]


def example(
    viewport: ProgramViewport, members: Floats3, scores: Floats, language: trees.Language, names: Sequence[str]
) -> Example | None:
    """A real one, by the real operators. Of several, it is one that is small enough to read."""
    if viewport.act not in ACTS:
        return None
    key, is_crossing, arities = subkey(viewport.turn, 0), viewport.act == "crossover", language.arities
    births = plan(scores, _TRIES, Breeding(Selection(rounds=0), Mating(float(is_crossing)), 0), key)
    changes = trees.Changes(only(trees.NODE if viewport.act == "node" else trees.SUBTREE))
    children, notes = varied(members, births, language, changes, key)
    parents, mates = members[births[:, 1]], members[births[:, 2]]
    counts = np.array([trees.sizes(each, arities) for each in (parents, mates if is_crossing else parents, children)])
    is_dull = (children == parents).all(axis=(1, 2)) | ((notes[:, 0] == 0) & (viewport.act != "node"))
    faults = np.abs(counts - _READABLE).max(axis=0) + 1000 * is_dull
    if viewport.act != "node":
        # Swapping one leaf for another would not show that whole branches move.
        cut = np.array(
            [size(_branch(as_node(tree, names, arities), at)) for tree, at in zip(parents, notes[:, 0], strict=True)]
        )
        faults += 20 * (cut + counts[2] - counts[0] < _LEAST_BRANCH) + 4 * (cut < 2)
    row = int(faults.argmin())
    parent, mate, child = (as_node(each[row], names, arities) for each in (parents, mates, children))

    def subtree(tree: Node, node: int) -> frozenset[int]:
        return frozenset(range(node, node + size(_branch(tree, node))))

    node, taken, _ = notes[row].tolist()
    if viewport.act == "node":
        changed = frozenset(np.flatnonzero((children[row] != parents[row]).any(axis=0)).tolist())
        return Example(
            [("Parent: a few nodes are picked", parent, changed), ("Child: they get other symbols", child, changed)]
        )
    shown = [
        ("Parent A: a node is picked" if is_crossing else "Parent: a node is picked", parent, subtree(parent, node))
    ]
    shown += [("Parent B: and one here", mate, subtree(mate, taken))] if is_crossing else []
    ending = "A, with B's subtree" if is_crossing else "a new subtree grows there"
    return Example([*shown, (f"Child: {ending}", child, subtree(child, node))])
