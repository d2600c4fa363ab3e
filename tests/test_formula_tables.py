"""Formulas for tables as experimenters keep them: with error columns, zeros, dates and gaps."""

import math

import numpy as np
import pytest
from helpers import engine, shared, step
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.engines.programs.formula.answer.formula import answers
from lab.engines.programs.formula.engine import Formulas
from lab.engines.programs.formula.front import typed_formula
from lab.engines.programs.formula.limits import with_limits
from lab.engines.protocols import Stored
from lab.formats import notations
from lab.formats.formulas import Node

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")
LENGTHS = np.arange(2, 16) / 10
ERRORS = np.array([2, 1, 3, 1, 1, 1, 2, 1, 3, 3, 1, 3, 2, 2]) / 100


def written(tmp_path, header, *columns):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.column_stack(columns), "%.10g", ",", header=header, comments="", encoding="utf-8")
    return path


def in_python(text, **values):
    return np.array(
        [
            eval(text, vars(math) | dict(zip(values, row, strict=True)))
            for row in np.transpose([*values.values()]).tolist()
        ]
    )


@pytest.mark.parametrize("name", ["period_err", "Period error", "err_period", "sigma period", "u(period)", "±"])
def test_an_error_column_weights_the_outcome_and_is_not_explained(tmp_path, name):
    outcome = "Period" if "Period" in name else "period"
    periods = (2 * np.pi * np.sqrt(LENGTHS / 9.81)).round(4)
    run = lab.start("formula", written(tmp_path, f"length,{outcome},{name}", LENGTHS, periods, ERRORS)).step(40)
    result = run.result()
    assert (result["column"], result["errors"]) == (outcome, name) and result["chi_squared"] < 0.01
    assert in_python(result["formula"], length=LENGTHS) == pytest.approx(periods, abs=2e-4)
    assert any("taken as the errors" in note for note in run._session.run.engine.notes())


@pytest.mark.parametrize("method", ["fit", "book"])
def test_the_grade_is_the_weighted_one(tmp_path, method):
    x = np.arange(1.0, 21)
    errors = np.where(x % 4, 0.01, 20.0)
    y = 3 * x + np.where(x % 4, 0, 15.0)
    path = written(tmp_path, "x,blur,y", x, errors, y)
    result = lab.start("formula", path, errors="blur", column="y", method=method).step(30).result()
    residuals, weights = in_python(result["formula"], x=x) - y, errors**-2
    assert result["chi_squared"] == pytest.approx(weights @ residuals**2)
    spread = weights @ (y - np.average(y, weights=weights)) ** 2
    assert result["r_squared"] == pytest.approx(1 - weights @ residuals**2 / spread)
    assert np.abs(residuals[x % 4 > 0]).max() < (0.01 if method == "fit" else 0.5)


def test_error_columns_can_be_taken_as_they_are(tmp_path):
    path = written(tmp_path, "length,length_err,period,period_err", LENGTHS, ERRORS[::-1], LENGTHS**0.5, ERRORS)
    assert (usual := engine("formula", path)).data.names == ["length"]
    assert "Left out as measuring errors: 'length_err'." in usual.notes()
    plain = engine("formula", path, errors="none").data
    assert (plain.outcome, len(plain.names), plain.errors) == ("period_err", 3, None)
    assert engine("formula", path, column="period_err").data.errors is None
    assert Formulas.migrate(Stored({}, usual.source.arrays), 1).settings == {"errors": "none"}


@pytest.mark.parametrize(
    "header",
    ["L,T,error", "L,T (s),err (s)", "L,T,SD", "L,T (s),ΔT (s)", "L,T,dT", "L,T mean,T SD", "L,Mean T,T std dev"],
)
def test_errors_are_known_by_the_names_that_lab_books_give_them(tmp_path, header):
    data = engine("formula", written(tmp_path, header, LENGTHS, 2 * LENGTHS**0.5, ERRORS)).data
    assert data.names == ["L"] and data.errors == pytest.approx(ERRORS)


@pytest.mark.parametrize(
    ("header", "last"),
    [
        ("F,L,ΔL", 2 * LENGTHS - 0.3),
        ("F,L,ΔL", LENGTHS / 777),
        ("h,order,error", LENGTHS**9 / 100),
        ("h,L (m),error (s)", ERRORS),
    ],
)
def test_a_quantity_that_only_sounds_like_errors_is_explained(tmp_path, header, last):
    data = engine("formula", written(tmp_path, header, LENGTHS[::-1], 2 * LENGTHS, last)).data
    assert data.errors is None and data.target == pytest.approx(last)


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("x,V (V),V err (mV)", 1e-3),
        ("x,V (km/h),V err (m/s)", 3.6),
        ("x,V (°C),V err (K)", 1),
        ("x,V (°F),V err (°C)", 1.8),
        ("x,V (V),V err (%)", 3 * LENGTHS / 100),
        ("x,V,V err (%)", 3 * LENGTHS / 100),
        ("x,V (%),V err (%)", 1),
        ("x,V (V),V err", 1),
    ],
)
def test_errors_are_turned_into_the_outcomes_unit(tmp_path, header, scale):
    data = engine("formula", written(tmp_path, header, LENGTHS, 3 * LENGTHS, ERRORS)).data
    assert data.errors == pytest.approx(scale * ERRORS)


def test_errors_in_a_unit_of_another_kind_are_refused(tmp_path):
    with pytest.raises(lab.LabError, match="in 'kg', which cannot be turned into the outcome's 'V'"):
        engine("formula", written(tmp_path, "x,V (V),V err (kg)", LENGTHS, 3 * LENGTHS, ERRORS))


def test_a_trials_number_and_a_fixed_condition_get_no_role_except_in_a_stored_run(tmp_path):
    trials = np.arange(1, 15)
    path = written(tmp_path, "Trial,L,T,mass", trials, LENGTHS, LENGTHS**0.5, np.full(14, 50))
    subject = engine("formula", path)
    assert (subject.data.outcome, subject.data.names) == ("T", ["L"])
    stored = engine("formula", path, **Formulas.migrate(Stored({}, subject.source.arrays), 1).settings).data
    assert (stored.outcome, stored.names) == ("mass", ["Trial", "L", "T"])
    assert engine("formula", written(tmp_path, "Trial,time", trials, 9 / trials)).data.names == ["Trial"]


def test_errors_of_zero_are_refused(tmp_path):
    path = written(tmp_path, "x,y,blur", LENGTHS, LENGTHS**2, ERRORS - 0.01)
    with pytest.raises(lab.LabError, match="above 0, but 'blur' has 0"):
        engine("formula", path, errors="blur")


def test_all_that_is_left_out_is_noted(tmp_path):
    rows = "".join(f"2024-01-{n + 1:02},{'ab'[n % 2]},7,{n if n != 3 else ''},{n * n}\n" for n in range(12))
    (path := tmp_path / "log.csv").write_text("day,site,depth,x,height\n" + rows)
    assert engine("formula", path).notes() == [
        "The outcome is taken to be 'height'. Use --column to choose another.",
        "Left out as dates or times: 'day'.",
        "Left out as text: 'site'.",
        "Left out for never changing: 'depth'.",
        "Left out for a gap in 'x': 1 row of 12.",
    ]


@pytest.mark.parametrize("seed", [2, 3, 5])
def test_the_printed_python_gives_the_reported_grade_where_x_is_zero(seed):
    x, y = np.loadtxt(path := shared("cases/log-of-zero.csv"), delimiter=",", skiprows=1).T
    result = step(engine("formula", path, seed, method="book", functions="+ - * / log sqrt"), 40).result()
    for each in result["front"]:
        assert 1 - ((in_python(each["formula"], x=x) - y) ** 2).mean() / y.var() == pytest.approx(each["r_squared"])


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("1/log(x)", "(0 if x == 0 else 1/log(x))"),
        ("x + exp(-1/x)", "x + (0 if x == 0 else exp((-1)/x))"),
        ("1/(1 + exp(400*x))", "(0 if 400*x > 709 else 1/(1 + exp(400*x)))"),
        ("2/(1 + x^-2)", "(0 if x == 0 else 2/(1 + x**(-2)))"),
    ],
)
def test_a_formula_that_passes_through_infinity_gets_a_case(text, python):
    x = np.array([0.0, 0.5, 2])
    cased = with_limits(node := typed_formula(text, ["x"]), {"x": x})
    assert notations.python(cased).replace("(-1)", "-1") == python.replace("(-1)", "-1")
    assert in_python(python, x=x) == pytest.approx(answers(node, {"x": x}))
    assert "IF(" in notations.spreadsheet(cased, {"x": "A2"}) and "otherwise" in notations.latex(cased)


_TREES = st.recursive(
    st.sampled_from([Node("x"), Node(1.0), Node(2.0)]),
    lambda parts: (
        st.builds(lambda symbol, *two: Node(symbol, two), st.sampled_from(["+", "-", "*", "/", "pdiv"]), parts, parts)
        | st.builds(lambda symbol, one: Node(symbol, (one,)), st.sampled_from(["log", "exp", "sqrt", "abs"]), parts)
    ),
    max_leaves=8,
)


@given(_TREES)
def test_python_agrees_with_any_formula_that_has_a_value_in_every_row(node):
    x = np.array([0.0, 1, 2, 800])
    if np.isfinite(expected := answers(node, {"x": x})).all():
        assert in_python(notations.python(with_limits(node, {"x": x})), x=x) == pytest.approx(expected)


def test_sigma_before_the_outcome_is_an_input_except_in_a_stored_run(tmp_path):
    path = written(tmp_path, "Y,sigma,G", LENGTHS, ERRORS, LENGTHS / (1 + ERRORS))
    subject = engine("formula", path, column="G")
    assert subject.data.names == ["Y", "sigma"]
    stored = Formulas.migrate(Stored({"column": "G"}, subject.source.arrays), 3)
    assert engine("formula", path, **stored.settings).data.names == ["Y"]
