"""How a network fits its data: decision regions and a confusion matrix, or a curve and its predictions."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF

from lab.charts.chart import Axis, Boxes, Chart, Dots, Line, Mark, Picture, Texts, diagonal
from lab.core.arrays import Floats
from lab.core.numbers import short_number
from lab.engines.train.frames import Sample, TrainFrame, Verdict
from lab.engines.train.settings import TRAINERS
from lab.views.graphs.chart_view import Placed, in_a_row
from lab.views.tabs.inks import class_ink, method_ink, short_name
from lab.views.widgets.theme import theme

_MOST_RINGS, _CLASSES_NAMED, _ROOM_FOR_TWO = 60, 8, 420


def grade_text(sample: Sample, grade: float) -> str:
    if sample.classes:
        return f"{grade:.1%} right"
    return f"R² {round(grade, 3) + 0.0:.3f}" if grade > -10 else "R² below -10"


def _rows(sample: Sample, x: Floats, y: Floats, size: float, *, labelled: bool = False) -> list[Mark]:
    """Classes differ in shape as well as colour, and validation rows are hollow. Each key is a row of the sample."""
    marks: list[Mark] = []
    for kind, name in enumerate(sample.classes or [""]):
        for hollow in (False, True):
            rows = np.flatnonzero(((sample.answers == kind) | (not sample.classes)) & (sample.held_out == hollow))
            label = (name[:24] or "training rows") if labelled and not hollow else ""
            if labelled and hollow and len(rows) and kind == max(len(sample.classes), 1) - 1:
                label = "hollow: validation rows"
            style: dict[str, Any] = {"size": size, "shape": "os^"[kind % 3], "hollow": hollow}
            marks.append(Dots(x[rows], y[rows], class_ink(kind), label, keys=rows.tolist(), **style))
    return marks


def places(frame: TrainFrame) -> tuple[Floats, Floats]:
    sample = frame.sample
    return sample.features[:, frame.across], sample.features[:, frame.up] if sample.classes else sample.answers


def _grade(frame: TrainFrame, verdict: Verdict) -> str:
    sample = frame.sample
    if len(frame.verdicts) == 1:
        guess = "the commonest class" if sample.classes else "the mean"
        baseline = grade_text(sample, verdict.baseline).removesuffix(" right")
        return f"{verdict.grades.headline(verdict.grade)}, on {frame.graded_on} (optimistic); {guess}: {baseline}"
    if sample.classes and verdict.grades.balanced_accuracy < verdict.grade - 0.05:
        return f"{verdict.grades.balanced_accuracy:.1%} balanced"
    return grade_text(sample, verdict.grade)


def _fit(frame: TrainFrame, name: str, verdict: Verdict, row: int | None) -> Chart:
    sample = frame.sample
    is_alone = len(frame.verdicts) == 1
    x, y = places(frame)
    across = Axis(sample.names[frame.across], sample.extent(x))
    up = Axis(sample.names[frame.up] if sample.classes else sample.outcome, sample.extent(y))
    marks: list[Mark] = [] if verdict.regions is None else [Picture(across.span, up.span, image=verdict.regions)]
    size = 8 if is_alone and len(x) < 200 else 5.5
    marks += _rows(sample, x, y, size, labelled=is_alone and len(sample.classes) <= _CLASSES_NAMED)
    wrong = verdict.predicted != sample.answers
    if sample.classes and (len(x) < 200 or wrong.sum() <= _MOST_RINGS):
        marks.append(Dots(x[wrong], y[wrong], "text", "wrong" if is_alone else "", size=13, hollow=True, is_guide=True))
    for curve, ink, label in (
        (verdict.latest, "orange", "the latest network, not kept"),
        (verdict.curve, method_ink(name), ""),
    ):
        if curve is not None:
            along = np.linspace(*sample.extent(x), len(curve))
            marks.append(Line(along, curve, ink, label, width=1 if label else 2.2, is_guide=True))
    if row is not None:
        marks.append(Dots(x[[row]], y[[row]], "red", size=19, hollow=True, is_guide=True))
    units = "1 unit" if verdict.units == 1 else f"{verdict.units} units"
    title = (
        f"{TRAINERS.get(name) or short_name(name)}, {units}"
        if is_alone
        else f"{short_name(name)}: {_grade(frame, verdict)}"
    )
    return Chart(across, up, marks, title, title_ink=method_ink(name))


def _agreement(sample: Sample, verdict: Verdict) -> Chart:
    span = sample.extent(sample.answers)
    rows = _rows(sample, sample.answers, np.nan_to_num(verdict.predicted).clip(*span), 5.5)
    marks = [diagonal(span), *rows]
    return Chart(
        Axis(sample.outcome, span), Axis(f"{sample.outcome}, predicted", span), marks, "Predicted against true"
    )


def _confusion(sample: Sample, verdict: Verdict, *, is_small: bool) -> Chart:
    names = [name[:3] if is_small else name for name in sample.classes]
    rows, columns = np.nonzero(verdict.confusion + (len(names) <= 6))
    counts = verdict.confusion[rows, columns]
    shares = counts / verdict.confusion.sum(axis=1).clip(1)[rows]
    cells = list(zip(rows.tolist(), columns.tolist(), counts.tolist(), strict=True))
    boxes = Boxes(
        columns - 0.5,
        rows - 0.5,
        right=columns + 0.5,
        top=rows + 0.5,
        inks=[class_ink(row) if row == column else "red" for row, column, _ in cells],
        opacities=np.where(counts, 0.2 + 0.35 * shares, 0).tolist(),
        tips=[f"{count:,} of {sample.classes[row]} called {sample.classes[column]}" for row, column, count in cells],
    )
    span = -0.5, len(names) - 0.5
    across = Axis("" if is_small else "called", span, names=names)
    up = Axis("" if is_small else "is", span, names=names, reversed=True)
    marks = [boxes, Texts(columns, rows, texts=[f"{count:,}" for count in counts])]
    return Chart(across, up, marks, "" if is_small else "Confusion matrix")


def headline(frame: TrainFrame) -> str:
    return _grade(frame, *frame.verdicts.values()) if len(frame.verdicts) == 1 else ""


def fit_page(frame: TrainFrame, area: QRectF, row: int | None) -> list[Placed]:
    """Each trainer's own chart comes first. In a race, a regression has no second one."""
    sample, verdicts = frame.sample, frame.verdicts
    fits = [_fit(frame, name, verdict, row) for name, verdict in verdicts.items()]
    if len(fits) == 1 and area.width() < _ROOM_FOR_TWO:
        return [(fits[0], area)]
    if len(fits) == 1:
        (verdict,) = verdicts.values()
        second = _confusion(sample, verdict, is_small=False) if sample.classes else _agreement(sample, verdict)
        split = 0.62 * area.width()
        return [(fits[0], area.adjusted(0, 0, split - area.width(), 0)), (second, area.adjusted(split, 0, 0, 0))]
    below = 0.3 * area.height() if 0 < len(sample.classes) <= 4 and area.height() > 230 else 0
    matrices = [_confusion(sample, verdict, is_small=True) for verdict in verdicts.values()] if below else []
    return in_a_row(fits, area.adjusted(0, 0, 0, -below)) + in_a_row(
        matrices, area.adjusted(0, area.height() - below, 0, 0)
    )


def describe_row(frame: TrainFrame, verdict: Verdict, row: int) -> list[tuple[str, int]]:
    sample, palette = frame.sample, theme.palette
    name = f"Row {sample.numbers[row]:,}{', for validation,' if sample.held_out[row] else ''}"
    if not sample.classes:
        return [
            (f"{name} is {short_number(sample.answers[row])}", palette.text),
            (f"Its answer: {short_number(verdict.predicted[row])}", palette.accent),
        ]
    answer, outputs = int(verdict.predicted[row]), verdict.outputs[:, row]
    said = f"Its answer: {sample.classes[answer][:40]}", palette.classes[answer % len(palette.classes)]
    listed = ", ".join(f"{output:.2f}" for output in outputs[:6]) + (", …" if len(outputs) > 6 else "")
    return [
        (f"{name} is {sample.classes[int(sample.answers[row])][:40]}", palette.text),
        said,
        (f"Outputs: {listed}", palette.faint),
    ]
