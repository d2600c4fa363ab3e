import numpy as np
import pytest
from helpers import engine, step
from hypothesis import given
from hypothesis import strategies as st

from lab.engines.train import network
from lab.engines.train.data import Dataset, iris
from lab.engines.train.engine import TrainViewport
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup


def plain_outputs(shape, vector, rows):
    inputs, units, outputs = shape
    weights, bumps, last = np.split(vector, [inputs * units, (2 * inputs + 1) * units])
    weights, bumps, last = weights.reshape(units, -1), bumps.reshape(units, -1), last.reshape(outputs, -1)
    hidden = np.exp(
        -((rows[:, None] * weights - bumps[:, 1:]) ** 2).sum(axis=2) / (2 * np.maximum(bumps[:, 0] ** 2, 1e-24))
    )
    return hidden @ last[:, :-1].T + last[:, -1]


def score(shape, vector, rows, targets):
    scores, examples = np.empty(1), network.Examples(network.blocked(rows), network.blocked(targets), len(rows))
    list(network.score(shape, vector[None], examples, scores))
    return scores[0]


def test_the_worked_network():
    vector = np.array([1, 0.5, -1, 2, 0.5, 0, 1, -1, 0.5, 0.5, 2, -1, 0.25])
    assert network.respond(network.Shape(2, 2, 1), vector, network.blocked(np.array([[0.5, 1]])), 1) == pytest.approx(
        0.788847, abs=1e-6
    )


def test_the_worked_iris_network():
    data = Dataset.of(iris())
    data.values[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # as in the book's copy
    rows, shape, vector = data.normalise(data.values), network.Shape(4, 4, 3), np.sin(np.arange(1, 52))
    assert rows[0] == pytest.approx([-0.555556, 0.25, -0.864407, -0.916667], abs=1e-6)
    assert network.respond(shape, vector, network.blocked(rows), 150)[:, 0] == pytest.approx(
        [-0.423674, 0.422909, 0.6636], abs=1e-6
    )
    assert score(shape, vector, rows, np.eye(3)[data.labels]) == pytest.approx(0.498838, abs=1e-6)


@given(st.integers(1, 13), st.integers(1, 9), st.integers(1, 4), st.integers(1, 600), st.booleans())
def test_the_network_equals_the_plain_version(inputs, units, outputs, count, no_width):
    rng, shape = np.random.default_rng(count), network.Shape(inputs, units, outputs)
    vector, rows, targets = (rng.uniform(-2, 2, size) for size in (shape.parameters, (count, inputs), (count, outputs)))
    vector[inputs * units] *= not no_width
    expected = plain_outputs(shape, vector, rows)
    assert pytest.approx(expected, abs=1e-13) == network.respond(shape, vector, network.blocked(rows), count).T
    assert score(shape, vector, rows, targets) == pytest.approx(((expected - targets) ** 2).mean(), rel=1e-12)


@pytest.mark.parametrize(("optimizer", "low", "high"), [("ga", 15, 85), ("pso", 41, 205), ("aco", 35, 229)])
def test_each_of_the_books_trainers_learns_iris_in_its_usual_time(optimizer, low, high):
    results = []
    for seed in range(9):
        run = Run(Setup.checked("train", "iris", seed, f"book-{optimizer}"))
        run.advance(Limits())
        results.append(run.result())
    assert all(result["score"] <= 0.05 and result["accuracy"] > 0.88 for result in results)
    assert low < np.median([result["steps"] for result in results]) < high


def test_the_swarm_as_printed_diverges():
    metrics = step(engine("train", preset="runaway"), 1000).metrics()
    assert metrics["pso.best"] > 0.05 and metrics["pso.mean"] > 1000


def test_a_racer_runs_as_it_would_alone():
    race = step(engine("train", optimizer="race"), 10)
    for name in ("ga", "pso", "aco"):
        assert step(engine("train", optimizer=name), 10).metrics().items() <= race.metrics().items()
    assert race.standing().evaluations == (1000 + 10 * 997) + 11 * 30 + 12 * 30


def test_the_verdict_agrees_with_the_plain_network():
    training = step(engine("train"), 150)
    data, verdict = training.data, training.frame(TrainViewport()).verdicts["pso"]
    predicted = plain_outputs(
        training.shape, np.array(training.result()["parameters"]), data.normalise(data.values)
    ).argmax(1)
    assert verdict.confusion.tolist() == [
        [((data.labels == a) & (predicted == b)).sum() for b in range(3)] for a in range(3)
    ]
    setosa_corner, virginica_corner = verdict.regions[180, 20], verdict.regions[30, 160]
    assert setosa_corner & 255 > setosa_corner >> 8 & 255 and virginica_corner & 255 < virginica_corner >> 8 & 255
