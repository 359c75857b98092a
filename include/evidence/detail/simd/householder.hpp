#pragma once

#include <evidence/detail/scaling.hpp>
#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pack.hpp>

#include <cmath>

namespace evidence::detail {

/// The reflection I - tau v v', v = (head, x), that takes (pivot, x) to (image, 0).
template <class T>
struct Reflection {
  T head = 0;
  T tau = 0;
  T image = 0;

  Reflection() = default;
  Reflection(T pivot, T x_squared) : image(pivot) {
    if (x_squared < tiny_square<T>) return;  // Data is scaled near 1, so this x is nothing.
    image = -std::copysign(std::sqrt(pivot * pivot + x_squared), pivot);
    head = pivot - image;
    tau = -1 / (image * head);
  }
};

/// Folds a block B into a triangle by Householder QR, so that R'R grows by B'B with no product
/// formed. Row j of R starts at triangle + j * step, where step = padded(columns).
template <class T>
struct HouseholderKernel {
  static void portable(const Block<T>* block, T* room, T* triangle, Index step) {
    pack_columns(*block, room);
    const Index rows = block->rows();
    for (Index j = 0; j < block->cols(); ++j) {
      T* row = triangle + j * step;
      const T* v = room + j * rows;
      const Reflection<T> reflection(row[j], dot_portably(v, v, rows));
      row[j] = reflection.image;
      for (Index k = j + 1; k < block->cols(); ++k) {
        T* column = room + k * rows;
        const T w = reflection.tau * (reflection.head * row[k] + dot_portably(v, column, rows));
        row[k] -= reflection.head * w;
        SubtractKernel<T>::template simd<Portable>(column, v, rows, w);
      }
    }
  }

#if EVIDENCE_VECTOR_KERNELS
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  template <class Set>
  EVIDENCE_SIMD static void simd(const Block<T>* block, T* room, T* triangle, Index step) {
    constexpr int lanes = Lanes<T, Set::bytes>::size;
    const Index panel_step = PanelPacker<T, Set>::pack(*block, room);
    const Index cols = block->cols();
    // Each pair of panels meets once, and takes a share of the next block's cache lines.
    NextBlock<T> ahead(*block);
    const Index lines_per_panel = ahead.lines() * 2 * lanes * lanes / (cols * cols) + 1;
    for (Index j = 0; j < cols; j += lanes) {
      Panel<Set> panel{room + j / lanes * panel_step, block->rows(), step, {}, {}};
      T* corner = triangle + j * step;
      panel.factor(corner + j, std::min<Index>(lanes, cols - j));
      for (Index k = j + lanes; k < cols;) {
        T* later = room + k / lanes * panel_step;
        const Index left = (cols - k + lanes - 1) / lanes;
        const Index taken = left == 4 ? 2 : std::min<Index>(left, 3);
        ahead.fetch(taken * lines_per_panel);
        if (taken == 3) panel.template reflect<3>(later, panel_step, corner + k);
        if (taken == 2) panel.template reflect<2>(later, panel_step, corner + k);
        if (taken == 1) panel.template reflect<1>(later, panel_step, corner + k);
        k += taken * lanes;
      }
    }
  }

 private:
  /// One register's width of reflections, found together and then applied together.
  template <class Set>
  struct Panel {
    using L = Lanes<T, Set::bytes>;
    using Vec = typename L::Vec;

    T* values;
    Index rows;
    Index step;
    Reflection<T> reflections[L::size];
    Vec overlaps[L::size];  ///< overlaps[j][l] = v_j'v_l for l < j

    EVIDENCE_SIMD void factor(T* corner, Index width) {
      Vec later = Vec{} + 1;
      for (Index j = 0; j < width; ++j) {
        multiply_by_column(overlaps[j], j);
        T* r = corner + j * step;
        const Reflection<T> reflection = reflections[j] = {r[j], overlaps[j][j]};
        later[j] = 0;
        Vec row;
        L::load(row, r);
        const Vec w = (row * reflection.head + overlaps[j]) * reflection.tau * later;
        row -= w * reflection.head;
        L::store(r, row);
        r[j] = reflection.image;
        for (Index i = 0; i < rows && j + 1 < width; ++i) {
          L::load(row, values + i * L::size);
          row -= w * values[i * L::size + j];
          L::store(values + i * L::size, row);
        }
      }
    }

    /// Four sums hide the latency of the multiply-add.
    EVIDENCE_SIMD void multiply_by_column(Vec& products, Index j) const {
      Vec sums[4] = {};
      Vec row;
      Index i = 0;
      for (; i + 4 <= rows; i += 4) {
        EVIDENCE_UNROLL for (int k = 0; k < 4; ++k) {
          L::load(row, values + (i + k) * L::size);
          sums[k] += row * values[(i + k) * L::size + j];
        }
      }
      for (; i < rows; ++i) {
        L::load(row, values + i * L::size);
        sums[0] += row * values[i * L::size + j];
      }
      products = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }

    template <int Panels>
    EVIDENCE_SIMD void reflect(T* later, Index panel_step, T* r) const {
      constexpr int width = Panels * L::size;
      T products[L::size * width] = {};
      multiply_tile<Set, Panels, L::size>(products, width, later, panel_step,
                                          PackedFactors<T>{values, 0}, rows);
      Vec w[L::size][Panels];
      EVIDENCE_UNROLL for (int j = 0; j < L::size; ++j) {
        EVIDENCE_UNROLL for (int p = 0; p < Panels; ++p) {
          Vec row;
          L::load(row, r + j * step + p * L::size);
          L::load(w[j][p], products + j * width + p * L::size);
          EVIDENCE_UNROLL for (int l = 0; l < j; ++l) w[j][p] -= w[l][p] * overlaps[j][l];
          w[j][p] = (w[j][p] + row * reflections[j].head) * reflections[j].tau;
          row -= w[j][p] * reflections[j].head;
          L::store(r + j * step + p * L::size, row);
        }
      }
      const T* v = values;
      for (const T* end = v + rows * L::size; v < end; v += L::size, later += L::size) {
        Vec row[Panels];
        EVIDENCE_UNROLL for (int p = 0; p < Panels; ++p) L::load(row[p], later + p * panel_step);
        EVIDENCE_UNROLL for (int j = 0; j < L::size; ++j) {
          EVIDENCE_UNROLL for (int p = 0; p < Panels; ++p) row[p] -= w[j][p] * v[j];
        }
        EVIDENCE_UNROLL for (int p = 0; p < Panels; ++p) L::store(later + p * panel_step, row[p]);
      }
    }
  };
  // NOLINTEND(modernize-avoid-c-arrays)
#endif
};

}  // namespace evidence::detail
