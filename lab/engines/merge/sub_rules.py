"""Families whose cells move towards key colours, by sub-rules that go by the brightness around them."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.merge.family import Cells, Family

KEYS = 8
KEY_NAMES = ("black", "red", "green", "yellow", "blue", "purple", "cyan", "white")

KEY_BYTES = (np.arange(KEYS)[:, None] >> np.arange(3) & 1).astype(np.uint8) * 255


class SubRule(NamedTuple):
    """Where the brightness around a cell is under `limit`, from 0 to 1, it moves `rate` of the way to a key colour."""

    limit: float
    rate: float
    key: int


class KeyColourFamily(Family):
    genes = Genes([Gene(f"{part} {key + 1}", -1, 1) for key in range(KEYS) for part in ("limit", "rate")])

    @abstractmethod
    def sub_rules(self, genes: Floats) -> list[SubRule]: ...

    @abstractmethod
    def brightness_around(self, cells: Cells, row: int, column: int) -> float:
        """What the limits are compared with. `cells` are [channel][row][column]."""

    def firing(self, genes: Floats, brightness: float) -> int | None:
        """The sub-rule with the lowest limit above a brightness, if there is one."""
        limits = [(rule.limit, index) for index, rule in enumerate(self.sub_rules(genes)) if brightness < rule.limit]
        return min(limits)[1] if limits else None
