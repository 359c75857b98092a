#pragma once

// A sample of the rows of an additive fit, in memory.

#include <evidence/detail/tabulate.hpp>
#include <evidence/relevance/options.hpp>
#include <evidence/statistics/detail/batch.hpp>

#include <algorithm>

namespace evidence::detail {

/// Distinct rows with their counts, in a scrambled order. So its first rows are a sample too.
template <class Real>
struct Sample {
  Matrix<Real> x;
  Vector<Real> t;
  Vector<Real> counts;
  Vector<Real> precisions;
  bool is_whole = true;     ///< whether it has every row of the table
  Vector<Real> sizes = {};  ///< exposures or trials; if it is empty, they are 1

  Index rows() const { return t.size(); }

  Batch<Real> batch() const {
    return {view_of(x),        view_of(t), counts.data(),
            precisions.data(), 0,          sizes.size() > 0 ? sizes.data() : nullptr};
  }
  Table<Real> table() const {
    return [this](const VisitBatch<Real>& visit) { visit(batch()); };
  }

  Sample head(Index most) const {
    const Index size = std::min(most, rows());
    const auto top = [&](const Vector<Real>& values) {
      return tabulate(size, [&](Index i) { return values(i); });
    };
    return {tabulate(size, x.cols(), [&](Index i, Index j) { return x(i, j); }),
            top(t),
            top(counts),
            top(precisions),
            is_whole && size == rows(),
            sizes.size() > 0 ? top(sizes) : sizes};
  }
};

}  // namespace evidence::detail
