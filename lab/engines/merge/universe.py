"""One universe, large enough to look into and to paint."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lab.core.errors import LabError
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.merge import painting
from lab.engines.merge.actions import Paint, Sow
from lab.engines.merge.beginnings import first_grid, first_rule, fresh_grid, is_beginning, read_beginning
from lab.engines.merge.family import Cells, Grids, Rule
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import read_rule
from lab.engines.merge.settings import UniverseSettings
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.sub_rules import KeyColourFamily
from lab.engines.protocols import Exporting, ReadingInput, TakingData
from lab.engines.raster import draw_strokes
from lab.engines.viewport import Bounds, Scene
from lab.formats.grids import checked_grid, write_grid
from lab.formats.held import numbers_in
from lab.formats.options import ReadOptions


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


class Universe(Engine[UniverseSettings, UniverseViewport], ReadingInput, TakingData, Exporting):
    """One universe, of any family."""

    name = "universe"
    settings_type = UniverseSettings
    viewport_type = UniverseViewport
    interventions = (Paint, Sow)
    input_help = "a start grid as a .npy file, or a .json catalogue of Lenia creatures (default: a random grid)"

    @classmethod
    def read(cls, name: str) -> Input:
        return read_beginning(Path(name))

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        cells = numbers_in(data, "rows of cells")
        return Input(
            "the grid in memory",
            {"grid": checked_grid(cells.astype(float) if cells.dtype == bool else cells, "The grid")},
        )

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return is_beginning(source)

    def __init__(self, settings: UniverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._rule, self._remarks = first_rule(settings, source)
        self._first = self._rule
        start = first_grid(self._rule, settings, source, generator(seed))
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

    def notes(self) -> list[str]:
        return self._remarks

    def _rule_in_settings(self) -> Rule:
        return read_rule(self.settings.rule) if self.settings.rule else self._first

    def drop_caches(self) -> None:
        self._rule = self._rule_in_settings()
        self._fired = None
        if self.state.grid is not self._view or not isinstance(self._rule.family, KeyColourFamily):
            self._adopt(self.state.grid)

    def adjusted(self) -> None:
        """Cells go from one family of key colours to the other. Any other family, or another body, starts afresh."""
        old, new = self._rule, self._rule_in_settings()
        grid = self.state.grid
        if new.family is old.family and new.body == old.body:
            self._rule = new
            return
        if isinstance(old.family, KeyColourFamily) and isinstance(new.family, KeyColourFamily):
            grid = new.family.from_bytes(old.family.to_bytes(grid))
        else:
            grid = fresh_grid(new, grid.shape[0], grid.shape[1], generator(self.seed))
        self._rule = new
        self._probed = None
        self._adopt(grid)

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
        grid, family = self.state.grid, self._rule.family
        if isinstance(intervention, Sow):
            self.state.strokes += 1
            grid[...] = fresh_grid(self._rule, grid.shape[0], grid.shape[1], generator(self.seed, self.state.strokes))
            return
        assert isinstance(intervention, Paint)
        stroke = intervention
        if (stroke.key or 0) >= len(family.inks):
            raise LabError(f"The inks of {family.title} are numbered from 0 to {len(family.inks) - 1}.")
        ends = np.array([[stroke.x, stroke.y], [stroke.x + stroke.run, stroke.y + stroke.rise]])
        box = np.array([ends.min(axis=0) - stroke.radius, ends.max(axis=0) + stroke.radius + 1])
        (left, top), (right, bottom) = box.clip(0, grid.shape[1::-1]).astype(int)
        cover = np.zeros((bottom - top, right - left), np.uint32)
        draw_strokes(cover, ends[:1] - (left, top), ends[1:] - (left, top), 0xFF, 2 * stroke.radius)
        inside = np.zeros(grid.shape[:2], bool)
        inside[top:bottom, left:right] = cover & 0xFF >= 128
        self.state.strokes += 1
        family.paint(grid, inside, stroke.key, self._rule, generator(self.seed, self.state.strokes))

    def metrics(self) -> dict[str, float]:
        return {"change": self.state.change if self.steps else np.nan}

    def result(self) -> dict[str, float | str]:
        return {"change": self.state.change, "rule": self._rule.text}

    def write(self, output: str, path: Path) -> None:
        family, grid = self._rule.family, self.state.grid
        if isinstance(family, SmoothFamily):
            grid = grid[..., 0] if family.fields == 1 else grid[..., : family.fields]
        write_grid(path, grid)

    def _probe(self, cell: tuple[int, int] | None) -> Probe | None:
        rows, columns, _ = self.state.grid.shape
        family = self._rule.family
        if not isinstance(family, KeyColourFamily):
            return None
        if cell != self._probed:
            self._probed = cell if cell and 0 <= cell[0] < rows and 0 <= cell[1] < columns else None
            self._fired = None
        if self._probed is None:
            return None
        colour = family.to_bytes(self.state.grid[self._probed]).tolist()
        return Probe(*self._probed, colour, self._firing(*self._probed), self._fired)

    def frame(self, viewport: UniverseViewport) -> UniverseFrame:
        rows, columns, _ = self.state.grid.shape
        bounds = Bounds(0, 0, columns, rows)
        camera = viewport.camera(bounds)
        corners = camera.to_image(np.array([[0.0, 0.0], [columns, rows]]))
        if isinstance(self._rule.family, SmoothFamily):  # a torus has no edge to leave bare
            corners = np.array([[0, 0], [viewport.width, viewport.height]])
        near, far = corners.round().clip(0, (viewport.width, viewport.height)).astype(np.int64)
        tiles = np.array([[*near, *(far - near)]])
        image = viewport.blank(viewport.palette.window)
        genes = self._rule.genes[None]
        painting.draw(image, self._grids, genes, tiles, camera.scale, viewport.style, camera.to_world(*near))
        self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)
        return UniverseFrame(image, bounds, camera, self._rule, self._probe(viewport.probe))
