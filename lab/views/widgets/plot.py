"""Live curves."""

import html
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QTextDocument
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from lab.core.arrays import Floats
from lab.core.ticks import log_ticks, round_ticks
from lab.views.theme import colour, theme
from lab.views.updates import Columns, Sheet
from lab.views.widgets.controls import Button, Choice, fill, label

_PAGE = QSize(900, 450)
_EARLIER_RUNS = 6


@dataclass(frozen=True)
class Line:
    """A metric to draw. `ink` names a colour of the palette; a `minor` line is thin and dashed.

    One that `counts` has whole numbers.
    """

    metric: str
    title: str
    ink: str
    minor: bool = False
    counts: bool = False


@dataclass(frozen=True)
class Chart:
    """What a tab plots. `axes` maps each column that can run along the bottom to its title."""

    title: str
    lines: tuple[Line, ...]
    axes: Mapping[str, str] = field(default_factory=lambda: {"step": "step"})
    span: tuple[float, float] | None = None
    logarithmic: bool = False
    logarithmic_axes: tuple[str, ...] = ()
    keeps_runs: bool = False
    height: int = 150
    # A plot beside this one, for numbers in another unit.
    second: "Chart | None" = None


class _PlainAxis(pg.AxisItem):  # type: ignore[misc]
    """A few well-spaced ticks, written as people write them, on a logarithmic scale too."""

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room = max(3.0, size / (22 if self.orientation == "left" else 90))
        ticks = (log_ticks if self.logMode else round_ticks)(low, high, room)
        return [(1.0, [tick for tick in ticks if low <= tick <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10 ** min(value, 300) if self.logMode else value:,.7g}" for value in values]


class LivePlot(QWidget):
    def __init__(self, chart: Chart) -> None:
        super().__init__()
        self._chart = chart
        self._sheet = Sheet()
        self._earlier: list[Columns] = []
        self.curves: dict[str, dict[str, Any]] = {}
        self.earlier_curves: list[Any] = []

        self.plot = pg.PlotWidget(axisItems={side: _PlainAxis(side, maxTickLength=0) for side in ("left", "bottom")})
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setAcceptDrops(False)
        self.plot.viewport().setAcceptDrops(False)
        self.plot.setMenuEnabled(False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("0,000,000") + 22)
        self.plot.getPlotItem().layout.setContentsMargins(6, 6, 26, 4)

        self.legend = QLabel(textFormat=Qt.TextFormat.RichText)
        self.legend.setWordWrap(True)
        self.legend.setMinimumHeight(self.fontMetrics().height() + 6)
        self.axis = Choice(chart.axes, "What runs along the bottom of the plot")
        self.axis.currentIndexChanged.connect(self._rebuild)
        self.clear = Button("broom", "Take the earlier runs off the plot", self.forget_runs, text="Clear earlier")
        against = label("against", "faint")
        header = fill(QHBoxLayout(), self.legend, self.clear, against, self.axis, margins=(12, 3, 10, 0), gap=8)
        header.setStretch(0, 1)
        column = fill(QVBoxLayout(), header, self.plot, gap=0)
        column.setStretch(1, 1)
        self.second = LivePlot(chart.second) if chart.second else None
        row = fill(QHBoxLayout(self), column, *filter(None, [self.second]), gap=0)
        for index, share in enumerate((3, 2)[: row.count()]):
            row.setStretch(index, share)
        for widget in (against, self.axis):
            widget.setVisible(len(chart.axes) > 1)
        self.setMinimumHeight(110)
        theme.changed.connect(self._rebuild)
        self._rebuild()

    def use_chart(self, chart: Chart) -> None:
        """The new chart has the same axes."""
        if chart != self._chart:
            self._chart, self._sheet = chart, Sheet()
            self.plot.setYRange(0, 1)  # the old range may be absurd as logarithms
            self._rebuild()

    def keep_run(self, ended: Columns) -> None:
        """Keep the curves of a run that ended, if the chart does that and it went anywhere."""
        if self._chart.keeps_runs and len(ended["step"]) > 1:
            self._earlier = [*self._earlier, ended][-_EARLIER_RUNS:]
            self._rebuild()

    def forget_runs(self) -> None:
        self._earlier = []
        self._rebuild()

    def display(self, sheet: Sheet) -> None:
        self._sheet, entries = sheet, []
        if self.second:
            self.second.display(sheet)
        # Beside a fork there is enough to compare without the means and the earlier runs.
        shown = [] if sheet.beside else [*self.earlier_curves]
        for curve in self.earlier_curves:
            curve.setVisible(not sheet.beside)
        for line in self._chart.lines:
            for part, curve in self.curves[line.metric].items():
                columns = getattr(sheet, part)
                curve.setVisible(line.metric in columns and not (line.minor and sheet.beside))
                if curve.isVisible():
                    curve.setData(*self._points(line, columns), connect="finite")
                    curve.setVisible(len(columns["step"]) > 1 or part != "future")
                    shown.append(curve)
                    if part != "future":
                        entries.append(self._legend_entry(line, columns[line.metric][-1], original=part == "beside"))
        self.legend.setText("&nbsp;&nbsp; ".join(entries))
        self._fit([curve.getData() for curve in shown])

    def write(self, write: Callable[[QSize, Callable[[QPainter], None]], None]) -> None:
        """Hand a size and a painting function to a writer. The plot is laid out afresh at a size that suits a page."""
        copy = LivePlot(self._chart)
        copy.axis.setCurrentIndex(self.axis.currentIndex())
        copy._earlier, copy._sheet = self._earlier, self._sheet
        copy.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        copy.resize(_PAGE)
        copy.show()
        copy._rebuild()

        def paint(painter: QPainter) -> None:
            painter.fillRect(copy.rect(), colour(theme.palette.window))
            for part in filter(None, (copy, copy.second)):
                corner = part.plot.mapTo(copy, QPoint())
                part.plot.render(painter, QRectF(corner, part.plot.size()), part.plot.rect())
                legend = QTextDocument(defaultFont=self.font())
                legend.setHtml(f'<span style="color:{colour(theme.palette.text).name()}">{part.legend.text()}</span>')
                painter.translate(corner.x() + 8, 4)
                legend.drawContents(painter)
                painter.translate(-corner.x() - 8, -4)

        try:
            write(_PAGE, paint)
        finally:
            copy.close()
            copy.deleteLater()

    def _points(self, line: Line, columns: Columns) -> tuple[Floats, Floats]:
        racer, axis = line.metric.partition(".")[0], self.axis.currentData()
        x, y = columns[own if (own := f"{racer}.{axis}") in columns else axis], columns[line.metric]
        if axis in self._chart.logarithmic_axes:
            x = np.log10(np.where(x > 0, x, np.nan))
        return x, np.log10(np.maximum(y, 1e-12)) if self._chart.logarithmic else y

    def _ink(self, line: Line, *, original: bool) -> QColor:
        """The run beside is grey or, where several lines would then be alike, a pale version of each."""
        if not original:
            return colour(getattr(theme.palette, line.ink))
        several = sum(not each.minor for each in self._chart.lines) > 1
        return colour(getattr(theme.palette, line.ink), 0.45) if several else colour(theme.palette.faint)

    def _legend_entry(self, line: Line, value: float, *, original: bool) -> str:
        ink = self._ink(line, original=original).name(QColor.NameFormat.HexArgb)
        is_whole = (line.counts or abs(value) >= 1000) and abs(value) < 1e12
        number = "" if math.isnan(value) else f"{value:,.0f}" if is_whole else f"{value:#.3g}"
        mark, title = "&#9476;" if line.minor else "&#9679;", line.title
        if original:
            title = "original" if line.metric in self._sheet.past else f"{title}, original"
        words = f" {html.escape(title)} <b>{number.rstrip('.')}</b>".replace(" ", "&nbsp;")
        return f'<b style="color:{ink}">{mark}</b>{words}'

    def _fit(self, points: list[tuple[Floats, Floats]]) -> None:
        def extent(axis: int) -> tuple[float, float]:
            values = np.concatenate([pair[axis] for pair in points] or [np.empty(0)])
            values = values[np.isfinite(values)]
            return (values.min(), values.max()) if len(values) else (0.0, 1.0)

        # Growing in stages keeps the ticks still for most of the time.
        (left, right), (low, high) = extent(0), self._chart.span or extent(1)
        if self.axis.currentData() in self._chart.logarithmic_axes:
            right = max(math.ceil(right * 4) / 4, left + 1)
        else:
            left, right = 0, 1.25 ** math.ceil(math.log(max(right, 12), 1.25))
        margin = 0.06 * (high - low) if high - low > 1e-6 * abs(high) else 0.5
        self.plot.setRange(xRange=(left, right), yRange=(low - margin, high + margin), padding=0)

    def _add_curve(self, line: Line, part: str) -> Any:
        ink, wide = self._ink(line, original=part == "beside"), not line.minor and part in ("past", "beside")
        if part in ("future", "earlier"):
            ink.setAlphaF(0.5)
        stroke = pg.mkPen(ink, width=(2 if wide else 1) * self.devicePixelRatioF())
        stroke.setStyle(Qt.PenStyle.DashLine if line.minor else Qt.PenStyle.SolidLine)
        stroke.setCapStyle(Qt.PenCapStyle.FlatCap)
        curve = pg.PlotCurveItem(pen=stroke, antialias=wide or self.devicePixelRatioF() == 1)
        # Qt strokes a wide antialiased path hundreds of times more slowly than the same segments one by one.
        curve.setSegmentedLineMode("on" if wide else "off")
        curve.setZValue(part == "past")
        self.plot.addItem(curve)
        return curve

    def _rebuild(self) -> None:
        self.plot.getAxis("left").logMode = self._chart.logarithmic
        palette = theme.palette
        self.plot.clear()
        self.plot.setBackground(colour(palette.window))
        for side, title in (("left", self._chart.title), ("bottom", self.axis.currentText())):
            axis = self.plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(colour(palette.line))
            axis.setTextPen(colour(palette.faint))
            axis.setStyle(tickTextOffset=3, hideOverlappingLabels=False)
            axis.setLabel(title, color=colour(palette.faint).name())
        bottom = self.plot.getAxis("bottom")
        bottom.setHeight(2 * self.fontMetrics().height() + 1)
        bottom.logMode = self.axis.currentData() in self._chart.logarithmic_axes
        self.earlier_curves = []
        for columns in self._earlier:
            for line in self._chart.lines:
                if line.metric in columns and not line.minor:
                    self.earlier_curves.append(self._add_curve(line, "earlier"))
                    self.earlier_curves[-1].setData(*self._points(line, columns), connect="finite")
        self.curves = {
            line.metric: {
                part: self._add_curve(line, part) for part in ("past", "future", "beside")[: 1 if line.minor else 3]
            }
            for line in self._chart.lines
        }
        self.clear.setVisible(bool(self._earlier))
        self.display(self._sheet)
