from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from lab.core.arrays import Floats2
from lab.engines.train.data import Dataset, iris
from lab.engines.train.engine import TrainFrame, TrainViewport, Verdict
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import Canvas, as_picture, pen
from lab.views.widgets.controls import Choice, label
from lab.views.widgets.plot import Chart, Line, round_ticks

_TRAINERS = {"ga": ("Genetic algorithm", "pink"), "pso": ("Particle swarm", "violet"), "aco": ("Ant colony", "olive")}
_CENTRED = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PICK_REACH, _ROOM_FOR_NAMES = 12, 230


@dataclass(frozen=True)
class Panel:
    """Where one trainer's title, decision regions and confusion matrix go."""

    title: QRectF
    regions: QRectF
    matrix: QRectF


def _draw_marker(painter: QPainter, at: QPointF, kind: int, size: float = 3.4) -> None:
    """Classes differ in shape as well as colour."""
    painter.setPen(pen(theme.palette.field, 0.8))
    painter.setBrush(colour(theme.palette.series[kind]))
    if kind % 3 == 0:
        painter.drawEllipse(at, size, size)
        return
    corners = (
        ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)) if kind % 3 == 1 else ((0, -1.3), (1.2, 1), (-1.2, 1))
    )
    painter.drawPolygon(QPolygonF([at + QPointF(x, y) * size for x, y in corners]))


class TrainCanvas(Canvas[TrainFrame]):
    rate = 10
    is_line_drawing = True
    chart = Chart(
        "score (MSE)",
        tuple(
            Line(f"{name}.{kind}", f"{name.upper()} best" if kind == "best" else "mean", ink, minor=kind == "mean")
            for name, (_, ink) in _TRAINERS.items()
            for kind in ("best", "mean")
        ),
        axes={"step": "iterations", "evaluations": "evaluations", "seconds": "seconds"},
        logarithmic=True,
        logarithmic_axes=("evaluations", "seconds"),
        keeps_runs=True,
        height=235,
    )

    def __init__(self) -> None:
        super().__init__()
        self.flower: int | None = None
        self._backdrop: tuple[object, QPixmap] | None = None
        columns = {str(index): name for index, name in enumerate(Dataset.of(iris()).columns)}
        self.across, self.up = Choice(columns, "The measurement across"), Choice(columns, "The measurement upwards")
        for choice, column in ((self.across, TrainViewport.across), (self.up, TrainViewport.up)):
            choice.setCurrentIndex(column)
            choice.currentIndexChanged.connect(self._axes_chosen)

    def tools(self) -> list[QWidget | None]:
        return [label("Show ", "faint"), self.up, label(" against ", "faint"), self.across, None]

    def _axes_chosen(self) -> None:
        if self.across.currentIndex() == self.up.currentIndex():
            other = self.up if self.sender() is self.across else self.across
            other.setCurrentIndex((other.currentIndex() + 1) % other.count())
        self.viewport_changed.emit()

    def viewport(self) -> TrainViewport:
        return TrainViewport(**self.surface(), across=self.across.currentIndex(), up=self.up.currentIndex())

    def panels(self, frame: TrainFrame) -> list[Panel]:
        line, count = self.fontMetrics().height() + 2, len(frame.verdicts)
        width, panels = (self.width() - 8) / count, []
        for index in range(count):
            left, top = index * width + 2.8 * line, line + 10
            inner, height = width - 3 * line, self.height() - top - 2 * line - 4
            matrix_height = 5 * line
            if count == 1:
                side = min(inner * 0.58, height * 1.7)
                regions = QRectF(left, top, side, height)
                matrix_height = min(height, 11 * line)
                matrix = QRectF(
                    left + side + 24, top + (height - matrix_height) / 2, min(inner - side - 24, 380), matrix_height
                )
            else:
                regions = QRectF(left, top, inner, max(20, height - matrix_height - 4))
                matrix = QRectF(left - 2 * line, regions.bottom() + 2 * line + 2, inner + 2 * line, matrix_height)
            panels.append(Panel(QRectF(left, 4, inner, line), regions, matrix))
        return panels

    def places(self, frame: TrainFrame, box: QRectF) -> Floats2:
        (left, right), (low, high) = frame.data.extent(frame.across), frame.data.extent(frame.up)
        x = box.left() + (frame.data.values[:, frame.across] - left) / (right - left) * box.width()
        y = box.bottom() - (frame.data.values[:, frame.up] - low) / (high - low) * box.height()
        return np.column_stack([x, y])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.frame:
            places = np.concatenate([self.places(self.frame, panel.regions) for panel in self.panels(self.frame)])
            distances = np.hypot(*(places - (event.position().x(), event.position().y())).T)
            self.flower = (
                int(distances.argmin()) % len(self.frame.data.labels) if distances.min() < _PICK_REACH else None
            )
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.flower = None
            self.update()
        event.ignore()

    def draw(self, painter: QPainter, frame: TrainFrame) -> None:
        panels = self.panels(frame)
        painter.fillRect(self.rect(), colour(theme.palette.window))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for panel, verdict in zip(panels, frame.verdicts.values(), strict=True):
            painter.drawImage(panel.regions, as_picture(verdict.regions))
        if self.fixed_density:
            self._draw_fixtures(painter, frame, panels)
        else:
            painter.drawPixmap(0, 0, self._fixtures(frame, panels))
        for panel, (name, verdict) in zip(panels, frame.verdicts.items(), strict=True):
            self._draw_verdict(painter, frame, panel, name, verdict)
        if self.flower is not None:
            for panel, verdict in zip(panels, frame.verdicts.values(), strict=True):
                self._draw_flower(painter, frame, panel, verdict, self.flower)

    def _fixtures(self, frame: TrainFrame, panels: list[Panel]) -> QPixmap:
        """Axes, flowers and labels, which are slow to draw and rarely change."""
        key = self.size(), self.density, theme.palette, frame.across, frame.up, len(panels)
        if self._backdrop is None or self._backdrop[0] != key:
            pixmap = QPixmap(self.size() * self.density)
            pixmap.setDevicePixelRatio(self.density)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setFont(self.font())
                self._draw_fixtures(painter, frame, panels)
            self._backdrop = key, pixmap
        return self._backdrop[1]

    def _draw_fixtures(self, painter: QPainter, frame: TrainFrame, panels: list[Panel]) -> None:
        for panel in panels:
            self._draw_axes(painter, frame, panel.regions)
            self._draw_matrix_labels(painter, frame.data.classes, panel.matrix)
            for place, kind in zip(self.places(frame, panel.regions), frame.data.labels.tolist(), strict=True):
                _draw_marker(painter, QPointF(*place), kind, 3.2 if len(panels) > 1 else 4.2)

    def _draw_axes(self, painter: QPainter, frame: TrainFrame, box: QRectF) -> None:
        line = self.fontMetrics().height()
        (left, right), (low, high) = frame.data.extent(frame.across), frame.data.extent(frame.up)
        painter.setPen(colour(theme.palette.faint))
        for tick in round_ticks(left, right, max(4, box.width() / 40)):
            x = box.left() + (tick - left) / (right - left) * box.width()
            painter.drawText(QRectF(x - 20, box.bottom() + 2, 40, line), _CENTRED, f"{tick:g}")
        for tick in round_ticks(low, high, max(2, box.height() / 30)):
            y = box.bottom() - (tick - low) / (high - low) * box.height()
            painter.drawText(QRectF(box.left() - 44, y - line / 2, 40, line), _RIGHT, f"{tick:g}")
        painter.drawText(
            QRectF(box.left(), box.bottom() + line + 2, box.width(), line), _CENTRED, frame.data.columns[frame.across]
        )
        painter.save()
        painter.translate(box.left() - 2.8 * line, box.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-150, 0, 300, line), _CENTRED, frame.data.columns[frame.up])
        painter.restore()

    def _cell(self, matrix: QRectF, classes: int, row: int, column: int) -> QRectF:
        """Row and column -1 hold the labels."""
        labels, header = (
            min(matrix.width() * 0.42, 115) if matrix.width() > _ROOM_FOR_NAMES else 30,
            self.fontMetrics().height() + 4,
        )
        width, height = (matrix.width() - labels) / classes, (matrix.height() - header) / classes
        left, top = matrix.left() + labels + column * width, matrix.top() + header + row * height
        return QRectF(
            matrix.left() if column < 0 else left,
            matrix.top() if row < 0 else top,
            labels if column < 0 else width,
            header if row < 0 else height,
        )

    def _draw_matrix_labels(self, painter: QPainter, classes: list[str], matrix: QRectF) -> None:
        roomy = matrix.width() > _ROOM_FOR_NAMES
        painter.setPen(colour(theme.palette.faint))
        corner = self._cell(matrix, len(classes), -1, -1).adjusted(-20, 0, -4, 0)
        painter.drawText(corner, _RIGHT, "is ↓  called →" if roomy else "is ↓")
        for kind, name in enumerate(classes):
            side = self._cell(matrix, len(classes), kind, -1)
            painter.setPen(colour(theme.palette.text))
            painter.drawText(side.adjusted(-20, 0, -22, 0), _RIGHT, name if roomy else "")
            _draw_marker(painter, QPointF(side.right() - 11, side.center().y()), kind, 5)
            _draw_marker(painter, self._cell(matrix, len(classes), -1, kind).center(), kind, 5)

    def _draw_verdict(self, painter: QPainter, frame: TrainFrame, panel: Panel, name: str, verdict: Verdict) -> None:
        palette, (title, ink) = theme.palette, _TRAINERS[name]
        wrong = verdict.predicted != frame.data.labels
        painter.setPen(pen(palette.text, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in self.places(frame, panel.regions)[wrong].tolist():
            painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
        header = QRectF(panel.title.left(), panel.title.top(), panel.regions.width(), panel.title.height())
        bold = self.font()
        bold.setBold(True)
        painter.drawText(header, _RIGHT, f"{1 - wrong.mean():.0%} right")
        painter.setFont(bold)
        painter.setPen(colour(getattr(palette, ink)))
        painter.drawText(header, Qt.AlignmentFlag.AlignVCenter, title if header.width() > 220 else name.upper())
        painter.setFont(self.font())
        for (row, column), count in np.ndenumerate(verdict.confusion):
            cell = self._cell(panel.matrix, len(verdict.confusion), row, column).adjusted(1, 1, -1, -1)
            share = count / verdict.confusion[row].sum()
            painter.fillRect(cell, colour(palette.panel))
            if count:
                painter.fillRect(
                    cell, colour(palette.series[row] if row == column else palette.red, 0.2 + 0.35 * share)
                )
            painter.setPen(colour(palette.text if count else palette.faint))
            painter.drawText(cell, _CENTRED, str(count))

    def _draw_flower(self, painter: QPainter, frame: TrainFrame, panel: Panel, verdict: Verdict, flower: int) -> None:
        palette, data = theme.palette, frame.data
        at = QPointF(*self.places(frame, panel.regions)[flower])
        painter.setPen(pen(palette.red, 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(at, 9, 9)
        lines = [(f"Flower {flower + 1} is {data.classes[data.labels[flower]]}", palette.text)]
        for kind, name in enumerate(data.classes):
            chosen = "  ← its answer" if kind == verdict.predicted[flower] else ""
            lines.append((f"{name} {verdict.outputs[kind, flower]:.2f}{chosen}", palette.series[kind]))
        box = panel.regions
        top = box.top() + 4 if at.y() > box.center().y() else box.bottom() - 4 * self.fontMetrics().lineSpacing() - 24
        self.draw_card(painter, lines, QPointF(box.left() + 4 if top < at.y() else box.center().x() - 45, top))
