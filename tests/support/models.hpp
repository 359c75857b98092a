#pragma once

// Shorthand for making and comparing fits.

#include "support/problems.hpp"

#include <evidence/basis/bases.hpp>
#include <evidence/fit.hpp>

#include <algorithm>

namespace support {

inline evidence::FitOptions with(evidence::Intercept intercept,
                                 evidence::Solver solver = evidence::Solver::automatic) {
  evidence::FitOptions options;
  options.intercept = intercept;
  options.solver = solver;
  return options;
}

inline evidence::Spectrum<double> spectrum_of(
    const Problem& problem, evidence::Intercept intercept = evidence::Intercept::flat) {
  evidence::SufficientStatistics<double> statistics(problem.x.cols());
  statistics.add(problem.x, problem.t);
  return {statistics, intercept};
}

inline evidence::Model<double> model_of(const evidence::SufficientStatistics<double>& statistics,
                                        evidence::Intercept intercept = evidence::Intercept::flat) {
  return {evidence::LinearBasis<double>(statistics.columns()), {statistics, intercept}};
}

/// The largest relative difference between two fits, with their predictions at `x`.
inline double difference(const evidence::Model<double>& a, const evidence::Model<double>& b,
                         const MatrixXd& x) {
  if (a.termination() != b.termination()) return HUGE_VAL;
  return std::max({relative_error(a.alpha(), b.alpha()), relative_error(a.beta(), b.beta()),
                   relative_error(a.log_evidence(), b.log_evidence()),
                   relative_error(a.posterior().mean(), b.posterior().mean()),
                   relative_error(a.predict(x).mean(), b.predict(x).mean()),
                   relative_error(a.predict(x).variance(), b.predict(x).variance())});
}

/// Lowers the instruction set while it lives.
class ForcedInstructionSet {
 public:
  explicit ForcedInstructionSet(evidence::detail::InstructionSet set) {
    evidence::detail::active_instruction_set() = set;
  }
  ForcedInstructionSet(const ForcedInstructionSet&) = delete;
  ForcedInstructionSet& operator=(const ForcedInstructionSet&) = delete;
  ~ForcedInstructionSet() {
    evidence::detail::active_instruction_set() = evidence::detail::best_instruction_set();
  }
};

/// Runs `check` under each instruction set that this processor has.
template <class Check>
void on_each_instruction_set(const Check& check) {
  for (int set = 0; set <= static_cast<int>(evidence::detail::best_instruction_set()); ++set) {
    const auto named = static_cast<evidence::detail::InstructionSet>(set);
    if (!evidence::detail::is_available(named)) continue;
    const ForcedInstructionSet forced(named);
    check(set);
  }
}

}  // namespace support
