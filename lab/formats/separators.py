"""What stands between the cells of a table in a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lab.formats.dates import moment_kind
from lab.formats.numerals import is_number
from lab.formats.options import SEPARATORS

COMMENT = r"^\s*(?:#|//|%[ %]|%$|```|@(?i:relation|attribute|data)\b)"
_SAMPLED_BYTES, _SAMPLED_RECORDS, _JUDGED_RECORDS, _JUDGED_CELLS = 2**18, 500, 20, 30
_BLOCK = 2**20
_WRAPPED = re.compile(rb'"(?:[^"]|"")*+"')
_OTHERS = re.compile(r'[\t;|,"]')


def delimiter(separator: str) -> str:
    """The one character that `squeezed` leaves."""
    return "\t" if separator == "  " else separator


def squeezed(data: bytes, separator: str) -> bytes:
    """With one character for each run of blanks that lines up a column, or no blanks between separator and quote."""
    if separator not in (" ", "  "):
        mark = separator.encode()
        if b'"' not in data or mark + b" " not in data[:_SAMPLED_BYTES]:
            return data
        return b"".join(re.sub(re.escape(mark) + b' +"', mark + b'"', block) for block in _blocks(data))
    if separator == " " and b"\t" not in data and not _has_spare_spaces(data):
        return data
    return b"".join(_squeezed_block(block, separator.encode()) for block in _blocks(data))


def _has_spare_spaces(data: bytes) -> bool:
    """Beside another, or at either end of a line."""
    letters = np.frombuffer(data, np.uint8)
    for start in range(0, len(data), _BLOCK):
        block = letters[start : start + _BLOCK + 1]
        if (np.maximum(block[1:], block[:-1]) == ord(" ")).any():
            return True
    return data.startswith(b" ") or data.endswith(b" ")


def unwrapped(data: bytes) -> bytes:
    """A spreadsheet that did not know the separator puts each line in one cell, and saves it in quotation marks."""
    lines = data[:_SAMPLED_BYTES].splitlines()[:_JUDGED_RECORDS]
    if len(lines) < 2 or not all(_WRAPPED.fullmatch(line) and re.search(rb"[,;\t]", line) for line in lines):
        return data
    return b"".join(re.sub(rb'(?m)^"|"(?=\r?$)', b"", block).replace(b'""', b'"') for block in _blocks(data))


def _blocks(data: bytes) -> Iterator[bytes]:
    """Whole lines. A call on a large file at once would hold up the window."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        yield data[start:end]
        start = end


def _squeezed_block(block: bytes, separator: bytes) -> bytes:
    if separator == b" ":
        block, mark = block.replace(b"\t", b" "), b" "
    else:
        block, mark = block.replace(b"  ", b"\t").replace(b"\t ", b"\t").replace(b" \t", b"\t"), b"\t"
    while mark + mark in block:
        block = block.replace(mark + mark, mark)
    for end in (b"\n", b"\r"):
        block = block.replace(mark + end, end).replace(end + mark, end)
    return block.strip(mark)


def find_separator(data: bytes, given: str = "") -> tuple[str, int]:
    """The one that parts the lines most evenly, into cells that make the most sense; and the usual number of cells."""
    end = data.find(b"\n", _SAMPLED_BYTES, 16 * _SAMPLED_BYTES) + 1 or 16 * _SAMPLED_BYTES
    lines = [line for line in data[:end].splitlines(keepends=True) if line.strip()][: 4 * _SAMPLED_RECORDS]
    uncommented = [line for line in lines if not re.match(COMMENT.encode(), line)]
    sample = b"".join(uncommented if len(uncommented) > 1 else lines)
    if not given and _is_one_column(sample.decode(errors="replace").splitlines()):
        return "\t", 1
    candidates = [given] if given else [each for each in SEPARATORS.values() if each.encode() in sample] or ["\t"]
    # Columns lined up by tabs have runs of them.
    candidates += ["  "] if not given and b"\t\t" in sample else []
    judged = [(separator, *_judged(sample, separator)) for separator in candidates]
    separator, _, width = max(judged, key=lambda each: each[1])
    return separator, width


def _is_one_column(lines: list[str]) -> bool:
    """Under a plain heading, 1,5 is a number and Jan 5, 2020 is a date."""
    is_headed = len(lines) > 1 and not _OTHERS.search(lines[0]) and not is_number(lines[0].strip())
    cells = [line.strip() for line in lines[1:_SAMPLED_RECORDS]]
    return is_headed and all(moment_kind(cell) or (is_number(cell) and not re.search(r"\d \d", cell)) for cell in cells)


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(moment_kind(cell))


def _judged(sample: bytes, separator: str) -> tuple[float, int]:
    text = squeezed(sample, separator).decode(errors="replace")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter(separator))
    try:
        records = list(islice(reader, _SAMPLED_RECORDS))
    except csv.Error:
        return 0.0, 1
    widths = [len(record) for record in records]
    parted = [width for width in widths if width > 1]
    if not parted or (4 * len(parted) < len(widths) and len(parted) < 4):
        return 0.01 if separator == "," else 0.0, 1
    width = usual_width(parted)
    count = widths.count(width)
    evenness = (2 * count + len(parted)) / (3 * len(widths))
    if count > 3:
        # A preamble or a footer, however long, counts for little against an unbroken table.
        span = len(widths) - widths.index(width) - widths[::-1].index(width)
        evenness = max(evenness, count / span * (count / len(widths)) ** 0.15)
    usual = [record for record in records if len(record) == width][-_JUDGED_RECORDS:]
    cells = [cell.strip() for record in usual for cell in record[:_JUDGED_CELLS] if cell.strip()]
    sense = sum(_sense(cell, separator) for cell in cells) / max(len(cells), 1)
    # Spaces also stand within cells, so they must do clearly better than a sign.
    handicap = 0.95 if separator == "  " and b"\t" in sample else 0.75 if separator in (" ", "  ") else 1
    return evenness * sense * handicap, width


def usual_width(widths: list[int]) -> int:
    """The table's, among those of its titles and remarks."""
    # Titles stand at the top, so the later rows count for more.
    counts = Counter(widths + 2 * widths[len(widths) // 2 :])
    commonest = max(counts, key=lambda width: (counts[width] * min(width, 4), width))
    # A short table may follow a long preamble.
    widest = max(widths)
    start = widths.index(widest)
    follows = widths[start : start + 4] == [widest] * 4 and widths[start:].count(commonest) < 3
    return widest if follows else commonest


def _sense(cell: str, separator: str) -> float:
    if _is_value(cell):
        return 1.5
    if separator != "\t" and _OTHERS.search(cell):
        return 0.5
    # Such as the "5 2" that commas cut from "1,5 2,5".
    words = cell.split()
    return 0.25 if len(words) > 1 and all(map(is_number, words[:4])) else 1.0
