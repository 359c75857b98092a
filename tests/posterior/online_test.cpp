#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"
#include "support/textbook.hpp"

#include <evidence/evidence.hpp>

#include <Eigen/LU>

#include <algorithm>
#include <cmath>

namespace online_test {

namespace ev = evidence;
using namespace support;
using Online = ev::OnlinePosterior<double>;
using Statistics = ev::SufficientStatistics<double>;

const ev::Hyperparameters<double> start(ev::Alpha{0.5}, ev::Beta{3});

void feed(Online& online, const Problem& problem) {
  for (Index i = 0; i < problem.t.size(); ++i) online.update(problem.x.row(i), problem.t(i));
}

/// The largest relative error in the weights, and in the predictions at `x`.
double error(const Online& online, const ev::Posterior<double>& batch, const MatrixXd& x) {
  double worst = relative_error(online.mean(), batch.mean());
  for (Index i = 0; i < x.rows(); ++i) {
    const auto actual = online.predict_one(x.row(i));
    const auto expected = batch.predict_one(x.row(i));
    worst = std::max({worst, relative_error(actual.mean(), expected.mean()),
                      relative_error(actual.latent_variance(), expected.latent_variance()),
                      relative_error(actual.variance(), expected.variance())});
  }
  return worst;
}

TEST_CASE("Updates give the textbook posterior", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  const int rows = GENERATE(1, 3, 40);
  Problem problem = linear_problem(1, rows, 5);
  problem.x.col(3) = 2 * problem.x.col(0);
  problem.x.col(4).setZero();
  Random random(2);
  const VectorXd precisions = random.normal(rows).cwiseAbs().array() + 0.1;
  Online online(5, start, mode);
  for (Index i = 0; i < rows; ++i) online.update(problem.x.row(i), problem.t(i), precisions(i));

  const Textbook book(problem, mode, start.alpha(), start.beta(), precisions);
  const MatrixXd x = random.normal(1, 5);
  CHECK((online.mean() - book.mean()).norm() < 1e-12);
  CHECK_THAT(online.predict_one(x).mean(), WithinRel(book.predictive_mean(x)(0), 1e-11));
  CHECK_THAT(online.predict_one(x).variance(), WithinRel(book.variance(x)(0), 1e-12));
  CHECK_THAT(online.predict_one(x, 4).variance(),
             WithinRel(book.latent_variance(x)(0) + 1.0 / 12, 1e-12));
  CHECK_THAT(online.intercept(), WithinAbs(book.predictive_mean(0 * x)(0), 1e-12));
}

TEST_CASE("With no rows the posterior is the prior", "[online]") {
  const VectorXd phi = VectorXd::Constant(2, 3);
  const Online plain(2, start, ev::Intercept::none);
  CHECK(plain.predict_one(phi).mean() == 0);
  CHECK_THAT(plain.predict_one(phi).variance(), WithinRel(18 / 0.5 + 1.0 / 3, 1e-14));

  const Online flat(2, start);
  Random random(1);
  VectorXd weights(2);
  CHECK(flat.predict_one(phi).mean() == 0);
  CHECK(std::isinf(flat.predict_one(phi).variance()));
  CHECK(std::isinf(flat.draw(random.engine(), weights)));
  CHECK(weights.allFinite());
  CHECK(plain.draw(random.engine(), weights) == 0);
  CHECK(flat.statistics().rows() == 0);
}

TEST_CASE("A million updates equal the batch posterior", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  Problem problem = linear_problem(3, 1'000'000, 3);
  problem.x.col(1) = problem.x.col(0) + 1e-3 * problem.x.col(1);
  problem.x.col(2).array() += 1e4;
  Online online(3, start, mode);
  feed(online, problem);
  CHECK(error(online, {spectrum_of(problem, mode), start}, problem.x.topRows(5)) < 1e-8);
}

TEST_CASE("Draws have the posterior's mean and variance along any function", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  const Problem problem = linear_problem(4, 6, 3);
  Online online(3, start, mode);
  feed(online, problem);
  Random random(5);
  MatrixXd x = random.normal(6, 3);
  x.row(0) = problem.x.colwise().mean().array() + 0.1;
  constexpr int count = 10000;
  MatrixXd values(x.rows(), count);
  VectorXd weights(3);
  for (Index k = 0; k < count; ++k) {
    const double intercept = online.draw(random.engine(), weights);
    for (Index i = 0; i < x.rows(); ++i) values(i, k) = intercept + x.row(i).dot(weights);
  }
  const Textbook book(problem, mode, start.alpha(), start.beta());
  for (Index i = 0; i < x.rows(); ++i) {
    const VectorXd z = (values.row(i).array() - book.predictive_mean(x)(i)).transpose() /
                       std::sqrt(book.latent_variance(x)(i));
    CHECK_THAT(z.mean(), WithinAbs(0, 4 / std::sqrt(count)));
    CHECK_THAT(z.squaredNorm() / count, WithinAbs(1, 4 * std::sqrt(2.0 / count)));
  }
}

TEST_CASE("retune gives the fit of the rows so far", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  const double unit = GENERATE(1.0, 1e-100, 1e100);
  Problem problem = linear_problem(6, 50, 4);
  problem.x *= unit;
  Random random(7);
  const ev::Precisions precisions(random.normal(50).cwiseAbs());
  const ev::PriorMean prior_mean(random.normal(4) / unit);
  Online online(Statistics(4), start, mode, prior_mean);
  for (Index i = 0; i < 50; ++i) {
    online.update(problem.x.row(i), problem.t(i), precisions.values()(i));
  }
  REQUIRE(online.retune());
  const auto model = ev::fit(problem.x, problem.t, with(mode), precisions, prior_mean);
  CHECK_THAT(online.hyperparameters().alpha(), WithinRel(model.alpha(), 1e-9));
  CHECK_THAT(online.hyperparameters().beta(), WithinRel(model.beta(), 1e-9));
  CHECK(error(online, model.posterior(), problem.x.topRows(3)) < 1e-9);
  const auto spectrum = ev::Spectrum<double>(online.statistics(), mode).with_prior_mean(prior_mean);
  CHECK_THAT(ev::log_evidence(spectrum, model.result().hyperparameters()),
             WithinRel(model.log_evidence(), 1e-10));
}

TEST_CASE("retune keeps the values at a boundary, and with too few rows", "[online]") {
  Problem problem = noisy_line();
  Online online(1, start);
  SECTION("no rows") {}
  SECTION("one row") { online.update(problem.x.row(0), 1); }
  SECTION("no noise") { feed(online, {problem.x, 2 * problem.x}); }
  SECTION("no signal") { feed(online, {problem.x, (problem.x.array() - 0.5).square()}); }
  SECTION("all but forgotten") {
    feed(online, problem);
    online.discount(0.01);
  }
  const VectorXd before = online.mean();
  CHECK_FALSE(online.retune());
  CHECK(online.hyperparameters().alpha() == start.alpha());
  CHECK(online.hyperparameters().beta() == start.beta());
  CHECK((online.mean() == before));
}

TEST_CASE("discount weighs old rows as counts do, and leaves the prior whole", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  const Problem problem = linear_problem(8, 30, 3);
  Online online(3, start, mode);
  VectorXd counts(30);
  for (Index i = 0; i < 30; ++i) {
    online.discount(0.9);
    online.update(problem.x.row(i), problem.t(i));
    counts(i) = std::pow(0.9, 29 - i);
  }
  Statistics statistics(3);
  statistics.add(problem.x, problem.t, ev::Counts(counts));
  CHECK(error(online, {{statistics, mode}, start}, problem.x) < 1e-11);
  CHECK_THAT(online.statistics().count(), WithinRel(counts.sum(), 1e-14));

  for (int i = 0; i < 4; ++i) online.discount(1e-200);
  Online fresh(3, start, mode);
  feed(online, problem);
  feed(fresh, problem);
  CHECK(relative_error(online.mean(), fresh.mean()) < 1e-12);
}

TEST_CASE("An OnlinePosterior goes on from statistics", "[online]") {
  const auto mode = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  const int first = GENERATE(2, 20);
  const Problem problem = linear_problem(9, 30, 4);
  Statistics statistics(4);
  statistics.add(problem.x.topRows(first), problem.t.head(first));
  Online online(statistics, start, mode);
  feed(online, {problem.x.bottomRows(30 - first), problem.t.tail(30 - first)});
  CHECK(online.rows() == 30);
  CHECK(error(online, {spectrum_of(problem, mode), start}, problem.x) < 1e-11);
}

TEST_CASE("A rejected row leaves an OnlinePosterior as it was", "[online]") {
  using Error = ev::InvalidArgument;
  const auto row = [](double x) { return VectorXd(VectorXd::Constant(1, x)); };
  const ev::Hyperparameters<double> weak(ev::Alpha{1e-300}, ev::Beta{1});
  Online online(1, weak, ev::Intercept::none);
  Online untouched = online;
  CHECK_THROWS_SAYING(online.update(row(1e-150), 1e200), Error, "the weights would be beyond");
  CHECK_THROWS_SAYING(online.update(row(NAN), 1), Error, "phi must be finite");
  CHECK_THROWS_SAYING(online.update(row(1), HUGE_VAL), Error, "t must be finite");
  CHECK_THROWS_SAYING(online.update(row(1e300), 1), Error, "must stay below");
  CHECK_THROWS_SAYING(online.update(row(1), 1, -1), Error, "precision must be at least 0");
  CHECK_THROWS_SAYING(online.update(VectorXd::Ones(2), 1), Error, "phi has 2 entries");
  CHECK_THROWS_SAYING(online.discount(0), Error, "discount factor");
  CHECK_THROWS_SAYING(online.predict_one(row(NAN)), Error, "phi must be finite");
  online.update(row(1), 1, 0);
  feed(online, noisy_line());
  feed(untouched, noisy_line());
  CHECK(online.rows() == 20);
  CHECK(online.predict_one(row(2)).mean() == untouched.predict_one(row(2)).mean());
  CHECK(online.predict_one(row(2)).variance() == untouched.predict_one(row(2)).variance());

  CHECK_THROWS_SAYING(Online(1, {ev::Alpha{1}, ev::Beta{HUGE_VAL}}), Error, "beta must be");
  CHECK_THROWS_SAYING(Online(Statistics(1, {1, ev::Solver::fast}), start), Error, "Solver::fast");
  CHECK_THROWS_SAYING(Online(Statistics(1, {2}), start), Error, "2 targets");
  CHECK_THROWS_SAYING(Online(100000, start), Error, "memory_limit");
}

TEMPLATE_TEST_CASE("OnlinePosterior works in other scalars", "[online]", float, long double) {
  const Problem problem = noisy_line();
  const ev::Matrix<TestType> x = problem.x.cast<TestType>();
  ev::OnlinePosterior<TestType> online(1, {ev::Alpha{1}, ev::Beta{1}});
  for (Index i = 0; i < 20; ++i) online.update(x.row(i), static_cast<TestType>(problem.t(i)));
  REQUIRE(online.retune());
  const auto expected = ev::fit(problem.x, problem.t).predict_one(1.0);
  const auto actual = online.predict_one(x.row(19));
  CHECK_THAT(static_cast<double>(actual.mean()), WithinRel(expected.mean(), 1e-5));
  CHECK_THAT(static_cast<double>(actual.variance()), WithinRel(expected.variance(), 1e-5));
  Random random(1);
  ev::Vector<TestType> weights(1);
  CHECK_THAT(static_cast<double>(online.draw(random.engine(), weights)), WithinAbs(1, 0.3));
}

TEST_CASE("a feature that falls silent under discount leaves the weighted sums right", "[online]") {
  // By the last row, what is left of the silent feature has passed through the subnormal numbers.
  const double factor = GENERATE(0.6, 0.3);
  const Index silent = GENERATE(0, 1);
  const bool is_flat = GENERATE(false, true);
  support::Random random(3);
  ev::OnlinePosterior<double> online(3, {ev::Alpha{2}, ev::Beta{5}},
                                     is_flat ? ev::Intercept::flat : ev::Intercept::none);
  Eigen::Matrix4d gram = Eigen::Matrix4d::Zero();
  Eigen::Vector4d cross = Eigen::Vector4d::Zero();
  const auto rows = static_cast<int>(1600 / -std::log(factor));
  double worst = 0;
  for (int i = 0; i < rows; ++i) {
    Eigen::Vector4d phi = random.normal(4);
    phi(3) = is_flat ? 1 : 0;
    if (i > 20 && i < rows - 20) phi(silent) = 0;
    const double t = phi.sum() + random.uniform(-1, 1);
    online.discount(factor);
    online.update(phi.head(3), t);
    gram = factor * gram + 5 * phi * phi.transpose();
    cross = factor * cross + 5 * t * phi;
    if (i % 25 != 24 && i < rows - 20) continue;
    Eigen::Matrix4d precision = gram;
    precision.diagonal() += Eigen::Vector4d(2, 2, 2, is_flat ? 0 : 1);
    const Eigen::Matrix4d covariance = precision.inverse();
    const Eigen::Vector4d at(1, 1, 1, phi(3));
    const auto prediction = online.predict_one(at.head(3));
    worst = std::max({worst, std::abs(prediction.mean() - at.dot(covariance * cross)),
                      std::abs(prediction.latent_variance() - at.dot(covariance * at))});
  }
  CHECK(worst < 1e-10);
}

}  // namespace online_test
