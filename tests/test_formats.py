import numpy as np
import pytest
from helpers import SQUARE_MAP
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.core.errors import LabError, LabWarning
from lab.engines.merge.rules import read_rule, read_rule_file
from lab.formats.files import read_bytes, replacing
from lab.formats.grids import read_grid, write_grid
from lab.formats.physics import format_physics, parse_physics
from lab.formats.tsplib import parse_tsplib

RULE = [0.5, -0.25, 1e-4] + [0.125] * 13
TEXT = format_physics(RULE)


@given(st.lists(st.floats(-1, 1), min_size=16, max_size=16))
def test_a_rule_survives_its_text(rule):
    assert list(parse_physics(format_physics(rule))) == rule


def test_a_rules_text_is_the_one_line_that_the_books_viewer_reads():
    assert read_rule(RULE).text == "[0.5, -0.25, 0.0001" + ", 0.125" * 13 + "]"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("old", "new"),
    [(", ", ","), (", ", " ,\r\n\t"), ("0.0001", "1.0E-4"), ("-", "\u2212"), ("0.125", "0.1\n25"), ("[", "\n [ ")],
)
def test_rules_are_read_as_people_paste_them(tmp_path, old, new, encoding):
    (tmp_path / "rule").write_text(TEXT.replace(old, new), encoding=encoding)
    assert list(read_rule_file(tmp_path / "rule").numbers) == RULE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "between"),
        (TEXT[1:], "between"),
        ("[1, 2]", "has 2"),
        (TEXT.replace("0.5", "nan"), "Item 1"),
        (TEXT.replace("-0.25", "0 25"), "Item 2"),
    ],
)
def test_a_bad_rule_is_told_its_fault(text, cause):
    with pytest.raises(LabError, match=cause):
        parse_physics(text)


def test_numbers_out_of_range_are_clamped_with_a_note():
    with pytest.warns(LabWarning, match="number 2"):
        run = lab.start("universe", size=8, rule=TEXT.replace("-0.25", "-1.1"))
    assert parse_physics(run.settings["rule"])[1] == -1 and "Clamped" in run.result()["notes"][0]


@pytest.mark.parametrize(
    ("parse", "text"), [(lambda text: parse_tsplib(text).points, SQUARE_MAP), (parse_physics, TEXT)]
)
@given(at=st.integers(0, 130), cut=st.integers(0, 9), junk=st.text(max_size=6))
def test_damaged_text_gives_finite_numbers_or_a_clear_error(parse, text, at, cut, junk):
    try:
        assert np.isfinite(parse(text[:at] + junk + text[at + cut :])).all()
    except LabError as error:
        assert "\n" not in str(error)


def test_a_grid_survives_its_file(tmp_path):
    grid = np.random.default_rng(0).uniform(-1, 1, (3, 4, 3))
    write_grid(tmp_path / "grid.npy", grid)
    assert np.array_equal(read_grid(tmp_path / "grid.npy"), grid)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((4, 4, 5)), "shape"),
        (np.full((4, 4, 3), 2.5), "-1 to 1"),
        (np.full((4, 4, 3), np.nan), "-1 to 1"),
        (np.array([print]), "not a whole NumPy"),
    ],
)
def test_a_bad_grid_is_told_its_fault(tmp_path, array, cause):
    np.save(tmp_path / "grid.npy", array)
    with pytest.raises(LabError, match=cause):
        lab.start("universe", tmp_path / "grid.npy")


def test_an_oversized_file_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    with pytest.raises(LabError, match="is 1 MB"):
        read_bytes(tmp_path / "big", 2**20)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "file") as file:
        file.write(bytes(1 // 0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
