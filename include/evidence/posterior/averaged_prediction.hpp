#pragma once

#include <evidence/detail/scaling.hpp>
#include <evidence/posterior/prediction.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace evidence {

/// Several models' predictions, mixed by their probabilities (PRML 3.67). The mixture is no
/// Gaussian: its variance includes the models' disagreement, and its intervals may be lopsided.
template <class Scalar>
class AveragedPrediction {
  using Real = detail::Work<Scalar>;

 public:
  Index size() const { return mean_.size(); }

  const Vector<Scalar>& mean() const& { return mean_; }
  Vector<Scalar> mean() const&& { return mean_; }

  Vector<Scalar> median() const { return ends(-1, 0); }

  /// Of a new target, noise included.
  const Vector<Scalar>& variance() const& { return variance_; }
  Vector<Scalar> variance() const&& { return variance_; }
  Vector<Scalar> stddev() const { return detail::square_roots(variance_); }

  /// Of the function's value, without the noise.
  const Vector<Scalar>& latent_variance() const& { return latent_variance_; }
  Vector<Scalar> latent_variance() const&& { return latent_variance_; }

  /// The central interval that holds a new target with probability `level`.
  Interval<Vector<Scalar>> interval(double level) const {
    detail::check_level(level);
    return {ends(-1, level), ends(1, level)};
  }

  /// ln p(t_i) for a new target at each point.
  template <class Values>
  Vector<Scalar> log_density(const Values& t) const {
    return evaluate(Function::log_density, detail::Argument<Scalar>(t).as_column());
  }

  /// The probability of a new target no greater than t_i.
  template <class Values>
  Vector<Scalar> cdf(const Values& t) const {
    return evaluate(Function::cdf, detail::Argument<Scalar>(t).as_column());
  }

 private:
  friend struct detail::Access;
  using Parts = std::vector<std::pair<Real, Prediction<Scalar>>>;
  using Predictive = detail::Predictive<Real>;
  enum class Function { log_density, cdf };

  AveragedPrediction(detail::Access /*key*/, Parts parts)
      : parts_(std::move(parts)),
        mean_(parts_.front().second.mean()),
        variance_(size()),
        latent_variance_(size()) {
    for (Index i = 0; i < size(); ++i) {
      Real mean = 0;
      for (const auto& [share, part] : parts_) mean += share * part.mean()(i);
      Real variance = 0;
      Real latent = 0;
      for (const auto& [share, part] : parts_) {
        const Real disagreement = detail::squared(part.mean()(i) - mean);
        variance += share * (part.variance()(i) + disagreement);
        latent += share * (part.latent_variance()(i) + disagreement);
      }
      mean_(i) = static_cast<Scalar>(mean);
      variance_(i) = static_cast<Scalar>(variance);
      latent_variance_(i) = static_cast<Scalar>(latent);
    }
  }

  Vector<Scalar> evaluate(Function function, const detail::View<Scalar>& t) const;

  Real log_density_at(Index row, Real t) const {
    Real sum = -detail::infinity<Real>;
    for (const auto& [share, part] : parts_) {
      const Real term = std::log(share) + ask(part, row, &Predictive::log_density, t);
      const Real top = std::max(sum, term);
      sum = std::isinf(top) ? top : top + std::log1p(std::exp(std::min(sum, term) - top));
    }
    return sum;
  }

  template <class Member, class Argument>
  static Real ask(const Prediction<Scalar>& part, Index row, Member member, const Argument& at) {
    return part.with_predictive(
        [&](const Predictive& predictive) { return (predictive.*member)(part.row(row), at); });
  }

  /// The probability of a target above t if `side` is 1, and of any other if it is -1.
  Real mass_beyond(Index row, Real side, Real t) const {
    Real sum = 0;
    for (const auto& [share, part] : parts_)
      sum += share * ask(part, row, side > 0 ? &Predictive::survival : &Predictive::cdf, t);
    return std::min<Real>(sum, 1);
  }

  /// One end of the central interval; the median if `level` is 0. It lies among the parts' own.
  Vector<Scalar> ends(Real side, double level) const;

  Parts parts_;
  Vector<Scalar> mean_;
  Vector<Scalar> variance_;
  Vector<Scalar> latent_variance_;
};

template <class Scalar>
Vector<Scalar> AveragedPrediction<Scalar>::ends(Real side, double level) const {
  const Real mass = (1 - Real{level}) / 2;
  std::vector<detail::Cut<Real>> cuts;
  bool is_whole = true;
  for (const auto& part : parts_) {
    part.second.with_predictive([&](const Predictive& predictive) {
      is_whole = is_whole && predictive.is_whole();
      cuts.push_back({side, mass, level > 0 ? side * predictive.half_width(level) : 0});
    });
  }
  return detail::tabulate(size(), [&](Index row) {
    detail::Bracket<Real> bracket{detail::infinity<Real>, -detail::infinity<Real>, 0, 0};
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      const Real end = side * ask(parts_[k].second, row, &Predictive::quantile, cuts[k]);
      bracket.low = std::min(bracket.low, end);
      bracket.high = std::max(bracket.high, end);
      bracket.centre += parts_[k].first * end;
    }
    bracket.width = bracket.high - bracket.low;
    const Real guess = std::clamp(bracket.centre, bracket.low, bracket.high);
    const auto is_enough = [&](Real t) { return side * (mass - mass_beyond(row, side, t)) >= 0; };
    if (is_whole) return static_cast<Scalar>(detail::least_whole<Real>(is_enough, side * guess, 1));
    const auto tail = [&](Real x) {
      return detail::Tail<Real>{mass_beyond(row, side, side * x),
                                std::exp(log_density_at(row, side * x)), 0};
    };
    return static_cast<Scalar>(side * detail::solve_tail(tail, mass, bracket, guess));
  });
}

EVIDENCE_ENTRY_POINT(Vector<double> AveragedPrediction<double>::ends(double, double) const);

template <class Scalar>
Vector<Scalar> AveragedPrediction<Scalar>::evaluate(Function function,
                                                    const detail::View<Scalar>& t) const {
  detail::require_targets(t, size());
  return detail::tabulate(size(), [&](Index i) {
    return static_cast<Scalar>(function == Function::cdf ? mass_beyond(i, -1, t(i, 0))
                                                         : log_density_at(i, t(i, 0)));
  });
}

EVIDENCE_ENTRY_POINT(Vector<double> AveragedPrediction<double>::evaluate(
    Function, const detail::View<double>&) const);

}  // namespace evidence
