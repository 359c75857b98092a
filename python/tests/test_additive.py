"""Frames, effects and pictures."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidence_regression as er

TERMS = "smooth(age) + factor(site) + periodic(day, period=year) + fixed(treated)"


@pytest.fixture
def model(table):
    return er.AdditiveRegressor(TERMS, noise="even").fit(*table)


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


def test_a_balanced_random_effect_has_the_variances_of_anova(rng):
    y = rng.normal(0, 2, (12, 1)) + rng.normal(size=(12, 5))
    frame = pd.DataFrame({"group": np.repeat(list("abcdefghijkl"), 5)})
    model = er.AdditiveRegressor("factor(group)", noise="even").fit(frame, y.ravel())
    within = y.var(axis=1, ddof=1).mean()
    assert_allclose(1 / model.noise_precision_, within, rtol=1e-5)
    assert_allclose(model.terms_[0].deviation ** 2, y.mean(axis=1).var(ddof=1) - within / 5, 1e-5)


def test_effects_slopes_and_weights(model, table):
    X, _ = table
    curve = np.sin(X["age"]) - np.sin(X["age"]).mean()
    assert np.std(model.effect("smooth(age)", X).mean - curve) < 0.05
    assert np.std(model.slope(0, X).mean - np.cos(X["age"])) < 0.15
    assert model.coef_names_ == ["treated"]
    assert abs(model.coef_[0] - 0.7) < 3 * model.coef_std_[0] < 0.1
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
        ("day", lambda c: c.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        ("age", lambda c: c.astype("Float64")),
        ("age", lambda c: c.astype(object)),
        ("age", lambda c: pd.to_timedelta(c, "D")),
        ("treated", lambda c: c.astype("boolean")),
        ("treated", lambda c: c.astype(int)),
    ],
)
def test_a_column_means_the_same_in_any_type(name, convert, model, table):
    X, y = table
    other = X.assign(**{name: convert(X[name])})
    assert_allclose(model.predict(other[::-1]), model.predict(X)[::-1], atol=1e-8)
    refitted = er.AdditiveRegressor(TERMS, noise="even").fit(other, y)
    assert_allclose(refitted.predict(X), model.predict(X), atol=1e-5)


def test_numbered_levels_match_by_value(rng):
    ids = rng.choice([5, 30, 700], 90)
    y = np.log(ids) + rng.normal(0, 0.1, 90)
    frame = pd.DataFrame({0: pd.Categorical(ids)})
    model = er.AdditiveRegressor("factor(1)", noise="even").fit(frame, y)
    for X in (frame.astype(float), frame.astype(str), ids[:, None]):
        assert_allclose(model.predict(X), np.log(ids), atol=0.1)


def test_a_new_level_widens_the_interval(model, table):
    rows = table[0].iloc[[0, 0]].assign(site=["north", "west"])
    assert model.is_new_level(rows).tolist() == [False, True]
    known, new = model.predict(rows, return_std=True)[1]
    assert new > 3 * known


def test_errors_name_the_column(model, table):
    X, y = table
    for name in ("age", "site", "day"):
        holed = X.assign(**{name: X[name].where(X.index != 9)})
        with pytest.raises(ValueError, match=f"'{name}' has a missing value .* row 9"):
            model.fit(holed, y)
    for name, value in [("age", "old"), ("site", 3), ("day", 18000), ("day", "31/01/2020")]:
        with pytest.raises(ValueError, match=f"the column '{name}'"):
            model.predict(X.assign(**{name: value}))
    with pytest.raises(ValueError, match="site"):
        er.AdditiveRegressor("smooth(site)").fit(X, y)
    with pytest.raises(ValueError, match="0 sample"):
        model.predict(X[:0])
    with pytest.raises(ValueError, match="'site' has text"):
        er.EvidenceRegressor().fit(X[["age", "site"]], y)
    with pytest.raises(ValueError, match="more than one column named 'age'"):
        model.fit(X[["age", "age"]], y)


def test_unused_columns_may_hold_anything(model, table):
    X = table[0].assign(remark=[None, "?"] * 200)
    other = er.AdditiveRegressor(TERMS, noise="even").fit(X, table[1])
    assert_allclose(other.predict(X), model.predict(table[0]), atol=1e-6)


def test_robust_noise_finds_the_outliers(table):
    X, y = table
    y[[10, 20]] += 30
    model = er.AdditiveRegressor(TERMS, noise="robust").fit(X, y)
    assert model.noise_ == "robust"
    assert model.degrees_of_freedom_ < 10
    assert {10, 20} <= set(model.discounted_rows_)
    assert_allclose(model.predict_distribution(X).cdf(model.predict_interval(X)[1]), 0.975)


def test_the_picture_shows_each_term(table, rng):
    X, y = table
    X = X.rename(columns={"site": "$site_^$"}).assign(u=rng.normal(size=400))
    y = y + X["age"] * (X["u"] + X["treated"])
    terms = "smooth(age) + factor(2) + smooth(day) + surface(age, u) + linear(age):factor(treated)"
    model = er.AdditiveRegressor(terms + " + fixed(age, u, treated)", noise="even").fit(X, y)
    figure = model.plot_effects(X)
    figure.canvas.draw()
    plt.close(figure)
    panels = {axes.get_title(): axes for axes in figure.axes if axes.get_title()}
    assert len(panels) == sum(term.effective_parameters > 0 for term in model.terms_)
    ages, drawn = panels["smooth(age)"].lines[0].get_data()
    assert_allclose(drawn, model.effect(0, X.assign(age=ages)).mean)


def test_the_picture_says_what_it_needs(model, table, monkeypatch):
    monkeypatch.delitem(sys.modules, "evidence_regression._plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="needs matplotlib"):
        model.plot_effects(table[0])
