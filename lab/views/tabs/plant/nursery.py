from PySide6.QtWidgets import QApplication, QMenu, QWidget

from lab.core.errors import LabError
from lab.engines.plant.library import Dna, dna_text, name_of, to_dna
from lab.engines.plant.nursery import Breed, NurseryFrame, SetDna, Surprise
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.formats.dna import read_dna
from lab.views.dialogs import choose_file
from lab.views.tabs.breeding.canvas import BreedingCanvas
from lab.views.tabs.breeding.tree import Kind
from lab.views.tabs.plant.common import DNA_FILES, copy_dna, flat_toggle, hand_over, received, save_dna
from lab.views.theme import theme
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import ViewPart


class NurseryCanvas(BreedingCanvas[NurseryFrame]):
    noun, breeding, surprising = "plant", Breed, Surprise
    rate = 40
    chart = Chart("cells", (Line("cells", "Mean number of cells", "green"),), height=0)

    def __init__(self) -> None:
        super().__init__()
        self.flat = flat_toggle(self)
        self._handed = ""

    def tools(self) -> list[QWidget | None]:
        return [self.breed, self.surprise, self.back, self.tree, self.hint, self.flat]

    def view_parts(self) -> dict[str, ViewPart]:
        return {"flat": self.flat}

    def viewport(self) -> BoxViewport:
        return BoxViewport(**self.surface(), flat=self.flat.isChecked())

    def kind(self) -> Kind:
        assert self.frame
        box, flat, dark = self.frame.settings, self.flat.isChecked(), theme.palette.dark
        return Kind(
            self.noun,
            lambda table, row: tuple(table.genes[row].tolist()),
            name_of,
            lambda dna: portrait(dna, box.world, box.cycles, 96, flat=flat, dark=dark),
            shape=2.0,
        )

    def look_closer(self, specimen: Dna) -> None:
        assert self.frame
        hand_over(self, "plant", specimen, self.frame.settings)

    def figures(self, frame: NurseryFrame, pane: int) -> str:
        return f"{frame.cells[pane]:,}"

    def describe(self, frame: NurseryFrame, pane: int) -> str:
        size = f"{frame.cells[pane]:,} cells after {frame.panes.age[pane]} cycles"
        return f"Plant {pane + 1}: {self.lineage(frame, pane)}\n{size}"

    def _give(self, dna: Dna, pane: int | None) -> None:
        self.intervened.emit(SetDna(dna=dna_text(dna), pane=pane))

    def _load(self, pane: int) -> None:
        if path := choose_file(self, "Load DNA", DNA_FILES):
            self._give(read_dna(path), pane)

    def copy(self) -> None:
        if self.cursor_pane is None:
            raise LabError("Point at a plant to copy its DNA.")
        copy_dna(self, self.specimen(self.cursor_pane))

    def paste(self, text: str) -> None:
        if (handed := received(text)) is None:
            self._give(to_dna(text), self.cursor_pane)
        elif self.frame is None:  # which world is here is not known yet
            self._handed = text
        elif handed.box == self.frame.settings.box:
            self._give(to_dna(handed.dna), None)
        else:
            self.restarted.emit({**handed.box, "plants": ""}, SetDna(dna=handed.dna))

    def display(self, frame: NurseryFrame) -> None:
        super().display(frame)
        if text := self._handed:
            self._handed = ""
            self.paste(text)

    def menu(self, pane: int) -> QMenu:
        dna = self.specimen(pane)

        def paste_here() -> None:
            self._give(to_dna(QApplication.clipboard().text()), pane)

        return self.menu_of(
            [
                [
                    ("Look closer", "Grow it large, with a gene editor", lambda: self.look_closer(dna)),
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
