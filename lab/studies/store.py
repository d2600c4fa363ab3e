"""Finished runs, in an SQLite file. Each is safe from a crash as soon as it is added."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError
from lab.core.pauses import with_pauses
from lab.studies.study import Case, Study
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
# A file of format 1 gains this table when it is first written to, and still opens in the release that made it.
_MAKERS = "CREATE TABLE IF NOT EXISTS makers (key TEXT PRIMARY KEY, maker TEXT)"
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

    def adopt_older(self, study: Study) -> None:
        """Take up the runs that an earlier release stored for the study's cases, under keys of its own."""
        known = self._terms()
        if new := [case for case in study.cases if case.key not in known]:
            self._take_cases(self, study, new)

    def as_stored(self, study: Study) -> Study:
        """A plan whose runs an earlier release stored still means what it meant then."""
        today = {key: study.key_today(terms) for key, terms in with_pauses(self._terms().items())}
        if not (older := {now for key, now in today.items() if now not in (key, None)}):
            return study
        former = study.with_former_defaults()
        return former if len(older & set(former.keys)) > len(set(today.values()) & set(study.keys)) else study

    def take_from(self, other: "Store", study: Study) -> None:
        """Runs that are here already stay, unless the other has the same case and seed."""
        self._take_cases(other, study, study.cases)

    def _terms(self) -> dict[str, str]:
        """By key, oldest first."""
        return dict(self._database.execute("SELECT key, terms FROM cases ORDER BY rowid"))

    def _take_cases(self, other: "Store", study: Study, cases: list[Case]) -> None:
        known = other._terms()
        older = {study.key_today(terms): key for key, terms in with_pauses(known.items())}
        for case in with_pauses(cases):
            if key := case.key if case.key in known else older.get(case.key):
                self._copy(other, key, case.key, case.terms)

    def _copy(self, other: "Store", old_key: str, key: str, terms: str) -> None:
        query = "SELECT ?, seed, failed, maximises, fields, curve FROM runs WHERE key = ? AND NOT failed"
        maker = other.maker(old_key)
        if not self._agrees_with(other, old_key, key):
            self.retire(key)
        with self._database:
            self._database.executemany(_INSERT, other._database.execute(query, [key, old_key]))
            self._database.execute("INSERT OR IGNORE INTO cases VALUES (?, ?)", [key, terms])
        self.set_maker([key], maker)

    def _agrees_with(self, other: "Store", old_key: str, key: str) -> bool:
        """Whether runs from both may stand in one case: no seed that both have gave two results."""
        digests = {seed: fields["digest"] for seed, fields in self.fields(key) if "digest" in fields}
        if not digests:
            return True
        shared = [(digests[seed], fields) for seed, fields in other.fields(old_key) if seed in digests]
        if not shared:
            return self.maker(key) == other.maker(old_key)
        return all(fields.get("digest", digest) == digest for digest, fields in shared)

    def maker(self, key: str) -> str:
        """Who made a case's runs, or last found that it gives the same; nothing if that is not known."""
        if not self._database.execute("SELECT 1 FROM sqlite_schema WHERE name = 'makers'").fetchone():
            return ""
        row = self._database.execute("SELECT maker FROM makers WHERE key = ?", [key]).fetchone()
        return str(row[0]) if row else ""

    def set_maker(self, keys: Iterable[str], maker: str) -> None:
        with self._database:
            self._database.execute(_MAKERS)
            self._database.executemany("INSERT OR REPLACE INTO makers VALUES (?, ?)", ((key, maker) for key in keys))

    def retire(self, key: str) -> None:
        """Runs that cannot be repeated leave the study, but stay in the file under a longer key."""
        with self._database:
            self._database.execute("UPDATE runs SET key = ? WHERE key = ?", [f"{key}-{uuid4().hex[:8]}", key])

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
        # A full disk or a lock is an OperationalError, and no reason to delete good runs.
        advice = "" if isinstance(error, sqlite3.OperationalError) else " If it is damaged, delete it to start over."
        raise LabError(f"Cannot keep runs in {path}: {error}.{advice}") from None


def copy_runs(origin: Path, destination: Path, study: Study) -> None:
    with open_store(origin) as source, open_store(destination) as target:
        target.take_from(source, study)


def as_stored(study: Study, path: Path) -> Study:
    if not path.is_file():
        return study
    with open_store(path) as store:
        return store.as_stored(study)
