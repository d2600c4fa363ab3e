"""The charts of a study. A point that stands for a run has its case and seed as its key."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from lab.charts.chart import Axis, Band, Boxes, Chart, Dots, Line, Mark, Texts, notice
from lab.charts.scales import suits_log
from lab.core.arrays import Floats, Floats2
from lab.core.colours import CLASS_INKS, blend
from lab.core.pauses import with_pauses
from lab.engines.catalogue import Value
from lab.studies.findings import Findings, Sample
from lab.studies.ranking import quantiles
from lab.studies.study import TO_TARGET, Case, Study
from lab.studies.trial import AXES, SCORE
from lab.studies.verdict import number

_LINES, _POINTS, _DOTS, _MOST_BOXES = 8, 320, 100, 24
_CROSS = "\N{MULTIPLICATION SIGN}"
# Viridis, which keeps its order for colour-blind eyes and in grey print.
_HEAT = (0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725)
_TOGETHER = "Scores differ from one problem to the next. Choose one to see its {}."

Runs = list[tuple[float, Case, int]]


def _leaders(findings: Findings) -> list[Sample]:
    """As many as there are colours, in the order of the plan, so that colours stay put while the ranking changes."""
    samples = findings.best(_LINES if any(sample.is_baseline for sample in findings.samples) else _LINES - 1)
    return sorted(samples, key=lambda sample: sample.number)


def _inks(findings: Findings, samples: Sequence[Sample]) -> list[str]:
    """A method has one colour on every page. Those that rank too low to be drawn as lines are grey."""
    numbers = [sample.number for sample in _leaders(findings) if not sample.is_baseline]
    inks = dict(zip(numbers, cycle(CLASS_INKS[:-1])))
    return [inks.get(sample.number, CLASS_INKS[-1]) for sample in samples]


def _left_out(findings: Findings, samples: Sequence[Sample]) -> str:
    whole = len(findings.samples)
    return f"{len(samples)} of {whole:,} methods; the others rank lower" if len(samples) < whole else ""


def quartiles(curves: Sequence[Floats2], axis: int, grid: Floats, *, is_search: bool) -> Floats2:
    """They start once all runs have a score, and a run keeps its last. A search has a score only once it is found."""
    values = np.full((len(curves), len(grid)), math.nan)
    for row, curve in zip(values, curves, strict=True):
        reached = curve[:, axis].searchsorted(grid, "right") - 1
        scores = curve[reached, SCORE] if is_search else np.interp(grid, curve[:, axis], curve[:, SCORE])
        row[:] = np.where((reached >= 0) & np.isfinite(scores), scores, math.nan)
    found, counts = np.full((3, len(grid)), math.nan), np.isfinite(values).sum(axis=0)
    is_known = counts >= max(counts[-1], 1)
    if is_known.any():
        found[:, is_known] = np.nanquantile(values[:, is_known], (0.25, 0.5, 0.75), axis=0)
    return found


def without_the_plunge(bands: list[Floats2]) -> list[Floats2]:
    """A search's first scores can be so bad that all the rest would look like one flat line."""
    rest = np.array(bands)[..., _POINTS // 20 :]
    if not np.isfinite(rest).any() or not (span := np.nanmax(rest) - np.nanmin(rest)):
        return bands
    middle = np.nanmin(rest) + span / 2
    return [np.where((abs(band - middle) > 4 * span).any(axis=0), math.nan, band) for band in bands]


def curves(findings: Findings) -> Chart:
    if findings.is_overall:
        return notice(_TOGETHER.format("curves"))
    samples = _leaders(findings)
    runs = [list(findings.curves(sample.case).values()) for sample in samples]
    if not any(runs):
        return notice("Every run so far has failed.")
    axis = AXES.index(findings.axis)
    grid = np.linspace(0, max(curve[-1, axis] for each in runs for curve in each) or 1, _POINTS)
    is_search = findings.study.is_search
    bands = [quartiles(each or [np.full((1, 4), math.nan)], axis, grid, is_search=is_search) for each in runs]
    bands = without_the_plunge(bands) if is_search else bands
    inks = _inks(findings, samples)
    marks: list[Mark] = [
        Band(grid, low, ink, opacity=0.18, top=high) for (low, _, high), ink in zip(bands, inks, strict=True)
    ]
    for sample, (_, median, _), ink in zip(samples, bands, inks, strict=True):
        marks.append(Line(grid, median, ink, sample.label, dashed=sample.is_baseline))
        marks.append(Dots(grid[-1:], median[-1:], ink, is_guide=True))  # a run of one step has no line
    up = Axis(f"{findings.score_title}: median and quartiles", log=suits_log(np.ravel(bands)))
    return Chart(Axis(findings.axis), up, marks, _left_out(findings, samples))


def success(findings: Findings) -> Chart:
    samples = _leaders(findings)
    arrivals = [np.sort(sample.arrivals) for sample in samples]
    last = max(each[np.isfinite(each)].max(initial=0) for each in arrivals) * 1.05 or 1.0
    target = "their target" if findings.is_overall else number(findings.target(findings.cases[0].problem))
    marks = []
    for sample, times, ink in zip(samples, arrivals, _inks(findings, samples), strict=True):
        corners = np.unique([0, *times[np.isfinite(times)], last])
        shares = 100 * times.searchsorted(corners, "right") / len(times)
        marks.append(Line(corners.repeat(2)[1:], shares.repeat(2)[:-1], ink, sample.label, dashed=sample.is_baseline))
    return Chart(
        Axis(findings.axis), Axis(f"% of runs that reach {target}", (-4, 104)), marks, _left_out(findings, samples)
    )


def _pointers(findings: Findings, runs: Runs) -> dict[str, Any]:
    """The tips and the keys of points."""
    names = [", ".join(filter(None, (case.problem, case.method, f"seed {seed}"))) for _, case, seed in runs]
    values = [number(findings.value(cost)) for cost, _, _ in runs]
    tips = [f"{name}: {value}\nClick to replay it." for name, value in zip(names, values, strict=True)]
    return {"tips": tips, "keys": [(case, seed) for _, case, seed in runs]}


def boxes(findings: Findings, most: int = _MOST_BOXES) -> Chart:
    """Boxes span the quartiles, and whiskers all runs. Those with no value sit at the worst end."""
    samples = findings.best(most)
    values = [np.array([findings.value(cost) for cost in sample.costs.values()]) for sample in samples]
    finite = np.array([value for value in np.concatenate(values) if math.isfinite(value)])
    if not len(finite):
        return notice(f"No run has a value for {findings.title}.")
    worst = finite.min() if findings.is_more_better else finite.max()
    marks: list[Mark] = []
    for row, (sample, own, ink) in enumerate(zip(samples, values, _inks(findings, samples), strict=True)):
        costs = quantiles(np.fromiter(sample.costs.values(), float), 0, 0.25, 0.5, 0.75, 1)
        five = np.array([findings.value(cost) for cost in costs])
        least, low, median, high, greatest = np.sort(np.where(np.isfinite(five), five, worst))
        tip = f"{sample.label}: median {number(five[2])}"
        marks.append(Boxes([low], [row - 0.3], ink, opacity=0.28, right=[high], top=[row + 0.3], tips=[tip]))
        marks.append(Line([least, greatest], [row, row], ink, width=1, is_guide=True))
        marks.append(Line([median, median], [row - 0.3, row + 0.3], ink, width=2.5, is_guide=True))
        runs = [(cost, *findings.run_of(sample, block)) for block, cost in sample.costs.items()][:_DOTS]
        heights = row + 0.48 * ((0.5 + np.arange(len(runs)) * 0.618) % 1) - 0.24
        places = np.where(np.isfinite(own), own, worst)[:_DOTS]
        marks.append(Dots(places, heights, ink, opacity=0.85, **_pointers(findings, runs)))
        if lacking := np.count_nonzero(~np.isfinite(own)):
            side = 1 if findings.is_more_better else -1
            marks.append(Texts([worst], [row - 0.36], "red", texts=[f"{_CROSS}{lacking:,}"], side=side))
    remarks = [_left_out(findings, samples)]
    if len(finite) < sum(map(len, values)):
        lack = "never got there" if findings.measure == TO_TARGET else "have no value"
        remarks.append(f"{_CROSS} counts runs that {lack}")
    up = Axis("", (-0.6, len(samples) - 0.4), names=[sample.label for sample in samples], reversed=True)
    return Chart(Axis(findings.title, log=suits_log(finite)), up, marks, "; ".join(filter(None, remarks)))


def is_number(study: Study, name: str) -> bool:
    return name in study.declared and study.declared[name].low is not None


def map_axes(study: Study) -> dict[str, str]:
    """What a map can be drawn against, with labels. One list of names alone would only repeat the boxes."""
    axes = {"case": "Case"} if "case" in study.columns else {}
    axes |= {name: study.declared[name].label for name in study.varied}
    return axes if len(axes) > 1 or any(is_number(study, name) for name in axes) else {}


def _runs_by(findings: Findings, names: Sequence[str]) -> dict[tuple[Value, ...], Runs]:
    """Other settings of the method are pooled. Other settings of the problem stay as they are."""
    study, like = findings.study, findings.cases[0].columns
    held = [name for name in like if name not in names and (name == "input" or name in study.subject.problem)]
    cells: dict[tuple[Value, ...], Runs] = defaultdict(list)
    for case in with_pauses(study.cases):
        if not case.is_added and all(case.columns[name] == like[name] for name in held):
            runs = [(cost, case, seed) for seed, cost in findings.costs(case).items()]
            cells[tuple(case.columns[name] for name in names)] += runs
    return {place: sorted(runs, key=lambda run: run[0]) for place, runs in cells.items() if runs}


def _quartiles_of(findings: Findings, runs: Runs) -> list[float]:
    return [findings.value(cost) for cost in quantiles(np.array([run[0] for run in runs]), 0.25, 0.5, 0.75)]


def against_settings(findings: Findings, names: Sequence[str]) -> Chart:
    """A line for one setting that is a number, and otherwise a heat map. A click replays the median run."""
    if findings.is_overall:
        return notice(_TOGETHER.format("map"))
    cells = _runs_by(findings, names)
    if not cells:
        return notice("No run has finished yet.")
    is_line = len(names) == 1 and is_number(findings.study, names[0])
    return _sweep(findings, names[0], dict(sorted(cells.items()))) if is_line else _heat(findings, names, cells)


def _median_runs(findings: Findings, cells: dict[tuple[Value, ...], Runs]) -> dict[str, Any]:
    return _pointers(findings, [runs[len(runs) // 2] for runs in cells.values()])


def _sweep(findings: Findings, name: str, cells: dict[tuple[Value, ...], Runs]) -> Chart:
    x = np.ravel(list(cells)).astype(float)
    low, median, high = np.array([_quartiles_of(findings, runs) for runs in with_pauses(cells.values())]).T
    dots = Dots(x, median, "blue", size=9, **_median_runs(findings, cells))
    marks = [Band(x, low, "blue", opacity=0.18, top=high), Line(x, median, "blue"), dots]
    setting = findings.study.declared[name]
    across = Axis(
        f"{setting.label} ({setting.unit})" if setting.unit else setting.label, log=x.min() > 0 and suits_log(x)
    )
    return Chart(across, Axis(f"{findings.title}: median and quartiles", log=suits_log([low, high])), marks)


def _heat(findings: Findings, names: Sequence[str], cells: dict[tuple[Value, ...], Runs]) -> Chart:
    study = findings.study
    axes, places = [], []
    for side, name in enumerate(names):
        levels = list(dict.fromkeys(case.columns[name] for case in study.cases if not case.is_added))
        texts = [study.text(name, value) if name in study.declared else str(value) for value in levels]
        axes.append(Axis(map_axes(study)[name], (-0.5, len(levels) - 0.5), names=texts))
        places.append(np.array([levels.index(place[side]) for place in cells], float))
    x, y = (*places, 0 * places[0])[:2]
    medians = np.array([_quartiles_of(findings, runs)[1] for runs in with_pauses(cells.values())])
    finite = np.sort(medians[np.isfinite(medians)])[:: 1 if findings.is_more_better else -1]
    dark, bright = (finite[0], finite[-1]) if len(finite) else (math.nan, math.nan)
    scaled = np.array([*medians, dark, bright])
    if suits_log(finite):
        scaled = np.log10(scaled.clip(finite[finite > 0].min()))
    warmths = 3.999 * (scaled[:-2] - scaled[-2]) / ((scaled[-1] - scaled[-2]) or 1)
    inks = [blend(*_HEAT[int(each) :][:2], each % 1) if math.isfinite(each) else "line" for each in warmths]  # type: ignore[call-arg]
    marks: list[Mark] = [
        Boxes(x - 0.49, y - 0.49, right=x + 0.49, top=y + 0.49, inks=inks, **_median_runs(findings, cells))
    ]
    for ink, shown in ((0x10141A, warmths > 2.2), (0xFFFFFF, ~(warmths > 2.2))) if max(*x, *y) < 12 else ():
        marks.append(Texts(x[shown], y[shown], ink, texts=[number(median) for median in medians[shown]]))
    title = f"Median {findings.title}, from {number(dark)} (dark) to {number(bright)} (bright)"
    return Chart(axes[0], axes[1] if axes[1:] else Axis("", (-0.5, 0.5), names=[""]), marks, title)


def charts_of(
    findings: Findings, names: Sequence[str] | None = None, most_boxes: int = _MOST_BOXES
) -> dict[str, Callable[[], Chart]]:
    """By title, each made on request. `names` are the settings of the map; by default the first two that are varied."""
    axes = list(map_axes(findings.study))[:2] if names is None else names
    charts: dict[str, Callable[[], Chart]] = {
        "Curves": partial(curves, findings),
        "Boxes": partial(boxes, findings, most_boxes),
    }
    if findings.study.is_search:
        charts["Success"] = partial(success, findings)
    if axes:
        charts["Map"] = partial(against_settings, findings, axes)
    return charts
