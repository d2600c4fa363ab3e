"""What a leg costs."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2
from lab.core.machine.kernels import kernel, lean, subroutine
from lab.formats.problems import Metric

EARTH_RADIUS = 6371.0088
# TSPLIB's own figures, on which its published lengths rest.
_TSPLIB_RADIUS, _TSPLIB_PI = 6378.388, 3.141592


class Map(NamedTuple):
    """The costs that solvers see, from `table` if there is one.

    An open path is a closed tour through a `spare` city that is next to all others. A missing road costs `penalty` and
    a leg that must be taken costs that much less than it should, which `offset` makes up for. So no solver has to know
    of either: a tour is valid if it is shorter than `ceiling`. The spare city's legs to a `home` and an `end` are such.
    A gain below `grain` may be rounding error.
    """

    points: Floats2
    table: Floats2
    metric: int
    size: int
    spare: int = -1
    home: int = -1
    penalty: float = 0.0
    offset: float = 0.0
    ceiling: float = math.inf
    grain: float = 0.0
    end: int = -1


def measuring_points(metric: Metric, points: Floats2) -> Floats2:
    """The form of a problem's points that `distance` works from."""
    if metric == Metric.GEO:
        return _TSPLIB_PI * points / 180.0
    return on_unit_sphere(np.radians(points)) if metric == Metric.SPHERE else points.copy()


def on_unit_sphere(radians: Floats2) -> Floats2:
    east, north = radians[:, 0], radians[:, 1]
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


@subroutine
def _by_metric(points: Floats2, metric: int, a: int, b: int) -> float:
    dx, dy = float(abs(points[a, 0] - points[b, 0])), float(abs(points[a, 1] - points[b, 1]))
    dz = float(abs(points[a, 2] - points[b, 2]))
    squared = dx * dx + dy * dy + dz * dz
    if metric == Metric.SPHERE.value:
        return 2 * EARTH_RADIUS * math.asin(min(math.sqrt(squared) / 2, 1.0))
    if metric == Metric.ATT.value:
        return float(np.ceil(math.sqrt(squared / 10.0)))
    if metric == Metric.GEO.value:
        east, north = math.cos(dx), math.cos(dy)
        cosine = 0.5 * ((1.0 + east) * north - (1.0 - east) * math.cos(points[a, 1] + points[b, 1]))
        return float(np.floor(_TSPLIB_RADIUS * math.acos(max(min(cosine, 1.0), -1.0)) + 1.0)) * (a != b)
    if Metric.MAN_2D.value <= metric <= Metric.MAN_3D.value:
        length = dx + dy + dz
    elif Metric.MAX_2D.value <= metric <= Metric.MAX_3D.value:
        length = max(dx, dy, dz)
    elif metric == Metric.XRAY1.value:
        length = 100 * max(min(dx, abs(dx - 360)), dy, dz)
    elif metric == Metric.XRAY2.value:
        length = 100 * max(min(dx, abs(dx - 360)) / 1.25, dy / 1.5, dz / 1.15)
    else:
        length = math.sqrt(squared)
    return float(np.floor(length + 0.5))


@lean
def distance(land: Map, a: int, b: int) -> float:
    first, second, points = np.uintp(a), np.uintp(b), land.points
    if len(land.table):
        return float(land.table[first, second])
    if a == land.spare or b == land.spare:
        other = a + b - land.spare
        return -land.penalty if other == land.home or other == land.end else 0.0
    if land.metric == Metric.EUC_2D.value or land.metric == Metric.CEIL_2D.value or land.metric == Metric.PLANE.value:
        dx, dy = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
        squared = dx * dx + dy * dy
        if land.metric == Metric.EUC_2D.value:
            return float(np.floor(math.sqrt(squared) + 0.5))
        if land.metric == Metric.CEIL_2D.value:
            return float(np.ceil(math.sqrt(squared)))
        return math.sqrt(squared + (points[first, 2] - points[second, 2]) ** 2)
    # Cities come as integers of two widths, and Numba would compile it for each pair.
    return _by_metric(points, land.metric, np.int64(a), np.int64(b))  # type: ignore[arg-type]


@lean
def closed_length(land: Map, tour: Indices) -> float:
    length, previous = 0.0, tour[len(tour) - 1]
    for city in tour:
        length += distance(land, previous, city)
        previous = city
    return length + land.offset


@lean
def locate(tour: Indices, where: Indices) -> None:
    """Each city's position in the tour."""
    for position in range(len(tour)):
        where[np.uintp(tour[position])] = position


@kernel
def measure(start: int, stop: int, land: Map, tours: Indices2, lengths: Floats) -> None:
    for member in range(start, stop):
        lengths[member] = closed_length(land, tours[member])


@kernel
def measure_legs(land: Map, tour: Indices, legs: Floats) -> None:
    for stop in range(len(legs)):
        legs[stop] = distance(land, tour[stop], tour[(stop + 1) % len(tour)])


@kernel
def tabulate(start: int, stop: int, land: Map, table: Floats2) -> None:
    for a in range(start, stop):
        for b in range(len(table)):
            table[a, b] = distance(land, a, b)


def tour_length(land: Map, tour: Indices) -> float:
    length = np.empty(1)
    measure(0, 1, land, tour[None], length)
    return float(length[0])
