"""The fourth stage of reading a table: each column as numbers, dates, times or text."""

import re
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.core.arrays import Floats
from lab.core.errors import LabError, excerpt
from lab.formats.bodies import Body
from lab.formats.columns import MAX_MAGNITUDE, Column, folded
from lab.formats.dates import (
    FIRST_DAY,
    LAST_DAY,
    has_offset,
    is_duration,
    moment_kind,
    numbered_dates,
    read_dates,
    read_durations,
    read_times,
    shown_order,
    spelt,
    zone_offsets,
)
from lab.formats.numerals import (
    TEXT_GAPS,
    Numbers,
    are_other_units,
    complaint,
    is_gap,
    is_number,
    numeral,
    read_numbers,
    shown_mark,
)
from lab.formats.skipping import spelt_lines

if TYPE_CHECKING:
    from lab.formats.cells import Cells

# With this share of numbers, the rest of a column are mistakes and not categories.
_MOSTLY = 0.9
_FEW_STRAYS, _FEW_LEVELS, _MANY_LEVELS = 3, 12, 1000
_QUALIFIED = re.compile(
    r"(?:[<>≤≥~≈]=? ?|ca\.? |about )[-\d.,]+|[-\d.,]+[*?]|n\.?d\.?|b?[dq]l|<? ?lo[dq]|[+-]?inf(inity)?", re.I
)
_DATE_HEADING = re.compile(r"(?<![a-z])(date|datum|fecha|datetime|timestamp)(?![a-z])", re.IGNORECASE)
# From 2000 to 2040, as spreadsheets count them.
_RECENT_DAYS, _TEN_YEARS = (36_526, 51_136), 3653
_STAND_INS = (-999, -9999, -99999, -999.9, -999.99)
# What a bench meter writes when it is overloaded.
_OVERLOADS = (9.9e37, 9.91e37)
_STOPWATCH_UNIT = re.compile(r"m(m|in)?:s(s|ec)?(\.\w+)?", re.IGNORECASE)
_CODE_HEADING = re.compile(
    r"(?<![a-z])(zip|zipcode|post(al)?code|postal|plz|cap|cp|fips|code|id|no|sku)(?![a-z])", re.I
)


class Typed(NamedTuple):
    column: Column
    values: Floats
    notes: tuple[str, ...] = ()


class Marked(NamedTuple):
    """Numbers, the decimal mark that they were read with, and any doubt about that: a `fault`, or a `note`."""

    numbers: Numbers
    mark: str
    fault: str = ""
    note: str = ""


class Dated(NamedTuple):
    """A cell that is no date is NaN."""

    values: Floats
    fault: str = ""
    notes: tuple[str, ...] = ()


def read_column(body: Body, column: int, *, like: Column | None = None, given: str = "") -> Typed:
    """As the kind that another column is `like`, as the type `given` by the user, or as its cells suggest."""
    name, lenient = body.names[column], bool(given)
    kind = like.kind if like else given or _kind_of(body.samples[column])
    if like and given not in ("", like.kind, "exact" if like.kind == "text" else ""):
        raise LabError(f"{excerpt(name)} cannot have the type {given}, since it had the type {like.kind} in training.")
    if _holds_durations(body, column, kind, is_guess=not (like or given)):
        return _durations(body, column, lenient=lenient)
    if not (like or given) and kind == "number" and (code := _zero_padded(body.samples[column])):
        return _padded(body, column, code)
    if kind in ("text", "exact"):
        return _text(body, column, like, exact=given == "exact", is_guess=not (like or given))
    if kind == "time":
        return _times(body, column, lenient=lenient)
    if kind == "date" or (not (like or given) and _is_date_heading(name)):
        days, fault, notes = read_dates_of(body, column)
        if kind == "date" or np.isfinite(days).any():
            rows = np.flatnonzero(np.isnan(days))
            strays = [
                int(row) for row, cell in zip(rows, body.columns[column][rows].texts(), strict=True) if not is_gap(cell)
            ]
            described = Column(name=name, kind="date", fault=fault)
            typed = _checked(body, column, described, Numbers(days, strays), "a date", lenient=lenient)
            return _in_one_zone(body, column, typed._replace(notes=(*notes, *typed.notes)))
    return _numbers(body, column, lenient=lenient)


def _numbers(body: Body, column: int, *, lenient: bool) -> Typed:
    marked = marked_numbers(body, column)
    headed, written = body.units[column], marked.numbers.unit
    described = Column(name=body.names[column], unit=headed or written, fault=marked.fault)
    if are_other_units(headed, written):
        cells = enumerate(body.columns[column].texts())
        row, cell = next((row, cell) for row, cell in cells if (found := numeral(cell)) and found.unit == written)
        described.fault = f"on line {body.lines[row]}, {excerpt(cell)} is not in {headed}, as the heading has it."
    typed = _checked(body, column, described, marked.numbers, "a number", marked.mark, lenient=lenient)
    return typed._replace(notes=(*filter(None, [marked.note]), *typed.notes))


def _zero_padded(sample: list[str]) -> str:
    """A cell such as 01234, if all are whole numbers of that length."""
    if not sample or len(sample[0]) < 3 or not all(len(cell) == len(sample[0]) and cell.isdecimal() for cell in sample):
        return ""
    return next((cell for cell in sample if cell.startswith("0")), "")


def _padded(body: Body, column: int, code: str) -> Typed:
    """Loggers pad amounts too, so only the heading tells them from codes."""
    name = body.names[column]
    if _CODE_HEADING.search(_spaced(name)):
        typed, reading, other = _text(body, column, None, exact=False, is_guess=False), "codes", "number"
    else:
        typed, reading, other = _numbers(body, column, lenient=False), "amounts", "text"
    note = (
        f'{excerpt(name)} has cells such as {code}, which were read as {reading}. Use --types "{name}={other}" if not.'
    )
    return typed._replace(notes=(note, *typed.notes))


def _holds_durations(body: Body, column: int, kind: str, *, is_guess: bool) -> bool:
    """Those that could all be times of day are, unless the heading says mm:ss."""
    sample = body.samples[column]
    if not sample or not is_duration(sample[0]) or sum(map(is_duration, sample)) < _MOSTLY * len(sample):
        return False
    if not is_guess:
        return kind == "number"
    return kind == "text" or _STOPWATCH_UNIT.fullmatch(body.units[column]) is not None


def _durations(body: Body, column: int, *, lenient: bool) -> Typed:
    name, example = body.names[column], body.samples[column][-1]
    in_hours = body.units[column].lower().startswith("h")
    seconds = read_durations(body.columns[column], in_hours=in_hours)
    typed = _checked(body, column, Column(name=name, unit="s"), seconds, "a duration", lenient=lenient)
    parts = (
        "hours, minutes and seconds"
        if example.count(":") == 2
        else "hours and minutes"
        if in_hours
        else "minutes and seconds"
    )
    note = f"{excerpt(name)} holds durations, which count in seconds. {example} was read as {parts}."
    if example.count(":") == 1 and not body.units[column]:
        note += " If they are hours and minutes, add (hh:mm) to the heading."
    return typed._replace(notes=(note, *typed.notes))


def _times(body: Body, column: int, *, lenient: bool) -> Typed:
    name = body.names[column]
    times = read_times(body.columns[column])
    typed = _checked(body, column, Column(name=name, kind="time"), times, "a time of day", lenient=lenient)
    steps = np.diff(times.values)
    falls = np.flatnonzero(steps < 0)
    if 0 < len(falls) < len(steps) / 10 and (steps[falls] < -0.5).all():
        note = (
            f"{excerpt(name)} passes midnight on line {body.lines[falls[0] + 1]}, and starts again from 0 there. "
            "To count the time that has passed, put the dates into the same cells."
        )
        return typed._replace(notes=(note, *typed.notes))
    return typed


def _in_one_zone(body: Body, column: int, typed: Typed) -> Typed:
    """Where the clocks change, time must not run backwards. Daily rows at one hour stay on their days."""
    if not any(map(has_offset, body.samples[column][:20])):
        return typed
    offsets = zone_offsets(body.columns[column])
    known = np.flatnonzero(np.isfinite(offsets) & np.isfinite(typed.values))
    if not len(known) or not np.ptp(offsets[known]) or np.ptp(typed.values[known] % 1) < 1e-6:
        return typed
    values = (typed.values - np.nan_to_num(offsets - offsets[known[0]])).clip(FIRST_DAY, LAST_DAY)
    note = (
        f"{excerpt(body.names[column])} has several time zones, so all were set to that of line {body.lines[known[0]]}."
    )
    return Typed(typed.column, values, (note, *typed.notes))


def read_dates_of(body: Body, column: int) -> Dated:
    """Dates may be spelt, or be counted from some day."""
    cells, sample, name = body.columns[column], body.samples[column][:20], excerpt(body.names[column])
    if 2 * sum(map(is_number, sample)) > len(sample):
        if (counted := numbered_dates(marked_numbers(body, column).numbers.values)) is None:
            return Dated(np.full(len(cells), np.nan))
        days, meaning = counted
        note = f"The numbers in {name} were read as {meaning}, so the first is {spelt(days[~np.isnan(days)][0])}."
        return Dated(days, notes=(note,) if meaning else ())
    dates = read_dates(cells, body.options.dates)
    if dates.ambiguous is None:
        return Dated(dates.values)
    cell, line = cells.text(dates.ambiguous), body.lines[dates.ambiguous]
    others = (cell for other in range(len(body.columns)) for cell in body.samples[other] if moment_kind(cell))
    # Nobody who writes points between them puts the month first.
    if order := "day-first" if re.search(r"\d\. ?\d\d?\.", cell) else shown_order(others):
        note = f"The dates in {name}, such as {excerpt(cell)}, were read {order}. Use --dates for the other order."
        return Dated(read_dates(cells, order).values, notes=(note,))
    fault = (
        f"on line {line}, {excerpt(cell)} could begin with the day or the month. Use --dates day-first or month-first."
    )
    return Dated(dates.values, fault)


def _spaced(name: str) -> str:
    """Of "ZipCode", "Zip Code"."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name)


def _is_date_heading(name: str) -> bool:
    return bool(_DATE_HEADING.search(_spaced(name)))


def _kind_of(sample: list[str]) -> str:
    # A number of so many digits would lose its last ones.
    if (
        sample
        and all(len(cell) > 16 and cell.isdecimal() for cell in sample)
        and not all(cell.endswith("000") for cell in sample)
    ):
        return "text"
    if re.fullmatch(r"(?:-?[0-9]{1,99}(?:\.[0-9]{1,99})?\n)*", "\n".join([*sample, ""])):
        return "number"
    counts, kinds = Counter(sample), Counter[str]()
    strays = []
    for cell, count in counts.items():
        kind = "number" if is_number(cell) else moment_kind(cell)
        kinds[kind] += count
        if not kind:
            strays.append(cell)
    kind = max(("number", "date", "time"), key=lambda each: kinds[each])
    others = len(sample) - kinds[kind]
    is_qualified = kind == "number" and all(_QUALIFIED.fullmatch(cell[:40]) for cell in strays)
    # Such as 0, 1, 2 and 3+.
    is_few_levels = len(counts) <= min(_FEW_LEVELS, len(sample) / 4) and others >= _FEW_STRAYS
    # Such as 12:03 and 45:10, which are no times of day.
    are_durations = kind == "time" and any(re.match(r"\d+:\d\d", cell) for cell in strays)
    if others and (not kinds[kind] or are_durations or (is_few_levels and kind == "number" and not is_qualified)):
        return "text"
    is_slip = kinds[kind] > others and others <= _FEW_STRAYS
    return kind if kinds[kind] >= _MOSTLY * len(sample) or is_slip or (is_qualified and strays) else "text"


def marked_numbers(body: Body, column: int) -> Marked:
    """The decimal mark is the user's, the one that the column shows, or else the one that the table shows."""
    cells, sample, name = body.columns[column], body.samples[column], body.names[column]
    given = {"point": ".", "comma": ","}.get(body.options.decimal, "")
    read = partial(read_numbers, cells, gaps=body.samples.gaps[column])
    is_workbook = bool(body.sheet.names)
    # A workbook's own numbers always come with a point.
    if is_workbook and (values := cells.floats([""])) is not None:
        return Marked(Numbers(values, []), ".")
    if mark := given or shown_mark(sample):
        return Marked(read(mark), mark)
    if body.sheet.separator != ";" and (values := cells.floats()) is not None:
        return Marked(Numbers(values, []), ".") if not _has_decimal_commas(body, sample) else Marked(read(","), ",")
    marked = np.flatnonzero(cells.matches("[0-9][.,]|[.,][0-9]"))
    # Only a mark before three digits leaves any doubt.
    telling = marked[~cells[marked].matches(r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$")]
    mark = shown_mark(cells[telling[:1000]].texts())
    doubtful = next((row for row in marked[:1000] if (found := numeral(cells.text(row))) and found.is_ambiguous), None)
    if mark or doubtful is None:
        return Marked(read(mark or "."), mark or ".")
    cell, line = cells.text(doubtful), body.lines[doubtful]
    if mark := body.decimal_mark:
        return Marked(read(mark), mark)
    numbers = read(".")
    if "," in cell and body.sheet.separator != ",":
        fault = f"on line {line}, the comma in {cell} could mark thousands or decimals. Use --decimal point or comma."
        return Marked(numbers, ".", fault=fault)
    if "," in cell or body.sheet.separator == ";":
        value = f"{numbers.values[doubtful]:g}"
        return Marked(
            numbers, ".", note=f"In {excerpt(name)}, {cell} was read as {value}. Use --decimal comma if it is not."
        )
    return Marked(numbers, ".")


def _has_decimal_commas(body: Body, sample: list[str]) -> bool:
    """Whether the points in a column such as 1.200 and 950 mark thousands, as the other columns show."""
    return any("." in cell for cell in sample) and body.decimal_mark == ","


def _checked(
    body: Body, at: int, column: Column, numbers: Numbers, what: str, mark: str = ".", *, lenient: bool
) -> Typed:
    """A cell that does not fit is a fault of the column's, unless the user has said what the column is."""
    values, strays, notes = numbers.values, numbers.strays, []
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if max(-low, high) > MAX_MAGNITUDE:
        is_huge = np.abs(values) > MAX_MAGNITUDE
        values, strays = np.where(is_huge, np.nan, values), sorted([*strays, *np.flatnonzero(is_huge).tolist()])
    name = excerpt(column.name)
    if low in _STAND_INS and not ((values > low) & (values < low / 2)).any():
        notes.append(f"{name} holds {low:g}, which was read as a number. If it stands for a gap, empty those cells.")
    if max(-low, high) in _OVERLOADS:
        is_overload = np.isin(np.abs(values), _OVERLOADS)
        values = np.where(is_overload, np.nan, values)
        notes.append(
            f"{spelt_lines(body.lines[is_overload].tolist())} given a gap in {name}, for a meter's overload value."
        )
    could_be_days = (
        column.kind == "number" and not lenient and len(values) > 4 and _RECENT_DAYS[0] < high < _RECENT_DAYS[1]
    )
    if could_be_days and np.fmin.reduce(values) > high - _TEN_YEARS:
        notes.append(
            f"{name} was read as numbers, but they could be a spreadsheet's count of days. "
            f'Use --types "{column.name}=date" if they are.'
        )
    if strays:
        cell, lines = body.columns[at].text(strays[0]), body.lines[strays]
        if lenient:
            notes.append(f"{spelt_lines(lines.tolist())} given a gap in {name}, for want of {what}: {excerpt(cell)}.")
        elif not column.fault:
            advice = f'Use --types "{column.name}={column.kind}" to make such cells gaps, or =text for categories.'
            column.fault = f"{complaint(cell, lines[0], what, mark)} {advice}"
    return Typed(column, values, tuple(notes))


def _text(body: Body, at: int, like: Column | None, *, exact: bool, is_guess: bool) -> Typed:
    name, (spellings, which) = body.names[at], body.columns[at].distinct()
    known = list(like.levels or []) if like else []
    # Beside +, a - is a result.
    gaps = {""} if exact else TEXT_GAPS - {"-"} if "+" in body.samples[at] and not like else TEXT_GAPS
    levels, codes, merged = _levels(spellings, known, gaps, exact=exact)
    notes = []
    are_codes = len(levels) < _MANY_LEVELS and all(re.fullmatch("[A-Z]{2,4}", level) for level in levels)
    if levels and are_codes and is_guess and "NA" in body.samples.gaps.get(at, ()):
        notes.append(f'In {excerpt(name)}, NA was read as a gap. Use --types "{name}=exact" if it is a value.')
    if merged and not like:
        first, second = map(excerpt, merged)
        notes.append(
            f"In {excerpt(name)}, spellings such as {first} and {second} count as one. "
            f'Use --types "{name}=exact" to tell them apart.'
        )
    sample = body.samples[at]
    words = [cell for cell in sample if not is_number(cell)] if is_guess else sample
    if 0 < 2 * len(words) < len(sample):
        notes.append(
            f"{excerpt(name)} is mostly numbers, but was read as text for cells such as {excerpt(words[0])}. "
            f'Use --types "{name}=number" to make those gaps.'
        )
    # The levels are sound, and checking a million of them would hold up the window.
    return Typed(Column.model_construct(name=name, levels=levels, kind="text"), codes[which], tuple(notes))


def _levels(
    spellings: "Cells", levels: list[str], gaps: set[str], *, exact: bool
) -> tuple[list[str], Floats, tuple[str, str] | None]:
    """The levels, with new ones after those given; each spelling's place in them; and two that were taken for one."""
    if not levels and len(spellings) > _MANY_LEVELS:
        is_level = ~spellings.among(gaps)
        if (named := spellings if is_level.all() else spellings[np.flatnonzero(is_level)]).differ_plainly():
            codes = np.full(len(spellings), np.nan)
            codes[is_level] = np.arange(len(named))
            return named.texts(are_tidy=True), codes, None
    as_written = {level: place for place, level in enumerate(levels)}
    places = {folded(level): place for place, level in reversed(list(enumerate(levels)))}
    codes, merged = np.full(len(spellings), np.nan), None
    for index, cell in enumerate(spellings.texts()):
        if cell.lower() in gaps and cell not in as_written:
            continue
        if (place := as_written.get(cell)) is None:
            place = places.setdefault(cell if exact else folded(cell), len(levels))
            if place == len(levels):
                levels.append(cell)
            elif not merged and cell.split() != levels[place].split():
                merged = levels[place], cell
        codes[index] = place
    return levels, codes, merged
