"""Finding laws in measurements, and stating them."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, engine, shared, step
from scipy.optimize import curve_fit

import lab
from lab.cli.headless import _report
from lab.core.threads import finish
from lab.engines.driving import intervene
from lab.engines.inputs import Input
from lab.engines.programs.formula.answer.formula import answers
from lab.engines.programs.formula.answer.models import Model
from lab.engines.programs.formula.answer.terms import Factor, Term, are_tables, plain_node
from lab.engines.programs.formula.answer.terms import table_of as table_of_terms
from lab.engines.programs.formula.answer.textbook import textbook_model
from lab.engines.programs.formula.answer.verdict import ranking
from lab.engines.programs.formula.copies import COPIES
from lab.engines.programs.formula.data import table_of
from lab.engines.programs.formula.engine import Formulas, TryFormula
from lab.engines.programs.formula.frames import FormulaViewport
from lab.engines.programs.formula.laws import breeding
from lab.engines.programs.formula.laws.search import HALL
from lab.engines.programs.formula.laws.structure import Pair, find_pairs
from lab.engines.programs.formula.laws.tables import EXP
from lab.engines.programs.formula.noise import last_places
from lab.engines.programs.formula.settings import FormulaSettings
from lab.engines.programs.formula.units import read_unit, suggested_products, unit_text, units_of_constants
from lab.formats.formulas import parse_formula
from lab.formats.notations import measured, python

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def searching(columns, seed=0, **settings):
    table = table_of(list(columns), *columns.values())
    return Formulas(FormulaSettings(**settings), seed, Input("table", table.arrays()))


def found(columns, steps=25, **settings):
    return step(searching(columns, **settings), steps).result()


def restated(text, columns):
    """A typed formula, as the search would hold it and the answer would give it."""
    method = searching(columns, population=16)._method
    law = method._reader.table(parse_formula(text, list(columns)))
    return python(method._reader._lettered(textbook_model(law, method.vocabulary)).node)


@pytest.fixture(scope="module")
def bred():
    """Many shapes, on inputs that are positive, signed and far from 0."""
    rng = np.random.default_rng(1)
    a, b, year = rng.uniform(0.5, 3, 53), rng.uniform(-2, 2, 53), rng.uniform(1990, 2020, 53)
    subject = searching(
        {"a": a, "b": b, "year": year, "y": np.sin(a * b) / (1 + a) + np.tanh((year - 2000) / 9) * np.abs(b)}
    )
    return step(subject, 30)


def test_the_kernels_errors_are_those_of_numpy(bred):
    method, data = bred._method, bred.data
    hall, kinds = method._unpacked(bred.state)[HALL], set()
    texts = [
        f"0.3*{name}(0.2*a + 0.1*b + 0.3) + 0.1*a"
        for name in ["exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan", "abs"]
    ]
    laws = [*hall.laws[hall.filled], *(method._reader.table(parse_formula(text, data.names)) for text in texts)]
    for law in laws:
        cell = method._search.empty()[HALL]
        finish(method._search.admit(HALL, cell, law[None]))
        for fitted, marks in zip(cell.laws[cell.filled], cell.marks[cell.filled], strict=True):
            said = answers(plain_node(fitted, method.vocabulary.variables), data.values(data.searched))
            plain = np.mean((said - data.target[data.searched]) ** 2) / data.unit**2
            assert marks[breeding.PLAIN_ERROR] == pytest.approx(plain, rel=1e-6), python(
                plain_node(fitted, method.vocabulary.variables)
            )
            kinds |= set(fitted[:, 0])
    assert len(kinds) >= 11


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan"])
def test_the_kernel_fits_the_numbers_within_each_function(name):
    x = np.linspace(0.2, 2, 40)
    method = searching(
        {"x": x, "y": 1.7 * answers(parse_formula(f"{name}(0.41*x^1.23)"), {"x": x})}, held_out=0
    )._method
    cell = method._search.empty()[HALL]
    finish(method._search.admit(HALL, cell, method._reader.table(parse_formula(f"1.6*{name}(0.4*x^1.2)"))[None]))
    assert cell.marks[:, breeding.PLAIN_ERROR].min() < 1e-18


def test_the_textbook_form_of_any_law_has_its_values(bred):
    vocabulary, values = bred._method.vocabulary, bred.data.values(bred.data.searched)
    assert are_tables(bred.state.laws, len(vocabulary.noises)) and len(bred.state.laws) > 200
    for law in bred.state.laws:
        wanted = answers(plain_node(law, vocabulary.variables), values)
        given = answers(textbook_model(law, vocabulary).filled_in(), values)
        calm = np.abs(wanted) < 1e6
        assert given[calm] == pytest.approx(wanted[calm], rel=1e-5, abs=1e-5)


def test_a_damaged_table_is_refused(bred):
    for row, column, value in ((1, 1, 5), (1, 0, 2), (0, 2, 9), (1, 0, 99), (25, 0, 1), (1, 2, np.nan)):
        laws = bred.state.laws[:1].copy()
        laws[0, row, column] = value
        assert not are_tables(laws, 4)


@pytest.mark.parametrize(
    ("text", "textbook"),
    [
        ("3/(1 + 0.4/x)", "a*x/(b + x)"),
        ("3/(1 + 9/x^2.8)", "a*x**n/(b + x**n)"),
        ("1/(1/x - 1/u)", "x*u/(u - x)"),
        ("-2/(1 - exp(3/x))", "a/(exp(b/x) - 1)"),
        ("2*exp(-3*x^2 + 5*x)", "a*exp(-b*(x - c)**2)"),
        ("-2*sin(-3*x + 9)", "a*sin(b*x - c)"),
        ("u*x^2*3 + 5*u", "a*u*(x**2 + b)"),
        ("1e-19*exp(0.03*year)", "a*exp(b*(year - 1990))"),
        ("3*(x + 1)^2 + x^2 - 1", "a*x**2 + b*x + c"),
        ("5 - 3*cos(2*x + 1.3)^2", "a + b*cos(c*x - d)**2"),
        ("3*sin(2*x + 1)", "a*sin(b*x + c)"),
        ("2*u^0.5/x^0.5", "a*sqrt(u/x)"),
    ],
)
def test_laws_take_the_form_that_a_textbook_prints(text, textbook):
    x = np.linspace(1, 2, 12)
    assert restated(text, {"x": x, "u": 5 + noise(12) ** 2, "year": 1990 + 20 * (x - 1), "y": noise(12)}) == textbook


def test_slopes_are_those_of_differences():
    text = "a*sin(b*x)^2/sqrt(c + x) + tanh(a*x) - x^c*exp(-b) + atan(c/x) + log(abs(b - x)) + asin(a/9)*cosh(c)"
    model, x = Model(parse_formula(text), {"a": 1.3, "b": 0.7, "c": 2.2}), {"x": np.linspace(1, 3, 7)}
    nudges = 1e-6 * np.eye(3)
    differences = (model.answers(x, model.numbers + nudges) - model.answers(x, model.numbers - nudges)) / 2e-6
    assert model.slopes(x, model.numbers[None])[1][0] == pytest.approx(differences, rel=1e-6)


@pytest.mark.parametrize(
    ("scale", "unit"), [(1.0, 1.0), (1e-19, 1e7), (1e12, 1e-9)], ids=["plain", "tiny outcome", "tiny input"]
)
def test_units_make_no_difference(scale, unit):
    x = np.geomspace(0.05, 30, 50)
    result = found({"S": x * unit, "v": scale * 7.3 * x / (1.9 + x) * (1 + 0.01 * noise(50))})
    assert (result["law"], result["noise"]) == ("a*S/(b + S)", "proportional")
    for name, truth in (("a", 7.3 * scale), ("b", 1.9 * unit)):
        assert abs(result["constants"][name][0] - truth) < 4 * result["constants"][name][1] < 0.04 * truth


def test_growth_is_found_far_from_zero_and_a_wave_at_its_frequency():
    day = 19_700 + np.arange(40.0)
    assert (
        found({"day": day, "n": 31 * np.exp(0.173 * (day - 19_700)) * (1 + 0.01 * noise(40))})["law"]
        == "a*exp(b*(day - 19700))"
    )
    t = np.sort(np.random.default_rng(0).uniform(0, 1e-3, 80))
    wave = found({"t": t, "u": 3.3 * np.sin(87_000 * t + 0.9) + 0.05 * noise(80)})
    assert re.fullmatch(r"a\*(sin|cos)\(b\*t [+-] c\)", wave["law"]) and wave["constants"]["b"][0] == pytest.approx(
        87_000, rel=1e-3
    )


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("coulomb.csv", r"89\d+\*q1_C\*q2_C/r_m\*\*2"),
        ("damped.csv", r"0\.05\*exp\(-0\.\d+\*t_s\)\*(sin|cos)\(9\.4\d*\*t_s [+-] [\d.]+\)"),
        ("planck.csv", r"1\.19\d*e-16/\(lambda_m\*\*5\*\(exp\(0\.014\d+/\(lambda_m\*T_K\)\) - 1\)\)"),
        ("kepler.csv", r"5\.4\d*e-10\*a_m\*\*1\.5"),
        ("tracker-velocity.txt", r"3 - 9\.8\*t"),
        ("rounded-digits.csv", r"pi\*N\*exp\(0\.25\*lambda_\)"),
    ],
)
def test_real_measurements_give_their_laws(name, formula):
    assert re.fullmatch(
        formula, step(engine("formula", shared(f"cases/{name}")), 100 if "planck" in name else 30).result()["formula"]
    )


def test_rounded_times_get_no_wave():
    t = np.arange(1, 200) / 30
    result = found({"t": t.round(3), "v": (3 - 9.8 * t).round(4)}, 40)
    assert result["law"] in ("a - b*t", "3 - a*t") and result["confidence"] == "law"


def test_the_last_place_follows_decimals_or_significant_digits():
    assert last_places(np.array([0.25, 13.5, 100])) == pytest.approx([0.01, 0.1, 1])
    assert last_places(np.array([0.25, 13.57, 100.01])) == pytest.approx(0.01)
    assert last_places(np.array([1.234e-19, 5.678e-17])) == pytest.approx([1e-22, 1e-20], rel=1e-9, abs=0)
    assert last_places(np.array([math.pi, 1 / 3])).max() == 0


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gives_a_constant(seed):
    result = found({"x": np.linspace(1, 9, 40), "y": 5 * seed + noise(40, seed)})
    assert result["confidence"] == "constant" and "x" not in result["formula"]


def test_what_has_no_simple_law_is_called_a_curve():
    x = np.linspace(0, 10, 120)
    result = found({"x": x, "y": np.cumsum(noise(120))})
    assert result["confidence"] == "curve" and "only a curve through the points" in result["verdict"]


def test_a_narrow_range_leaves_rivals_that_part_outside_it():
    x = np.linspace(1, 1.6, 12)
    result = found({"x": x, "y": 2.7 * np.exp(0.9 * x) * (1 + 0.01 * noise(12))}, 40)
    assert result["confidence"] == "rivals"
    for rival in result["rivals"]:
        at = rival["measure_at"]["x"]
        own, other = (eval(text, vars(math) | {"x": at}) for text in (result["formula"], rival["formula"]))
        assert not 1 <= at <= 1.6 and abs(own / other - 1) > 0.01 and rival["odds_against"] >= 1


def test_numbers_snap_unless_they_are_measured_quantities():
    r = np.linspace(0.5, 4, 50)
    area = 4 * np.pi / 3 * r**3 * (1 + 1e-4 * noise(50))
    assert found({"r": r, "v": area}, 5)["formula"] == "4*pi*r**3/3"
    assert found({"r (m)": r, "v (m^3)": area}, 5)["formula"] == "4*pi*r_m**3/3"
    period = found({"L (m)": r, "T (s)": 2 * r**0.5 * (1 + 0.002 * noise(50))}, 5)
    assert (period["law"], period["units"]) == ("a*sqrt(L_m)", {"a": "s/m^0.5"})


def test_units_are_read_as_people_write_them_and_suggest_products():
    assert [unit_text(read_unit(text)) for text in ("m/s^2", "kg m-3", "N·m²", "°C", "cells", "m^9^9^9")] == [
        "m/s²",
        "kg/m³",
        "N·m²",
        "°C",
        "cells",
        "m^9^9^9",
    ]
    products = suggested_products([read_unit(text) for text in ("cm", "m/s^2", "g", "km")], read_unit("ms"))
    assert [each.tolist() for each in products] == [[0.5, -0.5, 0, 0], [0, -0.5, 0, 0.5], [-1, 0, 0, 1]]


def test_a_difference_and_a_ratio_show_in_the_slopes():
    a, b, c, d = columns = np.random.default_rng(0).uniform(1, 3, (4, 300))
    assert find_pairs(columns, np.cos(a - b) + np.sqrt(1 + c / d)) == ([Pair(0, 1, -1)], [Pair(2, 3, -1)])


T = np.linspace(0, 0.02, 90)
MODELS = {
    "A*exp(-g*t)*cos(w*t + p)": (lambda t, a, g, w, p: a * np.exp(-g * t) * np.cos(w * t + p), [3e-7, 90, 2300, -0.8]),
    "c + H*exp(-(t - m)^2/(2*s^2))": (
        lambda t, c, h, m, s: c + h * np.exp(-((t - m) ** 2) / (2 * s**2)),
        [40, 900, 0.013, 6e-4],
    ),
    "K/(1 + e^(-(t - t0)/tau))": (lambda t, k, t0, tau: k / (1 + np.exp(-(t - t0) / tau)), [6e9, 0.008, 1e-3]),
    "a sin(2 pi t/T) + b": (lambda t, a, period, b: a * np.sin(2 * np.pi * t / period) + b, [0.2, 0.0031, 12]),
    "V*t^n/(k^n + t^n)": (lambda t, v, n, k: v * t**n / (k**n + t**n), [100, 2.8, 0.005]),
}


@pytest.mark.parametrize("text", MODELS)
def test_a_model_needs_no_starting_values_and_has_the_errors_of_scipy(text):
    function, truth = MODELS[text]
    clean = function(T, *truth)
    y = clean + 0.02 * clean.std() * noise(len(T))
    result = found({"t (s)": T, "y": y}, 0, model=text, noise="constant")
    numbers, covariance = curve_fit(
        function, T, y, truth, method="trf", x_scale=np.abs(truth), gtol=None, ftol=1e-14, xtol=1e-14, diff_step=1e-7
    )
    values, errors = np.transpose(list(result["constants"].values()))
    assert values == pytest.approx(numbers, rel=1e-4, abs=0)
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.01, abs=0)


def test_given_errors_set_the_standard_errors():
    x, errors = np.arange(1.0, 13), np.linspace(0.2, 1, 12)
    y = 1.37 * x + 4.21 + 0.5 * errors * noise(12)
    result = found({"x": x, "y": y, "y_err": errors}, 0, model="m*x + c")
    covariance = curve_fit(lambda x, m, c: m * x + c, x, y, sigma=errors, absolute_sigma=True)[1]
    assert [error for _, error in result["constants"].values()] == pytest.approx(np.sqrt(np.diag(covariance)))


def test_a_model_is_ranked_against_what_was_found():
    x = np.linspace(1, 9, 40)
    columns = {"x": x, "y": 3.7 * x**2 * (1 + 0.01 * noise(40))}
    wrong = found(columns, 10, model="m*x + c")
    assert wrong["rank"] > 1 and "fits clearly better" in wrong["verdict"] and wrong["found"]["law"] == "a*x**2"
    assert "same curve" in found(columns, 10, model="k*x^2")["verdict"]
    tangled = found(columns, 0, model="a*b*x^2")
    assert tangled["constants"]["a"][1] is None and "cannot tell the value of a or b" in tangled["verdict"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*lenght", "Did you mean length"),
        ("a*period", "is the outcome"),
        ("length = a*period^2", "gives 'length', but the outcome is 'period'"),
        ("a*z + b", "none of the inputs"),
        ("a*floor(length)", "cannot use floor"),
        ("a*sine(length)", "no function called"),
        ("length*" + "*".join("abcdfghijklmn"), "up to 12"),
    ],
)
def test_a_slip_in_a_model_is_named_and_changes_nothing(text, message):
    subject = searching({"length": T + 1, "period": T}, population=16)
    digest = subject.digest()
    with pytest.raises(lab.LabError, match=message):
        intervene(subject, TryFormula(text=text))
    assert subject.digest() == digest


def test_the_search_goes_on_from_a_typed_model():
    x = np.linspace(0.1, 3, 60)
    subject = searching({"x": x, "y": np.tanh(2.3 * np.sin(3.1 * x)) * np.log(x + 4.4)}, population=16)
    intervene(subject, TryFormula(text="tanh(a*sin(b*x))*log(x + c)", adopt=True))
    assert subject.result()["found"]["r_squared"] > 1 - 1e-12


@pytest.fixture
def springs():
    load, kinds = np.tile(np.arange(1.0, 11), 3), np.repeat(["steel, 0.5", 'the "brass"', "tin"], 10)
    stretch = np.repeat([1.0, 2.5, 4.0], 10) * load + np.repeat([0, 3, -2], 10) + 0.02 * noise(30)
    return {"metal": kinds.tolist(), "load": load, "stretch": stretch}


def test_split_data_gets_one_law_with_constants_for_each_group(springs):
    run = lab.start("formula", springs, split="metal").step(10)
    result = run.result()
    assert result["law"] == "a*load + b"
    assert [value for value, _ in result["constants"].values()] == pytest.approx([1, 2.5, 4, 0, 3, -2], abs=0.04)
    tin, unknown = run.predict({"metal": ["tin", "gold"], "load": [20, 20]})
    assert tin == pytest.approx(78, abs=0.1) and math.isnan(unknown)
    with pytest.raises(lab.LabError, match="2 to 12 different values"):
        lab.start("formula", springs, split="stretch", column="load")


def test_a_text_input_becomes_a_flag():
    x, is_wet = np.linspace(1, 5, 40), np.arange(40) % 2
    table = {"road": np.where(is_wet, "wet", "dry").tolist(), "v": x, "d": x**2 * (1.3 + 0.9 * is_wet)}
    run = lab.start("formula", table, inputs=["road", "v"]).step(15)
    assert "road_wet" in run.result()["formula"]
    assert run.predict({"road": ["dry", "Wet"], "v": [10, 10]}) == pytest.approx([130, 220])


def in_a_spreadsheet(text, cells):
    """The little of a spreadsheet's language that these formulas use."""
    text = re.sub(r'"((?:[^"]|"")*)"', lambda match: repr(match[1].replace('""', '"')), text[1:])
    return eval(text.replace("^", "**").replace("=", "=="), {"PI": lambda: math.pi, "EXP": math.exp} | cells)


def test_copies_give_the_reported_grade_on_the_users_rows(springs):
    subject = lab.start("formula", springs, split="metal").step(10)._session.run.engine
    frame, y = subject.frame(FormulaViewport()), springs["stretch"]
    text = COPIES["A spreadsheet formula"](frame).text
    said = [
        in_a_spreadsheet(text, {"A2": metal, "B2": load})
        for metal, load in zip(springs["metal"], springs["load"], strict=True)
    ]
    assert 1 - np.mean((said - y) ** 2) / y.var() == pytest.approx(subject.result()["r_squared"], abs=1e-12)
    assert '"steel, 0.5"' in COPIES["A spreadsheet formula, with decimal commas"](frame).text

    x = np.linspace(1, 4, 60)
    y = 2.34 * np.exp(-0.777 * x) + 0.01 * noise(60)
    result = found({"x": x, "y": y}, 10)
    said = eval(result["formula"], vars(np) | {"x": x})
    assert 1 - np.mean((said - y) ** 2) / y.var() == pytest.approx(result["r_squared"], abs=1e-12)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (8.98452e9, 2.04e7, "(8.985 ± 0.020) \u00d7 10⁹"),
        (-0.59936, 0.0058, "\u22120.5994 ± 0.0058"),
        (8390.6, 123, "8390 ± 120"),
        (1.6e-19, 0, "1.6 \u00d7 10⁻¹⁹"),
        (0.01, 0.0996, "0.01 ± 0.10"),
        (2.5, math.inf, "2.5 ± ?"),
    ],
)
def test_a_constant_is_given_to_the_digits_of_its_error(value, error, text):
    assert measured(value, error) == text


def test_only_the_allowed_functions_are_used():
    x = np.linspace(1, 9, 40)
    result = found({"x": x, "y": np.exp(-x) + 1 / x}, functions="+ * sin")
    assert not re.search(r"exp|log|cos|tan|sqrt|/x|\*\*\d\.", " ".join(each["formula"] for each in result["front"]))
    with pytest.raises(lab.LabError, match="books' method has no tanh"):
        engine("formula", method="book", functions="+ * tanh")


def test_a_stored_run_hands_its_formulas_to_todays_search_and_can_go_back():
    run = lab.load(ROOT / "tests/stored/format-2/runs/formula.lab")
    before = run.result()
    assert run.step().result()["formula"] == before["formula"] and "constants" in run.result()
    assert run.seek(before["steps"]).digest == before["digest"]


def test_the_recommended_law_holds_on_the_held_out_rows_too():
    x = np.linspace(1, 2, 40)
    held_out = searching({"x": x, "y": x}, population=16).data.held_out
    x[held_out] = np.linspace(3, 9, len(held_out))
    # On the other rows alone, a straight line would do.
    result = found({"x": x, "y": 5.3 * x**1.5 * (1 + 0.03 * noise(40))})
    assert result["held_out_r_squared"] > 0.95 and "**1.5" in result["formula"]


@pytest.mark.parametrize("rows", [[11], [24], [4, 17]])
def test_a_slip_of_the_pen_is_named_and_makes_no_law(rows):
    x = np.arange(1.0, 26)
    y = (2.5 * x + 7 + 0.2 * noise(25)).round(2)
    assert "Check" not in found({"x": x, "y": y})["verdict"]
    y[rows] *= 10
    result, own = found({"x": x, "y": y}), found({"x": x, "y": y}, model="m*x + c")
    assert result["confidence"] == "curve"
    for verdict in (result["verdict"], own["verdict"]):
        assert re.findall(r"x = (\d+), y", verdict) == [str(row + 1) for row in rows]


def test_a_far_row_that_obeys_the_law_is_no_slip():
    x = np.append(np.linspace(1, 3, 12), 40)
    result = found({"x": x, "y": 2.7 * x + 4.3 + 0.05 * noise(13)})
    assert result["law"] == "a*x + b" and "Check" not in result["verdict"]


def test_a_blank_does_not_pin_down_the_intercept_of_a_calibration_line():
    x, y = np.arange(0.0, 11, 2), np.array([0.0016, 0.1224, 0.2481, 0.3725, 0.497, 0.6163])
    result = found({"x": x, "y": y}, 0, model="m*x + b")
    errors = np.sqrt(np.diag(np.polyfit(x, y, 1, cov=True)[1]))
    assert [error for _, error in result["constants"].values()] == pytest.approx(errors)


@pytest.mark.parametrize("odd", ["(1/E - 0.001511)^2*6.6e8", "(E^2 - 438000)^2*2e-9"])
def test_a_peak_far_from_zero_is_stated_in_its_own_variable(odd):
    energy = np.linspace(600, 720, 61)
    counts = 60 + 800 * np.exp(-((energy - 661.7) ** 2) / 288) + 15 * noise(61)
    reader = searching({"E": energy, "N": counts}, population=16)._method._reader
    law = reader.table(parse_formula(f"60 + 800*exp(-{odd})", ["E"]))
    statement = reader.straightened(reader.found(law)).statement
    assert python(statement.general) == "a + b*exp(-c*(E - d)**2)"
    assert statement.constants[-1].value == pytest.approx(661.7, abs=0.4)


def test_a_chi_squared_that_chance_would_not_give_is_doubted():
    x = np.arange(1.0, 24)
    misses = noise(23) - x * (noise(23) @ x) / (x @ x)
    misses *= np.sqrt(48 / (misses @ misses))
    columns = {"x": x, "y": 3.3 * x + 0.1 * misses, "y_err": np.full(23, 0.1)}
    assert "more than their errors allow" in found(columns, 0, model="k*x")["verdict"]


def test_a_typed_model_keeps_its_own_numbers_and_claims_no_unit_through_them():
    t = np.arange(10.0, 75, 8)
    columns = {"T (°C)": t, "k (1/s)": 3e9 * np.exp(-7200 / (t + 273.15)) * (1 + 0.02 * noise(9))}
    result = found(columns, 0, model="A*(exp(-Ea/(8.314*(T + 273.15))) - 1e-30)")
    assert "273.15" in result["stated"] and result["formula"].endswith("(8.314*(T_C + 273.15))) - 1e-30)")
    assert result["units"] == {"A": "s⁻¹"}
    assert found({"x": t, "y": 2 * t - 30}, 0, model="m*x + c")["formula"] == "2*x - 30"


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("air speed (m/s)", "air speed"),
        ("Conc. (mM)", "Conc."),
        ("Conc. (mM)", "conc"),
        ("[S] (mM)", "[S]"),
        ("[S] (mM)", "S"),
        ("1/T (1/K)", "(1/T)"),
        ("λ (nm)", "lambda"),
        ("omega", "ω"),
        ("load (N)", "x"),
    ],
)
def test_a_model_names_a_column_as_its_heading_does(heading, name):
    result = found({heading: T + 1, "y": 3 * T + 7}, 0, model=f"y = m*{name} + c", population=16)
    assert [value for value, _ in result["constants"].values()] == pytest.approx([3, 4])


@pytest.mark.parametrize(
    ("across", "up", "outcome", "law"),
    [
        ("i (°)", "r (deg)", lambda x: np.degrees(np.arcsin(np.sin(x) / 1.49)), "180*asin(a*sin(pi*i/180))/pi"),
        ("i (rad)", "r (rad)", lambda x: np.arcsin(np.sin(x) / 1.49), "asin(a*sin(i_rad))"),
        ("i (°)", "R (m)", lambda x: 41.3 * np.sin(2 * x), "a*sin(pi*i/90)"),
        ("i (°)", "L (lx)", lambda x: 41.3 * np.cos(x - 0.37) ** 2, "a*cos(pi*i/180 - b)**2"),
        ("i (°)", "M (N·m)", lambda x: 1.73 * x, "a*i"),
    ],
)
def test_a_law_of_angles_is_found_in_the_headings_unit(across, up, outcome, law):
    angle = np.arange(5.0, 81, 2.5)
    values = outcome(np.radians(angle)) * (1 + 0.003 * noise(len(angle)))
    result = found({across: angle if "°" in across else np.radians(angle), up: values}, 80)
    # These are one law, and which is met first depends on the system's rounding.
    assert result["law"].replace("sin(pi*i/180 + b)**2", "cos(pi*i/180 - b)**2") == law
    assert result["r_squared"] > 0.999


def test_angles_in_degrees_are_turned_into_radians_once():
    angle = np.arange(10.0, 81, 10)
    bent = np.degrees(np.arcsin(np.sin(np.radians(angle)) / 1.49)) + 0.2 * noise(8)
    for model in ("asin(sin(i)/n)", "asin(sin(i*pi/180)/n)*180/pi"):
        snell = found({"i (°)": angle, "r (deg)": bent}, 10, model=model)
        assert snell["constants"]["n"][0] == pytest.approx(1.49, abs=0.01) and snell["rank"] == 1
    malus = found({"i (°)": angle, "I": 40 * np.cos(np.radians(angle - 12)) ** 2}, 0, model="A*cos(i - p)^2")
    assert malus["constants"]["p"][0] == pytest.approx(12) and malus["units"] == {"p": "°"}


@pytest.mark.parametrize(
    ("across", "up", "unit"),
    [("years", "mL", "mL/years"), ("sec", "a.u.", "a.u./sec"), ("ms-1", "J", "J/(ms-1)"), ("s", "m/s", "m/s²")],
)
def test_constants_have_their_units_as_the_user_spelt_them(across, up, unit):
    result = found({f"x ({across})": T, f"y ({up})": 3.3 * T}, 0, model="k*x", population=16)
    assert result["units"] == {"k": unit}


def test_the_band_from_few_rows_is_students():
    x = np.arange(1.0, 6)
    subject = searching({"x": x, "y": 2.3 * x + 0.1 * noise(5)}, model="k*x")
    frame = subject.frame(FormulaViewport())
    curve = frame.fit.curves[0]
    assert curve.doubt == pytest.approx(2.776 * frame.chosen.constants[0].error * curve.x, rel=1e-3)


def test_the_plot_shows_the_curves_where_it_says_to_measure():
    volts = np.linspace(0.45, 0.7, 14)
    subject = searching({"V": volts, "I": 2e-6 * np.exp(volts / 0.047) * (1 + 0.03 * noise(14))})
    fit = step(subject, 25).frame(FormulaViewport()).fit
    low, high = fit.spans[1]
    assert not 0.45 <= fit.measure_at <= 0.7
    assert all(low < np.interp(fit.measure_at, each.x, each.y) < high for each in (*fit.curves, *fit.rivals))


@pytest.mark.filterwarnings("ignore::lab.LabWarning")
@pytest.mark.parametrize(("unit", "zero"), [("°C", 273.15), ("°F", 459.67)])
def test_a_temperature_may_count_from_absolute_zero(unit, zero):
    rng = np.random.default_rng(2)
    heat = rng.uniform(30, 570, 60)
    power = 2e-9 * (heat + zero) ** 4 * rng.normal(1, 0.01, 60)
    result = lab.start("formula", {f"T ({unit})": heat, "P (W)": power}).until(steps=40).result()
    assert result["formula"].endswith(f" + {zero})**4") and len(result["constants"]) == 1


@pytest.mark.parametrize(("allowed", "other"), [("sin", "cos"), ("cos", "sin")])
def test_a_wave_is_stated_with_the_function_that_is_allowed(allowed, other):
    x = np.linspace(1, 9, 40)
    result = found({"x": x, "y": 3 * getattr(np, other)(1.7 * x)}, functions=f"+ * {allowed}")
    assert other not in " ".join(each["formula"] for each in result["front"])
    assert allowed in result["formula"] and result["r_squared"] == pytest.approx(1)


@pytest.mark.parametrize("seed", [6, 14])
def test_a_faint_pattern_in_noise_gives_way_to_a_constant(seed):
    rng = np.random.default_rng(seed)
    table = {"x": rng.uniform(1, 9, 60), "y": rng.normal(0, 1, 60)}
    assert lab.start("formula", table, seed=seed, column="y").until(steps=100).result()["confidence"] == "constant"


ANGLES = np.arange(0.0, 181, 10)


def malus(offset=17.0, unit="°"):
    light = 412 * np.cos(np.radians(ANGLES - offset)) ** 2 + 23 + 4 * noise(len(ANGLES))
    return {f"x ({unit})": ANGLES if unit == "°" else np.radians(ANGLES), "I (lux)": light}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("unit", ["°", "rad"])
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("A*cos(x - p)^2 + B", (412, 17, 23)),
        ("B + A*sin(x + p)^2", (412, 73, 23)),
        ("A*cos(2*(x - p)) + B", (206, 17, 229)),
        ("A*cos(2*x + p) + B", (206, -34, 229)),
    ],
)
def test_a_model_has_a_positive_amplitude_and_the_smallest_phase(model, truth, unit, seed):
    constants = found(malus(unit=unit), 0, model=model, seed=seed, population=16)["constants"]
    phase = constants["p"][0] if unit == "°" else math.degrees(constants["p"][0])
    assert (constants["A"][0], phase, constants["B"][0]) == pytest.approx(truth, abs=5)


@pytest.mark.parametrize("unit", ["°", "rad"])
def test_a_phase_is_never_taken_as_a_whole_radian_but_may_be_a_share_of_a_turn(unit):
    def read(offset, phase):
        reader = searching(malus(offset, unit), population=16)._method._reader
        name = "x" if unit == "°" else "x_rad"
        angle = f"x/{math.degrees(1)!r}" if unit == "°" else name
        law = reader.table(parse_formula(f"412*cos({angle} - {phase})^2 + 23", [name]))
        return reader.found(law).statement

    for start in (1, 1.01):
        statement = read(math.degrees(1), start)
        assert any(each.value == pytest.approx(1, abs=0.02) and not each.unit for each in statement.constants[-1:])
    assert "pi/4" in [each.name for each in read(45, 0.78).snapped]


@pytest.mark.parametrize("seed", range(3))
def test_the_offset_of_a_polariser_is_found_and_the_true_model_ranks_first(seed):
    result = found(malus(), 200, model="I0*cos(x - phi)^2 + B", seed=seed)
    assert result["rank"] == 1 and "φ = " in result["stated"] and "phi" not in result["stated"]
    assert result["found"]["law"] == "a + b*cos(pi*x/180 - c)**2"
    assert math.degrees(result["found"]["constants"]["c"][0]) == pytest.approx(17, abs=1)


@pytest.mark.parametrize(
    ("size", "share", "words"),
    [
        (19, 0.5, "fits clearly better"),
        (9, 1.05, "is simpler, and fits about as well"),
        (9, 1.5, "is simpler, though yours fits better"),
        (19, 1.05, "is no shorter than yours and fits about as well, but"),
        (14, 1.5, "is no shorter than yours and fits worse, but"),
    ],
)
def test_a_ranking_agrees_with_the_chart(size, share, words):
    subject = step(searching({"x": T, "y": 3 * T**2 + 1e-6 * noise(len(T))}, model="m*x + c"), 5)
    standing, own = subject._formulas()
    rigged = replace(standing, front=[replace(standing.best, size=size, shares=(share, share))], recommended=0)
    assert words in ranking(replace(own, size=14, shares=(1.0, 1.0)), rigged, subject.data)[1]


@pytest.mark.parametrize(
    ("text", "units"),
    [
        *((f"V/sqrt({r} + (2*pi*f*L - 1/(2*pi*f*C))^2)", {}) for r in ("47^2", "10^2", "2209", "1/10^2")),
        ("V*f/sqrt(9.81) + C", {"C": "mA"}),
        ("V/sqrt(1 + (f/C)^2)", {"V": "mA", "C": "kHz"}),
        ("V/(47 + f)", {"V": "mA·kHz"}),
    ],
)
def test_a_bare_number_lends_no_unit(text, units):
    node = parse_formula(text, ["f", "V", "L", "C", "pi"])
    given = units_of_constants(node, dict.fromkeys("VLC", 1.5), {"f": {"kHz": 1.0}, "pi": {}}, {"mA": 1.0})
    assert {name: unit_text(unit) for name, unit in given.items() if unit} == units


def test_a_negative_coefficient_is_written_as_a_minus():
    x = np.arange(1.0, 12)
    for model in ("c + m*x", "c - m*x", "c + m*x/2*2", "c + -m*x"):
        formula = found({"x": x, "y": 30 - 2 * x}, 0, model=model, population=16)["formula"]
        assert formula.startswith("30 - 2*x")


@pytest.mark.parametrize("steps", [0, 300])
def test_a_background_that_shows_no_bend_has_a_straight_line_as_its_rival(steps):
    energy = np.linspace(560, 765, 42)
    counts = 900 * np.exp(-((energy - 662) ** 2) / 870) + 337 - 0.38 * energy + 12 * noise(42)
    subject = searching({"E (keV)": energy, "N": counts}, population=16)
    method = subject._method
    curved = parse_formula("2.2e10/E_keV^3 + 900*exp(-0.00115*(E_keV - 662)^2)", ["E_keV"])
    subject.state = method.adopted(subject.state, [curved])
    result = step(subject, steps).result()
    formulas = [result["formula"], *(each["formula"] for each in result["rivals"])]
    assert result["confidence"] == "rivals" and any(re.search(r"- 0\.3\d*\*E_keV", each) for each in formulas)


def test_arrhenius_has_its_textbook_form_and_residuals_in_per_cent():
    heat = np.arange(10.0, 75, 5)
    rate = 2e9 * np.exp(-8500 / (heat + 273.15))
    subject = searching({"T (°C)": heat, "k (1/s)": rate * (1 + 0.03 * noise(13)), "k_err (1/s)": 0.03 * rate})
    reader = subject._method._reader
    law = table_of_terms([Term(5e-5, factors=[Factor(EXP, 1.0, [Term(31.0, {0: 1.0, 1: -1.0})])])], 2)
    assert python(reader.found(law).statement.general) == "a*exp(-b/(T_C + 273.15))"
    result = step(subject, 100).result()
    assert result["law"] == "a*exp(-b/(T_C + 273.15))" and result["units"] == {"a": "s⁻¹", "b": "K"}
    fit = subject.frame(FormulaViewport()).fit
    assert fit.logs[1] and fit.are_percentages and fit.residual_errors == pytest.approx(3, rel=0.1)


def test_the_command_line_spells_out_what_was_found(capsys):
    rival = {"formula": "2*x", "odds_against": 6.27, "measure_at": {"x": 240.0}}
    inner = {"constants": {"a": [1.5, 0.25]}, "snapped": [["pi", 3.15, 0.012]], "rivals": [rival]}
    _report({"rivals": [], "found": inner}, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "rivals      none",
        "found",
        "  constants",
        "    a  1.5 ± 0.25",
        "  snapped",
        "    pi  (fitted, 3.150 ± 0.012)",
        "  rivals",
        "    2*x  (odds 6.27 to 1 against; measure at x = 240)",
    ]
