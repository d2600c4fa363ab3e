import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.core.arrays import Bytes
from lab.core.machine.kernels import refuse_while_compiling
from lab.engines.elementary.engine import (
    Elementary,
    ElementaryFrame,
    ElementaryViewport,
    Probe,
    flipped_column,
    ink_of_ones,
)
from lab.engines.elementary.rows import grown
from lab.engines.elementary.settings import ElementarySettings
from lab.engines.viewport import Camera
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.scene import SceneCanvas
from lab.views.tabs.elementary.gallery import RuleGallery
from lab.views.widgets.controls import Button, fit_width, label, toggle
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_PLAIN = Plot(
    "cells", (Series("population", "1s in the row", "accent", counts=True),), {"step": "generation"}, height=115
)
_FLIPPED = replace(
    _PLAIN,
    series=(
        *_PLAIN.series,
        Series("difference", "Cells that differ", "red", counts=True),
        Series("spread", "Spread", "red", minor=True, counts=True),
    ),
)


def draw_case(painter: QPainter, top_middle: QPointF, side: float, parents: tuple[int, ...], value: int) -> None:
    """Three cells over the one that they give."""
    painter.setPen(pen(theme.palette.wall))
    for cell, column, row in (*zip(parents, (-1, 0, 1), (0, 0, 0), strict=True), (value, 0, 1.25)):
        painter.setBrush(colour(ink_of_ones(theme.palette) if cell else theme.palette.field))
        painter.drawRect(QRectF(top_middle + QPointF(column - 0.5, row) * side, QSize(int(side), int(side))))


class _Tile(Button):
    """One bit of the rule. It is checked while it explains the cell under the mouse."""

    def __init__(self, case: int) -> None:
        super().__init__("", f"Click to change what {case:03b} gives. This is bit {case} of the rule, worth {2**case}.")
        self.parents = (case >> 2, case >> 1 & 1, case & 1)
        self.value = 0
        self.explains = False
        theme.keep_sized(self, lambda: self.setFixedSize(theme.pixels(34), theme.pixels(32)))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            if self.explains:
                painter.fillRect(self.rect(), colour(theme.palette.orange, 0.5))
            painter.scale(theme.magnification, theme.magnification)
            draw_case(painter, QPointF(16.5, 5), 9, self.parents, self.value)


class ElementaryCanvas(SceneCanvas[Elementary, ElementaryFrame]):
    rate = 60
    plot = _PLAIN

    def __init__(self, control: Controller[Elementary]) -> None:
        super().__init__(control)
        self._settings = ElementarySettings()
        # The first row while it is being drawn, the value that the pen puts down, and where the pen last was.
        self._stroke: tuple[Bytes, int, int] | None = None
        self.title = label(role="caption")
        fit_width(self.title, "Rule 0000", 2)
        self.tiles = [_Tile(case) for case in range(8)]
        for case, tile in enumerate(self.tiles):
            tile.clicked.connect(lambda _=False, case=case: self._toggle_bit(case))
        self.gallery = Button("view-grid-outline", "See all 256 rules", self._show_gallery, text="Gallery")
        self.pencil = toggle(
            "pencil-outline", "Draw", "Click or drag anywhere to change the first row", self._take_pencil
        )
        self.flipper = toggle(
            "butterfly-outline",
            "Flip",
            "Click a column to see what flipping its first cell changes",
            self._take_flipper,
        )

    def tools(self) -> list[QWidget | None]:
        return [self.title, *reversed(self.tiles), self.gallery, None, self.pencil, self.flipper, self.fit_button()]

    def request(self) -> ElementaryViewport:
        return ElementaryViewport(**self.surface(), probe=self._cell(self.mouse) if self.mouse is not None else None)

    def camera(self) -> Camera:
        return ElementaryViewport(**self.surface()).camera(self.frame.bounds) if self.frame else super().camera()

    def begin(self, setup: Setup) -> None:
        assert isinstance(setup.settings, ElementarySettings)
        old = self._settings
        self._settings = setup.settings
        self.plot = _FLIPPED if self._settings.flip else _PLAIN
        self.title.setText(f"Rule {self._settings.rule}")
        if (old.width, old.rows) != (self._settings.width, self._settings.rows):
            self.fit()

    def display(self, frame: ElementaryFrame) -> None:
        last = frame.settings.rows - 1
        if (
            self.playing
            and not frame.settings.endless
            and self.frame
            and self.frame.generation < last <= frame.generation
        ):
            self.control.rest()
        for case, tile in enumerate(self.tiles):
            shown = frame.settings.rule >> case & 1, bool(frame.probe and frame.probe.parents == tile.parents)
            if shown != (tile.value, tile.explains):
                tile.value, tile.explains = shown
                tile.update()
        super().display(frame)

    def _toggle_bit(self, case: int) -> None:
        def toggled(setup: Setup) -> Setup:
            return replace(setup, settings=setup.settings.changed({"rule": dict(setup.settings)["rule"] ^ 1 << case}))

        self.control.begin(toggled)

    def _show_gallery(self) -> None:
        self.control.attempt(self._open_gallery)

    def _open_gallery(self) -> None:
        refuse_while_compiling(grown.__module__)
        gallery = RuleGallery(self, self._settings)
        gallery.chosen.connect(lambda rule: self.control.restart({"rule": rule}))
        gallery.open()

    def _take_pencil(self) -> None:
        self.flipper.setChecked(self.flipper.isChecked() and not self.pencil.isChecked())
        self._show_cursor()

    def _take_flipper(self) -> None:
        self.pencil.setChecked(self.pencil.isChecked() and not self.flipper.isChecked())
        self._show_cursor()

    def _show_cursor(self) -> None:
        has_tool = self.pencil.isChecked() or self.flipper.isChecked()
        self.setCursor(Qt.CursorShape.CrossCursor if has_tool else Qt.CursorShape.ArrowCursor)

    def _cell(self, position: QPointF) -> tuple[int, int]:
        column, row = self.to_world(position)
        return math.floor(row), math.floor(column)

    def _column(self, position: QPointF) -> int:
        return min(max(self._cell(position)[1], 0), self._settings.width - 1)

    def clicked(self, position: QPointF) -> None:
        if self.flipper.isChecked():
            settings, column = self._settings, self._column(position)
            is_again = settings.flip and column == flipped_column(settings)
            self.control.restart({"flip": not is_again, "flip_at": 0 if is_again else column - settings.width // 2})
            self.control.set_playing(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.frame and self.pencil.isChecked() and event.button() == Qt.MouseButton.LeftButton:
            column = self._column(event.position())
            self._stroke = self.frame.first.copy(), 1 - int(self.frame.first[column]), column
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke:
            (row, value, last), column = self._stroke, self._column(event.position())
            row[min(last, column) : max(last, column) + 1] = value
            self._stroke = row, value, column
        super().mouseMoveEvent(event)
        self.refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._stroke:
            row = self._stroke[0]
            middle = self._settings.width // 2
            self._stroke = None
            reach = int(abs(np.flatnonzero(row) - middle).max(initial=0))
            digits = (row[middle - reach : middle + reach + 1] + ord("0")).tobytes().decode()
            self.control.restart({"start": "drawn", "row": digits})
        super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.refresh()

    def _draw_pointer(self, painter: QPainter, tip: QPointF, towards: QPointF, ink: int) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(ink))
        side = QPointF(towards.y(), towards.x()) * 5
        painter.drawPolygon(QPolygonF([tip, tip - towards * 9 + side, tip - towards * 9 - side]))

    def draw(self, painter: QPainter, frame: ElementaryFrame) -> None:
        settings, palette = frame.settings, theme.palette
        if not settings.endless and frame.generation < settings.rows - 1:
            row = self.on_screen(0, frame.generation, settings.width, 1)
            painter.fillRect(row.adjusted(0, -0.5, 0, 0.5), colour(palette.accent, 0.45))
            self._draw_pointer(
                painter, QPointF(max(row.left() - 2, 10), row.center().y()), QPointF(1, 0), palette.accent
            )
        if settings.flip and frame.top == 0:
            cell = self.on_screen(flipped_column(settings), 0, 1, 1)
            self._draw_pointer(painter, QPointF(cell.center().x(), max(cell.top() - 1, 10)), QPointF(0, 1), palette.red)
        if self._stroke:
            for start, stop in (
                np.flatnonzero(np.diff(self._stroke[0], prepend=0, append=0)).reshape(-1, 2)[:4000].tolist()
            ):
                run = self.on_screen(start, 0, stop - start, 1)
                painter.fillRect(
                    QRectF(run.left(), max(run.top(), 0), run.width(), max(run.height(), 8)), colour(palette.accent)
                )
        elif frame.probe and self.mouse is not None:
            self._draw_probe(painter, frame, frame.probe, self.mouse)

    def _draw_probe(self, painter: QPainter, frame: ElementaryFrame, probe: Probe, mouse: QPointF) -> None:
        palette, generation = theme.palette, frame.top + probe.row
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen(palette.orange, 2))
        for step in (-1, 0, 1) if probe.parents else ():
            column = probe.column + step
            column = column % frame.settings.width if frame.settings.edges == "wrap" else column
            painter.drawRect(self.on_screen(column, probe.row - 1, 1, 1))
        painter.setPen(pen(palette.accent, 2))
        painter.drawRect(self.on_screen(probe.column, probe.row, 1, 1))
        digits = "".join(map(str, probe.parents))
        reason = (
            f"Parents {digits} give {probe.value}: bit {int(digits, 2)} of rule {frame.settings.rule}"
            if digits
            else "Its parents have scrolled away"
            if generation
            else "A starting cell"
        )
        lines = [(f"Generation {generation:,}, column {probe.column:,}", palette.text), (reason, palette.faint)]
        box = self.draw_card(painter, lines + [("", 0)] * (3 if digits else 0), mouse + QPointF(18, 18))
        if digits:
            draw_case(painter, QPointF(box.center().x(), box.bottom() - 52), 18, probe.parents, probe.value)
