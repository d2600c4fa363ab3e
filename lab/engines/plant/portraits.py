"""Pictures of plants, known by their DNA, for views that show many."""

from functools import lru_cache

from lab.core.arrays import Image
from lab.engines.plant.growth import grown
from lab.engines.plant.library import Dna
from lab.engines.plant.painting import picture
from lab.engines.plant.world import World

_WIDEST_KEPT = 300


def _paint(dna: Dna, world: World, cycles: int, width: int, flat: bool, dark: bool) -> Image:
    return picture(grown(dna, world, cycles).box, world, width, flat=flat, dark=dark)


_remembered = lru_cache(maxsize=64)(_paint)


def portrait(dna: Dna, world: World, cycles: int, width: int, *, flat: bool, dark: bool) -> Image:
    """Callers share it, and must not change it."""
    return (_remembered if width <= _WIDEST_KEPT else _paint)(dna, world, cycles, width, flat, dark)
