#pragma once

// The joint density of the targets and the logs of those precisions that are not held.

#include <evidence/posterior/detail/stirling.hpp>
#include <evidence/search/detail/global_search.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace evidence::detail {

/// ln p(t, ln alpha, ln beta), the numerator of PRML 3.76.
template <class Real>
Real log_joint(const Objective<Real>& objective, const Point<Real>& point) {
  Real sum = objective.surface.log_evidence(point);
  if (!objective.fixed_alpha) sum += log_gamma_density(objective.a, objective.b, point.alpha);
  if (!objective.fixed_beta) sum += log_gamma_density(objective.c, objective.d, point.beta);
  return sum;
}

/// Given r = alpha / beta, beta is Gamma with shape k = n / 2 + a + c and mean `best_at(ln
/// r).beta`. If a precision is held, r settles the other, and k is infinite.
template <class Real>
Real conditional_shape(const Objective<Real>& objective) {
  if (objective.fixed_alpha || objective.fixed_beta) return infinity<Real>;
  return objective.surface.freedom() / 2 + objective.a + objective.c;
}

/// Every mode, the highest first.
template <class Real>
std::vector<Point<Real>> modes_of(const Objective<Real>& objective) {
  if (objective.fixed_alpha && objective.fixed_beta) {
    return {Point<Real>::of(*objective.fixed_alpha, *objective.fixed_beta)};
  }
  const EvidenceOptions defaults;
  return search_globally(objective, defaults).peaks;
}

/// The largest |ln r| at which sums over the spectrum stay within range.
template <class Real>
Real log_ratio_limit() {
  return std::min<Real>(-std::log(std::numeric_limits<Real>::min()) - 64, 2000);
}

/// The Gaussian that osculates the joint density at a mode, in x = ln r and ln beta.
template <class Real>
struct Curvature {
  Real ratio_precision = infinity<Real>;  ///< of x, with ln beta integrated out
  Real beta_slope = 0;                    ///< how the mean of ln beta moves with x

  /// The log density is k ln beta + a x - beta R(x) - 1/2 sum ln(1 + s_i / r), with
  /// R = Q / 2 + b r + d. Each u_i = r / (s_i + r) has the slope u_i (1 - u_i).
  Curvature(const Objective<Real>& objective, const Point<Real>& mode) {
    if (objective.fixed_alpha && objective.fixed_beta) return;
    const Surface<Real>& surface = objective.surface;
    const Real ratio = mode.ratio();
    const Sums<Real> sums = surface.sums(ratio);
    const Real value = mode.beta * (sums.energy() / 2 + objective.d) + objective.b * mode.alpha;
    const Real slope = mode.beta * sums.prior / 2 + objective.b * mode.alpha;
    Real bend = objective.b * mode.alpha;
    for (Index i = 0; i < surface.eigenvalues().size(); ++i) {
      const Real unused = ratio / (surface.eigenvalues()(i) + ratio);
      const Real used = surface.eigenvalues()(i) / (surface.eigenvalues()(i) + ratio);
      const Real signal = mode.beta * squared(surface.components()(i));
      bend += used * unused * (1 + signal * (used - unused)) / 2;
    }
    if (!objective.fixed_beta) beta_slope = objective.fixed_alpha ? -1 : -slope / value;
    ratio_precision = std::max<Real>(bend + beta_slope * (2 * slope + beta_slope * value), 0);
  }
};

}  // namespace evidence::detail
