"""Working on Life: the tools, the selection, stamps and the clipboard."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from lab.core.counts import short_count
from lab.core.errors import LabError
from lab.core.threads import finish
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust, Intervention
from lab.engines.life.actions import (
    LONGEST_STROKE,
    WIDEST_PEN,
    Advance,
    Clear,
    Draw,
    Fill,
    Move,
    Transform,
    UseTable,
    drops_history,
    loose_cells,
)
from lab.engines.life.engine import Life, LifeFrame
from lab.engines.life.library import classics
from lab.engines.life.settings import OWN_RULE, LifeSettings
from lab.engines.life.shelves import keep_pattern, own_patterns
from lab.engines.life.soups import Haul, check_searchable
from lab.engines.life.sources import as_input, packed
from lab.engines.life.world import EVERYWHERE, advanced
from lab.formats.life.cells import Box, Tiling, Turn
from lab.formats.life.comments import credits_in
from lab.formats.life.pattern import Pattern
from lab.formats.life.reading import has_rle_header, parse_pattern, read_pattern
from lab.formats.life.rle import format_rle
from lab.formats.life.rule_files import rule_name_in
from lab.formats.life.rule_folders import find_table
from lab.formats.life.rules import Rule, TableRule, looks_like_rule, read_rule, unbounded
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, ViewPart
from lab.views.tabs.life.bar import EditBar
from lab.views.tabs.life.explanations import explanation_of
from lab.views.tabs.life.library import CLASSICS, LibraryDialog
from lab.views.tabs.life.palette import StateChoice
from lab.views.tabs.life.panel import LifePanel
from lab.views.tabs.life.search import SearchDialog
from lab.views.tabs.life.stamps import HeldStamp
from lab.views.tabs.life.view import CLOSE_ZOOM, LifeView
from lab.views.widgets.controls import ToolSet
from lab.views.widgets.dialogs import accepted
from lab.views.widgets.drawing import ARROWS, as_picture, pen
from lab.views.widgets.theme import colour, theme

_TOOLS = {
    "pan": ("cursor-default-outline", "Pan", "Drag to move the view (P). The right button does so with any tool."),
    "draw": ("pencil-outline", "Draw", "Click or drag to make cells live (D)"),
    "erase": ("eraser", "Erase", "Drag over cells to remove them (E)"),
    "select": ("selection-drag", "Select", "Drag out a box; then drag it, turn it, fill it or copy it (S)"),
}
_ERASER_POINTS = 14
_LEFT, _SHIFT, _CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class LifeCanvas(LifeView):
    # The window's soup search goes on until it is stopped.
    idle_settings = ("soups",)

    def __init__(self, control: Controller[Life]) -> None:
        super().__init__(control)
        self.selection: Box | None = None
        self.stamp: HeldStamp | None = None
        self._tool = "pan"
        self._ink = 1
        # While the left button is down: where the drag began or the pen last was, and whether it carries the selection.
        self._anchor: tuple[int, int] | None = None
        self._carrying = False
        self._tools = ToolSet(self, _TOOLS, self._change_tool)
        self.tool_buttons = self._tools.buttons
        self.bar = EditBar(self, lambda name: self.control.attempt(lambda: self._act(name)))
        self.controls = LifePanel(self)
        self.states = StateChoice()
        self.states.activated.connect(lambda: self.tool_buttons["draw"].setChecked(True))
        # What the library and the soup search go on from when they are next opened.
        self._folders: list[Path] = []
        self._shelf = CLASSICS
        self._hauls: dict[tuple[str, int], Haul] = {}
        self.controls.keeping.connect(self.action(lambda: self._keep(None)))
        self.controls.search.clicked.connect(self.action(self._show_search))
        self.controls.library.clicked.connect(self._show_library)
        self.controls.new.clicked.connect(self._start_empty)
        self.controls.identify.clicked.connect(lambda: self.controls.start_identifying(self.selection))

    def tools(self) -> list[QWidget | None]:
        return [*self.tool_buttons.values(), self.states, None, self.ages, self.follow, self.fit_button()]

    def panel(self) -> QWidget:
        return self.controls

    def explains(self) -> bool:
        return super().explains() and self._tool in ("pan", "draw") and not self.stamp

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self._select(None)
        self.controls.forget()

    def display(self, frame: LifeFrame) -> None:
        super().display(frame)
        self.states.show_states(frame.rule)
        self.controls.display(frame)
        self.explanation = explanation_of(frame.rule)

    def view_parts(self) -> dict[str, ViewPart]:
        return {**super().view_parts(), "selection": Attribute("selection", Box | None)}

    def show_view(self, view: dict[str, Any]) -> None:
        super().show_view(view)
        box = self.selection
        self._select(box if box and min(box.width, box.height) > 0 and EVERYWHERE.holds(box) else None)

    def _start(self, source: Input | None, **changes: Any) -> None:
        changes = {"rule": OWN_RULE, "stride": 0, **changes}
        self.control.begin(lambda setup: replace(setup, source=source, settings=setup.settings.changed(changes)))

    def _start_empty(self) -> None:
        if self.frame:
            self.control.set_playing(False)
            self._start(as_input("drawing", Pattern(Tiling.empty(), unbounded(self.frame.rule))))
            self.tool_buttons["draw"].setChecked(True)

    def _show_library(self) -> None:
        def open_pattern(source: str | Path) -> None:
            if isinstance(source, Path):
                self.open(source)
            else:
                self._start(None, pattern=source)

        def stamp(source: str | Path) -> None:
            if isinstance(source, Path):
                self._hold(read_pattern(source), [source.parent])
            else:
                self._hold(classics()[source].pattern())

        def close() -> None:
            self._shelf = dialog.shelf.currentData()
            self.setFocus()

        dialog = LibraryDialog(self, self._folders, self._shelf)
        dialog.opened.connect(open_pattern)
        dialog.stamped.connect(lambda source: self.control.attempt(lambda: stamp(source)))
        dialog.finished.connect(close)
        dialog.open()

    def _show_search(self) -> None:
        def replay(size: int, seed: int) -> None:
            settings = LifeSettings(soup=size, rule=str(rule))
            self.control.begin(lambda setup: replace(setup, source=None, settings=settings, seed=seed))

        if self.frame:
            check_searchable(LifeSettings(soup=1), rule := unbounded(self.frame.rule))
            self.control.set_playing(False)
            dialog = SearchDialog(self, rule, self._hauls)
            dialog.replayed.connect(replay)
            dialog.finished.connect(lambda: self.setFocus())
            dialog.open()

    def _change_tool(self) -> None:
        self._tool = self._tools.name
        self.stamp = None
        self._select(self.selection if self._tool in ("select", "pan") else None)
        self.setCursor(Qt.CursorShape.ArrowCursor if self._tool == "pan" else Qt.CursorShape.CrossCursor)

    def _select(self, box: Box | None) -> None:
        self.selection = box
        if self.stamp:
            self.bar.offer("Click to stamp" + (f" (+{self.stamp.age})" if self.stamp.age else ""), for_stamp=True)
        elif box:
            self.bar.offer(f"{short_count(box.width)} x {short_count(box.height)}", for_stamp=False)
        else:
            self.bar.hide()
        self.refresh()

    def copy(self) -> None:
        box = self.selection

        def take(text: str) -> None:
            QApplication.clipboard().setText(text)
            self.control.note(f"Copied the {'selection' if box else 'pattern'} as RLE.")

        def as_rle(life: Life) -> str:
            return format_rle(life.world.tiling(box), life.world.rule, box, comments="" if box else life.comments)

        self.control.ask(as_rle, take)

    def paste(self, text: str) -> None:
        """A rule, or the text of a rule's file, takes effect. A pattern becomes the stamp, unless it brings another
        rule to an empty plane."""
        if looks_like_rule(text):
            self._edit(Adjust(changes={"rule": str(read_rule(text))}))
            return
        if (name := rule_name_in(text)) and not has_rle_header(text):
            self._edit(UseTable(changes={"rule": name}, table=f"{name}\n{text}"))
            return
        try:
            pattern = parse_pattern(text)
        except LabError as error:
            raise LabError(f"The clipboard's text cannot be pasted: {error}") from None
        if not self.frame or (self._is_foreign(pattern.rule) and not self.frame.population):
            self._start(as_input("pasted", pattern))
        else:
            self._hold(pattern)

    def _is_foreign(self, rule: Rule | None) -> bool:
        if not (rule and self.frame):
            return False
        if isinstance(rule, TableRule) and rule.table:
            return unbounded(rule) != unbounded(self.frame.rule)
        return str(rule) not in (str(self.frame.rule), self.frame.rule.spelling)

    def _hold(self, pattern: Pattern, nearby: Iterable[Path] = ()) -> None:
        """As the stamp. A table for it may lie `nearby`."""
        if not (cells := loose_cells(pattern)).population():
            raise LabError("That pattern has no live cells.")
        present = self.frame.rule if self.frame else read_rule("Life")
        rule = present if pattern.rule is None or pattern.rule.grid.bounded else unbounded(present)
        if pattern.rule and self._is_foreign(pattern.rule):
            rule = pattern.rule
            if isinstance(rule, TableRule) and not rule.table and (table := find_table(rule.spelling, nearby)):
                rule = rule.holding(table)
            kept = ", so only its live cells are stamped" if drops_history(rule, present) else ""
            self.control.note(
                f"This pattern is made for {rule}, and here the rule is {present}{kept}. It can also run by itself."
            )
        self.stamp = HeldStamp(cells, rule, pattern.comments)
        self._select(None)

    def _act(self, name: str) -> None:
        """One of the bar's actions."""
        box, stamp = self.selection, self.stamp
        if name == "done":
            self.stamp = None
            box = None
        elif stamp and name == "alone":
            self.stamp = None
            self._start(as_input("pasted", Pattern(stamp.cells.centred(), stamp.rule, stamp.comments)))
        elif stamp and name in get_args(Turn):
            self.stamp = stamp.turned(cast(Turn, name))
        elif stamp and name == "advance" and self.frame:
            self.stamp = stamp.advanced(self.frame.rule, 1 + self.frame.rule.strobes, self.frame.phase)
        elif box and name == "advance" and self.frame:
            self._advance_selection(box, 1 + self.frame.rule.strobes)
        elif box and name == "keep":
            self._keep(box)
        elif box and name in get_args(Turn):
            self._edit(Transform(**box._asdict(), turn=cast(Turn, name)))
            box = box.turned(cast(Turn, name))
        elif box and name == "fill":
            self._edit(Fill(**box._asdict()))
        if box and name in ("copy", "cut"):
            self.copy()
        if box and name in ("cut", "clear"):
            self._edit(Clear(**box._asdict()))
        self._select(box)

    def _advance_selection(self, box: Box, generations: int) -> None:
        """The selection follows its cells. Until it has, a further press would take them from where they were."""

        def later(life: Life) -> Box:
            world = life.world
            return finish(advanced(world.tiling(box), world.rule, generations, world.phase)).box()

        def go_on(moved: Box) -> None:
            if self.selection == box:
                self._edit(Advance(**box._asdict(), generations=generations))
                self._select(moved if moved.width else None)

        self.control.ask(later, go_on)

    def _keep(self, box: Box | None) -> None:
        """Add the selection, or else everything, to the library."""

        def keep(life: Life) -> str:
            if not (cells := life.world.tiling(box)).population():
                raise LabError("There are no cells to add to the library.")
            rule = unbounded(life.world.rule) if box else life.world.rule
            keep_pattern(title, cells, rule, "" if box else life.comments, with_table=bool(len(packed(rule))))
            return f"Added {title} to the library, under Your patterns."

        suggestion = credits_in(self.frame.comments).title if self.frame and not box else ""
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Add to library")
        dialog.setLabelText("Its name in the library")
        dialog.setTextValue(suggestion)
        if accepted(dialog):
            title = dialog.textValue().strip()[:100] or "Pattern"
            self._shelf = str(own_patterns())
            self.control.ask(keep, self.control.note)

    def _move_selection(self, run: int, rise: int) -> None:
        if (box := self.selection) and (run or rise):
            self._edit(Move(**box._asdict(), run=run, rise=rise))
            self._select(box._replace(left=box.left + run, top=box.top + rise))

    def _pen(self) -> int:
        return min(max(round(_ERASER_POINTS / self.zoom), 1), WIDEST_PEN) if self._tool == "erase" else 1

    def _stamp_corner(self, stamp: HeldStamp, position: QPointF) -> tuple[int, int]:
        x, y = self.cell(position)
        return x - stamp.box.width // 2, y - stamp.box.height // 2

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != _LEFT or not self.frame or (self._tool == "pan" and not self.stamp):
            super().mousePressEvent(event)
            return
        self.follow.setChecked(False)
        x, y = self.cell(event.position())
        if self.stamp:
            self._edit(self.stamp.placed(self.frame.rule, *self._stamp_corner(self.stamp, event.position())))
        elif self._tool == "select":
            self._anchor = (x, y)
            self._carrying = bool(self.selection and self.selection.holds(Box(x, y, 1, 1)))
            self._select(self.selection if self._carrying else None)
        elif self.zoom * WIDEST_PEN < 1:
            self.control.note("Zoom in to draw or erase. From this far out, select cells and clear them.")
        else:
            # As with a pencil in Golly, a stroke that starts on a cell of its own state rubs out.
            probe = self.frame.probe
            is_on_cell = probe is not None and (probe.x, probe.y, probe.state) == (x, y, self.states.state)
            self._anchor = (x, y)
            self._ink = self.states.state if self._tool == "draw" and not is_on_cell else 0
            self._edit(Draw(x=x, y=y, state=self._ink, pen=self._pen()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._anchor and not self._carrying:
            (from_x, from_y), (x, y) = self._anchor, self.cell(event.position())
            run, rise = x - from_x, y - from_y
            if self._tool == "select":
                self._select(Box(min(x, from_x), min(y, from_y), abs(run) + 1, abs(rise) + 1))
            elif 0 < max(abs(run), abs(rise)) <= LONGEST_STROKE:
                self._edit(Draw(x=from_x, y=from_y, run=run, rise=rise, state=self._ink, pen=self._pen()))
                self._anchor = x, y
        if self.stamp or self._tool != "pan":
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._anchor and self._carrying:
            x, y = self.cell(event.position())
            self._move_selection(x - self._anchor[0], y - self._anchor[1])
        self._anchor = None
        self._carrying = False
        super().mouseReleaseEvent(event)

    def _pick_state(self) -> None:
        def take(state: int) -> None:
            if 0 < state <= self.states.count():
                self.states.setCurrentIndex(state - 1)
                self.tool_buttons["draw"].setChecked(True)

        if self.mouse is not None:
            x, y = self.cell(self.mouse)
            self.control.ask(lambda life: life.world.state_at(x, y), take)

    def _select_all(self) -> None:
        if self.frame and self.frame.population and EVERYWHERE.holds(self.frame.box):
            self.tool_buttons["select"].setChecked(True)
            self._select(self.frame.box)

    def _change_stride(self, change: int) -> None:
        if self.frame and 0 <= (stride := self.frame.stride + change) <= 64:
            self._edit(Adjust(changes={"stride": stride}))

    def _edit(self, intervention: Intervention) -> None:
        self.controls.forget()
        self.control.intervene(intervention)

    def escape(self) -> None:
        if not self.playing:
            self.control.set_playing(False)  # which ends a journey to a far generation
        self._act("done")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, has_shift = Qt.Key, bool(event.modifiers() & _SHIFT)
        actions = {key.Key_R: "anticlockwise" if has_shift else "clockwise", key.Key_X: "left-right"}
        actions |= {key.Key_Y: "top-bottom", key.Key_N: "fill", key.Key_Delete: "clear", key.Key_Backspace: "clear"}
        actions |= {key.Key_A: "advance", key.Key_K: "keep"}
        commands: dict[int, Any] = {code: lambda name=name: self._act(name) for code, name in actions.items()}
        commands |= {ord(name[0].upper()): button.click for name, button in self.tool_buttons.items()}
        commands |= {key.Key_L: self._show_library, key.Key_I: self.controls.identify.click}
        commands |= {key.Key_G: self.controls.ask_generation, key.Key_C: self._pick_state}
        commands |= {key.Key_Comma: lambda: self._change_stride(-1), key.Key_Period: lambda: self._change_stride(1)}
        if has_shift and self.selection:
            commands |= {code: lambda way=way: self._move_selection(*way) for code, way in ARROWS.items()}
        if event.modifiers() & _CTRL:
            commands = {key.Key_A: self._select_all, key.Key_X: lambda: self._act("cut")}
        if event.key() in commands:
            self.control.attempt(commands[event.key()])
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event:
            self.bar.place()

    def _outline(self, painter: QPainter, rectangle: QRectF, ink: int) -> None:
        painter.setPen(pen(ink, 1.5))
        painter.setBrush(colour(ink, 0.13))
        painter.drawRect(rectangle)

    def draw(self, painter: QPainter, frame: LifeFrame) -> None:
        super().draw(painter, frame)
        palette, mouse = theme.palette, self.mouse
        if box := self.selection:
            self._outline(painter, source := self.on_screen(*box), palette.violet)
            if self._carrying and self._anchor and mouse is not None:
                (x, y), scale = self.cell(mouse), frame.camera.scale / self.density
                target = source.translated(QPointF(x - self._anchor[0], y - self._anchor[1]) * scale)
                painter.setOpacity(0.75)
                pixels = QRectF(source.topLeft() * self.density, source.size() * self.density)
                painter.drawImage(target, as_picture(frame.image), pixels)
                painter.setOpacity(1)
                self._outline(painter, target, palette.violet)
        if mouse is None:
            return
        if stamp := self.stamp:
            x, y = self._stamp_corner(stamp, mouse)
            self._outline(painter, self.on_screen(*stamp.box._replace(left=x, top=y)), palette.pink)
            for run in stamp.ghost:
                painter.fillRect(
                    self.on_screen(*run._replace(left=run.left + x, top=run.top + y)), colour(palette.pink)
                )
        elif self._tool == "erase" or (self._tool == "draw" and self.zoom >= CLOSE_ZOOM):
            (x, y), side = self.cell(mouse), self._pen()
            self._outline(painter, self.on_screen(*Box(x - side // 2, y - side // 2, side, side)), palette.text)
