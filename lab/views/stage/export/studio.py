"""Pictures of runs at any size, drawn by the tab's own canvas, off the screen."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

from lab.charts.chart import Chart
from lab.charts.curves import Plot, Traces, curves_chart
from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.engines.viewport import Viewport
from lab.formats.files import replacing
from lab.formats.pictures import LEAST_SIDE, MAX_SIDE
from lab.runs.run import CarryOn, Run
from lab.runs.setup import Setup
from lab.runs.updates import past_curves
from lab.views.graphs.chart_view import ChartView, in_a_row
from lab.views.stage.canvas import AnyCanvas, make_canvas
from lab.views.stage.stage import HEADER, captions, should_stack
from lab.views.widgets.drawing import CENTRED, as_picture, write
from lab.views.widgets.theme import colour

# Text and lines keep the proportions that they have in a canvas of about this size.
_USUAL_WIDTH, _USUAL_HEIGHT = 960, 540
_GAP = 10
_TITLE_HEIGHT, _TITLE_FONT, _CURVES_HEIGHT = 44, 24, 140


class Trimmings(NamedTuple):
    """A title above the picture, and a plot of its curves below it, against the column `axis`."""

    title: str = ""
    plot: Plot | None = None
    axis: str = "step"

    def charts(self, traces: Traces) -> list[Chart]:
        plots = [self.plot, self.plot.second] if self.plot else []
        return [curves_chart(plot, self.axis if self.axis in plot.axes else "step", traces) for plot in plots if plot]


BARE = Trimmings()


def plot_of(run: Run) -> Plot:
    """What its tab would plot."""
    canvas = make_canvas(run.setup.engine)
    canvas.deleteLater()
    canvas.begin(run.setup)
    canvas.display(run.engine.frame(canvas.request()))
    return canvas.plot


def traces_so_far(runs: list[Run]) -> Traces:
    return Traces(past_curves(runs[-1]), beside=past_curves(runs[0]) if len(runs) > 1 else {})


def _write_svg(path: Path, size: QSize, density: float, paint: Callable[[QPainter], object]) -> None:
    buffer = QBuffer()
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default, Tiny, cannot clip
    svg.setOutputDevice(buffer)
    svg.setSize(size)
    svg.setViewBox(QRectF(0, 0, size.width() / density, size.height() / density))
    svg.setResolution(96)
    svg.setTitle("Nature Lab")
    svg.setDescription("")
    with QPainter(svg) as painter:
        paint(painter)
    with replacing(path) as file:
        file.write(buffer.data().data())


class Studio:
    """For one run or two. `like` gives the zoom and the layers, and `leader` the charts' axes."""

    def __init__(
        self,
        engine: str,
        size: QSize,
        sides: int = 1,
        like: Viewport | None = None,
        leader: AnyCanvas | None = None,
        trimmings: Trimmings = BARE,
        magnification: float = 1.0,
    ) -> None:
        if not all(LEAST_SIDE <= side <= MAX_SIDE for side in (size.width(), size.height())):
            raise LabError(f"A picture can have {LEAST_SIDE} to {MAX_SIDE:,} pixels a side.")
        self.size = size
        self._leader = leader
        self._density = density = magnification * min(size.width() / _USUAL_WIDTH, size.height() / _USUAL_HEIGHT)
        gap, self._header = (round(points * density) * (sides - 1) for points in (_GAP, HEADER))
        self._trimmings = trimmings
        self._top = round(_TITLE_HEIGHT * density) if trimmings.title else 0
        room = size.height() - self._top - (round(_CURVES_HEIGHT * density) if trimmings.plot else 0)
        self._curves = ChartView() if trimmings.plot else None
        if self._curves:
            self._curves.fixed_density = density
            self._curves.resize(math.ceil(size.width() / density), _CURVES_HEIGHT)
        if leader and sides > 1 and should_stack(size.width() / density, room / density, leader.aspect()):
            width, height = size.width(), room // 2 - self._header
            self._pitch = QPointF(0, height + self._header)
        else:
            width, height = (size.width() - gap) // sides, room - self._header
            self._pitch = QPointF(width + gap, 0)
        self._canvases = [make_canvas(engine) for _ in range(sides)]
        for canvas in self._canvases:
            canvas.fixed_density = density
            canvas.playing = True
            canvas.is_forked = sides > 1
            if leader:
                canvas.follow_layers(leader)
            canvas.setMinimumSize(1, 1)
            canvas.resize(math.ceil(width / density), math.ceil(height / density))
            canvas.ensurePolished()
            canvas.lay_out()
        self.draws_lines = self._canvases[0].is_line_drawing
        # With no view to go by, the whole world is shown.
        like = like or replace(self._canvases[0].request(), fills=False)
        self.viewport = replace(like, width=width, height=height, density=density)

    def begin(self, setups: list[Setup], view: dict[str, Any]) -> None:
        """As a tab would begin on a saved run."""
        for canvas, setup in zip(self._canvases, setups, strict=True):
            canvas.begin(setup)
        self.use_view(view)

    def use_view(self, view: dict[str, Any]) -> None:
        """That of a saved run."""
        for canvas in self._canvases:
            canvas.show_view(view)
        old = self.viewport
        like = self._canvases[0].request()
        fills = like.fills and "fills" in view
        self.viewport = replace(like, width=old.width, height=old.height, density=old.density, fills=fills)

    def close(self) -> None:
        for view in filter(None, [*self._canvases, self._curves]):
            view.deleteLater()

    def picture(self, shot: "Shot", seconds: float = 0.0, traces: Traces | None = None) -> Image:
        """`seconds` is the time since the last picture, for what a canvas animates by itself."""
        image = np.zeros((self.size.height(), self.size.width()), np.uint32)
        target = as_picture(image, self._density)
        target.fill(0xFF000000 | self.viewport.palette.window)
        with QPainter(target) as painter:
            self._paint(painter, shot, seconds)
            self._paint_trimmings(painter, traces or Traces())
        return image

    def _paint_trimmings(self, painter: QPainter, traces: Traces) -> None:
        width, height = (side / self._density for side in (self.size.width(), self.size.height()))
        if self._curves:
            area = QRectF(self._curves.rect())
            self._curves.show_charts(in_a_row(self._trimmings.charts(traces), area.adjusted(6, 2, -6, -2)))
            self._curves.paint_into(painter, area.translated(0, height - _CURVES_HEIGHT))
        if title := self._trimmings.title:
            font = painter.font()
            font.setPixelSize(_TITLE_FONT)
            painter.setFont(font)
            box = QRectF(_GAP, 0, width - 2 * _GAP, _TITLE_HEIGHT)
            write(painter, box, title, self.viewport.palette.text, CENTRED, bold=True)

    def write_drawing(self, path: Path, shot: "Shot") -> None:
        def paint(painter: QPainter) -> None:
            painter.fillRect(QRect(QPoint(), self.size / self._density), colour(self.viewport.palette.window))
            self._paint(painter, shot, 0.0)

        for canvas in self._canvases:
            canvas.as_lines = True
        _write_svg(path, self.size, self._density, paint)

    def _paint(self, painter: QPainter, shot: "Shot", seconds: float) -> None:
        titles = captions([setup for _, setup in shot])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for side, (canvas, (frame, _)) in enumerate(zip(self._canvases, shot, strict=True)):
            place = canvas.area.translated((self._pitch * side + QPointF(0, self._top + self._header)) / self._density)
            painter.setFont(canvas.font())
            if titles:
                above = QRectF(place.left(), place.top() - HEADER, place.width(), HEADER)
                write(painter, above, titles[side], self.viewport.palette.text, CENTRED)
            canvas.display(frame)
            canvas.animate(seconds)
            if self._leader:
                canvas.follow_charts(self._leader)
            canvas.paint_into(painter, place)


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
