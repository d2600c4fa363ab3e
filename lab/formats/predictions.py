"""What a model says of a table's rows."""

import csv
import io
from typing import NamedTuple

from lab.formats.tables import safe_cell


class Predictions(NamedTuple):
    """`columns` tell the rows apart, and come before the outcome. Kaggle wants every cell `quoted`."""

    columns: dict[str, list[str]]
    outcome: str
    values: list[str] | list[float]
    quoted: bool = False

    def as_csv(self) -> str:
        writer = csv.writer(
            text := io.StringIO(), quoting=csv.QUOTE_ALL if self.quoted else csv.QUOTE_MINIMAL, lineterminator="\n"
        )
        writer.writerow(map(safe_cell, [*self.columns, self.outcome]))
        writer.writerows(map(safe_cell, row) for row in zip(*self.columns.values(), self.values, strict=True))
        return text.getvalue()
