#include "io/json_support.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

#include <cmath>

namespace saved_relevance_test {

using namespace json_support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Model = ev::RelevanceModel<double>;

template <class Scalar, class... Kernel>
void check_same_bits(const ev::RelevanceModel<Scalar>& model, const ev::Matrix<Scalar>& x,
                     const Kernel&... kernel) {
  const Json saved = Json::parse(ev::to_json(model).dump());
  const auto loaded = ev::from_json<ev::RelevanceModel<Scalar>>(saved, kernel...);
  CHECK((loaded.predict(x).mean() == model.predict(x).mean()));
  CHECK((loaded.predict(x).variance() == model.predict(x).variance()));
  CHECK((loaded.posterior().covariance() == model.posterior().covariance()));
  CHECK((loaded.alphas() == model.alphas()));
  CHECK(loaded.relevance_rows() == model.relevance_rows());
  CHECK(loaded.groups().size() == model.groups().size());
  CHECK((loaded.kernel_width() == model.kernel_width()));
  CHECK(loaded.estimated_error() == model.estimated_error());
  CHECK((ev::to_json(loaded) == saved));
}

TEST_CASE("Loaded ARD and group models predict the same bits", "[io]") {
  ev::RelevanceOptions options;
  options.intercept = GENERATE(ev::Intercept::none, ev::Intercept::flat, ev::Intercept::centered);
  options.standardize = GENERATE(false, true);
  auto [x, t] = support::linear_problem(1, GENERATE(6, 40), 10);
  x.col(4) = x.col(3);
  const MatrixXd fresh = support::Random(2).normal(4, 10);
  const std::vector<ev::Group> groups{{"free", {9}, false}, {"größe", {3, 4, 0}}};
  for (const VectorXd& targets : {t, VectorXd(2 * x.col(0)), VectorXd(0 * t)}) {
    check_same_bits(ev::fit_ard(x, targets, options), fresh);
    check_same_bits(ev::fit_groups(x, targets, groups, options), fresh);
  }
}

TEST_CASE("A loaded relevance vector machine predicts the same bits", "[io]") {
  ev::RelevanceOptions options;
  options.bias = GENERATE(false, true);
  if (options.bias) options.intercept = ev::Intercept::none;
  const auto [x, t] = support::noisy_line();
  const auto own = [](const VectorXd& a, const VectorXd& b) { return std::exp(-(a - b).norm()); };
  for (const VectorXd& targets : {t, VectorXd(0 * t)}) {
    check_same_bits(ev::fit_rvm(ev::GaussianKernel{0.3}, x, targets, options), x);
    check_same_bits(ev::fit_rvm(ev::LinearSplineKernel{}, x, targets, options), x);
    check_same_bits(ev::fit_rvm(own, x, targets, options), x, own);
  }
  CHECK_THROWS_SAYING(reloaded(ev::fit_rvm(own, x, t)), ev::InvalidArgument, "or its kernel");
}

TEMPLATE_TEST_CASE("Relevance models are saved in other scalars", "[io]", float, long double) {
  const auto problem = support::linear_problem(3, 30, 3);
  const ev::Matrix<TestType> x = problem.x.cast<TestType>();
  const ev::Vector<TestType> t = problem.t.cast<TestType>();
  check_same_bits(ev::fit_ard(x, t), x);
}

TEST_CASE("A saved model keeps its constant columns, its span's sizes and its flat columns",
          "[io]") {
  support::Random random(4);
  const Eigen::MatrixXd z = (8 * random.normal(40, 3)).array().round();
  const Eigen::VectorXd t = z.rowwise().sum() + 1e-3 * random.normal(40);
  Eigen::MatrixXd x(40, 5);
  x << 3e8 * z.col(0), 1e-8 * z.col(1), 4e8 * z.col(0), z.col(2), Eigen::VectorXd::Zero(40);
  ev::RelevanceOptions options;
  options.standardize = GENERATE(false, true);
  const auto model = ev::fit_groups(x, t, {{"fixed", {3}, false}}, options);
  const auto loaded = reloaded(model);
  x(0, 4) = 1;
  CHECK(loaded.predict(x).variance() == model.predict(x).variance());
  CHECK(ev::draw_functions(loaded, x, 2, 1) == ev::draw_functions(model, x, 2, 1));
  CHECK(ev::warnings(loaded) == ev::warnings(model));
  CHECK(ev::compare({model, loaded}).log_bayes_factor(0, 1) == 0);

  const auto old = ev::load<ev::RelevanceModel<double>>(fixture("v1-groups.json"));
  CHECK_THROWS_SAYING(ev::compare({old, old}), ev::InvalidArgument, "Fit it again");
}

}  // namespace saved_relevance_test
