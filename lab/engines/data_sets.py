"""Engines whose input is a table of data: the user's own, or a built-in one by its name."""

from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar

from lab.core.errors import unknown
from lab.engines.inputs import Input
from lab.engines.protocols import TakingData
from lab.engines.tabular import Tabular, table_input
from lab.formats.datasets import Table, read_table
from lab.formats.held import HeldTable
from lab.formats.options import AS_FOUND, TABLE_OPTIONS, ReadOptions


class ReadingData(Tabular, TakingData):
    read_options = TABLE_OPTIONS
    data_sets: ClassVar[Collection[str]]

    @staticmethod
    @abstractmethod
    def make_data_set(name: str) -> Table: ...

    @classmethod
    def read(cls, name: str, options: ReadOptions = AS_FOUND) -> Input:
        if name.lower() in cls.data_sets:
            return Input(name.lower(), cls.make_data_set(name.lower()).arrays(), built_in=True)
        if not (path := Path(name)).suffix and not path.exists():
            raise unknown("data set or file", name, cls.data_sets)
        return table_input(path, read_table(path, options), options)

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        table = read_table(HeldTable.of(data), options)
        return Input(HeldTable.name, table.arrays(), notes=table.notes, options=options)

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return Table.fits(source.arrays)
