"""The pictures of a study."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.colours import blend
from lab.studies.drawing import LETTER, TEXT, Drawing, Scale, Spot, shortened
from lab.studies.findings import Findings, Sample
from lab.studies.plan import Value
from lab.studies.ranking import quantiles
from lab.studies.study import TO_TARGET, Case, Study
from lab.studies.trial import AXES, SCORE
from lab.studies.verdict import number

_LINES, _POINTS, _DOTS = 8, 160, 100
_BELOW, _RIGHT = 3.4 * TEXT, 34
_CROSS = "\N{MULTIPLICATION SIGN}"
# Viridis, which keeps its order for colour-blind eyes and in grey print.
_HEAT = (0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725)
Runs = list[tuple[float, Case, int]]


def _inks(page: Drawing, samples: Sequence[Sample]) -> list[int]:
    """By the order of the plan, so that they stay put while the ranking changes."""
    inks, order = page.palette.classes, sorted(sample.number for sample in samples if not sample.is_baseline)
    return [inks[-1 if each.is_baseline else order.index(each.number) % (len(inks) - 1)] for each in samples]


def _lines(page: Drawing, findings: Findings) -> tuple[list[Sample], list[int], float]:
    """The samples to draw as lines, their inks, and where their legend ends."""
    samples = findings.best(_LINES - (not any(sample.is_baseline for sample in findings.samples)))
    samples.sort(key=lambda sample: sample.number)
    inks, left_out = _inks(page, samples), len(findings.samples) - len(samples)
    entries = [(sample.label, ink) for sample, ink in zip(samples, inks, strict=True)]
    return (
        samples,
        inks,
        page.legend(entries + [(f"and {left_out:,} that rank lower", page.palette.field)] * bool(left_out)),
    )


def _frame(page: Drawing, top: float, x: Floats, y: Floats, across: str, up: str) -> tuple[Scale, Scale]:
    upward = Scale.over(y, page.height - _BELOW, top)
    left = 2.4 * TEXT + LETTER * max((len(text) for _, text in upward.ticks(42)), default=0)
    along = Scale.over(x, left, page.width - _RIGHT, may_log=bool(x.min() > 0), margin=0.01)
    page.left_axis(upward, left, along.end, up)
    page.bottom_axis(along, top, upward.start, across)
    return along, upward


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


def curves(page: Drawing, findings: Findings) -> None:
    if findings.is_overall:
        return page.notice("Scores differ from one problem to the next. Choose one to see its curves.")
    samples, inks, top = _lines(page, findings)
    runs, axis = [list(findings.curves(sample.case).values()) for sample in samples], AXES.index(findings.axis)
    if not any(runs):
        return page.notice("Every run so far has failed.")
    grid = np.linspace(0, max(curve[-1, axis] for each in runs for curve in each) or 1, _POINTS)
    is_search = findings.study.kind.is_search
    bands = [quartiles(each or [np.full((1, 4), math.nan)], axis, grid, is_search=is_search) for each in runs]
    bands = without_the_plunge(bands) if is_search else bands
    title = f"{findings.score_title}: median and quartiles"
    along, upward = _frame(page, top, grid, np.ravel(bands), findings.axis, title)
    for (low, _, high), ink in zip(bands, inks, strict=True):
        page.band(along(grid), upward(low), upward(high), ink)
    for sample, (_, median, _), ink in zip(samples, bands, inks, strict=True):
        page.line(along(grid), upward(median), ink, 2.2, dashed=sample.is_baseline)
        if math.isfinite(median[-1]):  # a run of one step has no line
            page.dot(along(grid)[-1], upward(median)[-1], ink)


def success(page: Drawing, findings: Findings) -> None:
    samples, inks, top = _lines(page, findings)
    arrivals = [np.sort(sample.arrivals) for sample in samples]
    last = max(each[np.isfinite(each)].max(initial=0) for each in arrivals) * 1.05 or 1.0
    target = "their target" if findings.is_overall else number(findings.target(findings.cases[0].problem))
    title = f"% of runs that reach {target}"
    along, upward = _frame(page, top, np.array([0, last]), np.array([0.0, 100]), findings.axis, title)
    grid = np.linspace(0, last, 4 * _POINTS)
    for sample, times, ink in zip(samples, arrivals, inks, strict=True):
        shares = 100 * times.searchsorted(grid, "right") / len(times)
        page.line(along(grid), upward(shares), ink, 2.2, dashed=sample.is_baseline)


def _spot(findings: Findings, box: tuple[float, float, float, float], run: tuple[float, Case, int]) -> Spot:
    cost, case, seed = run
    about = ", ".join(filter(None, (case.problem, case.method, f"seed {seed}")))
    return Spot(*box, case, seed, f"{about}: {number(findings.value(cost))}")


def boxes(page: Drawing, findings: Findings) -> None:
    """Boxes span the quartiles, and whiskers all runs. Those with no value sit at the worst end."""
    samples = findings.best(max(2, int((page.height - _BELOW - 16) / (TEXT + 5))))
    values = [np.array([findings.value(cost) for cost in sample.costs.values()]) for sample in samples]
    if not np.isfinite(np.concatenate(values)).any():
        return page.notice(f"No run has a value for {findings.title}.")
    left = min(LETTER * max(len(sample.label) for sample in samples), 0.4 * page.width) + 24
    along, bottom = Scale.over(np.concatenate(values), left, page.width - _RIGHT), page.height - _BELOW
    left_out = len(findings.samples) - len(samples)
    lack = "never got there" if findings.measure == TO_TARGET else "have no value"
    remarks = [f"{len(samples)} of {len(findings.samples):,} shown"] * bool(left_out)
    remarks += [f"{_CROSS} counts runs that {lack}"] * (not np.isfinite(np.concatenate(values)).all())
    page.bottom_axis(along, 12, bottom, findings.title + f" ({'; '.join(remarks)})" * bool(remarks))
    pitch = (bottom - 12) / len(samples)
    for row, (sample, own, ink) in enumerate(zip(samples, values, _inks(page, samples), strict=True)):
        middle, half = 12 + (row + 0.5) * pitch, min(0.32 * pitch, 20)
        marks = quantiles(np.fromiter(sample.costs.values(), float), 0, 0.25, 0.5, 0.75, 1)
        least, low, median, high, most = np.sort(along([findings.value(mark) for mark in marks]))
        page.text(left - 12, middle, shortened(sample.label, left - 23), page.palette.text, "end")
        page.line((least, most), (middle, middle), ink)
        page.box(low, middle - half, max(high - low, 1), 2 * half, ink, 0.28)
        page.line((median, median), (middle - half, middle + half), ink, 2.5)
        if lacking := np.count_nonzero(~np.isfinite(own)):
            edge, anchor = (least + 4, "start") if findings.is_more_better else (most - 4, "end")
            page.text(edge, middle - 8, f"{_CROSS}{lacking:,}", page.palette.red, anchor)
        for count, ((block, cost), x) in enumerate(islice(zip(sample.costs.items(), along(own), strict=True), _DOTS)):
            y = middle + half * (1.6 * ((0.5 + count * 0.618) % 1) - 0.8)
            if math.isfinite(cost):
                page.dot(x, y, ink)
            page.spots.append(_spot(findings, (x, y, 7, 7), (cost, *findings.run_of(sample, block))))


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
    for case in study.cases:
        if not case.is_added and all(case.columns[name] == like[name] for name in held):
            runs = [(cost, case, seed) for seed, cost in findings.costs(case).items()]
            cells[tuple(case.columns[name] for name in names)] += runs
    return {place: sorted(runs, key=lambda run: run[0]) for place, runs in cells.items() if runs}


def _quartiles_of(findings: Findings, runs: Runs) -> list[float]:
    return [findings.value(cost) for cost in quantiles(np.array([run[0] for run in runs]), 0.25, 0.5, 0.75)]


def against_settings(page: Drawing, findings: Findings, names: Sequence[str]) -> None:
    """A line for one setting that is a number, and otherwise a heat map. A click replays the median run."""
    if findings.is_overall:
        return page.notice("Scores differ from one problem to the next. Choose one to see its map.")
    cells = _runs_by(findings, names)
    if not cells:
        return page.notice("No run has finished yet.")
    is_line = len(names) == 1 and is_number(findings.study, names[0])
    return _sweep(page, findings, names[0], cells) if is_line else _heat(page, findings, names, cells)


def _sweep(page: Drawing, findings: Findings, name: str, cells: dict[tuple[Value, ...], Runs]) -> None:
    places, ink = sorted(cells), page.palette.blue
    x, marks = np.ravel(places).astype(float), np.array([_quartiles_of(findings, cells[place]) for place in places]).T
    title = f"{findings.title}: median and quartiles"
    along, upward = _frame(page, 16, x, marks.ravel(), findings.study.declared[name].label, title)
    page.band(along(x), upward(marks[0]), upward(marks[2]), ink)
    page.line(along(x), upward(marks[1]), ink, 2.2)
    for place, at, height in zip(places, along(x), upward(marks[1]), strict=True):
        page.dot(at, height, ink, 4.5)
        page.spots.append(_spot(findings, (at, height, 9, 9), cells[place][len(cells[place]) // 2]))


def _heat(page: Drawing, findings: Findings, names: Sequence[str], cells: dict[tuple[Value, ...], Runs]) -> None:
    study, palette = findings.study, page.palette
    levels = [list(dict.fromkeys(case.columns[name] for case in study.cases if not case.is_added)) for name in names]
    texts = [
        [study.text(name, value) if name in study.declared else str(value) for value in values]
        for name, values in zip(names, levels, strict=True)
    ]
    rows = texts[1] if len(names) > 1 else [""]
    left, top = min(LETTER * max(map(len, rows)), 0.3 * page.width) + 3 * TEXT, 34
    width, height = (page.width - left - 16) / len(texts[0]), (page.height - top - _BELOW) / len(rows)
    medians = {place: _quartiles_of(findings, runs)[1] for place, runs in cells.items()}
    is_more, labels = findings.is_more_better, map_axes(study)
    heat = Scale.over(np.array(list(medians.values())), *((0, 3.999) if is_more else (3.999, 0)), margin=0)
    for place, median in medians.items():
        column, row = levels[0].index(place[0]), levels[-1].index(place[-1]) if len(names) > 1 else 0
        x, y, warmth = left + (column + 0.5) * width, page.height - _BELOW - (row + 0.5) * height, heat([median])[0]
        ink = blend(_HEAT[int(warmth)], _HEAT[int(warmth) + 1], warmth % 1) if math.isfinite(median) else palette.line
        page.box(x - width / 2, y - height / 2, max(width - 1, 1), max(height - 1, 1), ink)
        if len(number(median)) * LETTER < width and height > TEXT:
            page.text(x, y, number(median), 0x10141A if warmth > 2.2 else 0xFFFFFF)
        page.spots.append(_spot(findings, (x, y, width / 2, height / 2), cells[place][len(cells[place]) // 2]))
    across, up = math.ceil(min(6, max(map(len, texts[0])) + 1) * LETTER / width), math.ceil(TEXT / height)
    for column, text in islice(enumerate(texts[0]), 0, None, across):
        at = left + (column + 0.5) * width
        page.text(at, page.height - _BELOW + TEXT, shortened(text, across * width), palette.text)
    for row, text in islice(enumerate(rows), 0, None, up):
        at = page.height - _BELOW - (row + 0.5) * height
        page.text(left - 8, at, shortened(text, left - 3 * TEXT + 1), palette.text, "end")
    page.text((left + page.width) / 2, page.height - TEXT, labels[names[0]], palette.faint)
    if len(names) > 1:
        page.text(TEXT, page.height / 2, labels[names[1]], palette.faint, upright=True)
    finite = sorted(filter(math.isfinite, medians.values()), reverse=not is_more) or [math.nan]
    key = f"Median {findings.title}, from {number(finite[0])} (dark) to {number(finite[-1])} (bright)"
    page.text(left, 17, key, palette.text, "start")


Chart = Callable[[Drawing, Findings], None]


def charts_of(findings: Findings, names: Sequence[str] | None = None) -> dict[str, Chart]:
    """By title. `names` are the settings of the map; by default the first two that are varied."""
    axes = list(map_axes(findings.study))[:2] if names is None else names
    charts: dict[str, Chart] = {"Curves": curves, "Boxes": boxes}
    charts |= {"Success": success} if findings.study.kind.is_search else {}
    return charts | ({"Map": lambda page, findings: against_settings(page, findings, axes)} if axes else {})
