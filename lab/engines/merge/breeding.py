"""Making new rules from old."""

import numpy as np

from lab.engines.breeding.breedable import Offspring
from lab.engines.merge.rules import Rule


def offspring(
    parents: list[Rule], chance: float, reach: float, rng: np.random.Generator, crossing: float = 1.0
) -> Offspring[Rule]:
    """The book's operators: a cross of two parents of one family or, from a lone parent, a mutant."""
    father = int(rng.integers(len(parents)))
    family, genes = parents[father].family, parents[father].genes
    mates = [index for index, rule in enumerate(parents) if index != father and rule.family is family]
    if not mates or rng.random() >= crossing:
        return Offspring(Rule.of(family, family.genes.mutant(genes, chance, reach, rng)), (father,))
    mother = mates[rng.integers(len(mates))]
    crossed = Rule.of(family, family.genes.child(genes, parents[mother].genes, rng))
    # Half are mutated too: crossing alone never brings a new number, and can give back a parent.
    if rng.random() < 0.5 or crossed in parents:
        crossed = Rule.of(family, family.genes.mutant(crossed.genes, chance, reach, rng))
    return Offspring(crossed, (father, mother))


def relatives(parents: list[Rule], count: int, wildness: float, rng: np.random.Generator) -> list[Offspring[Rule]]:
    """Different candidates with mutations of many sizes, which are larger on the whole the wilder the setting."""
    reaches = 0.05 * 12**wildness * np.exp(rng.normal(0.3, 0.9, count))
    made = [
        offspring(parents, rng.uniform(0.15, 0.7), min(reach, 2.0), rng, crossing=0.5) for reach in reaches.tolist()
    ]
    return list({each.genome: each for each in made if each.genome not in parents}.values())
