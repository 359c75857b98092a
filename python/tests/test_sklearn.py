"""The estimators among scikit-learn's tools."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import evidence_regression as er

# The default search over 13 widths would take most of the tests' time.
RVM = er.RVMRegressor(width=(6, 12))
REGRESSORS = [er.EvidenceRegressor(), er.ARDRegressor(), RVM, er.AdditiveRegressor()]
ESTIMATORS = [*REGRESSORS, er.EvidenceClassifier(), er.AdditiveClassifier()]

# Most of scikit-learn's checks fit noise, or data without any.
pytestmark = pytest.mark.filterwarnings("ignore::evidence_regression.EvidenceWarning")


def checks_that_cannot_apply(estimator):
    if not isinstance(estimator, (er.ARDRegressor, er.RVMRegressor)):
        return {}
    reason = "many models pass through its 9 distinct rows, and the evidence has no maximum"
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@estimator_checks.parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=checks_that_cannot_apply
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "most"),
    [
        (er.ARDRegressor(), 3),
        (er.AdditiveRegressor("smooth(x0, size=10) + linear(x1, x2)", noise="even"), 3),
        (RVM, 1),  # Kernels can pass through every row, and exact copies are then noise-free.
    ],
    ids=repr,
)
def test_weights_equal_copies_where_the_evidence_has_a_maximum(estimator, most, linear, rng):
    X, y = linear
    counts = rng.integers(0, most + 1, len(y))
    weighted = clone(estimator).fit(X, y, counts)
    copied = clone(estimator).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.predict(X, True), copied.predict(X, True), atol=1e-3)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(repr(estimator), estimator)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=repr)
def test_cross_validation_of_a_pipeline(estimator, linear):
    pipeline = make_pipeline(StandardScaler(), estimator)
    assert cross_val_score(pipeline, *linear, cv=2).min() > 0.95
    _, std = clone(pipeline).fit(*linear).predict(linear[0], return_std=True)
    assert np.median(std) == pytest.approx(0.5, rel=0.3)


def test_grid_search(linear):
    search = GridSearchCV(er.EvidenceRegressor(), {"weight_precision": [1e6, None]}).fit(*linear)
    assert search.best_params_ == {"weight_precision": None}


def test_the_example_in_the_docstring():
    (example,) = doctest.DocTestFinder(recurse=False).find(er.EvidenceRegressor)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_listings_of_the_manual(tmp_path, monkeypatch):
    page = Path(__file__).parents[2] / "docs" / "python.md"
    listings = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert listings
    monkeypatch.chdir(tmp_path)
    exec("\n".join(listings), {})  # noqa: S102
