"""Numbers, gaps and units, as tables spell them."""

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.core.errors import excerpt

if TYPE_CHECKING:
    from lab.formats.cells import Cells

LONGEST = 100
TEXT_GAPS = {"", "na", "n/a", "nan", "null", "?", "-", "--", ".", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
# Among text, these could be meant.
GAPS = TEXT_GAPS | {"none", "missing", "n.a.", "<na>", "nat", "-nan", "\\n", "..", "...", "---", "\u2013", "\u2014"}
GAPS |= {"#name?", "#null!", "#nv", "#wert!"}

_UNIT = (
    r"(?:[nµμumcdhkMG]?(?:m|g|s|l|L|A|V|W|Wh|J|N|Pa|Hz|Ω|mol|bar|B|eV|cal|T|F|C)|K|°[CF]?|℃|deg ?[CF]?|%|‰|h|hrs?|min|"
    r"sec|days?|years?|yrs?|in|ft|yd|mi|lbs?|oz|t|mph|kph|rpm|pp[mb]|psi|atm|rad|dB|px|ohms?|USD|EUR|GBP|CHF|[$€£¥₹])"
)
_UNITS = rf"{_UNIT}(?:\^?-?[1-4]|[²³])?(?:[/*·. ]{_UNIT}(?:\^?-?[1-4]|[²³])?){{0,3}}"
_UNIT_CELL = re.compile(
    rf"(?:1/)?{_UNITS}|[(\[].*[)\]]|(?i:degrees?\w*|met(er|re)s?|seconds?|minutes?|hours?|(kilo)?grams?|volts?|percent)"
)
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<money>[$€£¥₹]?) ?(?P<inner_sign>[+-]?)(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '][0-9])*)"
    rf"(?:(?:[eEdD]| ?[x\u00d7*] ?10\^)(?P<power>[+-]?[0-9]+))?(?P<gap> ?)(?P<unit>{_UNITS})?"
)
_SAME_UNITS = {"€": "EUR", "$": "USD", "£": "GBP", "℃": "C", "degC": "C", "°C": "C", "degF": "F", "°F": "F", "deg": "°"}
_SAME_UNITS |= {"sec": "s", "hr": "h", "hrs": "h", "lbs": "lb", "L": "l", "mL": "ml", "days": "day", "ohms": "Ω"}
_SAME_UNITS |= {"ohm": "Ω", "years": "yr", "year": "yr", "yrs": "yr", "kph": "km/h"}
_POWERS_AND_MICRO = str.maketrans("²³µμ·", "23uu*", "^ ")
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_STYLES = {
    ".": re.compile(r"([1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d+)(\.\d*)?|\.\d+"),
    ",": re.compile(r"([1-9]\d{0,2}([. ']\d{3})+|\d+)(,\d*)?|,\d+"),
}
_UNGROUPED = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


class Numeral(NamedTuple):
    """`marks` are the decimal marks that its digits could have."""

    sign: str
    digits: str
    power: str
    unit: str
    marks: str

    def value(self, mark: str) -> float:
        return float(f"{self.sign}{self.digits.translate(_UNGROUPED[mark])}e{self.power}")

    @property
    def is_ambiguous(self) -> bool:
        """As 1,500 and 1.500 are."""
        return len(self.marks) == 2 and ("," in self.digits or "." in self.digits)


def numeral(cell: str) -> Numeral | None:
    text = cell.translate(_PLAIN_SIGNS).strip("'") if len(cell) <= LONGEST else ""
    # Accounts put a loss in brackets, or its sign last.
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif text.endswith("-") and ("." in text or "," in text):
        text = f"-{text[:-1]}"
    if not (found := _DRESSED.fullmatch(text)) or (found["sign"] and found["inner_sign"]):
        return None
    unit = found["unit"] or ""
    # 12A is a seat, and 5m may be five million.
    if len(unit) == 1 and unit.isalpha() and not found["gap"]:
        return None
    marks = "".join(mark for mark, style in _STYLES.items() if style.fullmatch(found["digits"]))
    sign = found["sign"] or found["inner_sign"]
    return Numeral(sign, found["digits"], found["power"] or "0", found["money"] + unit, marks) if marks else None


def is_number(cell: str) -> bool:
    return numeral(cell) is not None


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_unit(cell: str) -> bool:
    return len(cell) <= LONGEST and _UNIT_CELL.fullmatch(cell) is not None


def are_other_units(one: str, other: str) -> bool:
    """Only if both are symbols that are known, since a heading may spell its unit in any way."""
    plain = {_SAME_UNITS.get(each, each) for each in (unit.translate(_POWERS_AND_MICRO) for unit in (one, other))}
    return len(plain) == 2 and all(re.fullmatch(_UNITS, unit[:LONGEST]) for unit in (one, other))


def shown_mark(cells: Iterable[str]) -> str:
    """The decimal mark of the first number that can have only one, or nothing."""
    numerals = (numeral(cell) for cell in cells if not cell.isdigit())
    return next((each.marks for each in numerals if each and len(each.marks) == 1), "")


class Numbers(NamedTuple):
    """A cell that is no number is NaN. Unless it is a gap, it is among the `strays`, which are rows."""

    values: Floats
    strays: list[int]
    unit: str = ""


def read_numbers(cells: "Cells", mark: str, gaps: Collection[str] = ()) -> Numbers:
    """A number with another decimal mark, or with another unit than the first, is a stray.

    It is quicker if told how the `gaps` are spelt.
    """
    plain = cells if mark == "." else cells.swapped(",", ".")
    if (values := plain.floats(gaps)) is not None or (values := (plain := plain.trimmed()).floats(gaps)) is not None:
        return Numbers(values, [])
    # Python looks only at the cells that are more than digits and a mark.
    is_plain = plain.matches(r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?$")
    values = np.full(len(cells), np.nan)
    values[is_plain] = plain[np.flatnonzero(is_plain)].floats()
    rows = np.flatnonzero(~is_plain)
    spellings, which = cells[rows].distinct()
    found, is_stray, unit = np.full(len(spellings), np.nan), np.zeros(len(spellings), bool), ""
    for index, cell in enumerate(spellings.texts()):
        number = numeral(cell)
        if number and mark in number.marks and number.unit in ("", unit or number.unit):
            found[index] = number.value(mark)
            unit = unit or number.unit
        else:
            is_stray[index] = not is_gap(cell)
    values[rows] = found[which]
    return Numbers(values, rows[is_stray[which]].tolist(), unit)


def complaint(cell: str, line: int, what: str, mark: str = ".") -> str:
    """Why a cell is a stray."""
    number = None if what in ("a date", "a time of day") else numeral(cell)
    if number and mark not in number.marks:
        return f"on line {line}, {excerpt(cell)} does not mark its decimals as the other numbers do."
    if number and number.unit:
        return f"on line {line}, {excerpt(cell)} has another unit than the numbers above it."
    return f"line {line} should hold {what}, not {excerpt(cell) if cell else 'an empty cell'}."
