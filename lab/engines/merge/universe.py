from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import field_validator

from lab.core.arrays import Floats3
from lab.core.settings import Settings, setting
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Input, Slices
from lab.engines.merge import painting
from lab.engines.merge.breeding import rule_text
from lab.engines.merge.physics import ROUNDED_ONE, Grids
from lab.engines.viewport import Bounds, Scene, Viewport
from lab.formats.grids import MAX_SIDE, grid_fault, read_grid, write_grid
from lab.formats.physics import parse_physics


class UniverseSettings(Settings):
    rule: str = setting(
        "red", "Rule", live=True, help="16 numbers in square brackets, or one of red, purple and yellow"
    )
    size: int = setting(200, "Width", low=2, high=MAX_SIDE, unit="cells", help="The side of a random grid")
    rows: int = setting(
        0, "Height", low=0, high=MAX_SIDE, unit="cells", zero_means="square", help="Its height, or 0 for a square"
    )

    _read_rule = field_validator("rule", mode="before")(rule_text)

    @field_validator("rows")
    @classmethod
    def _not_one_row(cls, rows: int) -> int:
        if rows == 1:
            raise ValueError("A universe needs at least 2 rows.")
        return rows


@dataclass
class UniverseState:
    grid: Floats3
    change: float


@dataclass(frozen=True)
class UniverseViewport(Viewport):
    calm: bool = True

    @property
    def memory(self) -> int:
        return 10 if self.calm and self.moving else 0


class Universe(Engine[UniverseSettings, UniverseViewport]):
    """One merge-physics cellular automaton."""

    name = "universe"
    settings_type = UniverseSettings
    viewport_type = UniverseViewport
    input_help = "a start grid: a .npy file of [row][column][r, g, b] from -1 to 1 (default: random)"
    replaced_by_input = ("size", "rows")
    outputs: ClassVar = {"grid-out": "write the last grid to a .npy file"}

    @classmethod
    def read(cls, name: str) -> Input:
        return Input(Path(name).name, {"grid": read_grid(Path(name))}, path=Path(name).absolute())

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return "grid" in source.arrays and not grid_fault(source.arrays["grid"])

    def is_sound(self) -> bool:
        return within(self.state.grid, -ROUNDED_ONE, ROUNDED_ONE) and within(self.state.change, 0, 1)

    def __init__(self, settings: UniverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        if source:
            start = source.arrays["grid"]
        else:
            start = generator(seed).uniform(-1, 1, (settings.rows or settings.size, settings.size, 3))
        self._grids = Grids(1, *start.shape[:2])
        self.state: UniverseState = UniverseState(self._grids.cells[0].transpose(1, 2, 0), 0.0)
        self.state.grid[...] = start
        self._rule, self._physics = "", np.empty((1, 0))
        self._calmer = painting.Calmer()

    def work(self) -> Slices:
        if self._rule != self.settings.rule:
            self._rule, self._physics = self.settings.rule, np.array([parse_physics(self.settings.rule)])
        yield None
        self.state.change = float(self._grids.step(self._physics)[0])

    def metrics(self) -> dict[str, float]:
        return {"change": self.state.change if self.steps else np.nan}

    def result(self) -> dict[str, float | str]:
        return {"change": self.state.change, "rule": self.settings.rule}

    def write(self, output: str, path: Path) -> None:
        write_grid(path, self.state.grid)

    def frame(self, viewport: UniverseViewport) -> Scene:
        rows, columns, _ = self.state.grid.shape
        bounds = Bounds(0, 0, columns, rows)
        camera = viewport.camera(bounds)
        corners = camera.to_image(np.array([[0.0, 0.0], [columns, rows]]))
        near, far = corners.round().clip(0, (viewport.width, viewport.height)).astype(np.int64)
        tiles = np.array([[*near, *(far - near)]])
        image = viewport.blank(viewport.palette.window)
        painting.draw(image, self._grids, tiles, np.array([camera.to_world(*near)]), camera.scale)
        self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)
        return Scene(image, bounds, camera)
