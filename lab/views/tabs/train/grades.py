"""The pages that judge a model: how each class fares, and which inputs matter."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lab.core.arrays import Floats2
from lab.engines.train.grading import Grades, Roc
from lab.engines.train.picture import Report, TrainFrame
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import pen
from lab.views.widgets.figures import RIGHT, Axes, Bar, draw_bars, polyline, write

_POINTS_DRAWN = 600
_UNIT = (-0.02, 1.02)
_THRESHOLDS = (0.001, 0.999)


def draw_headline(painter: QPainter, area: QRectF, text: str) -> QRectF:
    """Returns the room below it."""
    line = painter.fontMetrics().height()
    write(painter, QRectF(16, area.top() + 4, area.width() - 24, line + 4), text, theme.palette.accent, bold=True)
    return area.adjusted(0, line + 8, 0, 0)


class ClassesLayout(NamedTuple):
    """A narrow page leaves the calibration out."""

    bars: QRectF
    roc: Axes | None
    calibration: Axes | None


def classes_layout(area: QRectF, line: float, report: Report) -> ClassesLayout:
    inside = area.adjusted(16, line + 16, -12, -4)
    wanted = ["roc", "calibration"] if report.grades.roc else ["calibration"]
    wanted = wanted[: 2 if inside.width() > 50 * line else 1]
    side = max(line, min(inside.height() - 3.6 * line, inside.width() / (len(wanted) + 1.1) - 4 * line))
    plots = {}
    for index, name in enumerate(reversed(wanted)):
        left = inside.right() - side - index * (side + 4.4 * line)
        plots[name] = Axes(QRectF(left, inside.top() + line + 8, side, side), _UNIT, _UNIT)
    bars = inside.adjusted(0, 0, -len(wanted) * (side + 4.4 * line), 0)
    return ClassesLayout(bars, plots.get("roc"), plots.get("calibration"))


def _places(axes: Axes, roc: Roc) -> Floats2:
    return axes.places(roc.false_positives, roc.true_positives)


def handle(axes: Axes, roc: Roc, threshold: float) -> QPointF:
    """Where the curve is at a threshold."""
    return QPointF(*_places(axes, roc)[max(0, int((roc.thresholds > threshold).sum()) - 1)])


def threshold_at(axes: Axes, roc: Roc, position: QPointF) -> float:
    """The threshold that gives the nearest point of the curve, with no more digits than it takes."""
    point = int(np.hypot(*(_places(axes, roc) - (position.x(), position.y())).T).argmin())
    below, above = np.append(roc.thresholds, 0.0)[[point + 1, point]]
    candidates = (round(float(below + above) / 2, digits) for digits in range(1, 7))
    return float(np.clip(next((each for each in candidates if below < each < above), below), *_THRESHOLDS))


def _draw_square(painter: QPainter, axes: Axes, title: str, across: str, up: str) -> None:
    line = painter.fontMetrics().height()
    heading = QRectF(axes.box.left() - 2 * line, axes.box.top() - line - 8, axes.box.width() + 2.5 * line, line + 4)
    write(painter, heading, title, theme.palette.text, bold=True)
    painter.fillRect(axes.box, colour(theme.palette.field))
    painter.setPen(pen(theme.palette.line, 1.5))
    painter.drawLine(axes.box.bottomLeft(), axes.box.topRight())
    axes.draw(painter, across, up)


def _draw_roc(painter: QPainter, axes: Axes, roc: Roc, threshold: float) -> None:
    palette, line = theme.palette, painter.fontMetrics().height()
    _draw_square(painter, axes, f"ROC curve: AUC {roc.area:.3f}", "false positive rate", "recall")
    places = _places(axes, roc)
    # Evenly along the curve, whose two rates only ever rise.
    lengths = roc.false_positives + roc.true_positives
    painter.setPen(pen(palette.accent, 2))
    painter.drawPolyline(polyline(places[np.unique(lengths.searchsorted(np.linspace(0, 2, _POINTS_DRAWN)))]))
    painter.setPen(pen(palette.text, 2))
    painter.setBrush(colour(palette.orange))
    painter.drawEllipse(handle(axes, roc, threshold), 7, 7)
    corner = QRectF(axes.box.left(), axes.box.bottom() - 2 * line - 4, axes.box.width() - 6, line)
    write(painter, corner, f"threshold {threshold:.3g}", palette.orange, RIGHT, bold=True)
    write(painter, corner.translated(0, line), "drag the dot", palette.faint, RIGHT)


def _draw_calibration(painter: QPainter, axes: Axes, grades: Grades) -> None:
    _draw_square(painter, axes, "Calibration", "probability given", "share borne out")
    bands = grades.reliability
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(theme.palette.blue, 0.85))
    for place, rows in zip(axes.places(bands[:, 0], bands[:, 1]).tolist(), bands[:, 2].tolist(), strict=True):
        radius = 1.5 + min(1.6 * math.log10(rows), 6)
        painter.drawEllipse(QPointF(*place), radius, radius)


def _class_bars(grades: Grades, room: int) -> list[Bar]:
    """If there is no room for all, those of the classes that are missed most."""
    palette, bars = theme.palette, []
    rows, named, right = grades.confusion.sum(axis=1), grades.confusion.sum(axis=0), grades.confusion.diagonal()
    for kind in sorted(np.argsort(grades.recall, kind="stable")[: max(1, (room - 1) // 2)].tolist()):
        ink, recall, precision = palette.classes[kind % len(palette.classes)], grades.recall, grades.precision
        found = f"{recall[kind]:.0%}: {right[kind]:,} of {rows[kind]:,}" if rows[kind] else "no rows"
        trusted = f"{precision[kind]:.0%}: {right[kind]:,} of {named[kind]:,}" if named[kind] else "never named"
        bars.append(Bar(f"{grades.task.classes[kind][:18]}: recall", recall[kind], ink, found))
        bars.append(Bar("precision", precision[kind], palette.wall, trusted))
    return [*bars, Bar("Balanced", grades.balanced_accuracy, palette.accent, f"{grades.balanced_accuracy:.1%}")]


def draw_classes(painter: QPainter, area: QRectF, frame: TrainFrame) -> None:
    assert frame.report
    grades, line = frame.report.grades, painter.fontMetrics().height()
    draw_headline(painter, area, frame.report.headline)
    layout = classes_layout(area, line, frame.report)
    bars = _class_bars(grades, int((layout.bars.height() - line - 8) / line))
    shown = len(bars) // 2
    title = "Recall and precision" if shown == len(grades.task.classes) else f"The {shown} classes missed most"
    draw_bars(painter, layout.bars, title, bars)
    if layout.roc and grades.roc:
        _draw_roc(painter, layout.roc, grades.roc, frame.report.threshold)
    if layout.calibration:
        _draw_calibration(painter, layout.calibration, grades)


def draw_inputs(painter: QPainter, area: QRectF, frame: TrainFrame) -> None:
    assert frame.report
    palette, line = theme.palette, painter.fontMetrics().height()
    box = draw_headline(painter, area, frame.report.headline).adjusted(16, 8, -12, -line - 6)
    room = max(1, int((box.height() - line - 8) / line))
    most = max([*frame.importance.values(), 0.01])
    bars = [
        Bar(name, rise / most, palette.accent, f"{round(rise, 3) + 0.0:+.3f}")
        for name, rise in list(frame.importance.items())[:room]
    ]
    title = "Which inputs matter: the error added when one is shuffled (1 is the outcome's variance)"
    draw_bars(painter, box, title, bars)
    others = len(frame.importance) - len(bars)
    remark = f"{others} more matter less. " if others else ""
    remark += "Inputs that say the same thing can stand in for each other, and then each seems to matter less."
    top = min(box.bottom(), box.top() + line + 12 + 1.9 * line * len(bars))
    write(painter, QRectF(box.left(), top + 2, box.width(), line), remark, palette.faint)
