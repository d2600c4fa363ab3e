"""The Table menu: opening or pasting a table, choosing its columns, and predicting for another."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu

from lab.core.settings import Settings
from lab.engines.contract import AnyEngine, Input
from lab.engines.tabular import table_input
from lab.formats.datasets import Table, read_table
from lab.formats.options import AS_FOUND
from lab.runs.run import Run
from lab.views.dialogs import accepted, choose_file
from lab.views.outputs import save_own_file
from lab.views.tabs.train.columns import ColumnsDialog
from lab.views.tabs.train.predictions import TABLE_FILES, predict_for_row, predict_for_table, use_saved_model
from lab.views.widgets.canvas import Canvas
from lab.views.widgets.controls import menu_button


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
            ("Predict for another table…", lambda: predict_for_table(self._canvas), True),
            ("Predict for one row…", lambda: predict_for_row(self._canvas), True),
        ]
        if "model-out" in self._engine.outputs:
            entries.append(
                ("Save the model, without the table…", lambda: save_own_file(self._canvas, "network.model"), True)
            )
            entries.append(("Use a saved model…", lambda: use_saved_model(self._canvas), True))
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
        self._canvas.asked.emit(lambda _: table_input(text, read_table(text), AS_FOUND), self._offer)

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
