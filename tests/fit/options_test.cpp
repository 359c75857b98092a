#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/textbook.hpp"

#include <cmath>

namespace fit_options_test {

namespace ev = evidence;
using namespace support;

TEST_CASE("standardize equals fitting standardized columns, in the caller's units") {
  const auto intercept =
      GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  Problem p = GENERATE(linear_problem(1, 40, 4), linear_problem(2, 12, 70, 9));
  for (Index j = 0; j < p.x.cols(); ++j) p.x.col(j) *= std::pow(1e40, j % 3 - 1);
  MatrixXd centred = p.x;
  if (intercept != ev::Intercept::none) centred.rowwise() -= p.x.colwise().mean();
  const VectorXd scale = centred.cwiseAbs2().colwise().mean().cwiseSqrt().cwiseInverse();
  const MatrixXd unit_columns = p.x * scale.asDiagonal();
  auto options = with(intercept);
  const auto expected = ev::fit(unit_columns, p.t, options);
  options.standardize = true;
  const auto model = ev::fit(p.x, p.t, options);
  const auto unscale = scale.cwiseInverse().eval();
  CHECK(relative_error(model.alpha(), expected.alpha()) < 1e-9);
  CHECK(relative_error(model.log_evidence(), expected.log_evidence()) < 1e-9);
  CHECK(relative_error(unscale.asDiagonal() * model.posterior().mean(),
                       expected.posterior().mean()) < 1e-9);
  CHECK(relative_error(unscale.asDiagonal() * model.posterior().covariance() * unscale.asDiagonal(),
                       expected.posterior().covariance()) < 1e-9);
  CHECK(relative_error(model.predict(p.x.cwiseAbs()).stddev(),
                       expected.predict(unit_columns.cwiseAbs()).stddev()) < 1e-9);
}

TEST_CASE("a constant column beside an intercept changes no fit, and keeps its prior") {
  const Problem p = linear_problem(3, 30, 2);
  auto options = with(ev::Intercept::flat, GENERATE(ev::Solver::fast, ev::Solver::careful));
  options.standardize = GENERATE(false, true);
  MatrixXd x(30, 3);
  x << p.x.col(0), VectorXd::Constant(30, 0.3), p.x.col(1);
  x(4, 1) = GENERATE(0.3, 0.1 + 0.2);
  const auto model = ev::fit(x, p.t, options);
  CHECK(model.posterior().mean()(1) == 0);
  const double variance = options.standardize ? 0 : 1 / model.alpha();
  CHECK(relative_error(model.posterior().stddev()(1), std::sqrt(variance)) < 1e-14);
  CHECK(relative_error(model.posterior().covariance().col(1), variance * VectorXd::Unit(3, 1)) <
        1e-14);
  CHECK(ev::warnings(model).size() == (options.standardize ? 1 : 0));
  const auto without = ev::fit(p.x, p.t, options);
  CHECK_THAT(model.log_evidence(), WithinAbs(without.log_evidence(), 1e-10));
  CHECK(relative_error(model.predict(x).stddev(), without.predict(p.x).stddev()) < 1e-12);
}

TEST_CASE("a count of 3 equals three copies of the row, and 0 drops it") {
  const auto intercept = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  auto options = with(intercept, GENERATE(ev::Solver::automatic, ev::Solver::careful));
  options.standardize = GENERATE(false, true);
  Problem p = GENERATE(linear_problem(4, 200, 5), linear_problem(5, 9, 14));
  Eigen::VectorXi counts(p.t.size());
  std::vector<Index> copies;
  for (Index i = 0; i < counts.size(); ++i) {
    counts(i) = static_cast<int>(i % 4);
    copies.insert(copies.end(), static_cast<std::size_t>(counts(i)), i);
    if (counts(i) == 0) p.t(i) = p.x(i, 0) = 1e100;
  }
  const MatrixXd x = p.x(copies, Eigen::seqN(0, p.x.cols()));
  const VectorXd t = p.t(copies);
  CHECK(difference(ev::fit(p.x, p.t, ev::Counts(counts), options), ev::fit(x, t, options),
                   x.cwiseAbs()) < 1e-9);
}

TEST_CASE("precisions give each row its own noise") {
  const auto intercept =
      GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  const Problem p = GENERATE(linear_problem(6, 40, 3), linear_problem(7, 10, 15));
  const VectorXd precisions = (2 * Random(8).normal(p.t.size())).array().exp();
  auto options = with(intercept, GENERATE(ev::Solver::fast, ev::Solver::careful));
  options.search.fixed_beta = 3;
  const auto model = ev::fit(p.x, p.t, options, ev::Precisions(precisions));
  const Textbook dense(p, intercept, model.alpha(), 3, precisions);
  CHECK_THAT(model.log_evidence(), WithinAbs(dense.log_evidence(), 1e-8));
  CHECK(relative_error(model.posterior().mean(), dense.mean()) < 1e-9);
  CHECK(relative_error(model.predict(p.x, ev::Precisions(precisions)).variance(),
                       dense.latent_variance(p.x) + (3 * precisions).cwiseInverse()) < 1e-9);
}

TEST_CASE("many targets each get the fit they would get alone") {
  const Index rows = GENERATE(12, 200);
  const auto options = with(ev::Intercept::flat, GENERATE(ev::Solver::fast, ev::Solver::careful));
  Random random(9);
  const MatrixXd x = random.normal(rows, 17);
  MatrixXd t = x * random.normal(17, 11) + 2 * random.normal(rows, 11);
  t.col(1) *= 1e120;
  t.col(2).setConstant(5);
  const auto models = ev::fit_targets(x, t, options);
  REQUIRE(models.size() == 11);
  for (Index k = 0; k < t.cols(); ++k) {
    CAPTURE(rows, k);
    CHECK(difference(models[static_cast<std::size_t>(k)], ev::fit(x, t.col(k), options), 2 * x) <
          1e-9);
  }
}

TEST_CASE("a prior mean shifts the problem") {
  const auto intercept = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  auto options = with(intercept);
  options.standardize = GENERATE(false, true);
  const Problem p = GENERATE(linear_problem(10, 30, 4), linear_problem(11, 10, 25, 5));
  const VectorXd prior = Random(12).normal(p.x.cols());
  const auto model = ev::fit(p.x, p.t, ev::PriorMean(prior), options);
  const auto shifted = ev::fit(p.x, p.t - p.x * prior, options);
  CHECK(relative_error(model.alpha(), shifted.alpha()) < 1e-9);
  CHECK(relative_error(model.log_evidence(), shifted.log_evidence()) < 1e-10);
  CHECK(relative_error(model.posterior().mean(), shifted.posterior().mean() + prior) < 1e-10);
  const MatrixXd x = 2 * p.x;
  CHECK(relative_error(model.predict_mean(x), shifted.predict_mean(x) + x * prior) < 1e-10);

  const auto exact = ev::fit(p.x, p.x * prior, ev::PriorMean(prior), options);
  CHECK(exact.termination() == ev::Termination::no_noise);
  CHECK(exact.posterior().mean() == prior);
}

TEST_CASE("the automatic solver is careful only when it must be") {
  Problem p = linear_problem(13, 400, 6);
  CHECK(ev::fit(p.x, p.t).result().solver() == ev::Solver::fast);
  for (Index j = 0; j < 6; ++j) p.x.col(j) *= std::pow(10, j - 3);
  CHECK(ev::fit(p.x, p.t).result().solver() == ev::Solver::fast);
  p.x.col(0) = p.x.col(1) + 1e-6 * p.x.col(0);
  CHECK(ev::fit(p.x, p.t).result().solver() == ev::Solver::careful);
  const Problem quiet = linear_problem(13, 400, 6, 1e-6);
  CHECK(ev::fit(quiet.x, quiet.t).result().solver() == ev::Solver::careful);
}

TEST_CASE("a result whose digits the scalar cannot support is flagged") {
  const Problem p = linear_problem(14, 50, 3, 1e-13);
  const auto model = ev::fit(p.x, p.t);
  CHECK(model.termination() == ev::Termination::converged);
  CHECK_FALSE(model.result().is_accurate());
  CHECK_THAT(ev::warnings(model).at(0), ContainsSubstring("wider scalar"));
}

}  // namespace fit_options_test
