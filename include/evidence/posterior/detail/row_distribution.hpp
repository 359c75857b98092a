#pragma once

// The distribution of one new target about its mean.

#include <evidence/detail/errors.hpp>
#include <evidence/posterior/detail/student.hpp>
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

/// A normal of variance latent + squared scale or, with finitely many degrees of freedom, Student's
/// t of that squared scale. The function's error is a weighted sum of the fitted rows' noise, so it
/// shares the noise's heavy tails, most of all where it is large because those rows are few.
template <class Real>
class RowDistribution {
 public:
  RowDistribution(Real latent_variance, Real squared_scale, double freedom)
      : scale_(std::hypot(std::sqrt(latent_variance), std::sqrt(squared_scale))),
        freedom_(static_cast<Real>(freedom)) {}

  Real log_density(Real x) const {
    if (is_normal()) return normal_log_density(x, scale_);
    return standard().log_density(x / scale_) - std::log(scale_);
  }

  Tail<Real> tail(Real x) const {
    if (is_normal()) return normal_tail(x, scale_);
    const Tail<Real> unit = standard().tail(x / scale_);
    return {unit.mass, unit.density / scale_, unit.slope / scale_ / scale_};
  }

  /// The x for which +-x holds probability `level`, given the z that does so for a normal.
  Real half_width(double level, Real z) const {
    return scale_ * (is_normal() ? z : standard().upper_quantile((1 - Real{level}) / 2));
  }

 private:
  bool is_normal() const { return std::isinf(freedom_) || scale_ == 0 || std::isinf(scale_); }
  StudentT<Real> standard() const { return StudentT<Real>(freedom_, false); }

  Real scale_;
  Real freedom_;
};

}  // namespace evidence::detail
