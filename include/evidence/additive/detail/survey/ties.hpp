#pragma once

#include <evidence/additive/detail/survey/table.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace evidence::detail {

/// How targets repeat. Whole numbers repeat in different rows, and a copied row only repeats
/// itself.
template <class Real>
struct Ties {
  bool is_discrete = false;
  /// The variance that rounding to the targets' own steps would give: step^2 / 12.
  Real rounding_variance = 0;
  Index most_equal = 0;  ///< how many rows have the commonest target
  Real largest = 0;      ///< in size

  explicit Ties(const Vector<Real>& targets) {
    std::vector<Real> t(targets.data(), targets.data() + targets.size());
    std::sort(t.begin(), t.end());
    Real tied = 0;
    for (auto first = t.begin(), end = first; first != t.end(); first = end) {
      end = std::upper_bound(first, t.end(), *first);
      const Real step = std::min(first != t.begin() ? *first - first[-1] : infinity<Real>,
                                 end != t.end() ? *end - *first : infinity<Real>);
      most_equal = std::max<Index>(most_equal, end - first);
      largest = std::max(largest, std::abs(*first));
      if (end - first < 2 || std::isinf(step)) continue;
      const Real share = static_cast<Real>(end - first) / static_cast<Real>(t.size());
      tied += share;
      rounding_variance += share * step * step / 12;
    }
    is_discrete = tied > Real{0.9};
  }
};

/// Whether over a tenth of the rows are copies of others, as after resampling or a careless join.
/// Copies agree exactly, so to the evidence they look like detail that has no noise.
template <class Real>
bool has_copies(const Sample<Real>& sample) {
  // So few distinct rows leave nothing to choose.
  if (sample.rows() <= 8) return false;
  const Real extra =
      sum_over(sample.rows(), [&](Index i) { return std::max<Real>(sample.counts(i) - 1, 0); });
  return 10 * extra > static_cast<Real>(sample.rows()) && !Ties<Real>(sample.t).is_discrete;
}

/// The row, if there is one, whose target lies further from all the others than twice their range.
/// Among few rows it can set the priors alone, so that even when left out it looks plausible. So it
/// is judged by a fit that has not seen it.
template <class Real>
std::optional<Index> lone_target(const Sample<Real>& sample) {
  if (sample.rows() < 8 || sample.rows() > 1000) return {};
  const std::vector<Index> order = descending_order(sample.t);
  const Real high = sample.t(order[1]);
  const Real low = sample.t(order[order.size() - 2]);
  const Real above = sample.t(order.front()) - high;
  const Real below = low - sample.t(order.back());
  if (!(high > low && std::max(above, below) > 2 * (high - low))) return {};
  return above > below ? order.front() : order.back();
}

/// The rows on which to choose terms, sizes and widths.
template <class Real>
Sample<Real> without_copies(Sample<Real> sample) {
  if (has_copies(sample)) sample.counts = filled<Real>(sample.rows(), 1);
  return sample;
}

}  // namespace evidence::detail
