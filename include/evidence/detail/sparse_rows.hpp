#pragma once

// Sparse rows, read a block at a time. Nothing here includes Eigen's sparse module: a caller who
// passes a sparse matrix has done so already.

#include <evidence/detail/view.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace evidence::detail {

/// A few rows in compressed form. Row i has entries starts[i] to starts[i + 1] - 1, whose columns
/// ascend.
template <class Scalar>
struct SparseBlock {
  std::vector<Index> starts;
  std::vector<Index> columns;
  std::vector<Scalar> values;
  /// For a column-major source: where each column's entries ended, and so where the next block's
  /// start.
  std::vector<Index> bookmarks = {};

  Index start(Index row) const { return starts[static_cast<std::size_t>(row)]; }
  Index column(Index entry) const { return columns[static_cast<std::size_t>(entry)]; }
  Scalar value(Index entry) const { return values[static_cast<std::size_t>(entry)]; }

  void resize(Index entries) {
    columns.resize(static_cast<std::size_t>(entries));
    values.resize(static_cast<std::size_t>(entries));
  }

  void set(Index entry, Index to_column, Scalar to_value) {
    columns[static_cast<std::size_t>(entry)] = to_column;
    values[static_cast<std::size_t>(entry)] = to_value;
  }
};

/// Rows to a block. A column-major matrix is visited once a column for each block, so a block
/// holds some tens of entries a column, and at least enough to repay the call.
inline Index sparse_block_rows(Index columns, Index entries_per_row) {
  return 1 + (50 * columns + 2000) / (entries_per_row + 1);
}

/// Sparse rows [Phi T] whose weighted mean and scatter are wanted.
template <class Scalar>
struct SparseTask {
  /// read(first, count) gives rows of Phi, valid until its next call. Each thread takes a copy.
  std::function<const SparseBlock<Scalar>&(Index, Index)> read;
  Index features = 0;
  Index entries_per_row = 0;  ///< on average
  View<Scalar> targets;
  const Work<Scalar>* weights = nullptr;  ///< or null for ones
  Work<Scalar> total_weight = 0;
  bool wants_factor = false;
  int threads = 0;
  std::uint64_t memory_limit = 0;
};

template <class Real>
struct SparseMoments {
  Index bad_row = -1;  ///< the first that is not finite. If there is one, the rest is empty.
  Vector<Real> shift;
  Vector<Real> offset;  ///< the mean is shift + offset
  /// The scatter about the mean, as L L' with L lower triangular, if a factor was wanted. If not,
  /// its entry (i, j) is square(i, j) units(i) units(j).
  Matrix<Real> square;
  Vector<Real> units;
  Real cancellation = 1;  ///< the most that centring divided a squared norm by
};

/// The address of `sparse_moments`. Only sparse matrices and B-splines take it, so a program that
/// has neither does not compile that function.
template <class Scalar>
using SparseRoute = SparseMoments<Work<Scalar>> (*)(const SparseTask<Scalar>&);

/// How sparse some rows are. They are dense if there is no route.
template <class Scalar>
struct Sparsity {
  Index entries_per_row = 0;  ///< exactly for a basis, and on average for a matrix
  SparseRoute<Scalar> route = nullptr;
};

/// A sparse matrix of any order and index type. Several threads may read it at once.
template <class Scalar>
class SparseRows {
 public:
  virtual ~SparseRows() = default;
  virtual void read(Index first, Index count, SparseBlock<Scalar>& block) const = 0;
  virtual Sparsity<Scalar> sparsity() const = 0;
};

}  // namespace evidence::detail
