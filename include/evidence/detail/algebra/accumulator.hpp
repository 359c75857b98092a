#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/simd/gram.hpp>
#include <evidence/detail/simd/householder.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/threads.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Two ways to hold B'B.
enum class Form {
  gram,     ///< itself, in the upper triangle
  triangle  ///< as L L', with L lower triangular: half the condition number's digits are saved
};

/// Rows to a block: few enough for the cache, many enough to repay a pass over the square.
inline Index block_rows(Index cols) { return cols > 32 ? 256 : 128; }

/// The rounding in a Gram entry, relative to its columns' norms. Within a block the kernel rounds
/// in T; over the blocks, errors add like a random walk.
template <class T>
Work<T> gram_rounding(Index rows) {
  const auto blocks = static_cast<Work<T>>(rows) / 128;
  return 2 * epsilon<T> + std::sqrt(blocks) * epsilon<Work<T>> / 4;
}

/// The running B'B of blocks of rows. Only the Gram form takes float blocks.
template <class T>
class Accumulator {
 public:
  using Real = Work<T>;

  Accumulator() = default;
  EIGEN_DONT_INLINE Accumulator(Form form, Index cols)
      : form_(form),
        cols_(cols),
        square_(padded(cols), padded(cols)),
        room_(packing_room<T>(block_rows(cols), cols)) {
    square_.set_zero();
  }

  auto square() { return square_.map().topLeftCorner(cols_, cols_); }
  Real& operator()(Index i, Index j) { return square_(i, j); }
  View<Real> view() const { return {square_.data(), cols_, cols_, 1, square_.rows()}; }

  /// The Gram form, with both triangles.
  Matrix<Real> symmetric() const {
    const View<Real> upper = view();
    return tabulate(cols_, cols_,
                    [&](Index i, Index j) { return upper(std::min(i, j), std::max(i, j)); });
  }

  void add(const Block<T>& block);

  /// Adds the share that `part` of `parts` has in the rows x_ij * scale_j * row_scale_i.
  EIGEN_DONT_INLINE void add(const View<T>& rows, const Vector<T>& scale,
                             const T* row_scale = nullptr, Index part = 0, Index parts = 1) {
    const Vector<T> no_shift = filled<T>(cols_, 0);
    for_each_block(rows.rows, block_rows(cols_), part, parts, [&](Index first, Index count) {
      add({{rows.middle_rows(first, count)},
           no_shift.data(),
           scale.data(),
           row_scale != nullptr ? row_scale + first : nullptr});
    });
  }

  void add(const Accumulator& other) {
    if (form_ == Form::gram) {
      subtract_multiple<Real>(square_.data(), other.square_.data(), square_.size(), -1);
    } else if constexpr (std::is_same_v<T, Real>) {
      add(other.view().transposed(), filled<T>(cols_, 1));
    }
  }

 private:
  Form form_ = Form::gram;
  Index cols_ = 0;
  AlignedMatrix<Real> square_;
  AlignedMatrix<T> room_;
};

template <class T>
using Fill = std::common_type_t<Callback<void(Accumulator<T>&, Index)>>;

/// Gives each thread an accumulator to `fill(accumulator, part)`, and adds them up in order.
template <class T>
Accumulator<T> accumulate(Form form, Index cols, Index threads, const Fill<T>& fill) {
  std::vector<Accumulator<T>> parts(static_cast<std::size_t>(threads));
  in_parallel(threads, [&](Index part) { fill(parts.data()[part] = {form, cols}, part); });
  for (std::size_t part = 1; part < parts.size(); ++part) parts[0].add(parts[part]);
  return std::move(parts[0]);
}

/// Copies the upper triangle over the lower.
template <class Square>
void mirror_upper(Square&& square) {
  for (Index j = 1; j < square.cols(); ++j) {
    for (Index i = 0; i < j; ++i) square(j, i) = square(i, j);
  }
}

/// B'B for B_ij = rows_ij * row_scale_i.
template <class Real>
Matrix<Real> gram_of(const View<Real>& rows, const Real* row_scale, int allowed_threads) {
  const auto cols = static_cast<double>(rows.cols);
  const Index threads = threads_for(allowed_threads, static_cast<double>(rows.rows) * cols * cols);
  const Vector<Real> ones = filled<Real>(rows.cols, 1);
  const auto fill = [&](Accumulator<Real>& sum, Index part) {
    sum.add(rows, ones, row_scale, part, threads);
  };
  return accumulate<Real>(Form::gram, rows.cols, threads, fill).symmetric();
}

template <class T>
void Accumulator<T>::add(const Block<T>& block) {
  if (form_ == Form::gram) {
    run_kernel<GramKernel, T>(&block, room_.data(), square_.data(), square_.rows());
  } else if constexpr (std::is_same_v<T, Real>) {
    run_kernel<HouseholderKernel, T>(&block, room_.data(), square_.data(), square_.rows());
  }
}

EVIDENCE_ENTRY_POINT(void Accumulator<double>::add(const Block<double>&));
EVIDENCE_ENTRY_POINT(Matrix<double> gram_of(const View<double>&, const double*, int));

}  // namespace evidence::detail
