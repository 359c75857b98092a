#pragma once

#include <evidence/detail/handles.hpp>
#include <evidence/posterior/detail/integral/weight_mode.hpp>
#include <evidence/posterior/integral/hyperprior.hpp>
#include <evidence/posterior/posterior.hpp>

#include <utility>

namespace evidence {

/// The other order of integration in PRML 3.5: alpha and beta first, and then Laplace's
/// approximation at the highest mode in w. That mode need not be where the mass is: under a weak
/// prior it can collapse to w = 0.
template <class Scalar>
class WeightLaplace {
  using Real = detail::Work<Scalar>;

 public:
  explicit WeightLaplace(const Spectrum<Scalar>& spectrum, const Hyperprior& prior = {});

  /// The mode, in the caller's units.
  Vector<Scalar> mean() const { return plug_in_.mean(); }

  /// The inverse of the Hessian there.
  Matrix<Scalar> covariance() const {
    Matrix<Scalar> result = plug_in_.covariance();
    const Vector<Scalar> u = stretch_.gaussian.mean.template cast<Scalar>();
    for (Index j = 0; j < u.size(); ++j) result.col(j) += u * u(j);
    return result;
  }

  /// The means of the precisions given the mode, which is m_N at these.
  Scalar alpha() const { return plug_in_.hyperparameters().alpha(); }
  Scalar beta() const { return plug_in_.hyperparameters().beta(); }

  /// Approximates ln p(t), with alpha and beta integrated out.
  Scalar log_evidence() const { return log_evidence_; }

  /// A Gaussian for each row of `phi`, with noise of variance 1 / beta().
  template <class Phi>
  Prediction<Scalar> predict(const Phi& phi) const {
    return predict_rows(detail::InputArgument<Scalar>(phi).view(), {});
  }

  /// For new rows whose noise variance is 1 / (beta * precision).
  template <class Phi, class Weight>
  Prediction<Scalar> predict(const Phi& phi, const Precisions<Weight>& precisions) const {
    return predict_rows(detail::InputArgument<Scalar>(phi).view(),
                        detail::RowWeights<Real>(precisions));
  }

 private:
  WeightLaplace(const detail::WeightDensity<Real>& density, const Spectrum<Scalar>& spectrum)
      : WeightLaplace(density, density.highest_mode(), spectrum) {}

  WeightLaplace(const detail::WeightDensity<Real>& density, const detail::Point<Real>& mode,
                const Spectrum<Scalar>& spectrum)
      : plug_in_(spectrum,
                 detail::caller_precisions<Scalar>(detail::Access::state(spectrum), mode)),
        stretch_(stretched(density.stretch(mode))),
        log_evidence_(static_cast<Scalar>(density.log_evidence(mode))) {}

  /// The posterior for a made-up target, whose mean is `factor` times S_N w.
  detail::SpectralPosterior<Real> stretched(Real factor) const {
    const auto& weights = detail::Access::state(plug_in_);
    detail::SpectrumState<Real> spectrum = weights.spectrum;
    detail::Target<Real> target;
    target.exponent = spectrum.target->exponent;
    target.components =
        spectrum.target->components.cwiseProduct(weights.gaussian.axis_variance * factor);
    spectrum.target = detail::share<detail::Target<Real>>(std::move(target));
    return {std::move(spectrum), alpha(), beta()};
  }

  Prediction<Scalar> predict_rows(const detail::InputView<Scalar>& phi,
                                  const detail::RowWeights<Real>& precisions) const {
    const auto& weights = detail::Access::state(plug_in_).gaussian;
    const detail::Design<Scalar> design("phi", phi);
    Vector<Scalar> means(phi.rows);
    Vector<Scalar> latent(phi.rows);
    detail::predict_rows(weights, design, means.data(), latent.data());
    latent += detail::predict_mean(stretch_.gaussian, design).cwiseAbs2();
    return detail::with_noise(std::move(means), std::move(latent), weights.noise_variance,
                              precisions);
  }

  Posterior<Scalar> plug_in_;
  detail::SpectralPosterior<Real> stretch_;  ///< its mean is u, and the covariance is S_N + u u'
  Scalar log_evidence_;
};

template <class Scalar>
WeightLaplace<Scalar>::WeightLaplace(const Spectrum<Scalar>& spectrum, const Hyperprior& prior)
    : WeightLaplace(detail::WeightDensity<Real>(
                        detail::objective_under(detail::Access::state(spectrum), prior)),
                    spectrum) {}

EVIDENCE_ENTRY_POINT(WeightLaplace<double>::WeightLaplace(const Spectrum<double>&,
                                                          const Hyperprior&));

}  // namespace evidence
