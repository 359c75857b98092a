#pragma once

#include <evidence/posterior/detail/integral/log_joint.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace evidence::detail {

/// One value of r = alpha / beta with the mean of beta there, and its share of the posterior.
template <class Real>
struct Node {
  Point<Real> point;
  Real weight;
};

/// A posterior over alpha and beta, as a finite sum. In internal units.
template <class Real>
struct Rule {
  std::vector<Node<Real>> nodes;  ///< by rising r
  Real shape = infinity<Real>;    ///< of the Gamma distribution of beta at each node
  Real log_evidence = 0;
  /// The means of 1 / beta and 1 / alpha over the nodes' points, with all of their tails.
  Real noise_variance = 0;
  Real weight_variance = 0;
};

/// The integral over ln r that is left of PRML 3.74 once w and beta are integrated out.
///
/// The integrand is analytic within pi / 2 of the real line, so the trapezoidal rule's error falls
/// as exp(-pi^2 / step). The lattice spreads from every mode for as long as its terms count.
template <class Real>
class Quadrature {
 public:
  explicit Quadrature(const Objective<Real>& objective) : objective_(objective) {
    // How fast the integrand decays in ln r. A held precision cuts one side off.
    const Surface<Real>& surface = objective.surface;
    const Real left = objective.fixed_alpha ? infinity<Real> : objective.a + surface.rank() / 2;
    const Real right = objective.fixed_beta ? infinity<Real> : objective.c + surface.freedom() / 2;
    left_rates_ = {left, left, left - 1};
    right_rates_ = {right, right - 1, right};
  }

  Rule<Real> run() && {
    std::vector<Point<Real>> modes = modes_of(objective_);
    if (objective_.fixed_alpha && objective_.fixed_beta) {
      const Point<Real> held = modes.front();
      const Real height = log_joint(objective_, held);
      return {{{held, 1}}, infinity<Real>, height, 1 / held.beta, 1 / held.alpha};
    }
    origin_ = modes.front().log_ratio;
    level_ = log_joint(objective_, modes.front());
    for (const Point<Real>& mode : modes) raise_tops(sample(0, mode));
    std::vector<Real> starts;
    for (const Point<Real>& mode : modes) {
      if (!counts(sample(0, mode))) continue;
      starts.push_back(mode.log_ratio);
      step_ = std::min(step_, 1 / (2 * std::sqrt(Curvature(objective_, mode).ratio_precision)));
    }
    if (starts.empty()) fail("the posterior of alpha and beta is beyond the scalar type's range");
    std::sort(starts.begin(), starts.end());
    cover(starts);
    for (int halving = 0; halving < 5 && !is_resolved(); ++halving) {
      step_ /= 2;
      cover(starts);
    }
    return rule();
  }

 private:
  /// One for each integrand: the density times 1, 1 / beta and 1 / alpha.
  using Triple = std::array<Real, 3>;

  struct Sample {
    Index index;
    Point<Real> point;
    Triple logs;
  };

  Sample sample(Index index, const Point<Real>& point) const {
    const Real height = log_joint(objective_, point) - level_;
    return {index, point, {height, height - std::log(point.beta), height - std::log(point.alpha)}};
  }

  bool converges(std::size_t i) const { return left_rates_[i] > 0 && right_rates_[i] > 0; }

  void raise_tops(const Sample& next) {
    for (std::size_t i = 0; i < 3; ++i) tops_[i] = std::max(tops_[i], next.logs[i]);
  }

  bool counts(const Sample& next) const {
    for (std::size_t i = 0; i < 3; ++i) {
      if (converges(i) && next.logs[i] >= tops_[i] - depth_) return true;
    }
    return false;
  }

  /// Appends samples from `index` on, until they no longer count or reach `end`.
  void walk(Index index, Index direction, Index end) {
    for (; index != end; index += direction) {
      const Real log_ratio = origin_ + static_cast<Real>(index) * step_;
      if (std::abs(log_ratio) > log_ratio_limit<Real>()) return;
      const Sample next = sample(index, objective_.best_at(log_ratio));
      if (!std::isfinite(next.logs[0])) return;
      samples_.push_back(next);
      raise_tops(next);
      if (!counts(next)) return;
    }
  }

  void cover(const std::vector<Real>& starts) {
    constexpr Index unbounded = std::numeric_limits<Index>::max();
    samples_.clear();
    for (const Real start : starts) {
      const auto index = static_cast<Index>(std::round((start - origin_) / step_));
      const Index covered = samples_.empty() ? -unbounded : samples_.back().index;
      if (index <= covered) continue;
      const auto before = static_cast<std::ptrdiff_t>(samples_.size());
      walk(index, -1, covered);
      std::reverse(samples_.begin() + before, samples_.end());
      walk(index + 1, 1, unbounded);
    }
    if (samples_.empty()) fail("the posterior of alpha and beta is beyond the scalar type's range");
  }

  /// Whether every third sample would give about four digits, so that all give at least twelve.
  bool is_resolved() const {
    Triple sums{};
    for (const Sample& next : samples_) {
      sums[static_cast<std::size_t>((next.index % 3 + 3) % 3)] += std::exp(next.logs[0] - tops_[0]);
    }
    const auto [least, most] = std::minmax({sums[0], sums[1], sums[2]});
    return most - least <= most / 2000;
  }

  /// The log of an integrand's sum. Past the ends its terms fall geometrically.
  Real log_sum(std::size_t i) const {
    if (!converges(i)) return infinity<Real>;
    Real sum = 0;
    for (const Sample& next : samples_) sum += term(next, i);
    return tops_[i] + std::log(sum);
  }

  Real term(const Sample& next, std::size_t i) const {
    Real share = 1;
    if (&next == &samples_.front()) share += 1 / std::expm1(left_rates_[i] * step_);
    if (&next == &samples_.back()) share += 1 / std::expm1(right_rates_[i] * step_);
    return share * std::exp(next.logs[i] - tops_[i]);
  }

  Rule<Real> rule() const {
    Rule<Real> result;
    Real total = 0;
    for (const Sample& next : samples_) total += term(next, 0);
    for (const Sample& next : samples_) result.nodes.push_back({next.point, term(next, 0) / total});
    const Real log_total = tops_[0] + std::log(total);
    result.shape = conditional_shape(objective_);
    result.log_evidence = level_ + log_total + std::log(step_);
    if (std::isfinite(result.shape)) result.log_evidence += log_gamma_width(result.shape);
    result.noise_variance = std::exp(log_sum(1) - log_total);
    result.weight_variance = std::exp(log_sum(2) - log_total);
    return result;
  }

  const Objective<Real>& objective_;
  Real depth_ = -std::log(epsilon<Real>);  ///< how far below its top a log still counts
  Real step_ = pi<Real> * pi<Real> / depth_;
  Real origin_ = 0;
  Real level_ = 0;  ///< taken off every log, since it grows as N and would swamp ln beta
  Triple left_rates_{};
  Triple right_rates_{};
  Triple tops_{-infinity<Real>, -infinity<Real>, -infinity<Real>};
  std::vector<Sample> samples_;
};

}  // namespace evidence::detail
