"""Saving the files that an engine writes itself, from the Export menu or from a tab's own button."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from lab.engines import descriptor
from lab.runs.outputs import write_output
from lab.views.stage.canvas import AnyCanvas
from lab.views.widgets.dialogs import choose_new_file


def save_own_file(canvas: AnyCanvas, engine: str, suggestion: str) -> None:
    """`suggestion` is a name from the menu of one of the descriptor's outputs."""
    name, output = next(each for each in descriptor(engine).outputs.items() if suggestion in each[1].menu)
    control = canvas.control

    def save() -> None:
        kinds = f"{output.menu[suggestion]} (*{Path(suggestion).suffix})"
        if path := choose_new_file(canvas, "Export", suggestion, kinds):
            control.note(f"Writing {path.name}…")
            control.ask(lambda engine: f"Saved {path.name}. {write_output(engine, name, path)}".strip(), control.note)

    control.attempt(save)


def offer_own_files(menu: QMenu, canvas: AnyCanvas, engine: str) -> dict[str, QAction]:
    """Add an entry for each, and return them by suggested name."""
    return {
        suggestion: menu.addAction(f"{title}…", partial(save_own_file, canvas, engine, suggestion))
        for output in descriptor(engine).outputs.values()
        for suggestion, title in output.menu.items()
    }
