#pragma once

// The model that `fit_ard`, `fit_groups` and `fit_rvm` return.

#include <evidence/posterior/detail/model_face.hpp>
#include <evidence/relevance/state.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace evidence {

/// The Gaussian over the weights of a `RelevanceModel`, in the caller's units and column numbering.
/// A pruned weight is its prior mean, and has no variance. Copies are cheap.
template <class Scalar>
class RelevancePosterior {
 public:
  Vector<Scalar> mean() const { return weights().mean.template cast<Scalar>(); }

  Matrix<Scalar> covariance() const {
    return detail::weight_covariance(weights()).template cast<Scalar>();
  }

  /// Each weight's standard deviation, without forming the covariance.
  Vector<Scalar> stddev() const {
    return detail::weight_deviations(weights()).template cast<Scalar>();
  }

  /// The function's value at phi = 0. It is 0 under `Intercept::none`.
  Scalar intercept() const { return static_cast<Scalar>(detail::intercept_of(weights())); }
  Scalar intercept_variance() const {
    return static_cast<Scalar>(detail::intercept_variance_of(weights()));
  }

 private:
  friend struct detail::Access;
  using State = std::shared_ptr<const detail::RelevanceState<Scalar>>;

  RelevancePosterior(detail::Access /*key*/, State state) : state_(std::move(state)) {}
  const detail::RelevanceState<Scalar>& state() const { return *state_; }
  const auto& weights() const { return state_->fit.weights; }

  State state_;
};

/// A fitted model with an alpha for each group or each weight. It owns all it needs, and never
/// changes. Copies are cheap.
template <class Scalar>
class RelevanceModel : public detail::ModelFace<RelevanceModel<Scalar>, Scalar> {
  using Real = detail::Work<Scalar>;

 public:
  /// For each column: infinite if it is pruned, and 0 if it is unpenalised.
  Vector<Scalar> alphas() const { return fit().alphas.template cast<Scalar>(); }
  /// How well the data determine each weight, from 0 to 1 (PRML 7.89).
  Vector<Scalar> gammas() const { return fit().gammas.template cast<Scalar>(); }

  /// The columns that were not pruned, ascending.
  std::vector<Index> active() const {
    std::vector<Index> columns = fit().weights.active;
    std::sort(columns.begin(), columns.end());
    return columns;
  }

  RelevancePosterior<Scalar> posterior() const {
    return detail::Access::make<RelevancePosterior<Scalar>>(state_);
  }
  AnyBasis<Scalar> basis() const { return state_->basis; }

  /// Empty unless `fit_groups` made the model.
  std::vector<FittedGroup<Scalar>> groups() const { return state_->groups; }

  FittedGroup<Scalar> group(const std::string& name) const {
    for (const auto& fitted : state_->groups) {
      if (fitted.name == name) return fitted;
    }
    detail::fail("the model has no group named \"", name, '"');
  }

  /// The training inputs that `fit_rvm` kept, a row for each, and the rows they came from.
  Matrix<Scalar> relevance_vectors() const { return state_->relevance_vectors; }
  std::vector<Index> relevance_rows() const { return state_->relevance_rows; }
  /// Of a Gaussian kernel, whether given or searched for.
  std::optional<Scalar> kernel_width() const { return state_->kernel_width; }

 private:
  friend struct detail::Access;
  friend class detail::ModelFace<RelevanceModel, Scalar>;
  using State = detail::RelevanceState<Scalar>;

  RelevanceModel(detail::Access /*key*/, State state)
      : state_(std::make_shared<const State>(std::move(state))) {
    for (const Index j : fit().weights.active) {
      if (fit().alphas(j) != 0) require_in_range("alpha", fit().alphas(j));
    }
    if (fit().weights.noise_variance > 0) require_in_range("beta", fit().beta);
    if (!posterior().mean().allFinite()) {
      detail::fail("the weights are beyond the range of the scalar type");
    }
  }

  static void require_in_range(const char* name, Real precision) {
    if (std::isnormal(static_cast<Scalar>(precision))) return;
    detail::fail("the best ", name, " is beyond the range of the scalar type: ",
                 "rescale the data, or use a wider type");
  }

  const State& state() const { return *state_; }
  const detail::RelevanceFit<Real>& fit() const { return state_->fit; }

  const detail::Doubt<Real>& doubt() const { return fit().doubt; }

  detail::ModelFigures<Real> figures() const {
    return {fit().beta,
            fit().precision,
            fit().gammas.sum(),
            fit().log_evidence,
            fit().estimated_error,
            fit().termination,
            fit().iterations,
            fit().rows,
            state_->basis.input_size(),
            fit().intercept};
  }

  std::shared_ptr<const State> state_;
};

namespace detail {

template <class Scalar>
GaussianFunction<Scalar> function_of(Access /*key*/, const RelevancePosterior<Scalar>& posterior) {
  return {&Access::state(posterior).fit.weights, nullptr};
}

template <class Scalar>
GaussianFunction<Scalar> function_of(Access /*key*/, const RelevanceModel<Scalar>& model) {
  return {&Access::state(model).fit.weights, &Access::state(model).basis,
          Access::state(model).fit.precision};
}

template <class Scalar>
Score score_of(Access /*key*/, const RelevanceModel<Scalar>& model) {
  const auto& fit = Access::state(model).fit;
  Score score{fit.observations(), fit.log_evidence, fit.unbounded ? Score::unbounded : "",
              fit.unpenalized};
  if (fit.unpenalized.empty() && fit.alphas.minCoeff() == 0) {
    score.refusal =
        "its file does not say what its unpenalised columns were, and their flat prior leaves an "
        "arbitrary constant in its evidence. Fit it again";
  }
  return score;
}

EVIDENCE_ENTRY_POINT(Score score_of(Access, const RelevanceModel<double>&));

}  // namespace detail
}  // namespace evidence
