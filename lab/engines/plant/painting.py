"""Drawing a plant: handsomely, in the book's flat colours, or as a map of what flows through it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.machine.kernels import kernel
from lab.core.streams import generator
from lab.engines.plant.world import CELLS, COLUMNS, HORIZON, ROWS, SEED_COLUMN, WIDE, World, boulders, ground, inside
from lab.engines.raster import blend, clipped, draw_strokes, mix
from lab.engines.viewport import OPAQUE, Camera, Viewport

# Each map's title, row of the box, and colour at full strength.
MAPS = {
    "sun": ("Sunlight", 3, 0xFFE066),
    "water": ("Water", 4, 0x56B4E9),
    "energy": ("Energy", 1, 0xFF9A3C),
    "food": ("Nourishment", 2, 0xE58CBE),
}
MAP_ZERO = 0x10141C
_SKIES = {True: (0x16263F, 0x587C9C), False: (0x8EC8F0, 0xEDF6EE)}
_SOILS = {True: (0x3E2C20, 0x1B1411), False: (0x7A5638, 0x3F2C1E)}
_SEED_ROOT = (HORIZON + 2) * WIDE + SEED_COLUMN + 2
# Each cell's own quirks, so that a plant keeps its look as it grows.
_QUIRKS = generator(1).uniform(-1, 1, (CELLS, 5))


@dataclass(frozen=True)
class BoxViewport(Viewport):
    """`flat` asks for the book's colours."""

    flat: bool = False


@kernel
def _draw_cells(image: Image, colours: Image, camera: Camera, share: int) -> None:
    columns = np.empty(image.shape[1], np.uintp)
    for x in range(len(columns)):
        columns[x] = min(max(int(camera.left + (x + 0.5) / camera.scale), 0), COLUMNS - 1)
    for y in range(len(image)):
        row = colours[min(max(int(camera.top + (y + 0.5) / camera.scale), 0), ROWS - 1)]
        for x in range(len(columns)):
            image[y, x] = mix(int(np.int64(image[y, x])), int(np.int64(row[columns[x]])), share)


@kernel
def _draw_ovals(image: Image, ovals: Floats2, colours: Ints, taper: float) -> None:
    """An oval is x, y, half its length, half its width and its angle. With a `taper` of 1 it has a leaf's two tips."""
    for index in range(len(ovals)):
        x, y, length, width = ovals[index, 0] - 0.5, ovals[index, 1] - 0.5, ovals[index, 2], ovals[index, 3]
        cos, sin = math.cos(ovals[index, 4]), math.sin(ovals[index, 4])
        wide, tall = math.hypot(length * cos, width * sin) + 0.5, math.hypot(length * sin, width * cos) + 0.5
        for row in clipped(y - tall, y + tall, 0, image.shape[0]):
            for column in clipped(x - wide, x + wide, 0, image.shape[1]):
                along, across = (column - x) * cos + (row - y) * sin, (row - y) * cos - (column - x) * sin
                room = 1 - (along / length) ** 2
                if room > 0:
                    cover = min(width * (room if taper else math.sqrt(room)) - abs(across) + 0.5, 1.0)
                    if cover > 0:  # one half is a little darker, as if folded along a rib
                        colour = colours[index] if across * cos * taper <= 0 else mix(colours[index], 0, 26)
                        blend(image, row, column, colour, cover)


@kernel
def _trace_branches(energy: Floats, parents: Ints, loads: Floats) -> None:
    """Joins each cell to the seed by a shortest path. A cell's load is the number of cells beyond it."""
    queue, count, taken = np.empty(CELLS, np.int64), 1, 0
    queue[0] = parents[_SEED_ROOT] = _SEED_ROOT
    while taken < count:
        for step in (-WIDE, WIDE, -WIDE - 1, -WIDE + 1, WIDE - 1, WIDE + 1, -1, 1):
            near = queue[taken] + step
            if energy[near] > 0 and parents[near] < 0:
                parents[near], queue[count], count = queue[taken], near, count + 1
        taken += 1
    for at in queue[:count][::-1]:
        loads[at] += 1
        loads[parents[at]] += loads[at] * (parents[at] != _SEED_ROOT)


def _between(low: int | Ints, high: int | Ints, share: Floats) -> Ints:
    parts = ((low >> shift & 255) * (1 - share) + (high >> shift & 255) * share for shift in (16, 8, 0))
    red, green, blue = (np.rint(part).astype(np.int64) for part in parts)
    colours: Ints = red << 16 | green << 8 | blue
    return colours


@lru_cache(maxsize=16)
def _backdrop(world: World, dark: bool) -> Image:
    row, supplies = np.indices((ROWS, COLUMNS))[0], ground(world)
    sky = _between(*_SKIES[dark], (np.minimum(row, HORIZON) / HORIZON) ** 1.6)
    sky = _between(sky, 0x14202E, 0.45 * (1 - np.minimum(inside(supplies.sun)[0], 1)) + 0 * row)
    depth = np.clip((row - HORIZON) / (ROWS - HORIZON) + 0.05 * inside(_QUIRKS[:, 0].copy()), 0, 1)
    soil = _between(_between(*_SOILS[dark], depth), 0xA88B62, 0.4 * (1 - min(world.water, 1)) + 0 * depth)
    return np.where(row < HORIZON, sky, soil).astype(np.uint32)


def flat_colours(box: Floats2, world: World) -> Image:
    """The book's."""
    leaf, energy = inside(box[:2])
    shade, is_soil = np.floor(212 * leaf), np.arange(ROWS)[:, None] >= HORIZON
    red, green, blue = (
        part.astype(np.int64) for part in (165 - shade * (165 / 213), 42 + shade, 42 - shade * (42 / 213))
    )
    is_rock = ground(world).free[1:-1, None] >> np.arange(1, COLUMNS + 1) & 1 == 0
    empty = np.where(is_rock, 0x303030, np.where(is_soil, 0x606060, 0x87CEFA))
    return np.where(energy > 0, np.where(is_soil, 0xFFFFFF, red << 16 | green << 8 | blue), empty).astype(np.uint32)


def _draw_plant(image: Image, box: Floats2, world: World, camera: Camera) -> None:
    parents, loads, scale = np.full(CELLS, -1), np.zeros(CELLS), camera.scale
    _trace_branches(box[1], parents, loads)
    cells = np.flatnonzero(box[1])
    joined = np.where(parents[cells] < 0, cells, parents[cells])

    def places(at: Ints) -> Floats2:
        sway = 0.3 * _QUIRKS[at, :2] / (1 + loads[at, None] / 30)
        return camera.to_image(np.column_stack([at % WIDE, at // WIDE]) - 1.5 + sway)

    starts, ends, is_root = places(cells), places(joined), cells >= (HORIZON + 2) * WIDE
    leaf, girth = box[0, cells], np.sqrt(loads[cells])
    shoots = np.minimum(0.26 + 0.2 * (1 - leaf) + 0.085 * girth, 2.6 if world.physics == "living" else 1.1) * scale
    roots = np.minimum(0.13 + 0.06 * girth, 1.1) * scale
    draw_strokes(image, starts[is_root], ends[is_root], 0xE6D3AC, roots[is_root], 0.92)
    draw_strokes(image, starts[~is_root], ends[~is_root], 0x573520, shoots[~is_root])
    lit = ~is_root & (shoots > 1.8)
    glint = shoots[lit, None] * (-0.16, -0.08)
    draw_strokes(image, starts[lit] + glint, ends[lit] + glint, 0x94643A, 0.42 * shoots[lit])
    leafy = np.flatnonzero(leaf > 0.15)
    leafy = leafy[np.argsort(_QUIRKS[cells[leafy], 2])]
    quirks, leaf = _QUIRKS[cells[leafy]], leaf[leafy]
    length = scale * (0.5 + 0.85 * leaf) * (1 + 0.15 * quirks[:, 3])
    brightness = 0.3 + 0.25 * quirks[:, 2] + 0.45 * np.sqrt(np.minimum(box[3, cells[leafy]], 1))
    colours = _between(0xA8862F, _between(0x14602F, 0x8FDC55, brightness), np.minimum(1.25 * leaf, 1))
    _draw_ovals(image, np.column_stack([starts[leafy], length, 0.5 * length, 1.5 * quirks[:, 4]]), colours, 1.0)


def paint_box(image: Image, box: Floats2, world: World, camera: Camera, *, flat: bool, dark: bool) -> None:
    """Fills the image, which shows all or a part of the box."""
    _draw_cells(image, flat_colours(box, world) if flat else _backdrop(world, dark), camera, 256)
    if not flat:
        rocks = boulders(world.rocks)
        ovals = np.column_stack([camera.to_image(rocks[:, :2]), rocks[:, 2:] * camera.scale, np.zeros(len(rocks))])
        _draw_ovals(image, ovals, _between(0x4A4D54, 0x5E6168, np.modf(rocks[:, 0])[0]), 0.0)
        ovals[:, :2] -= 0.12 * ovals[:, 2:4]
        ovals[:, 2:4] *= 0.8
        _draw_ovals(image, ovals, _between(0x6A6E76, 0x868A90, np.modf(rocks[:, 0])[0]), 0.0)
        turf = camera.to_image(np.array([[-1.0, HORIZON], [COLUMNS + 1, HORIZON]]))
        draw_strokes(image, turf[:1], turf[1:], 0x2B2017, 0.35 * camera.scale)
        _draw_plant(image, box, world, camera)


def paint_map(image: Image, box: Floats2, name: str, camera: Camera, opacity: float = 1.0) -> None:
    """Brightness goes by the square root, because each leaf or root lets only a tenth through."""
    _, grid, colour = MAPS[name]
    colours = _between(MAP_ZERO, colour, np.sqrt(np.minimum(inside(box[grid]), 1)))
    if name in ("sun", "water") and opacity == 1:
        colours = _between(colours, 0x3E8E5A, np.where(inside(box[1]) > 0, 0.4, 0.0))
    _draw_cells(image, colours.astype(np.uint32), camera, round(256 * opacity))


def picture(box: Floats2, world: World, width: int, *, flat: bool, dark: bool) -> Image:
    """The whole box, twice as high as wide."""
    image = np.full((2 * width, width), OPAQUE, np.uint32)
    if width:
        paint_box(image, box, world, Camera(0.0, 0.0, width / COLUMNS), flat=flat, dark=dark)
    return image
