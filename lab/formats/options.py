"""What a user can settle about a file that could be read in more than one way."""

import csv
import io
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields

from lab.core.errors import LabError, excerpt, unknown

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": "  ", "space": " "}
TYPES = ("number", "date", "time", "text", "exact")
CHOICES = {
    "separator": tuple(SEPARATORS),
    "decimal": ("point", "comma"),
    "dates": ("day-first", "month-first"),
    "coordinates": ("lat-lon", "lon-lat", "flat"),
}
_SIGNS = {sign: name for name, sign in SEPARATORS.items()} | {"\\t": "tab"}

# The help for each option that an engine takes, by the name of its flag.
SHEET_OPTIONS = {
    "sheet": "the workbook's sheet, by its name or number (default: the fullest that is not hidden)",
    "header_row": "the line with the columns' names, or 0 for none (default: found from the cells)",
    "separator": f"what stands between cells: {', '.join(SEPARATORS)} (default: found from the lines)",
    "decimal": "point or comma, for numbers such as 1,500",
}
_DATES = {"dates": "day-first or month-first, for dates such as 01/02/2024"}
TABLE_OPTIONS = {
    **SHEET_OPTIONS,
    **_DATES,
    "types": f'such as "zip=text, mass=number", of {", ".join(TYPES)}; a cell that does not fit becomes a gap',
}
PLACE_OPTIONS = {
    **SHEET_OPTIONS,
    "coordinates": "lat-lon, lon-lat or flat, for two numbers whose heading does not say",
    "roles": 'such as "name=Customer, latitude=3", of name, latitude, longitude, x, y, z, point, from, to, fare',
}
PRICE_OPTIONS = {
    **SHEET_OPTIONS,
    **_DATES,
    "ticker": "which of the file's markets to trade (default: the first)",
    "roles": 'such as "close=Last, date=2", of date, close, ticker, advancing, declining',
}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left empty is found from the file. `types` and `roles` are as `as_pairs` writes them."""

    sheet: str = ""
    header_row: int | None = None
    separator: str = ""
    decimal: str = ""
    dates: str = ""
    types: str = ""
    coordinates: str = ""
    ticker: str = ""
    roles: str = ""

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> "ReadOptions":
        for name in values.keys() - {each.name for each in fields(cls)}:
            raise unknown("option of reading", name, (each.name for each in fields(cls)))
        texts = {name: _as_text(name, value) for name, value in values.items() if value is not None}
        for name, choices in CHOICES.items():
            if texts.get(name, "") not in ("", *choices):
                raise LabError(f"{name} must be one of {', '.join(choices)}, not {excerpt(values[name])}.")
        row = texts.pop("header_row", "")
        if row and not re.fullmatch(r"[0-9]{1,8}", row):
            raise LabError(f"header_row must be a line's number, or 0 for no header, not {excerpt(row)}.")
        return cls(header_row=int(row) if row else None, **texts)

    def given(self) -> dict[str, str | int]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value not in ("", None)}

    def column_types(self) -> dict[str, str]:
        types = {column: kind.lower() for column, kind in _pairs(self.types, "types", "zip=text", str.rpartition)}
        for kind in types.values():
            if kind not in TYPES:
                raise unknown("type of column", kind, TYPES)
        return types

    def role_columns(self, known: Collection[str]) -> dict[str, str]:
        """A role with no column is one that nothing shall have."""
        roles = {role.lower(): column for role, column in _pairs(self.roles, "roles", "name=Town", str.partition)}
        for role in roles:
            if role not in known:
                raise unknown("role", role, known)
        return roles


AS_FOUND = ReadOptions()


def as_pairs(pairs: Mapping[str, object]) -> str:
    """Such as `name=Town,latitude=3`. A pair with a comma in it goes in quotes."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(f"{key}={value}" for key, value in pairs.items())
    return text.getvalue()


def without_flags(sentences: str) -> str:
    """A note or an error for the window, where the preview takes the place of flags. They come in a last sentence."""
    return re.sub(r" Use --[a-z].*$", "", sentences)


def _as_text(name: str, value: object) -> str:
    if isinstance(value, Mapping):
        return as_pairs(value)
    text = str(value)
    if name == "separator":
        text = _SIGNS.get(text, text)
    if name == "decimal":
        text = {".": "point", ",": "comma"}.get(text, text)
    return re.sub("[ _,]+", "-", text.strip().lower()) if name in CHOICES else text.strip()


def _pairs(
    text: str, name: str, example: str, split: Callable[[str, str], tuple[str, str, str]]
) -> list[tuple[str, str]]:
    pairs = []
    for item in filter(str.strip, next(csv.reader([" ".join(text[:100_000].split())], skipinitialspace=True))):
        key, sign, value = split(item, "=")
        if not sign:
            raise LabError(f"{name} are pairs such as {example}, with commas between them, not {excerpt(item)}.")
        pairs.append((key.strip(), value.strip()))
    return pairs
