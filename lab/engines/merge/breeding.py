"""Making new rules from old."""

import numpy as np

from lab.engines.breeding.breedable import Offspring
from lab.engines.merge.family import Rule


def mutant(rule: Rule, chance: float, reach: float, rng: np.random.Generator) -> Rule:
    return rule.with_genes(rule.family.genes.mutant(rule.genes, chance, reach, rng))


def crossed(father: Rule, mother: Rule, rng: np.random.Generator) -> Rule:
    """It has its father's body and colours."""
    family = father.family
    return family.in_colours_of(father.with_genes(family.genes.child(father.genes, mother.genes, rng)), father)


def offspring(
    parents: list[Rule], chance: float, reach: float, rng: np.random.Generator, crossing: float = 1.0
) -> Offspring[Rule]:
    """The book's operators: a cross of two parents of one family or, from a lone parent, a mutant."""
    father = int(rng.integers(len(parents)))
    mates = [index for index, rule in enumerate(parents) if index != father and rule.family is parents[father].family]
    if not mates or rng.random() >= crossing:
        return Offspring(mutant(parents[father], chance, reach, rng), (father,))
    mother = mates[rng.integers(len(mates))]
    child = crossed(parents[father], parents[mother], rng)
    # Half are mutated too: crossing alone never brings a new number, and can give back a parent.
    if rng.random() < 0.5 or child in parents:
        child = mutant(child, chance, reach, rng)
    return Offspring(child, (father, mother))


def _resized(child: Offspring[Rule], father: Rule, rng: np.random.Generator) -> Offspring[Rule]:
    """Most changes to a creature's rule kill it or do not show, but it bears large ones to its size."""
    rule = child.genome
    if not rule.body or rng.random() < 0.4:
        return child
    genes = rule.family.genes
    # A cross keeps the genes that its parents gave it. A mutant's other changes are made gentler.
    values = rule.genes.copy() if len(child.parents) > 1 else father.genes + 0.3 * (rule.genes - father.genes)
    values[genes.names.index("R")] *= rng.uniform(1.35, 1.9) if rng.random() < 0.65 else rng.uniform(0.6, 0.8)
    return child._replace(genome=rule.with_genes(genes.clip(values)))


def relatives(parents: list[Rule], count: int, wildness: float, rng: np.random.Generator) -> list[Offspring[Rule]]:
    """Different candidates with mutations of many sizes, which are larger on the whole the wilder the setting."""
    reaches = 0.12 * 6**wildness * np.exp(rng.normal(0.3, 0.8, count))
    made = [
        offspring(parents, rng.uniform(0.15, 0.7), min(reach, 2.0), rng, crossing=0.4) for reach in reaches.tolist()
    ]
    made = [_resized(each, parents[each.parents[0]], rng) for each in made]
    return list({each.genome: each for each in made if each.genome not in parents}.values())
