"""Daily closing prices as Yahoo, Stooq and others export them, and counts of advancing and declining stocks."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt, listing
from lab.formats import dates
from lab.formats.bodies import Body, read_body
from lab.formats.columns import folded
from lab.formats.fares import measured
from lab.formats.files import naming
from lab.formats.held import HeldTable
from lab.formats.kinds import read_dates_of
from lab.formats.numerals import is_number
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.sheets import name_of
from lab.formats.skipping import spelt_lines

MAX_DAYS, PRICE_RANGE = 50_000, (1e-9, 1e12)
ROLES = {"date": "Date", "close": "Close", "ticker": "Ticker", "advancing": "Advancing", "declining": "Declining"}
# In order of choice. The adjusted close allows for splits and dividends; Stooq also writes in Polish.
_WORDS = {
    "close": (
        *("adj close", "adjusted close", "close adj", "adjclose", "adjusted", "close last", "close", "closing price"),
        *("zamkniecie", "schlusskurs", "schluss", "cierre", "clôture", "last", "price"),
    ),
    "advancing": ("advancing", "advances", "advn"),
    "declining": ("declining", "declines", "decln"),
    "ticker": ("ticker", "symbol", "name", "stock"),
    "date": ("date", "datum", "data", "fecha", "datetime", "timestamp", "day", "time"),
}
_OTHER_FIGURES = {"open", "high", "low", "volume", "vol", "change", "prev", "previous", "time", "date"}
_MOST_MISSING = 0.1
# A two-for-one split halves the price, give or take that day's own move.
_SPLIT_RATIO = 1.5


class Market(NamedTuple):
    """`rows` hold the day, the close, and advancing less declining, which is NaN where it is not known."""

    rows: Floats2
    notes: tuple[str, ...]


class Listing(NamedTuple):
    """The columns of one market, by role. If there is a column of tickers, its `rows` are only some."""

    roles: dict[str, int]
    rows: Ints
    ticker: str
    tickers: list[str]


def read_days(cells: list[str]) -> Floats:
    """Days since 1970, of dates that a user has typed."""
    from lab.formats.cells import Cells

    found = dates.read_dates(Cells.of(cells))
    for row in np.flatnonzero(np.isnan(found.values)):
        raise LabError(f"{excerpt(cells[row])} is not a date.")
    if found.ambiguous is not None:
        cell = excerpt(cells[found.ambiguous])
        raise LabError(f"{cell} could begin with the day or the month. Write dates as 2004-06-18.")
    return np.floor(found.values)


def spelt(day: float) -> str:
    return dates.spelt(np.floor(day))


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:80]).casefold().replace("ę", "e")
    return " ".join(re.findall(r"[^\W\d_]+", spaced))


def count_known(cells: list[str]) -> int:
    """Yahoo heads its column of dates Price, so that word marks no header."""
    return sum(_words(cell) in _WORDS["close"][:-1] for cell in cells[:200]) > 0


def _is_numeric(body: Body, column: int) -> bool:
    return 2 * sum(map(is_number, sample := body.samples[column][:30])) > len(sample)


def _headed(body: Body, role: str) -> list[int]:
    headings = [_words(heading) for heading in body.headings]
    return [column for word in _WORDS[role] for column, heading in enumerate(headings) if heading == word]


def _closes(body: Body, taken: set[int]) -> dict[str, int]:
    """By ticker, which may stand before or after the heading, or in another row of the header."""
    columns = [column for column in range(len(body.names)) if column not in taken and _is_numeric(body, column)]
    closes: dict[str, int] = {}
    for words in _WORDS["close"]:
        pattern = re.compile(rf"(?<![^\W_]){'[ ._/-]?'.join(words.split())}(?![^\W_])(?:[ ._]price)?\**", re.IGNORECASE)
        for column in columns:
            texts = [body.headings[column].replace("ę", "e"), *body.labels[column]]
            if column not in closes.values() and (text := next(filter(pattern.search, texts), None)):
                beside = re.sub(r"^\d+\.|[(\[].*", "", pattern.sub(" ", text)).strip(" ._-:<>")
                if not _OTHER_FIGURES & set(_words(beside).split()):
                    closes.setdefault(beside or next((each for each in texts if each and each != text), ""), column)
    if "" in closes:
        return {"": closes[""]}
    if not closes and not any(_OTHER_FIGURES & set(_words(body.headings[column]).split()) for column in columns):
        # Only dates and values, or a column of closes for each market.
        closes = {body.names[column]: column for column in columns if len(columns) == 1 or body.header_line}
    return dict(sorted(closes.items(), key=lambda item: item[1]))


def _date_column(body: Body, taken: set[int]) -> int:
    others = [column for column in (*_headed(body, "date"), *range(len(body.names))) if column not in taken]
    for column in others:
        if 2 * sum(dates.moment_kind(cell) == "date" for cell in body.samples[column][:30]) > len(
            body.samples[column][:30]
        ):
            return column
    for column in others:
        is_likely = column == 0 or column in _headed(body, "date")
        if is_likely and _is_numeric(body, column) and np.isfinite(read_dates_of(body, column).values).any():
            return column
    raise LabError("it has no column of dates, such as 2004-06-18.")


def find_listing(body: Body) -> Listing:
    given = body.options.role_columns(ROLES)
    roles = {role: body.find(column) for role, column in given.items() if column}
    for role in {"advancing", "declining", "ticker"} - given.keys():
        found = [column for column in _headed(body, role) if _is_numeric(body, column) or role == "ticker"]
        if found and found[0] not in roles.values():
            roles[role] = found[0]
    if "date" not in roles:
        roles["date"] = _date_column(body, set(roles.values()))
    closes = {"": roles["close"]} if "close" in roles else _closes(body, set(roles.values()))
    if not closes and (counts := [roles[role] for role in ("advancing", "declining") if role in roles]):
        closes = {"": counts[0]} if len(counts) == 1 else {}
    if not closes:
        raise LabError(
            f"it needs a column called Close, or only dates and values. It has: {', '.join(body.names[:20])}. "
            'Use --roles "close=NAME" for another.'
        )
    if "ticker" in roles:
        spellings, which = body.columns[roles["ticker"]].distinct()
        texts = spellings.texts()
        tickers = list(dict.fromkeys(text.upper() for text in texts if text))
    else:
        tickers = list(filter(None, closes))
    wanted = body.options.ticker
    ticker = next((each for each in tickers if not wanted or folded(each) == folded(wanted)), "")
    if wanted and not ticker:
        known = f"Its tickers are {listing(tickers, 20)}." if tickers else "It names none."
        raise LabError(f"it has no ticker {excerpt(wanted)}. {known}")
    rows = np.arange(len(body.lines))
    if "ticker" in roles and len(tickers) > 1:
        rows = rows[np.array([text.upper() == ticker for text in texts])[which]]
    return Listing(roles | {"close": closes.get(ticker, next(iter(closes.values())))}, rows, ticker, tickers)


def _series(body: Body, found: Listing, role: str, notes: list[str]) -> Floats2:
    """Days and values, oldest first."""
    column, dated, rows = found.roles[role], found.roles["date"], found.rows
    values = measured(body, column, "a number", notes, gaps=True)[rows]
    days, fault, said = read_dates_of(body, dated)
    if fault:
        raise LabError(fault)
    days, lines = np.floor(days[rows]), body.lines[rows]
    notes += said
    if (lacking := np.isnan(values)).any():
        notes.append(f"{spelt_lines(lines[lacking].tolist())} skipped, for having no {excerpt(body.names[column])}.")
    if len(undated := np.flatnonzero(np.isnan(days) & ~lacking)):
        for at in undated:
            # Nasdaq gives the latest quote a time of day in place of a date.
            if (cell := body.columns[dated].text(rows[at])) and dates.moment_kind(cell) != "time":
                raise LabError(f"line {lines[at]} should hold a date, not {excerpt(cell)}.")
        notes.append(f"{spelt_lines(lines[undated].tolist())} skipped, for having no date.")
    pairs = np.column_stack([days, values])[~lacking & ~np.isnan(days)]
    series: Floats2 = np.unique(pairs, axis=0)
    for day in series[1:, 0][np.diff(series[:, 0]) == 0]:
        raise LabError(f"it has two values for {spelt(day)}. It must have one row a day, for one market.")
    if not 0 < len(series) <= MAX_DAYS or np.abs(series[:, 1]).max() > 1e100:
        raise LabError(f"column {excerpt(body.names[column])} must hold 1 to {MAX_DAYS:,} numbers.")
    if repeats := len(pairs) - len(series):
        notes.append(f"Rows that repeat a day and its value ({repeats:,} of them) were counted once.")
    return series


def _choices(body: Body, found: Listing) -> list[str]:
    notes = []
    if len(found.tickers) > 1 and not body.options.ticker:
        others = listing(each for each in found.tickers if each != found.ticker)
        notes.append(f"The prices are those of {excerpt(found.ticker)}, and not of {others}. Use --ticker for another.")
    if unused := [name for column, name in enumerate(body.names) if column not in found.roles.values()]:
        close = excerpt(body.names[found.roles["close"]])
        notes.append(f"The close is from {close}, and no use is made of {listing(unused)}. Use --roles for another.")
    return notes


def _splits(rows: Floats2) -> list[str]:
    leaps = np.flatnonzero(np.abs(np.diff(np.log(rows[:, 1]))) > np.log(_SPLIT_RATIO))
    if not len(leaps):
        return []
    (_, before, _), (day, after, _) = rows[leaps[0] : leaps[0] + 2]
    others = f", the first of {len(leaps):,} such leaps" if len(leaps) > 1 else ""
    return [
        f"The price goes from {before:g} to {after:g} on {spelt(day)}{others}. That may be a split of the shares, "
        "which would count here as a real gain or loss. Adjusted closes allow for splits."
    ]


def _counts(path: Path, role: str, options: ReadOptions, notes: list[str]) -> Floats2:
    body = read_body(path, ReadOptions(decimal=options.decimal, dates=options.dates), count_known)
    own = list(body.notes)
    with naming(path):
        if named := _headed(body, role):
            body = replace(body, options=replace(body.options, roles=f"close={named[0] + 1}"))
        series = _series(body, find_listing(body), "close", own)
    notes += (f"{path.name}: {note}" for note in own)
    return series


def read_market(prices: Path | HeldTable, *counts: Path, options: ReadOptions = AS_FOUND) -> Market:
    """The counts are two files, or two columns beside the prices. Only the days that they span are kept."""
    if len(counts) not in (0, 2):
        raise LabError("Counts come as two files: the advancing stocks, and then the declining ones.")
    body = read_body(prices, options, count_known)
    with naming(name_of(prices)):
        found = find_listing(body)
        notes = [*body.notes, *_choices(body, found)]
        rows = np.pad(_series(body, found, "close", notes), ((0, 0), (0, 1)), constant_values=np.nan)
        for day, price, _ in rows[(rows[:, 1] < PRICE_RANGE[0]) | (rows[:, 1] > PRICE_RANGE[1])]:
            raise LabError(f"{price:g}, on {spelt(day)}, cannot be a price.")
        notes += _splits(rows)
        sides = [role for role in ("advancing", "declining") if role in found.roles]
        series = [_series(body, found, role, notes) for role in sides] if len(sides) == 2 and not counts else []
    if counts:
        if "dec" in counts[0].stem.lower() and "adv" in counts[1].stem.lower():
            counts = counts[::-1]
        notes.append(f"The advancing stocks are from {counts[0].name}, and the declining ones from {counts[1].name}.")
        series = [
            _counts(path, role, options, notes) for path, role in zip(counts, ("advancing", "declining"), strict=True)
        ]
    if series:
        rows = _with_counts(rows, *series, notes=notes)
    return Market(rows, tuple(dict.fromkeys(notes)))


def _with_counts(rows: Floats2, up: Floats2, down: Floats2, *, notes: list[str]) -> Floats2:
    days, ups, downs = np.intersect1d(up[:, 0], down[:, 0], return_indices=True)
    _, here, there = np.intersect1d(rows[:, 0], days, return_indices=True)
    if not len(here) or len(here) < (1 - _MOST_MISSING) * (here[-1] - here[0] + 1):
        raise LabError(f"The counts share only {len(here):,} dates with the prices, which leaves too many gaps.")
    rows[here, 2] = (up[ups, 1] - down[downs, 1])[there]
    kept = rows[here[0] : here[-1] + 1].copy()
    if len(kept) < len(rows):
        span = f"{spelt(kept[0, 0])} to {spelt(kept[-1, 0])}"
        notes.append(f"The counts run from {span}, so {len(rows) - len(kept):,} days of prices were left out.")
    if len(here) < len(kept):
        notes.append(f"There are no counts for {len(kept) - len(here):,} of the days.")
    return kept
