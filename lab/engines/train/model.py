"""A trained network with all that it needs to predict, and nothing of the rows that it learnt from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from lab.core.arrays import Floats
from lab.core.errors import excerpt
from lab.core.threads import finish
from lab.engines.train import network, titanic
from lab.engines.train.features import Bounded, Features, Flag, Interval, Lookup
from lab.engines.train.preparation import Outcome, Scaling, is_about_survival, rounded_outwards
from lab.engines.train.probabilities import Calibration, named_classes
from lab.engines.train.settings import TrainSettings
from lab.engines.train.trainers import Attempt, Trainer
from lab.formats.columns import MAX_COLUMNS, Column
from lab.formats.datasets import Table, read_like
from lab.formats.held import HeldTable
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.predictions import SEE_CAUTIONS, Predictions

# How far outside its range a number must lie to be remarked on, as a share of that range.
_FAR = 0.15
_ROWS_AT_ONCE = 20_000


class Range(BaseModel, defer_build=True, extra="forbid"):
    """Of an input's values or, for text, of their places in its levels. Version 1 did not record gaps."""

    column: NonNegativeInt
    low: Bounded
    high: Bounded
    has_gaps: bool = True


class Description(BaseModel, defer_build=True, extra="forbid"):
    """All but the network's parameters. `columns` are all of the table's, and `target` is the outcome's place."""

    summary: str
    columns: Annotated[list[Column], Field(min_length=2, max_length=MAX_COLUMNS)]
    target: NonNegativeInt
    inputs: list[NonNegativeInt]
    identifiers: list[NonNegativeInt]
    ranges: list[Range]
    features: Features
    scaling: Scaling
    outcome: Outcome
    calibration: Calibration | None
    class_weights: list[Annotated[float, Field(ge=0, le=1e12)]]
    gives_probabilities: bool
    is_for_kaggle: bool

    @property
    def empty_table(self) -> Table:
        return Table(self.columns, np.empty((0, len(self.columns))))

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        listed, scaling, classes = self.features.listed, self.scaling, len(self.outcome.classes)
        places = [self.target, *self.inputs, *self.identifiers, *(each.column for each in (*self.ranges, *listed))]
        if max(places + [each.start for each in listed if isinstance(each, Interval)]) >= len(self.columns):
            raise ValueError("a column is missing")
        if len({each.name for each in self.columns}) < len(self.columns):
            raise ValueError("two columns have one name")
        for each in listed:
            if isinstance(each, Flag | Lookup) and self.columns[each.column].kind != "text":
                raise ValueError("a feature does not suit its column")
        if self.features.passengers and not titanic.is_passenger_list(self.empty_table):
            raise ValueError("it is no passenger list")
        count = self.features(self.empty_table).shape[1]
        if not count or {len(each) for each in (scaling.low, scaling.high, scaling.middle, scaling.knee)} != {count}:
            raise ValueError("the scaling does not fit the features")
        if classes == 1 or len(self.class_weights) not in (0, classes) or bool(classes) != bool(self.calibration):
            raise ValueError("the classes do not fit")
        return self


@dataclass(frozen=True, eq=False)
class Model:
    description: Description
    parameters: Floats

    @classmethod
    def of(
        cls, trainer: Trainer, attempt: Attempt, settings: TrainSettings, weights: list[float], summary: str
    ) -> "Model":
        preparation, task = trainer.preparation, trainer.preparation.task
        table = task.table
        columns = [
            Column(name=each.name, kind=each.kind, unit=each.unit, levels=None if each.levels is None else [])
            for each in table.columns
        ]
        ranges = []
        for column in task.inputs:
            known = table.values[task.are_originals, column]
            if not len(known := known[~np.isnan(known)]):
                continue
            levels, low, high = table.columns[column].levels, known.min(keepdims=True), known.max(keepdims=True)
            if preparation.is_basic:
                columns[column].levels = levels
            elif levels is None:
                low, high = rounded_outwards(low, high)
            else:
                common = np.flatnonzero(np.bincount(known.astype(int)) >= settings.least_rows)
                columns[column].levels = sorted(levels[code] for code in common)
                low, high = np.zeros(1), np.array([len(common) - 1.0])
            ranges.append(
                Range(column=column, low=low[0], high=high[0], has_gaps=len(known) < len(table) - task.copies)
            )
        description = Description(
            summary=summary,
            columns=columns,
            target=task.outcome,
            inputs=[*map(table.find, titanic.COLUMNS)] if preparation.features.passengers else task.inputs,
            identifiers=task.identifiers,
            ranges=ranges,
            features=preparation.features,
            scaling=preparation.normalised,
            outcome=preparation.outcome,
            calibration=trainer.calibration(attempt) if task.classes else None,
            class_weights=weights,
            gives_probabilities=settings.probabilities,
            is_for_kaggle=is_about_survival(task),
        )
        return cls(description, attempt.kept.copy())

    @property
    def shape(self) -> network.Shape:
        described = self.description
        return network.Shape.fitting(len(described.scaling.low), len(self.parameters), described.outcome.outputs)

    @property
    def inputs(self) -> list[Column]:
        return [self.description.columns[column] for column in self.description.inputs]

    def _cautions(self, table: Table) -> list[str]:
        """For each row, the inputs that are unlike any that the network learnt from."""
        remarks: dict[int, list[str]] = {}
        for known in self.description.ranges:
            values, is_text = table.values[:, known.column], table.columns[known.column].kind == "text"
            margin = 0.0 if is_text else _FAR * (known.high - known.low)
            remark = f"{table.names[known.column]} is {'new or rare' if is_text else 'outside the training range'}"
            for row in np.flatnonzero(np.maximum(known.low - values, values - known.high) > margin).tolist():
                remarks.setdefault(row, []).append(remark)
            if not (known.has_gaps or table.columns[known.column].fault):
                for row in np.flatnonzero(np.isnan(values)).tolist():
                    remarks.setdefault(row, []).append(f"{table.names[known.column]} is empty, unlike in training")
        return ["; ".join(remarks.get(row, ())) for row in range(len(table))]

    def _percentages(self, table: Table) -> Iterator[str]:
        """25% is read as 25, so a share that is written as 0.25 is a hundred times too small."""
        for column in self.description.inputs:
            name = excerpt(table.names[column])
            units = self.description.columns[column].unit, table.columns[column].unit
            if np.isnan(table.values[:, column]).all():
                continue
            if units == ("%", ""):
                yield f"{name} was in percent in training, but has no % here. 0.25 is taken as 0.25%, and not as 25%."
            elif units == ("", "%"):
                yield f"{name} is in percent here, but had no % in training. 25% is taken as 25, and not as 0.25."

    def _labels(self, table: Table, lines: list[int]) -> dict[str, list[str]]:
        """What tells the rows apart."""
        for column in self.description.identifiers:
            if not table.columns[column].fault:
                return {table.names[column]: [table.text(column, value) for value in table.values[:, column]]}
        return {"line": list(map(str, lines))}

    def predict(self, path: Path | HeldTable, options: ReadOptions = AS_FOUND) -> Predictions:
        described, outcome = self.description, self.description.outcome
        table, lines = read_like(path, described.empty_table, described.target, options)
        outputs = np.empty((outcome.outputs, len(table)))
        parameters = self.parameters.copy()  # scikit-learn may hold them read-only, which no kernel takes
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            rows = described.scaling(described.features(Table(table.columns, table.values[part])))
            outputs[:, part] = finish(network.respond_in_slices(self.shape, parameters, rows))
        answers, probabilities = outcome.answers(outputs), {}
        if described.calibration:
            chances = described.calibration(outcome.shares(outputs))
            answers = named_classes(chances, described.class_weights) if described.class_weights else answers
            probabilities = dict(zip(outcome.classes, chances.tolist(), strict=True))

        labels, notes = self._labels(table, lines), [*table.notes, *self._percentages(table)]
        is_submission = described.is_for_kaggle and [name.casefold() for name in labels] == ["passengerid"]
        if not is_submission and any(cautions := self._cautions(table)):
            labels["caution"] = cautions
            notes.append(SEE_CAUTIONS)
        return Predictions(
            labels,
            described.columns[described.target].name,
            [outcome.classes[int(answer)] for answer in answers] if outcome.classes else answers.tolist(),
            table,
            described.inputs,
            probabilities if described.gives_probabilities else {},
            is_submission,
            tuple(notes),
        )
