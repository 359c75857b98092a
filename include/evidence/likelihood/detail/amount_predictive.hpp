#pragma once

// A real-valued target: the function plus noise of any shape, on any scale.

#include <evidence/detail/scaling.hpp>
#include <evidence/likelihood/detail/target_scale.hpp>
#include <evidence/posterior/detail/predictive.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// One normal of a mixture, in units of the noise's scale.
template <class Real>
struct NoisePart {
  Real weight;
  Real centre;
  Real variance;
};

/// Student's t as the mixture that it is, by the trapezoidal rule in the log of the precision. The
/// heaviest parts come first, and the lightest serve only the density of wild targets.
template <class Real>
std::vector<NoisePart<Real>> student_parts(Real freedom) {
  const Real half = freedom / 2;
  const Real step = std::min(Real{0.7}, Real{0.8} / std::sqrt(half));
  std::vector<NoisePart<Real>> parts;
  Real total = 0;
  for (int k = 10; k > -60; --k) {
    const Real precision = std::exp(step * static_cast<Real>(k));
    const Real weight = std::exp(log_gamma_density(half, half, precision));
    if (weight < (k > 0 ? Real{1e-12} : Real{1e-60})) continue;
    parts.push_back({weight, 0, 1 / precision});
    total += weight;
  }
  for (NoisePart<Real>& part : parts) part.weight /= total;
  std::sort(parts.begin(), parts.end(), [](auto a, auto b) { return a.weight > b.weight; });
  return parts;
}

/// Each part of the noise adds to the function's Gaussian, so only the noise has heavy tails. Then
/// the estimated precisions make each sum Student's t, which the moments leave out, as PRML 3.59
/// does.
template <class Real>
class AmountPredictive final : public Predictive<Real> {
  using Row = LatentRow<Real>;

 public:
  /// The parts have mean 0, and this `variance`, which may be more than they resolve. A mean on
  /// another scale counts no error as larger than `reach`, since rare ones would rule it.
  AmountPredictive(std::vector<NoisePart<Real>> parts, Real variance, double freedom,
                   TargetScale<Real> scale, Real reach)
      : parts_(std::move(parts)),
        variance_(variance),
        reach_(reach),
        scale_(scale),
        function_(freedom),
        student_(static_cast<Real>(freedom), parts_.size() > 1) {}

  TargetMoments<Real> moments(const Row& row) const override {
    if (scale_.transform == Transform::none)
      return {scale_.inverse(row.mean), row.variance + row.noise * variance_, row.variance};
    if (scale_.transform == Transform::log) {
      const Real mean = mean_power(row, 1);
      const Real unit = std::exp(row.mean);
      return {std::max<Real>(unit * mean - scale_.offset, 0),
              unit * unit * std::max<Real>(mean_power(row, 2) - mean * mean, 0),
              squared(unit * mean) * std::expm1(std::min(row.variance, reach_ * reach_))};
    }
    const Real centre = std::max<Real>(row.mean, 0);
    Real second = 0;
    Real third = 0;
    Real fourth = 0;
    for (const NoisePart<Real>& part : parts_) {
      const Real at = part.centre * std::sqrt(row.noise);
      const Real spread = row.variance + std::min(part.variance * row.noise, reach_ * reach_);
      second += part.weight * (at * at + spread);
      third += part.weight * at * (at * at + 3 * spread);
      fourth += part.weight * (squared(at * at + 3 * spread) - 6 * spread * spread);
    }
    return {centre * centre + second,
            4 * centre * (centre * second + third) + fourth - second * second,
            2 * row.variance * (2 * centre * centre + row.variance)};
  }

  Real log_density(const Row& row, Real t) const override {
    const Real slope = scale_.log_slope(t);
    if (scale_.transform != Transform::none && !(t >= 0 && std::isfinite(slope)))
      return -infinity<Real>;
    if (is_plain(row)) return function_.log_density(plain(row), scale_(t)) + slope;
    const Real error = scale_(t) - row.mean;
    Real top = -std::numeric_limits<Real>::max();
    Real sum = 0;
    for_each_part(row, [&](Real weight, Real centre, Real width) {
      const Real height = student_.log_density((error - centre) / width);
      if (height > top) sum *= std::exp(std::exchange(top, height) - height);
      sum += weight / width * std::exp(height - top);
      return true;
    });
    return top + std::log(sum) + slope;
  }

  Real cdf(const Row& row, Real t) const override { return mass(row, -1, t); }
  Real survival(const Row& row, Real t) const override { return mass(row, 1, t); }

  Real quantile(const Row& row, const Cut<Real>& cut) const override {
    if (is_plain(row)) return scale_.inverse(function_.quantile(plain(row), cut));
    Bracket<Real> bracket{infinity<Real>, -infinity<Real>, 0, std::sqrt(row.variance + row.noise)};
    Real guess = 0;
    for_each_part(row, [&](Real weight, Real centre, Real width) {
      const Real end = cut.side * (centre + cut.z * width);
      bracket.low = std::min(bracket.low, end);
      bracket.high = std::max(bracket.high, end);
      guess += weight * end;
      return weight > negligible * cut.mass;
    });
    const Real error = solve_tail([&](Real x) { return tail(row, cut.side, x); }, cut.mass, bracket,
                                  std::clamp(guess, bracket.low, bracket.high));
    return scale_.inverse(row.mean + cut.side * error);
  }

  Real latent_quantile(const Row& row, const Cut<Real>& cut) const override {
    return moments({function_.latent_quantile(row, cut), 0, row.noise}).mean;
  }

  Real half_width(double level) const override { return function_.half_width(level); }

 private:
  static constexpr Real negligible = Real{1e-10};  ///< of a sum over the parts

  bool is_plain(const Row& row) const {
    return parts_.size() == 1 || row.noise == 0 || std::isinf(row.variance);
  }
  Row plain(const Row& row) const {
    return {row.mean, row.variance, row.noise * parts_[0].variance};
  }

  /// Calls visit(weight, centre, deviation) of the error about the function's mean, while it
  /// agrees.
  template <class Visit>
  void for_each_part(const Row& row, const Visit& visit) const {
    const Real scale = std::sqrt(row.noise);
    for (const NoisePart<Real>& part : parts_) {
      if (!visit(part.weight, part.centre * scale,
                 std::sqrt(row.variance + part.variance * row.noise)))
        return;
    }
  }

  /// Of the error times `side`.
  Tail<Real> tail(const Row& row, Real side, Real x) const {
    Tail<Real> sum;
    for_each_part(row, [&](Real weight, Real centre, Real width) {
      const Tail<Real> unit = student_.tail((x - side * centre) / width);
      sum.add(weight, {unit.mass, unit.density / width, unit.slope / width / width});
      return weight > negligible * sum.mass;
    });
    return sum;
  }

  Real mass(const Row& row, Real side, Real t) const {
    if (scale_.is_bounded && t < 0) return side > 0 ? 1 : 0;
    const Real u = scale_(t);
    if (std::isinf(u)) return side > 0 ? 1 : 0;
    if (is_plain(row))
      return side > 0 ? function_.survival(plain(row), u) : function_.cdf(plain(row), u);
    return std::min<Real>(tail(row, side, side * (u - row.mean)).mass, 1);
  }

  /// The mean of exp(power * min(error, reach)).
  Real mean_power(const Row& row, Real power) const {
    Real sum = 0;
    for_each_part(row, [&](Real weight, Real centre, Real width) {
      const Real pull = power * width * width;
      const Real within = normal_tail(centre + pull - reach_, width).mass;
      if (within > 0) sum += weight * std::exp(power * (centre + pull / 2) + std::log(within));
      if (std::isfinite(reach_))
        sum += weight * std::exp(power * reach_) * normal_tail(reach_ - centre, width).mass;
      return weight > negligible;
    });
    return sum;
  }

  std::vector<NoisePart<Real>> parts_;
  Real variance_;
  Real reach_;
  TargetScale<Real> scale_;
  StudentPredictive<Real> function_;
  StudentT<Real> student_;
};

}  // namespace evidence::detail
