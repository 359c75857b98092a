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
    block.starts.assign(static_cast<std::size_t>(count) + 2, 0);
    if (arrays_.is_row_major) return copy_rows(first, count, block);
    transpose_rows(first, count, block);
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

  void copy_rows(Index first, Index count, SparseBlock<Scalar>& block) const {
    Index* const starts = block.starts.data();
    for (Index i = 0; i < count; ++i)
      starts[i + 1] = starts[i] + end(first + i) - arrays_.starts[first + i];
    block.resize(starts[count]);
    for (Index i = 0; i < count; ++i) {
      Index k = arrays_.starts[first + i];
      for (Index entry = starts[i]; entry < starts[i + 1]; ++entry, ++k) {
        block.set(entry, arrays_.indices[k], arrays_.values[k]);
      }
    }
  }

  /// A counting sort by row. next[i] begins as the start of row i, and ends as that of row i + 1.
  void transpose_rows(Index first, Index count, SparseBlock<Scalar>& block) const {
    const Integer* const rows = arrays_.indices;
    Index* const next = block.starts.data() + 1;
    block.bookmarks.resize(static_cast<std::size_t>(arrays_.lines));
    Index* const marks = block.bookmarks.data();
    for (Index j = 0; j < arrays_.lines; ++j) {
      const Index last = end(j);
      marks[j] = find(j, first, marks[j]);
      for (Index k = marks[j]; k < last && rows[k] < first + count; ++k)
        ++next[rows[k] - first + 1];
    }
    std::partial_sum(next, next + count + 1, next);
    block.resize(next[count]);
    for (Index j = 0; j < arrays_.lines; ++j) {
      const Index last = end(j);
      Index k = marks[j];
      for (; k < last && rows[k] < first + count; ++k)
        block.set(next[rows[k] - first]++, j, arrays_.values[k]);
      marks[j] = k;
    }
  }

  /// A column's first entry at or below `row`. A right guess saves the search.
  Index find(Index column, Index row, Index guess) const {
    const Integer* const rows = arrays_.indices;
    const Index start = arrays_.starts[column];
    const Index last = end(column);
    if (guess >= start && guess <= last && (guess == start || rows[guess - 1] < row) &&
        (guess == last || rows[guess] >= row))
      return guess;
    return std::lower_bound(rows + start, rows + last, row) - rows;
  }

  Arrays arrays_;
  Index entries_ = 0;
};

}  // namespace evidence::detail
