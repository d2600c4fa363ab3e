"""Families whose cells move towards key colours, by sub-rules that go by the brightness around them."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Bytes4, Floats, Floats2
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.merge.family import Cells, Family, Grids, Rule

KEYS = 8
_EDGE = 4
KEY_NAMES = ("black", "red", "green", "yellow", "blue", "purple", "cyan", "white")

KEY_BYTES = (np.arange(KEYS)[:, None] >> np.arange(3) & 1).astype(np.uint8) * 255


class SubRule(NamedTuple):
    """Where the brightness around a cell is under `limit`, from 0 to 1, it moves `rate` of the way to a key colour."""

    limit: float
    rate: float
    key: int


class KeyColourFamily(Family):
    genes = Genes([Gene(f"{part} {key + 1}", -1, 1) for key in range(KEYS) for part in ("limit", "rate")])
    channels = 3
    ripe = 120
    endurance = 520
    cost = 1.0
    trial_side = 96 + 2 * _EDGE
    elbow_room = 0.52
    inks = KEY_NAMES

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

    @abstractmethod
    def sub_rules(self, genes: Floats) -> list[SubRule]: ...

    @abstractmethod
    def brightness_around(self, cells: Cells, row: int, column: int) -> float:
        """What the limits are compared with. `cells` are [channel][row][column]."""

    def firing(self, genes: Floats, brightness: float) -> int | None:
        """The sub-rule with the lowest limit above a brightness, if there is one."""
        limits = [(rule.limit, index) for index, rule in enumerate(self.sub_rules(genes)) if brightness < rule.limit]
        return min(limits)[1] if limits else None

    def read(self, text: str) -> Rule:
        return Rule.of(self, self.parse(text))

    def write(self, rule: Rule) -> str:
        return self.format(rule.genes)

    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        return self.random_cells((3, rows, columns), rng)

    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        cells[inside] = (
            self.random_cells((int(inside.sum()), 3), rng) if ink is None else self.from_bytes(KEY_BYTES[ink])
        )

    def photograph(self, grids: Grids, genes: Floats2) -> Bytes4:
        # Some rules live only along the edges, which on a large grid is no life at all.
        return self.to_bytes(grids.cells[..., _EDGE:-_EDGE, _EDGE:-_EDGE])


def sub_rules_of(rule: Rule) -> list[SubRule]:
    return rule.family.sub_rules(rule.genes) if isinstance(rule.family, KeyColourFamily) else []
