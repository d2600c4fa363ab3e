import math

import numpy as np
import pytest
from scipy import stats

from lab.studies.charts import quartiles, without_the_plunge
from lab.studies.findings import Findings, Question
from lab.studies.plan import Plan
from lab.studies.ranking import holm, quantiles, rank, seeds_needed
from lab.studies.store import open_store
from lab.studies.study import Study
from lab.studies.trial import Outcome
from lab.studies.verdict import in_words, method_note, ranking_table


def samples(*rows):
    return [dict(enumerate(map(float, row))) for row in rows]


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005], 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.01, 0.5], 10) == pytest.approx([0.1, 1])


def test_a_clear_lead_is_told_from_a_lucky_one():
    rng = np.random.default_rng(0)
    rows = rng.normal([[5], [0.1], [0]], 1, (3, 15))
    first, second, last = rank(samples(*rows), paired=False)
    assert last.index == 0 and first.beats == second.beats == [0]
    assert first.against[second.index] == pytest.approx(stats.mannwhitneyu(rows[1], rows[2]).pvalue)
    # With 15 runs, the 4th and 12th bound the median with 96% confidence.
    assert (last.low, last.high) == tuple(np.sort(rows[0])[[3, 11]])


def test_equal_methods_are_rarely_told_apart():
    rng = np.random.default_rng(1)
    alarms = sum(any(place.beats for place in rank(samples(*rng.random((5, 12))), paired=False)) for _ in range(60))
    assert alarms <= 6


def test_pairing_finds_a_lead_that_the_spread_of_problems_hides():
    hardness = np.random.default_rng(2).random(12) * 100
    rows = samples(hardness + 1, hardness)
    assert rank(rows, paired=False)[0].beats == [] and rank(rows, paired=True)[0].beats == [0]


@pytest.mark.parametrize("paired", [False, True])
def test_ties_and_failures_are_ranked(paired):
    places = rank(samples([math.inf] * 9, [1] * 9, [1] * 9), paired=paired)
    assert [(place.index, place.beats) for place in places] == [(1, [0]), (2, [0]), (0, [])]
    assert quantiles(np.array([1, 2, math.inf, math.inf]), 0.25, 0.5) == [1.75, math.inf]


def test_among_many_the_leader_and_the_baseline_are_tested():
    places = rank(samples(*(np.arange(20) + 100 * row for row in range(30))), paired=False, baseline=20)
    assert len(places[0].beats) == 29 and places[5].beats == [20] and places[25].beats == []


def test_too_few_seeds_are_recognised():
    assert (seeds_needed(2, paired=False), seeds_needed(2, paired=True)) == (4, 6)


def test_a_curve_claims_no_score_before_it_was_found():
    curves = [np.array([[0, 10, 0, 9 + run], [1, 30, 0, run]], float) for run in range(3)]
    _, median, _ = quartiles(curves, 1, np.array([5.0, 29, 30, 99]), is_search=True)
    assert np.array_equal(median, [math.nan, 10, 1, 1], equal_nan=True)


def test_a_median_curve_does_not_rise_when_a_late_run_joins_it():
    curves = [np.array([[0, start, 0, score]], float) for start, score in ((1, 1), (1, 2), (5, 9))]
    _, median, _ = quartiles(curves, 1, np.array([2.0, 6]), is_search=True)
    assert np.array_equal(median, [math.nan, 2], equal_nan=True)


def test_a_hopeless_start_is_left_out_of_the_curves():
    band = np.tile([1000.0, *np.linspace(2, 1, 159)], (3, 1))
    assert np.isfinite(without_the_plunge([band])[0][1]).tolist() == [False] + [True] * 159


def told(tmp_path, plan, scores, spent=100):
    """The words, the table and the note of a study whose cases got these scores."""
    study = Study(Plan.checked(plan))
    with open_store(tmp_path / "made-up.runs") as store:
        store.add(
            (case.key, seed, Outcome({"score": score, "evaluations": spent}, np.array([[1.0, spent, 1, score]])))
            for case, row in zip(study.cases, scores, strict=True)
            for seed, score in enumerate(row)
        )
        findings = Findings(study, store, Question())
        return in_words(findings), ranking_table(findings), method_note(findings)


RACE = {"engine": "optimize", "evaluations": 100, "vary": {"optimizer": ["ga", "pso"]}}


def test_rounding_error_is_no_lead(tmp_path):
    words, table, note = told(tmp_path, RACE, [[0.1 + 0.2] * 10, [0.3] * 10])
    assert "Every run has the same score" in words and "whole step" not in note
    assert [row[table[0].index("Success")] for row in table[1:]] == ["100%", "100%"]


def test_a_budget_that_was_overrun_is_owned_up_to(tmp_path):
    assert "up to 190 evaluations, not 100" in told(tmp_path, RACE, [[1.0], [2.0]], spent=190)[2]


def test_repeats_of_one_simulation_get_no_p_value(tmp_path):
    words, *_ = told(tmp_path, {"engine": "elementary", "vary": {"rule": [30, 90]}}, [[5.0] * 10, [3.0] * 10])
    assert words == "Rule 30 has the highest median population, 5. Every seed gave the same result."


def test_among_many_only_what_was_tested_is_said_and_briefly(tmp_path):
    plan = RACE | {"vary": {"inertia": "0 to 1 in 13"}}
    words, table, _ = told(tmp_path, plan, [np.arange(10.0) + 3 * row for row in range(13)])
    assert "10 of the others" in words
    assert [row[-1] for row in table[:5]] == ["Behind #1", "", "could be luck", "could be luck", "clearly"]


@pytest.mark.parametrize("runs", [1, 5, 6, 7, 30, 201])
def test_the_interval_is_scipys_even_with_ties_and_failures(runs):
    costs = np.random.default_rng(runs).choice([1.0, 2.5, 2.5, 3.0, 7.0, 9.0, math.inf], runs)
    (place,) = rank([dict(enumerate(costs))], paired=False)
    np.testing.assert_array_equal((place.low, place.high), stats.quantile_test(costs).confidence_interval(0.95))
