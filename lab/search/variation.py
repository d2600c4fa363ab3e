"""Making children from real vectors."""

from lab.core.arrays import Floats, Floats2, Ints2
from lab.core.kernels import inlined, kernel
from lab.core.streams import below, derive, uniform


@inlined
def splice(outer: Floats, middle: Floats, cut: int, length: int, child: Floats) -> None:
    for gene in range(len(child)):
        child[gene] = middle[gene] if cut <= gene < cut + length else outer[gene]


@inlined
def perturb(parent: Floats, amount: float, key: int, child: Floats) -> None:
    for gene in range(len(child)):
        child[gene] = parent[gene] * (1 + amount * (2 * uniform(key, gene) - 1))


@kernel
def breed(members: Floats2, couples: Ints2, crossover: float, mutation: float, seed: int, children: Floats2) -> None:
    """Each couple gives two spliced children or, otherwise, its first parent gives one mutant."""
    genes = members.shape[1]
    length = max(1, genes // 3)
    born = 0
    for row in range(len(couples)):
        if born == len(children):
            break
        key = derive(seed, row)
        father, mother = members[couples[row, 0]], members[couples[row, 1]]
        if genes > 1 and uniform(key, 0) < crossover:
            cut = below(key, 1, genes - length + 1)
            splice(father, mother, cut, length, children[born])
            if born + 1 < len(children):
                born += 1
                splice(mother, father, cut, length, children[born])
        else:
            perturb(father, mutation, derive(key, 2), children[born])
        born += 1
