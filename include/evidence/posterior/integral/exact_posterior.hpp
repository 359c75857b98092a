#pragma once

#include <evidence/posterior/integral/hyperprior.hpp>
#include <evidence/posterior/integral/mixture_prediction.hpp>
#include <evidence/posterior/integral/precision_posterior.hpp>

#include <cmath>
#include <memory>
#include <utility>

namespace evidence {

/// The posterior over w, alpha and beta together, and the predictive with all three integrated out
/// (PRML 3.74). The integrals over w and beta have closed forms, which leaves one over
/// alpha / beta. Copies are cheap.
template <class Scalar>
class ExactPosterior : public detail::MixturePredictor<Scalar> {
  using Real = detail::Work<Scalar>;
  using Integral = detail::Integral<Real>;

 public:
  explicit ExactPosterior(const Spectrum<Scalar>& spectrum, const Hyperprior& prior = {});

  /// ln p(t), with alpha and beta integrated out.
  Scalar log_evidence() const { return static_cast<Scalar>(integral_->rule.log_evidence); }

  /// The posterior of one precision. Each call makes it anew, from a few hundred integrals.
  PrecisionPosterior<Scalar> alpha() const { return marginal(detail::Precision::alpha); }
  PrecisionPosterior<Scalar> beta() const { return marginal(detail::Precision::beta); }

  /// The prior in use, with the defaults filled in.
  Hyperprior prior() const {
    const auto& objective = integral_->objective;
    const int alpha_exponent = integral_->spectrum.alpha_exponent();
    const int beta_exponent = integral_->spectrum.beta_exponent();
    const auto scaled = [](Real x, int power) { return static_cast<double>(std::ldexp(x, power)); };
    Hyperprior prior;
    if (objective.fixed_alpha) {
      prior.fixed_alpha = scaled(*objective.fixed_alpha, -alpha_exponent);
    } else {
      prior.alpha_prior = GammaPrior{scaled(objective.a, 0), scaled(objective.b, alpha_exponent)};
    }
    if (objective.fixed_beta) {
      prior.fixed_beta = scaled(*objective.fixed_beta, -beta_exponent);
    } else {
      prior.beta_prior = GammaPrior{scaled(objective.c, 0), scaled(objective.d, beta_exponent)};
    }
    return prior;
  }

 private:
  friend struct detail::Access;

  explicit ExactPosterior(std::shared_ptr<const Integral> integral)
      : detail::MixturePredictor<Scalar>(integral->spectrum, integral->rule),
        integral_(std::move(integral)) {}

  PrecisionPosterior<Scalar> marginal(detail::Precision which) const {
    return detail::Access::make<PrecisionPosterior<Scalar>>(integral_, which);
  }

  std::shared_ptr<const Integral> integral_;
};

template <class Scalar>
ExactPosterior<Scalar>::ExactPosterior(const Spectrum<Scalar>& spectrum, const Hyperprior& prior)
    : ExactPosterior(std::make_shared<const Integral>(detail::Access::state(spectrum), prior)) {}

EVIDENCE_ENTRY_POINT(ExactPosterior<double>::ExactPosterior(const Spectrum<double>&,
                                                            const Hyperprior&));

}  // namespace evidence
