import math
from dataclasses import replace
from typing import Literal, cast

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QConicalGradient, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.core.colours import LIGHT
from lab.engines.flock.engine import BirdReport, DrawWall, EraseWalls, Flock, FlockFrame, FlockViewport, Point
from lab.engines.flock.painting import HUES, heading_colours
from lab.engines.flock.settings import FlockSettings
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import Place, SceneCanvas, stroke
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.close_up import CloseUp, facing
from lab.views.tabs.one_bird import explain_bird, mark_in_flock
from lab.views.widgets.controls import ToolSet, toggle
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_TOOLS = {
    "inspect": ("cursor-default-outline", "Inspect", "Click a bird to see why it turns; drag to pan"),
    "hawk": ("bird", "Hawk", "The mouse is a hawk: birds flee from it"),
    "lure": ("magnet", "Lure", "The mouse is a lure: birds fly to it"),
    "wall": ("wall", "Wall", "Drag to draw obstacles"),
    "erase": ("eraser", "Erase", "Drag over obstacles to remove them; double-click to remove all"),
}
# Sizes on the screen, so that tools feel the same at every zoom.
_REACH = {"hawk": 90.0, "lure": 170.0, "wall": 9.0, "erase": 16.0}
_PICK_REACH = 24.0
_ORDER = Plot("order", (Series("order", "Order", "accent"),), span=(0, 1), height=125)
_SORTING = replace(_ORDER, title="share", series=(*_ORDER.series, Series("kinship", "Neighbours of own kind", "pink")))
_HAWK = QPolygonF(
    [
        QPointF(x, y * side)
        for side in (1, -1)
        for x, y in ((11, 0), (6, 3), (7, 9), (-1, 20), (-1, 4), (-6, 2), (-13, 5), (-13, 0))[::side]
    ]
)


class FlockCanvas(SceneCanvas[Flock, FlockFrame]):
    rate = 60
    crops = True
    plot = _ORDER

    def __init__(self, control: Controller[Flock]) -> None:
        super().__init__(control)
        self._tool = "inspect"
        self._hawk_heading = 0.0
        self._close_up = CloseUp()
        self._tools = ToolSet(self, _TOOLS, self._change_tool)
        self.tool_buttons = self._tools.buttons
        self.trails = toggle("weather-windy", "Trails", "Show where birds have been", self.refresh, on=True)
        self.follow = toggle("crosshairs-gps", "Follow", "Keep one bird in the middle", self._change_following)

    def tools(self) -> list[QWidget | None]:
        return [*self.tool_buttons.values(), None, self.trails, self.follow, self.fit_button()]

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "bird": Attribute("watched", Index | None),
            "trails": self.trails,
            "follow": self.follow,
            **super().view_parts(),
        }

    def request(self) -> FlockViewport:
        return FlockViewport(
            **self.surface(), watched=self.watched, follow=self.follow.isChecked(), trails=self.trails.isChecked()
        )

    def begin(self, setup: Setup) -> None:
        self.plot = _SORTING if cast(FlockSettings, setup.settings).species == "two" else _ORDER
        self.watch(None)
        super().begin(setup)

    def fit(self) -> None:
        self.follow.setChecked(False)
        super().fit()

    def on_pan(self) -> None:
        self.follow.setChecked(False)

    def display(self, frame: FlockFrame) -> None:
        if self.follow.isChecked() and frame.watched:
            self.centre = frame.camera.to_world(frame.image.shape[1] / 2, frame.image.shape[0] / 2)
            self._point()
        if frame.pointer and self.frame and self.frame.pointer:
            across, down = frame.pointer.x - self.frame.pointer.x, frame.pointer.y - self.frame.pointer.y
            if math.hypot(across, down) > 1:
                self._hawk_heading += 0.35 * math.remainder(math.atan2(down, across) - self._hawk_heading, math.tau)
        # A run can be rewound, or opened, to a moment when the mouse was in the sky.
        if frame.pointer and self.playing and not self.in_the_past and not self._is_pointing():
            self.control.intervene(Point(role="nothing"))
        super().display(frame)

    def _is_pointing(self) -> bool:
        return self._tool in ("hawk", "lure") and self.mouse is not None

    def watch(self, thing: object) -> None:
        if thing is None:
            self.follow.setChecked(False)
        super().watch(thing)

    def _pick(self, position: QPointF, reach: float) -> None:
        x, y = self.to_world(position)
        reach = self.in_world(reach)
        self.control.ask(lambda flock: flock.bird_near(x, y, reach), self.watch)

    def clicked(self, position: QPointF) -> None:
        self._pick(position, _PICK_REACH)

    def _change_following(self) -> None:
        if self.follow.isChecked() and self.frame:
            if self.watched is None:
                self._pick(self.area.center(), math.inf)
            # Close enough to see a bird's shape, and always close enough for the world to fill the picture.
            self.zoom = max(self.camera().scale, 2 * self.whole_scale(), 1.6 * self.density) / self.whole_scale()
        self.refresh()

    def _change_tool(self) -> None:
        self._tool = self._tools.name
        self.setCursor(Qt.CursorShape.ArrowCursor if self._tool == "inspect" else Qt.CursorShape.BlankCursor)

    def _point(self, *, clicked: bool = False) -> None:
        # In the past a passing mouse would fork the run, so there it takes a click.
        if self._is_pointing() and self.mouse is not None and (clicked or not self.in_the_past):
            x, y = self.to_world(self.mouse)
            role = cast(Literal["hawk", "lure"], self._tool)
            self.control.intervene(Point(role=role, x=x, y=y, reach=self.in_world(_REACH[role])))

    def has_brush(self) -> bool:
        return self._tool in ("wall", "erase")

    def brush(self, start: Place, end: Place) -> bool:
        radius = self.in_world(_REACH[self._tool])
        if self._tool == "erase":
            self.control.intervene(EraseWalls(x=end[0], y=end[1], radius=radius))
        elif 0 < math.dist(start, end) < radius:
            return False
        else:
            self.control.intervene(DrawWall(**stroke(start, end), radius=radius))
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._point(clicked=is_left)
        if not (is_left and self._tool in ("hawk", "lure")):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._tool == "erase":
            self.control.intervene(EraseWalls())
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point()
        if self._is_pointing():
            self.redraw()

    def leaveEvent(self, event: QEvent) -> None:
        if self._is_pointing() and not self.in_the_past:
            self.control.intervene(Point(role="nothing"))
        super().leaveEvent(event)

    def draw(self, painter: QPainter, frame: FlockFrame) -> None:
        with self.unmoved(painter):
            if frame.watched:
                painter.fillRect(self.area, colour(theme.palette.field, 0.72))
            elif frame.settings.species == "one" and not frame.settings.shade:
                self._draw_compass(painter)
        self._draw_hawks(painter, frame)
        if frame.watched:
            self._draw_report(painter, frame, frame.watched)
        if self.mouse is not None and self._tool != "inspect":
            self._draw_tool(painter, self.mouse, self._tool, _REACH[self._tool])
        if (pointer := frame.pointer) and (self.in_the_past or not self._is_pointing()):
            at = QPointF(pointer.x, pointer.y) / self.density
            self._draw_tool(painter, at, pointer.role, pointer.reach / self.density)

    def _draw_compass(self, painter: QPainter) -> None:
        middle = QPointF(self.width() - 36, self.height() - 42)
        wheel = QConicalGradient(middle, 0)
        for hue in range(0, HUES + 1, HUES // 16):
            wheel.setColorAt(1 - hue / HUES, colour(int(heading_colours(theme.palette)[hue % HUES])))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme.palette.window, 0.85))
        painter.drawRoundedRect(QRectF(middle.x() - 31, middle.y() - 21, 62, 58), 7, 7)
        painter.setPen(QPen(wheel, 5))
        painter.drawEllipse(middle, 12, 12)
        painter.setPen(colour(theme.palette.faint))
        painter.drawText(QRectF(middle.x() - 40, middle.y() + 17, 80, 18), Qt.AlignmentFlag.AlignCenter, "heading")

    def _draw_tool(self, painter: QPainter, at: QPointF, tool: str, reach: float) -> None:
        palette = theme.palette
        ink = {"hawk": palette.red, "lure": palette.accent}.get(tool, palette.text)
        painter.setPen(pen(ink, 2, 0.8))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(at, reach, reach)
        painter.setBrush(colour(ink))
        if tool == "hawk":
            painter.drawPolygon(facing(at, self._hawk_heading, 1).map(_HAWK))
        elif tool == "lure":
            painter.drawEllipse(at, 6, 6)

    def _draw_hawks(self, painter: QPainter, frame: FlockFrame) -> None:
        palette, is_shaded = theme.palette, frame.settings.shade
        size = max(0.45 if is_shaded else 0.9, 0.8 * frame.camera.scale / self.density)
        painter.setPen(Qt.PenStyle.NoPen)
        for hawk in frame.hawks:
            painter.setBrush(colour(LIGHT.red if is_shaded else palette.red, 0.6 if hawk.resting else 1.0))
            painter.drawPolygon(facing(QPointF(hawk.x, hawk.y) / self.density, hawk.heading, size).map(_HAWK))
        if frame.hawks and not (is_shaded or frame.watched):
            caught = sum(hawk.caught for hawk in frame.hawks)
            self.draw_card(painter, [(f"Birds caught: {caught:,}", palette.text)])

    def _draw_report(self, painter: QPainter, frame: FlockFrame, bird: BirdReport) -> None:
        at = QPointF(*bird.place / self.density)
        mark_in_flock(painter, bird, at, frame.camera.scale / self.density)
        with self._close_up.drawing(self, painter, at):
            explain_bird(painter, bird, frame.settings)
