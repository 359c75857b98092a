#pragma once

#include <evidence/posterior/leave_one_out.hpp>
#include <evidence/relevance/detail/copied_rows.hpp>
#include <evidence/relevance/state.hpp>

#include <cmath>

namespace evidence::detail {

template <class Scalar>
LeaveOneOut<Scalar> leave_one_out(const RelevanceState<Scalar>& state, const InputView<Scalar>& x,
                                  const View<Scalar>& t, RowWeights<Work<Scalar>> weights) {
  using Real = Work<Scalar>;
  const RelevanceFit<Real>& fit = state.fit;
  const Gaussian<Real>& gaussian = fit.weights;
  const Design<Scalar> design("X", x, &state.basis);
  const bool fits = x.dense.rows == t.rows && (!weights.given() || weights.values.size() == t.rows);
  if (state.relevance_vectors.cols() > 0 && fits && x.dense.data != nullptr) {
    const CopiedRows<Real> copied(x.dense, t, weights);
    if (copied.copies.are_many() && static_cast<Real>(copied.copies.distinct) == fit.count)
      weights = copied.merged;
  }
  const Real fitted_weight =
      gaussian.centre_variance > 0 ? gaussian.noise_variance / gaussian.centre_variance : 0;
  require_fitted_targets(design, t, weights, fit.observations(), fitted_weight);
  if (gaussian.noise_variance == 0) {
    fail(
        "leave_one_out needs a relevance model with noise, but this one fits its targets exactly. "
        "Hold beta at a known value");
  }
  const HeldOutRows<Real> held = hold_out(gaussian, design, t, weights, fit.intercept);

  // Other inputs show in the leverages, which sum to gamma, and 1 for an intercept.
  const Real expected = fit.gammas.sum() + (fit.intercept != Intercept::none ? 1 : 0);
  const Real sum = sum_over(t.rows, [&](Index i) {
    return weights(i) > 0 ? held.leverages(i) * weights(i) / removed_weight(weights, i) : 0;
  });
  if (std::abs(sum - expected) > expected * (Real{1} / 100 + 10 * fit.estimated_error)) {
    fail("leave_one_out needs the rows that were fitted, but X gives other leverages");
  }
  return Access::make<LeaveOneOut<Scalar>>(held, x.dense, t, weights);
}

EVIDENCE_ENTRY_POINT(LeaveOneOut<double> leave_one_out(const RelevanceState<double>&,
                                                       const InputView<double>&,
                                                       const View<double>&, RowWeights<double>));

}  // namespace evidence::detail
