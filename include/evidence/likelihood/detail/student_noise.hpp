#pragma once

// How learnt noise weighs the rows in the fit of the mean.

#include <evidence/likelihood/detail/row_likelihood.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// Student's t is a normal whose precision has a Gamma distribution. A row's weight is the mean of
/// that precision given its residual, so every step goes uphill. A row's size is its noise's
/// squared scale at precision 1.
template <class Real>
struct StudentNoise final : RowLikelihood<Real> {
  Real reference = 1;  ///< the variance of a row of weight 1
  double freedom = HUGE_VAL;
  /// The mean less the centre of the bulk of the noise, which is where weights are largest.
  Real shift = 0;
  /// A row's weight treats its squared scale as within these. Without a ceiling the mean neglects
  /// the noisy rows, whose residuals then grow, so that they look noisier still.
  Real floor = 0;
  Real ceiling = HUGE_VAL;

  void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const override {
    const auto inverse = static_cast<Real>(1 / freedom);
    for (Index i = 0; i < rows.rows(); ++i) {
      const Real error = rows.t(i, 0) + shift - eta[i];
      const Real square = rows.precision(i) * error * error / rows.size(i);
      const Real held = std::clamp(rows.size(i), floor, ceiling);
      const Real misfit = inverse > 0 ? (1 + 1 / inverse) * std::log1p(inverse * square) : square;
      const Real weight =
          rows.precision(i) * (reference / held) * (1 + inverse) / (1 + inverse * square);
      scores[i] = {-misfit * (rows.size(i) / held) / 2, weight * error, weight};
    }
  }

  Real dispersion() const override { return reference; }
};

}  // namespace evidence::detail
