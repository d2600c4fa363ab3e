"""Data in memory. A table's cells are read as a file's would be, so both give the same run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lab.core.errors import LabError, excerpt

if TYPE_CHECKING:
    from lab.formats.cells import Cells

NAME = "the table in memory"
_GAPS = ("None", "nan", "NaN", "<NA>", "NaT")
_WANTED = "a DataFrame, a dict of columns, a list of rows or an array"


def numbers_in(data: object, what: str) -> NDArray[Any]:
    """`what` says what the data should be."""
    try:
        array = np.asarray(data)
    except (ValueError, TypeError):
        raise LabError(f"Give {what}. These rows differ in length.") from None
    if array.dtype.kind not in "biuf" or not array.size or not array.ndim:
        raise LabError(f"Give {what}, not {excerpt(data)}.")
    return array


def has_names(data: object) -> bool:
    """Whether it is a table with a heading for each column."""
    if isinstance(data, Sequence) and not isinstance(data, str):
        return bool(data) and isinstance(data[0], Mapping)
    return (
        isinstance(data, Mapping) or hasattr(data, "columns") or bool(getattr(getattr(data, "dtype", ()), "names", ()))
    )


@dataclass(frozen=True, eq=False)
class HeldTable:
    """Columns with no names are numbered from 0, as Python does. In predicting, those go by their order."""

    headings: list[str]
    columns: list["Cells"]
    is_numbered: bool

    name = NAME

    @classmethod
    def of(cls, data: Any) -> "HeldTable":
        if isinstance(data, cls):
            return data
        names, columns = _columns_of(data)
        if not columns or not len(columns[0]):
            raise LabError("The table is empty.")
        for name, column in zip(names, columns, strict=True):
            if column.shape != columns[0].shape[:1]:
                raise LabError(
                    f"Column {excerpt(name)} has the shape {column.shape}, but needs {len(columns[0]):,} values."
                )
        headings = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in names]
        return cls(headings, list(map(_cells, columns)), names == list(range(len(names))))


def _columns_of(data: Any) -> tuple[list[Any], list[NDArray[Any]]]:
    if hasattr(data, "to_frame"):  # a Series
        data = data.to_frame()
    # pandas keeps dates and names in an index, and there a plain count of rows says nothing.
    if hasattr(data, "reset_index") and (any(data.index.names) or data.index.dtype.kind not in "iu"):
        data = data.reset_index(allow_duplicates=True)
    if isinstance(data, tuple) and len(data) == 2 and (hasattr(data[0], "shape") or np.ndim(data[0]) == 2):
        names, columns = _columns_of(data[0])  # the inputs, and then the outcome
        outcome = len(names) if names == list(range(len(names))) else getattr(data[1], "name", None) or "outcome"
        return [*names, outcome], [*columns, _column(data[1])]
    if hasattr(data, "items"):  # a dict, or a DataFrame of pandas
        pairs = list(data.items())
    elif hasattr(data, "columns") or getattr(getattr(data, "dtype", None), "names", None):
        names = getattr(data, "column_names", None) or getattr(data, "columns", None) or data.dtype.names
        pairs = [(name, data[name]) for name in names]
    elif has_names(data) and all(isinstance(row, Mapping) for row in data):
        pairs = [(name, [row.get(name) for row in data]) for name in dict.fromkeys(key for row in data for key in row)]
    else:
        rows = data if isinstance(data, np.ndarray) else np.array(data, object)
        if rows.ndim not in (1, 2) or (rows.size and np.ndim(rows.flat[0])):
            raise LabError(f"A table is {_WANTED}, with as many values in each row; not {excerpt(data)}.")
        pairs = list(enumerate(rows.T if rows.ndim == 2 else [rows]))
    return [name for name, _ in pairs], [_column(values) for _, values in pairs]


def _column(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    column = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if not column.ndim:
        raise LabError(f"Each column of a table is a list or an array of values, not {excerpt(values)}.")
    return column


def _cells(column: NDArray[Any]) -> "Cells":
    from lab.formats.cells import Cells

    if column.dtype.kind == "m":
        column = column / np.timedelta64(1, "s")
    if column.dtype.kind in "iuf":
        return Cells.of_numbers(column.astype(float) if column.dtype.kind == "f" else column)
    if column.dtype.kind == "M":
        seconds = column.astype("datetime64[ms]")
        are_days = (np.isnat(seconds) | (seconds == seconds.astype("datetime64[D]"))).all()
        return Cells.of(
            np.where(np.isnat(seconds), "", np.datetime_as_string(seconds, "D" if are_days else "ms")).tolist()
        )
    # A gap among whole numbers makes floats of them, which must not make new classes.
    values = (
        int(each) if isinstance(each, float) and each.is_integer() and abs(each) < 1e15 else each
        for each in column.tolist()
    )
    return Cells.of([each if isinstance(each, str) else "" if str(each) in _GAPS else str(each) for each in values])
