#pragma once

// A real-valued target on its way to the fit of its terms, and back to its own units.

#include <evidence/additive/detail/choose/roles.hpp>
#include <evidence/additive/detail/model/even_state.hpp>
#include <evidence/additive/detail/noise/reweighted.hpp>
#include <evidence/additive/detail/noise/scale_trial.hpp>
#include <evidence/statistics/detail/copies.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace evidence::detail {

inline std::string copies_note(Index rows) {
  return text_of(
      "Copies of a row count once, since the terms would take their agreement for a lack "
      "of noise. That leaves ",
      rows, " rows.");
}

template <class Real>
class AmountPlan {
 public:
  TargetScale<Real> scale;
  /// The plain terms, the rows that they were tried on, and how the best scale did if one was
  /// sought.
  Layout<Real> layout;
  Sample<Real> sample;
  std::optional<ScaleTrial<Real>> trial;

  /// The table and the fitter must outlive it.
  AmountPlan(const Table<Real>& table, const std::optional<std::vector<Term>>& given,
             TermFitter<Real>& fitter, std::vector<std::string>& notes)
      : table_(table), fitter_(fitter) {
    const AdditiveOptions& options = fitter.options;
    const bool may_count = options.family == Family::automatic;
    if (fitter.family != Family::gaussian ||
        (given && options.transform == Transform::none && !may_count))
      return;
    const Survey<Real> survey(table,
                              given ? plan_for_terms(*given) : plan_for_choice<Real>(options),
                              fitter.settings.data_epsilon);
    const bool is_open = options.transform == Transform::automatic;
    if (!is_open) scale = scale_for(options.transform, survey);
    // The fit itself refuses a negative target, and names its row.
    if ((given && !is_open && !may_count) || (scale.is_bounded && survey.target().lowest < 0) ||
        survey.sample.rows() < noise_rules::fewest_rows)
      return;
    const bool may_choose =
        is_open && survey.target().lowest >= 0 && !has_spike_at_zero(survey.sample);
    if (given && !may_choose && !may_count) return;
    fitter.progress.begin("trying the target's scale");
    layout = TermLayer<Real>(survey, options).lay(given ? *given : main_terms(survey, options));
    const auto try_on = [&](const Sample<Real>& rows) {
      // A fixed input might be constant in fewer rows.
      sample = without_copies(given ? rows : rows.head(rows_to_try(layout)));
      if (may_choose) trial = best_scale(survey, layout, sample, fitter);
      if (!may_choose && may_count) trial.emplace(scale, layout, sample, fitter);
    };
    if (!given && try_without_near_copies(survey.sample, try_on)) {
      notes.push_back(copies_note(distinct_.rows()));
      table_ = distinct_.table();
    } else {
      try_on(survey.sample);
    }
    if (may_choose) scale = trial->scale;
  }
  AmountPlan(const AmountPlan&) = delete;
  AmountPlan& operator=(const AmountPlan&) = delete;
  ~AmountPlan() = default;

  /// The rows to fit.
  Table<Real> table() const { return on_scale(table_, scale); }

  /// With all its terms and its noise, a model on a chosen scale may prove to have the worse mean.
  /// If so this goes back to the target's own scale, and returns true.
  bool gives_up_scale(const AdditiveState<Real>& state) {
    if (!is_chosen() || state.noise.variance == 0 || fitter_.progress.is_stopped() ||
        state.mean.layout.columns() > noise_rules::most_retried_columns)
      return false;
    const ScaleTrial<Real> own({}, state.mean.layout, sample, fitter_);
    Vector<Real> errors =
        hold_out_amounts(state, view_of(sample.x), sample.t, weights_of(sample)).residuals;
    for (Index i = 0; i < sample.rows(); ++i) errors(i) *= std::sqrt(sample.precisions(i));
    if (own.is_saturated || !is_vetoed(errors, own.errors, own.copies)) return false;
    scale = {};
    return true;
  }

  /// Takes a model of `table()` to the target's units.
  void finish(AdditiveState<Real>& state, std::vector<std::string>& notes) const {
    if (is_chosen())
      notes.push_back(text_of("The target is fitted on the scale of its ",
                              scale.transform == Transform::log ? "logarithm" : "square root",
                              ", which predicts left-out rows better than its own."));
    NoiseModel<Real>& noise = state.noise;
    if (scale.transform != Transform::none) {
      add_jacobian(state);
      // Far from the data, the function's own doubt could otherwise rule the mean.
      if (fitter_.options.transform == Transform::automatic && scale.transform == Transform::log)
        noise.reach =
            std::min(noise.reach,
                     1 + 5 * std::sqrt(noise.variance * std::exp(noise.highest) / noise.precision));
    }
    noise.complete();
  }

 private:
  bool is_chosen() const {
    return fitter_.options.transform == Transform::automatic && scale.transform != Transform::none;
  }

  static bool has_spike_at_zero(const Sample<Real>& rows) {
    return sum_over(rows.rows(), [&](Index i) {
             return rows.counts(i) * ((rows.t(i) == 0 ? 1 : 0) - Real{noise_rules::most_zeros});
           }) > 0;
  }

  SurveyPlan plan_for_terms(const std::vector<Term>& terms) const {
    return plan_for<Real>(terms, fitter_.options, rows_to_sample<Real>(fitter_.options, false));
  }

  static Index rows_to_try(const Layout<Real>& terms) {
    const double by_work =
        noise_rules::trial_work / squared(static_cast<double>(terms.columns() + 1));
    return std::clamp(static_cast<Index>(by_work), noise_rules::trial_rows / 3,
                      noise_rules::trial_rows);
  }

  /// Returns whether many rows all but repeat others, and agree far better than the noise allows.
  bool try_without_near_copies(const Sample<Real>& rows,
                               Callback<void(const Sample<Real>&)> try_on) {
    if (!rows.is_whole) return false;
    const Copies<Real> copies(view_of(rows.x), view_of(rows.t), filled<Real>(rows.rows(), 1));
    if (!copies.are_many() || Ties<Real>(rows.t).is_discrete) return false;
    std::vector<Index> kept;
    for (Index i = 0; i < rows.rows(); ++i) {
      if (copies.counts(i) > 0) kept.push_back(i);
    }
    const auto pick = [&](const Vector<Real>& values) {
      return tabulate(count_of(kept), [&](Index i) { return values(item(kept, i)); });
    };
    distinct_ = {tabulate(count_of(kept), rows.x.cols(),
                          [&](Index i, Index j) { return rows.x(item(kept, i), j); }),
                 pick(rows.t), filled<Real>(count_of(kept), 1), pick(rows.precisions)};
    try_on(distinct_);
    const ScaleTrial<Real> once = trial ? *trial : ScaleTrial<Real>(scale, layout, sample, fitter_);
    const Real middle = distinct_.t.sum() / static_cast<Real>(distinct_.rows());
    return copies.mislead(0, once.noise_variance * std::exp(-2 * once.scale.log_slope(middle)));
  }

  /// The evidence becomes a density of the targets themselves, and is marked as theirs.
  void add_jacobian(AdditiveState<Real>& state) const {
    Real sum = 0;
    Real count = 0;
    Real fingerprint = 0;
    table_([&](const Batch<Real>& rows) {
      for (Index i = 0; i < rows.rows(); ++i) {
        if (rows.count(i) == 0) continue;
        count += rows.count(i);
        sum += rows.count(i) * scale.log_slope(rows.t(i, 0));
        fingerprint += rows.count(i) * fingerprint_of(static_cast<double>(rows.t(i, 0)));
      }
    });
    // The fit may have merged copies, and so have fewer rows.
    state.noise.log_slope = sum / count;
    state.log_evidence += state.noise.log_slope * static_cast<Real>(state.observations.count);
    state.observations.fingerprint = static_cast<double>(fingerprint);
    if (state.fixed_columns.empty()) return;
    Layout<Real> fixed{state.mean.layout.inputs};
    for (const auto& term : state.mean.layout.terms) {
      if (term->is_fixed()) fixed.terms.push_back(term);
    }
    state.fixed_columns =
        fixed_signatures(fitter_.fit_gaussian(fixed, table_, Effort::step, nullptr));
  }

  Table<Real> table_;
  TermFitter<Real>& fitter_;
  Sample<Real> distinct_;
};

}  // namespace evidence::detail
