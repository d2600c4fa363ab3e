"""pyqtgraph's items, each fed from one mark of a chart."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from lab.charts.chart import Band, Boxes, Dots, Line, Mark, Picture, Span, Texts, rgb_of
from lab.charts.scales import Scale
from lab.core.arrays import Flags, Floats, Image
from lab.core.colours import Palette
from lab.views.widgets.drawing import CENTRED, as_picture
from lab.views.widgets.theme import colour

_SYMBOLS = {"^": "t1"}
# Qt strokes a line that runs far outside the picture very slowly.
_LONG_LINE = 1500


class PixelItem(pg.ImageItem):  # type: ignore[misc]
    """Our images are already as Qt wants them, so this spares the copy that pyqtgraph would make."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")

    def show_image(self, image: Image, place: QRectF) -> None:
        self.setImage(image, autoLevels=False)
        self.setRect(place)

    def render(self) -> None:
        self.qimage = as_picture(self.image)
        self._renderRequired = self._unrenderable = False


class _FillingView:
    """An item that claims the whole view. Qt asks many times a frame, and pyqtgraph is slow to measure its own."""

    def boundingRect(self: Any) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewRangeChanged(self: Any) -> None:
        self.prepareGeometryChange()


class _DotsItem(_FillingView, pg.ScatterPlotItem):  # type: ignore[misc]
    def updateSpots(self, dataSet: Any = None) -> None:
        """A mark's dots can differ only in size. pyqtgraph would look up each one's picture, in Python."""
        spots = self.data if dataSet is None else dataSet
        if len(spots) and (spots["size"] == spots["size"][0]).all():
            super().updateSpots(spots[:1])
            spots["sourceRect"] = spots["sourceRect"][0]
        super().updateSpots(dataSet)


class _TextsItem(_FillingView, pg.GraphicsObject):  # type: ignore[misc]
    """Many short texts in one item. One that would cover another is left out."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[tuple[QPointF, str]] = []
        self.ink = QColor()
        self.side = 0

    def paint(self, painter: QPainter, *_: object) -> None:
        to_scene = self.sceneTransform()
        if not to_scene.isInvertible():  # the chart has no room
            return
        painter.setTransform(to_scene.inverted()[0], combine=True)
        painter.setPen(self.ink)
        metrics = painter.fontMetrics()
        last = QRectF()
        for place, text in self.texts:
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height())
            box.moveCenter(to_scene.map(place) + QPointF(self.side * box.width() / 2, 0))
            if not box.adjusted(3, 3, -3, -3).intersects(last):
                painter.drawText(box, CENTRED, text)
                last = box


ITEMS: dict[type[Mark], Callable[[], Any]] = {
    Line: pg.PlotCurveItem,
    Dots: _DotsItem,
    Band: lambda: pg.PlotCurveItem(pen=None, fillLevel="enclosed"),
    Boxes: lambda: pg.BarGraphItem(x0=[], x1=[], y0=[], y1=[], pen=pg.mkPen(None)),
    Texts: _TextsItem,
    Picture: PixelItem,
}


@lru_cache(256)
def _dot_style(rgba: int, outline: float) -> tuple[QPen, QBrush]:
    """Always the same two objects. For each new pair, pyqtgraph would draw and keep another picture of the dot."""
    ink = QColor.fromRgba(rgba)
    return (pg.mkPen(ink, width=outline), QBrush()) if outline else (pg.mkPen(None), QBrush(ink))


def depends_on_view(mark: Mark) -> bool:
    """Whether it has to be fed again after a zoom."""
    return isinstance(mark, Line) and len(mark.x) > _LONG_LINE


def feed(
    item: Any, mark: Mark, across: Scale, up: Scale, palette: Palette, density: float, magnification: float
) -> None:
    x, y = across.places(mark.x), up.places(mark.y)
    ink = colour(rgb_of(mark.ink, palette), mark.opacity)
    match mark:
        case Line():
            is_wide = mark.width * density > 1
            stroke = pg.mkPen(ink, width=mark.width * density)
            stroke.setStyle(Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine)
            stroke.setCapStyle(Qt.PenCapStyle.FlatCap)
            # Qt strokes a wide antialiased path hundreds of times more slowly than the same segments one by one.
            item.setSegmentedLineMode("on" if is_wide and not mark.dashed else "off")
            kept: Any = _near(x, across.span) if depends_on_view(mark) else slice(None)
            is_smooth = not (is_wide and mark.dashed)
            item.setData(x[kept], y[kept], pen=stroke, connect="finite", antialias=is_smooth)
        case Dots():
            kept = np.isfinite(x + y)
            outline, filling = _dot_style(ink.rgba(), 1.4 * magnification if mark.hollow else 0)
            size = magnification * (mark.size[kept] if np.ndim(mark.size) else mark.size)
            symbol = _SYMBOLS.get(mark.shape, mark.shape)
            item.setData(x[kept], y[kept], size=size, symbol=symbol, pen=outline, brush=filling)
        case Band():
            top = up.places(mark.top)
            kept = np.isfinite(x + y + top)
            item.setData(np.append(x[kept], x[kept][::-1]), np.append(y[kept], top[kept][::-1]), brush=ink)
        case Boxes():
            brushes = [colour(rgb_of(each, palette), opacity) for each, opacity in mark.fills()]
            item.setOpts(x0=x, x1=across.places(mark.right), y0=y, y1=up.places(mark.top), brushes=brushes)
        case Texts():
            item.texts = [(QPointF(*at), text) for text, *at in zip(mark.texts, x, y, strict=True)]
            item.ink = ink
            item.side = mark.side
            item.update()
        case Picture():
            item.show_image(mark.image, QRectF(x[0], y[1], x[1] - x[0], y[0] - y[1]))


def _near(x: Floats, span: Span) -> Flags:
    """The points in view, and their neighbours."""
    before, after = x < span[0], x > span[1]
    is_far: Flags = (before & np.roll(before, 1) & np.roll(before, -1)) | (
        after & np.roll(after, 1) & np.roll(after, -1)
    )
    return ~is_far
