#pragma once

// The posterior over the weights at one alpha and beta is N(m_N, S_N), with
//
//   m_N    = beta S_N Phi't               (3.53)
//   S_N^-1 = alpha I + beta Phi'Phi       (3.54)
//
// Both are diagonal along the eigenvectors of Phi'Phi, so nothing is inverted.

#include <evidence/detail/handles.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/predict.hpp>
#include <evidence/posterior/detail/spectral_posterior.hpp>
#include <evidence/posterior/prediction.hpp>
#include <evidence/search/hyperparameters.hpp>
#include <evidence/search/surface.hpp>
#include <evidence/statistics/spectrum.hpp>

#include <memory>
#include <utility>

namespace evidence {

/// That Gaussian in the caller's units, and the predictions that follow from it. Matrices are
/// formed on the first request. Copies are cheap.
template <class Scalar>
class Posterior {
  using Real = detail::Work<Scalar>;

 public:
  Posterior(Spectrum<Scalar> spectrum, const Hyperparameters<Scalar>& precisions)
      : Posterior(detail::Access{}, std::move(spectrum), precisions, {}) {}

  /// m_N (PRML 3.53, 3.84)
  const Vector<Scalar>& mean() const& { return shared_->mean; }
  Vector<Scalar> mean() const&& { return shared_->mean; }

  /// S_N (PRML 3.54). Its trace is d ln det A / d alpha (3.88).
  const Matrix<Scalar>& covariance() const& {
    return shared_->covariance.get([&] { return narrow(detail::weight_covariance(gaussian())); });
  }
  Matrix<Scalar> covariance() const&& { return covariance(); }

  /// A = alpha I + beta Phi'Phi, the inverse of S_N (PRML 3.81, 3.83). It has infinite entries at a
  /// boundary.
  const Matrix<Scalar>& precision() const& {
    return shared_->precision.get([&] { return narrow(state().precision()); });
  }
  Matrix<Scalar> precision() const&& { return precision(); }

  /// Each weight's standard deviation, without forming S_N.
  const Vector<Scalar>& stddev() const& {
    return shared_->stddev.get([&] { return narrow(detail::weight_deviations(gaussian())); });
  }
  Vector<Scalar> stddev() const&& { return stddev(); }

  /// The function's value at phi = 0. It is 0 under `Intercept::none`.
  Scalar intercept() const { return static_cast<Scalar>(detail::intercept_of(gaussian())); }
  Scalar intercept_variance() const {
    return static_cast<Scalar>(detail::intercept_variance_of(gaussian()));
  }

  Hyperparameters<Scalar> hyperparameters() const { return precisions_; }
  Spectrum<Scalar> spectrum() const { return spectrum_; }

  /// PRML 3.75 for each row of `phi`: mean m_N'phi, and variance 1 / beta + phi' S_N phi.
  template <class Phi>
  Prediction<Scalar> predict(const Phi& phi) const {
    return detail::predict<Scalar>(gaussian(), {"phi", detail::InputArgument<Scalar>(phi).view()},
                                   {});
  }

  /// For new rows whose noise variance is 1 / (beta * precision).
  template <class Phi, class Weight>
  Prediction<Scalar> predict(const Phi& phi, const Precisions<Weight>& precisions) const {
    return detail::predict<Scalar>(gaussian(), {"phi", detail::InputArgument<Scalar>(phi).view()},
                                   detail::RowWeights<Real>(precisions));
  }

  /// The means alone, at O(M) a row.
  template <class Phi>
  Vector<Scalar> predict_mean(const Phi& phi) const {
    return detail::predict_mean<Scalar>(gaussian(),
                                        {"phi", detail::InputArgument<Scalar>(phi).view()});
  }

  /// For one point, given as a row or a column vector.
  template <class Phi>
  detail::IfData<Phi, PointPrediction<Scalar>> predict_one(const Phi& phi,
                                                           Scalar row_precision = 1) const {
    return detail::predict_point(gaussian(), "phi", Argument(phi).as_row(), row_precision);
  }

 private:
  friend struct detail::Access;
  using Argument = detail::Argument<Scalar>;

  struct Shared {
    explicit Shared(detail::SpectralPosterior<Real> distribution)
        : weights(std::move(distribution)), mean(weights.gaussian.mean.template cast<Scalar>()) {
      const detail::Frame<Real>& frame = weights.frame();
      for (Index j = 0; j < mean.size(); ++j) {
        if (std::isnormal(mean(j))) continue;
        // Underflow is harmless in a weight whose column adds nothing to the targets.
        const Real size = frame.scale(j) > 0 ? frame.raw_norms(j) / frame.scale(j) : 0;
        if (std::isfinite(mean(j)) &&
            std::abs(weights.gaussian.mean(j)) * size <= weights.gaussian.unit * frame.data_epsilon)
          continue;
        detail::fail("weight ", j, " is beyond the range of the scalar type");
      }
    }

    detail::SpectralPosterior<Real> weights;
    Vector<Scalar> mean;
    detail::Lazy<Matrix<Scalar>> covariance;
    detail::Lazy<Matrix<Scalar>> precision;
    detail::Lazy<Vector<Scalar>> stddev;
  };

  Posterior(detail::Access /*key*/, Spectrum<Scalar> spectrum,
            const Hyperparameters<Scalar>& precisions, Vector<Real> known_mean);

  const detail::SpectralPosterior<Real>& state() const { return shared_->weights; }
  const detail::Gaussian<Real>& gaussian() const { return state().gaussian; }

  static Vector<Scalar> narrow(const Vector<Real>& values) {
    return values.template cast<Scalar>();
  }
  static Matrix<Scalar> narrow(const Matrix<Real>& values) {
    return values.template cast<Scalar>();
  }

  Spectrum<Scalar> spectrum_;
  Hyperparameters<Scalar> precisions_;
  std::shared_ptr<const Shared> shared_;
};

template <class Scalar>
Posterior<Scalar>::Posterior(detail::Access /*key*/, Spectrum<Scalar> spectrum,
                             const Hyperparameters<Scalar>& precisions, Vector<Real> known_mean)
    : spectrum_(std::move(spectrum)),
      precisions_(precisions),
      shared_(detail::share<Shared>(
          detail::SpectralPosterior<Real>(detail::Access::state(spectrum_), precisions.alpha(),
                                          precisions.beta(), std::move(known_mean)))) {}

EVIDENCE_ENTRY_POINT(Posterior<double>::Posterior(detail::Access, Spectrum<double>,
                                                  const Hyperparameters<double>&, Vector<double>));

namespace detail {

template <class Scalar>
GaussianFunction<Scalar> function_of(Access /*key*/, const Posterior<Scalar>& posterior) {
  return {&Access::state(posterior).gaussian, nullptr};
}

}  // namespace detail
}  // namespace evidence
