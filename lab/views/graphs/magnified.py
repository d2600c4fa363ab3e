"""A view that grows with the size of text."""

import math
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QGraphicsView

from lab.views.widgets.theme import theme

if TYPE_CHECKING:  # pyqtgraph has no types, and would take them from every subclass
    GraphicsView = QGraphicsView
else:
    GraphicsView = pg.GraphicsView


def _scaled(event: QMouseEvent, factor: float) -> QMouseEvent:
    if factor == 1:
        return event
    places = event.position() * factor, event.scenePosition(), event.globalPosition()
    return QMouseEvent(event.type(), *places, event.button(), event.buttons(), event.modifiers())


class MagnifiedView(GraphicsView):
    """Its scene, `width`, `height`, `rect` and mouse events count in points, so a subclass need not know how large
    those are. A widget that floats over it is placed by `size` and `mapFromScene`, which count as Qt does.
    """

    # Set on a view that draws into a file.
    fixed_density: float | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setFont(theme.plain_font)
        self.scene().setFont(theme.plain_font)
        theme.on_magnify(self, self._magnified)

    @property
    def magnification(self) -> float:
        return 1.0 if self.fixed_density else theme.magnification

    @property
    def density(self) -> float:
        """Device pixels to a point."""
        return self.fixed_density or self.devicePixelRatioF() * self.magnification

    def width(self) -> int:
        return math.ceil(self.size().width() / self.magnification)

    def height(self) -> int:
        return math.ceil(self.size().height() / self.magnification)

    def rect(self) -> QRect:
        return QRect(0, 0, self.width(), self.height())

    def viewRect(self) -> QRectF:  # noqa: N802
        return QRectF(self.rect())

    def updateMatrix(self, propagate: bool = True) -> None:  # noqa: N802
        # A scene that is larger than the view by a fraction of a point could be scrolled.
        self.setSceneRect(QRectF(QPoint(), self.size().toSizeF() / self.magnification))
        self.setTransform(QTransform.fromScale(self.magnification, self.magnification))
        self.sigDeviceTransformChanged.emit(self)  # type: ignore[attr-defined]

    def _magnified(self) -> None:
        self.resizeEvent(QResizeEvent(self.size(), self.size()))

    def viewportEvent(self, event: QEvent) -> bool:
        own = event
        if isinstance(event, QMouseEvent):
            own = _scaled(event, 1 / self.magnification)
        elif isinstance(event, QContextMenuEvent):
            own = QContextMenuEvent(event.reason(), event.pos() / self.magnification, event.globalPos())
        is_handled = super().viewportEvent(own)
        event.setAccepted(own.isAccepted())
        return is_handled

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(_scaled(event, self.magnification))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(_scaled(event, self.magnification))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(_scaled(event, self.magnification))
