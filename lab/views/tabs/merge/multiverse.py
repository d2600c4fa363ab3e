from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QShortcut
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMenu, QSizePolicy, QToolTip, QWidget

from lab.core.errors import LabError
from lab.engines.contract import Adjust
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, Pick, Pin, Revive, SetRule, Surprise
from lab.engines.merge.multiverse import Multiverse, MultiverseFrame
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.pool import Lineage, Panes
from lab.engines.merge.rules import Rule, read_rule, read_rule_file
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.dialogs import choose_file
from lab.views.preferences import remember_file
from lab.views.tabs.merge import panes as decor
from lab.views.tabs.merge.common import RULE_FILES, Display, closer_look, copy_rule, keep_rule, save_rule
from lab.views.tabs.merge.gallery import GalleryDialog
from lab.views.tabs.merge.tree import Relative, TreeDialog
from lab.views.theme import theme
from lab.views.widgets.canvas import ARROWS, Canvas, pen
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.plot import Chart, Line


@dataclass
class Mode:
    """The book's two-stage operations: copy `source` into each pane clicked, or cross it with a mother."""

    source: int
    crossing: bool
    mother: int | None = None


class MultiverseCanvas(Canvas[MultiverseFrame]):
    rate = 15
    chart = Chart("change", (Line("change", "Mean share of cells changing", "accent"),), height=0)

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode | None = None
        self.cursor_pane: int | None = None
        self.breed = Button(
            "dna",
            "Replace the other panes with children of your picks (Ctrl+B)",
            self._breed,
            text="Breed",
            role="primary",
        )
        QShortcut("Ctrl+B", self).activated.connect(self._breed)
        self.surprise = Button(
            "creation",
            "Fill the other panes with kinds of universe that you have not seen",
            lambda: self._breed(Surprise()),
            text="Surprise me",
        )
        self.back = Button("undo", "Undo a generation", lambda: self.undo_wanted.emit(("breed", "surprise", "mutate")))
        self.tree = Button(
            "family-tree", "Who was bred from whom. Any ancestor can be bred again.", self._ask_for_tree, text="Tree"
        )
        self.gallery = Button(
            "view-grid-outline", "Your own universes, and the starters", self._show_gallery, text="Gallery"
        )
        self.hands_off = Button(
            "robot-outline",
            "Let the computer evolve MergeLife rules by itself",
            lambda: self.sent.emit("rules", ""),
            text="Hands off",
        )
        self.hint = label(role="faint")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.looks = Display(self.viewport_changed)

    def tools(self) -> list[QWidget | None]:
        return [self.breed, self.surprise, self.back, self.hint, self.looks.palette, self.looks.calm]

    def panel(self) -> QWidget:
        panel = QWidget()
        fill(QHBoxLayout(panel), self.gallery, self.tree, self.hands_off, None, margins=(0, 3, 0, 0), gap=0)
        return panel

    def viewport(self) -> CellViewport:
        return CellViewport(**self.surface(), **self.looks.options())

    def _show_gallery(self) -> None:
        if self.frame:  # before that, the kernels that draw its pictures may not be compiled
            dialog = GalleryDialog(self, self.looks.palette.currentData())
            dialog.chosen.connect(lambda rule: self._give(rule, None))
            dialog.looked_at.connect(self._run_singular)
            dialog.open()

    def _ask_for_tree(self) -> None:
        def family(run: Run) -> tuple[Lineage, Panes]:
            engine = cast(Multiverse, run.engine)
            return deepcopy(engine.state.ancestors), engine.panes()

        self.asked.emit(family, self._show_tree)

    def _show_tree(self, family: tuple[Lineage, Panes]) -> None:
        dialog = TreeDialog(self, *family, self.looks.palette.currentData())
        dialog.revived.connect(self._revive)
        dialog.looked_at.connect(self._run_singular)
        dialog.open()

    def _revive(self, relatives: list[Relative], breed: bool) -> None:
        running = tuple(-1 - each.row for each in relatives if each.row < 0)
        self.intervened.emit(Revive(ancestors=tuple(each.row for each in relatives if each.row >= 0), panes=running))
        if breed:
            self._breed()

    def begin(self, setup: Setup) -> None:
        self.mode = self.cursor_pane = None

    def display(self, frame: MultiverseFrame) -> None:
        super().display(frame)
        self._update_hint()

    def _update_hint(self) -> None:
        if self.frame is None:
            return
        picks = int(self.frame.panes.picked.sum())
        if self.mode is None:
            advice = {0: "Click the universes you like, then breed.", 1: "Breed its mutants, or pick more to cross."}
            text = f"Generation {self.frame.generation}. {advice.get(picks, f'Breed to cross your {picks} picks.')}"
        elif not self.mode.crossing:
            text = f"Click panes to copy {self.mode.source + 1} into them. Esc ends this."
        elif self.mode.mother is None:
            text = f"{self.mode.source + 1} is the father. Click the mother. Esc ends this."
        else:
            text = "Click panes to fill them with children. Esc ends this."
        self.hint.setText(f"  {text}")

    def _set_mode(self, mode: Mode | None) -> None:
        self.mode = mode
        self._update_hint()
        self.update()

    def _breed(self, action: Breed | None = None) -> None:
        self._set_mode(None)
        self.intervened.emit(action or Breed())

    def tile(self, pane: int) -> QRectF:
        assert self.frame
        return QRectF(*(self.frame.tiles[pane] / self.density).tolist())

    def pane_at(self, position: QPointF | QPoint) -> int | None:
        if self.frame is None:
            return None
        caption = self.frame.caption_height / self.density
        return next(
            (
                pane
                for pane in range(len(self.frame.tiles))
                if self.tile(pane).adjusted(0, 0, 0, caption).contains(position)
            ),
            None,
        )

    def _rule(self, pane: int) -> Rule:
        assert self.frame
        return self.frame.panes.rule(pane)

    def _choose(self, pane: int) -> None:
        mode = self.mode
        if mode is None:
            self.intervened.emit(Pick(pane=pane))
        elif pane in (mode.source, mode.mother):
            return
        elif not mode.crossing:
            self.intervened.emit(SetRule(pane=pane, rule=self._rule(mode.source).text))
        elif mode.mother is None:
            self._set_mode(Mode(mode.source, True, pane))
        else:
            self.intervened.emit(Cross(pane=pane, father=mode.source, mother=mode.mother))

    def _run_singular(self, rule: Rule) -> None:
        self.spun_off.emit(closer_look(rule))

    def _give(self, rule: Rule, pane: int | None) -> None:
        self.noted.emit("The rule is in the pool, and picked." if pane is None else f"The rule is in pane {pane + 1}.")
        self.intervened.emit(SetRule(pane=pane, rule=rule.text))

    def open(self, path: Path) -> None:
        self._give(read_rule_file(path), None)
        remember_file(path)

    def _load(self, pane: int) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self._give(read_rule_file(path), pane)

    def copy(self) -> None:
        if self.cursor_pane is None:
            raise LabError("Point at a universe to copy its rule.")
        copy_rule(self, self._rule(self.cursor_pane))

    def paste(self, text: str) -> None:
        self._give(read_rule(text), self.cursor_pane)

    def menu(self, pane: int) -> QMenu:
        """The operations of the book's viewer, under its names."""
        assert self.frame
        # Taken now, in case auto kill replaces the universe while the menu is open.
        rule, act, auto_kill = self._rule(pane), self.intervened.emit, self.frame.auto_kill
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups: list[list[tuple[str, str, Callable[[], object]]]] = [
            [
                ("Run singular: look closer", "Run it large, with a gene editor", lambda: self._run_singular(rule)),
                ("Keep in the gallery…", "Under a name of your own", lambda: keep_rule(self, rule)),
                (
                    "Unpin" if self.frame.panes.pinned[pane] else "Pin",
                    "A pinned universe is never replaced",
                    lambda: act(Pin(pane=pane)),
                ),
                ("Big bang", "The same physics on a new random grid", lambda: act(BigBang(pane=pane))),
                ("Kill universe", "A new random physics", lambda: act(Kill(pane=pane))),
            ],
            [
                ("Mutate single", "Replace this with a mutant of it", lambda: act(Mutate(pane=pane))),
                ("Mutate across", "Fill all other panes with its mutants", lambda: act(Mutate(pane=pane, across=True))),
                ("Crossover", "Click a mother, then panes for the children", lambda: self._set_mode(Mode(pane, True))),
                ("Copy pane", "Click panes to give them this physics", lambda: self._set_mode(Mode(pane, False))),
                ("Deselect", "End crossover or copying, and unpick all", self._deselect),
            ],
            [
                ("Copy rule\tCtrl+C", "As text, in the book's format", lambda: copy_rule(self, rule)),
                (
                    "Paste rule\tCtrl+V",
                    "16 numbers in brackets, or a hex code",
                    lambda: self._give(read_rule(QApplication.clipboard().text()), pane),
                ),
                ("Save physics…", "To a file in the book's format", lambda: save_rule(self, rule)),
                ("Load physics…", "From a file in the book's format", lambda: self._load(pane)),
            ],
            [
                ("Stop\tEnter" if self.playing else "Start\tEnter", "All panes", self.play_toggled.emit),
                ("Single step\tSpace", "All panes", self.stepped.emit),
                ("Reset: kill every pane", "New random physics everywhere", lambda: act(Kill())),
                (
                    "Auto kill",
                    "Replace universes that stop changing",
                    lambda: act(Adjust(changes={"auto_kill": not auto_kill})),
                ),
            ],
        ]
        for group in groups:
            menu.addSeparator()
            for text, tip, action in group:
                entry = menu.addAction(text)
                entry.setToolTip(tip)
                entry.triggered.connect(lambda _=False, action=action: self.attempt(action))
        entry.setCheckable(True)
        entry.setChecked(auto_kill)
        return menu

    def _deselect(self) -> None:
        self._set_mode(None)
        if self.frame:
            for pane in self.frame.panes.picked.nonzero()[0].tolist():
                self.intervened.emit(Pick(pane=pane))

    def _point_at(self, pane: int | None) -> None:
        if pane != self.cursor_pane:
            self.cursor_pane = pane
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.pane_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def _button_at(self, position: QPointF | QPoint) -> str | None:
        if self.mode or (pane := self.pane_at(position)) is None:
            return None
        return next((name for name, box in decor.button_boxes(self.tile(pane)).items() if box.contains(position)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or (pane := self.pane_at(event.position())) is None:
            return
        match self._button_at(event.position()):
            case "pin-outline":
                self.intervened.emit(Pin(pane=pane))
            case "star-outline":
                self.attempt(lambda: keep_rule(self, self._rule(pane)))
            case "magnify":
                self._run_singular(self._rule(pane))
            case _:
                self._choose(pane)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        pane = self.pane_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and pane is not None and not self._button_at(event.position()):
            self._choose(pane)  # which undoes the first click's pick
            if not self.mode:
                self._run_singular(self._rule(pane))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if self.frame and (pane := self.pane_at(event.pos()) if by_mouse else self.cursor_pane or 0) is not None:
            self.menu(pane).popup(
                event.globalPos() if by_mouse else self.mapToGlobal(self.tile(pane).center().toPoint())
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.frame and event.key() in ARROWS:
            tops, (across, down) = self.frame.tiles[:, 1], ARROWS[event.key()]
            pane = 0 if self.cursor_pane is None else self.cursor_pane + across + down * int((tops == tops[0]).sum())
            self._point_at(pane if 0 <= pane < len(tops) else self.cursor_pane)
        elif event.key() == Qt.Key.Key_P and self.cursor_pane is not None:
            self._choose(self.cursor_pane)
        else:
            if event.key() == Qt.Key.Key_Escape:
                self._set_mode(None)
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.frame and (pane := self.pane_at(event.pos())) is not None:
            panes, button = self.frame.panes, self._button_at(event.pos())
            text = f"Universe {pane + 1}, {self._rule(pane).family.title}: {decor.lineage(panes, pane)}\n"
            text += f"{panes.age[pane]:,} steps old; {panes.change[pane]:.1%} of its cells are changing"
            QToolTip.showText(event.globalPos(), decor.BUTTONS[button] if button else text, self)
            return True
        return super().event(event)

    def draw(self, painter: QPainter, frame: MultiverseFrame) -> None:
        palette, panes, font = theme.palette, frame.panes, self.font()
        self.draw_image(painter, frame.image)
        if self.fixed_density:  # an exported picture is just the universes
            return
        font.setPixelSize(11)
        painter.setFont(font)
        for pane in range(len(frame.tiles) if frame.caption_height else 0):
            tile = self.tile(pane)
            decor.draw_caption(
                painter,
                QRectF(tile.left(), tile.bottom() + 3, tile.width(), frame.caption_height / self.density),
                panes,
                pane,
            )
        painter.setFont(self.font())
        for pane in panes.picked.nonzero()[0].tolist():
            decor.draw_badge(painter, self.tile(pane), "✓", palette.accent)
        if self.cursor_pane is not None and self.cursor_pane < len(frame.tiles):
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(pen(palette.text, 1.5))
            painter.drawRect(self.tile(self.cursor_pane).adjusted(-1, -1, 1, 1))
            for name, box in decor.button_boxes(self.tile(self.cursor_pane)).items() if not self.mode else ():
                decor.draw_button(painter, box, name, lit=False)
        for pane in panes.pinned.nonzero()[0].tolist():
            decor.draw_pin(painter, self.tile(pane))
        if self.mode and self.mode.source < len(frame.tiles):
            decor.draw_badge(
                painter, self.tile(self.mode.source), "father" if self.mode.crossing else "copying", palette.orange
            )
            if self.mode.mother is not None:
                decor.draw_badge(painter, self.tile(self.mode.mother), "mother", palette.orange)
