"""Panes that are steered by wishes as well as picks, with a gallery and an atlas to draw on."""

from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from lab.engines.breeding.actions import Pick, Revive
from lab.engines.breeding.atlas import Axis
from lab.engines.breeding.breeder import Breeder, PanesFrame
from lab.engines.breeding.steered import SteeredBreed
from lab.engines.interventions import Intervention
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.tabs.breeding import panes as decor
from lab.views.tabs.breeding.atlas import AtlasDialog, Territory
from lab.views.tabs.breeding.canvas import BreedingCanvas, Entries
from lab.views.tabs.breeding.gallery import Collection, GalleryDialog, keep_specimen
from lab.views.widgets.controls import Button, fill, label, toggle
from lab.views.widgets.theme import colour, theme

_STAR = "star-outline"
_MORE = "thumb-up-outline"
_NOT = "thumb-down-outline"
_MORE_TIP = "More like this: breed close relatives of it alone (M)"
_NOT_TIP = "Not like this: keep the next generations away from it (N)"


class SteeredCanvas(BreedingCanvas):
    axes: ClassVar[tuple[Axis, ...]]
    breeding: ClassVar[type[SteeredBreed]]
    # A name given twice keeps its first place.
    buttons = {"pin-outline": "", _STAR: "Keep it in your gallery"} | decor.BUTTONS | {_NOT: _NOT_TIP, _MORE: _MORE_TIP}

    def __init__(self, control: Controller[Breeder[Any, Any, Any]]) -> None:
        super().__init__(control)
        # Specimens and not panes, so that a mark never passes to whatever takes its pane.
        self._shunned: set[Any] = set()
        self._spent: tuple[str, ...] = ()
        self.gallery = Button("view-grid-outline", "Your own, and the starters", self._show_gallery, text="Gallery")
        tip = f"A map of thousands of living {self.noun}s"
        self.atlas = Button("map-outline", tip, self._show_atlas, text="Atlas")
        self.nudges: dict[str, Button] = {}
        for axis in self.axes:
            for word, opposite in ((axis.less, axis.more), (axis.more, axis.less)):
                tip = f"The next Breed looks for children that go this way from your picks: {word}"
                self.nudges[word] = toggle("", word.capitalize(), tip, partial(self._nudged, word, opposite))

    def collection(self) -> Collection:
        raise NotImplementedError

    def territories(self) -> list[Territory]:
        """The atlases on offer. The first is shown first."""
        raise NotImplementedError

    def add(self, specimen: Any) -> None:
        """To a free pane, picked."""
        raise NotImplementedError

    def side_panel(self, *more: QWidget) -> QWidget:
        grid = QGridLayout()
        grid.setSpacing(3)
        for place, button in enumerate(self.nudges.values()):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.setProperty("role", "chip")
            grid.addWidget(button, *divmod(place, 2))
        panel = QWidget()
        places = fill(QHBoxLayout(), self.gallery, self.atlas, self.tree, None, gap=0)
        others = [fill(QHBoxLayout(), *more, None, gap=0)] if more else []
        column = fill(QVBoxLayout(panel), places, *others, label("Make the next ones", "heading"), margins=(0, 3, 0, 0))
        column.addLayout(grid)
        return panel

    def _nudged(self, word: str, opposite: str) -> None:
        if self.nudges[word].isChecked():
            self.nudges[opposite].setChecked(False)
        if self.frame:
            self.display(self.frame)

    def _wanted(self) -> tuple[str, ...]:
        return tuple(word for word, button in self.nudges.items() if button.isChecked())

    def _shunned_panes(self) -> list[int]:
        if not (self.frame and self._shunned):
            return []
        unpicked = (~self.frame.panes.picked).nonzero()[0].tolist()
        return [pane for pane in unpicked if self.specimen(pane) in self._shunned]

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self._shunned.clear()

    def advice(self, frame: PanesFrame[Any]) -> str:
        if (wanted := self._wanted()) and frame.panes.picked.any():
            return f"Generation {frame.generation}. Breed for children like your picks, but {' and '.join(wanted)}."
        return super().advice(frame)

    def display(self, frame: PanesFrame[Any]) -> None:
        # A nudge is for one generation, but a Breed that was refused does not use it up.
        has_bred = self.frame is not None and frame.generation > self.frame.generation
        super().display(frame)
        if has_bred:
            spent, self._spent = self._spent, ()
            for word in spent:
                self.nudges[word].setChecked(False)

    def renew(self, action: Intervention | None = None) -> None:
        super().renew(action or self._wishes(close=False))

    def _wishes(self, *, close: bool) -> SteeredBreed:
        self._spent = self._wanted()
        return self.breeding(nudges=self._spent, unlike=tuple(self._shunned_panes()), close=close)

    def more_like(self, pane: int) -> None:
        self._shunned.discard(self.specimen(pane))
        self.control.intervene(Revive(ancestors=(), panes=(pane,)))
        self.renew(self._wishes(close=True))

    def not_like(self, pane: int) -> None:
        assert self.frame
        self._shunned ^= {self.specimen(pane)}
        if self.frame.panes.picked[pane]:
            self.control.intervene(Pick(pane=pane))
        self.redraw()

    def choose(self, pane: int) -> None:
        self._shunned.discard(self.specimen(pane))
        super().choose(pane)

    def keep(self, specimen: Any) -> None:
        keep_specimen(self, self.collection(), specimen)

    def press_button(self, name: str, pane: int) -> None:
        if name == _STAR:
            self.control.attempt(lambda: self.keep(self.specimen(pane)))
        elif name == _MORE:
            self.more_like(pane)
        elif name == _NOT:
            self.not_like(pane)
        else:
            super().press_button(name, pane)

    def wish_entries(self, pane: int) -> Entries:
        return [
            [
                ("More like this\tM", _MORE_TIP, lambda: self.more_like(pane)),
                ("Not like this\tN", _NOT_TIP, lambda: self.not_like(pane)),
            ]
        ]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_plain = self.frame and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if is_plain and self.cursor_pane is not None and event.key() in (Qt.Key.Key_M, Qt.Key.Key_N):
            self.press_button(_MORE if event.key() == Qt.Key.Key_M else _NOT, self.cursor_pane)
        else:
            super().keyPressEvent(event)

    def offer(self, dialog: Any) -> None:
        """Open a dialog whose specimens can be `chosen` or `looked_at`."""
        dialog.chosen.connect(self.add)
        dialog.looked_at.connect(self.look_closer)
        dialog.open()

    def _show_gallery(self) -> None:
        if self.frame:  # before that, the kernels that draw its pictures may not be compiled
            self.offer(GalleryDialog(self, self.collection(), self.kind()))

    def _show_atlas(self) -> None:
        if self.frame:
            self.offer(AtlasDialog(self, self.territories(), self.axes, self.kind()))

    def draw(self, painter: QPainter, frame: PanesFrame[Any]) -> None:
        for pane in [] if self.fixed_density else self._shunned_panes():
            painter.fillRect(self.tile(pane), colour(theme.palette.window, 0.65))
            decor.draw_badge(painter, self.tile(pane), "✕", theme.palette.red)
        super().draw(painter, frame)
