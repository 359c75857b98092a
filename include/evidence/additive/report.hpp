#pragma once

// An additive model's warnings, and its report.

#include <evidence/additive/detail/model/term_table.hpp>
#include <evidence/additive/model.hpp>
#include <evidence/search/detail/printer.hpp>
#include <evidence/search/result.hpp>

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

namespace evidence {

/// What a reader of this model should know, and what to try. Empty for a clean fit.
template <class Scalar>
std::vector<Warning> diagnose(const AdditiveModel<Scalar>& model) {
  const auto& state = detail::Access::state(model);
  std::vector<Warning> found;
  if (model.termination() == Termination::no_signal) {
    found.emplace_back(WarningKind::no_signal,
                       "No signal: every term vanished, so the targets look like noise.",
                       "If they are not, try products of terms or a surface, or add rows.");
  }
  // A series may well be all shocks and no noise, and its forecasts are then as wide as they should
  // be.
  const auto& terms = state.mean.layout.terms;
  const bool has_shocks =
      std::isfinite(state.log_evidence) &&
      std::any_of(terms.begin(), terms.end(), [&](const auto& term) {
        return (term->is(TermKind::walk) || term->is(TermKind::fade)) && state.inputs.size() == 1;
      });
  if (model.termination() == Termination::no_noise && !has_shocks) {
    found.emplace_back(
        WarningKind::no_noise,
        "No noise: the mean passes through every target, so the variance is 0 at the data.",
        "If the targets are noisy, check that no input contains them, or use fewer or smaller "
        "terms.");
  } else if (!has_shocks && std::isfinite(state.residual_freedom()) &&
             static_cast<double>(model.gamma()) > 0.9 * state.observations.count) {
    found.emplace_back(WarningKind::interpolation,
                       "The mean all but interpolates: gamma is over 90% of the rows, so the noise "
                       "may be far underestimated.",
                       "Use fewer or smaller terms.");
  }
  if (model.termination() == Termination::iteration_limit) {
    const bool is_even = model.noise() == Noise::even;
    found.emplace_back(
        WarningKind::not_converged,
        is_even ? "Not converged: the search for the terms' priors ran out of steps."
                : "Not converged: the learnt noise did not settle.",
        is_even ? "Use fewer terms." : "Check it on held-out rows, or use even noise.");
  }
  if (model.termination() == Termination::stopped) {
    found.emplace_back(
        WarningKind::stopped,
        "Stopped early, so the terms, their priors or the noise may be short of their best.", "");
  }
  if (!detail::is_tolerable(state.estimated_error)) {
    found.emplace_back(
        WarningKind::few_digits,
        detail::text_of(
            "Few digits can be trusted in the noise and the priors: their relative error may be ",
            state.estimated_error, "."),
        "The noise is near rounding. Use a wider scalar type, or statistics kept by the careful "
        "solver.");
  }
  for (const auto& term : state.mean.layout.terms) {
    // Past this, the curve among the close knots nears the rounding of its run to the far one.
    const auto is_stretched = [](const auto& margin) {
      return margin->as_spline() != nullptr && margin->as_spline()->spline.unevenness() > 1e9;
    };
    if (std::none_of(term->margins.begin(), term->margins.end(), is_stretched)) continue;
    found.emplace_back(WarningKind::few_digits,
                       term->label +
                           " may have lost detail to rounding: some values of its input lie "
                           "extremely far from the rest.",
                       "Correct those values, or lay the term on ranks, with ranks=true.");
  }
  for (const Warning& warning : state.all_warnings()) found.push_back(warning);
  return found;
}

/// The same as sentences.
template <class Scalar>
std::vector<std::string> warnings(const AdditiveModel<Scalar>& model) {
  return detail::texts_of(diagnose(model));
}

template <class Scalar>
std::ostream& operator<<(std::ostream& out, const AdditiveModel<Scalar>& model) {
  detail::Printer printer(out);
  printer.line("rows", model.rows());
  printer.line("terms", model.formula());
  printer.line("termination", to_string(model.termination()));
  if (model.family() != Family::gaussian) {
    printer.line("family", to_string(model.family()));
    if (std::isfinite(model.dispersion())) printer.line("theta", model.dispersion());
  } else if (model.noise() == Noise::even) {
    printer.noise(model.beta());
  } else {
    printer.line("noise", detail::noise_text(model));
  }
  if (model.transform() != Transform::none) printer.line("transform", to_string(model.transform()));
  printer.line("gamma", model.gamma());
  printer.line("log evidence", model.log_evidence(), evidence_remark(model.evidence_kind()));
  const std::vector<Index> discounted = model.discounted_rows();
  if (!discounted.empty()) printer.line("discounted", detail::Subject::of_rows(discounted).words);
  for (const std::string& note : model.notes()) printer.line("note", note);
  for (Index k = 0; k < detail::count_of(detail::Access::state(model).classes); ++k) {
    out << "\nThe class " << model.classes()[static_cast<std::size_t>(k)]
        << ", against the rest:\n";
    detail::print_terms(out, model.of_class(k));
  }
  if (model.family() != Family::categorical) detail::print_terms(out, model);
  printer.warnings(diagnose(model));
  return out;
}

EVIDENCE_ENTRY_POINT(std::vector<Warning> diagnose(const AdditiveModel<double>&));
EVIDENCE_ENTRY_POINT(std::ostream& operator<<(std::ostream&, const AdditiveModel<double>&));

}  // namespace evidence
