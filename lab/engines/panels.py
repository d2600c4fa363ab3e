"""Several pictures side by side in one scene."""

from collections.abc import Callable

import numpy as np

from lab.core.arrays import Image
from lab.engines.viewport import Bounds, Camera

# Fills an image with what a camera sees.
Painter = Callable[[Image, Camera], None]


def paint_part(image: Image, camera: Camera, place: Bounds, width: float, painter: Painter) -> None:
    """Paints what is visible of a place in the scene. To its painter, the place starts at 0 and has this `width`."""
    corners = camera.to_image(np.array([place[:2], (place.left + place.width, place.top + place.height)]))
    (left, top), (right, bottom) = np.rint(corners).clip(0, image.shape[::-1]).astype(int).tolist()
    part, scale = image[top:bottom, left:right].copy(), camera.scale * place.width / width
    if part.size:
        painter(part, Camera(float(left - corners[0, 0]) / scale, float(top - corners[0, 1]) / scale, scale))
        image[top:bottom, left:right] = part
