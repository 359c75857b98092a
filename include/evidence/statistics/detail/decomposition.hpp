#pragma once

#include <evidence/detail/scaling.hpp>
#include <evidence/statistics/detail/directions.hpp>
#include <evidence/statistics/detail/frame.hpp>
#include <evidence/statistics/options.hpp>

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace evidence::detail {

/// The relative error that a route through a Gram matrix may leave: 1e-10 in double and 4e-5 in
/// float, about two thirds of the scalar's digits.
template <class Real>
Real gram_tolerance(Real data_epsilon) {
  return std::pow(data_epsilon, static_cast<Real>(0.64));
}

/// Phi = U diag(sqrt s) V' in internal coordinates, and each target's components along U.
template <class Real>
struct Decomposition {
  Frame<Real> frame;
  Vector<Real> eigenvalues;  ///< the non-zero s_i, descending
  std::shared_ptr<const Directions<Real>> directions;
  std::vector<Target<Real>> targets;
  Solver solver = Solver::careful;
  /// The relative error that forming Phi'Phi is estimated to have left; 0 after QR. It is 1
  /// where the rank or an exact fit cannot be trusted.
  Real gram_error = 0;
  /// How far each sqrt(s_i) moves when the data is rounded to its scalar.
  Vector<Real> sensitivities;
  int threads = 0;
  std::uint64_t memory_limit = default_memory_limit;

  Index rank() const { return eigenvalues.size(); }

  /// The most that rounding the data moves a singular value, relative to itself.
  Real largest_relative_sensitivity() const {
    return max_over(rank(), [&](Index i) { return sensitivities(i) / std::sqrt(eigenvalues(i)); });
  }

  /// The internal weights V diag(sqrt s / (s + r)) y, less the prior mean, at r = alpha / beta.
  Vector<Real> weights_at(const Vector<Real>& components, Real ratio) const {
    return directions->combine(tabulate(rank(), [&](Index i) {
      return components(i) * (std::sqrt(eigenvalues(i)) / (eigenvalues(i) + ratio));
    }));
  }

  /// The same in the caller's units, prior mean included.
  Vector<Real> caller_weights_at(const Target<Real>& target, Real ratio) const {
    const Vector<Real> weights = weights_at(target.components, ratio);
    const Real unit = std::ldexp(Real{1}, target.exponent);
    return tabulate(weights.size(), [&](Index j) {
      return weights(j) * frame.scale(j) * unit +
             (target.prior_mean.size() > 0 ? target.prior_mean(j) : 0);
    });
  }

  /// m'm at alpha = 0
  Real least_squares_norm(const Vector<Real>& components) const {
    return sum_over(rank(), [&](Index i) { return squared(components(i)) / eigenvalues(i); });
  }

  /// Whether `norm` is no more than the rounding of t - Phi w, for these internal weights.
  bool is_rounding(Real norm, const Target<Real>& target, const Vector<Real>& weights) const {
    const auto size = [&](Index j) { return std::abs(weights(j)) * frame.raw_norms(j); };
    return norm <= frame.rounding() * (target.raw_norm + sum_over(weights.size(), size));
  }

  /// Sets to exactly zero a residual, or a whole target, that is only rounding. `norms` are those
  /// of the columns as fitted.
  void remove_rounding(Target<Real>& target, const Vector<Real>& norms) const {
    const Real data_rounding = 4 * frame.data_epsilon;
    const Real target_norm = std::sqrt(target.total());
    if (target_norm <= data_rounding * target.raw_norm) {
      target.components = filled<Real>(rank(), 0);
      target.residual = 0;
    }
    if (rank() >= frame.most_rank()) target.residual = 0;
    if (target.residual == 0) return;
    // Noise fitted along a tiny singular value makes weights large enough to excuse any residual,
    // so only components far above the residual count.
    const Real residual = std::sqrt(target.residual);
    const Vector<Real> signal = tabulate(rank(), [&](Index i) {
      return std::abs(target.components(i)) > 1000 * residual ? target.components(i) : 0;
    });
    const Real weight_norm = std::sqrt(least_squares_norm(signal));
    const Real bound = target.raw_norm + weight_norm * safe_norm(view_of(frame.raw_norms));
    if (residual > frame.rounding() * bound) return;
    // The data was rounded where it lies, but our sums over the rows round after centring.
    const Vector<Real> weights = weights_at(signal, 0);
    const auto size = [&](const Vector<Real>& sizes) {
      return sum_over(weights.size(), [&](Index j) { return std::abs(weights(j)) * sizes(j); });
    };
    if (residual <= std::max(data_rounding * (target.raw_norm + size(frame.raw_norms)),
                             frame.rounding() * (target_norm + size(norms)))) {
      target.residual = 0;
    }
  }

  /// The target t - Phi w0, which has the same residual.
  Target<Real> with_prior_mean(Target<Real> target, const Vector<Real>& prior_mean) const {
    const Vector<Real> step = tabulate(prior_mean.size(), [&](Index j) {
      const Real change = prior_mean(j) - (target.prior_mean.size() > 0 ? target.prior_mean(j) : 0);
      return frame.scale(j) > 0 ? std::ldexp(change, -target.exponent) / frame.scale(j) : 0;
    });
    for (Index i = 0; i < rank(); ++i) {
      const Real along = dot(&directions->matrix()(0, i), step.data(), step.size());
      target.components(i) -= along * std::sqrt(eigenvalues(i));
    }
    if (!std::isfinite(target.total())) {
      fail("the prior mean is too large beside the targets: their ratio's square overflows");
    }
    if (is_rounding(std::sqrt(target.explained()), target, step))
      target.components = filled<Real>(rank(), 0);
    target.prior_mean = prior_mean;
    return target;
  }
};

}  // namespace evidence::detail
