"""Classes, counts and amounts, and the numbers for a report."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import evidence_regression as er


def shared(name):
    path = Path(__file__).parents[3] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{path} is missing")
    return pd.read_csv(path)


def test_the_classifier_is_logistic_regression_at_laplaces_evidence(rng):
    X = rng.normal(size=(300, 4)) * (rng.random((300, 4)) < 0.6)
    y = np.where(rng.random(300) < special.expit(0.5 + X @ [2, -1, 0.5, 0]), "yes", "no")
    model = er.EvidenceClassifier().fit(X, y)
    alpha = model.weight_precision_[0]
    theirs = LogisticRegression(C=1 / alpha, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(model.coef_, theirs.coef_, atol=1e-5)
    assert_allclose(model.intercept_, theirs.intercept_, atol=1e-5)

    p, design = theirs.predict_proba(X)[:, 1], np.c_[np.ones(300), X]
    A = design.T * (p * (1 - p)) @ design + np.diag([0, *[alpha] * 4])
    penalised = stats.bernoulli(p).logpmf(y == "yes").sum() - alpha * np.sum(theirs.coef_**2) / 2
    volume = (4 * np.log(alpha) + np.log(2 * np.pi) - np.linalg.slogdet(A)[1]) / 2
    assert_allclose(model.log_evidence_, penalised + volume, atol=1e-4)
    assert_allclose(model.coef_std_[0] ** 2, np.linalg.inv(A).diagonal()[1:], rtol=1e-3)

    lower, upper = model.predict_proba_interval(X)
    assert np.all((lower < p) & (p < upper))
    assert_allclose(model.predict_proba(X)[:, 1], p, atol=0.02)
    thin = er.EvidenceClassifier().fit(sparse.csr_array(X), y)
    assert_allclose(thin.predict_proba(sparse.csc_array(X)), model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("labels", [[7, -1, 30], ["b", "c", "a"], [True, False]], ids=str)
@pytest.mark.parametrize("kind", [er.EvidenceClassifier, er.AdditiveClassifier])
def test_classes_keep_their_type_in_files_and_pickles(kind, labels, rng, tmp_path):
    places = np.arange(150) % len(labels)
    X = pd.DataFrame(np.eye(3)[places, :2] * 3 + rng.normal(size=(150, 2)), columns=["u", "v"])
    y = np.array(labels)[places]
    model = kind().fit(X, y)
    assert model.score(X, y) > 0.8
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    model.save(tmp_path / "model.json")
    for copy in (er.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is kind
        assert_array_equal(copy.classes_, np.sort(labels), strict=True)
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    if len(labels) > 2:
        assert model.of_class(labels[0]).score(X, y == labels[0]) > 0.85


@pytest.mark.parametrize("kind", [er.EvidenceClassifier, er.AdditiveClassifier])
def test_bad_classes(kind, linear):
    X = linear[0]
    for message, y in [
        ("one class", ["a"] * 120),
        ("row 1", pd.Series(["a", None, "b"] * 40)),
        ("row 1", pd.Series([True, None, False] * 40, dtype="boolean")),
        ("continuous", linear[1]),
    ]:
        with pytest.raises(ValueError, match=message):
            kind().fit(X, y)


def test_a_rate_has_its_closed_form(rng):
    """Under a fixed contrast, a group's rate at the mode is its events over its exposure."""
    X = pd.DataFrame({"group": ["a", "b"] * 100})
    years = rng.uniform(1, 5, 200)
    y = rng.poisson(years * np.tile([2, 6], 100))
    model = er.AdditiveRegressor("fixed(group)", family="poisson").fit(X, y, exposure=years)
    a, b = (y[k::2].sum() / years[k::2].sum() for k in range(2))
    intercept, contrast = model.weights()
    assert_allclose([intercept.estimate, contrast.estimate], np.log([a, b / a]), rtol=1e-6)
    error = np.sqrt(1 / y[::2].sum() + 1 / y[1::2].sum())
    assert_allclose(contrast.standard_error, error, rtol=1e-5)
    difference = model.difference(X[1:2], X[:1])
    assert_allclose([difference.mean, difference.std], [[np.log(b / a)], [error]], rtol=1e-2)
    assert_allclose(model.predict(X[:2], exposure=10), [10 * a, 10 * b], rtol=2e-3)
    lower, upper = model.predict_interval(X, exposure=years)
    assert_array_equal(lower, lower.round())
    assert np.mean((lower <= y) & (y <= upper)) > 0.93
    with pytest.raises(ValueError, match="exposure"):
        model.predict(X)
    with pytest.raises(ValueError, match="row 3"):
        model.fit(X, np.where(np.arange(200) == 3, -1, y))


def test_successes_of_trials():
    table = shared("grouped/cbpp.csv").astype({"period": "category"})
    model = er.AdditiveRegressor("fixed(period) + factor(herd)", family="binomial")
    model.fit(table, table["incidence"], trials=table["size"])
    assert_allclose(model.log_evidence_, -93.1990671, atol=1e-5)
    assert_allclose(
        model.predict(table, trials=table["size"]).sum(), table["incidence"].sum(), 0.03
    )


def test_amounts_come_back_in_their_units(rng):
    X = rng.uniform(0, 3, (600, 1))
    y = np.exp(X[:, 0] + rng.normal(0, 0.5, 600))
    for model in (er.AdditiveRegressor("fixed(x0)", transform="log"), er.AdditiveRegressor()):
        prediction = clone(model).fit(X, y).predict_distribution([[1.0], [2.0]])
        assert clone(model).fit(X, y).transform_ == "log"
        assert_allclose(prediction.median, np.exp([1, 2]), rtol=0.08)
        assert_allclose(prediction.mean, np.exp([1.125, 2.125]), rtol=0.08)
    assert not hasattr(model, "transform")
    assert model.set_params(transform="sqrt").get_params()["transform"] == "sqrt"


@pytest.mark.filterwarnings("ignore::evidence_regression.EvidenceWarning")
@pytest.mark.parametrize("values", [[0, 1], [3, 7], [-1, 0, 1]], ids=str)
def test_a_regressor_chooses_among_families_that_give_numbers(values, rng):
    X = rng.normal(size=(300, 1))
    places = np.clip(X[:, 0] + rng.normal(size=300) + 1, 0, len(values) - 1).round().astype(int)
    y = np.array(values)[places]
    assert abs(er.AdditiveRegressor().fit(X, y).predict(X).mean() - y.mean()) < 0.1 * y.std()


def test_known_error_bars(rng):
    x, bars = rng.normal(size=30), rng.uniform(0.01, 0.03, 30)
    y = 2 * x + rng.normal(0, bars)
    model = er.AdditiveRegressor("fixed(x0)", noise_precision=1)
    intercept, slope = model.fit(x[:, None], y, sample_precision=bars**-2).weights()
    weights, covariance = np.polyfit(x, y, 1, w=1 / bars, cov="unscaled")
    assert_allclose([slope.estimate, intercept.estimate], weights)
    assert_allclose([slope.standard_error, intercept.standard_error], covariance.diagonal() ** 0.5)


def test_the_numbers_of_a_balanced_design(rng):
    y = rng.normal(0, 2, (12, 1)) + rng.normal(size=(12, 5))
    X = pd.DataFrame({"group": np.repeat(list("abcdefghijkl"), 5)})
    model = er.AdditiveRegressor("factor(group)").fit(X, y.ravel())
    within = y.var(axis=1, ddof=1).mean()
    between = y.mean(axis=1).var(ddof=1) - within / 5
    components = pd.DataFrame(model.variance_components())
    assert components["term"].tolist() == ["factor(group)", "noise"]
    assert_allclose(components["deviation"] ** 2, [between, within], rtol=1e-5)
    assert components.eval("lower < deviation < upper").all()
    levels = pd.DataFrame(model.levels("factor(group)"))
    assert levels["level"].tolist() == list("abcdefghijkl")
    shrunk = (y.mean(axis=1) - y.mean()) * between / (between + within / 5)
    assert_allclose(levels["estimate"], shrunk, atol=1e-5)
    assert_allclose(model.predict_population(X[:1].assign(group="new")).mean, y.mean())


@pytest.mark.filterwarnings("ignore:Wild rows")
def test_sleepstudy_equals_lme4():
    table = shared("grouped/sleepstudy.csv")
    model = er.AdditiveRegressor("fixed(Days) + factor(Subject, slopes=[Days])")
    slope = model.fit(table, table["Reaction"]).weights()[1]
    assert_allclose([slope.estimate, slope.standard_error], [10.467286, 1.545789], rtol=1e-5)
    assert_allclose(model.correlations()[0].estimate, 0.065551, atol=1e-4)
    assert_allclose(model.predict_population(table[:1], "Subject").mean, 251.405105)
