#pragma once

// A family's probabilities, averaged over the Gaussian doubt in eta (PRML 4.145).

#include <evidence/likelihood/detail/binomial.hpp>
#include <evidence/likelihood/detail/negative_binomial.hpp>
#include <evidence/likelihood/family.hpp>
#include <evidence/posterior/detail/predictive.hpp>
#include <evidence/search/detail/backtrack.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

namespace evidence::detail {

/// `overdispersion` is 1 / theta, of a negative binomial.
template <class Real>
std::shared_ptr<const FamilyLikelihood<Real>> likelihood_of(Family family, Real overdispersion) {
  if (family == Family::binomial) return share<Binomial<Real>, FamilyLikelihood<Real>>();
  return share<NegativeBinomial<Real>, FamilyLikelihood<Real>>(overdispersion);
}

/// A row's `noise` is its exposure, or its number of trials.
template <class Real>
class FamilyPredictive final : public WholePredictive<Real> {
  using Row = LatentRow<Real>;

 public:
  explicit FamilyPredictive(std::shared_ptr<const FamilyLikelihood<Real>> family)
      : family_(std::move(family)) {}

  TargetMoments<Real> moments(const Row& row) const override {
    if (row.noise == 0) return {0, 0, 0};
    // About the value at the centre, so that a small variance does not cancel.
    const Real centre = family_->mean(row.noise, row.mean);
    Real total = 0;
    Real shift = 0;
    Real square = 0;
    Real noise = 0;
    for_each_node(row.mean, row.variance, [&](Real eta, Real weight) {
      const Real change = family_->mean(row.noise, eta) - centre;
      total += weight;
      shift += weight * change;
      square += weight * change * change;
      noise += weight * family_->variance(row.noise, eta);
    });
    if (std::isinf(family_->most(row.noise))) {  // The lognormal's moments are known.
      const Real mean = family_->mean(row.noise, row.mean + row.variance / 2);
      const Real latent = mean * mean * std::expm1(row.variance);
      return {mean, latent + noise / total, latent};
    }
    const Real latent = std::max<Real>(square / total - squared(shift / total), 0);
    return {centre + shift / total, latent + noise / total, latent};
  }

  Real log_density(const Row& row, Real t) const override {
    if (t < 0 || t > family_->most(row.noise) || t != std::floor(t)) return -infinity<Real>;
    if (row.noise == 0) return t == 0 ? 0 : -infinity<Real>;
    const auto height = [&](Real eta) { return family_->at(t, row.noise, eta).log_density; };
    if (row.variance == 0) return height(row.mean) + family_->log_constant(t, row.noise);

    if (family_->most(row.noise) == 1) {  // One trial is a gentle function, except far in its tail.
      Real sum = 0;
      Real total = 0;
      for_each_node(row.mean, row.variance, [&](Real eta, Real weight) {
        total += weight;
        sum += weight * family_->mean(1, t > 0 ? eta : -eta);
      });
      if (sum > Real{1e-5}) return std::log(sum / total);
    }

    // The trapezoid rule, outwards from the peak of the integrand.
    const auto joint = [&](Real eta) {
      return height(eta) - squared(eta - row.mean) / (2 * row.variance);
    };
    const Real longest = 5 + std::sqrt(row.variance);
    Real peak = row.mean;
    Real precision = 1;
    for (int steps = 0; steps < 100; ++steps) {
      const RowScore<Real> here = family_->at(t, row.noise, peak);
      precision = here.weight + 1 / row.variance;
      const Real step = (here.slope - (peak - row.mean) / row.variance) / precision;
      const Real before = joint(peak);
      const auto rises = [&](Real length) {
        const Real next = peak + std::clamp(step, -longest, longest) * length;
        return joint(next) > before && (peak = next, true);
      };
      if (step * step * precision < Real{0.01} || !backtrack<Real>(1, 0, rises)) break;
    }
    const Real top = joint(peak);
    const Real step = std::min(Real{0.7} / std::sqrt(precision), Real{0.4});
    Real sum = 1;
    for (const Real side : {-step, step}) {
      Real term = 1;
      for (Real k = 1; term > negligible && k < 10'000; ++k)
        sum += term = std::exp(joint(peak + k * side) - top);
    }
    return top + std::log(sum * step / std::sqrt(2 * pi<Real> * row.variance)) +
           family_->log_constant(t, row.noise);
  }

  Real cdf(const Row& row, Real t) const override { return tail(row, std::floor(t), 1); }
  Real survival(const Row& row, Real t) const override { return tail(row, std::floor(t), -1); }

  Real latent_quantile(const Row& row, const Cut<Real>& cut) const override {
    return row.noise == 0 ? 0
                          : family_->mean(row.noise, row.mean + cut.z * std::sqrt(row.variance));
  }

 private:
  static constexpr Real negligible = Real{1e-14};

  /// The target is at most t where eta is below a random threshold, whose density is
  /// -dP(target <= t) / d eta. So this averages the normal's tail over that density. The nodes
  /// crowd about the narrower of the two, and thin out as sinh does.
  Real tail(const Row& row, Real t, Real side) const {
    if (t < 0 || t >= family_->most(row.noise) || row.noise == 0)
      return (t < 0) == (side < 0) ? 1 : 0;
    if (t == 0 || t + 1 == family_->most(row.noise)) {  // One value's probability is quicker.
      const Real end = std::exp(log_density(row, t == 0 ? 0 : t + 1));
      return (t == 0) == (side > 0) ? end : 1 - end;
    }
    const auto height = [&](Real eta) {
      return family_->at(t + 1, row.noise, eta).log_density + family_->log_threshold_factor(t, eta);
    };
    const Real peak = family_->link(t + Real{0.5}, row.noise);
    const Real top = height(peak);
    const Real width = std::min<Real>(1 / std::sqrt(family_->at(t + 1, row.noise, peak).weight), 1);
    const Real deviation = std::max(std::sqrt(row.variance), width * Real{1e-5});
    const bool is_sharp = deviation < width && height(row.mean) - top > std::log(negligible);
    const Real centre = is_sharp ? row.mean : peak;
    const Real unit = is_sharp ? deviation : width;
    Real total = 0;
    Real below = 0;
    for (const Real way : {Real{-1}, Real{1}}) {
      for (Real u = Real{0.05}; u < 30; u += Real{0.1}) {
        const Real eta = centre + way * unit * std::sinh(u);
        const Real density = std::exp(height(eta) - top);
        total += density * std::cosh(u);
        below += density * std::cosh(u) * normal_tail(side * (row.mean - eta), deviation).mass;
        if (!(density > negligible) && way * (eta - peak) > 0) break;
      }
    }
    return below / total;
  }

  std::shared_ptr<const FamilyLikelihood<Real>> family_;
};

}  // namespace evidence::detail
