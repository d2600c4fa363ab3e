"""Tables of places: x and y, latitude and longitude, or fares."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError, excerpt, listing
from lab.formats.bodies import Body, find_body, read_body
from lab.formats.fares import Matrices, listed_fares, measured
from lab.formats.files import naming
from lab.formats.held import HeldTable, has_names, numbers_in
from lab.formats.numerals import is_number, numeral
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.problems import MAX_MAGNITUDE, Metric, Problem, check_count, pack_details, pack_names
from lab.formats.sheets import Sheet, name_of, read_sheet

ROLES = {
    "name": "Name",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "x": "x",
    "y": "y",
    "z": "z",
    "point": "Both coordinates",
    "from": "From",
    "to": "To",
    "fare": "Fare",
}
_WORDS = {
    "latitude": {"lat", "latitude", "latitud", "latitudine", "breite", "breitengrad"},
    "longitude": {"lon", "long", "lng", "longitude", "longitud", "longitudine", "länge", "laenge", "längengrad"},
    "x": {"x", "xcoord", "easting"},
    "y": {"y", "ycoord", "northing"},
    "z": {"z", "zcoord"},
    "point": {"coordinates", "coords", "gps", "latlon", "latlng", "latlong", "lonlat", "lnglat", "wkt", "geometry"},
    "from": {"from", "origin", "source"},
    "to": {"to", "destination", "target"},
    "fare": {"fare", "cost", "price", "distance", "km", "miles", "time", "minutes", "weight"},
}
_SETS = (("longitude", "latitude"), ("x", "y"), ("point",), ("from", "to", "fare"))
_NAMES = ("name", "city", "town", "place", "stop", "customer", "site", "station", "label", "location", "address")
_NUMBER = r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?"
_PAIR = re.compile(r"[(\[]? ?([+-]?\d+\.\d+)°?[,; ] *([+-]?\d+\.\d+)°? ?[)\]]?")
_SIDED_PAIR = re.compile(r"([\d.,°º'\u2032\"\u2033 ]+[NS])[,; ]+([\d.,°º'\u2032\"\u2033 ]+[EW])")
_WKT = re.compile(
    rf"(?:SRID=\d+;)? ?POINT ?(?:ZM?|M)? ?\( ?({_NUMBER}) +({_NUMBER})(?: +{_NUMBER}){{0,2}} ?\)", re.IGNORECASE
)
_PART = r"\d{1,3}(?:[.,]\d*)?"
_MINUTES = rf"(?:({_PART}) *['\u2032\u2019]? *(?:({_PART}) *[\"\u2033\u201d']*)?)?"
_ANGLE = re.compile(rf"([NSEW+-]?) *({_PART}(?:E[+-]?\d\d?)?) *(?:[°º] *{_MINUTES})? *([NSEW]?)")
_SIDES = {"latitude": "NS", "longitude": "EW"}
_SIDE_WORDS = {"latitude": ({"n", "north"}, {"s", "south"}), "longitude": ({"e", "east"}, {"w", "west"})}
_HOW = "Head two columns latitude and longitude, or x and y. Use --roles to say which they are."
_ORDERS = {"lat-lon": "latitude and then longitude", "lon-lat": "longitude and then latitude"}


def read_places(path: Path, options: ReadOptions = AS_FOUND) -> Problem:
    sheet = read_sheet(path, options)
    with naming(path):
        return find_places(sheet, options)


def held_places(data: Any, options: ReadOptions = AS_FOUND) -> Problem:
    """Of a table with names for its columns, or of an array: a row of x and y for each place, or a square of fares."""
    if not has_names(data):
        rows = numbers_in(data, "a row of x and y for each place, a square of fares, or a table of places")
        is_square = rows.ndim == 2 and len(rows) == rows.shape[1] and (len(rows) > 3 or not rows.diagonal().any())
        if is_square:
            return _held_fares(rows, [])
        if rows.ndim != 2 or rows.shape[1] not in (2, 3):
            raise LabError(f"Give a row of x and y for each place, or a square of fares, not the shape {rows.shape}.")
        data = dict(zip("xyz", rows.T, strict=False))
        options = replace(options, coordinates=options.coordinates or "flat")
    elif hasattr(data, "index") and len(data.columns) > 2 and set(data.index) == set(data.columns):
        fares = data.loc[:, data.index].to_numpy()
        return _held_fares(numbers_in(fares, "fares as numbers"), list(map(str, data.index)))
    body = read_body(table := HeldTable.of(data), options)
    with naming(name_of(table)):
        return _headed(body, place_roles(body))


def _held_fares(fares: Floats2, names: list[str]) -> Problem:
    """NaN and infinity are missing roads."""
    check_count(len(fares), tabled=True)
    costs = np.where(np.isnan(fares), np.inf, fares)
    np.fill_diagonal(costs, 0)
    if (costs < 0).any() or (costs[np.isfinite(costs)] > MAX_MAGNITUDE).any():
        raise LabError(f"Each fare must be from 0 to {MAX_MAGNITUDE:g}.")
    return Problem(
        Metric.MATRIX, np.zeros((len(costs), 3)), costs.astype(float, order="C"), packed_names=pack_names(names)
    )


def count_known(cells: list[str]) -> int:
    """Of the headings that mark out the places, if a row has a whole set."""
    headings = [set(words) for cell in cells[:200] if len(words := _words(cell)) <= 3]
    return max(len(roles) * all(any(each & _WORDS[role] for each in headings) for role in roles) for roles in _SETS)


def find_places(sheet: Sheet, options: ReadOptions = AS_FOUND) -> Problem:
    if options.roles:
        return _headed(body := find_body(sheet, options, count_known), place_roles(body))
    # A matrix comes first, because its cities may be called X and Y.
    matrices = Matrices(sheet, options)
    if problem := matrices.named() or matrices.bare(least=4):
        return problem
    body = find_body(sheet, options, count_known)
    if not _headed_roles(body) and (problem := matrices.bare()):
        return problem
    return _headed(body, place_roles(body))


def _words(heading: str) -> list[str]:
    """Of "startLat (deg)", start and lat."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", heading[:80]))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _columns(body: Body, words: Collection[str]) -> list[int]:
    """Those headed by just one of the words or, if there are none, by a phrase with one in it."""
    headings = [_words(cell) for cell in body.headings]
    found = [column for column, heading in enumerate(headings) if len(heading) <= 3 and set(heading) & set(words)]
    return [column for column in found if len(headings[column]) == 1] or found


def _pair(cell: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(cell[:200]) for form in (_PAIR, _WKT, _SIDED_PAIR))), None)


def _headed_roles(body: Body) -> dict[str, int]:
    for roles in _SETS:
        if roles == ("point",):
            pairs = [column for column in range(len(body.names)) if any(map(_pair, body.samples[column][:1]))]
            found = [[column for column in _columns(body, _WORDS["point"]) if column in pairs] or pairs]
        else:
            found = [_columns(body, _WORDS[role]) for role in roles]
        if not all(found) or len({columns[0] for columns in found}) < len(roles):
            continue
        for role, columns in zip(roles, found, strict=True):
            if len(columns) > 1:
                first, second = (excerpt(body.names[column]) for column in columns[:2])
                raise LabError(
                    f"line {body.header_line or body.lines[0]} has both {first} and {second}, and only one can be the "
                    f'{role}. Use --roles "{role}={body.names[columns[0]]}" to choose.'
                )
        chosen = {role: columns[0] for role, columns in zip(roles, found, strict=True)}
        if "x" in chosen and (heights := _columns(body, _WORDS["z"])):
            chosen["z"] = heights[0]
        return chosen
    return {}


def place_roles(body: Body) -> dict[str, int]:
    """Those that the user has given, and the rest by their headings or their cells."""
    given = body.options.role_columns(ROLES)
    roles = {role: body.find(column) for role, column in given.items() if column}
    if wanted := next((each for each in _SETS if roles.keys() & each), None):
        for role in set(wanted) - roles.keys():
            if len(found := [n for n in _columns(body, _WORDS[role]) if n not in roles.values()]) != 1:
                raise LabError(f"one column must be the {role}. Use --roles to say which.")
            roles[role] = found[0]
        if others := roles.keys() - {*wanted, "name", *(["z"] if "x" in wanted else [])}:
            raise LabError(f"it cannot have both {listing(wanted, quoted=False)}, and {min(others)}.")
    else:
        found_roles = _headed_roles(body) or _bare_roles(body, set(roles.values()))
        roles = {role: column for role, column in found_roles.items() if given.get(role, True)} | roles
    if "name" not in given and "fare" not in roles and (named := _name_columns(body, set(roles.values()))):
        roles["name"] = named[0]
    return roles


def _bare_roles(body: Body, taken: set[int]) -> dict[str, int]:
    """Two columns of numbers, perhaps after one that counts the rows."""
    for role in ("x", "y", "latitude", "longitude"):
        for column in _columns(body, _WORDS[role]):
            heading = excerpt(body.headings[column])
            raise LabError(f"line {body.header_line} has {heading}, but not its partner. {_HOW}")
    columns = [n for n in range(len(body.names)) if n not in taken and is_number(body.columns[n].text(0))]
    if len(columns) == 3 and (serial := body.columns[columns[0]].floats()) is not None:
        columns = columns[1:] if serial[0] in (0, 1) and (np.diff(serial) == 1).all() else columns
    if len(columns) != 2:
        raise LabError(f"it has no two columns of coordinates, and is no square matrix of fares. {_HOW}")
    return {"x": columns[0], "y": columns[1]}


def _name_columns(body: Body, taken: set[int]) -> list[int]:
    """The likeliest first. Words make better names than numbers, and must mostly differ unless headed as names."""
    headed = [column for word in _NAMES for column in _columns(body, [word]) if column not in taken]
    samples = {column: body.samples[column] for column in range(len(body.names)) if column not in taken}
    texts = [column for column, cells in samples.items() if 2 * sum(map(is_number, cells)) < len(cells)]
    varied = [column for column in texts if 2 * len(set(samples[column])) > len(samples[column])]
    called_name = [column for column in _columns(body, ["name"]) if column in texts]
    return list(dict.fromkeys([*(n for n in headed if n in varied or n in called_name), *varied, *headed]))


def _headed(body: Body, roles: dict[str, int]) -> Problem:
    others = [column for column in range(len(body.names)) if column not in roles.values()]
    notes = list(body.notes)
    if "fare" in roles:
        problem = listed_fares(body, roles["from"], roles["to"], roles["fare"])
        notes += problem.notes
    else:
        check_count(len(body.lines), tabled=False)
        problem = _located(body, roles, notes)
        kept = [column for column in (*others, roles.get("name")) if column is not None and body.headings[column]]
        texts = [[body.headings[column], *body.columns[column].texts()] for column in sorted(kept)]
        names = body.columns[roles["name"]].texts() if "name" in roles else []
        details = pack_details(list(map(list, zip(*texts, strict=True))))
        problem = replace(problem, packed_names=pack_names(names), packed_details=details)
    sides = [_hemisphere_column(body, roles[role], role) for role in _SIDES if role in roles]
    if others := [column for column in others if body.samples[column] and column not in sides]:
        source = f"The names are from {excerpt(body.names[roles['name']])}. " if "name" in roles else ""
        left_out = listing(body.names[column] for column in others)
        notes.append(f"{source}The route makes no use of {left_out}. Use --roles to choose other columns.")
    return replace(problem, notes=tuple(notes))


def _located(body: Body, roles: dict[str, int], notes: list[str]) -> Problem:
    if "latitude" in roles:
        longitudes, latitudes = (_signed(body, roles[role], role, notes) for role in ("longitude", "latitude"))
        for row in np.flatnonzero((longitudes == 0) & (latitudes == 0))[:1]:
            notes.append(f"Line {body.lines[row]} is at 0, 0, in the Atlantic. If that stands for no place, remove it.")
        return _on_globe(longitudes, latitudes)
    if "point" in roles:
        return _from_pairs(body, roles["point"], notes)
    axes = [roles[axis] for axis in "xyz" if axis in roles]
    points = np.column_stack([measured(body, column, "a coordinate", notes) for column in axes])
    order = body.options.coordinates
    if order in _ORDERS:
        return _in_degrees(body, points, order)
    if not order and "x" not in body.options.role_columns(ROLES) and len(axes) == 2 and _could_be_degrees(points):
        if not _headed_roles(body):
            raise LabError(
                "its numbers could be degrees or distances, and no header says which. "
                "Use --coordinates lat-lon, lon-lat or flat."
            )
        first, second = (excerpt(body.names[column]) for column in axes)
        if all(re.match("deg|°", body.units[column]) for column in axes):
            notes.append(f"{first} and {second} are in degrees, so they were read as longitude and latitude.")
            return _in_degrees(body, points, "lon-lat")
        notes.append(
            f"{first} and {second} were read as distances on a flat map, but they may be degrees of longitude and "
            "latitude. Use --coordinates lon-lat if they are, or flat if they are not."
        )
    return _on_plane(body, points)


def _could_be_degrees(points: Floats2) -> bool:
    smaller, larger = sorted(np.abs(points).max(axis=0))
    return bool(smaller <= 90 and 1 < larger <= 180 and (points % 1).any())


def _on_globe(longitudes: Floats, latitudes: Floats) -> Problem:
    return Problem(Metric.SPHERE, np.column_stack([longitudes, latitudes, np.zeros(len(latitudes))]))


def _on_plane(body: Body, points: Floats2) -> Problem:
    for row in np.flatnonzero(np.abs(points).max(axis=1) > MAX_MAGNITUDE):
        raise LabError(f"line {body.lines[row]} has a coordinate beyond the limit of {MAX_MAGNITUDE:g}.")
    return Problem(Metric.PLANE, np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))


def _in_degrees(body: Body, points: Floats2, order: str) -> Problem:
    longitudes, latitudes = points[:, :2].T if order == "lon-lat" else points[:, 1::-1].T
    for row in np.flatnonzero((np.abs(latitudes) > 90) | (np.abs(longitudes) > 360)):
        pair = f"{points[row, 0]:g} and {points[row, 1]:g}"
        raise LabError(
            f"on line {body.lines[row]}, {pair} cannot be {_ORDERS[order]}. Use --coordinates to say what they are."
        )
    return _on_globe(longitudes, latitudes)


def _from_pairs(body: Body, column: int, notes: list[str]) -> Problem:
    """A column of "50.9, 6.9", as maps on the web give it, or of points in WKT."""
    cells, pairs = body.columns[column].texts(), []
    for line, cell in zip(body.lines, cells, strict=True):
        if not (found := _pair(cell)):
            wanted = "a point, such as 48.86, 2.35 or POINT (2.35 48.86)"
            raise LabError(f"line {line} should hold {wanted}, not {excerpt(cell) if cell else 'an empty cell'}.")
        if found.re is _SIDED_PAIR:
            pairs.append([_angle(found[1].strip(), line, "latitude"), _angle(found[2].strip(), line, "longitude")])
        else:
            pairs.append([float(found[1]), float(found[2])])
    points, name = np.array(pairs), excerpt(body.names[column])
    first, second = np.abs(points).max(axis=0)
    said = re.search("(lat)|lon|lng", body.headings[column].casefold())
    if body.options.coordinates:
        order = body.options.coordinates
    elif min(first, second) > 90 or max(first, second) > 360:
        order = "flat"
        notes.append(f"The numbers in {name} are too large for degrees, so they were read as distances on a flat map.")
    elif _SIDED_PAIR.fullmatch(cells[0][:200]):
        order = "lat-lon"
    elif said and not _WKT.fullmatch(cells[0][:200]):
        order = "lat-lon" if said[1] else "lon-lat"
    else:
        order = "lon-lat" if first > 90 or (_WKT.fullmatch(cells[0][:200]) and second <= 90) else "lat-lon"
        other = "lat-lon" if order == "lon-lat" else "lon-lat"
        notes.append(f"{name} was read as {_ORDERS[order]}. Use --coordinates {other} to swap them, or flat.")
    return _on_plane(body, points) if order == "flat" else _in_degrees(body, points, order)


def _hemisphere_column(body: Body, column: int, role: str) -> int | None:
    """A GPS logger writes N or S, and E or W, in a column just after the angle."""
    letters = {cell.upper() for cell in body.samples[column + 1]} if column + 1 < len(body.names) else set()
    return column + 1 if letters and letters <= set(_SIDES[role]) else None


def _signed(body: Body, column: int, role: str, notes: list[str]) -> Floats:
    """Angles, negative to the south and west, whether the cell, the next one or the heading says so."""
    angles = _angles(body, column, role)
    name = excerpt(body.names[column])
    if (beside := _hemisphere_column(body, column, role)) is not None:
        notes.append(f"The side of each {role} was read from {excerpt(body.names[beside])}.")
        is_negative = np.array([cell.upper() == _SIDES[role][1] for cell in body.columns[beside].texts()])
        return np.where(is_negative, -np.abs(angles), angles)
    # A lone letter counts only as a unit, since the s of "s_lat" may mean start.
    words = {word for word in _words(body.headings[column]) if len(word) > 1}
    words.update(
        re.findall(r"[a-z]+", body.units[column].casefold()),
        re.findall(r"° ?([nsew])\b", body.headings[column].casefold()),
    )
    positive, negative = _SIDE_WORDS[role]
    if words & negative and not words & positive:
        if (angles >= 0).all() and not body.columns[column].matches("[NSEWnsew]").any():
            notes.append(f"{name} counts to the {max(negative, key=len)}, as its heading says.")
            return -angles
        notes.append(f"{name} has signs of its own, which were followed whatever its heading says.")
    return angles


def _angles(body: Body, column: int, role: str) -> Floats:
    """No angle has thousands, so a comma marks decimals."""
    cells = body.columns[column]
    values = cells.floats()
    values = cells.swapped(",", ".").floats() if values is None else values
    if values is not None and (np.abs(values) <= (90 if role == "latitude" else 360)).all():
        return values
    return np.array([_angle(cell, line, role) for cell, line in zip(cells.texts(), body.lines, strict=True)])


def _angle(cell: str, line: int, role: str) -> float:
    sides = _SIDES[role]
    limit = 90 if role == "latitude" else 360
    number = numeral(cell)
    text = number.sign + number.digits if number and (number.power, number.unit) == ("0", "") else cell[:60]
    if found := _ANGLE.fullmatch(text.upper().replace("\u2212", "-")):
        before, *parts, after = found.groups("0")
        degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
        angle = degrees + minutes / 60 + seconds / 3600
        if angle <= limit and max(minutes, seconds) < 60 and before + after in ("", "+", "-", *sides):
            return -angle if before + after in ("-", sides[1]) else angle
    what = "a latitude from -90 to 90" if role == "latitude" else "a longitude from -180 to 360"
    raise LabError(f"line {line} should hold {what}, not {excerpt(cell) if cell else 'an empty cell'}.")
