"""The picture of a run. An engine's view is a subclass: what it draws, its tools, and what it plots."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from lab.core.arrays import Image
from lab.engines.contract import Intervention
from lab.engines.raster import Strokes
from lab.engines.viewport import Camera, Scene, Viewport
from lab.runs.setup import Setup
from lab.views.theme import colour, theme
from lab.views.widgets.controls import Button
from lab.views.widgets.plot import Chart
from lab.views.widgets.view_parts import Attribute, Coordinate, ViewPart, set_value, value_of

F = TypeVar("F")
SceneType = TypeVar("SceneType", bound=Scene)
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOM_STEP, _PAN_STEP = 1.4, 60
_DEEPEST_ZOOM = 2000.0


def as_picture(image: Image, density: float = 1.0) -> QImage:
    """Shares the array's memory."""
    picture = QImage(image.data, image.shape[1], image.shape[0], QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(density)
    return picture


def pen(rgb: int, width: float = 1.0, opacity: float = 1.0) -> QPen:
    return QPen(colour(rgb, opacity), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


class Canvas(QWidget, Generic[F]):
    rate: ClassVar[float]
    # It may change in `begin`.
    chart: Chart
    # The settings that have no effect on what is shown. It may change in `display`.
    idle_settings: tuple[str, ...] = ()
    # Whether `draw` can give shapes in place of pixels, which it does when `as_lines` is set.
    is_line_drawing: ClassVar[bool] = False

    viewport_changed = Signal()
    intervened = Signal(Intervention)
    # A question for the run, and what to do with the answer; see `Worker.ask`.
    asked = Signal(object, object)
    # Something to do at once, whose errors and notes the tab shows.
    attempted = Signal(object)
    noted = Signal(str)
    # What is being read or, when that is over, nothing.
    reading = Signal(str)
    play_toggled = Signal()
    stepped = Signal()
    open_requested = Signal()
    # A file, an input that has been read already, or None.
    input_chosen = Signal(object)
    # Changes to the settings for a new run, and an intervention to start it with, or None.
    restarted = Signal(dict, object)
    # A function from the present set-up to that of a new run.
    begun = Signal(object)
    step_wanted = Signal(object)
    pause_wanted = Signal()
    play_wanted = Signal()
    # Earlier runs' curves cannot be compared with this one's.
    subject_changed = Signal()
    # A pause that the next new run ends.
    rest_wanted = Signal()
    spun_off = Signal(Setup)
    # An engine whose tab is to come forward, and text to paste there.
    sent = Signal(str, str)
    # Undo back to the last action of these kinds.
    undo_wanted = Signal(tuple)
    screen_wanted = Signal()
    # A share of the height for the plot, and whether the user asked for it. If not, their own dragging wins.
    plot_room_wanted = Signal(float, bool)

    def __init__(self) -> None:
        super().__init__()
        self.frame: F | None = None
        self.playing = self.in_the_past = self.as_lines = False
        # Set on a canvas that draws into a file.
        self.fixed_density: float | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(320, 160)
        theme.changed.connect(self.viewport_changed)

    def viewport(self) -> Viewport:
        raise NotImplementedError

    def draw(self, painter: QPainter, frame: F) -> None:
        raise NotImplementedError

    def tools(self) -> list[QWidget | None]:
        """The strip above the picture. None is a spring."""
        return []

    def panel(self) -> QWidget | None:
        """Controls for the top of the sidebar."""
        return None

    def stow_controls(self) -> None:
        """For a canvas that only draws. Controls with no parent would outlive it, and keep its frame in memory."""
        cupboard = QWidget(self)
        cupboard.hide()
        for control in filter(None, [*self.tools(), self.panel()]):
            control.setParent(cupboard)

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
        self.viewport_changed.emit()

    def rate_for(self, setup: Setup) -> float:
        """The steps a second that a person can follow."""
        return self.rate

    def set_playing(self, playing: bool) -> None:
        self.playing = playing

    def animate(self, seconds: float) -> None:
        """Move whatever moves between steps."""

    def open(self, path: Path) -> None:
        self.input_chosen.emit(path)

    def copy(self) -> None:
        """Ctrl+C."""

    def paste(self, text: str) -> None:
        """Ctrl+V."""

    def display(self, frame: F) -> None:
        self.frame = frame
        self.update()

    @property
    def density(self) -> float:
        return self.fixed_density or self.devicePixelRatioF()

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

    def attempt(self, action: Callable[[], object]) -> None:
        self.attempted.emit(action)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.frame is None:
                painter.fillRect(self.rect(), colour(theme.palette.window))
            else:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.draw(painter, self.frame)

    def draw_image(self, painter: QPainter, image: Image) -> None:
        picture = as_picture(image, self.density)
        if picture.width() < self.width() * self.density or picture.height() < self.height() * self.density:
            painter.fillRect(self.rect(), colour(theme.palette.window))
        painter.drawImage(0, 0, picture)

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
        painter.setFont(self.font())
        return box


class SceneCanvas(Canvas[SceneType]):
    """Zooms with the wheel and pans by dragging."""

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        self.centre: tuple[float, float] | None = None
        self._pressed_at: QPointF | None = None
        self._dragged = False

    def clicked(self, position: QPointF) -> None:
        """The left button went down and up without moving."""

    def begin(self, setup: Setup) -> None:
        self.fit()

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "zoom": Attribute("zoom", Annotated[float, Field(ge=1, le=_DEEPEST_ZOOM)]),
            "centre": Attribute("centre", tuple[Coordinate, Coordinate] | None),
        }

    def surface(self) -> dict[str, Any]:
        return {**super().surface(), "zoom": self.zoom, "centre": self.centre}

    def fit_button(self) -> Button:
        return Button(
            "fit-to-screen-outline",
            "Show everything (F). The wheel, [ and ] zoom; dragging pans.",
            self.fit,
            text="Fit",
        )

    def fit(self) -> None:
        self.zoom, self.centre = 1.0, None
        self.viewport_changed.emit()

    def camera(self) -> Camera:
        """The camera last asked for, which may be ahead of the frame on show."""
        return Viewport(**self.surface()).camera(self.frame.bounds) if self.frame else Camera(0, 0, 1)

    def to_world(self, position: QPointF) -> tuple[float, float]:
        return self.camera().to_world(position.x() * self.density, position.y() * self.density)

    def middle(self) -> QPointF:
        return QRectF(self.rect()).center()

    def zoom_by(self, factor: float, about: QPointF) -> None:
        if self.frame:
            zoom = min(max(self.zoom * factor, 1.0), _DEEPEST_ZOOM)
            centre = self.to_world(about + (self.middle() - about) * (self.zoom / zoom))
            self.zoom, self.centre = zoom, None if zoom == 1 else centre
            self.viewport_changed.emit()

    def pan_by(self, shift: QPointF) -> None:
        if self.frame:
            self.centre = self.to_world(self.middle() - shift)
            self.viewport_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_ZOOM_STEP ** (event.angleDelta().y() / 180), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None:
            shift = event.position() - self._pressed_at
            if self._dragged or shift.manhattanLength() >= QApplication.startDragDistance():
                self._pressed_at, self._dragged = event.position(), True
                self.pan_by(shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None and not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.clicked(event.position())
        self._pressed_at = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.text() not in ("[", "]"):
            event.ignore()
        elif event.key() == Qt.Key.Key_F:
            self.fit()
        elif event.key() in (Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight):
            self.zoom_by(_ZOOM_STEP if event.key() == Qt.Key.Key_BracketRight else 1 / _ZOOM_STEP, self.middle())
        elif event.key() in ARROWS:
            self.pan_by(QPointF(*ARROWS[event.key()]) * -_PAN_STEP)
        else:
            event.ignore()
