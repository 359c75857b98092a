#pragma once

#include <evidence/additive/detail/noise/noise_model.hpp>
#include <evidence/posterior/detail/score.hpp>
#include <evidence/search/options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace evidence::detail {

/// All that an `AdditiveModel` holds.
template <class Real>
struct AdditiveState {
  TermModel<Real> mean;
  NoiseModel<Real> noise = {};
  std::vector<Input> inputs = {};
  std::string formula = {};
  std::vector<std::string> notes = {};
  std::vector<Index> discounted_rows = {};
  Real log_evidence = 0;
  Real estimated_error = 0;
  Termination termination = Termination::converged;
  int iterations = 0;
  std::int64_t rows = 0;
  Observations observations = {};
  std::vector<ColumnSignature> fixed_columns = {};

  Real gamma() const {
    return sum_over(mean.gammas.size(), [&](Index g) { return mean.gammas(g); });
  }

  EvidenceKind evidence_kind() const {
    if (noise.spread) return EvidenceKind::approximation;
    return noise.is_robust() ? EvidenceKind::lower_bound : EvidenceKind::exact;
  }

  /// The inputs of the noise's terms: the model's, and then its mean.
  std::vector<Input> noise_inputs() const {
    std::vector<Input> all = inputs;
    all.push_back({"mean"});
    return all;
  }
};

}  // namespace evidence::detail
