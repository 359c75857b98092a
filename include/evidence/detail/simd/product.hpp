#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <array>

namespace evidence::detail {

/// Rows that fill the product's tile on every instruction set.
inline constexpr Index product_rows = 24;

/// C += A B. C and A are column-major, and have a multiple of `product_rows` rows.
template <class T>
struct ProductKernel {
  static void portable(T* c, const T* a, Index rows, View<T> b) {
    Matrix<T> copied;
    if (b.row_step != 1) {
      copied = tabulate(b.rows, b.cols, [&](Index i, Index j) { return b(i, j); });
      b = view_of(copied);
    }
    using Stored = Eigen::Map<const Matrix<T>, 0, Eigen::OuterStride<>>;
    Eigen::Map<Matrix<T>>(c, rows, b.cols).noalias() +=
        Stored(a, rows, b.rows, Eigen::OuterStride<>(rows)) *
        Stored(b.data, b.rows, b.cols, Eigen::OuterStride<>(b.col_step));
  }

#if EVIDENCE_X86_KERNELS
  template <int Bytes>
  EVIDENCE_SIMD static void simd(T* c, const T* a, Index rows, View<T> b) {
    using L = Lanes<T, Bytes>;
    constexpr Index most = 128;  // A strip this deep stays in the first-level cache.
    constexpr Index panel = most * L::size;
    alignas(Bytes) std::array<T, 3 * panel> strip;
    for (Index k = 0; k < b.rows; k += most) {
      const Index depth = std::min(most, b.rows - k);
      for (Index i = 0; i < rows; i += 3 * L::size) {
        for (Index step = 0; step < depth; ++step) {
          EVIDENCE_UNROLL for (int v = 0; v < 3; ++v) {
            typename L::Vec values;
            L::load(values, a + (k + step) * rows + i + v * L::size);
            L::store(strip.data() + v * panel + step * L::size, values);
          }
        }
        Index j = 0;
        for (; j + L::tile_columns <= b.cols; j += L::tile_columns) {
          multiply_tile<Bytes, 3, L::tile_columns>(c + j * rows + i, rows, strip.data(), panel,
                                                   &b(k, j), b.row_step, b.col_step, depth);
        }
        for (; j < b.cols; ++j) {
          multiply_tile<Bytes, 3, 1>(c + j * rows + i, rows, strip.data(), panel, &b(k, j),
                                     b.row_step, b.col_step, depth);
        }
      }
    }
  }
#endif
};

/// Rounds up to a multiple of `product_rows`.
inline Index whole_product_rows(Index rows) {
  return (rows + product_rows - 1) / product_rows * product_rows;
}

/// C += A B for contiguous column-major C and A.
template <class Sum, class Left, class T>
void add_product(Sum&& c, const Left& a, const View<T>& b) {
  eigen_assert(c.rows() % product_rows == 0 && c.rows() == a.rows() && a.cols() == b.rows);
  if (b.rows == 0 || b.cols == 0) return;
  run_kernel<ProductKernel, T>(c.data(), static_cast<const T*>(a.data()), c.rows(), b);
}

}  // namespace evidence::detail
