#pragma once

#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/spectral_posterior.hpp>

#include <cmath>

namespace evidence::detail {

/// From beta S_N = V diag(1 / (s + r)) V' + (I - V V') / r, which holds at both boundaries.
template <class Scalar, class Real>
Matrix<Scalar> equivalent_kernel(const SpectralPosterior<Real>& posterior,
                                 const Design<Scalar>& first, const Design<Scalar>& second) {
  const Gaussian<Real>& gaussian = posterior.gaussian;
  require_square_memory(gaussian, "the kernel", first.rows(), second.rows());
  const Projection<Real> left = project_all(gaussian, first);
  const Projection<Real> right = project_all(gaussian, second);
  const Real ratio = posterior.point.ratio();
  Matrix<Real> seen = Matrix<Real>::Zero(left.height(), right.height());
  Matrix<Real> unseen = seen;
  const auto inverse = [&](Index i) { return 1 / (gaussian.span.eigenvalues(i) + ratio); };
  add_outer(seen, view_of(left.along()), inverse, view_of(right.along()));
  add_unseen(unseen, left, Real{1}, right);
  const Real from_intercept = posterior.frame().is_centred() ? gaussian.span.centre_leverage : 0;
  return tabulate(first.rows(), second.rows(), [&](Index i, Index j) {
    const Real beyond = unseen(i, j) == 0 ? 0 : unseen(i, j) / ratio;
    const auto entry = static_cast<Scalar>(from_intercept + seen(i, j) + beyond);
    if (std::isnan(entry)) fail_on_overflow(i);
    return entry;
  });
}

EVIDENCE_ENTRY_POINT(Matrix<double> equivalent_kernel(const SpectralPosterior<double>&,
                                                      const Design<double>&,
                                                      const Design<double>&));

}  // namespace evidence::detail
