#pragma once

// The rows of an additive fit before any basis sees them: as batches that can be read again, and
// as a sample in memory.

#include <evidence/detail/handles.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/relevance/options.hpp>
#include <evidence/statistics/detail/rows.hpp>

#include <functional>
#include <type_traits>

namespace evidence::detail {

template <class Real>
struct Batch {
  View<Real> x;
  View<Real> t;
  const Real* counts = nullptr;
  const Real* precisions = nullptr;
  Index first = 0;  ///< the first row's number among all rows

  Index rows() const { return x.rows; }
  Real precision(Index i) const { return precisions != nullptr ? precisions[i] : 1; }
  /// How many observations row i stands for, which is 0 for a row that is dropped.
  Real count(Index i) const { return precision(i) == 0 ? 0 : counts != nullptr ? counts[i] : 1; }
  Real weight(Index i) const { return precision(i) * (counts != nullptr ? counts[i] : 1); }
  bool is_weighted() const { return counts != nullptr || precisions != nullptr; }

  /// Column j of [X t].
  View<Real> column(Index j) const { return j < x.cols ? x.column(j) : t; }
};

template <class Real>
using VisitBatch = Callback<void(const Batch<Real>&)>;

/// Each call is one pass over the same rows.
template <class Real>
using Table = std::function<void(const VisitBatch<Real>&)>;

/// The values themselves, or a copy in `room` if they are of a narrower type.
template <class Real, class Scalar>
View<Real> widened(const View<Scalar>& values, [[maybe_unused]] Matrix<Real>& room) {
  if constexpr (std::is_same_v<Scalar, Real>) {
    return values;
  } else {
    room.resize(values.rows, values.cols);
    values.copy_to(room);
    return view_of(room);
  }
}

/// `source` must outlive the table.
template <class Scalar, class Real = Work<Scalar>>
Table<Real> table_of(const RowSource<Scalar>& source) {
  return [&source](const VisitBatch<Real>& visit) {
    Index earlier = 0;
    Matrix<Real> x;
    Matrix<Real> t;
    source.for_each_batch([&](Rows<Scalar> rows) {
      const Index total = rows.design.rows();
      const RowWeights<Real>& weights = *rows.weights;
      require_size("t", rows.targets.cols, 1, "columns");
      if (weights.given()) require_size(weights.name(), weights.values.size(), total, "rows");
      // A batch is large enough to repay starting threads, and small enough to copy.
      const Index most = std::max<Index>(256, (Index{1} << 20) / (rows.design.cols() + 1));
      for_each_block(total, most, 0, 1, [&](Index first, Index count) {
        Batch<Real> batch{widened(rows.design.block(first, count), x),
                          widened(rows.targets.middle_rows(first, count), t)};
        const bool is_counted = weights.kind == RowWeights<Real>::Kind::counts;
        if (weights.given())
          (is_counted ? batch.counts : batch.precisions) = &weights.values(first);
        batch.first = earlier + first;
        visit(batch);
      });
      earlier += total;
    });
  };
}

/// Distinct rows with their counts, in a scrambled order. So its first rows are a sample too.
template <class Real>
struct Sample {
  Matrix<Real> x;
  Vector<Real> t;
  Vector<Real> counts;
  Vector<Real> precisions;
  bool is_whole = true;  ///< whether it has every row of the table

  Index rows() const { return t.size(); }

  Batch<Real> batch() const { return {view_of(x), view_of(t), counts.data(), precisions.data()}; }
  Table<Real> table() const {
    return [this](const VisitBatch<Real>& visit) { visit(batch()); };
  }

  Sample head(Index most) const {
    const Index size = std::min(most, rows());
    const auto top = [&](const Vector<Real>& values) {
      return tabulate(size, [&](Index i) { return values(i); });
    };
    return {tabulate(size, x.cols(), [&](Index i, Index j) { return x(i, j); }), top(t),
            top(counts), top(precisions), is_whole && size == rows()};
  }
};

}  // namespace evidence::detail
