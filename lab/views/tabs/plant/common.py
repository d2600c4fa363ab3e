"""What the views of plants share."""

from typing import Any

from PySide6.QtWidgets import QApplication

from lab.engines.plant.library import Dna
from lab.engines.plant.settings import BoxSettings, PlantSettings
from lab.formats.dna import format_dna
from lab.formats.files import write_text
from lab.views.dialogs import choose_new_file
from lab.views.widgets.canvas import Canvas
from lab.views.widgets.controls import Button, toggle

DNA_FILES = "DNA (*.dna *.txt);;All files (*)"


def flat_toggle(canvas: Canvas[Any]) -> Button:
    return toggle("checkerboard", "", "Draw in the book's flat colours, a square a cell", canvas.viewport_changed.emit)


def copy_dna(canvas: Canvas[Any], dna: Dna) -> None:
    QApplication.clipboard().setText(format_dna(dna))
    canvas.noted.emit("The DNA is on the clipboard.")


def save_dna(canvas: Canvas[Any], dna: Dna) -> None:
    if path := choose_new_file(canvas, "Save DNA", "plant.dna", DNA_FILES):
        write_text(path, format_dna(dna) + "\n")
        canvas.noted.emit(f"Saved {path.name}.")


def hand_over(canvas: Canvas[Any], engine: str, dna: Dna, box: BoxSettings) -> None:
    """Show a plant in another part of the tab. Its world goes along, as it would grow differently in another."""
    canvas.sent.emit(engine, PlantSettings.checked({**box.box, "dna": dna}).model_dump_json())


def received(text: str) -> PlantSettings | None:
    """What `hand_over` sent, if that is what the text is."""
    try:
        return PlantSettings.model_validate_json(text) if '"physics"' in text else None
    except ValueError:
        return None
