"""Pictures of runs at any size, drawn by the tab's own canvas, off the screen."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.engines.viewport import Viewport
from lab.formats.files import replacing
from lab.formats.pictures import LEAST_SIDE, MAX_SIDE
from lab.runs.run import CarryOn, Run
from lab.runs.setup import Setup
from lab.views.tabs import make_canvas
from lab.views.theme import colour
from lab.views.widgets.canvas import as_picture
from lab.views.widgets.stage import captions

# Text and lines keep the proportions that they have in a canvas of about this size.
_USUAL_WIDTH, _USUAL_HEIGHT = 960, 540
_GAP, _HEADER = 10, 28


def write_svg(path: Path, size: QSize, paint: Callable[[QPainter], object]) -> None:
    buffer = QBuffer()
    svg = QSvgGenerator()
    svg.setOutputDevice(buffer)
    svg.setSize(size)
    svg.setViewBox(QRect(0, 0, size.width(), size.height()))
    svg.setResolution(96)
    svg.setTitle("Nature Lab")
    svg.setDescription("")
    with QPainter(svg) as painter:
        paint(painter)
    with replacing(path) as file:
        file.write(buffer.data().data())


class Studio:
    """For one run, or two side by side. `like` gives the zoom and the layers; the default is the tab's at first."""

    def __init__(self, engine: str, size: QSize, sides: int = 1, like: Viewport | None = None) -> None:
        if not all(LEAST_SIDE <= side <= MAX_SIDE for side in (size.width(), size.height())):
            raise LabError(f"A picture can have {LEAST_SIDE} to {MAX_SIDE:,} pixels a side.")
        self.size = size
        self._density = min(size.width() / _USUAL_WIDTH, size.height() / _USUAL_HEIGHT)
        self._gap, self._header = (round(points * self._density) * (sides - 1) for points in (_GAP, _HEADER))
        width, height = (size.width() - self._gap) // sides, size.height() - self._header
        self._canvases = [make_canvas(engine) for _ in range(sides)]
        for canvas in self._canvases:
            canvas.stow_controls()
            canvas.fixed_density, canvas.playing = self._density, True
            canvas.resize(math.ceil(width / self._density), math.ceil(height / self._density))
            canvas.ensurePolished()
        self.draws_lines = self._canvases[0].is_line_drawing
        like = like or self._canvases[0].viewport()
        self.viewport = replace(like, width=width, height=height, density=self._density)

    def use_view(self, view: dict[str, Any]) -> None:
        """That of a saved run."""
        for canvas in self._canvases:
            canvas.show_view(view)
        size = self.viewport
        self.viewport = replace(
            self._canvases[0].viewport(), width=size.width, height=size.height, density=size.density
        )

    def close(self) -> None:
        for canvas in self._canvases:
            canvas.deleteLater()

    def picture(self, shot: "Shot", seconds: float = 0.0) -> Image:
        """`seconds` is the time since the last picture, for what a canvas animates by itself."""
        image = np.zeros((self.size.height(), self.size.width()), np.uint32)
        target = as_picture(image, self._density)
        target.fill(0xFF000000 | self.viewport.palette.window)
        with QPainter(target) as painter:
            self._paint(painter, shot, seconds)
        return image

    def write_drawing(self, path: Path, shot: "Shot") -> None:
        def paint(painter: QPainter) -> None:
            painter.fillRect(QRect(0, 0, self.size.width(), self.size.height()), colour(self.viewport.palette.window))
            painter.scale(self._density, self._density)
            self._paint(painter, shot, 0.0)

        for canvas in self._canvases:
            canvas.as_lines = True
        write_svg(path, self.size, paint)

    def _paint(self, painter: QPainter, shot: "Shot", seconds: float) -> None:
        titles = captions([setup for _, setup in shot])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for side, (canvas, (frame, _)) in enumerate(zip(self._canvases, shot, strict=True)):
            painter.save()
            painter.translate(side * (self.viewport.width + self._gap) / self._density, self._header / self._density)
            painter.setFont(canvas.font())
            if titles:
                painter.setPen(colour(self.viewport.palette.text))
                painter.drawText(
                    QRectF(0, -_HEADER, canvas.width(), _HEADER), Qt.AlignmentFlag.AlignCenter, titles[side]
                )
            painter.setClipRect(canvas.rect())
            canvas.display(frame)
            canvas.animate(seconds)
            canvas.draw(painter, frame)
            painter.restore()


# Each run's frame and present set-up, from left to right.
Shot = list[tuple[Any, Setup]]


def shoot(runs: list[Run], viewport: Viewport) -> Shot:
    return [(run.engine.frame(viewport), run.present_setup()) for run in runs]


def shots(runs: list[Run], viewport: Viewport, steps: range, carry_on: CarryOn) -> Iterator[Shot]:
    """One for each of the steps, however long it takes. This moves the runs, so give it copies."""
    start = max(0, steps.start - viewport.memory)
    for run in runs:
        # Going back past a file's state would mean a long replay, which may not even be true.
        start = max([start, *(state.step for state in run.timeline.stored if state.step <= steps.start)])
    lead_in = range(start, steps.start)
    for done, step in enumerate(itertools.chain(lead_in, steps)):
        progress = done / (len(lead_in) + len(steps))
        carry_on(progress)
        for run in runs:
            run.seek(step, lambda _, progress=progress: carry_on(progress))  # type: ignore[misc]
        shot = shoot(runs, viewport)
        if step in steps:
            yield shot
