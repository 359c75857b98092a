#pragma once

#include <evidence/posterior/detail/held_out.hpp>
#include <evidence/posterior/detail/residual_checks.hpp>
#include <evidence/posterior/posterior.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// Each row as predicted from all the others, at the same alpha, beta and column scales. Of a
/// counted row one copy is left out. A row of weight 0 gets the plain prediction, and is no part of
/// the totals or the warnings.
template <class Scalar>
class LeaveOneOut {
  using Real = detail::Work<Scalar>;

 public:
  /// Each target less its prediction.
  const Vector<Scalar>& residuals() const& { return residuals_; }
  Vector<Scalar> residuals() const&& { return residuals_; }

  /// The variance of that prediction, noise included.
  const Vector<Scalar>& variances() const& { return variances_; }
  Vector<Scalar> variances() const&& { return variances_; }

  /// The share that each target has in its own fitted value, from 0 to 1.
  const Vector<Scalar>& leverages() const& { return leverages_; }
  Vector<Scalar> leverages() const&& { return leverages_; }

  /// ln p(t_i | the other rows), and their sum.
  const Vector<Scalar>& log_densities() const& { return log_densities_; }
  Vector<Scalar> log_densities() const&& { return log_densities_; }
  Scalar log_density() const { return static_cast<Scalar>(log_density_); }

  /// The root mean square of the residuals, under the row weights.
  Scalar rms_error() const { return static_cast<Scalar>(rms_error_); }

  /// The correlation of each standardized residual with the next.
  Scalar lag_correlation() const { return lag_correlation_; }

 private:
  friend struct detail::Access;

  LeaveOneOut(detail::Access /*key*/, const Posterior<Scalar>& posterior, const char* name,
              const AnyBasis<Scalar>* basis, const detail::View<Scalar>& x,
              const detail::View<Scalar>& t, const detail::RowWeights<Real>& weights)
      : log_densities_(t.rows) {
    const auto& distribution = detail::Access::state(posterior);
    const detail::HeldOut<Real> held(distribution, detail::Design<Scalar>(name, x, basis), t,
                                     weights);
    residuals_ = held.residuals.template cast<Scalar>();
    variances_ = held.variances.template cast<Scalar>();
    leverages_ = held.leverages.template cast<Scalar>();
    const bool counted = weights.kind == detail::RowWeights<Real>::Kind::counts;
    Vector<Real> weighted(t.rows);
    for (Index i = 0; i < t.rows; ++i) {
      const Real density = log_normal(held.residuals(i), held.variances(i));
      log_densities_(i) = static_cast<Scalar>(density);
      if (weights(i) > 0) log_density_ += counted ? weights(i) * density : density;
      weighted(i) = held.residuals(i) * std::sqrt(weights(i) / distribution.frame().weight);
    }
    // One impossible row outweighs any number of certain ones.
    if (std::isnan(log_density_)) log_density_ = -detail::infinity<Real>;
    rms_error_ = detail::safe_norm(weighted);
    look_for_patterns(distribution, held, x, t);
  }

  static Real log_normal(Real residual, Real variance) {
    if (variance == 0) return residual == 0 ? detail::infinity<Real> : -detail::infinity<Real>;
    const Real square = detail::squared(residual / std::sqrt(variance));
    return -(square + std::log(variance) + std::log(2 * detail::pi<Real>)) / 2;
  }

  void look_for_patterns(const detail::WeightDistribution<Real>& distribution,
                         const detail::HeldOut<Real>& held, const detail::View<Scalar>& x,
                         const detail::View<Scalar>& t) {
    std::vector<Index> rows;
    std::vector<double> standardized;
    double freedom = 0;
    for (Index i = 0; i < t.rows; ++i) {
      if (!held.is_fitted(i) || held.variances(i) == 0) continue;
      rows.push_back(i);
      standardized.push_back(static_cast<double>(held.residuals(i) / std::sqrt(held.variances(i))));
      freedom += static_cast<double>(1 - held.leverages(i));
    }
    if (rows.empty()) return;
    detail::ResidualChecks checks(std::move(standardized), freedom);

    // Sorting a table by its target orders the noise too: the correlation is then 1 - R^2.
    const auto by_target = [&](Index a, Index b) { return t(a, 0) < t(b, 0); };
    const bool sorted = std::is_sorted(rows.begin(), rows.end(), by_target) ||
                        std::is_sorted(rows.rbegin(), rows.rend(), by_target);
    const detail::Surface<Real> surface(distribution.spectrum);
    const Real misfit = surface.sums(distribution.point.ratio()).misfit;
    checks.check_correlation(sorted && misfit > 0 ? static_cast<double>(misfit / surface.total())
                                                  : 0);

    const auto tests = static_cast<double>(x.cols + 2);
    for (Index j = 0; j < x.cols; ++j) {
      checks.check_spread(
          x.cols == 1 ? "the input" : detail::text_of("input ", j, " (counted from 0)"),
          [&](std::size_t i) { return static_cast<double>(x(rows[i], j)); }, tests);
    }
    checks.check_spread(
        "the fitted value",
        [&](std::size_t i) { return static_cast<double>(held.fitted(rows[i])); }, tests);
    if (!sorted) {
      checks.check_spread(
          "the row number", [](std::size_t i) { return static_cast<double>(i); }, tests);
    }
    lag_correlation_ = static_cast<Scalar>(checks.lag_correlation());
    warnings_ = checks.warnings();
  }

  const std::vector<std::string>& state() const { return warnings_; }

  Vector<Scalar> residuals_;
  Vector<Scalar> variances_;
  Vector<Scalar> leverages_;
  Vector<Scalar> log_densities_;
  Real log_density_ = 0;
  Real rms_error_ = 0;
  Scalar lag_correlation_ = 0;
  std::vector<std::string> warnings_;
};

/// Where the residuals contradict the model: correlated or uneven noise. Empty for a clean fit.
template <class Scalar>
std::vector<std::string> warnings(const LeaveOneOut<Scalar>& checked) {
  return detail::Access::state(checked);
}

/// In closed form, at about the cost of predicting each row. Takes the rows that were fitted, then
/// their `Counts` or `Precisions` if they had any.
template <class Scalar, class Phi, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const Posterior<Scalar>& posterior,
                                  const Eigen::DenseBase<Phi>& phi,
                                  const Eigen::DenseBase<Targets>& t, const Weights&... weights) {
  using Argument = detail::Argument<Scalar>;
  return detail::Access::make<LeaveOneOut<Scalar>>(
      posterior, "phi", nullptr, Argument(phi).view(), Argument(t).as_column(),
      detail::RowWeights<detail::Work<Scalar>>(weights...));
}

}  // namespace evidence
