"""Painting a model's layers at the screen's resolution."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.colours import DARK
from lab.core.machine.kernels import kernel
from lab.engines.raster import draw_stroke
from lab.engines.viewport import Bounds, Camera, Scene, Viewport
from lab.usercode.layers import Grid, Layer, Marks

# Points keep their proportions, unless they then fill less than this share of a square.
_THINNEST = 1 / 5
_STRETCHED_ASPECT, _MOST_SAMPLES = 1.6, 3


class Plane(NamedTuple):
    """The model's x and y are the world's, each divided by a factor. Over a grid, `columns` and `rows` are its size."""

    bounds: Bounds
    across: float = 1.0
    down: float = 1.0
    columns: int = 0
    rows: int = 0

    def place(self, x: float, y: float) -> tuple[float, float] | None:
        """Of a point of the world, as the model's `click` takes it."""
        if not self.columns:
            return x / self.across, y / self.down
        return (math.floor(x), math.floor(y)) if 0 <= x < self.columns and 0 <= y < self.rows else None


@dataclass(frozen=True)
class Drawing(Scene):
    plane: Plane
    key: dict[str, int]


def _steady_span(values: Floats) -> tuple[float, float]:
    """Rounded outwards, so that the view does not tremble with every step."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if high - low <= 1e-12 * abs(low) or high - low < 1e-100:
        return low - max(1.0, abs(low)), low + max(1.0, abs(low))
    unit = 2.0 ** math.floor(math.log2((high - low) / 4))
    return math.floor(low / unit) * unit, math.ceil(high / unit) * unit


def plane_of(layers: list[Layer]) -> Plane:
    if shapes := [layer.pixels.shape for layer in layers if isinstance(layer, Grid)]:
        rows, columns = np.max(shapes, axis=0).tolist()
        return Plane(Bounds(0, 0, columns, rows), columns=columns, rows=rows)
    marks = [layer for layer in layers if isinstance(layer, Marks)]
    if regions := [layer.region for layer in marks if layer.region is not None]:
        left, right, bottom, top = regions[0].tolist()
    else:
        places = np.vstack([np.empty((0, 2)), *(ends for layer in marks for ends in (layer.starts, layer.ends))])
        (left, right), (bottom, top) = (_steady_span(axis[abs(axis) < 1e100]) for axis in places.T.copy())
    width, height = right - left, top - bottom
    across = 1 / width
    down = across if _THINNEST <= width / height <= 1 / _THINNEST else 1 / height / _STRETCHED_ASPECT
    return Plane(Bounds(left * across, -top * down, 1, height * down), across, -down)


@kernel
def _draw_cells(image: Image, cells: Image, rows: Ints, columns: Ints, samples: int) -> None:
    """Each pixel is the mean of `samples` squared cells. A row or column of -1 is outside, and a cell of 0 is clear."""
    for y in range(image.shape[0]):
        for x in range(image.shape[1] if rows[y * samples] >= 0 else 0):
            below = image[y, x]
            if samples == 1:
                cell = cells[rows[y], columns[x]] if columns[x] >= 0 else below
                image[y, x] = cell if cell else below
                continue
            red = green = blue = 0
            for row in rows[y * samples : (y + 1) * samples]:
                for column in columns[x * samples : (x + 1) * samples]:
                    cell = cells[row, column] if min(row, column) >= 0 else below
                    shown = int(np.int64(cell if cell else below))
                    red += shown >> 16 & 255
                    green += shown >> 8 & 255
                    blue += shown & 255
            count = samples * samples
            image[y, x] = 0xFF000000 | red // count << 16 | green // count << 8 | blue // count


def _paint_grid(image: Image, grid: Grid, camera: Camera) -> None:
    samples = min(math.ceil(1 / camera.scale), _MOST_SAMPLES)

    def cells_along(first: float, pixels: int, count: int) -> Ints:
        places = np.floor(first + (np.arange(pixels * samples) + 0.5) / samples / camera.scale)
        return np.where((places >= 0) & (places < count), places, -1).astype(np.int64)

    rows, columns = map(cells_along, (camera.top, camera.left), image.shape, grid.pixels.shape)
    _draw_cells(image, grid.pixels, rows, columns, samples)


@kernel
def _draw_marks(image: Image, starts: Floats2, ends: Floats2, widths: Floats, colours: Ints, opacity: float) -> None:
    for mark in range(len(starts)):
        x, y, to_x, to_y = starts[mark, 0], starts[mark, 1], ends[mark, 0], ends[mark, 1]
        # NaN fails this test too.
        if colours[mark] and widths[mark] and abs(x) + abs(y) + abs(to_x) + abs(to_y) < 1e12:
            draw_stroke(image, x, y, to_x, to_y, widths[mark], colours[mark], opacity)


def _paint_marks(image: Image, marks: Marks, plane: Plane, camera: Camera, thickness: float) -> None:
    def on_screen(places: Floats2) -> Floats2:
        middle = 0.5 if plane.columns and marks.are_cells else 0.0
        return camera.to_image((places + middle) * (plane.across, plane.down))

    with np.errstate(all="ignore"):
        starts = on_screen(marks.starts)
        ends = starts if marks.ends is marks.starts else on_screen(marks.ends)
    widths = np.nan_to_num(marks.widths * thickness).clip(0, 4000)
    _draw_marks(image, starts, ends, widths, marks.pixels.astype(np.int64), marks.opacity)


def _with_rim(bounds: Bounds, layers: list[Layer], viewport: Viewport, thickness: float) -> Bounds:
    """Widened so that a dot on their edge is whole."""
    widest = max((np.nan_to_num(each.widths).max(initial=0) for each in layers if isinstance(each, Marks)), default=0)
    # Rounded up, so that the view does not tremble as dots grow and shrink.
    radius = 2 ** np.ceil(np.log2(max(widest, 8))) * thickness / 2
    rim = min(float(radius) + 2, viewport.width / 8, viewport.height / 8)
    margin = rim / min((viewport.width - 2 * rim) / bounds.width, (viewport.height - 2 * rim) / bounds.height)
    return Bounds(bounds.left - margin, bounds.top - margin, bounds.width + 2 * margin, bounds.height + 2 * margin)


def paint(layers: list[Layer], viewport: Viewport) -> Drawing:
    plane = plane_of(layers)
    # Marks are thinner in a small pane, and grow a little as the user zooms in.
    thickness = min(viewport.density, min(viewport.width, viewport.height) / 450)
    bounds = plane.bounds if plane.columns else _with_rim(plane.bounds, layers, viewport, thickness)
    thickness *= min(viewport.zoom**0.5, 4)
    camera = viewport.camera(bounds)
    # The user has chosen their colours against one ground, so it does not change with the theme.
    image = viewport.blank(DARK.field if layers else viewport.palette.field)
    for layer in layers:
        if isinstance(layer, Grid):
            _paint_grid(image, layer, camera)
        elif isinstance(layer, Marks):
            _paint_marks(image, layer, plane, camera, thickness)
    key = {name: pixel & 0xFFFFFF for layer in layers for name, pixel in layer.key.items()}
    return Drawing(image, bounds, camera, plane, key)
