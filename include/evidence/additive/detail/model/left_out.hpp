#pragma once

// Each fitted row of an additive model, as the other rows predict it.

#include <evidence/additive/detail/model/predictions.hpp>
#include <evidence/additive/detail/noise/reweighted.hpp>
#include <evidence/additive/detail/survey/sampler.hpp>
#include <evidence/posterior/leave_one_out.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// Without a row, the function's variance there is v / (1 - v W), and its centre falls back by that
/// times the row's pull on it, which is its averaged slope.
template <class Real>
HeldOutRows<Real> hold_out_whole(const AdditiveState<Real>& state, const InputView<Real>& x,
                                 const Vector<Real>& t, const RowWeights<Real>& weights) {
  const RowMoments<Real> f{state.mean.means(x), state.mean.variances(x, true)};
  const Vector<Real> modes =
      function_at(state.mean.layout, state.mean.weights, x, state.mean.gaussian.threads);
  const FamilyLikelihood<Real>& family = *state.response.likelihood;
  HeldOutRows<Real> held;
  held.resize(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    const Real size = weights.size != RowSize::none ? weights.sizes(i) : 1;
    const Real removed = size > 0 ? removed_weight(weights, i) : 0;
    Real slope = 0;
    for_each_node(f.means(i), f.variances(i), [&](Real eta, Real weight) {
      slope += weight * family.at(t(i), size, eta).slope;
    });
    const Real variance = std::min<Real>(
        held.leave_out(i, 0, f.variances(i), removed * family.at(t(i), size, modes(i)).weight),
        1e4);
    held.describe(i, *state.response.predictive,
                  {f.means(i) - removed * variance * slope, variance, size}, t(i));
  }
  return held;
}

/// A row's residual is the probability that the others give to a class that is not its own.
template <class Real>
HeldOutRows<Real> hold_out_classes(const AdditiveState<Real>& state, const InputView<Real>& x,
                                   const Vector<Real>& t, const RowWeights<Real>& weights) {
  const std::vector<Real>& values = state.response.values;
  Matrix<Real> logs(x.rows, count_of(values));
  HeldOutRows<Real> held;
  for (Index k = 0; k < logs.cols(); ++k) {
    const Vector<Real> coded =
        tabulate(x.rows, [&](Index i) -> Real { return t(i) == item(values, k) ? 1 : 0; });
    held = hold_out_whole(item(state.classes, k), x, coded, weights);
    for (Index i = 0; i < x.rows; ++i)
      logs(i, k) = coded(i) > 0 ? held.log_densities(i) : std::log(-held.residuals(i));
  }
  const Matrix<Real> shares = normalised(std::move(logs));
  for (Index i = 0; i < x.rows; ++i) {
    const Real own = sum_over(shares.cols(),
                              [&](Index k) { return t(i) == item(values, k) ? shares(i, k) : 0; });
    std::tie(held.residuals(i), held.variances(i), held.log_densities(i)) =
        std::tuple(1 - own, own * (1 - own), std::log(own));
  }
  return held;
}

/// Of any of the fitted rows. With `is_all`, it checks that they are all of them.
template <class Scalar>
LeaveOneOut<Scalar> additive_left_out(const AdditiveState<Work<Scalar>>& state,
                                      const InputView<Scalar>& x, const View<Scalar>& targets,
                                      RowWeights<Work<Scalar>> weights, bool is_all) {
  using Real = Work<Scalar>;
  const Response<Real>& response = state.response;
  require_target_rows("X", x, targets);
  if (weights.given()) require_size(weights.name(), weights.values.size(), x.rows, "rows");
  if (weights.size != response.size)
    fail("leave_one_out needs the Exposure or the Trials that were fitted, and no others");
  if (weights.size != RowSize::none)
    require_size("the exposure or the trials", weights.sizes.size(), x.rows, "rows");

  // The rows that the fit dropped are dropped again.
  Vector<Scalar> known = tabulate(x.rows, [&](Index i) { return targets(i, 0); });
  for (Index i = 0; i < x.rows; ++i) {
    if (!std::isnan(known(i)) && (weights.size == RowSize::none || weights.sizes(i) > 0)) continue;
    if (!weights.given()) weights.take(Counts(filled<Real>(x.rows, 1)));
    weights.values(i) = 0;
    known(i) = 0;
  }
  if (is_all)
    require_fitted_targets<Scalar, Real>({"X", x}, view_of(known), weights, state.observations, 0);

  const bool is_yes_or_no = response.values.size() == 2;
  const Vector<Real> t = tabulate(x.rows, [&](Index i) -> Real {
    return is_yes_or_no ? (known(i) == response.values[1] ? 1 : 0) : known(i);
  });
  const ModelInputs<Scalar> inputs(state.classes.empty() ? state : state.classes[0], x);
  if (is_all && state.checksum != 0 && inputs.view.sparse == nullptr) {
    const Vector<Real> own = tabulate(x.rows, [&](Index i) -> Real { return known(i); });
    const Vector<Real> counts = tabulate(x.rows, [&](Index i) { return weights.count(i); });
    if (std::abs(checksum_of<Real>({inputs.view.dense, view_of(own), counts.data()}) /
                     state.checksum -
                 1) > 1e-10)
      fail(
          "leave_one_out needs the rows that were fitted, but X differs, or the order of t beside "
          "it");
  }
  const HeldOutRows<Real> held =
      !state.classes.empty() ? hold_out_classes(state, inputs.view, t, weights)
      : response.predictive  ? hold_out_whole(state, inputs.view, t, weights)
                             : hold_out_amounts(state, inputs.view.dense, t, weights);
  return Access::make<LeaveOneOut<Scalar>>(held, x.dense, view_of(known), weights);
}

EVIDENCE_ENTRY_POINT(LeaveOneOut<double> additive_left_out<double>(const AdditiveState<double>&,
                                                                   const InputView<double>&,
                                                                   const View<double>&,
                                                                   RowWeights<double>, bool));

}  // namespace evidence::detail
