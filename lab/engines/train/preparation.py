"""From a table's cells to a network's inputs and targets, and back. Every statistic comes from the fitting rows."""

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.core.errors import LabError
from lab.engines.train import titanic
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task
from lab.formats.datasets import Table

MAX_FEATURES, _MOST_LEVELS, _REACH = 2000, 30, 1.3


class PlainFeatures:
    """A missing number becomes the mean. Text becomes a flag for each of its commonest values, or one for two."""

    def __init__(self, table: Table, rows: Ints, inputs: list[int]) -> None:
        self.names: list[str] = []
        # A column, the level that is flagged or None, and what a missing cell becomes.
        self._recipes: list[tuple[int, float | None, float]] = []
        for column in inputs:
            values = table.usable(column)[rows]
            values = values[~np.isnan(values)]
            if table.columns[column].levels is None or not len(values):
                self._recipes.append((column, None, float(values.mean()) if len(values) else 0.0))
                self.names.append(table.names[column])
                continue
            levels, firsts, counts = np.unique(values, return_index=True, return_counts=True)
            for index in np.lexsort((firsts, -counts))[: 1 if len(levels) == 2 else _MOST_LEVELS]:
                self._recipes.append((column, levels[index], counts[index] / len(values)))
                self.names.append(f"{table.names[column]} is {table.text(column, levels[index])}")
        if len(self.names) > MAX_FEATURES:
            raise LabError(
                f"The inputs give {len(self.names):,} numbers a row; a network takes up to {MAX_FEATURES:,}."
            )

    def __call__(self, table: Table) -> Floats2:
        features = np.empty((len(table), len(self._recipes)))
        for index, (column, level, usual) in enumerate(self._recipes):
            values = table.usable(column)
            features[:, index] = np.where(np.isnan(values), usual, values if level is None else values == level)
        return features


def uses_passengers(task: Task, settings: TrainSettings) -> bool:
    """A choice of columns is taken as a wish for the plain ones."""
    is_unchosen = settings.features != "plain" and not (settings.inputs + settings.ignore).strip()
    return is_unchosen and is_about_survival(task)


def is_about_survival(task: Task) -> bool:
    return task.name.casefold() == "survived" and task.classes == ["0", "1"] and titanic.is_passenger_list(task.table)


class Preparation:
    def __init__(self, task: Task, rows: Ints, settings: TrainSettings) -> None:
        self.task, is_book = task, uses_passengers(task, settings) and settings.features == "book"
        self.features: titanic.Features | PlainFeatures = (
            titanic.Features(task.table, rows, book=is_book)
            if uses_passengers(task, settings)
            else PlainFeatures(task.table, rows, task.inputs)
        )
        fitting, answers = self.features(task.table)[rows], task.answers[rows]
        self.low, self.high = fitting.min(axis=0), fitting.max(axis=0)
        if is_book:
            self.low, self.high = np.array(
                [titanic.BOOK_RANGES.get(name, (0, 1)) for name in self.features.names], float
            ).T
        self.are_flags: Flags = (
            (self.low == 0) & (self.high == 1) & (((fitting == 0) | (fitting == 1)).mean(axis=0) > 0.8)
        )
        # Far from its rows no unit responds, and the network forgets all its other inputs too. The book does not clip.
        self._reach = 1e30 if is_book else _REACH
        self._centre, self._scale = float(answers.mean()), float(answers.std()) or 1.0

    def normalised(self, features: Floats2) -> Floats2:
        """Each column's range becomes -1 to 1, and a constant one 0. Later values may lie beyond."""
        span = self.high - self.low
        return np.where(span > 0, 2 * (features - self.low) / np.where(span > 0, span, 1) - 1, 0.0).clip(
            -self._reach, self._reach
        )

    def targets(self, rows: Ints) -> Floats2:
        """A number is standardised, so that a score of 1 is no better than guessing the mean."""
        answers = self.task.answers[rows]
        return (
            self.task.codes[answers.astype(int)]
            if self.task.classes
            else ((answers - self._centre) / self._scale)[:, None]
        )

    def closeness(self, outputs: Floats2) -> Floats2:
        """From [output][row] to [class][row]: the nearest class has the most."""
        codes = self.task.codes
        closeness: Floats2 = codes @ outputs - (codes**2).sum(axis=1, keepdims=True) / 2
        return closeness

    def answers(self, outputs: Floats2) -> Floats:
        answers: Floats = (
            self.closeness(outputs).argmax(axis=0) * 1.0
            if self.task.classes
            else outputs[0] * self._scale + self._centre
        )
        return answers
