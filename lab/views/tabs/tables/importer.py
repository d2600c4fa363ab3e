"""The Table menu: opening or pasting a table, choosing its columns, and predicting for another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu

from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.engines import descriptor
from lab.engines.inputs import Input
from lab.formats.datasets import Table
from lab.views.stage.canvas import AnyCanvas
from lab.views.stage.own_files import save_own_file
from lab.views.tabs.tables.columns import Columns
from lab.views.tabs.tables.opener import Opener
from lab.views.tabs.tables.predictions import TABLE_FILES, predict_for_row, predict_for_table, use_saved_model
from lab.views.tabs.tables.purpose import Purpose, Reading
from lab.views.widgets.controls import menu_button
from lab.views.widgets.dialogs import choose_file


class Importer:
    """For an engine with a `table`. `fresh` gives the settings that a new table starts on."""

    def __init__(
        self,
        canvas: AnyCanvas,
        engine: str,
        columns: type[Columns[Any]],
        fresh: Callable[[Table], Settings],
    ) -> None:
        self._canvas = canvas
        self._engine = engine
        self._columns = columns
        self._fresh = fresh
        self.has_own = False
        self.opener = Opener(canvas)
        self.button = menu_button(
            "table", "Table", "Open your own table, choose its columns, or predict", self._fill_menu
        )

    def _fill_menu(self, menu: QMenu) -> None:
        entries: list[tuple[str, Callable[[], object], bool]] = [
            ("Open a table…", self._choose_table, True),
            ("Choose the columns…", self._choose_columns, True),
            ("Back to the built-in data", lambda: self._canvas.control.use_input(None), self.has_own),
            ("Predict for another table…", lambda: predict_for_table(self._canvas), True),
            ("Predict for one row…", lambda: predict_for_row(self._canvas), True),
        ]
        if "model-out" in descriptor(self._engine).outputs:
            entries.append(
                (
                    "Save the model, without the table…",
                    lambda: save_own_file(self._canvas, self._engine, "network.model"),
                    True,
                )
            )
            entries.append(("Use a saved model…", lambda: use_saved_model(self._canvas), True))
        for text, action, enabled in entries:
            menu.addAction(text, self._canvas.action(action)).setEnabled(enabled)

    def _choose_table(self) -> None:
        if path := choose_file(self._canvas, "Open a table", TABLE_FILES):
            self.open(path)

    def open(self, path: Path) -> None:
        self.opener.open(path, self._columns(self._fresh), always=True)

    def paste(self, text: str) -> None:
        self.opener.open(text, self._columns(self._fresh), always=True)

    def _choose_columns(self) -> None:
        def present(engine: Any) -> tuple[Input | None, Table, Any]:
            return engine.source, engine.table, engine.settings

        def show(source: Input | None, table: Table, settings: Any) -> None:
            purpose = self._columns(self._fresh, settings)
            self.opener.show(source.name if source else settings.data, purpose, lambda: _again(purpose, source, table))

        self._canvas.control.ask(present, lambda answer: show(*answer))


def _again(purpose: Purpose, source: Input | None, table: Table) -> Reading:
    """From its file, if that is as it was, so that it can be read in another way too."""
    if source and source.path:
        with suppress(LabError):
            if (reading := purpose.read(source.path, source.options)).input == source:
                return reading
    return Reading(source, table=replace(table, notes=source.notes if source else ()))
