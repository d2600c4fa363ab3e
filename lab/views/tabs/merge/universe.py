import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from lab.charts.curves import Plot, Series
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import Paint
from lab.engines.merge.rules import Rule, read_rule, read_rule_file
from lab.engines.merge.sub_rules import KEY_NAMES
from lab.engines.merge.universe import Firing, Probe, Universe, UniverseFrame, UniverseViewport
from lab.views.stage.canvas import AnyCanvas
from lab.views.stage.controller import Controller
from lab.views.stage.scene import Place, SceneCanvas, stroke
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.merge.common import RULE_FILES, Display, copy_rule, keep_rule, save_rule
from lab.views.tabs.merge.genes import GeneEditor
from lab.views.widgets.controls import Button, Choice, fill, menu_button, toggle
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.drawing import outline
from lab.views.widgets.theme import theme

# On the screen, so zooming in makes the brush finer.
_BRUSH = 9.0


class UniverseCanvas(SceneCanvas[Universe, UniverseFrame]):
    rate = 30
    crops = True
    plot = Plot("change", (Series("change", "Share of cells changing", "accent"),), height=0)

    def __init__(self, control: Controller[Universe]) -> None:
        super().__init__(control)
        self.looks = Display(self.refresh)
        self.probe = toggle(
            "crosshairs", "Probe", "Click a cell to see which gene acts on it; drag to pan", self._change_tool, on=True
        )
        self.painting = toggle("brush", "Paint", "Drag to paint into the grid", self._change_tool)
        group = QButtonGroup(self)
        group.addButton(self.probe)
        group.addButton(self.painting)
        self.ink = Choice({"": "noise"} | {str(key): name for key, name in enumerate(KEY_NAMES)}, "What to paint with")
        self.ink.activated.connect(lambda: self.painting.setChecked(True))
        self.editor = GeneEditor()
        self.editor.edited.connect(self._set_rule)
        self.to_pool = Button(
            "tray-arrow-down", "Add this rule to the multiverse, picked", self._send, text="To the pool", role="primary"
        )
        self.keep = Button(
            "star-outline", "Name it, and keep it in your gallery", lambda: self._with_rule(keep_rule), text="Keep"
        )
        self.full_screen = Button(
            "fullscreen", "Only the universe, on the whole screen. Esc comes back.", self.control.fill_screen
        )

    def tools(self) -> list[QWidget | None]:
        looks = self.looks.palette, self.looks.calm
        return [self.probe, self.painting, self.ink, None, *looks, self.fit_button(), self.full_screen]

    def panel(self) -> QWidget:
        panel = QWidget()
        more = menu_button("dots-horizontal", "", "Load, save or copy the rule", self._fill_menu)
        row = fill(QHBoxLayout(), self.to_pool, self.keep, None, more)
        fill(QVBoxLayout(panel), self.editor, row, margins=(0, 8, 0, 0))
        return panel

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Load physics…", self.action(self._load))
        menu.addAction("Save physics…", lambda: self._with_rule(save_rule))
        menu.addAction("Copy rule\tCtrl+C", self.copy)

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            **self.looks.view_parts(),
            "cell": Attribute("watched", tuple[Index, Index] | None),
            **super().view_parts(),
        }

    def request(self) -> UniverseViewport:
        return UniverseViewport(**self.surface(), **self.looks.options(), probe=self.watched)

    def display(self, frame: UniverseFrame) -> None:
        self.editor.display(
            frame.rule, self.looks.palette.currentData(), frame.probe.next.brightness if frame.probe else None
        )
        super().display(frame)

    def _with_rule(self, action: Callable[[AnyCanvas, Rule], None]) -> None:
        if rule := self.editor.rule:
            self.control.attempt(lambda: action(self, rule))

    def _send(self) -> None:
        self._with_rule(lambda _, rule: self.control.send("multiverse", rule.text))

    def _load(self) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self._set_rule(read_rule_file(path))

    def _set_rule(self, rule: Rule) -> None:
        self.control.intervene(Adjust(changes={"rule": rule.text}))

    def copy(self) -> None:
        self._with_rule(copy_rule)

    def paste(self, text: str) -> None:
        self._set_rule(read_rule(text))

    def _change_tool(self) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.painting.isChecked() else Qt.CursorShape.ArrowCursor)

    def clicked(self, position: QPointF) -> None:
        x, y = self.to_world(position)
        self.watch((math.floor(y), math.floor(x)))

    def has_brush(self) -> bool:
        return self.painting.isChecked()

    def brush(self, start: Place, end: Place) -> bool:
        key = int(self.ink.currentData()) if self.ink.currentData() else None
        radius = min(max(0.71, self.in_world(_BRUSH)), 1000)
        self.control.intervene(Paint(**stroke(start, end), radius=radius, key=key))
        return True

    def draw(self, painter: QPainter, frame: UniverseFrame) -> None:
        if frame.probe:
            self._draw_probe(painter, frame, frame.probe)

    def _draw_probe(self, painter: QPainter, frame: UniverseFrame, probe: Probe) -> None:
        palette, sub_rules = theme.palette, frame.rule.sub_rules
        outline(painter, self.on_screen(probe.column, probe.row, 1, 1))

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
