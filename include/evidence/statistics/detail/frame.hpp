#pragma once

#include <evidence/detail/errors.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/statistics/detail/summary.hpp>
#include <evidence/statistics/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The options of a spectrum, which may also standardize just some of the columns.
struct FrameOptions : SpectrumOptions {
  std::vector<bool> standardized_columns;  ///< a flag for each column, or empty for none

  FrameOptions(const SpectrumOptions& options = {}, std::vector<bool> columns = {})
      : SpectrumOptions(options), standardized_columns(std::move(columns)) {}
};

/// The internal coordinates, in which the prior is isotropic and the data is of size near 1:
///   internal phi_j = (phi_j - centre_j - centre_low_j) * scale_j.
template <class Real>
struct Frame {
  Intercept intercept = Intercept::flat;
  bool standardized = false;
  /// Flags, if only some are. They serve to set `scale`, and are not saved.
  std::vector<bool> standardized_columns;
  std::int64_t rows = 0;
  Real freedom = 0;  ///< n: N, less one for a flat intercept, as in PRML 3.97 against 3.96
  Real weight = 0;   ///< the sum of the row weights
  Real log_precision = 0;
  Vector<Real> centre;  ///< zero without an intercept
  Vector<Real> centre_low;
  Vector<Real> scale;      ///< zero for a column that is left out
  int exponent = 0;        ///< the power 2^-exponent in `scale` that alpha must not see
  Vector<Real> raw_norms;  ///< of the internal columns, before centring
  Real data_epsilon = 0;   ///< of the caller's scalar

  Index features() const { return scale.size(); }
  bool is_centred() const { return intercept != Intercept::none; }
  Index most_rank() const { return static_cast<Index>(rows) - (is_centred() ? 1 : 0); }

  /// How many weights the prior covers.
  Index dimension() const {
    return std::count_if(scale.data(), scale.data() + scale.size(), [](Real s) { return s > 0; });
  }

  /// A residual below this share of the data's size is rounding: the data's own, and a sum's.
  Real rounding() const {
    return std::max(4 * data_epsilon, std::sqrt(static_cast<Real>(rows)) * epsilon<Real>);
  }

  /// The intercept's share of a predictive variance, in units of 1 / beta.
  Real intercept_share() const { return intercept == Intercept::flat ? 1 / weight : 0; }
};

/// One target, in internal units: (t - centre - centre_low) / 2^exponent.
template <class Real>
struct Target {
  Vector<Real> components;  ///< y_i = z_i / sqrt(s_i), along the left singular vectors
  Real residual = 0;        ///< the least-squares RSS; exactly 0 where it is only rounding
  int exponent = 0;
  Real centre = 0;
  Real centre_low = 0;
  Real raw_norm = 0;  ///< before centring
  Real fingerprint = 0;
  Vector<Real> prior_mean;  ///< in the caller's units; empty for zero

  /// y'y
  Real explained() const { return dot(components.data(), components.data(), components.size()); }
  /// |t|^2
  Real total() const { return residual + explained(); }
};

template <class Real>
void require_enough_rows(const Summary<Real>& summary, Intercept intercept) {
  if (summary.rows == 0 || !(summary.weight > 0)) fail("there are no rows of positive weight");
  if (intercept != Intercept::none && summary.rows < 2) {
    fail("Intercept::", to_string(intercept), " needs at least 2 rows, but there is 1");
  }
  if (intercept == Intercept::flat && !(summary.count > 1)) {
    fail("Intercept::flat needs rows whose counts sum to more than 1, but they sum to ",
         summary.count);
  }
}

/// A frame with the counts of these rows, and as yet no columns.
template <class Real>
Frame<Real> frame_of_rows(const Summary<Real>& summary, const FrameOptions& options,
                          Real data_epsilon) {
  require_enough_rows(summary, options.intercept);
  Frame<Real> frame;
  frame.intercept = options.intercept;
  frame.standardized = options.standardize;
  frame.standardized_columns = options.standardized_columns;
  frame.rows = summary.rows;
  frame.freedom = summary.count - (options.intercept == Intercept::flat ? 1 : 0);
  frame.weight = summary.weight;
  frame.log_precision = summary.log_precision;
  frame.data_epsilon = data_epsilon;
  return frame;
}

/// Sets the scales. `norms` and `raw_norms` are those of the columns as fitted, and before
/// centring.
template <class Real>
void scale_columns(Frame<Real>& frame, Index features, const Vector<Real>& norms,
                   const Vector<Real>& raw_norms) {
  const Real root_weight = std::sqrt(frame.weight);
  Real largest = 0;
  Real smallest = infinity<Real>;
  frame.scale.resize(features);
  for (Index j = 0; j < features; ++j) {
    const std::vector<bool>& flags = frame.standardized_columns;
    const bool standardize =
        frame.standardized || (!flags.empty() && flags[static_cast<std::size_t>(j)]);
    const bool varies = norms(j) > frame.data_epsilon * raw_norms(j);
    if (!varies) {
      frame.scale(j) = frame.is_centred() || standardize ? 0 : 1;
      continue;
    }
    frame.scale(j) = standardize ? root_weight / norms(j) : 1;
    if (!std::isfinite(frame.scale(j))) frame.scale(j) = 0;  // The column is all but underflowed.
    if (frame.scale(j) == 0) continue;
    largest = std::max(largest, norms(j) * frame.scale(j));
    smallest = std::min(smallest, norms(j) * frame.scale(j));
  }
  // Centre the columns' sizes in the exponent range, so that the squares of all of them fit.
  constexpr int widest = std::numeric_limits<Real>::max_exponent * 2 / 3;
  const int top = exponent_of(largest);
  frame.exponent = largest > 0 ? top - std::min(top - exponent_of(smallest), widest) / 2 : 0;
  const Real unit = std::ldexp(Real{1}, -frame.exponent);
  for (Index j = 0; j < features; ++j) frame.scale(j) *= unit;
  frame.raw_norms = tabulate(features, [&](Index j) { return raw_norms(j) * frame.scale(j); });
}

}  // namespace evidence::detail
