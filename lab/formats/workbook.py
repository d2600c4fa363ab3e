"""Prints a workbook's fullest sheet, as JSON rows.

It runs as a child process: one stray cell in a far corner makes the library ask for gigabytes, and abort.
"""

import json
import sys

from python_calamine import CalamineWorkbook

_MAX_MEMORY = 2 * 2**30


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    sheets = (book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names)
    json.dump(
        [
            [_text(cell) for cell in row]
            for row in max(sheets, key=lambda rows: sum(cell != "" for row in rows for cell in row))
        ],
        sys.stdout,
    )
