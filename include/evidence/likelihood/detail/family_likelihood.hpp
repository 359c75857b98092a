#pragma once

// What a family of whole-number targets must say of one row, and what follows from that for all.

#include <evidence/likelihood/detail/row_likelihood.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// Calls visit(eta, weight) for the nodes of an average over N(mean, variance). It is the trapezoid
/// rule, whose error falls exponentially once its steps are short beside a link's own scale of 1.
template <class Real, class Visit>
void for_each_node(Real mean, Real variance, const Visit& visit) {
  if (!(variance > 0) || std::isinf(variance)) return visit(mean, Real{1});
  const Real deviation = std::sqrt(variance);
  if (variance < Real{0.003}) {  // Gauss and Hermite's rule of three nodes
    for (const Real z : {Real{-1}, Real{0}, Real{1}})
      visit(mean + z * std::sqrt(3 * variance), Real{1} / 6 + (z == 0 ? Real{0.5} : 0));
    return;
  }
  // A mean count, exp(eta), moves the bulk of the integrand out by one deviation.
  const Real end = 6 + std::min<Real>(deviation, 6);
  const auto visit_at = [&](Real z, Real step) {
    visit(mean + z * deviation, step * std::exp(-z * z / 2) / std::sqrt(2 * pi<Real>));
  };
  constexpr auto step = Real{0.9};
  if (deviation <= 1 || std::abs(mean) > 2 * end * deviation) {
    for (Real k = -std::floor(end / step); k * step <= end; ++k) visit_at(k * step, step);
    return;
  }
  // A link bends near eta = 0. The nodes lie `step` apart there, and `step` deviations far from it.
  const auto place = [&](Real z) {
    return std::asinh(deviation * std::sinh((z + mean / deviation) / 3)) * 3 / step;
  };
  for (Real k = std::ceil(place(-end)), last = place(end); k <= last; ++k) {
    const Real u = std::sinh(k * step / 3);
    visit_at(3 * std::asinh(u / deviation) - mean / deviation,
             step * std::sqrt((1 + u * u) / (variance + u * u)));
  }
}

/// A row's `size` is its exposure, or its number of trials.
template <class Real>
class FamilyLikelihood : public RowLikelihood<Real> {
 public:
  /// Here the log density lacks `log_constant`, and is concave in eta.
  virtual RowScore<Real> at(Real t, Real size, Real eta) const = 0;
  virtual Real log_constant(Real t, Real size) const = 0;

  /// Of a target given eta.
  virtual Real mean(Real size, Real eta) const = 0;
  virtual Real variance(Real size, Real eta) const = 0;
  /// The largest target there can be.
  virtual Real most(Real /*size*/) const { return infinity<Real>; }
  /// The log of -dP(target <= t) / d eta, less the log probability of t + 1.
  virtual Real log_threshold_factor(Real t, Real /*eta*/) const { return std::log(t + 1); }
  /// An eta whose mean is near t.
  virtual Real link(Real t, Real size) const = 0;

  void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const override {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (rows.count(i) == 0) continue;
      scores[i] = at(rows.t(i, 0), rows.size(i), eta[i]);
      scores[i].log_density += log_constant(rows.t(i, 0), rows.size(i));
    }
  }
  Real start(const Batch<Real>& rows, Index i) const final {
    return link(rows.t(i, 0), rows.size(i));
  }
};

/// The parabola through a badly predicted row promises far more than the row's log probability can
/// gain, and a search over priors would chase that. So it keeps its slope, and with it the mode,
/// but is bent until it promises no more than that plus what three deviations cost.
template <class Real>
class TemperedLikelihood final : public RowLikelihood<Real> {
 public:
  bool bends = true;

  explicit TemperedLikelihood(const FamilyLikelihood<Real>& family) : family_(family) {}

  void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const override {
    family_.score(rows, eta, scores);
    for (Index i = 0; i < rows.rows() && bends; ++i) {
      RowScore<Real>& row = scores[i];
      if (rows.count(i) > 0)
        row.weight = std::max(row.weight, squared(row.slope) / (9 - 2 * row.log_density));
    }
  }
  Real start(const Batch<Real>& rows, Index i) const override { return family_.start(rows, i); }

 private:
  const FamilyLikelihood<Real>& family_;
};

/// A family whose rows know that eta is in doubt, by these variances from the row `first` on.
template <class Real>
class DoubtfulLikelihood final : public RowLikelihood<Real> {
 public:
  enum class Use {
    /// The log density is averaged over the doubt. At its peak the averaged predictions, and not
    /// those of the mode, match the targets.
    average,
    /// Each slope gains v dW / d eta, which is how ln det A grows with eta.
    tilt
  };

  Vector<Real> variances;
  Index first = 0;

  DoubtfulLikelihood(const FamilyLikelihood<Real>& family, Use use) : family_(family), use_(use) {}

  void score(const Batch<Real>& rows, const Real* eta, RowScore<Real>* scores) const override {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (rows.count(i) == 0) continue;
      const Real variance = variances(rows.first - first + i);
      RowScore<Real>& sum = scores[i] = {};
      for_each_node(eta[i], use_ == Use::average ? variance : 0, [&](Real at, Real weight) {
        const RowScore<Real> node = family_.at(rows.t(i, 0), rows.size(i), at);
        sum.log_density += weight * node.log_density;
        sum.slope += weight * (node.slope + (use_ == Use::tilt ? variance * node.weight_slope : 0));
        sum.weight += weight * node.weight;
      });
    }
  }

 private:
  const FamilyLikelihood<Real>& family_;
  Use use_;
};

}  // namespace evidence::detail
