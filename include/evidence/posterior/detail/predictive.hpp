#pragma once

// From the function's Gaussian at a row to the distribution of a new target there.

#include <evidence/detail/handles.hpp>
#include <evidence/posterior/detail/normal.hpp>
#include <evidence/posterior/detail/student.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// What a model knows of one row, on the scale of its function.
template <class Real>
struct LatentRow {
  Real mean;
  Real variance;
  Real noise;  ///< the noise's squared scale or, for successes, the number of trials
};

/// In the target's units. The function's value there is the target's mean given the function.
template <class Real>
struct TargetMoments {
  Real mean;
  Real variance;
  Real latent_variance;
};

/// Asks for a quantile by its smaller tail, which keeps its digits. The default is the median.
template <class Real>
struct Cut {
  Real side = -1;   ///< -1 for the lower tail, and 1 for the upper
  Real mass = 0.5;  ///< in that tail
  Real z = 0;       ///< the same quantile of the function, in deviations from its mean
};

/// The least whole number, from 0 on, of which `is_enough` holds.
template <class Real>
Real least_whole(Callback<bool(Real)> is_enough, Real guess, Real width) {
  // Past this, whole numbers are no longer told apart.
  constexpr Real most = 1 / epsilon<Real>;
  Real high = guess > 0 ? std::floor(std::min(guess, most)) : 0;
  Real low = high;
  Real step = width > 1 ? std::ceil(std::min(width, most)) : 1;
  for (; high < most && !is_enough(high); step *= 2) low = std::exchange(high, high + step);
  if (low == high) {
    for (low -= step; low >= 0 && is_enough(low); low -= step *= 2) high = low;
  }
  for (low = std::max<Real>(low, -1); high - low > 1 && low < most;) {
    const Real middle = std::floor((low + high) / 2);
    (is_enough(middle) ? high : low) = middle;
  }
  return high;
}

/// A kind of target. One immutable object serves all the rows of a model, and no call allocates.
template <class Real>
class Predictive {
 public:
  using Row = LatentRow<Real>;

  Predictive() = default;
  Predictive(const Predictive&) = delete;
  Predictive& operator=(const Predictive&) = delete;
  virtual ~Predictive() = default;

  virtual TargetMoments<Real> moments(const Row& row) const = 0;
  /// For whole numbers, the log of the probability.
  virtual Real log_density(const Row& row, Real t) const = 0;
  /// The probability of a target no greater than t, and of a greater one.
  virtual Real cdf(const Row& row, Real t) const = 0;
  virtual Real survival(const Row& row, Real t) const { return 1 - cdf(row, t); }
  virtual Real quantile(const Row& row, const Cut<Real>& cut) const = 0;
  virtual Real latent_quantile(const Row& row, const Cut<Real>& cut) const = 0;
  /// The `Cut::z` of a central interval's upper end, found once for all rows.
  virtual Real half_width(double level) const {
    return static_cast<Real>(normal_half_width(level));
  }
  virtual bool is_whole() const { return false; }
};

/// For targets 0, 1, 2 and so on. An interval holds at least its level.
template <class Real>
class WholePredictive : public Predictive<Real> {
 public:
  Real quantile(const LatentRow<Real>& row, const Cut<Real>& cut) const override {
    const TargetMoments<Real> target = this->moments(row);
    const Real deviation = std::sqrt(target.variance);
    const auto is_enough = [&](Real t) {
      return cut.side < 0 ? this->cdf(row, t) >= cut.mass : this->survival(row, t) <= cut.mass;
    };
    return least_whole<Real>(is_enough, target.mean + cut.z * deviation, deviation / 4);
  }
  bool is_whole() const final { return true; }
};

/// The function plus noise, as one Student's t whose squared scale is the sum of theirs. That is
/// what normal noise gives once its precision is integrated out. With infinitely many degrees of
/// freedom it is the normal.
template <class Real>
class StudentPredictive final : public Predictive<Real> {
  using Row = LatentRow<Real>;

 public:
  explicit StudentPredictive(double freedom)
      : is_normal_(std::isinf(freedom)), student_(static_cast<Real>(freedom), false) {}

  TargetMoments<Real> moments(const Row& row) const override {
    const Real square = row.variance + row.noise;
    return {row.mean, square == 0 ? 0 : square * student_.variance(), row.variance};
  }
  Real log_density(const Row& row, Real t) const override {
    const Real scale = scale_of(row);
    if (is_normal(scale)) return normal_log_density(t - row.mean, scale);
    return student_.log_density((t - row.mean) / scale) - std::log(scale);
  }
  Real cdf(const Row& row, Real t) const override { return above(row, row.mean - t); }
  Real survival(const Row& row, Real t) const override { return above(row, t - row.mean); }
  Real quantile(const Row& row, const Cut<Real>& cut) const override {
    return cut.z == 0 ? row.mean : row.mean + cut.z * scale_of(row);
  }
  Real latent_quantile(const Row& row, const Cut<Real>& cut) const override {
    return row.mean + cut.z * std::sqrt(row.variance);
  }
  Real half_width(double level) const override {
    const Real z = Predictive<Real>::half_width(level);
    return is_normal_ ? z : student_.upper_quantile((1 - Real{level}) / 2, z);
  }

 private:
  static Real scale_of(const Row& row) { return std::sqrt(row.variance + row.noise); }
  bool is_normal(Real scale) const { return is_normal_ || scale == 0 || std::isinf(scale); }
  Real above(const Row& row, Real x) const {
    const Real scale = scale_of(row);
    return (is_normal(scale) ? normal_tail(x, scale) : student_.tail(x / scale)).mass;
  }

  bool is_normal_;
  StudentT<Real> student_;
};

}  // namespace evidence::detail
