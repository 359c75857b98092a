#pragma once

// The scale on which an amount is fitted.

#include <evidence/detail/types.hpp>
#include <evidence/likelihood/family.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// u = t, ln(t + offset) or the root of t.
template <class Real>
struct TargetScale {
  Transform transform = Transform::none;
  /// A small amount in the targets' own units if any of them is 0, and otherwise 0.
  Real offset = 0;
  bool is_bounded = false;  ///< whether t cannot be negative

  Real operator()(Real t) const {
    if (transform == Transform::none) return t;
    return transform == Transform::log ? std::log(t + offset) : std::sqrt(t);
  }

  /// All that would lie below 0 lies at it.
  Real inverse(Real u) const {
    const Real t = transform == Transform::log    ? std::exp(u) - offset
                   : transform == Transform::sqrt ? u * std::abs(u)
                                                  : u;
    return is_bounded ? std::max<Real>(t, 0) : t;
  }

  /// ln du/dt. The root's slope at 0 is taken as its mean from there to `offset`.
  Real log_slope(Real t) const {
    if (transform == Transform::none) return 0;
    if (transform == Transform::log) return -std::log(t + offset);
    return -std::log(t > 0 ? 4 * t : offset) / 2;
  }
};

}  // namespace evidence::detail
