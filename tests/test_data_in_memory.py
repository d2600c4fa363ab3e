"""Tables, points, cells and pictures that a script holds."""

import numpy as np
import pandas as pd
import PIL.Image
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.formats.datasets import read_table
from lab.formats.held import HeldTable

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")


@pytest.fixture
def sales():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=60),
            "shop, town": rng.choice(["Ely", "Hull", "Łódź"], 60),
            "heat (°C)": rng.normal(15, 8, 60),
            "open": rng.random(60) < 0.8,
            "staff": pd.array(rng.integers(1, 9, 60), "Int64"),
        }
    )
    table["ices"] = 40 + 3 * table["heat (°C)"] + 20 * (table["shop, town"] == "Ely")
    table.loc[3, ["heat (°C)", "shop, town", "staff"]] = None
    return table


def test_every_form_of_a_table_gives_the_run_of_its_file(sales, tmp_path):
    sales.to_csv(path := tmp_path / "sales.csv", index=False)
    settings = {"column": "ices", "inputs": ["shop, town", "heat", "open", "staff", "day"]}
    filed = lab.start("train", path, **settings).until()
    forms = [sales, pl.from_pandas(sales), sales.to_dict("list"), sales.to_dict("records"), sales.set_index("day")]
    for form in [*forms, sales.astype({"shop, town": "category"}), (sales.drop(columns="ices"), sales["ices"])]:
        assert lab.start("train", form, **settings).until().digest == filed.digest
    for form in forms:
        assert filed.predict(form) == filed.predict(path)
    assert filed.predict(sales.iloc[::-1, ::-1]) == pytest.approx(filed.predict(path)[::-1])
    assert len(filed.predict(sales.iloc[:, :-1].reindex([0, 999, 1]))) == 3


@given(st.lists(st.floats(-1e99, 1e99), min_size=1, max_size=20))
def test_numbers_come_through_exactly(numbers):
    for column in (numbers, np.array(numbers)):
        assert read_table(HeldTable.of({"a": column})).values[:, 0].tolist() == numbers


def test_an_array_goes_by_the_order_of_its_columns():
    rows = np.random.default_rng(0).uniform(1, 5, (40, 2))
    run = lab.start("formula", np.column_stack([rows, rows[:, 0] * rows[:, 1]])).step(5)
    assert run.predict(np.array([[2.0, 30.0]])) == run.predict([[2, 30]]) == [pytest.approx(60)]


def test_numbered_columns_count_from_0_and_labels_keep_their_type():
    x, z = np.random.default_rng(0).uniform(1, 5, (2, 60))
    for table in (np.c_[x, x * z, z], pd.DataFrame(np.c_[x, x * z, z])):
        assert lab.start("formula", table, column=1).step(5).predict([[2, 30]]) == [pytest.approx(60)]
    assert lab.start("formula", (x, x * x)).step(5).predict(np.array([7])) == [pytest.approx(49)]
    for labels in (x > 3, np.where(x > 3, 7, -2), np.where(x > 3, "1", "b")):
        run = lab.start("train", {"x": x, "label": labels}).until()
        said, expected = run.predict({"x": [4.9, 1.1]}), labels[[x.argmax(), x.argmin()]].tolist()
        assert list(map(repr, said)) == list(map(repr, expected)) and run.probabilities({"x": [1]}).keys() == {
            *expected
        }


def test_places_are_points_fares_or_a_named_table():
    square = np.array([[0, 0], [3, 4], [0, 4], [3, 0]])
    fares = np.hypot(*(square[:, None] - square).T)
    for places in (square, square.tolist(), fares, pd.DataFrame(square, columns=["x", "y"])):
        assert lab.start("tsp", places).until().result()["score"] == 14
    names = list("ABCD")
    one_way = pd.DataFrame(np.where(np.roll(np.eye(4), 1, 1), 1.0, np.nan), names, names)[names[::-1]]
    assert lab.start("tsp", one_way, home="C").until().result()["tour"] == [3, 4, 1, 2]
    cities = pl.DataFrame({"town": ["Paris", "London"], "lat": [48.8566, 51.5074], "lon": [2.3522, -0.1278]})
    assert lab.start("tsp", cities, home="London").until().result()["score"] == pytest.approx(2 * 343.6, abs=1)


def test_cells_prices_and_bounds():
    glider = lab.start("life", [[0, 1, 0], [0, 0, 1], [1, 1, 1]]).step(100)
    assert glider.result()["population"] == 5
    prices = pd.Series(100 + np.arange(1500) % 7, pd.bdate_range("2015-01-01", periods=1500), name="Close")
    assert lab.start("trading", prices, population=20).step().steps == 1
    run = lab.start("optimize", lambda x: abs(x - [2.5, 3.4]).sum(), bounds=[(0, 5), (1, 9, "whole")]).until(
        evaluations=900
    )
    assert run.result()["best"] == pytest.approx([2.5, 3], abs=1e-3)
    assert list(pd.DataFrame(run.population())) == ["optimizer", "x1", "x2", "score"]
    assert len(pl.DataFrame(run.curves())) == run.steps + 1
    assert lab.start("optimize", sum, bounds=np.array([-1, 2]), dimensions=3).settings["bounds"] == "-1:2"


def test_a_studys_rows_go_into_a_dataframe_and_come_back(sales):
    results = lab.study(
        engine="train", input=sales, settings={"ignore": ["day"]}, vary={"units": [1, 3]}, seeds=2, workers=1
    )
    rows = pd.DataFrame(results.rows())
    assert len(rows) == len(pl.DataFrame(results.rows())) == 4
    assert results.replay(rows.iloc[2]).digest == rows["digest"][2]


def test_pictures_grids_and_words(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png")
    filed = lab.start("mosaic", tmp_path / "a.png", grid=8).step().digest
    for picture in (PIL.Image.open(tmp_path / "a.png"), pixels, pixels / 255):
        assert lab.start("mosaic", picture, grid=8).step().digest == filed
    np.save(tmp_path / "a.npy", grid := pixels / 255)
    assert lab.start("universe", grid).step(3).digest == lab.start("universe", tmp_path / "a.npy").step(3).digest
    for words in ({"the": 9, "owl": 4}, pd.Series(["owl"] * 4 + ["the"] * 9).value_counts()):
        counted = lab.start("cloud", words).result()["words"]
        assert [(each["word"], each["count"]) for each in counted] == [("the", 9), ("owl", 4)]
    assert lab.start("cloud", pd.Series(["An owl.", None, "The owl flew."])).result()["words"][0]["count"] == 2
