#pragma once

// Ratios of gamma functions. A difference of two std::lgamma values cancels at large arguments, and
// that function writes a global.

#include <evidence/detail/types.hpp>

#include <cmath>

namespace evidence::detail {

/// ln Gamma(x) - (x - 1/2) ln x + x - 1/2 ln 2 pi, by Stirling's series once x has been raised.
template <class Real>
Real stirling_remainder(Real x) {
  Real raised = x;
  Real product = 1;  // Gamma(raised) / Gamma(x)
  while (raised < 24) {
    product *= raised;
    raised += 1;
  }
  Real series = 0;
  for (const Real coefficient : {Real{-691} / 360360, Real{1} / 1188, Real{-1} / 1680,
                                 Real{1} / 1260, Real{-1} / 360, Real{1} / 12}) {
    series = series / (raised * raised) + coefficient;
  }
  const auto leading = [](Real y) { return (y - Real{0.5}) * std::log(y) - y; };
  return series / raised + (raised > x ? leading(raised) - leading(x) - std::log(product) : 0);
}

/// ln Gamma(x), for x > 0.
template <class Real>
Real log_gamma(Real x) {
  return (x - Real{0.5}) * std::log(x) - x + std::log(2 * pi<Real>) / 2 + stirling_remainder(x);
}

/// The log of the integral of x^k exp(-rate x) over ln x, divided by its peak value:
///   ln(Gamma(k) e^k / k^k)
template <class Real>
Real log_gamma_width(Real k) {
  return std::log(2 * pi<Real> / k) / 2 + stirling_remainder(k);
}

/// The log density of ln x, for x ~ Gamma(shape, rate).
template <class Real>
Real log_gamma_density(Real shape, Real rate, Real x) {
  const Real z = x * (rate / shape);
  const Real log_z = std::isnormal(z) ? std::log(z) : std::log(x) + std::log(rate / shape);
  return shape * (log_z - (z - 1)) - log_gamma_width(shape);
}

}  // namespace evidence::detail
