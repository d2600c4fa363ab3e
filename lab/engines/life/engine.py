import gzip
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.errors import LabError
from lab.core.state import Arrays, as_arrays, digest, within
from lab.core.streams import generator
from lab.core.threads import finish
from lab.engines.contract import Engine
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust, Intervention
from lab.engines.life.actions import Clear, Draw, Edit, Fill, Move, Stamp, Transform, check_states, random_cells
from lab.engines.life.field import grid_box
from lab.engines.life.identify import identify
from lab.engines.life.library import classics
from lab.engines.life.painting import Aim, LifeViewport, Painter
from lab.engines.life.settings import OWN_RULE, SOUP, LifeSettings
from lab.engines.life.tree import Tree
from lab.engines.life.world import EVERYWHERE, World, check_fit
from lab.engines.protocols import Exporting, Handiwork, Handmade, Leaping, Planning, ReadingInput, TakingData
from lab.engines.snapshots import Snapshot
from lab.engines.viewport import Bounds, Scene
from lab.formats.files import replacing
from lab.formats.held import numbers_in
from lab.formats.life.cells import Box, Quadtree, Runs, Tiling, in_states_from
from lab.formats.life.macrocell import format_macrocell
from lab.formats.life.pattern import Pattern
from lab.formats.life.reading import read_pattern
from lab.formats.life.rle import format_rle
from lab.formats.life.rules import RING, Grid, Rule, read_rule
from lab.formats.options import ReadOptions

CONWAY = read_rule("Life")
_NO_TREE = Quadtree(np.zeros((0, 1, 32), np.uint32), np.zeros((0, 5), np.int32))


@dataclass
class LifeState:
    """Written out only when asked for. `drawn` is generation 0, if the user changed that, and otherwise has no rows."""

    cells: Quadtree
    drawn: Quadtree
    population: float
    edits: int


@dataclass(frozen=True)
class Probe:
    """A cell, how many live neighbours it has, and its state a generation on."""

    x: int
    y: int
    state: int
    neighbours: int
    next: int


@dataclass(frozen=True)
class LifeFrame(Scene):
    aim: Aim
    box: Box
    rule: Rule
    generation: int
    stride: int
    population: int
    is_hashed: bool
    probe: Probe | None


def as_input(name: str, pattern: Pattern) -> Input:
    tree, rule = pattern.tree(), pattern.rule or CONWAY
    if rule.grid.bounded and isinstance(pattern.cells, Quadtree):
        check_states(tree, rule)
        tree = World(tree, replace(rule, grid=Grid())).tiling().shifted(0, 1).tree()  # see `parse_macrocell`
    return _input(name, tree, rule, pattern.comments)


def _input(name: str, tree: Quadtree, rule: Rule, comments: str) -> Input:
    arrays = {"leaves": tree.leaves, "nodes": tree.nodes, "rule": np.asarray(str(rule))}
    return Input(name, arrays, comments=comments)


def _format_of(name: str) -> str:
    if (suffix := Path(name.lower().removesuffix(".gz")).suffix) not in (".rle", ".mc"):
        raise LabError(f"A pattern is saved as .rle or .mc, with or without .gz; not as {name}.")
    return suffix


def _tree_in(arrays: Arrays, prefix: str = "") -> Quadtree:
    return Quadtree(arrays[f"{prefix}leaves"], arrays[f"{prefix}nodes"])


class Life(Leaping, Engine[LifeSettings, LifeViewport], ReadingInput, TakingData, Exporting, Planning, Handmade):
    """Conway's Game of Life and its relatives. A step is a generation."""

    name = "life"
    settings_type = LifeSettings
    viewport_type = LifeViewport
    interventions = (Draw, Stamp, Clear, Fill, Move, Transform)
    input_help = "an RLE, plaintext, Life 1.05, Life 1.06 or macrocell file, gzipped or not (default: see --pattern)"
    resizable = ("cells.", "drawn.")

    @classmethod
    def read(cls, name: str) -> Input:
        path = Path(name)
        if name in classics() and not path.exists():
            return replace(as_input(name, classics()[name].pattern()), built_in=True)
        return replace(as_input(path.name, read_pattern(path)), path=path.absolute())

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        cells = numbers_in(data, "rows of cells, with 0 for the dead")
        if cells.ndim != 2 or not within(cells, 0, 255) or (cells % 1).any():
            raise LabError("Give rows of cells. Each is 0 for a dead one, or else its state, up to 255.")
        y, x = np.nonzero(cells)
        runs = Runs(x, y, np.ones_like(x), cells[y, x].astype(np.int64))
        return as_input("the cells in memory", Pattern(Tiling.of_runs([runs]), None))

    @classmethod
    def accepts(cls, source: Input) -> bool:
        arrays = source.arrays
        are_comments = all(line.startswith("#") for line in source.comments.split("\n") if line)
        return arrays.keys() == {"leaves", "nodes", "rule"} and _tree_in(arrays).is_sound() and are_comments

    def __init__(self, settings: LifeSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._drawn = _NO_TREE
        self._edits = 0
        self._claimed = 0.0
        self._painter = Painter()
        classic = None if source or settings.pattern == SOUP else classics()[settings.pattern]
        self._own_rule = read_rule(str(source.arrays["rule"]) if source else classic.rule if classic else "Life")
        self.comments = source.comments if source else classic.comments if classic else ""
        rule = self._rule_under(settings)
        if not (source or classic):
            grid = rule.grid
            width, height = settings.soup_shape
            box = grid_box(Grid(min(width, grid.width or width), min(height, grid.height or height)))
            cells = (random_cells(box, settings.density, generator(seed)) if settings.soup else Tiling.empty()).tree()
        else:
            cells = _tree_in(source.arrays) if source else classics()[settings.pattern].pattern().tree()
            check_states(cells, rule)
            if rule.grid.bounded and rule.grid != self._own_rule.grid:
                loose = World(cells, replace(rule, grid=Grid())).tiling()
                box = loose.box()
                cells = loose.shifted(-box.left - box.width // 2, -box.top - box.height // 2).tree()
        self._adopt(cells)

    def _rule_under(self, settings: LifeSettings) -> Rule:
        rule = self._own_rule if settings.rule == OWN_RULE else read_rule(settings.rule)
        wraps = settings.torus and settings.pattern == SOUP and not (self.source or rule.grid.bounded)
        return replace(rule, grid=Grid(*settings.soup_shape, True)) if wraps and settings.soup else rule

    def _adopt(self, cells: Quadtree) -> None:
        settings = self.settings
        self.world = World(cells, self._rule_under(settings), settings.algorithm, settings.memory * 2**20)

    @property
    def stride(self) -> int:
        return 1 << self.settings.stride

    def leap(self, most: int) -> Generator[None, None, int]:
        yield
        return (yield from self.world.advance(most))

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if isinstance(intervention, Adjust) and "rule" in intervention.changes:
            check_fit(self.world.box(), self._rule_under(self.settings.changed(intervention.changes)))
        yield from ()
        return intervention

    def adjusted(self) -> None:
        """Under a rule with fewer states, the cells that are further along in dying are gone."""
        world, rule = self.world, self._rule_under(self.settings)
        if rule == world.rule:
            world.configure(self.settings.algorithm, self.settings.memory * 2**20)
        else:
            cells = world.tree().quadtree()
            self._adopt(replace(cells, leaves=cells.leaves & ~in_states_from(cells.leaves, rule.states)[:, None]))

    def react(self, intervention: Intervention) -> None:
        assert isinstance(intervention, Edit)
        self.world.edit(*intervention.changes(self.world, generator(self.seed, self._edits)))
        self._edits += 1
        if self.steps == 0:
            self._drawn = self.world.tree().quadtree()

    def handiwork(self) -> Handiwork:
        """What was drawn before the first step is what Reset comes back to."""
        if not len(self._drawn.nodes):
            return Handiwork()
        name = self.source.name if self.source else "drawing"
        return Handiwork(_input(name, self._drawn, self.world.rule, self.comments))

    def arrays(self) -> Arrays:
        self.state = LifeState(self.world.tree().quadtree(), self._drawn, float(self.world.population()), self._edits)
        arrays = super().arrays()
        del self.state
        return arrays

    def restore(self, snapshot: Snapshot) -> None:
        assert isinstance(snapshot.settings, LifeSettings)
        self.settings = snapshot.settings
        self.steps = snapshot.steps
        self._edits = int(snapshot.arrays["edits"])
        self._drawn = _tree_in(snapshot.arrays, "drawn.")
        self._claimed = float(snapshot.arrays["population"])
        self._adopt(_tree_in(snapshot.arrays, "cells."))

    def precheck(self, snapshot: Snapshot) -> None:
        """The trees are checked first, because restoring hands them to kernels."""
        assert isinstance(snapshot.settings, LifeSettings)
        cells, drawn = (_tree_in(snapshot.arrays, prefix) for prefix in self.resizable)
        if not cells.is_sound() or not (drawn.is_sound() or drawn.nodes.shape == (0, 5)):
            raise LabError("its pattern is damaged.")
        check_states(cells, self._rule_under(snapshot.settings))
        self._adopt(Tiling.empty().tree())  # the start need not fit the grid of a later rule

    def is_sound(self) -> bool:
        return self._edits >= 0 and self._claimed == float(self.world.population())

    def digest(self) -> str:
        facts = np.asarray(f"{self.world.rule} {self.steps}")
        return digest({"facts": facts, **as_arrays(self.world.tree().quadtree())})

    def metrics(self) -> dict[str, float]:
        return {"population": float(self.world.population())}

    def result(self) -> dict[str, Any]:
        return {"population": self.world.population(), "rule": str(self.world.rule), "box": list(self.world.box())}

    def pattern_text(self, name: str) -> str:
        """In the format that a file's name asks for."""
        world = self.world
        if _format_of(name) == ".rle":
            return format_rle(world.tiling(), world.rule, placed=True, comments=self.comments)
        tree = Tree(world.tiling().shifted(0, -1).tree(), world.rule) if world.rule.grid.bounded else world.tree()
        return format_macrocell(tree.quadtree(), world.rule, self.comments)

    def write(self, output: str, path: Path) -> None:
        if output == "identity-out":
            text = finish(identify(self.world.tiling(), self.world.rule)).describe(self.steps) + "\n"
        else:
            text = self.pattern_text(path.name)
        with replacing(path) as file:
            file.write(gzip.compress(text.encode(), 6) if path.suffix.lower() == ".gz" else text.encode())

    def _probe(self, x: int, y: int) -> Probe | None:
        rule, grid = self.world.rule, grid_box(self.world.rule.grid)
        if not (grid.holds(Box(x, y, 1, 1)) and EVERYWHERE.holds(Box(x, y, 1, 1))):
            return None
        around = [(x + dx, y + dy) for dx, dy in RING]
        if rule.grid.wraps:
            around = [
                (grid.left + (x - grid.left) % grid.width, grid.top + (y - grid.top) % grid.height) for x, y in around
            ]
        ring = sum((self.world.state_at(*place) == 1) << bit for bit, place in enumerate(around))
        state = self.world.state_at(x, y)
        lives = state < 2 and ring in (rule.birth, rule.survival)[state]
        return Probe(x, y, state, ring.bit_count(), 1 if lives else state and (state + 1) % rule.states)

    def frame(self, viewport: LifeViewport) -> LifeFrame:
        world, aim = self.world, self._painter.aim(self.world, viewport)
        camera = aim.camera(viewport)
        image = self._painter.paint(world, self.steps, viewport, camera)
        is_hashed = isinstance(world.holder, Tree) and not world.rule.grid.bounded
        return LifeFrame(
            image=image,
            bounds=Bounds(*map(float, world.box())),
            camera=camera,
            aim=aim,
            box=world.box(),
            rule=world.rule,
            generation=self.steps,
            stride=self.settings.stride,
            population=world.population(),
            is_hashed=is_hashed,
            probe=self._probe(*viewport.probe) if viewport.probe else None,
        )
