#pragma once

// The fits behind `fit` and `fit_targets`. They are templates on the scalar alone, so they can be
// compiled once, or called from another language.

#include <evidence/fit/detail/request.hpp>
#include <evidence/fit/options.hpp>
#include <evidence/model.hpp>
#include <evidence/statistics/detail/spectrum_of_rows.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Scalar>
using FitRequest = Request<Scalar, FitOptions>;

/// Also refuses a bad request, before any row is read.
template <class Scalar>
FrameOptions frame_options(const FitRequest<Scalar>& request, Index columns) {
  const FitOptions& options = request.options;
  check(options.search);
  if (request.prior_mean) {
    require_size("the prior mean", request.prior_mean->values().size(), columns, "entries");
  }
  const auto flags = static_cast<Index>(options.standardized_columns.size());
  if (flags > 0) require_size("standardized_columns", flags, columns, "entries");
  return {{options.intercept, options.standardize, options.solver}, options.standardized_columns};
}

template <class Scalar>
Spectrum<Scalar> spectrum_of(const RowSource<Scalar>& rows, const FitRequest<Scalar>& request) {
  return spectrum_of(rows, frame_options(request, rows.basis().size()), request.options.threads,
                     request.options.memory_limit);
}

template <class Scalar>
Model<Scalar> model_of(const AnyBasis<Scalar>& basis, const Spectrum<Scalar>& spectrum,
                       const FitRequest<Scalar>& request) {
  const auto& mean = request.prior_mean;
  return {basis, mean ? mean->apply(spectrum, *mean) : spectrum, request.options.search};
}

template <class Scalar>
Model<Scalar> fit_model(const RowSource<Scalar>& rows, const FitRequest<Scalar>& request) {
  if (rows.targets() != 1) {
    fail("t has ", rows.targets(), " columns, but must have 1: fit_targets fits several");
  }
  return model_of(rows.basis(), spectrum_of(rows, request), request);
}

/// For rows that could be read only once. The statistics keep their own threads and memory limit.
template <class Scalar>
Model<Scalar> fit_model(const AnyBasis<Scalar>& basis,
                        const SufficientStatistics<Scalar>& statistics,
                        const FitRequest<Scalar>& request) {
  const FrameOptions options = frame_options(request, statistics.columns());
  return model_of(basis, Access::make<Spectrum<Scalar>>(statistics, options), request);
}

/// A model for each target, from one decomposition.
template <class Scalar>
std::vector<Model<Scalar>> fit_models(const RowSource<Scalar>& rows,
                                      const FitRequest<Scalar>& request) {
  const Spectrum<Scalar> spectrum = spectrum_of(rows, request);
  const Index count = spectrum.targets();
  // Roughly: a search sums over the spectrum some thousands of times, and the weights cost rank^2.
  const auto each = 100 * static_cast<double>(spectrum.rank() * (spectrum.rank() + 50));
  const Index threads =
      std::min(count, threads_for(request.options.threads, each * static_cast<double>(count)));
  std::vector<std::vector<Model<Scalar>>> shares(static_cast<std::size_t>(threads));
  in_parallel(threads, [&](Index part) {
    for_each_block(count, 1, part, threads, [&](Index target, Index /*one*/) {
      shares[static_cast<std::size_t>(part)].push_back(
          model_of(rows.basis(), spectrum.for_target(target), request));
    });
  });
  std::vector<Model<Scalar>> all;
  for (const auto& share : shares) all.insert(all.end(), share.begin(), share.end());
  return all;
}

EVIDENCE_ENTRY_POINT(Model<double> fit_model(const RowSource<double>&, const FitRequest<double>&));
EVIDENCE_ENTRY_POINT(Model<double> fit_model(const AnyBasis<double>&,
                                             const SufficientStatistics<double>&,
                                             const FitRequest<double>&));
EVIDENCE_ENTRY_POINT(std::vector<Model<double>> fit_models(const RowSource<double>&,
                                                           const FitRequest<double>&));

}  // namespace evidence::detail
