#pragma once

// From a fit under even noise to a model.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/statistics/detail/outsized_rows.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace evidence::detail {

template <class Real>
std::vector<ColumnSignature> fixed_signatures(const TermFit<Real>& fit) {
  const CrossProducts<Real>& products = fit.gathered().products;
  const Index target = products.target();
  std::vector<ColumnSignature> signatures;
  for (Index k = 0; k < fit.layout.size(); ++k) {
    for (Index i = 0; i < fit.layout.term(k).columns() && fit.layout.term(k).is_fixed(); ++i) {
      const Index j = fit.split().place(fit.layout.first_column(k) + i);
      const Real norm = std::sqrt(products.squared_norm(j));
      const Real cross = products.product(j, target);
      const Real correlation =
          cross == 0 ? 0 : cross / norm / std::sqrt(products.squared_norm(target));
      signatures.push_back({static_cast<double>(norm / fit.layout.term(k).slope_scale(i)),
                            static_cast<double>(correlation)});
    }
  }
  return signatures;
}

/// What every model takes from its last fit.
template <class Real>
AdditiveState<Real> state_from(const TermFit<Real>& fit, const AdditiveOptions& options) {
  AdditiveState<Real> state{TermModel<Real>(fit), {fit.noise_variance()}, options.inputs};
  state.log_evidence = fit.log_evidence();
  state.estimated_error = fit.estimated_error();
  state.findings = findings_of(fit, state.mean, options.inputs);
  state.is_beta_known = options.fixed_beta.has_value();
  state.response.target = options.target;
  if (!fit.has_converged) {
    state.termination = Termination::iteration_limit;
  } else if (fit.layout.size() > 0 && state.gamma() == 0) {
    state.termination = Termination::no_signal;
  }
  return state;
}

/// The model under even noise. The noise is nil if the residuals are only rounding, or if the terms
/// have taken every degree of freedom; in the first case the evidence has no bound.
template <class Real>
AdditiveState<Real> state_of(const TermFit<Real>& fit, const AdditiveOptions& options) {
  AdditiveState<Real> state = state_from(fit, options);
  state.fixed_columns = fixed_signatures(fit);
  const bool is_saturated = fit.sums.count - 1 - state.gamma() < Real{1e-4};
  if (fit.has_converged && !options.fixed_beta &&
      (is_saturated || fit.residual_square() <= fit.problem.cost.floor)) {
    state.termination = Termination::no_noise;
    state.noise.variance = state.mean.gaussian.noise_variance =
        state.mean.gaussian.centre_variance = state.mean.resolution = 0;
    state.estimated_error = 0;
    if (!is_saturated) state.log_evidence = infinity<Real>;
  } else if (!std::isnormal(state.noise.variance)) {
    fail("the noise's variance is beyond the range of the scalar type: rescale t");
  }
  return state;
}

/// A few outsized targets can make the rounding of all larger than the noise of the others. This is
/// that rounding's share of the noise found or, if none was, of a typical target's distance from
/// the median.
template <class Real>
Real hidden_noise(const TermFit<Real>& fit, const Sample<Real>& sample,
                  const AdditiveState<Real>& state) {
  const MisfitCost<Real>& cost = fit.problem.cost;
  if (state.termination != Termination::no_noise)
    return cost.floor / (fit.point.misfit + cost.floor);
  Vector<Real> sorted = sample.t;
  Real* median = sorted.data() + sorted.size() / 2;
  std::nth_element(sorted.data(), median, sorted.data() + sorted.size());
  const Vector<Real> distances = tabulate(sample.rows(), [&](Index i) {
    return std::abs(sample.t(i) - *median) * std::sqrt(sample.precisions(i));
  });
  return std::sqrt(cost.floor / cost.freedom) / fit.sums.target_scale /
         typical_size(distances, sample.rows());
}

}  // namespace evidence::detail
