"""What is particular to the Titanic's passenger list."""

import re
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from lab.core.arrays import Floats, Floats2, Ints
from lab.formats.datasets import Table

COLUMNS = ("name", "sex", "age", "pclass", "sibsp", "parch", "fare", "embarked")
GROUPS = {
    "Master": ("master",),
    "Mr": ("mr",),
    "Miss": ("miss", "mlle"),
    "Mrs": ("mrs", "mme"),
    "Military": ("col", "capt", "major"),
    "Nobility": ("countess", "lady", "sir", "don", "dona", "jonkheer"),
    "Doctor": ("dr",),
    "Clergy": ("rev",),
}
PORTS = ("C", "Q", "S")
BOOK_RANGES = {
    "age": (0, 100),
    "class": (1, 3),
    "siblings and spouses": (0, 10),
    "parents and children": (0, 10),
    "fare": (0, 500),
}
_GROUP_OF = {title: group for group, titles in enumerate(GROUPS.values()) for title in titles}
_TITLE = re.compile(r"[^,]*,[^.]*?(\w+)\.")
# A chart's title and unit, and each bar's label, value and number of passengers.
Bars = tuple[str, str, list[tuple[str, float, int]]]


def is_passenger_list(table: Table) -> bool:
    texts = {column.name.casefold(): column.levels is not None for column in table.columns}
    return all(texts.get(name) == (name in ("name", "sex", "embarked")) for name in COLUMNS)


def _group(name: str) -> int:
    return _GROUP_OF.get(found[1].lower(), -1) if (found := _TITLE.match(name)) else -1


@lru_cache(maxsize=4)
def _passengers(table: Table) -> dict[str, Floats]:
    """As numbers: the title's group or -1, 1 for a man, and the port's place in `PORTS` or -1."""
    columns = {name: table.usable(table.find(name)) for name in COLUMNS}
    for name, code in (
        ("name", _group),
        ("sex", lambda sex: sex[:1].lower() == "m"),
        ("embarked", lambda port: "CQS".find(port[:1].upper())),
    ):
        codes = np.array([*map(code, table.columns[table.find(name)].levels or []), -1], float)
        columns[name] = codes[np.nan_to_num(columns[name], nan=-1).astype(int)]
    return columns


def _mean(values: Floats, otherwise: float) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else otherwise


Mean = Annotated[float, Field(ge=-1e100, le=1e100)]


class Passengers(BaseModel, defer_build=True, extra="forbid"):
    """The features of a passenger. Gaps are filled with means: an age by title or else by sex, and a fare by class."""

    is_book: bool
    names: list[str] = []
    usual_class: Mean
    usual_siblings: Mean
    usual_parents: Mean
    usual_port: Annotated[int, Field(ge=0, lt=len(PORTS))]
    sex_ages: Annotated[list[Mean], Field(min_length=2, max_length=2)]
    title_ages: Annotated[list[Mean | None], Field(min_length=len(GROUPS), max_length=len(GROUPS))]
    fares: Annotated[list[Mean], Field(min_length=3, max_length=3)]

    @classmethod
    def of(cls, table: Table, rows: Ints, *, book: bool) -> "Passengers":
        known = {name: values[rows] for name, values in _passengers(table).items()}
        usual = {name: _mean(values, 0.0) for name, values in known.items()}
        title_ages = [_mean(known["age"][known["name"] == group], np.nan) for group in range(len(GROUPS))]
        passengers = cls(
            is_book=book,
            usual_class=usual["pclass"],
            usual_siblings=usual["sibsp"],
            usual_parents=usual["parch"],
            usual_port=max(range(len(PORTS)), key=lambda port: (known["embarked"] == port).sum()),
            sex_ages=[_mean(known["age"][known["sex"] == sex], usual["age"]) for sex in (0, 1)],
            title_ages=[None if np.isnan(age) else age for age in title_ages],
            fares=[_mean(known["fare"][known["pclass"] == rank], usual["fare"]) for rank in (1, 2, 3)],
        )
        passengers.names = list(passengers._columns(table))
        return passengers

    def _columns(self, table: Table) -> dict[str, np.ndarray]:
        given = _passengers(table)
        group, male, port = (
            given["name"].astype(int),
            given["sex"] == 1,
            np.where(given["embarked"] < 0, self.usual_port, given["embarked"]),
        )
        rank = np.nan_to_num(given["pclass"], nan=self.usual_class)
        siblings = np.nan_to_num(given["sibsp"], nan=self.usual_siblings)
        parents = np.nan_to_num(given["parch"], nan=self.usual_parents)
        by_title = np.array([*self.title_ages, None], float)[group]
        usual_age = np.where(np.isnan(by_title), np.array(self.sex_ages)[male.astype(int)], by_title)
        age = np.where(np.isnan(given["age"]), usual_age, given["age"])
        fare = np.where(
            np.isnan(given["fare"]), np.array(self.fares)[rank.round().clip(1, 3).astype(int) - 1], given["fare"]
        )
        ports = {f"embarked at {name}": port == index for index, name in enumerate(PORTS)}
        titles = {name: group == index for index, name in enumerate(GROUPS)}
        if self.is_book:
            first = {
                "age": age,
                "male": male,
                "class": rank,
                "siblings and spouses": siblings,
                "parents and children": parents,
            }
            return first | {"fare": fare} | ports | dict(list(titles.items())[4:])
        first = {
            "age": age,
            "log of fare": np.log1p(fare.clip(0)),
            "male": male,
            "class": rank,
            "relatives": siblings + parents,
        }
        return first | {"third class": rank == 3} | dict(list(titles.items())[:2])

    def __call__(self, table: Table) -> Floats2:
        return np.column_stack(list(self._columns(table).values())).astype(float)


def are_women(table: Table) -> Floats:
    return np.where(_passengers(table)["sex"] == 0, 1.0, 0.0)


def statistics(table: Table, survived: Floats) -> list[Bars]:
    given = _passengers(table)

    def bars(values: Floats, column: str, labels: list[str], first: int = 0) -> list[tuple[str, float, int]]:
        groups = [given[column] == code for code in range(first, first + len(labels))]
        return [(label, _mean(values[rows], 0.0), int(rows.sum())) for label, rows in zip(labels, groups, strict=True)]

    gaps = [np.isnan(table.values[:, table.find(name)]) for name in ("age", "fare", "embarked")]
    classes, people = ["1st class", "2nd class", "3rd class"], [("Everyone", float(survived.mean()), len(survived))]
    people += bars(survived, "sex", ["Women", "Men"]) + bars(survived, "pclass", classes, 1)
    missing = [(name, float(gap.sum()), 0) for name, gap in zip(("Age", "Fare", "Port"), gaps, strict=True)]
    return [
        ("Who survived", "%", people + bars(survived, "embarked", ["Cherbourg", "Queenstown", "Southampton"])),
        ("Survival by title", "%", bars(survived, "name", list(GROUPS))),
        ("Mean age, to fill gaps", "", bars(given["age"], "name", list(GROUPS))),
        ("Mean fare, to fill gaps", "", bars(given["fare"], "pclass", classes, 1)),
        ("Missing cells", "", missing),
    ]
