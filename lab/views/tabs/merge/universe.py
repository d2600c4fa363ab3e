import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from lab.engines.contract import Adjust
from lab.engines.merge.actions import Paint
from lab.engines.merge.family import KEY_NAMES
from lab.engines.merge.rules import Rule, read_rule, read_rule_file
from lab.engines.merge.universe import Firing, Probe, UniverseFrame, UniverseViewport
from lab.views.dialogs import choose_file
from lab.views.tabs.merge.common import RULE_FILES, Display, copy_rule, keep_rule, save_rule
from lab.views.tabs.merge.genes import GeneEditor
from lab.views.theme import theme
from lab.views.widgets.canvas import Canvas, SceneCanvas, pen
from lab.views.widgets.controls import Button, Choice, fill, toggle
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, Index, ViewPart

# On the screen, so zooming in makes the brush finer.
_BRUSH = 9.0


class UniverseCanvas(SceneCanvas[UniverseFrame]):
    rate = 30
    chart = Chart("change", (Line("change", "Share of cells changing", "accent"),), height=0)

    def __init__(self) -> None:
        super().__init__()
        self._probed: tuple[int, int] | None = None
        self._stroke_end: tuple[float, float] | None = None
        self.looks = Display(self.viewport_changed)
        self.probe = toggle(
            "crosshairs", "Probe", "Click a cell to see which gene acts on it; drag to pan", self._change_tool, on=True
        )
        self.brush = toggle("brush", "Paint", "Drag to paint into the grid", self._change_tool)
        group = QButtonGroup(self)
        group.addButton(self.probe)
        group.addButton(self.brush)
        self.ink = Choice({"": "noise"} | {str(key): name for key, name in enumerate(KEY_NAMES)}, "What to paint with")
        self.ink.activated.connect(lambda: self.brush.setChecked(True))
        self.editor = GeneEditor()
        self.editor.edited.connect(self._set_rule)
        self.to_pool = Button(
            "tray-arrow-down", "Add this rule to the multiverse, picked", self._send, text="To the pool", role="primary"
        )
        self.keep = Button(
            "star-outline", "Name it, and keep it in your gallery", lambda: self._with_rule(keep_rule), text="Keep"
        )
        self.full_screen = Button(
            "fullscreen", "Only the universe, on the whole screen. Esc comes back.", self.screen_wanted.emit
        )

    def tools(self) -> list[QWidget | None]:
        return [
            self.probe,
            self.brush,
            self.ink,
            None,
            self.looks.palette,
            self.looks.calm,
            self.fit_button(),
            self.full_screen,
        ]

    def panel(self) -> QWidget:
        panel, more = QWidget(), Button("dots-horizontal", "Load, save or copy the rule")
        menu = QMenu(more)
        menu.addAction("Load physics…").triggered.connect(lambda: self.attempt(self._load))
        menu.addAction("Save physics…").triggered.connect(lambda: self._with_rule(save_rule))
        menu.addAction("Copy rule\tCtrl+C").triggered.connect(self.copy)
        more.setMenu(menu)
        more.setPopupMode(Button.ToolButtonPopupMode.InstantPopup)
        fill(
            QVBoxLayout(panel),
            self.editor,
            fill(QHBoxLayout(), self.to_pool, self.keep, None, more),
            margins=(0, 8, 0, 0),
        )
        return panel

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            **self.looks.view_parts(),
            "cell": Attribute("_probed", tuple[Index, Index] | None),
            **super().view_parts(),
        }

    def viewport(self) -> UniverseViewport:
        return UniverseViewport(**self.surface(), **self.looks.options(), probe=self._probed)

    def display(self, frame: UniverseFrame) -> None:
        self.editor.display(
            frame.rule, self.looks.palette.currentData(), frame.probe.next.brightness if frame.probe else None
        )
        super().display(frame)

    def _with_rule(self, action: Callable[[Canvas[Any], Rule], None]) -> None:
        if rule := self.editor.rule:
            self.attempt(lambda: action(self, rule))

    def _send(self) -> None:
        self._with_rule(lambda _, rule: self.sent.emit("multiverse", rule.text))

    def _load(self) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self._set_rule(read_rule_file(path))

    def _set_rule(self, rule: Rule) -> None:
        self.intervened.emit(Adjust(changes={"rule": rule.text}))

    def copy(self) -> None:
        self._with_rule(copy_rule)

    def paste(self, text: str) -> None:
        self._set_rule(read_rule(text))

    def _change_tool(self) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.brush.isChecked() else Qt.CursorShape.ArrowCursor)

    def _watch(self, cell: tuple[int, int] | None) -> None:
        self._probed = cell
        self.viewport_changed.emit()

    def clicked(self, position: QPointF) -> None:
        x, y = self.to_world(position)
        self._watch((math.floor(y), math.floor(x)))

    def _paints(self, event: QMouseEvent) -> bool:
        if not (self.brush.isChecked() and event.buttons() == Qt.MouseButton.LeftButton and self.frame):
            return False
        (x, y), key = self.to_world(event.position()), self.ink.currentData()
        (from_x, from_y), self._stroke_end = self._stroke_end or (x, y), (x, y)
        radius = min(max(0.71, _BRUSH * self.density / self.camera().scale), 1000)
        self.intervened.emit(
            Paint(x=from_x, y=from_y, run=x - from_x, rise=y - from_y, radius=radius, key=int(key) if key else None)
        )
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._stroke_end = None
        if not self._paints(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._paints(event):
            super().mouseMoveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._watch(None)
        super().keyPressEvent(event)

    def draw(self, painter: QPainter, frame: UniverseFrame) -> None:
        self.draw_image(painter, frame.image)
        if frame.probe:
            self._draw_probe(painter, frame, frame.probe)

    def _draw_probe(self, painter: QPainter, frame: UniverseFrame, probe: Probe) -> None:
        palette, scale, sub_rules = (
            theme.palette,
            frame.camera.scale / self.density,
            frame.rule.family.sub_rules(frame.rule.genes),
        )
        box = QRectF((probe.column - frame.camera.left) * scale, (probe.row - frame.camera.top) * scale, scale, scale)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for ink, width in ((0x000000, 4), (0xFFFFFF, 2)):
            painter.setPen(pen(ink, width))
            painter.drawRect(box.adjusted(-3, -3, 3, 3))

        def words(when: str, firing: Firing) -> str:
            around = f"{when}: neighbours {firing.brightness:.0%} bright"
            if firing.sub_rule is None:
                return f"{around}, above every limit, so no change"
            acting = sub_rules[firing.sub_rule]
            return f"{around}, so gene {firing.sub_rule + 1}, {acting.rate:.0%} towards {KEY_NAMES[acting.key]}"

        lines = [
            (f"Row {probe.row + 1}, column {probe.column + 1}: RGB {', '.join(map(str, probe.colour))}", palette.text)
        ]
        lines += [(words("Last step", probe.last), palette.text)] if probe.last else []
        self.draw_card(painter, [*lines, (words("Next step", probe.next), palette.accent)])
