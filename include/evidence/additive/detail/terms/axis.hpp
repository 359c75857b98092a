#pragma once

#include <evidence/additive/detail/survey/survey.hpp>
#include <evidence/additive/detail/terms/intervals.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <vector>

namespace evidence::detail {

/// Takes an input to a number without units: (x - origin) * scale, or else its rank. A missing
/// number goes to 0, which is the middle.
template <class Real>
struct Axis {
  Real origin = 0;
  Real scale = 1;
  /// If not empty, some values of the input and their ranks, between which it is interpolated.
  Vector<Real> values = {};
  Vector<Real> ranks = {};
  /// An input beyond these is held: it counts as the nearer of them.
  Real lowest = -infinity<Real>;
  Real highest = infinity<Real>;
  bool is_category = false;  ///< whether its values only name levels, and so stay as they are

  bool is_held() const { return highest < infinity<Real>; }

  Real operator()(Real x) const {
    if (std::isnan(x)) return is_category ? std::numeric_limits<Real>::lowest() : 0;
    x = std::clamp(x, lowest, highest);
    if (values.size() == 0) return (x - origin) * scale;
    return rank_in(interval_of(values, x), x);
  }

  /// The same for a column of inputs. Returns whether any is missing.
  bool place(const View<Real>& x, Real* positions) const {
    x.copy_to(positions, x.rows);
    bool has_gaps = false;
    for (Index i = 0; i < x.rows; ++i) has_gaps |= std::isnan(positions[i]);
    if (values.size() == 0 && !is_held() && !has_gaps) {
      shift_and_scale<Real>(positions, positions, x.rows, origin, scale);
    } else if (values.size() > 0 && !has_gaps) {
      for_each_block(x.rows, 64, 0, 1, [&](Index first, Index count) {
        std::array<Index, 64> intervals{};
        Real* const u = positions + first;
        for (Index i = 0; i < count; ++i) u[i] = std::clamp(u[i], lowest, highest);
        bisect_intervals(values.data(), values.size() - 1, u, count, intervals.data());
        for (Index i = 0; i < count; ++i) u[i] = rank_in(intervals.data()[i], u[i]);
      });
    } else {
      for (Index i = 0; i < x.rows; ++i) positions[i] = (*this)(positions[i]);
    }
    return has_gaps;
  }

  Real slope(Real x) const {
    if (!(x >= lowest && x <= highest)) return 0;
    if (values.size() == 0 || x < values(0) || x > values(values.size() - 1)) return average_rate();
    const Index i = interval_of(values, x);
    return rate(i, i + 1);
  }

  Real average_rate() const { return values.size() == 0 ? scale : rate(0, values.size() - 1); }

  /// How far along the axis a held input would have gone on. That levels off at 2, so that a wild
  /// input gets a sane interval.
  Real held_back(Real x) const {
    if (!(x < lowest || x > highest)) return 0;
    return 2 * std::tanh((x - std::clamp(x, lowest, highest)) * average_rate() / 2);
  }

 private:
  Real rank_in(Index i, Real x) const {
    const Real inside = std::clamp(x, values(i), values(i + 1));
    const Real rank = ranks(i) + rate(i, i + 1) * (inside - values(i));
    return x == inside ? rank : rank + average_rate() * (x - inside);
  }

  Real rate(Index from, Index to) const {
    return (ranks(to) - ranks(from)) / (values(to) - values(from));
  }
};

template <class Real>
Axis<Real> category_axis() {
  Axis<Real> axis;
  axis.is_category = true;
  return axis;
}

/// An axis along which the input, or its rank, has a deviation near 1 / width. Ranks are held.
template <class Real>
Axis<Real> standard_axis(const Survey<Real>& survey, Index input, bool ranks, bool holds,
                         Real width = 1) {
  const ColumnSurvey<Real>& column = survey.column(input);
  if (survey.is_constant(input)) return {0, 0};
  Axis<Real> axis{column.mean, 1 / (column.deviation * width)};
  if (ranks || holds) {
    axis.lowest = column.lowest;
    axis.highest = column.highest;
  }
  if (!ranks) return axis;
  // Few enough corners that the rank follows the input's density, and not its chance gaps. They
  // crowd towards each end, so that a far outlier does not flatten the ranks of the rows before it.
  constexpr Index even_steps = 16;
  const std::vector<Real>& distinct = survey.distinct_values(input);
  const Index last = count_of(distinct) - 1;
  std::set<Index> places;
  for (Index k = 0; k <= even_steps; ++k) places.insert((k * last + even_steps / 2) / even_steps);
  for (Index k = last / even_steps / 4; k > 0; k /= 4) places.insert({k, last - k});
  // A lump, such as at 0, gets a step of its own.
  places.insert(1);
  const std::vector<Index> corners(places.begin(), places.end());
  axis.values =
      tabulate(count_of(corners), [&](Index k) { return item(distinct, item(corners, k)); });
  // Ranks among the rows draw in a thin tail, and ranks among the values keep its order in sight.
  Vector<Real> below = filled<Real>(last + 3, 0);
  for (const Index place : survey.ranks(input)) below(place + 1) += 1;
  std::partial_sum(below.begin(), below.end(), below.begin());
  axis.ranks = tabulate(count_of(corners), [&](Index k) {
    const Index place = item(corners, k);
    const Real among_rows = (below(place) + below(place + 1)) / (2 * below(last + 1));
    const Real among_values = static_cast<Real>(place) / static_cast<Real>(last);
    return std::sqrt(Real{3}) * (among_rows + among_values - 1) / width;
  });
  return axis;
}

/// `count` of these ascending values, evenly spaced in their order, with both ends.
template <class Real>
Vector<Real> spread_among(const std::vector<Real>& values, Index count) {
  count = std::min(count, count_of(values));
  return tabulate(count, [&](Index k) {
    return item(values, (2 * k * (count_of(values) - 1) + count - 1) / (2 * (count - 1)));
  });
}

}  // namespace evidence::detail
