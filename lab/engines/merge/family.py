"""What a family of universes provides. To add one, put a module with a `FAMILY` in `families/`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Bytes2, Bytes4, Floats, Floats2
from lab.engines.breeding.genes import Genes

Cells = NDArray[Any]


class Grids(ABC):
    """Universes of one size. `cells`, [pane][channel][row][column], is a view of `padded`, whose rows may be longer."""

    padded: Cells
    cells: Cells

    @abstractmethod
    def step(self, genes: Floats2) -> Floats:
        """Advance each pane by its row of genes. Returns its change: the share of cells that moved noticeably."""

    def run(self, genes: Floats2, steps: int) -> Floats:
        """At least one step. Returns the change in the last."""
        for _ in range(steps - 1):
            self.step(genes)
        return self.step(genes)


@dataclass(frozen=True)
class Rule:
    """Genes and, for a creature, the `body` that it starts from: two 16-bit sides, and then a byte a cell."""

    family: "Family"
    numbers: tuple[float, ...]
    body: bytes = b""

    @classmethod
    def of(cls, family: "Family", genes: Floats, body: bytes = b"") -> "Rule":
        return cls(family, tuple(family.snap(family.genes.clip(genes)).tolist()), body)

    @classmethod
    def random(cls, family: "Family", rng: np.random.Generator) -> "Rule":
        return cls.of(family, family.genes.random(rng))

    @classmethod
    def from_row(cls, family: "Family", row: Floats) -> "Rule":
        count = len(family.genes)
        body = row[count:].astype("<u4").tobytes() if len(row) > count and row[count] else b""
        length = 4 + int(np.frombuffer(body[:4], "<u2").prod(dtype=int)) if body else 0
        return cls(family, tuple(row[:count].tolist()), body[:length].ljust(length, b"\0"))

    def row(self) -> Floats:
        """For a state, which holds only arrays: the genes, and then the body at four bytes to a number."""
        return np.append(self.genes, np.frombuffer(self.body + bytes(-len(self.body) % 4), "<u4"))

    @cached_property
    def genes(self) -> Floats:
        return np.array(self.numbers)

    @property
    def cells(self) -> Bytes2:
        """Of the body."""
        return np.frombuffer(self.body[4:], np.uint8).reshape(np.frombuffer(self.body[:4], "<u2"))

    @cached_property
    def text(self) -> str:
        return self.family.write(self)

    def with_genes(self, genes: Floats) -> "Rule":
        return Rule.of(self.family, genes, self.body)

    def with_cells(self, cells: Bytes2) -> "Rule":
        return Rule(self.family, self.numbers, np.array(cells.shape, "<u2").tobytes() + cells.tobytes())


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    # Stands for the family in saved states, so it must never change.
    number: ClassVar[int]
    genes: ClassVar[Genes]
    # The cells' type, the values that a channel can hold, and the number of channels.
    cell_type: ClassVar[type]
    cell_range: ClassVar[tuple[float, float]]
    channels: ClassVar[int]
    # The steps after which a rule has its character.
    ripe: ClassVar[int]
    # The steps that it must then last for, or 0 if the family's rules cannot die.
    endurance: ClassVar[int]
    # A larger grid for that, where the edges of a small one keep a rule alive.
    endurance_side: ClassVar[int] = 0
    # Roughly the nanoseconds that a cell takes in a step.
    cost: ClassVar[float]
    # A gene that does nothing but set how large the pattern is, if there is one.
    size_gene: ClassVar[str] = ""
    # The cells across a grid that is just large enough to show a rule's looks.
    trial_side: ClassVar[int]
    # How far apart two panes' looks must be for the eye to tell them apart. Two at random lie about 1 apart.
    elbow_room: ClassVar[float]
    # What can be painted besides noise, by the number that a stroke has.
    inks: ClassVar[tuple[str, ...]]

    @abstractmethod
    def grids(self, panes: int, rows: int, columns: int) -> Grids: ...

    @abstractmethod
    def claims(self, text: str) -> bool:
        """Whether a text is meant as one of its rules, however malformed."""

    @abstractmethod
    def read(self, text: str) -> Rule: ...

    @abstractmethod
    def write(self, rule: Rule) -> str: ...

    @abstractmethod
    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        """[channel][row][column]."""

    @abstractmethod
    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        """Fill those of the cells, [row][column][channel], that are `inside` with an ink or with noise."""

    @abstractmethod
    def photograph(self, grids: Grids, genes: Floats2) -> Bytes4:
        """Three planes of bytes for each pane, from which its looks are measured. No palette has a say in them."""

    def snap(self, genes: Floats) -> Floats:
        """The nearest genes that its text can hold."""
        return genes

    def side(self, size: int) -> int:
        """The cells across a pane, for the multiverse's `size`."""
        return size

    def recolourings(self, rule: Rule) -> list[Rule]:
        """The rules that behave just as this one does, in any colours."""
        return [rule]

    def recolour(self, cells: Cells, old: Rule, new: Rule) -> None:
        """Make cells that lived under one rule what they would be under one of its `recolourings`."""
        return

    def in_colours_of(self, rule: Rule, other: Rule | None) -> Rule:
        """Where colour is a gene of its own: with the other's, or with the default."""
        return rule
