"""Making new rules from old."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.engines.merge.family import GENES
from lab.engines.merge.rules import Rule


class Offspring(NamedTuple):
    """`parents` are positions in the list that was bred from."""

    rule: Rule
    parents: tuple[int, ...]


def mutant(genes: Floats, chance: float, reach: float, rng: np.random.Generator) -> Floats:
    nudges = rng.uniform(-reach, reach, GENES) * (rng.random(GENES) < chance)
    return np.clip(genes + nudges, -1, 1)


def child(father: Floats, mother: Floats, rng: np.random.Generator) -> Floats:
    first, last = sorted(rng.integers(GENES, size=2).tolist())
    return np.concatenate([father[:first], mother[first : last + 1], father[last + 1 :]])


def offspring(
    parents: list[Rule], chance: float, reach: float, rng: np.random.Generator, crossing: float = 1.0
) -> Offspring:
    """The book's operators: a cross of two parents of one family or, from a lone parent, a mutant."""
    father = int(rng.integers(len(parents)))
    family, genes = parents[father].family, parents[father].genes
    mates = [index for index, rule in enumerate(parents) if index != father and rule.family is family]
    if not mates or rng.random() >= crossing:
        return Offspring(Rule.of(family, mutant(genes, chance, reach, rng)), (father,))
    mother = mates[rng.integers(len(mates))]
    crossed = Rule.of(family, child(genes, parents[mother].genes, rng))
    # Half are mutated too: crossing alone never brings a new number, and can give back a parent.
    if rng.random() < 0.5 or crossed in parents:
        crossed = Rule.of(family, mutant(crossed.genes, chance, reach, rng))
    return Offspring(crossed, (father, mother))


def relatives(parents: list[Rule], count: int, wildness: float, rng: np.random.Generator) -> list[Offspring]:
    """Different candidates with mutations of many sizes, which are larger on the whole the wilder the setting."""
    reaches = 0.05 * 12**wildness * np.exp(rng.normal(0.3, 0.9, count))
    made = [
        offspring(parents, rng.uniform(0.15, 0.7), min(reach, 2.0), rng, crossing=0.5) for reach in reaches.tolist()
    ]
    return list({each.rule: each for each in made if each.rule not in parents}.values())
