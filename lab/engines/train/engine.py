import math
import statistics
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Ints
from lab.core.blas import on_one_blas_thread
from lab.core.errors import LabError
from lab.core.settings import OWN, choice_of
from lab.core.streams import subkey
from lab.core.threads import finish
from lab.core.together import together
from lab.engines.contract import Engine
from lab.engines.data_sets import ReadingData
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust, Intervention
from lab.engines.protocols import Automatic, Exporting, Migrating, Planning, Predicting, Searching, Stored
from lab.engines.racing import as_racer
from lab.engines.train import remarks, titanic
from lab.engines.train.frames import Easel, Fold, Report, TrainFrame, TrainViewport
from lab.engines.train.grading import Grades
from lab.engines.train.importance import permutation_importance
from lab.engines.train.model import Model
from lab.engines.train.model_file import check_holds_no_row, text_listed, write_model
from lab.engines.train.preparation import is_about_survival, uses_passengers
from lab.engines.train.probabilities import class_weights
from lab.engines.train.settings import TrainSettings
from lab.engines.train.splits import WHOLE, make_splits, splits_in_time
from lab.engines.train.task import BUILT_IN, Task, built_in_table
from lab.engines.train.trainers import PATIENCE, USUAL_UNITS, Attempt, Trainer
from lab.formats.columns import Column
from lab.formats.datasets import Table, read_table
from lab.formats.held import HeldTable
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.predictions import Predictions
from lab.search.stopping import Progress, StopRule, When

_BOOK_TARGET, _BOOK_FOLDS = 0.05, 5
# A first population that takes longer than this to score, or that a user's optimiser makes, waits for the first step.
_AT_ONCE_NANOSECONDS = 1e8


@dataclass
class TrainState:
    """`folds` is the fold that each row with an outcome is graded in, from 1, or 0 if it never is."""

    attempts: dict[str, Attempt]
    folds: Ints


def _shown(score: float) -> float:
    return score if score < math.inf else math.nan


class Training(
    Engine[TrainSettings, TrainViewport], ReadingData, Searching, Predicting, Exporting, Planning, Migrating, Automatic
):
    """An RBF network that learns a table's classes or numbers, by least squares or by any optimiser."""

    name = "train"
    revision = 3
    settings_type = TrainSettings
    viewport_type = TrainViewport
    input_help = "a table (CSV, TSV or Excel), or iris (the default), titanic or wave"
    data_sets = BUILT_IN
    make_data_set = staticmethod(built_in_table)
    resizable = ("",)

    @classmethod
    def migrate(cls, stored: Stored, revision: int) -> Stored:
        """A trained network keeps its inputs, its held-out rows, and the columns of its predictions."""
        settings = dict(stored.settings)
        if stored.source is not None:
            settings |= {"least_rows": 2, "group_copies": False}
        if revision < 2 and stored.source is not None:
            settings["preparation"] = "basic"
        if revision < 2 and stored.state is not None:
            settings["probabilities"] = False
        return replace(stored, settings=settings)

    @classmethod
    def saved_with(cls, source: Input) -> str:
        return f"It includes the whole table, {source.name}. To hand on a model without its rows, save the model."

    def __init__(self, settings: TrainSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._built_in = settings.data if source is None else source.name * source.built_in
        self.table = Table.of(source.arrays) if source else built_in_table(settings.data)
        self.task = Task.of(self.table, settings, is_built_in=bool(self._built_in))
        class_weights(self.task, settings)
        is_books_iris = self._built_in == "iris" and not (settings.folds or settings.search_units)
        self.protocol = ("all" if is_books_iris else "honest") if settings.protocol == "usual" else settings.protocol
        if self.protocol == "all" and self.task.classes and settings.optimizer != "grow" and not settings.folds:
            self.usual_target = _BOOK_TARGET
        if settings.order == "time":
            splits, folds = splits_in_time(self.task, self.protocol, settings.folds)
        else:
            count = settings.folds or (_BOOK_FOLDS if self.protocol == "book" else 0)
            splits, folds = make_splits(self.task, self.protocol, count, seed)
        self._folds = [
            Trainer(name, settings.optimizer, self.task, split, settings, subkey(seed, -number))
            for number, (name, split) in enumerate(splits.items(), 1)
            if name != WHOLE
        ]
        self._finals = [
            Trainer(choice_of(name), name, self.task, splits[WHOLE], settings, seed)
            for name in settings.optimizers
            if WHOLE in splits
        ]
        self._trainers = [*self._finals, *self._folds]
        self._easels = dict[str, Easel]()
        self.state: TrainState = TrainState(
            {name: trainer.blank(name) for trainer in self._trainers for name in trainer.attempts}, folds
        )
        self._dealt = folds.copy()
        self._importance: tuple[list[bytes], dict[str, float]] | None = None
        cost = sum(trainer.cost(name) for trainer in self._trainers for name in trainer.attempts)
        if cost < _AT_ONCE_NANOSECONDS and OWN not in map(choice_of, settings.optimizers):
            finish(self.work())

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if isinstance(intervention, Adjust):
            class_weights(self.task, self.settings.changed(intervention.changes))  # refuses before anything changes
        yield from ()
        return intervention

    @property
    def _weights(self) -> list[float]:
        return class_weights(self.task, self.settings)

    def automatic(self) -> dict[str, int]:
        units = {} if self.settings.optimizer == "grow" or self.settings.search_units else {"units": USUAL_UNITS}
        sizes = {size for trainer in self._trainers for size in trainer.populations}
        return units | {"patience": PATIENCE} | ({"population": sizes.pop()} if len(sizes) == 1 else {})

    def is_sound(self) -> bool:
        attempts = self.state.attempts
        return np.array_equal(self.state.folds, self._dealt) and all(
            trainer.is_sound(name, attempts[name], trainer.blank(name))
            for trainer in self._trainers
            for name in trainer.attempts
        )

    def work(self) -> Generator[str | None, None, None]:
        attempts = dict(self.state.attempts)
        # Racers take turns, so that each is timed alone. Folds and sizes share the cores.
        for group in (
            [[trainer] for trainer in self._trainers] if self.settings.optimizer == "race" else [self._trainers]
        ):
            turns = [(trainer, name) for trainer in group for name in trainer.attempts]
            works = [trainer.advance(name, attempts[name], self.settings) for trainer, name in turns]
            work = together(works, group[0].cost(turns[0][1]))
            new = yield from as_racer(group[0].name, on_one_blas_thread(work) if group[0].method == "grow" else work)
            attempts |= {name: attempt for (_, name), attempt in zip(turns, new, strict=True)}
        self.state.attempts = attempts

    def _chosen(self, trainer: Trainer) -> Attempt:
        return trainer.chosen(self.state.attempts)

    def _evaluations(self, trainer: Trainer) -> int:
        return sum(self.state.attempts[name].search.evaluations for name in trainer.attempts)

    def metrics(self) -> dict[str, float]:
        metrics = {}
        for trainer in self._trainers:
            attempt = self._chosen(trainer)
            metrics[f"{trainer.name}.best"], metrics[f"{trainer.name}.evaluations"] = (
                _shown(attempt.search.best_score),
                self._evaluations(trainer),
            )
            if len(trainer.split.stop):
                metrics[f"{trainer.name}.validation"] = _shown(attempt.validation)
            elif trainer.method != "grow":
                metrics[f"{trainer.name}.mean"] = _shown(attempt.search.mean)
        return metrics

    def _leader(self) -> Trainer:
        """The trainer whose network is the model."""
        return min(self._finals or self._folds, key=lambda trainer: self._chosen(trainer).kept_score)

    def progress(self) -> Progress:
        score = min(self._chosen(trainer).search.best_score for trainer in self._finals or self._folds)
        return Progress(_shown(score), sum(map(self._evaluations, self._trainers)))

    @property
    def has_ended(self) -> bool:
        return all(attempt.done for attempt in self.state.attempts.values())

    def stop_rules(self) -> list[StopRule]:
        return [When(self.has_ended, "Training has ended.")]

    def _baselines(self, trainers: list[Trainer]) -> dict[str, float]:
        task = self.task
        baselines = {
            "commonest class" if task.classes else "mean": float(
                np.mean([trainer.baseline(trainer.graded) for trainer in trainers])
            )
        }
        if is_about_survival(task):
            baselines["only women survive"] = float(
                np.mean(
                    [task.grade(titanic.are_women(task.table)[trainer.graded], trainer.graded) for trainer in trainers]
                )
            )
        return baselines

    def _grade(self, trainer: Trainer) -> float:
        return self.task.grade(self._predicted(trainer), trainer.graded)

    def _predicted(self, trainer: Trainer) -> Floats:
        attempt = self._chosen(trainer)
        return trainer.answers(attempt, trainer.graded_outputs(attempt), self._weights)

    def _report(self, trainers: list[Trainer], *, with_probabilities: bool = False) -> Report:
        """On the graded rows of all these trainers together."""
        answers = np.concatenate([self.task.answers[trainer.graded] for trainer in trainers])
        grades = Grades(self.task, answers, np.concatenate([self._predicted(trainer) for trainer in trainers]))
        if with_probabilities and self.task.classes:
            attempts = [(trainer, self._chosen(trainer)) for trainer in trainers]
            parts = [trainer.probabilities(attempt, trainer.graded_outputs(attempt)) for trainer, attempt in attempts]
            grades = replace(grades, probabilities=np.hstack(parts))
            _ = grades.roc, grades.reliability  # worked out here, and not on the window's thread
        headline = grades.headline(float(np.mean([self._grade(trainer) for trainer in trainers])))
        weights = self._weights or [1.0, 1.0]
        threshold = weights[1 - self.task.positive] / sum(weights) if len(self.task.classes) == 2 else math.nan
        graded_on = self._graded_on(trainers[0])
        if graded_on == "unseen folds" and self._is_time_series:
            graded_on = "shuffled folds (optimistic for a time series)"
        return Report(grades, f"{headline}, on {graded_on}", threshold)

    @cached_property
    def _is_time_series(self) -> bool:
        return remarks.serial_correlation(self.task) > 0

    def _importances(self, trainers: list[Trainer]) -> dict[str, float]:
        networks = [(trainer, self._chosen(trainer).kept) for trainer in trainers]
        key = [vector.tobytes() for _, vector in networks]
        if self._importance is None or self._importance[0] != key:
            self._importance = key, permutation_importance(networks)
        return dict(self._importance[1])

    def result(self) -> dict[str, Any]:
        task, leader = self.task, self._leader()
        trainers = self._folds or [leader]
        report = self._report(trainers, with_probabilities=len(task.classes) == 2)
        grades = [self._grade(trainer) for trainer in trainers]
        vector, used = self._chosen(leader).kept, titanic.COLUMNS if uses_passengers(task, self.settings) else None
        result: dict[str, Any] = {
            "headline": report.headline,
            "optimizer": leader.method,
            "column": task.name,
            "inputs": [task.table.names[column] for column in (map(task.table.find, used) if used else task.inputs)],
            "rows": len(task.table),
            "units": leader.shape(len(vector)).units,
            "measure": "accuracy" if task.classes else "r_squared",
            "graded_on": self._graded_on(trainers[0]),
            "accuracy": float(np.mean(grades)),
        }
        result |= {"spread": statistics.stdev(grades), "folds": grades} if self._folds else {}
        result |= {f"baseline_{name.replace(' ', '_')}": grade for name, grade in self._baselines(trainers).items()}
        result |= report.grades.described()
        importance = {name: round(rise, 4) + 0.0 for name, rise in self._importances(trainers).items()}
        return result | {"importance": importance, "parameters": vector.tolist()}

    def _graded_on(self, trainer: Trainer) -> str:
        if not len(trainer.split.locked):
            return "its validation rows (optimistic)" if len(trainer.split.stop) else "its training rows (optimistic)"
        if self.protocol == "book":
            return "the folds that stopped it (optimistic)"
        return "later, unseen folds" if self.settings.order == "time" else "unseen folds"

    @cached_property
    def _table_notes(self) -> list[str]:
        return [] if self._built_in else remarks.about_table(self.task, self.settings, len(self.table))

    def notes(self) -> list[str]:
        notes = list(self._table_notes)
        if self.settings.threshold and len(self.task.classes) != 2:
            notes.append("The threshold has no effect, since it is for an outcome with two classes.")
        if self.steps > 0 and self.task.classes and not self._built_in:
            notes += remarks.about_grades(self._report(self._settled()).grades)
        return notes

    def _has_ended(self, trainer: Trainer) -> bool:
        return all(self.state.attempts[name].done for name in trainer.attempts)

    def _settled(self) -> list[Trainer]:
        """The trainers to report on while training. Folds stay locked until all of them have ended."""
        is_open = self._folds and (not self._finals or all(map(self._has_ended, self._folds)))
        return self._folds if is_open else [self._leader()]

    def model(self) -> Model:
        if self.steps == 0 and not self.has_ended:
            raise LabError("This network has not been trained yet. Let the run go on first.")
        leader = self._leader()
        summary = self._report(self._settled()).headline
        return Model.of(leader, self._chosen(leader), self.settings, self._weights, summary)

    def predicts_from(self) -> tuple[str, list[Column]]:
        model = self.model()
        return f"{model.description.summary}.", model.inputs

    def predict(self, path: Path | HeldTable, options: ReadOptions = AS_FOUND) -> Predictions:
        if self._built_in == "titanic" and "passengerid" in map(str.casefold, read_table(path, options).names):
            raise LabError(
                "The built-in list holds the answers for Kaggle's test.csv. For a submission, open its train.csv."
            )
        leader, predictions = self._leader(), self.model().predict(path, options)
        if not self.has_ended and (leader.method == "grow" or len(leader.split.stop)):
            note = f"Training has not ended: these are the answers of step {self.steps:,}."
            return predictions._replace(notes=(note, *predictions.notes))
        return predictions

    def write(self, output: str, path: Path) -> str:
        model = self.model()
        check_holds_no_row(model, self._leader())
        write_model(path, model)
        return text_listed(model)

    @cached_property
    def _passengers(self) -> list[titanic.Bars]:
        return titanic.statistics(self.task.table, self.task.answers) if is_about_survival(self.task) else []

    @cached_property
    def _fold_baselines(self) -> dict[str, float]:
        return self._baselines(self._folds) if self._folds else {}

    def _fold(self, trainer: Trainer) -> Fold:
        attempt = self._chosen(trainer)
        grade = self._grade(trainer) if self._has_ended(trainer) else math.nan
        return Fold(_shown(attempt.search.best_score), _shown(attempt.kept_score), grade, attempt.search.iterations)

    def frame(self, viewport: TrainViewport) -> TrainFrame:
        trainers = self._finals or self._folds[:1]
        easels = [
            self._easels.get(trainer.name) or self._easels.setdefault(trainer.name, Easel(trainer))
            for trainer in trainers
        ]
        is_search = len(trainers[0].attempts) > 1
        first = "folds" if self._folds else "sizes" if is_search else "fit"
        offered = {
            "folds": self._folds,
            "sizes": is_search or trainers[0].method == "grow",
            "fit": True,
            "classes": self.task.classes,
            "inputs": True,
            "passengers": self._passengers,
        }
        pages = [page for page, shown in offered.items() if shown]
        page = viewport.page if viewport.page in pages else first
        is_reported = page in ("classes", "inputs") or (page == "folds" and all(map(self._has_ended, self._folds)))
        return TrainFrame(
            pages,
            page,
            easels[0].sample,
            *easels[0].axes(viewport),
            "validation rows" if len(trainers[0].split.stop) else "training rows",
            {each.trainer.method: each.verdict(self._chosen(each.trainer), self._weights, viewport) for each in easels},
            [self._fold(trainer) for trainer in self._folds],
            self._fold_baselines,
            self.protocol == "book",
            trainers[0].by_units(self.state.attempts),
            self._passengers,
            self._report(self._settled(), with_probabilities=page == "classes") if is_reported else None,
            self._importances(self._settled()) if page == "inputs" else {},
        )
