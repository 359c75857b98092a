#pragma once

// From a table with any kind of target to the fits that it needs: one, or one for each class.

#include <evidence/additive/detail/model/family_state.hpp>
#include <evidence/likelihood/detail/targets.hpp>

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

  const bool has_noise = options.noise != Noise::even && options.noise != Noise::automatic;
  const bool has_transform =
      options.transform != Transform::none && options.transform != Transform::automatic;
  if (has_noise || has_transform || options.fixed_beta) {
    if (options.family == Family::automatic) options.family = Family::gaussian;
    if (options.family != Family::gaussian) {
      fail("a ", to_string(options.family), " target has no ",
           has_transform ? "transform" : "noise",
           " to set: leave that out, or use the family gaussian");
    }
  }
  if (options.fixed_beta) {
    require_positive("fixed_beta", *options.fixed_beta);
    if (has_noise)
      fail("the noise cannot be both known and learnt: leave out beta, or the noise \"",
           to_string(options.noise), '"');
    options.noise = Noise::even;
    if (!has_transform) options.transform = Transform::none;
  }
  return options;
}

/// The family that the targets' form alone decides, if there is one.
template <class Real>
std::optional<Family> plain_family(const TargetSurvey<Real>& targets,
                                   const AdditiveOptions& options) {
  const bool has_classes =
      options.family == Family::categorical ||
      (options.family == Family::automatic && options.target.kind == InputKind::category);
  if (has_classes)
    return targets.values.size() > 2 || targets.size != RowSize::none ? Family::categorical
                                                                      : Family::binomial;
  if (options.family != Family::automatic) return options.family;
  if (targets.size == RowSize::exposure) return Family::negative_binomial;
  if (targets.size == RowSize::trials || targets.are_yes_or_no()) return Family::binomial;
  return targets.may_be_counts() ? std::nullopt : std::optional(Family::gaussian);
}

/// The model of a categorical target, from those of its classes.
template <class Real>
AdditiveState<Real> join_classes(std::vector<AdditiveState<Real>> classes,
                                 const Response<Real>& response) {
  const Layout<Real> none{classes[0].mean.layout.inputs};
  const auto flat =
      Gaussian<Real>::from_root(filled<Real>(1, 0), filled<Real>(2, 0), zeros<Real>(1, 0), 0, 1);
  AdditiveState<Real> all{
      TermModel<Real>({none, std::make_shared<const Split<Real>>(none, std::vector<bool>()),
                       filled<Real>(1, 0), flat}),
      {1},
      classes[0].inputs,
      classes[0].formula};
  all.termination = Termination::no_signal;
  const bool has_one_formula = std::all_of(
      classes.begin(), classes.end(), [&](const auto& one) { return one.formula == all.formula; });
  if (!has_one_formula) all.formula.clear();
  for (Index k = 0; k < count_of(classes); ++k) {
    const AdditiveState<Real>& one = item(classes, k);
    const std::string name =
        value_name(response.target, static_cast<double>(item(response.values, k)));
    if (!has_one_formula) all.formula += text_of(k > 0 ? "; " : "", name, ": ", one.formula);
    for (const std::string& note : one.notes) {
      if (std::count(all.notes.begin(), all.notes.end(), note) == 0) all.notes.push_back(note);
    }
    for (const Warning& warning : one.warnings) {
      // One class that stands apart from the rest is no surprise.
      if (warning.kind() != WarningKind::separated)
        all.warnings.emplace_back(warning.kind(),
                                  text_of("For the class ", name, ": ", warning.finding()),
                                  warning.advice());
    }
    all.log_evidence += one.log_evidence;
    all.iterations += one.iterations;
    all.estimated_error = std::max(all.estimated_error, one.estimated_error);
    const bool is_sound =
        all.termination == Termination::no_signal || all.termination == Termination::converged;
    if (is_sound && one.termination != Termination::no_signal) all.termination = one.termination;
  }
  all.fixed_columns = classes[0].fixed_columns;
  all.shares = classes[0].shares;
  all.classes = std::move(classes);
  return all;
}

/// Fits rows that are coded for this family, which is neither automatic nor categorical.
template <class Real>
using FitCoded = Callback<AdditiveState<Real>(const Table<Real>&, const AdditiveOptions&)>;

/// `options` is complete. Whole numbers that may be counts or amounts go to `fit` as automatic.
template <class Real>
AdditiveState<Real> fit_response(const Table<Real>& table, AdditiveOptions options,
                                 FitCoded<Real> fit) {
  Index missing = 0;
  const Table<Real> counted = [&](const VisitBatch<Real>& visit) {
    missing = 0;
    table([&](const Batch<Real>& rows) {
      if (options.family == Family::gaussian && rows.size_kind != RowSize::none)
        fail(rows.size_kind == RowSize::trials
                 ? "Trials are for the family binomial"
                 : "an Exposure is for the families poisson and negative_binomial",
             ", not gaussian");
      missing += sum_over(rows.rows(), [&](Index i) {
        return Index{std::isnan(rows.t(i, 0)) && rows.count(i) > 0};
      });
      visit(rows);
    });
  };
  const auto noted = [&](AdditiveState<Real> state) {
    if (missing > 0)
      state.notes.push_back(text_of(
          missing, missing > 1 ? " rows have no target, and were" : " row has no target, and was",
          " left out."));
    return state;
  };
  if (options.family == Family::gaussian) return noted(fit(coded_rows(counted), options));

  std::optional<TargetSurvey<Real>> survey;
  const auto look = [&] { survey.emplace(counted); };
  options.shards != nullptr ? options.shards->for_targets(look) : look();
  const TargetSurvey<Real>& targets = *survey;
  options.family = plain_family(targets, options).value_or(Family::automatic);
  if (options.family == Family::gaussian || options.family == Family::automatic)
    return noted(fit(coded_rows(table), options));
  targets.require(options.family, [&](Real value) {
    return value_name(options.target, static_cast<double>(value));
  });
  Response<Real> response{options.family, options.target, targets.size};
  const bool has_classes = options.family == Family::categorical ||
                           (options.family == Family::binomial && targets.size == RowSize::none);
  if (has_classes) response.values = targets.values;

  const auto fit_class = [&](Real value) {
    options.family = Family::binomial;
    return fit(targets.are_yes_or_no() ? coded_rows(table) : coded_rows<Real>(table, value),
               options);
  };
  std::vector<AdditiveState<Real>> classes;
  for (Index k = 0; k < count_of(response.values) && response.family == Family::categorical; ++k)
    classes.push_back(fit_class(item(response.values, k)));
  AdditiveState<Real> state = !classes.empty() ? join_classes(std::move(classes), response)
                              : has_classes    ? fit_class(response.values[1])
                                               : fit(coded_rows(table), options);
  response.overdispersion = state.response.overdispersion;
  response.complete();
  state.response = std::move(response);
  state.rows = targets.rows;
  state.observations = {Intercept::flat, static_cast<double>(targets.count),
                        static_cast<double>(targets.fingerprint)};
  for (AdditiveState<Real>& one : state.classes) {
    one.response.values = {0, 1};
    one.response.target = {};
    // Only a fit of terms surveys its rows.
    if (one.rows == 0)
      std::tie(one.rows, one.observations) = std::tie(state.rows, state.observations);
  }
  return noted(std::move(state));
}

}  // namespace evidence::detail
