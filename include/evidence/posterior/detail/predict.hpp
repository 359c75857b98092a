#pragma once

#include <evidence/detail/threads.hpp>
#include <evidence/posterior/detail/projection.hpp>
#include <evidence/posterior/detail/weight_distribution.hpp>
#include <evidence/posterior/prediction.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/design.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

inline void fail_on_overflow(Index row) {
  fail("the prediction for row ", row, " (counted from 0) is beyond the range of the scalar type");
}

/// Fills `means`, and `latent_variances` unless it is null, a block of rows at a time.
template <class Scalar, class Real>
void predict_rows(const WeightDistribution<Real>& weights, const Design<Scalar>& design,
                  Scalar* means, Scalar* latent_variances) {
  const Decomposition<Real>& data = weights.data();
  require_size(design.name(), design.cols(), weights.mean.size(), "columns");
  const double splitting =
      latent_variances == nullptr ? 0 : 2 * static_cast<double>(design.cols() * data.rank());
  const Index threads =
      threads_for(data.threads, static_cast<double>(design.rows()) * (design.cost() + splitting));
  const Index block = Projection<Real>::block_rows(design.cols());
  in_parallel(threads, [&](Index part) {
    Design<Scalar> rows = design;
    Projection<Real> projection(data);
    for_each_block(rows.rows(), block, part, threads, [&](Index first, Index count) {
      const Matrix<Real>& centred = projection.centre(rows.block(first, count));
      Vector<Real> sums = filled<Real>(centred.rows(), 0);
      for (Index j = 0; j < centred.cols(); ++j) {
        subtract_multiple(sums.data(), &centred(0, j), sums.size(), -weights.mean(j));
      }
      for (Index i = 0; i < count; ++i) {
        means[first + i] = static_cast<Scalar>(weights.mean_from(sums(i)));
        if (std::isfinite(means[first + i])) continue;
        rows.check_block(first, count);
        fail_on_overflow(first + i);
      }
      if (latent_variances == nullptr) return;
      projection.split();
      shift_and_scale<Real>(sums.data(), projection.unseen().data(), sums.size(), 0,
                            weights.unseen_variance);
      for (Index i = 0; i < data.rank(); ++i) {
        add_squares(sums, &projection.along()(0, i), weights.axis_variance(i));
      }
      for (Index i = 0; i < count; ++i) {
        if (std::isnan(sums(i))) fail_on_overflow(first + i);
        latent_variances[first + i] = static_cast<Scalar>(weights.latent_variance_from(sums(i)));
      }
    });
  });
}

template <class Scalar, class Real>
Vector<Scalar> predict_mean(const WeightDistribution<Real>& weights, const Design<Scalar>& design) {
  Vector<Scalar> means(design.rows());
  predict_rows<Scalar>(weights, design, means.data(), nullptr);
  return means;
}

/// Adds noise of variance `noise` / precision to each row's latent variance.
template <class Scalar, class Real>
Prediction<Scalar> with_noise(Vector<Scalar> means, Vector<Scalar> latent, Real noise,
                              const RowWeights<Real>& precisions) {
  if (precisions.given())
    require_size("precisions", precisions.values.size(), means.size(), "rows");
  Vector<Scalar> variances(means.size());
  for (Index i = 0; i < means.size(); ++i) {
    if (precisions(i) == 0) fail("a new row's precision must be positive, but row ", i, " has 0");
    variances(i) = latent(i) + static_cast<Scalar>(noise / precisions(i));
  }
  return Access::make<Prediction<Scalar>>(std::move(means), std::move(latent),
                                          std::move(variances));
}

template <class Scalar, class Real>
Prediction<Scalar> predict(const WeightDistribution<Real>& weights, const Design<Scalar>& design,
                           const RowWeights<Real>& precisions) {
  Vector<Scalar> means(design.rows());
  Vector<Scalar> latent(design.rows());
  predict_rows(weights, design, means.data(), latent.data());
  return with_noise(std::move(means), std::move(latent), weights.noise_variance, precisions);
}

/// For one row of Phi. Allocates nothing up to 256 columns, once the eigenvectors are formed.
template <class Scalar, class Real>
PointPrediction<Scalar> predict_point(const WeightDistribution<Real>& weights, const char* name,
                                      const View<Scalar>& phi, Scalar precision) {
  require_size(name, phi.rows, 1, "rows");
  require_size(name, phi.cols, weights.mean.size(), "entries");
  require_positive("the precision", precision);
  Scratch<Real> room(phi.cols);
  auto row = room.map();
  for (Index j = 0; j < phi.cols; ++j) row(j) = phi(0, j);
  const auto mean = static_cast<Scalar>(weights.mean_at(row));
  const Real latent = weights.latent_variance_at(row);
  if (!std::isfinite(mean) || std::isnan(latent)) {
    require_finite(name, phi);
    fail_on_overflow(0);
  }
  return Access::make<PointPrediction<Scalar>>(
      mean, static_cast<Scalar>(latent),
      static_cast<Scalar>(latent + weights.noise_variance / precision));
}

/// Calls use(phi) with the basis's values at one input, which live on the stack if they are few.
template <class Scalar, class Use>
auto with_features(const AnyBasis<Scalar>& basis, const View<Scalar>& x, const Use& use) {
  require_size("x", x.rows, 1, "rows");
  require_size("x", x.cols, basis.input_size(), "entries");
  Scratch<Scalar> input(x.cols);
  Scratch<Scalar> output(basis.size());
  Eigen::Map<Matrix<Scalar>> row(input.map().data(), 1, x.cols);
  Eigen::Map<Matrix<Scalar>> phi(output.map().data(), 1, basis.size());
  for (Index j = 0; j < x.cols; ++j) row(0, j) = x(0, j);
  require_finite("x", x);
  basis.evaluate_into(row, phi);
  return use(view_of(phi));
}

}  // namespace evidence::detail
