"""Where cities are drawn, and the land under those on a globe."""

import json
import math
from functools import cache, lru_cache

import numpy as np
from PIL import Image as Pictures
from PIL import ImageDraw

from lab.core.arrays import Floats2, Image
from lab.core.colours import Palette
from lab.core.resources import resource_text
from lab.engines.raster import Strokes, draw_strokes
from lab.engines.viewport import OPAQUE, Bounds, Camera
from lab.formats.problems import Problem

# The coastlines are too coarse for a map of fewer degrees than this.
_LEAST_DEGREES = 5


class Projection:
    """North is up. A globe is cut where it has fewest cities, and narrowed to suit their latitude."""

    def __init__(self, problem: Problem) -> None:
        self.is_globe = problem.is_globe
        self.meridian = 0.0
        self.narrowing = 1.0
        if problem.is_globe:
            east, north = np.sort(problem.points[:, 0] % 360), problem.points[:, 1]
            gaps = np.diff(east, append=east[0] + 360)
            self.meridian = math.remainder(east[gaps.argmax()] + gaps.max() / 2 + 180, 360)
            self.narrowing = max(0.1, math.cos(math.radians((north.min() + north.max()) / 2)))
        places = self.flatten(problem.points)
        size = np.ptp(places, axis=0)
        self.margin = 0.05 * float(size.max() or 1.0)
        self._corners = np.array([places.min(axis=0) - self.margin, places.max(axis=0) + self.margin])
        self.has_land = problem.is_globe and size.max() > _LEAST_DEGREES
        self.girth = 360 * self.narrowing if problem.is_globe else math.inf

    def flatten(self, points: Floats2) -> Floats2:
        across = ((points[:, 0] - self.meridian + 180) % 360 - 180) * self.narrowing if self.is_globe else points[:, 0]
        return np.column_stack([across, -points[:, 1]])

    def restore(self, x: float, y: float) -> tuple[float, float]:
        if not self.is_globe:
            return x, -y
        return math.remainder(x / self.narrowing + self.meridian, 360), min(max(-y, -90), 90)

    def bounds(self, places: Floats2) -> Bounds:
        """Those of the first map, so that the view holds still while cities come and go."""
        corners = np.vstack([self._corners, places]).T.copy()
        low, high = corners.min(axis=1), corners.max(axis=1)
        return Bounds(*low.tolist(), *(high - low).tolist())


@cache
def _countries() -> list[Floats2]:
    return [np.reshape(ring, (-1, 2)) / 100 for ring in json.loads(resource_text("data/countries.json"))]


@lru_cache(maxsize=2)
def land(
    projection: Projection, camera: Camera, width: int, height: int, palette: Palette, density: float
) -> tuple[Image, Strokes]:
    """The background, and its borders as lines. The image is shared, and must be copied."""
    mask, rings = Pictures.new("1", (width, height)), [np.zeros((1, 2))]
    for turn in (-360, 0, 360):
        for degrees in _countries():
            ring = camera.to_image((degrees + np.array([turn - projection.meridian, 0])) * (projection.narrowing, -1))
            if (ring.max(axis=0) > 0).all() and (ring.min(axis=0) < (width, height)).all():
                ImageDraw.Draw(mask).polygon(ring.ravel().tolist(), fill=1)
                rings.append(ring)
    ground = palette.panel if palette.dark else palette.window
    image = np.where(np.asarray(mask), np.uint32(OPAQUE | ground), np.uint32(OPAQUE | palette.field))
    borders = Strokes(np.vstack([r[:-1] for r in rings]), np.vstack([r[1:] for r in rings]), palette.line, density)
    draw_strokes(image, *borders)
    return image, borders
