"""Training a network: its pages, its table, and its predictions."""

import math
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from lab.charts.curves import Plot, Series
from lab.core.settings import OWN
from lab.engines.interventions import Adjust
from lab.engines.train.engine import Training
from lab.engines.train.frames import TrainFrame, TrainViewport
from lab.engines.train.grading import Roc
from lab.engines.train.settings import MAX_FOLDS, TrainSettings
from lab.runs.setup import Setup
from lab.views.graphs.chart_item import ChartItem
from lab.views.graphs.chart_view import Placed
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.inks import INKS, class_ink
from lab.views.tabs.tables.columns import TrainColumns
from lab.views.tabs.tables.importer import Importer
from lab.views.tabs.tables.predictions import use_saved_model
from lab.views.tabs.train import fit, grades, reports
from lab.views.widgets.controls import Choice, NameLabel, label, reveal, toggle
from lab.views.widgets.drawing import write
from lab.views.widgets.theme import theme

_PICK_REACH = 12
_PAGES = {
    "fit": "The fit",
    "folds": "Folds",
    "classes": "Classes",
    "inputs": "Inputs",
    "sizes": "Units",
    "passengers": "Passengers",
}
# The share of the height that the live curves get while training is watched, beside a report, and on request.
_CURVES_SHARE, _STRIP_SHARE, _LARGE_SHARE = 0.45, 0.25, 0.75
_TRAINING_PAGES = ("fit", "folds")
Axis = Annotated[int, Field(ge=-1, lt=2**31)]
_REPORTS = {
    "folds": reports.folds_page,
    "classes": grades.classes_page,
    "inputs": grades.inputs_page,
    "sizes": reports.sizes_page,
    "passengers": reports.passengers_page,
}


def _lines() -> list[Series]:
    lines = []
    for name, ink in INKS.items():
        title = {"grow": "Training", OWN: "Your best"}.get(name, f"{name.upper()} best")
        lines.append(Series(f"{name}.best", title, ink))
        lines += [Series(f"{name}.{kind}", kind, ink, minor=True) for kind in ("mean", "validation")]
    return lines + [
        Series(f"fold{n + 1}.validation", f"fold {n + 1}", class_ink(n), minor=True) for n in range(MAX_FOLDS)
    ]


class TrainCanvas(Canvas[Training, TrainFrame]):
    rate = 10
    is_line_drawing = True
    plot = Plot(
        "score",
        tuple(_lines()),
        axes={"step": "iterations", "evaluations": "evaluations", "seconds": "seconds"},
        logarithmic=True,
        logarithmic_axes=("evaluations", "seconds"),
        keeps_runs=True,
        height=190,
    )

    def __init__(self, control: Controller[Training]) -> None:
        super().__init__(control)
        self.row: int | None = None
        self._axes = (-1, -1)
        self._wanted_page = ""
        self.page = Choice({}, "What is shown")
        self.page.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.page.activated.connect(self._page_chosen)
        self.across = Choice({}, "The input across")
        self.up = Choice({}, "The input upwards")
        for choice in (self.across, self.up):
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.setMinimumWidth(90)
            choice.setMaximumWidth(190)
            choice.activated.connect(self._axes_chosen)
        self._is_dragging = False
        self.curves = toggle("chart-line", "Curves", "Give the live curves most of the room", self.refresh)
        self._against = label("against", "faint")
        self._name = NameLabel()
        # A new table gets five folds if it has the rows for them.
        self.importer = Importer(
            self, "train", TrainColumns, lambda table: TrainSettings(folds=5 * (50 <= len(table) <= 20_000))
        )

    def tools(self) -> list[QWidget | None]:
        return [self.importer.button, self.page, self.up, self._against, self.across, self._name, self.curves]

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "page": Attribute("_wanted_page", str),
            "axes": Attribute("_axes", tuple[Axis, Axis]),
            "row": Attribute("row", Index | None),
            "curves": self.curves,
        }

    def _share_room(self) -> None:
        is_watched = self.frame is None or self.frame.page in _TRAINING_PAGES
        share = _LARGE_SHARE if self.curves.isChecked() else _CURVES_SHARE if is_watched else _STRIP_SHARE
        before = self.plot_share[0] if self.plot_share else 0.0
        if share != before:
            self.plot_share = share, _LARGE_SHARE in (share, before)

    def request(self) -> TrainViewport:
        return TrainViewport(**self.surface(), page=self._wanted_page, across=self._axes[0], up=self._axes[1])

    def rate_for(self, setup: Setup) -> float:
        settings = cast(TrainSettings, setup.settings)
        return 4 if settings.optimizer == "grow" else 30 if settings.folds or settings.search_units else self.rate

    def begin(self, setup: Setup) -> None:
        self.row = None
        self.importer.has_own = bool(setup.source)
        self._name.setText(f" {setup.source.name}" if setup.source else "")
        subject = setup.source, setup.settings.model_dump(include={"data", "column", "inputs", "ignore", "features"})
        if subject != self.subject:
            self.subject = subject
            self._axes = -1, -1
            self._wanted_page = ""
        self.refresh()

    def display(self, frame: TrainFrame) -> None:
        self.idle_settings = () if frame.sample.classes else ("class_weights", "threshold", "encoding", "probabilities")
        self.page.offer({page: title for page, title in _PAGES.items() if page in frame.pages})
        self.page.choose(frame.page)
        for choice, feature in ((self.across, frame.across), (self.up, frame.up)):
            choice.offer(dict(zip(map(str, range(len(frame.sample.names))), frame.sample.names, strict=True)))
            choice.setCurrentIndex(feature)
        outcome = self.fontMetrics().elidedText(frame.sample.outcome, Qt.TextElideMode.ElideRight, self.width() // 7)
        self._against.setText("against" if frame.sample.classes else f"{outcome} against")
        super().display(frame)
        self._show_choices()
        self._share_room()

    def _show_choices(self) -> None:
        if self.frame:
            is_fit, has_up = self.page.currentData() == "fit", bool(self.frame.sample.classes)
            for tool, shown in (
                (self.page, self.page.count() > 1),
                (self.across, is_fit),
                (self.up, is_fit and has_up),
                (self._against, is_fit),
            ):
                reveal(tool, shown)

    def _page_chosen(self) -> None:
        self._wanted_page = self.page.currentData()
        self.refresh()

    def _axes_chosen(self) -> None:
        across, up = self.across.currentIndex(), self.up.currentIndex()
        # Choosing the other axis's input swaps the two.
        self._axes = (self.frame.up, self.frame.across) if across == up and self.frame else (across, up)
        self.refresh()

    def open(self, path: Path) -> None:
        if path.suffix.lower() == ".model":
            use_saved_model(self, path)
        else:
            self.importer.open(path)

    def paste(self, text: str) -> None:
        self.importer.paste(text)

    def _headline(self, frame: TrainFrame) -> str:
        if frame.page == "folds" and not frame.report:
            return "Training the folds…"
        return fit.headline(frame) if frame.page == "fit" else frame.report.headline if frame.report else ""

    def place_charts(self, frame: TrainFrame) -> list[Placed]:
        area = self.area.adjusted(6, self.fontMetrics().height() + 8 if self._headline(frame) else 2, 0, -2)
        if self.row is not None and self.row >= len(frame.sample.answers):
            self.row = None
        return _REPORTS[frame.page](frame, area) if frame.page in _REPORTS else fit.fit_page(frame, area, self.row)

    def roc(self) -> Roc | None:
        """The curve, if one is on show."""
        return (
            self.frame.report.grades.roc if self.frame and self.frame.page == "classes" and self.frame.report else None
        )

    def _set_threshold(self, position: QPointF) -> None:
        if roc := self.roc():
            threshold = grades.threshold_at(roc, *self.charts[1].values_at(position))
            self.control.intervene(Adjust(changes={"threshold": threshold}))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (roc := self.roc()) and self.frame and self.frame.report:
            (dot,) = self.charts[1].to_scene(*grades.handle(roc, self.frame.report.threshold))
            self._is_dragging = math.dist(dot, event.position().toTuple()) < _PICK_REACH
        if not self._is_dragging:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging:
            self._set_threshold(event.position())
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False
        super().mouseReleaseEvent(event)

    def chart_clicked(self, item: ChartItem, position: QPointF, button: Qt.MouseButton) -> None:
        if self.roc() and item is self.charts[1]:
            self._set_threshold(position)
        elif self.frame and self.frame.page == "fit":
            self.row = cast(int | None, item.pointed_at(position).key)
            self.refresh()

    def escape(self) -> None:
        self.row = None
        self.refresh()

    def draw(self, painter: QPainter, frame: TrainFrame) -> None:
        line = self.fontMetrics().height()
        write(
            painter, QRectF(10, 3, self.width() - 16, line + 4), self._headline(frame), theme.palette.accent, bold=True
        )
        if frame.page == "fit" and self.row is not None:
            x, y = fit.places(frame)
            for item, verdict in zip(self.charts, frame.verdicts.values(), strict=False):
                box = item.vb.sceneBoundingRect()
                is_low = item.to_scene(x[[self.row]], y[[self.row]])[0, 1] > box.center().y()
                corner = QPointF(box.left() + 4, box.top() + 4 if is_low else box.bottom() - 3 * line - 26)
                self.draw_card(painter, fit.describe_row(frame, verdict, self.row), corner)
