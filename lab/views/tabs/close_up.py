"""A large panel over a canvas, in which one creature explains itself. It always faces up there."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF, QTransform

from lab.views.stage.canvas import AnyCanvas
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

# The panel's own units, whatever its size on the screen.
WIDTH, HEIGHT = 330, 360
_LARGEST, _MARGIN = 1.45, 8
# A creature in the middle of the canvas has this much room beside the panel.
_CLEARANCE = 30


def towards(origin: QPointF, angle: float, distance: float) -> QPointF:
    """The angle is clockwise from straight up."""
    return origin + QPointF(math.sin(angle), -math.cos(angle)) * distance


def facing(at: QPointF, heading: float, size: float) -> QTransform:
    """Places a shape that points east."""
    return QTransform().translate(at.x(), at.y()).rotateRadians(heading).scale(size, size)


def use_font(painter: QPainter, pixels: int, *, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(pixels)
    font.setBold(bold)
    painter.setFont(font)


def draw_arrow(painter: QPainter, start: QPointF, angle: float, length: float, ink: int, width: float) -> None:
    head = min(2.8 * width, length)
    neck = towards(start, angle, length - head)
    wings = [towards(neck, angle + side * math.pi / 2, 0.55 * head) for side in (-1, 1)]
    painter.setPen(pen(ink, min(width, head / 2)))
    painter.drawLine(start, neck)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(ink))
    painter.drawPolygon(QPolygonF([towards(start, angle, length), *wings]))


class CloseUp:
    def __init__(self) -> None:
        self._is_on_left = True

    @contextmanager
    def drawing(self, canvas: AnyCanvas, painter: QPainter, creature: QPointF) -> Iterator[None]:
        """It changes sides when the creature would be under it."""
        widest = max(canvas.width() / 2 - _CLEARANCE - _MARGIN, canvas.width() / 3)
        scale = min(_LARGEST, (canvas.height() - 2 * _MARGIN) / HEIGHT, widest / WIDTH)
        reach = scale * WIDTH + 2 * _MARGIN
        if min(creature.x(), canvas.width() - creature.x()) < reach + _MARGIN:
            self._is_on_left = creature.x() > canvas.width() / 2
        with canvas.unmoved(painter):
            painter.translate(_MARGIN if self._is_on_left else canvas.width() - reach + _MARGIN, _MARGIN)
            painter.scale(scale, scale)
            painter.setPen(pen(theme.palette.line))
            painter.setBrush(colour(theme.palette.panel, 0.96))
            painter.drawRoundedRect(QRectF(0, 0, WIDTH, HEIGHT), 9, 9)
            yield
