"""What a family of automata provides. To add one, put a module with a `FAMILY` in `families/`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats, Floats2
from lab.engines.breeding.genes import Genes

Cells = NDArray[Any]


class Grids(ABC):
    """Universes of one size. `cells`, [pane][channel][row][column], is a view of `padded`, whose rows are longer."""

    padded: Cells
    cells: Cells

    @abstractmethod
    def __init__(self, panes: int, rows: int, columns: int) -> None: ...

    @abstractmethod
    def step(self, genes: Floats2) -> Floats:
        """Advance each pane by its row of genes. Returns its change: the share of cells that moved noticeably."""


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    # Stands for the family in saved states, so it must never change.
    number: ClassVar[int]
    genes: ClassVar[Genes]
    grids: ClassVar[type[Grids]]
    # The cells' type, and the values that a channel can hold.
    cell_type: ClassVar[type]
    cell_range: ClassVar[tuple[float, float]]

    @abstractmethod
    def claims(self, text: str) -> bool:
        """Whether a text is meant as one of its rules, however malformed."""

    @abstractmethod
    def parse(self, text: str) -> Floats: ...

    @abstractmethod
    def format(self, genes: Floats) -> str: ...

    @abstractmethod
    def random_cells(self, shape: tuple[int, ...], rng: np.random.Generator) -> Cells: ...

    @abstractmethod
    def to_bytes(self, cells: Cells) -> NDArray[np.uint8]: ...

    @abstractmethod
    def from_bytes(self, colours: NDArray[np.uint8]) -> Cells: ...

    def snap(self, genes: Floats) -> Floats:
        """The nearest genes that its text can hold."""
        return genes
