#pragma once

#include <evidence/detail/algebra/sparse_pass.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/sparse_rows.hpp>

#include <algorithm>
#include <numeric>

namespace evidence::detail {

/// The arrays of a matrix in compressed rows or compressed columns, read in place. A "line" is a
/// row of the first kind, or a column of the second.
template <class Scalar, class Integer>
class CompressedRows final : public SparseRows<Scalar> {
 public:
  struct Arrays {
    bool is_row_major;
    Index lines;
    Index line_length;
    const Integer* starts;
    const Integer* sizes;  ///< null if each line ends where the next one starts
    const Integer* indices;
    const Scalar* values;
  };

  explicit CompressedRows(const Arrays& arrays) : arrays_(arrays) {
    for (Index line = 0; line < arrays.lines; ++line) {
      entries_ += end(line) - arrays.starts[line];
      Index previous = -1;
      for (Index k = arrays.starts[line]; k < end(line); previous = arrays.indices[k++]) {
        if (arrays.indices[k] > previous && arrays.indices[k] < arrays.line_length) continue;
        fail("a sparse matrix needs ascending indices from 0 to ", arrays.line_length - 1, ", but ",
             arrays.is_row_major ? "row " : "column ", line, " has ", Index{arrays.indices[k]},
             " as entry ", k - arrays.starts[line], " (counted from 0)");
      }
    }
  }

  void read(Index first, Index count, SparseBlock<Scalar>& block) const override {
    // A counting sort by row. Each start is held one place late, where it ends up as the next.
    block.starts.assign(static_cast<std::size_t>(count) + 2, 0);
    Index* const next = block.starts.data() + 1;
    for_each_entry(first, count, [&](Index row, Index, Scalar) { ++next[row + 1]; });
    std::partial_sum(next, next + count + 1, next);
    block.resize(next[count]);
    for_each_entry(first, count, [&](Index row, Index column, Scalar value) {
      block.set(next[row]++, column, value);
    });
  }

  Sparsity<Scalar> sparsity() const override {
    const Index rows = arrays_.is_row_major ? arrays_.lines : arrays_.line_length;
    return {entries_ / std::max<Index>(rows, 1), &sparse_moments<Scalar>};
  }

 private:
  Index end(Index line) const {
    return arrays_.sizes != nullptr ? arrays_.starts[line] + arrays_.sizes[line]
                                    : arrays_.starts[line + 1];
  }

  /// Calls visit(row - first, column, value) for the entries of `count` rows.
  template <class Visit>
  void for_each_entry(Index first, Index count, const Visit& visit) const {
    const Integer* const indices = arrays_.indices;
    if (arrays_.is_row_major) {
      for (Index i = 0; i < count; ++i) {
        const Index last = end(first + i);
        for (Index k = arrays_.starts[first + i]; k < last; ++k) {
          visit(i, indices[k], arrays_.values[k]);
        }
      }
      return;
    }
    for (Index j = 0; j < arrays_.lines; ++j) {
      const Index last = end(j);
      Index k = std::lower_bound(indices + arrays_.starts[j], indices + last, first) - indices;
      for (; k < last && indices[k] < first + count; ++k) {
        visit(indices[k] - first, j, arrays_.values[k]);
      }
    }
  }

  Arrays arrays_;
  Index entries_ = 0;
};

}  // namespace evidence::detail
