"""A mosaic of tiles. A gene is the number of the tile in one cell."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from lab.core.arrays import Bytes3, Bytes4, Floats, Image, Indices, Indices2, Ints2
from lab.core.machine.kernels import kernel
from lab.core.state import within
from lab.core.streams import below, derive, generator
from lab.core.threads import finish, sliced, spread
from lab.engines.art.medium import Medium
from lab.engines.art.settings import MosaicSettings, breeding
from lab.engines.panels import Painter
from lab.engines.viewport import Camera
from lab.formats.photos import TILE, as_words, scaled
from lab.search.generations import generation
from lab.search.splicing import splice

_BLOCK = 256


@dataclass
class TileState:
    members: Indices2
    scores: Floats
    score: float
    evaluations: int


def _resized(tiles: Bytes4, side: int) -> Bytes4:
    """As one tall strip. A box filter does not reach from one tile into the next."""
    strip = PIL.Image.fromarray(tiles.reshape(-1, tiles.shape[2], 3))
    return np.asarray(strip.resize((side, side * len(tiles)), PIL.Image.Resampling.BOX)).reshape(-1, side, side, 3)


def cost_table(cells: NDArray[np.uint8], tiles: NDArray[np.uint8]) -> Indices2:
    """The summed squared difference of each cell from each tile. Both are a row of bytes each."""
    # Sums of whole numbers this small are exact in floats, in whatever order the library adds them.
    theirs, costs = tiles.astype(float), np.empty((len(cells), len(tiles)), np.int32)
    squares = np.einsum("ij,ij->i", theirs, theirs)
    for start in range(0, len(cells), _BLOCK):
        ours = cells[start : start + _BLOCK].astype(float)
        costs[start : start + _BLOCK] = (ours**2).sum(axis=1)[:, None] + squares - 2 * (ours @ theirs.T)
    return costs


@kernel
def _total(start: int, stop: int, members: Indices2, costs: Indices2, totals: Floats) -> None:
    for member in range(start, stop):
        total = 0
        for cell in range(len(costs)):
            total += costs[cell, np.uintp(members[member, cell])]
        totals[member] = total


@kernel
def _vary(
    start: int, stop: int, members: Indices2, births: Ints2, costs: Indices2, guided: bool, key: int, children: Indices2
) -> None:
    """The book's splice of a third, or one new tile. If `guided`, every cell takes the better of two: its parents'
    tiles or, in a mutant, its own and a random one."""
    cells, tiles = costs.shape
    for row in range(start, stop):
        child = children[row]
        parent = members[births[row, 1]]
        own = derive(key, row - births[row, 0])
        is_mutant = births[row, 2] < 0
        mate = parent if is_mutant else members[births[row, 2]]
        if guided:
            for cell in range(cells):
                tile = parent[cell]
                rival = below(own, cell, tiles) if is_mutant else mate[cell]
                child[cell] = rival if costs[cell, np.uintp(rival)] < costs[cell, np.uintp(tile)] else tile
            continue
        cut = max(1, cells // 3)
        first = below(own, -1, cells - cut + 1)
        splice(parent, mate, first, first + cut - 1, child)
        if is_mutant:
            child[below(own, -2, cells)] = below(own, -3, tiles)


@kernel
def _draw(image: Image, genes: Indices, columns: int, strip: Image, camera: Camera) -> None:
    """`strip` has the tiles one below the other. The camera counts in their pixels."""
    side, rows = strip.shape[1], len(genes) // columns
    across = np.empty((image.shape[1], 2), np.uintp)
    for x in range(len(across)):
        at = min(max(int(camera.left + (x + 0.5) / camera.scale), 0), columns * side - 1)
        across[x, 0], across[x, 1] = divmod(at, side)
    for y in range(len(image)):
        row, within_tile = divmod(min(max(int(camera.top + (y + 0.5) / camera.scale), 0), rows * side - 1), side)
        line = genes[row * columns :]
        for x in range(len(across)):
            image[y, x] = strip[line[across[x, 0]] * side + within_tile, across[x, 1]]


class Tiles(Medium[TileState]):
    def __init__(self, picture: Bytes3, tiles: Bytes4, settings: MosaicSettings) -> None:
        self._tiles = tiles
        self._grid = settings.grid
        side = settings.detail
        self._columns, rows = scaled((picture.shape[1], picture.shape[0]), settings.grid)
        self.shape = (self._columns / settings.grid, rows / settings.grid)
        self.full_size = settings.grid * TILE
        target = PIL.Image.fromarray(picture).resize((self._columns * side, rows * side), PIL.Image.Resampling.BOX)
        cells = np.asarray(target).reshape(rows, side, self._columns, -1).swapaxes(1, 2).reshape(-1, 3 * side * side)
        self._costs = cost_table(cells, _resized(tiles, side).reshape(len(tiles), -1))
        self._values = cells.size
        self._ideal = self._costs.argmin(axis=1).astype(np.int32)
        self.optimum = float(finish(self.score(self._ideal[None]))[0])
        self._strips: dict[int, Image] = {}

    def score(self, members: Indices2) -> Generator[None, None, Floats]:
        totals = np.empty(len(members))
        yield from sliced(_total, len(members), 4 * len(self._costs), members, self._costs, totals)
        return totals / self._values

    def begin(self, settings: MosaicSettings, seed: int) -> TileState:
        members = generator(seed).integers(
            len(self._tiles), size=(settings.population, len(self._costs)), dtype=np.int32
        )
        scores = finish(self.score(members))
        return TileState(members, scores, float(scores.min()), len(scores))

    def advance(self, state: TileState, settings: MosaicSettings, key: int) -> Generator[None, None, TileState]:
        def vary(members: Indices2, births: Ints2, key: int, children: Indices2) -> None:
            cost = 6 * len(self._costs)
            spread(_vary, range(len(births)), cost, members, births, self._costs, settings.guided, key, children)

        how = breeding(settings.crossover)
        members, scores = yield from generation(state.members, state.scores, how, vary, self.score, key)
        return TileState(members, scores, float(scores.min()), state.evaluations + len(scores) - how.elitism)

    def is_sound(self, state: TileState) -> bool:
        return within(state.members, 0, len(self._tiles) - 1) and within(state.scores, 0, 255**2)

    def _paint(self, genes: Indices, image: Image, camera: Camera) -> None:
        side = int(min(max(round(camera.scale / self._grid), 1), self._tiles.shape[1]))
        if side not in self._strips:
            kept = dict(list(self._strips.items())[-1:])
            self._strips = kept | {side: as_words(_resized(self._tiles, side)).reshape(-1, side)}
        pixels = side * self._grid
        own = Camera(camera.left * pixels, camera.top * pixels, camera.scale / pixels)
        _draw(image, genes, self._columns, self._strips[side], own)

    def painters(self, state: TileState) -> list[Painter]:
        return [partial(self._paint, genes) for genes in (state.members[state.scores.argmin()], self._ideal)]

    def result(self, state: TileState) -> dict[str, Any]:
        genes = state.members[state.scores.argmin()]
        return {"optimum": self.optimum, "columns": self._columns, "tiles": genes.tolist()}
