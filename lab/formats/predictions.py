"""What a model says of a table's rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from lab.formats.tables import csv_bytes

if TYPE_CHECKING:
    from lab.formats.datasets import Table

SEE_CAUTIONS = "Some rows are unlike any that it learnt from; see the caution column."


class Predictions(NamedTuple):
    """`columns` tell the rows apart. `table` is the rows as they were read, and `inputs` its columns that were used."""

    columns: dict[str, list[str]]
    outcome: str
    values: list[str] | list[float]
    table: "Table"
    inputs: list[int]
    probabilities: Mapping[str, list[float]] = {}
    is_submission: bool = False
    notes: tuple[str, ...] = ()

    def as_csv(self) -> bytes:
        """The outcome comes last. A submission to Kaggle has every cell quoted, and no room for probabilities."""
        chances = {} if self.is_submission else {f"p_{name}": each for name, each in self.probabilities.items()}
        rows = zip(*self.columns.values(), *chances.values(), self.values, strict=True)
        return csv_bytes([*self.columns, *chances, self.outcome], rows, quoted=self.is_submission, ending="\n")
