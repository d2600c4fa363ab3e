import math
import statistics
import warnings
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Ints
from lab.core.errors import LabError, LabWarning, unknown
from lab.core.streams import subkey
from lab.core.threads import finish
from lab.core.together import together
from lab.engines.contract import Engine, Input, Standing, as_racer
from lab.engines.train import titanic
from lab.engines.train.lanes import Attempt, Lane
from lab.engines.train.picture import Easel, Fold, TrainFrame, TrainViewport
from lab.engines.train.predicting import predict
from lab.engines.train.preparation import is_about_survival, uses_passengers
from lab.engines.train.settings import TrainSettings
from lab.engines.train.splits import WHOLE, make_splits
from lab.engines.train.task import BUILT_IN, Task, built_in_table
from lab.formats.datasets import Table, read_like, read_table
from lab.formats.predictions import Predictions

_BOOK_TARGET, _BOOK_FOLDS = 0.05, 5
# A first population that takes longer than this to score waits for the first step, where it can be stopped.
_AT_ONCE_NANOSECONDS = 1e8


@dataclass
class TrainState:
    """`folds` is the fold that each row with an outcome is graded in, from 1."""

    attempts: dict[str, Attempt]
    folds: Ints


def _shown(score: float) -> float:
    return score if score < math.inf else math.nan


class Training(Engine[TrainSettings, TrainViewport]):
    """An RBF network that learns a table's classes or numbers, by least squares or by any optimiser."""

    name = "train"
    settings_type = TrainSettings
    viewport_type = TrainViewport
    input_help = "a table (CSV, TSV or Excel), or iris (the default), titanic or wave"
    replaced_by_input = ("data",)
    tied_to_input = ("column", "inputs", "ignore", "task", "objective")
    is_search = True
    default_steps = 2000
    elastic = ("",)

    @classmethod
    def read(cls, name: str) -> Input:
        if name.lower() in BUILT_IN:
            return Input(name.lower(), built_in_table(name.lower()).arrays(), built_in=True)
        if not (path := Path(name)).suffix and not path.exists():
            raise unknown("data set or file", name, BUILT_IN)
        return Input(path.name, read_table(path).arrays(), path=path.absolute())

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return Table.fits(source.arrays)

    def __init__(self, settings: TrainSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._built_in = settings.data if source is None else source.name * source.built_in
        self.table = Table.of(source.arrays) if source else built_in_table(settings.data)
        self.task = Task.of(self.table, settings)
        is_books_iris = self._built_in == "iris" and not (settings.folds or settings.search_units)
        self.protocol = ("all" if is_books_iris else "honest") if settings.protocol == "usual" else settings.protocol
        if self.protocol == "all" and self.task.classes and settings.optimizer != "grow" and not settings.folds:
            self.default_target = _BOOK_TARGET
        splits, folds = make_splits(
            self.task, self.protocol, settings.folds or _BOOK_FOLDS * (self.protocol == "book"), seed
        )
        self._folds = [
            Lane(name, settings.optimizer, self.task, split, settings, subkey(seed, -number))
            for number, (name, split) in enumerate(splits.items(), 1)
            if name != WHOLE
        ]
        self._finals = [
            Lane(name, name, self.task, splits[WHOLE], settings, seed)
            for name in settings.optimizers
            if WHOLE in splits
        ]
        self._lanes, self._easels = [*self._finals, *self._folds], dict[str, Easel]()
        self.state: TrainState = TrainState(
            {name: lane.blank(name) for lane in self._lanes for name in lane.attempts}, folds
        )
        self._dealt = folds.copy()
        if sum(lane.cost(name) for lane in self._lanes for name in lane.attempts) < _AT_ONCE_NANOSECONDS:
            finish(self.work())

    def settings_after(self, name: str, value: object) -> TrainSettings:
        changes = TrainSettings().model_dump(include=set(self.tied_to_input)) if name == "data" else {}
        if self.settings.optimizer == "race" and (name == "folds" or value == "book"):
            changes["optimizer"] = "pso"
        return self.settings.changed(changes | {name: 2 if (name, value) == ("folds", 1) else value})

    def is_sound(self) -> bool:
        attempts = self.state.attempts
        return np.array_equal(self.state.folds, self._dealt) and all(
            lane.is_sound(name, attempts[name], lane.blank(name)) for lane in self._lanes for name in lane.attempts
        )

    def work(self) -> Generator[str | None, None, None]:
        attempts = dict(self.state.attempts)
        # Racers take turns, so that each is timed alone. Folds and sizes share the cores.
        for group in [[lane] for lane in self._lanes] if self.settings.optimizer == "race" else [self._lanes]:
            turns = [(lane, name) for lane in group for name in lane.attempts]
            works = [lane.advance(name, attempts[name], self.settings) for lane, name in turns]
            new = yield from as_racer(group[0].name, together(works, group[0].cost(turns[0][1])))
            attempts |= {name: attempt for (_, name), attempt in zip(turns, new, strict=True)}
        self.state.attempts = attempts

    def _chosen(self, lane: Lane) -> Attempt:
        return lane.chosen(self.state.attempts)

    def _evaluations(self, lane: Lane) -> int:
        return sum(self.state.attempts[name].search.evaluations for name in lane.attempts)

    def metrics(self) -> dict[str, float]:
        metrics = {}
        for lane in self._lanes:
            attempt = self._chosen(lane)
            metrics[f"{lane.name}.best"], metrics[f"{lane.name}.evaluations"] = (
                _shown(attempt.search.best_score),
                self._evaluations(lane),
            )
            if len(lane.split.stop):
                metrics[f"{lane.name}.validation"] = _shown(attempt.validation)
            elif lane.trainer != "grow":
                metrics[f"{lane.name}.mean"] = _shown(attempt.search.mean)
        return metrics

    def _leader(self) -> Lane:
        """The lane whose network is the model."""
        return min(self._finals or self._folds, key=lambda lane: self._chosen(lane).kept_score)

    def standing(self) -> Standing:
        score = min(self._chosen(lane).search.best_score for lane in self._finals or self._folds)
        return Standing(_shown(score), sum(map(self._evaluations, self._lanes)))

    def ending(self) -> str:
        return "Training has ended." if all(attempt.done for attempt in self.state.attempts.values()) else ""

    def _baselines(self, graded: list[tuple[Lane, Ints]]) -> dict[str, float]:
        task = self.task
        baselines = {
            "commonest class" if task.classes else "mean": float(
                np.mean([lane.baseline(rows) for lane, rows in graded])
            )
        }
        if is_about_survival(task):
            baselines["only women survive"] = float(
                np.mean([task.grade(titanic.are_women(task.table)[rows], rows) for _, rows in graded])
            )
        return baselines

    def result(self) -> dict[str, Any]:
        task, leader = self.task, self._leader()
        graded = [(lane, lane.split.locked) for lane in self._folds] or [
            (leader, leader.split.stop if len(leader.split.stop) else leader.split.fit)
        ]
        predictions = [lane.predict(self._chosen(lane).kept, rows) for lane, rows in graded]
        grades = [task.grade(own, rows) for own, (_, rows) in zip(predictions, graded, strict=True)]
        vector, used = self._chosen(leader).kept, titanic.COLUMNS if uses_passengers(task, self.settings) else None
        result: dict[str, Any] = {
            "optimizer": leader.trainer,
            "column": task.name,
            "inputs": [task.table.names[column] for column in (map(task.table.find, used) if used else task.inputs)],
            "rows": len(task.table),
            "units": leader.shape(len(vector)).units,
            "measure": "accuracy" if task.classes else "r_squared",
            "graded_on": self._graded_on(leader),
            "accuracy": float(np.mean(grades)),
        }
        result |= {"spread": statistics.stdev(grades), "folds": grades} if self._folds else {}
        result |= {f"baseline_{name.replace(' ', '_')}": grade for name, grade in self._baselines(graded).items()}
        if count := len(task.classes):
            pairs = np.concatenate([task.answers[rows] for _, rows in graded]) * count + np.concatenate(predictions)
            result |= {
                "classes": task.classes,
                "confusion": np.bincount(pairs.astype(int), minlength=count**2).reshape(count, count).tolist(),
            }
        return result | {"parameters": vector.tolist()}

    def _graded_on(self, lane: Lane) -> str:
        if self._folds:
            return "the folds that stopped it (optimistic)" if self.protocol == "book" else "unseen folds"
        return "its validation rows (optimistic)" if len(lane.split.stop) else "its training rows (optimistic)"

    def predict(self, path: Path) -> Predictions:
        leader, (table, lines) = self._leader(), read_like(path, self.table, self.task.outcome)
        if self._built_in == "titanic" and "passengerid" in map(str.casefold, table.names):
            raise LabError(
                "The built-in list holds the answers for Kaggle's test.csv. For a submission, open its train.csv."
            )
        if self.steps == 0:
            raise LabError("This network has not been trained yet. Let the run go on first.")
        if not self.ending() and (leader.trainer == "grow" or len(leader.split.stop)):
            warnings.warn(
                f"Training has not ended: these are the answers of step {self.steps:,}.", LabWarning, stacklevel=3
            )
        return predict(leader, self._chosen(leader).kept, table, lines)

    @cached_property
    def _passengers(self) -> list[titanic.Bars]:
        return titanic.statistics(self.task.table, self.task.answers) if is_about_survival(self.task) else []

    @cached_property
    def _fold_baselines(self) -> dict[str, float]:
        return self._baselines([(lane, lane.split.locked) for lane in self._folds]) if self._folds else {}

    def forget(self) -> None:
        self.__dict__.pop("_grades", None)

    @cached_property
    def _grades(self) -> dict[str, float]:
        return {}

    def _fold(self, lane: Lane) -> Fold:
        attempt, is_done = self._chosen(lane), all(self.state.attempts[name].done for name in lane.attempts)
        if is_done and lane.name not in self._grades:
            self._grades[lane.name] = lane.grade(attempt.kept, lane.split.locked)
        grade = self._grades[lane.name] if is_done else math.nan
        return Fold(_shown(attempt.search.best_score), _shown(attempt.kept_score), grade, attempt.search.iterations)

    def frame(self, viewport: TrainViewport) -> TrainFrame:
        lanes = self._finals or self._folds[:1]
        easels = [self._easels.get(lane.name) or self._easels.setdefault(lane.name, Easel(lane)) for lane in lanes]
        sizes, is_search = lanes[0].by_units(self.state.attempts), len(lanes[0].attempts) > 1
        offered = {"folds": self._folds, "sizes": is_search, "fit": True, "passengers": self._passengers}
        pages = [page for page, shown in offered.items() if shown] + ["sizes"] * (lanes[0].trainer == "grow")
        return TrainFrame(
            pages,
            viewport.page if viewport.page in pages else pages[0],
            easels[0].sample,
            *easels[0].axes(viewport),
            "validation rows" if len(lanes[0].split.stop) else "training rows",
            {easel.lane.trainer: easel.verdict(self._chosen(easel.lane), viewport) for easel in easels},
            [self._fold(lane) for lane in self._folds],
            self._fold_baselines,
            self.protocol == "book",
            sizes,
            self._passengers,
        )
