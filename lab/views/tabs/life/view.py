"""Looking at Life: the camera, and what is written over the picture."""

import math
from typing import Annotated, Any

from pydantic import Field
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from lab.core.counts import short_count
from lab.engines.life.engine import LifeFrame, Probe
from lab.engines.life.field import grid_box
from lab.engines.life.library import classics
from lab.engines.life.painting import LEAST_ZOOM, MOST_ZOOM, Aim, LifeViewport, whole_grid
from lab.engines.life.settings import LifeSettings
from lab.engines.viewport import Camera
from lab.formats.life.cells import REACH, Box
from lab.runs.setup import Setup
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import SceneCanvas, pen
from lab.views.widgets.controls import toggle
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, ViewPart

# Points a cell from which single cells can be pointed at.
CLOSE_ZOOM = 3.0
_ROOM_FOR_GLIDERS = 3.0


def _fate(probe: Probe) -> str:
    if probe.state > 1:
        return "It is dying, whatever is around it"
    count = f"{probe.neighbours or 'No'} live neighbour{'s' * (probe.neighbours != 1)}"
    return f"{count}: it {(('stays empty', 'is born'), ('dies', 'survives'))[probe.state][probe.next == 1]}"


class LifeView(SceneCanvas[LifeFrame]):
    """`zoom` is in points a cell. While `centre` is None, the engine follows the pattern."""

    rate = 15
    chart = Chart(
        "cells", (Line("population", "Population", "accent", counts=True),), {"step": "generation"}, height=115
    )

    def __init__(self) -> None:
        super().__init__()
        self.mouse: QPointF | None = None
        self._stands_back = False
        self.ages = toggle(
            "palette-outline",
            "Age",
            "Colour cells by how long they have stayed unchanged",
            self.viewport_changed.emit,
            on=True,
        )
        self.follow = toggle(
            "crosshairs-gps", "Follow", "Keep the whole pattern in view", self._change_following, on=True
        )

    def explains(self) -> bool:
        """Whether to say what becomes of the cell under the mouse."""
        return not self.playing and self.zoom >= CLOSE_ZOOM

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "ages": self.ages,
            "follow": self.follow,
            "zoom": Attribute("zoom", Annotated[float, Field(ge=LEAST_ZOOM, le=MOST_ZOOM)]),
            "centre": super().view_parts()["centre"],
        }

    def show_view(self, view: dict[str, Any]) -> None:
        self._stands_back = False
        super().show_view(view)

    def viewport(self) -> LifeViewport:
        probe = self.cell(self.mouse) if self.mouse is not None and self.explains() else None
        return LifeViewport(**self.surface(), ages=self.ages.isChecked(), probe=probe)

    def camera(self) -> Camera:
        if self.centre:
            return Aim(*self.centre, self.zoom).camera(LifeViewport(**self.surface()))
        return self.frame.camera if self.frame else Camera(0, 0, 1)

    def cell(self, position: QPointF) -> tuple[int, int]:
        x, y = (min(max(math.floor(at), -REACH), REACH - 1) for at in self.to_world(position))
        return x, y

    def on_screen(self, box: Box) -> QRectF:
        """Cut off a little outside the picture, as Qt cannot draw lines of any length."""
        (left, top, scale), limit = (
            (self.frame.camera if self.frame else self.camera()),
            max(self.width(), self.height()) + 20,
        )
        edges = (box.left - left, box.top - top, box.right - left, box.bottom - top)
        x, y, right, bottom = (min(max(edge * scale / self.density, -20), limit) for edge in edges)
        return QRectF(x, y, right - x, bottom - y)

    def begin(self, setup: Setup) -> None:
        assert isinstance(setup.settings, LifeSettings)
        classic = None if setup.source else classics().get(setup.settings.pattern)
        # Following a gun's gliders would soon leave the gun itself too small to see.
        self._stands_back = bool(classic and classic.kind == "Guns")
        self.follow.setChecked(True)

    def display(self, frame: LifeFrame) -> None:
        super().display(frame)
        if self.centre is None:
            self.zoom = frame.aim.zoom
        if self._stands_back:
            self._stands_back = False
            self._look(Aim.at(frame.box, self.viewport(), _ROOM_FOR_GLIDERS))

    def _change_following(self) -> None:
        if self.follow.isChecked():
            self.centre = None
        elif self.frame and self.centre is None:
            self.centre = self.frame.aim.x, self.frame.aim.y
        self.viewport_changed.emit()

    def _look(self, aim: Aim) -> None:
        self.centre, self.zoom = (aim.x, aim.y), aim.possible().zoom
        self.follow.setChecked(False)
        self.viewport_changed.emit()

    def fit(self) -> None:
        if self.frame:
            grid = whole_grid(self.frame.rule)
            self._look(Aim.at(grid, self.viewport(), 1.02) if grid else Aim.at(self.frame.box, self.viewport()))

    def zoom_by(self, factor: float, about: QPointF) -> None:
        if self.frame:
            # Far out there is nothing to see between one scale and the next, so the steps lengthen.
            zoom = min(max(self.zoom * factor ** max(1, -math.log2(self.zoom) / 6), LEAST_ZOOM), MOST_ZOOM)
            self._look(Aim(*self.to_world(about + (self.middle() - about) * (self.zoom / zoom)), zoom))

    def pan_by(self, shift: QPointF) -> None:
        if self.frame:
            self._look(Aim(*self.to_world(self.middle() - shift), self.zoom))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before, self.mouse = self.mouse, event.position()
        super().mouseMoveEvent(event)
        if self.explains() and (before is None or self.cell(before) != self.cell(self.mouse)):
            self.viewport_changed.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.mouse = None
        self.viewport_changed.emit()

    def draw(self, painter: QPainter, frame: LifeFrame) -> None:
        self.draw_image(painter, frame.image)
        palette = theme.palette
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if frame.rule.grid.bounded:
            painter.setPen(pen(palette.line))
            painter.drawRect(self.on_screen(grid_box(frame.rule.grid)))
        if (probe := frame.probe) and self.mouse is not None:
            painter.setPen(pen(palette.text, 1, 0.7))
            painter.drawRect(self.on_screen(Box(probe.x - 1, probe.y - 1, 3, 3)))
            title = f"{('Empty', 'Live', 'Dying')[min(probe.state, 2)]} cell at ({probe.x:,}, {probe.y:,})"
            self.draw_card(painter, [(title, palette.text), (_fate(probe), palette.faint)], QPointF(10, 10))
        self._draw_status(painter, frame)

    def _draw_status(self, painter: QPainter, frame: LifeFrame) -> None:
        zoom, rule = frame.aim.zoom, str(frame.rule)
        parts = [
            f"Generation {short_count(frame.generation, 16)}",
            f"{short_count(frame.population, 32)} cell{'s' * (frame.population != 1)}",
            rule if len(rule) < 40 else f"{rule[:38]}…",
            f"1 pixel = {short_count(round(1 / zoom))} cells" if zoom < 0.67 else "",
            "HashLife" * (frame.is_hashed and frame.stride > 3),
        ]
        metrics = self.fontMetrics()
        text = metrics.elidedText("   ·   ".join(filter(None, parts)), Qt.TextElideMode.ElideRight, self.width() - 36)
        box = QRectF(
            8, self.height() - metrics.height() - 14, metrics.horizontalAdvance(text) + 20, metrics.height() + 8
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme.palette.panel, 0.88))
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(colour(theme.palette.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
