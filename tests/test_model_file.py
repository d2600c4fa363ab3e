"""A saved model predicts as its run does, holds no row, and is checked when it is opened."""

import json
import zipfile

import numpy as np
import pytest
from helpers import ROOT, cli
from test_real_tables import written
from test_stored import close_to

import lab
from lab.engines.train.model_file import read_model
from lab.engines.train.units import Network
from lab.formats.archive import write_archive

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")
STORED = ROOT / "tests/stored"


def staff(count=400):
    """Every kind of feature. One person has a post of their own, and the last earns most in every column."""
    rng, lines = np.random.default_rng(0), ["name,hired,left,office,post,age,bonus,pay (EUR),band"]
    for row in range(count):
        hired = np.datetime64("2015-01-01T08:00:00") + rng.integers(0, 2000 * 86400)
        office, age, bonus = rng.integers(40), rng.uniform(20, 60), rng.lognormal(3, 1.5)
        post = "Lighthouse keeper" if row == 7 else ("clerk", "cook", "driver")[row % 3]
        age, bonus = (77.7771, 91234.5678) if row == count - 1 else (age, bonus)
        pay = 900 + 30 * (office % 5) + 5 * age + 80 * (post == "cook") + rng.normal(0, 20)
        cells = f"Person {row}", hired, hired + rng.integers(10**7), f"office {office}", post, f"{age:.4f}"
        band = "low" if pay < 1150 else "middle" if pay < 1250 else "high"
        lines.append(",".join(map(str, (*cells, "" if row % 9 == 0 else f"{bonus:.4f}", f"{pay:.2f}", band))))
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "staff.csv").write_text(staff())
    run = lab.start("train", folder / "staff.csv", column="band", ignore="pay (EUR)", class_weights="high=2").until()
    run._session.run.engine.write("model-out", folder / "staff.model")
    return folder, run


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json")), np.load(archive.open("parameters.npy"))


@pytest.mark.parametrize("settings", [[], ["--optimizer", "pso", "--steps", 5], ["--encoding", "equilateral"]])
@pytest.mark.parametrize("column", ["band", "pay (EUR)"])
def test_a_model_predicts_as_its_run_does(saved, tmp_path, column, settings):
    table, files = saved[0] / "staff.csv", (tmp_path / "any name", tmp_path / "run.lab")
    done = cli("run", "train", table, "--column", column, *settings, "--model-out", files[0], "--save", files[1])
    assert "includes the whole table" in done.stderr
    assert lab.load_model(files[0]).predict(table) == lab.load(files[1]).predict(table)
    if not settings:
        by_model, by_run = (cli("predict", file, table).stdout for file in files)
        assert by_model == by_run and by_model.count("\n") == 401 and by_model.startswith("name,caution,")


def test_a_model_holds_no_row(saved):
    folder, run = saved
    text = json.dumps(parts(folder / "staff.model")[0])
    assert "cook" in text and not [cell for cell in ("Person", "Lighthouse", "77.777", "91234.5") if cell in text]
    model, trainer = read_model(folder / "staff.model"), run._session.run.engine._leader()
    rows, units = trainer.rows(np.arange(400)), Network.of(model.shape, model.parameters).units
    # A unit that heeds a few inputs says nothing of the others.
    for slopes, offsets in zip(*units, strict=True):
        if (heeded := slopes > 0).sum() > len(slopes) / 2:
            distances = np.sort(np.linalg.norm((slopes * rows - offsets)[:, heeded], axis=1))
            assert distances[0] > 0.1 * distances[2]


def test_people_with_a_few_rows_each_are_never_listed(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"Person {row // 2}" for row in range(300)]
    wards = ["Secret ward" if row < 2 else "east" if row % 2 else "west" for row in range(300)]
    table = written(tmp_path / "visits.csv", patient=names, ward=wards, age=rng.random(300), ill=rng.random(300) < 0.3)
    assert lab.start("train", table).result()["inputs"] == ["ward", "age"]
    often = written(tmp_path / "often.csv", patient=sorted(names * 2), age=rng.random(600), ill=rng.random(600) < 0.3)
    assert lab.start("train", often).result()["inputs"] == ["age"]
    small = written(
        tmp_path / "small.csv", patient=[f"P{row // 3}" for row in range(60)], age=rng.random(60), ill=[0, 1] * 30
    )
    assert lab.start("train", small).result()["inputs"] == ["age"]
    done = cli("run", "train", table, "--inputs", "patient,ward,age", "--model-out", tmp_path / "visits.model")
    text = json.dumps(parts(tmp_path / "visits.model")[0])
    assert "east" in text and "Person" not in text and "Secret" not in text
    assert "It lists the values of 'ward' that 3 or more rows share" in done.stderr
    assert "fewer than 3 rows are pooled as unknown in: 'patient' and 'ward'" in done.stderr
    with pytest.raises(lab.LabError, match="'patient' that only a few rows share"):
        lab.start("train", table, least_rows=2).step().write("model-out", tmp_path / "a.model")


def test_a_saved_model_remarks_on_new_gaps_and_on_shares_in_place_of_percent(tmp_path):
    cut, age = [f"{n}%" for n in range(40)], ["", *np.arange(39) % 7]
    table = written(tmp_path / "t.csv", cut=cut, age=age, y=np.arange(40) * 1.5)
    lab.start("train", table).until().write("model-out", tmp_path / "t.model")
    model = read_model(tmp_path / "t.model")
    said = model.predict(written(tmp_path / "new.csv", cut=["", "5%"], age=[3, ""]))
    assert said.columns["caution"] == ["cut is empty, unlike in training", ""] and "percent" not in str(said.notes)
    assert "0.25 is taken as 0.25%" in str(model.predict(written(tmp_path / "new.csv", cut=[0.25], age=[3])).notes)
    assert "25% is taken as 25" in str(model.predict(written(tmp_path / "new.csv", cut=["5%"], age=["3%"])).notes)


def test_the_titanics_model_predicts_without_holding_any_name(tmp_path):
    run, new = lab.start("train", "titanic").until(), STORED / "model-1/new-passengers.csv"
    run.write("model-out", tmp_path / "titanic.model")
    assert lab.load_model(tmp_path / "titanic.model").probabilities(new) == run.probabilities(new)
    assert "Braund" not in json.dumps(parts(tmp_path / "titanic.model")[0])


def test_a_network_that_would_hold_rows_is_not_saved_as_a_model(saved, tmp_path):
    with pytest.raises(lab.LabError, match=r"centred its units on rows|only a few rows share"):
        lab.load(STORED / "format-1-more/runs/train-classes.lab").write("model-out", tmp_path / "old.model")
    with pytest.raises(lab.LabError, match="centred its units on rows"):
        lab.load(STORED / "format-1-more/runs/train-titanic.lab").write("model-out", tmp_path / "old.model")
    with pytest.raises(lab.LabError, match="'post' that only a few rows share"):
        lab.start("train", saved[0] / "staff.csv", preparation="basic").step().write("model-out", tmp_path / "a.model")
    with pytest.raises(lab.LabError, match="not been trained"):
        lab.start("train").write("model-out", tmp_path / "blank.model")
    assert not list(tmp_path.glob("*.model"))


def test_a_run_of_format_1_prints_the_columns_that_it_did():
    folder = STORED / "format-1-more"
    header = cli("predict", folder / "runs/train-classes.lab", folder / "inputs/new-crops.csv").stdout.splitlines()[0]
    assert header.endswith(",grade") and "p_" not in header


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda described, numbers: (described | {"version": 3}, numbers), "newer Nature Lab"),
        (lambda described, numbers: (described | {"format": "other"}, numbers), "not a Nature Lab model"),
        (lambda described, numbers: (described, numbers[:-1]), "damaged"),
        (lambda described, numbers: (described, numbers * np.nan), "damaged"),
        (lambda described, numbers: (described, numbers.astype("f")), "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(saved, tmp_path, change, cause):
    described, numbers = change(*parts(saved[0] / "staff.model"))
    write_archive(tmp_path / "bad.model", {"model.json": json.dumps(described), "parameters": numbers})
    with pytest.raises(lab.LabError, match=cause):
        lab.load_model(tmp_path / "bad.model")


def test_any_one_field_spoilt_gives_a_message_or_answers(saved, tmp_path):
    def places(value):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            if isinstance(each, dict | list) and key not in ("numbers", "levels"):
                yield from places(each)

    (new := tmp_path / "new.csv").write_text(staff(12))
    described, numbers = parts(saved[0] / "staff.model")
    spots, rng, refusals = list(places(described)), np.random.default_rng(0), 0
    values = [None, -1, 0, 3, 10**6, 1e300, "", "text", "date", [], [99], {}]
    for spot in rng.integers(len(spots), size=150):
        (holder, key), spoilt = spots[spot], values[rng.integers(len(values))]
        holder[key], sound = spoilt, holder[key]
        write_archive(tmp_path / "bad.model", {"model.json": json.dumps(described), "parameters": numbers})
        holder[key] = sound
        try:
            assert len(lab.load_model(tmp_path / "bad.model").predict(new)) == 12
        except lab.LabError:
            refusals += 1
    assert 50 < refusals < 150


@pytest.mark.parametrize(("version", "name"), [(1, "bands"), (1, "pay"), (1, "titanic"), (2, "bands")])
def test_a_stored_model_predicts_as_it_did(version, name):
    folder = STORED / f"model-{version}"
    expected = json.loads((folder / "expected.json").read_text())[name]
    model, table = lab.load_model(folder / f"{name}.model"), folder / expected["table"]
    assert model.predict(table) == close_to(expected["predictions"])
    for each, chances in expected.get("probabilities", {}).items():
        assert model.probabilities(table)[each] == pytest.approx(chances, rel=1e-9)
