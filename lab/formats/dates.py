"""Dates, times of day and durations, as tables spell them. Moments are read by the clock on the wall."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.formats.numerals import LONGEST, Numbers, is_gap

if TYPE_CHECKING:
    from lab.formats.cells import Cells

FIRST_DAY, LAST_DAY = -719_162, 2_932_896
_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = -25_569
_MONTH_NAMES = (
    "january januar janvier enero gennaio janv ene gen",
    "february februar février febrero febbraio févr fév",
    "march märz mars marzo mär mrz",
    "april avril abril aprile avr abr",
    "may mai mayo maggio mag mei",
    "june juni juin junio giugno giu",
    "july juli juillet julio luglio juil lug",
    "august août agosto ago",
    "september septembre septiembre settembre sept set",
    "october oktober octobre octubre ottobre okt ott",
    "november novembre noviembre",
    "december dezember décembre diciembre dicembre dez déc dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?:[ \x{202f}]?[aApP]\.?[mM]\.?)?"
_ZONE = r" ?(?:Z|[A-Z]{3,4})? ?(?:[+-][0-9]{1,2}(?::?[0-9]{2})?)?"
_MOMENT = rf"^(?P<day>.*?)(?:(?:^|,? +|T|_)(?P<clock>{_CLOCK}){_ZONE})?$"
_ONE_MOMENT = re.compile(_MOMENT.replace(r"\x{202f}", "\u202f"))
_OFFSET = r":[0-9]{2}(?:[.,][0-9]+)? ?(?:[A-Z]{3})?(?P<offset>Z|[+-][0-9]{2}(?::?[0-9]{2})?)$"
_DURATION = re.compile(r"([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9]))?(?:[.,]([0-9]{1,9}))?")
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<year>\d{4})(?P<sign>[-/. ]|\. )(?P<month>\d\d?)(?P=sign)(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
        r"(?P<first>\d\d?)(?P<sign>[-/.]|\. )(?P<second>\d\d?)(?P=sign)(?P<year>\d{4}|\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<name>[^\W\d]+)\.?,?[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?P<name>[^\W\d]+)\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(?P<year>\d{4}|\d\d)",
        r"(?P<year>\d{4})[-/ ](?P<name>[^\W\d]+)[-/ ](?P<day>\d\d?)",
        r"(?P<name>[^\W\d]+)\.?[-/ ](?P<year>\d{4})",
        r"(?P<year>(?:1[89]|2[01])\d\d)[-/m](?P<month>\d\d)",
        r"(?P<year>(?:1[89]|2[01])\d\d)[- ]?q(?P<quarter>[1-4])",
    )
]
_COMPACT = re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)")


class Day(NamedTuple):
    """Days since 1970 in each order, or NaN. The two differ only for a spelling such as 01/02/2024."""

    day_first: float
    month_first: float


_NO_DAY = Day(np.nan, np.nan)


def _since_epoch(year: int, month: int, day: int) -> float:
    try:
        return float((datetime(year, month, day) - _EPOCH).days)
    except ValueError:
        return np.nan


def _day(text: str, *, compact: bool = False) -> Day:
    text = " ".join(text.lower().split()) if len(text) <= LONGEST else ""
    text = text[weekday.end() :] if (weekday := _WEEKDAY.match(text)) else text
    forms = [*_FORMS, _COMPACT] if compact else _FORMS
    if not (found := next(filter(None, (form.fullmatch(text) for form in forms)), None)):
        return _NO_DAY
    parts = found.groupdict()
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if 2000 + year <= date.today().year + 10 else 1900
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        return Day(_since_epoch(year, second, first), _since_epoch(year, first, second))
    if "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2
    else:
        month = _MONTHS.get(parts["name"], 0) if "name" in parts else int(parts["month"])
    days = _since_epoch(year, month, int(parts.get("day", 1)))
    return Day(days, days)


def _fraction(clock: str) -> float:
    """Of a day, or NaN."""
    if not clock:
        return 0.0
    parts = [float(part.replace(",", ".")) for part in re.findall(r"[0-9]+(?:[.,][0-9]+)?", clock)]
    hours, minutes, seconds = (*parts, 0.0)[:3]
    if half := re.search("[ap]", clock.lower()):
        hours = hours % 12 + (12 if half[0] == "p" else 0) if hours <= 12 else np.nan
    fraction = (3600 * hours + 60 * minutes + seconds) / 86_400
    return fraction if minutes < 60 and seconds < 61 and fraction <= 1 else np.nan


def moment_kind(cell: str) -> str:
    """One of date, time and nothing."""
    found = _ONE_MOMENT.match(cell) if 4 <= len(cell) <= LONGEST and re.search("[0-9]", cell) else None
    if not found or np.isnan(_fraction(found["clock"] or "")):
        return ""
    if not found["day"]:
        return "time"
    return "" if np.isnan(_day(found["day"], compact=bool(found["clock"]))).all() else "date"


def shown_order(cells: Iterable[str]) -> str:
    """The order that most of the dates which can have only one have, or nothing."""
    days = [_day(found["day"]) for cell in cells if (found := _ONE_MOMENT.match(cell[:LONGEST]))]
    return _order(np.array(days).reshape(-1, 2))


def _order(days: Floats) -> str:
    day_first, month_first = np.isfinite(days).sum(axis=0)
    return "" if day_first == month_first else "day-first" if day_first > month_first else "month-first"


class Dates(NamedTuple):
    """A cell that is no date is NaN. `ambiguous` is the row of a date whose order nothing shows."""

    values: Floats
    ambiguous: int | None = None


def read_dates(cells: "Cells", order: str = "") -> Dates:
    """Days since 1970. Without an `order` it is the one that the dates show, or else day first."""
    if (values := cells.iso_days()) is not None and values.min(initial=0) >= FIRST_DAY:
        return Dates(values)
    # A million moments have few days and few times of day.
    days, clocks = cells.trimmed().groups("(?s)" + _MOMENT)
    spellings, which = days.distinct()
    both = np.array([_day(text, compact=True) for text in spellings.texts()]).reshape(-1, 2)
    order = order or _order(both)
    values = both[which, int(order == "month-first")] + _fractions(clocks)
    values[values >= LAST_DAY + 1] = np.nan
    differing = np.flatnonzero(np.abs(both[:, 0] - both[:, 1]) > 0)
    return Dates(values, int((which == differing[0]).argmax()) if len(differing) and not order else None)


def _fractions(clocks: "Cells") -> Floats:
    spellings, which = clocks.distinct()
    return np.array([_fraction(text) for text in spellings.texts()], float)[which]


def _read_spellings(cells: "Cells", read: Callable[[str], float]) -> Numbers:
    """Each spelling is read once. One that gives NaN is a stray, unless it is a gap."""
    spellings, which = cells.distinct()
    texts = spellings.texts()
    values = np.array([read(text) for text in texts])
    is_stray = np.isnan(values) & ~np.array([is_gap(text) for text in texts], bool)
    return Numbers(values[which], np.flatnonzero(is_stray[which]).tolist())


def _time_of_day(cell: str) -> float:
    found = _ONE_MOMENT.match(cell[:LONGEST])
    return _fraction(found["clock"]) if found and found["clock"] and not found["day"] else np.nan


def read_times(cells: "Cells") -> Numbers:
    """Fractions of a day."""
    return _read_spellings(cells, _time_of_day)


def has_offset(cell: str) -> bool:
    return re.search(_OFFSET, cell[:LONGEST]) is not None


def zone_offsets(cells: "Cells") -> Floats:
    """From UTC, in days. NaN where a cell gives none."""
    spellings, which = cells.trimmed().groups(_OFFSET)[0].distinct()
    digits = [text.replace("Z", "+00").replace(":", "").ljust(5, "0") for text in spellings.texts()]
    minutes = [
        (-1 if text[0] == "-" else 1) * (60 * int(text[1:3]) + int(text[3:])) if text[0] in "+-" else np.nan
        for text in digits
    ]
    offsets: Floats = np.array(minutes, float)[which] / 1440
    return offsets


def is_duration(cell: str) -> bool:
    return _DURATION.fullmatch(cell) is not None


def _seconds(cell: str, *, in_hours: bool) -> float:
    if not (found := _DURATION.fullmatch(cell)):
        return np.nan
    first, second, third, fraction = found.groups()
    last = float(f"{third or second}.{fraction or 0}")
    if third:
        return 3600 * int(first) + 60 * int(second) + last
    return (60 * int(first) + last) * (60 if in_hours else 1)


def read_durations(cells: "Cells", *, in_hours: bool) -> Numbers:
    """Seconds. Two parts are minutes and seconds or, `in_hours`, hours and minutes."""
    return _read_spellings(cells, partial(_seconds, in_hours=in_hours))


def numbered_dates(numbers: Floats) -> tuple[Floats, str] | None:
    """Days since 1970, and what the numbers were taken for, if all are dates in one of the ways that programs count."""
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return None
    low, high = known.min(), known.max()
    if low >= 1000_01_01 and high <= 2200_12_31 and not (known % 1).any():
        distinct, which = np.unique(known.astype(int), return_inverse=True)
        days = numbers.copy()
        days[~np.isnan(numbers)] = np.array([_day(str(each), compact=True).day_first for each in distinct])[which]
        return (days, "") if np.isfinite(days).sum() == len(known) else None
    # From 1908, so that years are left alone.
    if low >= 3000 and high <= 80_000:
        return numbers + _SPREADSHEET_EPOCH, "a spreadsheet's count of days"
    for name, per_second in (("seconds", 1), ("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)):
        if low >= 1e8 * per_second and high <= 5e9 * per_second:
            return numbers / (86_400 * per_second), f"{name} since 1970, in UTC"
    return None


def spelt(days: float) -> str:
    """In the ISO way, with the time of day if there is one."""
    moment = _EPOCH + timedelta(milliseconds=round(min(days, LAST_DAY + 0.99999) * 86_400e3))
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


def spelt_time(fraction: float) -> str:
    return spelt(fraction)[11:] or "00:00:00"
