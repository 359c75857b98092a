#pragma once

// A Gaussian's predictions, row by row.

#include <evidence/detail/algebra/double_word.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/posterior/detail/doubt.hpp>
#include <evidence/posterior/detail/projection.hpp>
#include <evidence/posterior/prediction.hpp>
#include <evidence/statistics/arguments.hpp>
#include <evidence/statistics/detail/design.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// A Gaussian, and the basis that makes its rows from the caller's; null if they are given. An
/// overload of `function_of(Access, model)` in this namespace, which returns one, opens the draws
/// and the joint covariances to a kind of model.
template <class Scalar>
struct GaussianFunction {
  const Gaussian<Work<Scalar>>* gaussian;
  const AnyBasis<Scalar>* basis;
  Work<Scalar> precision = 1;  ///< of a new row that is given none

  Design<Scalar> design(const InputView<Scalar>& x) const {
    return {basis != nullptr ? "X" : "phi", x, basis};
  }
};

/// `Result`, for the kinds of model that have such an overload.
template <class Result, class Fitted>
using IfGaussian =
    decltype(function_of(Access{}, std::declval<const Fitted&>()), std::declval<Result (&)()>()());

inline void fail_on_overflow(Index row) {
  fail("the prediction for row ", row, " (counted from 0) is beyond the range of the scalar type");
}

/// Loads each block of a thread's share of the rows into `projection`, and calls
/// visit(first, count) once its means are known to be finite.
template <class Scalar, class Real, class Visit>
void for_each_projected(const Gaussian<Real>& gaussian, Design<Scalar> design,
                        Projection<Real>& projection, Index part, Index parts, const Visit& visit) {
  const Index block = Projection<Real>::block_rows(design.cols());
  for_each_block(design.rows(), block, part, parts, [&](Index first, Index count) {
    projection.load(design.block(first, count));
    for (Index i = 0; i < count; ++i) {
      const auto mean = static_cast<Scalar>(gaussian.mean_from(projection.products()(i)));
      if (std::isfinite(mean)) continue;
      design.check_block(first, count);
      fail_on_overflow(first + i);
    }
    visit(first, count);
  });
}

/// The means of sparse rows from their entries, as w'phi - w'centre. The two may cancel, so they
/// are double words. Returns false if a mean is not finite, which the dense route can explain.
template <class Scalar, class Real>
bool fill_sparse_means(const Gaussian<Real>& gaussian, Design<Scalar> design, Scalar* means) {
  DoubleWord<Real> at_origin;
  for (Index j = 0; j < gaussian.size(); ++j) {
    at_origin =
        at_origin - DoubleWord<Real>{gaussian.centre(j), gaussian.centre_low(j)} * gaussian.mean(j);
  }
  bool is_finite = true;
  const Index block = sparse_block_rows(design.cols(), design.sparsity().entries_per_row);
  for_each_block(design.rows(), block, 0, 1, [&](Index first, Index count) {
    const SparseBlock<Scalar>& rows = design.sparse_block(first, count);
    for (Index i = 0; i < count; ++i) {
      DoubleWord<Real> sum = at_origin;
      for (Index k = rows.start(i); k < rows.start(i + 1); ++k) {
        sum = sum + exact_product<Real>(rows.value(k), gaussian.mean(rows.column(k)));
      }
      means[first + i] = static_cast<Scalar>(gaussian.mean_from(sum.high));
      is_finite = is_finite && std::isfinite(means[first + i]);
    }
  });
  return is_finite;
}

/// Fills `means`, and `latent_variances` unless it is null. With a `doubt`, it also fills `spreads`
/// with the squared scales of the function's errors.
template <class Scalar, class Real>
void predict_rows(const Gaussian<Real>& gaussian, const Design<Scalar>& design, Scalar* means,
                  Scalar* latent_variances, const Doubt<Real>* doubt = nullptr,
                  Scalar* spreads = nullptr) {
  if (doubt != nullptr && doubt->has_errors()) predict_rows(doubt->errors, design, means, spreads);
  require_size(design.name(), design.cols(), gaussian.size(), "columns");
  if (latent_variances == nullptr && design.is_sparse() &&
      fill_sparse_means(gaussian, design, means))
    return;
  const Index products = gaussian.root.size() + gaussian.span.size() * gaussian.span.rank();
  const double splitting = latent_variances == nullptr ? 0 : 2 * static_cast<double>(products);
  const Index threads = threads_for(
      gaussian.threads, static_cast<double>(design.rows()) * (design.cost() + splitting));
  in_parallel(threads, [&](Index part) {
    Projection<Real> projection(gaussian);
    if (doubt != nullptr) projection.watch(doubt->reach);
    for_each_projected(gaussian, design, projection, part, threads, [&](Index first, Index count) {
      for (Index i = 0; i < count; ++i) {
        means[first + i] = static_cast<Scalar>(gaussian.mean_from(projection.products()(i)));
      }
      if (latent_variances == nullptr) return;
      projection.split();
      const Vector<Real> variances = projection.variances();
      for (Index i = 0; i < count; ++i) {
        if (std::isnan(variances(i))) fail_on_overflow(first + i);
        latent_variances[first + i] = static_cast<Scalar>(variances(i));
        if (doubt == nullptr) continue;
        Scalar& spread = spreads[first + i];
        spread = static_cast<Scalar>(
            doubt->spread(variances(i), doubt->has_errors() ? spread : variances(i),
                          projection.reached()(i), projection.products()(i)));
      }
    });
  });
}

template <class Scalar, class Real>
Vector<Scalar> predict_mean(const Gaussian<Real>& gaussian, const Design<Scalar>& design) {
  Vector<Scalar> means(design.rows());
  predict_rows<Scalar>(gaussian, design, means.data(), nullptr);
  return means;
}

/// `noise` over each row's precision, which is `typical` if none are given.
template <class Scalar, class Real>
Vector<Scalar> row_noises(Index rows, Real noise, const RowWeights<Real>& precisions,
                          Real typical) {
  if (!precisions.given()) return filled(rows, static_cast<Scalar>(noise / typical));
  require_size("precisions", precisions.values.size(), rows, "rows");
  return tabulate(rows, [&](Index i) {
    if (precisions(i) == 0) fail("a new row's precision must be positive, but row ", i, " has 0");
    return static_cast<Scalar>(noise / precisions(i));
  });
}

/// Adds normal noise of variance `noise` / precision to each row's latent variance.
template <class Scalar, class Real>
Prediction<Scalar> with_noise(Vector<Scalar> means, Vector<Scalar> latent, Real noise,
                              const RowWeights<Real>& precisions, Real typical = 1) {
  Vector<Scalar> noises = row_noises<Scalar>(means.size(), noise, precisions, typical);
  return Access::make<Prediction<Scalar>>(std::move(means), std::move(latent), std::move(noises));
}

/// Without a `doubt`, the precisions count as known.
template <class Scalar, class Real>
Prediction<Scalar> predict(const Gaussian<Real>& gaussian, const Design<Scalar>& design,
                           const RowWeights<Real>& precisions, const Doubt<Real>* doubt = nullptr,
                           Real typical = 1) {
  const Index rows = design.rows();
  const bool is_wider = doubt != nullptr && doubt->changes_scales();
  Vector<Scalar> means(rows);
  Vector<Scalar> latent(rows);
  Vector<Scalar> spreads(is_wider ? rows : 0);
  predict_rows(gaussian, design, means.data(), latent.data(), is_wider ? doubt : nullptr,
               spreads.data());
  Prediction<Scalar> prediction =
      with_noise(std::move(means), std::move(latent), gaussian.noise_variance, precisions, typical);
  if (is_wider) {
    prediction.set_scales(
        Access{}, std::move(spreads),
        row_noises<Scalar>(rows, doubt->noise(gaussian.noise_variance), precisions, typical));
  }
  if (doubt != nullptr) prediction.set_freedom(Access{}, doubt->freedom);
  return prediction;
}

/// For one row of Phi. Allocates nothing, once the eigenvectors and the `Scratch` are there.
template <class Scalar, class Real>
PointPrediction<Scalar> predict_point(const Gaussian<Real>& gaussian, const char* name,
                                      const View<Scalar>& phi, Scalar precision,
                                      const Doubt<Real>* doubt = nullptr) {
  require_size(name, phi.rows, 1, "rows");
  require_size(name, phi.cols, gaussian.size(), "entries");
  require_positive("the precision", precision);
  const auto entry = [&](Index j) -> Real { return phi(0, j); };
  const Moments<Real> f = moments_at(gaussian, entry);
  const auto mean = static_cast<Scalar>(f.mean);
  if (!std::isfinite(mean) || std::isnan(f.variance)) {
    require_finite(name, phi);
    fail_on_overflow(0);
  }
  auto prediction = Access::make<PointPrediction<Scalar>>(
      mean, static_cast<Scalar>(f.variance),
      static_cast<Scalar>(gaussian.noise_variance / precision));
  if (doubt == nullptr) return prediction;
  prediction.set_freedom(Access{}, doubt->freedom);
  if (!doubt->changes_scales()) return prediction;
  const Real error = doubt->has_errors() ? moments_at(doubt->errors, entry).variance : f.variance;
  const Real reached = sum_over(doubt->reach.size(), [&](Index j) {
    return squared(doubt->reach(j) * gaussian.centred(j, entry(j)));
  });
  prediction.set_scales(Access{},
                        static_cast<Scalar>(doubt->spread(
                            f.variance, error, reached, gaussian.centred(gaussian.size(), f.mean))),
                        static_cast<Scalar>(doubt->noise(gaussian.noise_variance) / precision));
  return prediction;
}

/// Calls use(phi) with the basis's values at one input, which it keeps in a `Scratch`.
template <class Scalar, class Use>
auto with_features(const AnyBasis<Scalar>& basis, const View<Scalar>& x, const Use& use) {
  require_size("x", x.rows, 1, "rows");
  require_size("x", x.cols, basis.input_size(), "entries");
  Scratch<Scalar> input(x.cols);
  Scratch<Scalar> output(basis.size());
  Eigen::Map<Matrix<Scalar>> row(input.data(), 1, x.cols);
  Eigen::Map<Matrix<Scalar>> phi(output.data(), 1, basis.size());
  for (Index j = 0; j < x.cols; ++j) row(0, j) = x(0, j);
  require_finite("x", x);
  basis.evaluate_into(row, phi);
  return use(view_of(phi));
}

/// For one input of a basis.
template <class Scalar, class Real>
PointPrediction<Scalar> predict_point(const Gaussian<Real>& gaussian, const AnyBasis<Scalar>& basis,
                                      const View<Scalar>& x, Scalar precision,
                                      const Doubt<Real>* doubt) {
  return with_features(basis, x, [&](const View<Scalar>& phi) {
    return predict_point(gaussian, "the basis's value", phi, precision, doubt);
  });
}

EVIDENCE_ENTRY_POINT(void predict_rows(const Gaussian<double>&, const Design<double>&, double*,
                                       double*, const Doubt<double>*, double*));
EVIDENCE_ENTRY_POINT(Prediction<double> with_noise(Vector<double>, Vector<double>, double,
                                                   const RowWeights<double>&, double));
EVIDENCE_ENTRY_POINT(Vector<double> predict_mean(const Gaussian<double>&, const Design<double>&));
EVIDENCE_ENTRY_POINT(Prediction<double> predict(const Gaussian<double>&, const Design<double>&,
                                                const RowWeights<double>&, const Doubt<double>*,
                                                double));
EVIDENCE_ENTRY_POINT(PointPrediction<double> predict_point(const Gaussian<double>&, const char*,
                                                           const View<double>&, double,
                                                           const Doubt<double>*));
EVIDENCE_ENTRY_POINT(PointPrediction<double> predict_point(const Gaussian<double>&,
                                                           const AnyBasis<double>&,
                                                           const View<double>&, double,
                                                           const Doubt<double>*));

}  // namespace evidence::detail
