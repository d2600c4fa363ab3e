"""Axes, bars and text, for canvases that draw small charts of their own."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPolygonF

from lab.core.arrays import Floats, Floats2
from lab.core.ticks import round_ticks
from lab.views.theme import colour, theme

CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def write(
    painter: QPainter, box: QRectF, text: str, ink: int, align: Qt.AlignmentFlag = LEFT, *, bold: bool = False
) -> None:
    """One line, cut short if it does not fit."""
    plain = painter.font()
    font = QFont(plain)
    font.setBold(bold)
    painter.setFont(font)
    painter.setPen(colour(ink))
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    )
    painter.setFont(plain)


def polyline(points: Floats2) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.clip(-1e5, 1e5).tolist()])


class Axes(NamedTuple):
    box: QRectF
    across: tuple[float, float]
    up: tuple[float, float]

    def places(self, x: Floats, y: Floats) -> Floats2:
        (left, right), (low, high), box = self.across, self.up, self.box
        return np.column_stack(
            [
                box.left() + (x - left) / (right - left) * box.width(),
                box.bottom() - (y - low) / (high - low) * box.height(),
            ]
        )

    def draw(self, painter: QPainter, across: str, up: str) -> None:
        """Ticks and titles go outside the box: two lines below it, and about three to its left."""
        line, box, ink = painter.fontMetrics().height(), self.box, theme.palette.faint
        x = round_ticks(*self.across, max(2, box.width() / (55 + 50 * (np.ptp(self.across) < 0.05)))) if across else []
        y = round_ticks(*self.up, max(2, box.height() / 34)) if up else []
        for tick, (at, _) in zip(x, self.places(np.array(x), np.array(x)).tolist(), strict=True):
            write(painter, QRectF(at - 45, box.bottom() + 2, 90, line), f"{tick:.7g}", ink, CENTRED)
        for tick, (_, at) in zip(y, self.places(np.array(y), np.array(y)).tolist(), strict=True):
            write(painter, QRectF(box.left() - 94, at - line / 2, 90, line), f"{tick:.7g}", ink, RIGHT)
        write(painter, QRectF(box.left(), box.bottom() + line + 2, box.width(), line), across, ink, CENTRED)
        # The title gives way to long ticks, which say more.
        if max((painter.fontMetrics().horizontalAdvance(f"{tick:.7g}") for tick in y), default=0) < 2.2 * line:
            painter.save()
            painter.translate(box.left() - 3.2 * line, box.center().y())
            painter.rotate(-90)
            write(painter, QRectF(-box.height() / 2, 0, box.height(), line), up, ink, CENTRED)
            painter.restore()


class Bar(NamedTuple):
    """Its `share` of the full length, from 0 to 1; NaN draws none."""

    label: str
    share: float
    ink: int
    text: str


def draw_bars(painter: QPainter, box: QRectF, title: str, bars: Sequence[Bar]) -> None:
    metrics, palette = painter.fontMetrics(), theme.palette
    write(painter, QRectF(box.left(), box.top(), box.width(), metrics.height() + 4), title, palette.text, bold=True)
    top = box.top() + metrics.height() + 8
    height = min((box.bottom() - top) / max(len(bars), 1), 1.9 * metrics.height())
    labels, texts = (
        min(max(map(metrics.horizontalAdvance, words), default=0) + 8, 0.45 * box.width())
        for words in ([bar.label for bar in bars], [bar.text for bar in bars])
    )
    for index, bar in enumerate(bars):
        row = QRectF(box.left(), top + index * height, box.width(), height)
        track = row.adjusted(labels, 0.15 * height, -texts, -0.15 * height)
        painter.fillRect(track, colour(palette.panel))
        if not math.isnan(bar.share):
            painter.fillRect(
                QRectF(track.topLeft(), track.size()).adjusted(
                    0, 0, -track.width() * (1 - min(max(bar.share, 0), 1)), 0
                ),
                colour(bar.ink, 0.85),
            )
        if height >= 0.75 * metrics.height():
            write(painter, QRectF(row.left(), row.top() - 4, labels - 6, height + 8), bar.label, palette.text, RIGHT)
            write(painter, QRectF(track.right() + 6, row.top() - 4, texts - 6, height + 8), bar.text, palette.faint)
