"""A canvas onto a world, which its `ViewBox` zooms and pans.

The box counts in the points of the frame on show, not in the world's units, because Life's world is far too large for
Qt's transforms. So a gesture moves that frame at once, and asks for a sharp one of the new region.
"""

from typing import Annotated, Any, ClassVar, TypeVar

import pyqtgraph as pg
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lab.engines.viewport import Camera, Scene, Viewport
from lab.runs.setup import Setup
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller, E
from lab.views.stage.view_parts import Attribute, Coordinate, ViewPart
from lab.views.widgets.controls import Button
from lab.views.widgets.drawing import ARROWS

SceneType = TypeVar("SceneType", bound=Scene)
Place = tuple[float, float]

_ZOOM_STEP, _PAN_STEP = 1.4, 60
_DEEPEST_ZOOM = 2000.0


def stroke(start: Place, end: Place) -> dict[str, Any]:
    """As interventions take one."""
    return {"x": start[0], "y": start[1], "run": end[0] - start[0], "rise": end[1] - start[1]}


class _WorldBox(pg.ViewBox):  # type: ignore[misc]
    clicked = Signal(QPointF)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(event.scenePos())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        """Every button pans, so that the right one can while the left holds a tool."""
        event.accept()
        self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))
        self.sigRangeChangedManually.emit([True, True])


class SceneCanvas(Canvas[E, SceneType]):
    # Whether a new run fills the canvas, which crops its world, and whether it does so at least in a fork.
    crops: ClassVar[bool] = False
    crops_forks: ClassVar[bool] = False
    zoom_limits: ClassVar[tuple[float, float]] = 1.0, _DEEPEST_ZOOM

    def __init__(self, control: Controller[E]) -> None:
        super().__init__(control)
        self.zoom = 1.0
        self.centre: Place | None = None
        self.fills = True
        # What the user has clicked on, to see it explained.
        self.watched: Any = None
        self._stroke_end: Place | None = None
        self._shown = QRectF()
        self.view_box.clicked.connect(self.clicked)
        self.view_box.sigRangeChangedManually.connect(self._box_moved)

    def make_view_box(self) -> Any:
        return _WorldBox(invertY=True, enableMenu=False)

    def clicked(self, position: QPointF) -> None:
        """The left button went down and up without moving."""

    def has_brush(self) -> bool:
        """Whether the left button paints."""
        return False

    def brush(self, start: Place, end: Place) -> bool:
        """One piece of a stroke. Returns False if it is too short to count yet."""
        return True

    def watch(self, thing: object) -> None:
        self.watched = thing
        self.refresh()

    def escape(self) -> None:
        self.watch(None)

    def begin(self, setup: Setup) -> None:
        self.fit()
        self.fills = True
        self.refresh()

    def view_parts(self) -> dict[str, ViewPart]:
        low, high = self.zoom_limits
        return {
            "zoom": Attribute("zoom", Annotated[float, Field(ge=low, le=high)]),
            "centre": Attribute("centre", tuple[Coordinate, Coordinate] | None),
            "fills": Attribute("fills", bool),
        }

    @property
    def may_crop(self) -> bool:
        return self.crops or (self.crops_forks and self.is_forked)

    def surface(self) -> dict[str, Any]:
        return {**super().surface(), "zoom": self.zoom, "centre": self.centre, "fills": self.fills and self.may_crop}

    def aspect(self) -> float:
        return self.frame.bounds.width / self.frame.bounds.height if self.frame else super().aspect()

    def fit_button(self) -> Button:
        again = (
            ", or again to fill the room"
            if self.crops
            else ", or in a fork again to fill the room"
            if self.crops_forks
            else ""
        )
        tip = f"Show everything (F){again}. The wheel, [ and ] zoom; dragging pans."
        return Button("fit-to-screen-outline", tip, self.fit, text="Fit")

    def fit(self) -> None:
        self.fills = not self.may_crop or (not self.fills and (self.zoom, self.centre) == (1, None))
        self.zoom = 1.0
        self.centre = None
        self.refresh()

    def camera(self) -> Camera:
        """The camera last asked for, which may be ahead of the frame on show."""
        return Viewport(**self.surface()).camera(self.frame.bounds) if self.frame else Camera(0, 0, 1)

    def to_world(self, position: QPointF) -> Place:
        return self.camera().to_world(position.x() * self.density, position.y() * self.density)

    def in_world(self, points: float) -> float:
        return points * self.density / self.camera().scale

    def on_screen(self, left: float, top: float, width: float, height: float) -> QRectF:
        """In the frame on show, cut off a little outside it, as Qt cannot draw lines of any length."""
        camera = self.frame.camera if self.frame else self.camera()
        edges = left - camera.left, top - camera.top, left + width - camera.left, top + height - camera.top
        x, y, right, bottom = (min(max(edge * camera.scale / self.density, -2e4), 2e4) for edge in edges)
        return QRectF(x, y, right - x, bottom - y)

    def pane(self, position: QPointF | None = None) -> QRectF:
        """Where the world is shown, under a position or else first."""
        return self.area

    def whole_scale(self) -> float:
        """Pixels to a unit of the world, at a `zoom` of 1."""
        assert self.frame
        pane, bounds = self.pane(), self.frame.bounds
        return self.density * min(pane.width() / bounds.width, pane.height() / bounds.height)

    def look_at(self, centre: Place, zoom: float) -> None:
        self.fills = False
        self.zoom = zoom
        self.centre = centre

    def zoom_by(self, factor: float, about: QPointF) -> None:
        self.view_box.scaleBy((1 / factor, 1 / factor), self.view_box.mapSceneToView(about))
        self._box_moved()

    def pan_by(self, shift: QPointF) -> None:
        self.view_box.translateBy(-shift * self._shown.width() / self.width())
        self._box_moved()

    def zoom_pace(self) -> float:
        return 1.0

    def _box_moved(self) -> None:
        before, after = self._shown, self.view_box.viewRect()
        factor = before.width() / after.width()
        is_zoom = abs(factor - 1) > 1e-9
        if self.frame:
            camera, middle = self.camera(), self.pane().center()
            shift = (after.topLeft() - before.topLeft()) * self.width() / before.width()
            old = camera.scale / self.whole_scale()
            zoom = min(max(old * factor ** self.zoom_pace(), self.zoom_limits[0]), self.zoom_limits[1])
            if is_zoom:
                about = shift / (1 - 1 / factor)
                about -= self.pane(about).topLeft()
                shift = (about - middle) * (1 - old / zoom)
            else:
                self.on_pan()
            self.look_at(self.to_world(middle + shift), zoom)
            if is_zoom and zoom == self.zoom_limits[0] == 1:
                self.centre = None
        self.settle(is_as_asked=False)
        self.refresh()

    def on_pan(self) -> None:
        """The user takes over from whatever the view was following."""

    def settle(self, *, is_as_asked: bool) -> None:
        shown = self.area
        if self.frame and not is_as_asked:
            wanted = self.camera()
            width, height = (side * self.density / wanted.scale for side in (self.width(), self.height()))
            region = self.on_screen(wanted.left, wanted.top, width, height)
            is_moved = (region.topLeft().manhattanLength() + abs(region.width() - shown.width())) > 2
            is_near = shown.width() / 8 < region.width() < 8 * shown.width() and region.intersects(shown)
            shown = region if is_moved and is_near else shown
        self._shown = shown
        self.view_box.setRange(shown, padding=0)
        self.view_box.updateMatrix()
        self.drift = self.view_box.childGroup.transform()

    def _paints(self, event: QMouseEvent) -> bool:
        if not (self.frame and self.has_brush() and event.buttons() == Qt.MouseButton.LeftButton):
            return False
        end = self.to_world(event.position())
        if self.brush(self._stroke_end or end, end):
            self._stroke_end = end
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._stroke_end = None
        if not self._paints(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._paints(event)
        if self.has_brush():
            self.redraw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.text() not in ("[", "]"):
            event.ignore()
        elif event.key() == Qt.Key.Key_F:
            self.fit()
        elif event.key() in (Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight):
            self.zoom_by(_ZOOM_STEP if event.key() == Qt.Key.Key_BracketRight else 1 / _ZOOM_STEP, self.pane().center())
        elif event.key() in ARROWS:
            self.pan_by(QPointF(*ARROWS[event.key()]) * -_PAN_STEP)
        else:
            event.ignore()
