#pragma once

// The steps of an additive fit, in order: choose the terms, fit them, learn the noise.

#include <evidence/additive/detail/choose_terms.hpp>
#include <evidence/additive/detail/learn_noise.hpp>
#include <evidence/additive/detail/sizes.hpp>
#include <evidence/additive/detail/state.hpp>
#include <evidence/additive/formula.hpp>
#include <evidence/statistics/detail/outsized_rows.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The options with an `Input` for each column.
inline AdditiveOptions completed(AdditiveOptions options, Index columns) {
  check_threads(options.threads);
  if (options.inputs.empty()) {
    for (Index j = 0; j < columns; ++j) options.inputs.push_back({input_name({}, j)});
  }
  require_size("the option inputs", count_of(options.inputs), columns, "entries");
  return options;
}

/// How many distinct rows to keep in memory. Learning the noise can use more than a layout needs.
template <class Real>
Index rows_to_sample(const AdditiveOptions& options, bool learns_noise) {
  const Index wanted = learns_noise ? 50'000 : Survey<Real>::layout_rows;
  // The sampler holds up to twice its rows, and should take a small part of the limit.
  const double affordable = static_cast<double>(options.memory_limit) /
                            static_cast<double>(32 * sizeof(Real) * (options.inputs.size() + 4));
  return static_cast<Index>(std::clamp(affordable, 100.0, static_cast<double>(wanted)));
}

template <class Real>
std::vector<Term> choose_terms(const Table<Real>& table, TermFitter<Real>& fitter,
                               Real data_epsilon, std::vector<std::string>& notes) {
  const AdditiveOptions& options = fitter.options;
  SurveyPlan plan{count_of(options.inputs),
                  {},
                  {},
                  most_columns<Real>(options),
                  rows_to_sample<Real>(options, false),
                  options.threads};
  for (Index j = 0; j < plan.inputs; ++j) {
    plan.used.push_back(j);
    if (item(options.inputs, j).kind == InputKind::category) plan.factor_sets.push_back({j});
  }
  const Survey<Real> survey(table, plan, data_epsilon);
  return TermChooser<Real>(fitter, survey, notes).run();
}

template <class Real>
std::vector<ColumnSignature> fixed_signatures(const TermFit<Real>& fit) {
  const CrossProducts<Real>& products = fit.sums.products;
  const Index target = products.target();
  std::vector<ColumnSignature> signatures;
  for (Index k = 0; k < fit.layout.size(); ++k) {
    for (Index i = 0; i < fit.layout.term(k).columns() && fit.layout.term(k).is_fixed(); ++i) {
      const Index j = fit.layout.first_column(k) + i;
      const Real norm = std::sqrt(products.squared_norm(j));
      const Real cross = products.product(j, target);
      const Real correlation =
          cross == 0 ? 0 : cross / norm / std::sqrt(products.squared_norm(target));
      signatures.push_back({static_cast<double>(norm / fit.layout.term(k).slope_scale(i)),
                            static_cast<double>(correlation)});
    }
  }
  return signatures;
}

/// The model under even noise. The noise is nil if the residuals are only rounding, or if the terms
/// have taken every degree of freedom; in the first case the evidence has no bound.
template <class Real>
AdditiveState<Real> state_of(const TermFit<Real>& fit, const AdditiveOptions& options) {
  AdditiveState<Real> state{TermModel<Real>(fit, options), {fit.noise_variance()}, options.inputs};
  state.log_evidence = fit.log_evidence();
  state.estimated_error = fit.estimated_error();
  state.fixed_columns = fixed_signatures(fit);
  const bool is_saturated = fit.sums.count - 1 - state.gamma() < Real{1e-4};
  if (!fit.has_converged) {
    state.termination = Termination::iteration_limit;
  } else if (is_saturated || fit.residual_square() <= fit.problem.cost.floor) {
    state.termination = Termination::no_noise;
    state.noise.variance = state.mean.gaussian.noise_variance =
        state.mean.gaussian.centre_variance = 0;
    state.estimated_error = 0;
    if (!is_saturated) state.log_evidence = infinity<Real>;
  } else if (fit.layout.size() > 0 && state.mean.gaussian.active.empty()) {
    state.termination = Termination::no_signal;
  }
  if (state.termination != Termination::no_noise && !std::isnormal(state.noise.variance)) {
    fail("the noise's variance is beyond the range of the scalar type: rescale t");
  }
  return state;
}

/// A few outsized targets can make the rounding of all larger than the noise of the others. This is
/// that rounding's share of the noise found or, if none was, of a typical target's distance from
/// the median.
template <class Real>
Real hidden_noise(const TermFit<Real>& fit, const Sample<Real>& sample,
                  const AdditiveState<Real>& state) {
  const MisfitCost<Real>& cost = fit.problem.cost;
  if (state.termination != Termination::no_noise)
    return cost.floor / (fit.point.misfit + cost.floor);
  Vector<Real> sorted = sample.t;
  Real* median = sorted.data() + sorted.size() / 2;
  std::nth_element(sorted.data(), median, sorted.data() + sorted.size());
  const Vector<Real> distances = tabulate(sample.rows(), [&](Index i) {
    return std::abs(sample.t(i) - *median) * std::sqrt(sample.precisions(i));
  });
  return std::sqrt(cost.floor / cost.freedom) / fit.sums.target_scale /
         typical_size(distances, sample.rows());
}

/// The first rows that lie over five scales from the mean. Student's t gives them little weight.
template <class Real>
std::vector<Index> discounted_rows(const AdditiveState<Real>& state, const Table<Real>& table) {
  constexpr std::size_t most = 1000;
  std::vector<Index> rows;
  table([&](const Batch<Real>& batch) {
    if (rows.size() == most) return;
    const Vector<Real> means = state.mean.means(batch.x);
    const Vector<Real> scales = state.noise.squared_scales(batch.x, means);
    for (Index i = 0; i < batch.rows() && rows.size() < most; ++i) {
      const Real square = batch.precision(i) * squared(batch.t(i, 0) - means(i));
      if (batch.count(i) > 0 && square > 25 * scales(i)) rows.push_back(batch.first + i);
    }
  });
  return rows;
}

/// The model under the learnt noise, or nothing if that proves even.
template <class Real>
std::optional<AdditiveState<Real>> learn_noise(const TermFit<Real>& even,
                                               const Survey<Real>& survey, const Table<Real>& table,
                                               TermFitter<Real>& fitter,
                                               std::vector<std::string>& notes) {
  const Noise asked = fitter.options.noise;
  NoiseLearner<Real> learner(fitter, survey, table, even);
  const LearntNoise<Real> learnt = learner.run(asked);
  const Noise found = learnt.noise.kind();
  if (asked == Noise::automatic) {
    notes.push_back(text_of("Of the four kinds of noise, \"", to_string(found),
                            "\" predicts left-out rows best."));
  } else if (found != asked) {
    notes.push_back(text_of("The noise shows no sign of being uneven, so it is taken as ",
                            to_string(found), "."));
  }
  if (!learner.uses_all_rows()) {
    notes.push_back(text_of("The noise was learnt on ", learner.rows_used(), " distinct rows of ",
                            survey.rows, "."));
  }
  if (found == Noise::even) return std::nullopt;
  AdditiveState<Real> state{TermModel<Real>(learnt.mean, fitter.options), learnt.noise,
                            fitter.options.inputs};
  state.fixed_columns = fixed_signatures(even);
  state.noise.inflation = learnt.optimism;
  state.noise.variance *= learnt.optimism;
  state.mean.gaussian.centre_variance *= learnt.optimism;
  Matrix<Real>& root = state.mean.gaussian.root;
  shift_and_scale<Real>(root.data(), root.data(), root.size(), 0, std::sqrt(learnt.optimism));
  state.estimated_error = learnt.mean.estimated_error();
  state.log_evidence = learnt.mean.log_evidence() + learnt.bound;
  if (learnt.spread) {
    // Laplace's approximation over the spread's weights costs their prior's penalty, and the log of
    // the factor by which the data narrowed them.
    const GroupPoint<Real>& point = learnt.spread->point;
    const Vector<Real> weights = point.active.mean(point.factor);
    const Real penalty = learnt.spread->problem.cost.beta(point.misfit) *
                         dot(weights.data(), weights.data(), weights.size());
    state.log_evidence -= (penalty + point.active.log_determinant(point.factor)) / 2;
  }
  const bool has_signal = even.layout.size() == 0 || !state.mean.gaussian.active.empty();
  state.termination = !(learnt.has_settled && learnt.mean.has_converged)
                          ? Termination::iteration_limit
                      : has_signal ? Termination::converged
                                   : Termination::no_signal;
  return state;
}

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
bool is_led_by_copies(const TermFit<Real>& fit, const Sample<Real>& sample,
                      const AdditiveOptions& options) {
  return sample.is_whole && has_copies(sample) &&
         2 * fit.gamma(options) > static_cast<Real>(sample.rows());
}

/// With `may_merge_copies`, copies that mislead the fit count once.
template <class Real>
AdditiveState<Real> fit_terms(const Table<Real>& table, const std::vector<Term>& terms,
                              TermFitter<Real>& fitter, Real data_epsilon, bool may_merge_copies,
                              std::vector<std::string>& notes) {
  const AdditiveOptions& options = fitter.options;
  const bool learns_noise = options.noise != Noise::even;
  const Survey<Real> survey(
      table, plan_for<Real>(terms, options, rows_to_sample<Real>(options, learns_noise)),
      data_epsilon);
  // Under learnt noise the even fit is only a start, unless the noise proves even.
  TermFit<Real> fit =
      fit_even(table, terms, survey, fitter, learns_noise ? Effort::rough : Effort::full);
  if (may_merge_copies && is_led_by_copies(fit, survey.sample, options)) {
    notes.push_back(
        text_of("Copies of a row count once, since the terms would take their agreement for a lack "
                "of noise. That leaves ",
                survey.sample.rows(), " rows."));
    return fit_terms(without_copies(survey.sample).table(), terms, fitter, data_epsilon, false,
                     notes);
  }
  std::optional<AdditiveState<Real>> learnt;
  if (learns_noise && !fit.is_free_of_noise() && !fitter.progress.is_stopped()) {
    learnt = learn_noise(fit, survey, table, fitter, notes);
  }
  if (learns_noise && !learnt) fit = fitter.fit(fit.layout, table, Effort::full, &fit);
  AdditiveState<Real> state = learnt ? std::move(*learnt) : state_of(fit, options);
  if (!learnt)
    state.estimated_error =
        std::max(state.estimated_error, hidden_noise(fit, survey.sample, state));
  state.rows = survey.rows;
  state.observations = {Intercept::flat, static_cast<double>(survey.count),
                        static_cast<double>(survey.fingerprint)};
  return state;
}

/// `options` is complete. Without `given` terms they are chosen.
template <class Real>
AdditiveState<Real> fit_table(const Table<Real>& table,
                              const std::optional<std::vector<Term>>& given,
                              const AdditiveOptions& options, Real data_epsilon) {
  TermFitter<Real> fitter(options, data_epsilon);
  std::vector<std::string> notes;
  // Chosen terms are fitted as given ones are, so that their formula gives the same model.
  const std::vector<Term> terms = given ? *given : choose_terms(table, fitter, data_epsilon, notes);
  AdditiveState<Real> state =
      fit_terms(table, terms, fitter, data_epsilon, !given || options.noise != Noise::even, notes);
  if (state.noise.is_robust()) state.discounted_rows = discounted_rows(state, table);
  if (fitter.progress.is_stopped()) state.termination = Termination::stopped;
  state.notes = std::move(notes);
  state.formula = formula_of(terms, options.inputs);
  state.iterations = fitter.progress.steps();
  return state;
}

/// For the summary of a layout's columns, as gathered from a stream or from shards.
template <class Real>
AdditiveState<Real> fit_summary(const Layout<Real>& layout, const Summary<Real>& summary,
                                const AdditiveOptions& options, Real data_epsilon) {
  if (options.noise != Noise::even)
    fail("learning the noise needs the rows themselves, not their statistics");
  require_size("the statistics object", summary.features, std::max<Index>(layout.columns(), 1),
               "columns");
  require_size("the statistics object", summary.options.targets, 1, "targets");
  if (summary.rows == 0) fail("there are no rows of positive weight");
  TermFitter<Real> fitter(options, data_epsilon);
  fitter.progress.begin("fitting");
  const auto sum = [&](Form form) {
    return TermSums<Real>(summary, layout.columns(),
                          summary.scatter.has_factor() ? form : Form::gram);
  };
  AdditiveState<Real> state = state_of(fitter.fit_sums(layout, sum, Effort::full), options);
  if (fitter.progress.is_stopped()) state.termination = Termination::stopped;
  std::vector<Term> terms;
  for (const auto& term : layout.terms) terms.emplace_back(Access{}, term->asked);
  state.formula = formula_of(terms, options.inputs);
  state.iterations = fitter.progress.steps();
  state.rows = summary.rows;
  state.observations = {Intercept::flat, static_cast<double>(summary.count),
                        static_cast<double>(summary.fingerprints(0))};
  return state;
}

}  // namespace evidence::detail
