"""The lessons' canvas, and its pictures of selection and elitism."""

from typing import cast

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from lab.charts.chart import Axis, Bar, Chart, Dots, Line, bar_chart
from lab.charts.curves import Plot, Series
from lab.engines.lesson.elitism import ElitismFrame
from lab.engines.lesson.engine import Lesson, LessonFrame
from lab.engines.lesson.picking import PRINTED, PickingFrame, exact_means
from lab.engines.lesson.settings import LessonSettings
from lab.engines.lesson.sine import SineFrame
from lab.runs.setup import Setup
from lab.search.selection import METHODS
from lab.views.graphs.chart_view import Placed, in_a_row
from lab.views.stage.canvas import Canvas
from lab.views.tabs.lessons.sine import draw_sine, hill
from lab.views.widgets.drawing import RIGHT, write
from lab.views.widgets.theme import theme

_INKS = ("blue", "orange", "green", "pink")
# Five charts in a row are narrow, so their bars leave more room than usual for the numbers.
_ROOM_FOR_TEXTS = 1.3
_PLOTS = {
    "sine": Plot(
        "fitness",
        (Series("best", "Best", "accent"), Series("mean", "Mean", "orange", minor=True)),
        span=(0, 1),
        height=125,
    ),
    "selection": Plot(
        "members",
        tuple(Series(name, title, ink, counts=True) for (name, title), ink in zip(METHODS.items(), _INKS, strict=True)),
        height=125,
    ),
    "elitism": Plot(
        "best score", (Series("with", "With elites", "blue"), Series("without", "Without", "orange")), height=125
    ),
}


def _picking_charts(frame: PickingFrame) -> list[Chart]:
    scores = [Bar(str(number), score, "wall", f"{score:.1f}") for number, score in enumerate(frame.scores.tolist(), 1)]
    charts = [bar_chart("Score", scores, most=_ROOM_FOR_TEXTS * frame.scores.max())]
    for title, ink, shares, latest in zip(METHODS.values(), _INKS, frame.shares, frame.latest, strict=True):
        bars = [Bar(f"{count or ''}", share, ink, f"{share:.0%}") for count, share in zip(latest, shares, strict=True)]
        charts.append(bar_chart(title, bars, most=_ROOM_FOR_TEXTS * max(frame.shares.max(), 0.01)))
    return charts


def _draw_tournaments(painter: QPainter, area: QRectF, frame: PickingFrame) -> None:
    palette = theme.palette
    line = painter.fontMetrics().height() + 2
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


def _elitism_charts(frame: ElitismFrame) -> list[Chart]:
    generations = np.arange(frame.generation - frame.history.shape[1] + 1.0, frame.generation + 1)
    across = Axis("generation", (generations[0] - 1, generations[0] + 40))
    up = Axis("score (lower is better)", (0, 1.05 * frame.history.max()))
    titles = "With 1 elite" if frame.elites == 1 else f"With {frame.elites} elites", "Without elites"
    charts = []
    for scores, ink, title in zip(frame.history, ("blue", "orange"), titles, strict=True):
        worse = np.flatnonzero(np.diff(scores[:, 0]) > 0) + 1
        marks = [
            Dots(generations.repeat(scores.shape[1]), scores.ravel(), ink, opacity=0.4, size=4),
            Line(generations, scores[:, 0], ink),
            Dots(generations[worse], scores[worse, 0], "red", f"the best got worse {len(worse)} times", size=8),
        ]
        charts.append(Chart(across, up, marks, title, title_ink=ink))
    return charts


class LessonCanvas(Canvas[Lesson, LessonFrame]):
    rate = 1
    plot = _PLOTS["sine"]
    is_line_drawing = True

    def rate_for(self, setup: Setup) -> float:
        return self.rate if cast(LessonSettings, setup.settings).topic == "sine" else 4

    def begin(self, setup: Setup) -> None:
        self.plot = _PLOTS[cast(LessonSettings, setup.settings).topic]

    def place_charts(self, frame: LessonFrame) -> list[Placed]:
        if isinstance(frame, PickingFrame):
            return in_a_row(_picking_charts(frame), self.area.adjusted(6, 0, 0, -4 * self.fontMetrics().height() - 16))
        if isinstance(frame, ElitismFrame):
            return in_a_row(_elitism_charts(frame), self.area.adjusted(6, 0, 0, 0))
        return [hill(frame, self.area)]

    def draw(self, painter: QPainter, frame: LessonFrame) -> None:
        if isinstance(frame, PickingFrame):
            _draw_tournaments(painter, self.area, frame)
        elif isinstance(frame, SineFrame):
            draw_sine(painter, self.area, frame)
