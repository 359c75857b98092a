#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/statistics/detail/frame.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace evidence::detail {

/// What an evidence is the density of: the targets in any order, their counts, and the intercept
/// mode. Precisions are part of the model, so they may differ.
struct Observations {
  Intercept intercept = Intercept::flat;
  double count = 0;

  double fingerprint = 0;

  template <class Real>
  static Observations of(const Frame<Real>& frame, const Target<Real>& target) {
    const Real count = frame.freedom + (frame.intercept == Intercept::flat ? 1 : 0);
    return {frame.intercept, static_cast<double>(count), static_cast<double>(target.fingerprint)};
  }

  /// How these differ from `other`, or nothing if only by the rounding of a sum.
  std::string difference_from(const Observations& other) const {
    const auto differ = [](double a, double b) { return std::abs(a - b) > 1e-10 * std::max(a, b); };
    if (intercept != other.intercept) {
      return text_of("the intercept modes differ (", to_string(intercept), " and ",
                     to_string(other.intercept), ")");
    }
    if (differ(count, other.count)) {
      return text_of("the numbers of rows differ (", count, " and ", other.count, ")");
    }

    if (differ(fingerprint, other.fingerprint)) return "the targets or their counts differ";
    return {};
  }
};

}  // namespace evidence::detail
