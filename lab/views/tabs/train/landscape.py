"""Optimisers at work on a function."""

from typing import Annotated, cast

import numpy as np
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QWidget

from lab.core.arrays import Floats
from lab.engines.optimize.picture import LandscapeFrame, Pane
from lab.engines.optimize.settings import OptimizeSettings
from lab.engines.viewport import Viewport
from lab.runs.setup import Setup
from lab.search.settings import OPTIMIZERS
from lab.views.tabs.train.inks import INKS
from lab.views.theme import theme
from lab.views.widgets.canvas import Canvas, pen
from lab.views.widgets.controls import Button
from lab.views.widgets.figures import RIGHT, Axes, write
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, Index, ViewPart

_PICK_REACH, _DEEPEST = 12, 2.0**13
_ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_BracketRight: 2, Qt.Key.Key_BracketLeft: 0.5, Qt.Key.Key_F: 0}


def _chart(settings: OptimizeSettings, *, logarithmic: bool) -> Chart:
    lines = [Line(f"{name}.best", name.upper() if name != "random" else "Random", INKS[name]) for name in OPTIMIZERS]
    lines += [Line(f"{settings.optimizer}.mean", "mean", INKS.get(settings.optimizer, "faint"), minor=True)]
    axes = {"step": "iterations", "evaluations": "evaluations", "seconds": "seconds"}
    return Chart("best score", tuple(lines), axes, None, logarithmic, ("evaluations", "seconds"), keeps_runs=True)


def _place(frame: LandscapeFrame, point: Floats) -> str:
    return ", ".join(f"{x:.5g}" for x in point[:3]) + ", …" * (frame.dimensions > 3)


class LandscapeCanvas(Canvas[LandscapeFrame]):
    rate = 6
    chart = _chart(OptimizeSettings(), logarithmic=True)

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        self.member: tuple[int, int] | None = None
        self._subject: object = None

    def tools(self) -> list[QWidget | None]:
        closer = Button(
            "magnify-plus-outline",
            "Close in on the best point (] or the wheel)",
            lambda: self._zoom_by(2),
            text="Closer",
        )
        whole = Button("fit-to-screen-outline", "Show everything (F)", lambda: self._zoom_by(0), text="Fit")
        return [None, closer, whole]

    def viewport(self) -> Viewport:
        return Viewport(**self.surface(), zoom=self.zoom)

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "zoom": Attribute("zoom", Annotated[float, Field(ge=1, le=_DEEPEST)]),
            "member": Attribute("member", tuple[Index, Index] | None),
        }

    def rate_for(self, setup: Setup) -> float:
        return self.rate if cast(OptimizeSettings, setup.settings).dimensions <= 3 else 60

    def begin(self, setup: Setup) -> None:
        settings = cast(OptimizeSettings, setup.settings)
        is_standard = setup.source.built_in if setup.source else not settings.formula
        self.chart, self.member = _chart(settings, logarithmic=is_standard), None
        if (subject := (setup.source, settings.function, settings.formula, settings.dimensions)) != self._subject:
            self._subject = subject
            self.subject_changed.emit()
        self._zoom_by(0)

    def _zoom_by(self, factor: float) -> None:
        self.zoom = min(max(self.zoom * factor, 1.0), _DEEPEST)
        self.viewport_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_by(2 ** (event.angleDelta().y() / 240))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ZOOM_KEYS:
            self._zoom_by(_ZOOM_KEYS[event.key()])
            return
        if event.key() == Qt.Key.Key_Escape:
            self.member = None
            self.update()
        event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.member, at = None, (event.position().x(), event.position().y())
        for index, pane in enumerate(self.frame.panes if self.frame else ()):
            distances = np.hypot(*(pane.places / self.density - at).T)
            if self._box(pane.box).contains(event.position()) and distances.min() < _PICK_REACH:
                self.member = index, int(distances.argmin())
        self.update()

    def _box(self, box: tuple[int, int, int, int]) -> QRectF:
        return QRectF(*(side / self.density for side in box))

    def draw(self, painter: QPainter, frame: LandscapeFrame) -> None:
        palette, line = theme.palette, self.fontMetrics().height()
        self.draw_image(painter, frame.image)
        for pane in frame.panes:
            box, best = self._box(pane.box), f"best {pane.best:.4g}" if np.isfinite(pane.best) else "no score yet"
            if frame.profile and np.isfinite(pane.best):
                best += f" at {_place(frame, pane.best_point)}"
            heading = QRectF(box.left(), box.top() - line - 4, box.width(), line)
            write(painter, heading, best, palette.text, RIGHT)
            room = heading.adjusted(0, 0, -self.fontMetrics().horizontalAdvance(best) - 8, 0)
            write(painter, room, OPTIMIZERS[pane.name], getattr(palette, INKS[pane.name]), bold=True)
        if frame.profile:
            (across, *up), box = map(tuple, frame.ranges.tolist()), self._box(frame.profile)
            Axes(self._box(frame.panes[0].box), across, up[0] if up else across).draw(
                painter, "x1, or x", "x2, or y" * bool(up)
            )
            shown = min(frame.dimensions, 60)
            which = "all axes" if shown == frame.dimensions else f"the first {shown} axes"
            write(
                painter,
                QRectF(box.left(), box.top() - line - 4, box.width(), line),
                f"{frame.title}: {which}",
                palette.text,
            )
            write(painter, QRectF(box.left() - 44, box.top(), 40, line), "high", palette.faint, RIGHT)
            write(painter, QRectF(box.left() - 44, box.bottom() - line, 40, line), "low", palette.faint, RIGHT)
            for axis in range(0, shown, -(-shown // 8)):
                at = box.left() + (axis + 0.5) / shown * box.width()
                write(
                    painter,
                    QRectF(at - 20, box.bottom() + 2, 40, line),
                    f"x{axis + 1}",
                    palette.faint,
                    Qt.AlignmentFlag.AlignCenter,
                )
        if (
            self.member
            and self.member[0] < len(frame.panes)
            and self.member[1] < len(frame.panes[self.member[0]].places)
        ):
            self._draw_member(painter, frame, frame.panes[self.member[0]], self.member[1])

    def _draw_member(self, painter: QPainter, frame: LandscapeFrame, pane: Pane, member: int) -> None:
        palette, score = theme.palette, pane.scores[member]
        painter.setPen(pen(palette.red, 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(at := QPointF(*pane.places[member] / self.density), 9, 9)
        group = f", of {pane.group_word} {pane.groups[member] + 1}" * bool(pane.group_word)
        lines = [
            (f"Member {member + 1}{group}", palette.text),
            (f"At {_place(frame, pane.points[member])}", palette.faint),
        ]
        self.draw_card(
            painter,
            [*lines, (f"Score {score:.5g}" if np.isfinite(score) else "No score", palette.text)],
            at + QPointF(14, 14),
        )
