"""Making children from orders of 0 to n - 1."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes, Floats, Floats2, Indices, Indices2, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import below, derive, uniform


class Recipe(NamedTuple):
    """The first `anchored` genes are the same in every member, and are left alone.

    With `ordered`, children come from order crossover and may then mutate. Otherwise they come from the no-repeat
    splice, and only those with one parent mutate.
    """

    ordered: bool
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
def mutate(genes: Indices | Floats, reversal: bool, key: int) -> None:
    """Swap two different genes, or reverse the stretch from one to the other."""
    if len(genes) > 1:
        one = below(key, 0, len(genes))
        other = (one + 1 + below(key, 1, len(genes) - 1)) % len(genes)
        low, high = min(one, other), max(one, other)
        for inward in range((high - low + 1) // 2 if reversal else 1):
            genes[low + inward], genes[high - inward] = genes[high - inward], genes[low + inward]


@kernel
def vary_orders(members: Indices2, births: Ints2, recipe: Recipe, seed: int, children: Indices2, picks: Ints2) -> None:
    """`births` are rows of `plan_births`. `picks` gets the first and last gene that a child keeps from its own side."""
    skip = recipe.anchored
    genes, taken = members.shape[1] - skip, np.zeros(members.shape[1], np.uint8)
    for row in range(len(births)):
        twin, parent, mate = births[row, 0], members[births[row, 1]], members[births[row, 2]]
        key, child, crossed = derive(seed, row - twin), children[row], genes > 1 and births[row, 2] >= 0
        if recipe.ordered:
            one, other = below(key, 1, genes), below(key, 2, genes)
            first, last = min(one, other), max(one, other)
        else:
            first = below(key, 1, genes - max(1, genes // 3) + 1)
            last = first + max(1, genes // 3) - 1
        for gene in range(skip if crossed else len(child)):
            child[gene] = parent[gene]
        if crossed:
            cross(parent[skip:], mate[skip:], first, last, first * recipe.ordered, taken, child[skip:])
        if uniform(key, 3 + twin) < recipe.mutation if recipe.ordered else not crossed:
            mutate(child[skip:], recipe.reversal, derive(key, 5 + twin))
        picks[row, 0], picks[row, 1] = skip + first, skip + last


@kernel
def unshared_links(members: Indices2) -> Floats2:
    """For each two orders, the share of one's neighbouring pairs that the other lacks."""
    count, size = members.shape
    onward, back = np.empty((count, size), np.int32), np.empty((count, size), np.int32)
    for member in range(count):
        for position in range(size):
            earlier, later = members[member, position - 1], members[member, position]
            onward[member, earlier], back[member, later] = later, earlier
    apart = np.zeros((count, count))
    for one in range(count):
        for other in range(one):
            unshared = 0
            for gene in range(size):
                unshared += (onward[one, gene] != onward[other, gene]) & (onward[one, gene] != back[other, gene])
            apart[one, other] = apart[other, one] = unshared / size
    return apart
