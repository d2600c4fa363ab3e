"""The classic patterns that ship with the program."""

import tomllib
from dataclasses import dataclass
from functools import cache

from lab.core.resources import resource_text
from lab.formats.life.cells import Tiling
from lab.formats.life.pattern import Pattern
from lab.formats.life.rle import parse_rle


@dataclass(frozen=True)
class Classic:
    title: str
    kind: str
    found: str
    note: str
    cells: str
    rule: str = "B3/S23"

    @property
    def rle(self) -> str:
        return f"x = 0, y = 0, rule = {self.rule}\n{self.cells}!"

    @property
    def comments(self) -> str:
        return f"#N {self.title}\n#O {self.found}\n#C {self.note}"

    def pattern(self) -> Pattern:
        return parse_rle([*self.comments.splitlines(), *self.rle.splitlines()])

    def tiling(self) -> Tiling:
        cells = self.pattern().cells
        assert isinstance(cells, Tiling)
        return cells


@cache
def classics() -> dict[str, Classic]:
    return {name: Classic(**table) for name, table in tomllib.loads(resource_text("data/life.toml")).items()}
