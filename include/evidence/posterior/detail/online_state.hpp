#pragma once

#include <evidence/detail/memory.hpp>
#include <evidence/detail/scaling.hpp>
#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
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
    // The quotients must keep cosine^2 + sine^2 = 1, so a subnormal pair is scaled up first.
    const Real square = squared(column[j]) + squared(row[j]);
    const bool is_plain = square > tiny_square<Real> && std::isfinite(square);
    const Real scale = is_plain ? 1 : unit_scale(std::max(std::abs(column[j]), std::abs(row[j])));
    const Real length =
        is_plain ? std::sqrt(square) : std::hypot(column[j] * scale, row[j] * scale);
    const Real cosine = column[j] * scale / length;
    const Real sine = row[j] * scale / length;
    column[j] = is_plain ? length : length / scale;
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
        gaussian_(Gaussian<Real>::from_root(Vector<Real>(size()), filled<Real>(data_.cols(), 0),
                                            Matrix<Real>(data_.cols(), size()), 0, 0)),
        row_(data_.cols()) {
    gaussian_.root_is_inverse = true;
    gaussian_.threads = data_.options.threads;
    gaussian_.memory_limit = data_.options.memory_limit;
    const Matrix<Real> rows = data_.scatter.factor(Vector<Real>::Ones(data_.cols()));
    data_.scatter.square.setZero(data_.cols(), data_.cols());
    data_.scatter.pending.setZero(1, data_.cols());
    data_.scatter.pending_count = 0;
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
  const Gaussian<Real>& gaussian() const { return gaussian_; }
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
      rotate_in(gaussian_.root, row_.data());
    }
    if (scatter.pending_count > 0) {
      row_ = scatter.pending.row(0).transpose();
      if (is_centred()) rotate_in(gaussian_.root, row_.data());
      rotate_in(scatter.square, scatter.pending.data());
      scatter.pending_count = 0;
    }
    solve();
  }

  void discount(Real factor) {
    data_.discount(factor);
    flush_subnormals(data_.scatter.square.data(), data_.scatter.square.size());
    flush_subnormals(data_.mean.data(), data_.cols());
    flush_subnormals(data_.mean_low.data(), data_.cols());
    set_precisions(alpha_, beta_);
  }

  /// Builds L again, in O(M^3).
  void set_precisions(Real alpha, Real beta) {
    const Real root = std::sqrt(alpha) / std::sqrt(beta);
    if (!std::isnormal(root)) fail("alpha / beta is beyond the range of the scalar type");
    alpha_ = alpha;
    beta_ = beta;
    gaussian_.root = data_.scatter.square.leftCols(size());
    for (Index j = 0; j < size(); ++j) {
      row_.setZero();
      row_(j) = root;
      row_(size()) = root * prior_mean_(j);
      rotate_in(gaussian_.root, row_.data());
    }
    if (!is_centred()) {
      row_ = std::sqrt(data_.weight) * (data_.mean + data_.mean_low);
      rotate_in(gaussian_.root, row_.data());
    }
    solve();
  }

 private:
  bool is_centred() const { return intercept_ != Intercept::none; }

  /// What is left of a feature that has fallen silent shrinks with each discount. As a subnormal
  /// number it would stop shrinking, and slow every later update many times over.
  static void flush_subnormals(Real* values, Index count) {
    for (Index i = 0; i < count; ++i) {
      if (std::abs(values[i]) < std::numeric_limits<Real>::min()) values[i] = 0;
    }
  }

  /// Brings the rest of the Gaussian up to date with its root.
  void solve() {
    for (Index j = 0; j < size(); ++j) gaussian_.mean(j) = gaussian_.root(size(), j);
    gaussian_.back_substitute(gaussian_.mean.data());
    gaussian_.noise_variance = 1 / beta_;
    gaussian_.unit = 1 / std::sqrt(beta_);
    if (!is_centred()) return;
    gaussian_.centre = data_.mean;
    gaussian_.centre_low = data_.mean_low;
    if (intercept_ != Intercept::flat) return;
    // With no rows, a flat prior leaves the function's value without a bound.
    gaussian_.centre_variance = data_.weight > 0 ? 1 / data_.weight / beta_ : infinity<Real>;
  }

  Summary<Real> data_;
  Summary<Real> sample_;  ///< of the row being added
  Intercept intercept_;
  Vector<Real> prior_mean_;
  Real alpha_ = 0;
  Real beta_ = 0;
  Gaussian<Real> gaussian_;  ///< whose root is L, with y' below it
  Vector<Real> row_;
};

}  // namespace evidence::detail
