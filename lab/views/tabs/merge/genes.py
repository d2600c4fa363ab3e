"""The gene editor: a handle for each sub-rule, with its limit across and its rate upwards."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lab.engines.merge.family import Rule
from lab.engines.merge.palettes import OWN_COLOURS, key_colours
from lab.engines.merge.sub_rules import KEY_NAMES, KEYS, sub_rules_of
from lab.views.widgets.controls import describe
from lab.views.widgets.drawing import ARROWS, pen
from lab.views.widgets.theme import colour, theme

_HANDLE, _BAND, _NUDGE = 9, 10, 1 / 127.5


class GeneEditor(QWidget):
    edited = Signal(Rule)

    def __init__(self) -> None:
        super().__init__()
        self.rule: Rule | None = None
        self._colours = OWN_COLOURS
        self._brightness: float | None = None
        self._selected = 0
        self._dragging = False
        theme.keep_sized(self, lambda: self.setFixedHeight(theme.pixels(215)))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(self, "Drag a handle. Or choose one with 1 to 8, and move it with the arrows.")

    def display(self, rule: Rule, colours: str, brightness: float | None) -> None:
        """`brightness` is that around the probed cell."""
        shown = self.rule if self._dragging else rule, colours, brightness
        if shown != (self.rule, self._colours, self._brightness):
            self.rule, self._colours, self._brightness = shown
            self.update()

    def _box(self) -> QRectF:
        line, radius = self.fontMetrics().height(), theme.pixels(_HANDLE)
        return QRectF(self.rect()).adjusted(
            line + radius + 2, line + radius + 2, -radius - 2, -line - _BAND - radius - 4
        )

    def handle(self, index: int) -> QPointF:
        assert self.rule
        box, (limit, rate) = self._box(), (self.rule.genes[2 * index : 2 * index + 2] + 1) / 2
        return QPointF(box.left() + limit * box.width(), box.bottom() - rate * box.height())

    def _move(self, limit: float, rate: float) -> None:
        assert self.rule
        genes = self.rule.genes.copy()
        genes[2 * self._selected : 2 * self._selected + 2] = np.round((limit, rate), 4)
        self.rule = Rule.of(self.rule.family, genes)
        self.edited.emit(self.rule)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.rule:
            gap, index = min(
                ((self.handle(index) - event.position()).manhattanLength(), index) for index in range(KEYS)
            )
            if gap <= theme.pixels(2 * _HANDLE):
                self._selected = index
                self._dragging = True
                self._grip = self.handle(index) - event.position()
                self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            box, at = self._box(), event.position() + self._grip
            self._move(2 * (at.x() - box.left()) / box.width() - 1, 2 * (box.bottom() - at.y()) / box.height() - 1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.rule and event.key() in ARROWS:
            (limit, rate), (across, down) = self.rule.genes[2 * self._selected :][:2], ARROWS[event.key()]
            self._move(limit + across * _NUDGE, rate - down * _NUDGE)
        elif event.text() in list("12345678"):
            self._selected = int(event.text()) - 1
            self.update()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.rule is None:
            return
        box, palette, line = self._box(), theme.palette, self.fontMetrics().height()
        sub_rules, centred = sub_rules_of(self.rule), Qt.AlignmentFlag.AlignCenter
        radius = theme.pixels(_HANDLE)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(box, colour(palette.field))
            # Each sub-rule governs from the next lower limit up to its own.
            for index in sorted(range(KEYS), key=lambda index: (-sub_rules[index].limit, -index)):
                band = QRectF(box.left(), box.bottom() + radius, self.handle(index).x() - box.left(), _BAND)
                painter.fillRect(band, colour(key_colours(self._colours)[sub_rules[index].key]))
                painter.setPen(pen(palette.line))
                painter.drawLine(self.handle(index), band.topRight())
            painter.drawRect(QRectF(box.left(), box.bottom() + radius, box.width(), _BAND))
            if self._brightness is not None:
                x = box.left() + self._brightness * box.width()
                painter.setPen(pen(palette.accent, 2))
                painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom() + radius + _BAND))
            for index, sub_rule in enumerate(sub_rules):
                ink = colour(key_colours(self._colours)[sub_rule.key])
                painter.setPen(pen(palette.text, 2.5) if index == self._selected else pen(palette.faint))
                painter.setBrush(ink)
                painter.drawEllipse(self.handle(index), radius, radius)
                painter.setPen(colour(0x000000 if ink.lightness() > 120 else 0xFFFFFF))
                painter.drawText(
                    QRectF(self.handle(index), QSizeF(0, 0)).adjusted(-line, -line, line, line), centred, f"{index + 1}"
                )
            chosen = sub_rules[self._selected]
            painter.setPen(colour(palette.text))
            summary = (
                f"{self._selected + 1}: under {chosen.limit:.0%}, {chosen.rate:.0%} towards {KEY_NAMES[chosen.key]}"
            )
            painter.drawText(QRectF(0, 0, self.width(), line), Qt.AlignmentFlag.AlignLeft, f"Gene {summary}")
            painter.setPen(colour(palette.faint))
            painter.drawText(
                QRectF(box.left(), self.height() - line, box.width(), line), centred, "limit: dark to bright neighbours"
            )
            painter.rotate(-90)
            painter.drawText(QRectF(-box.bottom(), 0, box.height(), line), centred, "rate")
