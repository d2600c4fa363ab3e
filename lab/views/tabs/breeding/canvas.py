"""Panes that are picked by clicking and then bred."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, ClassVar

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QShortcut
from PySide6.QtWidgets import QMenu, QSizePolicy

from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.breeding.breeder import Breeder, PanesFrame
from lab.engines.breeding.pedigree import Candidates, Pedigree
from lab.engines.interventions import Intervention
from lab.runs.setup import Setup
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller
from lab.views.tabs.breeding import panes as decor
from lab.views.tabs.breeding.tree import Kind, Relative, TreeDialog
from lab.views.widgets.controls import Button, label, native_keys
from lab.views.widgets.drawing import ARROWS, pen
from lab.views.widgets.theme import theme

# Groups of menu entries, each a text, a tip and an action.
Entries = list[list[tuple[str, str, Callable[[], object]]]]


class BreedingCanvas(Canvas[Breeder[Any, Any, Any], PanesFrame[Any]]):
    noun: ClassVar[str]
    # The engine's interventions that make a generation from the picks, and one from nothing.
    breeding: ClassVar[type[Intervention]]
    surprising: ClassVar[type[Intervention]]
    # The icons and tips of the buttons on the pane under the mouse, from the right.
    buttons: ClassVar[Mapping[str, str]] = decor.BUTTONS

    def __init__(self, control: Controller[Breeder[Any, Any, Any]]) -> None:
        super().__init__(control)
        self.cursor_pane: int | None = None
        # A click shows at once, although the run takes it only between two steps.
        self._foreseen: dict[int, bool] = {}
        self._clicks_waiting = 0
        tip = "Replace the other panes with children of your picks (Ctrl+B)"
        self.breed = Button("dna", tip, self.renew, text="Breed", role="primary")
        QShortcut("Ctrl+B", self).activated.connect(self.renew)
        tip = f"Fill the other panes with kinds of {self.noun} that you have not seen"
        self.surprise = Button("creation", tip, lambda: self.renew(self.surprising()), text="Surprise me")
        self.back = Button("undo", "Undo a generation", lambda: self.control.undo(("breed", "surprise", "mutate")))
        tip = "Who was bred from whom. Any ancestor can be bred again."
        self.tree = Button("family-tree", tip, self._ask_for_tree, text="Tree")
        self.hint = label(role="faint")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def kind(self) -> Kind:
        raise NotImplementedError

    def look_closer(self, specimen: Any) -> None:
        raise NotImplementedError

    def menu(self, pane: int) -> QMenu:
        raise NotImplementedError

    def figures(self, frame: PanesFrame[Any], pane: int) -> str:
        """For the right of a pane's caption."""
        raise NotImplementedError

    def describe(self, frame: PanesFrame[Any], pane: int) -> str:
        """A pane's tooltip."""
        raise NotImplementedError

    @property
    def is_picking(self) -> bool:
        """False while a click means something else."""
        return True

    def specimen(self, pane: int) -> Any:
        assert self.frame
        return self.kind().specimen(self.frame.panes, pane)

    def lineage(self, frame: PanesFrame[Any], pane: int) -> str:
        return decor.lineage(frame.panes, pane, self.kind().name(self.kind().specimen(frame.panes, pane)))

    def _ask_for_tree(self) -> None:
        self.control.ask(lambda breeder: (deepcopy(breeder.state.ancestors), breeder.panes()), self._show_tree)

    def _show_tree(self, family: tuple[Pedigree, Candidates]) -> None:
        dialog = TreeDialog(self, *family, self.kind())
        dialog.revived.connect(self._revive)
        dialog.looked_at.connect(lambda relative: self.look_closer(relative.specimen))
        dialog.open()

    def _revive(self, relatives: list[Relative], breed: bool) -> None:
        running = tuple(-1 - each.row for each in relatives if each.row < 0)
        self.control.intervene(Revive(ancestors=tuple(each.row for each in relatives if each.row >= 0), panes=running))
        if breed:
            self.renew()

    def begin(self, setup: Setup) -> None:
        self.cursor_pane = None

    def display(self, frame: PanesFrame[Any]) -> None:
        if not self._clicks_waiting:
            self._foreseen.clear()
        super().display(frame)
        self.hint.setText(f"  {self.advice(frame)}")

    def advice(self, frame: PanesFrame[Any]) -> str:
        picks = int(frame.panes.picked.sum())
        advice = {0: f"Click the {self.noun}s you like, then breed.", 1: "Breed more like it, or pick others too."}
        return f"Generation {frame.generation}. {advice.get(picks, f'Breed more like your {picks} picks.')}"

    def renew(self, action: Intervention | None = None) -> None:
        self.control.intervene(action or self.breeding())

    def tile(self, pane: int) -> QRectF:
        assert self.frame
        return QRectF(*(self.frame.tiles[pane] / self.density).tolist())

    def pane_at(self, position: QPointF | QPoint) -> int | None:
        if self.frame is None:
            return None
        caption, panes = self.frame.caption_height / self.density, range(len(self.frame.tiles))
        return next((pane for pane in panes if self.tile(pane).adjusted(0, 0, 0, caption).contains(position)), None)

    def choose(self, pane: int) -> None:
        self._foreseen[pane] = pane not in self.ticked()
        self._clicks_waiting += 1
        self.redraw()
        self.control.intervene(Pick(pane=pane))
        self.control.ask(lambda _: None, self._click_taken)

    def _click_taken(self, _: None) -> None:
        self._clicks_waiting -= 1
        self.refresh()

    def ticked(self) -> list[int]:
        """The panes that are drawn as picked."""
        picked = self.frame.panes.picked.tolist() if self.frame else []
        return [pane for pane, is_picked in enumerate(picked) if self._foreseen.get(pane, is_picked)]

    def press_button(self, name: str, pane: int) -> None:
        if name == "magnify":
            self.look_closer(self.specimen(pane))
        else:
            self.control.intervene(Pin(pane=pane))

    def pin_entry(self, pane: int) -> tuple[str, str, Callable[[], object]]:
        text = "Unpin" if self.frame and self.frame.panes.pinned[pane] else "Pin"
        return text, f"A pinned {self.noun} is never replaced", lambda: self.control.intervene(Pin(pane=pane))

    def menu_of(self, groups: Entries) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for group in groups:
            menu.addSeparator()
            for text, tip, action in group:
                entry = menu.addAction(native_keys(text))
                entry.setToolTip(tip)
                entry.triggered.connect(self.action(action))
        return menu

    def _move_cursor(self, pane: int | None) -> None:
        if pane != self.cursor_pane:
            self.cursor_pane = pane
            self.redraw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move_cursor(self.pane_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._move_cursor(None)

    def button_boxes(self, pane: int) -> dict[str, QRectF]:
        return decor.button_boxes(self.tile(pane), list(self.buttons)) if self.is_picking else {}

    def _button_at(self, position: QPointF | QPoint) -> str | None:
        if (pane := self.pane_at(position)) is None:
            return None
        return next((name for name, box in self.button_boxes(pane).items() if box.contains(position)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or (pane := self.pane_at(event.position())) is None:
            return
        if name := self._button_at(event.position()):
            self.press_button(name, pane)
        else:
            self.choose(pane)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        pane = self.pane_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and pane is not None and not self._button_at(event.position()):
            self.choose(pane)  # which undoes the first click's pick
            if self.is_picking:
                self.look_closer(self.specimen(pane))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if self.frame and (pane := self.pane_at(event.pos()) if by_mouse else self.cursor_pane or 0) is not None:
            self.menu(pane).popup(
                event.globalPos() if by_mouse else self.mapToGlobal(self.mapFromScene(self.tile(pane).center()))
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.frame and event.key() in ARROWS:
            tops, (across, down) = self.frame.tiles[:, 1], ARROWS[event.key()]
            pane = 0 if self.cursor_pane is None else self.cursor_pane + across + down * int((tops == tops[0]).sum())
            self._move_cursor(pane if 0 <= pane < len(tops) else self.cursor_pane)
        elif event.key() == Qt.Key.Key_P and self.cursor_pane is not None:
            self.choose(self.cursor_pane)
        else:
            event.ignore()

    def tip_at(self, position: QPoint) -> str:
        if self.frame is None or (pane := self.pane_at(position)) is None:
            return ""
        button = self._button_at(position)
        return self.buttons[button] if button else self.describe(self.frame, pane)

    def draw(self, painter: QPainter, frame: PanesFrame[Any]) -> None:
        palette, panes, font = theme.palette, frame.panes, self.font()
        if self.fixed_density:  # an exported picture is just the panes
            return
        font.setPixelSize(11)
        painter.setFont(font)
        for pane in range(len(frame.tiles) if frame.caption_height else 0):
            tile = self.tile(pane)
            box = QRectF(tile.left(), tile.bottom() + 3, tile.width(), frame.caption_height / self.density)
            decor.draw_caption(painter, box, panes, pane, self.lineage(frame, pane), self.figures(frame, pane))
        painter.setFont(self.font())
        for pane in self.ticked():
            decor.draw_badge(painter, self.tile(pane), "✓", palette.accent)
        if self.cursor_pane is not None and self.cursor_pane < len(frame.tiles):
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(pen(palette.text, 1.5))
            painter.drawRect(self.tile(self.cursor_pane).adjusted(-1, -1, 1, 1))
            for name, box in self.button_boxes(self.cursor_pane).items():
                decor.draw_button(painter, box, name, lit=False)
        for pane in panes.pinned.nonzero()[0].tolist():
            decor.draw_pin(painter, self.tile(pane))
