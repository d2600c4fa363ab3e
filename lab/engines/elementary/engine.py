import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab.core.arrays import Bytes, Ints, Ints2
from lab.core.colours import Palette
from lab.core.streams import generator
from lab.engines.contract import Engine
from lab.engines.elementary.rows import advance, grown, packed, shade, unpacked
from lab.engines.elementary.settings import ElementarySettings
from lab.engines.inputs import Input
from lab.engines.protocols import Leaping
from lab.engines.squares import blend, rule_lines
from lab.engines.viewport import Bounds, Camera, Scene, Viewport

_WORDS_IN_A_SLICE, _GRID_ZOOM = 2**24, 7


@dataclass
class ElementaryState:
    """`row` is the latest generation, a byte a cell. `history` is a ring of packed rows, and `flipped` the same for
    the run with one cell flipped, if there is one."""

    row: Bytes
    history: Ints2
    flipped: Ints2
    population: float


@dataclass(frozen=True)
class ElementaryViewport(Viewport):
    """`probe` is a row of the picture and a column."""

    probe: tuple[int, int] | None = None

    def camera(self, bounds: Bounds) -> Camera:
        """Unzoomed, a cell is a whole number of pixels, or the picture would shimmer with uneven ones."""
        left, top, scale = super().camera(bounds)
        if self.zoom > 1 or self.centre or scale < 2:
            return Camera(left, top, scale)
        scale = math.floor(scale)
        left, top = (
            (cells * scale - pixels) // 2 / scale
            for cells, pixels in zip(bounds[2:], (self.width, self.height), strict=True)
        )
        return Camera(left, top, scale)


@dataclass(frozen=True)
class Probe:
    """`parents` go from left to right, and are missing for the picture's top row."""

    row: int
    column: int
    value: int
    parents: tuple[int, ...]


@dataclass(frozen=True)
class ElementaryFrame(Scene):
    """`top` is the generation in the picture's first row."""

    settings: ElementarySettings
    first: Bytes
    top: int
    generation: int
    probe: Probe | None


def first_row(settings: ElementarySettings, seed: int) -> Bytes:
    if settings.start == "random":
        return (generator(seed).random(settings.width) < settings.density).astype(np.uint8)
    digits, row = {"one": "1", "none": "", "drawn": settings.row}[settings.start], np.zeros(settings.width, np.uint8)
    left = settings.width // 2 - len(digits) // 2
    row[left : left + len(digits)] = np.frombuffer(digits.encode(), np.uint8) - ord("0")
    return row


def ink_of_ones(palette: Palette) -> int:
    """Black on white, as in the book. White on black would dazzle."""
    return palette.blue if palette.dark else palette.text


def flipped_column(settings: ElementarySettings) -> int:
    return (settings.width // 2 + settings.flip_at) % settings.width


class Elementary(Leaping, Engine[ElementarySettings, ElementaryViewport]):
    """A row of bits, each set by the three above it. A step is a row."""

    name = "elementary"
    settings_type = ElementarySettings
    viewport_type = ElementaryViewport

    def __init__(self, settings: ElementarySettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        first = first_row(settings, seed)
        self._starts = (
            [first, first ^ (np.arange(settings.width) == flipped_column(settings))] if settings.flip else [first]
        )
        rings = [np.zeros((settings.rows * used, len(packed(first))), np.int64) for used in (1, settings.flip)]
        for ring, start in zip(rings, self._starts, strict=False):
            ring[0] = packed(start)
        self.state: ElementaryState = ElementaryState(first.copy(), rings[0], rings[1], float(first.sum()))

    def _rings(self) -> list[Ints2]:
        return [self.state.history, self.state.flipped][: len(self._starts)]

    def is_sound(self) -> bool:
        state, width = self.state, self.settings.width
        outside, latest = ~packed(np.ones(width, np.uint8)), state.history[self.steps % self.settings.rows]
        is_latest = np.array_equal(state.row, unpacked(latest, width)) and state.population == state.row.sum()
        return bool(is_latest) and not any((ring & outside).any() for ring in self._rings())

    def leap(self, most: int) -> Generator[None, None, int]:
        yield
        settings, state = self.settings, self.state
        count, at = min(most, _WORDS_IN_A_SLICE // (state.history.shape[1] + 32)), self.steps % settings.rows
        for ring in self._rings():
            advance(ring, at, count, settings.rule, settings.width, settings.edges == "wrap")
        latest = state.history[(at + count) % settings.rows]
        state.row = unpacked(latest, settings.width)
        state.population = _ones(latest)
        return count

    def metrics(self) -> dict[str, float]:
        state, at = self.state, self.steps % self.settings.rows
        if not self.settings.flip:
            return {"population": state.population}
        unlike = state.history[at] ^ state.flipped[at]
        columns = np.flatnonzero(unpacked(unlike, self.settings.width))
        spread = float(columns[-1] - columns[0] + 1) if len(columns) else 0.0
        if len(columns) > 1 and self.settings.edges == "wrap":  # the shortest stretch may run round the edge
            spread = min(spread, float(self.settings.width - np.diff(columns).max() + 1))
        return {"population": state.population, "difference": float(len(columns)), "spread": spread}

    def result(self) -> dict[str, int]:
        return {name: int(value) for name, value in self.metrics().items()}

    @cached_property
    def _still_pictures(self) -> list[Ints2]:
        settings = self.settings
        return [grown(start, settings.rows, settings.rule, wraps=settings.edges == "wrap") for start in self._starts]

    def _probe(self, cells: Ints2, top: int, row: int, column: int) -> Probe | None:
        settings = self.settings
        is_drawn = not settings.endless or top + row <= self.steps
        if not (0 <= row < settings.rows and 0 <= column < settings.width and is_drawn):
            return None
        above = np.pad(unpacked(cells[row - 1], settings.width), 1, "wrap" if settings.edges == "wrap" else "constant")
        parents = tuple(above[column : column + 3].tolist()) if row else ()
        return Probe(row, column, int(unpacked(cells[row], settings.width)[column]), parents)

    def frame(self, viewport: ElementaryViewport) -> ElementaryFrame:
        settings, palette = self.settings, viewport.palette
        top = max(self.steps - settings.rows + 1, 0) if settings.endless else 0
        rings = [np.roll(ring, -(top % settings.rows), axis=0) for ring in self._rings()] if settings.endless else None
        cells, *other = rings or self._still_pictures
        bounds = Bounds(0, 0, settings.width, settings.rows)
        camera, image = viewport.camera(bounds), viewport.blank(palette.window)
        tops, lefts = (
            np.floor(start + np.arange(0.5, pixels + 1) / camera.scale).astype(np.int64)
            for start, pixels in ((camera.top, viewport.height), (camera.left, viewport.width))
        )
        faded = int(blend([palette.field, palette.red], np.array([0.55]))[0])
        inks = np.array([palette.field, palette.line if other else ink_of_ones(palette), palette.red, faded])
        down, across = _inside(tops, settings.rows), _inside(lefts, settings.width)
        tops, lefts = (
            tops[down.start : down.stop + 1].clip(0, settings.rows),
            lefts[across.start : across.stop + 1].clip(0, settings.width),
        )
        picture = np.empty(image[down, across].shape, np.uint32)
        shade(cells, cells ^ other[0] if other else cells[:0], tops, lefts, inks, picture)
        if camera.scale >= _GRID_ZOOM * viewport.density:
            rule_lines(picture, tops[:-1], lefts[:-1], palette, strong=False)
        image[down, across] = picture
        probe = self._probe(cells, top, *viewport.probe) if viewport.probe else None
        return ElementaryFrame(image, bounds, camera, settings, self._starts[0].copy(), top, self.steps, probe)


def _ones(row: Ints) -> float:
    return float(np.bitwise_count(row.view(np.uint64)).sum())


def _inside(edges: Ints, count: int) -> slice:
    """The pixels that show any of so many cells, given the cell at each one's edge."""
    start = int(edges[:-1].searchsorted(0))
    start -= int(start > 0 and edges[start] > 0)
    return slice(start, max(int(edges[:-1].searchsorted(count)), start))
