"""Training on tables as people have them: dates, many categories, rare classes, leaks and units."""

import csv
import io
import json

import numpy as np
import pytest
from helpers import cli, engine, shared, step

import lab
from lab.core.errors import LabError
from lab.core.threads import finish
from lab.engines.protocols import ending_of
from lab.engines.train import network
from lab.engines.train.frames import TrainViewport
from lab.engines.train.grading import Grades
from lab.engines.train.probabilities import Calibration
from lab.engines.train.ridge import evidence_gradient, fit_weights
from lab.engines.train.units import Network, Units

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")


def written(path, **columns):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def trained(path, **settings):
    training = engine("train", path, **settings)
    while not ending_of(training):
        step(training)
    return training


def noted(training, words):
    return [note for note in training.notes() if words in note]


def r_squared(said, truth):
    return 1 - ((np.array(said) - truth) ** 2).mean() / truth.var()


def shop(days):
    """Sales that grow, with a season and busy weekends."""
    dates = np.datetime64("2021-01-01") + days
    noise = np.random.default_rng(int(days[0])).normal(0, 2, len(days))
    return dates, 100 + days / 20 + 15 * np.sin(2 * np.pi * days / 365.25) + 20 * ~np.is_busday(dates) + noise


def test_trend_season_and_weekday_are_learnt_from_a_date_and_carry_into_the_future(tmp_path):
    dates, sales = shop(np.arange(800))
    later, truth = shop(np.arange(800, 860))
    predictions = trained(written(tmp_path / "past.csv", day=dates, sales=sales)).predict(
        written(tmp_path / "future.csv", day=later)
    )
    assert r_squared(predictions.values, truth) > 0.85
    assert predictions.columns == {"day": list(map(str, later))}


@pytest.mark.parametrize("is_dated", [True, False])
def test_the_hour_and_the_time_between_two_moments_are_inputs(tmp_path, is_dated):
    rng = np.random.default_rng(0)
    starts = np.datetime64("2024-03-01T00:00:00") + rng.integers(0, 20 * 86400, 400)
    seconds = rng.integers(60, 3600, 400)
    price = seconds / 600 + 5 * (starts.astype(int) % 86400 > 17 * 3600)
    start, end = ([str(each)[0 if is_dated else 11 :] for each in moments] for moments in (starts, starts + seconds))
    result = trained(written(tmp_path / "trips.csv", start=start, end=end, price=price)).result()
    assert result["accuracy"] > 0.9 and result["importance"]["hours from start to end"] > 0.2


def test_a_time_series_is_remarked_on_and_can_be_graded_on_later_rows(tmp_path):
    dates = np.datetime64("2020-01-01") + (order := np.random.default_rng(0).permutation(300))
    walk = np.random.default_rng(1).normal(size=300).cumsum()[order]
    shuffled = trained(path := written(tmp_path / "walk.csv", day=dates, level=walk), folds=3)
    in_order = trained(path, folds=3, order="time")
    assert noted(shuffled, "Shuffled folds") and not noted(in_order, "Shuffled folds")
    assert "optimistic for a time series" in shuffled.result()["headline"]
    assert "optimistic" not in in_order.result()["headline"]
    assert shuffled.result()["accuracy"] > 0.8 > 0.3 > in_order.result()["accuracy"]
    assert in_order.state.folds.tolist() == (order // 75).tolist()
    for trainer in in_order._folds:
        fit, stop, locked = (order[rows] for rows in trainer.split[:3])
        assert fit.max() < stop.min() and stop.max() < locked.min()
    noise = np.random.default_rng(2).normal(size=300)
    assert not noted(engine("train", written(path, day=dates, level=noise)), "time series")


@pytest.mark.parametrize("settings", [{}, {"folds": 3}, {"folds": 3, "order": "time"}])
def test_copies_of_a_row_count_once(tmp_path, settings):
    rng = np.random.default_rng(0)
    originals = rng.permutation(300) % 100
    columns = dict(zip("abcy", rng.random((4, 100))[:, originals], strict=True))
    training = trained(written(tmp_path / "thrice.csv", **columns), **settings)
    assert -0.4 < training.result()["accuracy"] < 0.1 and noted(training, "Exact copies of other rows: 200 rows of 300")
    for trainer in training._trainers:
        assert sum(len(set(originals[rows])) for rows in trainer.split[:3]) == len(
            set(originals[np.hstack(trainer.split[:3])])
        )


def test_rows_that_are_identical_by_nature_are_no_copies(tmp_path):
    rng = np.random.default_rng(0)
    a, b, y = rng.integers(4, size=(3, 200))
    assert engine("train", written(tmp_path / "answers.csv", a=a, b=b, y=y)).task.copies == 0
    # As in mammography.csv, where a third of the rows have nothing to measure.
    columns = dict(zip("abcdefghijky", rng.random((12, 200)) * (np.arange(200) % 3 > 0), strict=True))
    assert engine("train", written(tmp_path / "blanks.csv", **columns)).task.copies == 0


def test_boosting_does_not_spoil_the_probabilities_of_a_small_table(tmp_path):
    def patients(count, seed):
        rng = np.random.default_rng(seed)
        age, smoker, bmi = rng.integers(20, 80, count), (rng.random(count) < 0.3) * 1, rng.normal(26, 4, count)
        chance = 1 / (1 + np.exp(4 - 0.06 * (age - 50) - 2 * smoker))
        ill = (rng.random(count) < chance) * 1
        return written(tmp_path / f"{seed}.csv", age=age, smoker=smoker, bmi=bmi.round(1), ill=ill), chance

    new, chance = patients(2000, 99)
    said = trained(patients(600, 3)[0]).predict(new).probabilities["1"]
    assert np.sqrt(((said - chance) ** 2).mean()) < 0.05


@pytest.mark.parametrize("name", ["train", "formula"])
@pytest.mark.parametrize("empty", ["comment", "label"])
def test_an_empty_column_is_never_the_outcome(tmp_path, name, empty):
    mass, pull = np.random.default_rng(0).random((2, 20))
    path = written(tmp_path / "t.csv", m=mass, a=pull, F=mass * pull, **{empty: [""] * 20})
    assert noted(engine(name, path), "The outcome is taken to be 'F'")


def test_a_formula_names_the_text_that_it_cannot_use(tmp_path):
    path = written(tmp_path / "t.csv", L=range(1, 20), T=[f"{2 * n}.0 ± 0.1" for n in range(1, 20)])
    for settings in ({}, {"column": "T"}):
        with pytest.raises(LabError, match=r"'T', for cells such as '2.0 ± 0.1'.*--types \"T=number\""):
            engine("formula", path, **settings)


def test_a_number_in_place_of_a_date_is_asked_to_be_a_date(tmp_path):
    dates, sales = shop(np.arange(40))
    training = trained(written(tmp_path / "past.csv", day=dates, sales=sales))
    with pytest.raises(LabError, match="should hold a date, not '20,5'"):
        training.predict(written(tmp_path / "new.csv", row=[1], day=["20,5"]))


def test_too_few_prices_say_what_to_lower_and_a_split_is_noted(tmp_path):
    days = np.datetime64("2020-01-01") + np.arange(400)
    path = written(tmp_path / "p.csv", Date=days, Close=np.where(np.arange(400) < 31, 100, 51))
    with pytest.raises(LabError, match=r"Lower Evaluation days to 99 or fewer. Use --evaluation-days"):
        engine("trading", path)
    notes = engine("trading", path, evaluation_days=99, population=10).source.notes
    assert "from 100 to 51 on 2020-02-01. That may be a split" in " ".join(notes)


def test_a_date_is_no_outcome(tmp_path):
    path = written(tmp_path / "log.csv", level=np.arange(9) ** 2, day=np.datetime64("2020-01-01") + np.arange(9))
    assert engine("train", path).task.name == "level"
    with pytest.raises(LabError, match="holds dates"):
        engine("train", path, column="day")


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_every_one_of_many_categories_counts(tmp_path, task):
    rng = np.random.default_rng(0)
    zones, districts = rng.integers(150, size=3000), rng.integers(4, size=150)
    path = written(tmp_path / "zones.csv", zone=[f"zone {n}" for n in zones], district=districts[zones])
    assert trained(path, folds=2, task=task).result()["accuracy"] > 0.93
    assert trained(path, folds=2, task=task, preparation="basic").result()["accuracy"] < 0.6


def test_categories_that_say_nothing_do_not_pass_for_knowledge(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"seller {n}" for n in rng.integers(200, size=800)]
    path = written(tmp_path / "t.csv", seller=names, y=(y := rng.normal(size=800)))
    training = trained(path, folds=2, inputs="seller")
    assert abs(training.result()["accuracy"]) < 0.05 and training.metrics()["grow.validation"] > 0.8
    locked = training.state.folds == 1
    # The folds are dealt by the outcomes' ranks, which this keeps.
    y[locked] += 1e-7
    other = trained(written(path, seller=names, y=y), folds=2, inputs="seller")
    assert np.array_equal(training.arrays()["fold1.kept"], other.arrays()["fold1.kept"])


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A rare illness whose true probability is known."""

    def patients(name, count, seed):
        rng = np.random.default_rng(seed)
        a, b = rng.normal(size=(2, count))
        chance = 1 / (1 + np.exp(4.5 - 1.5 * a - b**2 / 2))
        state = np.where(rng.random(count) < chance, "ill", "well")
        return written(tmp_path_factory.mktemp("clinic") / name, a=a, b=b, state=state), chance

    return lab.start("train", patients("old.csv", 3000, 0)[0], folds=2).until(), *patients("new.csv", 2000, 1)


def test_probabilities_are_near_the_true_ones(clinic):
    run, new, chance = clinic
    said = run.probabilities(new)
    ill = np.array(said["ill"])
    assert ill + said["well"] == pytest.approx(1) and ill.min() > 0
    assert np.abs(ill - chance).mean() < 0.025 and ill.mean() == pytest.approx(chance.mean(), abs=0.012)
    assert run.predict(new) == np.where(ill > 0.5, "ill", "well").tolist()


def test_the_headline_counts_the_rare_class_that_is_missed(clinic):
    result = clinic[0].result()
    ill = result["classes"].index("ill")
    confusion = np.array(result["confusion"])
    rows, found = confusion[ill].sum(), confusion[ill, ill]
    assert result["headline"].startswith(f"Misses {rows - found} of {rows} in class 'ill'")
    assert (result["recall"][ill], result["precision"][ill]) == (found / rows, found / confusion[:, ill].sum())
    assert result["balanced_accuracy"] == np.mean(result["recall"]) < 0.75 < 0.8 < result["auc"] < result["accuracy"]


def test_weights_and_a_threshold_move_the_answers_and_not_the_probabilities(clinic):
    run, new = clinic[0].fork(), clinic[1]
    before, ill = run.result(), np.array(run.probabilities(new)["ill"])
    assert run.adjust(class_weights="balanced").result()["balanced_accuracy"] > before["balanced_accuracy"] + 0.1
    assert run.adjust(class_weights="ILL = 4").predict(new) == np.where(ill > 0.2, "ill", "well").tolist()
    assert run.adjust(threshold=0.07).predict(new) == np.where(ill > 0.07, "ill", "well").tolist()
    assert run.probabilities(new)["ill"] == ill.tolist() and run.result()["auc"] == before["auc"]
    for weights, cause in (("sick=3", "no class called 'sick'"), ("ill=0", "above 0"), ("ill", "such as")):
        with pytest.raises(LabError, match=cause):
            run.adjust(threshold=0, class_weights=weights)
    assert run.settings["threshold"] == 0.07


def test_the_area_is_the_chance_that_a_positive_outranks_a_negative(clinic):
    task, rng = clinic[0]._session.run.engine.task, np.random.default_rng(0)
    answers = rng.integers(2, size=200) * 1.0
    chances = (0.3 * (answers == task.positive) + 0.7 * rng.random(200)).round(1)
    probabilities = np.array([chances if each == task.positive else 1 - chances for each in range(2)])
    leads = chances[answers == task.positive, None] - chances[answers != task.positive]
    assert Grades(task, answers, answers, probabilities).roc.area == pytest.approx((np.sign(leads).mean() + 1) / 2)


def test_calibration_mends_timid_outputs():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([0.4] * 3, 4000).T
    answers = (chances.cumsum(axis=0) < rng.random(4000)).sum(axis=0)
    timid = 1 / 3 + (chances - 1 / 3) * 0.5
    assert np.abs(Calibration.fitted(timid, answers)(timid) - chances).mean() < np.abs(timid - chances).mean() / 2.5


def test_a_class_that_is_hardly_named_gets_a_remark_and_every_row_a_probability(tmp_path):
    ages = np.arange(31, 87, 2)
    path = written(tmp_path / "rare-class.csv", age=ages, event=np.isin(ages, (71, 77, 83)) * 1)
    training = trained(path, folds=3)
    assert noted(training, "class '1'") and noted(training, "Class '1' has only 3 rows")
    assert training.result()["headline"].startswith("Misses 3 of 3")
    training.write("model-out", tmp_path / "events.model")
    rows = list(csv.DictReader(io.StringIO(cli("predict", tmp_path / "events.model", path).stdout)))
    assert list(rows[0]) == ["line", "p_0", "p_1", "event"] and len(rows) == 28
    assert 0 < float(rows[0]["p_1"]) < float(rows[-3]["p_1"]) < 1


def test_a_regression_has_its_error_in_its_unit_and_says_which_inputs_matter(tmp_path):
    rng = np.random.default_rng(0)
    height, luck, age = rng.normal(size=(3, 500))
    mass = {"mass (kg)": 70 + 10 * height + 4 * age + rng.normal(0, 3, 500)}
    training = trained(written(tmp_path / "people.csv", luck=luck, age=age, height=height, **mass), folds=2)
    result = training.result()
    assert (result["rmse"], result["mae"], result["unit"]) == (pytest.approx(3, 0.1), pytest.approx(2.4, 0.1), "kg")
    assert f"typical error {result['rmse']:.3g} kg" in result["headline"]
    # Shuffling an input adds twice the variance that it explains.
    assert result["importance"] == pytest.approx({"height": 200 / 125, "age": 32 / 125, "luck": 0}, rel=0.2, abs=0.01)
    assert list(training.frame(TrainViewport(page="inputs")).importance) == ["height", "age", "luck"]


def test_without_folds_the_grade_is_from_before_the_validation_rows_taught(tmp_path):
    rng = np.random.default_rng(0)
    training = trained(written(tmp_path / "noise.csv", **{name: rng.normal(size=600) for name in "abcy"}))
    trainer = training._leader()
    variance = training.task.answers[trainer.split.stop].var() / trainer.preparation.outcome.deviation**2
    assert training.result()["accuracy"] == pytest.approx(1 - training.arrays()["grow.kept_score"] / variance)
    frame = training.frame(TrainViewport())
    drawn, held_out = frame.sample.numbers - 1, frame.sample.held_out
    said = dict(zip(trainer.split.stop, training._predicted(trainer), strict=True))
    assert frame.verdicts["grow"].predicted[held_out] == pytest.approx([said[row] for row in drawn[held_out]])


def test_a_column_that_gives_the_outcome_away_is_named(tmp_path):
    rng = np.random.default_rng(0)
    size, luck = rng.normal(size=(2, 60))
    price = size + luck
    columns = {"size": size, "tax": price / 5, "sold": np.where(price > 0, "yes", "no"), "price": price}
    path = written(tmp_path / "sales.csv", **columns, state=np.where(price > 0, "gone", "here"))
    assert noted(engine("train", path, column="price"), "'tax' alone nearly gives 'price' away")
    assert noted(engine("train", path, column="sold", ignore="tax"), "Each of 'price' and 'state' alone")
    assert not noted(engine("train", path, column="price", ignore="tax"), "away")


@pytest.mark.parametrize(("values", "taken"), [(3, "as classes, not amounts"), (6, "as amounts, not classes")])
def test_a_few_whole_numbers_get_a_remark_on_what_was_assumed(tmp_path, values, taken):
    path = written(tmp_path / "marks.csv", hours=np.arange(40.0) / 3, mark=np.arange(40) % values + 1)
    assert noted(engine("train", path), taken) and not noted(engine("train", path, task="regress"), "whole numbers")


def test_all_that_is_left_out_is_noted(tmp_path):
    y = ["", *np.arange(1, 30) * 7 % 11 / 3]
    path = written(tmp_path / "t.csv", id=range(30), site=["a"] * 30, x=["", "", *np.arange(28) / 9], mass=y)
    assert engine("train", path).notes() == [
        "The outcome is taken to be 'mass'. Use --column to choose another.",
        "Left out for having no 'mass': 1 row of 30.",
        "Left out as ids or names, which few rows share: 'id'. Use --inputs to keep them.",
        "Of no use, being the same in every row: 'site'.",
        "A missing cell counts as an average one in: 'x'.",
    ]


def test_a_script_and_the_command_train_the_same_network(tmp_path):
    rng = np.random.default_rng(0)
    path = written(tmp_path / "noise.csv", **{name: rng.normal(size=500) for name in "abcy"})
    digests = {json.loads(cli("run", "train", path, "--json", OPENBLAS_NUM_THREADS=n).stdout)["digest"] for n in "12"}
    assert digests == {trained(path).digest()}


def test_the_gradient_of_the_evidence_is_that_of_the_plain_formula():
    rng = np.random.default_rng(0)
    rows, centres, targets, at = (
        rng.normal(size=(40, 3)),
        rng.normal(size=(6, 3)),
        rng.normal(size=(40, 1)),
        np.zeros(4),
    )

    def surprise(logarithms):
        units = Units.at(centres, np.exp(logarithms[:-1]))
        hidden = units.responses(rows)
        kernel = hidden.T @ np.linalg.solve(units.responses(centres) + 1e-6 * np.eye(6), hidden)
        kernel += np.exp(logarithms[-1]) * np.eye(40)
        return 20 * np.log((targets * np.linalg.solve(kernel, targets)).sum()) + np.linalg.slogdet(kernel)[1] / 2

    slopes = [(surprise(at + nudge) - surprise(at - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(4)]
    assert evidence_gradient(rows, targets, centres, at) == pytest.approx(slopes, abs=1e-5)


def test_a_fit_has_the_error_that_its_network_makes_and_a_vector_that_gives_it_back():
    rng = np.random.default_rng(0)
    rows, extra = rng.normal(size=(300, 2)), Units.at(rng.normal(size=(5, 2)), np.array([3.0, 0]))
    fit = finish(fit_weights(rows, np.sin(rows), rng.normal(size=(9, 2)), np.ones(2), [extra]))
    shape, vector = network.Shape(2, 14, 2), fit.network.vector()
    assert ((finish(network.respond_in_slices(shape, vector, rows)).T - np.sin(rows)) ** 2).mean() == pytest.approx(
        fit.error
    )
    assert np.array_equal(Network.of(shape, vector).vector(), vector)


def test_boosting_finds_sharp_edges_and_goes_on_alike_from_any_snapshot(tmp_path):
    a, b = np.random.default_rng(0).uniform(0, 4, (2, 900))
    training = engine(
        "train", path := written(tmp_path / "board.csv", a=a, b=b, y=(a // 1 + b // 1) % 2 * 1.5 + a // 1)
    )
    snapshot = step(training, 18).snapshot()
    while not ending_of(training):
        step(training)
    sizes = training.arrays()["grow.sizes"]
    assert sizes[-1, 2] < 0.95 * sizes[16, 2] and training.is_sound()
    (again := engine("train", path)).restore(snapshot)
    assert step(again, training.steps - 18).digest() == training.digest()


@pytest.mark.parametrize(
    ("name", "settings", "field", "least"),
    [
        ("daily-min-temperatures.csv", {}, "accuracy", 0.55),
        ("taxis.csv", {"column": "dropoff_borough", "inputs": "dropoff_zone"}, "accuracy", 0.985),
        ("mammography.csv", {"class_weights": "balanced"}, "balanced_accuracy", 0.85),
    ],
)
def test_public_tables(name, settings, field, least):
    assert trained(shared(f"data/tables/{name}"), **settings).result()[field] > least
