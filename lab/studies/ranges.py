"""The values that a setting takes in a study: a list, or a range such as `0 to 1 in 5`."""

import math
import re

import numpy as np

from lab.core.errors import LabError, excerpt
from lab.core.numbers import plain_number
from lab.core.settings import Setting
from lab.engines.catalogue import Value
from lab.studies.plan import MAX_CASES

_RANGE = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+in\s+(\d{1,9}))?(\s+log)?", re.IGNORECASE)
_USUAL_COUNT = 5


def values_of(setting: Setting, given: list[Value] | Value) -> list[Value]:
    """They are still to be checked against the setting."""
    if isinstance(given, str) and setting.low is not None and (parts := _RANGE.fullmatch(given.strip())):
        return _spaced(setting, parts)
    if given == []:
        raise LabError(f"{setting.name} is to be varied, but has no values.")
    return given if isinstance(given, list) else [given]


def _spaced(setting: Setting, parts: re.Match[str]) -> list[Value]:
    try:
        low, high = (float(plain_number(end, whole=setting.kind is int)) for end in parts.group(1, 2))
    except ValueError:
        low = high = math.nan
    if not math.isfinite(high - low):
        raise LabError(f"{setting.name}: a range is written like 0 to 1 in 5, not {excerpt(parts[0])}.")
    if not 2 <= (count := int(parts[3] or _USUAL_COUNT)) <= MAX_CASES:
        raise LabError(f"{setting.name}: a range has 2 to {MAX_CASES:,} values, not {count:,}.")
    if parts[4] and min(low, high) <= 0:
        raise LabError(f"{setting.name}: both ends of a log range must be above 0.")
    spaced = (np.geomspace if parts[4] else np.linspace)(low, high, count).tolist()
    return [round(value) if setting.kind is int else float(f"{value:.10g}") for value in spaced]


def typed_values(setting: Setting, text: str) -> list[Value] | str:
    """What was typed into a box, as a study's file would have it."""
    if setting.low is None:  # a rule or a formula may hold commas
        return [part.strip() for part in text.split(";") if part.strip()]
    if _RANGE.fullmatch(text.strip()):
        return text.strip()
    parts = [part for part in re.split(r"[,;]?\s+|;", text.strip(" ,;")) if part]
    values: list[Value] = []
    for part in parts[0].split(",") if len(parts) == 1 else parts:
        try:
            number = float(plain_number(part, whole=setting.kind is int))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise LabError(
                f"{setting.label}: list numbers like 1, 2, 5, or give a range like 0 to 1 in 5; not {excerpt(part)}."
            )
        values.append(int(number) if number % 1 == 0 and setting.kind is int else number)
    return values


def as_typed(setting: Setting, given: list[Value] | Value) -> str:
    values = given if isinstance(given, list) else [given]
    return ("; " if setting.low is None else ", ").join(
        f"{value:.10g}" if isinstance(value, float) else str(value) for value in values
    )
