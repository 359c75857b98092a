#pragma once

// The noise as the residuals of left-out rows show it. Unlike fitted residuals, these cannot be
// made small by giving a row more weight, so the noise cannot collapse onto a few rows.

#include <evidence/additive/detail/fit/term_fit.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/additive/detail/survey/ties.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// Each entry is scaled to a row of precision 1, and squares are in units of a reference variance.
template <class Real>
class HeldOutNoise {
 public:
  Vector<Real> copies;            ///< how often each row counts in the noise's estimate
  Vector<Real> squares;           ///< of the left-out residuals
  Vector<Real> latent;            ///< the left-out function's variance
  Vector<Real> expected_squares;  ///< of the noise, under the fit to all rows

  /// The moments are from a fit in which each row had precision `weights` / `reference`. A row's
  /// copies are left out together and count once, unless the targets are discrete and so repeat by
  /// chance.
  HeldOutNoise(const Sample<Real>& sample, const Vector<Real>& means, const Vector<Real>& variances,
               const Vector<Real>& weights, Real reference, bool is_discrete)
      : copies(is_discrete ? sample.counts : filled<Real>(sample.rows(), 1)),
        squares(size()),
        latent(size()),
        expected_squares(size()) {
    for (Index i = 0; i < size(); ++i) {
      const Real removed = is_discrete ? std::min<Real>(sample.counts(i), 1) : sample.counts(i);
      const Real variance = variances(i) / reference;
      const Real rest = std::max(1 - removed * weights(i) * variance, std::sqrt(epsilon<Real>));
      const Real square = squared((sample.t(i) - means(i)) / std::sqrt(reference));
      squares(i) = sample.precisions(i) * square / (rest * rest);
      latent(i) = sample.precisions(i) * variance / rest;
      expected_squares(i) = sample.precisions(i) * (square + variance);
    }
  }

  Index size() const { return copies.size(); }

  /// A step of Fisher's scoring for the logarithm of row i's squared scale, and its weight. A row
  /// whose residual is mostly the function's doubt, as under high leverage, says little of the
  /// noise.
  std::pair<Real, Real> scoring_step(Index i, Real squared_scale, double freedom) const {
    const auto inverse = static_cast<Real>(1 / freedom);
    const Real total = squared_scale + latent(i);
    const Real standardized = squares(i) / total;
    const Real information = 1 / (1 + 3 * inverse);
    // A step is cut at seven deviations, lest one row throw the first fits far off.
    const Real step =
        std::min<Real>((1 + inverse) * standardized / (1 + inverse * standardized) - 1, 50);
    return {step / information, copies(i) * information * squared_scale / total / 2};
  }

  /// The common factor on these squared scales that the residuals favour.
  Real best_factor(const Vector<Real>& squared_scales, double freedom, Real factor) const {
    for (int step = 0; step < 20; ++step) {
      Real sum = 0;
      Real weight = 0;
      for (Index i = 0; i < size(); ++i) {
        const auto [move, share] = scoring_step(i, factor * squared_scales(i), freedom);
        sum += share * move;
        weight += share;
      }
      // Under a t, a step can be as low as -2.4 and under a normal -1, however far the scale must
      // fall.
      const Real mean = sum / weight;
      factor *= mean > 0 ? 1 + mean : std::exp(mean);
      if (std::abs(mean) < Real{0.005}) break;
    }
    return factor;
  }

  /// The degrees of freedom, and the factor that goes with them, by golden sections of 1 / nu.
  std::pair<double, Real> best_student(const Vector<Real>& squared_scales) const {
    // Below 2 the variance is infinite, and by 100 Student's t is as good as normal.
    double low = 1 / 100.0;
    double high = 1 / 2.1;
    constexpr double golden = 0.618033988749895;
    Real factor = 1;
    const auto height = [&](double inverse) {
      factor = best_factor(squared_scales, 1 / inverse, factor);
      return log_density(squared_scales, 1 / inverse, factor);
    };
    double inner = low + golden * (high - low);
    Real top = height(inner);
    for (int step = 0; step < 7; ++step) {
      double trial = low + high - inner;
      if (const Real value = height(trial); value > top) {
        top = value;
        std::swap(inner, trial);
      }
      (trial < inner ? low : high) = trial;
    }
    return {1 / inner, best_factor(squared_scales, 1 / inner, factor)};
  }

  /// The log density of the left-out rows, but for a constant. Each is a `RowDistribution`, whose
  /// normalisation is here found once for all.
  Real log_density(const Vector<Real>& squared_scales, double freedom, Real factor = 1) const {
    const auto nu = static_cast<Real>(freedom);
    const bool is_normal = std::isinf(freedom);
    const Real constant =
        is_normal ? -std::log(2 * pi<Real>) / 2
                  : log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - std::log(nu * pi<Real>) / 2;
    return sum_over(size(), [&](Index i) {
      const Real total = factor * squared_scales(i) + latent(i);
      const Real misfit =
          is_normal ? squares(i) / total : (nu + 1) * std::log(1 + squares(i) / (nu * total));
      return copies(i) * (constant - (std::log(total) + misfit) / 2);
    });
  }
};

}  // namespace evidence::detail
