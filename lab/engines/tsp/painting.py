"""The map: pheromone as a glow, the best tour, and the cities."""

from collections.abc import Iterator

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Ints2
from lab.engines.raster import Strokes
from lab.engines.viewport import Bounds, Viewport

_FAINTEST = 0.02


def map_bounds(points: Floats2) -> Bounds:
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    margin = 0.05 * (size.max() or 1.0)
    return Bounds(*(low - margin).tolist(), *(size + 2 * margin).tolist())


def visible_trails(pheromone: Floats2) -> tuple[Ints2, Floats]:
    """Legs and their strengths. Strength 1 is what each leg would have if all that ants laid were on one tour."""
    count, unwalked = len(pheromone), pheromone[0, 0]
    full = (pheromone.sum() - unwalked * count**2) / (2 * count)
    if full <= unwalked * 1e-9:
        return np.empty((0, 2), np.int64), np.empty(0)
    first, second = np.divmod(np.flatnonzero(pheromone > unwalked + _FAINTEST * full), count)
    legs = np.column_stack([first, second])[first < second]
    # The first few ants' deposits are a small thing beside the pheromone that the map starts with.
    maturity = max(full / (full + 2 * unwalked), 0.5)
    return legs, maturity * np.minimum((pheromone[legs[:, 0], legs[:, 1]] - unwalked) / full, 1.0)


def city_size(viewport: Viewport, count: int) -> float:
    """A city's diameter in pixels, smaller on crowded maps."""
    spacing = viewport.zoom * min(viewport.width, viewport.height) / count**0.5
    return float(np.clip(spacing / 6, 2 * viewport.density, 9 * viewport.density))


def layers(
    viewport: Viewport, places: Floats2, trails: tuple[Ints2, Floats] | None, tour: Indices | None
) -> Iterator[Strokes]:
    palette, size = viewport.palette, city_size(viewport, len(places))
    if trails is not None:
        legs, strength = trails
        width = viewport.density + size * strength
        yield Strokes(places[legs[:, 0]], places[legs[:, 1]], palette.orange, width, 0.95 * strength**0.6)
    if tour is not None:
        stops = places[tour]
        yield Strokes(stops, np.roll(stops, 1, axis=0), palette.blue, max(viewport.density, size / 4.5))
    yield Strokes(places, places, palette.field, size * 1.4)
    yield Strokes(places, places, palette.blue, size)
