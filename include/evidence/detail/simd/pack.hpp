#pragma once

#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/lanes.hpp>
#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace evidence::detail {

/// A few hundred rows of up to three matrices side by side, standing for
///   (x_ij - shift_j) * scale_j * row_scale_i.
template <class T>
struct Block {
  std::array<View<T>, 3> parts;
  const T* shift = nullptr;
  const T* scale = nullptr;
  const T* row_scale = nullptr;  ///< null for ones

  Index rows() const { return parts[0].rows; }
  Index cols() const { return parts[0].cols + parts[1].cols + parts[2].cols; }

  /// From column j to the end of the part that holds it.
  View<T> from_column(Index j) const {
    std::size_t part = 0;
    while (j >= parts[part].cols) j -= parts[part++].cols;
    const View<T>& whole = parts[part];
    return {&whole(0, j), whole.rows, whole.cols - j, whole.row_step, whole.col_step};
  }
};

/// Room to pack a block.
template <class T>
AlignedMatrix<T> packing_room(Index rows, Index cols) {
  return AlignedMatrix<T>(rows + 1, padded(cols));
}

/// Hints that a contiguous column will soon be read.
template <class T>
EIGEN_ALWAYS_INLINE void prefetch([[maybe_unused]] const View<T>& column) {
#if EVIDENCE_VECTOR_KERNELS
  constexpr auto per_line = static_cast<Index>(64 / sizeof(T));
  for (Index i = 0; i < column.rows; i += per_line) __builtin_prefetch(&column(i, 0));
#endif
}

/// Writes the block out as a column-major matrix.
template <class T>
void pack_columns(const Block<T>& block, T* room) {
  const Index rows = block.rows();
  for (Index j = 0; j < block.cols(); ++j, room += rows) {
    block.from_column(j).column(0).copy_to(room, rows);
    ShiftKernel<T>::template simd<Portable>(room, room, rows, block.shift[j], block.scale[j]);
    for (Index i = 0; i < rows && block.row_scale != nullptr; ++i) room[i] *= block.row_scale[i];
  }
}

#if EVIDENCE_VECTOR_KERNELS

/// Asks for the rows that follow a block's widest part, a few cache lines at a time, so that memory
/// works while the processor does. It is only a hint: there need be no such rows.
template <class T>
class NextBlock {
 public:
  explicit NextBlock(const Block<T>& block) {
    View<T> part = block.parts[block.parts[1].cols > block.parts[0].cols ? 1 : 0];
    run_ = reinterpret_cast<std::uintptr_t>(part.data) + bytes(part.rows * part.row_step);
    if (part.row_step != 1) part = part.transposed();
    run_bytes_ = bytes(part.rows);
    run_step_ = bytes(part.col_step);
    runs_ = part.row_step == 1 ? part.cols : 0;
  }

  Index lines() const { return runs_ * static_cast<Index>(run_bytes_ / line + 1); }

  EVIDENCE_SIMD void fetch(Index count) {
    for (; count > 0 && runs_ > 0; --count) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
      __builtin_prefetch(reinterpret_cast<const void*>(run_ + offset_), 0, 2);
      offset_ += line;
      if (offset_ <= run_bytes_) continue;
      offset_ = 0;
      run_ += run_step_;
      --runs_;
    }
  }

 private:
  static constexpr std::uintptr_t line = 64;
  static std::uintptr_t bytes(Index count) {
    return static_cast<std::uintptr_t>(count) * sizeof(T);
  }

  std::uintptr_t run_;  ///< a run is a contiguous column or row
  std::uintptr_t run_bytes_;
  std::uintptr_t run_step_;
  std::uintptr_t offset_ = 0;
  Index runs_;
};

/// Writes the block out in panels one register wide, each a run of rows, padded with zero columns.
template <class T, class Set>
struct PanelPacker {
  using L = Lanes<T, Set::bytes>;
  using Vec = typename L::Vec;

  /// Returns the distance between panels. The spare row keeps them in different cache sets.
  EVIDENCE_SIMD static Index pack(const Block<T>& block, T* room) {
    const Index rows = block.rows();
    const Index cols = block.cols();
    const Index panel_step = (rows + 1) * L::size;
    // Follow the source through memory: a few rows at a time if it is row-major.
    const bool by_rows = block.from_column(cols / 2).col_step == 1;
    const Index run = by_rows ? 16 : rows;
    for (Index first = 0; first < rows; first += run) {
      const Index end = std::min(rows, first + run);
      for (Index j = 0; j < cols; j += L::size) {
        T* panel = room + j / L::size * panel_step;
        const Index done = pack_vectors(block, j, first, end, panel);
        if (done < end) pack_scalars(block, j, done, end, panel);
      }
    }
    if (block.row_scale != nullptr) {
      for (Index j = 0; j < cols; j += L::size) {
        scale_rows(room + j / L::size * panel_step, block.row_scale, rows);
      }
    }
    return panel_step;
  }

 private:
  /// Packs the rows that whole registers can, and returns where they end.
  EVIDENCE_SIMD static Index pack_vectors(const Block<T>& block, Index j, Index i, Index end,
                                          T* panel) {
    const View<T> source = block.from_column(j);
    if (source.cols < L::size) return i;
    Vec shift;
    Vec scale;
    L::load(shift, block.shift + j);
    L::load(scale, block.scale + j);
    if (source.col_step == 1) {
      for (; i < end; ++i) {
        Vec row;
        L::load(row, &source(i, 0));
        row = (row - shift) * scale;
        L::store(panel + i * L::size, row);
      }
    } else if (source.row_step == 1) {
      for (; i + L::size <= end; i += L::size) {
        Vec square[L::size];  // NOLINT(modernize-avoid-c-arrays)
        EVIDENCE_UNROLL for (int k = 0; k < L::size; ++k) {
          L::load(square[k], source.data + k * source.col_step + i);
        }
        L::transpose(square);
        EVIDENCE_UNROLL for (int k = 0; k < L::size; ++k) {
          square[k] = (square[k] - shift) * scale;
          L::store(panel + (i + k) * L::size, square[k]);
        }
      }
    }
    return i;
  }

  EVIDENCE_SIMD static void pack_scalars(const Block<T>& block, Index j, Index first, Index end,
                                         T* panel) {
    const Vec zero{};
    for (Index i = first; i < end; ++i) L::store(panel + i * L::size, zero);
    const Index width = std::min<Index>(L::size, block.cols() - j);
    for (Index k = 0; k < width; ++k) {
      const View<T> source = block.from_column(j + k);
      const T shift = block.shift[j + k];
      const T scale = block.scale[j + k];
      for (Index i = first; i < end; ++i) panel[i * L::size + k] = (source(i, 0) - shift) * scale;
    }
  }

  EVIDENCE_SIMD static void scale_rows(T* panel, const T* factors, Index rows) {
    for (Index i = 0; i < rows; ++i) {
      Vec row;
      L::load(row, panel + i * L::size);
      row *= factors[i];
      L::store(panel + i * L::size, row);
    }
  }
};

#endif

}  // namespace evidence::detail
