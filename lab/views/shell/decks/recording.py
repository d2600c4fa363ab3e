"""The videos and curves of a deck's web page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeVar

from PySide6.QtCore import QBuffer, QSize
from PySide6.QtGui import QImageWriter

from lab.charts.chart import Page
from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.decks.deck import Deck, Scene
from lab.decks.page import Clip, page
from lab.decks.staging import Pause, act, go_on, prepare, thaw
from lab.engines.driving import stride_of
from lab.engines.viewport import Viewport
from lab.formats.files import write_text
from lab.formats.pictures import filming
from lab.runs.run import CarryOn
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.views.stage.canvas import make_canvas
from lab.views.stage.export.studio import Shot, Studio, Trimmings, shoot, traces_so_far
from lab.views.widgets.drawing import as_picture
from lab.views.widgets.theme import theme

T = TypeVar("T")

_SIZE, _SECONDS, _FRAME_RATE, _KILOBITS = QSize(960, 540), 6, 25, 900
# A phone shows the video small, so its text and marks are large.
_MAGNIFICATION = 1.5
_CURVES_CENTIMETRES = 8.5, 5.5


class OnGuiThread(Protocol):
    def __call__(self, function: Callable[[], T], /) -> T: ...


def _directly(function: Callable[[], T]) -> T:
    return function()


class _Set:
    """The canvases that draw one scene. Only the GUI thread may touch them."""

    def __init__(self, setups: list[Setup]) -> None:
        self._setups = setups
        self.leader = make_canvas(setups[-1].engine)
        self.leader.is_forked = len(setups) > 1
        self.studio: Studio | None = None

    def begin(self, view: dict[str, Any]) -> Viewport:
        self.leader.begin(self._setups[-1])
        self.leader.show_view(view)
        return self.leader.request()

    def build(self, shot: Shot) -> Studio:
        """A first frame tells the shape of the picture, and what to plot."""
        self.leader.display(shot[-1][0])
        self.studio = Studio(self._setups[-1].engine, _SIZE, len(shot), None, self.leader, magnification=_MAGNIFICATION)
        self.studio.begin(self._setups, self.leader.view())
        return self.studio

    def close(self) -> None:
        self.leader.deleteLater()
        if self.studio:
            self.studio.close()


def _jpeg(image: Image) -> bytes:
    QImageWriter(file := QBuffer(), b"jpeg").write(as_picture(image))
    return bytes(file.data().data())


def _film(scene: Scene, session: Session, studio: Studio, steps: int, pause: Pause, on_gui: OnGuiThread) -> Clip:
    start, frames, to_do = session.goal, _SECONDS * _FRAME_RATE, scene.demonstration[::-1]
    poster = b""
    with TemporaryDirectory() as folder:
        path = Path(folder, "scene.mp4")
        with filming(path, _SIZE.width(), _SIZE.height(), _FRAME_RATE, _KILOBITS) as add:
            for frame in range(frames):
                pause()
                step = (steps + 1) * frame // frames
                while frame and to_do and to_do[-1].step <= step:
                    go_on(session, start + to_do[-1].step, pause)
                    act(session, to_do.pop(), pause)
                go_on(session, start + step, pause)
                shot = shoot(session.runs, replace(studio.viewport, moving=frame > 0))
                add(picture := on_gui(partial(studio.picture, shot, 1 / _FRAME_RATE)))
                poster = poster or _jpeg(picture)
        return Clip(path.read_bytes(), poster, [])


def record(scene: Scene, pause: Pause, on_gui: OnGuiThread, later: Callable[[Callable[[], object]], object]) -> Clip:
    from lab.charts.figures import figure_bytes

    session = thaw(prepare(scene, pause))
    go_on(session, session.goal, pause)
    setups = [run.setup for run in session.runs]
    canvases = on_gui(partial(_Set, setups))
    try:
        viewport = on_gui(partial(canvases.begin, session.view))
        studio = on_gui(partial(canvases.build, shoot(session.runs, viewport)))
        rate = scene.rate or canvases.leader.rate_for(setups[-1])
        steps = scene.video_steps or max(1, round(_SECONDS * rate)) * stride_of(session.run.engine)
        clip = _film(scene, session, studio, steps, pause, on_gui)
        plot = canvases.leader.plot
    finally:
        later(canvases.close)
    charts = Trimmings(plot=plot, axis=next(iter(plot.axes))).charts(traces_so_far(session.runs))
    paper = Page(*_CURVES_CENTIMETRES, theme.palette)
    return clip._replace(curves=[figure_bytes([chart], "svg", paper) for chart in charts if chart.marks])


def write_page(
    path: Path,
    deck: Deck,
    carry_on: CarryOn,
    on_gui: OnGuiThread = _directly,
    later: Callable[[Callable[[], object]], object] = _directly,
) -> list[str]:
    """Returns why any scene has only its text there."""
    clips: list[Clip | None] = []
    notes = []
    for number, scene in enumerate(deck.scenes):
        try:
            clips.append(record(scene, partial(carry_on, number / len(deck.scenes)), on_gui, later))
        except LabError as error:
            clips.append(None)
            notes.append(f"Scene {number + 1} has no video. {error}")
    write_text(path, page(deck, clips, theme.palette))
    return notes
