"""Columns of text, held by Apache Arrow, which works on a million cells at once and lets other threads run.

Only this module imports Arrow, and it is itself imported when the first table is read.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lab.core.arrays import Bytes, Flags, Floats, Indices, Ints
from lab.formats.columns import tidied

LONGEST_ROW = 2**22
_AT_ONCE, _FEW_RUNS = 50_000, 5


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells keep the spaces around them, since most columns are read without taking those off. Patterns are RE2's."""

    _array: Any

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        return cls(pa.chunked_array([texts], pa.string()))

    @classmethod
    def joined(cls, parts: Iterable["Cells"]) -> "Cells":
        return cls(pa.chunked_array([chunk for part in parts for chunk in part._array.chunks], pa.string()))

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: slice | Ints) -> "Cells":
        if isinstance(rows, slice):
            return Cells(self._array[rows])
        # A slice copies nothing, where taking even one row first joins up the whole column.
        steps = np.diff(rows) != 1
        if len(rows) and steps.sum() < _FEW_RUNS:
            return Cells.joined(
                self[int(run[0]) : int(run[-1]) + 1] for run in np.split(rows, np.flatnonzero(steps) + 1)
            )
        return Cells(self._array.take(rows) if len(rows) else self._array[:0])

    def text(self, row: int) -> str:
        return tidied(self._array[int(row)].as_py())

    def texts(self) -> list[str]:
        texts: list[str] = []
        for start in range(0, len(self), _AT_ONCE):
            piece = self._array[start : start + _AT_ONCE].to_pylist()
            texts += map(str.strip if "".join(piece).isascii() else tidied, piece)
        return texts

    def sample(self, count: int) -> list[str]:
        """Spread over the whole column."""
        step = max(1, len(self) // count)
        if step < 5:
            return self.texts()[::step]
        return Cells.joined(self[at : at + 20] for at in range(0, len(self), 20 * step)).texts()

    def distinct(self) -> tuple["Cells", Ints]:
        """In order of first appearance, and which of them each cell is."""
        encoded = self._array.dictionary_encode().combine_chunks()
        if len(encoded.dictionary) > _AT_ONCE:
            release_memory()
        return Cells(pa.chunked_array([encoded.dictionary])), encoded.indices.to_numpy().astype(np.int64)

    def matches(self, pattern: str) -> Flags:
        return np.array(pc.match_substring_regex(self._array, pattern).to_numpy(), bool)

    def count(self, text: str) -> Ints:
        return np.array(pc.count_substring(self._array, text).to_numpy(), np.int64)

    def groups(self, pattern: str) -> list["Cells"]:
        """One for each named group. They are empty where the pattern does not match."""
        return [Cells(group.fill_null("")) for group in pc.extract_regex(self._array, pattern).flatten()]

    def trimmed(self) -> "Cells":
        return Cells(pc.utf8_trim_whitespace(self._array))

    def swapped(self, one: str, other: str) -> "Cells":
        """With two ASCII signs changed for each other."""
        table = bytes.maketrans((one + other).encode(), (other + one).encode())
        chunks = []
        for chunk in self._array.chunks:
            offsets, data = _buffers(chunk)
            letters = pa.py_buffer(data[offsets[0] : offsets[-1]].tobytes().translate(table))
            chunks.append(pa.StringArray.from_buffers(len(chunk), pa.py_buffer(offsets - offsets[0]), letters))
        return Cells(pa.chunked_array(chunks, pa.string()))

    def starts_with(self, signs: bytes) -> Flags:
        """Ten times as fast as a pattern."""
        is_wanted = np.isin(np.arange(256), list(signs))
        found = [np.zeros(0, bool)]
        for offsets, data in map(_buffers, self._array.chunks):
            is_filled = offsets[1:] > offsets[:-1]
            found.append(is_filled & is_wanted[data.take(offsets[:-1], mode="clip")] if len(data) else is_filled)
        return np.concatenate(found)

    def differ_plainly(self) -> bool:
        """True only if no two could be one text in another letter case or spacing. The cells must be distinct."""
        if pc.any(pc.match_substring_regex(self._array, r"[^ -~]|[ _][ _]|^[ _]|[ _.]$")).as_py():
            return False
        keys = pc.ascii_lower(self._array)
        if pc.any(pc.match_substring(keys, "_")).as_py() and pc.any(pc.match_substring(keys, " ")).as_py():
            return False
        return bool(keys.equals(self._array) or len(keys.unique()) == len(keys))

    def among(self, texts: Iterable[str]) -> Flags:
        """In lower case."""
        return np.array(pc.is_in(pc.ascii_lower(self._array), pa.array(list(texts), pa.string())).to_numpy(), bool)

    def beside(self, other: "Cells") -> "Cells":
        return Cells(pc.binary_join_element_wise(self._array, other._array, " "))

    def floats(self, gaps: Iterable[str] = ()) -> Floats | None:
        """None unless every cell is one of the `gaps` or a number as a program writes it."""
        numbers = self._cast(pa.float64(), gaps)
        return None if numbers is None else np.asarray(numbers.to_numpy(), float)

    def iso_days(self, gaps: Iterable[str] = ()) -> Floats | None:
        """The same for dates in the ISO spelling, as days since 1970."""
        moments = self._cast(pa.timestamp("us"), gaps)
        return None if moments is None else np.asarray(moments.cast(pa.int64()).to_numpy() / 86_400e6, float)

    def _cast(self, kind: Any, gaps: Iterable[str]) -> Any:
        array = self._array
        if gaps := list(gaps):
            array = pc.if_else(pc.is_in(array, pa.array(gaps, pa.string())), pa.scalar(None, pa.string()), array)
        try:
            return array.cast(kind)
        except pa.ArrowInvalid:
            return None


def _buffers(chunk: Any) -> tuple[Indices, Bytes]:
    """Where each cell starts in the bytes of all, and where the last one ends."""
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1] if len(chunk) else [0]
    return np.asarray(starts, np.int32), np.frombuffer(data or b"", np.uint8)


def split_records(data: bytes, separator: str, width: int) -> tuple[list[Cells], dict[int, str]] | None:
    """The columns of the UTF-8 records that have `width` cells, and the text of the others by their number from 0.

    None if a record is longer than `LONGEST_ROW`.
    """
    others: dict[int, str] = {}

    def set_aside(record: Any) -> str:
        others[record.number - 1] = record.text
        return "skip"

    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # With more threads, records would not know their numbers.
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=LONGEST_ROW),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return [Cells(column) for column in table.columns], others


def release_memory() -> None:
    """Arrow would keep it for the next table."""
    pa.default_memory_pool().release_unused()
