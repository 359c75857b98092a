#pragma once

// From a fit under even noise to a model under learnt noise.

#include <evidence/additive/detail/model/even_state.hpp>
#include <evidence/additive/detail/noise/learn_noise.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace evidence::detail {

/// The first rows that lie over five scales from the mean. Student's t gives them little weight.
template <class Real>
std::vector<Index> discounted_rows(const AdditiveState<Real>& state, const Table<Real>& table) {
  constexpr std::size_t most = 1000;
  std::vector<Index> rows;
  table([&](const Batch<Real>& batch) {
    if (rows.size() == most) return;
    const Vector<Real> means = state.mean.means(batch.x);
    const Vector<Real> scales = state.noise.squared_scales(batch.x, means);
    for (Index i = 0; i < batch.rows() && rows.size() < most; ++i) {
      const Real square = batch.precision(i) * squared(batch.t(i, 0) - means(i));
      if (batch.count(i) > 0 && square > 25 * scales(i)) rows.push_back(batch.first + i);
    }
  });
  return rows;
}

/// The model under the learnt noise, or nothing if that proves even.
template <class Real>
std::optional<AdditiveState<Real>> learn_noise(const TermFit<Real>& even,
                                               const Survey<Real>& survey, const Table<Real>& table,
                                               TermFitter<Real>& fitter,
                                               std::vector<std::string>& notes) {
  const Noise asked = fitter.options.noise;
  NoiseLearner<Real> learner(fitter, survey, table, even);
  const LearntNoise<Real> learnt = learner.run(asked);
  const Noise found = learnt.noise.kind();
  if (asked == Noise::automatic) {
    notes.push_back(text_of("Of the four kinds of noise, \"", to_string(found),
                            "\" predicts left-out rows best."));
  } else if (found != asked) {
    notes.push_back(text_of("The noise shows no sign of being uneven, so it is taken as ",
                            to_string(found), "."));
  }
  if (!learner.uses_all_rows()) {
    notes.push_back(text_of("The noise was learnt on ", learner.rows_used(), " distinct rows of ",
                            survey.rows, "."));
  }
  if (found == Noise::even) return std::nullopt;
  AdditiveState<Real> state{TermModel<Real>(learnt.mean), learnt.noise, fitter.options.inputs};
  state.response.target = fitter.options.target;
  state.fixed_columns = fixed_signatures(even);
  state.noise.inflation = learnt.optimism;
  state.noise.variance *= learnt.optimism;
  state.mean.inflate(learnt.optimism);
  state.estimated_error = learnt.mean.estimated_error();
  state.log_evidence = learnt.mean.log_evidence() + learnt.bound;
  if (learnt.spread) {
    // Laplace's approximation over the spread's weights costs their prior's penalty, and the log of
    // the factor by which the data narrowed them.
    const GroupPoint<Real>& point = learnt.spread->point;
    const Vector<Real> weights = point.active.mean(point.factor);
    const Real penalty = learnt.spread->problem.cost.beta(point.misfit) *
                         dot(weights.data(), weights.data(), weights.size());
    state.log_evidence -= (penalty + point.active.log_determinant(point.factor)) / 2;
  }
  const bool has_signal = even.layout.size() == 0 || state.gamma() > 0;
  state.termination = !(learnt.has_settled && learnt.mean.has_converged)
                          ? Termination::iteration_limit
                      : has_signal ? Termination::converged
                                   : Termination::no_signal;
  return state;
}

}  // namespace evidence::detail
