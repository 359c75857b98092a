#pragma once

// The model that `fit_additive` returns, and its draws, covariances and leave-one-out checks.

#include <evidence/additive/detail/model/predictions.hpp>
#include <evidence/additive/fitted_term.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// An intercept, a sum of terms, and noise. It owns all it needs, and never changes. Copies are
/// cheap. Every `x` has a row for each sample and all the columns of the fitted X.
template <class Scalar>
class AdditiveModel {
  using Real = detail::Work<Scalar>;
  using Output = detail::AdditiveOutput<Scalar>;

 public:
  /// One over the squared scale of a typical row's noise. Under even noise that is its variance.
  Scalar beta() const { return static_cast<Scalar>(1 / state_->noise.variance); }
  /// The terms' effective parameters, without the intercept.
  Scalar gamma() const { return static_cast<Scalar>(state_->gamma()); }
  /// Under even noise it is exact, and is what mgcv and lme4 call the restricted log likelihood.
  Scalar log_evidence() const { return static_cast<Scalar>(state_->log_evidence); }
  EvidenceKind evidence_kind() const { return state_->evidence_kind(); }
  Termination termination() const { return state_->termination; }
  std::int64_t rows() const { return state_->rows; }

  /// The terms as given or chosen, in the text that `parse_terms` reads.
  std::string formula() const { return state_->formula; }
  std::vector<Input> inputs() const { return state_->inputs; }
  std::vector<FittedTerm<Scalar>> terms() const { return Output::terms(*state_, false); }
  /// What the fit decided on its own, such as columns that it left out.
  std::vector<std::string> notes() const { return state_->notes; }

  /// The mean where all that has a reported weight is 0, and other effects are at their averages.
  Scalar intercept() const { return Output::intercept(*state_).first; }
  Scalar intercept_stddev() const { return Output::intercept(*state_).second; }

  template <class Inputs>
  Prediction<Scalar> predict(const Inputs& x) const {
    return Output::predict(*state_, Argument(x).view(), {});
  }

  /// For new rows whose noise's squared scale is divided by these precisions.
  template <class Inputs, class Weight>
  Prediction<Scalar> predict(const Inputs& x, const Precisions<Weight>& precisions) const {
    return Output::predict(*state_, Argument(x).view(), detail::RowWeights<Real>(precisions));
  }

  template <class Inputs>
  Vector<Scalar> predict_mean(const Inputs& x) const {
    return Output::means(*state_, Argument(x).view());
  }

  /// For one point, given as a row or a column vector.
  template <class Point>
  detail::IfData<Point, PointPrediction<Scalar>> predict_one(const Point& x,
                                                             Scalar row_precision = 1) const {
    return Output::predict_one(*state_, Argument(x).as_row(), row_precision);
  }

  /// For one point of a model with one input.
  PointPrediction<Scalar> predict_one(Scalar x, Scalar row_precision = 1) const {
    return Output::predict_one(*state_, {&x, 1, 1, 1, 1}, row_precision);
  }

  /// One term's share of the mean, less its average over the fitted rows. It has no noise, so
  /// `interval(level)` is its band.
  template <class Inputs>
  Prediction<Scalar> effect(Index term, const Inputs& x) const {
    return Output::of_term(*state_, detail::TermQuantity::effect, term, Argument(x).view());
  }

  /// The derivative of a smooth's effect in its input.
  template <class Inputs>
  Prediction<Scalar> slope(Index term, const Inputs& x) const {
    return Output::of_term(*state_, detail::TermQuantity::slope, term, Argument(x).view());
  }

  /// For each row, whether it has a level, or a combination of levels, that no fitted row had.
  template <class Inputs>
  std::vector<bool> is_new_level(const Inputs& x) const {
    return Output::new_levels(*state_, Argument(x).view());
  }

  /// The noise in effect. It is never `automatic`, and is not uneven if the data shows no sign of
  /// that.
  Noise noise() const { return state_->noise.kind(); }
  /// Of Student's t; infinite for Gaussian noise.
  Scalar degrees_of_freedom() const { return static_cast<Scalar>(state_->noise.freedom); }

  /// The noise's deviation at each row or, under Student's t, its scale.
  template <class Inputs>
  Vector<Scalar> noise_scale(const Inputs& x) const {
    return Output::noise_scales(*state_, Argument(x).view());
  }

  /// The terms of ln(noise scale), if it is uneven. Their last input, after those of X, is the
  /// mean.
  std::vector<FittedTerm<Scalar>> noise_terms() const { return Output::terms(*state_, true); }

  /// The effect of one of those. Here `x` has the mean as a further column.
  template <class Inputs>
  Prediction<Scalar> noise_effect(Index term, const Inputs& x) const {
    return Output::of_term(*state_, detail::TermQuantity::noise_effect, term, Argument(x).view());
  }

  /// Under Student's t, the first 1,000 fitted rows that lie over five scales from the mean.
  std::vector<Index> discounted_rows() const { return state_->discounted_rows; }

 private:
  friend struct detail::Access;
  using Argument = detail::Argument<Scalar>;
  using State = detail::AdditiveState<Real>;

  AdditiveModel(detail::Access /*key*/, State state)
      : state_(std::make_shared<const State>(std::move(state))) {}
  const State& state() const { return *state_; }

  std::shared_ptr<const State> state_;
};

template <class Scalar, class Inputs>
Matrix<Scalar> draw_functions(const AdditiveModel<Scalar>& model, const Inputs& x, Index count,
                              std::uint64_t seed) {
  return detail::AdditiveOutput<Scalar>::draws(detail::Access::state(model),
                                               detail::Argument<Scalar>(x).view(), count, seed);
}

template <class Scalar, class Inputs>
Matrix<Scalar> latent_covariance(const AdditiveModel<Scalar>& model, const Inputs& x) {
  return detail::AdditiveOutput<Scalar>::covariance(detail::Access::state(model),
                                                    detail::Argument<Scalar>(x).view(), false);
}

template <class Scalar, class Inputs>
Matrix<Scalar> predictive_covariance(const AdditiveModel<Scalar>& model, const Inputs& x) {
  return detail::AdditiveOutput<Scalar>::covariance(detail::Access::state(model),
                                                    detail::Argument<Scalar>(x).view(), true);
}

template <class Scalar, class Inputs, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const AdditiveModel<Scalar>& model, const Inputs& x,
                                  const Targets& t, const Weights&... weights) {
  using Argument = detail::Argument<Scalar>;
  return detail::AdditiveOutput<Scalar>::leave_out(
      detail::Access::state(model), Argument(x).view(), Argument(t).as_column(),
      detail::RowWeights<detail::Work<Scalar>>(weights...), true);
}

namespace detail {

/// For any of the fitted rows, such as the first of a long stream.
template <class Scalar>
LeaveOneOut<Scalar> leave_some_out(const AdditiveModel<Scalar>& model, const View<Scalar>& x,
                                   const View<Scalar>& t, const RowWeights<Work<Scalar>>& weights) {
  return AdditiveOutput<Scalar>::leave_out(Access::state(model), x, t, weights, false);
}

/// Lets `compare` and `tune` take these models.
template <class Scalar>
Score score_of(Access /*key*/, const AdditiveModel<Scalar>& model) {
  const auto& state = Access::state(model);
  constexpr const char* accuracies[] = {"exact", "a lower bound", "an approximation"};
  return {state.observations,
          state.log_evidence,
          {},
          state.fixed_columns,
          accuracies[static_cast<int>(state.evidence_kind())]};
}

/// For a reader that learns its levels' names as the rows go by.
template <class Scalar>
AdditiveModel<Scalar> with_inputs(const AdditiveModel<Scalar>& model, std::vector<Input> inputs) {
  auto state = Access::state(model);
  require_size("the inputs", count_of(inputs), count_of(state.inputs), "entries");
  state.inputs = std::move(inputs);
  return Access::make<AdditiveModel<Scalar>>(std::move(state));
}

}  // namespace detail
}  // namespace evidence
