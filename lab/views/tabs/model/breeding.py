"""Many runs of a model, to be picked and bred."""

import math
from html import escape
from typing import Any

import numpy as np
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from lab.charts.curves import Plot
from lab.core.arrays import Image
from lab.engines.breeding.breeder import Breeder, PanesFrame
from lab.engines.model.breeding import Breed, BreedingSettings, Genome, ModelGenes, Surprise
from lab.engines.model.description import Description
from lab.engines.model.engine import Modelling
from lab.engines.viewport import OPAQUE
from lab.runs.own_code import MODEL
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.tabs.breeding.canvas import BreedingCanvas
from lab.views.tabs.breeding.tree import Kind
from lab.views.tabs.model.files import ModelTools
from lab.views.widgets.theme import theme

_PORTRAIT, _MOST_PORTRAITS = 96, 1000


class ModelBreedingCanvas(BreedingCanvas):
    noun, breeding, surprising = "model", Breed, Surprise
    rate = 30
    plot = Plot("", (), height=0)

    def __init__(self, control: Controller[Breeder[Any, Any, Any]]) -> None:
        super().__init__(control)
        self.files = ModelTools(self)
        # How each pane last looked. Running the user's code again for the tree could take any time.
        self._portraits: dict[Genome, Image] = {}

    def tools(self) -> list[QWidget | None]:
        return [
            self.breed,
            self.surprise,
            self.back,
            self.tree,
            self.hint,
            self.files.examples,
            self.files.read,
            self.files.edit,
        ]

    @property
    def _described(self) -> Description:
        return Description.of(self.files.source.arrays)

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self.files.begin(setup)
        self._portraits = {}

    def display(self, frame: PanesFrame[Any]) -> None:
        super().display(frame)
        self.idle_settings = tuple(each.name for each in self._described.genes)

    def renew(self, action: Any = None) -> None:
        self._take_portraits()
        super().renew(action)

    def _take_portraits(self) -> None:
        for pane, (left, top, width, height) in enumerate(self.frame.tiles.tolist() if self.frame else ()):
            assert self.frame
            rows, columns = (np.arange(_PORTRAIT) * side // _PORTRAIT for side in (height, width))
            self._portraits[self.specimen(pane)] = self.frame.image[np.ix_(top + rows, left + columns)]
        self._portraits = dict(list(self._portraits.items())[-_MOST_PORTRAITS:])

    def _ask_for_tree(self) -> None:
        self._take_portraits()
        super()._ask_for_tree()

    def kind(self) -> Kind:
        def portrait(genome: Genome) -> Image:
            unseen = np.full((_PORTRAIT, _PORTRAIT), OPAQUE | theme.palette.panel, np.uint32)
            return self._portraits.get(genome, unseen)

        return Kind(self.noun, lambda table, row: tuple(table.genes[row].tolist()), lambda genome: "", portrait)

    def lineage(self, frame: PanesFrame[Any], pane: int) -> str:
        return super().lineage(frame, pane).replace("added", "your settings" if frame.generation == 1 else "added")

    def _settings(self, genome: Genome) -> dict[str, Any]:
        return ModelGenes(self._described).settings(genome)

    def look_closer(self, specimen: Genome) -> None:
        assert self.frame
        kind = Modelling.settings_for(self.files.source)
        common = self.frame.settings.model_dump(include=set(kind.declared()))
        self.control.spin_off(Setup(MODEL, kind.checked(common | self._settings(specimen)), 0, self.files.source))

    def figures(self, frame: PanesFrame[BreedingSettings], pane: int) -> str:
        value = frame.measures[pane]
        return "" if math.isnan(value) else f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"

    def describe(self, frame: PanesFrame[BreedingSettings], pane: int) -> str:
        declared = frame.settings.declared()
        lines = [f"Pane {pane + 1}: {self.lineage(frame, pane)}, after {frame.panes.age[pane]:,} steps"]
        for name, value in self._settings(self.specimen(pane)).items():
            lines.append(f"{declared[name].label}: {declared[name].text(value)}")
        return f"<p style='white-space: pre'>{'<br>'.join(map(escape, lines))}</p>"

    def _copy(self, pane: int) -> None:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings(self.specimen(pane)).items())
        QApplication.clipboard().setText(settings)
        self.control.note(f"Copied {settings}")

    def copy(self) -> None:
        if self.frame:
            self._copy(self.cursor_pane or 0)

    def menu(self, pane: int) -> QMenu:
        closer = "Look closer", "Run it large, with its own sliders", lambda: self.look_closer(self.specimen(pane))
        copying = "Copy its genes\tCtrl+C", "As arguments of lab.start", lambda: self._copy(pane)
        return self.menu_of([[closer, self.pin_entry(pane)], [copying]])
