#pragma once

// The model that `fit_additive` returns, and its draws, covariances and leave-one-out checks.

#include <evidence/additive/detail/model/estimates.hpp>
#include <evidence/additive/detail/model/joint.hpp>
#include <evidence/additive/detail/model/left_out.hpp>
#include <evidence/additive/fitted_term.hpp>
#include <evidence/posterior/detail/model_face.hpp>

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
  using Estimates = detail::Estimates<Scalar>;
  using Face = detail::ModelFace<AdditiveModel, Scalar>;

 public:
  using Face::predict;
  using Face::predict_mean;

  /// Never `automatic`.
  Family family() const { return state_->response.family; }
  /// The theta of a negative binomial, whose variance is mu + mu^2 / theta. Otherwise infinite.
  Scalar dispersion() const { return static_cast<Scalar>(1 / state_->response.overdispersion); }
  bool takes_exposure() const { return state_->response.size == detail::RowSize::exposure; }
  Input target() const { return state_->response.target; }

  /// Counts over these exposures, or the successes of these trials.
  template <class Inputs, template <class> class Sizes, class Size>
  Prediction<Scalar> predict(const Inputs& x, const Sizes<Size>& sizes) const {
    return Output::predict(*state_, Rows(x).view(), detail::RowWeights<Real>(sizes));
  }
  template <class Inputs, template <class> class Sizes, class Size>
  Vector<Scalar> predict_mean(const Inputs& x, const Sizes<Size>& sizes) const {
    return Output::means(*state_, Rows(x).view(), detail::RowWeights<Real>(sizes));
  }

  /// At a typical level of the factors among these inputs, or of all factors if none is named.
  template <class Inputs, class... Extras>
  Prediction<Scalar> predict_population(const Inputs& x, const std::vector<Index>& left_out = {},
                                        const Extras&... extras) const {
    return Output::predict(*state_, Rows(x).view(), detail::RowWeights<Real>(extras...), &left_out);
  }

  /// The function at each row of `a`, less that at the same row of `b`. Under a link or a
  /// transform it is on that scale, such as the log of an odds ratio.
  template <class First, class Second>
  Prediction<Scalar> difference(const First& a, const Second& b) const {
    return Output::difference(*state_, Argument(a).view(), Argument(b).view());
  }

  /// The target's value for each class, ascending, and their names. A yes/no target has two, and
  /// `predict` gives the probability of the second.
  std::vector<Scalar> class_values() const {
    std::vector<Scalar> values;
    for (const Real value : state_->response.values) values.push_back(static_cast<Scalar>(value));
    return values;
  }
  std::vector<std::string> classes() const {
    std::vector<std::string> names;
    for (const Real value : state_->response.values)
      names.push_back(detail::value_name(target(), static_cast<double>(value)));
    return names;
  }

  /// A column for each class.
  template <class Inputs>
  Matrix<Scalar> probabilities(const Inputs& x) const {
    return Output::probabilities(*state_, Rows(x).view());
  }

  /// Of a categorical model: the yes/no model of one class against the rest.
  AdditiveModel of_class(Index k) const {
    if (k < 0 || k >= detail::count_of(state_->classes))
      detail::fail("the model has ", state_->classes.size(),
                   " classes with functions of their own, so there is no class ", k);
    AdditiveModel one = *this;
    one.state_ = {state_, &detail::item(state_->classes, k)};
    return one;
  }

  /// Under even noise `log_evidence()` is exact, and is the restricted log likelihood of mgcv and
  /// lme4.
  EvidenceKind evidence_kind() const { return state_->evidence_kind(); }

  /// The terms as given or chosen, in the text that `parse_terms` reads.
  std::string formula() const { return state_->formula; }
  std::vector<Input> inputs() const { return state_->inputs; }
  /// A categorical model has none but those of its classes.
  std::vector<FittedTerm<Scalar>> terms() const {
    return state_->classes.empty() ? Estimates(*state_).terms() : std::vector<FittedTerm<Scalar>>();
  }

  /// The intercept, and then the weights of all the terms that report theirs.
  std::vector<TermWeight<Scalar>> weights(double level = detail::usual_level) const {
    return Estimates(*state_).weights(level);
  }
  /// The effect of each level of a factor, as lme4's `ranef` gives it.
  std::vector<LevelEffect<Scalar>> levels(Index term, double level = detail::usual_level) const {
    return Estimates(*state_).levels(term, level);
  }
  /// Those of the factors, and last any noise.
  std::vector<VarianceComponent<Scalar>> variance_components(
      double level = detail::usual_level) const {
    return Estimates(*state_).components(level);
  }
  std::vector<Correlation<Scalar>> correlations(double level = detail::usual_level) const {
    return Estimates(*state_).correlations(level);
  }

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

  /// The scale that was fitted. Terms and noise are on it, and predictions in the target's units.
  Transform transform() const { return state_->noise.scale.transform; }

  /// The noise in effect. It is never `automatic`, and is not uneven if the data shows no sign of
  /// that.
  Noise noise() const { return state_->noise.kind(); }
  /// Of Student's t; infinite for Gaussian noise, and for a learnt shape.
  Scalar degrees_of_freedom() const { return static_cast<Scalar>(state_->noise.freedom); }

  /// The noise's deviation at each row or, under Student's t, its scale.
  template <class Inputs>
  Vector<Scalar> noise_scale(const Inputs& x) const {
    return Output::noise_scales(*state_, Argument(x).view());
  }

  /// The terms of ln(noise scale), if it is uneven. Their last input, after those of X, is the
  /// mean.
  std::vector<FittedTerm<Scalar>> noise_terms() const {
    return state_->noise.spread ? Estimates(*state_, true).terms()
                                : std::vector<FittedTerm<Scalar>>();
  }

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
  using Rows = detail::InputArgument<Scalar>;
  using State = detail::AdditiveState<Real>;

  AdditiveModel(detail::Access /*key*/, State state)
      : state_(std::make_shared<const State>(std::move(state))) {}
  const State& state() const { return *state_; }

  detail::ModelFigures<Real> figures() const {
    return {1 / state_->noise.variance,
            state_->noise.precision,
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
  Prediction<Scalar> predict_rows(const detail::InputView<Scalar>& x,
                                  const detail::RowWeights<Real>& precisions) const {
    return Output::predict(*state_, x, precisions);
  }
  Vector<Scalar> predict_means(const detail::InputView<Scalar>& x) const {
    return Output::means(*state_, x, {});
  }
  PointPrediction<Scalar> predict_row(const detail::View<Scalar>& x,
                                      std::optional<Scalar> precision) const {
    return Output::predict_one(*state_, x, precision);
  }

  std::shared_ptr<const State> state_;
};

template <class Scalar, class Inputs>
Matrix<Scalar> draw_functions(const AdditiveModel<Scalar>& model, const Inputs& x, Index count,
                              std::uint64_t seed) {
  return detail::additive_draws<Scalar>(detail::Access::state(model),
                                        detail::Argument<Scalar>(x).view(), count, seed);
}

template <class Scalar, class Inputs>
Matrix<Scalar> latent_covariance(const AdditiveModel<Scalar>& model, const Inputs& x) {
  return detail::additive_covariance<Scalar>(detail::Access::state(model),
                                             detail::Argument<Scalar>(x).view(), false);
}

template <class Scalar, class Inputs>
Matrix<Scalar> predictive_covariance(const AdditiveModel<Scalar>& model, const Inputs& x) {
  return detail::additive_covariance<Scalar>(detail::Access::state(model),
                                             detail::Argument<Scalar>(x).view(), true);
}

template <class Scalar, class Inputs, class Targets, class... Weights>
LeaveOneOut<Scalar> leave_one_out(const AdditiveModel<Scalar>& model, const Inputs& x,
                                  const Targets& t, const Weights&... weights) {
  return detail::additive_left_out<Scalar>(
      detail::Access::state(model), detail::InputArgument<Scalar>(x).view(),
      detail::Argument<Scalar>(t).as_column(), detail::RowWeights<detail::Work<Scalar>>(weights...),
      true);
}

namespace detail {

/// For any of the fitted rows, such as the first of a long stream.
template <class Scalar>
LeaveOneOut<Scalar> leave_some_out(const AdditiveModel<Scalar>& model, const View<Scalar>& x,
                                   const View<Scalar>& t, const RowWeights<Work<Scalar>>& weights) {
  return additive_left_out<Scalar>(Access::state(model), x, t, weights, false);
}

/// Lets `compare` and `tune` take these models.
template <class Scalar>
Score score_of(Access /*key*/, const AdditiveModel<Scalar>& model) {
  const auto& state = Access::state(model);
  constexpr const char* accuracies[] = {"exact", "a lower bound", "an approximation"};
  // Each flat prior is moved to the target's units, or the ranking of scales would depend on those.
  const auto flat = static_cast<Work<Scalar>>(state.fixed_columns.size() + 1);
  return {state.observations,
          state.log_evidence - flat * state.noise.log_slope,
          {},
          state.fixed_columns,
          state.response.family != Family::gaussian
              ? "a probability of whole numbers"
              : accuracies[static_cast<int>(state.evidence_kind())]};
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
