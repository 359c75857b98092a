#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

#include <evidence/evidence.hpp>

#include <cmath>
#include <string>

namespace allocation_test {

namespace ev = evidence;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::count_allocations;

TEST_CASE("The allocation counter sees Eigen and the standard library", "[allocation]") {
  VectorXd vector;
  std::string text;
  CHECK(count_allocations([&] { vector.setOnes(100); }) == 1);
  CHECK(count_allocations([&] { vector.conservativeResize(100000); }) == 1);
  CHECK(count_allocations([&] { text.assign(100, 'x'); }) == 1);
  CAPTURE(vector.data(), text);
}

TEST_CASE("Model::predict_one allocates nothing after its first call", "[allocation]") {
  const auto problem = support::linear_problem(1, GENERATE(10, 200), 16);
  const VectorXd x = problem.x.col(0);
  const auto linear = ev::fit(problem.x, problem.t);
  const auto curve = ev::fit(ev::GaussianBasis<double>(16, ev::Range{-2, 4}), x, problem.t);
  double sum = 0;
  const auto predict = [&] {
    sum += linear.predict_one(problem.x.row(3)).stddev();
    sum += curve.predict_one(0.5).interval(0.95).upper();
  };
  predict();
  CHECK(count_allocations(predict) == 0);
  CHECK(std::isfinite(sum));
}

TEST_CASE("RelevanceModel::predict_one allocates nothing after its first call", "[allocation]") {
  const auto problem = support::linear_problem(1, 12, GENERATE(4, 300));
  const auto groups = ev::fit_groups(problem.x, problem.t, {{"fixed", {0}, false}});
  const auto machine = ev::fit_rvm(ev::GaussianKernel{20}, problem.x, problem.t);
  double sum = 0;
  const auto predict = [&] {
    sum += groups.predict_one(problem.x.row(3)).cdf(0);
    sum += machine.predict_one(problem.x.row(3)).stddev();
  };
  predict();
  CHECK(count_allocations(predict) == 0);
  CHECK(std::isfinite(sum));
}

TEST_CASE("AdditiveModel::predict_one allocates nothing, whatever its noise", "[allocation]") {
  auto problem = support::linear_problem(1, GENERATE(15, 200), 2);
  support::Random random(3);
  for (Eigen::Index i = 0; i < problem.t.size(); ++i)
    problem.t(i) = 1 + std::exp(problem.x(i, 0) / 2 + random.normal(1)(0));
  ev::AdditiveOptions options{GENERATE(ev::Noise::even, ev::Noise::both, ev::Noise::automatic)};
  options.transform = GENERATE(ev::Transform::none, ev::Transform::log);
  const auto model =
      ev::fit_additive({ev::smooth(0, 8), ev::linear(1)}, problem.x, problem.t, options);
  double sum = 0;
  const auto predict = [&] {
    const auto one = model.predict_one({0.5, 9.0});
    sum += one.interval(0.95).upper() + one.median() + one.log_density(2);
  };
  predict();
  CHECK(count_allocations(predict) == 0);
  CHECK(std::isfinite(sum));
}

TEST_CASE("OnlinePosterior updates, predicts, draws and forgets with no allocation",
          "[allocation][online]") {
  const auto intercept = GENERATE(ev::Intercept::none, ev::Intercept::flat);
  const int columns = GENERATE(16, 260);
  const auto problem = support::linear_problem(2, columns == 16 ? 300 : 3, columns);
  ev::OnlinePosterior<double> online(columns, {ev::Alpha{1}, ev::Beta{4}}, intercept);
  support::Random random(2);
  VectorXd weights(columns);
  double sum = 0;
  const auto run = [&] {
    for (Eigen::Index i = 0; i < problem.t.size(); ++i) {
      online.update(problem.x.row(i), problem.t(i));
      sum += online.predict_one(problem.x.row(0)).stddev();
      sum += online.draw(random.engine(), weights) + online.mean()(0) + online.intercept();
    }
    online.discount(0.99);
  };
  CHECK(count_allocations(run) == 0);
  if (columns == 16) {
    REQUIRE(online.retune());
    CHECK(count_allocations(run) == 0);
  }
  CHECK(std::isfinite(sum));
}

}  // namespace allocation_test
