"""Tables of places: x and y, latitude and longitude, or a matrix of fares."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError, excerpt
from lab.formats.files import naming
from lab.formats.problems import MAX_MAGNITUDE, Metric, Problem, check_count, pack_details, pack_names
from lab.formats.sheets import Numbers, Row, is_number, read_rows

_LATITUDE = {"lat", "latitude", "latitud", "latitudine", "breite", "breitengrad"}
_LONGITUDE = {"lon", "long", "lng", "longitude", "longitud", "longitudine", "länge", "laenge", "längengrad"}
_X, _Y, _Z = {"x", "xcoord", "easting"}, {"y", "ycoord", "northing"}, {"z", "zcoord"}
_NAMES = ("name", "city", "town", "place", "stop", "label", "location", "address")
_PAIRS, _PAIR = (
    {"coordinates", "coords", "gps", "latlon", "latlng", "latlong", "lonlat"},
    re.compile(r"\(?(-?\d+\.\d+)[,; ] *(-?\d+\.\d+)\)?"),
)
_FROM, _TO = {"from", "origin", "source"}, {"to", "destination", "target"}
_FARES = {"fare", "cost", "price", "distance", "km", "miles", "time", "minutes", "weight"}
_NO_ROAD = {"", "-", "--", "\u2013", "\u2014", "x", "na", "n/a", "nan", "none", "inf", "infinity", "∞"}
_TITLE_ROWS = 30
_PART = r"\d{1,3}(?:[.,]\d*)?"
_MINUTES = rf"(?:({_PART}) *['\u2032\u2019] *(?:({_PART}) *[\"\u2033\u201d']*)?)?"
_ANGLE = re.compile(rf"([NSEW+-]?) *({_PART}(?:E[+-]?\d\d?)?) *(?:[°º] *{_MINUTES})? *([NSEW]?)")
_HOW = "Head two columns latitude and longitude, or x and y."


def read_places(path: Path) -> Problem:
    rows = read_rows(path)
    with naming(path):
        return parse_places(rows)


def parse_places(rows: list[Row]) -> Problem:
    check_count(len(rows) - _TITLE_ROWS, tabled=False)
    tops = range(min(len(rows), _TITLE_ROWS))
    # A matrix comes first, because its cities may be called X and Y.
    for top in tops:
        if problem := _named_matrix(rows[top], rows[top + 1 :]):
            return problem
    start = next((top for top in tops if any(map(is_number, rows[top].cells))), 0)
    above, body = rows[max(start - 1, 0)], rows[start:]
    if len(body) > 3 and (problem := _bare_matrix(above, body)):
        return problem
    for top in tops:
        if problem := _headed(*_with_pairs_split(rows[top], rows[top + 1 :])) or _listed(rows[top], rows[top + 1 :]):
            check_count(len(problem), tabled=False)
            return problem
    if problem := _bare_matrix(above, body):
        return problem
    for column in _columns(above, _X | _Y | _LATITUDE | _LONGITUDE) if start else ():
        raise LabError(f"line {above.line} has {excerpt(above.cells[column])}, but not its partner. {_HOW}")
    problem = _bare_points(body)
    check_count(len(problem), tabled=False)
    return problem


def _words(heading: str) -> list[str]:
    """Of "startLat (deg)", start and lat."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", heading[:80]))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _columns(header: Row, words: Collection[str]) -> list[int]:
    """Those headed by just one of the words or, if there are none, by a phrase with one in it."""
    headings = [_words(cell) for cell in header.cells]
    found = [column for column, heading in enumerate(headings) if len(heading) <= 3 and set(heading) & set(words)]
    return [column for column in found if len(headings[column]) == 1] or found


def _with_pairs_split(header: Row, rows: list[Row]) -> tuple[Row, list[Row]]:
    """A column of "50.9, 6.9", as maps on the web give it, becomes two."""
    for column, heading in enumerate(header.cells if rows else ()):
        words = [word for word in _words(heading) if word in _LATITUDE | _LONGITUDE | _PAIRS]
        if words and _PAIR.fullmatch(rows[0].cells[column]):
            headings = ["longitude", "latitude"] if words[0] in _LONGITUDE | {"lonlat"} else ["latitude", "longitude"]
            pairs = [
                found.groups() if (found := _PAIR.fullmatch(row.cells[column])) else (row.cells[column], "")
                for row in rows
            ]
            header, *rows = (
                Row(line, [*cells[:column], *pair, *cells[column + 1 :]])
                for (line, cells), pair in zip([header, *rows], [headings, *pairs], strict=True)
            )
            break
    return header, rows


def _listed(header: Row, rows: list[Row]) -> Problem | None:
    """Rows of from, to and fare. Each serves both ways, unless some pair of cities is listed both ways."""
    starts, ends, fares = (_columns(header, words) for words in (_FROM, _TO, _FARES))
    if not (rows and len(starts) == len(ends) == 1 and fares):
        return None
    if len(fares) > 1:
        raise LabError(f"line {header.line} has more than one column of fares. Keep the one that you mean.")
    names = {name.casefold(): name for row in rows for name in (row.cells[starts[0]], row.cells[ends[0]])}
    check_count(len(names), tabled=True)
    cities, costs = {name: city for city, name in enumerate(names)}, np.full((len(names), len(names)), np.inf)
    numbers = Numbers(row.cells[fares[0]] for row in rows)
    for line, cells in rows:
        leg = cities[cells[starts[0]].casefold()], cities[cells[ends[0]].casefold()]
        fare = numbers.read(cells[fares[0]], line, "a fare", MAX_MAGNITUDE)
        if fare < 0 or not (cells[starts[0]] and cells[ends[0]]) or costs[leg] not in (np.inf, fare):
            raise LabError(f"line {line} needs two cities and a fare of 0 or more, which no other line contradicts.")
        costs[leg] = fare
    np.fill_diagonal(costs, np.inf)
    costs = costs if np.isfinite(costs + costs.T).any() else np.minimum(costs, costs.T)
    np.fill_diagonal(costs, 0)
    return Problem(Metric.MATRIX, np.zeros((len(names), 3)), costs, packed_names=pack_names(list(names.values())))


def _headed(header: Row, rows: list[Row]) -> Problem | None:
    for metric, wanted in ((Metric.SPHERE, (_LONGITUDE, _LATITUDE)), (Metric.PLANE, (_X, _Y))):
        across, up = (_columns(header, words) for words in wanted)
        if not (across and up) or across == up:
            continue
        for several in (each for each in (across, up) if len(each) > 1):
            first, second = (excerpt(header.cells[column]) for column in several[:2])
            raise LabError(f"line {header.line} has both {first} and {second}. Keep the one that you mean.")
        if not rows:
            raise LabError(f"no places follow the header on line {header.line}.")
        columns = across + up
        if metric == Metric.SPHERE:
            points = np.array([[_angle(row, across[0], "EW", 360), _angle(row, up[0], "NS", 90), 0] for row in rows])
        else:
            points = _coordinates(rows, columns := columns + _columns(header, _Z)[:1])
        named = [column for word in _NAMES for column in _columns(header, [word]) if column not in columns]
        others = [column for column, heading in enumerate(header.cells) if heading and column not in columns]
        details = pack_details([[row.cells[column] for column in others] for row in [header, *rows]])
        return Problem(metric, points, packed_names=pack_names(_names(rows, named, columns)), packed_details=details)
    return None


def _names(rows: list[Row], likely: list[int], taken: list[int]) -> list[str]:
    texts = [column for column, cell in enumerate(rows[0].cells) if cell and not is_number(cell)]
    texts = [column for column in texts if 2 * len({row.cells[column] for row in rows}) > len(rows)]
    columns = [column for column in likely + texts if column not in taken]
    return [row.cells[columns[0]] for row in rows] if columns else []


def _angle(row: Row, column: int, sides: str, limit: float) -> float:
    cell = row.cells[column]
    if found := _ANGLE.fullmatch(cell[:60].upper().replace("\u2212", "-")):
        before, *parts, after = found.groups("0")
        degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
        angle = degrees + minutes / 60 + seconds / 3600
        if angle <= limit and max(minutes, seconds) < 60 and before + after in ("", "+", "-", *sides):
            return -angle if before + after in ("-", sides[1]) else angle
    what = "a longitude from -180 to 360" if sides == "EW" else "a latitude from -90 to 90"
    raise LabError(f"line {row.line} should hold {what}, not {excerpt(cell) if cell else 'an empty cell'}.")


def _coordinates(rows: list[Row], columns: list[int]) -> Floats2:
    numbers = Numbers(row.cells[column] for row in rows for column in columns)
    points = np.array([[numbers.read(cells[each], line, "a coordinate") for each in columns] for line, cells in rows])
    for index in np.flatnonzero(np.abs(points).max(axis=1) > MAX_MAGNITUDE):
        raise LabError(f"line {rows[index].line} has a coordinate beyond the limit of {MAX_MAGNITUDE:g}.")
    return np.pad(points, ((0, 0), (0, 3 - len(columns))))


def _bare_points(rows: list[Row]) -> Problem:
    columns = [column for column, cell in enumerate(rows[0].cells) if is_number(cell)]
    if len(columns) == 3 and rows[0].cells[columns[0]] in ("0", "1"):
        serial = range(int(rows[0].cells[columns[0]]), len(rows) + 1)
        columns = columns[all(row.cells[columns[0]] == str(n) for row, n in zip(rows, serial, strict=False)) :]
    if len(columns) != 2:
        raise LabError(f"it has no two columns of coordinates, and is no square matrix of fares. {_HOW}")
    points = _coordinates(rows, columns)
    smaller, larger = sorted(np.abs(points[:, :2]).max(axis=0))
    if smaller <= 90 and 1 < larger <= 180 and (points % 1).any():
        raise LabError(f"its numbers could be degrees or distances, and no header says which. {_HOW}")
    return Problem(Metric.PLANE, points, packed_names=pack_names(_names(rows, [], columns)))


def _named_matrix(header: Row, rows: list[Row]) -> Problem | None:
    """The same names along the top and down the side, in any order."""
    if len(rows) != len(header.cells) - 1 or not rows:
        return None
    # R and others write no cell in the corner.
    top = header.cells[:-1] if header.cells[0] and not header.cells[-1] else header.cells[1:]
    columns = {name.casefold(): column for column, name in enumerate(top, 1)}
    order = [columns.get(row.cells[0].casefold(), 0) for row in rows]
    if is_number(header.cells[0]) or "" in columns or sorted(order) != list(range(1, len(rows) + 1)):
        return None
    return _matrix([Row(line, [cells[column] for column in order]) for line, cells in rows], [r.cells[0] for r in rows])


def _bare_matrix(above: Row, rows: list[Row]) -> Problem | None:
    """With names on one side at most, which only an empty diagonal tells from a table of points."""
    side = len(rows[0].cells) - len(rows)
    if side not in (0, 1) or len(rows) < 2 or (side and is_number(rows[0].cells[0])):
        return None
    if not all(re.sub(r"[0.,]", "", row.cells[side + city]).casefold() in _NO_ROAD for city, row in enumerate(rows)):
        return None
    top = above.cells[side:] if above.line < rows[0].line and all(above.cells[side:]) else []
    names = [row.cells[0] for row in rows] if side else top
    for city in (city for city, name in enumerate(top) if name.casefold() != names[city].casefold()):
        raise LabError(f"line {rows[city].line} is for {excerpt(names[city])}, but its column is {excerpt(top[city])}.")
    return _matrix([Row(line, cells[side:]) for line, cells in rows], names)


def _matrix(rows: list[Row], names: list[str]) -> Problem:
    check_count(len(rows), tabled=True)
    numbers = Numbers(cell for row in rows for cell in row.cells)
    costs = np.empty((len(rows), len(rows)))
    for city, (line, cells) in enumerate(rows):
        cells[city] = "0"
        costs[city] = [
            float(cell)
            if cell.isdecimal()
            else np.inf
            if cell.lower() in _NO_ROAD
            else numbers.read(cell, line, "fares")
            for cell in cells
        ]
        if ((costs[city] < 0) | (costs[city] > MAX_MAGNITUDE) & (costs[city] < np.inf)).any():
            raise LabError(f"line {line} has a fare that is not from 0 to {MAX_MAGNITUDE:g}.")
    # A table with one triangle left blank, or at 0, gives the same fare both ways.
    lower = np.tri(len(rows), k=-1, dtype=bool)
    for triangle in (lower, lower.T):
        if np.isinf(costs[triangle]).all() or not costs[triangle].any():
            costs = np.where(triangle, costs.T, costs)
    return Problem(Metric.MATRIX, np.zeros((len(rows), 3)), costs, packed_names=pack_names(names))
