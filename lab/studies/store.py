"""Finished runs, in an SQLite file. Each is safe from a crash as soon as it is added."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError
from lab.studies.trial import SCORE, Outcome

_APPLICATION, VERSION = int.from_bytes(b"NLab"), 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS runs (
    key TEXT, seed INTEGER, failed INTEGER, maximises INTEGER, fields TEXT, curve BLOB, PRIMARY KEY (key, seed)
);
CREATE TABLE IF NOT EXISTS cases (key TEXT PRIMARY KEY, terms TEXT);
COMMIT;
"""
_INSERT = "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)"


class Store:
    """Made by `open_store`, for one thread."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def describe(self, cases: Iterable[tuple[str, str]]) -> None:
        """Keep what each key stands for, so that the file can be understood without its study."""
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO cases VALUES (?, ?)", cases)

    def add(self, runs: Iterable[tuple[str, int, Outcome]]) -> None:
        rows = (
            (key, seed, "error" in each.fields, each.maximises, json.dumps(each.fields), each.curve.astype("<f8").data)
            for key, seed, each in runs
        )
        with self._database:
            self._database.executemany(_INSERT, rows)

    def take_from(self, other: "Store", keys: list[str]) -> None:
        self.describe(
            row for key in keys for row in other._database.execute("SELECT * FROM cases WHERE key = ?", [key])
        )
        with self._database:
            for key in keys:
                rows = other._database.execute("SELECT * FROM runs WHERE key = ? AND NOT failed", [key])
                self._database.executemany(_INSERT, rows)

    def forget(self, keys: Iterable[str]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM runs WHERE key = ?", zip(keys))

    def finished(self, key: str) -> set[int]:
        """The seeds that need not be run again. A failure may have been the machine's, so it gets another try."""
        return {seed for (seed,) in self._database.execute("SELECT seed FROM runs WHERE key = ? AND NOT failed", [key])}

    def maximises(self, key: str) -> bool:
        return bool(self._database.execute("SELECT max(maximises) FROM runs WHERE key = ?", [key]).fetchone()[0])

    def fields(self, key: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for seed, text in self._database.execute("SELECT seed, fields FROM runs WHERE key = ? ORDER BY seed", [key]):
            yield seed, json.loads(text)

    def curves(self, key: str) -> Iterator[tuple[int, Floats2]]:
        query = "SELECT seed, curve FROM runs WHERE key = ? AND NOT failed ORDER BY seed"
        for seed, data in self._database.execute(query, [key]):
            yield seed, np.frombuffer(data, "<f8").reshape(-1, SCORE + 1)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            marks = [database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")]
            if marks == [0, 0] and not database.execute("SELECT 1 FROM sqlite_schema").fetchone():
                database.executescript(_SCHEMA)
            elif marks[0] != _APPLICATION:
                raise LabError(
                    f"{path.name} is in the way: it does not hold a study's runs. Move it, or rename the study."
                )
            elif marks[1] > VERSION:
                raise LabError(f"{path.name} is from a newer Nature Lab. Please upgrade.")
            database.execute("PRAGMA synchronous = NORMAL")
            yield Store(database)
    except sqlite3.Error as error:
        raise LabError(f"Cannot keep runs in {path}: {error}. If it is damaged, delete it to start over.") from None


def copy_runs(origin: Path, destination: Path, keys: list[str]) -> None:
    with open_store(origin) as source, open_store(destination) as target:
        target.take_from(source, keys)
