#pragma once

#include <evidence/posterior/detail/integral/log_joint.hpp>
#include <evidence/posterior/detail/integral/quadrature.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// The Gaussian in ln r and ln beta at the highest mode, in internal units.
template <class Real>
struct LogGaussian {
  Point<Real> mode;
  Real ratio_variance = 0;  ///< of ln r
  Real beta_slope = 0;      ///< of the mean of ln beta, against ln r
  Real beta_variance = 0;   ///< of ln beta, given r
  Real log_evidence;

  explicit LogGaussian(const Objective<Real>& objective)
      : mode(modes_of(objective).front()), log_evidence(log_joint(objective, mode)) {
    const Curvature<Real> curvature(objective, mode);
    ratio_variance = 1 / std::max(curvature.ratio_precision, epsilon<Real>);
    beta_slope = curvature.beta_slope;
    beta_variance = 1 / conditional_shape(objective);
    for (const Real variance : {ratio_variance, beta_variance}) {
      if (variance > 0) log_evidence += std::log(2 * pi<Real> * variance) / 2;
    }
  }

  /// Of the logs of beta r^first and beta r^second: the power is 1 for alpha and 0 for beta.
  Real covariance(Real first, Real second) const {
    return (first + beta_slope) * (second + beta_slope) * ratio_variance + beta_variance;
  }

  /// A lattice of half deviations in ln r and whole ones in ln beta, out to five.
  Rule<Real> rule() const {
    const int ratio_steps = ratio_variance > 0 ? 10 : 0;
    const int beta_steps = beta_variance > 0 ? 5 : 0;
    const Real limit = log_ratio_limit<Real>() / 4;
    Rule<Real> result;
    Real total = 0;
    for (int i = -ratio_steps; i <= ratio_steps; ++i) {
      for (int j = -beta_steps; j <= beta_steps; ++j) {
        const Real u = static_cast<Real>(i) / 2;
        const auto v = static_cast<Real>(j);
        if (u * u + v * v > 25) continue;
        const Real x = std::clamp(u * std::sqrt(ratio_variance), -limit, limit);
        const Real y = beta_slope * x + v * std::sqrt(beta_variance);
        const auto point = Point<Real>::of(mode.alpha * std::exp(x + y), mode.beta * std::exp(y));
        result.nodes.push_back({point, std::exp(-(u * u + v * v) / 2)});
        total += result.nodes.back().weight;
      }
    }
    for (Node<Real>& node : result.nodes) node.weight /= total;
    result.weight_variance = std::exp(covariance(1, 1) / 2) / mode.alpha;
    result.noise_variance = std::exp(covariance(0, 0) / 2) / mode.beta;
    return result;
  }
};

}  // namespace evidence::detail
