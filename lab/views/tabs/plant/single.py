import math
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QLinearGradient, QPainter
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from lab.charts.curves import Plot, Series
from lab.core.colours import blend
from lab.engines.interventions import Adjust
from lab.engines.plant.library import Dna, dna_text, to_dna
from lab.engines.plant.painting import MAP_ZERO, MAPS
from lab.engines.plant.single import Mutate, PlantBox, PlantFrame, PlantViewport, Probe
from lab.engines.plant.world import COLUMNS, HORIZON
from lab.formats.dna import read_dna
from lab.views.stage.controller import Controller
from lab.views.stage.scene import SceneCanvas
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.plant.common import DNA_FILES, copy_dna, flat_toggle, hand_over, received, save_dna
from lab.views.tabs.plant.genes import DnaEditor
from lab.views.widgets.controls import Button, Choice, fill, label, menu_button, native_keys, toggle
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.drawing import CENTRED, LEFT, RIGHT, outline, write
from lab.views.widgets.preferences import remember_file
from lab.views.widgets.theme import colour, theme


class PlantCanvas(SceneCanvas[PlantBox, PlantFrame]):
    rate = 10
    plot = Plot(
        "cells",
        (Series("cells", "Living cells", "green", counts=True), Series("roots", "Roots", "orange", counts=True)),
        axes={"step": "cycle"},
        height=120,
    )

    def __init__(self, control: Controller[PlantBox]) -> None:
        super().__init__(control)
        changed = self.refresh
        self.overlay = Choice({"": "No overlay"} | {name: each[0] for name, each in MAPS.items()}, "Lay over the plant")
        self.overlay.currentIndexChanged.connect(self.refresh)
        self.maps = toggle("view-column-outline", "Maps", "Show all four beside the plant", changed, on=True)
        self.flat = flat_toggle(self)
        self.editor = DnaEditor()
        self.editor.edited.connect(self._set_dna)
        tip = "Change a few genes at random. Ctrl+Z takes it back."
        self.mutate = Button("dice-5-outline", tip, lambda: self.control.intervene(Mutate()), text="Mutate")
        self.to_nursery = Button("dna", "Add this plant to the nursery, picked", self._send, text="To the nursery")
        self.more = menu_button("dots-horizontal", "", "Load, save, copy or paste the DNA", self._fill_menu)

    def tools(self) -> list[QWidget | None]:
        return [None, self.overlay, self.maps, self.flat, self.fit_button()]

    def panel(self) -> QWidget:
        panel, row = QWidget(), fill(QHBoxLayout(), self.mutate, self.to_nursery, None, self.more)
        fill(QVBoxLayout(panel), label("DNA", "heading"), self.editor, row, gap=2)
        return panel

    def _fill_menu(self, menu: QMenu) -> None:
        for text, action in (
            ("Load DNA…", self._load),
            ("Save DNA…", lambda: save_dna(self, self.editor.dna) if self.frame else None),
            ("Copy DNA\tCtrl+C", self.copy),
            ("Paste DNA\tCtrl+V", lambda: self.paste(QApplication.clipboard().text())),
        ):
            menu.addAction(native_keys(text), self.action(action))

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "overlay": self.overlay,
            "maps": self.maps,
            "flat": self.flat,
            "cell": Attribute("watched", tuple[Index, Index] | None),
            **super().view_parts(),
        }

    def request(self) -> PlantViewport:
        shown = {"flat": self.flat.isChecked(), "overlay": self.overlay.currentData(), "maps": self.maps.isChecked()}
        return PlantViewport(**self.surface(), **shown, probe=self.watched)

    @property
    def may_crop(self) -> bool:
        """The maps take up the room by themselves."""
        return self.is_forked and not self.maps.isChecked()

    def aspect(self) -> float:
        return 1.0 if self.maps.isChecked() else super().aspect()

    def display(self, frame: PlantFrame) -> None:
        self.editor.display(frame.dna, senses_height=frame.settings.physics == "living")
        super().display(frame)

    def _set_dna(self, dna: Dna) -> None:
        self.control.intervene(Adjust(changes={"dna": dna_text(dna)}))

    def _send(self) -> None:
        if self.frame:
            hand_over(self, "nursery", self.frame.dna, self.frame.settings)

    def _load(self) -> None:
        if path := choose_file(self, "Load DNA", DNA_FILES):
            self.open(path)

    def open(self, path: Path) -> None:
        self.control.restart({"dna": dna_text(read_dna(path))})
        remember_file(path)

    def copy(self) -> None:
        if self.frame:
            copy_dna(self, self.frame.dna)

    def paste(self, text: str) -> None:
        if settings := received(text):
            self.control.begin(lambda setup: replace(setup, settings=settings))
        else:
            self.control.restart({"dna": dna_text(to_dna(text))})

    def clicked(self, position: QPointF) -> None:
        (x, y), cell = self.to_world(position), None
        for place in self.frame.places.values() if self.frame else ():
            if QRectF(*place).contains(x, y):
                size = place.width / COLUMNS
                cell = math.floor((y - place.top) / size), math.floor((x - place.left) / size)
        self.watch(cell)

    def draw(self, painter: QPainter, frame: PlantFrame) -> None:
        line, boxes = (
            self.fontMetrics().height(),
            {name: self.on_screen(*at) for name, at in frame.places.items()},
        )
        for name, box in boxes.items():
            if name:
                title = QRectF(box.left(), box.top() - line - 4, box.width(), line)
                write(painter, title, MAPS[name][0], theme.palette.text, CENTRED)
                self._draw_key(painter, name, QRectF(box.left(), box.bottom() + 4, box.width(), line))
            if frame.probe:
                size = box.width() / COLUMNS
                cell = QRectF(box.left() + frame.probe.column * size, box.top() + frame.probe.row * size, size, size)
                outline(painter, cell)
        beside = boxes.get("sun")
        corner = (
            QPointF(beside.left(), beside.bottom() + line + 14) if beside else boxes[""].topRight() + QPointF(12, 0)
        )
        if beside and any(box.top() > beside.bottom() for box in boxes.values()):
            corner = boxes[""].topLeft() + QPointF(4, 4)
        corner = QPointF(max(corner.x(), 4), max(corner.y(), 4))
        if frame.probe:
            self.draw_card(painter, self._explain(frame, frame.probe), corner)
        elif not self.is_forked:  # there it would cover the plant
            summary = self._summary(frame)
            # In a low window it would be pushed up over the maps.
            if not beside or beside.bottom() + (len(summary) + 1) * line < self.height():
                self.draw_card(painter, summary, corner)

    def _draw_key(self, painter: QPainter, name: str, box: QRectF) -> None:
        bar = box.adjusted(13, 0.3 * box.height(), -20, -0.3 * box.height())
        ramp = QLinearGradient(bar.topLeft(), bar.topRight())
        for step in range(9):
            ramp.setColorAt((step / 8) ** 2, colour(blend(MAP_ZERO, MAPS[name][2], step / 8)))
        painter.fillRect(bar, ramp)
        write(painter, box, "0", theme.palette.faint, LEFT)
        write(painter, box, "≥1", theme.palette.faint, RIGHT)

    def _summary(self, frame: PlantFrame) -> list[tuple[str, int]]:
        palette, found = theme.palette, frame.metrics
        size = f"{found['cells']:,.0f} cells, of which {found['roots']:,.0f} in the soil; {found['height']:.0f} high"
        title = (
            f"Cycle {frame.cycle} of {frame.settings.cycles}" if frame.cycle else "The seed: a leaf, a stem and a root"
        )
        lines = [(title, palette.text), (size, palette.text), (f"Greenness {found['score']:.4f}", palette.text)]
        return lines if self.fixed_density else [*lines, ("Click a cell to see what it senses.", palette.faint)]

    def _explain(self, frame: PlantFrame, probe: Probe) -> list[tuple[str, int]]:
        palette, values, (wood, stay, growth) = theme.palette, probe.values, probe.distances
        is_alive, is_soil = values["energy"] > 0, probe.row >= HORIZON
        kinds = (
            ("empty air", f"{values['leaf']:.0%} leaf" if values["leaf"] >= 0.01 else "wood"),
            ("empty soil", "a root"),
        )
        sensed = f"Water {values['water']:.2g}" if is_soil else f"Sunlight {values['sun']:.2g}"
        lines = [(f"Row {probe.row}, column {probe.column}: {kinds[is_soil][is_alive]}", palette.text)]
        lines += [
            (sensed + is_alive * f", energy {values['energy']:.2g}, nourishment {values['food']:.2g}", palette.text)
        ]
        if is_alive and not is_soil:
            fate = "hardens" if wood < stay else "does not harden"
            lines += [(f"{wood:.2f} from Wood and {stay:.2f} from Leaf, so it {fate}", palette.accent)]
        verdict = "near enough to be grown into" if 0 < growth <= 0.9 else "too far to be grown into (the limit is 0.9)"
        return [*lines, (f"{growth:.2f} from Grow: {verdict}", palette.accent)]
