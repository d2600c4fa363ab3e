"""The lessons' canvas, and its pictures of selection and elitism."""

from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lab.engines.lesson.elitism import ElitismFrame
from lab.engines.lesson.engine import LessonFrame
from lab.engines.lesson.picking import PRINTED, PickingFrame, exact_means
from lab.engines.lesson.settings import LessonSettings
from lab.engines.viewport import Viewport
from lab.runs.setup import Setup
from lab.search.selection import METHODS
from lab.views.tabs.train.sine import draw_sine
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import Canvas, pen
from lab.views.widgets.figures import RIGHT, Axes, Bar, draw_bars, polyline, write
from lab.views.widgets.plot import Chart, Line

_INKS = ("blue", "orange", "green", "pink")
_CHARTS = {
    "sine": Chart(
        "fitness", (Line("best", "Best", "accent"), Line("mean", "Mean", "orange", minor=True)), span=(0, 1), height=125
    ),
    "selection": Chart(
        "members",
        tuple(Line(name, title, ink, counts=True) for (name, title), ink in zip(METHODS.items(), _INKS, strict=True)),
        height=125,
    ),
    "elitism": Chart(
        "best score", (Line("with", "With elites", "blue"), Line("without", "Without", "orange")), height=125
    ),
}


def _draw_picking(painter: QPainter, area: QRectF, frame: PickingFrame) -> None:
    palette, line, width = theme.palette, painter.fontMetrics().height() + 2, (area.width() - 12) / 5
    boxes = [QRectF(16 + index * width, 2, width - 16, area.height() - 4 * line - 18) for index in range(5)]
    scores = [
        Bar(str(n), score / frame.scores.max(), palette.wall, f"{score:.1f}")
        for n, score in enumerate(frame.scores.tolist(), 1)
    ]
    draw_bars(painter, boxes[0], "Score", scores)
    for box, title, name, shares, latest in zip(
        boxes[1:], METHODS.values(), _INKS, frame.shares, frame.latest, strict=True
    ):
        most = max(frame.shares.max(), 0.01)
        bars = [
            Bar(f"{count or '':>2}", share / most, getattr(palette, name), f"{share:.0%}  ")
            for count, share in zip(latest, shares, strict=True)
        ]
        draw_bars(painter, box, title, bars)
    table = {
        "Rounds in a tournament": [str(rounds + 1) for rounds in range(len(PRINTED))],
        f"Mean of {frame.trials:,} winners": [f"{mean:.1f}" for mean in frame.means],
        "Exact": [f"{mean:.1f}" for mean in exact_means()],
        "In the book": list(map(str, PRINTED)),
    }
    cell = (area.width() - 250) / len(PRINTED)
    for row, (title, values) in enumerate(table.items()):
        top, ink = area.height() - (4 - row) * line - 6, palette.text if row < 2 else palette.faint
        write(painter, QRectF(16, top, 215, line), title, ink, bold=not row)
        for column, value in enumerate(values):
            write(painter, QRectF(230 + column * cell, top, cell, line), value, ink, RIGHT, bold=not row)


def _draw_elitism(painter: QPainter, area: QRectF, frame: ElitismFrame) -> None:
    palette, width, shown = theme.palette, area.width() / 2, frame.history.shape[1]
    generations = np.arange(frame.generation - shown + 1.0, frame.generation + 1)
    for side, (scores, ink) in enumerate(zip(frame.history, (palette.blue, palette.orange), strict=True)):
        box = QRectF(side * width + 62, 30, width - 76, area.height() - 72)
        axes, worse = (
            Axes(box, (generations[0] - 1, generations[0] + 40), (0, 1.05 * frame.history.max())),
            np.diff(scores[:, 0]) > 0,
        )
        painter.fillRect(box, colour(palette.field))
        axes.draw(painter, "generation", "score (lower is better)")
        heading = QRectF(box.left(), 4, box.width(), 24)
        write(
            painter,
            heading,
            "Without elites" if side else f"With {frame.elites} elite{'s' * (frame.elites > 1)}",
            ink,
            bold=True,
        )
        write(
            painter,
            heading,
            f"the best got worse {worse.sum()} times",
            palette.red if worse.any() else palette.faint,
            RIGHT,
        )
        painter.setPen(pen(ink, 4, 0.4))
        painter.drawPoints(polyline(axes.places(generations.repeat(scores.shape[1]), scores.ravel())))
        painter.setPen(pen(ink, 2))
        painter.drawPolyline(polyline(best := axes.places(generations, scores[:, 0])))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(palette.red))
        for place in best[1:][worse].tolist():
            painter.drawEllipse(QPointF(*place), 4, 4)


class LessonCanvas(Canvas[LessonFrame]):
    rate = 1
    chart = _CHARTS["sine"]
    is_line_drawing = True

    def viewport(self) -> Viewport:
        return Viewport(**self.surface())

    def rate_for(self, setup: Setup) -> float:
        return self.rate if cast(LessonSettings, setup.settings).topic == "sine" else 4

    def begin(self, setup: Setup) -> None:
        self.chart = _CHARTS[cast(LessonSettings, setup.settings).topic]

    def draw(self, painter: QPainter, frame: LessonFrame) -> None:
        painter.fillRect(area := QRectF(self.rect()), colour(theme.palette.window))
        if isinstance(frame, PickingFrame):
            _draw_picking(painter, area, frame)
        elif isinstance(frame, ElitismFrame):
            _draw_elitism(painter, area, frame)
        else:
            draw_sine(painter, area, frame)
