import math
from typing import NamedTuple

from lab.core.arrays import Floats2, Indices
from lab.core.kernels import inlined, kernel


class Map(NamedTuple):
    cities: Floats2
    rounded: bool  # TSPLIB rounds each leg to a whole number


@inlined
def distance(land: Map, a: int, b: int) -> float:
    dx, dy = land.cities[a, 0] - land.cities[b, 0], land.cities[a, 1] - land.cities[b, 1]
    length = math.sqrt(dx * dx + dy * dy)
    return math.floor(length + 0.5) if land.rounded else length


@inlined
def closed_length(land: Map, tour: Indices) -> float:
    length = distance(land, tour[-1], tour[0])
    for position in range(1, len(tour)):
        length += distance(land, tour[position - 1], tour[position])
    return length


@kernel
def tour_length(land: Map, tour: Indices) -> float:
    return closed_length(land, tour)
