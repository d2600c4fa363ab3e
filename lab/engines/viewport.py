"""Requests to paint, and the mapping between a world and the screen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats2, Image
from lab.core.colours import DARK, Palette

OPAQUE = 0xFF000000


class Bounds(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Camera(NamedTuple):
    """The world point at the image's top left corner, and pixels per world unit."""

    left: float
    top: float
    scale: float

    def to_image(self, points: Floats2) -> Floats2:
        return np.subtract(points, (self.left, self.top), dtype=np.float64) * self.scale

    def to_world(self, x: float, y: float) -> tuple[float, float]:
        return self.left + x / self.scale, self.top + y / self.scale


@dataclass(frozen=True)
class Viewport:
    """The picture that a view wants. Sizes are device pixels, of which `density` go to one point on the screen.

    A `moving` picture is one of a quick succession; a still one shows the state exactly.
    """

    width: int = 800
    height: int = 600
    density: float = 1.0
    palette: Palette = DARK
    moving: bool = False
    zoom: float = 1.0
    centre: tuple[float, float] | None = None
    fills: bool = False

    @property
    def memory(self) -> int:
        """How many earlier steps show through in a frame, if each was painted in turn."""
        return 0

    def camera(self, bounds: Bounds) -> Camera:
        """At zoom 1 the bounds just fit or, if the picture `fills` its room, just cover it."""
        scales = self.width / bounds.width, self.height / bounds.height
        scale = max(scales) if self.fills and self.zoom == 1 else self.zoom * min(scales)
        x, y = self.centre or (bounds.left + bounds.width / 2, bounds.top + bounds.height / 2)
        return Camera(x - self.width / 2 / scale, y - self.height / 2 / scale, scale)

    def blank(self, colour: int) -> Image:
        return np.full((self.height, self.width), OPAQUE | colour, np.uint32)


def best_grid(count: int, width: float, height: float, aspect: float) -> tuple[int, int]:
    """The columns and rows that show so many pictures largest."""
    grids = ((columns, -(-count // columns)) for columns in range(1, count + 1))
    return max(grids, key=lambda grid: min(width / grid[0] / aspect, height / grid[1]))


@dataclass(frozen=True)
class Scene:
    """A frame that the user can zoom and pan."""

    image: Image
    bounds: Bounds
    camera: Camera
