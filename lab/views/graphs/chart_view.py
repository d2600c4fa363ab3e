"""A pyqtgraph view that holds any number of charts, with the tools that they all have."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QGraphicsView, QHBoxLayout

from lab.charts.chart import Chart
from lab.views.graphs.chart_item import ChartItem
from lab.views.graphs.magnified import MagnifiedView
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.theme import colour, theme

# Otherwise a quick drag can count as a click.
pg.setConfigOption("mouseRateLimit", 0)

Placed = tuple[Chart, QRectF]


class ChartView(MagnifiedView):
    # The key of a point that was clicked.
    picked = Signal(object)
    # The user has zoomed, panned or fitted a chart.
    moved = Signal(object)

    def __init__(self, *, has_headings: bool = True) -> None:
        super().__init__()
        self.charts: list[ChartItem] = []
        self._spare: list[ChartItem] = []
        self._has_headings = has_headings
        self._pointed: ChartItem | None = None
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        for widget in (self, self.viewport()):
            widget.setAcceptDrops(False)
        self.readout = label(role="readout")
        self.readout.setParent(self)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()
        self.log_buttons = [
            Button("", f"A logarithmic axis {way}", partial(self.switch_log, side), text=f"log {'xy'[side]}")
            for side, way in enumerate(("across (Shift+L)", "upwards (L)"))
        ]
        self.whole = Button("", "Show everything (F). The wheel zooms; dragging pans.", self.show_all, text="fit")
        self._bar = QFrame(self)
        self._bar.setProperty("role", "chart-tools")
        fill(QHBoxLayout(self._bar), *self.log_buttons, self.whole, gap=0)
        self._bar.hide()
        self.scene().sigMouseClicked.connect(self._scene_clicked)  # type: ignore[attr-defined]
        theme.on_change(self, self._restyle)
        self._restyle()

    @property
    def pen_scale(self) -> float:
        """pyqtgraph's pens count in the device's pixels."""
        return self.density

    def close(self) -> bool:
        """pyqtgraph's own takes the viewport away, and the next event then crashes."""
        return QGraphicsView.close(self)

    def _restyle(self) -> None:
        self.setBackgroundBrush(colour(theme.palette.window))
        for item in self.charts:
            item.display(item.chart)

    def show_charts(self, placed: list[Placed]) -> None:
        while len(self.charts) > len(placed):
            self._spare.append(self.charts.pop())
            self._spare[-1].hide()
        while len(self.charts) < len(placed):
            self.charts.append(self._spare.pop() if self._spare else self._new_item())
            self.charts[-1].show()
        for number, (item, (chart, place)) in enumerate(zip(self.charts, placed, strict=True)):
            item.density = self.pen_scale
            item.magnification = self.magnification
            item.shares_axis = any(below.is_underneath for below, _ in placed[number + 1 : number + 2])
            item.setGeometry(place)
            item.display(replace(chart, hint="") if self.fixed_density else chart)
        self._align()

    def _new_item(self) -> ChartItem:
        item = ChartItem(has_heading=self._has_headings)
        item.setFont(self.font())
        item.vb.sigRangeChangedManually.connect(self._item_moved)
        self.scene().addItem(item)
        return item

    def _align(self) -> None:
        """A chart underneath follows the one above it."""
        for above, below in pairwise(self.charts):
            if below.chart.is_underneath:
                leader, follower = (below, above) if self._pointed is below else (above, below)
                if follower.scales[0].axis.log != leader.scales[0].axis.log:
                    follower.switch_log(0)
                follower.vb.setXRange(*leader.vb.viewRange()[0], padding=0)
                follower.is_zoomed |= leader.is_zoomed
                width = max(each.scale_axes[1].maximumWidth() for each in (above, below))
                for each in (above, below):
                    each.scale_axes[1].setWidth(width)

    def follow_charts(self, leader: "ChartView") -> None:
        """Take on another view's zoom and axes."""
        for own, theirs in zip(self.charts, leader.charts, strict=False):
            if theirs.is_zoomed or own.is_zoomed or own.logs != theirs.logs:
                own.logs = theirs.logs.copy()
                own.is_zoomed = theirs.is_zoomed
                own.vb.setRange(theirs.vb.viewRect(), padding=0)
                own.display(own.chart)

    def _item_moved(self) -> None:
        self._align()
        self.readout.hide()
        self.moved.emit(self._pointed)

    def show_all(self) -> None:
        for item in self.charts:
            item.show_all()
        self._align()
        self.moved.emit(None)

    def switch_log(self, side: int) -> None:
        """Of the chart that was last pointed at."""
        item = self._pointed if self._pointed in self.charts else self.charts[0]
        if item.scales[side].may_be_log:
            item.switch_log(side)
            self._align()
            self.readout.hide()
            self._offer_tools(item)
            self.moved.emit(None)

    def paint_into(self, painter: QPainter, place: QRectF) -> None:
        """For a file. Dots are then drawn as shapes, and not copied from pictures of the screen's resolution."""
        scene: Any = self.scene()
        scene.prepareForPaint()
        for item in scene.items():
            item.setCacheMode(item.CacheMode.NoCache)
            if isinstance(item, pg.ScatterPlotItem):
                item.setExportMode(True, {"antialias": True})
        scene.render(painter, place, QRectF(self.rect()))

    def chart_at(self, position: QPointF) -> ChartItem | None:
        return next((item for item in self.charts if item.is_under(position) and not item.chart.notice), None)

    def chart_clicked(self, item: ChartItem, position: QPointF, button: Qt.MouseButton) -> None:
        if button == Qt.MouseButton.LeftButton:
            self.picked.emit(item.pointed_at(position).key)

    def _scene_clicked(self, event: Any) -> None:
        if item := self.chart_at(event.scenePos()):
            self.chart_clicked(item, event.scenePos(), event.button())

    def _offer_tools(self, item: ChartItem) -> None:
        for button, scale in zip(self.log_buttons, item.scales, strict=True):
            button.setVisible(scale.may_be_log)
            button.setCheckable(True)
            button.setChecked(scale.axis.log)
        self._bar.adjustSize()
        corner = self.mapFromScene(item.vb.sceneBoundingRect().topRight())
        self._bar.move(corner - QPoint(self._bar.width(), 0))
        self._bar.show()

    def point_at(self, position: QPointF | None) -> None:
        item = self.chart_at(position) if position is not None else None
        self.readout.setVisible(item is not None)
        if item is None or position is None:
            self._bar.hide()
            return
        self._pointed = item
        self._offer_tools(item)
        pointed = item.pointed_at(position)
        self.viewport().setCursor(
            Qt.CursorShape.ArrowCursor if pointed.key is None else Qt.CursorShape.PointingHandCursor
        )
        self.readout.setText(pointed.words)
        self.readout.adjustSize()
        # Beside the point, on the side that has the room.
        x, y = self.mapFromScene(pointed.place).toTuple()
        x = x + 12 if x + 12 + self.readout.width() < self.size().width() else x - 12 - self.readout.width()
        self.readout.move(max(x, 0), min(y + 12, self.size().height() - self.readout.height()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.charts and not event.buttons():
            self.point_at(event.position())
        super().mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        item = self.chart_at(event.position())
        if item and item.is_zoomed:
            self.show_all()
        else:
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.charts or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        elif event.key() == Qt.Key.Key_F:
            self.show_all()
        elif event.key() == Qt.Key.Key_L:
            self.switch_log(0 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            event.ignore()


class FullChart(ChartView):
    """One chart that fills the view."""

    def display(self, chart: Chart) -> None:
        self.show_charts([(chart, QRectF(self.rect()).adjusted(4, 0, -4, -2))])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for item in self.charts if event else ():  # pyqtgraph calls this with none while the view is being made
            self.display(item.chart)


def in_a_row(charts: Sequence[Chart], area: QRectF) -> list[Placed]:
    width = area.width() / max(len(charts), 1)
    first = QRectF(area.left(), area.top(), width, area.height())
    return [(chart, first.translated(number * width, 0)) for number, chart in enumerate(charts)]
