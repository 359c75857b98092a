#pragma once

#include <evidence/detail/scaling.hpp>
#include <evidence/posterior/prediction.hpp>

#include <algorithm>
#include <cmath>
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

  /// Of a new target, noise included.
  const Vector<Scalar>& variance() const& { return variance_; }
  Vector<Scalar> variance() const&& { return variance_; }
  Vector<Scalar> stddev() const { return detail::square_roots(variance_); }

  /// Of the function's value, without the noise.
  const Vector<Scalar>& latent_variance() const& { return latent_variance_; }
  Vector<Scalar> latent_variance() const&& { return latent_variance_; }

  /// The central interval that holds a new target with probability `level`.
  Interval<Vector<Scalar>> interval(double level) const;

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
      const Real term = std::log(share) + part.row(row).log_density(t - part.mean()(row));
      const Real top = std::max(sum, term);
      sum = std::isinf(top) ? top : top + std::log1p(std::exp(std::min(sum, term) - top));
    }
    return sum;
  }

  Real cdf_at(Index row, Real t) const { return std::min<Real>(tail(row, -1, -t).mass, 1); }

  /// The tail at x of the target times `sign`, which is 1 or -1.
  detail::Tail<Real> tail(Index row, Real sign, Real x) const {
    detail::Tail<Real> sum;
    for (const auto& [share, part] : parts_) {
      sum.add(share, part.row(row).tail(x - sign * part.mean()(row)));
    }
    return sum;
  }

  /// The interval's upper end for sign * t. It lies among the parts' own.
  Real upper_end(Index row, Real sign, double level, Real z) const {
    detail::Bracket<Real> bracket{detail::infinity<Real>, -detail::infinity<Real>,
                                  sign * mean_(row), 0};
    Real guess = 0;
    for (const auto& [share, part] : parts_) {
      const Real width = part.row(row).half_width(level, z);
      const Real end = sign * part.mean()(row) + width;
      bracket.low = std::min(bracket.low, end);
      bracket.high = std::max(bracket.high, end);
      bracket.width += share * width;
      guess += share * end;
    }
    return detail::solve_tail([&](Real x) { return tail(row, sign, x); }, (1 - Real{level}) / 2,
                              bracket, std::clamp(guess, bracket.low, bracket.high));
  }

  Parts parts_;
  Vector<Scalar> mean_;
  Vector<Scalar> variance_;
  Vector<Scalar> latent_variance_;
};

template <class Scalar>
Interval<Vector<Scalar>> AveragedPrediction<Scalar>::interval(double level) const {
  const auto z = static_cast<Real>(detail::normal_half_width(level));
  Vector<Scalar> lower(size());
  Vector<Scalar> upper(size());
  for (Index i = 0; i < size(); ++i) {
    lower(i) = static_cast<Scalar>(-upper_end(i, -1, level, z));
    upper(i) = static_cast<Scalar>(upper_end(i, 1, level, z));
  }
  return {std::move(lower), std::move(upper)};
}

EVIDENCE_ENTRY_POINT(Interval<Vector<double>> AveragedPrediction<double>::interval(double) const);

template <class Scalar>
Vector<Scalar> AveragedPrediction<Scalar>::evaluate(Function function,
                                                    const detail::View<Scalar>& t) const {
  detail::require_targets(t, size());
  return detail::tabulate(size(), [&](Index i) {
    return static_cast<Scalar>(function == Function::cdf ? cdf_at(i, t(i, 0))
                                                         : log_density_at(i, t(i, 0)));
  });
}

EVIDENCE_ENTRY_POINT(Vector<double> AveragedPrediction<double>::evaluate(
    Function, const detail::View<double>&) const);

}  // namespace evidence
