#pragma once

// A model read by its inputs, each through all its terms. Effects are on the scale on which the
// terms add up: the target's own, or that of its transform, log odds or log rate.

#include <evidence/additive/detail/model/input_averages.hpp>
#include <evidence/additive/model.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

template <class Scalar>
struct RankedInput {
  Index input = 0;
  std::string name;
  /// The standard deviation of the prediction as this input alone varies, in root mean square over
  /// the other inputs, and over the classes if there are several.
  Scalar size = 0;
  /// The inputs on which its effect depends.
  std::vector<Index> partners = {};
};

template <class Scalar>
struct EffectCurve {
  /// The value at which the input `by` is held. Empty for the average over it.
  std::optional<Scalar> by_value;
  Index target_class = 0;  ///< among three or more
  /// At each of the values. It has no noise, so `interval(level)` is its band.
  Prediction<Scalar> effect;
};

/// The prediction at each value of one input, averaged over the others. Each curve averages
/// 0 over the input's own distribution.
template <class Scalar>
struct InputEffect {
  Index input = 0;
  bool is_factor = false;
  /// Ascending, and then NaN if some were missing. Of over 200 levels there are about 200, which
  /// span the effects from the lowest to the highest.
  Vector<Scalar> values = {};
  /// The input of few values that changes the effect most, if any changes it much.
  std::optional<Index> by = {};
  /// For each class, the average curve, and then one for each of the commonest 8 values of `by`.
  std::vector<EffectCurve<Scalar>> curves = {};
};

namespace detail {

template <class Scalar>
std::vector<RankedInput<Scalar>> rank_inputs(const AdditiveState<Work<Scalar>>& state) {
  std::vector<RankedInput<Scalar>> ranked;
  const InputAverages<Work<Scalar>> averages(state);
  for (Index j = 0; j < count_of(state.inputs); ++j) {
    const auto size = static_cast<Scalar>(averages.size(j));
    if (size > 0) ranked.push_back({j, item(state.inputs, j).name, size, averages.partners(j)});
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.size > b.size; });
  return ranked;
}

template <class Scalar>
InputEffect<Scalar> effect_of_input(const AdditiveState<Work<Scalar>>& state, Index input) {
  using Real = Work<Scalar>;
  if (input < 0 || input >= count_of(state.inputs))
    fail("the input must be from 0 to ", count_of(state.inputs) - 1, ", but is ", input);
  const InputAverages<Real> averages(state);
  const Vector<Real> values = averages.grid(input);
  InputEffect<Scalar> effect{input, averages.is_factor(input), narrowed<Scalar>(values),
                             averages.strongest_partner(input)};
  for (Index k = 0; k < averages.functions(); ++k) {
    const auto add = [&](std::optional<Real> held) {
      const RowMoments<Real> curve =
          averages.curve(k, input, values, effect.by.value_or(input), held);
      effect.curves.push_back({held ? std::optional(static_cast<Scalar>(*held)) : std::nullopt, k,
                               Access::make<Prediction<Scalar>>(narrowed<Scalar>(curve.means),
                                                                narrowed<Scalar>(curve.variances),
                                                                filled<Scalar>(values.size(), 0))});
    };
    add(std::nullopt);
    if (!effect.by) continue;
    for (const Real held : averages.commonest(*effect.by)) add(held);
  }
  return effect;
}

template <class Scalar>
AdditiveState<Work<Scalar>> with_shares_of(AdditiveState<Work<Scalar>> state,
                                           const View<Scalar>& x) {
  require_size("X", x.cols, count_of(state.inputs), "columns");
  require_at_least("the number of rows of X", x.rows, 1);
  state.shares.clear();
  for (Index j = 0; j < x.cols; ++j) {
    std::vector<std::pair<Work<Scalar>, Work<Scalar>>> seen;
    for (Index i = 0; i < x.rows; ++i) seen.emplace_back(x(i, j), 1);
    state.shares.push_back(shares_of(seen));
  }
  return state;
}

EVIDENCE_ENTRY_POINT(
    std::vector<RankedInput<double>> rank_inputs<double>(const AdditiveState<double>&));
EVIDENCE_ENTRY_POINT(InputEffect<double> effect_of_input<double>(const AdditiveState<double>&,
                                                                 Index));

}  // namespace detail

/// The inputs that move the predictions, those that move them most first.
template <class Scalar>
std::vector<RankedInput<Scalar>> ranked_inputs(const AdditiveModel<Scalar>& model) {
  return detail::rank_inputs<Scalar>(detail::Access::state(model));
}

template <class Scalar>
InputEffect<Scalar> input_effect(const AdditiveModel<Scalar>& model, Index input) {
  return detail::effect_of_input<Scalar>(detail::Access::state(model), input);
}

/// The same model, for which those two average over the inputs of these rows, and not of the fitted
/// ones. A model needs this if it was fitted to statistics, or read from a file of version 1.
template <class Scalar, class Inputs>
AdditiveModel<Scalar> averaged_over(const AdditiveModel<Scalar>& model, const Inputs& x) {
  return detail::Access::make<AdditiveModel<Scalar>>(
      detail::with_shares_of(detail::Access::state(model), detail::Argument<Scalar>(x).view()));
}

}  // namespace evidence
