"""Ants crossing the map at a pace that the eye can follow."""

import math
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPixmap

from lab.core.arrays import Floats, Floats2, Indices2
from lab.core.colours import Palette
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_ANT, _SPRITE_DETAIL = 20, 3


class Walkers:
    """At each city an ant consults its latest tour."""

    def __init__(self, tours: Indices2, lengths: Floats) -> None:
        self.tours = tours
        self.lengths = lengths
        self.left = tours[:, 0].copy()
        self.towards = tours[:, 0].copy()
        self.along = np.ones(len(tours))

    def walk(self, cities: Floats2, pixels: float) -> None:
        self.along += pixels / np.maximum(np.hypot(*self._legs(cities).T), 1.0)
        for ant in np.flatnonzero(self.along >= 1):
            tour = self.tours[ant]
            self.left[ant], self.along[ant] = self.towards[ant], 0.0
            self.towards[ant] = tour[((tour == self.left[ant]).argmax() + 1) % len(tour)]

    def _legs(self, cities: Floats2) -> Floats2:
        return cities[self.towards] - cities[self.left]

    def places(self, cities: Floats2) -> Floats2:
        return cities[self.left] + self._legs(cities) * self.along[:, None]

    def draw(self, painter: QPainter, cities: Floats2, size: float) -> None:
        sprite, scale = _ant_sprite(theme.palette), size / _SPRITE_DETAIL
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for (x, y), (dx, dy) in zip(self.places(cities).tolist(), self._legs(cities).tolist(), strict=True):
            painter.save()
            painter.translate(x, y)
            painter.rotate(math.degrees(math.atan2(dy, dx)))
            painter.scale(scale, scale)
            painter.drawPixmap(-sprite.width() // 2, -sprite.height() // 2, sprite)
            painter.restore()


@cache
def _ant_sprite(palette: Palette) -> QPixmap:
    sprite = QPixmap(_ANT * _SPRITE_DETAIL, _ANT * _SPRITE_DETAIL)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_SPRITE_DETAIL, _SPRITE_DETAIL)
        painter.translate(_ANT / 2, _ANT / 2)
        for ink, outline in ((palette.field, 1.6), (palette.text, 0.0)):
            painter.setPen(pen(ink, 0.9 + outline / 2))
            for side in (1, -1):
                for x, foot_x, foot_y in ((1, 4, 5), (0.5, 0, 5.5), (0, -4, 5.5), (5, 8.5, 2.5)):
                    painter.drawLine(QPointF(x, 0), QPointF(foot_x, foot_y * side))
            painter.setPen(pen(ink, 0.1 + outline))
            painter.setBrush(colour(ink))
            for x, long, wide in ((-4.5, 3.6, 2.5), (0.7, 2.2, 1.4), (4.7, 2.0, 1.8)):
                painter.drawEllipse(QPointF(x, 0), long, wide)
    return sprite
