#pragma once

// A posterior that takes a row at a time, without allocating.

#include <evidence/detail/view.hpp>
#include <evidence/posterior/detail/online_state.hpp>
#include <evidence/posterior/detail/predict.hpp>
#include <evidence/posterior/prediction.hpp>
#include <evidence/search/maximizer.hpp>
#include <evidence/statistics/spectrum.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

namespace evidence {

/// A posterior that follows a stream, for control loops and bandits. `update`, `predict_one` and
/// `draw` take O(M^2) and allocate nothing, given vectors that are stored rather than expressions.
/// (Past 255 columns, a thread that did not construct it allocates one buffer at its first call.)
/// Alpha and beta change only in `retune`. A call that throws changes nothing.
template <class Scalar>
class OnlinePosterior {
  using Real = detail::Work<Scalar>;

 public:
  /// Starts from the prior, with no rows. Both precisions must be finite.
  OnlinePosterior(Index columns, const Hyperparameters<Scalar>& precisions,
                  Intercept intercept = Intercept::flat)
      : OnlinePosterior(SufficientStatistics<Scalar>(columns), precisions, intercept) {}

  /// Goes on from earlier rows.
  OnlinePosterior(const SufficientStatistics<Scalar>& statistics,
                  const Hyperparameters<Scalar>& precisions, Intercept intercept = Intercept::flat)
      : OnlinePosterior(statistics, precisions, intercept,
                        PriorMean<Scalar>(Vector<Scalar>::Zero(statistics.columns()))) {}

  template <class Other>
  OnlinePosterior(const SufficientStatistics<Scalar>& statistics,
                  const Hyperparameters<Scalar>& precisions, Intercept intercept,
                  const PriorMean<Other>& prior_mean)
      : OnlinePosterior(detail::Access{}, statistics, precisions, intercept,
                        prior_mean.values().template cast<Real>()) {}

  /// Adds one row, whose noise variance is 1 / (beta * row_precision). A precision of 0 drops it.
  template <class Phi>
  void update(const Phi& phi, Scalar t, Scalar row_precision = 1) {
    update_row(Argument(phi).as_row(), t, row_precision);
  }

  /// PRML 3.75. Under `Intercept::flat` the variance is infinite until there is a row.
  template <class Phi>
  detail::IfData<Phi, PointPrediction<Scalar>> predict_one(const Phi& phi,
                                                           Scalar row_precision = 1) const {
    return detail::predict_point(state(), "phi", Argument(phi).as_row(), row_precision);
  }

  /// Draws a function from the posterior: fills `weights`, and returns the intercept that goes with
  /// them. Under `Intercept::flat` that is plus or minus infinity until there is a row.
  template <class Engine>
  Scalar draw(Engine& engine, Eigen::Ref<Vector<Scalar>> weights) const {
    detail::require_size("weights", weights.size(), columns(), "entries");
    std::normal_distribution<Real> normal;
    detail::Scratch<Real> normals(columns() + 1);
    for (Real& value : normals.map()) value = normal(engine);
    return draw_from(normals.data(), weights.data());
  }

  /// Forgets: every row so far now counts `factor` times as much, for 0 < factor <= 1. The prior
  /// keeps its strength, so no weight's variance passes 1 / alpha. O(M^3), with no allocation.
  void discount(Scalar factor);

  /// Moves alpha and beta to the evidence's maximum on the rows so far, in O(M^3). Keeps both, and
  /// returns false, if that is a boundary or the rows are too few.
  bool retune(const EvidenceOptions& options = {});

  /// m_N
  const Vector<Scalar>& mean() const& { return mean_; }
  Vector<Scalar> mean() const&& { return mean_; }

  /// The mean at phi = 0. It is 0 under `Intercept::none`, and until there is a row.
  Scalar intercept() const { return static_cast<Scalar>(detail::intercept_of(state())); }

  Hyperparameters<Scalar> hyperparameters() const {
    return {Alpha{kept().alpha()}, Beta{kept().beta()}};
  }
  Index columns() const { return kept().size(); }
  std::int64_t rows() const { return kept().data().rows; }

  /// The rows so far: to save, to merge, or to make a `Model` of.
  SufficientStatistics<Scalar> statistics() const {
    if (rows() == 0) return SufficientStatistics<Scalar>(columns(), kept().data().options);
    return detail::Access::make<SufficientStatistics<Scalar>>(kept().data());
  }

 private:
  friend struct detail::Access;
  using Argument = detail::Argument<Scalar>;
  using State = detail::OnlineState<Real>;

  const State& kept() const { return states_[kept_]; }
  const detail::Gaussian<Real>& state() const { return kept().gaussian(); }

  OnlinePosterior(detail::Access /*key*/, const SufficientStatistics<Scalar>& statistics,
                  const Hyperparameters<Scalar>& precisions, Intercept intercept,
                  Vector<Real> prior_mean);

  static State start(const SufficientStatistics<Scalar>& statistics, Intercept intercept,
                     Vector<Real> prior_mean) {
    const detail::Summary<Real>& summary = detail::Access::state(statistics);
    detail::require_size("the statistics", statistics.targets(), 1, "targets");
    detail::require_size("the prior mean", prior_mean.size(), summary.features, "entries");
    if (summary.scatter.form == detail::Form::gram) {
      detail::fail("OnlinePosterior needs statistics that were not made with Solver::fast");
    }
    summary.require_room(summary.cols());
    return {summary, intercept, std::move(prior_mean)};
  }

  /// Works on a copy, and keeps it only if its weights are finite.
  template <class Change>
  void change(const Change& apply) {
    State& next = states_[1 - kept_];
    next = kept();
    apply(next);
    for (const Real weight : next.gaussian().mean) {
      if (std::abs(weight) <= std::numeric_limits<Scalar>::max()) continue;
      detail::fail("the weights would be beyond the range of the scalar type");
    }
    kept_ = 1 - kept_;
    for (Index j = 0; j < columns(); ++j) mean_(j) = static_cast<Scalar>(state().mean(j));
  }

  /// From a standard normal for each weight, and a last one for the function's value at the centre,
  /// which is independent of the weights. Uses them up.
  Scalar draw_from(Real* normals, Scalar* weights) const;

  void update_row(const detail::View<Scalar>& phi, Scalar t, Real precision);

  std::vector<State> states_;  ///< the current one, and room for the next
  std::size_t kept_ = 0;
  Vector<Scalar> mean_;
};

template <class Scalar>
OnlinePosterior<Scalar>::OnlinePosterior(detail::Access /*key*/,
                                         const SufficientStatistics<Scalar>& statistics,
                                         const Hyperparameters<Scalar>& precisions,
                                         Intercept intercept, Vector<Real> prior_mean)
    : states_(2, start(statistics, intercept, std::move(prior_mean))), mean_(statistics.columns()) {
  detail::require_positive("alpha", precisions.alpha());
  detail::require_positive("beta", precisions.beta());
  const detail::Scratch<Real> reserved(columns() + 1);  // So that no later call allocates it.
  change([&](State& next) { next.set_precisions(precisions.alpha(), precisions.beta()); });
}

EVIDENCE_ENTRY_POINT(OnlinePosterior<double>::OnlinePosterior(detail::Access,
                                                              const SufficientStatistics<double>&,
                                                              const Hyperparameters<double>&,
                                                              Intercept, Vector<double>));

template <class Scalar>
void OnlinePosterior<Scalar>::update_row(const detail::View<Scalar>& phi, Scalar t,
                                         Real precision) {
  constexpr Real largest = detail::largest_value<Real>;
  if (!std::isfinite(t)) detail::fail("t must be finite, but is ", t);
  if (!(precision >= 0 && precision < largest)) {
    detail::fail("the precision must be at least 0 and below ", largest, ", but is ", precision);
  }
  detail::require_size("phi", phi.rows, 1, "rows");
  detail::require_size("phi", phi.cols, columns(), "entries");
  detail::Scratch<Real> room(columns() + 1);
  Real* row = room.data();
  const Real bound = precision > 1 ? largest / std::sqrt(precision) : largest;
  for (Index j = 0; j <= columns(); ++j) {
    row[j] = j < columns() ? phi(0, j) : t;
    if (std::abs(row[j]) < bound) continue;
    detail::require_finite("phi", phi);
    detail::fail("the row holds ", row[j], ", but must stay below ", bound);
  }
  if (precision > 0) change([&](State& next) { next.add(row, precision); });
}

EVIDENCE_ENTRY_POINT(void OnlinePosterior<double>::update_row(const detail::View<double>&, double,
                                                              double));

template <class Scalar>
Scalar OnlinePosterior<Scalar>::draw_from(Real* normals, Scalar* weights) const {
  const detail::Gaussian<Real>& gaussian = state();
  for (Index j = 0; j < columns(); ++j) normals[j] *= gaussian.unit;
  gaussian.back_substitute(normals);
  Real product = 0;
  for (Index j = 0; j < columns(); ++j) {
    const Real weight = gaussian.mean(j) + normals[j];
    weights[j] = static_cast<Scalar>(weight);
    product += weight * gaussian.centred(j, 0);
  }
  const Real spread = std::sqrt(gaussian.centre_variance);
  const Real z = normals[columns()];
  const Real at_centre = std::isinf(spread) ? std::copysign(spread, z) : spread * z;
  return static_cast<Scalar>(gaussian.mean_from(product) + at_centre);
}

EVIDENCE_ENTRY_POINT(double OnlinePosterior<double>::draw_from(double*, double*) const);

template <class Scalar>
void OnlinePosterior<Scalar>::discount(Scalar factor) {
  if (!(factor > 0 && factor <= 1)) {
    detail::fail("the discount factor must be above 0 and at most 1, but is ", factor);
  }
  change([&](State& next) { next.discount(factor); });
}

EVIDENCE_ENTRY_POINT(void OnlinePosterior<double>::discount(double));

template <class Scalar>
bool OnlinePosterior<Scalar>::retune(const EvidenceOptions& options) {
  detail::check(options);
  const detail::Summary<Real>& data = kept().data();
  const Intercept mode = kept().intercept();
  if (data.rows < (mode == Intercept::none ? 1 : 2) || !(data.weight > 0) ||
      !(data.count > (mode == Intercept::flat ? 1 : 0))) {
    return false;
  }
  Spectrum<Scalar> spectrum(statistics(), mode);
  if (!kept().prior_mean().isZero(0)) {
    spectrum = spectrum.with_prior_mean(PriorMean<Real>(kept().prior_mean()));
  }
  const auto best = EvidenceMaximizer<Scalar>(spectrum).maximize(options);
  if (std::isinf(best.alpha()) || std::isinf(best.beta())) return false;
  change([&](State& next) { next.set_precisions(best.alpha(), best.beta()); });
  return true;
}

EVIDENCE_ENTRY_POINT(bool OnlinePosterior<double>::retune(const EvidenceOptions&));

namespace detail {

template <class Scalar>
GaussianFunction<Scalar> function_of(Access /*key*/, const OnlinePosterior<Scalar>& posterior) {
  return {&Access::state(posterior), nullptr};
}

}  // namespace detail
}  // namespace evidence
