"""A table's first rows, under a choice of what each column is for."""

import csv
import io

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
from lab.engines.train.preparation import uses_passengers
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task, is_identifier, listed, usual_outcome
from lab.formats.datasets import Table
from lab.views.theme import colour, theme
from lab.views.widgets.controls import Choice, fill, label

_ROWS_SHOWN, _CELLS_SHOWN = 50, 6000
_ROLES = {"input": "Input", "outcome": "Outcome", "ignore": "Ignore"}


class ColumnsDialog(QDialog):
    def __init__(self, parent: QWidget, name: str, table: Table, settings: TrainSettings) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Columns of {name}")
        self._table, self._settings, count = table, settings, len(table.names)
        self._usual = [column for column in range(count) if not is_identifier(table, column)]
        outcome = table.find(settings.column) if settings.column.strip() else usual_outcome(table)
        inputs = set(listed(table, settings.inputs) or self._usual) - set(listed(table, settings.ignore))
        self.grid = QTableWidget(1 + min(len(table), _ROWS_SHOWN, _CELLS_SHOWN // count), count)
        self.grid.setHorizontalHeaderLabels(table.names)
        self.grid.setVerticalHeaderLabels(["", *map(str, range(1, self.grid.rowCount()))])
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.grid.setTabKeyNavigation(False)
        self.roles = [Choice(_ROLES, "What this column is for") for _ in range(count)]
        for column, role in enumerate(self.roles):
            role.choose("outcome" if column == outcome else "input" if column in inputs else "ignore")
            role.activated.connect(lambda _, column=column: self._choose(column))
            self.grid.setCellWidget(0, column, role)
            for row, value in enumerate(table.values[: self.grid.rowCount() - 1, column], 1):
                self.grid.setItem(row, column, cell := QTableWidgetItem(table.text(column, value)[:60]))
                if table.columns[column].levels is None:
                    cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.grid.resizeColumnsToContents()
        self.grid.resizeRowToContents(0)
        self.task = Choice(TrainSettings.declared()["task"].choices, TrainSettings.declared()["task"].help)
        self.task.choose(settings.task)
        self.task.activated.connect(self._review)
        self.summary = label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.train = buttons.addButton("Train", QDialogButtonBox.ButtonRole.AcceptRole)
        footer = fill(QHBoxLayout(), self.summary, label("Task"), self.task, buttons, gap=10)
        footer.setStretch(0, 1)
        fill(QVBoxLayout(self), self.grid, footer, margins=(12, 12, 12, 12), gap=10)
        self.resize(min(1100, parent.window().width() - 60), min(560, parent.window().height() - 60))
        self.grid.scrollToItem(self.grid.item(1, outcome) or QTableWidgetItem())
        self._review()

    def _having(self, role: str) -> list[int]:
        return [column for column, choice in enumerate(self.roles) if choice.currentData() == role]

    def _choose(self, column: int) -> None:
        for other in self._having("outcome") if self.roles[column].currentData() == "outcome" else ():
            self.roles[other].choose("outcome" if other == column else "input" if other in self._usual else "ignore")
        self._review()

    def settings(self) -> TrainSettings:
        if not (outcomes := self._having("outcome")):
            raise LabError("Choose the column to predict: set one to Outcome.")
        if not (inputs := self._having("input")):
            raise LabError("Set at least one column to Input.")
        csv.writer(text := io.StringIO(), lineterminator="").writerow(self._table.names[column] for column in inputs)
        chosen = "" if set(inputs) == set(self._usual) - set(outcomes) else text.getvalue()
        return self._settings.changed(
            {"column": self._table.names[outcomes[0]], "inputs": chosen, "ignore": "", "task": self.task.currentData()}
        )

    def _review(self) -> None:
        palette = theme.palette
        for column, role in enumerate(self.roles):
            ink = colour({"input": palette.text, "outcome": palette.accent, "ignore": palette.wall}[role.currentData()])
            for cell in filter(None, (self.grid.item(row, column) for row in range(1, self.grid.rowCount()))):
                cell.setForeground(ink)
        try:
            task = Task.of(self._table, self.settings())
            for column in task.inputs:
                self._table.usable(column)
        except LabError as error:
            self.summary.setText(str(error))
            self.train.setEnabled(False)
            return
        aim = (
            f"Classify {task.name} ({len(task.classes)} classes)" if task.classes else f"Predict the number {task.name}"
        )
        lacking = len(self._table) - len(task.table)
        left_out = f" {lacking:,} rows have no outcome, and are left out." * (lacking > 0)
        used = f"{len(task.inputs)} columns"
        if uses_passengers(task, self.settings()):
            used = "the Titanic's own features (they take the title from Name), made"
        self.summary.setText(f"{aim} from {used} of {len(task.table):,} rows.{left_out}")
        self.train.setEnabled(True)
