"""Optimisers at work on a function."""

import math
import re
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QWidget

from lab.charts.chart import Axis, Chart, Dots, Line, Mark, Picture, xy
from lab.charts.curves import Plot, Series
from lab.core.arrays import Floats, Floats2
from lab.core.settings import OWN, choice_of
from lab.engines.optimize.engine import Optimization
from lab.engines.optimize.frames import LandscapeFrame, LandscapeViewport, Pane, Region, flat
from lab.engines.optimize.settings import OptimizeSettings
from lab.engines.viewport import best_grid
from lab.runs.setup import Setup
from lab.search.settings import OPTIMIZERS
from lab.views.graphs.chart_item import ChartItem
from lab.views.graphs.chart_view import Placed
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.inks import INKS, short_name
from lab.views.widgets.controls import Button
from lab.views.widgets.theme import theme

_DEEPEST, _PROFILES, _ROOM_FOR_PROFILES = 2.0**13, 120, 420
_ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_BracketRight: 2, Qt.Key.Key_BracketLeft: 0.5}
_GROUP_INKS = ("orange", "blue", "pink", "olive", "violet", "red", "green", "text")


def _plot(settings: OptimizeSettings, *, logarithmic: bool) -> Plot:
    methods = {choice_of(method): method for method in [*OPTIMIZERS, OWN, *settings.optimizers]}
    lines = [Series(f"{name}.best", short_name(method), INKS[name]) for name, method in methods.items()]
    alone = choice_of(settings.optimizer)
    lines.append(Series(f"{alone}.mean", "mean", INKS.get(alone, "faint"), minor=True))
    axes = {"step": "iterations", "evaluations": "evaluations", "seconds": "seconds"}
    return Plot("best score", tuple(lines), axes, None, logarithmic, ("evaluations", "seconds"), keeps_runs=True)


def _place(frame: LandscapeFrame, point: Floats) -> str:
    return ", ".join(f"{x:.5g}" for x in point[:3]) + (", …" if frame.dimensions > 3 else "")


def _variable(frame: LandscapeFrame, axis: int) -> str:
    return f"x{axis + 1}" if frame.dimensions > 3 or re.search(r"\bx\d", frame.title) else "xyz"[axis]


def _map(frame: LandscapeFrame, pane: Pane, member: int | None) -> Chart:
    """Each member's key is its optimiser and its number."""
    marks: list[Mark] = [Picture(*frame.region, image=frame.ground)]
    for points, island, is_bold in pane.traces:
        width, opacity = (1.6, 0.9) if is_bold else (1, 0.55)
        marks.append(Line(*xy(points), _GROUP_INKS[island % 8], opacity=opacity, width=width, is_guide=True))
    x, y = flat(pane.points).T
    size = float(np.clip(60 / len(x) ** 0.5, 3, 7))
    marks.append(Dots(x, y, "field", size=size + 2, is_guide=True))
    for group in np.unique(pane.groups % 8).tolist():
        members = np.flatnonzero(pane.groups % 8 == group)
        keys = [(pane.name, number) for number in members.tolist()]
        marks.append(Dots(x[members], y[members], _GROUP_INKS[group], keys=keys, size=size))
    if frame.optimum is not None:
        marks.append(
            Dots(*xy(flat(frame.optimum[None])), "text", size=16, shape="+", opacity=0.7, tips=["The optimum"])
        )
    best = f"best {pane.best:.4g}" if np.isfinite(pane.best) else "no score yet"
    marks.append(Dots(*xy(flat(pane.best_point[None])), "text", size=17, hollow=True, tips=[best]))
    if member is not None and member < len(x):
        marks.append(Dots(x[[member]], y[[member]], "red", size=20, hollow=True, is_guide=True))
    is_alone = len(frame.panes) == 1
    if is_alone and np.isfinite(pane.best):
        best += f" at {_place(frame, pane.best_point)}"
    across = Axis(_variable(frame, 0) if is_alone else "", frame.region[0])
    up = Axis(
        _variable(frame, 1) if is_alone and frame.dimensions > 1 else "",
        frame.region[1],
        names=[""] if frame.dimensions == 1 else [],
    )
    return Chart(
        across,
        up,
        marks,
        f"{pane.title if is_alone or pane.name == OWN else short_name(pane.name)}: {best}",
        title_ink=INKS[pane.name],
    )


def _profiles(frame: LandscapeFrame, pane: Pane) -> Chart:
    """Members along all axes at once."""
    count = pane.shares.shape[1]
    x = np.array([-0.2, 0.2, np.nan]) if count == 1 else np.append(np.arange(count), np.nan)

    def lines(shares: Floats2, ink: str, label: str = "", **style: Any) -> Line:
        heights = shares[:, np.arange(len(x)).clip(max=count - 1)]
        return Line(np.tile(x, len(shares)), heights.ravel(), ink, label, **style)

    shown = slice(None, None, math.ceil(len(pane.shares) / min(_PROFILES, 1200 / count)))
    groups = pane.groups[shown] % 8
    marks = [
        lines(pane.shares[shown][groups == group], _GROUP_INKS[group], opacity=0.4, width=1)
        for group in np.unique(groups)
    ]
    if frame.optimum_shares is not None:
        marks.append(lines(frame.optimum_shares[None], "accent", "optimum", opacity=0.55, width=5))
    marks.append(lines(pane.best_shares[None], "text", "best"))
    across = Axis("", (-0.5, count - 0.5), names=[_variable(frame, axis) for axis in range(count)])
    which = "all axes" if count == frame.dimensions else f"the first {count} axes"
    return Chart(across, Axis("from low to high", (0, 1)), marks, f"{frame.title}: {which}")


class LandscapeCanvas(Canvas[Optimization, LandscapeFrame]):
    rate = 6
    plot = _plot(OptimizeSettings(), logarithmic=True)

    def __init__(self, control: Controller[Optimization]) -> None:
        super().__init__(control)
        self.zoom = 1.0
        self.region: Region | None = None
        # A pane, and one of its members.
        self.member: tuple[int, int] | None = None
        self.picked.connect(self._pick)
        self.moved.connect(self._follow)

    def tools(self) -> list[QWidget | None]:
        closer = Button(
            "magnify-plus-outline", "Close in on the best point (])", lambda: self._zoom_by(2), text="Closer"
        )
        return [None, closer, Button("fit-to-screen-outline", "Show everything (F)", self.show_all, text="Fit")]

    def request(self) -> LandscapeViewport:
        return LandscapeViewport(**self.surface(), zoom=self.zoom, region=self.region)

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "zoom": Attribute("zoom", Annotated[float, Field(ge=1, le=_DEEPEST)]),
            "member": Attribute("member", tuple[Index, Index] | None),
        }

    def rate_for(self, setup: Setup) -> float:
        return self.rate if cast(OptimizeSettings, setup.settings).dimensions <= 3 else 60

    def begin(self, setup: Setup) -> None:
        settings = cast(OptimizeSettings, setup.settings)
        self.plot = _plot(settings, logarithmic=setup.source.built_in if setup.source else not settings.formula)
        self.subject = setup.source, settings.function, settings.formula, settings.dimensions
        self.member = None

    def _zoom_by(self, factor: float) -> None:
        zoom = min(max(self.zoom * factor, 1.0), _DEEPEST)
        self.show_all()
        self.zoom = zoom
        self.refresh()

    def show_all(self) -> None:
        self.zoom = 1.0
        self.region = None
        super().show_all()

    def _follow(self, moved: ChartItem | None) -> None:
        """All maps show the same region, and the ground is painted afresh for it."""
        maps = self.charts[: len(self.frame.panes)] if self.frame else []
        if moved in maps:
            (left, right), (low, high) = moved.vb.viewRange()
            self.region = (left, right), (low, high)
            for item in maps:
                item.is_zoomed = True
                item.vb.setRange(moved.vb.viewRect(), padding=0)
        self.refresh()

    def _pick(self, key: tuple[str, int] | None) -> None:
        names = [pane.name for pane in self.frame.panes] if self.frame else []
        self.member = (names.index(key[0]), key[1]) if key else None
        self.refresh()

    def escape(self) -> None:
        self._pick(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ZOOM_KEYS:
            self._zoom_by(_ZOOM_KEYS[event.key()])
        else:
            super().keyPressEvent(event)

    def place_charts(self, frame: LandscapeFrame) -> list[Placed]:
        members = dict([self.member] if self.member else [])
        maps = [_map(frame, pane, members.get(number)) for number, pane in enumerate(frame.panes)]
        area = self.area.adjusted(6, 2, 0, -2)
        if len(maps) == 1 and area.width() > _ROOM_FOR_PROFILES:
            split = min(1.3 * area.height(), 0.6 * area.width())
            profiles = _profiles(frame, frame.panes[0]), area.adjusted(split, 0, 0, 0)
            return [(maps[0], area.adjusted(0, 0, split - area.width(), 0)), profiles]
        columns, rows = best_grid(len(maps), area.width(), area.height(), 1.25)
        first = QRectF(area.left(), area.top(), area.width() / columns, area.height() / rows)
        return [
            (chart, first.translated(n % columns * first.width(), n // columns * first.height()))
            for n, chart in enumerate(maps)
        ]

    def draw(self, painter: QPainter, frame: LandscapeFrame) -> None:
        number, member = self.member or (len(frame.panes), 0)
        if number >= len(frame.panes) or member >= len(frame.panes[number].points):
            return
        palette, pane = theme.palette, frame.panes[number]
        score = pane.scores[member]
        group = f", of {pane.group_word} {pane.groups[member] + 1}" if pane.group_word else ""
        lines = [
            (f"Member {member + 1}{group}", palette.text),
            (f"At {_place(frame, pane.points[member])}", palette.faint),
            (f"Score {score:.5g}" if np.isfinite(score) else "No score", palette.text),
        ]
        (at,) = self.charts[number].to_scene(*xy(flat(pane.points[[member]])))
        self.draw_card(painter, lines, QPointF(*at.clip(0) + 14))
