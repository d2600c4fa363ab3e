"""A model's answers beside their inputs: for a table, and for one row typed in."""

import csv
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QTableView,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from lab.core.errors import LabError
from lab.core.numbers import short_number
from lab.engines.protocols import Predicting
from lab.engines.train.model_file import read_model
from lab.formats import sheets
from lab.formats.columns import Column
from lab.formats.files import replacing
from lab.formats.options import ReadOptions, without_flags
from lab.formats.predictions import SEE_CAUTIONS, Predictions
from lab.views.stage.canvas import AnyCanvas
from lab.views.tabs.tables.dialog import AUTOMATIC, advised, header_offers, option_choice
from lab.views.tabs.tables.purpose import Purpose, Reading
from lab.views.widgets.controls import Button, Choice, fill, label
from lab.views.widgets.dialogs import choose_file, choose_new_file
from lab.views.widgets.theme import colour, theme

TABLE_FILES = f"Tables ({' '.join(f'*{suffix}' for suffix in sheets.SUFFIXES)} *.txt *.data);;All files (*)"
_HINTS = {"number": "a number", "date": "such as 2024-03-31 or 2024-03-31 14:05", "time": "such as 14:05"}
_TYPING_MILLISECONDS, _CLASSES_NAMED, _COLUMNS_SIZED = 200, 6, 40
Index = QModelIndex | QPersistentModelIndex


class Predictor(NamedTuple):
    """`predict` is called on the run's thread."""

    summary: str
    inputs: list[Column]
    predict: Callable[[Predicting, Path, ReadOptions], Predictions]


class _Layout(Purpose):
    """Reads no more of a file than its sheets and lines."""

    read_options: ClassVar[Mapping[str, str]] = {}


def _advised(error: str) -> str:
    """No column's type can be chosen here."""
    return without_flags(error) if " Use --types" in error else advised(error)


def _answer_text(value: str | float) -> str:
    return value if isinstance(value, str) else "" if math.isnan(value) else short_number(value)


class PredictionsGrid(QAbstractTableModel):
    """Each row's id, answer, probabilities and caution, and then its inputs. Cells are spelt only when shown."""

    def __init__(self, predictions: Predictions, parent: QWidget) -> None:
        super().__init__(parent)
        table = predictions.table

        def given(column: int) -> Callable[[int], str]:
            return lambda row: table.text(column, table.values[row, column])

        def chance(values: list[float]) -> Callable[[int], str]:
            return lambda row: f"{values[row]:.1%}"

        first, *others = ((name, cells.__getitem__) for name, cells in predictions.columns.items())
        self._rows = len(table)
        self._columns: list[tuple[str, Callable[[int], str]]] = [
            first,
            (f"predicted {predictions.outcome}", lambda row: _answer_text(predictions.values[row])),
            *((f"p_{name}", chance(values)) for name, values in predictions.probabilities.items()),
            *((table.names[column], given(column)) for column in predictions.inputs),
            *others,
        ]
        self._answers = range(1, 2 + len(predictions.probabilities))

    def rowCount(self, parent: Index | None = None) -> int:
        return self._rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._columns[section][0] if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self._columns[index.column()][1](index.row())[:200]
        if role == Qt.ItemDataRole.ForegroundRole and index.column() in self._answers:
            return colour(theme.palette.accent)
        return None


def _editor(column: Column, changed: Callable[[], object]) -> QLineEdit | QComboBox:
    if column.levels:
        box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(["", *column.levels])
        box.editTextChanged.connect(lambda: changed())
        return box
    line = QLineEdit(placeholderText=_HINTS.get(column.kind, ""))
    line.textChanged.connect(lambda: changed())
    return line


class PredictionsDialog(QDialog):
    def __init__(self, canvas: AnyCanvas, predictor: Predictor, table: Path | None) -> None:
        super().__init__(canvas)
        self.setWindowTitle("Predictions")
        self._canvas = canvas
        self._predictor = predictor
        self._predictions: Predictions | None = None
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._predict_row)
        self.pages = QTabWidget()
        self.pages.addTab(self._row_page(), "One row")
        self.pages.addTab(self._table_page(), "A table")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        # Enter in a box must not close the dialog.
        buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        self._path: Path | None = None
        self.choices: dict[str, Choice] = {}
        footer = fill(
            QHBoxLayout(), label(predictor.summary, "faint", wrap=True), *self._make_choices(), buttons, gap=10
        )
        footer.setStretch(0, 1)
        fill(QVBoxLayout(self), self.pages, footer, margins=(12, 12, 12, 12), gap=10)
        self.resize(min(980, canvas.window().width() - 60), min(560, canvas.window().height() - 60))
        if table:
            self.pages.setCurrentIndex(1)
            self._open(table)

    def _make_choices(self) -> list[QWidget]:
        """A few new rows may not show what 1,500 or 01/02/2024 means."""
        widgets: list[QWidget] = []
        for name, kind in (("decimal", "number"), ("dates", "date")):
            if any(column.kind == kind for column in self._predictor.inputs):
                title, self.choices[name] = option_choice(name)
                self.choices[name].activated.connect(self._predict_again)
                widgets += [title, self.choices[name]]
        return widgets

    def _options(self, **layout: Choice) -> ReadOptions:
        return ReadOptions.checked({name: choice.currentData() for name, choice in (self.choices | layout).items()})

    def _predict_again(self) -> None:
        self._typing.start()
        self._predict_table()

    def _row_page(self) -> QWidget:
        self.editors = {column.name: _editor(column, self._typing.start) for column in self._predictor.inputs}
        form = QFormLayout(boxes := QWidget())
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, editor in self.editors.items():
            form.addRow(label(name[:40]), editor)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setWidget(boxes)
        self.answer = label(wrap=True)
        font = QFont(self.font())
        font.setBold(True)
        font.setPixelSize(round(1.5 * self.fontInfo().pixelSize()))
        self.answer.setFont(font)
        self.details = label("Type a row's inputs, and the answer appears here.", wrap=True)
        said = fill(QVBoxLayout(), self.answer, self.details, None, margins=(0, 8, 0, 0), gap=10)
        layout = fill(QHBoxLayout(page := QWidget()), scroll, said, margins=(4, 8, 8, 4), gap=24)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        return page

    def _table_page(self) -> QWidget:
        self.grid = QTableView()
        self.grid.verticalHeader().hide()
        self.grid.horizontalHeader().setResizeContentsPrecision(50)
        self.grid.setTabKeyNavigation(False)
        self.status = label("Open a table that has the model's input columns.", wrap=True)
        self.choose = Button(
            "folder-open-outline", "Predict for each row of a table", self._choose, text="Open a table…"
        )
        self.save = Button("content-save-outline", "Save the answers", self._save, text="Save as CSV…")
        self.save.setEnabled(False)
        header = fill(QHBoxLayout(), self.choose, self.save, self.status, gap=8)
        header.setStretch(2, 1)
        self._sheet_title, self.sheet = option_choice("sheet")
        self._header_title, self.header_row = option_choice("header_row")
        self.sheet.activated.connect(self._read_sheet)
        self.header_row.activated.connect(self._predict_table)
        choices = fill(QHBoxLayout(), self._sheet_title, self.sheet, self._header_title, self.header_row, None, gap=8)
        for place, stretch in ((1, 1), (3, 2), (4, 1)):
            choices.setStretch(place, stretch)
        self._offer_layout(Reading(None))
        fill(QVBoxLayout(page := QWidget()), header, choices, self.grid, margins=(0, 8, 0, 0), gap=8)
        return page

    def _offer_layout(self, reading: Reading) -> None:
        sheet = reading.sheet
        self.sheet.offer({name: name for name in sheet.names} if sheet else {})
        self.sheet.choose(sheet.name if sheet else "")
        self.header_row.offer(AUTOMATIC | header_offers(reading))
        for widget in (self._sheet_title, self.sheet):
            widget.setVisible(self.sheet.count() > 1)
        for widget in (self._header_title, self.header_row):
            widget.setVisible(sheet is not None)

    def _ask(
        self, work: Callable[[Predicting], Any], done: Callable[[Any], None], failed: Callable[[str], None]
    ) -> None:
        """A complaint is shown here, since the tab's banner is behind this dialog."""

        def attempt(engine: Predicting) -> Any:
            try:
                return work(engine)
            except LabError as error:
                return error

        def answered(found: Any) -> None:
            if isValid(self):
                failed(_advised(str(found))) if isinstance(found, LabError) else done(found)

        self._canvas.control.ask(attempt, answered)

    def _predict_row(self) -> None:
        cells = {
            name: (editor.text() if isinstance(editor, QLineEdit) else editor.currentText()).strip()
            for name, editor in self.editors.items()
        }
        predict, options = self._predictor.predict, self._options()

        def work(engine: Predicting) -> Predictions:
            # Through a file, so that a typed cell is read exactly as it would be in a table.
            with TemporaryDirectory(prefix="nature-lab-") as folder:
                with (path := Path(folder, "the typed row")).open("w", encoding="utf-8-sig", newline="") as file:
                    rows = [["typed row", *cells], ["1", *cells.values()]]
                    csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(rows)
                return predict(engine, path, options)

        def refused(message: str) -> None:
            self.answer.clear()
            self.details.setText(message.removeprefix("the typed row: ").replace("line 2: ", ""))

        self._ask(work, self._show_row, refused)

    def _show_row(self, predictions: Predictions) -> None:
        table, answer = predictions.table, _answer_text(predictions.values[0])
        self.answer.setText(f"{predictions.outcome}: {answer or 'no value'}")
        chances = sorted(predictions.probabilities.items(), key=lambda each: -each[1][0])[:_CLASSES_NAMED]
        parts = ["\n".join(f"{values[0]:.1%}  {name}" for name, values in chances)]
        if empty := [table.names[column] for column in predictions.inputs if math.isnan(table.values[0, column])]:
            parts.append(f"Taken as missing: {', '.join(empty[:12])}{', …' if len(empty) > 12 else '.'}")
        if caution := predictions.columns.get("caution"):
            parts.append(f"Caution: {caution[0]}.")
        parts += (without_flags(note) for note in predictions.notes if note != SEE_CAUTIONS)
        self.details.setText("\n\n".join(filter(None, parts)))

    def _choose(self) -> None:
        if table := choose_file(self, "The table to predict for", TABLE_FILES):
            self._open(table)

    def _open(self, path: Path) -> None:
        self._path = path
        self._offer_layout(Reading(None))
        self._read_sheet()

    def _read_sheet(self) -> None:
        self.header_row.choose("")
        if path := self._path:
            options = self._options(sheet=self.sheet)
            # The prediction meets the same complaint, and shows it.
            self._ask(lambda _: _Layout().read(path, options), self._offer_layout, lambda _: None)
            self._predict_table()

    def _predict_table(self) -> None:
        if not (path := self._path):
            return

        def refused(message: str) -> None:
            self._predictions = None
            self.grid.setModel(None)
            self.save.setEnabled(False)
            self.status.setText(message)

        def show(predictions: Predictions) -> None:
            self._predictions = predictions
            self.grid.setModel(PredictionsGrid(predictions, self.grid))
            for column in range(min(self.grid.model().columnCount(), _COLUMNS_SIZED)):
                self.grid.resizeColumnToContents(column)
            self.save.setEnabled(True)
            self.status.setText(
                " ".join([f"{len(predictions.values):,} rows of {path.name}.", *map(without_flags, predictions.notes)])
            )

        predict, options = self._predictor.predict, self._options(sheet=self.sheet, header_row=self.header_row)
        self.status.setText(f"Reading {path.name}…")
        self._ask(lambda engine: predict(engine, path, options), show, refused)

    def _save(self) -> None:
        def write(path: Path, predictions: Predictions) -> str:
            with replacing(path) as file:
                file.write(predictions.as_csv())
            return f"Saved {path.name}."

        try:
            path = choose_new_file(self, "Save the predictions", "predictions.csv", "CSV table (*.csv)")
        except LabError as error:
            self.status.setText(str(error))
            return
        if path and (predictions := self._predictions):
            self._ask(lambda _: write(path, predictions), self.status.setText, self.status.setText)


def _offer(canvas: AnyCanvas, predictor: Callable[[Predicting], Predictor], table: Path | None = None) -> None:
    def show(found: Predictor) -> None:
        dialog = PredictionsDialog(canvas, found, table)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    canvas.control.ask(predictor, show)


def _of_engine(engine: Predicting) -> Predictor:
    summary, inputs = engine.predicts_from()
    return Predictor(summary, inputs, lambda engine, path, options: engine.predict(path, options))


def predict_for_row(canvas: AnyCanvas) -> None:
    _offer(canvas, _of_engine)


def predict_for_table(canvas: AnyCanvas) -> None:
    if table := choose_file(canvas, "The table to predict for", TABLE_FILES):
        _offer(canvas, _of_engine, table)


def use_saved_model(canvas: AnyCanvas, path: Path | None = None) -> None:
    def opened(file: Path) -> Predictor:
        model = read_model(file)
        return Predictor(
            f"{file.name}: {model.description.summary}.",
            model.inputs,
            lambda _, new, options: model.predict(new, options),
        )

    if file := path or choose_file(canvas, "Open a saved model", "Models (*.model);;All files (*)"):
        _offer(canvas, lambda _: opened(file))
