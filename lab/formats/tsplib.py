"""TSPLIB files of type EUC_2D."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError, excerpt
from lab.core.numbers import is_ambiguous, plain_number
from lab.formats.files import naming, read_text

MAX_BYTES = 32 * 2**20
# Up to here, sums of rounded distances stay exact in a float.
MAX_COORDINATE = 1e11
_KEYWORD = re.compile(r"([A-Za-z_]+)[\s:=;,]*(.*)")
_UNSUPPORTED_SECTIONS = {"FIXED_EDGES_SECTION", "EDGE_WEIGHT_SECTION", "EDGE_DATA_SECTION", "TOUR_SECTION"}


def read_tsplib(path: Path) -> Floats2:
    text = read_text(path, MAX_BYTES)
    with naming(path):
        return parse_tsplib(text)


def parse_tsplib(text: str) -> Floats2:
    """The cities' x and y, in file order."""
    header: dict[str, str] = {}
    rows: list[tuple[int, str]] = []
    section = ""
    for number, line in _lines(text):
        keyword = _KEYWORD.fullmatch(line)
        name = keyword[1].upper() if keyword else ""
        if name == "EOF":
            break
        if name.endswith("_SECTION"):
            header[section := name] = ""
        elif section == "NODE_COORD_SECTION":
            rows.append((number, line))
        elif keyword:
            header[name] = keyword[2]
    _check_kind(header)

    cities: dict[float, list[float]] = {}
    for number, line in rows:
        label, *place = _fields(line, number)
        if label in cities:
            raise LabError(f"line {number} lists city {label:g} a second time.")
        cities[label] = place
    if not cities:
        raise LabError("its NODE_COORD_SECTION lists no cities.")
    if header.get("DIMENSION", str(len(cities))).lstrip("0") != str(len(cities)):
        raise LabError(f"DIMENSION is {excerpt(header['DIMENSION'])}, but {len(cities)} cities are listed.")
    return np.array(list(cities.values()))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        # Spreadsheets pad short rows with separators. DOS editors end a file with Ctrl+Z.
        line = line.strip().strip("\ufeff\x1a,; \t")
        if line and not line.startswith("#"):
            yield number, line


def _check_kind(header: dict[str, str]) -> None:
    for keyword, supported in (("TYPE", "TSP"), ("EDGE_WEIGHT_TYPE", "EUC_2D")):
        if keyword in header and header[keyword].upper().split()[:1] != [supported]:
            raise LabError(f"its {keyword} is {excerpt(header[keyword])}; only {supported} can be opened.")
    for section in sorted(_UNSUPPORTED_SECTIONS & header.keys()):
        raise LabError(f"it has a {section}, which is not supported.")
    for keyword in ("NODE_COORD_SECTION", "EDGE_WEIGHT_TYPE"):
        if keyword not in header:
            raise LabError(f"this is not a TSPLIB map: it has no {keyword} line.")


def _fields(line: str, number: int) -> list[float]:
    fields = re.split(r",?\s+|\s*;\s*", line)
    if len(fields) != 3:
        fields = line.split(",")
    for field in filter(is_ambiguous, fields):
        raise LabError(f"on line {number}, the comma in {field} could mark thousands or decimals. Use a point or none.")
    try:
        values = [float(plain_number(field, whole=False)) for field in fields]
    except ValueError:
        values = []
    if len(values) != 3 or not all(map(math.isfinite, values)):
        raise LabError(f"line {number} should hold a city's number, x and y, not {excerpt(line)}.")
    if max(map(abs, values)) > MAX_COORDINATE:
        raise LabError(f"line {number} has a coordinate beyond the limit of {MAX_COORDINATE:g}.")
    return values
