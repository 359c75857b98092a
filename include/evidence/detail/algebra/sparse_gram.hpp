#pragma once

#include <evidence/detail/types.hpp>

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
    for (Index b = 0; b < count; ++b) {
      Sum* const column = upper_.data() + start_of(columns[b]);
      const Sum weighted = Sum{weight} * values[b];
      for (Index a = 0; a <= b; ++a) column[columns[a]] = column[columns[a]] + weighted * values[a];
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
  static std::size_t start_of(Index j) { return static_cast<std::size_t>(j * (j + 1) / 2); }
  static std::size_t place_of(Index i, Index j) {
    return start_of(std::max(i, j)) + static_cast<std::size_t>(std::min(i, j));
  }

  Index cols_;
  std::vector<Sum> upper_;  ///< the upper triangle, column by column
};

}  // namespace evidence::detail
