#pragma once

#include <evidence/detail/memory.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// Adds row row' to L L' by Givens rotations, which square nothing, and uses the row up. L is lower
/// triangular, and may lack its last columns.
template <class Real>
void rotate_in(Matrix<Real>& lower, Real* row) {
  const Index size = lower.rows();
  for (Index j = 0; j < lower.cols(); ++j) {
    if (row[j] == 0) continue;
    Real* column = &lower(0, j);
    const Real square = squared(column[j]) + squared(row[j]);
    const Real length = square > tiny_square<Real> && std::isfinite(square)
                            ? std::sqrt(square)
                            : std::hypot(column[j], row[j]);
    const Real cosine = column[j] / length;
    const Real sine = row[j] / length;
    column[j] = length;
    for (Index i = j + 1; i < size; ++i) {
      const Real old = column[i];
      column[i] = cosine * old + sine * row[i];
      row[i] = cosine * row[i] - sine * old;
    }
  }
}

/// The rows so far, and their posterior in square-root form. With r = alpha / beta,
///   L L' = r I + Phi'Phi = A / beta,   L y = r w0 + Phi't,   L' m_N = y.
/// The rows have a triangle of their own, since taking an old r out of L would cancel. Only the
/// constructor allocates.
template <class Real>
class OnlineState {
 public:
  /// `summary` has a factor and one target. `set_precisions` must come next.
  OnlineState(Summary<Real> summary, Intercept intercept, Vector<Real> prior_mean)
      : data_(std::move(summary)),
        sample_(data_.features, data_.options),
        intercept_(intercept),
        prior_mean_(std::move(prior_mean)),
        factor_(data_.cols(), size()),
        mean_(size()),
        row_(data_.cols()) {
    const Matrix<Real> rows = data_.scatter.factor(Vector<Real>::Ones(data_.cols()));
    data_.scatter.square.setZero(data_.cols(), data_.cols());
    data_.scatter.loose.setZero(1, data_.cols());
    data_.scatter.loose_count = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      row_ = rows.row(i).transpose();
      rotate_in(data_.scatter.square, row_.data());
    }
    sample_.rows = 1;
    sample_.count = 1;
  }

  Index size() const { return data_.features; }
  const Summary<Real>& data() const { return data_; }
  Intercept intercept() const { return intercept_; }
  const Vector<Real>& prior_mean() const { return prior_mean_; }
  const Vector<Real>& mean() const { return mean_; }
  Real alpha() const { return alpha_; }
  Real beta() const { return beta_; }

  /// `values` is phi followed by t, and `precision` is positive.
  void add(const Real* values, Real precision) {
    for (Index j = 0; j <= size(); ++j) sample_.mean(j) = values[j];
    sample_.weight = precision;
    sample_.log_precision = std::log(precision);
    sample_.fingerprints(0) = fingerprint_of(static_cast<double>(values[size()]));
    data_.add(sample_);

    // Merging leaves the row's distance from the earlier mean, unless it is the first.
    Scatter<Real>& scatter = data_.scatter;
    if (!is_centred()) {
      row_ = std::sqrt(precision) * sample_.mean;
      rotate_in(factor_, row_.data());
    }
    if (scatter.loose_count > 0) {
      row_ = scatter.loose.row(0).transpose();
      if (is_centred()) rotate_in(factor_, row_.data());
      rotate_in(scatter.square, scatter.loose.data());
      scatter.loose_count = 0;
    }
    solve();
  }

  void discount(Real factor) {
    data_.discount(factor);
    set_precisions(alpha_, beta_);
  }

  /// Builds L again, in O(M^3).
  void set_precisions(Real alpha, Real beta) {
    const Real root = std::sqrt(alpha) / std::sqrt(beta);
    if (!std::isnormal(root)) fail("alpha / beta is beyond the range of the scalar type");
    alpha_ = alpha;
    beta_ = beta;
    factor_ = data_.scatter.square.leftCols(size());
    for (Index j = 0; j < size(); ++j) {
      row_.setZero();
      row_(j) = root;
      row_(size()) = root * prior_mean_(j);
      rotate_in(factor_, row_.data());
    }
    if (!is_centred()) {
      row_ = std::sqrt(data_.weight) * (data_.mean + data_.mean_low);
      rotate_in(factor_, row_.data());
    }
    solve();
  }

  /// Overwrites phi with phi - centre.
  void centre(Real* phi) const {
    for (Index j = 0; j < size() && is_centred(); ++j) {
      phi[j] = (phi[j] - data_.mean(j)) - data_.mean_low(j);
    }
  }

  /// The function's value, given w'(phi - centre).
  Real value_from(Real product) const {
    return is_centred() ? data_.mean(size()) + (data_.mean_low(size()) + product) : product;
  }

  /// The function's value at phi = 0.
  Real intercept_of(const Real* weights) const {
    Real product = 0;
    for (Index j = 0; j < size() && is_centred(); ++j) product -= weights[j] * data_.mean(j);
    return value_from(product);
  }

  /// The variance of the function's value at the centre. A flat prior with no rows has no bound.
  Real level_variance() const {
    if (intercept_ != Intercept::flat) return 0;
    return data_.weight > 0 ? 1 / data_.weight / beta_ : infinity<Real>;
  }

  /// x' S_N x = |L^-1 x|^2 / beta. Overwrites x.
  Real quadratic(Real* x) const {
    const Real deviation = 1 / std::sqrt(beta_);
    Real sum = 0;
    for (Index j = 0; j < size(); ++j) {
      const Real* column = &factor_(0, j);
      const Real solved = x[j] / column[j];
      for (Index i = j + 1; i < size(); ++i) x[i] -= solved * column[i];
      sum += squared(solved * deviation);
    }
    return sum;
  }

  /// Overwrites x with (L')^-1 x.
  void back_substitute(Real* x) const {
    for (Index j = size() - 1; j >= 0; --j) {
      const Real* column = &factor_(0, j);
      Real left = x[j];
      for (Index i = j + 1; i < size(); ++i) left -= column[i] * x[i];
      x[j] = left / column[j];
    }
  }

 private:
  bool is_centred() const { return intercept_ != Intercept::none; }

  void solve() {
    mean_ = factor_.row(size()).transpose();
    back_substitute(mean_.data());
  }

  Summary<Real> data_;
  Summary<Real> sample_;  ///< of the row being added
  Intercept intercept_;
  Vector<Real> prior_mean_;
  Real alpha_ = 0;
  Real beta_ = 0;
  Matrix<Real> factor_;  ///< L, with y' below it
  Vector<Real> mean_;
  Vector<Real> row_;
};

}  // namespace evidence::detail
