"""Genes with ranges, and the book's operators on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.search.splicing import spliced


class Gene(NamedTuple):
    name: str
    low: float
    high: float


class Genes:
    def __init__(self, genes: Sequence[Gene]) -> None:
        self.names = [gene.name for gene in genes]
        self.low = np.array([gene.low for gene in genes], float)
        self.high = np.array([gene.high for gene in genes], float)

    def __len__(self) -> int:
        return len(self.names)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)

    def hold(self, values: Floats) -> bool:
        """Whether each value, in a row or in a table, is within its range."""
        return bool(((self.low <= values) & (values <= self.high)).all())

    def random(self, rng: np.random.Generator) -> Floats:
        return rng.uniform(self.low, self.high)

    def mutant(self, values: Floats, chance: float, reach: float, rng: np.random.Generator) -> Floats:
        """A `reach` of 1 is half a gene's range."""
        nudges = rng.uniform(-reach, reach, len(self)) * (rng.random(len(self)) < chance)
        return self.clip(values + nudges * (self.high - self.low) / 2)

    def child(self, father: Floats, mother: Floats, rng: np.random.Generator) -> Floats:
        return spliced(father, mother, *sorted(rng.integers(len(self), size=2).tolist()))
