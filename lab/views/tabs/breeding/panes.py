"""Drawing what goes over and under the panes."""

from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter

from lab.core.colours import Palette
from lab.engines.breeding.pedigree import Candidates, Origin
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

BUTTONS = {"pin-outline": "Pin it, so that it is never replaced", "magnify": "Look closer"}
_BUTTON = 26
# Buttons keep clear of the tick on a pick.
_BADGE_ROOM = 38


def lineage(panes: Candidates, pane: int, name: str) -> str:
    """Where a pane's genes came from. `name` is theirs, if they have one."""
    running = panes.ancestor.tolist()
    if panes.origin[pane] == Origin.FOUND:
        guide = panes.parents[pane, 1]
        return f"atlas, like {running.index(guide) + 1}" if guide >= 0 and guide in running else "atlas"
    if panes.origin[pane] != Origin.BRED and name:
        return name
    if panes.origin[pane] in (Origin.STARTER, Origin.GIVEN):
        return "added"
    if panes.origin[pane] != Origin.BRED:
        return Origin(panes.origin[pane]).name.lower()
    rows = [row for row in panes.parents[pane].tolist() if row >= 0]
    kind = "child" if len(rows) > 1 else "mutant"
    return (
        f"{kind} of {'+'.join(str(running.index(row) + 1) for row in rows)}"
        if rows and set(rows) <= set(running)
        else kind
    )


def button_boxes(tile: QRectF, names: list[str]) -> dict[str, QRectF]:
    """In as many rows as they need. None on a pane so small that they would be hit by mistake."""
    across = int((tile.width() - _BADGE_ROOM) / (_BUTTON + 2))
    if across < 1 or -(-len(names) // across) * _BUTTON > 0.45 * tile.height():
        return {}
    pitch = _BUTTON + 2
    return {
        name: QRectF(
            tile.right() - pitch * (place % across + 1) - 3,
            tile.top() + 5 + pitch * (place // across),
            _BUTTON,
            _BUTTON,
        )
        for place, name in enumerate(names)
    }


@cache
def _icon(name: str, on_accent: bool, palette: Palette) -> QIcon:
    return theme.icon(name, on_accent=on_accent)


def draw_button(painter: QPainter, box: QRectF, name: str, *, lit: bool) -> None:
    painter.setPen(pen(theme.palette.field, 2))
    painter.setBrush(colour(theme.palette.accent if lit else theme.palette.panel, 0.92))
    painter.drawEllipse(box)
    _icon(name, lit, theme.palette).paint(painter, box.adjusted(4, 4, -4, -4).toRect())


def draw_pin(painter: QPainter, tile: QRectF) -> None:
    draw_button(painter, QRectF(tile.right() - _BUTTON - 5, tile.top() + 5, _BUTTON, _BUTTON), "pin", lit=True)


def draw_caption(painter: QPainter, box: QRectF, panes: Candidates, pane: int, origin: str, figures: str) -> None:
    metrics, name = painter.fontMetrics(), f"{pane + 1} {origin}"
    if metrics.horizontalAdvance(f"{name} 00% · 000") > box.width():
        name = name.replace("mutant of", "from").replace("child of", "from").replace("atlas, like", "like")
    if metrics.horizontalAdvance(f"{name} {figures}") > box.width():
        name = f"{pane + 1}"
    painter.setPen(colour(theme.palette.accent if panes.origin[pane] == Origin.PARENT else theme.palette.text))
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft, name)
    painter.setPen(colour(theme.palette.faint))
    painter.drawText(box, Qt.AlignmentFlag.AlignRight, figures)


def draw_badge(painter: QPainter, tile: QRectF, text: str, ink: int) -> None:
    field = theme.palette.field
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # A plain line inside the coloured one keeps the frame visible on a picture of any colour.
    painter.setPen(pen(field, 3))
    painter.drawRect(tile.adjusted(3, 3, -3, -3))
    painter.setPen(pen(ink, 5))
    painter.drawRect(tile)
    badge = QRectF(tile.left() + 9, tile.top() + 9, max(24, painter.fontMetrics().horizontalAdvance(text) + 14), 24)
    painter.setPen(pen(field, 2))
    painter.setBrush(colour(ink))
    painter.drawRoundedRect(badge, 12, 12)
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
