#pragma once

// A count with the mean mu = exposure * exp(eta), and the variance mu + mu^2 / theta. Poisson's
// distribution is its limit at 1 / theta = 0.

#include <evidence/likelihood/detail/family_likelihood.hpp>
#include <evidence/posterior/detail/stirling.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace evidence::detail {

template <class Real>
class NegativeBinomial final : public FamilyLikelihood<Real> {
 public:
  explicit NegativeBinomial(Real overdispersion) : phi_(overdispersion) {
    for (std::size_t t = 1; t < small_.size(); ++t) small_[t] = saturated(static_cast<Real>(t));
  }

  /// The log density is measured from that at mu = t, so that counts near 1e9 cancel nothing.
  RowScore<Real> at(Real t, Real exposure, Real eta) const override {
    // Far above the count, the step that led here is refused whatever the exact loss.
    const Real mu = std::min(mean(exposure, eta), (t + 1) * Real{1e60});
    const Real spread = 1 + phi_ * mu;
    const Real weight = mu / spread * ((1 + phi_ * t) / spread);
    const Real excess = (mu - t) / (1 + phi_ * t);
    const Real growth =
        phi_ == 0 ? excess : (1 / phi_ + t) * log_ratio(spread, 1 + phi_ * t, phi_ * excess);
    const Real gain =
        t == 0 ? 0 : t * (mu > 0 ? log_ratio(mu, t, (mu - t) / t) : eta + std::log(exposure / t));
    return {gain - growth, (t - mu) / spread, weight, weight * (1 - phi_ * mu) / spread};
  }

  Real log_constant(Real t, Real /*exposure*/) const override {
    const bool is_small = t < static_cast<Real>(small_.size());
    return is_small ? small_[static_cast<std::size_t>(t)] : saturated(t);
  }

  Real mean(Real exposure, Real eta) const override { return exposure * std::exp(eta); }
  Real variance(Real exposure, Real eta) const override {
    return mean(exposure, eta) * (1 + phi_ * mean(exposure, eta));
  }
  Real link(Real t, Real exposure) const override { return std::log((t + Real{0.5}) / exposure); }

 private:
  /// ln(a / b), given a / b - 1.
  static Real log_ratio(Real a, Real b, Real less_one) {
    return less_one > Real{-0.5} ? std::log1p(less_one) : std::log(a / b);
  }

  /// The log probability of t where mu = t, by Stirling's series.
  Real saturated(Real t) const {
    const Real mixing =
        phi_ == 0 ? 0 : stirling_remainder(t + 1 / phi_) - stirling_remainder(1 / phi_);
    return mixing - stirling_remainder(t) - std::log(2 * pi<Real> * t * (1 + phi_ * t)) / 2;
  }

  Real phi_;
  std::array<Real, 64> small_{};
};

}  // namespace evidence::detail
