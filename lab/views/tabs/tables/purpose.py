"""What the preview shows, and what a tab has to say about it. All of this is worked out off the GUI thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from lab.core.errors import LabError
from lab.core.settings import Setting, Settings
from lab.engines.inputs import Input
from lab.engines.tabular import table_input
from lab.formats.bodies import Body, find_body
from lab.formats.datasets import Table, table_of
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.sheets import Row, Sheet, read_sheet

IGNORE = "ignore"
_LINES_OFFERED = 100


@dataclass(frozen=True, eq=False)
class Reading:
    """A file or pasted text, as far as it could be read. A table that a run holds has no `sheet` and no `body`."""

    source: Path | str | Input | None
    options: ReadOptions = AS_FOUND
    sheet: Sheet | None = None
    first_lines: list[Row] = field(default_factory=list)
    body: Body | None = None
    table: Table | None = None
    error: str = ""

    @property
    def names(self) -> list[str]:
        return self.table.names if self.table else self.body.names if self.body else []

    @cached_property
    def input(self) -> Input | None:
        """Of the `table`."""
        if not (isinstance(self.source, Path | str) and self.table):
            return self.source if isinstance(self.source, Input) else None
        return table_input(self.source, self.table, self.options)


@dataclass(frozen=True)
class Review:
    """The `summary` says what will be done or, unless it `is_ready`, why it cannot be. `roles` are by column."""

    roles: list[str]
    summary: str
    is_ready: bool = False
    source: Input | None = None
    settings: Settings | None = None
    notes: tuple[str, ...] = ()
    tickers: tuple[str, ...] = ()


class Purpose:
    """What a table is opened for."""

    verb: ClassVar[str]
    # The title of each role. One column at most has each, except those that are `shared`.
    roles: ClassVar[Mapping[str, str]]
    shared: ClassVar[tuple[str, ...]] = (IGNORE,)
    read_options: ClassVar[Mapping[str, str]]

    def known(self, cells: list[str]) -> int:
        """How many of a row's cells mark it as the header."""
        return 0

    def extras(self) -> list[tuple[Setting, str, str]]:
        """Further choices for the dialog's foot: each a setting, its name and its value."""
        return []

    def review(self, reading: Reading, roles: list[str] | None, extras: Mapping[str, str]) -> Review:
        """With no `roles`, they are those that the engine would choose."""
        raise NotImplementedError

    def read(self, source: Path | str, options: ReadOptions, last: Reading | None = None) -> Reading:
        """A file that gives no rows at all is a `LabError`, unless it gave some the `last` time."""
        sheet = last.sheet if last else None
        body, first_lines = None, list[Row]()
        try:
            if not (
                last and sheet and (last.options.sheet, last.options.separator) == (options.sheet, options.separator)
            ):
                sheet = read_sheet(source, options)
        except LabError as error:
            if last is None:
                raise
            # The choice of sheets stays on offer.
            return Reading(source, last.options, sheet, error=str(error))
        assert sheet
        try:
            first_lines = [Row(line, cells[:20]) for line, cells in sheet.head(_LINES_OFFERED)]
            body = find_body(sheet, options, self.known)
            table = table_of(body) if "types" in self.read_options else None
        except LabError as error:
            return Reading(source, options, sheet, first_lines, body, error=str(error))
        return Reading(source, options, sheet, first_lines, body, table)
