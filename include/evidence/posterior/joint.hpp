#pragma once

// How the function's values at different points go together. A model takes its inputs x, and a
// posterior takes phi(x).

#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/equivalent_kernel.hpp>
#include <evidence/posterior/posterior.hpp>

namespace evidence {

/// The covariance of the function's values at the rows of `x` (PRML 3.63).
template <class Scalar, class Inputs, template <class> class Fitted>
detail::IfGaussian<Matrix<Scalar>, Fitted<Scalar>> latent_covariance(const Fitted<Scalar>& fitted,
                                                                     const Inputs& x) {
  const auto f = function_of(detail::Access{}, fitted);
  return detail::joint_covariance(*f.gaussian, f.design(detail::InputArgument<Scalar>(x).view()),
                                  false);
}

/// The covariance of new targets there, which adds 1 / beta to the diagonal.
template <class Scalar, class Inputs, template <class> class Fitted>
detail::IfGaussian<Matrix<Scalar>, Fitted<Scalar>> predictive_covariance(
    const Fitted<Scalar>& fitted, const Inputs& x) {
  const auto f = function_of(detail::Access{}, fitted);
  Matrix<Scalar> covariance = latent_covariance(fitted, x);
  for (Index i = 0; i < covariance.rows(); ++i)
    covariance(i, i) += static_cast<Scalar>(f.gaussian->noise_variance / f.precision);
  return covariance;
}

/// k(x, x') = beta phi(x)' S_N phi(x') (PRML 3.62), plus 1 / N under an intercept: a row for each
/// row of `phi`, and a column for each of `other`. If `other` is the fitted Phi, the predictive
/// mean is k t, with each target times its row weight.
template <class Scalar, class Phi, class Other>
Matrix<Scalar> equivalent_kernel(const Posterior<Scalar>& posterior, const Phi& phi,
                                 const Other& other) {
  return detail::equivalent_kernel<Scalar>(
      detail::Access::state(posterior), {"phi", detail::InputArgument<Scalar>(phi).view()},
      {"the other phi", detail::InputArgument<Scalar>(other).view()});
}

}  // namespace evidence
