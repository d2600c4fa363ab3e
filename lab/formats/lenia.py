"""Bert Chan's files of Lenia creatures: a JSON list of rules, each with a body in run-length code."""

import itertools
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Bytes2
from lab.core.errors import LabError, excerpt
from lab.formats.files import naming, read_text

MAX_BODY_SIDE = 512
MAX_CATALOGUE_BYTES = 32 * 2**20
_RUN = re.compile(r"(\d{0,4})([p-y]?[A-X]|[.bo$])")
_LETTERS = 24


class Creature(NamedTuple):
    """`genes` go by the file's names, with `b1` and so on for the rings. `group` is the last heading above it."""

    name: str
    code: str
    group: str
    genes: dict[str, float]
    cells: str


def _symbol(value: int) -> str:
    prefix, letter = divmod(value - 1, _LETTERS)
    return ("", *"pqrstuvwxy")[prefix] + chr(ord("A") + letter) if value else "."


_VALUES = {_symbol(value): value for value in range(256)} | {"b": 0, "o": 255}


def parse_body(text: str) -> Bytes2:
    """Values from 0 to 255."""
    text = "".join(text.split()).removesuffix("!")
    if stray := _RUN.sub("", text):
        raise LabError(f"A creature's cells cannot hold {excerpt(stray)}.")
    rows: list[list[int]] = [[]]
    for count, symbol in _RUN.findall(text):
        if symbol == "$":
            rows += ([] for _ in range(int(count or 1)))
        elif symbol in _VALUES:
            rows[-1] += [_VALUES[symbol]] * int(count or 1)
        else:
            raise LabError(f"A creature's cells go up to yO, which is 255, not to {symbol}.")
        if max(len(rows), len(rows[-1])) > MAX_BODY_SIDE:
            raise LabError(f"A creature can have up to {MAX_BODY_SIDE} cells a side.")
    body = np.zeros((len(rows), max(1, *map(len, rows))), np.uint8)
    for line, row in zip(body, rows, strict=True):
        line[: len(row)] = row
    return body


def format_body(body: Bytes2) -> str:
    def row_text(row: list[int]) -> str:
        runs = ((len(list(run)), _symbol(value)) for value, run in itertools.groupby(row))
        return "".join(f"{count}{symbol}" if count > 1 else symbol for count, symbol in runs)

    return "$".join(map(row_text, body.tolist())) + "!"


def _creature(entry: dict[str, Any], group: str) -> Creature:
    name = " ".join(str(entry.get("name") or entry.get("code") or "Unnamed").split())
    try:
        given = {"kn": 1, "gn": 1, "b": "1"} | entry["params"]
        rings = given["b"] if isinstance(given["b"], list) else str(given["b"]).split(",")
        genes = {key: float(given[key]) for key in ("R", "T", "m", "s", "kn", "gn")} | {"rings": float(len(rings))}
        for number, ring in enumerate(rings, 1):
            above, _, below = str(ring).partition("/")
            genes[f"b{number}"] = float(above) / float(below or 1)
        return Creature(name, str(entry.get("code", "")), group, genes, str(entry["cells"]))
    except KeyError as missing:
        raise LabError(f"The creature {excerpt(name)} has no {missing}.") from None
    except (TypeError, ValueError, ArithmeticError):
        raise LabError(f"The creature {excerpt(name)} has params that are not those of one Lenia rule.") from None


def parse_catalogue(text: str) -> list[Creature]:
    """Of a list, or of one entry as it is copied out of one."""
    try:
        entries = json.loads(text.strip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        raise LabError(f"This is not whole JSON ({error}).") from None
    creatures: list[Creature] = []
    group = ""
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict) and "params" in entry:
            creatures.append(_creature(entry, group))
        elif isinstance(entry, dict):
            group = str(entry.get("name", ""))
    if not creatures:
        raise LabError("There are no Lenia creatures in it. Each needs `params` and `cells`.")
    return creatures


def read_catalogue(path: Path) -> str:
    """Its text, once that is known to hold creatures."""
    text = read_text(path, MAX_CATALOGUE_BYTES)
    with naming(path):
        parse_catalogue(text)
    return text
