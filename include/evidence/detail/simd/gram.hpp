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

#if EVIDENCE_X86_KERNELS
  template <int Bytes>
  EVIDENCE_SIMD static void simd(const Block<T>* block, T* room, Work<T>* gram, Index step) {
    using L = Lanes<T, Bytes>;
    const Index panel_step = PanelPacker<T, Bytes>::pack(*block, room);
    const Index cols = block->cols();
    const Index depth = block->rows();
    // A band of panels stays in the second-level cache while all later columns pass by it.
    constexpr Index band = 24;
    for (Index first = 0; first * L::size < cols; first += band) {
      for (Index j = first * L::size; j < cols;) {
        const T* factors = room + j / L::size * panel_step + j % L::size;
        const Index panels = std::min(band, j / L::size + 1 - first);
        Work<T>* sums = gram + j * step + first * L::size;
        const T* vectors = room + first * panel_step;
        if (cols - j > L::tile_columns / 2) {
          multiply_band<Bytes, L::tile_columns>(sums, step, vectors, panel_step, panels, factors,
                                                depth);
          j += L::tile_columns;
        } else {
          multiply_band<Bytes, 2>(sums, step, vectors, panel_step, panels, factors, depth);
          j += 2;
        }
      }
    }
  }

 private:
  template <int Bytes, int Columns>
  EVIDENCE_SIMD static void multiply_band(Work<T>* c, Index c_step, const T* a, Index a_panel,
                                          Index panels, const T* b, Index depth) {
    constexpr int lanes = Lanes<T, Bytes>::size;
    while (panels > 0) {
      // Two tiles of two registers beat one of three and one of one.
      const Index taken = panels == 4 ? 2 : std::min<Index>(panels, 3);
      if (taken == 3) multiply_tile<Bytes, 3, Columns>(c, c_step, a, a_panel, b, lanes, 1, depth);
      if (taken == 2) multiply_tile<Bytes, 2, Columns>(c, c_step, a, a_panel, b, lanes, 1, depth);
      if (taken == 1) multiply_tile<Bytes, 1, Columns>(c, c_step, a, a_panel, b, lanes, 1, depth);
      c += taken * lanes;
      a += taken * a_panel;
      panels -= taken;
    }
  }
#endif
};

}  // namespace evidence::detail
