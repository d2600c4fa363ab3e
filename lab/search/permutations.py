"""Making children from orders of 0 to n - 1."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes, Indices, Indices2, Ints2
from lab.core.kernels import kernel, lean
from lab.core.streams import below, derive, uniform


class Recipe(NamedTuple):
    """The first `anchored` genes are the same in every member, and are left alone.

    With `ordered`, a couple's children come from order crossover and may then mutate. Otherwise they come from the
    no-repeat splice, and a couple that is not crossed gives one mutant.
    """

    ordered: bool
    crossover: float
    mutation: float
    reversal: bool
    anchored: int


@lean
def cross(
    keeper: Indices, filler: Indices, first: int, last: int, read_from: int, taken: Bytes, child: Indices
) -> None:
    """The keeper's genes from `first` to `last` stay in place; the filler's others fill the rest, left to right.

    `taken` is all zero, before and after.
    """
    for gene in keeper[first : last + 1]:
        taken[np.uintp(gene)] = 1
    # Every gene is written and only a wanted one is passed, which costs less than a branch that cannot be foreseen.
    slot = 0
    for part in (filler[read_from:], filler[:read_from]):
        for gene in part:
            child[np.uintp(slot)] = gene
            slot += 1 - taken[np.uintp(gene)]
    picked = last + 1 - first
    for position in range(len(child) - 1, last, -1):
        child[np.uintp(position)] = child[np.uintp(position - picked)]
    for position in range(first, last + 1):
        child[np.uintp(position)] = keeper[np.uintp(position)]
        taken[np.uintp(keeper[np.uintp(position)])] = 0


@lean
def mutate(genes: Indices, reversal: bool, key: int) -> None:
    """Swap two different genes, or reverse the stretch from one to the other."""
    if len(genes) > 1:
        one = below(key, 0, len(genes))
        other = (one + 1 + below(key, 1, len(genes) - 1)) % len(genes)
        low, high = min(one, other), max(one, other)
        for inward in range((high - low + 1) // 2 if reversal else 1):
            genes[low + inward], genes[high - inward] = genes[high - inward], genes[low + inward]


@kernel
def breed_orders(
    members: Indices2, couples: Ints2, recipe: Recipe, seed: int, children: Indices2, notes: Ints2
) -> None:
    """Each child's row of `notes` gets its parent, the other or -1, and the first and last gene of the pick."""
    skip, born = recipe.anchored, 0
    genes, taken = members.shape[1] - skip, np.zeros(members.shape[1], np.uint8)
    for row in range(len(couples)):
        key = derive(seed, row)
        crossed = genes > 1 and uniform(key, 0) < recipe.crossover
        if recipe.ordered:
            one, other = below(key, 1, genes), below(key, 2, genes)
            first, last = min(one, other), max(one, other)
        else:
            first = below(key, 1, genes - max(1, genes // 3) + 1)
            last = first + max(1, genes // 3) - 1
        for side in range(min(1 + (crossed or recipe.ordered), len(children) - born)):
            child, parent, mate = children[born], couples[row, side], couples[row, 1 - side]
            for gene in range(skip if crossed else len(child)):
                child[gene] = members[parent, gene]
            if crossed:
                cross(
                    members[parent, skip:],
                    members[mate, skip:],
                    first,
                    last,
                    first * recipe.ordered,
                    taken,
                    child[skip:],
                )
            if uniform(key, 3 + side) < recipe.mutation if recipe.ordered else not crossed:
                mutate(child[skip:], recipe.reversal, derive(key, 5 + side))
            notes[born, 0], notes[born, 1] = parent, mate if crossed else -1
            notes[born, 2], notes[born, 3] = skip + first, skip + last
            born += 1
