#pragma once

#include <evidence/posterior/detail/integral/mixture_rows.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

namespace evidence {

/// A predictive distribution averaged over alpha and beta (PRML 3.74) at many points, an entry for
/// each. It is skewed and heavy-tailed: a variance may be infinite, while intervals are finite.
template <class Scalar>
class MixturePrediction : private Prediction<Scalar> {
  using Real = detail::Work<Scalar>;
  using Moments = Prediction<Scalar>;
  using Quantity = detail::Quantity;

 public:
  using Moments::latent_stddev;
  using Moments::latent_variance;
  using Moments::mean;
  using Moments::size;
  using Moments::stddev;
  using Moments::variance;

  Vector<Scalar> median() const { return interval(1e-300).upper(); }

  /// Holds a new target with probability `level`, and leaves equal shares on both sides.
  Interval<Vector<Scalar>> interval(double level) const { return central(Quantity::target, level); }

  /// The same for the function's value.
  Interval<Vector<Scalar>> latent_interval(double level) const {
    return central(Quantity::latent, level);
  }

  /// The density at t, which has a value for each point.
  template <class Values>
  Vector<Scalar> density(const Values& t) const {
    return evaluate(Quantity::target, Function::density, Argument(t).as_column());
  }
  template <class Values>
  Vector<Scalar> log_density(const Values& t) const {
    return evaluate(Quantity::target, Function::log_density, Argument(t).as_column());
  }

  /// The probability of a target no greater than t.
  template <class Values>
  Vector<Scalar> cdf(const Values& t) const {
    return evaluate(Quantity::target, Function::cdf, Argument(t).as_column());
  }

  /// The same for the function's value.
  template <class Values>
  Vector<Scalar> latent_density(const Values& t) const {
    return evaluate(Quantity::latent, Function::density, Argument(t).as_column());
  }
  template <class Values>
  Vector<Scalar> latent_cdf(const Values& t) const {
    return evaluate(Quantity::latent, Function::cdf, Argument(t).as_column());
  }

 private:
  friend struct detail::Access;
  using Argument = detail::Argument<Scalar>;
  using Rows = detail::MixtureRows<Real>;
  using Row = detail::RowMixture<Real>;
  enum class Function { density, log_density, cdf };

  MixturePrediction(detail::Access /*key*/, std::shared_ptr<const detail::Mixture<Real>> mixture,
                    const detail::Design<Scalar>& design, detail::RowWeights<Real> precisions);

  explicit MixturePrediction(std::shared_ptr<const Rows> rows)
      : Moments(moments_of(*rows)), rows_(std::move(rows)) {}

  /// By the law of total variance.
  static Moments moments_of(const Rows& rows) {
    const Real unit = rows.mixture().unit();
    Vector<Scalar> means(rows.size());
    Vector<Scalar> latent(rows.size());
    rows.visit(Quantity::latent, [&](Index i, const Row& row) {
      means(i) = static_cast<Scalar>(rows.to_caller(i, row.mean()));
      latent(i) = static_cast<Scalar>((rows.mean_latent_variance(i) + row.scatter()) * unit * unit);
      if (!std::isfinite(means(i)) || std::isnan(latent(i))) detail::fail_on_overflow(i);
    });
    return detail::with_noise(std::move(means), std::move(latent),
                              rows.mixture().noise_variance * unit * unit, rows.precisions());
  }

  Interval<Vector<Scalar>> central(Quantity quantity, double level) const;

  Vector<Scalar> evaluate(Quantity quantity, Function function,
                          const detail::View<Scalar>& t) const;

  std::shared_ptr<const Rows> rows_;
};

namespace detail {

/// The predictions of a posterior over alpha and beta that is given as a rule.
template <class Scalar>
class MixturePredictor {
  using Real = Work<Scalar>;

 public:
  /// For each row of `phi`.
  template <class Phi>
  MixturePrediction<Scalar> predict(const Phi& phi) const {
    return Access::make<MixturePrediction<Scalar>>(
        mixture_, Design<Scalar>("phi", InputArgument<Scalar>(phi).view()), RowWeights<Real>());
  }

  /// For new rows whose noise variance is 1 / (beta * precision).
  template <class Phi, class Weight>
  MixturePrediction<Scalar> predict(const Phi& phi, const Precisions<Weight>& precisions) const {
    return Access::make<MixturePrediction<Scalar>>(
        mixture_, Design<Scalar>("phi", InputArgument<Scalar>(phi).view()),
        RowWeights<Real>(precisions));
  }

 protected:
  MixturePredictor(const SpectrumState<Real>& spectrum, const Rule<Real>& rule)
      : mixture_(std::make_shared<const Mixture<Real>>(spectrum, rule)) {}

  const std::shared_ptr<const Mixture<Real>>& state() const { return mixture_; }

 private:
  std::shared_ptr<const Mixture<Real>> mixture_;
};

}  // namespace detail

template <class Scalar>
MixturePrediction<Scalar>::MixturePrediction(detail::Access /*key*/,
                                             std::shared_ptr<const detail::Mixture<Real>> mixture,
                                             const detail::Design<Scalar>& design,
                                             detail::RowWeights<Real> precisions)
    : MixturePrediction(
          std::make_shared<const Rows>(std::move(mixture), design, std::move(precisions))) {}

template <class Scalar>
Interval<Vector<Scalar>> MixturePrediction<Scalar>::central(Quantity quantity, double level) const {
  detail::check_level(level);
  const Real mass = (1 - Real{level}) / 2;
  const Real z = rows_->mixture().student.upper_quantile(mass);
  Vector<Scalar> lower(size());
  Vector<Scalar> upper(size());
  rows_->visit(quantity, [&](Index i, const Row& row) {
    lower(i) = static_cast<Scalar>(rows_->to_caller(i, row.quantile(-1, mass, z)));
    upper(i) = static_cast<Scalar>(rows_->to_caller(i, row.quantile(1, mass, z)));
  });
  return {std::move(lower), std::move(upper)};
}

template <class Scalar>
Vector<Scalar> MixturePrediction<Scalar>::evaluate(Quantity quantity, Function function,
                                                   const detail::View<Scalar>& t) const {
  detail::require_targets(t, size());
  const Real log_unit = std::log(rows_->mixture().unit());
  Vector<Scalar> values(size());
  rows_->visit(quantity, [&](Index i, const Row& row) {
    const Real x = rows_->to_internal(i, t(i, 0));
    const Real value = function == Function::cdf ? std::min<Real>(row.tail(-1, -x).mass, 1)
                                                 : row.log_density(x) - log_unit;
    values(i) = static_cast<Scalar>(function == Function::density ? std::exp(value) : value);
  });
  return values;
}

EVIDENCE_ENTRY_POINT(MixturePrediction<double>::MixturePrediction(
    detail::Access, std::shared_ptr<const detail::Mixture<double>>, const detail::Design<double>&,
    detail::RowWeights<double>));
EVIDENCE_ENTRY_POINT(Interval<Vector<double>> MixturePrediction<double>::central(detail::Quantity,
                                                                                 double) const);
EVIDENCE_ENTRY_POINT(Vector<double> MixturePrediction<double>::evaluate(detail::Quantity, Function,
                                                                        const detail::View<double>&)
                         const);

}  // namespace evidence
