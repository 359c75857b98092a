#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/packet.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace evidence::detail {

/// Rows that fill whole registers on every instruction set.
inline constexpr Index register_rows = 8;

/// Rows that fill the product's largest tile on every instruction set.
inline constexpr Index product_rows = 3 * register_rows;

/// C += A B. C and A are column-major, and have a multiple of `register_rows` rows.
template <class T>
struct ProductKernel {
  /// A strip of A this deep stays in the first-level cache.
  static constexpr Index strip_depth = 128;

  /// Not Eigen's own product, which starts threads of its own under OpenMP.
  static void portable(T* c, const T* a, Index rows, View<T> b) {
    std::array<T, strip_depth * register_rows> strip;
    for (Index k = 0; k < b.rows; k += strip_depth) {
      const View<T> factors = b.middle_rows(k, std::min(strip_depth, b.rows - k));
      for (Index i = 0; i < rows; i += register_rows) {
        for (Index step = 0; step < factors.rows; ++step) {
          std::copy_n(a + (k + step) * rows + i, register_rows,
                      strip.data() + step * register_rows);
        }
        for (Index j = 0; j < b.cols; j += 3) {
          add_tile(c + i, rows, strip.data(), factors, j,
                   std::make_index_sequence<register_rows / P::size>());
        }
      }
    }
  }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static void simd(T* c, const T* a, Index rows, View<T> b) {
    using L = Lanes<T, Set::bytes>;
    constexpr Index panel = strip_depth * L::size;
    alignas(Set::bytes) std::array<T, 3 * panel> strip;
    for (Index k = 0; k < b.rows; k += strip_depth) {
      const Index depth = std::min(strip_depth, b.rows - k);
      for (Index i = 0; i < rows; i += 3 * L::size) {
        const Index panels = std::min<Index>(3, (rows - i) / L::size);
        for (Index step = 0; step < depth; ++step) {
          for (Index v = 0; v < panels; ++v) {
            typename L::Vec values;
            L::load(values, a + (k + step) * rows + i + v * L::size);
            L::store(strip.data() + v * panel + step * L::size, values);
          }
        }
        for (Index j = 0; j < b.cols;) {
          const StridedFactors<T> factors{&b(k, j), b.row_step, b.col_step};
          T* sums = c + j * rows + i;
          if (j + Set::strided_tile_columns <= b.cols) {
            multiply_panels<Set, Set::strided_tile_columns>(sums, rows, strip.data(), panel, panels,
                                                            factors, depth);
            j += Set::strided_tile_columns;
          } else {
            multiply_panels<Set, 1>(sums, rows, strip.data(), panel, panels, factors, depth);
            ++j;
          }
        }
      }
    }
  }
#endif

 private:
  using P = Packet<T, register_rows>;

  /// Up to three columns from j on, whose sums fill twelve registers of SSE2. V counts the packets
  /// down a column.
  template <std::size_t... V>
  static void add_tile(T* c, Index c_step, const T* strip, const View<T>& b, Index j,
                       std::index_sequence<V...> /*packets*/) {
    const Index last = std::min(j + 2, b.cols - 1);
    const Index middle = std::min(j + 1, last);
    using Column = std::array<P, sizeof...(V)>;
    const auto add_multiple = [&](Column& sum, T factor) {
      (sum[V].add_product(P::load(strip + V * P::size), P::of(factor)), ...);
    };
    std::array<Column, 3> sums;
    for (Index k = 0; k < b.rows; ++k, strip += register_rows) {
      add_multiple(sums[0], b(k, j));
      add_multiple(sums[1], b(k, middle));
      add_multiple(sums[2], b(k, last));
    }
    const auto add_to = [](T* to, const Column& sum) {
      ((P::load(to + V * P::size) + sum[V]).store(to + V * P::size), ...);
    };
    add_to(c + j * c_step, sums[0]);
    if (middle > j) add_to(c + middle * c_step, sums[1]);
    if (last > middle) add_to(c + last * c_step, sums[2]);
  }
};

/// Rounds up to a multiple of `product_rows`.
inline Index whole_product_rows(Index rows) {
  return (rows + product_rows - 1) / product_rows * product_rows;
}

/// Rounds up to a multiple of `register_rows`.
inline Index whole_register_rows(Index rows) {
  return (rows + register_rows - 1) / register_rows * register_rows;
}

template <class T>
void add_product(T* c, const T* a, Index rows, const View<T>& b) {
  if (b.rows > 0 && b.cols > 0) run_kernel<ProductKernel, T>(c, a, rows, b);
}

EVIDENCE_ENTRY_POINT(void add_product(double*, const double*, Index, const View<double>&));

/// C += A B for contiguous column-major C and A, with a multiple of `register_rows` rows.
template <class Sum, class Left, class T>
void add_product(Sum&& c, const Left& a, const View<T>& b) {
  eigen_assert(c.rows() % register_rows == 0 && c.rows() == a.rows() && a.cols() == b.rows);
  add_product<T>(c.data(), a.data(), c.rows(), b);
}

}  // namespace evidence::detail
