"""The Table menu: opening or pasting a table, choosing its columns, and predicting for another."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu

from lab.core.errors import LabError, LabWarning
from lab.core.settings import Settings
from lab.engines.contract import AnyEngine, Input
from lab.formats import sheets
from lab.formats.datasets import Table, read_table
from lab.formats.files import write_text
from lab.runs.run import Run
from lab.views.dialogs import accepted, choose_file, choose_new_file
from lab.views.tabs.train.columns import ColumnsDialog
from lab.views.widgets.canvas import Canvas
from lab.views.widgets.controls import menu_button

TABLE_FILES = f"Tables ({' '.join(f'*{suffix}' for suffix in sheets.SUFFIXES)} *.txt *.data);;All files (*)"


class Importer:
    """For an engine with a `table`. `fresh` gives the settings that a new table starts on."""

    def __init__(
        self,
        canvas: Canvas[Any],
        engine: type[AnyEngine],
        dialog: type[ColumnsDialog[Any]],
        fresh: Callable[[Table], Settings],
    ) -> None:
        self._canvas, self._engine, self._dialog, self._fresh, self.has_own = canvas, engine, dialog, fresh, False
        self.button = menu_button(
            "table", "Table", "Open your own table, choose its columns, or predict", self._fill_menu
        )

    def _fill_menu(self, menu: QMenu) -> None:
        entries: list[tuple[str, Callable[[], object], bool]] = [
            ("Open a table…", self._choose_table, True),
            ("Choose the columns…", self._choose_columns, True),
            ("Back to the built-in data", lambda: self._canvas.input_chosen.emit(None), self.has_own),
            ("Predict for another table…", self._predict, True),
        ]
        for text, action, enabled in entries:
            (entry := menu.addAction(text)).setEnabled(enabled)
            entry.triggered.connect(lambda _=False, action=action: self._canvas.attempt(action))

    def _choose_table(self) -> None:
        if path := choose_file(self._canvas, "Open a table", TABLE_FILES):
            self.open(path)

    def open(self, path: Path) -> None:
        self._canvas.noted.emit(f"Reading {path.name}…")
        self._canvas.asked.emit(lambda _: self._engine.read(str(path)), self._offer)

    def paste(self, text: str) -> None:
        self._canvas.asked.emit(lambda _: Input("the pasted table", read_table(text).arrays()), self._offer)

    def _offer(self, source: Input) -> None:
        table = Table.of(source.arrays)
        self._ask_columns(source, source.name, table, self._fresh(table))

    def _choose_columns(self) -> None:
        def present(run: Run) -> tuple[Input | None, str, Table, Settings]:
            engine: Any = run.engine
            return (
                engine.source,
                engine.source.name if engine.source else engine.settings.data,
                engine.table,
                engine.settings,
            )

        self._canvas.asked.emit(present, lambda answer: self._ask_columns(*answer))

    def _ask_columns(self, source: Input | None, name: str, table: Table, settings: Settings) -> None:
        if accepted(dialog := self._dialog(self._canvas, name, table, settings)):
            chosen = dialog.settings()
            self._canvas.begun.emit(lambda setup: replace(setup, source=source, settings=chosen))
            self._canvas.play_wanted.emit()

    def _predict(self) -> None:
        def save(text: str, notes: str, table: Path) -> None:
            if path := choose_new_file(self._canvas, "Save the predictions", "predictions.csv", "CSV table (*.csv)"):
                if path.resolve() == table.resolve():
                    raise LabError(f"That would overwrite {table.name}. Choose another name.")
                write_text(path, text)
                self._canvas.noted.emit(f"Saved {path.name}. {notes}".strip())

        def answers(run: Run, table: Path) -> tuple[str, str]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", LabWarning)
                predictions = run.engine.predict(table)
            notes = [str(each.message) for each in caught if each.category is LabWarning]
            notes += ["Some rows are unlike any that it learnt from; see the caution column."] * (
                "caution" in predictions.columns
            )
            return predictions.as_csv(), " ".join(notes)

        if table := choose_file(self._canvas, "The table to predict for", TABLE_FILES):
            self._canvas.asked.emit(
                lambda run: answers(run, table),
                lambda found: self._canvas.attempt(lambda: save(found[0], found[1], table)),
            )
