#pragma once

#include <evidence/detail/algebra/refined_eigen.hpp>
#include <evidence/detail/algebra/row_products.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/detail/scaling.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// Whether A is only rounding along these orthonormal rows, given a bound on |A x|^2.
template <class Real>
using NullTest = Callback<bool(const Matrix<Real>&, Real)>;

/// A matrix [A T] whose rows can be read again, and what is asked of its decomposition.
template <class Real>
struct RefinementProblem {
  Index rows = 0;
  Index most_rank = 0;
  Matrix<Real> moments;  ///< T'A, with no rows if there are no targets
  Real gram_error = 0;   ///< of A'A, relative to its largest eigenvalue
  Real tolerance = 0;    ///< the relative error allowed in an eigenvalue or a residual
  Real least_kept = 0;   ///< no smaller eigenvalue may count in the rank
  Real most_null = 0;    ///< no larger eigenvalue can be rounding
  double budget = 0;     ///< the operations that another method would take
  int threads = 0;
};

/// Resolves the small eigenvalues of A'A, and the targets' residuals, which forming it loses.
///
/// An eigenvalue is resolved if the error of its Gram matrix is within the tolerance of it. Each
/// round takes the k directions X that are not, and the residuals of the fit so far, and forms
/// B = [A X, T - A w] from the rows. Rounding in X lets a little of the resolved directions V into
/// B. With C = B'A V, this is removed by X -= V S^-1 C' and B'B -= C S^-1 C'. What is left is a
/// Gram matrix of far smaller norm, and so of far smaller error, and its eigenvectors turn X.
///
/// Vectors are held as rows, in the coordinates of the first eigenvectors U.
template <class Real>
class Refinement {
 public:
  Refinement(SymmetricEigen<Real> eigen, RefinementProblem<Real> problem)
      : eigen_(std::move(eigen)),
        problem_(std::move(problem)),
        values_(eigen_.values()),
        size_(values_.size()),
        targets_(problem_.moments.rows()),
        residuals_(filled<Real>(targets_, 0)) {}

  /// False if the rank is not clear-cut, or if finding it would take more than the budget.
  bool run(SecondPass<Real> pass, NullTest<Real> is_null) {
    uncertainty_ = problem_.gram_error * values_(0);
    if (!resolve() || rank_ == 0) return false;
    axes_ = rank_;
    if (std::min(cost(true), cost(false)) > problem_.budget) return false;
    refined_ = tabulate(size_ - axes_, size_,
                        [&](Index i, Index j) -> Real { return axes_ + i == j ? 1 : 0; });
    components_ = std::move(problem_.moments);
    eigen_.multiply(components_, problem_.threads);
    for (Index i = 0; i < axes_; ++i) {
      for (Index k = 0; k < targets_; ++k) components_(k, i) /= std::sqrt(values_(i));
    }
    // A round gains five orders of magnitude or more, and `least_kept` lies within three of those.
    constexpr int most_rounds = 4;
    for (int round = 0;; ++round) {
      const bool has_residuals = round > 0 && residual_error_ <= problem_.tolerance;
      if (has_residuals && rank_ == size_) return true;
      const bool with_cross = cost(true) < cost(false);
      const Matrix<Real> combinations = next_combinations(with_cross ? 0 : rank_);
      if (has_residuals && is_rest_null(combinations, is_null)) return true;
      problem_.budget -= cost(with_cross);
      if (round == most_rounds || problem_.budget < 0) return false;
      RowProducts<Real> products = pass(combinations, with_cross);
      const Vector<Real> removed = remove_resolved(products.gram, overlaps(products));
      if (!diagonalise(products.gram, removed)) return false;
    }
  }

  Index rank() const { return rank_; }
  Real eigenvalue(Index i) const { return values_(i); }
  /// Of target k along left singular vector i.
  Real component(Index k, Index i) const { return components_(k, i); }
  Real residual(Index k) const { return residuals_(k); }
  /// The largest relative error that the Gram matrices are estimated to have left.
  Real error() const { return std::max(error_, residual_error_); }
  RefinedEigen<Real> vectors() && {
    return RefinedEigen<Real>(std::move(eigen_), std::move(refined_));
  }

 private:
  Index open_count() const { return size_ - rank_; }
  View<Real> resolved_rows() const { return view_of(refined_).middle_rows(0, rank_ - axes_); }
  static View<Real> columns(const Matrix<Real>& matrix, Index first, Index count) {
    return view_of(matrix).transposed().middle_rows(first, count).transposed();
  }
  Matrix<Real> times(const View<Real>& a, const View<Real>& b) const {
    return product_of(a, b, problem_.threads);
  }

  /// Operations in the next round: the pass, the products with U, and the small eigenproblem.
  /// C comes from B'A, or, if few directions are resolved, from making A V a part of B.
  double cost(bool with_cross) const {
    const auto k = static_cast<double>(open_count() + targets_);
    const auto size = static_cast<double>(size_);
    const double width = with_cross ? k : k + static_cast<double>(rank_);
    const double products = with_cross ? 2 : 1;
    return static_cast<double>(problem_.rows) * width * (2 * products * size + width) +
           10 * size * (products * width * size + 2 * k * k);
  }

  /// Counts the eigenvalues that `uncertainty_` leaves accurate. False if one is known to lie
  /// between those that may count and those that can be rounding.
  bool resolve() {
    const Real least = std::max(problem_.least_kept, uncertainty_ / problem_.tolerance);
    for (; rank_ < size_ && values_(rank_) > least; ++rank_) {
      // A cluster may straddle two rounds, which order it differently.
      if (rank_ > 0) values_(rank_) = std::min(values_(rank_), values_(rank_ - 1));
      error_ = std::max(error_, uncertainty_ / values_(rank_));
    }
    for (Index i = rank_; i < size_; ++i) {
      const bool may_be_null = values_(i) <= problem_.most_null + 16 * uncertainty_;
      if (!may_be_null && values_(i) + uncertainty_ < problem_.least_kept) return false;
    }
    return rank_ <= problem_.most_rank;
  }

  /// Over the columns of [A T]: the open directions [X' 0], the residuals [-w' I], and the first
  /// `resolved` directions [V' 0].
  Matrix<Real> next_combinations(Index resolved) const {
    const Index open = open_count();
    const Matrix<Real> weights = tabulate(targets_, rank_, [&](Index k, Index i) {
      return -components_(k, i) / std::sqrt(values_(i));
    });
    const Matrix<Real> refined = times(columns(weights, axes_, rank_ - axes_), resolved_rows());
    const auto direction = [&](Index i, Index j) -> Real {
      if (i >= axes_) return refined_(i - axes_, j);
      return i == j ? 1 : 0;
    };
    Matrix<Real> rows = tabulate(open + targets_ + resolved, size_, [&](Index i, Index j) {
      if (i < open) return direction(rank_ + i, j);
      if (i >= open + targets_) return direction(i - open - targets_, j);
      return refined(i - open, j) + (j < axes_ ? weights(i - open, j) : 0);
    });
    eigen_.multiply_by_inverse(rows, problem_.threads);
    return tabulate(rows.rows(), size_ + targets_, [&](Index i, Index j) -> Real {
      if (j < size_) return rows(i, j);
      return i - open == j - size_ ? 1 : 0;
    });
  }

  bool is_rest_null(const Matrix<Real>& combinations, NullTest<Real> is_null) const {
    return values_(rank_) <= problem_.most_null + uncertainty_ &&
           is_null(matrix_of(columns(combinations, 0, size_).middle_rows(0, open_count())),
                   std::max<Real>(values_(rank_), 0) + uncertainty_);
  }

  /// C = B'A V
  Matrix<Real> overlaps(const RowProducts<Real>& products) const {
    const Index count = open_count() + targets_;
    if (products.cross.cols() == 0) {
      return matrix_of(columns(products.gram, count, rank_).middle_rows(0, count));
    }
    Matrix<Real> cross = matrix_of(columns(products.cross, 0, size_));
    eigen_.multiply(cross, problem_.threads);
    const Matrix<Real> along = times(view_of(cross), resolved_rows().transposed());
    return tabulate(count, rank_, [&](Index i, Index j) {
      return j < axes_ ? cross(i, j) : along(i, j - axes_);
    });
  }

  /// Makes B orthogonal to the resolved part of A. Returns what each squared norm lost.
  Vector<Real> remove_resolved(Matrix<Real>& gram, const Matrix<Real>& overlap) {
    const Index open = open_count();
    const Index done = rank_ - axes_;
    // C S^-1/2: the components of B along the left singular vectors.
    const Vector<Real> roots = tabulate(rank_, [&](Index j) { return std::sqrt(values_(j)); });
    const Matrix<Real> leak =
        tabulate(overlap.rows(), rank_, [&](Index i, Index j) { return overlap(i, j) / roots(j); });
    const Matrix<Real> removed =
        gram_of<Real>(view_of(leak).transposed(), nullptr, problem_.threads);
    gram = tabulate(removed.rows(), removed.cols(),
                    [&](Index i, Index j) { return gram(i, j) - removed(i, j); });

    const Matrix<Real> angles =
        tabulate(open, rank_, [&](Index i, Index j) { return leak(i, j) / roots(j); });
    const View<Real> refined_angles = columns(angles, axes_, done);
    const Matrix<Real> from_open = times(refined_angles, resolved_rows());
    const Matrix<Real> to_resolved =
        times(refined_angles.transposed(), view_of(refined_).middle_rows(done, open));
    for (Index j = 0; j < size_; ++j) {
      for (Index i = 0; i < done; ++i) refined_(i, j) += to_resolved(i, j);
      for (Index i = 0; i < open; ++i) {
        refined_(done + i, j) -= from_open(i, j) + (j < axes_ ? angles(i, j) : 0);
      }
      for (Index k = 0; k < targets_ && j < rank_; ++k) components_(k, j) += leak(open + k, j);
    }
    return tabulate(open + targets_, [&](Index i) { return removed(i, i); });
  }

  /// Turns the open directions by the eigenvectors of their part of `gram`, and fits the targets'
  /// residuals along those that this resolves.
  bool diagonalise(const Matrix<Real>& gram, const Vector<Real>& removed) {
    const Index open = open_count();
    const Index first = rank_;
    if (!std::isfinite(sum_over(gram.rows(), [&](Index i) { return gram(i, i); }))) return false;
    const Real rounding = gram_rounding<Real>(problem_.rows);
    const Real removal_error = error_ + rounding;
    // The open directions as columns, above their products with the residuals.
    Matrix<Real> turned = tabulate(size_ + targets_, open, [&](Index j, Index i) {
      return j < size_ ? refined_(first - axes_ + i, j) : gram(open + j - size_, i);
    });
    if (open > 0) {
      const Real unit = unit_scale(max_over(open, [&](Index i) { return std::abs(gram(i, i)); }));
      const SymmetricEigen<Real> eigen(
          tabulate(open, open, [&](Index i, Index j) { return gram(i, j) * unit; }));
      eigen.multiply(turned, problem_.threads);
      for (Index i = 0; i < open; ++i) values_(first + i) = eigen.values()(i) / unit;
      view_of(turned).middle_rows(0, size_).transposed().copy_to(&refined_(first - axes_, 0),
                                                                 refined_.rows());
      uncertainty_ = rounding * std::abs(values_(first)) + removal_error * sum_over(open, removed);
      if (!resolve()) return false;
    }
    residual_error_ = 0;
    for (Index k = 0; k < targets_; ++k) {
      Real residual = gram(open + k, open + k);
      Real error = rounding * std::abs(residual) + removal_error * removed(open + k);
      for (Index i = first; i < rank_; ++i) {
        components_(k, i) = turned(size_ + k, i - first) / std::sqrt(values_(i));
        residual -= squared(components_(k, i));
        error += squared(components_(k, i)) * uncertainty_ / values_(i);
      }
      residuals_(k) = std::max<Real>(residual, 0);
      // Targets are scaled to a norm near 1, so a residual below epsilon needs no digits.
      if (rank_ == problem_.most_rank || residuals_(k) + error < squared(epsilon<Real>)) continue;
      residual_error_ = std::max(residual_error_, error / std::max(residual, error));
    }
    return true;
  }

  SymmetricEigen<Real> eigen_;
  RefinementProblem<Real> problem_;
  Vector<Real> values_;  ///< the first `rank_` are final
  Index size_;
  Index targets_;
  Index axes_ = 0;           ///< how many columns of U were resolved from the start
  Index rank_ = 0;           ///< how many directions are resolved so far
  Matrix<Real> refined_;     ///< the directions after `axes_`: the resolved, then the open
  Matrix<Real> components_;  ///< targets x size
  Vector<Real> residuals_;
  Real uncertainty_ = 0;  ///< the absolute error of the open eigenvalues
  Real error_ = 0;
  Real residual_error_ = 0;
};

}  // namespace evidence::detail
