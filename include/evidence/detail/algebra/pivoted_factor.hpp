#pragma once

#include <evidence/detail/simd/householder.hpp>
#include <evidence/detail/simd/pairs.hpp>
#include <evidence/detail/tabulate.hpp>
#include <evidence/detail/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// [Phi T] reduced by an orthogonal transformation to `rank` rows, largest first, and a residual.
template <class Real>
struct PivotedFactor {
  Matrix<Real> rows;       ///< (features + targets) x rank: each row is stored as a column
  Vector<Real> residuals;  ///< the squared norm of what is left of each target
};

/// Pivoting on the columns as they are grades the rows, which Jacobi's method needs. The rank is
/// still decided column by column: one is spent once what is left of it is below its own `noise`.
/// Eliminating a pivot passes a share of its noise to the others.
template <class Real>
class PivotChooser {
 public:
  /// Both are squared norms, of the features alone.
  PivotChooser(Vector<Real> left, Vector<Real> noise)
      : left_(std::move(left)), noise_(std::move(noise)) {}

  /// The largest column that is not spent, or -1.
  Index next() {
    Index best = -1;
    for (Index j = 0; j < left_.size(); ++j) {
      if (left_(j) <= noise_(j) || left_(j) < tiny_square<Real>) {
        left_(j) = 0;
      } else if (best < 0 || left_(j) > left_(best)) {
        best = j;
      }
    }
    if (best >= 0) left_(best) = 0;
    return best;
  }

  bool is_open(Index j) const { return j >= left_.size() || left_(j) > 0; }

  /// `ratio` is column j's entry in the new row over the pivot's.
  void eliminated(Index j, Index pivot, Real ratio, Real left) {
    if (j >= left_.size()) return;
    left_(j) = left;
    noise_(j) = std::max(noise_(j), ratio * (ratio * noise_(pivot)));
  }

 private:
  Vector<Real> left_;
  Vector<Real> noise_;
};

/// Householder QR of [Phi T], whose features are the first noise.size() columns.
template <class Real>
PivotedFactor<Real> pivoted_qr(Matrix<Real> a, const Vector<Real>& noise, Index most) {
  const Index features = noise.size();
  most = std::min({most, a.rows(), features});
  Index rank = 0;
  const auto remainder = [&](Index j) {
    const Real* column = a.data() + j * a.rows() + rank;
    return dot(column, column, a.rows() - rank);
  };
  PivotChooser<Real> chooser(tabulate(features, remainder), noise);
  Matrix<Real> rows = zeros<Real>(a.cols(), most);
  for (Index pivot = 0; rank < most && (pivot = chooser.next()) >= 0; ++rank) {
    const Index below = a.rows() - rank - 1;
    const Real* v = &a(rank, pivot) + 1;
    const Reflection<Real> reflection(a(rank, pivot), dot(v, v, below));
    rows(pivot, rank) = reflection.image;
    for (Index j = 0; j < a.cols(); ++j) {
      if (!chooser.is_open(j)) continue;
      Real* column = &a(rank, j) + 1;
      const Real w = reflection.tau * (reflection.head * a(rank, j) + dot(v, column, below));
      rows(j, rank) = a(rank, j) - reflection.head * w;
      chooser.eliminated(j, pivot, rows(j, rank) / reflection.image,
                         subtract_multiple(column, v, below, w));
    }
  }
  return {tabulate(a.cols(), rank, [&](Index j, Index i) { return rows(j, i); }),
          tabulate(a.cols() - features, [&](Index k) { return remainder(features + k); })};
}

/// The same factor from [Phi T]'[Phi T], by Cholesky's method. Its residuals are differences, and
/// may be negative.
template <class Real>
PivotedFactor<Real> pivoted_cholesky(const Matrix<Real>& gram, const Vector<Real>& noise,
                                     Index most) {
  const Index features = noise.size();
  const Index cols = gram.cols();
  most = std::min(most, features);
  Vector<Real> left = tabulate(cols, [&](Index j) { return gram(j, j); });
  PivotChooser<Real> chooser(tabulate(features, [&](Index j) { return gram(j, j); }), noise);
  Matrix<Real> factor = zeros<Real>(most, cols);
  Index rank = 0;
  for (Index pivot = 0; rank < most && (pivot = chooser.next()) >= 0; ++rank) {
    const Real diagonal = factor(rank, pivot) = std::sqrt(left(pivot));
    for (Index j = 0; j < cols; ++j) {
      if (!chooser.is_open(j)) continue;
      const Real entry = (gram(j, pivot) - dot(&factor(0, j), &factor(0, pivot), rank)) / diagonal;
      factor(rank, j) = entry;
      left(j) -= entry * entry;
      chooser.eliminated(j, pivot, entry / diagonal, left(j));
    }
  }
  return {tabulate(cols, rank, [&](Index j, Index i) { return factor(i, j); }),
          tabulate(cols - features, [&](Index k) { return left(features + k); })};
}

}  // namespace evidence::detail
