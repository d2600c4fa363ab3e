"""Showing a map: its panes, names, ants and cards."""

import math
from time import perf_counter

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPixmap

from lab.core.arrays import Floats2
from lab.engines.tsp.engine import Routes
from lab.engines.tsp.frames import RouteFrame
from lab.engines.tsp.painting import Mark, legs_of, strokes
from lab.engines.viewport import Camera, Viewport
from lab.views.stage.controller import Controller
from lab.views.stage.scene import SceneCanvas
from lab.views.stage.ticker import Ticker
from lab.views.tabs.tsp import captions
from lab.views.tabs.tsp.walkers import Walkers
from lab.views.widgets.controls import Layers
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_POINTS_PER_SECOND = 130
_ODDS_SHOWN = 6


class MapDisplay(SceneCanvas[Routes, RouteFrame]):
    """All panes of a race share one camera, so positions are taken within whichever pane they fall in."""

    is_line_drawing = True

    def __init__(self, control: Controller[Routes]) -> None:
        super().__init__(control)
        self.ant: int | None = None
        self.walkers: Walkers | None = None
        self.hint = ""
        self._names: tuple[object, list[tuple[QRectF, str]], QPixmap] | None = None
        self._walked_at = 0.0
        self._timer = Ticker(self, 16, self._walk)
        self.layers = Layers()
        self.show_ants, self.show_names = (self.layers.add(text, self.redraw) for text in ("Ants", "Names"))

    def pane(self, position: QPointF | None = None) -> QRectF:
        width, height = self.frame.pane_size if self.frame else (1, 1)
        corner = QPointF() if position is None else position - self.within_pane(position)[1]
        return QRectF(corner.x(), corner.y(), width / self.density, height / self.density)

    def within_pane(self, position: QPointF) -> tuple[int, QPointF]:
        corners = [QPointF(*pane.corner) / self.density for pane in self.frame.panes] if self.frame else [QPointF()]
        index = max((n for n, at in enumerate(corners) if position.x() >= at.x() and position.y() >= at.y()), default=0)
        return index, position - corners[index]

    def camera(self) -> Camera:
        if self.frame is None:
            return super().camera()
        return Viewport(*self.frame.pane_size, zoom=self.zoom, centre=self.centre).camera(self.frame.bounds)

    def set_playing(self, playing: bool) -> None:
        super().set_playing(playing)
        self._walked_at = perf_counter()
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def display(self, frame: RouteFrame) -> None:
        walkers = self.walkers
        if walkers and walkers.tours.shape == frame.tours.shape:
            walkers.tours = frame.tours
            walkers.lengths = frame.lengths
        # Between a move of a city and the next step, the ants have no tours, and keep to their old ones.
        elif not (walkers and self.playing and frame.has_trails and walkers.tours.shape[1] == len(frame.places)):
            self.walkers = Walkers(frame.tours, frame.lengths) if len(frame.tours) else None
            self.ant = None
        super().display(frame)

    def _walk(self, seconds: float) -> None:
        """By the real clock, so that ants keep their pace when ticks are missed."""
        passed = min(perf_counter() - self._walked_at, max(seconds, 0.1))
        self._walked_at = perf_counter()
        if self.isVisible():
            self.animate(passed)

    def animate(self, seconds: float) -> None:
        if self.walkers and self.frame and self.show_ants.isChecked():
            self.walkers.walk(self.frame.places, seconds * _POINTS_PER_SECOND * self.density)
            self.redraw()

    def draw(self, painter: QPainter, frame: RouteFrame) -> None:
        places = frame.places / self.density
        if self.as_lines:
            painter.fillRect(self.rect(), colour(theme.palette.field))
            for layer in frame.layers:
                self.draw_strokes(painter, layer)
        if self.show_names.isChecked() and len(frame.panes) == 1:
            self._draw_names(painter, frame, places)
        if self.walkers and self.show_ants.isChecked() and not self.as_lines:
            self.walkers.draw(painter, places, max(0.55, frame.city_size / self.density / 10))
        for pane in frame.panes:
            area = self.pane().translated(QPointF(*pane.corner) / self.density)
            with self.unmoved(painter):
                captions.draw_heading(painter, captions.standing(frame, pane), area)
            if len(frame.panes) > 1:
                painter.setPen(pen(theme.palette.line))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(area)
        if card := self._point_out(painter, frame, places):
            self.draw_card(painter, card)

    def _draw_names(self, painter: QPainter, frame: RouteFrame, places: Floats2) -> None:
        """They are laid out and drawn once for each view of the map."""
        font, numbers = QFont(self.font()), frame.stop_numbers
        font.setPointSizeF(font.pointSizeF() * 0.82)

        def write(onto: QPainter, names: list[tuple[QRectF, str]]) -> None:
            onto.setFont(font)
            onto.setPen(colour(theme.palette.faint if numbers is None else theme.palette.text))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
            for box, text in names:
                onto.fillRect(box, colour(theme.palette.field, 0.7))  # or the route would strike the name out
                onto.drawText(box, flags, text)
            onto.setFont(self.font())

        view = (frame.problem, frame.camera, frame.pane_size, theme.palette, numbers is None or numbers.tobytes())
        if self._names is None or self._names[0] != view:
            names = captions.place_names(frame, places, self.pane(), font)
            sheet = QPixmap(*frame.pane_size) if names else QPixmap(1, 1)
            sheet.setDevicePixelRatio(self.density)
            sheet.fill(Qt.GlobalColor.transparent)
            with QPainter(sheet) as onto:
                write(onto, names)
            self._names = view, names, sheet
        if self.as_lines:
            write(painter, self._names[1])
        else:
            painter.drawPixmap(0, 0, self._names[2])

    def _point_out(self, painter: QPainter, frame: RouteFrame, places: Floats2) -> list[tuple[str, int]]:
        """Mark what is being explained or looked at, and return the words for it."""
        palette = theme.palette
        if frame.stages:
            stage = frame.stages[frame.stage]
            self._tag(painter, frame, places, stage.cities)
            return [(stage.title, palette.text), *((text, getattr(palette, ink)) for text, ink in stage.lines)]
        if self.walkers and self.ant is not None:
            tour = Mark(legs_of(self.walkers.tours[self.ant], closed=not frame.is_open), "pink", 1.2)
            girth = frame.projection.girth * frame.camera.scale
            self.draw_strokes(painter, strokes(self.request(), frame.places, girth, tour))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(pen(palette.pink, 2))
            painter.drawEllipse(QPointF(*self.walkers.places(places)[self.ant]), 13, 13)
            length = captions.measured(frame, self.walkers.lengths[self.ant])
            return [(f"Ant {self.ant + 1}", palette.text), (f"Its latest tour: {length}", palette.pink)]
        if frame.city is not None:
            return self._point_out_city(painter, frame, places, frame.city)
        words = self._own_tour(frame) if len(frame.own) else []
        bottom = QRectF(0, self.height() - self.fontMetrics().height() - 9, self.width(), 0)
        captions.draw_heading(painter, [*words, (self.hint, palette.faint)] if self.hint else words, bottom)
        return []

    def _tag(self, painter: QPainter, frame: RouteFrame, places: Floats2, cities: list[int]) -> None:
        tagged: list[int] = []
        for city in cities:
            if (np.abs(places[tagged] - places[city]) > (45, 20)).any(axis=1).all():
                tagged.append(city)
                captions.draw_tag(
                    painter, captions.short_name(frame, city), QPointF(*places[city]), filled=city == cities[0]
                )

    def _point_out_city(
        self, painter: QPainter, frame: RouteFrame, places: Floats2, city: int
    ) -> list[tuple[str, int]]:
        palette, problem, odds = theme.palette, frame.problem, frame.odds
        if odds is None:
            self._tag(painter, frame, places, [city])
            x, y, _ = problem.points[city]
            where = f"latitude {y:.4f}, longitude {x:.4f}" if problem.is_globe else f"x {x:,.7g}, y {y:,.7g}"
            place = f", at {where}" if problem.has_places else ""
            return [(problem.name(city)[:80], palette.text), (f"Number {city + 1:,}{place}", palette.faint)]
        likeliest = [other for other in np.argsort(-odds)[:_ODDS_SHOWN].tolist() if odds[other] >= 0.005]
        for other in likeliest:
            painter.setPen(pen(palette.green, 1.5 + 6 * odds[other]))
            painter.drawLine(QPointF(*places[city]), QPointF(*places[other]))
        self._tag(painter, frame, places, [city, *likeliest])
        lines = [(f"{odds[other]:.0%} to {problem.name(other)[:60]}", palette.green) for other in likeliest]
        if (rest := odds.sum() - odds[likeliest].sum()) >= 0.005:
            lines.append((f"{rest:.0%} elsewhere", palette.faint))
        return [(f"An ant starting in {problem.name(city)[:60]} goes", palette.text), *lines]

    def _own_tour(self, frame: RouteFrame) -> list[tuple[str, int]]:
        palette, length = theme.palette, frame.own_length
        if length == math.inf:
            return [("Your tour takes a missing road, or leaves out a fixed leg or end", palette.red)]
        if len(frame.own) < len(frame.places):
            so_far = f"{len(frame.own):,} of {len(frame.places):,} cities, {captions.measured(frame, length)} so far"
            return [(f"Your tour: {so_far}", palette.pink)]
        rivals = [(pane.length, pane.title) for pane in frame.panes if not math.isnan(pane.length)]
        rivals += [(frame.optimum, "the optimum")] if frame.optimum else []
        lines = [
            (captions.compared(length, *rival), palette.green if length <= rival[0] else palette.text)
            for rival in rivals
        ]
        return [(f"Your tour: {captions.measured(frame, length)}", palette.pink), *lines]
