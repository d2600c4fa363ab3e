"""What the two views of art share."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.engines import engine_class
from lab.engines.attachments import carried_over, detached
from lab.engines.contract import Input
from lab.runs.setup import Setup
from lab.views.dialogs import choose_new_file
from lab.views.widgets.canvas import Canvas


def with_subject(setup: Setup, source: Input) -> Setup:
    """Another text or picture, with the font or the tiles in use."""
    return replace(setup, source=carried_over(setup.source, source, engine_class(setup.engine)))


def detach(canvas: Canvas[Any], name: str) -> None:
    canvas.begun.emit(lambda setup: replace(setup, source=detached(setup.source, name)))


def save_output(canvas: Canvas[Any], output: str, suggestion: str) -> None:
    suffix = Path(suggestion).suffix
    if path := choose_new_file(canvas, "Save", suggestion, f"{suffix[1:].upper()} (*{suffix})"):
        canvas.noted.emit(f"Writing {path.name}…")
        canvas.asked.emit(
            lambda run: run.engine.write(output, path), lambda _: canvas.noted.emit(f"Saved {path.name}.")
        )
