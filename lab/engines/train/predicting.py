"""A trained network's answers for another table."""

import numpy as np

from lab.core.arrays import Floats
from lab.engines.train.lanes import Lane
from lab.engines.train.preparation import is_about_survival
from lab.engines.train.task import Task, is_identifier
from lab.formats.datasets import Table
from lab.formats.predictions import Predictions

# How far outside its range a number must lie to be remarked on, as a share of that range.
_FAR = 0.15


def _cautions(task: Task, table: Table) -> list[str]:
    """For each row, the inputs that are unlike any that the network learnt from."""
    remarks: list[list[str]] = [[] for _ in range(len(table))]
    for column in task.inputs:
        known, values = task.table.values[:, column], table.values[:, column]
        if len(known := known[~np.isnan(known)]):
            is_text = table.columns[column].levels is not None
            outside = np.maximum(known.min() - values, values - known.max()) > _FAR * np.ptp(known) * (not is_text)
            for row in np.flatnonzero(outside):
                remarks[row].append(f"{table.names[column]} is {'new' if is_text else 'outside the training range'}")
    return ["; ".join(each) for each in remarks]


def predict(lane: Lane, vector: Floats, table: Table, lines: list[int]) -> Predictions:
    preparation, task = lane.preparation, lane.preparation.task
    answers = preparation.answers(lane.respond(vector, preparation.normalised(preparation.features(table))))
    values: list[str] | list[float] = [task.classes[int(n)] for n in answers] if task.classes else answers.tolist()
    ids = [n for n in range(len(task.table.names)) if not table.columns[n].fault and is_identifier(task.table, n)]
    columns = {table.names[n]: [table.text(n, value) for value in table.values[:, n]] for n in ids[:1]}
    if is_about_survival(task) and [name.casefold() for name in columns] == ["passengerid"]:
        return Predictions(columns, task.name, values, quoted=True)
    columns = columns or {"line": list(map(str, lines))}
    if any(cautions := _cautions(task, table)):
        columns["caution"] = cautions
    return Predictions(columns, task.name, values)
