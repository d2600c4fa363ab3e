import csv
import io

import numpy as np
import pytest
from helpers import cli, engine, shared, step
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.core.errors import LabError
from lab.engines.inputs import Input
from lab.engines.protocols import ending_of
from lab.engines.train import network, titanic
from lab.engines.train.frames import TrainViewport
from lab.engines.train.preparation import Preparation
from lab.engines.train.settings import TrainSettings
from lab.engines.train.task import Task, built_in_table, equilateral
from lab.formats.datasets import Table, read_table
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup


def on_table(table, **settings):
    return Setup("train", TrainSettings(**settings), 0, Input("table", table.arrays())).build()


def ended(training):
    while not ending_of(training):
        step(training)
    return training


def prepared(table, **settings):
    task = Task.of(table, settings := TrainSettings(**settings), is_built_in=True)
    preparation = Preparation(task, np.arange(len(task.table)), settings)
    return preparation, preparation.normalised(preparation.features(task.table))


@pytest.fixture
def shop(tmp_path):
    """A price that depends on a size and a colour, with an id, names and gaps."""
    rng, lines = np.random.default_rng(0), ["Order ID,buyer,size,colour,price"]
    for row in range(200):
        size, colour = rng.uniform(1, 9), rng.integers(3)
        price = size**2 + 30 * (colour == 1) + rng.normal()
        cells = "NA" if row == 7 else f"{size:.2f}", ("red", "Blue", "green")[colour], f"{price:.2f}"
        lines.append(f"{row + 500},Person {row},{','.join(cells)}")
    (path := tmp_path / "shop.csv").write_text("\n".join(lines))
    return path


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
    table = built_in_table("iris")
    values = table.values.copy()
    values[[34, 37], :4] = 4.9, 3.1, 1.5, 0.1  # as in the book's copy
    (preparation, rows), shape = prepared(Table(table.columns, values)), network.Shape(4, 4, 3)
    vector, targets = np.sin(np.arange(1, 52)), preparation.targets(np.arange(150))
    assert rows[0] == pytest.approx([-0.555556, 0.25, -0.864407, -0.916667], abs=1e-6)
    assert network.respond(shape, vector, network.blocked(rows), 150)[:, 0] == pytest.approx(
        [-0.423674, 0.422909, 0.6636], abs=1e-6
    )
    assert score(shape, vector, rows, targets) == pytest.approx(0.498838, abs=1e-6)
    assert score(shape, np.r_[np.ones(36), np.tile([0, 0, 0, 0, 1 / 3], 3)], rows, targets) == pytest.approx(
        0.222222, abs=1e-6
    )


def test_equilateral_codes_are_the_worked_ones_and_equally_far_apart():
    assert equilateral(3).ravel() == pytest.approx([0.066987, 0.25, 0.933013, 0.25, 0.5, 1], abs=1e-6)
    apart = np.linalg.norm(equilateral(7)[:, None] - equilateral(7), axis=2)
    assert np.ptp(apart[~np.eye(7, dtype=bool)]) < 1e-12
    training = ended(engine("train", encoding="equilateral", folds=3))
    assert training.result()["accuracy"] > 0.92 and len(training.frame(TrainViewport()).verdicts["grow"].outputs) == 2


def test_the_share_wrong_is_counted_as_by_hand():
    rng, shape = np.random.default_rng(0), network.Shape(3, 4, 1)
    vector, rows, targets = (
        rng.uniform(-1, 2, shape.parameters),
        rng.uniform(-1, 1, (77, 3)),
        rng.integers(2, size=(77, 1)) * 1.0,
    )
    vector[-1] += 0.5 - np.median(plain_outputs(shape, vector, rows)) + 1e-9
    examples = network.Examples(network.blocked(rows), network.blocked(targets), 77, misses=True)
    list(network.score(shape, vector[None], examples, scores := np.empty(1)))
    assert scores[0] == pytest.approx(((plain_outputs(shape, vector, rows) > 0.5) != targets).mean())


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
    assert race.progress().evaluations == (1000 + 10 * 997) + 11 * 30 + 12 * 30


@pytest.mark.parametrize("optimizer", ["pso", "grow", "cma"])
def test_the_verdict_and_the_score_agree_with_the_plain_network(optimizer):
    training = step(engine("train", optimizer=optimizer, units=6), 150)
    result, verdict = training.result(), training.frame(TrainViewport(across=2, up=3)).verdicts[optimizer]
    outputs = plain_outputs((4, 6, 3), np.array(result["parameters"]), prepared(built_in_table("iris"))[1])
    species, predicted = np.arange(150) // 50, outputs.argmax(axis=1)
    assert (
        verdict.confusion.tolist()
        == result["confusion"]
        == np.bincount(3 * species + predicted, minlength=9).reshape(3, 3).tolist()
    )
    assert training.progress().best == pytest.approx(((outputs - np.eye(3)[species]) ** 2).mean())
    setosa_corner, virginica_corner = verdict.regions[180, 20], verdict.regions[30, 160]
    assert setosa_corner & 255 > setosa_corner >> 8 & 255 and virginica_corner & 255 < virginica_corner >> 8 & 255


@pytest.mark.parametrize(
    "settings", [{}, {"optimizer": "pso", "patience": 5}, {"optimizer": "aco", "search_units": True, "patience": 1}]
)
@pytest.mark.parametrize("data", ["titanic", "shop"])
def test_nothing_in_a_locked_fold_reaches_its_training(shop, data, settings):
    table = (
        read_table(shop) if data == "shop" else Table(built_in_table(data).columns, built_in_table(data).values[::6])
    )
    first = ended(on_table(table, folds=2, **settings))
    locked, values = first.state.folds == 1, table.values.copy()
    for column in {*range(len(table.names))} - {first.task.outcome}:
        values[locked, column] = values[locked, column][::-1] * (1 if table.columns[column].levels else 9)
    second = ended(on_table(Table(table.columns, values), folds=2, **settings))
    same = {
        name: np.array_equal(array, second.arrays()[name])
        for name, array in first.arrays().items()
        if name.endswith("kept")
    }
    assert {is_same for name, is_same in same.items() if name.startswith("fold1")} == {True} and not all(same.values())


def test_statistics_come_from_the_fitting_rows_and_not_from_the_stopping_rows(shop):
    table = read_table(shop)
    training = on_table(table, optimizer="pso")
    values = table.values.copy()
    values[training._leader().split.stop, 2] = 1e6
    other = on_table(Table(table.columns, values), optimizer="pso")
    assert step(training, 9).metrics()["pso.best"] == step(other, 9).metrics()["pso.best"]
    assert training.metrics()["pso.validation"] != other.metrics()["pso.validation"]


def test_folds_are_stratified_and_are_graded_only_once_they_end():
    training = engine("train", "titanic", folds=5, optimizer="pso", patience=10)
    counts = np.bincount(2 * training.state.folds + training.task.answers.astype(int))[2:].reshape(5, 2)
    assert np.ptp(counts, axis=0).max() <= 1
    assert all(np.isnan(fold.grade) for fold in step(training, 3).frame(TrainViewport()).folds)
    result = ended(training).result()
    assert [fold.grade for fold in training.frame(TrainViewport()).folds] == result["folds"]
    assert result["accuracy"] == np.mean(result["folds"]) and np.sum(result["confusion"]) == 1309


def test_early_stopping_keeps_the_best_on_the_stopping_rows_and_waits_its_patience():
    run = lab.start("train", "wave", optimizer="pso", patience=30).until()
    validation = run.curves()["pso.validation"]
    assert run.arrays()["pso.kept_score"] == validation.min() and run.steps == validation.argmin() + 30


def test_without_smoothing_more_units_overfit():
    run = lab.start("train", preset="overfitting").until()
    training, validation = run.curves()["grow.best"], run.curves()["grow.validation"]
    assert training[-1] < training[validation.argmin()] / 3 and validation[-1] > 2 * validation.min()
    assert run.result()["units"] == run.arrays()["grow.sizes"][validation.argmin(), 0] < 48


def test_the_search_for_units_keeps_the_best_mean_of_three():
    training = step(engine("train", preset="units"), 40)
    scores = np.array([[training.arrays()[f"pso.{units}-{n}.kept_score"] for n in range(3)] for units in range(1, 11)])
    assert training.result()["units"] == scores.mean(axis=1).argmin() + 1 > 1


def test_a_table_with_text_gaps_and_ids_is_learnt_saved_and_used(shop, tmp_path):
    run = lab.start("train", shop, folds=4).until()
    result = run.result()
    assert (result["inputs"], result["measure"]) == (["size", "colour"], "r_squared")
    assert result["accuracy"] > 0.98 > 0 > result["baseline_mean"]
    run.save(tmp_path / "model.lab")
    (new := tmp_path / "new.csv").write_text("Colour;order id;SIZE;note\nblue;1;3,0;a\nRED;2;6;b\npurple;3;?;c\n")
    header, *rows = csv.reader(io.StringIO(cli("predict", tmp_path / "model.lab", new).stdout))
    assert header == ["order id", "caution", "price"] and [row[1] for row in rows] == ["", "", "Colour is new or rare"]
    assert [row[0] for row in rows] == ["1", "2", "3"]
    assert [float(row[2]) for row in rows] == run.predict(new) and run.predict(new)[:2] == pytest.approx(
        [39, 36], abs=2.5
    )
    new.write_text("colour,weight\nred,3\n")
    with pytest.raises(LabError, match=r"'size'.*It has: colour, weight"):
        run.predict(new)
    new.write_text("9,Ann,3,Blue\n")
    assert run.predict(new) == [float(rows[0][2])]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"column": "cost"}, "The columns are: Order ID, buyer, size, colour, price"),
        ({"column": "buyer"}, "200 classes"),
        ({"column": "colour", "task": "regress"}, "holds text"),
        ({"ignore": "size, 4"}, "No column is left"),
        ({"optimizer": "pso", "objective": "misses"}, "two classes"),
        ({"folds": 1}, "at least 2"),
    ],
)
def test_what_cannot_be_trained_is_refused(shop, settings, cause):
    with pytest.raises(LabError, match=cause):
        engine("train", shop, **settings)


@pytest.mark.parametrize(
    "text", ["a,b\n1,x\n1,y\n1,x\n1,y", "a,b,c\n,1,1e99\n,2,-1e99\n,3,0\n,4,5.5\n,4,7", "a,b\nx,0.5\ny,2\nx,3\n,4"]
)
@pytest.mark.parametrize(
    "settings", [{}, {"folds": 2}, {"optimizer": "race"}, {"protocol": "book", "folds": 2, "smoothing": False}]
)
def test_tiny_and_degenerate_tables_train_and_draw(tmp_path, text, settings):
    (path := tmp_path / "odd.csv").write_text(text)
    training = step(engine("train", path, **settings), 5)
    assert (
        np.isfinite(training.result()["accuracy"]) and training.is_sound() and training.frame(TrainViewport()).verdicts
    )


def test_one_input_far_out_of_range_does_not_drown_the_others(tmp_path):
    rows = "".join(f"{n % 10},{2007 + n % 3},{'small' if n % 10 < 7 else 'large'}\n" for n in range(90))
    (table := tmp_path / "old.csv").write_text("size,year,kind\n" + rows)
    (new := tmp_path / "new.csv").write_text("size,year\n9,2026\n\n1,2026\n8,2008\n")
    lab.start("train", table, probabilities=False).until().save(tmp_path / "model.lab")
    caution = "year is outside the training range"
    lines = ["line,caution,kind", f"2,{caution},large", f"4,{caution},small", "5,,large"]
    assert cli("predict", tmp_path / "model.lab", new).stdout.splitlines() == lines


def test_an_unfinished_network_says_so_and_an_untrained_one_does_not_predict(shop):
    with pytest.raises(LabError, match="not been trained"):
        (run := lab.start("train", shop)).predict(shop)
    with pytest.warns(lab.LabWarning, match="has not ended"):
        run.step(2).predict(shop)


def test_smoothing_never_lets_a_network_pass_through_every_row():
    assert lab.start("train", "iris", folds=5).until().curves()["fold1.best"].min() > 1e-3


def test_the_titanics_worked_values():
    table = read_table(shared("data/tables/titanic_train.csv"))
    preparation, rows = prepared(table, features="book")
    assert rows[0] == pytest.approx([-0.56, 1, 1, -0.8, -1, -0.971, -1, -1, 1, -1, -1, -1, -1])
    assert rows[5, 0] == pytest.approx(-0.352638, abs=1e-6) and network.Shape(13, 5, 1).parameters == 141
    features = preparation.features.passengers
    assert features.title_ages == pytest.approx([4.5742, 32.3681, 21.8041, 35.789, 56.6, 41.6, 42, 43.1667], abs=1e-4)
    assert features.sex_ages + features.fares == pytest.approx([27.9157, 30.7266, 84.1547, 20.6622, 13.6756], abs=1e-4)
    people, titles, _, _, missing = (bars for _, _, bars in titanic.statistics(table, preparation.task.answers))
    assert [round(share, 3) for _, share, _ in people[:3] + people[-3:]] == [0.384, 0.742, 0.189, 0.554, 0.39, 0.337]
    assert [(count, round(share * count)) for _, share, count in titles] == [
        (40, 23),
        (517, 81),
        (184, 129),
        (126, 100),
        (5, 2),
        (5, 3),
        (7, 3),
        (6, 0),
    ]
    assert [count for _, count, _ in missing] == [177, 0, 2]


def test_the_built_in_passengers_are_those_of_both_files():
    features = prepared(built_in_table("titanic"), features="book")[0].features.passengers
    assert features.title_ages == pytest.approx(
        [5.4826, 32.2522, 21.7952, 36.9181, 54.7143, 41.1667, 43.5714, 41.25], abs=2e-4
    )
    assert features.fares == pytest.approx([87.509, 21.1792, 13.3029], abs=1e-4)


def test_a_kaggle_submission_comes_only_from_kaggles_training_file(tmp_path):
    train, test = (shared(f"data/tables/titanic_{name}.csv") for name in ("train", "test"))
    run = lab.start("train", train, folds=5).until()
    result = run.result()
    assert result["accuracy"] > 0.81
    assert [result["baseline_commonest_class"], result["baseline_only_women_survive"]] == pytest.approx(
        [0.6162, 0.7868], abs=2e-4
    )
    run.save(tmp_path / "model.lab")
    lines = cli("predict", tmp_path / "model.lab", test).stdout.splitlines()
    assert (
        lines[:2] == ['"PassengerId","Survived"', '"892","0"'] and len(lines) == 419 and lines[-1].startswith('"1309"')
    )
    assert 0.3 < np.mean([line.endswith('"1"') for line in lines]) < 0.42
    with pytest.raises(LabError, match="holds the answers"):
        lab.start("train", "titanic").predict(test)


def test_the_books_protocol_reports_each_folds_best_and_says_that_it_is_optimistic():
    run = lab.start("train", preset="book-titanic", patience=20).until()
    result = run.result()
    assert result["folds"] == pytest.approx([1 - run.curves()[f"fold{n}.validation"].min() for n in range(1, 6)])
    assert "optimistic" in result["graded_on"]


@pytest.mark.parametrize(
    ("name", "column", "inputs", "least"),
    [
        ("iris.data", "column 5", 4, 0.94),
        ("penguins.csv", "species", 7, 0.97),
        ("breast-cancer-wisconsin.data", "column 11", 9, 0.95),
    ],
)
def test_public_tables_need_no_settings(name, column, inputs, least):
    result = lab.start("train", shared(f"data/tables/{name}"), folds=5).until().result()
    assert (result["column"], len(result["inputs"]), result["measure"]) == (column, inputs, "accuracy") and result[
        "accuracy"
    ] > least
