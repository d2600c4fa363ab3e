"""A picture, evolved out of tiles or circles."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from lab.core.arrays import Bytes4, Image
from lab.core.state import within
from lab.core.streams import subkey
from lab.engines.art.assets import asset
from lab.engines.art.circles import Circles, CircleState
from lab.engines.art.medium import Medium
from lab.engines.art.settings import MosaicSettings
from lab.engines.art.tiles import Tiles, TileState
from lab.engines.attachments import Attaching, with_attached
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.panels import paint_part
from lab.engines.protocols import Exporting, ReadingInput, Searching, TakingData
from lab.engines.viewport import Bounds, Camera, Scene, Viewport
from lab.formats.options import ReadOptions
from lab.formats.photos import MAX_TILES, TILE, Photo, as_words, held_photo, read_photo, read_tiles, write_photo
from lab.search.stopping import Progress, StopRule, When

PICTURES = ("astronaut", "cat", "coffee")
# Enough for the most cells at the most detail.
_KEPT_SIDE, _SHOWN_SIDE = 2048, 640
_SMALL, _GAP, _TITLE = 0.44, 0.04, 0.06


@dataclass(frozen=True)
class MosaicFrame(Scene):
    """`places` are those of the work, the picture and, for tiles, the optimum."""

    places: list[Bounds]
    score: float
    optimum: float | None


@cache
def _built_in_photo(name: str) -> Photo:
    return read_photo(asset(f"{name}.jpg"), _KEPT_SIDE)


@cache
def _built_in_tiles() -> Bytes4:
    sheet = read_photo(asset("tiles.jpg"), _KEPT_SIDE).pixels
    return sheet.reshape(len(sheet) // TILE, TILE, -1, TILE, 3).swapaxes(1, 2).reshape(-1, TILE, TILE, 3)


def with_tiles(source: Input | None, tiles: Bytes4, folder: Path) -> Input:
    return with_attached(source or Mosaic.read(PICTURES[0]), {"tiles": tiles}, {"tiles": folder})


class Mosaic(Engine[MosaicSettings, Viewport], Attaching, ReadingInput, TakingData, Searching, Exporting):
    """A picture made of small pictures, or painted with circles."""

    name = "mosaic"
    settings_type = MosaicSettings
    viewport_type = Viewport
    input_help = f"a picture, or one of {', '.join(PICTURES)}"
    attachments = {"tiles": "a folder of pictures to use as tiles; by default a built-in set"}  # noqa: RUF012

    @classmethod
    def read(cls, name: str) -> Input:
        if name in PICTURES:
            return Input(name, {}, built_in=True)
        photo = read_photo(path := Path(name), _KEPT_SIDE)
        return Input(path.name, {"picture": photo.pixels, "size": np.array(photo.size)}, path=path)

    @classmethod
    def attach(cls, source: Input | None, name: str, path: Path) -> Input:
        tiles, left_out = read_tiles(path)
        tiled = with_tiles(source, tiles, path)
        return replace(tiled, notes=(*tiled.notes, left_out)) if left_out else tiled

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        photo = held_photo(data, _KEPT_SIDE)
        return Input("the picture in memory", {"picture": photo.pixels, "size": np.array(photo.size)})

    @classmethod
    def accepts(cls, source: Input) -> bool:
        tiles, picture, size = map(source.arrays.get, ("tiles", "picture", "size"))
        if tiles is not None and not (
            tiles.dtype == np.uint8 and tiles.shape[1:] == (TILE, TILE, 3) and 0 < len(tiles) <= MAX_TILES
        ):
            return False
        if picture is None or size is None:
            return picture is None and source.name in PICTURES
        is_picture = (
            picture.dtype == np.uint8 and picture.shape[2:] == (3,) and within(np.array(picture.shape), 1, _KEPT_SIDE)
        )
        return is_picture and size.dtype == np.int64 and size.shape == (2,)

    def __init__(self, settings: MosaicSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        arrays = source.arrays if source else {}
        if "picture" in arrays:
            picture, longest = arrays["picture"], int(arrays["size"].max())
        else:
            picture, longest = _built_in_photo(source.name if source else PICTURES[0]).pixels, 0
        self.medium: Medium[Any] = (
            Tiles(picture, arrays["tiles"] if "tiles" in arrays else _built_in_tiles(), settings)
            if settings.medium == "tiles"
            else Circles(picture, longest, settings)
        )
        self.usual_target = self.medium.optimum
        self.state: TileState | CircleState = self.medium.begin(settings, seed)
        self._shown = PIL.Image.fromarray(picture)
        self._shown.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE))
        self._seen = lru_cache(maxsize=1)(self._see_picture)

    def is_sound(self) -> bool:
        return self.medium.is_sound(self.state) and within(self.state.score, 0, 255**2)

    def work(self) -> Slices:
        key = subkey(self.seed, self.steps)
        if self.settings.blind:
            fresh = self.medium.begin(self.settings, key % 2**64)
            better = min(self.state, fresh, key=lambda each: each.score)
            state = replace(better, evaluations=self.state.evaluations + fresh.evaluations)
        else:
            state = yield from self.medium.advance(self.state, self.settings, key)
        yield None
        self.state = state

    def stop_rules(self) -> list[StopRule]:
        return [
            When(self.state.score == self.medium.optimum, "This is the exact optimum: every cell has its best tile.")
        ]

    def progress(self) -> Progress:
        return Progress(self.state.score, self.state.evaluations)

    def metrics(self) -> dict[str, float]:
        known = {} if self.medium.optimum is None else {"optimum": self.medium.optimum}
        return {"best": self.state.score, "evaluations": self.state.evaluations} | known

    def result(self) -> dict[str, Any]:
        return self.medium.result(self.state)

    def write(self, output: str, path: Path) -> None:
        longest = self.medium.full_size
        image = np.empty([round(side * longest) for side in self.medium.shape[::-1]], np.uint32)
        self.medium.painters(self.state)[0](image, Camera(0.0, 0.0, float(longest)))
        write_photo(path, image)

    def _see_picture(self, size: tuple[int, int], camera: Camera) -> Image:
        corners = np.array([camera.to_world(0, 0), camera.to_world(*size)]) / self.medium.shape
        left, top, right, bottom = (corners.clip(0, 1) * self._shown.size).ravel().tolist()
        return as_words(np.asarray(self._shown.resize(size, PIL.Image.Resampling.BILINEAR, (left, top, right, bottom))))

    def _paint_picture(self, image: Image, camera: Camera) -> None:
        image[:] = self._seen(image.shape[::-1], camera)

    def frame(self, viewport: Viewport) -> MosaicFrame:
        (width, height), (work, *ideal) = self.medium.shape, self.medium.painters(self.state)
        small, title = _SMALL if ideal else 0.6, _TITLE * max(height, 0.6)
        places = [Bounds(0, 0, width, height)] + [
            Bounds(width + _GAP, top, small * width, small * height)
            for top in (0, max(height - small * height, small * height + title))[: 1 + len(ideal)]
        ]
        bottom = max(place.top + place.height for place in places)
        bounds = Bounds(-_GAP, -title, (1 + small) * width + 3 * _GAP, bottom + title + _GAP / 2)
        camera, image = viewport.camera(bounds), viewport.blank(viewport.palette.window)
        for place, painter in zip(places, (work, self._paint_picture, *ideal), strict=True):
            paint_part(image, camera, place, width, painter)
        return MosaicFrame(image, bounds, camera, places, self.state.score, self.medium.optimum)
