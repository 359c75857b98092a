#pragma once

#include <evidence/posterior/detail/integral/log_gaussian.hpp>
#include <evidence/posterior/integral/hyperprior.hpp>
#include <evidence/posterior/integral/mixture_prediction.hpp>

#include <cmath>

namespace evidence {

/// Laplace's approximation to the posterior of ln alpha and ln beta (PRML 3.76): a Gaussian at its
/// highest mode. `predict` averages PRML 3.75 over that Gaussian.
template <class Scalar>
class HyperparameterLaplace : public detail::MixturePredictor<Scalar> {
  using Real = detail::Work<Scalar>;

 public:
  explicit HyperparameterLaplace(const Spectrum<Scalar>& spectrum, const Hyperprior& prior = {});

  /// At the mode.
  Scalar alpha() const { return mode_.alpha(); }
  Scalar beta() const { return mode_.beta(); }

  /// The error bars. They are 0 for a held precision.
  Scalar log_alpha_stddev() const { return static_cast<Scalar>(deviation(1)); }
  Scalar log_beta_stddev() const { return static_cast<Scalar>(deviation(0)); }

  /// Of ln alpha with ln beta.
  Scalar correlation() const {
    const Real product = deviation(1) * deviation(0);
    return product > 0 ? static_cast<Scalar>(gaussian_.covariance(1, 0) / product) : 0;
  }

  /// Approximates ln p(t), with alpha and beta integrated out.
  Scalar log_evidence() const { return static_cast<Scalar>(gaussian_.log_evidence); }

 private:
  HyperparameterLaplace(const detail::LogGaussian<Real>& gaussian,
                        const detail::SpectrumState<Real>& spectrum)
      : detail::MixturePredictor<Scalar>(spectrum, gaussian.rule()),
        gaussian_(gaussian),
        mode_(detail::caller_precisions<Scalar>(spectrum, gaussian.mode)) {}

  Real deviation(Real power) const { return std::sqrt(gaussian_.covariance(power, power)); }

  detail::LogGaussian<Real> gaussian_;
  Hyperparameters<Scalar> mode_;
};

template <class Scalar>
HyperparameterLaplace<Scalar>::HyperparameterLaplace(const Spectrum<Scalar>& spectrum,
                                                     const Hyperprior& prior)
    : HyperparameterLaplace(detail::LogGaussian<Real>(
                                detail::objective_under(detail::Access::state(spectrum), prior)),
                            detail::Access::state(spectrum)) {}

EVIDENCE_ENTRY_POINT(HyperparameterLaplace<double>::HyperparameterLaplace(const Spectrum<double>&,
                                                                          const Hyperprior&));

}  // namespace evidence
