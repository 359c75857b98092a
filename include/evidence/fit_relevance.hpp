#pragma once

// One call for each model with more than one alpha. As with `fit`, a row of `x` is a sample, and
// the extras come in any order: `RelevanceOptions`, `Counts` or `Precisions`, and `PriorMean`.
// The first extra has a default type so that the options can be written in braces.

#include <evidence/compare.hpp>
#include <evidence/fit.hpp>
#include <evidence/fit/detail/many_alphas.hpp>
#include <evidence/fit/row_source.hpp>
#include <evidence/relevance/inspect.hpp>
#include <evidence/relevance/model.hpp>
#include <evidence/relevance/report.hpp>

#include <vector>

namespace evidence {

/// Automatic relevance determination: an alpha for each weight, most of them infinite.
template <class Basis, class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
detail::IfData<Targets, RelevanceModel<detail::DataScalar<Inputs>>> fit_ard(
    const Basis& basis, const Inputs& x, const Targets& t, const First& first = {},
    const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, RelevanceOptions> call(x, t, first, extras...);
  return detail::fit_ard_model(call.rows(basis), call.request());
}

/// The same with phi(x) = x.
template <class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
detail::IfData<Targets, RelevanceModel<detail::DataScalar<Inputs>>> fit_ard(
    const Inputs& x, const Targets& t, const First& first = {}, const Extras&... extras) {
  return evidence::fit_ard(detail::OwnColumns{}, x, t, first, extras...);
}

/// From a `RowSource`, or from the `SufficientStatistics` of this basis's values.
template <class Basis, class Rows, class Scalar = detail::RowsScalar<Rows>,
          class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_ard(const Basis& basis, const Rows& rows, const First& first = {},
                               const Extras&... extras) {
  return detail::fit_ard_model(
      {basis, rows}, detail::request_without_rows<Scalar, RelevanceOptions>(first, extras...));
}

template <class Rows, class Scalar = detail::RowsScalar<Rows>, class First = RelevanceOptions,
          class... Extras>
RelevanceModel<Scalar> fit_ard(const Rows& rows, const First& first = {}, const Extras&... extras) {
  return evidence::fit_ard(detail::OwnColumns{}, rows, first, extras...);
}

/// An alpha for each group of columns. Columns in none of them form a last group, "rest".
template <class Basis, class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
detail::IfData<Targets, RelevanceModel<detail::DataScalar<Inputs>>> fit_groups(
    const Basis& basis, const Inputs& x, const Targets& t, const std::vector<Group>& groups,
    const First& first = {}, const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, RelevanceOptions> call(x, t, first, extras...);
  return detail::fit_groups_model(call.rows(basis), groups, call.request());
}

template <class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
detail::IfData<Targets, RelevanceModel<detail::DataScalar<Inputs>>> fit_groups(
    const Inputs& x, const Targets& t, const std::vector<Group>& groups, const First& first = {},
    const Extras&... extras) {
  return evidence::fit_groups(detail::OwnColumns{}, x, t, groups, first, extras...);
}

template <class Basis, class Rows, class Scalar = detail::RowsScalar<Rows>,
          class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_groups(const Basis& basis, const Rows& rows,
                                  const std::vector<Group>& groups, const First& first = {},
                                  const Extras&... extras) {
  return detail::fit_groups_model(
      {basis, rows}, groups,
      detail::request_without_rows<Scalar, RelevanceOptions>(first, extras...));
}

template <class Rows, class Scalar = detail::RowsScalar<Rows>, class First = RelevanceOptions,
          class... Extras>
RelevanceModel<Scalar> fit_groups(const Rows& rows, const std::vector<Group>& groups,
                                  const First& first = {}, const Extras&... extras) {
  return evidence::fit_groups(detail::OwnColumns{}, rows, groups, first, extras...);
}

/// Relevance vector regression (PRML 7.2.1): ARD over a kernel centred on each row of `x`. The
/// kernel is one of the library's, or a function of two vectors that several threads may call.
template <class Kernel, class Inputs, class Targets, class First = RelevanceOptions,
          class... Extras>
detail::IfData<Targets, RelevanceModel<detail::DataScalar<Inputs>>> fit_rvm(
    const Kernel& kernel, const Inputs& x, const Targets& t, const First& first = {},
    const Extras&... extras) {
  using Scalar = detail::DataScalar<Inputs>;
  const detail::Extras<Scalar, RelevanceOptions> given(first, extras...);
  return detail::fit_rvm_model(
      detail::any_kernel<Scalar>(kernel), detail::Argument<Scalar>(x).view(),
      detail::Argument<Scalar>(t).as_column(), given.weights, given.request);
}

}  // namespace evidence
