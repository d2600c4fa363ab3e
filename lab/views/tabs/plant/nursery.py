from functools import partial
from typing import Any

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from lab.charts.curves import Plot, Series
from lab.core.errors import LabError
from lab.engines.breeding.breeder import Breeder, PanesFrame
from lab.engines.plant.gallery import planted
from lab.engines.plant.library import Dna, dna_text, name_of, to_dna
from lab.engines.plant.nursery import Breed, SetDna, Surprise
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.engines.plant.settings import NurserySettings, PlantSettings
from lab.engines.plant.trials import AXES
from lab.engines.plant.world import PHYSICS
from lab.formats.dna import read_dna
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import ViewPart
from lab.views.tabs.breeding.atlas import Territory
from lab.views.tabs.breeding.gallery import Collection
from lab.views.tabs.breeding.steered import SteeredCanvas
from lab.views.tabs.breeding.tree import Kind
from lab.views.tabs.plant.common import DNA_FILES, copy_dna, flat_toggle, hand_over, plants, received, save_dna
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.theme import theme


class NurseryCanvas(SteeredCanvas):
    """A specimen is a plant's settings, which hold its box as well as its DNA."""

    noun = "plant"
    breeding = Breed
    surprising = Surprise
    axes = AXES
    rate = 40
    plot = Plot("cells", (Series("cells", "Mean number of cells", "green"),), height=0)

    def __init__(self, control: Controller[Breeder[Any, Any, Any]]) -> None:
        super().__init__(control)
        self.flat = flat_toggle(self)
        self._handed = ""

    def tools(self) -> list[QWidget | None]:
        return [self.breed, self.surprise, self.back, self.hint, self.flat]

    def panel(self) -> QWidget:
        return self.side_panel()

    def view_parts(self) -> dict[str, ViewPart]:
        return {"flat": self.flat}

    def request(self) -> BoxViewport:
        return BoxViewport(**self.surface(), flat=self.flat.isChecked())

    def kind(self) -> Kind:
        assert self.frame
        box = self.frame.settings
        drawn = partial(portrait, width=96, flat=self.flat.isChecked(), dark=theme.palette.dark)
        return Kind(
            self.noun,
            lambda table, row: planted(tuple(table.genes[row].tolist()), box),
            lambda plant: name_of(to_dna(plant.dna)),
            lambda plant: drawn(to_dna(plant.dna), plant.world, plant.cycles),
            shape=2.0,
        )

    def collection(self) -> Collection:
        return plants()

    def territories(self) -> list[Territory]:
        assert self.frame
        box = self.frame.settings
        return [Territory(f"plants-{box.physics}", PHYSICS[box.physics], lambda _, text: planted(to_dna(text), box))]

    def add(self, specimen: PlantSettings) -> None:
        assert self.frame
        if specimen.box == self.frame.settings.box:
            self._give(to_dna(specimen.dna), None)
        else:
            self.control.restart({**specimen.box, "plants": ""}, SetDna(dna=specimen.dna))

    def look_closer(self, specimen: PlantSettings) -> None:
        hand_over(self, "plant", to_dna(specimen.dna), specimen)

    def figures(self, frame: PanesFrame[NurserySettings], pane: int) -> str:
        return f"{frame.measures[pane]:,.0f}"

    def describe(self, frame: PanesFrame[NurserySettings], pane: int) -> str:
        size = f"{frame.measures[pane]:,.0f} cells after {frame.panes.age[pane]} cycles"
        return f"Plant {pane + 1}: {self.lineage(frame, pane)}\n{size}"

    def _give(self, dna: Dna, pane: int | None) -> None:
        self.control.intervene(SetDna(dna=dna_text(dna), pane=pane))

    def _load(self, pane: int) -> None:
        if path := choose_file(self, "Load DNA", DNA_FILES):
            self._give(read_dna(path), pane)

    def copy(self) -> None:
        if self.cursor_pane is None:
            raise LabError("Point at a plant to copy its DNA.")
        copy_dna(self, to_dna(self.specimen(self.cursor_pane).dna))

    def paste(self, text: str) -> None:
        if (handed := received(text)) is None:
            self._give(to_dna(text), self.cursor_pane)
        elif self.frame is None:  # which world is here is not known yet
            self._handed = text
        else:
            self.add(handed)

    def display(self, frame: PanesFrame[NurserySettings]) -> None:
        super().display(frame)
        if text := self._handed:
            self._handed = ""
            self.paste(text)

    def menu(self, pane: int) -> QMenu:
        plant = self.specimen(pane)
        dna = to_dna(plant.dna)

        def paste_here() -> None:
            self._give(to_dna(QApplication.clipboard().text()), pane)

        return self.menu_of(
            [
                *self.wish_entries(pane),
                [
                    ("Look closer", "Grow it large, with a gene editor", lambda: self.look_closer(plant)),
                    ("Keep in the gallery…", "Under a name of your own", lambda: self.keep(plant)),
                    self.pin_entry(pane),
                ],
                [
                    ("Copy DNA\tCtrl+C", "As text, in the book's format", lambda: copy_dna(self, dna)),
                    ("Paste DNA\tCtrl+V", "16 numbers", paste_here),
                    ("Save DNA…", "To a file in the book's format", lambda: save_dna(self, dna)),
                    ("Load DNA…", "From a file in the book's format", lambda: self._load(pane)),
                ],
            ]
        )
