#pragma once

// The log evidence at any alpha and beta.

#include <evidence/search/detail/surface.hpp>

namespace evidence {

/// ln p(t | alpha, beta), with every constant: PRML 3.86, the logarithm of 3.77 and 3.78.
template <class Scalar>
Scalar log_evidence(const Spectrum<Scalar>& spectrum, const Hyperparameters<Scalar>& precisions) {
  using Real = detail::Work<Scalar>;
  const detail::Surface<Real> surface(detail::Access::state(spectrum));
  const auto point = surface.to_internal(Real{precisions.alpha()}, Real{precisions.beta()});
  return static_cast<Scalar>(surface.log_evidence(point));
}

EVIDENCE_ENTRY_POINT(double log_evidence(const Spectrum<double>&, const Hyperparameters<double>&));

}  // namespace evidence
