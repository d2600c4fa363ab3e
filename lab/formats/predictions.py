"""What a model says of a table's rows."""

import csv
import io
from typing import NamedTuple, cast

from lab.formats.tables import safe_cell


class Predictions(NamedTuple):
    """Rows are named by their `key` column. Kaggle wants every cell `quoted`."""

    key: str
    names: list[str]
    outcome: str
    values: list[str] | list[float]
    quoted: bool = False

    def as_csv(self) -> str:
        writer = csv.writer(
            text := io.StringIO(), quoting=csv.QUOTE_ALL if self.quoted else csv.QUOTE_MINIMAL, lineterminator="\n"
        )
        for name, value in zip(
            [self.key, *self.names], cast(list[str | float], [self.outcome, *self.values]), strict=True
        ):
            writer.writerow([safe_cell(name), safe_cell(value)])
        return text.getvalue()
