"""What one ant smells, and what it makes of that."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lab.engines.foraging.colony import BLOCKED, FEELERS, NO_TRAIL
from lab.engines.foraging.engine import AntReport
from lab.views.tabs.close_up import WIDTH, facing, towards, use_font
from lab.views.widgets.drawing import CENTRED, pen, write
from lab.views.widgets.theme import colour, theme

_MOVES = ("goes straight on", "bears left", "bears right", "turns left", "turns right", "turns back")
_MIDDLE, _REACH, _REACH_BEHIND, _DISC = QPointF(WIDTH / 2, 190), 125, 68, 26


def choice_in_words(ant: AntReport) -> str:
    smell = float(ant.smells[ant.chosen])
    goal = "the nest" if ant.carrying else "food"
    if smell == BLOCKED:
        return "It feels walls all round, and gropes its way on."
    if smell < 0:
        reason = f"where it feels {goal}"
    elif smell < NO_TRAIL:
        reason = f"where the trail to {goal} is freshest"
    else:
        reason = f"to the least trodden ground: it {'heeds' if ant.scouting else 'smells'} no trail"
    return f"It {_MOVES[ant.chosen]}, {reason}."


def draw_ant(painter: QPainter, at: QPointF, heading: float, size: float, *, carrying: bool) -> None:
    palette = theme.palette
    painter.save()
    painter.setTransform(facing(at, heading, size), combine=True)
    painter.setPen(pen(palette.text, 0.035))
    for side in (-1, 1):
        for knee, foot in ((0.14, 0.28), (0.0, -0.05), (-0.14, -0.34)):
            painter.drawPolyline([QPointF(0.03, 0), QPointF(knee, 0.2 * side), QPointF(foot, 0.34 * side)])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(palette.text))
    for middle, length, width in ((-0.3, 0.2, 0.14), (0.03, 0.15, 0.075), (0.28, 0.11, 0.1)):
        painter.drawEllipse(QPointF(middle, 0), length, width)
    if carrying:
        painter.setBrush(colour(palette.green))
        painter.drawEllipse(QPointF(0.5, 0), 0.14, 0.14)
    painter.restore()


def explain_ant(painter: QPainter, ant: AntReport, ink: int) -> None:
    """In a `CloseUp`. `ink` is that of the trail which it follows."""
    palette, strongest = theme.palette, max(float(ant.strengths.max()), 1e-9)
    doing = "carries food home" if ant.carrying else "is a scout" if ant.scouting else "looks for food"
    use_font(painter, 17)
    write(painter, QRectF(0, 6, WIDTH, 26), f"This ant {doing}", palette.text, CENTRED, bold=True)
    for feeler, (smell, strength) in enumerate(zip(ant.smells.tolist(), ant.strengths.tolist(), strict=True)):
        angle, is_chosen = FEELERS[feeler], feeler == ant.chosen
        reach = _REACH_BEHIND if angle == math.pi else _REACH
        tip = towards(_MIDDLE, angle, reach)
        painter.setPen(pen(palette.text, 5) if is_chosen else pen(palette.faint, 1.2))
        painter.drawLine(_MIDDLE, towards(_MIDDLE, angle, reach - _DISC))
        painter.setBrush(colour(palette.line if smell == BLOCKED else palette.field))
        painter.drawEllipse(tip, _DISC, _DISC)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(ink, 0.6 * strength / strongest))
        painter.drawEllipse(tip, _DISC - 2, _DISC - 2)
        words = f"{strength:,.0f}" if strength >= 10 or not strength else f"{strength:.2g}"
        words = "wall" if smell == BLOCKED else ("nest" if ant.carrying else "food") if smell < 0 else words
        box = QRectF(tip - QPointF(_DISC + 9, _DISC), tip + QPointF(_DISC + 9, _DISC))
        # The strongest trail need not be the one that it takes.
        age = "" if not 0 <= smell < NO_TRAIL else "fresh" if smell == ant.smells[ant.chosen] else "older"
        use_font(painter, 17)
        write(painter, box.translated(0, -7 if age else 0), words, palette.text, CENTRED, bold=is_chosen)
        use_font(painter, 12)
        write(painter, box.translated(0, 10), age, palette.text, CENTRED, bold=is_chosen)
    draw_ant(painter, _MIDDLE, -math.pi / 2, 62, carrying=ant.carrying)
    use_font(painter, 15)
    painter.setPen(colour(ink))
    painter.drawText(QRectF(12, 226, 120, 62), Qt.AlignmentFlag.AlignVCenter, "Numbers: the\ntrail's strength")
    use_font(painter, 17, bold=True)
    painter.setPen(colour(palette.text))
    painter.drawText(QRectF(10, 288, WIDTH - 20, 68), CENTRED | Qt.TextFlag.TextWordWrap, choice_in_words(ant))
