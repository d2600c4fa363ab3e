"""What each rule adds to one bird's next turn."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from lab.engines.flock.engine import BirdReport
from lab.engines.flock.settings import FlockSettings
from lab.views.tabs.close_up import WIDTH, draw_arrow, facing, towards, use_font
from lab.views.widgets.drawing import CENTRED, LEFT, RIGHT, pen, write
from lab.views.widgets.theme import colour, theme

BIRD = QPolygonF([QPointF(0.6, 0), QPointF(-0.5, 0.36), QPointF(-0.28, 0), QPointF(-0.5, -0.36)])
_MIDDLE, _RADIUS = QPointF(WIDTH / 2, 130), 92
# Arrows and bars are to the scale of the largest turn, or of this one.
_LEAST_FULL_TURN = math.radians(2)


def turn_in_words(turn: float) -> str:
    degrees = abs(math.degrees(turn))
    if degrees < 0.05:
        return "straight on"
    return f"{degrees:.{1 if degrees < 9.95 else 0}f}° {'right' if turn > 0 else 'left'}"


def contributions(bird: BirdReport, settings: FlockSettings) -> list[tuple[str, float, str]]:
    """The name, turn and words of each rule, of the surroundings if they have a say, and of the sum."""
    rules = (
        ("Separation", settings.separation, "none near"),
        ("Alignment", settings.alignment, "no pull"),
        ("Cohesion", settings.cohesion, "no pull"),
    )
    *turns, outside = bird.turns.tolist()
    rows = [
        (name, turn, "off" if not weight else idle if math.isnan(bearing) else turn_in_words(turn))
        for (name, weight, idle), bearing, turn in zip(rules, bird.bearings, turns, strict=True)
    ]
    if abs(outside) > 1e-9:
        rows.append(("Surroundings", outside, turn_in_words(outside)))
    total = float(bird.turns.sum())
    return [*rows, ("It turns", total, turn_in_words(total))]


def mark_in_flock(painter: QPainter, bird: BirdReport, at: QPointF, scale: float) -> None:
    """The bird and those that it heeds, bright among the dimmed."""
    palette, size = theme.palette, max(14.0, 10 * scale)
    for x, y, heading, is_stranger in bird.neighbours.tolist():
        there = at + QPointF(x, y) * scale
        painter.setPen(pen(palette.text, 1, 0.5))
        painter.drawLine(at, there)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(palette.pink if is_stranger else palette.faint))
        painter.drawPolygon(facing(there, heading, size).map(BIRD))
    painter.setBrush(colour(palette.text))
    painter.drawPolygon(facing(at, bird.heading, 1.5 * size).map(BIRD))
    painter.setPen(pen(palette.text, 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(at, 1.3 * size, 1.3 * size)


def explain_bird(painter: QPainter, bird: BirdReport, settings: FlockSettings) -> None:
    """In a `CloseUp`."""
    palette, count = theme.palette, len(bird.neighbours)
    rows = contributions(bird, settings)
    inks = [*(palette.red, palette.blue, palette.green, palette.violet)[: len(rows) - 1], palette.text]
    full = max(_LEAST_FULL_TURN, *(abs(turn) for _, turn, _ in rows))
    use_font(painter, 17)
    title = f"This bird heeds {count} neighbour{'' if count == 1 else 's'}"
    write(painter, QRectF(0, 6, WIDTH, 26), title, palette.text, CENTRED, bold=True)
    _draw_neighbourhood(painter, bird, rows[-1][1])
    for bearing, turn, ink in zip(bird.bearings.tolist(), bird.turns.tolist(), inks[:3], strict=False):
        if turn:
            draw_arrow(painter, towards(_MIDDLE, bearing, 12), bearing, (_RADIUS - 14) * abs(turn) / full, ink, 6)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(palette.text))
    painter.drawPolygon(facing(_MIDDLE, -math.pi / 2, 28).map(BIRD))

    height, zero = 124 / len(rows), 174
    for number, ((name, turn, words), ink) in enumerate(zip(rows, inks, strict=True)):
        row, is_sum = QRectF(10, 230 + number * height, WIDTH - 20, height), number == len(rows) - 1
        ink = palette.faint if words == "off" else ink
        write(painter, row, name, ink, LEFT, bold=is_sum)
        write(painter, row, words, ink, RIGHT, bold=is_sum)
        painter.fillRect(QRectF(zero, row.center().y() - 7, 46 * turn / full, 14).normalized(), colour(ink))
        painter.setPen(pen(palette.faint))
        painter.drawLine(QPointF(zero, row.top()), QPointF(zero, row.bottom()))
        if is_sum:
            painter.drawLine(row.topLeft(), row.topRight())


def _draw_neighbourhood(painter: QPainter, bird: BirdReport, turn: float) -> None:
    """The neighbours, and a wedge from the bird's old course to its new one."""
    palette = theme.palette
    disc = QRectF(_MIDDLE - QPointF(_RADIUS, _RADIUS), _MIDDLE + QPointF(_RADIUS, _RADIUS))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(palette.field))
    painter.drawEllipse(disc)
    painter.setBrush(colour(palette.text, 0.3))
    painter.drawPie(disc, 90 * 16, -round(16 * math.degrees(turn)))
    furthest = max([10.0, *(math.hypot(x, y) for x, y, *_ in bird.neighbours.tolist())])
    for x, y, heading, is_stranger in bird.neighbours.tolist():
        there = towards(_MIDDLE, math.atan2(y, x) - bird.heading, (_RADIUS - 12) * math.hypot(x, y) / furthest)
        painter.setBrush(colour(palette.pink if is_stranger else palette.faint, 0.8))
        painter.drawPolygon(facing(there, heading - bird.heading - math.pi / 2, 19).map(BIRD))
    dashes = pen(palette.faint, 1.2)
    dashes.setDashPattern([3, 3])
    painter.setPen(dashes)
    painter.drawLine(_MIDDLE, towards(_MIDDLE, 0, _RADIUS))
    draw_arrow(painter, _MIDDLE, turn, _RADIUS + 4, palette.text, 3)
