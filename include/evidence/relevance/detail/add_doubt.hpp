#pragma once

#include <evidence/relevance/detail/columns.hpp>
#include <evidence/relevance/detail/group_doubt.hpp>
#include <evidence/relevance/state.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Gives a finished fit its doubt. Its weight j belongs to column `kept[j]`, or to column j if that
/// list is empty. Without `groups`, each weight has an alpha of its own.
template <class Real>
void add_doubt(RelevanceFit<Real>& fit, const Columns<Real>& columns,
               const std::vector<Group>& groups = {}, const std::vector<Index>& kept = {}) {
  const Frame<Real>& frame = columns.frame;
  const Index size = fit.alphas.size();
  const auto source = [&](Index j) {
    return j == size ? columns.features() : kept.empty() ? j : item(kept, j);
  };
  const auto norm = [&](Index j) {
    return frame.scale(source(j)) > 0 ? columns.norms(source(j)) / frame.scale(source(j)) : 0;
  };
  fit.precision = typical_precision(frame);
  Doubt<Real>& doubt = fit.doubt;
  const auto pruned = static_cast<Real>(size - fit.weights.active_count());
  if (pruned > 0) {
    doubt.ceiling = Real{1.5} * squared(norm(size)) / frame.weight;  // of the targets' variance
    doubt.step = fit.weights.noise_variance / fit.precision;
    doubt.reach = tabulate(size, [&](Index j) -> Real {
      const Real rounding = 64 * frame.data_epsilon * std::abs(fit.weights.centre(j));
      const Real least = std::max(rounding, std::sqrt(std::numeric_limits<Real>::min()));
      const Real own = std::max(norm(j) / std::sqrt(fit.precision), least);
      return std::isinf(fit.alphas(j)) ? 1 / own / std::sqrt(pruned) : 0;
    });
  }
  const Real spare = fit.spare_freedom();
  if (settle_by_freedom(doubt, spare, fit.weights.noise_variance, columns.fixed_beta.has_value()))
    return;

  // The errors allow for pruned weights too, so the reach matters only ten times as far out.
  for (Real& reach : doubt.reach) reach /= 10;
  GroupedRows<Real> problem{zeros<Real>(columns.height(), size + 1), columns.likelihood().rows};
  Vector<Real> room;
  for (Index j = 0; j <= size; ++j) {
    if (norm(j) == 0) continue;
    shift_and_scale<Real>(&problem.factor(0, j),
                          j < size ? columns.column(source(j), room) : columns.target.data(),
                          columns.height(), 0, 1 / frame.scale(source(j)));
  }
  for (const Group& group : groups) problem.groups.push_back({group.columns, 0});
  for (Index j = 0; j < size && groups.empty(); ++j) problem.groups.push_back({{j}, 0});
  for (PriorGroup<Real>& group : problem.groups) {
    for (const Index j : group.columns)
      group.deviation = std::max(group.deviation, 1 / std::sqrt(fit.alphas(j)));
  }
  problem.units = tabulate(size, [&](Index j) {
    return norm(j) > 0 ? columns.prior_unit(source(j)) * frame.scale(source(j)) : 1;
  });
  problem.fixed_beta = columns.fixed_beta;
  problem.rivals = static_cast<Real>(columns.features() - size);
  Gaussian<Real> fitted = fit.weights;
  for (Index j = 0; j < columns.prior_mean.size(); ++j) fitted.mean(j) -= columns.prior_mean(j);
  integrate_groups(std::move(problem), fitted, spare, doubt);
}

}  // namespace evidence::detail
