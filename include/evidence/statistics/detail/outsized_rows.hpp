#pragma once

#include <evidence/statistics/detail/decompose.hpp>
#include <evidence/statistics/detail/summarise.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

// The rank and an exact fit are judged against the rounding of whole columns. A few outsized rows
// can make that larger than everything that the other rows hold. But neither the rank nor an exact
// fit depends on the row weights, so weighting those rows down must not change them.
namespace evidence::detail {

/// Within a factor of 2, the non-zero value that has half of the others above it, or `above` of
/// them if that is fewer. Infinite if there is none.
template <class Real>
Real typical_size(const Vector<Real>& values, Index above) {
  constexpr int most = std::numeric_limits<Real>::max_exponent;
  Vector<Real> counts = filled<Real>(2 * most, 0);  // by exponent
  Index count = 0;
  for (Index i = 0; i < values.size(); ++i) {
    if (values(i) == 0) continue;
    counts(most + exponent_of(values(i))) += 1;
    ++count;
  }
  auto left = static_cast<Real>(std::min(above, count / 2));
  for (int e = most - 1; e >= -most; --e) {
    if ((left -= counts(most + e)) < 0) return std::ldexp(Real{1.5}, e);
  }
  return infinity<Real>;
}

/// How many times larger than a typical row each row is, by its features or by a target; at least
/// 1. The fit can pass through as many outsized targets as it has weights.
template <class Scalar, class Real = Work<Scalar>>
Vector<Real> row_excess(Rows<Scalar> rows) {
  const Index total = rows.design.rows();
  Vector<Real> excess = filled<Real>(total, 1);
  Vector<Real> sizes(total);
  const auto compare = [&](Index above) {
    const Real typical = typical_size(sizes, above);
    for (Index i = 0; i < total; ++i) excess(i) = std::max(excess(i), sizes(i) / typical);
  };
  for_each_block(total, 256, 0, 1, [&](Index first, Index count) {
    measure_rows(rows, first, count, &sizes(first));
  });
  compare(total);
  for (Index k = 0; k < rows.targets.cols; ++k) {
    for (Index i = 0; i < total; ++i) {
      sizes(i) = std::abs(rows.targets(i, k)) * std::sqrt((*rows.weights)(i));
    }
    compare(rows.design.cols() + 1);
  }
  return excess;
}

/// Whether the largest column dwarfs a sample of the rows by half the scalar's digits.
template <class Scalar, class Real>
bool dwarfs_typical_rows(const RowSource<Scalar>& source, const Frame<Real>& frame) {
  const Real largest = max_over(frame.features(), [&](Index j) {
    return frame.scale(j) > 0 ? frame.raw_norms(j) / frame.scale(j)
                              : std::abs(frame.centre(j)) * std::sqrt(frame.weight);
  });
  TypicalSize<Real> features, targets;
  source.for_each_batch([&](const Rows<Scalar>& rows) { sample_sizes(rows, features, targets); });
  return features.excess(largest) * std::sqrt(frame.data_epsilon) > 1;
}

/// Whether the rows hold a direction or some noise that `data` takes for rounding.
template <class Scalar, class Real>
EVIDENCE_COLD bool outsized_rows_hide_data(const RowSource<Scalar>& source,
                                           const Decomposition<Real>& data, FrameOptions options) {
  const Frame<Real>& frame = data.frame;
  if (data.rank() == frame.most_rank()) return false;
  const bool check_rank = data.rank() < frame.features() && dwarfs_typical_rows(source, frame);
  const auto is_exact = [](const Target<Real>& target) { return target.residual == 0; };
  if (!check_rank && std::none_of(data.targets.begin(), data.targets.end(), is_exact)) return false;

  // Noise within this many times a typical row's rounding is as good as none.
  constexpr Real margin = 30;
  Real most = 1;
  source.for_each_batch([&](const Rows<Scalar>& rows) {
    most = std::max(most, max_over(rows.design.rows(), row_excess(rows)));
  });
  if (most < margin) return false;

  const StatisticsOptions settings{source.targets(), Solver::careful, data.threads,
                                   data.memory_limit};
  Summary<Real> summary(frame.features(), settings);
  source.for_each_batch([&](const Rows<Scalar>& rows) {
    const Vector<Real> excess = row_excess(rows);
    RowWeights<Real> evened;
    evened.kind = RowWeights<Real>::Kind::precisions;
    evened.values = tabulate(excess.size(),
                             [&](Index i) { return (*rows.weights)(i) / excess(i) / excess(i); });
    summary.add(summarise(Rows<Scalar>{rows.design, rows.targets, &evened}, settings));
  });
  if (summary.rows < 2) return false;
  options.solver = Solver::automatic;
  const Decomposition<Real> even =
      Decomposer<Real>(std::move(summary), options, frame.data_epsilon).run(false).value();
  if (check_rank && even.rank() > data.rank()) return true;
  for (std::size_t k = 0; k < data.targets.size(); ++k) {
    const Real rounding = margin * frame.data_epsilon * even.targets[k].raw_norm;
    if (is_exact(data.targets[k]) && even.targets[k].residual > squared(rounding)) return true;
  }
  return false;
}

}  // namespace evidence::detail
