#pragma once

// The factor U'U = A of the weights' posterior precision, whatever its form. It eliminates the
// levels of a large factor if there is one, then the intercept, then the dense columns.

#include <evidence/detail/algebra/cholesky.hpp>
#include <evidence/groups/detail/cross_products.hpp>
#include <evidence/groups/detail/level_factor.hpp>

#include <cmath>
#include <memory>
#include <utility>

namespace evidence::detail {

/// A vector over the weights has the M dense ones, then each level's in turn, then the intercept.
/// A penalised weight is in units of its prior deviation, and all are in units of the noise.
template <class Real>
class PrecisionFactor {
 public:
  /// `upper` is what `dense` factorised, from columns that were centred at `centre`, and whose
  /// rows weigh `weight` in all. Both are as they stand once any `levels` are eliminated.
  PrecisionFactor(Elimination<Real> dense, Matrix<Real> upper, Vector<Real> centre, Real weight,
                  std::shared_ptr<const LevelFactor<Real>> levels, int threads)
      : dense_(std::move(dense)),
        upper_(std::move(upper)),
        centre_(std::move(centre)),
        weight_(weight),
        levels_(std::move(levels)),
        threads_(threads) {}

  Index dense_columns() const { return centre_.size() - 1; }
  Index intercept() const { return dense_columns() + (levels_ ? levels_->inverses.cols() : 0); }
  Index size() const { return intercept() + 1; }

  /// The dense columns that are in the model, flat ones first.
  const Elimination<Real>& active() const { return dense_; }

  /// What takes each weight to the units of its column. It is 0 for one that is pruned.
  Vector<Real> units() const {
    Vector<Real> result = filled<Real>(size(), 0);
    for (Index i = 0; i < dense_.size(); ++i) result(dense_.column(i)) = dense_.deviation(i);
    for (Index j = dense_columns(); j < intercept(); j += levels_->width())
      std::copy_n(levels_->deviations.data(), levels_->width(), &result(j));
    result(intercept()) = 1;
    return result;
  }

  /// The posterior mean.
  Vector<Real> mean() const {
    Vector<Real> white = filled<Real>(size(), 0);
    for (Index i = 0; i < dense_.size(); ++i) white(dense_.column(i)) = upper_(i, dense_.size());
    for (Index l = 0; levels_ && l < levels_->levels(); ++l)
      std::copy_n(levels_->white.at(levels_->white.start(l + 1) - 1), levels_->width(),
                  &white(first_of(l)));
    white(intercept()) = centre_(dense_columns()) * std::sqrt(weight_);
    return unwhiten(std::move(white));
  }

  /// U'^-1 a. The inner product of two of these is a'A^-1 b.
  Vector<Real> whiten(Vector<Real> a) const {
    const Index ones = dense_columns();
    Vector<Real> taken = filled<Real>(ones + 2, 0);
    for (Index l = 0; levels_ && l < levels_->levels(); ++l) {
      Real* own = &a(first_of(l));
      for (Index j = levels_->width() - 1; j >= 0; --j)
        own[j] = sum_over(j + 1, [&](Index i) { return levels_->inverse(l, i, j) * own[i]; });
      levels_->white.combine(l, own,
                             [&](Index column, Real value) { taken.data()[column] += value; });
    }
    const Real constant = a(intercept()) - taken(ones);
    a(intercept()) = constant / std::sqrt(weight_);
    Vector<Real> y(dense_.size());
    for (Index i = 0; i < y.size(); ++i) {
      const Index j = dense_.column(i);
      const Real entry = a(j) - dense_.deviation(i) * (taken(j) + centre_(j) * constant);
      y(i) = (entry - dot<Real>(&upper_(0, i), y.data(), i)) / upper_(i, i);
    }
    std::fill_n(a.data(), ones, Real{0});
    for (Index i = 0; i < y.size(); ++i) a(dense_.column(i)) = y(i);
    return a;
  }

  /// A^-1 a
  Vector<Real> solve(Vector<Real> a) const { return unwhiten(whiten(std::move(a))); }

  /// L, with L'L the covariance of the active dense weights.
  Matrix<Real> root() const { return transposed_inverse(upper_, dense_.size(), threads_); }

  /// The effective parameters of `count` of every level's weights, from the place `first` in the
  /// first level. That is their number less their trace of A^-1. `covariance` is L'L.
  Real level_gamma(Index first, Index count, const Matrix<Real>& covariance) const {
    first -= dense_columns();
    const auto inverse = [&](Index l, Index i, Index p) {
      return levels_->inverse(l, first + i, p);
    };
    Real trace = 0;
    for (Index l = 0; l < levels_->levels(); ++l) {
      for (Index i = 0; i < count; ++i)
        trace += sum_over(levels_->width(), [&](Index p) { return squared(inverse(l, i, p)); });
    }
    // The rest is the doubt that the levels inherit from the other weights.
    const Matrix<Real> gram = levels_->white.times(count, inverse).gram(threads_);
    const Real* ones = &gram(0, dense_columns());
    const Real total = ones[dense_columns()];
    for (Index b = 0; b < dense_.size(); ++b) {
      const Index j = dense_.column(b);
      const auto term = [&](Index a) {
        const Index i = dense_.column(a);
        const Real centred = gram(std::min(i, j), std::max(i, j)) -
                             centre_(i) * (ones[j] - centre_(j) * total) - centre_(j) * ones[i];
        return covariance(a, b) * dense_.deviation(a) * centred;
      };
      trace += dense_.deviation(b) * (2 * sum_over(b, term) + term(b));
    }
    return static_cast<Real>(count * levels_->levels()) - (trace + total / weight_);
  }

 private:
  Index first_of(Index level) const { return dense_columns() + level * levels_->width(); }

  /// U^-1 y
  Vector<Real> unwhiten(Vector<Real> y) const {
    const Index ones = dense_columns();
    const Vector<Real> scaled = dense_.back_substitute(
        upper_, tabulate(dense_.size(), [&](Index i) { return y(dense_.column(i)); }));
    Vector<Real> weights = filled<Real>(ones + 2, 0);
    weights(ones) = y(intercept()) / std::sqrt(weight_);
    for (Index i = 0; i < scaled.size(); ++i) {
      const Index j = dense_.column(i);
      y(j) = scaled(i);
      weights(j) = scaled(i) * dense_.deviation(i);
      weights(ones) -= centre_(j) * weights(j);
    }
    y(intercept()) = weights(ones);
    for (Index l = 0; levels_ && l < levels_->levels(); ++l) {
      const LevelRows<Real>& white = levels_->white;
      Real* own = &y(first_of(l));
      for (Index e = white.start(l); e < white.start(l + 1); ++e) {
        for (Index p = 0; p < white.width(); ++p)
          own[p] -= white.at(e)[p] * weights.data()[white.column(e)];
      }
      for (Index i = 0; i < white.width(); ++i)
        own[i] =
            sum_over(white.width(), [&](Index p) { return levels_->inverse(l, i, p) * own[p]; });
    }
    return y;
  }

  Elimination<Real> dense_;
  Matrix<Real> upper_;
  Vector<Real> centre_;  ///< ends with the target's, in the units of `upper_`
  Real weight_;
  std::shared_ptr<const LevelFactor<Real>> levels_;
  int threads_;
};

}  // namespace evidence::detail
