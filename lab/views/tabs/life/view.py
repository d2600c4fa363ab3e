"""Looking at Life: the camera, and what is written over the picture."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from lab.charts.curves import Plot, Series
from lab.core.counts import short_count
from lab.engines.life.engine import Life, LifeFrame
from lab.engines.life.library import classics
from lab.engines.life.painting import LEAST_ZOOM, MOST_ZOOM, Aim, LifeViewport, whole_grid
from lab.engines.life.probe import Probe
from lab.engines.life.settings import LifeSettings
from lab.engines.life.sources import has_cells
from lab.engines.viewport import Camera
from lab.formats.life.cells import REACH
from lab.formats.life.grids import grid_box
from lab.formats.life.rules import Rule, TableRule
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import Place, SceneCanvas
from lab.views.stage.view_parts import ViewPart
from lab.views.tabs.life.palette import state_name
from lab.views.widgets.controls import reveal, toggle
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

# Points a cell from which single cells can be pointed at.
CLOSE_ZOOM = 3.0
_ROOM_FOR_GLIDERS = 3.0


def _fate(probe: Probe, frame: LifeFrame) -> str:
    if isinstance(frame.rule, TableRule):
        return "It stays so" if probe.next == probe.state else f"Next: {state_name(frame.rule, probe.next)}"
    if probe.state > 1:
        return "It is dying, whatever is around it"
    count = f"{probe.neighbours or 'No'} live neighbour{'' if probe.neighbours == 1 else 's'}"
    return f"{count}: it {(('stays empty', 'is born'), ('dies', 'survives'))[probe.state][probe.next == 1]}"


def _title(probe: Probe, rule: Rule) -> str:
    name = state_name(rule, probe.state)
    what = (
        name[0].upper() + name[1:]
        if isinstance(rule, TableRule)
        else f"{('Empty', 'Live', 'Dying')[min(probe.state, 2)]} cell"
    )
    return f"{what} at ({probe.x:,}, {probe.y:,})"


class LifeView(SceneCanvas[Life, LifeFrame]):
    """`zoom` is in points a cell. While `centre` is None, the engine follows the pattern."""

    rate = 15
    crops_forks = True
    zoom_limits = LEAST_ZOOM, MOST_ZOOM
    plot = Plot(
        "cells", (Series("population", "Population", "accent", counts=True),), {"step": "generation"}, height=115
    )

    def __init__(self, control: Controller[Life]) -> None:
        super().__init__(control)
        self.footer = self.fontMetrics().height() + 14
        self._stands_back = False
        self.ages = toggle(
            "palette-outline",
            "Age",
            "Colour cells by how long they have stayed unchanged",
            self.refresh,
            on=True,
        )
        self.follow = toggle(
            "crosshairs-gps", "Follow", "Keep the whole pattern in view", self._change_following, on=True
        )

    def explains(self) -> bool:
        """Whether to say what becomes of the cell under the mouse."""
        return not self.playing and self.zoom >= CLOSE_ZOOM

    def view_parts(self) -> dict[str, ViewPart]:
        return {"ages": self.ages, "follow": self.follow, **super().view_parts()}

    def show_view(self, view: dict[str, Any]) -> None:
        self._stands_back = False
        super().show_view(view)

    def request(self) -> LifeViewport:
        probe = self.cell(self.mouse) if self.mouse is not None and self.explains() else None
        return LifeViewport(**self.surface(), ages=self.ages.isChecked(), probe=probe)

    def camera(self) -> Camera:
        if self.centre:
            return Aim(*self.centre, self.zoom).camera(LifeViewport(**self.surface()))
        return self.frame.camera if self.frame else Camera(0, 0, 1)

    def cell(self, position: QPointF) -> tuple[int, int]:
        x, y = (min(max(math.floor(at), -REACH), REACH - 1) for at in self.to_world(position))
        return x, y

    def begin(self, setup: Setup) -> None:
        assert isinstance(setup.settings, LifeSettings)
        classic = None if has_cells(setup.source) else classics().get(setup.settings.pattern)
        # Following a gun's gliders would soon leave the gun itself too small to see.
        self._stands_back = bool(classic and classic.kind == "Guns")
        self.follow.setChecked(True)

    def display(self, frame: LifeFrame) -> None:
        super().display(frame)
        reveal(self.ages, not isinstance(frame.rule, TableRule))
        along = f"generations after {short_count(frame.first_generation)}" if frame.first_generation else "generation"
        if self.plot.axes["step"] != along:
            self.plot = replace(self.plot, axes={"step": along})
        if self.centre is None:
            self.zoom = frame.aim.zoom
        if self._stands_back:
            self._stands_back = False
            self._look(Aim.at(frame.box, self.request(), _ROOM_FOR_GLIDERS))

    def _change_following(self) -> None:
        if self.follow.isChecked():
            self.centre = None
            self.fills = True
        elif self.frame and self.centre is None:
            self.centre = self.frame.aim.x, self.frame.aim.y
        self.refresh()

    def _look(self, aim: Aim) -> None:
        self.centre = (aim.x, aim.y)
        self.zoom = aim.possible().zoom
        self.follow.setChecked(False)
        self.refresh()

    def fit(self) -> None:
        if self.frame:
            grid = whole_grid(self.frame.rule)
            self._look(Aim.at(grid, self.request(), 1.02) if grid else Aim.at(self.frame.box, self.request()))

    def whole_scale(self) -> float:
        return self.density

    def zoom_pace(self) -> float:
        """Far out there is nothing to see between one scale and the next, so the steps lengthen."""
        return max(1, -math.log2(self.zoom) / 6)

    def look_at(self, centre: Place, zoom: float) -> None:
        self._look(Aim(*centre, zoom))

    def aspect(self) -> float:
        return self.frame.box.width / self.frame.box.height if self.frame and self.frame.box.height else 1.0

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before = self.mouse
        super().mouseMoveEvent(event)
        if self.explains() and (before is None or self.cell(before) != self.cell(event.position())):
            self.refresh()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.refresh()

    def draw(self, painter: QPainter, frame: LifeFrame) -> None:
        palette = theme.palette
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if frame.rule.grid.bounded:
            painter.setPen(pen(palette.line))
            painter.drawRect(self.on_screen(*grid_box(frame.rule.grid)))
        if (probe := frame.probe) and self.mouse is not None:
            painter.setPen(pen(palette.text, 1, 0.7))
            painter.drawRect(self.on_screen(probe.x - 1, probe.y - 1, 3, 3))
            lines = [(_title(probe, frame.rule), palette.text), (_fate(probe, frame), palette.faint)]
            self.draw_card(painter, lines, QPointF(10, 10))
        with self.unmoved(painter):
            self._draw_status(painter, frame)

    def _draw_status(self, painter: QPainter, frame: LifeFrame) -> None:
        zoom, rule = frame.aim.zoom, str(frame.rule)
        parts = [
            f"Generation {short_count(frame.generation, 16)}",
            f"{short_count(frame.population, 32)} cell{'' if frame.population == 1 else 's'}",
            rule if len(rule) < 40 else f"{rule[:38]}…",
            f"1 pixel = {short_count(round(1 / zoom))} cells" if zoom < 0.67 else "",
            "HashLife" if frame.is_hashed and frame.stride > 3 else "",
        ]
        metrics = self.fontMetrics()
        text = metrics.elidedText("   ·   ".join(filter(None, parts)), Qt.TextElideMode.ElideRight, self.width() - 36)
        box = QRectF(8, self.height() - self.footer, metrics.horizontalAdvance(text) + 20, metrics.height() + 8)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme.palette.panel, 0.88))
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(colour(theme.palette.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
