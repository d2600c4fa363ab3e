"""A generation of the GA on eight bits: the members, the wheel, and the children as they are made."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from lab.charts.chart import Axis, Chart, Dots, Line, Mark
from lab.core.arrays import Floats
from lab.engines.lesson.sine import FIRST_CROSSING, FIRST_SPIN, FLIPS, SIZE, SineFrame, fitness, numbers
from lab.views.graphs.chart_view import Placed
from lab.views.tabs.inks import class_ink
from lab.views.widgets.drawing import CENTRED, RIGHT, pen, write
from lab.views.widgets.theme import colour, theme

_NAMES = "ABCDEFGH"


def caption(frame: SineFrame) -> str:
    shares, phase = fitness(frame.members) / (fitness(frame.members).sum() or 1), frame.phase
    if phase < FIRST_SPIN:
        return "Each member gets a slice of the wheel as wide as its fitness, sin(πx / 256)."
    if phase < FIRST_CROSSING:
        picked = frame.picks[phase - FIRST_SPIN]
        return f"Spin {phase} of {SIZE} picks {_NAMES[picked]}, which had {shares[picked]:.0%} of the wheel."
    if phase < FLIPS:
        row = 2 * (phase - FIRST_CROSSING)
        first, last = frame.cuts[row] + 1
        stretch = (
            f"bit {first}" if first == last else f"bits {first} to {last}{', round the end' if last < first else ''}"
        )
        return f"{_NAMES[frame.picks[row]]} and {_NAMES[frame.picks[row + 1]]} exchange {stretch}."
    flips = int((frame.children != frame.crossed).sum())
    return f"Mutation flips {flips or 'no'} bit{'' if flips == 1 else 's'}. These children are the next generation."


def _draw_member(
    painter: QPainter, row: QRectF, name: str, bits: Floats, owners: list[int], flipped: Floats | None = None
) -> None:
    palette, cell = theme.palette, (row.width() - 118) / SIZE
    write(painter, QRectF(row.left(), row.top(), 22, row.height()), name, palette.text, bold=True)
    for bit, owner in enumerate(owners):
        box = QRectF(row.left() + 22 + bit * cell, row.top() + 2, cell - 2, row.height() - 4)
        painter.setPen(pen(palette.text, 2.5) if flipped is not None and flipped[bit] else pen(palette.window, 0.1))
        painter.setBrush(colour(palette.classes[owner], 0.9 if bits[bit] > 0 else 0.28))
        painter.drawRoundedRect(box, 3, 3)
        write(painter, box, str(int(bits[bit] > 0)), palette.field if bits[bit] > 0 else palette.text, CENTRED)
    write(painter, row.adjusted(0, 0, -58, 0), str(numbers(bits[None])[0]), palette.faint, RIGHT)
    write(painter, row, f"{fitness(bits[None])[0]:.3f}", palette.text, RIGHT)


def _rows(painter: QPainter, box: QRectF, title: str) -> list[QRectF]:
    height, palette = box.height() / (SIZE + 1), theme.palette
    head, *rows = (QRectF(box.left(), box.top() + row * height, box.width(), height) for row in range(SIZE + 1))
    write(painter, head.adjusted(0, 0, -100, 0), title, palette.text, bold=True)
    write(painter, head.adjusted(0, 0, -58, 0), "x", palette.faint, RIGHT)
    write(painter, head, "fitness", palette.faint, RIGHT)
    return rows


def _draw_wheel(painter: QPainter, box: QRectF, scores: Floats, picked: int | None) -> None:
    palette, centre, radius = theme.palette, box.center(), min(box.width(), box.height()) / 2 - 4
    edges = np.append(0, np.cumsum(scores / scores.sum() if scores.any() else np.full(SIZE, 1 / SIZE))) * 360
    for member in range(SIZE):
        painter.setPen(pen(palette.window, 2))
        painter.setBrush(colour(palette.classes[member], 0.9 if picked in (None, member) else 0.3))
        square = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        painter.drawPie(square, round(16 * (90 - edges[member])), -round(16 * (edges[member + 1] - edges[member])))
        middle = np.radians((edges[member] + edges[member + 1]) / 2)
        outward = QPointF(np.sin(middle), -np.cos(middle)) * radius
        ink = palette.field if picked in (None, member) else palette.text
        write(
            painter,
            QRectF(-10, -10, 20, 20).translated(centre + outward * 0.8),
            _NAMES[member],
            ink,
            CENTRED,
            bold=True,
        )
    if picked is not None:
        middle = np.radians((edges[picked] + edges[picked + 1]) / 2)
        painter.setPen(pen(palette.text, 4))
        painter.drawLine(centre, centre + QPointF(np.sin(middle), -np.cos(middle)) * 0.6 * radius)


def hill(frame: SineFrame, area: QRectF) -> Placed:
    x = np.linspace(0, 255, 60)
    marks: list[Mark] = [Line(x, np.sin(np.pi * x / 256), "wall", width=1.5)]
    for member, (number, score) in enumerate(zip(numbers(frame.members), fitness(frame.members), strict=True)):
        marks.append(
            Dots([number], [score], class_ink(member), size=10, tips=[f"{_NAMES[member]}: {number}, {score:.3f}"])
        )
    side, top = 0.35 * area.width() + 24, 0.66 * (area.height() - 42) + 38
    return Chart(Axis("x", (0, 255)), Axis("fitness", (0, 1.08)), marks), area.adjusted(side, top, -side, 0)


def draw_sine(painter: QPainter, area: QRectF, frame: SineFrame) -> None:
    write(painter, QRectF(0, 4, area.width(), 26), caption(frame), theme.palette.accent, CENTRED, bold=True)
    side, height, phase = 0.35 * area.width(), area.height() - 42, frame.phase
    for member, row in enumerate(_rows(painter, QRectF(16, 34, side, height), f"Generation {frame.generation}")):
        _draw_member(painter, row, _NAMES[member], frame.members[member], [member] * SIZE)
    middle = QRectF(side + 40, 38, area.width() - 2 * side - 80, 0.66 * height)
    _draw_wheel(
        painter,
        middle,
        fitness(frame.members),
        frame.picks[phase - FIRST_SPIN] if FIRST_SPIN <= phase < FIRST_CROSSING else None,
    )
    rows = _rows(
        painter, QRectF(area.width() - side - 16, 34, side, height), "Picks" if phase < FIRST_CROSSING else "Children"
    )
    for child, row in enumerate(rows[:phase]):
        own, mate, (first, last) = frame.picks[child], frame.picks[child ^ 1], frame.cuts[child]
        if phase < FIRST_CROSSING + child // 2:
            _draw_member(painter, row, _NAMES[own], frame.members[own], [own] * SIZE)
            continue
        owners = [mate if (bit - first) % SIZE <= (last - first) % SIZE else own for bit in range(SIZE)]
        bits = (frame.children if phase == FLIPS else frame.crossed)[child]
        _draw_member(painter, row, "", bits, owners, bits != frame.crossed[child])
