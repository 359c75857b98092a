#pragma once

// From Laplace's fit to a model of classes or counts.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/model/even_state.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Whether a negative binomial of about the dispersion that the residuals show gains clearly.
template <class Real>
bool is_overdispersed(const TermFit<Real>& fit, const Laplace<Real>& laplace, Real gamma) {
  const Real excess =
      fit.reweighting.totals.residual_square / std::max<Real>(fit.sums.count - 1 - gamma, 1) - 1;
  const auto gains_at = [&](Real share) {
    const Real overdispersion = share * excess * fit.sums.count / fit.gathered().weight;
    return laplace.fit(fit.layout, overdispersion, &fit, std::nullopt, Effort::rough)
               .log_evidence() > fit.log_evidence() + clear_gain;
  };
  return excess > Real{0.1} && (gains_at(1) || gains_at(Real{0.125}));
}

/// The working weights of two fits differ, so their fixed columns are known by their names.
template <class Real>
std::vector<ColumnSignature> fixed_names(const Layout<Real>& layout,
                                         const std::vector<Input>& inputs) {
  std::vector<ColumnSignature> signatures;
  for (const auto& term : layout.terms) {
    for (Index j = 0; j < term->columns() && term->is_fixed(); ++j) {
      std::uint64_t hash = 0;
      for (const char byte : term->weight_name(j, inputs))
        hash = stirred(hash, static_cast<unsigned char>(byte));
      signatures.push_back({static_cast<double>(hash >> 32U), 0});
    }
  }
  return signatures;
}

template <class Real>
AdditiveState<Real> family_state(const TermFit<Real>& fit, const Table<Real>& table,
                                 TermFitter<Real>& fitter, std::vector<std::string>& notes) {
  AdditiveState<Real> state = state_from(fit, fitter.options);
  const Laplace<Real> laplace(fitter.family, table, fitter.settings, fitter.progress);
  TermPosterior<Real> doubt = laplace.doubt_of(fit);
  state.mean.moved = laplace.moved_centre(fit, doubt);
  doubt.weights = state.mean.weights;
  static_cast<TermPosterior<Real>&>(state.mean) = std::move(doubt);
  state.fixed_columns = fixed_names(fit.layout, state.inputs);
  state.response.family = fitter.family;
  state.response.overdispersion = fit.reweighting.overdispersion;
  state.response.complete();
  if (fit.reweighting.is_separated) {
    state.warnings.emplace_back(
        WarningKind::separated,
        "The classes are separated: the model sorts the fitted rows without an error, so the data "
        "do not say how steep its probabilities are.",
        "Check that no input contains the target. Otherwise more rows near the boundary would "
        "help.");
  }
  if (fitter.family == Family::poisson && is_overdispersed(fit, laplace, state.gamma())) {
    state.warnings.emplace_back(WarningKind::overdispersed,
                                "The counts vary more than Poisson's distribution allows, so "
                                "intervals are too narrow and terms look stronger than they are.",
                                "Use the family negative_binomial.");
  }
  if (fitter.family == Family::negative_binomial && fit.reweighting.overdispersion == 0)
    notes.emplace_back(
        "The counts vary no more than Poisson's distribution allows, so theta is infinite: this is "
        "the Poisson limit.");
  return state;
}

}  // namespace evidence::detail
