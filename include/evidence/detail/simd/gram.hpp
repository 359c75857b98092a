#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pack.hpp>
#include <evidence/detail/simd/packet.hpp>

#include <algorithm>
#include <array>

namespace evidence::detail {

/// A row of the portable kernel's tile. The members have names, as an array would need its loops
/// unrolled to stay in registers.
template <class P>
struct ThreePackets {
  P first;
  P second;
  P third;

  void add_product(const ThreePackets& a, const P& factor) {
    first.add_product(a.first, factor);
    second.add_product(a.second, factor);
    third.add_product(a.third, factor);
  }
};

/// Adds B'B to the upper triangle of `gram`, a square of side `step` = padded(columns). What it
/// leaves below the diagonal is unspecified. A float block is summed in float, and added in double.
template <class T>
struct GramKernel {
  static void portable(const Block<T>* block, T* room, Work<T>* gram, Index step) {
    const Index rows = block->rows();
    const Index cols = block->cols();
    pack_columns(*block, room);
    // A band of columns stays in the second-level cache while all later columns pass by it.
    constexpr Index band = 48;
    for (Index first = 0; first < cols; first += band) {
      for (Index j = first; j < cols; j += 3) {
        for (Index i = first; i <= j && i < first + band; i += 3) {
          add_tile({room, rows, cols, 1, rows}, i, j, gram, step);
        }
      }
    }
  }

#if EVIDENCE_VECTOR_KERNELS
  template <class Set>
  EVIDENCE_SIMD static void simd(const Block<T>* block, T* room, Work<T>* gram, Index step) {
    using L = Lanes<T, Set::bytes>;
    const Index panel_step = PanelPacker<T, Set>::pack(*block, room);
    const Index cols = block->cols();
    const Index depth = block->rows();
    // A band of panels stays in the second-level cache while all later columns pass by it.
    constexpr Index band = 24;
    // The wide tile may overhang the last column by less than half its width, within a panel.
    constexpr Index widest_remainder =
        Set::tile_columns - std::min(Set::tile_columns / 2, int{L::size});
    for (Index first = 0; first * L::size < cols; first += band) {
      for (Index j = first * L::size; j < cols;) {
        const Index width = cols - j > widest_remainder ? Set::tile_columns : 2;
        const PackedFactors<T> factors{room + j / L::size * panel_step + j % L::size, panel_step};
        const Index panels = std::min(band, (j + width - 1) / L::size + 1 - first);
        Work<T>* sums = gram + j * step + first * L::size;
        const T* vectors = room + first * panel_step;
        if (width == 2) {
          const StridedFactors<T> pair{factors.data, L::size, 1};
          multiply_panels<Set, 2>(sums, step, vectors, panel_step, panels, pair, depth);
        } else {
          multiply_panels<Set, Set::tile_columns>(sums, step, vectors, panel_step, panels, factors,
                                                  depth);
        }
        j += width;
      }
    }
  }
#endif

 private:
  /// The products of up to three columns from i on with up to three from j on.
  static void add_tile(const View<T>& b, Index i, Index j, Work<T>* gram, Index step) {
    using P = Packet<T>;
    const auto three_from = [&](Index first) {
      const auto column = [&](Index k) { return b.data + std::min(k, b.cols - 1) * b.col_step; };
      return std::array<const T*, 3>{column(first), column(first + 1), column(first + 2)};
    };
    const std::array<const T*, 3> left = three_from(i);
    const std::array<const T*, 3> right = three_from(j);
    std::array<ThreePackets<P>, 3> sums;
    const Index whole = b.rows - b.rows % P::size;
    for (Index k = 0; k < whole; k += P::size) {
      const ThreePackets<P> values{P::load(left[0] + k), P::load(left[1] + k),
                                   P::load(left[2] + k)};
      sums[0].add_product(values, P::load(right[0] + k));
      sums[1].add_product(values, P::load(right[1] + k));
      sums[2].add_product(values, P::load(right[2] + k));
    }
    const std::array<T, 9> totals{sums[0].first.sum(), sums[0].second.sum(), sums[0].third.sum(),
                                  sums[1].first.sum(), sums[1].second.sum(), sums[1].third.sum(),
                                  sums[2].first.sum(), sums[2].second.sum(), sums[2].third.sum()};
    for (Index n = j; n < std::min(j + 3, b.cols); ++n) {
      for (Index m = i; m < std::min(i + 3, b.cols); ++m) {
        T total = totals.data()[m - i + 3 * (n - j)];
        for (Index k = whole; k < b.rows; ++k) total += b(k, m) * b(k, n);
        gram[m + n * step] += total;
      }
    }
  }
};

}  // namespace evidence::detail
