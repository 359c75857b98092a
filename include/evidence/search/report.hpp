#pragma once

// A search's result as warnings, and as text.

#include <evidence/search/detail/printer.hpp>
#include <evidence/search/result.hpp>
#include <evidence/search/warning.hpp>

#include <cmath>
#include <ostream>
#include <string>
#include <vector>

namespace evidence {

/// What a reader of this result should know, and what to try. Empty for a clean fit.
template <class Scalar>
std::vector<Warning> diagnose(const EvidenceResult<Scalar>& result) {
  using detail::text_of;
  std::vector<Warning> found;
  if (result.termination() == Termination::no_signal) {
    found.emplace_back(WarningKind::no_signal,
                       "No signal: the evidence is highest with every weight at its prior mean, so "
                       "the targets look like noise.",
                       "If they are not, try a Gaussian or Legendre basis in place of raw powers, "
                       "standardize columns whose units differ, or add rows.");
  }
  if (result.termination() == Termination::no_noise) {
    found.emplace_back(WarningKind::no_noise,
                       "No noise: the evidence is highest when the mean passes through every "
                       "target, so the variance is 0 at the data.",
                       "If the targets are noisy, check that no input contains them, use fewer "
                       "columns or more rows, or hold beta at a known value.");
  }
  if (result.termination() == Termination::iteration_limit) {
    found.push_back(detail::not_converged(result.iterations(),
                                          "Raise max_iterations, or use the global method."));
  }
  if (result.is_unbounded()) {
    found.emplace_back(WarningKind::unbounded,
                       "With a centered intercept and rank N - 1 the evidence grows without bound "
                       "as the noise vanishes, so this is no global maximum.",
                       "Use a flat intercept.");
  }
  for (const Estimate<Scalar>& peak : result.peaks()) {
    const Scalar gap = result.objective() - peak.objective();
    if (peak.alpha() == result.alpha() || !(std::abs(gap) < 1)) continue;
    found.emplace_back(
        WarningKind::close_peak,
        text_of("Another peak is within one nat: alpha ", peak.alpha(), ", beta ", peak.beta(),
                ", log evidence ", peak.log_evidence(), "."),
        "The data cannot choose between them: compare their predictions, or use the exact "
        "predictive, which averages over both.");
  }
  if (!result.is_accurate()) {
    found.emplace_back(WarningKind::few_digits,
                       text_of("Few digits can be trusted: the relative error may be ",
                               result.estimated_error(), "."),
                       result.solver() == Solver::fast
                           ? "Use the careful solver."
                           : "Use a wider scalar type, or a better-conditioned basis.");
  }
  return found;
}

namespace detail {

template <class Scalar>
void print_search(Printer& printer, const EvidenceResult<Scalar>& result) {
  printer.line("termination", to_string(result.termination()));
  printer.line("alpha", result.alpha());
  printer.noise(result.beta());
  printer.line("gamma", result.gamma(), " of rank ", result.rank());
  printer.line("log evidence", result.log_evidence());
  if (result.objective() != result.log_evidence()) printer.line("with priors", result.objective());
  for (const Estimate<Scalar>& peak : result.peaks()) {
    if (peak.alpha() == result.alpha() && peak.beta() == result.beta()) continue;
    printer.line("other peak", peak.log_evidence(), " at alpha ", peak.alpha(), ", beta ",
                 peak.beta());
  }
  printer.line("solver", to_string(result.solver()), ", condition number ",
               result.condition_number());
}

}  // namespace detail

template <class Scalar>
std::ostream& operator<<(std::ostream& out, const EvidenceResult<Scalar>& result) {
  detail::Printer printer(out);
  detail::print_search(printer, result);
  printer.warnings(diagnose(result));
  return out;
}

EVIDENCE_ENTRY_POINT(std::vector<Warning> diagnose(const EvidenceResult<double>&));
EVIDENCE_ENTRY_POINT(std::ostream& operator<<(std::ostream&, const EvidenceResult<double>&));

}  // namespace evidence
