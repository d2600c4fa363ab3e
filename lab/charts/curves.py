"""A run's curves as a chart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lab.charts.chart import Axis, Chart, Ink, Line, Span
from lab.core.arrays import Floats

Columns = Mapping[str, Floats]


class Series(NamedTuple):
    """A metric to draw. A `minor` one is thin and dashed, and one that `counts` has whole numbers."""

    metric: str
    title: str
    ink: Ink
    minor: bool = False
    counts: bool = False


@dataclass(frozen=True)
class Plot:
    """What a tab plots. `axes` maps each column that can run along the bottom to its title."""

    title: str
    series: tuple[Series, ...]
    axes: Mapping[str, str] = field(default_factory=lambda: {"step": "step"})
    span: Span | None = None
    logarithmic: bool = False
    logarithmic_axes: tuple[str, ...] = ()
    keeps_runs: bool = False
    height: int = 150
    # A plot beside this one, for numbers in another unit.
    second: "Plot | None" = None


@dataclass(frozen=True)
class Traces:
    """Curves up to the present step, after it, and of the run beside."""

    past: Columns = field(default_factory=dict)
    future: Columns = field(default_factory=dict)
    beside: Columns = field(default_factory=dict)


def _latest(series: Series, value: float) -> str:
    if math.isnan(value):
        return ""
    is_whole = (series.counts or abs(value) >= 1000) and abs(value) < 1e12
    return f"{value:,.0f}" if is_whole else f"{value:#.3g}".rstrip(".")


def curves_chart(plot: Plot, axis: str, traces: Traces, earlier: Sequence[Columns] = ()) -> Chart:
    def points(series: Series, columns: Columns) -> tuple[Floats, Floats]:
        own = f"{series.metric.partition('.')[0]}.{axis}"  # a racer has its own clock and its own evaluations
        x = columns[own if own in columns else axis]
        return np.where(x > 0, x, np.nan) if axis in plot.logarithmic_axes else x, columns[series.metric]

    major = [series for series in plot.series if not series.minor]
    # Beside a fork there is enough to compare without the means and the earlier runs.
    faded = [traces.future] if traces.beside else [*earlier, traces.future]
    lines = [
        Line(*points(series, columns), series.ink, opacity=0.5, width=1)
        for columns in faded
        for series in major
        if len(columns.get(series.metric, ())) > 1
    ]
    for series in major if traces.beside else plot.series:
        if series.metric in traces.beside:
            x, y = points(series, traces.beside)
            label = "original" if len(major) == 1 else f"{series.title}, original"
            ink, opacity = ("faint", 1.0) if len(major) == 1 else (series.ink, 0.45)
            lines.append(Line(x, y, ink, label, opacity, latest=_latest(series, y[-1])))
        if series.metric in traces.past:
            x, y = points(series, traces.past)
            width = 1 if series.minor else 2
            latest = _latest(series, y[-1])
            lines.append(Line(x, y, series.ink, series.title, latest=latest, width=width, dashed=series.minor))
    xs = np.concatenate([[np.nan], *(line.x for line in lines)])
    first, last = (np.nanmin(xs), np.nanmax(xs)) if np.isfinite(xs).any() else (1.0, 1.0)
    # Growing in stages keeps the ticks still for most of the time.
    if axis in plot.logarithmic_axes:
        span = first, max(10 ** (math.ceil(4 * math.log10(last)) / 4), 10 * first)
    else:
        span = 0, 1.25 ** math.ceil(math.log(max(last, 12), 1.25))
    across = Axis(plot.axes[axis], span, log=axis in plot.logarithmic_axes)
    if plot.span:
        low, high = plot.span
        return Chart(across, Axis(plot.title, (low - 0.05 * (high - low), high + 0.05 * (high - low))), lines)
    counts = all(series.counts for series in plot.series)
    return Chart(across, Axis(plot.title, log=plot.logarithmic, counts=counts), lines)
