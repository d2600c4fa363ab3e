"""Making children from vectors of reals, whole numbers, categories and bits."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import below, derive, uniform
from lab.search.permutations import mutate
from lab.search.space import fill_normal
from lab.search.splicing import splice

CROSSINGS = {"splice": "Splice", "wrap": "Two-point, wrapping", "many": "Many parents"}
MUTATIONS = {
    "scale": "Scale every gene",
    "normal": "Add normal noise",
    "some": "Scale some genes",
    "one": "Scale one gene",
    "nudge": "Nudge one gene",
    "shuffle": "Shuffle",
    "reversal": "Reverse a stretch",
}
SPLICE, WRAP, MANY = range(3)
SCALE, NORMAL, SOME, ONE, NUDGE, SHUFFLE, REVERSAL = range(7)


class Operators(NamedTuple):
    """`cut` is the splice's length, `size` that of a mutation, and `chance` a gene's odds of being scaled or flipped.

    Unless `always` is set, a child comes from crossover or from mutation, and never from both.
    """

    crossing: int
    cut: int
    mutation: int
    size: float
    chance: float
    flips: int = 1
    always: bool = False


@lean
def _piece_together(members: Floats2, parents: Ints, key: int, child: Floats) -> None:
    """Cuts fall at different places, each set of them as likely as any other."""
    piece, genes = 0, len(child)
    for gene in range(genes):
        piece += gene > 0 and below(key, gene, genes - gene) < len(parents) - 1 - piece
        child[gene] = members[parents[piece], gene]


@lean
def _mutate(child: Floats, operators: Operators, levels: Ints, key: int, noise: Floats) -> None:
    kind, size, chosen = operators.mutation, operators.size, below(key, -1, len(child))
    if kind >= SHUFFLE:
        for flip in range(operators.flips):
            mutate(child, kind == REVERSAL, derive(key, flip))
        return
    alone = ONE <= kind <= NUDGE
    if (kind == NORMAL) | (kind == NUDGE):
        fill_normal(derive(key, -2), noise[chosen : chosen + 1] if alone else noise)
    for gene in range(chosen if alone else 0, chosen + 1 if alone else len(child)):
        own = derive(key, gene)
        if len(levels) and levels[gene] < -1:
            if alone or uniform(own, 0) < operators.chance:
                gaps = -levels[gene] - 1
                child[gene] = (np.rint((child[gene] + 1) / 2 * gaps) + 1 + below(own, 1, gaps)) % (
                    gaps + 1
                ) * 2 / gaps - 1
        elif kind == NORMAL:
            child[gene] += size * noise[gene]
        elif kind == NUDGE:  # half are bold, and the rest of any size down to a millionth, so that it can also polish
            child[gene] += 4 * size * noise[gene] * 1e6 ** min(2 * uniform(own, 0) - 1, 0.0)
        elif kind != SOME or uniform(own, 0) < operators.chance:
            child[gene] *= 1 + size * (2 * uniform(own, 1) - 1)


@kernel
def vary(
    start: int,
    stop: int,
    members: Floats2,
    births: Ints2,
    operators: Operators,
    levels: Ints,
    key: int,
    children: Floats2,
    cuts: Ints2,
) -> None:
    """`births` are rows of `plan_births`. `cuts` gets the first and last gene that came from the second parent."""
    genes, noise = members.shape[1], np.empty(members.shape[1])
    for row in range(start, stop):
        mating, child, crossed = derive(key, row - births[row, 0]), children[row], births[row, 2] >= 0 and genes > 1
        first = last = genes
        if crossed and operators.crossing == SPLICE:
            first = below(mating, 0, genes - operators.cut + 1)
            last = first + operators.cut - 1
        elif crossed and operators.crossing == WRAP:
            first, last = below(mating, 0, genes), below(mating, 1, genes)
        if crossed and operators.crossing == MANY:
            _piece_together(members, births[row, 1:], derive(key, row), child)
        else:
            splice(members[births[row, 1]], members[births[row, 1 + crossed]], first, last, child)
        cuts[row, 0], cuts[row, 1] = first, last
        if operators.always or not crossed:
            _mutate(child, operators, levels, derive(mating, 2 + births[row, 0]), noise)
