from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.merge import painting
from lab.engines.merge.actions import Paint
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Cells, Family, Grids
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import Rule, read_rule
from lab.engines.merge.settings import UniverseSettings
from lab.engines.merge.sub_rules import KEY_BYTES, KeyColourFamily
from lab.engines.protocols import Exporting, ReadingInput
from lab.engines.raster import draw_strokes
from lab.engines.viewport import Bounds, Scene
from lab.formats.grids import grid_fault, read_grid, write_grid


@dataclass
class UniverseState:
    """`grid` is [row][column][channel], of the type that the rule's family uses."""

    grid: Cells
    change: float
    strokes: int


@dataclass(frozen=True)
class UniverseViewport(CellViewport):
    """`probe` is a row and a column."""

    probe: tuple[int, int] | None = None


class Firing(NamedTuple):
    """The brightness around a cell, and the sub-rule that this sets off."""

    brightness: float
    sub_rule: int | None


@dataclass(frozen=True)
class Probe:
    """`last` is known once the cell has been watched through a step."""

    row: int
    column: int
    colour: list[int]
    next: Firing
    last: Firing | None


@dataclass(frozen=True)
class UniverseFrame(Scene):
    rule: Rule
    probe: Probe | None


def _start_cells(grid: Cells, family: Family) -> Cells:
    """A file holds either floats from -1 to 1, or bytes."""
    if grid.max() > 1 or (grid.dtype.kind in "iu" and grid.min() >= 0 and family.cell_type is np.uint8):
        return family.from_bytes(grid.astype(np.uint8))
    floats = FAMILIES["physics"]
    return grid if family is floats else family.from_bytes(floats.to_bytes(grid))


class Universe(Engine[UniverseSettings, UniverseViewport], ReadingInput, Exporting):
    """One cellular automaton, of merge physics or MergeLife."""

    name = "universe"
    settings_type = UniverseSettings
    viewport_type = UniverseViewport
    interventions = (Paint,)
    input_help = "a start grid: a .npy file of [row][column][r, g, b], from -1 to 1 or 0 to 255 (default: random)"

    @classmethod
    def read(cls, name: str) -> Input:
        return Input(Path(name).name, {"grid": read_grid(Path(name))}, path=Path(name).absolute())

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return "grid" in source.arrays and not grid_fault(source.arrays["grid"])

    def __init__(self, settings: UniverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._rule = read_rule(settings.rule)
        shape = (settings.rows or settings.size, settings.size, 3)
        family = self._rule.family
        start = _start_cells(source.arrays["grid"], family) if source else family.random_cells(shape, generator(seed))
        self.state: UniverseState = UniverseState(start, 0.0, 0)
        self._adopt(start)
        self._calmer = painting.Calmer()
        self._probed: tuple[int, int] | None = None
        self._fired: Firing | None = None

    def _adopt(self, grid: Cells) -> None:
        self._grids: Grids = self._rule.family.grids(1, *grid.shape[:2])
        self._view = self.state.grid = self._grids.cells[0].transpose(1, 2, 0)
        self._view[...] = grid

    def is_sound(self) -> bool:
        return (
            within(self.state.grid, *self._rule.family.cell_range)
            and within(self.state.change, 0, 1)
            and self.state.strokes >= 0
        )

    def drop_caches(self) -> None:
        self._rule = read_rule(self.settings.rule)
        self._fired = None
        if self.state.grid is not self._view:
            self._adopt(self.state.grid)

    def adjusted(self) -> None:
        """Under a rule of another family the cells keep their colours."""
        old = self._rule.family
        self._rule = read_rule(self.settings.rule)
        if self._rule.family is not old:
            self._adopt(self._rule.family.from_bytes(old.to_bytes(self.state.grid)))

    def _firing(self, row: int, column: int) -> Firing:
        family = self._rule.family
        assert isinstance(family, KeyColourFamily)
        brightness = family.brightness_around(self._grids.cells[0], row, column)
        return Firing(brightness, family.firing(self._rule.genes, brightness))

    def work(self) -> Slices:
        yield None
        self._fired = self._firing(*self._probed) if self._probed else None
        self.state.change = float(self._grids.step(self._rule.genes[None])[0])

    def react(self, intervention: Intervention) -> None:
        assert isinstance(intervention, Paint)
        stroke, grid, family = intervention, self.state.grid, self._rule.family
        ends = np.array([[stroke.x, stroke.y], [stroke.x + stroke.run, stroke.y + stroke.rise]])
        box = np.array([ends.min(axis=0) - stroke.radius, ends.max(axis=0) + stroke.radius + 1])
        (left, top), (right, bottom) = box.clip(0, grid.shape[1::-1]).astype(int)
        cover = np.zeros((bottom - top, right - left), np.uint32)
        draw_strokes(cover, ends[:1] - (left, top), ends[1:] - (left, top), 0xFF, 2 * stroke.radius)
        inside = cover & 0xFF >= 128
        self.state.strokes += 1
        noise = family.random_cells((int(inside.sum()), 3), generator(self.seed, self.state.strokes))
        grid[top:bottom, left:right][inside] = noise if stroke.key is None else family.from_bytes(KEY_BYTES[stroke.key])

    def metrics(self) -> dict[str, float]:
        return {"change": self.state.change if self.steps else np.nan}

    def result(self) -> dict[str, float | str]:
        return {"change": self.state.change, "rule": self.settings.rule}

    def write(self, output: str, path: Path) -> None:
        write_grid(path, self.state.grid)

    def _probe(self, cell: tuple[int, int] | None) -> Probe | None:
        rows, columns, _ = self.state.grid.shape
        cell = cell if self._rule.sub_rules else None
        if cell != self._probed:
            self._probed = cell if cell and 0 <= cell[0] < rows and 0 <= cell[1] < columns else None
            self._fired = None
        if self._probed is None:
            return None
        colour = self._rule.family.to_bytes(self.state.grid[self._probed]).tolist()
        return Probe(*self._probed, colour, self._firing(*self._probed), self._fired)

    def frame(self, viewport: UniverseViewport) -> UniverseFrame:
        rows, columns, _ = self.state.grid.shape
        bounds = Bounds(0, 0, columns, rows)
        camera = viewport.camera(bounds)
        corners = camera.to_image(np.array([[0.0, 0.0], [columns, rows]]))
        near, far = corners.round().clip(0, (viewport.width, viewport.height)).astype(np.int64)
        tiles = np.array([[*near, *(far - near)]])
        image = viewport.blank(viewport.palette.window)
        painting.draw(image, self._grids, tiles, camera.scale, viewport.colours, camera.to_world(*near))
        self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)
        return UniverseFrame(image, bounds, camera, self._rule, self._probe(viewport.probe))
