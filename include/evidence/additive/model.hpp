#pragma once

// The model that `fit_additive` returns, and its draws, covariances and leave-one-out checks.

#include <evidence/additive/detail/model/predictions.hpp>
#include <evidence/additive/fitted_term.hpp>
#include <evidence/posterior/model_face.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// An intercept, a sum of terms, and noise. It owns all it needs, and never changes. Copies are
/// cheap. Every `x` has a row for each sample and all the columns of the fitted X.
template <class Scalar>
class AdditiveModel : public detail::ModelFace<AdditiveModel<Scalar>, Scalar> {
  using Real = detail::Work<Scalar>;
  using Output = detail::AdditiveOutput<Scalar>;

 public:
  /// Under even noise `log_evidence()` is exact, and is the restricted log likelihood of mgcv and
  /// lme4.
  EvidenceKind evidence_kind() const { return state_->evidence_kind(); }

  /// The terms as given or chosen, in the text that `parse_terms` reads.
  std::string formula() const { return state_->formula; }
  std::vector<Input> inputs() const { return state_->inputs; }
  std::vector<FittedTerm<Scalar>> terms() const { return Output::terms(*state_, false); }
  /// What the fit decided on its own, such as columns that it left out.
  std::vector<std::string> notes() const { return state_->notes; }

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
  friend class detail::ModelFace<AdditiveModel, Scalar>;
  using Argument = detail::Argument<Scalar>;
  using Rows = Argument;
  using State = detail::AdditiveState<Real>;

  AdditiveModel(detail::Access /*key*/, State state)
      : state_(std::make_shared<const State>(std::move(state))) {}
  const State& state() const { return *state_; }

  detail::ModelFigures<Real> figures() const {
    return {1 / state_->noise.variance,
            state_->gamma(),
            state_->log_evidence,
            state_->estimated_error,
            state_->termination,
            state_->iterations,
            state_->rows,
            detail::count_of(state_->inputs),
            Intercept::flat};
  }
  std::pair<Scalar, Scalar> intercept_and_stddev() const { return Output::intercept(*state_); }
  Prediction<Scalar> predict_rows(const detail::View<Scalar>& x,
                                  const detail::RowWeights<Real>& precisions) const {
    return Output::predict(*state_, x, precisions);
  }
  Vector<Scalar> predict_means(const detail::View<Scalar>& x) const {
    return Output::means(*state_, x);
  }
  PointPrediction<Scalar> predict_row(const detail::View<Scalar>& x, Scalar precision) const {
    return Output::predict_one(*state_, x, precision);
  }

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
