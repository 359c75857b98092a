#pragma once

// The re-estimation of PRML 3.5.2, as the book has it. The priors, EM and the guards against
// infinite precisions are in detail/iteration.hpp.
//
// Along eigenvector i of Phi'Phi, with eigenvalue s_i, the fit has one weight and one target y_i.
// So m_N and its residual are sums over the spectrum, and no step reads the rows.

#include <evidence/detail/scaling.hpp>

#include <cmath>

namespace evidence::detail {

/// What the posterior at one alpha and beta says of the next.
template <class Real>
struct Reestimation {
  Real gamma = 0;
  Real n_minus_gamma;
  Real weight_norm = 0;  ///< m_N'm_N
  Real misfit;           ///< |t - Phi m_N|^2

  /// For n rows, whose least-squares fit leaves `residual` as its sum of squares.
  Reestimation(const Vector<Real>& s, const Vector<Real>& y, Real residual, Real n, Real alpha,
               Real beta)
      : n_minus_gamma(n - static_cast<Real>(s.size())), misfit(residual) {
    for (Index i = 0; i < s.size(); ++i) {
      const Real lambda = beta * s(i);                  // (3.87)
      const Real by_data = lambda / (alpha + lambda);   // the share that the data determines,
      const Real by_prior = alpha / (alpha + lambda);   // and the rest
      const Real m = by_data * y(i) / std::sqrt(s(i));  // (3.53): least squares, shrunk
      gamma += by_data;                                 // (3.91)
      n_minus_gamma += by_prior;                        // from n - rank: n - gamma would cancel
      weight_norm += m * m;
      misfit += squared(by_prior * y(i));
    }
  }

  Real alpha() const { return gamma / weight_norm; }    // (3.92)
  Real beta() const { return n_minus_gamma / misfit; }  // (3.95)
};

}  // namespace evidence::detail
