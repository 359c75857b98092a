#pragma once

// Rows that repeat one another, as after resampling or a careless join. Their agreement looks like
// a lack of noise, so a flexible model passes through them.

#include <evidence/detail/scaling.hpp>
#include <evidence/detail/tabulate.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class Copies {
 public:
  /// For each row, the count of all the rows that it stands for: 0 if another stands for it.
  Vector<Real> counts;
  Index distinct = 0;
  Real scatter = 0;  ///< the variance of the targets among rows with the same inputs

  template <class Scalar>
  Copies(const View<Scalar>& x, const View<Scalar>& t, Vector<Real> given)
      : counts(std::move(given)) {
    // By chance, only a few rows in a hundred come this close in one input.
    const Real share = Real{0.03} / static_cast<Real>(std::max<Index>(x.rows, 3));
    const Vector<Real> units = tabulate(x.cols, [&](Index j) { return share * range_of(x, j); });
    // Close rows stay close on a line, where unequal factors keep the rows of a grid apart.
    const auto factor = [](Index j) { return 1 / std::sqrt(static_cast<Real>(j) + pi<Real>); };
    const Vector<Real> places = tabulate(x.rows, [&](Index i) {
      return sum_over(x.cols, [&](Index j) -> Real {
        return units(j) > 0 && !std::isnan(x(i, j)) ? factor(j) * x(i, j) / units(j) : 0;
      });
    });
    const Real window = sum_over(x.cols, factor);
    std::vector<Index> order(static_cast<std::size_t>(x.rows));
    std::iota(order.begin(), order.end(), Index{0});
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
      return places(a) != places(b) ? places(a) < places(b) : t(a, 0) < t(b, 0);
    });
    const auto are_close = [&](Index a, Index b) {
      for (Index j = 0; j < x.cols; ++j) {
        if (std::isnan(x(a, j)) != std::isnan(x(b, j)) || std::abs(x(a, j) - x(b, j)) > units(j))
          return false;
      }
      return true;
    };
    std::vector<Index> firsts;
    Real merged = 0;
    for (const Index row : order) {
      if (counts(row) == 0) continue;
      total_ += counts(row);
      auto first = firsts.rbegin();
      const auto is_near = [&] {
        return first != firsts.rend() && places(row) - places(*first) <= window;
      };
      while (is_near() && !are_close(row, *first)) ++first;
      if (!is_near()) {
        firsts.push_back(row);
        continue;
      }
      merged += 1;
      scatter += (squared(Real{t(row, 0)} - t(*first, 0)) / 2 - scatter) / merged;
      counts(*first) += std::exchange(counts(row), 0);
    }
    distinct = static_cast<Index>(firsts.size());
    agree_ = std::sqrt(scatter) <= range_of(t, 0) / 100;
  }

  /// Whether over a tenth of the rows are copies. Eight distinct rows leave nothing to choose.
  bool are_many() const {
    return agree_ && distinct > 8 && total_ > Real{1.1} * static_cast<Real>(distinct);
  }

  /// From the noise's variance in a fit to all rows, and in one to the distinct rows: whether the
  /// copies hide a part of it, and agree far better than true replicates would.
  bool mislead(Real with_copies, Real without) const {
    return with_copies < Real{0.7} * without && 25 * scatter <= without;
  }

 private:
  template <class Scalar>
  Real range_of(const View<Scalar>& values, Index j) const {
    Real lowest = infinity<Real>;
    Real highest = -lowest;
    for (Index i = 0; i < values.rows; ++i) {
      lowest = std::fmin(lowest, Real{values(i, j)});
      highest = std::fmax(highest, Real{values(i, j)});
    }
    return highest - lowest;
  }

  Real total_ = 0;
  bool agree_ = false;
};

}  // namespace evidence::detail
