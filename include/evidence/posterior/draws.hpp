#pragma once

// Seeded draws from any model, which takes its inputs x, or any posterior, which takes phi(x).

#include <evidence/posterior/detail/sampling.hpp>
#include <evidence/posterior/posterior.hpp>

#include <cstdint>
#include <utility>

namespace evidence {

/// Draws from the posterior: function k is intercepts()(k) + phi' weights().col(k).
template <class Scalar>
class WeightDraws {
 public:
  /// A column for each draw.
  const Matrix<Scalar>& weights() const& { return weights_; }
  Matrix<Scalar> weights() const&& { return weights_; }

  /// Zero under `Intercept::none`.
  const Vector<Scalar>& intercepts() const& { return intercepts_; }
  Vector<Scalar> intercepts() const&& { return intercepts_; }

 private:
  friend struct detail::Access;
  WeightDraws(detail::Access /*key*/, Matrix<Scalar> weights, Vector<Scalar> intercepts)
      : weights_(std::move(weights)), intercepts_(std::move(intercepts)) {}

  Matrix<Scalar> weights_;
  Vector<Scalar> intercepts_;
};

namespace detail {

template <class Scalar, class Real>
WeightDraws<Scalar> draw_weights(const Gaussian<Real>& gaussian, Index count, std::uint64_t seed) {
  const Draws<Real> draws(gaussian, count, seed);
  const Matrix<Real> weights = draws.weights();
  return Access::make<WeightDraws<Scalar>>(
      Matrix<Scalar>(weights.template cast<Scalar>()),
      Vector<Scalar>(draws.intercepts(weights).template cast<Scalar>()));
}

EVIDENCE_ENTRY_POINT(WeightDraws<double> draw_weights<double>(const Gaussian<double>&, Index,
                                                              std::uint64_t));

}  // namespace detail

/// Draws of the weights and the intercept. Draw k depends on the seed, and not on `count`.
template <class Scalar, template <class> class Fitted>
detail::IfGaussian<WeightDraws<Scalar>, Fitted<Scalar>> draw_weights(const Fitted<Scalar>& fitted,
                                                                     Index count,
                                                                     std::uint64_t seed) {
  return detail::draw_weights<Scalar>(*function_of(detail::Access{}, fitted).gaussian, count, seed);
}

/// The functions that `draw_weights` draws from this seed, without noise: a row for each row of
/// `x`, and a column for each draw.
template <class Scalar, class Inputs, template <class> class Fitted>
detail::IfGaussian<Matrix<Scalar>, Fitted<Scalar>> draw_functions(const Fitted<Scalar>& fitted,
                                                                  const Inputs& x, Index count,
                                                                  std::uint64_t seed) {
  const auto f = function_of(detail::Access{}, fitted);
  return detail::draw_functions(*f.gaussian, f.design(detail::InputArgument<Scalar>(x).view()),
                                count, seed);
}

}  // namespace evidence
