#pragma once

// The iterations from a start: the book's re-estimation under priors, its variants, and when to
// stop.

#include <evidence/search/detail/objective.hpp>
#include <evidence/search/reestimation.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace evidence::detail {

/// One step of `method`, with any priors and held precisions.
template <class Real>
Point<Real> reestimate(const Objective<Real>& objective, Method method, const Point<Real>& old) {
  const Surface<Real>& surface = objective.surface;
  // Only alpha / beta matters, and with beta at 1 no lambda overflows.
  const Real ratio = std::min(old.ratio(), std::numeric_limits<Real>::max());
  Reestimation<Real> next(surface.eigenvalues(), surface.components(), surface.residual(),
                          surface.freedom(), ratio, 1);
  const Real n = surface.freedom() + 2 * objective.c;
  const Real noise_share = next.gamma / old.beta;  // tr(Phi S_N Phi')

  // A Gamma prior acts as further data: twice its shape above the line, and twice its rate below.
  next.gamma += 2 * objective.a;
  next.weight_norm += 2 * objective.b;
  next.n_minus_gamma += 2 * objective.c;
  next.misfit += 2 * objective.d;
  Real alpha = next.alpha();
  Real beta = next.beta();

  if (method == Method::em) {  // (9.63)
    const auto m = static_cast<Real>(surface.spectrum().frame().dimension());
    const Real trace = (m - surface.rank() + surface.sums(ratio).unused) / old.alpha;  // tr S_N
    alpha = (m + 2 * objective.a) / (next.weight_norm + trace);
  }
  // Discounted rows can leave n <= gamma, where EM's step for beta has the same fixed point.
  if (method == Method::em || !(next.n_minus_gamma > 0)) beta = n / (next.misfit + noise_share);
  if (method == Method::large_sample) {
    alpha = (surface.rank() + 2 * objective.a) / next.weight_norm;  // (3.98)
    beta = n / next.misfit;                                         // (3.99)
  }
  if (next.weight_norm == 0) alpha = infinity<Real>;
  return Point<Real>::of(objective.fixed_alpha.value_or(alpha),
                         objective.fixed_beta.value_or(beta));
}

/// The boundary that a step from `old` to `next` is running into, if any: it moves outward, and
/// alpha / beta is so far from every eigenvalue that the evidence is the boundary's.
template <class Real>
EVIDENCE_COLD std::optional<Point<Real>> boundary_reached(const Objective<Real>& objective,
                                                          const Point<Real>& old,
                                                          const Point<Real>& next) {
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
EVIDENCE_COLD Point<Real> starting_point(const Objective<Real>& objective,
                                         const EvidenceOptions& options) {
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
EVIDENCE_COLD Outcome<Real> iterate(const Objective<Real>& objective,
                                    const EvidenceOptions& options) {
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
