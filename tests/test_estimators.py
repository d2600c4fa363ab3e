import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from lab.estimators import FormulaRegressor, NetworkClassifier, NetworkRegressor


@pytest.mark.parametrize("estimator", [FormulaRegressor(steps=2), NetworkClassifier(), NetworkRegressor()], ids=str)
def test_it_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


def test_a_network_works_in_a_pipeline():
    rows, classes = load_wine(return_X_y=True)
    scores = cross_val_score(
        make_pipeline(StandardScaler(), NetworkClassifier()), rows, np.array(list("cab"))[classes], cv=3
    )
    assert scores.mean() > 0.92


def test_a_formula_is_in_the_tables_own_names_whatever_they_suggest():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (60, 2)), columns=["y", "y err"])
    fitted = FormulaRegressor(steps=10).fit(table, 3 * table["y"] / table["y err"])
    assert "y_err" in fitted.formula_
    assert fitted.predict(pd.DataFrame({"y": [100.0], "y err": [6.0]})) == pytest.approx([50])
