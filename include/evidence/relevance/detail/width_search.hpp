#pragma once

#include <evidence/posterior/detail/predict.hpp>
#include <evidence/relevance/detail/rvm.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Scalar>
std::vector<double> default_widths(const KernelData<Scalar>& data) {
  using Real = Work<Scalar>;
  const Vector<Real> shares = data.weights.values / data.weights.values.sum();
  const Vector<Real> roots = square_roots(shares);
  Real spread = 0;
  for (Index k = 0; k < data.x.cols(); ++k) {
    Vector<Real> input = data.x.col(k).template cast<Real>();
    input.array() -= Real{data.x(0, k)};
    input.array() -= shares.dot(input);
    input.array() *= roots.array();
    spread = std::hypot(spread, safe_norm(input));
  }
  if (spread == 0) return {1};
  std::vector<double> widths;
  for (int step = 4; step >= -8; --step) {
    widths.push_back(static_cast<double>(spread) * std::exp2(step / 2.0));
  }
  return widths;
}

/// The norm of the weighted errors on the rows held out, or nothing if the caller stopped a fit.
template <class Scalar>
std::optional<Work<Scalar>> held_out_error(const GaussianKernel& kernel, int folds,
                                           const KernelData<Scalar>& data,
                                           const RelevanceOptions& options) {
  using Real = Work<Scalar>;
  const Vector<Scalar> t = data.t.template cast<Scalar>();
  Vector<Real> errors(data.size());
  Vector<Scalar> means(data.size());
  for (Index fold = 0; fold < folds; ++fold) {
    RowWeights<Real> weights = data.weights;
    for (Index i = fold; i < data.size(); i += folds) weights.values(i) = 0;
    const auto state = rvm_state<Scalar>(kernel, {view_of(data.x), view_of(t), weights}, options);
    if (state.fit.termination == Termination::stopped) return std::nullopt;
    predict_rows<Scalar>(state.fit.weights, {"X", view_of(data.x), &state.basis}, means.data(),
                         nullptr);
    for (Index i = fold; i < data.size(); i += folds) {
      errors(i) = std::sqrt(data.weights(i)) * (means(i) - data.t(i));
    }
  }
  return safe_norm(errors);
}

/// Each width is fitted to all rows before it is judged, so a stopped search has a model to give.
template <class Scalar>
RelevanceState<Scalar> rvm_state(const GaussianKernelSearch& search, const KernelData<Scalar>& data,
                                 const RelevanceOptions& options) {
  using Real = Work<Scalar>;
  const bool holds_out = search.criterion == WidthCriterion::cross_validation;
  if (holds_out) checked_count("folds", search.folds, 2, std::max<Index>(data.size(), 2));
  const std::vector<double> widths = search.widths.empty() ? default_widths(data) : search.widths;
  for (const double width : widths) require_width(static_cast<Scalar>(width));

  // Nine steps in ten gain less than this, which is too little to tell widths apart.
  RelevanceOptions trial = options;
  trial.tolerance = std::max(options.tolerance, 1e-4);

  std::optional<RelevanceState<Scalar>> best;
  double best_width = 0;
  Real least_loss = infinity<Real>;
  const auto stopped = [&] {
    best.value().fit.termination = Termination::stopped;
    return std::move(best.value());
  };
  for (const double width : widths) {
    const GaussianKernel kernel{width};
    RelevanceState<Scalar> state = rvm_state(kernel, data, trial);
    std::optional<Real> loss;
    if (state.fit.termination != Termination::stopped) {
      loss =
          holds_out ? held_out_error(kernel, search.folds, data, trial) : -state.fit.log_evidence;
    }
    if (!best || (loss && *loss < least_loss)) {
      best = std::move(state);
      best_width = width;
      least_loss = loss.value_or(least_loss);
    }
    if (!loss) return stopped();
  }
  RelevanceState<Scalar> state = rvm_state(GaussianKernel{best_width}, data, options);
  if (state.fit.termination == Termination::stopped) return stopped();
  return state;
}

}  // namespace evidence::detail
