#pragma once

// What a model's intervals and densities allow for beyond PRML 3.59: that alpha and beta were
// estimated. The mean stays where the best precisions put it, and the errors about it become
// Student's t.

#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/posterior/integral/hyperprior.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// With this many degrees of freedom to spare, N - gamma, integrating over the precisions gives
/// Student's t on them to within a per cent or two.
inline constexpr double ample_freedom = 50;

template <class Real>
struct Doubt {
  double freedom = HUGE_VAL;
  /// Its variances are the squared scales of the function's error and of the noise. It is empty
  /// where the fitted Gaussian serves.
  Gaussian<Real> errors = {};
  /// For pruned weights: sum_j (reach_j (phi_j - centre_j))^2 is at most 1 at every fitted row.
  /// Beyond that, the data never showed those weights to be 0, and each further 1 adds `step`.
  Vector<Real> reach = {};
  Real step = 0;
  /// The size of what pruned weights may add at most, since their columns' units set no limit.
  Real ceiling = HUGE_VAL;

  bool has_errors() const { return errors.size() > 0; }
  bool changes_scales() const { return has_errors() || reach.size() > 0; }
  Real noise(Real fitted) const { return has_errors() ? errors.noise_variance : fitted; }

  /// The squared scale of the function's error at a row, from its variances under the fitted
  /// Gaussian and under `errors`, the sum above, and how far the mean lies from the targets'.
  Real spread(Real fitted, Real error, Real reached, Real excursion) const {
    const Real strayed = excursion * excursion;
    const Real beyond =
        reached > 1 && step > 0 ? std::min((reached - 1) * step, 8 * ceiling + strayed) : 0;
    return std::min(error, 2 * fitted + ceiling + strayed / 4) + beyond;
  }
};

/// The geometric mean of the fitted rows' precisions.
template <class Real>
Real typical_precision(const Frame<Real>& frame) {
  if (frame.log_precision == 0) return 1;
  return std::exp(frame.log_precision /
                  (frame.freedom + (frame.intercept == Intercept::flat ? 1 : 0)));
}

/// PRML 3.74 on a lattice in ln(alpha / beta). At each node an error is Student's t, and this finds
/// the one scale that gives their mixture's 95% interval.
template <class Real>
class ErrorScales {
 public:
  /// Each precision is held or has a proper prior, and one of them is free.
  explicit ErrorScales(const Objective<Real>& objective) : objective_(objective) {
    const Surface<Real>& surface = objective.surface;
    const bool has_rank = surface.rank() > 0;
    const Real top = has_rank ? std::log(surface.eigenvalues()(0)) : 0;
    const Real bottom = has_rank ? std::log(surface.smallest_eigenvalue()) : 0;
    Real heights[most_nodes];
    // A coarse lattice over all that the data could favour, then a fine one over what they do.
    Real low =
        bottom + std::log(unexplained_variance(surface) / detectable_variance(surface)) - top - 16;
    Real high = top + 16;
    for (const Point<Real>& prior : {guess(low), guess(high)}) {
      low = std::min(low, prior.log_ratio - 16);
      high = std::max(high, prior.log_ratio + 16);
    }
    for (int pass = 0; pass < 3; ++pass) {
      const Real step = (high - low) / (most_nodes - 1);
      Real highest = -infinity<Real>;
      for (int j = 0; j < most_nodes; ++j) {
        const Point<Real>& at = points_[j] = objective.best_at(low + step * static_cast<Real>(j));
        heights[j] = surface.log_evidence(at) + objective.penalty(at);
        highest = std::max(highest, heights[j]);
      }
      Real total = 0;
      std::swap(low, high);
      for (int j = 0; j < most_nodes; ++j) {
        // Nodes under a ten-thousandth of the highest cannot move a 95% interval.
        total += weights_[j] = heights[j] > highest - 9 ? std::exp(heights[j] - highest) : 0;
        if (weights_[j] == 0) continue;
        low = std::min(low, points_[j].log_ratio - step);
        high = std::max(high, points_[j].log_ratio + step);
      }
      for (Real& weight : weights_) weight /= total;
      if (high - low > step * most_nodes * Real{0.7}) break;
    }
  }

  double freedom() const {
    if (objective_.fixed_alpha || objective_.fixed_beta) return HUGE_VAL;
    return static_cast<double>(objective_.surface.freedom() + 2 * (objective_.a + objective_.c));
  }

  /// Squared scales in internal units: of the noise, and of a weight that no row has seen.
  Real noise() const {
    return pooled([](const Point<Real>& at) { return 1 / at.beta; });
  }
  Real unseen() const {
    return pooled([](const Point<Real>& at) { return 1 / at.alpha; });
  }

  /// The same along eigenvector i, about the weight `fitted`. A shift of the centre moves an
  /// interval's end less than a deviation of its size does, so its square counts half.
  Real along(Index i, Real fitted) const {
    const Real s = objective_.surface.eigenvalues()(i);
    const Real pull = objective_.surface.components()(i) * std::sqrt(s);
    return pooled([&](const Point<Real>& at) {
      return 1 / (at.alpha + at.beta * s) + squared(pull / (s + at.ratio()) - fitted) / 2;
    });
  }

 private:
  static constexpr int most_nodes = 48;

  /// Where held values and strong priors would put the ratio, near this one.
  Point<Real> guess(Real log_ratio) const {
    const Objective<Real>& o = objective_;
    const Real beta =
        o.fixed_alpha ? 1 / unexplained_variance(o.surface) : o.best_at(log_ratio).beta;
    return Point<Real>::of(o.fixed_alpha.value_or(o.a / o.b), beta);
  }

  /// Near its 95% point, the tail of Student's t falls about as the cube. So with u = X / a node's
  /// squared scale, 1 / (1 + 19 u^(3/2)) lies beyond the interval of squared scale X. This solves
  /// for the X that leaves 1/20 in all. Unlike a mean, it ignores rare nodes of any width.
  Real pooled(Callback<Real(const Point<Real>&)> square_at) const {
    Real cubes[most_nodes];
    const Real unit =
        square_at(points_[std::max_element(weights_, weights_ + most_nodes) - weights_]);
    for (int j = 0; j < most_nodes; ++j) {
      const Real ratio = weights_[j] > 0 ? square_at(points_[j]) / unit : 1;
      cubes[j] = ratio * std::sqrt(ratio);
    }
    Real cube = 1;
    for (int step = 0; step < 100; ++step) {
      Real beyond = 0;
      for (int j = 0; j < most_nodes; ++j) beyond += 20 * weights_[j] / (1 + 19 * cube / cubes[j]);
      cube *= beyond;
      if (!(std::abs(beyond - 1) > Real{1e-10})) break;
    }
    return unit * squared(std::cbrt(cube));
  }

  const Objective<Real>& objective_;
  Point<Real> points_[most_nodes];
  Real weights_[most_nodes];
};

/// The rule for a model that has degrees of freedom to spare, or has no noise in spite of them.
/// Returns false if it needs `ErrorScales` instead.
template <class Real>
bool settle_by_freedom(Doubt<Real>& doubt, Real spare, Real noise_variance, bool holds_beta) {
  if (noise_variance == 0 && spare > Real{0.5}) return true;
  if (!holds_beta && noise_variance > 0) doubt.freedom = std::max(static_cast<double>(spare), 2.0);
  return spare >= ample_freedom;
}

/// For the Gaussian of one alpha, at this ratio alpha / beta.
template <class Real>
Doubt<Real> doubt_of(const SpectrumState<Real>& spectrum, const EvidenceOptions& search, Real ratio,
                     const Gaussian<Real>& fitted) {
  Doubt<Real> doubt;
  const Objective<Real> objective = with_weak_priors(Objective<Real>(spectrum, search));
  const Surface<Real>& surface = objective.surface;
  const Real centred = spectrum.frame().intercept == Intercept::centered ? 1 : 0;
  const Real spare = surface.freedom() - centred - surface.sums(ratio).gamma;
  if (settle_by_freedom(doubt, spare + (search.beta_prior ? 2 * objective.c : 0),
                        fitted.noise_variance, search.fixed_beta.has_value()) ||
      (search.fixed_alpha && search.fixed_beta) || surface.total() == 0) {
    return doubt;
  }
  const ErrorScales<Real> scales(objective);
  doubt.freedom = scales.freedom();
  Gaussian<Real>& errors = doubt.errors = fitted;
  for (Index i = 0; i < errors.axis_variance.size(); ++i) {
    const Real s = surface.eigenvalues()(i);
    errors.axis_variance(i) = scales.along(i, surface.components()(i) * std::sqrt(s) / (s + ratio));
  }
  errors.prior_variance = scales.unseen();
  errors.noise_variance = scales.noise() * errors.unit * errors.unit;
  errors.centre_variance = spectrum.frame().intercept_share() * errors.noise_variance;
  return doubt;
}

EVIDENCE_ENTRY_POINT(Doubt<double> doubt_of(const SpectrumState<double>&, const EvidenceOptions&,
                                            double, const Gaussian<double>&));

}  // namespace evidence::detail
