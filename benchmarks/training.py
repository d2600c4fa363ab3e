"""The default trainer beside scikit-learn, and islands on threads."""

import tempfile
from pathlib import Path

import numpy as np

import lab
from lab.engines.train.preparation import Preparation
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup

TABLES = (
    ("iris.csv", "species", 5),
    ("penguins.csv", "species", 5),
    ("breast-cancer-wisconsin.data", "11", 5),
    ("winequality-red.csv", "quality", 5),
    ("auto-mpg.csv", "mpg", 5),
    ("titanic_train.csv", "Survived", 10),
)


def support_vector_grades(training):
    """On the same folds and inputs, standardised, and fitted to all the rows that are not locked."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, SVR

    task, folds = training.task, training.state.folds
    for fold in range(1, folds.max() + 1):
        known, locked = np.flatnonzero(folds != fold), folds == fold
        rows = Preparation(task, known, training.settings).features(task.table)
        model = make_pipeline(StandardScaler(), SVC() if task.classes else SVR()).fit(rows[known], task.answers[known])
        yield model.score(rows[locked], task.answers[locked])


def tables(options):
    yield "Five folds", "Seeds", "Default trainer", "SVC or SVR", "Longest run"
    for name, column, seeds in TABLES:
        ours, theirs, seconds = [], [], []
        for seed in range(seeds):
            path = options.reference / "data/tables" / name
            run = Run(Setup.checked("train", path, seed, settings={"column": column, "folds": 5}))
            run.advance(Limits())
            ours.append((result := run.result())["accuracy"])
            seconds.append(result["seconds"])
            theirs += support_vector_grades(run.engine)
        title = f"{name}, {result['measure'].replace('r_squared', 'R²')}"
        yield title, str(seeds), f"{np.mean(ours):.3f}", f"{np.mean(theirs):.3f}", f"{max(seconds):.1f} s"


def titanic_protocols(options):
    yield "The book's swarm and features", "Mean of 3 seeds"
    for preset in ("book-titanic", "titanic-swarm"):
        path = options.reference / "data/tables/titanic_train.csv"
        grades = [lab.start("train", path, preset=preset, seed=seed).until().result()["accuracy"] for seed in range(3)]
        yield f"`{preset}`", f"{np.mean(grades):.3f}"


def large_table():
    """100,000 rows of ten inputs and three classes, for the window's benchmark."""
    rows = np.random.default_rng(0).normal(size=(100_000, 10))
    classes = np.digitize(np.sin(2 * rows[:, 0]) + rows[:, 1] * rows[:, 2], [-0.5, 0.5])
    header = ",".join([*(f"x{number}" for number in range(10)), "class"])
    path = Path(tempfile.gettempdir()) / "nature-lab-benchmark.csv"
    np.savetxt(path, np.column_stack([rows, classes]), "%.5g", ",", header=header, comments="")
    return path
