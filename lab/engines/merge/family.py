"""What a family of automata provides. To add one, put a module with a `FAMILY` in `families/`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats, Floats2

# Every rule is 16 genes from -1 to 1: a limit and a rate for each of eight sub-rules. So all families breed alike.
GENES, KEYS = 16, 8
KEY_NAMES = ("black", "red", "green", "yellow", "blue", "purple", "cyan", "white")
KEY_BYTES = (np.arange(KEYS)[:, None] >> np.arange(3) & 1).astype(np.uint8) * 255
Cells = NDArray[Any]


class SubRule(NamedTuple):
    """Where the brightness around a cell is under `limit`, from 0 to 1, it moves `rate` of the way to a key colour."""

    limit: float
    rate: float
    key: int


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
    def sub_rules(self, genes: Floats) -> list[SubRule]: ...

    @abstractmethod
    def brightness_around(self, cells: Cells, row: int, column: int) -> float:
        """What the limits are compared with. `cells` are [channel][row][column]."""

    @abstractmethod
    def random_cells(self, shape: tuple[int, ...], rng: np.random.Generator) -> Cells: ...

    @abstractmethod
    def to_bytes(self, cells: Cells) -> NDArray[np.uint8]: ...

    @abstractmethod
    def from_bytes(self, colours: NDArray[np.uint8]) -> Cells: ...

    def snap(self, genes: Floats) -> Floats:
        """The nearest genes that its text can hold."""
        return genes

    def firing(self, genes: Floats, brightness: float) -> int | None:
        """The sub-rule with the lowest limit above a brightness, if there is one."""
        limits = [(rule.limit, index) for index, rule in enumerate(self.sub_rules(genes)) if brightness < rule.limit]
        return min(limits)[1] if limits else None
