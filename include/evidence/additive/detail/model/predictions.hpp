#pragma once

// What an additive model says of new rows. The work is done in `Work<Scalar>`.

#include <evidence/additive/detail/model/state.hpp>
#include <evidence/posterior/prediction.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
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

/// New rows in the working scalar. Sparse ones stay so only for a model that can read them so.
template <class Scalar>
struct ModelInputs {
  using Real = Work<Scalar>;

  Matrix<Real> room;
  InputView<Real> view;

  ModelInputs(const AdditiveState<Real>& state, const InputView<Scalar>& x) {
    if constexpr (std::is_same_v<Scalar, Real>) {
      view = x;
      if (x.sparse == nullptr || plain_basis(state.function().layout) != nullptr) return;
    }
    Design<Scalar> design("X", x);
    room.resize(x.rows, x.cols);
    design.block(0, x.rows).copy_to(room);
    view = view_of(room);
  }
};

/// Gives the factors among these inputs, or all factors, a level that no row had. Returns their
/// terms.
template <class Scalar, class Real>
std::vector<Index> leave_out_factors(const AdditiveState<Real>& state,
                                     const std::vector<Index>& left_out,
                                     ModelInputs<Scalar>& inputs) {
  std::vector<Index> terms;
  std::vector<Index> found;
  for (Index k = 0; k < state.mean.layout.size(); ++k) {
    for (const Index input : state.mean.layout.term(k).factors) {
      if (!left_out.empty() && std::count(left_out.begin(), left_out.end(), input) == 0) continue;
      terms.push_back(k);
      found.push_back(input);
    }
  }
  for (const Index input : left_out) {
    if (std::count(found.begin(), found.end(), input) == 0)
      fail(quoted_name(input_name(state.inputs, input)),
           " is in no factor of the model, so it cannot be left out");
  }
  if (!found.empty()) inputs.view = view_of(inputs.room = matrix_of(inputs.view.dense));
  for (const Index input : found) {
    for (const auto& term : state.mean.layout.terms) {
      for (const auto& margin : term->margins) {
        if (std::count(margin->asked.inputs.begin(), margin->asked.inputs.end(), input) > 0)
          fail(quoted_name(input_name(state.inputs, input)), " cannot be left out, since ",
               term->label, " reads it too");
      }
    }
    std::fill_n(inputs.room.data() + input * inputs.room.rows(), inputs.room.rows(),
                std::numeric_limits<Real>::max());
  }
  return terms;
}

/// The exponentials of each row, over their sum.
template <class Real>
Matrix<Real> normalised(Matrix<Real> logs) {
  for (Index i = 0; i < logs.rows(); ++i) {
    Real top = -infinity<Real>;
    for (Index k = 0; k < logs.cols(); ++k) top = std::max(top, logs(i, k));
    const Real sum =
        sum_over(logs.cols(), [&](Index k) { return logs(i, k) = std::exp(logs(i, k) - top); });
    for (Index k = 0; k < logs.cols(); ++k) logs(i, k) /= sum;
  }
  return logs;
}

enum class TermQuantity { effect, slope, noise_effect };

/// Behind the accessors of `AdditiveModel`.
template <class Scalar>
struct AdditiveOutput {
  using Real = Work<Scalar>;
  using State = AdditiveState<Real>;

  /// With `left_out`, the factors among those inputs have no effect. An empty list is all of them.
  static Prediction<Scalar> predict(const State& state, const InputView<Scalar>& x,
                                    const RowWeights<Real>& given,
                                    const std::vector<Index>* left_out = nullptr);
  static PointPrediction<Scalar> predict_one(const State& state, const View<Scalar>& x,
                                             std::optional<Scalar> precision);
  static Vector<Scalar> means(const State& state, const InputView<Scalar>& x,
                              const RowWeights<Real>& given);
  static Matrix<Scalar> probabilities(const State& state, const InputView<Scalar>& x);
  static Prediction<Scalar> difference(const State& state, const View<Scalar>& a,
                                       const View<Scalar>& b);
  static Vector<Scalar> noise_scales(const State& state, const View<Scalar>& x);
  static Prediction<Scalar> of_term(const State& state, TermQuantity quantity, Index term,
                                    const View<Scalar>& x);
  static std::vector<bool> new_levels(const State& state, const View<Scalar>& x);
  static std::pair<Scalar, Scalar> intercept(const State& state);

 private:
  using Inputs = ModelInputs<Scalar>;

  /// Each new row's exposure, its trials or its noise's squared scale.
  static Vector<Real> row_scales(const State& state, const View<Real>& x, const Vector<Real>& means,
                                 const RowWeights<Real>& given);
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
Vector<Work<Scalar>> AdditiveOutput<Scalar>::row_scales(const State& state, const View<Real>& x,
                                                        const Vector<Real>& means,
                                                        const RowWeights<Real>& given) {
  state.response.require_extras(given.size, given.given());
  if (given.size != RowSize::none) {
    require_size(given.size == RowSize::trials ? "trials" : "the exposure", given.sizes.size(),
                 means.size(), "rows");
    for (Index i = 0; i < means.size() && given.size == RowSize::trials; ++i) {
      if (given.sizes(i) != std::floor(given.sizes(i)))
        fail("trials must be whole numbers, but row ", i, " has ", given.sizes(i));
    }
    return given.sizes;
  }
  if (state.response.predictive) return filled<Real>(means.size(), 1);
  if (given.given()) require_size("precisions", given.values.size(), x.rows, "rows");
  Vector<Real> noise = state.noise.squared_scales(x, means);
  for (Index i = 0; i < x.rows; ++i) {
    if (given(i) == 0) fail("a new row's precision must be positive, but row ", i, " has 0");
    noise(i) /= given.given() ? given(i) : state.noise.precision;
  }
  return noise;
}

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::predict(const State& state, const InputView<Scalar>& x,
                                                   const RowWeights<Real>& given,
                                                   const std::vector<Index>* left_out) {
  const TermModel<Real>& model = state.function();
  Inputs inputs(state, x);
  std::vector<Index> terms;
  if (left_out != nullptr) {
    model.check(inputs.view);
    terms = leave_out_factors(state, *left_out, inputs);
  }
  const RowMoments<Real> moments = model.predict(inputs.view, terms);
  const Vector<Real> noise = row_scales(state, inputs.view.dense, moments.means, given);
  Prediction<Scalar> result = prediction(moments, noise, state.predictive());
  const Doubt<Real>& doubt = state.noise.doubt;
  result.set_freedom(Access{}, doubt.freedom);
  if (!doubt.has_errors()) return result;
  // The errors lack what lies beyond the columns, such as a new level.
  const Vector<Real> errors = model.with_design(inputs.view, [&](const Design<Real>& design) {
    return moments_of(doubt.errors, design).variances;
  });
  result.set_scales(
      Access{},
      tabulate(
          x.rows,
          [&](Index i) { return static_cast<Scalar>(std::max(errors(i), moments.variances(i))); }),
      row_noises<Scalar>(x.rows, doubt.errors.noise_variance, given, state.noise.precision));
  return result;
}

template <class Scalar>
PointPrediction<Scalar> AdditiveOutput<Scalar>::predict_one(const State& state,
                                                            const View<Scalar>& x,
                                                            std::optional<Scalar> precision) {
  require_size("x", x.rows, 1, "rows");
  require_size("x", x.cols, state.function().layout.inputs, "entries");
  require_positive("the precision", precision.value_or(1));
  if (!precision) state.response.require_extras(RowSize::none, false);
  Scratch<Real> room(x.cols);
  x.copy_to(room.data(), 1);
  const View<Real> row{room.data(), 1, x.cols, 1, 1};
  const Moments<Real> f = state.mean.predict_row(row);
  if (!std::isfinite(f.mean) || std::isnan(f.variance)) fail_on_overflow(0);
  const NoiseModel<Real>& noise = state.noise;
  const Real given = precision ? Real{*precision} : noise.precision;
  const Real scale = state.response.predictive ? given : noise.squared_scale(row, f.mean) / given;
  auto result = Access::make<PointPrediction<Scalar>>(
      static_cast<Scalar>(f.mean), static_cast<Scalar>(f.variance), static_cast<Scalar>(scale),
      state.predictive());
  result.set_freedom(Access{}, noise.doubt.freedom);
  if (!noise.doubt.has_errors()) return result;
  Scratch<Real> phi(state.mean.gaussian.size());
  phi.data()[0] = 0;
  state.mean.layout.fill(row, phi.data(), 1);
  const Real error =
      moments_at(noise.doubt.errors, [&](Index j) { return phi.data()[j]; }).variance;
  result.set_scales(Access{}, static_cast<Scalar>(std::max(error, f.variance)),
                    static_cast<Scalar>(noise.doubt.errors.noise_variance / given));
  return result;
}

template <class Scalar>
Vector<Scalar> AdditiveOutput<Scalar>::means(const State& state, const InputView<Scalar>& x,
                                             const RowWeights<Real>& given) {
  const TargetScale<Real>& scale = state.noise.scale;
  if (state.response.predictive || given.size != RowSize::none ||
      scale.transform != Transform::none)
    return predict(state, x, given).mean();
  Vector<Scalar> means = narrowed<Scalar>(state.function().means(Inputs(state, x).view));
  for (Index i = 0; i < means.size(); ++i) {
    if (!std::isfinite(means(i))) fail_on_overflow(i);
    means(i) = static_cast<Scalar>(scale.inverse(means(i)));
  }
  return means;
}

/// Each class's probability against the rest, over their sum.
template <class Scalar>
Matrix<Scalar> AdditiveOutput<Scalar>::probabilities(const State& state,
                                                     const InputView<Scalar>& x) {
  if (state.response.family != Family::binomial && state.classes.empty())
    fail("a ", to_string(state.response.family), " target has no classes: call predict");
  Matrix<Real> logs(x.rows, std::max<Index>(count_of(state.classes), 2));
  for (Index k = 0; k < std::max<Index>(count_of(state.classes), 1); ++k) {
    const State& one = state.classes.empty() ? state : item(state.classes, k);
    const RowMoments<Real> f = one.mean.predict(Inputs(one, x).view);
    for (Index i = 0; i < x.rows; ++i) {
      if (!std::isfinite(f.means(i) + f.variances(i))) fail_on_overflow(i);
      const auto log_of = [&](Real t) {
        return one.response.predictive->log_density({f.means(i), f.variances(i), 1}, t);
      };
      logs(i, k) = log_of(state.classes.empty() ? 0 : 1);
      if (state.classes.empty()) logs(i, 1) = log_of(1);
    }
  }
  return narrowed<Scalar>(normalised(std::move(logs)));
}

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::difference(const State& state, const View<Scalar>& a,
                                                      const View<Scalar>& b) {
  const TermModel<Real>& model = state.function();
  require_size("the second x", b.rows, a.rows, "rows");
  for (const View<Scalar>& x : {a, b}) model.check(Inputs(state, x).view);
  std::vector<Index> terms(model.layout.terms.size());
  std::iota(terms.begin(), terms.end(), Index{0});
  const Matrix<Real> signs =
      tabulate(1, 2, [](Index /*i*/, Index j) -> Real { return j == 0 ? 1 : -1; });
  RowMoments<Real> all{Vector<Real>(a.rows), Vector<Real>(a.rows)};
  for (Index i = 0; i < a.rows; ++i) {
    const Matrix<Real> pair =
        tabulate(2, a.cols, [&](Index k, Index j) -> Real { return (k == 0 ? a : b)(i, j); });
    const RowMoments<Real> one = model.sums_of(terms, view_of(pair), signs);
    const Matrix<Real> beyond = model.covariance_beyond(view_of(pair));
    all.means(i) = one.means(0);
    all.variances(i) =
        one.variances(0) + std::max<Real>(beyond(0, 0) + beyond(1, 1) - 2 * beyond(0, 1), 0);
  }
  return prediction(all, filled<Real>(a.rows, 0),
                    share<StudentPredictive<Real>, Predictive<Real>>(state.residual_freedom()));
}

template <class Scalar>
Vector<Scalar> AdditiveOutput<Scalar>::noise_scales(const State& state, const View<Scalar>& x) {
  if (state.response.family != Family::gaussian)
    fail("a ", to_string(state.response.family),
         " target has no noise of its own: ask a prediction for its stddev");
  const Inputs inputs(state, x);
  return narrowed<Scalar>(
      square_roots(row_scales(state, inputs.view.dense, state.mean.means(inputs.view), {})));
}

template <class Scalar>
Prediction<Scalar> AdditiveOutput<Scalar>::of_term(const State& state, TermQuantity quantity,
                                                   Index term, const View<Scalar>& x) {
  const bool of_noise = quantity == TermQuantity::noise_effect;
  if (of_noise && !state.noise.spread) fail("the model's noise is of one size, so it has no terms");
  const TermModel<Real>& model = of_noise ? *state.noise.spread : state.function();
  const std::vector<Margin>& margins = model.term(term).asked;
  if (quantity == TermQuantity::slope &&
      (margins.size() > 1 || margins[0].kind != TermKind::smooth))
    fail(term_text(margins, state.inputs, false), ": only a plain smooth has a slope to give");
  const Inputs inputs(state, x);
  RowMoments<Real> moments = quantity == TermQuantity::slope
                                 ? model.slope(term, inputs.view.dense)
                                 : model.effect(term, inputs.view.dense);
  for (Index i = 0; i < x.rows && of_noise; ++i) {
    moments.means(i) /= 2;  // from the log variance to the log scale
    moments.variances(i) /= 4;
  }
  return prediction(moments, filled<Real>(x.rows, 0), nullptr);
}

template <class Scalar>
std::vector<bool> AdditiveOutput<Scalar>::new_levels(const State& state, const View<Scalar>& x) {
  std::vector<bool> is_new(static_cast<std::size_t>(x.rows));
  for (Index k = 0; k < std::max<Index>(count_of(state.classes), 1); ++k) {
    const State& one = state.classes.empty() ? state : item(state.classes, k);
    const Inputs inputs(one, x);
    one.mean.check(inputs.view);
    for (const auto& term : one.mean.layout.terms) {
      for (Index i = 0; i < x.rows; ++i) {
        if (term->cell_of(inputs.view.dense, i) < 0) is_new[static_cast<std::size_t>(i)] = true;
      }
    }
  }
  return is_new;
}

template <class Scalar>
std::pair<Scalar, Scalar> AdditiveOutput<Scalar>::intercept(const State& state) {
  const Vector<Real> row = state.function().intercept_row();
  return {static_cast<Scalar>(inner_product(row, state.mean.weights)),
          static_cast<Scalar>(std::sqrt(state.mean.variance_of(row)))};
}

EVIDENCE_ENTRY_POINT(struct AdditiveOutput<double>);

}  // namespace evidence::detail
