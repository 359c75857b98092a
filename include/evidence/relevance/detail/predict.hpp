#pragma once

#include <evidence/posterior/detail/predict.hpp>
#include <evidence/relevance/state.hpp>

#include <cmath>

namespace evidence::detail {

/// Sums the squares of rows of active features, centred, along each factor of the covariance.
template <class Real>
Vector<Real> quadratic_forms(const SparseWeights<Real>& weights, const Matrix<Real>& rows) {
  Vector<Real> sums = Vector<Real>::Zero(rows.rows());
  Matrix<Real> along = Matrix<Real>::Zero(rows.rows(), weights.root.cols());
  add_product(along, rows, view_of(weights.root));
  for (Index i = 0; i < along.cols(); ++i) sums += along.col(i).cwiseAbs2();
  const Index penalized = weights.prior_deviation.size();
  if (penalized == 0) return sums;

  Matrix<Real> unseen = rows.leftCols(penalized);
  for (Index j = 0; j < penalized; ++j) unseen.col(j) *= weights.prior_deviation(j);
  add_product(unseen, rows.rightCols(rows.cols() - penalized), view_of(weights.coupling));
  along.setZero(rows.rows(), weights.seen.cols());
  add_product(along, unseen, view_of(weights.seen));
  along = -along;
  add_product(unseen, along, view_of(weights.seen).transposed());
  for (Index j = 0; j < penalized; ++j) sums += unseen.col(j).cwiseAbs2();
  return sums;
}

/// Fills `means`, and `latent_variances` unless it is null, a block of rows at a time.
template <class Scalar, class Real>
void predict_rows(const SparseWeights<Real>& weights, const Design<Scalar>& design, Scalar* means,
                  Scalar* latent_variances) {
  const Index features = weights.mean.size();
  const auto products = static_cast<double>(weights.root.size() + 2 * weights.seen.size());
  const double row_cost = design.cost() + (latent_variances != nullptr ? 2 * products : 0);
  const Index threads = threads_for(weights.threads, static_cast<double>(design.rows()) * row_cost);
  in_parallel(threads, [&](Index part) {
    Design<Scalar> rows = design;
    Matrix<Real> centred;
    for_each_block(rows.rows(), 4 * product_rows, part, threads, [&](Index first, Index count) {
      centred.setZero(whole_product_rows(count), features);
      rows.block(first, count).copy_to(centred.topRows(count));
      Vector<Real> sums = Vector<Real>::Constant(count, weights.centre_low(features));
      for (Index j = 0; j < features; ++j) {
        auto column = centred.col(j).head(count).array();
        column = (column - weights.centre(j)) - weights.centre_low(j);
        sums.array() += column * weights.mean(j);
      }
      for (Index i = 0; i < count; ++i) {
        means[first + i] = static_cast<Scalar>(weights.centre(features) + sums(i));
        if (std::isfinite(means[first + i])) continue;
        rows.check_block(first, count);
        fail_on_overflow(first + i);
      }
      if (latent_variances == nullptr) return;
      Matrix<Real> active(centred.rows(), count_of(weights.active));
      for (Index j = 0; j < active.cols(); ++j)
        active.col(j) = centred.col(item(weights.active, j));
      sums = quadratic_forms(weights, active);
      for (Index i = 0; i < count; ++i) {
        if (std::isnan(sums(i))) fail_on_overflow(first + i);
        latent_variances[first + i] = static_cast<Scalar>(sums(i) + weights.centre_variance);
      }
    });
  });
}

/// Row j of E (I - seen seen').
template <class Real>
Vector<Real> unseen_part(const SparseWeights<Real>& weights, Index j) {
  const Index penalized = weights.prior_deviation.size();
  Vector<Real> part = Vector<Real>::Zero(penalized);
  if (penalized == 0) return part;
  if (j < penalized) part(j) = weights.prior_deviation(j);
  if (j >= penalized) part = weights.coupling.row(j - penalized).transpose();
  remove_span(weights.seen, part.data());
  remove_span(weights.seen, part.data());  // Now its error is relative to its own size.
  return part;
}

template <class Real>
Vector<Real> weight_deviations(const SparseWeights<Real>& weights) {
  Vector<Real> deviations = Vector<Real>::Zero(weights.mean.size());
  for (Index j = 0; j < count_of(weights.active); ++j) {
    const Real seen = j < weights.seen.rows() ? weights.seen.row(j).squaredNorm() : 1;
    const Real unseen = seen < Real{0.875} ? weights.prior_deviation(j) * std::sqrt(1 - seen)
                                           : safe_norm(unseen_part(weights, j));
    deviations(item(weights.active, j)) = std::hypot(safe_norm(weights.root.row(j)), unseen);
  }
  return deviations;
}

template <class Real>
Matrix<Real> weight_covariance(const SparseWeights<Real>& weights) {
  const Index features = weights.mean.size();
  require_memory<Real>("the covariance", 4 * squared(static_cast<double>(features)),
                       weights.memory_limit);
  Matrix<Real> factor =
      Matrix<Real>::Zero(weights.root.cols() + weights.prior_deviation.size(), features);
  for (Index j = 0; j < count_of(weights.active); ++j) {
    auto column = factor.col(item(weights.active, j));
    column.head(weights.root.cols()) = weights.root.row(j).transpose();
    column.tail(weights.prior_deviation.size()) = unseen_part(weights, j);
  }
  return gram_of<Real>(view_of(factor), nullptr, weights.threads);
}

}  // namespace evidence::detail
