#pragma once

// The search that the options ask for, and the error to expect in its answer.

#include <evidence/search/detail/global_search.hpp>
#include <evidence/search/detail/iteration.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

template <class Real>
Outcome<Real> search(const Objective<Real>& objective, const EvidenceOptions& options) {
  Outcome<Real> outcome;
  const auto no_noise = objective.no_noise();
  if (objective.fixed_alpha && objective.fixed_beta) {
    outcome.best =
        objective.surface.to_internal(Real{*options.fixed_alpha}, Real{*options.fixed_beta});
  } else if (no_noise && std::isinf(no_noise->alpha)) {
    outcome.end_at(*no_noise);  // A constant target: there is nothing to explain.
  } else if (options.method == Method::global) {
    return search_globally(objective, options);
  } else {
    return iterate(objective, options);
  }
  outcome.trace.push_back(outcome.best);
  return outcome;
}

/// A first-order estimate at r: rounding the data moves each singular value that r does not mask,
/// and moves the residual, against which the noise is measured.
template <class Real>
Real estimate_error(const Surface<Real>& surface, Real ratio) {
  const Decomposition<Real>& data = *surface.spectrum().data;
  if (surface.total() == 0) return data.gram_error < 1 ? 0 : data.gram_error;
  Real directions = 0;
  Real moved = squared(data.frame.data_epsilon * surface.spectrum().target->raw_norm);
  for (Index i = 0; i < data.rank(); ++i) {
    const Real share = data.sensitivities(i) / std::sqrt(data.eigenvalues(i) + ratio);
    directions = std::max(directions, share);
    moved += squared(share * surface.components()(i));
  }
  const Real energy = ratio > 0 ? surface.sums(ratio).energy() : surface.total();
  return data.gram_error + directions + std::sqrt(moved / energy);
}

EVIDENCE_ENTRY_POINT(Outcome<double> search(const Objective<double>&, const EvidenceOptions&));

}  // namespace evidence::detail
