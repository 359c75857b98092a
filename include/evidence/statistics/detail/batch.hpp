#pragma once

// A source's rows in batches of the working scalar, for fits that weigh them anew in each pass.

#include <evidence/detail/handles.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/statistics/detail/rows.hpp>

#include <algorithm>
#include <functional>
#include <type_traits>

namespace evidence::detail {

template <class Real>
struct Batch {
  View<Real> x;
  View<Real> t;
  const Real* counts = nullptr;
  const Real* precisions = nullptr;
  Index first = 0;              ///< the first row's number among all rows
  const Real* sizes = nullptr;  ///< exposures, whose logarithms are an offset, or trials
  RowSize size_kind = RowSize::none;
  const SparseRows<Real>* sparse = nullptr;  ///< if set, the inputs; `x` then has only their shape

  Index rows() const { return x.rows; }
  Real precision(Index i) const { return precisions != nullptr ? precisions[i] : 1; }
  /// How many observations row i stands for, which is 0 for a row that is dropped.
  Real count(Index i) const { return precision(i) == 0 ? 0 : counts != nullptr ? counts[i] : 1; }
  Real weight(Index i) const { return precision(i) * (counts != nullptr ? counts[i] : 1); }
  Real size(Index i) const { return sizes != nullptr ? sizes[i] : 1; }
  bool is_weighted() const { return counts != nullptr || precisions != nullptr; }

  InputView<Real> inputs() const {
    return sparse != nullptr ? InputView<Real>(x.rows, x.cols, *sparse) : InputView<Real>(x);
  }

  /// It has no inputs if they are sparse.
  Batch middle(Index from, Index count) const {
    const auto moved = [&](const Real* values) {
      return values != nullptr ? values + from : nullptr;
    };
    return {x.middle_rows(from, count),
            t.middle_rows(from, count),
            moved(counts),
            moved(precisions),
            first + from,
            moved(sizes),
            size_kind};
  }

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

/// `source` must outlive the table. Sparse inputs become dense unless they `may_be_sparse`.
template <class Scalar, class Real = Work<Scalar>>
Table<Real> table_of(const RowSource<Scalar>& source, bool may_be_sparse = false) {
  return [&source, may_be_sparse](const VisitBatch<Real>& visit) {
    Index earlier = 0;
    Matrix<Real> x;
    Matrix<Real> t;
    Vector<Real> precisions;
    source.for_each_batch([&](Rows<Scalar> rows) {
      const Index total = rows.design.rows();
      const RowWeights<Real>& weights = *rows.weights;
      require_size("t", rows.targets.cols, 1, "columns");
      if (weights.given()) require_size(weights.name(), weights.values.size(), total, "rows");
      if (weights.size != RowSize::none)
        require_size(weights.size == RowSize::trials ? "trials" : "the exposure",
                     weights.sizes.size(), total, "rows");
      // A batch is large enough to repay starting threads, and small enough to copy.
      Index most = std::max<Index>(256, (Index{1} << 20) / (rows.design.cols() + 1));
      const SparseRows<Real>* sparse = nullptr;
      if constexpr (std::is_same_v<Scalar, Real>)
        sparse = may_be_sparse ? rows.design.inputs().sparse : nullptr;
      // Rows that are read in place need room only for their weights.
      if (may_be_sparse) most = sparse != nullptr ? std::max<Index>(total, 1) : Index{1} << 18;
      for_each_block(total, most, 0, 1, [&](Index first, Index count) {
        Batch<Real> batch{sparse != nullptr ? View<Real>{nullptr, count, rows.design.cols(), 0, 0}
                                            : widened(rows.design.block(first, count), x),
                          widened(rows.targets.middle_rows(first, count), t)};
        const bool has_precisions = weights.kind == RowWeights<Real>::Kind::precisions;
        if (weights.given())
          (has_precisions ? batch.precisions : batch.counts) = &weights.values(first);
        if (weights.counts.size() > 0) {
          precisions = tabulate(count, [&](Index i) {
            return weights(first + i) > 0 ? weights.precision(first + i) : 0;
          });
          batch.counts = &weights.counts(first);
          batch.precisions = precisions.data();
        }
        if (weights.size != RowSize::none) batch.sizes = &weights.sizes(first);
        batch.size_kind = weights.size;
        batch.sparse = sparse;
        batch.first = earlier + first;
        visit(batch);
      });
      earlier += total;
    });
  };
}

}  // namespace evidence::detail
