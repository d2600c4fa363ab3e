"""A table's first rows, under a choice of what each column is for."""

import csv
import io
from functools import partial
from typing import ClassVar, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from lab.core.errors import LabError
from lab.engines.programs.formula.settings import FormulaSettings
from lab.engines.train.preparation import uses_passengers
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task, is_identifier, listed, usual_outcome
from lab.formats.datasets import Table
from lab.views.theme import colour, theme
from lab.views.widgets.controls import Choice, fill, label

_ROWS_SHOWN, _CELLS_SHOWN = 50, 6000
_ROLES = {"input": "Input", "outcome": "Outcome", "ignore": "Ignore"}


S = TypeVar("S", TrainSettings, FormulaSettings)


class ColumnsDialog(QDialog, Generic[S]):
    verb: ClassVar[str]

    def __init__(self, parent: QWidget, name: str, table: Table, settings: S) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Columns of {name}")
        self.table: Table = table
        self._usual: list[int]
        self._settings: S = settings
        (outcome, self._usual), count = self.usual(), len(table.names)
        outcome = table.find(settings.column) if settings.column.strip() else outcome
        inputs = set(listed(table, settings.inputs) or self._usual) - set(listed(table, settings.ignore))
        self.grid: QTableWidget = QTableWidget(1 + min(len(table), _ROWS_SHOWN, _CELLS_SHOWN // count), count)
        self.grid.setHorizontalHeaderLabels(table.names)
        self.grid.setVerticalHeaderLabels(["", *map(str, range(1, self.grid.rowCount()))])
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.grid.setTabKeyNavigation(False)
        self.roles: list[Choice] = [Choice(_ROLES, "What this column is for") for _ in range(count)]
        for column, role in enumerate(self.roles):
            role.choose("outcome" if column == outcome else "input" if column in inputs else "ignore")
            role.activated.connect(partial(self._choose, column))
            self.grid.setCellWidget(0, column, role)
            for row, value in enumerate(table.values[: self.grid.rowCount() - 1, column], 1):
                self.grid.setItem(row, column, cell := QTableWidgetItem(table.text(column, value)[:60]))
                if table.columns[column].levels is None:
                    cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.grid.resizeColumnsToContents()
        self.grid.resizeRowToContents(0)
        self.summary = label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.train = buttons.addButton(self.verb, QDialogButtonBox.ButtonRole.AcceptRole)
        footer = fill(QHBoxLayout(), self.summary, *self.extras(), buttons, gap=10)
        footer.setStretch(0, 1)
        fill(QVBoxLayout(self), self.grid, footer, margins=(12, 12, 12, 12), gap=10)
        self.resize(min(1100, parent.window().width() - 60), min(560, parent.window().height() - 60))
        self.grid.scrollToItem(self.grid.item(1, outcome) or QTableWidgetItem())
        self._review()

    def usual(self) -> tuple[int, list[int]]:
        """The outcome, and the columns that are used unless the user says otherwise."""
        return usual_outcome(self.table), [n for n in range(len(self.table.names)) if not is_identifier(self.table, n)]

    def extras(self) -> list[QWidget]:
        return []

    def describe(self, settings: S) -> str:
        """What will be done, or a `LabError` that says why it cannot be."""
        raise NotImplementedError

    def _having(self, role: str) -> list[int]:
        return [column for column, choice in enumerate(self.roles) if choice.currentData() == role]

    def _choose(self, column: int, _: int) -> None:
        for other in self._having("outcome") if self.roles[column].currentData() == "outcome" else ():
            self.roles[other].choose("outcome" if other == column else "input" if other in self._usual else "ignore")
        self._review()

    def settings(self) -> S:
        if not (outcomes := self._having("outcome")):
            raise LabError("Choose the column to predict: set one to Outcome.")
        if not (inputs := self._having("input")):
            raise LabError("Set at least one column to Input.")
        csv.writer(text := io.StringIO(), lineterminator="").writerow(self.table.names[column] for column in inputs)
        chosen = "" if set(inputs) == set(self._usual) - set(outcomes) else text.getvalue()
        return self._settings.changed({"column": self.table.names[outcomes[0]], "inputs": chosen, "ignore": ""})

    def _review(self) -> None:
        palette = theme.palette
        for column, role in enumerate(self.roles):
            ink = colour({"input": palette.text, "outcome": palette.accent, "ignore": palette.wall}[role.currentData()])
            for cell in filter(None, (self.grid.item(row, column) for row in range(1, self.grid.rowCount()))):
                cell.setForeground(ink)
        try:
            self.summary.setText(self.describe(self.settings()))
            self.train.setEnabled(True)
        except LabError as error:
            self.summary.setText(str(error))
            self.train.setEnabled(False)


class TrainColumns(ColumnsDialog[TrainSettings]):
    verb = "Train"

    def extras(self) -> list[QWidget]:
        self.task = Choice(TrainSettings.declared()["task"].choices, TrainSettings.declared()["task"].help)
        self.task.choose(self._settings.task)
        self.task.activated.connect(self._review)
        return [label("Task"), self.task]

    def settings(self) -> TrainSettings:
        return super().settings().changed({"task": self.task.currentData()})

    def describe(self, settings: TrainSettings) -> str:
        task = Task.of(self.table, settings)
        for column in task.inputs:
            self.table.usable(column)
        aim = (
            f"Classify {task.name} ({len(task.classes)} classes)" if task.classes else f"Predict the number {task.name}"
        )
        lacking = len(self.table) - len(task.table)
        left_out = f" {lacking:,} rows have no outcome, and are left out." * (lacking > 0)
        used = f"{len(task.inputs)} columns"
        if uses_passengers(task, settings):
            used = "the Titanic's own features (they take the title from Name), made"
        return f"{aim} from {used} of {len(task.table):,} rows.{left_out}"
