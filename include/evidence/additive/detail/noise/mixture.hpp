#pragma once

// The noise's shape as a mixture of normals, which has skew, heavy tails and a mean.

#include <evidence/additive/detail/noise/held_out_noise.hpp>
#include <evidence/likelihood/detail/amount_predictive.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

namespace evidence::detail {

/// Student's t is fitted as if the function's doubt shared its tails, but predicts with that doubt
/// normal. Where the doubt matters, this is the factor on the noise that makes up for it.
template <class Real>
NoiseTails<Real> beside_normal_doubt(const HeldOutNoise<Real>& held,
                                     const Vector<Real>& squared_scales, NoiseTails<Real> tails) {
  const Real share = sum_over(held.size(), [&](Index i) {
    return held.copies(i) * held.latent(i) / (held.latent(i) + squared_scales(i));
  });
  if (std::isinf(tails.freedom) || share < held.count() / 10) return tails;
  const std::vector<NoisePart<Real>> parts = student_parts(static_cast<Real>(tails.freedom));
  tails.score = -infinity<Real>;
  for (Real factor = 1; factor < 100; factor *= Real{1.25}) {
    const Real score = sum_over(held.size(), [&](Index i) {
      Real sum = std::numeric_limits<Real>::min();
      for (const NoisePart<Real>& part : parts) {
        const Real variance = held.latent(i) + factor * squared_scales(i) * part.variance;
        sum += part.weight * std::exp(-squared(held.errors(i)) / variance / 2) /
               std::sqrt(2 * pi<Real> * variance);
        if (part.weight < Real{1e-6} && sum * std::sqrt(variance) > 1000 * part.weight) break;
      }
      return held.copies(i) * std::log(sum);
    });
    if (!(score > tails.score)) break;
    tails = {tails.freedom, factor, score};
  }
  return tails;
}

template <class Real>
class NoiseMixture {
 public:
  std::vector<NoisePart<Real>> parts;
  /// The left-out rows' log density, less Schwarz's penalty on the parts after the first.
  Real score = -infinity<Real>;

  /// Splits a part in two for as long as that pays. No part's variance falls below `least`.
  NoiseMixture(const HeldOutNoise<Real>& held, const Vector<Real>& squared_scales, Real least)
      : held_(held), squared_scales_(squared_scales), least_(least) {
    const Index rows = std::min(held.size(), noise_rules::rows_for_shape);
    Parts trial{{1, 0, 1}};
    for (int step = 0; step < 3; ++step) improve(trial, rows);
    while (count_of(trial) < noise_rules::most_parts) {
      const auto widest = std::max_element(trial.begin(), trial.end(), [](auto a, auto b) {
        return squared(a.weight) * a.variance < squared(b.weight) * b.variance;
      });
      const NoisePart<Real> old = *widest;
      const Real step = std::sqrt(old.variance) * (skew() < 0 ? -1 : 1) / 4;
      *widest = {old.weight * 2 / 3, old.centre - step, old.variance * Real{0.4}};
      trial.push_back({old.weight / 3, old.centre + 2 * step, old.variance * 2});
      Real before = -infinity<Real>;
      for (int round = 0; round < 100; ++round) {
        const Real now = improve(trial, rows);
        if (now - std::exchange(before, now) < Real{5e-5} * static_cast<Real>(rows)) break;
      }
      Parts centred = with_mean_zero(trial);
      Parts scored = centred;
      const Real penalty = Real{1.5} * static_cast<Real>(trial.size() - 1) * std::log(held.count());
      const Real value = improve(scored, held.size()) - penalty;
      if (!(value > score)) break;
      score = value;
      parts = std::move(centred);
    }
    std::sort(parts.begin(), parts.end(), [](auto a, auto b) { return a.weight > b.weight; });
  }

 private:
  using Parts = std::vector<NoisePart<Real>>;

  Real skew() const {
    return sum_over(held_.size(), [&](Index i) {
      return held_.copies(i) * held_.errors(i) * std::abs(held_.errors(i)) / squared_scales_(i);
    });
  }

  /// The function is the mean. Wide parts move the most, since their centres are the least sure.
  static Parts with_mean_zero(Parts parts) {
    Real mean = 0;
    Real variance = 0;
    for (const NoisePart<Real>& part : parts) {
      mean += part.weight * part.centre;
      variance += part.weight * part.variance;
    }
    for (NoisePart<Real>& part : parts) part.centre -= mean * part.variance / variance;
    return parts;
  }

  /// A step of EM (PRML 9.2.2) on the first rows, whose function's variances add to each part's.
  /// Returns their log density before it.
  Real improve(Parts& mixture, Index rows) const {
    struct Sums {
      Real count, first, precision, second, square, share, inverse, error;
    };
    std::array<Sums, noise_rules::most_parts> all{};
    Real total = 0;
    Real density = 0;
    for (Index i = 0; i < rows; ++i) {
      if (held_.copies(i) == 0) continue;
      const Real scale = std::sqrt(squared_scales_(i));
      const Real latent = held_.latent(i) / squared_scales_(i);
      Real sum = 0;
      for (std::size_t k = 0; k < mixture.size(); ++k) {
        Sums& own = all[k];
        own.inverse = 1 / (mixture[k].variance + latent);
        own.error = held_.errors(i) / scale - mixture[k].centre;
        const Real misfit = std::min<Real>(own.error * own.error * own.inverse, 1200);
        sum += own.share = mixture[k].weight * std::sqrt(own.inverse) * std::exp(-misfit / 2);
      }
      total += held_.copies(i);
      density += held_.copies(i) * std::log(sum / scale / std::sqrt(2 * pi<Real>));
      for (std::size_t k = 0; k < mixture.size(); ++k) {
        Sums& own = all[k];
        const Real share = held_.copies(i) * own.share / sum;
        own.count += share;
        own.precision += share * own.inverse;
        own.first += share * own.inverse * own.error;
        own.square += share * squared(own.inverse);
        own.second += share * squared(own.inverse) * (own.error * own.error - latent);
      }
    }
    for (std::size_t k = 0; k < mixture.size(); ++k) {
      const Sums& own = all[k];
      if (!(own.square > 0)) continue;
      mixture[k] = {own.count / total, mixture[k].centre + own.first / own.precision,
                    std::max({own.second / own.square, mixture[k].variance / 4, least_})};
    }
    return density;
  }

  const HeldOutNoise<Real>& held_;
  const Vector<Real>& squared_scales_;
  Real least_;
};

}  // namespace evidence::detail
