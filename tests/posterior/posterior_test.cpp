#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/textbook.hpp"

#include <cmath>
#include <type_traits>

namespace posterior_test {

namespace ev = evidence;
using namespace support;

static_assert(std::is_same_v<decltype(std::declval<ev::Posterior<double>>().mean()), VectorXd>,
              "an accessor of a temporary returns by value");

TEST_CASE("the posterior, the predictive and the evidence equal their dense definitions") {
  const int seed = GENERATE(range(0, 20));
  const auto intercept =
      GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  Random random(seed);
  Problem p = linear_problem(seed, random.between(3, 30), random.between(2, 20));
  if (seed % 4 == 0) p.x.col(1) = 2 * p.x.col(0);
  const double alpha = std::exp(random.uniform(-4, 4));
  const double beta = std::exp(random.uniform(-4, 4));
  const Textbook dense(p, intercept, alpha, beta);
  const auto options = with(intercept, seed % 2 == 0 ? ev::Solver::careful : ev::Solver::fast);
  const auto spectrum = ev::fit(p.x, p.t, options).spectrum();
  const ev::Posterior<double> posterior(spectrum, {ev::Alpha{alpha}, ev::Beta{beta}});
  const Index cols = p.x.cols();
  CAPTURE(seed, to_string(intercept));

  CHECK_THAT(ev::log_evidence(spectrum, posterior.hyperparameters()),
             WithinRel(dense.log_evidence(), 1e-10));
  CHECK(relative_error(posterior.mean(), dense.mean()) < 1e-10);
  CHECK(relative_error(posterior.covariance(), dense.covariance()) < 1e-10);
  CHECK(relative_error(posterior.stddev(), dense.covariance().diagonal().cwiseSqrt()) < 1e-10);
  CHECK(relative_error(posterior.precision() * dense.covariance(), MatrixXd::Identity(cols, cols)) <
        1e-9);
  const MatrixXd origin = MatrixXd::Zero(1, cols);
  CHECK_THAT(posterior.intercept(), WithinAbs(dense.predictive_mean(origin)(0), 1e-9));
  CHECK_THAT(posterior.intercept_variance(), WithinRel(dense.latent_variance(origin)(0), 1e-9));

  const MatrixXd phi = random.normal(seed == 1 ? 500 : 5, cols);
  const auto prediction = posterior.predict(phi);
  CHECK(relative_error(prediction.mean(), dense.predictive_mean(phi)) < 1e-10);
  CHECK(relative_error(prediction.variance(), dense.variance(phi)) < 1e-10);
  CHECK(relative_error(prediction.latent_variance(), dense.latent_variance(phi)) < 1e-10);
  CHECK(posterior.predict_mean(phi) == prediction.mean());
  CHECK_THAT(posterior.predict_one(phi.row(3)).mean(), WithinAbs(prediction.mean()(3), 1e-11));
  CHECK_THAT(posterior.predict_one(phi.row(3)).stddev(), WithinRel(prediction.stddev()(3), 1e-12));
}

TEST_CASE("each boundary is the limit of the posteriors near it") {
  const Problem p = linear_problem(1, 6, 10);
  const auto spectrum = spectrum_of(p);
  const MatrixXd phi = Random(2).normal(4, 10);
  const auto check = [&](const ev::Hyperparameters<double>& boundary, double alpha, double beta) {
    const ev::Posterior<double> posterior(spectrum, boundary);
    const Textbook near(p, ev::Intercept::flat, alpha, beta);
    CHECK((posterior.mean() - near.mean()).norm() < 1e-6);
    CHECK((posterior.covariance() - near.covariance()).norm() < 1e-6);
    CHECK(relative_error(posterior.predict(phi).variance(), near.variance(phi)) < 1e-6);
    CHECK_THAT(ev::log_evidence(spectrum, boundary), WithinAbs(near.log_evidence(), 1e-5));
  };
  check({ev::Alpha{HUGE_VAL}, ev::Beta{2}}, 1e10, 2);
  check({ev::Alpha{2}, ev::Beta{HUGE_VAL}}, 2, 1e8);
}

TEST_CASE("a well-determined weight keeps its tiny variance beside undetermined ones") {
  Random random(3);
  MatrixXd x = random.normal(30, 3);
  x.col(2) = x.col(1);
  MatrixXd merged = x.leftCols(2);
  merged.col(1) *= std::sqrt(2.0);
  const ev::Hyperparameters<double> sharp(ev::Alpha{1}, ev::Beta{1e18});
  const ev::Posterior<double> posterior(spectrum_of({x, x.col(0)}), sharp);
  const ev::Posterior<double> full_rank(spectrum_of({merged, x.col(0)}), sharp);
  CHECK_THAT(posterior.covariance()(0, 0), WithinRel(full_rank.covariance()(0, 0), 1e-9));
  CHECK_THAT(posterior.stddev()(0), WithinRel(full_rank.stddev()(0), 1e-9));
}

TEST_CASE("rounding is not taken for a step off the span of large collinear columns") {
  Random random(4);
  const MatrixXd z = (8 * random.normal(40, 2)).array().round();
  const VectorXd t = z.rowwise().sum() + 1e-3 * random.normal(40);
  MatrixXd twice(40, 3);
  twice << 3e8 * z.col(0), 1e-8 * z.col(1), 4e8 * z.col(0);
  MatrixXd once(40, 2);
  once << 5e8 * z.col(0), 1e-8 * z.col(1);
  const auto model = ev::fit(twice, t);
  const VectorXd expected = ev::fit(once, t).predict(once).variance();
  CHECK(relative_error(model.predict(twice).variance(), expected) < 1e-9);
  CHECK_THAT(model.predict_one(twice.row(7)).variance(), WithinRel(expected(7), 1e-9));
}

TEST_CASE("an interval holds its level of the Gaussian") {
  const Problem line = noisy_line();
  const auto point = ev::fit(line.x, line.t).posterior().predict_one(std::vector<double>{0.3});
  CHECK_THAT(point.interval(0.95).upper() - point.mean(),
             WithinRel(1.959963984540054 * point.stddev(), 1e-13));
  const double level = GENERATE(1e-4, 0.5, 0.99, 1 - 1e-12);
  const auto interval = point.latent_interval(level);
  const double z = (interval.upper() - interval.lower()) / 2 / point.latent_stddev();
  CHECK_THAT(std::erfc(z / std::sqrt(2.0)), WithinRel(1 - level, 1e-10));
}

}  // namespace posterior_test
