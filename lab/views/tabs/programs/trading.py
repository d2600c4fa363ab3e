from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from lab.charts.chart import Axis, Boxes, Chart, Line, Mark
from lab.charts.curves import Plot, Series
from lab.core.arrays import Floats2
from lab.engines.inputs import Input
from lab.engines.programs.trading.engine import (
    Trading,
    TradingFrame,
    TradingSettings,
    TradingViewport,
    after_costs,
    price_files,
)
from lab.engines.programs.trading.market import Period
from lab.formats.formulas import Node
from lab.formats.notations import s_expression
from lab.runs.setup import Setup
from lab.views.graphs.chart_view import Placed, in_a_row
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.programs.canvas import ProgramCanvas
from lab.views.tabs.programs.trees import draw_tree
from lab.views.tabs.tables.inputs import Prices
from lab.views.tabs.tables.opener import Opener
from lab.views.tabs.tables.predictions import TABLE_FILES
from lab.views.widgets.controls import menu_button
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.drawing import ARROWS, LEFT, RIGHT, write
from lab.views.widgets.theme import theme

_POINTS_DRAWN, _LINEAR_RANGE, _ROOM_FOR_RULE = 800, 30, 760
_COSTS = "Profits are after {:.2%} of the starting money a trade; in brackets, the book's, with no costs."
_DISCLAIMER = "This is an experiment, not investment advice."


def _profit(history: Floats2 | None, cost: float) -> str:
    """After costs and, in brackets, before."""
    return "…" if history is None else f"{after_costs(history, cost)[-1]:+,.1%} ({history[-1, 0]:+,.1%})"


def _equity(frame: TradingFrame, period: Period, histories: Sequence[Floats2 | None], title: str) -> Chart:
    days = period.days
    shown = np.linspace(0, len(days) - 1, min(len(days), _POINTS_DRAWN)).round().astype(int)
    marks: list[Mark] = [Line(days[shown], (period.held - frame.cost)[shown], "orange", "Buy and hold", width=1)]
    for run, history in sorted(enumerate(histories), key=lambda each: each[0] == frame.shown):
        if history is not None:
            style = ("accent", f"Run {run + 1}", 1.0) if run == frame.shown else ("wall", "", 0.5)
            marks.append(Line(days[shown], 1 + after_costs(history, frame.cost)[shown], *style, width=1))
    low, high = min(mark.y.min() for mark in marks), max(mark.y.max() for mark in marks)
    if (history := histories[frame.shown]) is not None:
        trades = days[np.append(np.flatnonzero(np.diff(history[:, 1])), len(days) - 1)]
        bought, sold = trades[:-1:2], trades[1::2]
        marks.insert(
            0,
            Boxes(
                bought,
                0 * bought + low,
                "accent",
                "in the market" if len(bought) else "",
                opacity=0.12,
                right=sold,
                top=0 * sold + high,
                is_guide=True,
            ),
        )
    across = Axis("" if frame.is_dated else "day", (days[0], days[-1]), dates=frame.is_dated)
    return Chart(across, Axis("1 + profit after costs", log=low > 0 and high > _LINEAR_RANGE * low), marks, title)


class TradingCanvas(ProgramCanvas[Trading, TradingFrame]):
    rate = 15
    main_page = "The trades"
    plot = Plot(
        "fitness",
        (
            Series("best", "Best of this run, in training", "accent"),
            Series("median", "its median", "orange", minor=True),
        ),
        axes={"step": "generation", "seconds": "seconds"},
        height=120,
    )

    def __init__(self, control: Controller[Trading]) -> None:
        super().__init__(control)
        self._run = 0
        self._source: Input | None = None
        self._evaluation_days = TradingSettings().evaluation_days
        self.opener = Opener(self)
        self.prices = menu_button("chart-line", "Prices", "Open your own prices", self._fill_menu)

    def tools(self) -> list[QWidget | None]:
        return [self.prices, self.page, self.next, None]

    def request(self) -> TradingViewport:
        return TradingViewport(**self.surface(), run=self._run)

    def view_parts(self) -> dict[str, ViewPart]:
        return {"run": Attribute("_run", Index), **super().view_parts()}

    def begin(self, setup: Setup) -> None:
        self._run = 0
        self._source = setup.source
        self._evaluation_days = cast(TradingSettings, setup.settings).evaluation_days
        self.refresh()

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Open prices…", lambda: self._choose("prices"))
        kinds = "prices", "counts of advancing stocks", "counts of declining stocks"
        menu.addAction("Open prices, advances and declines…", lambda: self._choose(*kinds))
        menu.addAction("Choose the columns…", self._preview).setEnabled(bool(self._source and self._source.path))
        menu.addAction("Back to the synthetic market", lambda: self.control.use_input(None)).setEnabled(
            bool(self._source)
        )

    def open(self, path: Path) -> None:
        self.opener.open(price_files(str(path))[0], Prices(path, self._evaluation_days), always=False)

    def _preview(self) -> None:
        if (source := self._source) and source.path:
            purpose = Prices(source.path, self._evaluation_days)
            self.opener.open(source.files[0], purpose, source.options, always=True)

    def _choose(self, *kinds: str) -> None:
        paths = []
        for kind in kinds:
            if not (path := choose_file(self, f"Open the daily {kind}", TABLE_FILES)):
                return
            paths.append(str(path))
        self.open(Path("+".join(paths)))

    def copy(self) -> None:
        if self.frame:
            self.copy_text(s_expression(self.frame.records[self.frame.shown].rule), "The rule")

    def trees(self, frame: TradingFrame) -> dict[str, Node]:
        return {f"Run {frame.shown + 1}: be in the market when this is above 0": frame.records[frame.shown].rule}

    def rows(self, frame: TradingFrame) -> list[QRectF]:
        """Of the table of runs: its heading, buy-and-hold, and each run."""
        box, count = self.inside, len(frame.records) + 2
        height = min(self.fontMetrics().height() + 3, 0.42 * box.height() / (count + 1.5))
        width = 0.56 * box.width() if box.width() > _ROOM_FOR_RULE else box.width()
        return [QRectF(box.left(), box.top() + 0.58 * box.height() + n * height, width, height) for n in range(count)]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.chart_at(event.position()):
            super().mousePressEvent(event)
        elif self.frame and self.is_on_main:
            self._run = next(
                (n for n, row in enumerate(self.rows(self.frame)[2:], 1) if row.contains(event.position())), 0
            )
            self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.frame and event.key() in ARROWS:
            self._run = max(1, self.frame.shown + 1 + sum(ARROWS[event.key()]))
            self.refresh()
        else:
            super().keyPressEvent(event)

    def main_charts(self, frame: TradingFrame) -> list[Placed]:
        top = self.inside.top() + self.fontMetrics().height() + 3
        training = _equity(frame, frame.training, [each.training for each in frame.records], "Training")
        evaluation = _equity(frame, frame.evaluation, [each.evaluation for each in frame.records], "Evaluation")
        charts = (
            training,
            replace(evaluation, hint="days that no search sees"),
        )
        return in_a_row(charts, QRectF(4, top, self.width() - 4, self.rows(frame)[0].top() - top))

    def draw_main(self, painter: QPainter, frame: TradingFrame) -> None:
        box, line, palette = self.inside, self.fontMetrics().height() + 3, theme.palette
        write(painter, QRectF(box.left(), box.top(), box.width(), line), frame.title, palette.text, bold=True)
        write(
            painter,
            QRectF(box.left(), box.bottom() - line, box.width(), line),
            f"{_COSTS.format(frame.cost)} {_DISCLAIMER}",
            palette.faint,
        )
        self._draw_runs(painter, frame)
        if box.width() > _ROOM_FOR_RULE:
            corner = self.rows(frame)[0].topRight() + QPointF(14, 0)
            draw_tree(painter, QRectF(corner, box.bottomRight() - QPointF(0, line)), frame.records[frame.shown].rule)

    def _draw_runs(self, painter: QPainter, frame: TradingFrame) -> None:
        palette, rows = theme.palette, self.rows(frame)
        held = [
            _profit(np.array([[period.held[-1] - 1, 1]]), frame.cost) for period in (frame.training, frame.evaluation)
        ]
        table = [
            (["Profit after costs", "Training", "Trades", "Evaluation"], palette.faint),
            (["Buy and hold", held[0], "1", held[1]], palette.orange),
        ]
        for run, record in enumerate(frame.records):
            name = f"Run {run + 1}" + (", best in training" if run == frame.best and len(frame.records) > 1 else "")
            cells = [
                name,
                _profit(record.training, frame.cost),
                f"{record.training[-1, 1]:,.0f}",
                _profit(record.evaluation, frame.cost),
            ]
            table.append((cells, palette.accent if run == frame.shown else palette.text))
        font = self.font()
        font.setPixelSize(max(5, min(self.fontInfo().pixelSize(), int(rows[0].height()) - 1)))
        painter.setFont(font)
        for row, (cells, ink) in zip(rows, table, strict=True):
            for text, (start, end) in zip(cells, ((0, 0.29), (0.29, 0.61), (0.61, 0.72), (0.72, 1)), strict=True):
                cell = row.adjusted(start * row.width(), 0, (end - 1) * row.width(), 0)
                write(painter, cell, text, ink, RIGHT if start else LEFT)
        painter.setFont(self.font())
        painter.setBrush(Qt.BrushStyle.NoBrush)
