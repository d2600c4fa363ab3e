import math
from dataclasses import replace
from typing import Literal, cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from lab.charts.chart import rgb_of
from lab.charts.curves import Plot, Series
from lab.core.arrays import Floats, Floats2
from lab.engines.foraging.colony import FOOD_TRAIL, HOME_TRAIL
from lab.engines.foraging.engine import AntReport, Foraging, ForagingFrame, ForagingViewport
from lab.engines.foraging.goal import ACROSS, DOWN
from lab.engines.foraging.ground import BRIDGES, GATES, Paint
from lab.engines.foraging.modes import CELLS
from lab.engines.foraging.painting import colony_colours, trail_colour
from lab.engines.foraging.settings import ForagingSettings
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import Place, SceneCanvas, stroke
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.close_up import CloseUp, use_font
from lab.views.tabs.one_ant import draw_ant, explain_ant
from lab.views.widgets.controls import Layers, ToolSet
from lab.views.widgets.drawing import CENTRED, pen, write
from lab.views.widgets.theme import colour, theme

_TOOLS = {
    "look": ("cursor-default-outline", "Look", "Click an ant, or in ACO a square, to see its choice; drag to pan"),
    "wall": ("wall", "Wall", "Drag to draw walls"),
    "food": ("food-apple-outline", "Food", "Click or drag to put down food"),
    "open": ("eraser", "Erase", "Drag over walls or food to remove them"),
}
_RADII = {"wall": 0.22, "food": 0.4, "open": 0.45}
_PICK_REACH = 16
_FOOD = Plot("loads", (Series("food", "Food delivered", "green", counts=True),))
_TRIPS = Plot(
    "squares",
    (Series("trip", "Trip", "orange"), Series("shortest", "Shortest", "text", minor=True)),
    height=130,
    second=_FOOD,
)
_BRANCHES = replace(
    _TRIPS,
    title="share",
    series=(Series("upper", "Upper branch", "accent"), Series("lower", "Lower branch", "pink")),
    span=(0, 1),
    second=replace(_TRIPS, second=None),
)
_RIVALS = replace(
    _BRANCHES,
    title="loads",
    series=(Series("food", "Orange", "orange", counts=True), Series("rival_food", "Violet", "violet", counts=True)),
    span=None,
    second=Plot("squares", (Series("trip", "Orange's trip", "orange"),)),
)


class ForagingCanvas(SceneCanvas[Foraging, ForagingFrame]):
    rate = 60
    plot = _TRIPS

    def __init__(self, control: Controller[Foraging]) -> None:
        super().__init__(control)
        self.tool = ToolSet(self, _TOOLS, self._change_tool)
        self._close_up = CloseUp()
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
        settings = cast(ForagingSettings, setup.settings)
        has_rival = (settings.mode, settings.scene) == ("colony", "rivals")
        self.plot = _RIVALS if has_rival else _BRANCHES if settings.scene in BRIDGES else _TRIPS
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
        if self.show_shortest.isChecked() and not frame.ant and len(frame.nests) == 1:
            dashes = pen(palette.text, 1.3, 0.8)
            dashes.setDashPattern([4, 4])
            painter.setPen(dashes)
            painter.drawPolyline(QPolygonF(self._points(frame, frame.shortest)))
        painter.setPen(Qt.PenStyle.NoPen)
        rims = colony_colours(palette) if len(frame.nests) > 1 else [palette.pink]
        for nest, rim in zip(self._points(frame, frame.nests), rims, strict=True):
            for ink, radius in ((rim, 0.54), (palette.field, 0.2)):
                painter.setBrush(colour(ink))
                painter.drawEllipse(nest, radius * square, radius * square)
        self._draw_tallies(painter, frame)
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

    def _draw_tag(self, painter: QPainter, at: QPointF, words: str, ink: int) -> None:
        painter.save()
        use_font(painter, 16, bold=True)
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(words) + 16, 25)
        box.moveCenter(at)
        painter.setPen(pen(ink, 1.5))
        painter.setBrush(colour(theme.palette.panel, 0.92))
        painter.drawRoundedRect(box, 8, 8)
        write(painter, box, words, ink, CENTRED, bold=True)
        painter.restore()

    def _draw_tallies(self, painter: QPainter, frame: ForagingFrame) -> None:
        palette = theme.palette
        for (branch, share), series in zip(frame.shares.items(), _BRANCHES.series, strict=False):
            if not math.isnan(share):
                row, first, last = GATES[branch]
                inside = row + (1.8 if branch == "upper" else -0.8)
                (at,) = self._points(frame, np.array([[(first + last + 1) / 2, inside]]))
                self._draw_tag(painter, at, f"{share:.0%}", rgb_of(series.ink, palette))
        if len(frame.nests) > 1:
            places = self._points(frame, frame.nests - (0, 1.2))
            for at, loads, ink in zip(places, frame.loads, colony_colours(palette), strict=True):
                self._draw_tag(painter, at, f"{loads:,} loads", ink)

    def _draw_ant(self, painter: QPainter, frame: ForagingFrame, ant: AntReport) -> None:
        palette, (here,) = theme.palette, self._points(frame, ant.place[None])
        length = max(26.0, 1.2 * frame.camera.scale / CELLS / self.density)
        painter.setPen(pen(palette.text, 2))
        painter.setBrush(colour(palette.field, 0.55))
        painter.drawEllipse(here, 0.8 * length, 0.8 * length)
        draw_ant(painter, here, ant.heading, length, carrying=ant.carrying)
        ink = trail_colour(palette, len(frame.nests), ant.colony, HOME_TRAIL if ant.carrying else FOOD_TRAIL)
        with self._close_up.drawing(self, painter, here):
            explain_ant(painter, ant, ink)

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
