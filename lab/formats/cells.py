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
from numpy.typing import NDArray

from lab.core.arrays import Bytes, Flags, Floats, Indices, Ints
from lab.formats.columns import tidied

LONGEST_ROW = 2**22
_AT_ONCE, _FEW_RUNS, _FIRST_FEW = 50_000, 5, 2000
# Odd, with its bits well mixed: 2**64 over the golden ratio.
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells keep the spaces around them, since most columns are read without taking those off. Patterns are RE2's."""

    _array: Any

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        return cls(pa.chunked_array([texts], pa.string()))

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any]) -> "Cells":
        """In the fewest digits that give them back exactly. NaN is a gap."""
        texts = pa.array(numbers.astype(numbers.dtype.newbyteorder("=")), from_pandas=True).cast(pa.string())
        return cls(pa.chunked_array([texts.fill_null("")]))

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

    def texts(self, *, are_tidy: bool = False) -> list[str]:
        texts: list[str] = []
        for start in range(0, len(self), _AT_ONCE):
            piece = self._array[start : start + _AT_ONCE].to_pylist()
            texts += piece if are_tidy else map(str.strip if "".join(piece).isascii() else tidied, piece)
        return texts

    def sample(self, count: int) -> list[str]:
        """Spread over the whole column."""
        step = max(1, len(self) // count)
        if step < 5:
            return self.texts()[::step]
        return Cells.joined(self[at : at + 20] for at in range(0, len(self), 20 * step)).texts()

    def distinct(self) -> tuple["Cells", Ints]:
        """In order of first appearance, and which of them each cell is."""
        if len(self) > _FIRST_FEW and self[:_FIRST_FEW]._hashes_differ() and self._hashes_differ():
            return self, np.arange(len(self))
        encoded = self._array.dictionary_encode().combine_chunks()
        if len(encoded.dictionary) > _AT_ONCE:
            release_memory()
        return Cells(pa.chunked_array([encoded.dictionary])), encoded.indices.to_numpy().astype(np.int64)

    def _hashes_differ(self) -> bool:
        """Which proves that the cells do, in a fraction of the time and memory of Arrow's hash table."""
        hashes = np.concatenate([_hashes(*_buffers(chunk)) for chunk in self._array.chunks])
        hashes.sort()
        return bool((hashes[1:] != hashes[:-1]).all())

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
        difference = np.uint8(ord(one) ^ ord(other))
        chunks = []
        for chunk in self._array.chunks:
            offsets, data = _buffers(chunk)
            is_either = (data == ord(one)) | (data == ord(other))
            letters = pa.py_buffer(data ^ (is_either * difference))
            chunks.append(pa.StringArray.from_buffers(len(chunk), pa.py_buffer(offsets), letters))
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
        has_spaces = has_underscores = has_capitals = False
        for offsets, data in map(_buffers, self._array.chunks):
            if not len(data):
                continue
            if data.min() < ord(" ") or data.max() > ord("~"):
                return False
            is_space, is_underscore = data == ord(" "), data == ord("_")
            is_blank = is_space | is_underscore
            ends = offsets[1:][offsets[1:] > 0] - 1
            if is_blank[0] or (is_blank[1:] & is_blank[:-1]).any() or is_blank[ends].any():
                return False
            if is_blank.take(ends + 1, mode="clip").any() or (data[ends] == ord(".")).any():
                return False
            has_spaces |= bool(is_space.any())
            has_underscores |= bool(is_underscore.any())
            has_capitals |= bool(((data >= ord("A")) & (data <= ord("Z"))).any())
        if has_spaces and has_underscores:
            return False
        return not has_capitals or len(Cells(pc.ascii_lower(self._array)).distinct()[0]) == len(self)

    def among(self, texts: Iterable[str]) -> Flags:
        """In lower case."""
        wanted = pa.array(list(texts), pa.string())
        found = [pc.is_in(pc.ascii_lower(chunk), wanted) for chunk in self._array.chunks]
        return np.array(pa.chunked_array(found, pa.bool_()).to_numpy(), bool)

    def beside(self, other: "Cells") -> "Cells":
        return Cells(pc.binary_join_element_wise(self._array, other._array, " "))

    def floats(self, gaps: Iterable[str] = ()) -> Floats | None:
        """None unless every cell is one of the `gaps` or a number as a program writes it."""
        return self._cast(gaps, pa.float64())

    def iso_days(self, gaps: Iterable[str] = ()) -> Floats | None:
        """The same for dates in the ISO spelling, as days since 1970."""
        moments = self._cast(gaps, pa.timestamp("us"), pa.int64())
        return None if moments is None else np.divide(moments, 86_400e6, out=moments)

    def _cast(self, gaps: Iterable[str], *kinds: Any) -> Floats | None:
        """To each kind in turn. A chunk at a time, since fresh memory costs as much as the work."""
        spellings = pa.array(list(gaps), pa.string())
        values, start = np.empty(len(self)), 0
        for chunk in self._array.chunks:
            if len(spellings):
                chunk = pc.if_else(pc.is_in(chunk, spellings), pa.scalar(None, pa.string()), chunk)
            try:
                for kind in kinds:
                    chunk = chunk.cast(kind)
            except pa.ArrowInvalid:
                return None
            values[start : start + len(chunk)] = chunk.to_numpy(zero_copy_only=False)
            start += len(chunk)
        return values


def _buffers(chunk: Any) -> tuple[Indices, Bytes]:
    """Where each cell starts in the bytes of all, and where the last one ends."""
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1] if len(chunk) else [0]
    letters = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    return np.asarray(starts, np.int32) - np.int32(starts[0]), letters


def _hashes(offsets: Indices, data: Bytes) -> NDArray[np.uint64]:
    """Of the first, the middle and the last eight bytes of each cell."""
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    words = np.ndarray(len(data) + 1, "<u8", padded, strides=1)
    lengths = np.diff(offsets)
    mask = _FIRST_BYTES.take(lengths, mode="clip")
    beyond = np.maximum(lengths - 8, 0)
    hashes = np.zeros(len(lengths), np.uint64)
    for shift in (0, beyond // 2, beyond):
        hashes ^= words[offsets[:-1] + shift] & mask
        hashes *= _HASH_FACTOR
        hashes ^= hashes >> np.uint64(32)
    return hashes


def split_records(data: bytes, separator: str, width: int) -> tuple[list[Cells], dict[int, str]] | None:
    """The columns of the UTF-8 records that have `width` cells, and the text of the others by their number from 0.

    None if a record is longer than `LONGEST_ROW`.
    """
    others: dict[int, str] = {}

    def set_aside(record: Any) -> str:
        others[record.number - 1] = record.text
        return "skip"

    # Without them, Arrow need not read each block twice to find where its last record ends.
    has_quotes = b'"' in data
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # With more threads, records would not know their numbers.
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=LONGEST_ROW),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return [Cells(column) for column in table.columns], others


def release_memory() -> None:
    """Arrow would keep it for the next table."""
    pa.default_memory_pool().release_unused()
