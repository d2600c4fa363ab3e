from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QShortcut
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QToolTip, QWidget

from lab.core.errors import LabError
from lab.engines.contract import Adjust
from lab.engines.merge.breeding import name_of, rule_text
from lab.engines.merge.multiverse import BigBang, Breed, Cross, Kill, MultiverseFrame, Mutate, Origin, Pick, SetRule
from lab.engines.merge.universe import UniverseViewport
from lab.formats.physics import format_physics, read_physics
from lab.runs.setup import Setup
from lab.views.dialogs import choose_file
from lab.views.preferences import remember_file
from lab.views.tabs.universe import RULE_FILES, calm_toggle, copy_rule, save_rule
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import ARROWS, Canvas, pen
from lab.views.widgets.controls import Button, label
from lab.views.widgets.plot import Chart, Line

# The book's Run Singular window: 1024 x 768 at two pixels a cell.
_SINGULAR = {"size": 512, "rows": 384}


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
        self.hint = label(role="faint")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.calm = calm_toggle(self.viewport_changed.emit)

    def tools(self) -> list[QWidget | None]:
        return [self.breed, self.hint, self.calm]

    def viewport(self) -> UniverseViewport:
        return UniverseViewport(**self.surface(), calm=self.calm.isChecked())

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

    def _breed(self) -> None:
        self._set_mode(None)
        self.intervened.emit(Breed())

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

    def _rule(self, pane: int) -> str:
        assert self.frame
        return format_physics(self.frame.panes.physics[pane])

    def _choose(self, pane: int) -> None:
        mode = self.mode
        if mode is None:
            self.intervened.emit(Pick(pane=pane))
        elif pane in (mode.source, mode.mother):
            return
        elif not mode.crossing:
            self.intervened.emit(SetRule(pane=pane, rule=self._rule(mode.source)))
        elif mode.mother is None:
            self._set_mode(Mode(mode.source, True, pane))
        else:
            self.intervened.emit(Cross(pane=pane, father=mode.source, mother=mode.mother))

    def _run_singular(self, rule: str) -> None:
        self.spun_off.emit(Setup.checked("universe", settings={"rule": rule, **_SINGULAR}))

    def _free_pane(self) -> int:
        """Where a rule goes when no pane was pointed at: never over one that the user chose."""
        if self.frame is None:
            return 0
        panes = self.frame.panes
        kept = panes.kept()
        if kept.all():
            raise LabError("Every pane holds a universe that you picked or loaded. Right-click the one to replace.")
        return int(kept.argmin())

    def _give(self, rule: object, pane: int | None) -> None:
        text = rule_text(rule)
        pane = self._free_pane() if pane is None else pane
        self.noted.emit(f"The rule is running in pane {pane + 1}.")
        self.intervened.emit(SetRule(pane=pane, rule=text))

    def open(self, path: Path) -> None:
        self._give(read_physics(path), None)
        remember_file(path)

    def _load(self, pane: int) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self._give(read_physics(path), pane)

    def copy(self) -> None:
        if self.cursor_pane is None:
            raise LabError("Point at a universe to copy its rule.")
        copy_rule(self, self._rule(self.cursor_pane))

    def paste(self, text: str) -> None:
        self._give(text, self.cursor_pane)

    def menu(self, pane: int) -> QMenu:
        """The operations of the book's viewer, under its names."""
        assert self.frame
        # Taken now, in case auto kill replaces the universe while the menu is open.
        rule, act, auto_kill = self._rule(pane), self.intervened.emit, self.frame.auto_kill
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups: list[list[tuple[str, str, Callable[[], object]]]] = [
            [
                ("Run singular", "Run this physics large, in its own window", lambda: self._run_singular(rule)),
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
                    "16 numbers in brackets",
                    lambda: self._give(QApplication.clipboard().text(), pane),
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

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (pane := self.pane_at(event.position())) is not None:
            self._choose(pane)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)  # which undoes the first click's pick
        if (
            event.button() == Qt.MouseButton.LeftButton
            and not self.mode
            and (pane := self.pane_at(event.position())) is not None
        ):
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
            panes = self.frame.panes
            text = f"Universe {pane + 1}: {self._lineage(self.frame, pane)}\n"
            text += f"{panes.age[pane]:,} steps old; {panes.change[pane]:.1%} of its cells are changing"
            QToolTip.showText(event.globalPos(), text, self, self.tile(pane).toRect())
            return True
        return super().event(event)

    @staticmethod
    def _lineage(frame: MultiverseFrame, pane: int) -> str:
        father, mother = frame.panes.parents[pane] + 1
        if frame.panes.origin[pane] == Origin.GIVEN:
            return name_of(frame.panes.physics[pane]) or "given"
        return {
            Origin.RANDOM: "random",
            Origin.MUTANT: "mutant" if father == pane + 1 else f"mutant of {father}",
            Origin.CHILD: f"child of {father}+{mother}",
            Origin.PARENT: "parent",
        }[frame.panes.origin[pane]]

    def draw(self, painter: QPainter, frame: MultiverseFrame) -> None:
        palette = theme.palette
        self.draw_image(painter, frame.image)
        if frame.caption_height:
            self._draw_captions(painter, frame)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.cursor_pane is not None and self.cursor_pane < len(frame.tiles):
            painter.setPen(pen(palette.text, 1.5))
            painter.drawRect(self.tile(self.cursor_pane).adjusted(-1, -1, 1, 1))
        for pane in frame.panes.picked.nonzero()[0].tolist():
            self._draw_badge(painter, pane, "✓", palette.accent)
        if self.mode and self.mode.source < len(frame.tiles):
            self._draw_badge(painter, self.mode.source, "father" if self.mode.crossing else "copying", palette.orange)
            if self.mode.mother is not None:
                self._draw_badge(painter, self.mode.mother, "mother", palette.orange)

    def _draw_captions(self, painter: QPainter, frame: MultiverseFrame) -> None:
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        metrics, palette = painter.fontMetrics(), theme.palette
        for pane in range(len(frame.tiles)):
            tile = self.tile(pane)
            box = QRectF(tile.left(), tile.bottom() + 3, tile.width(), frame.caption_height / self.density)
            change = frame.panes.change[pane]
            figures = f"{'<1%' if 0 < change < 0.01 else f'{change:.0%}'} · {frame.panes.age[pane]}"
            name = f"{pane + 1} {self._lineage(frame, pane)}"
            if metrics.horizontalAdvance(f"{name} 00% · 000") > box.width():
                name = name.replace("mutant of", "from").replace("child of", "from")
            if metrics.horizontalAdvance(f"{name} {figures}") > box.width():
                name = f"{pane + 1}"
            painter.setPen(colour(palette.accent if frame.panes.origin[pane] == Origin.PARENT else palette.text))
            painter.drawText(box, Qt.AlignmentFlag.AlignLeft, name)
            painter.setPen(colour(palette.faint))
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, figures)
        painter.setFont(self.font())

    def _draw_badge(self, painter: QPainter, pane: int, text: str, ink: int) -> None:
        tile, field = self.tile(pane), theme.palette.field
        painter.setBrush(Qt.BrushStyle.NoBrush)
        # A plain line inside the coloured one keeps the frame visible on a universe of any colour.
        painter.setPen(pen(field, 3))
        painter.drawRect(tile.adjusted(3, 3, -3, -3))
        painter.setPen(pen(ink, 5))
        painter.drawRect(tile)
        badge = QRectF(tile.left() + 9, tile.top() + 9, max(24, self.fontMetrics().horizontalAdvance(text) + 14), 24)
        painter.setPen(pen(field, 2))
        painter.setBrush(colour(ink))
        painter.drawRoundedRect(badge, 12, 12)
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
