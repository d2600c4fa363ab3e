"""A travelling salesman's problem, as any kind of file gives it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any
from unicodedata import combining, normalize

import numpy as np

from lab.core.arrays import Bytes, Floats2, Ints, Ints2
from lab.core.errors import LabError, excerpt, listing, unknown
from lab.core.state import Arrays, within

MAX_CITIES = 200_000
# A matrix of this many cities takes 200 MB.
MAX_TABLED = 5000
MAX_MAGNITUDE = 1e15
FARES = "fares"


class Metric(IntEnum):
    """How a leg is measured. From `EUC_2D` on these are TSPLIB's types. Saved runs hold the numbers."""

    PLANE = 0
    SPHERE = 1
    MATRIX = 2
    EUC_2D = 3
    CEIL_2D = 4
    EUC_3D = 5
    MAN_2D = 6
    MAN_3D = 7
    MAX_2D = 8
    MAX_3D = 9
    ATT = 10
    GEO = 11
    XRAY1 = 12
    XRAY2 = 13


def _no_pairs() -> Ints2:
    return np.empty((0, 2), np.int64)


# Unicode does not take these apart into a letter and an accent.
_WHOLE_LETTERS = str.maketrans(dict(zip("øłđðħŧı", "olddhti", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"})


def pack_names(names: list[str]) -> Bytes:
    return np.frombuffer("\n".join(" ".join(name.split()) for name in names).encode(errors="replace"), np.uint8)


def pack_details(rows: list[list[str]]) -> Bytes:
    text = "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows if row)
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def _caseless(text: str) -> str:
    return normalize("NFKD", " ".join(text.split()).casefold())


def _plain(text: str) -> str:
    """Without case or accents."""
    return "".join(letter for letter in _caseless(text) if not combining(letter)).translate(_WHOLE_LETTERS)


def _spelling_for(*lists: list[str]) -> Callable[[str], str]:
    """Accents count only where they are all that tells two names of a list apart."""
    return _plain if all(len(set(map(_plain, each))) == len(each) for each in lists) else _caseless


@dataclass(frozen=True, eq=False)
class Problem:
    """Cities count from 0, in file order.

    `points` are x, y and z or, on a globe, longitude, latitude and 0. With `costs` they only say where to draw.
    A missing road costs infinity. If there are `roads`, no others exist. `fixed` legs must be in the tour.
    `numbers` are what a TSPLIB file calls its cities, if that is not 1 to n. `tour` is one to start from.
    The `details` are the other columns of the user's table, which go out again with the route.
    `notes` say what reading skipped or guessed. They are no part of the `arrays`, and nor is `ends`, which says that
    the file's own route is "closed" or "open". Where fares have been joined to places, `ground` is the places' metric.
    """

    metric: Metric
    points: Floats2
    costs: Floats2 = field(default_factory=lambda: np.empty((0, 0)))
    fixed: Ints2 = field(default_factory=_no_pairs)
    roads: Ints2 = field(default_factory=_no_pairs)
    packed_names: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))
    packed_details: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))
    numbers: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    tour: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    notes: tuple[str, ...] = ()
    ends: str = ""
    ground: Metric | None = None

    def __len__(self) -> int:
        return len(self.points)

    @property
    def is_globe(self) -> bool:
        return bool({self.metric, self.ground} & {Metric.SPHERE, Metric.GEO})

    @property
    def has_places(self) -> bool:
        """Whether its points are true ones, and not made up for drawing."""
        return self.metric != Metric.MATRIX or self.ground is not None

    @property
    def unit(self) -> str:
        return "km" if self.is_globe and self.ground is None else ""

    @property
    def measure(self) -> str:
        """How lengths are measured, in words that can follow one."""
        if self.metric == Metric.MATRIX:
            return "by the table of fares"
        is_straight = self.is_globe or self.metric in (Metric.PLANE, Metric.EUC_2D, Metric.CEIL_2D, Metric.EUC_3D)
        return "in straight lines" if is_straight else f"by the measure {self.metric.name}"

    @property
    def needs_table(self) -> bool:
        return self.metric == Metric.MATRIX or len(self.fixed) + len(self.roads) > 0

    @cached_property
    def is_whole(self) -> bool:
        """Whether every leg is a whole number."""
        return bool((self.costs == self.costs.round()).all()) and self.metric >= Metric.MATRIX

    @cached_property
    def is_symmetric(self) -> bool:
        return np.array_equal(self.costs, self.costs.T)

    @cached_property
    def names(self) -> list[str]:
        """One for each city, or none at all. A city may have an empty one."""
        return self.packed_names.tobytes().decode(errors="replace").split("\n") if len(self.packed_names) else []

    @cached_property
    def details(self) -> list[list[str]]:
        """The headings, and then a row for each city; or nothing."""
        lines = self.packed_details.tobytes().decode(errors="replace").split("\n")
        return [line.split("\t") for line in lines] if len(self.packed_details) else []

    def name(self, city: int) -> str:
        return (self.names and self.names[city]) or f"City {city + 1}"

    def find(self, text: str) -> int:
        """A city by its number, its name, or a part of that which no other has."""
        wanted, names = _plain(text), [_plain(name) for name in self.names]
        named = [city for city, name in enumerate(names) if name in (wanted, f"city {wanted}")]
        named = [city for city in named if _caseless(self.names[city]) == _caseless(text)] or named
        named = named or [city for city, name in enumerate(names) if wanted in name and not wanted.isdecimal()]
        if len(named) > 1:
            first, second = (f"{excerpt(self.names[city])} (city {city + 1})" for city in named[:2])
            raise LabError(f"{excerpt(text)} fits both {first} and {second}. Give more of the name, or a number.")
        if named:
            return named[0]
        if wanted.isdecimal() and len(wanted) < 10 and 0 < int(wanted) <= len(self):
            return int(wanted) - 1
        if self.names and not wanted.isdecimal():
            raise unknown("city", text, self.names, otherwise="Give a name or a number.")
        raise LabError(f"There is no city {excerpt(text)}: they are numbered from 1 to {len(self):,}.")

    def handle(self, city: int) -> str:
        """What `find` knows a city by: its name, unless another has that too."""
        name = self.names[city] if self.names else ""
        return name if name and [_plain(each) for each in self.names].count(_plain(name)) == 1 else str(city + 1)

    def with_fares(self, fares: "Problem") -> "Problem":
        """These places, with the costs of a table that has their names in any order, and perhaps others."""
        if fares.metric != Metric.MATRIX:
            raise LabError("it holds places, and no fares. Give a square matrix, or columns for from, to and the fare.")
        if not self.has_places:
            raise LabError("the map has its own fares. These need a map of places to be joined to.")
        if not fares.names and len(fares) != len(self):
            raise LabError(f"it has no names, and has {len(fares):,} rows for {len(self):,} places.")
        rows, note = list(range(len(self))), "The fares have no names, so they were taken in the order of the places."
        if fares.names:
            own_names = [(self.names and self.names[city]) or str(city + 1) for city in rows]
            spelling = _spelling_for(own_names, fares.names)
            ours, theirs = list(map(spelling, own_names)), list(map(spelling, fares.names))
            for names, whose in ((ours, "places"), (theirs, "of its rows")):
                for name in [name for name, count in Counter(names).items() if count > 1][:1]:
                    raise LabError(f"two {whose} are called {excerpt(name)}, so the fares cannot be joined by name.")
            row_of = {name: row for row, name in enumerate(theirs)}
            if missing := [city for city in rows if ours[city] not in row_of]:
                spare = [fares.names[row] for name, row in row_of.items() if name not in set(ours)]
                advice = f" It has {listing(spare)}, which no place is called." if spare else ""
                raise LabError(f"it has no fares for {listing(map(self.name, missing))}.{advice}")
            rows = [row_of[name] for name in ours]
            unused = [fares.names[row] for row in sorted(set(range(len(fares))) - set(rows))]
            note = f"The fares of {listing(unused)} are not used, since the map has no such place." if unused else ""
        ground = self.metric if self.ground is None else self.ground
        costs, notes = fares.costs[np.ix_(rows, rows)], (*fares.notes, *filter(None, [note]))
        return replace(self, metric=Metric.MATRIX, costs=costs, ground=ground, notes=notes)

    def edited(self, points: Floats2, origins: Ints) -> "Problem":
        """With other cities. `origins` says which of ours each one is, or -1 for a new one."""
        if np.array_equal(origins, np.arange(len(self))) and np.array_equal(points, self.points):
            return self
        now = np.full(len(self) + 1, -1)
        now[origins] = np.arange(len(origins))
        fixed, roads = (now[pairs][(now[pairs] >= 0).all(axis=1)] for pairs in (self.fixed, self.roads))
        if len(self.roads) and not len(roads):
            roads = np.zeros((1, 2), np.int64)  # an empty list would open every road
        # Cities keep their old numbers as names, once a deletion has moved them up.
        is_named = self.names or (now[:-1] < 0).any()
        names = [self.name(origin) if origin >= 0 else "" for origin in origins.tolist()] if is_named else []
        costs = self.costs[np.ix_(origins, origins)] if len(self.costs) else self.costs
        rows = [*self.details[1:], [""] * len(self.details[0])] if self.details else []
        details = self.details[:1] + [rows[origin] for origin in origins.tolist() if rows]
        packed = pack_names(names), pack_details(details)
        return Problem(self.metric, points.copy(), costs, fixed, roads, *packed, ground=self.ground)

    def arrays(self) -> Arrays:
        """Joined fares are an array of their own, beside those of the places."""
        if self.ground is not None:
            return replace(self, metric=self.ground, costs=np.empty((0, 0)), ground=None).arrays() | {FARES: self.costs}
        names = [each.name for each in fields(self) if each.name not in ("notes", "ends", "ground")]
        return {name: np.asarray(getattr(self, name)) for name in names}

    @classmethod
    def of(cls, arrays: Arrays) -> "Problem":
        parts: dict[str, Any] = {name: array for name, array in arrays.items() if name not in ("metric", FARES)}
        if FARES in arrays:
            parts["costs"] = arrays[FARES]
            return cls(Metric.MATRIX, **parts, ground=Metric(int(arrays["metric"])))
        return cls(Metric(int(arrays["metric"])), **parts)

    @classmethod
    def fits(cls, arrays: Arrays) -> bool:
        """Whether arrays from outside are a problem that a reader could have given."""
        model = cls(Metric.PLANE, np.empty((0, 3)), ground=Metric.PLANE if FARES in arrays else None).arrays()
        kinds = [{name: (array.dtype, array.ndim) for name, array in each.items()} for each in (arrays, model)]
        if kinds[0] != kinds[1] or not within(arrays["metric"], 0, max(Metric)):
            return False
        problem = cls.of(arrays)
        count = len(problem)
        return (
            0 < count <= (MAX_TABLED if problem.needs_table else MAX_CITIES)
            and problem.points.shape[1] == 3
            and within(problem.points, -MAX_MAGNITUDE, MAX_MAGNITUDE)
            and problem.costs.shape == ((count, count) if problem.metric == Metric.MATRIX else (0, 0))
            and within(problem.costs[problem.costs != np.inf], 0, MAX_MAGNITUDE)
            and all(pairs.shape[1] == 2 and within(pairs, 0, count - 1) for pairs in (problem.fixed, problem.roads))
            and {len(problem.names), len(problem.numbers), len(problem.tour)} <= {0, count}
            and len(problem.details) in (0, count + 1)
            and np.array_equal(np.sort(problem.tour), np.arange(len(problem.tour)))
        )


def check_count(count: int, *, tabled: bool) -> None:
    if count > (limit := MAX_TABLED if tabled else MAX_CITIES):
        kind = " with a matrix, a list of roads or fixed edges" if tabled else ""
        raise LabError(f"it has {count:,} cities; the limit{kind} is {limit:,}.")
