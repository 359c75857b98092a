#pragma once

#include <evidence/detail/sparse_rows.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace evidence::detail {

/// The sum of w r r' over sparse rows r. A row of k entries costs k (k + 1) / 2 multiply-adds.
/// `Sum` is `Real`, or `DoubleWord<Real>` to keep twice the digits at several times the cost.
template <class Real, class Sum = Real>
class SparseGram {
 public:
  explicit SparseGram(Index cols) : cols_(cols), upper_(start_of(cols)) {}

  /// The row with values[k] in columns[k], for k < count. The columns must ascend.
  void add(const Index* columns, const Real* values, Index count, Real weight) {
    for (Index b = 0; b < count; ++b) add_to_column<Sum>(columns, values, b, weight);
  }

  /// Many rows, with a weight each. In a large triangle nearly every sum misses the cache, so the
  /// next row's sums are fetched while this row's are added. A `Product` of `Real` rounds each
  /// term, but not their sum.
  template <class Product = Sum>
  void add(const SparseBlock<Real>& rows, const Real* weights, Index count) {
    const bool looks_ahead = upper_.size() * sizeof(Sum) > cache_bytes;
    for (Index i = 0; i < count; ++i) {
      const Index* const columns = rows.columns.data() + rows.start(i);
      const Real* const values = rows.values.data() + rows.start(i);
      const Index size = rows.start(i + 1) - rows.start(i);
      const Index next_size =
          looks_ahead && i + 1 < count ? rows.start(i + 2) - rows.start(i + 1) : 0;
      for (Index b = 0; b < std::max(size, next_size); ++b) {
        if (b < next_size) prefetch(columns + size, b);
        if (b < size) add_to_column<Product>(columns, values, b, weights[i]);
      }
    }
  }

  void add(const SparseGram& other) {
    for (std::size_t k = 0; k < upper_.size(); ++k) upper_[k] = upper_[k] + other.upper_[k];
  }

  Index cols() const { return cols_; }

  /// Entries (i, j) and (j, i) are one number.
  Sum& operator()(Index i, Index j) { return upper_[place_of(i, j)]; }
  const Sum& operator()(Index i, Index j) const { return upper_[place_of(i, j)]; }

 private:
  static constexpr std::size_t cache_bytes = 1U << 19U;  // A second-level cache holds this much.

  static std::size_t start_of(Index j) { return static_cast<std::size_t>(j * (j + 1)) / 2; }
  static std::size_t place_of(Index i, Index j) {
    return start_of(std::max(i, j)) + static_cast<std::size_t>(std::min(i, j));
  }

  /// Adds the products of a row's entry b with its entries up to b.
  template <class Product>
  void add_to_column(const Index* columns, const Real* values, Index b, Real weight) {
    Sum* const column = upper_.data() + start_of(columns[b]);
    const Product weighted = Product{weight} * values[b];
    for (Index a = 0; a <= b; ++a) column[columns[a]] = column[columns[a]] + weighted * values[a];
  }

  /// Asks for the sums that `add_to_column` will need. Unless this is inlined, GCC drops the call.
  EIGEN_ALWAYS_INLINE void prefetch([[maybe_unused]] const Index* columns,
                                    [[maybe_unused]] Index b) const {
#ifdef __GNUC__
    const Sum* const column = upper_.data() + start_of(columns[b]);
    for (Index a = 0; a < b; ++a) __builtin_prefetch(column + columns[a]);
#endif
  }

  Index cols_;
  std::vector<Sum> upper_;  ///< the upper triangle, column by column
};

}  // namespace evidence::detail
