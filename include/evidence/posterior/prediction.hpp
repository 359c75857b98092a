#pragma once

// The predictive distribution (PRML 3.75). Both kinds have mean(), median(), variance(), stddev()
// and interval(level) for a new target, and latent_variance(), latent_stddev() and
// latent_interval(level) for the function's value.

#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/marginals.hpp>
#include <evidence/posterior/interval.hpp>

namespace evidence {

template <class Scalar>
class AveragedPrediction;

/// At many points, an entry for each.
template <class Scalar>
class Prediction : public detail::Marginals<Scalar, Vector<Scalar>> {
 public:
  using detail::Marginals<Scalar, Vector<Scalar>>::Marginals;
  Index size() const { return this->mean().size(); }

  /// ln p(t_i) for a new target at each point. Where the variance is 0 it is infinite at the mean.
  template <class Values>
  Vector<Scalar> log_density(const Values& t) const {
    return this->log_density_at(detail::Argument<Scalar>(t).as_column());
  }

  /// The probability of a new target no greater than t_i.
  template <class Values>
  Vector<Scalar> cdf(const Values& t) const {
    return this->cdf_at(detail::Argument<Scalar>(t).as_column());
  }

 private:
  friend class AveragedPrediction<Scalar>;
};

/// At one point.
template <class Scalar>
class PointPrediction : public detail::Marginals<Scalar, Scalar> {
 public:
  using detail::Marginals<Scalar, Scalar>::Marginals;

  Scalar log_density(Scalar t) const { return this->log_density_at({&t, 1, 1, 1, 1}); }
  Scalar cdf(Scalar t) const { return this->cdf_at({&t, 1, 1, 1, 1}); }
};

}  // namespace evidence
