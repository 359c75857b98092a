#pragma once

// Successes in some trials, each with the probability sigma(eta) (PRML 4.3.2).

#include <evidence/likelihood/detail/family_likelihood.hpp>
#include <evidence/posterior/detail/stirling.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

template <class Real>
class Binomial final : public FamilyLikelihood<Real> {
 public:
  RowScore<Real> at(Real t, Real trials, Real eta) const override {
    const Real odds = std::exp(-std::abs(eta));
    const Real likelier = 1 / (1 + odds);
    const Real p = eta > 0 ? likelier : odds * likelier;
    const Real q = eta > 0 ? odds * likelier : likelier;
    const Real weight = trials * p * q;
    // ln(1 + odds), by the quicker function wherever that keeps twelve digits.
    const Real surprise = odds > Real{1e-4} ? std::log(1 + odds) : std::log1p(odds);
    const Real against = eta > 0 ? trials - t : t;
    return {-against * std::abs(eta) - trials * surprise, t * q - (trials - t) * p, weight,
            weight * (q - p)};
  }

  Real log_constant(Real t, Real trials) const override {
    return t == 0 || t == trials
               ? 0
               : log_gamma(trials + 1) - log_gamma(t + 1) - log_gamma(trials - t + 1);
  }

  Real mean(Real trials, Real eta) const override { return trials / (1 + std::exp(-eta)); }
  Real variance(Real trials, Real eta) const override { return mean(trials, eta) * mean(1, -eta); }
  Real most(Real trials) const override { return trials; }
  Real log_threshold_factor(Real t, Real eta) const override {
    return std::log(t + 1) + at(0, 1, eta).log_density;
  }
  Real link(Real t, Real trials) const override {
    return std::log((t + Real{0.5}) / (trials - t + Real{0.5}));
  }
};

}  // namespace evidence::detail
