"""Training a network: its pages, its table, and its predictions."""

from pathlib import Path
from typing import Annotated, cast

import numpy as np
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from lab.engines.contract import Adjust
from lab.engines.train.engine import Training
from lab.engines.train.grading import Roc
from lab.engines.train.picture import TrainFrame, TrainViewport
from lab.engines.train.settings import MAX_FOLDS, TrainSettings
from lab.runs.setup import Setup
from lab.views.tabs.train import fit, grades, reports
from lab.views.tabs.train.columns import TrainColumns
from lab.views.tabs.train.importer import Importer
from lab.views.tabs.train.inks import INKS
from lab.views.tabs.train.predictions import use_saved_model
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import Canvas, pen
from lab.views.widgets.controls import Choice, label, reveal, toggle
from lab.views.widgets.figures import Axes
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, Index, ViewPart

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
    "folds": reports.draw_folds,
    "classes": grades.draw_classes,
    "inputs": grades.draw_inputs,
    "sizes": reports.draw_sizes,
    "passengers": reports.draw_passengers,
}
_FOLD_INKS = ("blue", "orange", "green", "pink", "violet", "olive", "red", "faint")


def _lines() -> list[Line]:
    lines = []
    for name, ink in INKS.items():
        lines.append(Line(f"{name}.best", "Training" if name == "grow" else f"{name.upper()} best", ink))
        lines += [Line(f"{name}.{kind}", kind, ink, minor=True) for kind in ("mean", "validation")]
    return lines + [
        Line(f"fold{n + 1}.validation", f"fold {n + 1}", _FOLD_INKS[n % 8], minor=True) for n in range(MAX_FOLDS)
    ]


class TrainCanvas(Canvas[TrainFrame]):
    rate = 10
    is_line_drawing = True
    chart = Chart(
        "score",
        tuple(_lines()),
        axes={"step": "iterations", "evaluations": "evaluations", "seconds": "seconds"},
        logarithmic=True,
        logarithmic_axes=("evaluations", "seconds"),
        keeps_runs=True,
        height=190,
    )

    def __init__(self) -> None:
        super().__init__()
        self.row: int | None = None
        self._backdrop: tuple[object, QPixmap] | None = None
        self._setup: Setup | None = None
        self._axes, self._wanted_page = (-1, -1), ""
        self.page = Choice({}, "What is shown")
        self.page.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.page.activated.connect(self._page_chosen)
        self.across, self.up = Choice({}, "The input across"), Choice({}, "The input upwards")
        for choice in (self.across, self.up):
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.setMaximumWidth(190)
            choice.activated.connect(self._axes_chosen)
        self._is_dragging = False
        self._share = 0.0
        self.curves = toggle("chart-line", "Curves", "Give the live curves most of the room", self._share_room)
        self._against = label("against", "faint")
        self._name = label(role="faint")
        self._name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        # A new table gets five folds if it has the rows for them.
        self.importer = Importer(
            self, Training, TrainColumns, lambda table: TrainSettings(folds=5 * (50 <= len(table) <= 20_000))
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
        if share != self._share:
            is_asked_for = _LARGE_SHARE in (share, self._share)
            self._share = share
            self.plot_room_wanted.emit(share, is_asked_for)

    def viewport(self) -> TrainViewport:
        return TrainViewport(**self.surface(), page=self._wanted_page, across=self._axes[0], up=self._axes[1])

    def rate_for(self, setup: Setup) -> float:
        settings = cast(TrainSettings, setup.settings)
        return 4 if settings.optimizer == "grow" else 30 if settings.folds or settings.search_units else self.rate

    def begin(self, setup: Setup) -> None:
        old, self._setup, self.row, settings = self._setup, setup, None, cast(TrainSettings, setup.settings)
        self.importer.has_own = bool(setup.source)
        self._name.setText(f" {setup.source.name}" if setup.source else "")
        same = {"data", "column", "inputs", "ignore", "features"}
        if old is None or (old.source, old.settings.model_dump(include=same)) != (
            setup.source,
            settings.model_dump(include=same),
        ):
            self._axes, self._wanted_page = (-1, -1), ""
            self.subject_changed.emit()
        self.viewport_changed.emit()

    def display(self, frame: TrainFrame) -> None:
        self.idle_settings = () if frame.sample.classes else ("class_weights", "threshold", "encoding", "probabilities")
        self.page.offer({page: title for page, title in _PAGES.items() if page in frame.pages})
        self.page.choose(frame.page)
        for choice, feature in ((self.across, frame.across), (self.up, frame.up)):
            choice.offer(dict(zip(map(str, range(len(frame.sample.names))), frame.sample.names, strict=True)))
            choice.setCurrentIndex(feature)
        self._against.setText("against" if frame.sample.classes else f"{frame.sample.outcome[:20]} against")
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
        self.viewport_changed.emit()

    def _axes_chosen(self) -> None:
        across, up = self.across.currentIndex(), self.up.currentIndex()
        # Choosing the other axis's input swaps the two.
        self._axes = (self.frame.up, self.frame.across) if across == up and self.frame else (across, up)
        self.viewport_changed.emit()

    def open(self, path: Path) -> None:
        if path.suffix.lower() == ".model":
            use_saved_model(self, path)
        else:
            self.importer.open(path)

    def paste(self, text: str) -> None:
        self.importer.paste(text)

    def panels(self, frame: TrainFrame) -> list[fit.Panel]:
        return fit.panels(frame, QRectF(self.rect()), self.fontMetrics().height() + 2)

    def roc(self) -> tuple[Axes, Roc] | None:
        """Its place and the curve, if one is on show."""
        if self.frame and self.frame.page == "classes" and (report := self.frame.report) and report.grades.roc:
            axes = grades.classes_layout(QRectF(self.rect()), self.fontMetrics().height(), report).roc
            return (axes, report.grades.roc) if axes else None
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging and (shown := self.roc()):
            self.intervened.emit(Adjust(changes={"threshold": grades.threshold_at(*shown, event.position())}))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if shown := self.roc():
            reach = shown[0].box.adjusted(-_PICK_REACH, -_PICK_REACH, _PICK_REACH, _PICK_REACH)
            self._is_dragging = reach.contains(event.position())
            self.mouseMoveEvent(event)
        elif self.frame and self.frame.page == "fit":
            places = np.concatenate([panel.places(self.frame) for panel in self.panels(self.frame)])
            distances = np.hypot(*(places - (event.position().x(), event.position().y())).T)
            self.row = (
                int(distances.argmin()) % len(self.frame.sample.answers) if distances.min() < _PICK_REACH else None
            )
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.row = None
            self.update()
        event.ignore()

    def draw(self, painter: QPainter, frame: TrainFrame) -> None:
        painter.fillRect(self.rect(), colour(theme.palette.window))
        if report := _REPORTS.get(frame.page):
            report(painter, QRectF(self.rect()), frame)
            return
        panels = self.panels(frame)
        for panel, verdict in zip(panels, frame.verdicts.values(), strict=True):
            fit.draw_ground(painter, panel, verdict)
        if self.fixed_density:
            for panel in panels:
                fit.draw_fixtures(painter, frame, panel)
        else:
            painter.drawPixmap(0, 0, self._fixtures(frame, panels))
        for panel, (name, verdict) in zip(panels, frame.verdicts.items(), strict=True):
            fit.draw_verdict(painter, frame, panel, name, verdict)
            if self.row is not None and self.row < len(frame.sample.answers):
                at, box = QPointF(*panel.places(frame)[self.row]), panel.axes.box
                painter.setPen(pen(theme.palette.red, 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(at, 9, 9)
                top = (
                    box.top() + 4
                    if at.y() > box.center().y()
                    else box.bottom() - 3 * self.fontMetrics().lineSpacing() - 22
                )
                self.draw_card(painter, fit.describe_row(frame, verdict, self.row), QPointF(box.left() + 4, top))

    def _fixtures(self, frame: TrainFrame, panels: list[fit.Panel]) -> QPixmap:
        key = self.size(), self.density, theme.palette, frame.sample, frame.across, frame.up, len(panels)
        if self._backdrop is None or self._backdrop[0] != key:
            pixmap = QPixmap(self.size() * self.density)
            pixmap.setDevicePixelRatio(self.density)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setFont(self.font())
                for panel in panels:
                    fit.draw_fixtures(painter, frame, panel)
            self._backdrop = key, pixmap
        return self._backdrop[1]
