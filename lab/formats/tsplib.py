"""TSPLIB's maps and tours, after Reinelt's "TSPLIB 95"."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.errors import LabError, excerpt
from lab.core.numbers import is_ambiguous, plain_number
from lab.formats.files import naming, read_text, write_text
from lab.formats.problems import MAX_MAGNITUDE, Metric, Problem, check_count

MAX_BYTES = 256 * 2**20
_KEYWORD = re.compile(r"([A-Za-z_]+)[\s:=;,\"]*(.*)")
_HEADINGS = {
    *("NAME", "TYPE", "COMMENT", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "EDGE_DATA_FORMAT"),
    *("NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),
}
_METRICS = {"EXPLICIT": Metric.MATRIX} | {metric.name: metric for metric in Metric if metric >= Metric.EUC_2D}
_SOLID = (Metric.EUC_3D, Metric.MAN_3D, Metric.MAX_3D, Metric.XRAY1, Metric.XRAY2)
# One triangle by columns is the other by rows.
_TRIANGLES = {
    f"{side}{'_DIAG' if diagonal else ''}_{order}": ((side == "UPPER") == (order == "ROW"), diagonal)
    for side in ("UPPER", "LOWER")
    for diagonal in (False, True)
    for order in ("ROW", "COL")
}

Lines = list[tuple[int, str]]


class _Document:
    """Headings and sections, each with the line where it stands."""

    def __init__(self, text: str) -> None:
        self._values: dict[str, str] = {}
        self.places: dict[str, int] = {}
        self.sections: dict[str, Lines] = {}
        section: Lines | None = None
        for number, line in _lines(text):
            keyword = _KEYWORD.fullmatch(line) if line[0].isalpha() else None
            name = keyword[1].upper() if keyword else ""
            if name == "EOF":
                break
            if keyword and name.endswith("_SECTION"):
                if name in self.sections:
                    raise LabError(f"line {number} starts a second {name}.")
                section = self.sections[name] = [(number, keyword[2])] if keyword[2] else []
                self.places[name] = number
            elif keyword and name in _HEADINGS:
                self._values[name], self.places[name], section = keyword[2], number, None
            elif section is not None:
                section.append((number, line))

    def word(self, heading: str) -> str:
        return "".join(self._values.get(heading, "").upper().split()[:1])

    def complaint(self, heading: str, why: str) -> LabError:
        return LabError(f"on line {self.places[heading]}, {heading} is {excerpt(self._values[heading])}{why}.")

    def need(self, name: str) -> None:
        if name not in self.places:
            raise LabError(f"this is not a TSPLIB map: it has no {name} line.")

    def dimension(self) -> int | None:
        if "DIMENSION" not in self.places:
            return None
        if not re.fullmatch(r"0*[1-9]\d{0,17}", word := plain_number(self.word("DIMENSION"), whole=True)):
            raise self.complaint("DIMENSION", ", which is no number of cities")
        return int(word)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        # Spreadsheets pad short rows with separators. DOS editors end a file with Ctrl+Z.
        line = line.strip().strip('\ufeff\x1a,;" \t')
        if line and not line.startswith("#"):
            yield number, line


def read_tsplib(path: Path) -> Problem:
    text = read_text(path, MAX_BYTES)
    with naming(path):
        return parse_tsplib(text)


def parse_tsplib(text: str) -> Problem:
    document = _Document(text)
    if document.word("TYPE") not in ("", "TSP", "ATSP"):
        raise document.complaint("TYPE", "; a map's must be TSP or ATSP")
    document.need("EDGE_WEIGHT_TYPE")
    if (metric := _METRICS.get(document.word("EDGE_WEIGHT_TYPE"))) is None:
        raise document.complaint("EDGE_WEIGHT_TYPE", f", which is none of {', '.join(_METRICS)}")
    if metric == Metric.MATRIX:
        problem = _explicit(document)
    else:
        document.need("NODE_COORD_SECTION")
        numbers, points = _cities(document, "NODE_COORD_SECTION", 3 if metric in _SOLID else 2)
        if metric == Metric.GEO:  # latitude and longitude, as degrees.minutes
            points[:, [1, 0]] = np.trunc(points[:, :2]) + 5.0 * (points[:, :2] - np.trunc(points[:, :2])) / 3.0
        is_usual = numbers == list(range(1, len(numbers) + 1))
        problem = Problem(metric, points, numbers=np.array([] if is_usual else numbers, np.int64))
    fixed = _pairs(problem, document.sections.get("FIXED_EDGES_SECTION", []), adjacent=False)
    adjacent = document.word("EDGE_DATA_FORMAT") == "ADJ_LIST"
    roads = _pairs(problem, document.sections.get("EDGE_DATA_SECTION", []), adjacent=adjacent)
    problem = replace(problem, fixed=fixed, roads=roads)
    check_count(len(problem), tabled=problem.needs_table)
    return problem


def _cities(document: _Document, section: str, axes: int) -> tuple[list[int], Floats2]:
    lines = document.sections[section]
    check_count(len(lines), tabled=False)
    cities: dict[int, list[float]] = {}
    for number, line in lines:
        label, *place = _fields(line, number, axes)
        if int(label) in cities:
            raise LabError(f"line {number} lists city {label:g} a second time.")
        cities[int(label)] = place
    if not cities:
        raise LabError(f"the {section} on line {document.places[section]} lists no cities.")
    if document.dimension() not in (None, len(cities)):
        raise document.complaint("DIMENSION", f", but {len(cities)} cities are listed")
    return list(cities), np.pad(np.array(list(cities.values())), ((0, 0), (0, 3 - axes)))


def _fields(line: str, number: int, axes: int) -> list[float]:
    fields = line.split()
    if "," in line or ";" in line:
        fields = re.split(r",?\s+|\s*;\s*", line)
        fields = fields if len(fields) == axes + 1 else line.split(",")
        for field in filter(is_ambiguous, fields):
            raise LabError(f"on line {number}, the comma in {field} could mark thousands or decimals. Use a point.")
    try:
        values = [float(field if field.isdigit() else plain_number(field, whole=False)) for field in fields]
    except ValueError:
        values = []
    if len(values) != axes + 1 or not math.isfinite(sum(values)) or values[0] % 1:
        wanted = "x and y" if axes == 2 else "x, y and z"
        raise LabError(f"line {number} should hold a city's number, {wanted}, not {excerpt(line)}.")
    if max(map(abs, values)) > MAX_MAGNITUDE:
        raise LabError(f"line {number} has a coordinate beyond the limit of {MAX_MAGNITUDE:g}.")
    return values


def _explicit(document: _Document) -> Problem:
    for name in ("DIMENSION", "EDGE_WEIGHT_FORMAT", "EDGE_WEIGHT_SECTION"):
        document.need(name)
    count, layout = document.dimension() or 0, document.word("EDGE_WEIGHT_FORMAT")
    check_count(count, tabled=True)
    cells = np.ones((count, count), bool)
    if layout in _TRIANGLES:
        upper, diagonal = _TRIANGLES[layout]
        cells = np.triu(cells, 1 - diagonal) if upper else np.tril(cells, diagonal - 1)
    elif layout != "FULL_MATRIX":
        raise document.complaint("EDGE_WEIGHT_FORMAT", f", which is none of FULL_MATRIX, {', '.join(_TRIANGLES)}")
    lines = document.sections["EDGE_WEIGHT_SECTION"]
    rows = [_weights(line, number) for number, line in lines]
    if (found := sum(map(len, rows))) != cells.sum():
        end = lines[-1][0] if lines else document.places["EDGE_WEIGHT_SECTION"]
        raise LabError(f"{layout} of {count} cities needs {cells.sum():,} weights, but {found:,} end on line {end}.")
    costs = np.zeros((count, count))
    costs[cells] = np.concatenate([[], *rows])
    np.fill_diagonal(costs, 0)
    if (bad := ~((costs >= 0) & (costs <= MAX_MAGNITUDE)) & (costs != np.inf)).any():
        number, _ = lines[np.cumsum([len(row) for row in rows]).searchsorted(bad[cells].argmax(), "right")]
        raise LabError(f"line {number} has a weight that is not from 0 to {MAX_MAGNITUDE:g}.")
    points = np.zeros((count, 3))
    if "DISPLAY_DATA_SECTION" in document.sections:
        numbers, points = _cities(document, "DISPLAY_DATA_SECTION", 2)
        points = points[np.argsort(numbers)]
    return Problem(Metric.MATRIX, points, costs if layout == "FULL_MATRIX" else costs + costs.T)


def _words(line: str) -> list[str]:
    return line.replace(",", " ").replace(";", " ").split()


def _weights(line: str, number: int) -> Floats:
    try:
        return np.array(_words(line), float)
    except ValueError:
        raise LabError(f"line {number} should hold weights, not {excerpt(line)}.") from None


def _listed(problem: Problem, lines: Lines) -> Iterator[tuple[int, int]]:
    """Each city in a section, with its line. The -1 that ends a list stays -1."""
    numbers = problem.numbers.tolist() or range(1, len(problem) + 1)
    cities = {str(number): city for city, number in enumerate(numbers)} | {"-1": -1} if lines else {}
    for number, line in lines:
        for word in _words(line):
            if (city := cities.get(word.lstrip("0") or "0")) is None:
                raise LabError(f"line {number} names city {excerpt(word)}, which is not on the map.")
            yield number, city


def _pairs(problem: Problem, lines: Lines, *, adjacent: bool) -> Ints2:
    """From a list of edges or, if `adjacent`, from lists of a city and its neighbours."""
    pairs, first = [], None
    for number, city in _listed(problem, lines):
        if first is not None and (city == first or (city < 0 and not adjacent)):
            raise LabError(f"line {number} has an edge without two different ends.")
        if city < 0 or first is None:
            first = None if city < 0 else city
        else:
            pairs.append((first, city))
            first = first if adjacent else None
    if first is not None and not adjacent:
        raise LabError(f"line {lines[-1][0]} has an edge without two different ends.")
    return np.array(pairs, np.int64).reshape(-1, 2)


def read_tour(path: Path, problem: Problem) -> Ints:
    """The file's first tour, as cities counted from 0."""
    text = read_text(path, MAX_BYTES)
    with naming(path):
        document = _Document(text)
        if "TOUR_SECTION" not in document.sections:
            raise LabError("this is not a TSPLIB tour: it has no TOUR_SECTION line.")
        if document.dimension() not in (None, len(problem)):
            raise document.complaint("DIMENSION", f", but the map has {len(problem):,} cities")
        tour: dict[int, None] = {}
        end = document.places["TOUR_SECTION"]
        for end, city in _listed(problem, document.sections["TOUR_SECTION"]):
            if city < 0 or (len(tour) == len(problem) and city == next(iter(tour))):
                break
            if city in tour:
                raise LabError(f"line {end} visits a city for the second time.")
            tour[city] = None
        if len(tour) < len(problem):
            raise LabError(f"the tour ends on line {end}, after {len(tour):,} of the {len(problem):,} cities.")
        return np.array(list(tour), np.int64)


def write_tour(path: Path, problem: Problem, tour: Ints, comment: str) -> None:
    numbers = problem.numbers[tour] if len(problem.numbers) else tour + 1
    head = [f"NAME : {' '.join(path.name.split())}", f"COMMENT : {comment}", "TYPE : TOUR", f"DIMENSION : {len(tour)}"]
    write_text(path, "\n".join([*head, "TOUR_SECTION", *map(str, numbers.tolist()), "-1", "EOF", ""]))
