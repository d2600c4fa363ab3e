"""The family tree: who was bred from whom, and which genes came from which parent."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from lab.core.arrays import Image
from lab.engines.breeding.pedigree import Candidates, Pedigree
from lab.views.tabs.breeding.portraits import Portraits
from lab.views.widgets.controls import Button, fill, label, native_keys, toggle
from lab.views.widgets.dialogs import Popup
from lab.views.widgets.drawing import pen
from lab.views.widgets.theme import colour, theme

_SIDE, _STRIP, _ACROSS, _BETWEEN = 64, 9, 70, 68
_SOURCES = {"blue": "from the first parent", "orange": "from the second", "faint": "from both", "pink": "mutated"}


class Kind(NamedTuple):
    """What is bred. A `specimen` is made from a row of a table, and may have a `name`. `shape` is height over width.

    `genes` gives a specimen's genes, where those are not its whole row.
    """

    noun: str
    specimen: Callable[[Any, int], Any]
    name: Callable[[Any], str]
    portrait: Callable[[Any], Image]
    shape: float = 1.0
    genes: Callable[[Any], tuple[float, ...]] | None = None


@dataclass(frozen=True)
class Relative:
    """`row` is among the ancestors; a pane that has none yet gets a negative one.

    One that `is_found` in an atlas only takes after its parent.
    """

    row: int
    specimen: Any
    genes: tuple[float, ...]
    parents: tuple[int, ...]
    born: int
    is_running: bool
    is_found: bool = False


def relatives(ancestors: Pedigree, panes: Candidates, kind: Kind, *, everyone: bool) -> dict[int, Relative]:
    """The panes and all that were bred from or, with `everyone`, also those passed over."""

    def relative(row: int, table: Pedigree, index: int) -> Relative:
        parents = tuple(parent for parent in table.parents[index].tolist() if parent >= 0)
        specimen = kind.specimen(table, index)
        genes = kind.genes(specimen) if kind.genes else tuple(table.genes[index].tolist())
        is_found = bool(parents) and bool(table.parents[index, 0] < 0)
        return Relative(
            row, specimen, genes, parents, int(table.born[index]), row < 0 or row in panes.ancestor, is_found
        )

    wanted = {*ancestors.parents.ravel().tolist(), *panes.parents.ravel().tolist(), *panes.ancestor.tolist()}
    found = {row: relative(row, ancestors, row) for row in range(len(ancestors.genes)) if everyone or row in wanted}
    return found | {-1 - pane: relative(-1 - pane, panes, pane) for pane in (panes.ancestor < 0).nonzero()[0].tolist()}


def gene_sources(child: Relative, parents: list[Relative]) -> list[str]:
    """For each gene, the name of a colour in `_SOURCES`."""
    names = {(True,): "blue", (True, False): "blue", (False, True): "orange", (True, True): "faint"}
    return [
        names.get(tuple(parent.genes[at] == gene for parent in parents), "pink") for at, gene in enumerate(child.genes)
    ]


class Node(QGraphicsItem):
    """One that `is_repeat` stands in a later row than its own, as the parent of the next."""

    def __init__(self, relative: Relative, parents: list[Relative], kind: Kind, *, is_repeat: bool) -> None:
        super().__init__()
        self.relative = relative
        self.is_repeat = is_repeat
        self._picture = QPixmap()
        self.height = _SIDE * kind.shape
        self.sources = gene_sources(relative, parents) if parents and not (relative.is_found or is_repeat) else []
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsSelectable)
        counts = [f"{self.sources.count(ink)} {words}" for ink, words in _SOURCES.items() if ink in self.sources]
        origin = "Genes: " + ", ".join(counts) if parents else kind.name(relative.specimen) or "No parents here"
        if relative.is_found:
            origin = "From the atlas: it looks like the pick at the top of its line, but has none of its genes"
        if is_repeat:
            origin = f"From generation {relative.born}, shown again because it has children in the next row"
        self.setToolTip(origin + "." + ("\nIt is running now." if relative.is_running else ""))

    def illustrate(self, picture: QPixmap) -> None:
        self._picture = picture
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(-4, -4, _SIDE + 8, self.height + _STRIP + 10)

    def paint(self, painter: QPainter, option: Any, widget: QWidget | None = None) -> None:
        box, width = QRectF(0, 0, _SIDE, self.height), _SIDE / len(self.relative.genes)
        painter.fillRect(box, colour(theme.palette.line))
        painter.drawPixmap(box, self._picture, QRectF(self._picture.rect()))
        for gene, ink in enumerate(self.sources):
            painter.fillRect(
                QRectF(gene * width, self.height + 2, width - 1 if width > 2 else width, _STRIP),
                colour(getattr(theme.palette, ink)),
            )
        if self.is_repeat:
            tag = QRectF(0, self.height - 16, _SIDE, 16)
            painter.fillRect(tag, colour(theme.palette.field))
            painter.setPen(colour(theme.palette.text))
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, f"Gen. {self.relative.born}")
        if self.isSelected():
            painter.setPen(pen(theme.palette.accent, 4))
            painter.drawRect(box.adjusted(-1, -1, 1, _STRIP + 3 if self.sources else 1))


class TreeDialog(Popup):
    # The selected relatives, and whether to breed them at once.
    revived = Signal(object, bool)
    looked_at = Signal(Relative)

    def __init__(self, parent: QWidget, ancestors: Pedigree, panes: Candidates, kind: Kind) -> None:
        super().__init__(parent, "Family tree", 2000, 1200)
        self._ancestors = ancestors
        self._panes = panes
        self._portraits = Portraits(self, kind.portrait)
        self._kind = kind
        self.nodes: dict[int, Node] = {}
        # With the repeats.
        self._shown: list[Node] = []
        self._scene = QGraphicsScene(self)
        self._scene.selectionChanged.connect(self._selection_changed)
        self.view = QGraphicsView(self._scene)
        self.view.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.view.setBackgroundBrush(colour(theme.palette.field))
        self.breed = Button(
            "dna",
            "Breed from the selected. Ctrl+click selects several.",
            lambda: self._revive(True),
            text="Breed again",
            role="primary",
        )
        self.bring_back = Button(
            "tray-arrow-down", "Run the selected in the pool, picked", lambda: self._revive(False), text="Bring back"
        )
        self.look = Button("magnify", "Run it large", self._look_closer, text="Look closer")
        self.everyone = toggle("eye-outline", "Passed over too", "Also show those that you did not pick", self._fill)
        self.details = label(role="faint")
        marks = (
            f'<span style="color:{colour(getattr(theme.palette, ink)).name()}">■</span> {words}'
            for ink, words in _SOURCES.items()
        )
        legend = QLabel("The genes under each picture are &nbsp;" + " &nbsp;".join(marks), wordWrap=True)
        if any(first < 0 <= second for table in (ancestors, panes) for first, second in table.parents.tolist()):
            legend.setText(f"{legend.text()}. &nbsp;A dashed line leads to one that was found in the atlas.")
        row = fill(QHBoxLayout(), self.breed, self.bring_back, self.look, self.details, None, self.everyone)
        fill(QVBoxLayout(self), self.view, legend, row, margins=(12, 12, 12, 12), gap=8)
        self._fill()

    def _fill(self) -> None:
        self._portraits.cancel()
        self.nodes.clear()
        self._shown.clear()
        self._scene.clear()
        family = relatives(self._ancestors, self._panes, self._kind, everyone=self.everyone.isChecked())
        height = _SIDE * self._kind.shape
        generations: defaultdict[int, list[Relative]] = defaultdict(list)
        for relative in family.values():
            generations[relative.born].append(relative)
        levels = sorted(generations.items())
        above: dict[int, Node] = {}
        row_above = {}
        for level, (born, members) in enumerate(levels):
            # Near their parents, so that few lines cross.
            members.sort(
                key=lambda each: sum(above[row].x() for row in each.parents if row in above) / max(len(each.parents), 1)
            )
            # A line that passed a row would seem to come from whatever it passed behind.
            next_parents = {row for _, young in levels[level + 1 : level + 2] for each in young for row in each.parents}
            members += [family[row] for row in sorted(next_parents) if family[row].born < born]
            row_above[born] = above
            above = self._add_row(members, born, family, level * (height + _BETWEEN))
        self.nodes = {node.relative.row: node for node in self._shown if not node.is_repeat}
        for node in reversed(self._shown):
            self._portraits.request(node.relative.specimen, node.illustrate)
        for node in self.nodes.values():
            for row, ink in zip(node.relative.parents, (theme.palette.blue, theme.palette.orange), strict=False):
                # A cross made by hand can be of its parents' own generation.
                self._join(row_above[node.relative.born].get(row, self.nodes[row]), node, ink)
        self._scene.setSceneRect(self._scene.itemsBoundingRect().adjusted(-10, -10, 10, 10))
        # Shrunk a little if a whole generation then fits across.
        scale = min(max((self.width() - 50) / self._scene.sceneRect().width(), 0.7), 1.0)
        self.view.setTransform(QTransform.fromScale(scale, scale))
        self.view.centerOn(0, self._scene.sceneRect().bottom())
        self._selection_changed()

    def _add_row(self, members: list[Relative], born: int, family: dict[int, Relative], top: float) -> dict[int, Node]:
        left = -len(members) * _ACROSS / 2
        title = self._scene.addSimpleText(f"Gen. {born}")
        title.setBrush(colour(theme.palette.faint))
        title.setPos(left - title.boundingRect().width() - 10, top + _SIDE * self._kind.shape / 2 - 8)
        nodes = {}
        for place, relative in enumerate(members):
            parents = [family[row] for row in relative.parents]
            node = nodes[relative.row] = Node(relative, parents, self._kind, is_repeat=relative.born < born)
            node.setPos(left + place * _ACROSS, top)
            self._scene.addItem(node)
        self._shown += nodes.values()
        return nodes

    def _join(self, parent: Node, child: Node, ink: int) -> None:
        start = parent.pos() + QPointF(_SIDE / 2, parent.height + (_STRIP + 3 if parent.sources else 0))
        end = child.pos() + QPointF(_SIDE / 2, 0)
        path = QPainterPath(start)
        path.cubicTo(start + QPointF(0, 30), end - QPointF(0, 30), end)
        line = pen(theme.palette.faint if child.relative.is_found else ink, 1.3, 0.7)
        if child.relative.is_found:
            line.setStyle(Qt.PenStyle.DashLine)
        self._scene.addPath(path, line).setZValue(-1)

    def _selected(self) -> list[Relative]:
        return list({node.relative.row: node.relative for node in self._shown if node.isSelected()}.values())

    def _selection_changed(self) -> None:
        count = len(self._selected())
        described = [node.toolTip().replace("\n", " ") for node in self._shown if node.isSelected()]
        hint = native_keys(f"Click a {self._kind.noun}. Ctrl+click selects several.")
        self.details.setText(described[0] if count == 1 else hint)
        for button, applies in ((self.breed, count), (self.bring_back, count), (self.look, count == 1)):
            button.setEnabled(bool(applies))

    def _revive(self, breed: bool) -> None:
        self.revived.emit(self._selected(), breed)
        self.accept()

    def _look_closer(self) -> None:
        relative = self._selected()[0]
        self.accept()
        self.looked_at.emit(relative)

    def done(self, result: int) -> None:
        self._portraits.cancel()
        self.nodes.clear()
        self._shown.clear()
        super().done(result)
