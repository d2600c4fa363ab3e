"""What the two views of art share."""

from dataclasses import replace

from lab.engines import engine_class
from lab.engines.attachments import carried_over, detached
from lab.engines.inputs import Input
from lab.runs.setup import Setup
from lab.views.stage.canvas import AnyCanvas


def with_subject(setup: Setup, source: Input) -> Setup:
    """Another text or picture, with the font or the tiles in use."""
    return replace(setup, source=carried_over(setup.source, source, engine_class(setup.engine)))


def detach(canvas: AnyCanvas, name: str) -> None:
    canvas.control.begin(lambda setup: replace(setup, source=detached(setup.source, name)))
