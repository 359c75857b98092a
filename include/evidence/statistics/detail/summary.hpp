#pragma once

#include <evidence/detail/algebra/double_word.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/statistics/detail/scatter.hpp>
#include <evidence/statistics/detail/typical_size.hpp>
#include <evidence/statistics/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace evidence::detail {

/// A 32-bit hash of one target. Its sum tells whether two fits explain the same targets.
inline std::uint32_t fingerprint_of(double target) {
  std::uint64_t bits = 0;
  target += 0.0;  // -0 becomes 0
  std::memcpy(&bits, &target, sizeof bits);
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 32U)) * golden;
  return static_cast<std::uint32_t>(((bits ^ (bits >> 29U)) * golden) >> 32U);
}

/// Column norms and means stay below this, which leaves room to add and subtract them.
template <class Real>
inline constexpr Real largest_value = std::numeric_limits<Real>::max() * epsilon<Real>;

/// Refuses a fit that would pass the memory limit. At its peak it holds about eight matrices of
/// min(rows, columns) x columns, where the targets count as columns.
template <class Real>
void require_fit_memory(double rows, double columns, std::uint64_t limit) {
  require_memory<Real>("the matrices of this fit", 8 * std::min(rows, columns) * columns, limit);
}

/// All that the model needs of the rows [Phi T]: their weighted mean, and their scatter about it.
template <class Real>
struct Summary {
  Index features = 0;
  StatisticsOptions options;
  std::int64_t rows = 0;   ///< those of positive weight
  Real count = 0;          ///< N: a row counts once, or as often as its count says
  Real weight = 0;         ///< the sum of the weights
  Real log_precision = 0;  ///< the sum of ln(precision)
  Vector<Real> fingerprints;
  /// The mean is mean + mean_low, unrounded, so data far from the origin loses no digits to it.
  Vector<Real> mean;
  Vector<Real> mean_low;
  Scatter<Real> scatter;
  /// Of a row's largest feature and target. Only streams keep these, as they cannot look again.
  TypicalSize<Real> feature_size, target_size;

  Summary() = default;
  Summary(Index feature_count, const StatisticsOptions& settings)
      : features(feature_count), options(settings) {
    require_at_least("the number of columns", features, 1);
    require_at_least("the number of targets", options.targets, 1);
    check_threads(options.threads);
    require_room(1);
    fingerprints = filled<Real>(options.targets, 0);
    mean = mean_low = filled<Real>(cols(), 0);
    scatter = {options.solver == Solver::fast ? Form::gram : Form::triangle, cols()};
  }

  Index cols() const { return features + options.targets; }

  void require_room(std::int64_t more_rows) const {
    const double width = static_cast<double>(features) + static_cast<double>(options.targets);
    require_fit_memory<Real>(static_cast<double>(rows + more_rows), width, options.memory_limit);
  }

  /// One finite row of weight 1.
  void add_row(const Real* values) {
    join(
        1, [&](Index j) { return values[j]; }, [](Index) { return Real{0}; });
    for (Index k = 0; k < options.targets; ++k) {
      fingerprints(k) += fingerprint_of(static_cast<double>(values[features + k]));
    }
    const auto magnitude = [&](Index j) { return std::abs(values[j]); };
    feature_size.add(max_over(features, magnitude), 1);
    target_size.add(max_over(options.targets, [&](Index k) { return magnitude(features + k); }), 1);
    rows += 1;
    count += 1;
    scatter.fold_if_full();
  }

  void add(const Summary& other) {
    if (other.rows == 0) return;
    join(other.weight, other.mean, other.mean_low);
    scatter.add(other.scatter);
    for (Index k = 0; k < options.targets; ++k) fingerprints(k) += other.fingerprints(k);
    feature_size.add(other.feature_size);
    target_size.add(other.target_size);
    rows += other.rows;
    count += other.count;
    log_precision += other.log_precision;
    scatter.fold_if_full();
  }

  void discount(Real factor) {
    count *= factor;
    weight *= factor;
    log_precision *= factor;
    fingerprints *= factor;
    scatter.multiply(factor);
    feature_size.multiply(factor);
    target_size.multiply(factor);
  }

  /// Whether a few rows are so outsized that their rounding would hide ordinary noise in the
  /// others.
  bool may_hide_noise(Real data_epsilon) const {
    const Real limit = std::max<Real>(200, static_cast<Real>(1e-8) / data_epsilon);
    return outsized_columns(features, cols(), target_size, limit) > 0;
  }

  /// Whether they would hide the difference between two columns.
  bool may_hide_rank(Real data_epsilon) const {
    return outsized_columns(0, features, feature_size, 1 / std::sqrt(data_epsilon)) > 1;
  }

  /// mean(j) + mean_low(j) += step, keeping what the sum rounds off.
  void move_mean(Index j, Real step) {
    const DoubleWord<Real> sum = exact_sum(mean(j), mean_low(j) + step);
    mean(j) = sum.high;
    mean_low(j) = sum.low;
  }

 private:
  Index outsized_columns(Index first, Index last, const TypicalSize<Real>& size, Real limit) const {
    const Vector<Real> norms = scatter.column_norms();
    Index found = 0;
    for (Index j = first; j < last; ++j)
      found += size.excess(std::hypot(norms(j), std::sqrt(weight) * mean(j))) > limit ? 1 : 0;
    return found;
  }

  /// Two groups of weights a and b, whose means differ by d, scatter by d d' a b / (a + b).
  template <class High, class Low>
  void join(Real other_weight, const High& high, const Low& low) {
    if (weight > 0) {
      const Real share = other_weight / (weight + other_weight);
      const Real root = std::sqrt(weight * share);
      const Index bridge = scatter.grow(1);
      for (Index j = 0; j < cols(); ++j) {
        const Real gap = (high(j) - mean(j)) + (low(j) - mean_low(j));
        scatter.pending(bridge, j) = root * gap;
        // Step from the heavier mean, which is the nearer one.
        if (share > Real{0.5}) {
          mean(j) = high(j);
          mean_low(j) = low(j);
        }
        move_mean(j, gap * (share > Real{0.5} ? -weight / (weight + other_weight) : share));
      }
    } else {
      for (Index j = 0; j < cols(); ++j) {
        mean(j) = high(j);
        mean_low(j) = low(j);
      }
    }
    weight += other_weight;
  }
};

}  // namespace evidence::detail
