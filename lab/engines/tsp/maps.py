"""The built-in maps, maps from files, and the optima that are known."""

import csv
import math
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError, listing
from lab.core.resources import resource_text
from lab.core.state import digest
from lab.core.streams import generator
from lab.engines.tsp.settings import RouteSettings
from lab.formats import sheets, waypoints
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.places import read_places
from lab.formats.problems import Metric, Problem, pack_names
from lab.formats.tsplib import read_tour, read_tsplib

REAL_MAPS = ("europe", "usa", "world")
_BOOK_SIDE = 256
_PIVOTS = 40
_TSPLIB_KEY, _TSPLIB_HEAD = re.compile(rb"EDGE_WEIGHT_|NODE_COORD_", re.IGNORECASE), 20_000


def _table(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(resource_text(f"data/{name}.csv").splitlines()))


@cache
def real_map(name: str) -> Problem:
    rows = [row for row in _table("cities") if row["map"] == name]
    points = np.array([[float(row["longitude"]), float(row["latitude"]), 0] for row in rows])
    return Problem(Metric.SPHERE, points, packed_names=pack_names([row["name"] for row in rows]))


def built_in_map(settings: RouteSettings, seed: int) -> Problem:
    if settings.map in REAL_MAPS:
        return real_map(settings.map)
    rng, count, aspect = generator(seed), settings.cities, settings.aspect
    side = max(_BOOK_SIDE, 4 * math.isqrt(count))
    if settings.map == "random":
        points = np.column_stack(np.divmod(rng.choice(round(side * aspect) * side, count, replace=False), side))
    elif settings.map == "clusters":
        centres = rng.random((2 + math.isqrt(count) // 2, 2)) * (side * aspect, side)
        points = rng.choice(centres, count) + rng.normal(0, side / 7 / math.sqrt(len(centres)), (count, 2))
    elif settings.map == "circle":
        angles = rng.permutation(count) * math.tau / count
        points = np.column_stack([aspect * np.cos(angles), np.sin(angles)]) * side / 2
    else:
        points = 10 * np.column_stack(np.divmod(rng.permutation(count), max(1, round(math.sqrt(count / aspect)))))
    return Problem(Metric.PLANE, np.pad(points.astype(float), ((0, 0), (0, 1))))


def map_beside(tour: Path) -> Path | None:
    """berlin52.tsp, for berlin52.tour or berlin52.opt.tour."""
    stems = dict.fromkeys((tour.stem, Path(tour.stem).stem))
    beside = (
        tour.with_name(stem + suffix)
        for stem in stems
        for suffix in (".tsp", ".atsp", *sheets.SUFFIXES, *waypoints.SUFFIXES)
    )
    return next((path for path in beside if path.is_file()), None)


def is_table(path: Path) -> bool:
    """With a name such as .txt or .dat, its first lines tell a table from TSPLIB."""
    suffix = path.suffix.lower()
    if suffix in (".tsp", ".atsp", ".tour", *sheets.SUFFIXES, *waypoints.SUFFIXES):
        return suffix in sheets.SUFFIXES
    # A pipe can be read only once.
    if not path.is_file():
        return suffix == ".txt"
    try:
        with path.open("rb") as file:
            return not _TSPLIB_KEY.search(file.read(_TSPLIB_HEAD).replace(b"\0", b""))
    except OSError:
        return True  # reading it says what is wrong


def read_map(path: Path, options: ReadOptions = AS_FOUND) -> Problem:
    if path.suffix.lower() == ".tour":
        if (beside := map_beside(path)) is None:
            raise LabError(
                f"{path.name} is only a tour. Put its map beside it, under the same name, or open that first."
            )
        problem = read_map(beside, options)
        return replace(problem, tour=read_tour(path, problem))
    if path.suffix.lower() in waypoints.SUFFIXES:
        return waypoints.read_waypoints(path, options)
    has_rows = is_table(path)
    problem = read_places(path, options) if has_rows else read_tsplib(path)
    if options != AS_FOUND and not has_rows:
        problem = replace(problem, notes=(f"{path.name} is no table, so {listing(options.given())} had no effect.",))
    if problem.metric == Metric.MATRIX and not problem.points.any():
        return replace(problem, points=_lay_out(problem.costs))
    return problem


def _lay_out(costs: Floats2) -> Floats2:
    """Places whose distances resemble the fares, by Brandes and Pich's pivot scaling."""
    pivots = np.unique(np.linspace(0, len(costs) - 1, _PIVOTS).astype(int))
    apart = (costs[pivots] + costs.T[pivots]) / 2
    if np.isinf(apart).any():
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

        apart = dijkstra(csgraph_from_dense(costs, null_value=np.inf), directed=False, indices=pivots)
    # One prohibitive fare must not squash all the others into a point.
    usual = 4 * np.median(apart[np.isfinite(apart)]) or 1.0
    squares = (np.minimum(apart, usual) / usual) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    _, sizes, axes = np.linalg.svd(centred, full_matrices=False)
    places = np.pad(axes[:2].T * np.sqrt(sizes[:2]), ((0, 0), (0, 3 - len(sizes[:2]))))
    # Cities with the same fares would hide each other.
    angles, nudge = np.arange(len(costs)) * math.pi * (3 - math.sqrt(5)), 0.025 * (np.ptp(places) or 1.0)
    nudged: Floats2 = places + nudge * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return nudged.round(6)


def fingerprint(problem: Problem) -> str:
    """The same for a map whatever the order of its cities."""
    rows = (
        np.hstack([np.sort(problem.costs), np.sort(problem.costs.T)]) if len(problem.costs) else problem.points.round(6)
    )
    counts = np.array([problem.metric, len(problem.fixed), len(problem.roads)])
    return digest({"rows": rows[np.lexsort(rows.T)], "counts": counts})[:16]


def known_optimum(problem: Problem) -> float | None:
    """Of a closed tour."""
    optima = {
        row["fingerprint"]: float(row["length"]) for row in _table("optima") if int(row["cities"]) == len(problem)
    }
    return optima.get(fingerprint(problem)) if optima else None
