"""Saving the files that an engine writes itself, from the Export menu or from a tab's own button."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from lab.runs.run import Run
from lab.views.dialogs import choose_new_file
from lab.views.widgets.canvas import Canvas


class OwnFile(NamedTuple):
    """`output` is one of `Engine.outputs`. The format follows from the suffix."""

    output: str
    title: str


# By the name that is suggested.
OWN_FILES = {
    "route.csv": OwnFile("csv-out", "Route's stops and legs as CSV"),
    "route.tour": OwnFile("tour-out", "Route as a TSPLIB tour"),
    "route.geojson": OwnFile("geojson-out", "Route as GeoJSON"),
    "pattern.rle": OwnFile("pattern-out", "Pattern as RLE"),
    "pattern.mc": OwnFile("pattern-out", "Huge pattern as macrocell"),
    "identity.txt": OwnFile("identity-out", "What the pattern is, as text"),
    "grid.npy": OwnFile("grid-out", "Grid as a NumPy array"),
    "finds.txt": OwnFile("finds-out", "Finds as a gallery file"),
    "plant.dna": OwnFile("dna-out", "DNA in the book's format"),
    "network.model": OwnFile("model-out", "Model that holds no row of the table"),
    "cloud.png": OwnFile("png-out", "Finished cloud as PNG"),
    "cloud.svg": OwnFile("svg-out", "Finished cloud as SVG"),
    "mosaic.png": OwnFile("picture-out", "Full-size mosaic as PNG"),
}


def save_own_file(canvas: Canvas[Any], suggestion: str) -> None:
    output, title = OWN_FILES[suggestion]

    def write(run: Run, path: Path) -> str:
        run.engine.write(output, path)
        return f"Saved {path.name}. {run.engine.written_with(output)}".strip()

    def save() -> None:
        if path := choose_new_file(canvas, "Export", suggestion, f"{title} (*{Path(suggestion).suffix})"):
            canvas.noted.emit(f"Writing {path.name}…")
            canvas.asked.emit(partial(write, path=path), canvas.noted.emit)

    canvas.attempt(save)


def offer_own_files(menu: QMenu, canvas: Canvas[Any], outputs: Collection[str]) -> dict[str, QAction]:
    """Add an entry for each, and return them by suggested name."""
    return {
        name: menu.addAction(f"{title}…", partial(save_own_file, canvas, name))
        for name, (output, title) in OWN_FILES.items()
        if output in outputs
    }
