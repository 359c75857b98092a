#pragma once

// Additive and mixed models: a sum of terms, each with a prior that the evidence sets. As with
// `fit`, a row of `x` is a sample, and the extras come in any order: `AdditiveOptions`, and
// `Counts`, `Precisions`, and `Exposure` or `Trials`.

#include <evidence/additive/basis.hpp>
#include <evidence/additive/formula.hpp>
#include <evidence/additive/model.hpp>
#include <evidence/additive/report.hpp>
#include <evidence/compare.hpp>
#include <evidence/fit/detail/additive.hpp>
#include <evidence/fit/detail/request.hpp>
#include <evidence/fit/row_source.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <vector>

namespace evidence {

/// For example `fit_additive({smooth(0), factor(1)}, X, t)`.
template <class Inputs, class Targets, class First = AdditiveOptions, class... Extras>
detail::IfData<Targets, AdditiveModel<detail::DataScalar<Inputs>>> fit_additive(
    const std::vector<Term>& terms, const Inputs& x, const Targets& t, const First& first = {},
    const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, AdditiveOptions> call(x, t, first, extras...);
  return detail::fit_additive_model(call.rows(detail::OwnColumns{}), terms,
                                    detail::options_of(call.request()));
}

/// Chooses the terms too: one for each column, and the products and the surface that earn their
/// place.
template <class Inputs, class Targets, class First = AdditiveOptions, class... Extras>
detail::IfData<Targets, AdditiveModel<detail::DataScalar<Inputs>>> fit_additive(
    const Inputs& x, const Targets& t, const First& first = {}, const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, AdditiveOptions> call(x, t, first, extras...);
  return detail::fit_additive_model(call.rows(detail::OwnColumns{}), std::nullopt,
                                    detail::options_of(call.request()));
}

template <class Scalar>
AdditiveModel<Scalar> fit_additive(const std::vector<Term>& terms, const RowSource<Scalar>& rows,
                                   const AdditiveOptions& options = {}) {
  return detail::fit_additive_model(rows.through({}, detail::OwnColumns{}), terms, options);
}

template <class Scalar>
AdditiveModel<Scalar> fit_additive(const RowSource<Scalar>& rows,
                                   const AdditiveOptions& options = {}) {
  return detail::fit_additive_model(rows.through({}, detail::OwnColumns{}), std::nullopt, options);
}

/// From the statistics of this basis's values, as gathered from a stream or from shards.
template <class Scalar>
AdditiveModel<Scalar> fit_additive(const TermBasis<Scalar>& basis,
                                   const SufficientStatistics<Scalar>& statistics,
                                   const AdditiveOptions& options = {}) {
  return detail::fit_additive_model(basis, statistics, options);
}

}  // namespace evidence
