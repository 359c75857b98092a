#pragma once

#include <evidence/detail/algebra/accumulator.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/threads.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace evidence::detail {

/// Products of B = A W', where each of the k rows of W is a combination of A's columns. B is formed
/// row by row, so a small combination keeps the digits that A'A would lose.
template <class Real>
struct RowProducts {
  Matrix<Real> gram;   ///< B'B, k x k
  Matrix<Real> cross;  ///< B'A, k x columns, or k x 0 if it was not asked for
};

/// Reads the rows of some A again, for a given W.
template <class Real>
using SecondPass = Callback<RowProducts<Real>(const Matrix<Real>& combinations, bool with_cross)>;

/// One thread's running `RowProducts` over blocks of rows.
template <class Real>
class RowProductSum {
 public:
  /// Twice the depth of the product's strips, less a little, so that the columns of a copied block
  /// fall in different cache sets.
  static constexpr Index block_rows = 248;

  RowProductSum() = default;
  RowProductSum(const Matrix<Real>& combinations, bool with_cross)
      : count_(combinations.rows()),
        combinations_(zeros<Real>(whole_register_rows(count_), combinations.cols())),
        cross_(zeros<Real>(combinations_.rows(), with_cross ? combinations_.cols() : 0)),
        gram_(Form::gram, count_),
        ones_(filled<Real>(count_, 1)) {
    view_of(combinations).copy_to(combinations_);
  }

  void add(const View<Real>& rows) {
    images_ = zeros<Real>(combinations_.rows(), rows.rows);
    add_product(images_, combinations_, rows.transposed());
    if (cross_.size() > 0) add_product(cross_, images_, rows);
    gram_.add(view_of(images_).middle_rows(0, count_).transposed(), ones_);
  }

  void add(const RowProductSum& other) {
    subtract_multiple<Real>(cross_.data(), other.cross_.data(), cross_.size(), -1);
    gram_.add(other.gram_);
  }

  RowProducts<Real> total() const {
    return {gram_.symmetric(),
            tabulate(count_, cross_.cols(), [&](Index i, Index j) { return cross_(i, j); })};
  }

 private:
  Index count_ = 0;
  Matrix<Real> combinations_;
  Matrix<Real> cross_;
  Matrix<Real> images_;  ///< B' for the block
  Accumulator<Real> gram_;
  Vector<Real> ones_;
};

/// read(first, count, room) gives those rows of A, which it may keep in `room`.
template <class Real>
using BlockReader = std::function<View<Real>(Index, Index, Matrix<Real>&)>;

/// The products over `rows` rows. Each thread takes a copy of `read`.
template <class Real>
RowProducts<Real> row_products(Index rows, const Matrix<Real>& combinations, bool with_cross,
                               int allowed_threads, const BlockReader<Real>& read) {
  constexpr Index block = RowProductSum<Real>::block_rows;
  const auto per_row =
      static_cast<double>(4 * whole_register_rows(combinations.rows()) * combinations.cols());
  const Index threads = std::min(threads_for(allowed_threads, static_cast<double>(rows) * per_row),
                                 (rows + block - 1) / block);
  std::vector<RowProductSum<Real>> sums(static_cast<std::size_t>(threads));
  for (auto& sum : sums) sum = {combinations, with_cross};
  in_parallel(threads, [&](Index part) {
    const auto own_read = read;  // NOLINT(performance-unnecessary-copy-initialization)
    Matrix<Real> room;
    for_each_block(rows, block, part, threads, [&](Index first, Index count) {
      sums.data()[part].add(own_read(first, count, room));
    });
  });
  for (std::size_t part = 1; part < sums.size(); ++part) sums[0].add(sums[part]);
  return sums[0].total();
}

}  // namespace evidence::detail
