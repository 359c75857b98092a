#pragma once

// Whether whole numbers are better fitted as counts, or as amounts on their best scale.

#include <evidence/additive/detail/model/family_state.hpp>
#include <evidence/additive/detail/model/left_out.hpp>
#include <evidence/additive/detail/noise/amount_plan.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// By the left-out rows of the plan's plain terms. Counts keep the benefit of the doubt, since only
/// they give a probability to each value.
template <class Real>
bool are_better_as_counts(const AmountPlan<Real>& plan, TermFitter<Real>& fitter) {
  if (fitter.options.family != Family::automatic || !plan.trial || plan.trial->is_exact)
    return false;
  const ScaleTrial<Real>& amounts = *plan.trial;
  const Sample<Real>& sample = plan.sample;
  if (std::all_of(sample.t.begin(), sample.t.end(), [](Real t) { return t == 0; })) return true;

  fitter.family = Family::negative_binomial;
  std::vector<std::string> notes;
  const Table<Real> table = sample.table();
  const AdditiveState<Real> state =
      family_state(fitter.fit(plan.layout, table, Effort::rough), table, fitter, notes);
  fitter.family = Family::gaussian;
  const HeldOutRows<Real> counts = hold_out_whole<Real>(state, view_of(sample.x), sample.t,
                                                        RowWeights<Real>(Counts(sample.counts)));
  const Real gain = sum_over(sample.rows(), [&](Index i) {
    return sample.counts(i) *
           (counts.log_densities(i) - amounts.log_densities(i) + Real{noise_rules::lead_of_counts});
  });
  // Where most rows are 0, so that the amounts' trial takes every event for a wild row, it has no
  // say.
  const Real events =
      sum_over(sample.rows(), [&](Index i) { return amounts.copies(i) * sample.t(i); });
  return events == 0 || (gain + noise_rules::margin > 0 &&
                         !is_vetoed(counts.residuals, amounts.errors, sample.counts));
}

}  // namespace evidence::detail
