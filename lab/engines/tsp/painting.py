"""The map: pheromone as a glow, the best tour, and the cities."""

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Indices, Ints2
from lab.engines.raster import draw_strokes
from lab.engines.viewport import Bounds, Viewport

_FAINTEST = 0.02


def map_bounds(points: Floats2) -> Bounds:
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    margin = 0.05 * (size.max() or 1.0)
    return Bounds(*(low - margin).tolist(), *(size + 2 * margin).tolist())


def visible_trails(pheromone: Floats2) -> tuple[Ints2, Floats]:
    """Legs and their strengths. Strength 1 is what each leg would have if all pheromone lay on one tour."""
    count = len(pheromone)
    full = (pheromone.sum() - pheromone.trace()) / (2 * count)
    first, second = np.divmod(np.flatnonzero(pheromone > _FAINTEST * full), count)
    legs = np.column_stack([first, second])[first < second]
    return legs, np.minimum(pheromone[legs[:, 0], legs[:, 1]] / full, 1.0)


def city_size(viewport: Viewport, count: int) -> float:
    """A city's diameter in pixels, smaller on crowded maps."""
    spacing = viewport.zoom * min(viewport.width, viewport.height) / count**0.5
    return float(np.clip(spacing / 6, 2 * viewport.density, 9 * viewport.density))


def paint(viewport: Viewport, places: Floats2, trails: tuple[Ints2, Floats] | None, tour: Indices | None) -> Image:
    palette, size = viewport.palette, city_size(viewport, len(places))
    image = viewport.blank(palette.field)
    if trails is not None:
        legs, strength = trails
        width = viewport.density + size * strength
        draw_strokes(image, places[legs[:, 0]], places[legs[:, 1]], palette.orange, width, 0.95 * strength**0.6)
    if tour is not None:
        stops = places[tour]
        draw_strokes(image, stops, np.roll(stops, 1, axis=0), palette.blue, max(viewport.density, size / 4.5))
    draw_strokes(image, places, places, palette.field, size * 1.4)
    draw_strokes(image, places, places, palette.blue, size)
    return image
