#pragma once

#include <evidence/posterior/detail/integral/log_joint.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace evidence::detail {

/// With alpha and beta integrated out first, the density of w has two Student-t factors:
///   p(w | t) ~ (b + w'w / 2)^-(a + M / 2) (d + |t - Phi w|^2 / 2)^-(c + n / 2).
/// Its gradient vanishes where w = m_N(r) for r = alpha(w) / beta(w), the ratio of the precisions'
/// means given w. So every mode is a fixed point of one rising function of r. In internal units.
template <class Real>
class WeightDensity {
 public:
  explicit WeightDensity(const Objective<Real>& objective)
      : objective_(objective),
        weights_(static_cast<Real>(objective.surface.spectrum().frame().dimension())),
        alpha_shape_(objective.fixed_alpha ? infinity<Real> : objective.a + weights_ / 2),
        beta_shape_(objective.fixed_beta ? infinity<Real>
                                         : objective.c + objective.surface.freedom() / 2) {}

  Point<Real> highest_mode() const {
    const Real limit = log_ratio_limit<Real>();
    std::optional<Point<Real>> best;
    Real x = std::max(implied(-limit).log_ratio - 1, -limit);
    const Real end = std::min(implied(limit).log_ratio + 1, limit);
    for (Real here = drift(x); x < end;) {
      // The drift's slope lies between -1 and 3, so a step of a third of it passes no root.
      const Real next = x + std::max(Real{1} / 64, std::abs(here) / 3);
      const Real there = drift(next);
      if (here > 0 && there <= 0) {
        const Point<Real> mode = bisect(x, next);
        if (!best || log_height(mode) > log_height(*best)) best = mode;
      }
      x = next;
      here = there;
    }
    if (!best) fail("the mode of the weights is beyond the range of the scalar type");
    return *best;
  }

  /// The Hessian at a mode is A - kappa alpha^2 w w', with kappa = 1 / (a + M/2) + 1 / (c + n/2).
  /// By Sherman and Morrison its inverse is S_N + u u', and u is this multiple of S_N w.
  Real stretch(const Point<Real>& mode) const {
    return mode.alpha * std::sqrt(kappa() / determinant_ratio(mode));
  }

  Real log_evidence(const Point<Real>& mode) const {
    Real sum = log_joint(objective_, mode) - std::log(determinant_ratio(mode)) / 2;
    for (const Real shape : {alpha_shape_, beta_shape_}) {
      if (std::isfinite(shape)) sum += log_gamma_width(shape);
    }
    return sum;
  }

 private:
  Real kappa() const { return 1 / alpha_shape_ + 1 / beta_shape_; }

  /// The means of alpha and beta given w = m_N(r).
  Point<Real> implied(Real log_ratio) const {
    const Surface<Real>& surface = objective_.surface;
    const Real ratio = std::exp(log_ratio);
    Real norm = 0;
    for (Index i = 0; i < surface.eigenvalues().size(); ++i) norm += squared(weight(i, ratio));
    const Real misfit = surface.sums(ratio).misfit;
    return Point<Real>::of(
        objective_.fixed_alpha.value_or(alpha_shape_ / (objective_.b + norm / 2)),
        objective_.fixed_beta.value_or(beta_shape_ / (objective_.d + misfit / 2)));
  }

  /// Along eigenvector i.
  Real weight(Index i, Real ratio) const {
    const Real s = objective_.surface.eigenvalues()(i);
    return objective_.surface.components()(i) * std::sqrt(s) / (s + ratio);
  }

  Real drift(Real log_ratio) const { return implied(log_ratio).log_ratio - log_ratio; }

  Point<Real> bisect(Real rising, Real falling) const {
    for (int step = 0; step < std::numeric_limits<Real>::digits; ++step) {
      const Real middle = (rising + falling) / 2;
      (drift(middle) > 0 ? rising : falling) = middle;
    }
    return implied(rising);
  }

  /// ln p(t, w) up to a constant: the joint density with the Gaussian's volume taken back out.
  Real log_height(const Point<Real>& mode) const {
    const Real log_determinant =
        weights_ * std::log(mode.alpha) + objective_.surface.log_determinant(mode.log_ratio);
    return log_joint(objective_, mode) + log_determinant / 2;
  }

  /// det(Hessian) / det(A) = 1 - kappa alpha^2 w' S_N w
  Real determinant_ratio(const Point<Real>& mode) const {
    const Vector<Real>& s = objective_.surface.eigenvalues();
    const Real ratio = mode.ratio();
    Real sum = 0;
    for (Index i = 0; i < s.size(); ++i) {
      sum += mode.alpha * squared(weight(i, ratio)) * ratio / (s(i) + ratio);
    }
    return std::max(1 - kappa() * sum, epsilon<Real>);
  }

  const Objective<Real>& objective_;
  Real weights_;  ///< M
  Real alpha_shape_;
  Real beta_shape_;
};

}  // namespace evidence::detail
