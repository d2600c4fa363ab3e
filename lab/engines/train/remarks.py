"""What the user should hear about a table before trusting a network that has learnt it."""

from collections.abc import Iterator, Sequence

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import excerpt, listing
from lab.core.streams import generator
from lab.engines.train import titanic
from lab.engines.train.features import MOST_FLAGS
from lab.engines.train.grading import Grades, class_name
from lab.engines.train.preparation import uses_passengers
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task, listed
from lab.formats.datasets import Table

_FEW_VALUES, _FEW_ROWS = 20, 10
_SAMPLED_ROWS, _SAMPLED_CELLS, _LEAST_ROWS = 5000, 2_000_000, 20
# The share of the outcome's variance that one column must explain, for classes and for numbers.
_GIVES_CLASS, _GIVES_NUMBER = 0.97, 0.93
_SERIAL = 0.3


def names_of(table: Table, columns: Sequence[int]) -> str:
    return listing(table.names[column] for column in columns)


def rows_of(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _left_out(task: Task, settings: TrainSettings, rows: int) -> Iterator[str]:
    table = task.table
    if not settings.column.strip():
        yield f"The outcome is taken to be {excerpt(task.name)}. Use --column to choose another."
    if rows > len(table):
        yield f"Left out for having no {excerpt(task.name)}: {rows_of(rows - len(table))} of {rows:,}."
    if uses_passengers(task, settings):
        used = {task.outcome, *map(table.find, titanic.COLUMNS)}
        others = [column for column in range(len(table.names)) if column not in used]
        unused = f" Left out: {names_of(table, others)}." if others else ""
        yield f"This is read as the Titanic's passenger list.{unused} Use --features plain for the plain columns."
        return
    accounted = {task.outcome, *task.inputs, *listed(table, settings.ignore)}
    if not settings.inputs.strip() and (ids := [n for n in range(len(table.names)) if n not in accounted]):
        yield f"Left out as ids or names, which few rows share: {names_of(table, ids)}. Use --inputs to keep them."
    values = table.values[:, task.inputs]
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    has_gaps = np.isnan(values).any(axis=0)
    inputs = np.array(task.inputs)
    if len(constant := inputs[~varies & (has_gaps == np.isnan(values).all(axis=0))]):
        yield f"Of no use, being the same in every row: {names_of(table, constant.tolist())}."
    if len(gapped := inputs[varies & has_gaps]):
        yield f"A missing cell counts as an average one in: {names_of(table, gapped.tolist())}."
    crowded = [n for n in task.inputs if len(table.columns[n].levels or []) > MOST_FLAGS]
    if crowded and settings.preparation == "basic":
        names = names_of(table, crowded)
        yield f"Only the {MOST_FLAGS} commonest values count in {names}. Use --preparation full to keep all."
    pooled = [n for n in task.inputs if _has_rare_values(table, n, settings.least_rows)]
    if pooled and settings.preparation != "basic":
        yield (
            f"Values with fewer than {settings.least_rows} rows are pooled as unknown in: {names_of(table, pooled)}. "
            "Use --least-rows for another number."
        )


def _has_rare_values(table: Table, column: int, least_rows: int) -> bool:
    if table.columns[column].kind != "text":
        return False
    values = table.values[:, column]
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    return bool(((counts > 0) & (counts < least_rows)).any())


def _copies(task: Task) -> Iterator[str]:
    if task.copies:
        yield (
            f"Exact copies of other rows: {rows_of(task.copies)} of {len(task.table):,}. Each counts once, so that "
            "no row is graded after it was learnt. Use --group-copies false if new rows will repeat these too."
        )


def _kind_of_outcome(task: Task, settings: TrainSettings) -> Iterator[str]:
    values = np.unique(task.table.values[:, task.outcome])
    is_open = settings.task == "usual" and task.table.columns[task.outcome].kind == "number"
    if is_open and 2 <= len(values) <= _FEW_VALUES and not (values % 1).any() and values.tolist() != [0, 1]:
        taken = "classes, not amounts. Use --task regress for amounts"
        taken = taken if task.classes else "amounts, not classes. Use --task classify for classes"
        if task.classes or len(task.table) >= 2 * len(values):
            span = f"{values[0]:.15g} to {values[-1]:.15g}"
            yield f"{excerpt(task.name)} has only {len(values)} whole numbers, {span}. They are taken as {taken}."
    if task.classes and (counts := np.bincount(task.answers.astype(int))).min() < min(_FEW_ROWS, counts.max() / 3):
        name = class_name(task.classes[counts.argmin()])
        yield f"Class {name} has only {rows_of(counts.min())}, which is too few to learn it or grade it reliably."


def _outcomes(task: Task, rows: Ints) -> Floats2:
    answers = task.answers[rows]
    return np.eye(len(task.classes))[answers.astype(int)] if task.classes else answers[:, None]


def _explained(values: Floats, outcomes: Floats2, *, is_text: bool, classes: int) -> float:
    """The share of the outcomes' variance that one column explains, judged by how alike rows with like values are."""
    values = np.nan_to_num(values, nan=1e300)
    order = values.argsort(kind="stable")
    steps = (np.diff(outcomes[order], axis=0) ** 2).sum(axis=1) / 2
    if is_text:
        steps = steps[np.diff(values[order]) == 0]
    if 2 * len(steps) < len(values) or not (variance := outcomes.var(axis=0).sum()):
        return 0.0
    # Even a number that parts the classes perfectly has to pass from each to the next.
    unavoidable = 0 if is_text else max(classes - 1, 0)
    explained = 1 - float((steps.sum() - unavoidable) / len(steps) / variance)
    known = values < 1e300
    if not (is_text or classes) and known.mean() > 0.9 and values[known].std() > 0 < outcomes[known].std():
        explained = max(explained, float(np.corrcoef(values[known], outcomes[known, 0])[0, 1] ** 2))
    return explained


def _give_aways(task: Task) -> Iterator[str]:
    if len(task.inputs) < 2 or len(task.table) < _LEAST_ROWS:
        return
    rows = generator(0).permutation(len(task.table))[: min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(task.inputs))]
    outcomes, found = _outcomes(task, rows), []
    for column in task.inputs:
        if (kind := task.table.columns[column].kind) in ("number", "text"):
            values = task.table.values[rows, column]
            explained = _explained(values, outcomes, is_text=kind == "text", classes=len(task.classes))
            if explained >= (_GIVES_CLASS if task.classes else _GIVES_NUMBER):
                found.append(column)
    if found:
        names = names_of(task.table, found)
        yield (
            f"{names if len(found) == 1 else f'Each of {names}'} alone nearly gives {excerpt(task.name)} away. "
            "If it is known only once the outcome is, leave it out. Use --ignore for that."
        )


def serial_correlation(task: Task) -> float:
    """Of the outcomes from one moment to the next, or 0 if it is too weak for the table to count as a time series."""
    if task.clock is None or len(task.table) < _LEAST_ROWS:
        return 0.0
    # Rows of one moment are shuffled, or a table that is sorted within each year would pass for a series.
    rows = generator(0).permutation(len(task.table))
    rows = rows[task.table.values[rows, task.clock].argsort(kind="stable")]
    earlier, later = task.answers[rows[:-1]], task.answers[rows[1:]]
    if task.classes:
        shares = np.bincount(task.answers.astype(int)) / len(rows)
        likeness = 1 - (earlier != later).mean() / (1 - shares @ shares)
    else:
        likeness = 1 - ((earlier - later) ** 2).mean() / (2 * task.answers.var() or 1.0)
    return float(likeness) if likeness > max(_SERIAL, 3 / np.sqrt(len(rows))) else 0.0


def _time_series(task: Task, settings: TrainSettings) -> Iterator[str]:
    clock = None if task.clock is None else excerpt(task.table.names[task.clock])
    if settings.order == "time":
        yield f"Time order is that of {clock or 'the rows in the file, as no column has dates'}."
    elif likeness := serial_correlation(task):
        yield (
            f"This is a time series: rows that are close in {clock} have like outcomes (correlation {likeness:.2f}). "
            "Shuffled folds and validation rows flatter it. Rows held out in time order would grade it on the future. "
            "Use --order time for that."
        )


def about_table(task: Task, settings: TrainSettings, rows: int) -> list[str]:
    """`rows` counts those with no outcome too."""
    return [
        *_left_out(task, settings, rows),
        *_copies(task),
        *_kind_of_outcome(task, settings),
        *_give_aways(task),
        *_time_series(task, settings),
    ]


def about_grades(grades: Grades) -> list[str]:
    if (worst := grades.hidden_class) is None:
        return []
    name, rows = class_name(grades.task.classes[worst]), int(grades.confusion[worst].sum())
    missed = f"It misses {rows - grades.confusion[worst, worst]:,} of the {rows_of(rows)} of class {name}"
    if not grades.confusion[:, worst].any():
        missed = f"It never names class {name}, and so misses its {rows_of(rows)}"
    return [
        f"{missed} that it is graded on, which the share right hides. Go by the balanced accuracy, "
        f"{grades.balanced_accuracy:.1%}, and the probabilities. Class weights make it name a rare class more often. "
        "Use --class-weights balanced for that."
    ]
