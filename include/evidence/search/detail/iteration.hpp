#pragma once

#include <evidence/search/detail/objective.hpp>

#include <cmath>
#include <optional>

namespace evidence::detail {

/// One re-estimation of alpha and beta. The priors add 2a and 2b, or 2c and 2d, above and below.
template <class Real>
Point<Real> reestimate(const Objective<Real>& objective, Method method, const Point<Real>& old) {
  const Surface<Real>& surface = objective.surface;
  const Sums<Real> sums = surface.sums(old.ratio());
  const Real weight_norm = sums.prior / old.ratio() + 2 * objective.b;  // m'm
  const Real misfit = sums.misfit + 2 * objective.d;
  const Real n = surface.freedom() + 2 * objective.c;
  const Real em_beta = n / (misfit + sums.gamma / old.beta);
  Real alpha = 0;
  Real beta = 0;
  if (method == Method::em) {
    const auto m = static_cast<Real>(surface.spectrum().frame().dimension());
    const Real trace = (m - surface.rank() + sums.unused) / old.alpha;  // tr S_N
    alpha = (m + 2 * objective.a) / (weight_norm + trace);
    beta = em_beta;
  } else if (method == Method::large_sample) {
    alpha = (surface.rank() + 2 * objective.a) / weight_norm;  // 3.98
    beta = n / misfit;                                         // 3.99
  } else {
    alpha = (sums.gamma + 2 * objective.a) / weight_norm;  // 3.92
    // 3.95. Discounted rows can leave n <= gamma, where the EM step has the same fixed point.
    const Real spare = n - surface.rank() + sums.unused;
    beta = spare > 0 ? spare / misfit : em_beta;
  }
  if (weight_norm == 0) alpha = infinity<Real>;
  return Point<Real>::of(objective.fixed_alpha.value_or(alpha),
                         objective.fixed_beta.value_or(beta));
}

/// The boundary that a step from `old` to `next` is running into, if any: it moves outward, and
/// alpha / beta is so far from every eigenvalue that the evidence is the boundary's.
template <class Real>
std::optional<Point<Real>> boundary_reached(const Objective<Real>& objective,
                                            const Point<Real>& old, const Point<Real>& next) {
  const Vector<Real>& s = objective.surface.eigenvalues();
  const Real margin = -std::log(epsilon<Real>);
  if (std::isinf(next.alpha)) return objective.no_signal();
  if (std::isinf(next.beta)) return objective.no_noise();
  if (s.size() == 0) return std::nullopt;
  if (next.log_ratio > old.log_ratio && next.log_ratio > std::log(s(0)) + margin) {
    return objective.no_signal();
  }
  if (next.log_ratio < old.log_ratio && next.log_ratio < std::log(s(s.size() - 1)) - margin) {
    return objective.no_noise();
  }
  return std::nullopt;
}

template <class Real>
Point<Real> starting_point(const Objective<Real>& objective, const EvidenceOptions& options) {
  const Surface<Real>& surface = objective.surface;
  Real beta = surface.total() > 0 ? surface.freedom() / surface.total() : 1;
  if (options.initial_beta) beta = objective.internal_beta(*options.initial_beta);
  beta = objective.fixed_beta.value_or(beta);
  const Vector<Real>& s = surface.eigenvalues();
  Real alpha = s.size() > 0
                   ? beta * sum_over(s.size(), [&](Index i) { return s(i); }) / surface.rank()
                   : beta;
  if (options.initial_alpha) alpha = objective.internal_alpha(*options.initial_alpha);
  return Point<Real>::of(objective.fixed_alpha.value_or(alpha), beta);
}

/// Repeats `reestimate` from a start, and climbs whichever peak that leads to.
template <class Real>
Outcome<Real> iterate(const Objective<Real>& objective, const EvidenceOptions& options) {
  Outcome<Real> outcome;
  outcome.termination = Termination::iteration_limit;
  outcome.best = starting_point(objective, options);
  outcome.trace.push_back(outcome.best);
  const auto is_close = [&](Real next, Real old) {
    return std::abs(std::log(next / old)) <= std::max<Real>(options.tolerance, 8 * epsilon<Real>);
  };
  while (outcome.termination == Termination::iteration_limit &&
         outcome.iterations < options.max_iterations) {
    const Point<Real> old = outcome.best;
    const Point<Real> next = reestimate(objective, options.method, old);
    const auto boundary = boundary_reached(objective, old, next);
    if (!boundary && !std::isfinite(next.log_ratio)) {
      fail("the iteration left the range of the scalar type: start it nearer the answer");
    }
    outcome.end_at(boundary.value_or(next));
    outcome.trace.push_back(outcome.best);
    ++outcome.iterations;
    if (!boundary && is_close(next.alpha, old.alpha) && is_close(next.beta, old.beta)) {
      outcome.termination = Termination::converged;
      outcome.peaks.push_back(next);
    }
  }
  return outcome;
}

}  // namespace evidence::detail
