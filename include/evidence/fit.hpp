#pragma once

// `fit` and `fit_targets`: one call from data to a model with one alpha.
//
// A row of `x` is a sample. `x` is an Eigen matrix, dense or sparse, a `std::vector` of rows, or a
// `std::vector` of numbers for a single input. `t` is any of these but a sparse matrix.

#include <evidence/fit/detail/one_alpha.hpp>
#include <evidence/fit/options.hpp>
#include <evidence/fit/row_source.hpp>
#include <evidence/model.hpp>

#include <vector>

namespace evidence {

/// Fits t = w'phi(x) + noise, with the alpha and beta of highest evidence. The extras, in any
/// order, are `FitOptions`, `Counts` or `Precisions`, and `PriorMean`. The basis is evaluated in
/// blocks, perhaps more than once, and from several threads.
template <class Basis, class Inputs, class Targets, class... Extras>
detail::IfData<Targets, Model<detail::DataScalar<Inputs>>> fit(const Basis& basis, const Inputs& x,
                                                               const Targets& t,
                                                               const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, FitOptions> call(x, t, extras...);
  return detail::fit_model(call.rows(basis), call.request());
}

/// The same with phi(x) = x.
template <class Inputs, class Targets, class... Extras>
detail::IfData<Targets, Model<detail::DataScalar<Inputs>>> fit(const Inputs& x, const Targets& t,
                                                               const Extras&... extras) {
  return evidence::fit(detail::OwnColumns{}, x, t, extras...);
}

// These two let the options be written in braces.
template <class Basis, class Inputs, class Targets>
detail::IfData<Targets, Model<detail::DataScalar<Inputs>>> fit(const Basis& basis, const Inputs& x,
                                                               const Targets& t,
                                                               const FitOptions& options) {
  return evidence::fit<Basis, Inputs, Targets, FitOptions>(basis, x, t, options);
}

template <class Inputs, class Targets>
detail::IfData<Targets, Model<detail::DataScalar<Inputs>>> fit(const Inputs& x, const Targets& t,
                                                               const FitOptions& options) {
  return evidence::fit(detail::OwnColumns{}, x, t, options);
}

template <class Basis, class Scalar, class First = FitOptions, class... Extras>
Model<Scalar> fit(const Basis& basis, const RowSource<Scalar>& rows, const First& first = {},
                  const Extras&... extras) {
  return detail::fit_model(rows.through({}, basis),
                           detail::request_without_rows<Scalar, FitOptions>(first, extras...));
}

template <class Scalar, class First = FitOptions, class... Extras>
Model<Scalar> fit(const RowSource<Scalar>& rows, const First& first = {}, const Extras&... extras) {
  return evidence::fit(detail::OwnColumns{}, rows, first, extras...);
}

/// From the statistics of this basis's values, for rows that could be read only once.
template <class Basis, class Scalar>
Model<Scalar> fit(const Basis& basis, const SufficientStatistics<Scalar>& statistics,
                  const FitOptions& options = {}) {
  return detail::fit_model<Scalar>(basis, statistics, {options});
}

/// A model for each column of `t`, with its own alpha and beta, from one pass and one
/// decomposition.
template <class Basis, class Inputs, class Targets, class... Extras>
detail::IfData<Targets, std::vector<Model<detail::DataScalar<Inputs>>>> fit_targets(
    const Basis& basis, const Inputs& x, const Targets& t, const Extras&... extras) {
  const detail::Call<detail::DataScalar<Inputs>, FitOptions> call(x, t, extras...);
  return detail::fit_models(call.rows_of_targets(basis), call.request());
}

template <class Inputs, class Targets, class... Extras>
detail::IfData<Targets, std::vector<Model<detail::DataScalar<Inputs>>>> fit_targets(
    const Inputs& x, const Targets& t, const Extras&... extras) {
  return evidence::fit_targets(detail::OwnColumns{}, x, t, extras...);
}

template <class Scalar, class... Extras>
std::vector<Model<Scalar>> fit_targets(const RowSource<Scalar>& rows, const Extras&... extras) {
  return detail::fit_models(rows.through({}, detail::OwnColumns{}),
                            detail::request_without_rows<Scalar, FitOptions>(extras...));
}

}  // namespace evidence
