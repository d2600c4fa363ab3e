"""A program drawn as a tree, and written in the four notations."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lab.core.arrays import Floats2
from lab.core.colours import blend
from lab.formats import notations
from lab.formats.formulas import Node
from lab.views.widgets.drawing import CENTRED, pen, write
from lab.views.widgets.theme import colour, theme

_SHORT = {"if_food_ahead": "food?", "*": "\u00d7", "-": "\u2212", "/": "\u00f7"}
_GAP, _LARGEST, _DIGITS = 6, 1.35, 4
# From level to level there is this much between nodes, at least and at most. A tree lies down only if it gains much.
_LEAST_LINK, _MOST_LINK, _WORTH_LYING = 8, 24, 1.25


def _layout(node: Node, widths: list[float]) -> tuple[list[tuple[float, int]], list[tuple[float, float]]]:
    """Each node's place across and its level, and each level's edges. Subtrees sit as close as their outlines allow.

    It takes the nodes' widths from the end of the list.
    """
    half, places, outline, roots = widths.pop() / 2, list[tuple[float, int]](), list[tuple[float, float]](), []
    for child in node.children:
        own, edges = _layout(child, widths)
        shift = max((right - left + _GAP for (_, right), (left, _) in zip(outline, edges, strict=False)), default=0.0)
        edges = [(left + shift, right + shift) for left, right in edges]
        joined = [(left, right) for (left, _), (_, right) in zip(outline, edges, strict=False)]
        outline = joined + outline[len(joined) :] + edges[len(joined) :]
        places += [(x + shift, level + 1) for x, level in own]
        roots.append(shift)
    middle = (roots[0] + roots[-1]) / 2 if roots else 0.0
    return (
        [(0.0, 0), *((x - middle, level) for x, level in places)],
        [(-half, half), *((left - middle, right - middle) for left, right in outline)],
    )


def parents(tree: Node) -> list[int]:
    """Of each node in prefix order; the root's is -1."""
    found, waiting = [], [-1]
    for index, node in enumerate(tree.walk()):
        found.append(waiting.pop())
        waiting += [index] * len(node.children)
    return found


def _spread(tree: Node, broad: list[float], deep: float, breadth: float, depth: float) -> tuple[float, Floats2]:
    """The scale at which it fits, and each node's place along its level and down the levels, from the middle."""
    places, outline = _layout(tree, broad[::-1])
    left, right, gaps = np.min(outline) - 3, np.max(outline) + 3, len(outline) - 1
    scale = max(0.01, min(_LARGEST, breadth / (right - left), depth / (gaps * (deep + _LEAST_LINK) + deep + 4)))
    pitch = min(deep + _MOST_LINK, (depth / scale - deep - 4) / max(gaps, 1))
    return scale, (np.array(places) - ((left + right) / 2, gaps / 2)) * (1, pitch)


def _pills(painter: QPainter, tree: Node) -> tuple[list[str], list[float], float]:
    """The nodes' texts and widths, and their height."""
    metrics = painter.fontMetrics()
    texts = [_SHORT.get(text, text)[:16] for text in (notations.label(node, _DIGITS) for node in tree.walk())]
    height = metrics.height() + 6
    return texts, [float(max(metrics.horizontalAdvance(text) + 12, height)) for text in texts], height


def _arranged(painter: QPainter, box: QRectF, tree: Node, *, lying: bool) -> tuple[float, Floats2]:
    """The scale, and the nodes' centres."""
    _, widths, height = _pills(painter, tree)
    if not lying:
        return _spread(tree, widths, height, box.width(), box.height())
    scale, places = _spread(tree, [height - 3] * len(widths), max(widths), box.height(), box.width())
    return scale, places[:, ::-1]


def should_lie(painter: QPainter, box: QRectF, *trees: Node) -> bool:
    """Bushy trees are easier to read with the root at the left. Those that are to be compared turn together."""
    upright, lying = (min(_arranged(painter, box, tree, lying=way)[0] for tree in trees) for way in (False, True))
    return min(lying, 1) > _WORTH_LYING * upright


def draw_tree(
    painter: QPainter, box: QRectF, tree: Node, lit: Collection[int] = (), *, lying: bool | None = None
) -> None:
    palette, nodes, (texts, widths, height) = theme.palette, list(tree.walk()), _pills(painter, tree)
    scale, places = _arranged(painter, box, tree, lying=should_lie(painter, box, tree) if lying is None else lying)
    centres = [QPointF(x, y) for x, y in places.tolist()]
    painter.save()
    painter.translate(box.center())
    painter.scale(scale, scale)
    for index, parent in list(enumerate(parents(tree)))[1:]:
        painter.setPen(pen(palette.orange, 2.5) if index in lit and parent in lit else pen(palette.wall, 1.2))
        painter.drawLine(centres[parent], centres[index])
    for index, (node, centre, width) in enumerate(zip(nodes, centres, widths, strict=True)):
        kind = palette.blue if node.children else palette.green if isinstance(node.symbol, str) else palette.pink
        ink, pill = palette.orange if index in lit else kind, QRectF(-width / 2, -height / 2, width, height)
        painter.setPen(pen(ink, 1.3))
        painter.setBrush(colour(blend(palette.field, ink, 0.5 if index in lit else 0.18)))
        painter.drawRoundedRect(pill.translated(centre), height / 2, height / 2)
        painter.setPen(colour(palette.text))
        painter.drawText(pill.translated(centre), CENTRED, texts[index])
    painter.restore()


def draw_notations(painter: QPainter, box: QRectF, trees: dict[str, Node]) -> None:
    """The first tree is the one written out."""
    tree, line, palette = next(iter(trees.values())), painter.fontMetrics().height(), theme.palette
    writers = {
        "Infix": notations.python,
        "Prefix": notations.prefix,
        "Postfix": notations.postfix,
        "S-expression": notations.s_expression,
    }
    bottom = box.bottom()
    for title, writer in reversed(writers.items()):
        text, wide = writer(tree, _DIGITS), box.width() - 100
        tall = line * (1 + (painter.fontMetrics().horizontalAdvance(text) > wide))
        bottom -= tall + 4
        write(painter, QRectF(box.left(), bottom, 96, line), title, palette.faint)
        painter.setPen(colour(palette.text))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(1.8 * wide))
        painter.drawText(QRectF(box.left() + 100, bottom, wide, tall), Qt.TextFlag.TextWordWrap, text)
    above = QRectF(box.left(), box.top(), box.width(), bottom - box.top() - 8)
    draw_side_by_side(painter, above, [(title, each, frozenset()) for title, each in trees.items()], len(trees))


def draw_side_by_side(
    painter: QPainter, box: QRectF, trees: list[tuple[str, Node, frozenset[int]]], shown: int
) -> None:
    width, line = (box.width() + 10) / len(trees), painter.fontMetrics().height() + 10
    cards = [QRectF(box.left() + place * width, box.top(), width - 10, box.height()) for place in range(len(trees))]
    for card in cards:
        painter.fillRect(card, colour(theme.palette.field))
    for card in cards[shown : shown + 1]:
        write(painter, card, "Press Next", theme.palette.faint, CENTRED)
    rooms = [card.adjusted(6, line, -6, -6) for card in cards]
    lying = should_lie(painter, rooms[0], *(tree for _, tree, _ in trees))
    for card, room, (title, tree, lit) in zip(cards, rooms, trees[:shown], strict=False):
        write(
            painter, QRectF(card.left(), card.top(), card.width(), line), title, theme.palette.text, CENTRED, bold=True
        )
        draw_tree(painter, room, tree, lit, lying=lying)
