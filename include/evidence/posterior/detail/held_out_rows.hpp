#pragma once

// Each fitted row as predicted from the others, for any Gaussian.

#include <evidence/posterior/detail/predict.hpp>
#include <evidence/statistics/detail/observations.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace evidence::detail {

/// An entry for each row, in the caller's units.
template <class Real>
struct HeldOutRows {
  Vector<Real> fitted;     ///< the mean from all rows, less any constant
  Vector<Real> residuals;  ///< the target less its prediction from the other rows
  Vector<Real> variances;  ///< of that prediction, noise included
  Vector<Real> leverages;
  /// For noise that is not normal: each residual's log density, and the standard normal value that
  /// has its tail. If they are empty, they follow from the variances.
  Vector<Real> log_densities = {};
  Vector<Real> scores = {};
  bool is_whole = false;  ///< the checks of residuals do not apply to classes and counts

  void resize(Index rows) {
    for (Vector<Real>* column : {&fitted, &residuals, &variances, &leverages}) column->resize(rows);
  }

  /// Sets a row's leverage h and residual, for a row that had this precision in the fit, and this
  /// error and function's variance v. Returns that variance without the row, v / (1 - h).
  Real leave_out(Index row, Real error, Real variance, Real precision) {
    // Below this, 1 - h has under three digits: the other rows say next to nothing of this one.
    constexpr Real least_rest = 4096 * epsilon<Real>;
    leverages(row) = precision > 0 ? std::min<Real>(precision * variance, 1) : 0;
    const Real rest = 1 - leverages(row);
    residuals(row) = rest > least_rest ? error / rest : 0;
    return rest > least_rest ? variance / rest : infinity<Real>;
  }

  /// Sets all but a row's leverage, from its target and the function as the other rows give it.
  void describe(Index row, const Predictive<Real>& predictive, const LatentRow<Real>& left_out,
                Real t) {
    if (scores.size() == 0) log_densities = scores = filled<Real>(fitted.size(), 0);
    const TargetMoments<Real> target = predictive.moments(left_out);
    fitted(row) = left_out.mean;
    residuals(row) = t - target.mean;
    variances(row) = target.variance;
    log_densities(row) = predictive.log_density(left_out, t);
    is_whole = predictive.is_whole();
    if (is_whole) return;
    const auto excess = static_cast<double>(2 * predictive.cdf(left_out, t) - 1);
    const long double size = normal_half_width(std::clamp(std::abs(excess), 1e-9, 1 - 1e-15));
    scores(row) = static_cast<Real>(excess < 0 ? -size : size);
  }
};

/// The weight that leaving a row out takes from it. Of a counted row, one copy is left out.
template <class Real>
Real removed_weight(const RowWeights<Real>& weights, Index row) {
  return std::min<Real>(weights.count(row), 1) * weights.precision(row);
}

/// The variance of a held-out row's noise, in units of 1 / beta.
template <class Real>
Real noise_share(const RowWeights<Real>& weights, Index row) {
  return 1 / weights.precision(row);
}

/// Refuses targets and row weights other than the fitted ones. `fitted_weight` is the sum of those
/// weights, or 0 if it is not known.
template <class Scalar, class Real>
void require_fitted_targets(const Design<Scalar>& design, const View<Scalar>& t,
                            const RowWeights<Real>& weights, const Observations& fitted,
                            Real fitted_weight) {
  require_targets(t, design.rows());
  if (weights.given()) require_size(weights.name(), weights.values.size(), t.rows, "rows");
  long double count = 0;
  long double weight = 0;
  long double fingerprint = 0;
  for (Index row = 0; row < t.rows; ++row) {
    const Real copies = weights.count(row);
    count += copies;
    weight += weights(row);
    fingerprint += copies * fingerprint_of(static_cast<double>(t(row, 0)));
  }
  std::string difference =
      Observations{fitted.intercept, static_cast<double>(count), static_cast<double>(fingerprint)}
          .difference_from(fitted);
  if (difference.empty() && fitted_weight > 0 && std::abs(weight / fitted_weight - 1) > 1e-10L)
    difference = "the row weights differ";
  if (!difference.empty()) {
    fail("leave_one_out needs the rows and row weights that were fitted, but ", difference);
  }
}

/// For a Gaussian with noise that was fitted to these rows. With v the function's variance at a
/// row, taking weight d from it gives leverage h = d v / noise, turns its residual e into
/// e / (1 - h), and v into v / (1 - h). `Intercept::centered` counts in h, but not in v.
/// `total` is the fitted rows' weight, if these are only some of them.
template <class Scalar, class Real>
HeldOutRows<Real> hold_out(const Gaussian<Real>& gaussian, const Design<Scalar>& design,
                           const View<Scalar>& t, const RowWeights<Real>& weights,
                           Intercept intercept, Real total = 0) {
  require_size(design.name(), design.cols(), gaussian.size(), "columns");
  const Real noise = gaussian.noise_variance;
  if (total == 0) total = sum_over(t.rows, [&](Index row) { return weights(row); });
  const Real ignored = intercept == Intercept::centered ? noise : 0;
  HeldOutRows<Real> held;
  held.resize(t.rows);
  Projection<Real> projection(gaussian);
  for_each_projected(gaussian, design, projection, 0, 1, [&](Index first, Index count) {
    projection.split();
    const Vector<Real> latent = projection.variances();
    for (Index i = 0; i < count; ++i) {
      const Index row = first + i;
      const Real removed = removed_weight(weights, row);
      const Real own = latent(i) + ignored / total;
      const Real error = gaussian.centred(gaussian.size(), t(row, 0)) - projection.products()(i);
      const Real without = held.leave_out(row, error, own, removed > 0 ? removed / noise : 0);
      held.fitted(row) = projection.products()(i);
      held.variances(row) =
          std::max<Real>(0, without - (ignored > 0 ? ignored / (total - removed) : 0)) +
          noise * noise_share(weights, row);
    }
  });
  return held;
}

}  // namespace evidence::detail
