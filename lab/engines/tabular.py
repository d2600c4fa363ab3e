"""Engines that read tables. The options that settle a reading are no settings: they decide what the input is."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from lab.engines.inputs import Input
from lab.engines.protocols import ReadingInput
from lab.formats.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from lab.formats.datasets import Table


class Tabular(ReadingInput):
    # The help for each option that it takes.
    read_options: ClassVar[Mapping[str, str]]

    @classmethod
    @abstractmethod
    def read(cls, name: str, options: ReadOptions = AS_FOUND) -> Input: ...


def read_options_of(engine: type) -> Mapping[str, str]:
    return engine.read_options if issubclass(engine, Tabular) else {}


def table_input(source: Path | str, table: "Table", options: ReadOptions) -> Input:
    """Of a table that was read from a file, or from pasted text."""
    path = source.absolute() if isinstance(source, Path) else None
    return Input(
        path.name if path else "the pasted table", table.arrays(), path=path, notes=table.notes, options=options
    )
