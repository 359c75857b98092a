#pragma once

// Finding the i for which points(i) <= u < points(i + 1), or the nearer end's, in ascending points.

#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <vector>

namespace evidence::detail {

/// Moves each of `intervals` on to that of its u, which is among the `candidates` that start there.
/// The bisections have no branch to mispredict and advance together, which makes them many times as
/// quick as std::upper_bound on unsorted inputs.
template <class Real>
void bisect_intervals(const Real* points, Index candidates, const Real* u, Index count,
                      Index* intervals) {
  for (Index size = candidates; size > 1; size -= size / 2) {
    const Index half = size / 2;
    for (Index i = 0; i < count; ++i)
      intervals[i] += half * Index{points[intervals[i] + half] <= u[i]};
  }
}

template <class Real>
Index interval_of(const Vector<Real>& points, Real u) {
  Index interval = 0;
  bisect_intervals(points.data(), points.size() - 1, &u, 1, &interval);
  return interval;
}

/// An even grid over the points, whose cells each know where to start the bisection. Unless the
/// points crowd together, a cell meets two intervals at most, and one comparison is left.
template <class Real>
class IntervalGrid {
 public:
  IntervalGrid() = default;
  explicit IntervalGrid(const Vector<Real>& points) : origin_(points(0)) {
    constexpr Index cells_per_interval = 4;
    const Index intervals = points.size() - 1;
    const Index cells = cells_per_interval * intervals;
    scale_ = static_cast<Real>(cells) / (points(intervals) - origin_);
    last_cell_ = static_cast<Real>(cells - 1);
    for (Index cell = 0, last = 0; cell < cells; ++cell) {
      starts_.push_back(last);
      while (last + 1 < intervals && cell_of(points(last + 1)) <= cell) ++last;
      candidates_ = std::max(candidates_, last - starts_.back() + 1);
    }
    for (Index& start : starts_) start = std::min(start, intervals - candidates_);
  }

  /// Writes the intervals of `count` values of u, among the same points.
  void find(const Vector<Real>& points, const Real* u, Index count, Index* intervals) const {
    const Index* const starts = starts_.data();
    for (Index i = 0; i < count; ++i) intervals[i] = starts[cell_of(u[i])];
    bisect_intervals(points.data(), candidates_, u, count, intervals);
  }

 private:
  /// Never falls as u rises, whatever the rounding. NaN goes to cell 0.
  Index cell_of(Real u) const {
    const Real place = (u - origin_) * scale_;
    return place > 0 ? static_cast<Index>(std::min(place, last_cell_)) : 0;
  }

  Real origin_ = 0;
  Real scale_ = 0;
  Real last_cell_ = 0;
  std::vector<Index> starts_;
  Index candidates_ = 1;  ///< the most intervals that any cell meets
};

}  // namespace evidence::detail
