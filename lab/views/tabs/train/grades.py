"""The pages that judge a model: how each class fares, and which inputs matter."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF

from lab.charts.chart import Axis, Bar, Chart, Dots, Line, bar_chart, diagonal
from lab.core.arrays import Floats
from lab.engines.train.frames import TrainFrame
from lab.engines.train.grading import Grades, Roc
from lab.views.graphs.chart_view import Placed, in_a_row
from lab.views.tabs.inks import class_ink

_POINTS_DRAWN = 600
_UNIT = (-0.02, 1.02)
_THRESHOLDS = (0.001, 0.999)
_DIAGONAL = diagonal((0, 1))
_BAR_HEIGHT, _ROOM_FOR_THREE = 17, 800


def handle(roc: Roc, threshold: float) -> tuple[Floats, Floats]:
    """Where the curve is at a threshold."""
    point = [max(0, int((roc.thresholds > threshold).sum()) - 1)]
    return roc.false_positives[point], roc.true_positives[point]


def threshold_at(roc: Roc, x: float, y: float) -> float:
    """The threshold that gives the nearest point of the curve, with no more digits than it takes."""
    point = int(np.hypot(roc.false_positives - x, roc.true_positives - y).argmin())
    below, above = np.append(roc.thresholds, 0.0)[[point + 1, point]]
    candidates = (round(float(below + above) / 2, digits) for digits in range(1, 7))
    return float(np.clip(next((each for each in candidates if below < each < above), below), *_THRESHOLDS))


def _roc(roc: Roc, threshold: float) -> Chart:
    # Evenly along the curve, whose two rates only ever rise.
    lengths = roc.false_positives + roc.true_positives
    shown = np.unique(lengths.searchsorted(np.linspace(0, 2, _POINTS_DRAWN)))
    curve = Line(roc.false_positives[shown], roc.true_positives[shown], "accent")
    dot = Dots(*handle(roc, threshold), "orange", f"threshold {threshold:.3g}", size=15)
    axes = Axis("false positive rate", _UNIT), Axis("recall", _UNIT)
    return Chart(*axes, [_DIAGONAL, curve, dot], f"ROC curve: AUC {roc.area:.3f}", "drag the dot")


def _calibration(grades: Grades) -> Chart:
    given, borne_out, rows = grades.reliability.T
    tips = [f"{count:,.0f} rows given {said:.0%}: {share:.0%} borne out" for said, share, count in grades.reliability]
    dots = Dots(given, borne_out, "blue", opacity=0.85, tips=tips, size=3 + np.minimum(3.2 * np.log10(rows), 12))
    return Chart(Axis("probability given", _UNIT), Axis("share borne out", _UNIT), [_DIAGONAL, dots], "Calibration")


def _recalls(grades: Grades, room: int) -> Chart:
    """If there is no room for all, those of the classes that are missed most."""
    rows, named, right = grades.confusion.sum(axis=1), grades.confusion.sum(axis=0), grades.confusion.diagonal()
    recall, precision = grades.recall, grades.precision
    kinds = sorted(np.argsort(recall, kind="stable")[: max(1, (room - 1) // 2)].tolist())
    bars = []
    for kind in kinds:
        found = f"{recall[kind]:.0%}: {right[kind]:,} of {rows[kind]:,}" if rows[kind] else "no rows"
        trusted = f"{precision[kind]:.0%}: {right[kind]:,} of {named[kind]:,}" if named[kind] else "never named"
        bars.append(Bar(f"{grades.task.classes[kind][:18]}: recall", recall[kind], class_ink(kind), found))
        bars.append(Bar("precision", precision[kind], "wall", trusted))
    bars.append(Bar("Balanced", grades.balanced_accuracy, "accent", f"{grades.balanced_accuracy:.1%}"))
    title = "Recall and precision" if len(kinds) == len(rows) else f"The {len(kinds)} classes missed most"
    return bar_chart(title, bars, most=1)


def _room(area: QRectF) -> int:
    return max(1, int(area.height() - 56) // _BAR_HEIGHT)


def classes_page(frame: TrainFrame, area: QRectF) -> list[Placed]:
    """The ROC curve, if there is one, comes second. A narrow page then leaves the calibration out."""
    assert frame.report
    grades = frame.report.grades
    squares = [_roc(grades.roc, frame.report.threshold)] if grades.roc else []
    if not squares or area.width() > _ROOM_FOR_THREE:
        squares.append(_calibration(grades))
    split = area.width() - len(squares) * min(area.height() + 20, area.width() / (len(squares) + 1.4))
    bars = _recalls(grades, _room(area)), area.adjusted(0, 0, split - area.width(), 0)
    return [bars, *in_a_row(squares, area.adjusted(split, 0, 0, 0))]


def inputs_page(frame: TrainFrame, area: QRectF) -> list[Placed]:
    shown = list(frame.importance.items())[: _room(area)]
    bars = [Bar(name, rise, "accent", f"{round(rise, 3) + 0.0:+.3f}") for name, rise in shown]
    others = len(frame.importance) - len(bars)
    hint = f"{others} more matter less. " if others else ""
    hint += "Inputs that say the same thing can stand in for each other, and then each seems to matter less."
    chart = bar_chart("Which inputs matter", bars, "error added by shuffling it (1 is the outcome's variance)", 0.01)
    return [(replace(chart, hint=hint), area)]
