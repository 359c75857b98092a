"""Frames, effects and pictures."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectFromModel

import evidence_regression as er

TERMS = "smooth(age) + factor(site) + periodic(day, period=year) + fixed(treated)"


@pytest.fixture
def model(table):
    return er.AdditiveRegressor(TERMS).fit(*table)


@pytest.mark.filterwarnings("ignore:.*outside the fitted range")
def test_terms_are_chosen_from_a_frame(table):
    X, y = table
    model = er.AdditiveRegressor().fit(X[:300], y[:300])
    assert model.feature_names_in_.tolist() == list(X)
    assert {"smooth(age)", "factor(site)"} <= {term.label for term in model.terms_}
    assert np.std(model.predict(X[300:]) - y[300:]) < 0.3
    lower, upper = model.predict_interval(X[300:])
    assert np.mean((lower < y[300:]) & (y[300:] < upper)) > 0.88
    again = er.AdditiveRegressor(model.formula_).fit(X[:300], y[:300])
    assert_allclose(again.predict(X), model.predict(X), atol=1e-6)


def test_effects_slopes_and_weights(model, table):
    X, _ = table
    curve = np.sin(X["age"]) - np.sin(X["age"]).mean()
    assert np.std(model.effect("smooth(age)", X).mean - curve) < 0.05
    assert np.std(model.slope(0, X).mean - np.cos(X["age"])) < 0.15
    treated = model.weights()[1]
    assert treated.name == "treated"
    assert abs(treated.estimate - 0.7) < 3 * treated.standard_error < 0.1
    assert_allclose(model.noise_scale(X), 0.2, rtol=0.1)
    with pytest.raises(ValueError, match=r"term must be one of 'smooth\(age\)'"):
        model.effect("age", X)


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("site", lambda c: c.astype(object)),
        ("site", lambda c: pd.Categorical(c, ["unused", "south", "north", "east", "Zürich"])),
        ("day", lambda c: c.astype("datetime64[s]")),
        ("day", lambda c: c.dt.date),
        ("day", lambda c: c.dt.strftime("%Y-%m-%d")),
        ("day", lambda c: c.dt.to_period("D")),
        ("age", lambda c: c.astype("Float64")),
        ("age", lambda c: c.astype(object)),
        ("age", lambda c: pd.to_timedelta(c, "D")),
        ("treated", lambda c: c.astype("boolean")),
        ("treated", lambda c: c.astype(int)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*outside the fitted range")
def test_a_column_means_the_same_in_any_type(name, convert, model, table):
    X, y = table
    other = X.assign(**{name: convert(X[name])})
    assert_allclose(model.predict(other[::-1]), model.predict(X)[::-1], atol=1e-8)
    refitted = er.AdditiveRegressor(TERMS).fit(other, y)
    assert_allclose(refitted.predict(X), model.predict(X), atol=1e-5)


def test_numbered_levels_match_by_value(rng):
    ids = rng.choice([5, 30, 700], 90)
    y = np.log(ids) + rng.normal(0, 0.1, 90)
    frame = pd.DataFrame({0: pd.Categorical(ids)})
    model = er.AdditiveRegressor("factor(1)").fit(frame, y)
    for X in (frame.astype(float), frame.astype(str), ids[:, None]):
        assert_allclose(model.predict(X), np.log(ids), atol=0.1)


def test_a_new_level_widens_the_interval(model, table):
    rows = table[0].iloc[[0, 0]].assign(site=["north", "west"])
    assert model.is_new_level(rows).tolist() == [False, True]
    with pytest.warns(er.EvidenceWarning, match="new level"):
        known, new = model.predict(rows, return_std=True)[1]
    assert new > 3 * known


def test_errors_name_the_column(model, table):
    X, y = table
    with pytest.raises(ValueError, match="treated"):
        model.fit(X.assign(treated=X["treated"].where(X.index != 9)), y)
    for name, value in [("age", "old"), ("day", 18000), ("day", "31/01/2020")]:
        with pytest.raises(ValueError, match=f'row 0, column "{name}"'):
            model.predict(X.assign(**{name: value}))
    with pytest.raises(ValueError, match="site"):
        er.AdditiveRegressor("smooth(site)").fit(X, y)
    with pytest.raises(ValueError, match="0 sample"):
        model.predict(X[:0])
    with pytest.raises(ValueError, match="'site' has text"):
        er.EvidenceRegressor().fit(X[["age", "site"]], y)


def test_unused_columns_may_hold_anything(model, table):
    X = table[0].assign(remark=[None, "?"] * 200)
    other = er.AdditiveRegressor(TERMS).fit(X, table[1])
    assert_allclose(other.predict(X), model.predict(table[0]), atol=1e-6)


def test_robust_noise_finds_the_outliers(table):
    X, y = table
    y[[10, 20]] += 30
    model = er.AdditiveRegressor(TERMS, noise="robust").fit(X, y)
    assert model.noise_ == "robust"
    assert model.degrees_of_freedom_ < 10
    assert {10, 20} <= set(model.discounted_rows_)
    assert_allclose(model.predict_distribution(X).cdf(model.predict_interval(X)[1]), 0.975)


def test_given_terms_have_even_noise(table):
    X, y = table
    y[10] += 30
    with pytest.warns(er.EvidenceWarning, match="row 10"):
        assert er.AdditiveRegressor(TERMS).fit(X, y).noise_ == "even"


def test_feature_selection_takes_the_right_columns(linear):
    X, y = linear[0][:, ::-1], linear[1]
    model = er.AdditiveRegressor("linear(x0, x1) + smooth(x5) + fixed(x4, x3)")
    selection = SelectFromModel(model, max_features=2, threshold=0).fit(X, y)
    assert selection.get_support(indices=True).tolist() == [4, 5]
    assert_allclose(selection.estimator_.feature_importances_[3:], X.std(0)[3:] * [0.5, 1, 2], 0.1)
    with pytest.raises(ValueError, match="coef_"):
        SelectFromModel(er.RVMRegressor(width=9)).fit(X, y).get_support()


def test_the_picture_leads_with_the_inputs(table, rng):
    X, y = table
    X = X.rename(columns={"site": "$site_^$"}).assign(u=rng.normal(size=400))
    y = y + 2 * X["age"] * X["treated"] + 0.1 * X["u"]
    terms = "smooth(age) + factor(2) + periodic(day, period=year) + linear(age):factor(treated)"
    model = er.AdditiveRegressor(terms + " + fixed(u, treated)").fit(X, y)
    ranked = [each.name for each in model.ranked_inputs_]
    assert ranked == ["treated", "age", "$site_^$", "day", "u"]
    effect = model.input_effect("age")
    assert [curve.by_level for curve in effect.curves] == [None, "0", "1"]
    assert_allclose(
        effect.curves[2].mean - effect.curves[1].mean,
        2 * (effect.values - X["age"].mean()),
        atol=0.2,
    )
    assert model.input_effect("day").values[0] == X["day"].min()

    figure = model.plot_effects()
    figure.canvas.draw()
    plt.close(figure)
    assert len(figure.axes) == 6
    assert figure.axes[2].get_title() == "age, by treated"
    assert_allclose(figure.axes[2].lines[1].get_data(), [effect.values, effect.curves[2].mean])


def test_the_picture_says_what_it_needs(model, table, monkeypatch):
    monkeypatch.delitem(sys.modules, "evidence_regression._plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="needs matplotlib"):
        model.plot_effects(table[0])
