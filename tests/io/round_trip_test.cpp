#include "io/json_support.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

#include <cmath>
#include <sstream>

namespace round_trip_test {

using namespace json_support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Model = ev::Model<double>;
using Statistics = ev::SufficientStatistics<double>;

template <class Scalar>
void check_same_bits(const ev::Model<Scalar>& model, const ev::Matrix<Scalar>& x) {
  const ev::Model<Scalar> loaded = reloaded(model);
  const auto before = model.predict(x);
  const auto after = loaded.predict(x);
  CHECK((after.mean() == before.mean()));
  CHECK((after.variance() == before.variance()));
  CHECK((after.latent_variance() == before.latent_variance()));
  CHECK(loaded.predict_one(x.row(0)).mean() == model.predict_one(x.row(0)).mean());
  CHECK(loaded.predict_one(x.row(0)).variance() == model.predict_one(x.row(0)).variance());
  CHECK((loaded.posterior().covariance() == model.posterior().covariance()));
  CHECK(loaded.alpha() == model.alpha());
  CHECK(loaded.beta() == model.beta());
  CHECK(loaded.log_evidence() == model.log_evidence());
  CHECK(loaded.termination() == model.termination());
  CHECK(ev::warnings(loaded) == ev::warnings(model));
  const ev::Hyperparameters<Scalar> other(ev::Alpha{3}, ev::Beta{5});
  CHECK(ev::log_evidence(loaded.spectrum(), other) == ev::log_evidence(model.spectrum(), other));
  CHECK((ev::to_json(loaded) == ev::to_json(model)));
}

TEMPLATE_TEST_CASE("A loaded model of every basis predicts the same bits", "[io]", float, double,
                   long double) {
  const auto problem = support::linear_problem(1, 40, 2);
  const ev::Matrix<TestType> x = problem.x.cast<TestType>();
  const ev::Vector<TestType> t = problem.t.cast<TestType>();
  const auto basis = every_basis<TestType>();
  check_same_bits(ev::fit(basis, x, t), x);

  ev::SufficientStatistics<TestType> statistics(2);
  statistics.add(x, t);
  const ev::Spectrum<TestType> before(statistics);
  const ev::Spectrum<TestType> after(reloaded(statistics));
  CHECK((after.least_squares_weights() == before.least_squares_weights()));
}

TEST_CASE("A loaded model predicts the same bits under every option and shape", "[io]") {
  ev::FitOptions options;
  options.intercept = GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  options.solver = GENERATE(ev::Solver::automatic, ev::Solver::fast, ev::Solver::careful);
  options.standardize = GENERATE(false, true);
  const int rows = GENERATE(5, 60);
  support::Random random(2);
  auto [x, t] = support::linear_problem(2, rows, 8);
  const MatrixXd fresh = random.normal(4, 8);
  const VectorXd weights = random.normal(rows).cwiseAbs().array() + 0.5;
  check_same_bits(ev::fit(x, t, options), fresh);
  check_same_bits(ev::fit(x, t, options, ev::Counts(weights)), fresh);
  check_same_bits(ev::fit(x, t, options, ev::Precisions(weights), ev::PriorMean(random.normal(8))),
                  fresh);
  x.col(1) = 2 * x.col(0);
  x.col(2).setConstant(3);
  x.col(3) *= 1e6;
  check_same_bits(ev::fit(x, t, options), fresh);
}

TEST_CASE("A model that was refined from its rows predicts the same bits", "[io]") {
  auto [x, t] =
      GENERATE(support::linear_problem(3, 100, 66), support::linear_problem(4, 67, 80, 9));
  x.col(1) = 2 * x.col(0);
  x.row(1) = x.row(0);
  check_same_bits(ev::fit(x, t), support::Random(5).normal(2, x.cols()));
}

TEST_CASE("Boundaries, iterations and extreme units survive saving", "[io]") {
  const auto [x, t] = support::noisy_line();
  const Model exact = ev::fit(x, VectorXd(2 * x));
  REQUIRE(std::isinf(exact.beta()));
  check_same_bits(exact, x);

  const Model level = ev::fit(x, VectorXd((x.array() - 0.5).square()));
  REQUIRE(std::isinf(level.alpha()));
  check_same_bits(level, x);
  check_same_bits(ev::fit(x, VectorXd(VectorXd::Constant(20, 3))), x);
  check_same_bits(ev::fit(MatrixXd(0 * x), t), x);

  ev::FitOptions capped;
  capped.search.method = ev::Method::em;
  capped.search.max_iterations = 3;
  check_same_bits(ev::fit(x, t, capped), x);

  for (const double unit : {1e-100, 1e100}) {
    check_same_bits(ev::fit(x, VectorXd(t * unit)), x);
    check_same_bits(ev::fit(MatrixXd(x * unit), t), MatrixXd(x * unit));
  }
}

TEST_CASE("The exact predictive of a loaded model follows the priors of its fit", "[io]") {
  const auto [x, t] = support::noisy_line();
  ev::FitOptions options;
  SECTION("none") {}
  SECTION("a known noise") { options.search.fixed_beta = 7; }
  SECTION("a known alpha") { options.search.fixed_alpha = 7; }
  SECTION("priors") {
    options.search.alpha_prior = ev::GammaPrior{3, 2};
    options.search.beta_prior = ev::GammaPrior{5, 4};
  }
  const Model model = ev::fit(x, t, options);
  CHECK((reloaded(model).predict_exact(x).variance() == model.predict_exact(x).variance()));
}

TEST_CASE("A model from fit_targets is saved with its own target", "[io]") {
  support::Random random(3);
  const MatrixXd x = random.normal(30, 3);
  const MatrixXd t = x * random.normal(3, 2) + random.normal(30, 2);
  check_same_bits(ev::fit_targets(x, t).back(), x);
}

TEST_CASE("A wide model's file grows as N x M", "[io]") {
  const auto [x, t] = support::linear_problem(4, 6, 400);
  CHECK(ev::to_json(ev::fit(x, t)).dump().size() < 25 * (6 + 6) * 400);
}

TEST_CASE("A basis of the program's own is passed in on loading", "[io]") {
  const auto [x, t] = support::noisy_line();
  const ev::FunctionBasis<double> own(1, 1, [](const auto& u) { return MatrixXd(2 * u); });
  const auto basis = ev::concatenate(own, ev::FourierBasis<double>(1, 3));
  const Model model = ev::fit(basis, x, t);
  const Json saved = Json::parse(ev::to_json(model).dump());
  CHECK((ev::from_json<Model>(saved, basis).predict_mean(x) == model.predict_mean(x)));
  CHECK_THROWS_SAYING(ev::from_json<Model>(saved), ev::InvalidArgument, "pass the model's basis");
  CHECK_THROWS_SAYING(ev::from_json<Model>(saved, own), ev::InvalidArgument, "has 1 functions");
  const auto other = ev::concatenate(own, ev::FourierBasis<double>(1, 4));
  CHECK_THROWS_SAYING(ev::from_json<Model>(saved, other), ev::InvalidArgument, "differs");
}

TEST_CASE("A stream that is saved and resumed ends with the same bits", "[io]") {
  ev::StatisticsOptions options;
  options.targets = 2;
  options.solver = GENERATE(ev::Solver::automatic, ev::Solver::fast);
  const int before = GENERATE(0, 1, 3, 200);
  support::Random random(5);
  Statistics stream(4, options);
  stream.add(random.normal(before, 4), random.normal(before, 2));
  stream.discount(0.9);
  if (before > 1) stream.add_row(random.normal(4), random.normal(2));

  Statistics resumed = reloaded(stream);
  CHECK(resumed.rows() == stream.rows());
  const MatrixXd x = random.normal(150, 4);
  const MatrixXd t = random.normal(150, 2);
  stream.add(x, t);
  resumed.add(x, t);
  CHECK((ev::to_json(resumed) == ev::to_json(stream)));
  CHECK((ev::Spectrum<double>(resumed).for_target(1).least_squares_weights() ==
         ev::Spectrum<double>(stream).for_target(1).least_squares_weights()));
}

}  // namespace round_trip_test
