#pragma once

// A `RelevanceModel` as warnings, and as text.

#include <evidence/posterior/detail/constant_warning.hpp>
#include <evidence/relevance/model.hpp>
#include <evidence/search/report.hpp>

#include <cmath>
#include <ostream>
#include <string>
#include <vector>

namespace evidence {

/// What a reader of this model should know, and what to try. Empty for a clean fit.
template <class Scalar>
std::vector<Warning> diagnose(const RelevanceModel<Scalar>& model) {
  using detail::text_of;
  const auto& fit = detail::Access::state(model).fit;
  std::vector<Warning> found;
  if (model.termination() == Termination::no_signal) {
    found.emplace_back(
        WarningKind::no_signal,
        "No signal: no column or group raises the evidence on its own, so all were pruned.",
        "If the targets are not noise, try another basis or kernel width, or one alpha for all "
        "columns.");
  }
  if (model.termination() == Termination::no_noise) {
    found.emplace_back(
        WarningKind::no_noise,
        "No noise: the mean passes through every target, so the variance is 0 at the data.",
        "If the targets are noisy, use fewer columns or more rows, or hold beta at a known value.");
  }
  if (fit.fallback_threshold > 0) {
    found.emplace_back(WarningKind::raised_threshold,
                       text_of("The plain evidence fitted the noise, which leaves intervals far "
                               "too narrow, so a threshold of ",
                               fit.fallback_threshold, " was used instead."),
                       "Set threshold to choose another.");
  }
  if (std::isfinite(model.beta()) && model.gamma() > 0.9 * static_cast<double>(fit.rows)) {
    found.emplace_back(WarningKind::interpolation,
                       "The mean all but interpolates: gamma is over 90% of the rows, so the noise "
                       "may be far underestimated.",
                       model.groups().empty()
                           ? "Use fewer columns, a wider kernel or a threshold."
                           : "Use fewer columns, or hold beta at a known value.");
  } else if (fit.may_be_overfitted) {
    found.emplace_back(WarningKind::chance_columns,
                       text_of("Columns may fit by chance: ", fit.weights.active.size(),
                               " were chosen for only ", fit.rows,
                               " rows, so the noise may be far underestimated, and intervals too "
                               "narrow."),
                       "Set threshold to 3, or use one alpha for all columns.");
  }
  if (model.termination() == Termination::iteration_limit) {
    found.push_back(
        detail::not_converged(model.iterations(), "Raise max_iterations or the tolerance."));
  }
  if (model.termination() == Termination::stopped) {
    found.emplace_back(WarningKind::stopped,
                       "Stopped by the progress callback, so the evidence may be short of a peak.",
                       "");
  }
  if (fit.unbounded) {
    found.emplace_back(WarningKind::unbounded,
                       "With a centered intercept and N - 1 independent active columns the "
                       "evidence has no maximum.",
                       "Use a flat intercept.");
  }
  if (!model.is_accurate()) {
    found.emplace_back(
        WarningKind::few_digits,
        text_of("Few digits can be trusted: the relative error in the alphas, beta and the weights "
                "may be ",
                model.estimated_error(),
                ". The noise is near rounding, or the columns are all but collinear."),
        "Use a narrower kernel, a wider scalar type, or statistics kept by the careful solver.");
  }
  detail::warn_of_constants(fit.weights, found);
  return found;
}

template <class Scalar>
std::ostream& operator<<(std::ostream& out, const RelevanceModel<Scalar>& model) {
  const auto& state = detail::Access::state(model);
  const std::string intercept =
      detail::text_of(" (intercept ", to_string(state.fit.intercept), ")");
  detail::Printer printer(out);
  printer.line("rows", state.fit.rows);
  if (state.relevance_vectors.cols() > 0) {
    printer.line("vectors", state.relevance_vectors.rows(), intercept);
  } else {
    printer.line("weights", model.active().size(), " active of ", state.basis.size(), intercept);
  }
  if (state.kernel_width) printer.line("kernel width", *state.kernel_width);
  printer.line("termination", to_string(model.termination()));
  printer.noise(model.beta());
  printer.line("gamma", model.gamma());
  printer.line("log evidence", model.log_evidence());
  for (const FittedGroup<Scalar>& group : state.groups) {
    printer.line("group", group.name, ": alpha ", group.alpha,
                 group.penalized ? "" : " (unpenalised)",
                 std::isinf(group.alpha) ? " (pruned)" : "", ", gamma ", group.gamma, " of ",
                 group.columns.size());
  }
  printer.warnings(diagnose(model));
  return out;
}

EVIDENCE_ENTRY_POINT(std::vector<Warning> diagnose(const RelevanceModel<double>&));
EVIDENCE_ENTRY_POINT(std::ostream& operator<<(std::ostream&, const RelevanceModel<double>&));

}  // namespace evidence
