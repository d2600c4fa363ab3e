"""Reading tables of data, and formulas."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import LabError
from lab.formats.datasets import Table, parse_table, read_table
from lab.formats.formulas import evaluate, parse_formula
from lab.formats.sheets import Row
from lab.formats.tables import csv_bytes

CLEAN = "mass,isle,kind\n3.5,Île,a\n,Dream,b\n-1200.25,Île,\n4,dream ,a\n"
VALUES = [[3.5, 0, 0], [np.nan, 1, 1], [-1200.25, 0, np.nan], [4, 1, 0]]


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table.csv")

    return open_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("\n,", "\nNA,").replace(",\n", ",?\n").replace("\n", "\r\n"),
        "Survey of 2027\nAll weights in kg,,\n\n" + CLEAN.replace("-1200.25", '"-1,200.25"') + ",,\n",
        CLEAN.replace(",", "\t").replace("\n\t", "\n#N/A\t").replace("3.5", "3.5E+00"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_every_ordinary_spelling_gives_the_clean_table(opened, text, encoding):
    table = opened(text, encoding)
    assert table.names == ["mass", "isle", "kind"] and table.columns[1].levels == ["Île", "Dream"]
    np.testing.assert_equal(table.values, VALUES)


def test_a_line_of_units_is_passed_over_but_a_row_of_gaps_is_not(opened):
    assert [len(opened(f"a,b,c\n{second}\n1,2,x\n3,4,y")) for second in ("kg,m,-", "NA,,x")] == [2, 3]


def test_a_table_needs_no_header_and_may_repeat_a_name(opened):
    table = opened(CLEAN.partition("\n")[2])
    assert table.names == ["column 1", "column 2", "column 3"] and table.find("2") == table.find("Column_2") == 1
    np.testing.assert_equal(table.values, VALUES)
    assert opened("a,a,\n1,2,3").names == ["a", "a (2)", "column 3"]
    assert (len(opened("sky,play\nsun,yes\nrain,no")), len(opened("sun,yes\nrain,no\nsun,no"))) == (2, 3)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("about 5", "line 3 should hold a number, not 'about 5'"), ("1e200", "line 3"), ("1,500", "line 3, the comma")],
)
def test_a_bad_cell_matters_once_its_column_is_used(opened, cell, cause):
    table = opened("\n".join(["a;b", "1;1", f"{cell};2", *(f"{n};{n}" for n in range(20))]))
    assert table.usable(1)[1] == 2
    with pytest.raises(LabError, match=cause):
        table.usable(0)


@given(
    st.lists(
        st.lists(st.sampled_from(["", "x", "NA", "0", "1", "2,5", "-3%", "1e400", "²"]), min_size=2, max_size=2).filter(
            any
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_rows_give_a_sound_table_or_a_clear_error(cells):
    try:
        assert Table.fits(parse_table([Row(line, row) for line, row in enumerate(cells, 1)]).arrays())
    except LabError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - 2 - 3 / 4 / 2", -1.375),
        ("-x^2 + 2**-1 + 2^3^2", 503.5),
        ("f(x, y) = 2x(y + 1) \u2212 3X²", 3),
        ("SIN(π / 2) + ln(e) + max(x, y) * 1.5e1 % 7", 6),
        ("=x + y", 7),
        ("2 pi x", 6 * math.pi),
    ],
)
def test_formulas_mean_what_people_expect(text, value):
    assert evaluate(parse_formula(text), {"x": 3.0, "y": 4.0}) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends where a number"),
        ("(x + 1", "ends where '\\)'"),
        ("x + * 2", "has '\\*' where"),
        ("sine(x)", "Did you mean sin"),
        ("xy + 1", "no variable called 'xy'"),
        ("__import__('os')", 'has "\'"'),
        ("x.real", "has '.' where its end"),
        ("(" * 99 + "x" + ")" * 99, "nested up to"),
        ("x^2+y^2, x+y>=1", "has '>=', but it must be one expression"),
        ("x^2 = 4", "has '='"),
        ("x = cos(x)", "has '='"),
        ("sin(x) = 1", "has '='"),
        ("f(2) = x", "has '='"),
        ("y = x = 1", "has '='"),
        ("x + 1 =", "has '='"),
        ("x+" * 9999, "up to 600"),
    ],
)
def test_a_bad_formula_is_told_its_fault(text, cause):
    with pytest.raises(LabError, match=cause):
        evaluate(parse_formula(text), {"x": 3.0})


@given(st.lists(st.sampled_from([*"x1+-*/^(),.=e ", "sin", "max", "sum", "9e999", "٣"]), max_size=12))
def test_any_text_gives_a_number_or_a_clear_error(pieces):
    try:
        with np.errstate(all="ignore"):
            assert isinstance(evaluate(parse_formula("".join(pieces)), {"x": 3.0}), float)
    except LabError as error:
        assert "\n" not in str(error)


def test_columns_have_kinds_and_units(opened):
    table = opened("day,at,t (s),sky\n1970-01-03 12:00,06:00,1,sun\n1969-12-31,18:00:00,2,rain")
    assert [(each.kind, each.unit) for each in table.columns] == [
        ("date", ""),
        ("time", ""),
        ("number", "s"),
        ("text", ""),
    ]
    assert table.values.tolist() == [[2.5, 0.25, 1, 0], [-1, 0.75, 2, 1]]
    assert Table.of(table.arrays()).columns == table.columns and Table.fits(table.arrays())


def test_an_exported_table_keeps_text_as_text_and_numbers_as_numbers():
    written = csv_bytes(["=1+1", "é"], [["-1e-3", "-1,5"], ["-2+A1", 2.0], [math.nan, 0.1]], ending="\n")
    assert written == "\ufeff'=1+1,é\n-1e-3,\"-1,5\"\n'-2+A1,2\n,0.1\n".encode()
