#pragma once

// The steps of an additive fit, in order: choose the terms, fit them, learn the noise.

#include <evidence/additive/detail/choose/choose_terms.hpp>
#include <evidence/additive/detail/choose/counts.hpp>
#include <evidence/additive/detail/choose/sizes.hpp>
#include <evidence/additive/detail/fit/fit_response.hpp>
#include <evidence/additive/detail/noise/amount_plan.hpp>
#include <evidence/additive/detail/noise/few_rows.hpp>
#include <evidence/additive/detail/noise/noisy_state.hpp>
#include <evidence/additive/formula.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
TermFit<Real> fit_even(const Table<Real>& table, const std::vector<Term>& terms,
                       const Survey<Real>& survey, TermFitter<Real>& fitter, Effort effort) {
  if (!has_copies(survey.sample))
    return SizeSearch<Real>(fitter, survey, table, terms, effort).run();
  const Sample<Real> distinct = without_copies(survey.sample);
  const Layout<Real> layout =
      SizeSearch<Real>(fitter, survey, distinct.table(), terms, Effort::rough).run().layout;
  return fitter.fit(layout, table, effort);
}

/// Whether copies have led a fit to spend over half of the distinct rows' degrees of freedom.
template <class Real>
bool is_led_by_copies(const TermFit<Real>& fit, const Sample<Real>& sample) {
  return sample.is_whole && has_copies(sample) &&
         2 * fit.gamma() > static_cast<Real>(sample.rows());
}

/// The targets are on `scale`. Where the terms were chosen or the noise is learnt,
/// copies that mislead the fit count once.
template <class Real>
AdditiveState<Real> fit_terms(const Table<Real>& table, const std::vector<Term>& terms,
                              TermFitter<Real>& fitter, const TargetScale<Real>& scale,
                              bool were_chosen, std::vector<std::string>& notes) {
  const AdditiveOptions& options = fitter.options;
  const bool is_gaussian = fitter.family == Family::gaussian;
  const bool learns_noise = is_gaussian && options.noise != Noise::even;
  const Survey<Real> survey(
      table, plan_for<Real>(terms, options, rows_to_sample<Real>(options, learns_noise)),
      fitter.settings.data_epsilon);
  fitter.pilot =
      survey.rows > 4 * survey.sample.rows() && !survey.sample.is_whole ? &survey.sample : nullptr;
  // Under learnt noise the even fit is only a start, unless the noise proves even.
  TermFit<Real> fit =
      fit_even(table, terms, survey, fitter, learns_noise ? Effort::rough : Effort::full);
  fitter.pilot = nullptr;
  if ((were_chosen || learns_noise) && is_gaussian && is_led_by_copies(fit, survey.sample)) {
    notes.push_back(copies_note(survey.sample.rows()));
    return fit_terms(without_copies(survey.sample).table(), terms, fitter, scale, were_chosen,
                     notes);
  }
  std::optional<AdditiveState<Real>> learnt;
  if (learns_noise && !fitter.progress.is_stopped()) {
    learnt = learn_noise(fit, survey, table, fitter, scale, notes);
  }
  if (learns_noise && !learnt) fit = fitter.fit(fit.layout, table, Effort::full, &fit);
  AdditiveState<Real> state = learnt        ? std::move(*learnt)
                              : is_gaussian ? state_of(fit, options)
                                            : family_state(fit, table, fitter, notes);
  if (!learnt && is_gaussian)
    state.estimated_error =
        std::max(state.estimated_error, hidden_noise(fit, survey.sample, state));
  note_gaps(survey, options.inputs, notes);
  state.shares = shares_of(survey);
  state.rows = survey.rows;
  state.observations = {Intercept::flat, static_cast<double>(survey.count),
                        static_cast<double>(survey.fingerprint)};
  if (!is_gaussian) return state;
  allow_for_precisions(state, fit, &survey.sample, were_chosen ? survey.inputs() : 0);
  state.noise.scale = scale;
  if (options.noise == Noise::automatic && stops_at_zero(survey))
    state.noise.scale.is_bounded = true;
  return state;
}

/// The rows are coded as `fit_response` codes them. Without `given` terms they are chosen.
template <class Real>
AdditiveState<Real> fit_coded(const Table<Real>& table,
                              const std::optional<std::vector<Term>>& given,
                              const AdditiveOptions& options, Real data_epsilon) {
  TermFitter<Real> fitter(options, data_epsilon);
  fitter.family = options.family == Family::automatic ? Family::gaussian : options.family;
  std::vector<std::string> notes;
  AmountPlan<Real> plan(table, given, fitter, notes);
  if (are_better_as_counts(plan, fitter)) {
    AdditiveOptions as_counts = options;
    as_counts.family = Family::negative_binomial;
    return fit_coded(table, given, as_counts, data_epsilon);
  }
  // Chosen terms are fitted as given ones are, so that their formula gives the same model.
  const std::vector<Term> terms =
      given ? *given : choose_terms(plan.table(), fitter, data_epsilon, notes);
  const auto fit = [&, earlier = notes] {
    notes = earlier;
    AdditiveState<Real> state = fit_terms(plan.table(), terms, fitter, plan.scale, !given, notes);
    plan.finish(state, notes);
    return state;
  };
  AdditiveState<Real> state = fit();
  if (plan.gives_up_scale(state)) state = fit();
  if (!given && terms.empty() && state.termination == Termination::converged)
    state.termination = Termination::no_signal;
  name_wild_rows(state, table, options.noise == Noise::automatic);
  if (fitter.progress.is_stopped()) state.termination = Termination::stopped;
  state.notes = std::move(notes);
  state.formula = formula_of(terms, options.inputs);
  state.iterations = fitter.progress.steps();
  return state;
}

/// `options` is complete.
template <class Real>
AdditiveState<Real> fit_table(const Table<Real>& table,
                              const std::optional<std::vector<Term>>& given,
                              const AdditiveOptions& options, Real data_epsilon) {
  std::optional<double> checksum;
  const Table<Real> watched = [&](const VisitBatch<Real>& visit) {
    double sum = 0;
    table([&](const Batch<Real>& rows) {
      visit(rows);
      if (!checksum) sum += checksum_of(rows, options.threads);
    });
    if (!checksum) checksum = sum;
  };
  AdditiveState<Real> state = fit_response<Real>(
      watched, options, [&](const Table<Real>& coded, const AdditiveOptions& own) {
        return fit_coded(coded, given, own, data_epsilon);
      });
  // The first pass over shards shows no inputs.
  state.checksum = options.shards == nullptr ? checksum.value_or(0) : 0;
  return state;
}

/// For the summary of a layout's columns, as gathered from a stream or from shards.
template <class Real>
AdditiveState<Real> fit_summary(const Layout<Real>& layout, const Summary<Real>& summary,
                                const AdditiveOptions& options, Real data_epsilon) {
  if (options.noise != Noise::even)
    fail("learning the noise needs the rows themselves, not their statistics");
  if (options.family != Family::gaussian || options.transform != Transform::none)
    fail(
        "a family or a transform needs the rows themselves, not their statistics: give a "
        "RowSource");
  require_size("the statistics object", summary.features, std::max<Index>(layout.columns(), 1),
               "columns");
  require_size("the statistics object", summary.options.targets, 1, "targets");
  if (summary.rows == 0) fail("there are no rows of positive weight");
  TermFitter<Real> fitter(options, data_epsilon);
  fitter.progress.begin("fitting");
  const auto sum = [&](Form form) {
    TermSums<Real> sums(summary, layout.columns(),
                        summary.scatter.has_factor() ? form : Form::gram);
    sums.split = std::make_shared<const Split<Real>>(layout, std::vector<bool>());
    return sums;
  };
  const TermFit<Real> fit =
      fitter.fit_sums(layout, sum, Effort::full, nullptr, fitter.known_variance());
  AdditiveState<Real> state = state_of(fit, options);
  if (fitter.progress.is_stopped()) state.termination = Termination::stopped;
  if (state.termination == Termination::no_noise && summary.may_hide_noise(data_epsilon))
    state.estimated_error = 1;
  std::vector<Term> terms;
  for (const auto& term : layout.terms) terms.emplace_back(Access{}, term->asked);
  state.formula = formula_of(terms, options.inputs);
  state.iterations = fitter.progress.steps();
  state.rows = summary.rows;
  state.observations = {Intercept::flat, static_cast<double>(summary.count),
                        static_cast<double>(summary.fingerprints(0))};
  allow_for_precisions<Real>(state, fit, nullptr, 0);
  return state;
}

}  // namespace evidence::detail
