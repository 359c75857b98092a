#pragma once

#include <evidence/detail/errors.hpp>

#include <optional>
#include <string>

namespace evidence {

enum class Method {
  global,       ///< bracket every peak, and return the highest of them and the two boundaries
  fixed_point,  ///< PRML 3.92 and 3.95, from a start
  em,           ///< PRML 9.3.4, from a start; never descends
  large_sample  ///< PRML 3.98 and 3.99, from a start; for N much larger than M
};

enum class Termination {
  converged,
  no_signal,        ///< alpha is infinite, and the weights are the prior mean
  no_noise,         ///< beta is infinite, and the mean interpolates
  iteration_limit,  ///< the last iterate is reported
  stopped           ///< by the caller's progress callback
};

inline std::string to_string(Method method) {
  if (method == Method::global) return "global";
  if (method == Method::fixed_point) return "fixed_point";
  return method == Method::em ? "em" : "large_sample";
}

inline std::string to_string(Termination termination) {
  if (termination == Termination::converged) return "converged";
  if (termination == Termination::no_signal) return "no_signal";
  if (termination == Termination::no_noise) return "no_noise";
  return termination == Termination::iteration_limit ? "iteration_limit" : "stopped";
}

/// The density of a precision x, proportional to x^(shape - 1) exp(-rate x).
struct GammaPrior {
  double shape = 1;
  double rate = 1;
};

struct EvidenceOptions {
  Method method = Method::global;

  /// Hold a precision at this value, and search over the other.
  std::optional<double> fixed_alpha = {};
  std::optional<double> fixed_beta = {};

  /// Where the methods other than `global` start. By default beta = n / |t|^2, as if all of t were
  /// noise, and alpha = beta times the mean eigenvalue.
  std::optional<double> initial_alpha = {};
  std::optional<double> initial_beta = {};

  /// With a prior (PRML 3.76) the mode is taken in ln alpha and ln beta: each prior adds
  /// shape * ln(x) - rate * x to the objective.
  std::optional<GammaPrior> alpha_prior = {};
  std::optional<GammaPrior> beta_prior = {};

  /// Stop once a step has |ln(new / old)| <= tolerance: for alpha / beta under `global`, and for
  /// each of alpha and beta otherwise.
  double tolerance = 1e-12;
  /// Under `global`, for each peak.
  int max_iterations = 10000;
};

namespace detail {

inline void check(const EvidenceOptions& options) {
  if (options.fixed_alpha) require_positive("fixed_alpha", *options.fixed_alpha);
  if (options.fixed_beta) require_positive("fixed_beta", *options.fixed_beta);
  if (options.initial_alpha) require_positive("initial_alpha", *options.initial_alpha);
  if (options.initial_beta) require_positive("initial_beta", *options.initial_beta);
  if (options.alpha_prior) {
    require_positive("alpha_prior's shape", options.alpha_prior->shape);
    require_positive("alpha_prior's rate", options.alpha_prior->rate);
  }
  if (options.beta_prior) {
    require_positive("beta_prior's shape", options.beta_prior->shape);
    require_positive("beta_prior's rate", options.beta_prior->rate);
  }
  require_positive("tolerance", options.tolerance);
  require_at_least("max_iterations", options.max_iterations, 1);
}

}  // namespace detail
}  // namespace evidence
