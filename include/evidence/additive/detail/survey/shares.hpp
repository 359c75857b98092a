#pragma once

// How each input is distributed. A model keeps this, so that it can average over its inputs. Each
// input stands alone, so the rows cannot be put together again.

#include <evidence/additive/detail/survey/survey.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Some of an input's values, ascending, and the share of the rows that each stands for.
template <class Real>
struct InputShares {
  Vector<Real> values = {};
  Vector<Real> shares = {};
  Real missing = 0;  ///< the share of the rows that have no value

  /// The value with this share of the rows below it. Missing values come last, as NaN.
  Real quantile(Real share) const {
    for (Index i = 0; i < values.size(); ++i) {
      share -= shares(i);
      if (share < 0 || (i + 1 == values.size() && missing == 0)) return values(i);
    }
    return std::numeric_limits<Real>::quiet_NaN();
  }
};

/// `seen` has values with their counts. If many differ, one stands for each of 100 strata. Those
/// are narrow in the tails, where a few rows can hold much of an effect's variance.
template <class Real>
InputShares<Real> shares_of(const std::vector<std::pair<Real, Real>>& seen) {
  constexpr Index strata = 100;
  std::vector<std::pair<Real, Real>> known;
  Real total = 0;
  Real missing = 0;
  for (const auto& entry : seen) {
    (std::isnan(entry.first) ? missing : total) += entry.second;
    if (!std::isnan(entry.first)) known.push_back(entry);
  }
  std::sort(known.begin(), known.end());
  const auto merge_equal = [&] {
    Index size = 0;
    for (const auto& entry : known) {
      if (size == 0 || item(known, size - 1).first != entry.first) {
        item(known, size++) = entry;
      } else {
        item(known, size - 1).second += entry.second;
      }
    }
    known.resize(static_cast<std::size_t>(size));
  };
  merge_equal();
  if (count_of(known) > strata) {
    const auto edge = [&](Index k) {
      return total * squared(std::sin(pi<Real> * static_cast<Real>(k) / (2 * strata)));
    };
    std::vector<std::pair<Real, Real>> picked{{known.front().first, 0}};
    Real below = known[0].second;
    for (Index k = 0, i = 0; k < strata; ++k) {
      while (2 * below < edge(k) + edge(k + 1) && i + 1 < count_of(known))
        below += item(known, ++i).second;
      picked.emplace_back(item(known, i).first, edge(k + 1) - edge(k));
    }
    picked.emplace_back(known.back().first, 0);
    known = std::move(picked);
    merge_equal();
  }
  total += missing;
  return {tabulate(count_of(known), [&](Index i) { return item(known, i).first; }),
          tabulate(count_of(known), [&](Index i) { return item(known, i).second / total; }),
          missing / total};
}

/// From the survey's first rows, and its extremes. An input that no term reads has no values.
template <class Real>
std::vector<InputShares<Real>> shares_of(const Survey<Real>& survey) {
  const Sample<Real>& sample = survey.sample;
  std::vector<InputShares<Real>> all(static_cast<std::size_t>(survey.inputs()));
  for (Index j = 0; j < survey.inputs(); ++j) {
    const ColumnSurvey<Real>& column = survey.column(j);
    if (!(column.lowest <= column.highest)) continue;
    std::vector<std::pair<Real, Real>> seen{{column.lowest, 0}, {column.highest, 0}};
    for (Index i = 0; i < std::min<Index>(sample.rows(), 2048); ++i)
      seen.emplace_back(sample.x(i, j), sample.counts(i));
    item(all, j) = shares_of(seen);
  }
  return all;
}

}  // namespace evidence::detail
