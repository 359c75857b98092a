#pragma once

#include <evidence/search/detail/objective.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace evidence {

/// What is believed of alpha and beta before the data (PRML 3.76). Each is held at a value, or has
/// a Gamma prior, or, if neither is given, has a weak prior that follows the data's units.
struct Hyperprior {
  std::optional<GammaPrior> alpha_prior = {};
  std::optional<GammaPrior> beta_prior = {};
  std::optional<double> fixed_alpha = {};
  std::optional<double> fixed_beta = {};
};

namespace detail {

/// Where `prior` says nothing of a precision, what the search was told of it.
inline Hyperprior following(const EvidenceOptions& search, Hyperprior prior) {
  if (!prior.alpha_prior && !prior.fixed_alpha) {
    prior.alpha_prior = search.alpha_prior;
    prior.fixed_alpha = search.fixed_alpha;
  }
  if (!prior.beta_prior && !prior.fixed_beta) {
    prior.beta_prior = search.beta_prior;
    prior.fixed_beta = search.fixed_beta;
  }
  return prior;
}

/// The default prior counts as a fiftieth of an observation.
inline constexpr double weak_shape = 0.01;

/// The least variance that can be told from the rounding of the targets.
template <class Real>
Real rounding_variance(const Surface<Real>& surface) {
  const Frame<Real>& frame = surface.spectrum().frame();
  const Real norm = surface.spectrum().target->raw_norm;
  return squared(frame.data_epsilon * (norm > 0 ? norm : 1)) / frame.freedom;
}

/// The variance of a weight that the data could only just detect, if all of t were noise.
template <class Real>
Real detectable_variance(const Surface<Real>& surface) {
  const Real variance = std::max(surface.total() / surface.freedom(), rounding_variance(surface));
  return variance / (surface.rank() > 0 ? surface.eigenvalues()(0) : 1);
}

/// The noise variance (PRML 3.95) of the least-squares fit or, if that has no degree of freedom to
/// spare, of the fit that shrinks its least determined direction by half.
template <class Real>
Real unexplained_variance(const Surface<Real>& surface) {
  const bool is_centered = surface.spectrum().frame().intercept == Intercept::centered;
  const Real spare = surface.freedom() - surface.rank() - (is_centered ? 1 : 0);
  const bool interpolates = spare < 1 && surface.rank() > 0;
  const Sums<Real> sums = surface.sums(interpolates ? surface.eigenvalues().minCoeff() : 0);
  const Real freedom = std::max(std::max<Real>(spare, 0) + sums.unused, Real{0.5});
  return std::max(sums.misfit / freedom, rounding_variance(surface));
}

/// Gives the default prior to each precision that is not held and has none.
template <class Real>
Objective<Real> with_weak_priors(Objective<Real> objective) {
  if (objective.a == 0 && !objective.fixed_alpha) {
    objective.a = weak_shape;
    objective.b = weak_shape * detectable_variance(objective.surface);
  }
  if (objective.c == 0 && !objective.fixed_beta) {
    objective.c = weak_shape;
    objective.d = weak_shape * unexplained_variance(objective.surface);
  }
  return objective;
}

/// The objective in which each precision is held or has a proper prior. It refers to the spectrum.
template <class Real>
Objective<Real> objective_under(const SpectrumState<Real>& spectrum, const Hyperprior& prior) {
  EvidenceOptions options;
  options.alpha_prior = prior.alpha_prior;
  options.beta_prior = prior.beta_prior;
  options.fixed_alpha = prior.fixed_alpha;
  options.fixed_beta = prior.fixed_beta;
  check(options);
  Objective<Real> objective(spectrum, options);
  if (const Real shape = std::max(objective.a, objective.c); shape > 1e12) {
    fail("a prior's shape must be at most 1e12, but is ", shape, ": hold the precision instead");
  }
  return with_weak_priors(objective);
}

/// An internal precision in the caller's units.
template <class Scalar, class Real>
Scalar caller_precision(const char* name, Real precision, int exponent) {
  const auto value = static_cast<Scalar>(std::ldexp(precision, -exponent));
  if (!std::isnormal(value)) {
    fail(name, " is beyond the range of the scalar type: rescale the data, or use a wider type");
  }
  return value;
}

template <class Scalar, class Real>
Hyperparameters<Scalar> caller_precisions(const SpectrumState<Real>& spectrum,
                                          const Point<Real>& point) {
  return {Alpha{caller_precision<Scalar>("alpha", point.alpha, spectrum.alpha_exponent())},
          Beta{caller_precision<Scalar>("beta", point.beta, spectrum.beta_exponent())}};
}

}  // namespace detail
}  // namespace evidence
