// Leave-one-out, covariances and comparison for models with many alphas.

#include "support/catch.hpp"
#include "support/models.hpp"

#include <evidence/evidence.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <vector>

namespace relevance_inspect_test {

namespace ev = evidence;
using namespace support;

/// The posterior over the active weights and a flat intercept, by the textbook's formulas.
struct Dense {
  MatrixXd phi;
  MatrixXd covariance;
  VectorXd mean;

  Dense(const ev::RelevanceModel<double>& model, const Problem& p, const VectorXd& weights) {
    const std::vector<Index> active = model.active();
    const auto size = static_cast<Index>(active.size());
    const MatrixXd all = model.basis().evaluate(p.x);
    phi.setOnes(p.x.rows(), size + 1);
    MatrixXd precision = MatrixXd::Zero(size + 1, size + 1);
    Index k = 0;
    for (const Index j : active) {
      phi.col(k) = all.col(j);
      precision(k, k) = model.alphas()(j);
      ++k;
    }
    const MatrixXd weighted = model.beta() * weights.asDiagonal() * phi;
    precision += phi.transpose() * weighted;
    covariance = precision.llt().solve(MatrixXd::Identity(size + 1, size + 1));
    mean = covariance * (weighted.transpose() * p.t);
  }
};

TEST_CASE("leave-one-out and covariances of a relevance model are those of dense refits") {
  const int kind = GENERATE(0, 1, 2);
  const bool counted = GENERATE(false, true);
  CAPTURE(kind, counted);
  Problem p = linear_problem(kind, 16, 4);
  p.x.col(3) = p.x.col(2) - p.x.col(0);
  const VectorXd weights = (VectorXd::LinSpaced(16, 0, 3).array() + 0.4).floor();
  const auto with_weights = [&](const auto& use) {
    return counted ? use(ev::Counts(weights)) : use(ev::Precisions(weights));
  };
  const auto model = with_weights([&](const auto& given) {
    if (kind == 0) return ev::fit_ard(p.x, p.t, given);
    if (kind == 1) return ev::fit_groups(p.x, p.t, {{"fixed", {0}, false}}, given);
    return ev::fit_rvm(ev::GaussianKernel{8}, p.x, p.t, given);
  });
  const auto checked =
      with_weights([&](const auto& given) { return ev::leave_one_out(model, p.x, p.t, given); });
  for (Index i = 0; i < 16; ++i) {
    VectorXd others = weights;
    others(i) = counted ? std::max(0.0, weights(i) - 1) : 0;
    const Dense refit(model, p, others);
    const VectorXd row = refit.phi.row(i);
    const double noise = 1 / model.beta() / (counted || weights(i) == 0 ? 1 : weights(i));
    CHECK_THAT(checked.residuals()(i), WithinAbs(p.t(i) - row.dot(refit.mean), 1e-6));
    CHECK_THAT(checked.variances()(i), WithinRel(row.dot(refit.covariance * row) + noise, 1e-6));
  }
  const Dense whole(model, p, weights);
  CHECK(relative_error(ev::latent_covariance(model, p.x),
                       whole.phi * whole.covariance * whole.phi.transpose()) < 1e-6);
  const auto draws = ev::draw_weights(model, 3, 5);
  CHECK(relative_error(ev::draw_functions(model, p.x, 3, 5),
                       (model.basis().evaluate(p.x) * draws.weights()).rowwise() +
                           draws.intercepts().transpose()) < 1e-9);
}

TEST_CASE("leave-one-out of a relevance model follows the intercept, and refuses other rows") {
  const Problem p = linear_problem(1, 20, 3);
  ev::RelevanceOptions options;
  options.intercept = GENERATE(ev::Intercept::none, ev::Intercept::centered);
  const auto model = ev::fit_groups(p.x, p.t, {}, options);
  const auto expected = ev::leave_one_out(ev::fit(p.x, p.t, with(options.intercept)), p.x, p.t);
  const auto checked = ev::leave_one_out(model, p.x, p.t);
  CHECK(relative_error(checked.residuals(), expected.residuals()) < 1e-7);
  CHECK(relative_error(checked.variances(), expected.variances()) < 1e-7);
  CHECK_THROWS_SAYING(ev::leave_one_out(model, p.x, VectorXd(2 * p.t)), ev::InvalidArgument,
                      "the targets");
  CHECK_THROWS_SAYING(ev::leave_one_out(model, MatrixXd(2 * p.x), p.t), ev::InvalidArgument,
                      "other leverages");
}

TEST_CASE("models with the same unpenalised columns can be compared and tuned") {
  Problem p = linear_problem(2, 40, 4);
  p.x.rowwise() -= p.x.colwise().mean().eval();
  p.x.colwise().normalize();
  const auto both = ev::fit_groups(p.x, p.t, {{"fixed", {0, 1}, false}});
  const MatrixXd fewer = p.x.leftCols(3).rowwise().reverse();
  const auto one = ev::fit_groups(fewer, p.t, {{"fixed", {1, 2}, false}});
  CHECK(ev::compare({both, one}).log_bayes_factor(0, 1) ==
        static_cast<double>(static_cast<long double>(both.log_evidence()) - one.log_evidence()));
  const auto refuses = [&](const MatrixXd& x, const std::vector<Index>& fixed) {
    CHECK_THROWS_SAYING(ev::compare({both, ev::fit_groups(x, p.t, {{"fixed", fixed, false}})}),
                        ev::InvalidArgument, "unpenalised columns differ");
  };
  refuses(p.x, {0});
  refuses(p.x, {0, 2});
  refuses(2 * p.x, {0, 1});

  const VectorXd x = VectorXd::LinSpaced(40, 0, 3);
  const VectorXd t =
      5 * x.array() + (2 * std::acos(-1.0) * x).array().sin() + 0.1 * Random(1).normal(40).array();
  const auto tuned = ev::tune(
      [&](double period) {
        const auto basis =
            ev::concatenate(ev::LinearBasis<double>(1), ev::FourierBasis<double>(1, period));
        return ev::fit_groups(basis, x, t, {{"trend", {0}, false}});
      },
      ev::Range{0.7, 1.5});
  CHECK_THAT(tuned.parameter(), WithinAbs(1, 0.02));
}

}  // namespace relevance_inspect_test
