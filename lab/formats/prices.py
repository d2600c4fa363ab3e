"""Daily closing prices as Yahoo and Stooq export them, and counts of advancing and declining stocks."""

import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError, excerpt
from lab.formats.datasets import Table, parse_table
from lab.formats.files import naming
from lab.formats.sheets import read_rows

MAX_DAYS, PRICE_RANGE = 50_000, (1e-9, 1e12)
# In order of choice. The adjusted close allows for splits and dividends; Stooq also writes in Polish.
_CLOSES = ("adjclose", "adjustedclose", "close", "closelast", "zamkniecie", "price")
_SPELLINGS = (
    *("%Y %m %d", "%Y%m%d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y"),
    *("%b %d %Y", "%d %b %Y", "%d %b %y", "%B %d %Y", "%d %B %Y"),
)
_TIME = re.compile(r"[ T]\d\d?:\d\d.*")
_EPOCH, _MOST_MISSING = date(1970, 1, 1).toordinal(), 0.1


def _day(cell: str, spelling: str) -> int:
    words = " ".join(re.findall(r"\w+", _TIME.sub("", cell))).replace("Sept ", "Sep ")
    if spelling == "%Y%m%d" and len(words) != 8:
        raise ValueError(cell)
    found = datetime.strptime(words, spelling)
    # Python takes 68 for 2068, but no price lies in the future.
    is_ahead = "%y" in spelling and found.year > date.today().year
    return found.replace(year=found.year - 100 * is_ahead).toordinal() - _EPOCH


def _spellings_of(cell: str) -> list[str]:
    found = []
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            _day(cell, spelling)
            found.append(spelling)
    return found


def read_days(cells: list[str]) -> Floats:
    """Days since 1970. All are in one spelling."""
    readings: set[tuple[int, ...]] = set()
    furthest = 0
    for spelling in _spellings_of(cells[0]):
        days: list[int] = []
        with suppress(ValueError):
            days.extend(_day(cell, spelling) for cell in cells)
            readings.add(tuple(days))
        furthest = max(furthest, len(days))
    if not readings:
        raise LabError(
            f"{excerpt(cells[furthest])} is not a date{', or not spelt as the others are' * (furthest > 0)}."
        )
    if len(readings) > 1:
        raise LabError(f"{excerpt(cells[0])} could begin with the day or the month. Write dates as 2004-06-18.")
    return np.array(readings.pop(), float)


def _series(table: Table, column: int) -> Floats2:
    """Days and values, oldest first, without the rows that have no value."""
    rows = table.values[~np.isnan(table.usable(column))]
    if not 0 < len(rows) <= MAX_DAYS or table.columns[column].levels is not None:
        raise LabError(f"column {excerpt(table.names[column])} must hold 1 to {MAX_DAYS:,} numbers.")
    dated = (
        n for n in range(len(table.names)) if n != column and _spellings_of(table.text(n, rows[len(rows) // 2, n]))
    )
    if (dates := next(dated, None)) is None:
        raise LabError("it has no column of dates, such as 2004-06-18.")
    series = np.unique(
        np.column_stack([read_days([table.text(dates, n) for n in rows[:, dates]]), rows[:, column]]), axis=0
    )
    for day in series[1:, 0][np.diff(series[:, 0]) == 0]:
        raise LabError(f"it has two values for {spelt(day)}. It must have one row a day, for one market.")
    return series


def spelt(day: float) -> str:
    return date.fromordinal(int(day) + _EPOCH).isoformat()


def _named(table: Table, names: tuple[str, ...]) -> int | None:
    words = [re.sub(r"[^a-z]", "", name.lower().replace("ę", "e")) for name in table.names]
    return next((place for name in names for place, word in enumerate(words) if word == name), None)


def _read(path: Path) -> Table:
    """Yahoo's downloads can have a row of tickers under the header."""
    rows = read_rows(path)
    with naming(path):
        return parse_table(rows[:1] + rows[2:] if [row.cells[0] for row in rows[:2]] == ["Price", "Ticker"] else rows)


def _main_series(path: Path, table: Table, names: tuple[str, ...]) -> Floats2:
    with naming(path):
        if (column := _named(table, names)) is None and len(table.names) != 2:
            raise LabError(
                f"it needs a column called Close, or only dates and values. It has: {', '.join(table.names[:20])}."
            )
        return _series(table, 1 if column is None else column)


def read_market(prices: Path, *counts: Path) -> Floats2:
    """Rows of the day, the close, and advancing less declining, which is NaN where it is not known.

    The counts are two files, or two columns beside the prices. With counts, only the days that they span are kept.
    """
    table, sides = _read(prices), (("advancing", "advances", "advn"), ("declining", "declines", "decln"))
    market = np.pad(_main_series(prices, table, _CLOSES), ((0, 0), (0, 1)), constant_values=np.nan)
    for day, price, _ in market[(market[:, 1] < PRICE_RANGE[0]) | (market[:, 1] > PRICE_RANGE[1])]:
        raise LabError(f"{prices.name}: {price:g}, on {spelt(day)}, cannot be a price.")
    if len(counts) not in (0, 2):
        raise LabError("Counts come as two files: the advancing stocks, and then the declining ones.")
    if not counts and None in [_named(table, names) for names in sides]:
        return market
    if counts and "dec" in counts[0].stem.lower() and "adv" in counts[1].stem.lower():
        counts = counts[::-1]
    sources = [(path, _read(path)) for path in counts] or [(prices, table)] * 2
    up, down = (_main_series(*source, names + _CLOSES) for source, names in zip(sources, sides, strict=True))
    days, ups, downs = np.intersect1d(up[:, 0], down[:, 0], return_indices=True)
    _, here, there = np.intersect1d(market[:, 0], days, return_indices=True)
    if not len(here) or len(here) < (1 - _MOST_MISSING) * (here[-1] - here[0] + 1):
        raise LabError(f"The counts share only {len(here):,} dates with the prices, which leaves too many gaps.")
    market[here, 2] = (up[ups, 1] - down[downs, 1])[there]
    return market[here[0] : here[-1] + 1].copy()
