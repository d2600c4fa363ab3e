"""Prints a line of JSON about a workbook's sheets, and then one sheet as CSV: the one named, or the fullest on show.

It runs as a child process: one stray cell in a far corner makes the library ask for gigabytes, and abort.
"""

import csv
import io
import json
import sys

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_MAX_MEMORY = 2 * 2**30


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _named(wanted: str, names: list[str]) -> list[str]:
    named = [name for name in names if name.strip().casefold() == wanted.casefold()]
    return named or [name for number, name in enumerate(names, 1) if str(number) == wanted]


def main(wanted: str) -> None:
    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
    chosen, fullest, most, empty = "", [], -1, []
    for name in _named(wanted, names) if wanted else [name for name in names if name not in hidden] or names:
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        filled = sum(len(row) - row.count("") for row in rows)
        if not filled:
            empty.append(name)
        if filled > most:
            chosen, fullest, most = name, rows, filled
    about = {
        "names": names,
        "hidden": hidden,
        "empty": empty,
        "chosen": chosen,
        "width": max(map(len, fullest), default=1),
    }
    with io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", errors="replace", newline="") as out:
        print(json.dumps(about), file=out)
        csv.writer(out).writerows(map(_text, row) for row in fullest)


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    main(json.loads(sys.argv[1]))
