#pragma once

#include <evidence/additive/detail/survey/survey.hpp>
#include <evidence/additive/detail/terms/intervals.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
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
    const Real inside = std::clamp(x, values(0), values(values.size() - 1));
    const Index i = interval_of(values, inside);
    return ranks(i) + rate(i, i + 1) * (inside - values(i)) + average_rate() * (x - inside);
  }

  /// The same for a column of inputs. Returns whether any is missing.
  bool place(const View<Real>& x, Real* positions) const {
    x.copy_to(positions, x.rows);
    bool has_gaps = false;
    for (Index i = 0; i < x.rows; ++i) has_gaps |= std::isnan(positions[i]);
    if (values.size() == 0 && !is_held() && !has_gaps) {
      shift_and_scale<Real>(positions, positions, x.rows, origin, scale);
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
  // Where a third of the rows share the lowest value, such as 0, having any at all is a long step.
  const std::vector<Index>& of_rows = survey.ranks(input);
  const bool has_lump =
      last > 8 && 3 * std::count(of_rows.begin(), of_rows.end(), 0) > count_of(of_rows);
  const Index gap = has_lump ? last / 2 : 0;
  if (has_lump) places.insert(1);
  const std::vector<Index> corners(places.begin(), places.end());
  axis.values =
      tabulate(count_of(corners), [&](Index k) { return item(distinct, item(corners, k)); });
  axis.ranks = tabulate(count_of(corners), [&](Index k) {
    const Index rank = item(corners, k) + (k > 0 ? gap : 0);
    return std::sqrt(Real{12}) *
           (static_cast<Real>(rank) / static_cast<Real>(last + gap) - Real{0.5}) / width;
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
