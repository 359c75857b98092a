#pragma once

// Correlated slopes are independent ones along axes that are learnt. Any covariance of a level's
// weights is reached by turning pairs of axes, and a correlation of 1 is an axis that is pruned.

#include <evidence/additive/detail/fit/term_search.hpp>
#include <evidence/groups/detail/profile_search.hpp>

#include <memory>
#include <vector>

namespace evidence::detail {

/// Two groups with a column for each of the same cells.
struct AxisPair {
  Index term;  ///< whose parts they are, or -1 if they are of two terms
  Index first;
  Index second;
};

template <class Real>
std::vector<AxisPair> axis_pairs(const Layout<Real>& layout) {
  std::vector<AxisPair> pairs;
  for (Index k = 0; k < layout.size(); ++k) {
    for (Index b = layout.first_group(k);
         b < layout.first_group(k + 1) && layout.term(k).is_correlated(); ++b) {
      for (Index a = layout.first_group(k); a < b; ++a) pairs.push_back({k, a, b});
    }
  }
  return pairs;
}

/// The layout with each pair turned by its angle.
template <class Real>
Layout<Real> turned(Layout<Real> layout, const std::vector<AxisPair>& pairs,
                    const Vector<Real>& angles) {
  for (Index k = 0; k < count_of(pairs); ++k) {
    const auto [term, first, second] = item(pairs, k);
    if (term < 0 || angles(k) == 0) continue;
    const Index size = layout.term(term).inner_columns();
    Matrix<Real> turn =
        tabulate(size, size, [](Index i, Index j) -> Real { return i == j ? 1 : 0; });
    turn_pair(&turn(0, first - layout.first_group(term)),
              &turn(0, second - layout.first_group(term)), size, 1, angles(k));
    item(layout.terms, term) = layout.term(term).rotated(turn);
  }
  return layout;
}

/// The same for a fit, at its ratios, with no further pass over the rows.
template <class Real>
TermFit<Real> turned(const TermFit<Real>& fit, const std::vector<AxisPair>& pairs,
                     const Vector<Real>& angles) {
  std::vector<std::pair<Index, Index>> spans;
  fit.layout.for_each_group([&](Index /*term*/, Index /*group*/, Index first, Index columns) {
    spans.emplace_back(fit.split().place(first), columns);
  });
  TermSums<Real> sums = fit.gathered();
  for (Index k = 0; k < count_of(pairs); ++k) {
    const auto [first, cells] = item(spans, item(pairs, k).first);
    if (angles(k) != 0)
      sums.turn(first, item(spans, item(pairs, k).second).first, cells, angles(k));
  }
  const Layout<Real> layout = turned(fit.layout, pairs, angles);
  sums.split = std::make_shared<const Split<Real>>(layout, fit.split().is_blocked);
  TermFit<Real> result =
      pose(layout, std::move(sums), fit.point.ratios, fit.settings, fit.known_variance());
  result.point = {result.problem, fit.point.ratios};
  return result;
}

/// Climbs in `size` parameters, of which the first are the angles of `pairs`. displace(fit, steps)
/// gives a fit with the same ratios, and search(fit) takes one to its best ratios.
template <class Real, class Displace, class Search>
void climb_axes(TermFit<Real>& fit, const std::vector<AxisPair>& pairs, Index size, Real tolerance,
                const Displace& displace, const Search& search) {
  const auto only = [&](Index k, Real step) {
    return tabulate(size, [&](Index j) { return j == k ? step : 0; });
  };
  const auto try_move = [&](const Vector<Real>& steps, Real slack) {
    TermFit<Real> next = displace(fit, steps);
    search(next);
    const bool is_better = next.log_evidence() > fit.log_evidence() - slack;
    if (is_better) fit = std::move(next);
    return is_better;
  };
  // Two pruned axes leave no slope to follow, though a direction between them may gain.
  for (Index k = 0; k < count_of(pairs); ++k) {
    if (fit.point.ratios(item(pairs, k).first) + fit.point.ratios(item(pairs, k).second) == 0)
      try_move(only(k, pi<Real> / 4), 0);
  }
  // The evidence repeats with every quarter turn.
  const Real longest = pairs.empty() ? 2 : pi<Real> / 8;
  climb_profile(
      size, tolerance, longest,
      [&](Index k, Real step) {
        return displace(fit, only(k, step)).log_evidence() - fit.log_evidence();
      },
      try_move);
}

/// For Gaussian rows.
template <class Real>
void climb_axes(TermFit<Real>& fit, const std::vector<AxisPair>& pairs, Effort effort,
                Progress& progress) {
  climb_axes(
      fit, pairs, count_of(pairs),
      effort == Effort::full ? Real{1e-12} * fit.sums.count : rough_tolerance<Real>,
      [&](const TermFit<Real>& from, const Vector<Real>& angles) {
        return turned(from, pairs, angles);
      },
      [&](TermFit<Real>& next) { search_ratios(next, effort, progress); });
}

}  // namespace evidence::detail
