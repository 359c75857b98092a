#pragma once

// The weights that learnt noise gives to a model's rows, for leaving those rows out.

#include <evidence/additive/detail/fit/term_fitter.hpp>
#include <evidence/additive/detail/model/state.hpp>
#include <evidence/posterior/detail/held_out_rows.hpp>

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

/// Each row's precision in the fit, and the function's moments that go with those.
template <class Real>
struct ReweightedRows {
  RowMoments<Real> fitted;
  Vector<Real> squared_scales;
  Vector<Real> precisions;  ///< for a row of weight 1

  ReweightedRows(const AdditiveState<Real>& state, const View<Real>& x, const Vector<Real>& t,
                 const RowWeights<Real>& weights)
      : fitted{state.mean.means(x), state.mean.variances(x)},
        squared_scales(state.noise.squared_scales(x, fitted.means)) {
    const NoiseModel<Real>& noise = state.noise;
    precisions = tabulate(x.rows, [&](Index i) {
      const Real square = squared(t(i) - fitted.means(i)) + fitted.variances(i) / noise.inflation;
      return noise.row_weight(squared_scales(i) / noise.inflation,
                              square / noise_share(weights, i)) /
             squared_scales(i);
    });
    // The loop's last weights were only near these, and a leverage near 1 cannot bear the
    // difference. So, given all the rows, the mean is fitted once more. A part of a long table has
    // low leverages.
    const auto count =
        static_cast<double>(sum_over(x.rows, [&](Index i) { return weights.count(i); }));
    if (noise.kind() == Noise::even || std::abs(count / state.observations.count - 1) > 1e-9)
      return;
    const Vector<Real> counts = tabulate(x.rows, [&](Index i) { return weights.count(i); });
    const Vector<Real> relative = tabulate(
        x.rows, [&](Index i) { return precisions(i) * noise.variance / noise_share(weights, i); });
    fitted = refitted_moments<Real>(state.mean, {x, view_of(t), counts.data(), relative.data()},
                                    noise.variance / noise.inflation);
    for (Index i = 0; i < x.rows; ++i) fitted.variances(i) *= noise.inflation;
  }
};

}  // namespace evidence::detail
