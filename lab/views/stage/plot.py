"""Live curves."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from lab.charts.chart import Chart
from lab.charts.curves import Columns, Plot, Traces, curves_chart
from lab.runs.updates import USUAL_POINTS
from lab.views.graphs.chart_item import heading
from lab.views.graphs.chart_view import FullChart
from lab.views.widgets.controls import Button, Choice, fill, label
from lab.views.widgets.theme import theme

_EARLIER_RUNS, _MOST_POINTS = 6, 40_000


class LivePlot(QWidget):
    # `points` has.
    detail_changed = Signal()

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self._plot = plot
        self._traces = Traces()
        self._earlier: list[Columns] = []
        self.view = FullChart(has_headings=False)
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.view.moved.connect(self.detail_changed)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.axis = Choice(plot.axes, "What runs along the bottom of the plot")
        self.axis.currentIndexChanged.connect(self._draw)
        self.clear = Button("broom", "Take the earlier runs off the plot", self.forget_runs, text="Clear earlier")
        against = self._against = label("against", "faint")
        header = fill(QHBoxLayout(), self.legend, self.clear, against, self.axis, margins=(12, 3, 10, 0), gap=8)
        header.setStretch(0, 1)
        column = fill(QVBoxLayout(), header, self.view, gap=0)
        column.setStretch(1, 1)
        row = self._parts = fill(QHBoxLayout(self), column, gap=0)
        row.setStretch(0, 3)
        self.second = LivePlot(plot.second) if plot.second else None
        if self.second:
            row.addWidget(self.second, 2)
        for widget in (against, self.axis):
            widget.setVisible(len(plot.axes) > 1)
        theme.keep_sized(self, self._size)
        theme.on_change(self, self._draw)
        self._draw()

    def stand_upright(self) -> None:
        """For a place beside the picture: the second plot goes under the first."""
        self._parts.setDirection(QHBoxLayout.Direction.TopToBottom)
        self._parts.setStretch(0, 2)
        self._against.hide()
        self.axis.hide()

    def _size(self) -> None:
        self.legend.setMinimumHeight(self.fontMetrics().height() + 6)
        self.setMinimumHeight(40 + theme.pixels(60))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A long legend must not squeeze out the curves."""
        line = self.fontMetrics().lineSpacing()
        self.legend.setMaximumHeight(max(1, (self.height() - theme.pixels(80)) // line) * line + 6)

    @property
    def points(self) -> int:
        """How many each curve needs, which is more the closer the user looks."""
        (item,) = self.view.charts
        whole, shown = np.ptp(item.scales[0].span), np.ptp(item.vb.viewRange()[0])
        return int(min(USUAL_POINTS * max(1, round(whole / shown)), _MOST_POINTS))

    def use_plot(self, plot: Plot) -> None:
        """The new one has the same axes, and a second plot if the old one has."""
        if plot != self._plot:
            self._plot = plot
            if self.second and plot.second:
                self.second.use_plot(plot.second)
            self.display(Traces())

    def keep_run(self, ended: Columns) -> None:
        """Keep the curves of a run that ended, if the plot does that and it went anywhere."""
        if self._plot.keeps_runs and len(ended["step"]) > 1:
            self._earlier = [*self._earlier, ended][-_EARLIER_RUNS:]
        self._draw()
        self.view.show_all()

    def forget_runs(self) -> None:
        self._earlier = []
        self._draw()

    def display(self, traces: Traces) -> None:
        self._traces = traces
        if self.second:
            self.second.display(traces)
        self._draw()

    def charts(self, traces: Traces) -> list[Chart]:
        """As they are shown, but of other `traces`, such as finer ones."""
        (item,) = self.view.charts
        chart = item.as_shown(curves_chart(self._plot, self.axis.currentData(), traces, self._earlier))
        if not item.is_zoomed:
            chart = replace(chart, across=chart.across._replace(span=None))
        return [chart, *(self.second.charts(traces) if self.second else ())]

    def _draw(self) -> None:
        chart = curves_chart(self._plot, self.axis.currentData(), self._traces, self._earlier)
        self.view.display(chart)
        self.legend.setText(heading(chart))
        self.clear.setVisible(bool(self._earlier))
