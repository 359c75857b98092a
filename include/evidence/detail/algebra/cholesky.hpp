#pragma once

// Cholesky's factorisation A = U'U, and what follows from the triangle U. All of it is one
// operation, X = X U^-1 on a strip of rows, whose work is done by the product kernel.

#include <evidence/detail/simd/product.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/detail/view.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// `product_rows` rows of a matrix, stored together so that they stay in the cache.
template <class Real>
class RowStrip {
 public:
  static constexpr Index height = product_rows;

  explicit RowStrip(Index cols) : values_(height, cols) {}

  Real& operator()(Index i, Index j) { return values_.data()[i + j * height]; }

  View<Real> view(Index rows) const { return view_of(values_).middle_rows(0, rows); }

  /// Takes up to `height` rows into the first columns, and pads them with zeros.
  void load(const View<Real>& rows) {
    if (rows.rows < height) clear();
    rows.copy_to(values_.data(), height);
  }
  void clear() { std::fill_n(values_.data(), values_.size(), Real{0}); }

  /// Columns `first` to `end` lose the product of columns `from` to `to` with those rows of
  /// `upper`.
  void subtract_product(Index first, Index end, Index from, Index to, const Matrix<Real>& upper) {
    if (to <= from || end <= first) return;
    Columns block(&(*this)(0, first), height, end - first);
    const auto negate = [&] {
      for (Index j = first; j < end; ++j) column(j) = -column(j);
    };
    negate();
    add_product(block, Columns(&(*this)(0, from), height, to - from),
                View<Real>{&upper(from, first), to - from, end - first, 1, upper.rows()});
    negate();
  }

  /// X = X U^-1 on columns `from` to `to`, where X is zero before `from`. A zero on U's diagonal
  /// gives a column of zeros.
  void solve(const Matrix<Real>& upper, Index from, Index to) {
    for (Index first = from; first < to; first += height) {
      const Index end = std::min(first + height, to);
      subtract_product(first, end, from, first, upper);
      for (Index j = first; j < end; ++j) {
        Column rest = column(j);
        for (Index k = first; k < j; ++k) rest -= upper(k, j) * column(k);
        column(j) = (upper(j, j) != 0 ? 1 / upper(j, j) : 0) * rest;
      }
    }
  }

 private:
  using Column = Eigen::Matrix<Real, height, 1>;
  using Columns = Eigen::Map<Matrix<Real>>;

  Eigen::Map<Column> column(Index j) { return Eigen::Map<Column>(&(*this)(0, j)); }

  Matrix<Real> values_;
};

/// Eliminates the first least.size() columns of a symmetric matrix, reading and writing only its
/// upper triangle. Their rows become those of U, and the rest becomes the Schur complement. A
/// squared pivot j that is not above least(j) is rounding, and gives a row of zeros.
template <class Real>
void partial_cholesky(Matrix<Real>& a, const Vector<Real>& least) {
  const Index count = least.size();
  RowStrip<Real> strip(a.cols());
  for (Index first = 0; first < a.cols(); first += strip.height) {
    const Index end = std::min(first + strip.height, a.cols());
    const Index known = std::min(first, count);
    const auto store = [&](Index from, Index to) {
      for (Index j = first; j < end; ++j) {
        for (Index i = from; i < std::min(to, j + 1); ++i) a(i, j) = strip(j - first, i);
      }
    };
    strip.load(View<Real>{&a(0, first), end - first, end, a.rows(), 1});
    strip.solve(a, 0, known);
    store(0, known);
    strip.subtract_product(known, end, 0, known, a);
    store(known, end);
    for (Index k = first; k < std::min(end, count); ++k) {
      a(k, k) = a(k, k) > least(k) ? std::sqrt(a(k, k)) : 0;
      const Real inverse = a(k, k) > 0 ? 1 / a(k, k) : 0;
      Real* row = &strip(0, 0);
      for (Index j = k + 1; j < end; ++j) {
        const Real entry = row[j - first] = a(k, j) *= inverse;
        Real* column = &a(first, j);
        for (Index i = k + 1 - first; i <= j - first; ++i) column[i] -= row[i] * entry;
      }
    }
  }
}

/// Calls task(strip, first row, rows) for each strip of `rows` rows. Threads take strips in turn,
/// since those of a triangle differ in cost.
template <class Real, class Task>
void for_each_strip(Index rows, Index cols, int allowed_threads, const Task& task) {
  const Index threads = threads_for(allowed_threads, static_cast<double>(rows * cols * cols) / 2);
  in_parallel(threads, [&](Index part) {
    RowStrip<Real> strip(cols);
    for (Index first = part * strip.height; first < rows; first += threads * strip.height) {
      task(strip, first, std::min(strip.height, rows - first));
    }
  });
}

/// (U^-1)', which is lower triangular, for the leading `size` columns of U.
template <class Real>
Matrix<Real> transposed_inverse(const Matrix<Real>& upper, Index size, int threads) {
  Matrix<Real> lower = Matrix<Real>::Zero(size, size);
  for_each_strip<Real>(size, size, threads, [&](RowStrip<Real>& strip, Index first, Index rows) {
    strip.clear();
    for (Index i = 0; i < rows; ++i) strip(i, first + i) = 1;
    strip.solve(upper, first, size);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = first + i; j < size; ++j) lower(j, first + i) = strip(i, j);
    }
  });
  return lower;
}

/// The upper triangle of L'L. For L from `transposed_inverse`, that is A^-1.
template <class Real>
Matrix<Real> square_of_lower(const Matrix<Real>& lower, int threads) {
  const Index size = lower.rows();
  Matrix<Real> square(size, size);
  for_each_strip<Real>(size, size, threads, [&](RowStrip<Real>& strip, Index first, Index rows) {
    strip.load(View<Real>{&lower(first, first), rows, size - first, size, 1});
    Matrix<Real> product = Matrix<Real>::Zero(strip.height, first + rows);
    add_product(product, Eigen::Map<Matrix<Real>>(&strip(0, 0), strip.height, size - first),
                View<Real>{&lower(first, 0), size - first, first + rows, 1, size});
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j <= first + i; ++j) square(j, first + i) = product(i, j);
    }
  });
  return square;
}

}  // namespace evidence::detail
