#pragma once

// What the intervals of an additive model allow for, and whether it beats a constant.

#include <evidence/additive/detail/noise/reweighted.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/posterior/detail/residual_report.hpp>
#include <evidence/relevance/detail/group_doubt.hpp>

#include <cmath>
#include <utility>

namespace evidence::detail {

/// The centred and weighted rows of a fit under even noise, with its priors.
template <class Real>
GroupedRows<Real> grouped_rows(const TermModel<Real>& model, const Sample<Real>& sample) {
  const Index size = model.gaussian.size();
  const Matrix<Real> phi = model.layout.evaluate(view_of(sample.x), 1);
  GroupedRows<Real> problem{tabulate(sample.rows(), size + 1,
                                     [&](Index i, Index j) {
                                       return std::sqrt(sample.counts(i) * sample.precisions(i)) *
                                              model.gaussian.centred(
                                                  j, j < size ? phi(i, j) : sample.t(i));
                                     }),
                            {}};
  problem.rows.rows = sample.rows();
  problem.rows.freedom = -1;
  problem.rows.data_epsilon = epsilon<Real>;
  for (Index i = 0; i < sample.rows(); ++i) {
    problem.rows.freedom += sample.counts(i);
    problem.rows.weight += sample.counts(i) * sample.precisions(i);
  }
  model.layout.for_each_group([&](Index term, Index group, Index first, Index columns) {
    problem.groups.push_back({{},
                              model.layout.term(term).is_fixed()
                                  ? infinity<Real>
                                  : std::sqrt(model.prior_variances(group))});
    for (Index j = 0; j < columns; ++j) problem.groups.back().columns.push_back(first + j);
  });
  return problem;
}

/// `sample` is null if the rows are not at hand. `rivals` counts the terms that were tried beside
/// the model's.
template <class Real>
void allow_for_precisions(AdditiveState<Real>& state, const TermFit<Real>& even,
                          const Sample<Real>* sample, Index rivals) {
  NoiseModel<Real>& noise = state.noise;
  noise.precision = std::exp(even.sums.log_precision / even.sums.count);
  const Real spare = static_cast<Real>(state.observations.count) - 1 - state.gamma();
  // The integral costs rows^2 x columns, and learnt noise has allowed for its own tuning.
  constexpr Index most_rows = 500;
  if (settle_by_freedom(noise.doubt, spare, noise.variance, state.is_beta_known) ||
      sample == nullptr || !sample->is_whole || sample->rows() > most_rows || state.mean.levels)
    return;
  if (noise.variance > 0) {
    const RowWeights<Real> weights = weights_of(*sample);
    const Vector<Real> t =
        tabulate(sample->rows(), [&](Index i) { return noise.scale.inverse(sample->t(i)); });
    warn_if_worse_than_constant(hold_out_amounts(state, view_of(sample->x), t, weights), view_of(t),
                                weights, state.warnings);
  }
  if (noise.kind() != Noise::even) return;
  GroupedRows<Real> problem = grouped_rows(state.mean, *sample);
  if (state.is_beta_known) problem.fixed_beta = static_cast<double>(1 / noise.variance);
  problem.rivals = static_cast<Real>(rivals);
  integrate_groups(std::move(problem), state.mean.gaussian, spare, noise.doubt);
}

}  // namespace evidence::detail
