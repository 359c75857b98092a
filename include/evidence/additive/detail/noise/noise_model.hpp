#pragma once

#include <evidence/additive/detail/model/term_model.hpp>

#include <algorithm>
#include <cmath>
#include <memory>

namespace evidence::detail {

/// A row's noise is its scale times a normal number, or times Student's t.
template <class Real>
struct NoiseModel {
  Real variance = 0;  ///< the squared scale of a typical row of precision 1
  double freedom = HUGE_VAL;
  /// For uneven noise, ln(squared scale / variance) is this function of the inputs and the mean,
  /// plus `offset`, and held from `lowest` to `highest`, as it was at the fitted rows.
  std::shared_ptr<const TermModel<Real>> spread = {};
  Real offset = 0;
  Real lowest = 0;
  Real highest = 0;
  /// In the fit of the mean, no row counts as noisier than this squared scale. Otherwise the mean
  /// neglects the noisy rows, whose residuals then grow, so that they look noisier still.
  Real ceiling = HUGE_VAL;
  /// The factor by which `variance`, and the mean's posterior covariance, were raised after the
  /// fit.
  Real inflation = 1;

  bool is_robust() const { return std::isfinite(freedom); }

  /// The noise's variance over its squared scale.
  Real variance_factor() const { return static_cast<Real>(1 / (1 - 2 / freedom)); }

  /// Null for normal noise.
  std::shared_ptr<const Predictive<Real>> predictive() const {
    return is_robust() ? share<StudentPredictive<Real>, Predictive<Real>>(freedom) : nullptr;
  }

  Noise kind() const {
    if (spread) return is_robust() ? Noise::both : Noise::uneven;
    return is_robust() ? Noise::robust : Noise::even;
  }

  static Matrix<Real> with_means(const View<Real>& x, const Vector<Real>& means) {
    return tabulate(x.rows, x.cols + 1,
                    [&](Index i, Index j) { return j < x.cols ? x(i, j) : means(i); });
  }

  Vector<Real> squared_scales(const View<Real>& x, const Vector<Real>& means) const {
    if (!spread) return filled(x.rows, variance);
    const Vector<Real> logs = spread->means(view_of(with_means(x, means)));
    return tabulate(x.rows, [&](Index i) {
      return variance * std::exp(std::clamp(logs(i) + offset, lowest, highest));
    });
  }

  /// A row's weight in the fit of the mean, as a multiple of 1 / its squared scale. Student's t is
  /// a normal whose precision u has a Gamma distribution, and this is the mean of u given that the
  /// noise's expected square is `square`.
  Real row_weight(Real squared_scale, Real square) const {
    // Heavier tails than this would let a flexible mean side with whichever rows happen to agree.
    const auto nu = static_cast<Real>(std::max(freedom, 8.0));
    const Real u = is_robust() ? (nu + 1) / (nu + square / squared_scale) : 1;
    return u * std::max<Real>(1, squared_scale / ceiling);
  }

  /// What a row adds to the Gaussian log evidence at weight u, to give the variational bound on the
  /// evidence under Student's t.
  Real bound_term(Real weight) const {
    if (!is_robust()) return 0;
    const auto k = static_cast<Real>(freedom / 2);
    const Real a = k + Real{0.5};
    return log_gamma(a) - log_gamma(k) - std::log(a) / 2 + k * std::log(k * weight / a) + a -
           k * weight;
  }
};

}  // namespace evidence::detail
