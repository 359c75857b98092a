#pragma once

// The fitted rows of a model of a real-valued target, each as the others predict it.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/model/state.hpp>
#include <evidence/posterior/detail/held_out_rows.hpp>

#include <algorithm>
#include <cmath>

namespace evidence::detail {

/// The function's moments at `rows`, once it is fitted to them under the model's own priors, with
/// noise of variance `reference` over each row's precision.
template <class Real>
RowMoments<Real> refitted_moments(const TermModel<Real>& model, const Batch<Real>& rows,
                                  Real reference) {
  const FitSettings<Real> settings{epsilon<Real>, model.gaussian.threads,
                                   model.gaussian.memory_limit};
  const Table<Real> table = [&](const VisitBatch<Real>& visit) { visit(rows); };
  const Vector<Real> ratios = tabulate(
      model.layout.groups(), [&](Index g) { return model.prior_variances(g) / reference; });
  TermFit<Real> fit = pose<Real>(model.layout,
                                 sum_terms(model.layout, model.split->is_blocked, table,
                                           model.levels ? Form::gram : Form::triangle, settings),
                                 ratios, settings, reference);
  fit.point = {fit.problem, ratios};
  return fit.moments(rows.x);
}

template <class Real>
RowWeights<Real> weights_of(const Sample<Real>& sample) {
  return RowWeights<Real>(Counts(sample.counts), Precisions(sample.precisions));
}

/// Under learnt noise, the noise and the other rows' weights are held.
template <class Real>
HeldOutRows<Real> hold_out_amounts(const AdditiveState<Real>& state, const View<Real>& x,
                                   const Vector<Real>& t, const RowWeights<Real>& weights) {
  const NoiseModel<Real>& noise = state.noise;
  if (noise.variance == 0)
    fail("leave_one_out needs a model with noise, but this one fits its targets exactly");
  RowMoments<Real> fitted{state.mean.means(x), state.mean.variances(x)};
  const Vector<Real> scales = noise.squared_scales(x, fitted.means);
  Vector<Real> targets = tabulate(x.rows, [&](Index i) {
    const Real value = noise.scale(t(i));
    return std::isfinite(value) ? value : fitted.means(i);
  });
  Vector<Real> precisions = tabulate(x.rows, [&](Index i) { return weights.precision(i); });
  const Vector<Real> counts = tabulate(x.rows, [&](Index i) {
    return noise.is_wild(targets(i) - fitted.means(i), precisions(i)) ? 0 : weights.count(i);
  });
  Real reference = noise.variance;
  if (noise.kind() != Noise::even) {
    reference = noise.weighing.reference * noise.inflation;
    noise.weigh({x, view_of(targets), counts.data(), precisions.data()}, fitted.means,
                state.mean.gaussian.threads, [&](const Batch<Real>& rows) {
                  std::copy_n(rows.precisions, x.rows, precisions.data());
                  // The last round's weights were only near these, and a leverage near 1 cannot
                  // bear the difference. So, given all the rows, the mean is fitted once more. A
                  // part of a long table has low leverages.
                  const Real count = sum_over(x.rows, [&](Index i) { return weights.count(i); });
                  if (std::abs(static_cast<double>(count) / state.observations.count - 1) > 1e-9)
                    return;
                  fitted = refitted_moments(state.mean, rows, noise.weighing.reference);
                  for (Real& variance : fitted.variances) variance *= noise.inflation;
                });
  }
  // Like a `Model`'s, these are at the fitted precisions.
  NoiseModel<Real> plain = noise;
  plain.doubt = {};
  plain.complete();
  HeldOutRows<Real> held;
  held.resize(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    const Real target = targets(i) + noise.weighing.shift;
    const Real latent = held.leave_out(i, target - fitted.means(i), fitted.variances(i),
                                       std::min<Real>(counts(i), 1) * precisions(i) / reference);
    const LatentRow<Real> row{target - held.residuals(i), latent,
                              scales(i) * noise_share(weights, i)};
    held.fitted(i) = fitted.means(i);
    held.residuals(i) -= noise.weighing.shift;
    held.variances(i) = latent + row.noise;
    if (plain.predictive) held.describe(i, *plain.predictive, row, t(i));
  }
  // The residuals of many zeros follow the mean, whatever the noise.
  const Index zeros = sum_over(t.size(), [&](Index i) { return Index{t(i) == 0}; });
  held.is_whole =
      noise.scale.is_bounded &&
      static_cast<double>(zeros) > noise_rules::most_zeros * static_cast<double>(t.size());
  return held;
}

}  // namespace evidence::detail
