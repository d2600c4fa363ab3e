"""How a network fits its data: decision regions and a confusion matrix, or a curve and its predictions."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from lab.core.arrays import Floats2
from lab.core.numbers import short_number
from lab.engines.train.picture import Sample, TrainFrame, Verdict
from lab.engines.train.settings import TRAINERS
from lab.views.tabs.train.inks import INKS
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import as_picture, pen
from lab.views.widgets.figures import CENTRED, RIGHT, Axes, polyline, write

_ROOM_FOR_NAMES, _MOST_RINGS = 230, 60
_SHAPES = (((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)), ((0, -1.3), (1.2, 1), (-1.2, 1)))


@dataclass(frozen=True)
class Panel:
    """Where one trainer's title, main picture and second picture go. In a race, a regression has no second one."""

    title: QRectF
    axes: Axes
    second: QRectF

    def places(self, frame: TrainFrame) -> Floats2:
        sample = frame.sample
        return self.axes.places(
            sample.features[:, frame.across], sample.features[:, frame.up] if sample.classes else sample.answers
        )


def grade_text(sample: Sample, grade: float) -> str:
    return (
        f"{grade:.1%} right" if sample.classes else f"R² {round(grade, 3) + 0.0:.3f}" if grade > -10 else "R² below -10"
    )


def panels(frame: TrainFrame, area: QRectF, line: float) -> list[Panel]:
    sample, count, found = frame.sample, len(frame.verdicts), []
    width, top = (area.width() - 8) / count, line + 10
    extents = (
        sample.extent(sample.features[:, frame.across]),
        sample.extent(sample.features[:, frame.up] if sample.classes else sample.answers),
    )
    for index in range(count):
        left, inner, height = index * width + 3.1 * line, width - 3.3 * line, area.height() - top - 2 * line - 4
        if count == 1:
            main = QRectF(left, top, min(inner * 0.58, height * 1.9), height)
            gap, tall = (
                (24, min(height, (5 + 2 * len(sample.classes)) * line)) if sample.classes else (3.8 * line, height)
            )
            second = QRectF(main.right() + gap, top + (height - tall) / 2, min(inner - main.width() - gap, 420), tall)
        else:
            tall = 5 * line * (0 < len(sample.classes) <= 4)
            main = QRectF(left, top, inner, max(20, height - tall - 4))
            second = QRectF(left - 2 * line, main.bottom() + 2 * line + 2, inner + 2 * line, tall)
        found.append(Panel(QRectF(left, 4, inner, line), Axes(main, *extents), second))
    return found


def _draw_marker(painter: QPainter, at: QPointF, kind: int, size: float, *, hollow: bool = False) -> None:
    """Classes differ in shape as well as colour."""
    ink = theme.palette.classes[kind % len(theme.palette.classes)]
    painter.setPen(pen(ink, 1.4) if hollow else pen(theme.palette.field, 0.8))
    painter.setBrush(colour(theme.palette.field if hollow else ink))
    if kind % 3:
        painter.drawPolygon(QPolygonF([at + QPointF(x, y) * size for x, y in _SHAPES[kind % 3 - 1]]))
    else:
        painter.drawEllipse(at, size, size)


def _draw_rows(painter: QPainter, sample: Sample, places: Floats2, size: float) -> None:
    kinds = sample.answers.astype(int) if sample.classes else np.zeros(len(places), int)
    for (x, y), kind, held_out in zip(places.tolist(), kinds.tolist(), sample.held_out.tolist(), strict=True):
        _draw_marker(painter, QPointF(x, y), kind, size, hollow=held_out)


def _cell(matrix: QRectF, classes: int, row: int, column: int) -> QRectF:
    """Row and column -1 hold the labels."""
    labels, header = min(matrix.width() * 0.4, 125) if matrix.width() > _ROOM_FOR_NAMES else 30, 20
    width, height = (matrix.width() - labels) / classes, (matrix.height() - header) / classes
    left, top = matrix.left() + labels + column * width, matrix.top() + header + row * height
    return QRectF(
        matrix.left() if column < 0 else left,
        matrix.top() if row < 0 else top,
        labels if column < 0 else width,
        header if row < 0 else height,
    )


def draw_ground(painter: QPainter, panel: Panel, verdict: Verdict) -> None:
    if verdict.regions is None:
        painter.fillRect(panel.axes.box, colour(theme.palette.field))
    else:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(panel.axes.box, as_picture(verdict.regions))


def draw_fixtures(painter: QPainter, frame: TrainFrame, panel: Panel) -> None:
    """Axes, rows and labels, which are slow to draw and rarely change."""
    sample, matrix, palette = frame.sample, panel.second, theme.palette
    panel.axes.draw(painter, sample.names[frame.across], sample.names[frame.up] if sample.classes else sample.outcome)
    _draw_rows(
        painter, sample, panel.places(frame), 4.2 if len(frame.verdicts) == 1 and len(sample.answers) < 200 else 3
    )
    if not sample.classes or not matrix.height():
        return
    roomy, count = matrix.width() > _ROOM_FOR_NAMES, len(sample.classes)
    write(
        painter,
        _cell(matrix, count, -1, -1).adjusted(-20, 0, -4, 0),
        "is ↓  called →" if roomy else "is ↓",
        palette.faint,
        RIGHT,
    )
    for kind, name in enumerate(sample.classes if _cell(matrix, count, 0, 0).height() > 11 else ()):
        side = _cell(matrix, count, kind, -1)
        write(painter, side.adjusted(-20, -4, -22, 4), name * roomy, palette.text, RIGHT)
        _draw_marker(painter, QPointF(side.right() - 11, side.center().y()), kind, 5)
        _draw_marker(painter, _cell(matrix, count, -1, kind).center(), kind, 5)


def draw_verdict(painter: QPainter, frame: TrainFrame, panel: Panel, name: str, verdict: Verdict) -> None:
    palette, sample, is_alone = theme.palette, frame.sample, len(frame.verdicts) == 1
    ink, grade = getattr(palette, INKS[name]), grade_text(sample, verdict.grade)
    if not is_alone and sample.classes and verdict.grades.balanced_accuracy < verdict.grade - 0.05:
        grade = f"{verdict.grades.balanced_accuracy:.1%} balanced"
    title = f"{TRAINERS[name]}, {verdict.units} unit{'s' * (verdict.units > 1)}" if is_alone else TRAINERS[name]
    write(painter, panel.title, title if panel.title.width() > 240 else name.upper(), ink, bold=True)
    if is_alone:
        guess = "the commonest class" if sample.classes else "the mean"
        baseline = grade_text(sample, verdict.baseline).removesuffix(" right")
        grade = f"{verdict.grades.headline(verdict.grade)}, on {frame.graded_on} (optimistic)"
        if (
            painter.fontMetrics().horizontalAdvance(f"{title}  {grade}; {guess}: {baseline}")
            < 0.95 * panel.title.width()
        ):
            grade += f"; {guess}: {baseline}"
    taken = 1.15 * painter.fontMetrics().horizontalAdvance(title) + 12 if is_alone else 0
    write(painter, panel.title.adjusted(taken, 0, 0, 0), grade, palette.text, RIGHT)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if sample.classes:
        painter.setPen(pen(palette.text, 1))
        wrong = panel.places(frame)[verdict.predicted != sample.answers]
        for x, y in (
            wrong.tolist() if len(wrong) <= max(_MOST_RINGS, len(sample.answers) * (len(sample.answers) < 200)) else ()
        ):
            painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
        _draw_confusion(painter, panel.second, verdict)
        return
    painter.save()
    painter.setClipRect(
        panel.axes.box, Qt.ClipOperation.IntersectClip if painter.hasClipping() else Qt.ClipOperation.ReplaceClip
    )
    for curve, own, width in ((verdict.latest, palette.orange, 1.0), (verdict.curve, ink, 2.2)):
        if curve is not None:
            painter.setPen(pen(own, width))
            painter.drawPolyline(
                polyline(panel.axes.places(np.linspace(*panel.axes.across, len(curve)), np.nan_to_num(curve)))
            )
    painter.restore()
    if verdict.latest is not None:
        write(
            painter,
            QRectF(panel.axes.box.topLeft(), panel.title.size()).translated(6, 2),
            "The latest network, not kept",
            palette.orange,
        )
    if panel.second.height():
        _draw_agreement(painter, sample, Axes(panel.second, panel.axes.up, panel.axes.up), verdict)


def _draw_agreement(painter: QPainter, sample: Sample, axes: Axes, verdict: Verdict) -> None:
    painter.fillRect(axes.box, colour(theme.palette.field))
    painter.setPen(pen(theme.palette.line, 1.5))
    painter.drawLine(axes.box.bottomLeft(), axes.box.topRight())
    _draw_rows(painter, sample, axes.places(sample.answers, np.nan_to_num(verdict.predicted).clip(*axes.up)), 3)
    axes.draw(painter, sample.outcome, "predicted")


def _draw_confusion(painter: QPainter, matrix: QRectF, verdict: Verdict) -> None:
    palette, count = theme.palette, len(verdict.confusion)
    if matrix.height():
        painter.fillRect(
            _cell(matrix, count, 0, 0).united(_cell(matrix, count, count - 1, count - 1)), colour(palette.panel)
        )
    for row, column in np.argwhere(verdict.confusion + (count <= 6) if matrix.height() else 0).tolist():
        cell, number = _cell(matrix, count, row, column), verdict.confusion[row, column]
        ink = palette.classes[row % len(palette.classes)] if row == column else palette.red
        painter.fillRect(cell, colour(ink, 0.2 + 0.35 * number / verdict.confusion[row].sum() if number else 0))
        if cell.height() > 13:
            write(painter, cell, str(number), palette.text if number else palette.faint, CENTRED)


def describe_row(frame: TrainFrame, verdict: Verdict, row: int) -> list[tuple[str, int]]:
    sample, palette = frame.sample, theme.palette
    name = f"Row {sample.numbers[row]:,}{', for validation,' * int(sample.held_out[row])}"
    if not sample.classes:
        return [
            (f"{name} is {short_number(sample.answers[row])}", palette.text),
            (f"Its answer: {short_number(verdict.predicted[row])}", palette.accent),
        ]
    answer, outputs = int(verdict.predicted[row]), verdict.outputs[:, row]
    said = f"Its answer: {sample.classes[answer][:40]}", palette.classes[answer % len(palette.classes)]
    listed = ", ".join(f"{output:.2f}" for output in outputs[:6]) + ", …" * (len(outputs) > 6)
    return [
        (f"{name} is {sample.classes[int(sample.answers[row])][:40]}", palette.text),
        said,
        (f"Outputs: {listed}", palette.faint),
    ]
