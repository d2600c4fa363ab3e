"""What the breeder needs of the things in its panes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from lab.core.arrays import Floats, Image, Ints2
from lab.engines.breeding.pedigree import Candidates, Origin, Stock
from lab.engines.contract import V

# A genome: a row of genes, in whatever form suits the thing.
G = TypeVar("G")


class Offspring(NamedTuple, Generic[G]):
    """`parents` are positions in the list of picks. One that `is_found` in an atlas only takes after its parent."""

    genome: G
    parents: tuple[int, ...] = ()
    is_found: bool = False


class Birth(NamedTuple, Generic[G]):
    """`parents` and `ancestor` are rows of the ancestors."""

    pane: int
    genome: G
    origin: Origin
    parents: tuple[int, ...] = ()
    ancestor: int = -1


class Breedable(ABC, Generic[G, V]):
    """All panes at once, so that they can be stepped together. Whatever lives in them is a part of the `state`."""

    noun: ClassVar[str]
    # What `measures` are called.
    measure: ClassVar[str]
    # A picture's height, in widths.
    tallness: ClassVar[int] = 1
    starts_at_random: ClassVar[bool] = True
    panes_type: ClassVar[type[Candidates]] = Candidates
    state: Stock

    @abstractmethod
    def genome(self, table: Any, row: int) -> G:
        """From the panes, or from their ancestors."""

    @abstractmethod
    def start(self, genomes: Mapping[int, G], rng: np.random.Generator) -> None:
        """Give these panes their genes, and a new life."""

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def picture(self, image: Image, tiles: Ints2, viewport: V) -> None:
        """A tile is a pane's left, top, width and height in the image."""

    @abstractmethod
    def measures(self) -> Floats:
        """A number for each pane, for its caption and for the plot."""
