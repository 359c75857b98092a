#pragma once

// Seeded targets of each family, and its density as a textbook writes it.

#include "additive/tables.hpp"

#include <evidence/fit.hpp>
#include <evidence/fit_glm.hpp>

#include <cmath>

namespace family_support {

using namespace additive_support;
using ev::Family;

/// `size` is the number of trials, or the exposure.
inline double textbook_log_density(Family family, double theta, double t, double size, double eta) {
  if (family == Family::binomial) {
    return std::lgamma(size + 1) - std::lgamma(t + 1) - std::lgamma(size - t + 1) + t * eta -
           size * std::log1p(std::exp(eta));
  }
  const double mu = size * std::exp(eta);
  if (std::isinf(theta)) return t * std::log(mu) - mu - std::lgamma(t + 1);
  return std::lgamma(t + theta) - std::lgamma(theta) - std::lgamma(t + 1) +
         theta * std::log(theta / (theta + mu)) + t * std::log(mu / (theta + mu));
}

/// By inverting the distribution. A negative binomial has a theta of 2.
inline double draw(Random& random, Family family, double eta, double size = 1) {
  const double theta = family == Family::negative_binomial ? 2 : HUGE_VAL;
  double left = random.uniform();
  double t = 0;
  while ((left -= std::exp(textbook_log_density(family, theta, t, size, eta))) > 0) ++t;
  return t;
}

/// Normal inputs, with eta = 0.5 + `strength` times their alternating sum.
inline Problem linear_targets(int seed, Family family, Index rows, Index cols,
                              double strength = 0.5) {
  Random random(seed);
  Problem table{random.normal(rows, cols), VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    const double sum =
        ev::detail::sum_over(cols, [&](Index j) { return (j % 2 == 0 ? 1 : -1) * table.x(i, j); });
    table.t(i) = draw(random, family, 0.5 + strength * sum);
  }
  return table;
}

inline ev::AdditiveOptions of_family(Family family) {
  ev::AdditiveOptions options;
  options.family = family;
  return options;
}

inline bool warns(const Model& model, ev::WarningKind kind) {
  const std::vector<ev::Warning> found = ev::diagnose(model);
  return std::any_of(found.begin(), found.end(),
                     [&](const ev::Warning& warning) { return warning.kind() == kind; });
}

}  // namespace family_support
