"""One chart as a pyqtgraph plot, which zooms, pans, takes a logarithmic axis and says what is under the mouse."""

from dataclasses import replace
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetrics
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsItem, QGraphicsTextItem

from lab.charts.chart import Axis, Boxes, Chart, Dots, Ink, Line, Mark, Picture, rgb_of
from lab.charts.scales import Scale
from lab.core.arrays import Floats2
from lab.views.graphs.items import ITEMS, depends_on_view, feed
from lab.views.widgets.theme import colour, theme

# The height of a tick's label, in points.
_LINE = 12
_REACH, _NAMES_IN_VIEW, _FEWEST_LETTERS = 14, 12, 6
_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache
# How far the user can zoom out and in.
_FARTHEST, _CLOSEST = 1e6, 1e12


class Pointed(NamedTuple):
    """A point of a mark, at a place in the scene."""

    place: QPointF
    words: str
    key: object


def heading(chart: Chart) -> str:
    """The title, the legend and the hint, as HTML."""

    def inked(text: str, ink: Ink, opacity: float = 1.0) -> str:
        name = colour(rgb_of(ink, theme.palette), opacity).name(QColor.NameFormat.HexArgb)
        return f'<span style="color:{name}">{escape(text)}</span>'

    parts = [f"<b>{inked(chart.title, chart.title_ink)}</b>"] if chart.title else []
    for mark in chart.legend:
        sign = "┄" if isinstance(mark, Line) and mark.dashed else "●"
        if isinstance(mark, Dots):
            sign = {"s": "■□", "^": "▲△", "+": "++"}.get(mark.shape, "●○")[mark.hollow]
        label = inked(f" {mark.label} ".replace(" ", "\N{NO-BREAK SPACE}"), "text")
        parts.append(f"{inked(sign, mark.ink, mark.opacity)}{label}<b>{inked(mark.latest, 'text')}</b>")
    return "&nbsp; ".join([*parts, inked(chart.hint, "faint")] if chart.hint else parts)


def _is_same(mark: Mark, other: Mark | None) -> bool:
    if isinstance(mark, Picture) or type(mark) is not type(other):
        return False
    for name, value in vars(mark).items():
        before = getattr(other, name)
        if name == "keys" or value is before:
            continue
        if not (value == before if isinstance(value, str | float) else np.array_equal(value, before)):
            return False
    return True


class _ScaleAxis(pg.AxisItem):  # type: ignore[misc]
    """A few well-spaced ticks, written as people write them."""

    def __init__(self, side: str) -> None:
        self.chart_scale = Scale.of(Chart(Axis(), Axis()), 0)
        self.longest = 10_000
        self.magnification = 1.0
        super().__init__(side, maxTickLength=0)
        self.enableAutoSIPrefix(False)
        self.setTickFont(theme.plain_font)
        self.label.setFont(theme.plain_font)
        self.setStyle(tickTextOffset=3, hideOverlappingLabels=False, autoExpandTextSpace=False)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        size /= self.magnification  # pyqtgraph gives it in pixels
        axis = self.chart_scale.axis
        if self.orientation == "left":
            gap: float = _LINE + 2 if axis.names else 30
        else:
            widest = max(map(len, self.chart_scale.tick_texts(self.chart_scale.ticks(low, high, 8))), default=0)
            gap = min(8 * widest, 90) + (6 if axis.names else 36 + size / 25)
        places = self.chart_scale.ticks(low, high, size / gap)
        # A scale offers at least three ticks, whose labels would overlap on a very low chart.
        while self.orientation == "left" and any((b - a) * size < _LINE * (high - low) for a, b in pairwise(places)):
            places = places[::2]
        return [(1.0, places)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        longest = self.longest
        if self.orientation != "left" and len(values) > 1:
            longest = int(self.geometry().width() / len(values))
        metrics = QFontMetrics(self.font())
        texts = self.chart_scale.tick_texts(values)
        if not self.chart_scale.axis.names:
            return texts
        return [metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, longest) for text in texts]


def _shortened(title: str, metrics: QFontMetrics, room: int) -> str:
    """The unit in brackets at its end is the last thing to go."""
    if metrics.horizontalAdvance(title) > room and title.endswith(")"):
        name, bracket, unit = title.rpartition(" (")
        name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room - metrics.horizontalAdvance(bracket + unit))
        if bracket:
            title = name + bracket + unit if len(name) > _FEWEST_LETTERS else unit.removesuffix(")")
    return metrics.elidedText(title, Qt.TextElideMode.ElideRight, room)


class ChartItem(pg.GraphicsWidget):  # type: ignore[misc]
    """A `ViewBox` and two axes. pyqtgraph's `PlotItem` would add seven menus that nothing shows and nothing frees."""

    def __init__(self, *, has_heading: bool) -> None:
        super().__init__()
        self.vb = pg.ViewBox(enableMenu=False)
        self.vb.disableAutoRange()
        self.scale_axes = _ScaleAxis("bottom"), _ScaleAxis("left")
        self._grid = QGraphicsGridLayout(self)
        self._grid.setSpacing(0)
        self._grid.addItem(self.vb, 0, 1)
        self._grid.setRowStretchFactor(0, 1)
        self._grid.setColumnStretchFactor(1, 1)
        for axis, cell in zip(self.scale_axes, ((1, 1), (0, 0)), strict=True):
            axis.linkToView(self.vb)
            axis.setCacheMode(_CACHED)
            self._grid.addItem(axis, *cell)
        self.chart = Chart(Axis(), Axis())
        # What the user has chosen, over what the chart says.
        self.is_zoomed = False
        self.logs: dict[int, bool] = {}
        self.density = 1.0
        self.magnification = 1.0
        self.shares_axis = False
        self._has_heading = has_heading
        self._heading = QGraphicsTextItem(self)
        self._heading.document().setDocumentMargin(2)
        self._notice = pg.TextItem(anchor=(0.5, 0.5))
        self._heading.setFont(theme.plain_font)
        self._notice.setFont(theme.plain_font)
        self._notice.setParentItem(self.vb)
        self._words: object = None
        self._fed: list[tuple[Any, Mark | None]] = []
        self._fed_for: object = None
        self._fed_span: object = None
        self._tick_room = 0
        self.vb.sigRangeChangedManually.connect(self._moved)

    @property
    def scales(self) -> tuple[Scale, Scale]:
        return self.scale_axes[0].chart_scale, self.scale_axes[1].chart_scale

    def display(self, chart: Chart) -> None:
        titles = [(each.across.title, each.up.title) for each in (chart, self.chart)]
        if titles[0] != titles[1]:
            self.is_zoomed = False
            self.logs = {}
            self._tick_room = 0
        self.chart = chart
        sides = (axis._replace(log=self.logs.get(side, axis.log)) for side, axis in enumerate((chart.across, chart.up)))
        chosen = replace(chart, **dict(zip(("across", "up"), sides, strict=True)))  # type: ignore[arg-type]
        for side, axis in enumerate(self.scale_axes):
            axis.magnification = self.magnification
            before = axis.chart_scale
            axis.chart_scale = Scale.of(chosen, side)
            if before.axis != axis.chart_scale.axis:
                axis.picture = None
                axis.update()
        if not self.is_zoomed:
            # Bars and boxes all stay in view while their values are stretched.
            self.vb.setMouseEnabled(y=bool(chart.across.names) or not 0 < len(chart.up.names) <= _NAMES_IN_VIEW)
            self.vb.invertY(chart.up.reversed)
            self._fit()
        self._feed_marks()
        self._write()

    def _fit(self) -> None:
        """The limits keep the wheel from reaching numbers too large or too close to draw."""
        spans = [scale.span for scale in self.scales]
        if [list(span) for span in spans] == self.vb.viewRange():
            return
        limits = [[low - _FARTHEST * (high - low), high + _FARTHEST * (high - low)] for low, high in spans]
        for limit, scale in zip(limits, self.scales, strict=True):
            if scale.axis.log:
                limit[:] = max(limit[0], -300), min(limit[1], 300)
        (left, right), (bottom, top) = limits
        narrowest, flattest = ((high - low) / _CLOSEST for low, high in spans)
        self.vb.setLimits(xMin=left, xMax=right, yMin=bottom, yMax=top, minXRange=narrowest, minYRange=flattest)
        self.vb.setRange(xRange=spans[0], yRange=spans[1], padding=0)
        self.vb.updateMatrix()

    def show_all(self) -> None:
        self.is_zoomed = False
        self._tick_room = 0
        self.display(self.chart)

    def switch_log(self, side: int) -> None:
        self.logs[side] = not self.scales[side].axis.log
        self.show_all()

    def as_shown(self, chart: Chart | None = None) -> Chart:
        """Its chart, or another like it, with the user's zoom and axes."""
        chart = chart or self.chart
        axes = []
        for axis, scale, ends in zip((chart.across, chart.up), self.scales, self.vb.viewRange(), strict=True):
            span = (scale.value(ends[0]), scale.value(ends[1])) if self.is_zoomed else axis.span
            axes.append(axis._replace(span=span, log=scale.axis.log))
        return replace(chart, across=axes[0], up=axes[1])

    def _moved(self) -> None:
        self.is_zoomed = True
        self._feed_marks()
        self._write()

    def _feed_marks(self) -> None:
        across, up = self.scales
        across = replace(across, span=self.vb.viewRange()[0])
        context = theme.palette, self.density, [each.floor if each.axis.log else None for each in self.scales]
        is_as_before, has_moved = context == self._fed_for, across.span != self._fed_span
        self._fed_for, self._fed_span = context, across.span
        marks = self.chart.marks
        for number, (item, old) in reversed(list(enumerate(self._fed))):
            if number >= len(marks) or type(old) is not type(marks[number]):
                self.vb.removeItem(item)
                self._fed[number] = None, None
        self._fed = (self._fed + [(None, None)] * len(marks))[: len(marks)]
        for number, (mark, (item, old)) in enumerate(zip(marks, self._fed, strict=True)):
            if item is None:
                item = ITEMS[type(mark)]()
                self.vb.addItem(item, ignoreBounds=True)
                item.setZValue(number)
            is_still = is_as_before and _is_same(mark, old) and not (has_moved and depends_on_view(mark))
            # Dots that stay as they are, such as a table's rows, are then copied and not drawn.
            is_copied = is_still and isinstance(mark, Dots) and not self.is_zoomed
            mode = _CACHED if is_copied else QGraphicsItem.CacheMode.NoCache
            if item.cacheMode() != mode:
                item.setCacheMode(mode)
            item.setVisible(len(mark.x) > 0)
            if not is_still:
                feed(item, mark, across, up, theme.palette, self.density, self.magnification)
            self._fed[number] = item, mark

    def _write(self) -> None:
        """The words round the plot, and the room for them."""
        chart, palette = self.chart, theme.palette
        metrics = QFontMetrics(self.font())
        bottom, left = self.scale_axes
        left.longest = round(0.42 * self.size().width())
        low, high = self.vb.viewRange()[1]
        places = left.tickValues(low, high, self.size().height() * self.magnification)[0][1]
        widest = max(map(metrics.horizontalAdvance, left.tickStrings(places, 1, 1)), default=0)
        # It only grows, or a live plot would shiver.
        self._tick_room = max(0 if chart.up.names else self._tick_room, widest + 6)
        said = " ".join([chart.title, chart.hint, *(f"   {mark.label}" for mark in chart.legend)])
        has_room = metrics.horizontalAdvance(said) < self.size().width() or self.size().height() > 260
        top = heading(chart if has_room else replace(chart, hint="")) if self._has_heading else ""
        words = top, chart.across.title, chart.up.title, chart.notice, self._tick_room, self.size(), palette
        if words == self._words:
            return
        self._words = words
        self._heading.setTextWidth(self.size().width())
        self._heading.setHtml(top)
        above = self._heading.boundingRect().height() + 3 if top else 6
        self._grid.setContentsMargins(2, above, 14, 0)
        self.vb.setBackgroundColor(colour(palette.field) if self._has_heading else None)
        line = metrics.height()
        for axis, title, room in (
            (bottom, chart.across.title, self.size().width() - self._tick_room - line),
            (left, chart.up.title, self.size().height() - above - line),
        ):
            axis.setVisible(not chart.notice)
            axis.setPen(colour(palette.line))
            axis.setTextPen(colour(palette.faint))
            axis.setLabel(escape(_shortened(title, metrics, int(room) - 8)), color=colour(palette.faint).name())
            axis.resizeEvent()  # pyqtgraph centres a title only then
        bottom.setVisible(not (chart.notice or self.shares_axis))
        bottom.setHeight(0 if self.shares_axis else line + 3 + (line if chart.across.title else 0))
        left.setWidth(self._tick_room + (line + 4 if chart.up.title else 0))
        self._grid.activate()
        self._notice.setText(chart.notice, colour(palette.faint))
        self._notice.setPos(self.vb.rect().center())

    def to_scene(self, x: ArrayLike, y: ArrayLike) -> Floats2:
        self.vb.updateMatrix()
        to_scene = self.vb.childGroup.sceneTransform()
        across, up = self.scales
        places = np.column_stack([across.places(x), up.places(y)])
        found: Floats2 = places * (to_scene.m11(), to_scene.m22()) + (to_scene.dx(), to_scene.dy())
        return found

    def values_at(self, position: QPointF) -> tuple[float, float]:
        place = self.vb.mapSceneToView(position)
        return self.scales[0].value(place.x()), self.scales[1].value(place.y())

    def is_under(self, position: QPointF) -> bool:
        return bool(self.isVisible() and self.vb.sceneBoundingRect().contains(position))

    def pointed_at(self, position: QPointF) -> Pointed:
        """The nearest point in reach, if possible one that can be clicked; failing that, the place itself."""
        at = np.array([position.x(), position.y()])
        found = []
        for mark in self.chart.marks:
            if not isinstance(mark, Line | Dots | Boxes) or mark.is_guide or not len(mark.x):
                continue
            places = self.to_scene(mark.x, mark.y)
            if isinstance(mark, Boxes):
                corners = np.sort([places, self.to_scene(mark.right, mark.top)], axis=0)
                places = corners.mean(axis=0)
                distances = np.hypot(*(at.clip(*corners) - at).T)
            else:
                distances = np.hypot(*(places - at).T)
            point = int(np.nan_to_num(distances, nan=np.inf).argmin())
            # The points of a line may lie far apart.
            if distances[point] < (4 * _REACH if isinstance(mark, Line) else _REACH):
                words = mark.tips[point] if mark.tips else self._describe(mark.label, mark.x[point], mark.y[point])
                pointed = Pointed(QPointF(*places[point]), words, mark.keys[point] if mark.keys else None)
                found.append(((not mark.keys, distances[point] + _REACH * isinstance(mark, Line)), pointed))
        if found:
            return min(found, key=lambda each: each[0])[1]
        return Pointed(position, self._describe("", *self.values_at(position)), None)

    def _describe(self, label: str, x: float, y: float) -> str:
        across, up = self.scales
        lines = [
            f"{scale.axis.title}: {scale.text(value, 6)}".removeprefix(": ") for scale, value in ((across, x), (up, y))
        ]
        return "\n".join(filter(None, [label, *lines]))
