"""From a chart's values to places along its axes. On a logarithmic axis a place is the value's logarithm."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import ArrayLike

from lab.charts.chart import Axis, Chart, Mark, Picture, Span
from lab.charts.ticks import log_ticks, round_ticks
from lab.core.arrays import Floats

_LOG_RATIO, _MARGIN, _LARGEST = 200, 0.05, 1e150
_ENDS = ("x", "right"), ("y", "top")


def suits_log(values: ArrayLike) -> bool:
    """Whether they are never negative, and span so much that a logarithmic axis shows them better."""
    finite = np.asarray(values, float)[np.isfinite(values)]
    positive = finite[finite > 0]
    return bool(len(positive) and finite.min() >= 0 and positive.max() > _LOG_RATIO * positive.min())


def _values(marks: list[Mark], side: int) -> Floats:
    parts = [np.ravel(getattr(mark, end)) for mark in marks for end in _ENDS[side] if hasattr(mark, end)]
    values = np.concatenate([np.empty(0), *parts])
    finite: Floats = values[np.isfinite(values)]
    return finite


@dataclass(frozen=True)
class Scale:
    """`span` is in places. On a logarithmic axis, whatever is not above 0 is put at `floor`, whose tick says 0."""

    axis: Axis
    span: Span
    floor: float
    may_be_log: bool
    has_zero: bool

    @classmethod
    def of(cls, chart: Chart, side: int) -> "Scale":
        """`side` is 0 for the axis across, and 1 for the one up."""
        axis = (chart.across, chart.up)[side]
        values = _values([mark for mark in chart.marks if not mark.is_guide], side).clip(-_LARGEST, _LARGEST)
        positive = values[values > 0]
        is_plain = not (axis.names or axis.dates or any(isinstance(mark, Picture) for mark in chart.marks))
        may_be_log = bool(is_plain and len(positive) and values.min() >= 0)
        axis = axis._replace(log=bool(axis.log and (may_be_log or not values.any())))
        least, most = (positive.min(), positive.max()) if len(positive) else (3.0, 3.0)
        floor = float(max(least / max(3, most**0.12 / least**0.12), 1e-290))
        has_zero = axis.log and len(positive) < len(values)
        if axis.span and not (axis.log and axis.span[0] <= 0):
            low, high = np.log10(axis.span) if axis.log else axis.span
            return cls(axis, (low, high), floor, may_be_log, has_zero)
        places = np.log10(values.clip(floor)) if axis.log else values
        low, high = (places.min(), places.max()) if len(places) else (0.0, 1.0)
        room = _MARGIN * (high - low) if high - low > 1e-9 * abs(high) else _MARGIN * abs(high) or 0.5
        return cls(axis, (low - room, high + room), floor, may_be_log, has_zero)

    def shown(self, values: ArrayLike) -> Floats:
        """The values, as far as the axis can show them."""
        numbers = np.asarray(values, float)
        numbers = np.where(np.isinf(numbers), np.nan, numbers).clip(-_LARGEST, _LARGEST)
        return np.where(numbers <= 0, self.floor, numbers) if self.axis.log else numbers

    def places(self, values: ArrayLike) -> Floats:
        return np.log10(self.shown(values)) if self.axis.log else self.shown(values)

    def value(self, place: float) -> float:
        return float(10 ** min(place, 300) if self.axis.log else place)

    def ticks(self, low: float, high: float, most: float) -> list[float]:
        if names := self.axis.names:
            shown = [place for place in range(len(names)) if low <= place <= high]
            return [*shown[:: max(1, int(np.ceil((high - low) / max(most, 1))))]]
        places = (log_ticks if self.axis.log else round_ticks)(low, high, max(most, 3))
        if self.axis.counts:
            places = [place for place in places if abs(math.remainder(self.value(place), 1)) < 1e-6] or places
        if self.has_zero and low <= (zero := math.log10(self.floor)) <= high:
            return [zero, *(place for place in places if place > zero + 0.7 * (high - low) / max(most, 3))]
        return places

    def text(self, value: float, digits: int = 7) -> str:
        if names := self.axis.names:
            return names[min(max(round(value), 0), len(names) - 1)]
        if self.axis.dates and -700_000 < value < 2_900_000:
            return str(date(1970, 1, 1) + timedelta(value))
        if self.has_zero and value < 1.001 * self.floor:
            return "0"
        return f"{value + 0.0:,.{digits}g}"

    def tick_texts(self, places: list[float]) -> list[str]:
        """With as many digits as it takes to tell them apart."""
        for digits in (7, 11, 15):
            texts = [self.text(self.value(place), digits) for place in places]
            if len(set(texts)) == len(texts):
                break
        return texts
