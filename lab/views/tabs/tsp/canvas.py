import math
from time import perf_counter

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from lab.core.arrays import Floats, Floats2
from lab.engines.raster import Strokes
from lab.engines.tsp.engine import RouteFrame, RouteViewport
from lab.runs.setup import Setup
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import SceneCanvas, pen
from lab.views.widgets.controls import Button, label, toggle
from lab.views.widgets.plot import Chart, Line

_POINTS_PER_SECOND = 130
_PICK_REACH = 12
_ANT, _SPRITE_DETAIL = 20, 3
_ODDS_SHOWN = 6


class Walkers:
    """Ants crossing the map at a pace that the eye can follow. At each city an ant consults its latest tour."""

    def __init__(self, frame: RouteFrame) -> None:
        self.left, self.towards = frame.tours[:, 0].copy(), frame.tours[:, 0].copy()
        self.along = np.ones(len(frame.tours))

    def walk(self, frame: RouteFrame, pixels: float) -> None:
        self.along += pixels / np.maximum(np.hypot(*self.legs(frame).T), 1.0)
        for ant in np.flatnonzero(self.along >= 1):
            tour = frame.tours[ant]
            self.left[ant], self.along[ant] = self.towards[ant], 0.0
            self.towards[ant] = tour[((tour == self.left[ant]).argmax() + 1) % len(tour)]

    def legs(self, frame: RouteFrame) -> Floats2:
        return frame.places[self.towards] - frame.places[self.left]

    def places(self, frame: RouteFrame) -> Floats2:
        return frame.places[self.left] + self.legs(frame) * self.along[:, None]


def _ant_sprite() -> QPixmap:
    sprite = QPixmap(_ANT * _SPRITE_DETAIL, _ANT * _SPRITE_DETAIL)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_SPRITE_DETAIL, _SPRITE_DETAIL)
        painter.translate(_ANT / 2, _ANT / 2)
        for ink, outline in ((theme.palette.field, 1.6), (theme.palette.text, 0.0)):
            painter.setPen(pen(ink, 0.9 + outline / 2))
            for side in (1, -1):
                for x, foot_x, foot_y in ((1, 4, 5), (0.5, 0, 5.5), (0, -4, 5.5), (5, 8.5, 2.5)):
                    painter.drawLine(QPointF(x, 0), QPointF(foot_x, foot_y * side))
            painter.setPen(pen(ink, 0.1 + outline))
            painter.setBrush(colour(ink))
            for x, long, wide in ((-4.5, 3.6, 2.5), (0.7, 2.2, 1.4), (4.7, 2.0, 1.8)):
                painter.drawEllipse(QPointF(x, 0), long, wide)
    return sprite


class RouteCanvas(SceneCanvas[RouteFrame]):
    rate = 2
    chart = Chart(
        "tour length", (Line("best", "Best closed tour", "blue"), Line("mean", "Ants' mean", "orange", minor=True))
    )
    is_line_drawing = True

    def __init__(self) -> None:
        super().__init__()
        self.city: int | None = None
        self.ant: int | None = None
        self.walkers: Walkers | None = None
        self._sprites: dict[bool, QPixmap] = {}
        self._walked_at = 0.0
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._walk)
        self.random_map = Button(
            "map-marker-multiple-outline",
            "Go back to a random map",
            lambda: self.input_chosen.emit(None),
            text="Random map",
        )
        self._map_name = label(role="faint")
        self._map_name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.show_ants = toggle("bug-outline", "Ants", "Show the ants", self.viewport_changed.emit, on=True)
        self.show_trails = toggle("blur-linear", "Pheromone", "Show the trails", self.viewport_changed.emit, on=True)
        self.show_best = toggle(
            "vector-polygon", "Best tour", "Show the shortest tour so far", self.viewport_changed.emit, on=True
        )

    def tools(self) -> list[QWidget | None]:
        open_map = Button(
            "folder-open-outline", "Open a TSPLIB map (Ctrl+O)", self.open_requested.emit, text="Open map"
        )
        return [
            open_map,
            self.random_map,
            self._map_name,
            self.show_ants,
            self.show_trails,
            self.show_best,
            self.fit_button(),
        ]

    def viewport(self) -> RouteViewport:
        trails, best = self.show_trails.isChecked(), self.show_best.isChecked()
        return RouteViewport(
            **self.surface(), ants=self.show_ants.isChecked(), trails=trails, best_tour=best, city=self.city
        )

    def begin(self, setup: Setup) -> None:
        self.city = self.ant = self.walkers = None
        source = setup.source
        self._map_name.setText(f" {source.name}, {len(source.arrays['cities']):,} cities" if source else "")
        self.random_map.setVisible(source is not None)
        super().begin(setup)

    def set_playing(self, playing: bool) -> None:
        super().set_playing(playing)
        self._walked_at = perf_counter()
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def display(self, frame: RouteFrame) -> None:
        if self.frame is None or self.frame.tours.shape != frame.tours.shape or self.walkers is None:
            self.walkers = Walkers(frame) if len(frame.tours) else None
            self.ant = None
        super().display(frame)

    def _walk(self) -> None:
        passed, self._walked_at = min(perf_counter() - self._walked_at, 0.1), perf_counter()
        if self.isVisible():
            self.animate(passed)

    def animate(self, seconds: float) -> None:
        if self.walkers and self.frame:
            self.walkers.walk(self.frame, seconds * _POINTS_PER_SECOND * self.density)
            self.update()

    def clicked(self, position: QPointF) -> None:
        def nearest(places: Floats2) -> int | None:
            distances = np.hypot(*(places / self.density - (position.x(), position.y())).T)
            return int(distances.argmin()) if distances.min() < _PICK_REACH else None

        if self.frame:
            self.city, self.ant = nearest(self.frame.places), None
            if self.city is None and self.walkers:
                self.ant = nearest(self.walkers.places(self.frame))
            self.viewport_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.city = self.ant = None
            self.viewport_changed.emit()
        super().keyPressEvent(event)

    def draw(self, painter: QPainter, frame: RouteFrame) -> None:
        if self.as_lines:
            painter.fillRect(self.rect(), colour(theme.palette.field))
            for layer in frame.layers:
                self.draw_strokes(painter, layer)
            return
        self.draw_image(painter, frame.image)
        if self.walkers:
            self._draw_ants(painter, frame, self.walkers)
            if self.ant is not None:
                self._draw_tour(painter, frame, self.ant, self.walkers)
        if frame.odds is not None and frame.city is not None:
            self._draw_odds(painter, frame.places / self.density, frame.city, frame.odds)

    def _draw_ants(self, painter: QPainter, frame: RouteFrame, walkers: Walkers) -> None:
        if theme.palette.dark not in self._sprites:
            self._sprites[theme.palette.dark] = _ant_sprite()
        sprite = self._sprites[theme.palette.dark]
        scale = max(0.55, frame.city_size / self.density / 9) / _SPRITE_DETAIL
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for (x, y), (dx, dy) in zip(
            (walkers.places(frame) / self.density).tolist(), walkers.legs(frame).tolist(), strict=True
        ):
            painter.save()
            painter.translate(x, y)
            painter.rotate(math.degrees(math.atan2(dy, dx)))
            painter.scale(scale, scale)
            painter.drawPixmap(-sprite.width() // 2, -sprite.height() // 2, sprite)
            painter.restore()

    def _draw_tour(self, painter: QPainter, frame: RouteFrame, ant: int, walkers: Walkers) -> None:
        palette = theme.palette
        stops = frame.places[frame.tours[ant]]
        width = self.density * (2.5 if len(stops) < 300 else 1)
        self.draw_strokes(painter, Strokes(stops, np.roll(stops, 1, axis=0), palette.pink, width))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen(palette.pink, 2))
        painter.drawEllipse(QPointF(*walkers.places(frame)[ant] / self.density), 13, 13)
        self.draw_card(
            painter,
            [(f"Ant {ant + 1}", palette.text), (f"Its latest tour: {frame.lengths[ant]:,.0f} long", palette.pink)],
        )

    def _draw_odds(self, painter: QPainter, places: Floats2, city: int, odds: Floats) -> None:
        palette, here = theme.palette, QPointF(*places[city])
        likeliest = [other for other in np.argsort(-odds)[:_ODDS_SHOWN].tolist() if odds[other] >= 0.005]
        for other in likeliest:
            painter.setPen(pen(palette.green, 1.5 + 6 * odds[other]))
            painter.drawLine(here, QPointF(*places[other]))
        for other in [city, *likeliest]:
            box = QRectF(0, 0, self.fontMetrics().horizontalAdvance(f"{other + 1}") + 12, 18)
            box.moveCenter(QPointF(*places[other]))
            painter.setPen(pen(palette.green, 1.5))
            painter.setBrush(colour(palette.green if other == city else palette.panel))
            painter.drawRoundedRect(box, 9, 9)
            painter.setPen(colour(palette.field if other == city else palette.text))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{other + 1}")
        lines = [(f"{odds[other]:.0%} to city {other + 1}", palette.green) for other in likeliest]
        if (rest := odds.sum() - odds[likeliest].sum()) >= 0.005:
            lines.append((f"{rest:.0%} elsewhere", palette.faint))
        far_corner = QPointF(10 if here.x() > self.width() / 2 else self.width(), self.height())
        self.draw_card(painter, [(f"An ant starting in city {city + 1} goes", palette.text), *lines], far_corner)
