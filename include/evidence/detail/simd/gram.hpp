#pragma once

#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pack.hpp>
#include <evidence/detail/tabulate.hpp>

#include <algorithm>

namespace evidence::detail {

/// Adds B'B to the upper triangle of `gram`, a square of side `step` = padded(columns). What it
/// leaves below the diagonal is unspecified. A float block is summed in float, and added in double.
template <class T>
struct GramKernel {
  static void portable(const Block<T>* block, T* room, Work<T>* gram, Index step) {
    const Index cols = block->cols();
    pack_columns(*block, room);
    using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const auto add_to = [&](T* sum, Index sum_step) {
      Eigen::Map<Matrix<T>, 0, Eigen::OuterStride<>>(sum, cols, cols,
                                                     Eigen::OuterStride<>(sum_step))
          .template selfadjointView<Eigen::Upper>()
          .rankUpdate(Eigen::Map<const Rows>(room, cols, block->rows()));
    };
    if constexpr (std::is_same_v<T, Work<T>>) {
      add_to(gram, step);
    } else {
      Vector<T> narrow = filled<T>(cols * cols, 0);
      add_to(narrow.data(), cols);
      for (Index j = 0; j < cols; ++j) {
        for (Index i = 0; i <= j; ++i) gram[i + j * step] += narrow(i + j * cols);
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
};

}  // namespace evidence::detail
