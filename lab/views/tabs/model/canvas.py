"""A model's picture, with a key to its colours, and its metrics as curves."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.core.colours import blend
from lab.engines.model.engine import Click, ModelFrame, Modelling
from lab.engines.model.examples import title_of_model
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import SceneCanvas
from lab.views.tabs.inks import class_ink
from lab.views.tabs.model.files import ModelTools
from lab.views.widgets.controls import Choice, NameLabel, reveal
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_MOST_IN_KEY = 12


def _ink(name: str, number: int, key: dict[str, int]) -> str | int:
    """A curve has the colour of what it counts, unless that would not show."""
    if name in key and 60 < sum(key[name].to_bytes(3)) / 3 < 210:
        return key[name] if theme.palette.dark else blend(key[name], 0, 0.15)
    return class_ink(number)


class ModelCanvas(SceneCanvas[Modelling, ModelFrame]):
    rate = 60
    plot = Plot("", (), keeps_runs=True)

    def __init__(self, control: Controller[Modelling]) -> None:
        super().__init__(control)
        self.files = ModelTools(self)
        self.title = NameLabel()
        self.plotted = Choice({"": "Plot all"}, "Which of the metrics to plot")
        self.plotted.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.plotted.activated.connect(self.refresh)

    def tools(self) -> list[QWidget | None]:
        return [self.files.examples, self.files.read, self.files.edit, self.title, self.plotted, self.fit_button()]

    def begin(self, setup: Setup) -> None:
        self.files.begin(setup)
        source = self.files.source
        self.title.setText(f"  {title_of_model(source.name) if source.built_in else source.name}")
        # An edit to the file keeps the view and the earlier curves, and another model does not.
        if (subject := source.name.partition(":")[0]) != self.subject:
            self.subject = subject
            super().begin(setup)

    def display(self, frame: ModelFrame) -> None:
        super().display(frame)
        self.plotted.offer({"": "Plot all"} | {name: f"Plot {name[:30]}" for name in frame.metrics})
        reveal(self.plotted, len(frame.metrics) > 1)
        chosen = self.plotted.currentData()
        # A saved run has its metrics in the order of their names.
        series = [
            Series(name, name, _ink(name, sorted(frame.metrics).index(name), frame.key)) for name in frame.metrics
        ]
        shown = tuple(each for each in series if chosen in ("", each.metric))
        self.plot = Plot(shown[0].metric if len(shown) == 1 else "", shown, keeps_runs=True)

    def clicked(self, position: QPointF) -> None:
        if self.frame and self.frame.takes_clicks and (place := self.frame.plane.place(*self.to_world(position))):
            self.control.intervene(Click(x=place[0], y=place[1]))

    def draw(self, painter: QPainter, frame: ModelFrame) -> None:
        with self.unmoved(painter):
            # A window asks for missing code in a bar of its own, which a picture file lacks.
            if frame.blank and (frame.has_code or self.fixed_density):
                painter.setPen(colour(theme.palette.faint))
                painter.drawText(self.area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, frame.blank)
            elif frame.key:
                self._draw_key(painter, dict(list(frame.key.items())[:_MOST_IN_KEY]))

    def _draw_key(self, painter: QPainter, key: dict[str, int]) -> None:
        metrics, palette = painter.fontMetrics(), theme.palette
        names = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, 160) for name in key]
        spacing = metrics.lineSpacing() + 3
        box = QRectF(10, 10, max(map(metrics.horizontalAdvance, names)) + 40, spacing * len(key) + 10)
        painter.setPen(pen(palette.line))
        painter.setBrush(colour(palette.panel, 0.93))
        painter.drawRoundedRect(box, 7, 7)
        for row, (name, ink) in enumerate(zip(names, key.values(), strict=True)):
            line = QRectF(box.left() + 28, box.top() + 5 + row * spacing, box.width(), spacing)
            painter.setPen(pen(palette.line))
            painter.setBrush(colour(ink))
            painter.drawRoundedRect(QRectF(box.left() + 10, line.center().y() - 6, 12, 12), 3, 3)
            painter.setPen(colour(palette.text))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, name)
