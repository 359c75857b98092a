// Every kind of term against the N x N Gaussian formulas.

#include "additive/dense_model.hpp"

#include <evidence/basis/bases.hpp>

#include <cmath>
#include <functional>
#include <vector>

namespace additive_dense_test {

using namespace additive_support;

enum class Weights { none, counts, precisions };

/// The kernels of each term. A fixed term has none.
using Priors = std::function<std::vector<Kernels>(const Points&)>;

void check_against_dense(const Terms& terms, const Priors& priors_at, Weights weights) {
  constexpr double tolerance = 1e-7;
  // Repeated rows leave no noise unless the distinct ones outnumber the columns.
  const Problem table =
      mixed_table(1 + static_cast<int>(weights), weights == Weights::counts ? 48 : 40);
  const VectorXd given = tabulate(table.t.size(), [&](Index i) {
    return weights == Weights::counts ? (i % 11 == 0 ? 3.0 : 1.0)
                                      : std::exp(std::sin(static_cast<double>(i)));
  });
  const Model model = weights == Weights::none ? ev::fit_additive(terms, table.x, table.t)
                      : weights == Weights::counts
                          ? ev::fit_additive(terms, table.x, table.t, ev::Counts(given))
                          : ev::fit_additive(terms, table.x, table.t, ev::Precisions(given));
  INFO(model);
  REQUIRE(model.termination() == ev::Termination::converged);
  const Problem rows = weights == Weights::counts ? repeated(table, given) : table;
  const MatrixXd x = new_rows();
  const Points points(rows.x, x);
  const std::vector<Kernels> kernels = priors_at(points);
  const std::vector<ev::FittedTerm<double>> fitted = model.terms();

  const Index size = points.x().rows();
  MatrixXd flat = MatrixXd::Ones(size, 1);
  MatrixXd prior = MatrixXd::Zero(size, size);
  std::vector<MatrixXd> shares(fitted.size(), prior);
  for (std::size_t k = 0; k < fitted.size(); ++k) {
    if (kernels[k].empty()) {
      flat = tabulate(size, 2, [&](Index i, Index j) {
        return j == 0 ? 1 : points.x()(i, terms[k].inputs()[0]);
      });
      continue;
    }
    REQUIRE(kernels[k].size() == fitted[k].parts.size());
    for (std::size_t p = 0; p < kernels[k].size(); ++p)
      shares[k] += kernels[k][p] / fitted[k].parts[p].alpha;
    prior += shares[k];
  }
  const VectorXd noise = tabulate(rows.t.size(), [&](Index i) {
    return 1 / model.beta() / (weights == Weights::precisions ? given(i) : 1);
  });
  // Beyond the data a weak curve counts as one that the rows cannot rule out, and held inputs add
  // doubt in proportion to their effect.
  const VectorXd precisions = noise.cwiseInverse();
  const double resolution = 1 / precisions.sum();
  for (std::size_t k = 0; k < fitted.size(); ++k) {
    const std::vector<ev::TermKind> kinds = terms[k].kinds();
    const std::vector<Index> inputs = terms[k].inputs();
    MatrixXd doubt = MatrixXd::Zero(size, size);
    if (kinds == std::vector{ev::TermKind::smooth} || kinds == std::vector{ev::TermKind::walk}) {
      const double square = kernels[k].back().diagonal().head(noise.size()).mean();
      doubt = std::max(16 * resolution / square - 1 / fitted[k].parts.back().alpha, 0.0) *
              points.past_ends(inputs[0], kinds[0] == ev::TermKind::smooth);
    } else if (kinds == std::vector{ev::TermKind::smooth, ev::TermKind::smooth}) {
      const VectorXd effect = model.effect(static_cast<Index>(k), rows.x).mean();
      doubt = (effect.cwiseAbs2().dot(precisions) + 1) * resolution / 2 *
              (points.held(inputs[0]) + points.held(inputs[1]));
    }
    shares[k] += doubt;
    prior += doubt;
  }
  const DenseModel dense(prior, flat, noise, rows.t);
  CHECK_THAT(model.log_evidence(), WithinAbs(dense.log_evidence(), tolerance));
  const auto [mean, covariance] = dense.predict();
  CHECK(relative_error(model.predict(x).mean(), mean) < tolerance);
  CHECK(relative_error(model.predict_mean(x), mean) < tolerance);
  CHECK(relative_error(ev::latent_covariance(model, x), covariance) < tolerance);
  // A new row has the geometric mean of the fitted rows' noise.
  const MatrixXd noisy = covariance + identity(x.rows()) * std::exp(noise.array().log().mean());
  CHECK(relative_error(ev::predictive_covariance(model, x), noisy) < tolerance);
  for (Index i = 0; i < x.rows(); ++i) {
    CHECK_THAT(model.predict(x).variance()(i), WithinRel(noisy(i, i), tolerance));
    CHECK_THAT(model.predict_one(VectorXd(x.row(i))).variance(), WithinRel(noisy(i, i), tolerance));
  }

  const auto evidence_at = [&](const MatrixXd& other_prior, double noise_factor) {
    return DenseModel(other_prior, flat, noise * noise_factor, rows.t).log_evidence();
  };
  for (const double factor : {0.999, 1.001})
    CHECK(evidence_at(prior, factor) < dense.log_evidence());
  for (std::size_t k = 0; k < fitted.size(); ++k) {
    if (kernels[k].empty()) continue;
    INFO(fitted[k].label);
    CHECK_THAT(fitted[k].gamma, WithinAbs(dense.gamma(shares[k]), tolerance));
    const auto [effect, band] = dense.effect(shares[k]);
    CHECK(relative_error(model.effect(static_cast<Index>(k), x).mean(), effect) < tolerance);
    CHECK(relative_error(model.effect(static_cast<Index>(k), x).variance(), band.diagonal()) <
          tolerance);
    if (weights != Weights::none) continue;
    for (std::size_t p = 0; p < kernels[k].size(); ++p) {
      const double variance = 1 / fitted[k].parts[p].alpha;
      const double step = 1e-3 * (variance > 0 ? variance : 1 / model.beta());
      CHECK(evidence_at(prior + kernels[k][p] * step, 1) < dense.log_evidence());
      if (variance > 0) CHECK(evidence_at(prior - kernels[k][p] * step, 1) < dense.log_evidence());
    }
  }
}

void check_against_dense(const Terms& terms, const Priors& priors_at) {
  for (const Weights weights : {Weights::none, Weights::counts, Weights::precisions}) {
    INFO("weights " << static_cast<int>(weights));
    check_against_dense(terms, priors_at, weights);
  }
}

TEST_CASE("Fixed, linear and factor terms equal the dense formulas", "[additive]") {
  check_against_dense(terms_of("fixed(x1) + linear(x4, x5) + factor(x2) + linear(x1):factor(x3) + "
                               "factor(x2):factor(x3)"),
                      [](const Points& at) -> std::vector<Kernels> {
                        return {{},
                                {at.linear(4)[0] + at.linear(5)[0]},
                                at.factor(2),
                                times(at.linear(1), at.factor(3)),
                                times(at.factor(2), at.factor(3))};
                      });
}

TEST_CASE("Smooths and walks equal the dense formulas", "[additive]") {
  check_against_dense({ev::smooth(0, 12), ev::walk(1, 12), ev::walk(5), ev::factor(2)},
                      [](const Points& at) -> std::vector<Kernels> {
                        return {at.smooth(at.standardized(0), 12), at.walk(at.standardized(1), 12),
                                at.walk(at.standardized(5), 1000), at.factor(2)};
                      });
}

TEST_CASE("Periodic terms and surfaces equal the dense formulas", "[additive]") {
  check_against_dense({ev::periodic(0, 3.1, 8), ev::surface({3, 2}, 100, {0.8, 0.5}), ev::fixed(1)},
                      [](const Points& at) -> std::vector<Kernels> {
                        return {at.periodic(0, 3.1, 4), at.surface(3, 2, 0.8, 0.5), {}};
                      });
}

TEST_CASE("Curves for each level equal the dense formulas", "[additive]") {
  check_against_dense(
      {ev::smooth(0, 7) * ev::factor(2), ev::factor(3) * ev::walk(1, 6), ev::factor(2)},
      [](const Points& at) -> std::vector<Kernels> {
        return {times(at.smooth(at.standardized(0), 7), at.factor(2)),
                times(at.walk(at.standardized(1), 6), at.factor(3)), at.factor(2)};
      });
}

TEST_CASE("Products of curves equal the dense formulas", "[additive]") {
  check_against_dense({ev::smooth(4, 5) * ev::smooth(5, 4), ev::smooth(0, 6) * ev::linear(2),
                       ev::periodic(0, 3.1, 4) * ev::walk(2), ev::fixed(1), ev::linear(3)},
                      [](const Points& at) -> std::vector<Kernels> {
                        return {times(at.smooth(at.ranks(4), 5), at.smooth(at.ranks(5), 4)),
                                times(at.smooth(at.standardized(0), 6), at.linear(2)),
                                times(at.periodic(0, 3.1, 2), at.walk(at.standardized(2), 20)),
                                {},
                                at.linear(3)};
                      });
}

/// Takes differences of this order, so that D'D is a P-spline's penalty.
MatrixXd differences(Index size, int order) {
  const MatrixXd first = tabulate(size - 1, size, [](Index i, Index j) {
    return j == i + 1 ? 1.0 : j == i ? -1.0 : 0.0;
  });
  return order == 1 ? first : product(differences(size - 1, order - 1), first);
}

TEST_CASE("A user's basis, with or without a penalty, equals the dense formulas", "[additive]") {
  const ev::BSplineBasis<double> splines(8, {0, 3});
  const ev::GaussianBasis<double> bumps(5, {0, 3});
  const MatrixXd d = differences(8, 2);
  check_against_dense(
      {ev::basis_term("bumps", bumps, {0}),
       ev::basis_term("splines", splines, {1}, outer(transposed(d))),
       ev::basis_term("bumps", bumps, {0}) * ev::factor(2)},
      [&](const Points& at) -> std::vector<Kernels> {
        const MatrixXd b = splines.evaluate(MatrixXd(at.x().col(1)));
        const MatrixXd pseudo_inverse = product(transposed(d), inverse(outer(d)));
        const Kernels plain{at.centred(outer(bumps.evaluate(MatrixXd(at.x().col(0)))))};
        return {plain,
                {outer(product(b, pseudo_inverse)),
                 sandwich(b, identity(8) - product(pseudo_inverse, d))},
                times(plain, at.factor(2))};
      });
}

TEST_CASE("A constant that a penalty leaves free fits no rounding", "[additive]") {
  const ev::BSplineBasis<double> splines(12, {0, 1});
  const MatrixXd penalty = outer(transposed(differences(12, 1)));
  for (int seed = 0; seed < 12; ++seed) {
    const Problem table = curve_table(seed, 50, 0.3, [](double x) { return std::sin(6 * x); });
    const Model model =
        ev::fit_additive({ev::basis_term("splines", splines, {0}, penalty)}, table.x, table.t);
    CHECK(model.terms()[0].parts.at(1).gamma == 0);
  }
}

}  // namespace additive_dense_test
