"""The screening as a scikit-learn estimator."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import oddpoint as op
from oddpoint.sklearn import OutlierScreen


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(80, 3))
    values[5] = 9
    return pd.DataFrame(values, columns=["a", "b", "c"])


@pytest.mark.filterwarnings("ignore::oddpoint.OddpointWarning")
@estimator_checks.parametrize_with_checks([OutlierScreen()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_feature_names_are_kept_and_checked(frame):
    estimator_checks.check_dataframe_column_names_consistency("OutlierScreen", OutlierScreen())
    pipeline = make_pipeline(StandardScaler(), OutlierScreen("mad")).set_output(transform="pandas")
    assert pipeline.fit(frame).predict(frame[4:7]).tolist() == [1, -1, 1]
    assert pipeline[-1].reference_.columns == ("a", "b", "c")


@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof", "tukey", "zscore", "mad"])
def test_labels_are_the_flags_of_screen(method, frame):
    own, new = frame[:50].assign(k=range(50)), frame[50:].assign(k=range(30)) * 2
    detector, result = OutlierScreen(method), op.screen(own, "a:k", method=method)
    assert (detector.fit_predict(own) == -1).tolist() == result.table.flagged.tolist()
    table = op.screen(new, reference=result.reference).table
    assert (detector.predict(new) == -1).tolist() == table.flagged.tolist()
    assert detector.decision_function(new).tolist() == (table.cutoff - table.score).tolist()


def test_a_row_that_is_not_assessed_is_never_an_inlier(frame):
    detector = OutlierScreen("mahalanobis", by="g", na=[-999]).fit(frame.assign(g=["p", "q"] * 40))
    new = pd.DataFrame({"a": [0, np.nan, -999, 0], "b": 0, "c": 0, "g": ["p", "p", "q", "other"]})
    with pytest.warns(op.OddpointWarning, match="3 rows could not be assessed"):
        assert detector.predict(new).tolist() == [1, -1, -1, -1]
    with pytest.warns(op.OddpointWarning, match="missing value in 'a'"):
        assert detector.decision_function(new[1:2]).tolist() == [-np.inf]
    assert detector.assess(new).not_assessed.index.tolist() == [1, 2, 3]


def test_without_scikit_learn_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "oddpoint.sklearn")
    with pytest.raises(ImportError, match=r"pip install .scikit-learn>=1\.6"):
        importlib.import_module("oddpoint.sklearn")


def test_options_are_the_methods_own_and_may_be_a_model():
    table = op.sample_data("seeded")
    with pytest.raises(op.OddpointError, match="`options` holds 'where'"):
        OutlierScreen("mad", options={"where": "x > 0"}).fit(table)
    labels = OutlierScreen("residual", options={"model": "y ~ x"}).fit_predict(table)
    assert ((labels == 1) == op.screen(table, model="y ~ x", method="residual").is_fine).all()
