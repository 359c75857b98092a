#pragma once

// The distribution of one new target about its mean.

#include <evidence/detail/errors.hpp>
#include <evidence/posterior/detail/stirling.hpp>
#include <evidence/posterior/detail/tail.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evidence::detail {

inline void check_level(double level) {
  if (!(level > 0 && level < 1)) fail("the level must be between 0 and 1, but is ", level);
}

/// Of N(0, deviation^2). A deviation of 0 is a point mass, and x = 0 counts as within it.
template <class Real>
Tail<Real> normal_tail(Real x, Real deviation) {
  if (deviation == 0) return {static_cast<Real>(x <= 0), 0, 0};
  const Real z = x / deviation;
  const Real density = std::exp(-z * z / 2) / (std::sqrt(2 * pi<Real>) * deviation);
  return {std::erfc(z / std::sqrt(Real{2})) / 2, density,
          density > 0 ? -density * z / deviation : 0};
}

template <class Real>
Real normal_log_density(Real x, Real deviation) {
  if (deviation == 0) return x == 0 ? infinity<Real> : -infinity<Real>;
  const Real z = x / deviation;
  return -(z * z + std::log(2 * pi<Real>)) / 2 - std::log(deviation);
}

/// The z for which a standard normal lies within +-z with probability `level`.
template <class Wide = long double>
Wide normal_half_width(double level) {
  check_level(level);
  // The first term of z's series in the level. Below 1e-5, two terms give every digit.
  const Wide least = level * std::sqrt(pi<Wide> / 2);
  if (level < 1e-5) return least * (1 + least * least / 6);
  const Wide mass = (1 - static_cast<Wide>(level)) / 2;
  const Wide most = std::sqrt(-2 * std::log(2 * mass));  // erfc(x) <= exp(-x^2)
  return solve_tail([](Wide z) { return normal_tail(z, Wide{1}); }, mass,
                    Bracket<Wide>{least, most, 0, 1}, (least + 3 * most) / 4);
}

EVIDENCE_ENTRY_POINT(long double normal_half_width<long double>(double));

/// N(0, latent) plus noise that is `scale` times Student's t with nu degrees of freedom, or times a
/// normal if nu is infinite. That t is a normal whose precision lambda is Gamma(k, k), k = nu / 2:
///   p(x) = integral of N(x; 0, latent + scale^2 / lambda) Gamma(lambda; k, k) d lambda.
/// The trapezoid rule in y = ln lambda converges geometrically. Its nodes do not depend on x, so
/// the result is itself a mixture of normals, whose density and tail agree. They are taken
/// downwards until they stop counting, which follows x however far out it is.
template <class Real>
class RowDistribution {
 public:
  RowDistribution(Real latent_variance, Real squared_scale, double freedom)
      : latent_(std::sqrt(latent_variance)),
        scale_(std::sqrt(squared_scale)),
        shape_(static_cast<Real>(freedom) / 2) {}

  Real log_density(Real x) const {
    if (is_normal()) return normal_log_density(x, deviation());
    Real top = std::numeric_limits<Real>::lowest();
    Real sum = 0;  // of the terms over exp(top)
    for_each_node([&](Real log_weight, Real deviation) {
      const Real peak = log_weight - std::log(deviation);
      const Real height = peak - (x / deviation) * (x / deviation) / 2;
      sum = height > top ? sum * std::exp(top - height) + 1 : sum + std::exp(height - top);
      top = std::max(top, height);
      return peak > top - negligible;
    });
    return top + std::log(sum / std::sqrt(2 * pi<Real>));
  }

  Tail<Real> tail(Real x) const {
    if (is_normal()) return normal_tail(x, deviation());
    Tail<Real> sum;
    for_each_node([&](Real log_weight, Real deviation) {
      const Real weight = std::exp(log_weight);
      sum.add(weight, normal_tail(std::abs(x), deviation));
      return weight > sum.mass * std::exp(-negligible);
    });
    return x < 0 ? Tail<Real>{1 - sum.mass, sum.density, -sum.slope} : sum;
  }

  /// The x for which +-x holds probability `level`, given the z that does so for a normal.
  Real half_width(double level, Real z) const {
    if (is_normal()) return z * deviation();
    const Bracket<Real> bracket{0, std::numeric_limits<Real>::max(), 0, deviation()};
    return solve_tail([&](Real x) { return tail(x); }, (1 - Real{level}) / 2, bracket,
                      z * deviation());
  }

 private:
  /// A term this many nats below the sum is 1e-13 of it.
  static constexpr Real negligible = 30;

  /// With more degrees of freedom than this, the nodes out to a far x would be too many.
  static constexpr Real normal_freedom = 1e8;

  bool is_normal() const {
    return 2 * shape_ > normal_freedom || scale_ == 0 || std::isinf(deviation());
  }
  Real deviation() const { return std::hypot(latent_, scale_); }

  /// Calls add(ln weight, deviation) until, past the weights' peak at y = 0, it returns false.
  template <class Add>
  void for_each_node(const Add& add) const {
    // The rule's error is |Gamma(k + 2 pi i / step)| / Gamma(k), which this keeps near 1e-12.
    const Real step = Real{0.7} / std::sqrt(shape_ + 4);
    const Real log_peak = std::log(step) - log_gamma_width(shape_);
    // A weight is the peak's times exp(-k (e^y - 1 - y)), and negligible above this y.
    const Real depth = negligible / shape_;
    const Real first = std::log1p(depth + std::sqrt(2 * depth));
    for (long node = 0;; ++node) {
      const Real y = first - static_cast<Real>(node) * step;
      const Real root = std::exp(-y / 2);
      const Real deviation = std::hypot(latent_, scale_ * root);
      if (!std::isfinite(deviation)) return;
      if (!add(log_peak + shape_ * (y - std::expm1(y)), deviation) && y < 0) return;
    }
  }

  Real latent_;  ///< a deviation
  Real scale_;
  Real shape_;  ///< k
};

}  // namespace evidence::detail
