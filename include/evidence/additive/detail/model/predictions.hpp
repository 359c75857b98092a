#pragma once

// What an additive model says of new rows. The work is done in `Work<Scalar>`.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/additive/detail/noise/reweighted.hpp>
#include <evidence/additive/detail/survey/sampler.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/sampling.hpp>
#include <evidence/posterior/leave_one_out.hpp>
#include <evidence/posterior/prediction.hpp>

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Scalar, class Real, int Cols, int Order>
auto narrowed(const Eigen::Matrix<Real, Eigen::Dynamic, Cols, Order>& values) {
  if constexpr (std::is_same_v<Scalar, Real>) {
    return values;
  } else {
    return values.template cast<Scalar>().eval();
  }
}

enum class TermQuantity { effect, slope, noise_effect };

/// Behind the accessors of `AdditiveModel`.
template <class Scalar>
struct AdditiveOutput {
  using Real = Work<Scalar>;
  using State = AdditiveState<Real>;

  static Prediction<Scalar> predict(const State& state, const View<Scalar>& x,
                                    const RowWeights<Real>& precisions);
  static PointPrediction<Scalar> predict_one(const State& state, const View<Scalar>& x,
                                             Scalar precision);
  static Vector<Scalar> means(const State& state, const View<Scalar>& x);
  static Vector<Scalar> noise_scales(const State& state, const View<Scalar>& x);
  static Prediction<Scalar> of_term(const State& state, TermQuantity quantity, Index term,
                                    const View<Scalar>& x);
  static std::vector<bool> new_levels(const State& state, const View<Scalar>& x);
  static std::vector<FittedTerm<Scalar>> terms(const State& state, bool of_noise);
  static std::pair<Scalar, Scalar> intercept(const State& state);
  static Matrix<Scalar> covariance(const State& state, const View<Scalar>& x, bool with_noise);
  static Matrix<Scalar> draws(const State& state, const View<Scalar>& x, Index count,
                              std::uint64_t seed);
  /// Of any of the fitted rows. With `is_all`, it checks that they are all of them.
  static LeaveOneOut<Scalar> leave_out(const State& state, const View<Scalar>& x,
                                       const View<Scalar>& t, const RowWeights<Real>& weights,
                                       bool is_all);

 private:
  /// A copy of the inputs, if they must be widened.
  struct Inputs {
    Matrix<Real> room;
    View<Real> view;
    explicit Inputs(const View<Scalar>& x) : view(widened(x, room)) {}
  };

  static Prediction<Scalar> prediction(const RowMoments<Real>& moments, const Vector<Real>& noise,
                                       std::shared_ptr<const Predictive<Real>> predictive);
};

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::prediction(
    const RowMoments<Real>& moments, const Vector<Real>& noise,
    std::shared_ptr<const Predictive<Real>> predictive) {
  Vector<Scalar> means = narrowed<Scalar>(moments.means);
  for (Index i = 0; i < means.size(); ++i) {
    if (!std::isfinite(means(i)) || std::isnan(moments.variances(i))) fail_on_overflow(i);
  }
  return Access::make<Prediction<Scalar>>(std::move(means), narrowed<Scalar>(moments.variances),
                                          narrowed<Scalar>(noise), std::move(predictive));
}

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::predict(const State& state, const View<Scalar>& x,
                                                   const RowWeights<Real>& precisions) {
  if (precisions.given()) require_size("precisions", precisions.values.size(), x.rows, "rows");
  const Inputs inputs(x);
  const RowMoments<Real> moments = state.mean.predict(inputs.view);
  Vector<Real> noise = state.noise.squared_scales(inputs.view, moments.means);
  for (Index i = 0; i < x.rows; ++i) {
    if (precisions(i) == 0) fail("a new row's precision must be positive, but row ", i, " has 0");
    noise(i) /= precisions(i);
  }
  return prediction(moments, noise, state.noise.predictive());
}

template <class Scalar>
PointPrediction<Scalar> AdditiveOutput<Scalar>::predict_one(const State& state,
                                                            const View<Scalar>& x,
                                                            Scalar precision) {
  require_size("x", x.rows, 1, "rows");
  require_size("x", x.cols, state.mean.layout.inputs, "entries");
  require_positive("the precision", precision);
  const Inputs inputs(x);
  const RowMoments<Real> moments = state.mean.predict(inputs.view);
  const Real noise = state.noise.squared_scales(inputs.view, moments.means)(0) / precision;
  return Access::make<PointPrediction<Scalar>>(
      static_cast<Scalar>(moments.means(0)), static_cast<Scalar>(moments.variances(0)),
      static_cast<Scalar>(noise), state.noise.predictive());
}

template <class Scalar>
Vector<Scalar> AdditiveOutput<Scalar>::means(const State& state, const View<Scalar>& x) {
  return narrowed<Scalar>(state.mean.means(Inputs(x).view));
}

template <class Scalar>
Vector<Scalar> AdditiveOutput<Scalar>::noise_scales(const State& state, const View<Scalar>& x) {
  const Inputs inputs(x);
  return narrowed<Scalar>(
      square_roots(state.noise.squared_scales(inputs.view, state.mean.means(inputs.view))));
}

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::of_term(const State& state, TermQuantity quantity,
                                                   Index term, const View<Scalar>& x) {
  const bool of_noise = quantity == TermQuantity::noise_effect;
  if (of_noise && !state.noise.spread) fail("the model's noise is of one size, so it has no terms");
  const TermModel<Real>& model = of_noise ? *state.noise.spread : state.mean;
  if (term < 0 || term >= model.layout.size())
    fail("the term must be from 0 to ", model.layout.size() - 1, ", but is ", term);
  const std::vector<Margin>& margins = model.layout.term(term).asked;
  if (quantity == TermQuantity::slope &&
      (margins.size() > 1 || margins[0].kind != TermKind::smooth)) {
    fail(term_text(margins, state.inputs, false), ": only a plain smooth has a slope to give");
  }
  const Inputs inputs(x);
  RowMoments<Real> moments = quantity == TermQuantity::slope ? model.slope(term, inputs.view)
                                                             : model.effect(term, inputs.view);
  for (Index i = 0; i < x.rows && of_noise; ++i) {
    moments.means(i) /= 2;  // from the log variance to the log scale
    moments.variances(i) /= 4;
  }
  return prediction(moments, filled<Real>(x.rows, 0), nullptr);
}

template <class Scalar>
std::vector<bool> AdditiveOutput<Scalar>::new_levels(const State& state, const View<Scalar>& x) {
  const Inputs inputs(x);
  state.mean.check(inputs.view);
  std::vector<bool> is_new(static_cast<std::size_t>(x.rows));
  for (const auto& term : state.mean.layout.terms) {
    for (Index i = 0; i < x.rows; ++i) {
      if (term->cell_of(inputs.view, i) < 0) is_new[static_cast<std::size_t>(i)] = true;
    }
  }
  return is_new;
}

template <class Scalar>
std::vector<FittedTerm<Scalar>> AdditiveOutput<Scalar>::terms(const State& state, bool of_noise) {
  if (!of_noise) return state.mean.template describe<Scalar>(state.inputs);
  if (!state.noise.spread) return {};
  return state.noise.spread->template describe<Scalar>(state.noise_inputs(), Real{0.5});
}

template <class Scalar>
std::pair<Scalar, Scalar> AdditiveOutput<Scalar>::intercept(const State& state) {
  const RowMoments<Real> moments = state.mean.intercept();
  return {static_cast<Scalar>(moments.means(0)),
          static_cast<Scalar>(std::sqrt(moments.variances(0)))};
}

template <class Scalar>
Matrix<Scalar> AdditiveOutput<Scalar>::covariance(const State& state, const View<Scalar>& x,
                                                  bool with_noise) {
  const Inputs inputs(x);
  Matrix<Real> sum =
      joint_covariance<Real>(state.mean.gaussian, {"X", inputs.view, &state.mean.basis}, false);
  const Matrix<Real> beyond = state.mean.covariance_beyond(inputs.view);
  subtract_multiple<Real>(sum.data(), beyond.data(), sum.size(), -1);
  if (with_noise) {
    const Vector<Real> noise =
        state.noise.squared_scales(inputs.view, state.mean.means(inputs.view));
    for (Index i = 0; i < x.rows; ++i) sum(i, i) += noise(i);
    shift_and_scale<Real>(sum.data(), sum.data(), sum.size(), 0, state.noise.variance_factor());
  }
  return narrowed<Scalar>(sum);
}

/// What lies beyond the data is independent of the weights, so it is drawn apart and added.
template <class Scalar>
Matrix<Scalar> AdditiveOutput<Scalar>::draws(const State& state, const View<Scalar>& x, Index count,
                                             std::uint64_t seed) {
  const Inputs inputs(x);
  const TermModel<Real>& model = state.mean;
  Matrix<Real> values =
      draw_functions<Real>(model.gaussian, {"X", inputs.view, &model.basis}, count, seed);
  const Vector<Real> variances = model.variances_beyond(inputs.view);
  std::vector<Index> rows;
  for (Index i = 0; i < x.rows; ++i) {
    if (variances(i) > 0) rows.push_back(i);
  }
  const Index size = count_of(rows);
  require_square_memory(model.gaussian, "the draws beyond the data", size, size);
  const Matrix<Real> outside =
      tabulate(size, x.cols, [&](Index i, Index j) { return inputs.view(item(rows, i), j); });
  const Vector<Real> rounding =
      tabulate(size, [&](Index i) { return 4096 * epsilon<Real> * variances(item(rows, i)); });
  const Matrix<Real> root =
      pivoted_cholesky(model.covariance_beyond(view_of(outside)), rounding, size).rows;
  Normals normal(stirred(seed, 0));
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < root.cols(); ++j) {
      const auto z = static_cast<Real>(normal());
      for (Index i = 0; i < size; ++i) values(item(rows, i), k) += root(i, j) * z;
    }
  }
  return narrowed<Scalar>(values);
}

/// Under learnt noise, the noise and the other rows' weights are held.
template <class Scalar>
LeaveOneOut<Scalar> AdditiveOutput<Scalar>::leave_out(const State& state, const View<Scalar>& x,
                                                      const View<Scalar>& t,
                                                      const RowWeights<Real>& weights,
                                                      bool is_all) {
  if (is_all) require_fitted_targets<Scalar, Real>({"X", x}, t, weights, state.observations, 0);
  if (state.noise.variance == 0)
    fail("leave_one_out needs a model with noise, but this one fits its targets exactly");
  const Inputs inputs(x);
  const ReweightedRows<Real> rows(
      state, inputs.view, tabulate(t.rows, [&](Index i) -> Real { return t(i, 0); }), weights);
  const RowMoments<Real>& fitted = rows.fitted;
  HeldOutRows<Real> held;
  held.resize(x.rows);
  const auto predictive = state.noise.predictive();
  for (Index i = 0; i < x.rows; ++i) {
    const Real error = t(i, 0) - fitted.means(i);
    const Real noise = rows.squared_scales(i) * noise_share(weights, i);
    held.fitted(i) = fitted.means(i);
    const Real latent = held.leave_out(i, error, fitted.variances(i),
                                       removed_weight(weights, i) * rows.precisions(i));
    held.variances(i) = (latent + noise) * state.noise.variance_factor();
    if (!state.noise.is_robust()) continue;
    held.describe(i, *predictive, {t(i, 0) - held.residuals(i), latent, noise}, t(i, 0));
  }
  return Access::make<LeaveOneOut<Scalar>>(held, x, t, weights);
}

EVIDENCE_ENTRY_POINT(struct AdditiveOutput<double>);

}  // namespace evidence::detail
