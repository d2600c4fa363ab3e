"""Pictures of a world, from single cells out to squares of any size shaded by how full they are."""

import colorsys
import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Image, Ints, Ints2
from lab.core.colours import DARK, LIGHT, Palette
from lab.core.machine.bits import bit_count
from lab.core.machine.kernels import kernel, lean
from lab.engines.life.tree import Tree
from lab.engines.life.world import World
from lab.engines.raster import mix
from lab.engines.squares import blend, rule_lines
from lab.engines.viewport import OPAQUE, Camera, Viewport
from lab.formats.life.cells import LEAF_LEVEL, MAX_LEVEL, SIDE, Box, Tiles
from lab.formats.life.grids import grid_box
from lab.formats.life.rule_files import Table
from lab.formats.life.rules import Rule, TableRule

Shares = Annotated[NDArray[np.float32], "float32", 2]
Ages = Annotated[NDArray[np.uint8], "uint8", 2]

# In points a cell.
LEAST_ZOOM, MOST_ZOOM, _CLOSEST_FIT, _GRID_ZOOM = 2.0**-MAX_LEVEL, 64.0, 16.0, 5.0
OLD_AGE, _MOST_EASINGS = 48, 20
_MARGIN, _EASING, _FARTHEST = 1.18, 0.12, 2**50


@dataclass(frozen=True)
class LifeViewport(Viewport):
    """`zoom` is in points a cell. With no `centre`, the picture follows the pattern and `zoom` is unused."""

    ages: bool = True
    probe: tuple[int, int] | None = None

    @property
    def memory(self) -> int:
        return OLD_AGE * self.ages


class Aim(NamedTuple):
    """The cell in the middle of a picture, and points a cell."""

    x: float
    y: float
    zoom: float

    @classmethod
    def at(cls, box: Box, viewport: Viewport, margin: float = _MARGIN) -> "Aim":
        zoom = min(viewport.width / (box.width + 1), viewport.height / (box.height + 1)) / viewport.density / margin
        return cls((box.left + box.right) / 2, (box.top + box.bottom) / 2, min(zoom, _CLOSEST_FIT)).possible()

    def possible(self) -> "Aim":
        """Far from the origin, floats cannot tell neighbouring cells apart, so the zoom is limited."""
        closest = min(MOST_ZOOM, _FARTHEST / max(abs(self.x), abs(self.y), 1))
        return self._replace(zoom=max(min(self.zoom, closest), LEAST_ZOOM))

    def camera(self, viewport: Viewport) -> Camera:
        scale = self.zoom * viewport.density
        return Camera(self.x - viewport.width / 2 / scale, self.y - viewport.height / 2 / scale, scale)

    def shows(self, box: Box, viewport: Viewport) -> bool:
        camera = self.camera(viewport)
        right, bottom = camera.to_world(viewport.width, viewport.height)
        return camera.left <= box.left and camera.top <= box.top and box.right <= right and box.bottom <= bottom


def whole_grid(rule: Rule) -> Box | None:
    """The rule's grid, if that is small enough to be what a picture should show."""
    return grid_box(rule.grid) if 0 < min(sides := (rule.grid.width, rule.grid.height)) <= max(sides) <= 2**14 else None


@lean
def _lowest_state(tiles: Tiles, tile: int, row: int, columns: int) -> int:
    state = 0
    for plane in range(tiles.shape[1] - 1, -1, -1):
        lower = int(columns & ~np.int64(tiles[tile, plane, row]))
        state, columns = state | (lower == 0) << plane, lower or columns
    return state


@kernel
def _count_cells(tiles: Tiles, places: Ints2, level: int, left: int, top: int, shares: Shares, states: Ages) -> None:
    """Add up how full each square of a level is. At level 0 that is the cell's state.

    If `states` has any rows, it gets the lowest state in each square. That is usually the one that does something.
    """
    side = 1 << min(level, LEAF_LEVEL)
    weight, mask, count = np.float32(0.25 ** min(level, 50)), (1 << side) - 1, SIDE // side
    occupied = np.empty(SIDE, np.int64)
    for tile in range(len(tiles)):
        x = (places[tile, 0] * SIDE >> min(level, 63)) - left
        y = (places[tile, 1] * SIDE >> min(level, 63)) - top
        if x >= shares.shape[1] or y >= shares.shape[0] or x + count <= 0 or y + count <= 0:
            continue
        for row in range(SIDE):
            occupied[row] = tiles[tile, 0, row]
        for plane in range(1, tiles.shape[1]):
            for row in range(SIDE):
                occupied[row] |= tiles[tile, plane, row]
        for down in range(max(-y, 0), min(count, shares.shape[0] - y)):
            first, anything = down * side, 0
            for row in range(first, first + side):
                anything |= occupied[np.uintp(row)]
            for across in range(max(-x, 0), min(count, shares.shape[1] - x) if anything else 0):
                total, columns = 0, mask << across * side
                if level == 0:
                    for plane in range(tiles.shape[1]):
                        total |= (tiles[tile, plane, np.uintp(down)] >> across & 1) << plane
                else:
                    for row in range(first, first + side):
                        total += bit_count(occupied[np.uintp(row)] & columns)
                    for row in range(first, first + side if len(states) else 0):
                        if occupied[row] & columns:
                            state = _lowest_state(tiles, tile, row, occupied[row] & columns)
                            states[y + down, x + across] = min(state, states[y + down, x + across] or state)
                shares[np.uintp(y + down), np.uintp(x + across)] += np.float32(total) * weight


@lean
def _is_lone(shares: Shares, y: int, x: int) -> bool:
    others = -1
    for row in range(max(y - 3, 0), min(y + 4, shares.shape[0])):
        for column in range(max(x - 3, 0), min(x + 4, shares.shape[1])):
            others += shares[np.uintp(row), np.uintp(column)] > 0
        if others > 3:
            return False
    return True


@kernel
def _colour_squares(
    shares: Shares, before: Shares, ages: Ages, elapsed: int, level: int, states: Ages, inks: Ints2, colours: Image
) -> None:
    """A lone square glows, or a far glider would be one dim pixel."""
    paper, total, count = inks[0, 0], 0.0, 0
    for y in range(0, shares.shape[0] if level else 0, 3):
        for x in range(shares.shape[1]):
            total, count = total + shares[y, x], count + (shares[y, x] > 0)
    # Shades are relative to the picture's usual density, which may be a half or a billionth.
    gain = np.float32(80 * count / total if total else 0)
    for y in range(shares.shape[0]):
        # In a soup no branch on a square could be predicted, so these loops have none.
        for x in range(shares.shape[1]):
            is_same = (shares[y, x] != 0) & (shares[y, x] == before[y, x])
            ages[y, x] = min(ages[y, x] + elapsed, OLD_AGE) * is_same
        if level == 0:
            for x in range(shares.shape[1]):
                is_aging = (shares[y, x] == 1) & (len(states) == 0)
                colours[y, x] = inks[np.uintp(is_aging), np.uintp(ages[y, x] if is_aging else np.uint8(shares[y, x]))]
            continue
        for x in range(shares.shape[1]):
            strength = int(np.int32(min(np.float32(105) + gain * shares[y, x], np.float32(256))))
            colours[y, x] = mix(paper, inks[1, ages[y, x]], strength * (shares[y, x] != 0))
        for x in range(shares.shape[1] if len(states) else 0):
            if states[y, x]:
                colours[y, x] = inks[0, states[y, x]]
    for y in range(1, shares.shape[0] - 1 if level > 2 else 0):
        for x in range(1, shares.shape[1] - 1):
            if shares[y, x] and _is_lone(shares, y, x):
                ink = inks[1, ages[y, x]]
                for row in range(y - 1, y + 2):
                    for column in range(x - 1, x + 2):
                        if not shares[row, column]:
                            colours[row, column] = mix(paper, ink, 150 if row == y or column == x else 70)
                colours[y, x] = ink


@kernel
def _spread_squares(colours: Image, rows: Ints, columns: Ints, image: Image) -> None:
    for y in range(image.shape[0]):
        if y and rows[y] == rows[y - 1]:
            for x in range(image.shape[1]):
                image[y, x] = image[y - 1, x]
        else:
            for x in range(image.shape[1]):
                image[y, x] = colours[np.uintp(rows[y]), np.uintp(columns[x])]


def _is_light(ink: int) -> bool:
    return sum(ink.to_bytes(3)) > 384


def _table_inks(palette: Palette, table: Table) -> Ints2:
    """A file's colours are made for a dark ground, unless it gives its own. From very far, all cells look alike."""
    hues = (
        colorsys.hsv_to_rgb((0.12 + 0.382 * state) % 1, 0.65, 0.95 if palette.dark else 0.75) for state in range(255)
    )
    paper = table.colours.get(0, DARK.field if table.colours else palette.field)
    usual = [paper, *(int.from_bytes(bytes(round(255 * part) for part in hue)) for hue in hues)]
    far = LIGHT.text if _is_light(paper) else DARK.text
    return np.array([[OPAQUE | table.colours.get(state, ink) for state, ink in enumerate(usual)], [OPAQUE | far] * 256])


@lru_cache(maxsize=32)
def inks(palette: Palette, rule: Rule, by_age: bool) -> Ints2:
    """A row for states and a row for ages."""
    if isinstance(rule, TableRule) and rule.table:
        return _table_inks(palette, rule.table)
    ageing = (
        [palette.olive, palette.accent, palette.blue] if palette.dark else [palette.orange, palette.green, palette.blue]
    )
    by_ages = blend(ageing if by_age else [palette.text] * 2, np.log1p(np.arange(256)) / np.log1p(OLD_AGE))
    dying = blend([palette.violet, palette.field], np.arange(254) / max(rule.states - 2, 1) * 0.9)
    return np.array([[OPAQUE | palette.field, by_ages[0], *dying], by_ages])


class _Sight(NamedTuple):
    """What was painted last, from which ages carry on."""

    level: int
    box: Box
    generation: int
    shares: Shares
    ages: Ages


class Painter:
    """It remembers what it has seen: a square's age is how long that has stayed the same while on show."""

    def __init__(self) -> None:
        self._sight: _Sight | None = None
        self._aim: Aim | None = None
        self._target: Aim | None = None

    def _follow(self, box: Box, viewport: Viewport) -> Aim:
        """The target moves only when it must. The picture glides after it, but never loses sight of a cell."""
        snug, target = Aim.at(box, viewport), self._target
        if target is None or not target.shows(box, viewport) or target.zoom < 0.6 * snug.zoom:
            self._target = target = Aim.at(box, viewport, 1.35) if target else snug
        aim = self._aim if self._aim and viewport.moving and 0.5 < self._aim.zoom / target.zoom < 1.6 else target
        for _ in range(_MOST_EASINGS):
            self._aim = aim = Aim(*(now + _EASING * (wanted - now) for now, wanted in zip(aim, target, strict=True)))
            if aim.shows(box, viewport):
                return aim
        self._aim = target  # it has flown too far to glide after
        return target

    def aim(self, world: World, viewport: LifeViewport) -> Aim:
        if viewport.centre:
            self._aim = self._target = Aim(*viewport.centre, viewport.zoom).possible()
            return self._aim
        if home := whole_grid(world.rule):
            whole = Aim.at(home, viewport, 1.02)
            covering = max(viewport.width / home.width, viewport.height / home.height) / viewport.density
            return whole._replace(zoom=covering).possible() if viewport.fills else whole
        return self._follow(world.box(), viewport)

    @staticmethod
    def _shares(world: World, level: int, box: Box, states: Ages) -> Shares:
        shares, holder = np.zeros((box.height, box.width), np.float32), world.holder
        if not isinstance(holder, Tree) or level < LEAF_LEVEL:
            cells = holder.tiling(Box(*(n << level for n in box))) if isinstance(holder, Tree) else holder.view()
            _count_cells(cells.tiles, cells.places, level, box.left, box.top, shares, states)
        else:
            places, densities = holder.densities(level, box)
            x, y = (places - (box.left, box.top)).astype(np.int64).T
            shares[y.clip(0, box.height - 1), x.clip(0, box.width - 1)] = np.maximum(densities, 1e-30)
        return shares

    def _recall(self, level: int, box: Box, shares: Shares) -> tuple[Shares, Ages]:
        """The last sight's shares and ages, moved to these squares."""
        sight = self._sight
        if sight is None or abs(level - sight.level) > 8:
            return shares, np.zeros(shares.shape, np.uint8)
        if (level, box) == (sight.level, sight.box):
            return sight.shares, sight.ages

        def old(start: int, count: int, old_start: int, old_count: int) -> Ints:
            ratio = 2.0 ** (level - sight.level)
            return (np.arange(0.5, count) * ratio + (start * ratio - old_start)).clip(0, old_count - 1).astype(np.int64)

        rows, columns = old(box.top, box.height, *sight.box[1::2]), old(box.left, box.width, *sight.box[::2])
        ages = sight.ages.take(rows, axis=0).take(columns, axis=1)
        return sight.shares.take(rows, axis=0).take(columns, axis=1) if level == sight.level else shares, ages

    def paint(self, world: World, generation: int, viewport: LifeViewport, camera: Camera) -> Image:
        palette, level = viewport.palette, max(0, math.ceil(-math.log2(camera.scale) - 1e-9))
        left, top, step = camera.left / 2**level, camera.top / 2**level, 1 / (camera.scale * 2**level)
        if max(abs(left), abs(top)) > 4 * _FARTHEST:
            return viewport.blank(palette.field)
        columns, rows = (
            (start % 1 + np.arange(0.5, count) * step).astype(np.int64)
            for start, count in ((left, viewport.width), (top, viewport.height))
        )
        box = Box(math.floor(left), math.floor(top), int(columns[-1]) + 1, int(rows[-1]) + 1)
        states = np.zeros((box.height * isinstance(world.rule, TableRule), box.width), np.uint8)
        shares = self._shares(world, level, box, states)
        before, ages = self._recall(level, box, shares)
        last = self._sight
        elapsed = min(abs(generation - last.generation), OLD_AGE) if last and last.level == level else 0
        colours, image = np.empty(shares.shape, np.uint32), np.empty((viewport.height, viewport.width), np.uint32)
        colouring = inks(palette, world.rule, viewport.ages)
        _colour_squares(shares, before, ages, elapsed, level, states, colouring, colours)
        self._sight = _Sight(level, box, generation, shares, ages)
        _spread_squares(colours, rows, columns, image)
        if camera.scale >= _GRID_ZOOM * viewport.density:
            paper = int(colouring[0, 0]) & 0xFFFFFF
            ground = palette if paper == palette.field else replace(LIGHT if _is_light(paper) else DARK, field=paper)
            rule_lines(image, rows + box.top, columns + box.left, ground)
        if world.rule.grid.bounded:
            grid = grid_box(world.rule.grid)
            for pixels, squares, low, high in (
                (image, rows + box.top, grid.top, grid.bottom),
                (image.T, columns + box.left, grid.left, grid.right),
            ):
                pixels[: squares.searchsorted(low >> level)] = OPAQUE | palette.window
                pixels[squares.searchsorted((high - 1) >> level, "right") :] = OPAQUE | palette.window
        return image
