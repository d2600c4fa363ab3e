"""The picture of a run. An experiment's view is a subclass: what it draws, its tools, and what it plots."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QHelpEvent, QMouseEvent, QPainter, QResizeEvent, QTransform
from PySide6.QtWidgets import QGraphicsItem, QToolTip, QWidget

from lab.charts.curves import Plot
from lab.engines import descriptor
from lab.engines.raster import Strokes
from lab.engines.viewport import Viewport
from lab.runs.setup import Setup
from lab.views.graphs.chart_view import ChartView, Placed
from lab.views.graphs.items import PixelItem
from lab.views.stage.controller import Controller, E
from lab.views.stage.view_parts import ViewPart, set_value, value_of
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

F = TypeVar("F")


class _Drawing(QGraphicsItem):
    """What a canvas draws by hand, over its picture and its charts."""

    def __init__(self, canvas: "Canvas[Any, Any]") -> None:
        super().__init__()
        self._canvas = canvas
        self._area = QRectF()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(1000)

    def cover(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: Any) -> None:
        if (frame := self._canvas.frame) is not None:
            painter.setFont(self._canvas.font())
            painter.setTransform(self._canvas.drift, combine=True)
            self._canvas.draw(painter, frame)


class Canvas(ChartView, Generic[E, F]):
    """For an engine `E` with frames `F`. A frame's `image` is shown in a `ViewBox`, under `place_charts` and `draw`."""

    rate: ClassVar[float]
    # These may change in `begin`. Earlier runs' curves are dropped when the `subject` does.
    plot: Plot
    subject: object = None
    # These may change in `display`: the settings that have no effect on what is shown, and the plot's share of the
    # height, with whether the user has asked for that.
    idle_settings: tuple[str, ...] = ()
    plot_share: tuple[float, bool] | None = None
    # So may this Markdown, which takes the place of the experiment's usual explanation.
    explanation = ""
    # The points along its bottom edge that a banner must leave clear.
    footer = 0
    # Whether `draw` can give shapes in place of pixels, which it does when `as_lines` is set.
    is_line_drawing: ClassVar[bool] = False

    def __init__(self, control: Controller[E]) -> None:
        super().__init__()
        self.control = control
        self.frame: F | None = None
        # If it can make a film with no seam: what of, and how to begin.
        self.looping: tuple[str, Callable[[], object]] | None = None
        self.playing = self.in_the_past = self.as_lines = False
        # Whether it is one side of a fork.
        self.is_forked = False
        # Where the mouse is, while it is over the canvas.
        self.mouse: QPointF | None = None
        # How the user has moved the picture since its frame was made.
        self.drift = QTransform()
        self.view_box = self.make_view_box()
        self.picture = PixelItem()
        self.view_box.addItem(self.picture, ignoreBounds=True)
        self._drawing = _Drawing(self)
        self.scene().addItem(self.view_box)
        self.scene().addItem(self._drawing)
        self.setMinimumSize(240, 110)
        theme.on_change(self, self.refresh)

    def make_view_box(self) -> Any:
        return pg.ViewBox(invertY=True, enableMenu=False, enableMouse=False)

    def request(self) -> Viewport:
        """The frame that it wants."""
        return Viewport(**self.surface())

    def place_charts(self, frame: F) -> list[Placed]:
        return []

    def draw(self, painter: QPainter, frame: F) -> None: ...

    def tools(self) -> list[QWidget | None]:
        """The strip above the picture. None is a spring."""
        return []

    def panel(self) -> QWidget | None:
        """Controls for the top of the sidebar."""
        return None

    def begin(self, setup: Setup) -> None:
        """A new run has started."""

    def view_parts(self) -> dict[str, ViewPart]:
        """What a saved run keeps of the view, by its name in the file. They are restored in this order."""
        return {}

    def view(self) -> dict[str, Any]:
        return {name: value_of(self, part) for name, part in self.view_parts().items()}

    def show_view(self, view: dict[str, Any]) -> None:
        """After `begin`, for a run from a file."""
        for name, part in self.view_parts().items():
            if name in view:
                set_value(self, part, view[name])
        self.refresh()

    def follow_layers(self, leader: "Canvas[Any, Any]") -> None:
        """Show and hide what another canvas of its kind does."""
        theirs = leader.view_parts()
        for name, part in self.view_parts().items():
            if isinstance(part, QAction) and name in theirs:
                set_value(self, part, value_of(leader, theirs[name]))

    def rate_for(self, setup: Setup) -> float:
        """The steps a second that a person can follow."""
        return self.rate

    def set_playing(self, playing: bool) -> None:
        self.playing = playing

    def animate(self, seconds: float) -> None:
        """Move whatever moves between steps."""

    def open(self, path: Path) -> None:
        self.control.use_input(path)

    def copy(self) -> None:
        """Ctrl+C."""

    def paste(self, text: str) -> None:
        """Ctrl+V."""

    def escape(self) -> None:
        """Esc."""

    def aspect(self) -> float:
        """The width, in heights, that suits the picture."""
        return 1.6

    def display(self, frame: F) -> None:
        self.frame = frame
        image = None if self.as_lines else getattr(frame, "image", None)
        self.picture.setVisible(image is not None)
        if image is not None:
            self.picture.show_image(image, QRectF(0, 0, image.shape[1] / self.density, image.shape[0] / self.density))
        self.show_charts(self.place_charts(frame))
        self.redraw()

    def settle(self, *, is_as_asked: bool) -> None:
        """After `display`. A frame that is not `as_asked` was under way when the canvas last asked for one."""
        self.view_box.setRange(self.area, padding=0)

    @property
    def pen_scale(self) -> float:
        return 1.0 if self.as_lines else self.density

    def refresh(self) -> None:
        self.control.look()

    def redraw(self) -> None:
        self._drawing.update()

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect())

    def surface(self) -> dict[str, Any]:
        """The fields that every viewport has."""
        width, height = (max(1, round(side * self.density)) for side in (self.width(), self.height()))
        return {
            "width": width,
            "height": height,
            "density": self.density,
            "palette": theme.palette,
            "moving": self.playing,
        }

    def action(self, action: Callable[[], object]) -> Callable[[], None]:
        """For a button or a menu entry that may complain."""
        return lambda: self.control.attempt(action)

    def lay_out(self) -> None:
        self.updateMatrix()
        self.view_box.setGeometry(self.area)
        self._drawing.cover(self.area)
        self.settle(is_as_asked=False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event:  # pyqtgraph calls this with none while the view is being made
            self.lay_out()
            self.refresh()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse = event.position()
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.mouse = None
        self.redraw()

    def tip_at(self, position: QPoint) -> str:
        return ""

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            tip = "" if self.frame is None else self.tip_at(event.pos() / self.magnification)
            QToolTip.showText(event.globalPos(), tip, self)
            return True
        return super().viewportEvent(event)

    @contextmanager
    def unmoved(self, painter: QPainter) -> Iterator[None]:
        """For what stays in its place on the screen while the picture moves."""
        painter.save()
        painter.setTransform(self.drift.inverted()[0], combine=True)
        yield
        painter.restore()

    def draw_strokes(self, painter: QPainter, strokes: Strokes) -> None:
        count = len(strokes.starts)
        ends = (np.hstack([strokes.starts, strokes.ends]) / self.density).tolist()
        widths, opacities = np.full(count, strokes.width) / self.density, np.full(count, strokes.opacity)
        for (x, y, to_x, to_y), width, opacity in zip(ends, widths.tolist(), opacities.tolist(), strict=True):
            if (x, y) == (to_x, to_y):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(strokes.colour, opacity))
                painter.drawEllipse(QPointF(x, y), width / 2, width / 2)
            else:
                painter.setPen(pen(strokes.colour, width, opacity))
                painter.drawLine(QPointF(x, y), QPointF(to_x, to_y))

    def draw_card(self, painter: QPainter, lines: list[tuple[str, int]], corner: QPointF | None = None) -> QRectF:
        """Lines of coloured text, the first in bold, at the bottom left unless a corner is given. Returns its place."""
        font, spacing = self.font(), self.fontMetrics().lineSpacing() + 2
        width = max(
            self.fontMetrics().horizontalAdvance(text) * (1 if row else 1.15) for row, (text, _) in enumerate(lines)
        )
        box = QRectF(10, 0, width + 20, spacing * len(lines) + 12)
        box.moveBottom(self.height() - 10)
        if corner is not None:
            box.moveTo(
                min(corner.x(), self.width() - box.width() - 4), min(corner.y(), self.height() - box.height() - 4)
            )
        with self.unmoved(painter):
            painter.setPen(pen(theme.palette.line))
            painter.setBrush(colour(theme.palette.panel, 0.93))
            painter.drawRoundedRect(box, 7, 7)
            for row, (text, ink) in enumerate(lines):
                font.setBold(row == 0)
                painter.setFont(font)
                painter.setPen(colour(ink))
                painter.drawText(
                    QRectF(box.left() + 10, box.top() + 6 + row * spacing, width + 10, spacing),
                    Qt.AlignmentFlag.AlignVCenter,
                    text,
                )
        return box


AnyCanvas = Canvas[Any, Any]


def make_canvas(engine: str, control: Controller[Any] | None = None) -> AnyCanvas:
    """With no controller, one that only draws."""
    canvas: AnyCanvas = resolve_name(descriptor(engine).view)(control or Controller())
    if control is None:
        # Controls with no parent would outlive it, and keep its frame in memory.
        hidden_parent = QWidget(canvas)
        hidden_parent.hide()
        for part in filter(None, [*canvas.tools(), canvas.panel()]):
            part.setParent(hidden_parent)
    return canvas
