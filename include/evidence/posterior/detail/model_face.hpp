#pragma once

// What `Model`, `RelevanceModel` and `AdditiveModel` have in common, so that one tool takes them
// all.

#include <evidence/posterior/detail/covariance.hpp>
#include <evidence/posterior/detail/predict.hpp>
#include <evidence/search/result.hpp>

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>

namespace evidence::detail {

template <class Real>
struct ModelFigures {
  Real beta, typical_precision, gamma, log_evidence, estimated_error;
  Termination termination;
  int iterations;
  std::int64_t rows;
  Index input_size;
  Intercept intercept;
};

/// The base of `Fitted`, which supplies `figures()`. The protected members serve a model that is
/// one Gaussian over a basis, through `function_of` and its `doubt()`. Any other model hides them
/// with its own.
template <class Fitted, class Scalar>
class ModelFace {
 public:
  /// The noise's precision. For learnt noise, one over the squared scale of a typical row's.
  Scalar beta() const { return static_cast<Scalar>(self().figures().beta); }
  /// The geometric mean of the fitted rows' `Precisions`, which a new row has unless it is given
  /// one.
  Scalar typical_precision() const {
    return static_cast<Scalar>(self().figures().typical_precision);
  }
  /// How many weights the data determine, without the intercept (PRML 3.91).
  Scalar gamma() const { return static_cast<Scalar>(self().figures().gamma); }
  /// With every constant (PRML 3.86).
  Scalar log_evidence() const { return static_cast<Scalar>(self().figures().log_evidence); }
  Termination termination() const { return self().figures().termination; }
  int iterations() const { return self().figures().iterations; }

  /// How many rows were fitted, and how many columns an `x` has.
  std::int64_t rows() const { return self().figures().rows; }
  Index input_size() const { return self().figures().input_size; }

  /// The relative error to expect in the precisions and the weights, from rounding.
  Scalar estimated_error() const { return static_cast<Scalar>(self().figures().estimated_error); }
  /// False if fewer than three digits can be trusted.
  bool is_accurate() const { return is_tolerable(estimated_error()); }

  /// The function's value at phi = 0. In an additive model, that is where all that has a reported
  /// weight is 0, and the other effects are at their averages.
  Scalar intercept() const { return self().intercept_and_stddev().first; }
  Scalar intercept_stddev() const { return self().intercept_and_stddev().second; }
  Intercept intercept_mode() const { return self().figures().intercept; }

  /// PRML 3.75, but that intervals and densities allow for alpha and beta being estimates. A row of
  /// `x` is a sample, so a vector is N scalar inputs. Its precision is a typical fitted row's.
  template <class Inputs>
  Prediction<Scalar> predict(const Inputs& x) const {
    return self().predict_rows(rows_of(x).view(), {});
  }

  /// For new rows whose noise variance is divided by these precisions.
  template <class Inputs, class Weight>
  Prediction<Scalar> predict(const Inputs& x, const Precisions<Weight>& precisions) const {
    return self().predict_rows(rows_of(x).view(), RowWeights<Work<Scalar>>(precisions));
  }

  /// The means alone, which skips the O(M^2) variance.
  template <class Inputs>
  Vector<Scalar> predict_mean(const Inputs& x) const {
    return self().predict_means(rows_of(x).view());
  }

  /// For one point: a row, a column, a `std::vector` or a `std::array`.
  template <class Point>
  IfData<Point, PointPrediction<Scalar>> predict_one(
      const Point& x, std::optional<Scalar> row_precision = {}) const {
    return self().predict_row(Argument<Scalar>(x).as_row(), row_precision);
  }

  /// For example `predict_one({0.5, 20})`.
  PointPrediction<Scalar> predict_one(std::initializer_list<Scalar> x,
                                      std::optional<Scalar> row_precision = {}) const {
    return self().predict_row({x.begin(), 1, static_cast<Index>(x.size()), 1, 1}, row_precision);
  }

  /// For a model with one input.
  PointPrediction<Scalar> predict_one(Scalar x, std::optional<Scalar> row_precision = {}) const {
    return predict_one({x}, row_precision);
  }

 protected:
  using Rows = InputArgument<Scalar>;

  std::pair<Scalar, Scalar> intercept_and_stddev() const {
    return {static_cast<Scalar>(intercept_of(*function().gaussian)),
            static_cast<Scalar>(std::sqrt(intercept_variance_of(*function().gaussian)))};
  }
  Prediction<Scalar> predict_rows(const InputView<Scalar>& x,
                                  const RowWeights<Work<Scalar>>& precisions) const {
    return detail::predict<Scalar>(*function().gaussian, function().design(x), precisions,
                                   &self().doubt(), function().precision);
  }
  Vector<Scalar> predict_means(const InputView<Scalar>& x) const {
    return detail::predict_mean<Scalar>(*function().gaussian, function().design(x));
  }
  PointPrediction<Scalar> predict_row(const View<Scalar>& x,
                                      std::optional<Scalar> precision) const {
    return predict_point(*function().gaussian, *function().basis, x,
                         precision.value_or(static_cast<Scalar>(function().precision)),
                         &self().doubt());
  }

  template <class Inputs>
  static auto rows_of(const Inputs& x) {
    if constexpr (std::is_arithmetic_v<Inputs>) {
      static_assert(sizeof(Inputs) == 0, "predict takes rows: for one point, write predict_one(x)");
      return typename Fitted::Rows(Matrix<Scalar>());
    } else {
      return typename Fitted::Rows(x);
    }
  }

 private:
  const Fitted& self() const { return static_cast<const Fitted&>(*this); }
  GaussianFunction<Scalar> function() const { return function_of(Access{}, self()); }
};

}  // namespace evidence::detail
