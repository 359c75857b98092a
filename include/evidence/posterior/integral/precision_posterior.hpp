#pragma once

#include <evidence/posterior/detail/integral/marginal.hpp>
#include <evidence/posterior/prediction.hpp>

#include <cmath>
#include <memory>
#include <optional>
#include <utility>

namespace evidence {

/// The posterior of alpha or of beta, with the other integrated out of PRML 3.76. A held precision
/// has all of its mass at its value.
template <class Scalar>
class PrecisionPosterior {
  using Real = detail::Work<Scalar>;

 public:
  Scalar mean() const { return to_caller(mean_); }

  Scalar density(Scalar precision) const {
    const Real y = log_internal(precision);
    if (!marginal_) return precision == mean() ? detail::infinity<Scalar> : 0;
    return static_cast<Scalar>(marginal_->density(y) / precision);
  }

  /// The probability of a precision no greater than this.
  Scalar cdf(Scalar precision) const {
    const Real y = log_internal(precision);
    if (!marginal_) return precision >= mean() ? 1 : 0;
    return static_cast<Scalar>(marginal_->cdf(y));
  }

  Scalar median() const { return quantile(Real{0.5}); }

  /// Holds the precision with probability `level`, and leaves equal shares on both sides.
  Interval<Scalar> interval(double level) const {
    detail::check_level(level);
    return {quantile((1 - Real{level}) / 2), quantile((1 + Real{level}) / 2)};
  }

 private:
  friend struct detail::Access;

  PrecisionPosterior(detail::Access /*key*/, std::shared_ptr<const detail::Integral<Real>> integral,
                     detail::Precision which);

  Scalar to_caller(Real precision) const {
    return static_cast<Scalar>(std::ldexp(precision, -exponent_));
  }

  Real log_internal(Scalar precision) const {
    detail::require_positive("the precision", precision);
    return std::log(detail::Surface<Real>::to_internal(Real{precision}, exponent_));
  }

  Scalar quantile(Real probability) const;

  std::shared_ptr<const detail::Integral<Real>> integral_;
  std::optional<detail::Marginal<Real>> marginal_;  ///< empty if the precision is held
  int exponent_ = 0;
  Real mean_ = 0;
};

template <class Scalar>
PrecisionPosterior<Scalar>::PrecisionPosterior(
    detail::Access /*key*/, std::shared_ptr<const detail::Integral<Real>> integral,
    detail::Precision which)
    : integral_(std::move(integral)) {
  const bool is_alpha = which == detail::Precision::alpha;
  const auto& spectrum = integral_->spectrum;
  exponent_ = is_alpha ? spectrum.alpha_exponent() : spectrum.beta_exponent();
  const auto& objective = integral_->objective;
  if (const auto held = is_alpha ? objective.fixed_alpha : objective.fixed_beta) {
    mean_ = *held;
    return;
  }
  for (const auto& [point, weight] : integral_->rule.nodes) {
    mean_ += weight * (is_alpha ? point.alpha : point.beta);
  }
  marginal_.emplace(*integral_, which);
}

EVIDENCE_ENTRY_POINT(PrecisionPosterior<double>::PrecisionPosterior(
    detail::Access, std::shared_ptr<const detail::Integral<double>>, detail::Precision));

template <class Scalar>
Scalar PrecisionPosterior<Scalar>::quantile(Real probability) const {
  return marginal_ ? to_caller(std::exp(marginal_->quantile(probability))) : mean();
}

EVIDENCE_ENTRY_POINT(double PrecisionPosterior<double>::quantile(double) const);

}  // namespace evidence
