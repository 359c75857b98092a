#pragma once

#include <evidence/posterior/detail/integral/quadrature.hpp>
#include <evidence/posterior/detail/tail.hpp>
#include <evidence/posterior/integral/hyperprior.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace evidence::detail {

enum class Precision { alpha, beta };

/// A spectrum, the priors on its precisions, and their posterior.
template <class Real>
struct Integral {
  SpectrumState<Real> spectrum;
  Objective<Real> objective;  ///< refers to `spectrum`
  Rule<Real> rule;

  Integral(SpectrumState<Real> state, const Hyperprior& prior)
      : spectrum(std::move(state)),
        objective(objective_under(spectrum, prior)),
        rule(Quadrature<Real>(objective).run()) {}
  Integral(const Integral&) = delete;
  Integral& operator=(const Integral&) = delete;
  ~Integral() = default;
};

/// The ten-point Gauss-Legendre rule. Its points are the roots of P_10, by Newton's method.
template <class Real, class Function>
Real gauss_legendre(const Function& function, Real low, Real high) {
  constexpr int points = 10;
  Real sum = 0;
  for (int i = 0; i < points; ++i) {
    Real x = std::cos(pi<Real> * static_cast<Real>(4 * i + 3) / (4 * points + 2));
    Real slope = 0;
    for (int step = 0; step < 6; ++step) {
      Real before = 1;
      Real value = x;
      for (int degree = 1; degree < points; ++degree) {
        const auto n = static_cast<Real>(degree);
        before = std::exchange(value, ((2 * n + 1) * x * value - n * before) / (n + 1));
      }
      slope = points * (x * value - before) / (x * x - 1);
      x -= value / slope;
    }
    sum += function(low + (high - low) * (1 + x) / 2) / ((1 - x * x) * slope * slope);
  }
  return sum * (high - low);
}

/// The posterior of y, the log of an internal precision that is not held. Its density is the prior
/// times the evidence with that precision held. Summing the nodes' own Gamma densities would not
/// do: with many rows they are far narrower than the lattice.
template <class Real>
class Marginal {
 public:
  /// Refers to `integral`.
  Marginal(const Integral<Real>& integral, Precision which) : integral_(&integral), which_(which) {
    // Each panel spans a few nodes, and at least twice the spread of y at one node.
    const Real spread = std::min(2 / std::sqrt(integral.rule.shape), Real{1});
    std::vector<Real> centres;
    for (const auto& [point, weight] : integral.rule.nodes) {
      if (weight <= epsilon<Real> / 4) continue;
      centres.push_back(std::log(which == Precision::alpha ? point.alpha : point.beta));
    }
    std::sort(centres.begin(), centres.end());
    edges_ = {centres.front()};
    for (std::size_t j = 3; j < centres.size() + 2; j += 3) {
      const Real centre = centres[std::min(j, centres.size() - 1)];
      if (centre > edges_.back() + spread) edges_.push_back(centre);
    }
    extend(spread);
    std::reverse(edges_.begin(), edges_.end());
    extend(-spread);
    std::reverse(edges_.begin(), edges_.end());
    below_ = {0};
    for (std::size_t j = 1; j < edges_.size(); ++j) {
      below_.push_back(below_.back() + mass(edges_[j - 1], edges_[j]));
    }
  }

  Real density(Real y) const { return y < edges_.front() || y > edges_.back() ? 0 : height(y); }

  Real cdf(Real y) const {
    if (y <= edges_.front()) return 0;
    if (y >= edges_.back()) return 1;
    const std::size_t j = panel_of(edges_, y);
    return std::min<Real>((below_[j] + mass(edges_[j], y)) / below_.back(), 1);
  }

  Real quantile(Real probability) const {
    const std::size_t j = panel_of(below_, probability * below_.back());
    const Bracket<Real> bracket{-edges_[j + 1], -edges_[j], -edges_[j], edges_[j + 1] - edges_[j]};
    const auto mirrored = [&](Real x) { return Tail<Real>{cdf(-x), density(-x), 0}; };
    return -solve_tail(mirrored, probability, bracket, bracket.middle());
  }

 private:
  static std::size_t panel_of(const std::vector<Real>& ends, Real value) {
    const auto next = std::upper_bound(ends.begin() + 1, ends.end() - 1, value);
    return static_cast<std::size_t>(next - ends.begin()) - 1;
  }

  Real height(Real y) const {
    Objective<Real> held = integral_->objective;
    const bool is_alpha = which_ == Precision::alpha;
    const Real precision = std::exp(y);
    (is_alpha ? held.fixed_alpha : held.fixed_beta) = precision;
    const Real shape = std::exchange(is_alpha ? held.a : held.c, 0);
    const Real rate = std::exchange(is_alpha ? held.b : held.d, 0);
    return std::exp(Quadrature<Real>(held).run().log_evidence - integral_->rule.log_evidence +
                    log_gamma_density(shape, rate, precision));
  }

  Real mass(Real low, Real high) const {
    return gauss_legendre([&](Real y) { return height(y); }, low, high);
  }

  /// Adds panels of this signed width until the density has died away.
  void extend(Real width) {
    while (std::abs(width) * height(edges_.back()) > epsilon<Real> &&
           std::abs(edges_.back()) < log_ratio_limit<Real>() / 2) {
      edges_.push_back(edges_.back() + width);
    }
  }

  const Integral<Real>* integral_;
  Precision which_;
  std::vector<Real> edges_;
  std::vector<Real> below_;  ///< the mass below each edge
};

}  // namespace evidence::detail
