"""Results against dense textbook formulas, and against the truth behind simulated data."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.linear_model import BayesianRidge

import evidence_regression as er


@pytest.mark.parametrize("kind", [er.EvidenceRegressor, er.ARDRegressor])
def test_the_posterior_and_the_evidence(kind, linear, rng):
    X, y = linear
    precisions = rng.uniform(0.5, 2, len(y))
    model = kind(fit_intercept=False).fit(X, y, sample_precision=precisions)
    prior = np.diag(np.broadcast_to(1 / model.weight_precision_, 6))
    marginal = X @ prior @ X.T + np.diag(1 / (model.noise_precision_ * precisions))
    gain = np.linalg.solve(marginal, X @ prior).T
    covariance = prior - gain @ X @ prior

    assert_allclose(model.coef_, gain @ y, atol=1e-10)
    assert_allclose(model.coef_covariance_, covariance, atol=1e-10)
    assert_allclose(model.coef_std_**2, covariance.diagonal(), atol=1e-10)
    assert_allclose(model.log_evidence_, stats.multivariate_normal(cov=marginal).logpdf(y))
    assert_allclose(model.effective_parameters_, np.trace(gain @ X))

    latent = np.einsum("ij,jk,ik->i", X, covariance, X)
    normal = stats.norm(X @ model.coef_, np.sqrt(latent + 1 / (4 * model.noise_precision_)))
    prediction = model.predict_distribution(X, sample_precision=4)
    assert_allclose(prediction.latent_std**2, latent, rtol=1e-6)
    assert_allclose(prediction.std, normal.std())

    # The precisions are estimates, so intervals are near Student's, which are 0.5% wider here.
    student = stats.t(len(y) - model.effective_parameters_, normal.mean(), normal.std())
    lower, upper = model.predict_interval(X, 0.8, sample_precision=4)
    assert_allclose(upper - lower, np.ptp(student.interval(0.8), axis=0), rtol=2e-3)
    assert_allclose(prediction.cdf(upper), 0.9)
    assert_allclose(prediction.median, normal.mean())
    slope = (prediction.cdf(y + 1e-5) - prediction.cdf(y - 1e-5)) / 2e-5
    assert_allclose(np.exp(model.log_density(X, y, sample_precision=4)), slope, atol=1e-6)


def test_the_precisions_are_those_of_bayesian_ridge(linear):
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-13, **flat).fit(*linear)
    ours = er.EvidenceRegressor(fit_intercept=False).fit(*linear)
    assert_allclose(
        [ours.noise_precision_, ours.weight_precision_], [theirs.alpha_, theirs.lambda_]
    )


def test_options_reach_the_library(linear):
    X, y = linear
    held = er.EvidenceRegressor(weight_precision=2, noise_precision=3, solver="careful").fit(X, y)
    assert (held.weight_precision_, held.noise_precision_) == (2, 3)
    assert "careful" in held.summary()
    units = 10.0 ** np.arange(6)
    scaled = er.EvidenceRegressor(standardize=True)
    assert_allclose(scaled.fit(X * units, y).coef_ * units, scaled.fit(X, y).coef_)
    pruned = er.ARDRegressor(threshold=3, noise_precision=4).fit(X, y)
    assert pruned.active_.tolist() == [0, 1, 2]
    assert pruned.noise_precision_ == pytest.approx(4)


def test_the_exact_predictive_tends_to_that_of_least_squares(rng):
    X = rng.normal(size=(9, 1))
    y = 1000 * X[:, 0] + rng.normal(size=9)
    design = np.c_[np.ones(9), X]
    hat = design @ np.linalg.pinv(design)
    scale = np.sqrt(np.sum((y - hat @ y) ** 2) / 7 * (1 + hat.diagonal()))
    model = er.EvidenceRegressor(exact=True).fit(X, y)
    lower, upper = model.predict_interval(X)
    assert_allclose((upper - lower) / 2, stats.t(7).ppf(0.975) * scale, rtol=0.01)
    assert_allclose(model.predict_distribution(X).cdf(upper), 0.975)
    assert_allclose(model.predict(X), model.predict(X, return_std=True)[0])


@pytest.mark.parametrize(
    "model",
    [
        er.EvidenceRegressor(),
        er.RVMRegressor(width=9),
        er.AdditiveRegressor("smooth(x0) + fixed(2)"),
    ],
    ids=repr,
)
def test_draws_have_the_latent_moments(model, linear):
    X = linear[0][:5]
    prediction = model.fit(*linear).predict_distribution(X)
    draws = model.sample_y(X, 4000, random_state=1)
    assert np.all(abs(draws.mean(axis=1) - prediction.mean) < 0.08 * prediction.latent_std)
    assert_allclose(draws.std(axis=1), prediction.latent_std, rtol=0.05)
    assert_allclose(model.sample_y(X, 2, random_state=1), draws[:, :2])
    assert not np.allclose(model.sample_y(X, 2, np.random.default_rng(1)), draws[:, :2])


def test_several_targets_are_separate_fits(linear, rng):
    X, y = linear
    Y = np.c_[y, 100 * X[:, 4] + rng.normal(0, 30, len(y))]
    both = er.EvidenceRegressor().fit(X, Y)
    assert both.sample_y(X, 3).shape == (120, 2, 3)
    for k in range(2):
        one = er.EvidenceRegressor().fit(X, Y[:, k])
        for name in ("coef_", "intercept_", "noise_precision_", "log_evidence_"):
            assert_allclose(getattr(both, name)[k], getattr(one, name))
        assert_allclose(both.log_density(X, Y)[:, k], one.log_density(X, Y[:, k]))
        assert_allclose(np.array(both.predict_interval(X))[..., k], one.predict_interval(X))
    with pytest.raises(ValueError, match="y has 1 columns"):
        both.log_density(X, y)


def test_a_relevance_vector_machine_is_its_kernels(rng):
    X = rng.uniform(-8, 8, (150, 1))
    model = er.RVMRegressor().fit(X, np.sinc(X[:, 0] / np.pi) + rng.normal(0, 0.1, 150))
    assert_allclose(model.relevance_vectors_, X[model.relevance_rows_])
    assert len(model.basis_coef_) < 15
    kernels = np.exp(-((X - model.relevance_vectors_.T) ** 2) / (2 * model.width_**2))
    assert_allclose(model.predict(X), kernels @ model.basis_coef_ + model.intercept_, atol=1e-9)
    assert np.std(model.predict(X) - np.sinc(X[:, 0] / np.pi)) < 0.05


@pytest.mark.filterwarnings("ignore::evidence_regression.EvidenceWarning")
@pytest.mark.parametrize("first_call", ["fit", "partial_fit"])
@pytest.mark.parametrize("weights", ["sample_weight", "sample_precision"])
@pytest.mark.parametrize("settings", [{}, {"standardize": True}, {"fit_intercept": False}])
@pytest.mark.parametrize("ends", [(2, 3, 4, 60), (40, 41, 60), (3, 6)])
def test_partial_fit_equals_one_fit(first_call, weights, settings, ends, rng):
    X = rng.normal(5, 1, (ends[-1], 9)) * np.geomspace(1, 100, 9)
    X[:, 7] = X[:, 0] + X[:, 1]
    X[: ends[0], 8] = 2
    Y = X @ rng.normal(size=(9, 2)) + rng.normal(0, 3, (len(X), 2))
    w = rng.uniform(1, 2, len(X))
    whole = er.EvidenceRegressor(**settings).fit(X, Y, **{weights: w})

    model = er.EvidenceRegressor(**settings)
    for first, end in zip((0, *ends), ends, strict=False):
        x = sparse.csr_array(X[first:end]) if end == 41 else X[first:end]
        add = getattr(model, first_call if first == 0 else "partial_fit")
        model = pickle.loads(pickle.dumps(add(x, Y[first:end], **{weights: w[first:end]})))
    assert_allclose(model.log_evidence_, whole.log_evidence_, rtol=1e-9)
    assert_allclose(model.predict(X + 1, True), whole.predict(X + 1, True), rtol=1e-7)


def test_a_stream_survives_a_bad_batch(linear):
    X, y = linear
    model = er.EvidenceRegressor().partial_fit(X[:1], y[:1])
    with pytest.raises(ValueError, match="the rows so far give no model"):
        model.predict(X)
    before = model.partial_fit(X[1:50], y[1:50]).coef_
    model.partial_fit(X, -y, sample_weight=0)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit(X * [1, 1, np.nan, 1, 1, 1], y)
    with pytest.raises(ValueError, match="y has 2 columns, but had 1"):
        model.partial_fit(X, np.c_[y, y])
    with pytest.raises(ValueError, match="fit_intercept cannot change"):
        model.set_params(fit_intercept=False).partial_fit(X, y)
    assert_allclose(model.coef_, before)
    model.set_params(fit_intercept=True).partial_fit(X[50:], y[50:])
    assert_allclose(model.coef_, er.EvidenceRegressor().fit(X, y).coef_)
