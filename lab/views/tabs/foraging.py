from typing import Literal, cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.core.arrays import Floats, Floats2
from lab.engines.foraging.colony import BLOCKED, NO_TRAIL
from lab.engines.foraging.engine import AntReport, Foraging, ForagingFrame, ForagingViewport
from lab.engines.foraging.goal import ACROSS, DOWN
from lab.engines.foraging.ground import Paint
from lab.engines.foraging.settings import ForagingSettings
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import Place, SceneCanvas, stroke
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.widgets.controls import Layers, ToolSet
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_TOOLS = {
    "look": ("cursor-default-outline", "Look", "Click an ant, or in ACO a square, to see its choice; drag to pan"),
    "wall": ("wall", "Wall", "Drag to draw walls"),
    "food": ("food-apple-outline", "Food", "Click or drag to put down food"),
    "open": ("eraser", "Erase", "Drag over walls or food to remove them"),
}
_RADII = {"wall": 0.22, "food": 0.4, "open": 0.45}
_PICK_REACH = 16
_FEELERS = ("ahead", "half left", "half right", "left", "right", "behind")


class ForagingCanvas(SceneCanvas[Foraging, ForagingFrame]):
    rate = 60
    plot = Plot(
        "squares",
        (Series("trip", "Trip", "orange"), Series("shortest", "Shortest", "text", minor=True)),
        height=130,
        second=Plot("loads", (Series("food", "Food delivered", "green", counts=True),)),
    )

    def __init__(self, control: Controller[Foraging]) -> None:
        super().__init__(control)
        self.tool = ToolSet(self, _TOOLS, self._change_tool)
        self.layers = Layers()
        self.show_ants, self.show_trails = (self.layers.add(text, self.refresh) for text in ("Ants", "Trails"))
        self.show_shortest = self.layers.add("Shortest path", self.redraw)

    def tools(self) -> list[QWidget | None]:
        return [*self.tool.buttons.values(), None, self.layers, self.fit_button()]

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "watched": Attribute("watched", Index | None),
            "ants": self.show_ants,
            "trails": self.show_trails,
            "shortest": self.show_shortest,
            **super().view_parts(),
        }

    def request(self) -> ForagingViewport:
        ants, trails = self.show_ants.isChecked(), self.show_trails.isChecked()
        return ForagingViewport(**self.surface(), ants=ants, trails=trails, watched=self.watched)

    def rate_for(self, setup: Setup) -> float:
        return 3 if cast(ForagingSettings, setup.settings).mode == "aco" else self.rate

    def begin(self, setup: Setup) -> None:
        self.watched = None
        super().begin(setup)

    def display(self, frame: ForagingFrame) -> None:
        if frame.ant and self.watched is not None and self.zoom > 2:
            self.centre = frame.camera.to_world(frame.image.shape[1] / 2, frame.image.shape[0] / 2)
        super().display(frame)

    def on_pan(self) -> None:
        self.watched = None

    def _change_tool(self) -> None:
        self.setCursor(Qt.CursorShape.ArrowCursor if self.tool.name == "look" else Qt.CursorShape.CrossCursor)

    def clicked(self, position: QPointF) -> None:
        x, y = self.to_world(position)
        reach = self.in_world(_PICK_REACH)
        self.control.ask(lambda foraging: foraging.thing_at(x, y, reach), self.watch)

    def has_brush(self) -> bool:
        return self.tool.name != "look"

    def brush(self, start: Place, end: Place) -> bool:
        what = cast(Literal["wall", "food", "open"], self.tool.name)
        self.control.intervene(Paint(what=what, **stroke(start, end), radius=_RADII[what]))
        return True

    def _points(self, frame: ForagingFrame, places: Floats2) -> list[QPointF]:
        return [QPointF(x, y) for x, y in (frame.camera.to_image(places) / self.density).tolist()]

    def draw(self, painter: QPainter, frame: ForagingFrame) -> None:
        palette, square = theme.palette, frame.camera.scale / self.density
        if self.show_shortest.isChecked():
            dashes = pen(palette.text, 1.3, 0.8)
            dashes.setDashPattern([4, 4])
            painter.setPen(dashes)
            painter.drawPolyline(QPolygonF(self._points(frame, frame.shortest)))
        (nest,) = self._points(frame, frame.nest[None])
        painter.setPen(Qt.PenStyle.NoPen)
        for ink, radius in ((palette.pink, 0.54), (palette.field, 0.2)):
            painter.setBrush(colour(ink))
            painter.drawEllipse(nest, radius * square, radius * square)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.mouse is not None and self.tool.name != "look":
            painter.setPen(pen(palette.text))
            painter.drawEllipse(self.mouse, _RADII[self.tool.name] * square, _RADII[self.tool.name] * square)
        if frame.ant:
            self._draw_ant(painter, frame, frame.ant)
        elif frame.square and frame.odds is not None:
            self._draw_odds(painter, frame, frame.square, frame.odds)
        if not len(frame.shortest):
            words = ("The food is walled off", "Erase a gap, or paint more food.")
            words = words if frame.has_food else ("There is no food", "Choose Food, and click on the ground.")
            self.draw_card(painter, [(words[0], palette.red), (words[1], palette.text)], QPointF(10, 10))

    def _draw_ant(self, painter: QPainter, frame: ForagingFrame, ant: AntReport) -> None:
        palette, chosen = theme.palette, int(ant.smells.argmin())
        here, *tips = self._points(frame, np.vstack([ant.place, ant.tips]))
        goal, ink = ("the nest", palette.blue) if ant.carrying else ("food", palette.orange)
        painter.setPen(pen(palette.red, 2))
        radius = frame.camera.scale / self.density * 0.45
        painter.drawEllipse(here, radius, radius)
        doing = (
            "carries food home" if ant.carrying else "scouts, heeding no trail" if ant.scouting else "looks for food"
        )
        left = "the food" if ant.carrying else "the nest"
        lines = [
            (f"Ant {ant.number + 1:,} {doing}", palette.text),
            (f"{ant.walked:,.1f} squares walked since {left}", palette.faint),
        ]
        for feeler, (name, smell) in enumerate(zip(_FEELERS, ant.smells.tolist(), strict=True)):
            painter.setPen(pen(palette.red, 3 if feeler == chosen else 1))
            painter.drawLine(here, tips[feeler])
            found = f"a trail to {goal}, of age {smell:,.0f}" if smell < NO_TRAIL else "no trail"
            found = "a wall" if smell == BLOCKED else goal if smell < 0 else found
            lines.append(
                (
                    f"{name}: {found}{'  (turns here)' if feeler == chosen else ''}",
                    ink if feeler == chosen else palette.faint,
                )
            )
        self.draw_card(painter, lines, QPointF(10 if here.x() > self.width() / 2 else self.width(), self.height()))

    def _draw_odds(self, painter: QPainter, frame: ForagingFrame, square: tuple[int, int], odds: Floats) -> None:
        palette, centre = theme.palette, np.array(square[::-1]) + 0.5
        here, *around = self._points(frame, np.vstack([centre, centre + np.column_stack([ACROSS, DOWN])]))
        for there, share in zip(around, odds.tolist(), strict=True):
            if share:
                painter.setPen(pen(palette.green, 1 + 7 * share))
                painter.drawLine(here, there)
                painter.setPen(pen(palette.green, 1.5))
                painter.setBrush(colour(palette.panel))
                painter.drawRoundedRect(box := QRectF(there - QPointF(21, 10), there + QPointF(21, 10)), 9, 9)
                painter.setPen(colour(palette.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{share:.0%}")
        words = "Where an ant goes from here", "It never goes back to a square that it has visited."
        self.draw_card(painter, [(words[0], palette.text), (words[1], palette.faint)])
