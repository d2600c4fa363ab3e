"""A table's first rows, under each column's role and type. Only the cells in view are ever made into text."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent
from PySide6.QtWidgets import QMenu, QTableView

from lab.formats.numerals import is_gap, is_number
from lab.formats.options import without_flags
from lab.views.tabs.tables.purpose import IGNORE, Reading
from lab.views.widgets.controls import menu_text
from lab.views.widgets.theme import colour, theme

Index = QModelIndex | QPersistentModelIndex
ROLE_ROW, TYPE_ROW = 0, 1
TYPES = {"number": "Numbers", "date": "Dates", "time": "Times of day", "text": "Text", "exact": "Text, with its case"}
_ROWS_SHOWN, _LETTERS_SHOWN, _COLUMNS_FITTED = 100, 60, 30
_NARROWEST, _USUAL_WIDTH, _WIDEST = 96, 120, 240
_Role = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.titles = titles
        self.reading = Reading(None)
        self.roles = list[str]()
        self.names = list[str]()
        self.given = dict[str, str]()

    def use(self, reading: Reading) -> None:
        self.beginResetModel()
        self.reading = reading
        self.names = reading.names
        self.given = reading.options.column_types()
        self.endResetModel()

    @property
    def choices(self) -> int:
        """How many rows of them stand above the cells."""
        return 1 if self.reading.table is None else 2

    def rowCount(self, parent: Index | None = None) -> int:
        body, table = self.reading.body, self.reading.table
        return self.choices + min(len(body.lines) if body else len(table or ()), _ROWS_SHOWN) if self.names else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.names[section]
        row, body = section - self.choices, self.reading.body
        return ("Role", "Type")[section] if row < 0 else str(body.lines[row] if body else row + 1)

    def kind(self, column: int) -> str:
        table = self.reading.table
        return self.given.get(self.names[column], table.columns[column].kind) if table else ""

    def text(self, row: int, column: int) -> str:
        body, table = self.reading.body, self.reading.table
        if row == ROLE_ROW:
            return f"{self.titles[self.roles[column]]} ▾" if self.roles else "Fares"
        if row < self.choices and table:
            unit = f", in {table.columns[column].unit}" if table.columns[column].unit else ""
            return TYPES[self.kind(column)] + unit + (" ▾" if body else "")
        row -= self.choices
        read = table.text(column, table.values[row, column]) if table else ""
        return (read or (body.columns[column].text(row) if body else ""))[:_LETTERS_SHOWN]

    def _ink(self, row: int, column: int) -> QColor:
        palette, table = theme.palette, self.reading.table
        role = self.roles[column] if self.roles else ""
        if table and row == TYPE_ROW and table.columns[column].fault:
            return colour(palette.red)
        if table and row >= self.choices and np.isnan(table.values[row - self.choices, column]):
            return colour(palette.wall if is_gap(self.text(row, column)) else palette.red)
        if role == IGNORE:
            return colour(palette.faint if row < self.choices else palette.wall)
        return colour(palette.text if role in ("", "input") else palette.accent)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, column, table = index.row(), index.column(), self.reading.table
        if role == _Role.DisplayRole:
            return self.text(row, column)
        if role == _Role.ForegroundRole:
            return self._ink(row, column)
        if role == _Role.BackgroundRole and row < self.choices:
            return colour(theme.palette.panel)
        if role == _Role.FontRole and row == ROLE_ROW:
            (font := QFont()).setBold(True)
            return font
        if role == _Role.TextAlignmentRole:
            if row < self.choices:
                return Qt.AlignmentFlag.AlignCenter
            is_right = self.kind(column) == "number" if table else is_number(self.text(row, column))
            return Qt.AlignmentFlag.AlignVCenter | (
                Qt.AlignmentFlag.AlignRight if is_right else Qt.AlignmentFlag.AlignLeft
            )
        if role == _Role.ToolTipRole and table and row == TYPE_ROW and (fault := table.columns[column].fault):
            return f"<p>{html.escape(without_flags(fault))}</p>"
        return None


class Grid(QTableView):
    """A click on a role or a type, or Space, opens its menu."""

    role_chosen = Signal(list, str)
    type_chosen = Signal(list, str)

    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.cells = _Model(titles)
        self.setModel(self.cells)
        self.setAccessibleName("The table, as it was read")
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultSectionSize(_USUAL_WIDTH)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.clicked.connect(self._offer)

    def display(self, reading: Reading, roles: list[str]) -> None:
        cells, is_new = self.cells, reading.names != self.cells.names
        cells.roles = roles
        if reading is not cells.reading:
            place = self.horizontalScrollBar().value()
            cells.use(reading)
            self._fit_columns()
            self.horizontalScrollBar().setValue(place)
        if is_new and "outcome" in roles:
            self.scrollTo(cells.index(ROLE_ROW, roles.index("outcome")))
        self.viewport().update()

    def _fit_columns(self) -> None:
        cells, metrics = self.cells, self.fontMetrics()
        for column, name in enumerate(cells.names[:_COLUMNS_FITTED]):
            texts = [name, *(cells.text(row, column) for row in range(min(cells.rowCount(), 12)))]
            self.setColumnWidth(
                column, min(max(_NARROWEST, *(metrics.horizontalAdvance(each) + 28 for each in texts)), _WIDEST)
            )

    def _offer(self, index: Index) -> None:
        cells, column = self.cells, index.column()
        if index.row() == ROLE_ROW and cells.roles:
            titles, present, chosen = cells.titles, cells.roles[column], self.role_chosen
        elif index.row() == TYPE_ROW and cells.reading.table and cells.reading.body:
            titles, present, chosen = TYPES, cells.kind(column), self.type_chosen
        else:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for value, title in titles.items():
            entry = menu.addAction(menu_text(title))
            entry.setCheckable(True)
            entry.setChecked(value == present)
            entry.triggered.connect(lambda _=False, value=value: chosen.emit([column], value))
        if index.row() == ROLE_ROW and "input" in titles:
            menu.addSeparator()
            onward = [other for other in range(column, len(cells.roles)) if cells.roles[other] != "outcome"]
            menu.addAction("Input, from here to the last column", lambda: chosen.emit(onward, "input"))
            menu.addAction("Ignore, from here to the last column", lambda: chosen.emit(onward, IGNORE))
        menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._offer(self.currentIndex())
        else:
            super().keyPressEvent(event)
