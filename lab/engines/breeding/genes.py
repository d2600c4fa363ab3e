"""Genes with ranges, and the book's operators on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.search.splicing import spliced


class Gene(NamedTuple):
    """Random genes come from the `usual` range, which also scales mutations. It is the whole range unless given."""

    name: str
    low: float
    high: float
    usual: tuple[float, float] | None = None
    default: float = 0.0
    whole: bool = False
    # For an editor: its label, what it does, and the heading that it goes under.
    label: str = ""
    help: str = ""
    group: str = ""


class Genes:
    def __init__(self, genes: Sequence[Gene]) -> None:
        self.each = list(genes)
        self.names = [gene.name for gene in genes]
        self.low = np.array([gene.low for gene in genes], float)
        self.high = np.array([gene.high for gene in genes], float)
        self._usual = np.array([gene.usual or (gene.low, gene.high) for gene in genes], float).reshape(-1, 2).T

    def __len__(self) -> int:
        return len(self.names)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)

    def hold(self, values: Floats) -> bool:
        """Whether each value, in a row or in a table, is within its range."""
        return bool(((self.low <= values) & (values <= self.high)).all())

    def random(self, rng: np.random.Generator) -> Floats:
        values: Floats = rng.uniform(self._usual[0], self._usual[1])
        return values

    def mutant(self, values: Floats, chance: float, reach: float, rng: np.random.Generator) -> Floats:
        """A `reach` of 1 is half a gene's usual range."""
        nudges = rng.uniform(-reach, reach, len(self)) * (rng.random(len(self)) < chance)
        return self.clip(values + nudges * (self._usual[1] - self._usual[0]) / 2)

    def child(self, father: Floats, mother: Floats, rng: np.random.Generator) -> Floats:
        return spliced(father, mother, *sorted(rng.integers(len(self), size=2).tolist()))
