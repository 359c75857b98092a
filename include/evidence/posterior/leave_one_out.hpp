#pragma once

// Leave-one-out in closed form, and the warnings that its residuals give.

#include <evidence/posterior/detail/held_out.hpp>
#include <evidence/posterior/detail/residual_report.hpp>
#include <evidence/posterior/posterior.hpp>

#include <cmath>
#include <string>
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

  LeaveOneOut(detail::Access /*key*/, const detail::HeldOutRows<Real>& held,
              const detail::View<Scalar>& x, const detail::View<Scalar>& t,
              const detail::RowWeights<Real>& weights)
      : residuals_(held.residuals.template cast<Scalar>()),
        variances_(held.variances.template cast<Scalar>()),
        leverages_(held.leverages.template cast<Scalar>()),
        log_densities_(t.rows) {
    const Real total = detail::sum_over(t.rows, [&](Index i) { return weights(i); });
    Vector<Real> weighted(t.rows);
    for (Index i = 0; i < t.rows; ++i) {
      const Real density =
          held.log_densities.size() > 0
              ? held.log_densities(i)
              : detail::normal_log_density(held.residuals(i), std::sqrt(held.variances(i)));
      log_densities_(i) = static_cast<Scalar>(density);
      if (weights(i) > 0) log_density_ += weights.count(i) * density;
      weighted(i) = held.residuals(i) * std::sqrt(weights(i) / total);
    }
    // One impossible row outweighs any number of certain ones.
    if (std::isnan(log_density_)) log_density_ = -detail::infinity<Real>;
    rms_error_ = detail::safe_norm(weighted);
    const detail::ResidualChecks checks = detail::check_residuals(held, x, t, weights);
    lag_correlation_ = static_cast<Scalar>(checks.lag_correlation());
    warnings_ = checks.warnings();
    detail::warn_if_worse_than_constant(held, t, weights, warnings_);
  }

  const std::vector<Warning>& state() const { return warnings_; }

  Vector<Scalar> residuals_;
  Vector<Scalar> variances_;
  Vector<Scalar> leverages_;
  Vector<Scalar> log_densities_;
  Real log_density_ = 0;
  Real rms_error_ = 0;
  Scalar lag_correlation_ = 0;
  std::vector<Warning> warnings_;
};

/// Where the residuals contradict the model: correlated or uneven noise, and wild rows. Empty for a
/// clean fit.
template <class Scalar>
std::vector<Warning> diagnose(const LeaveOneOut<Scalar>& checked) {
  return detail::Access::state(checked);
}

namespace detail {

template <class Scalar>
LeaveOneOut<Scalar> leave_one_out(const Posterior<Scalar>& posterior, const AnyBasis<Scalar>* basis,
                                  const InputView<Scalar>& x, const View<Scalar>& t,
                                  const RowWeights<Work<Scalar>>& weights) {
  const Design<Scalar> design(basis != nullptr ? "X" : "phi", x, basis);
  const SpectralHoldOut<Work<Scalar>> held(Access::state(posterior), design, t, weights);
  return Access::make<LeaveOneOut<Scalar>>(held.rows(), x.dense, t, weights);
}

/// For any of the fitted rows, such as the first of a long stream. Nothing checks that they were
/// fitted. `total_weight` is that of all fitted rows, and matters only to `Intercept::centered`.
template <class Scalar>
LeaveOneOut<Scalar> leave_some_out(const GaussianFunction<Scalar>& f, const View<Scalar>& x,
                                   const View<Scalar>& t, const RowWeights<Work<Scalar>>& weights,
                                   Intercept intercept, Work<Scalar> total_weight) {
  return Access::make<LeaveOneOut<Scalar>>(
      hold_out(*f.gaussian, f.design(x), t, weights, intercept, total_weight), x, t, weights);
}

EVIDENCE_ENTRY_POINT(LeaveOneOut<double> leave_one_out(
    const Posterior<double>&, const AnyBasis<double>*, const InputView<double>&,
    const View<double>&, const RowWeights<double>&));
EVIDENCE_ENTRY_POINT(LeaveOneOut<double> leave_some_out(const GaussianFunction<double>&,
                                                        const View<double>&, const View<double>&,
                                                        const RowWeights<double>&, Intercept,
                                                        double));

}  // namespace detail

/// In closed form, at about the cost of predicting each row. Takes the rows that were fitted, then
/// their `Counts` or `Precisions` if they had any.
template <class Scalar, class Phi, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const Posterior<Scalar>& posterior, const Phi& phi,
                                  const Targets& t, const Weights&... weights) {
  return detail::leave_one_out<Scalar>(posterior, nullptr,
                                       detail::InputArgument<Scalar>(phi).view(),
                                       detail::Argument<Scalar>(t).as_column(),
                                       detail::RowWeights<detail::Work<Scalar>>(weights...));
}

}  // namespace evidence
