"""What the views of plants share."""

from PySide6.QtWidgets import QApplication

from lab.engines.breeding.gallery import Exhibit
from lab.engines.plant.gallery import PLANTS, planted
from lab.engines.plant.library import Dna, name_of, named
from lab.engines.plant.settings import BoxSettings, PlantSettings
from lab.engines.plant.world import PHYSICS
from lab.formats.dna import format_dna
from lab.formats.files import write_text
from lab.views.stage.canvas import AnyCanvas
from lab.views.tabs.breeding.gallery import Collection
from lab.views.widgets.controls import Button, toggle
from lab.views.widgets.dialogs import choose_new_file

DNA_FILES = "DNA (*.dna *.txt);;All files (*)"


def flat_toggle(canvas: AnyCanvas) -> Button:
    return toggle("checkerboard", "", "Draw in the book's flat colours, a square a cell", canvas.refresh)


def plants() -> Collection:
    given = {
        Exhibit(name_of(dna).capitalize(), planted(dna, BoxSettings.checked({"physics": physics}))): "A preset plant"
        for physics in reversed(PHYSICS)
        for dna in named(physics)
    }
    return Collection("plant", PLANTS, given, lambda plant: PHYSICS[plant.physics].lower())


def copy_dna(canvas: AnyCanvas, dna: Dna) -> None:
    QApplication.clipboard().setText(format_dna(dna))
    canvas.control.note("The DNA is on the clipboard.")


def save_dna(canvas: AnyCanvas, dna: Dna) -> None:
    if path := choose_new_file(canvas, "Save DNA", "plant.dna", DNA_FILES):
        write_text(path, format_dna(dna) + "\n")
        canvas.control.note(f"Saved {path.name}.")


def hand_over(canvas: AnyCanvas, engine: str, dna: Dna, box: BoxSettings) -> None:
    """Show a plant in another part of the tab. Its world goes along, as it would grow differently in another."""
    canvas.control.send(engine, PlantSettings.checked({**box.box, "dna": dna}).model_dump_json())


def received(text: str) -> PlantSettings | None:
    """What `hand_over` sent, if that is what the text is."""
    try:
        return PlantSettings.model_validate_json(text) if '"physics"' in text else None
    except ValueError:
        return None
