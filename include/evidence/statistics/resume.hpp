#pragma once

// From a spectrum back to statistics, so that a stream can go on from a fit whose rows are gone.

#include <evidence/statistics/spectrum.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace evidence {

/// The spectra are those of one fit, one for each target. With
/// Phi = U diag(sqrt s) V', the rows [diag(sqrt s) V', U't] and [0, |residual|] scatter as the data
/// does. Only the products between different targets come out otherwise, and no model reads those.
/// A fit to the result must treat the intercept as that one did.
template <class Scalar>
SufficientStatistics<Scalar> statistics_of(const std::vector<Spectrum<Scalar>>& spectra,
                                           StatisticsOptions options = {}) {
  using detail::Access;
  options.targets = static_cast<Index>(spectra.size());
  detail::require_at_least("the number of spectra", options.targets, 1);
  const auto& data = *Access::state(spectra[0]).data;
  const auto& frame = data.frame;
  const Index columns = spectra[0].columns();
  const Index rank = spectra[0].rank();

  detail::Summary<detail::Work<Scalar>> summary(columns, options);
  summary.rows = frame.rows;
  summary.count = frame.freedom + (frame.intercept == Intercept::flat ? 1 : 0);
  summary.weight = frame.weight;
  summary.log_precision = frame.log_precision;

  auto rows = summary.scatter.append(rank + (rank < frame.most_rank() ? 1 : 0));
  rows.setZero();
  const Matrix<Scalar> directions = spectra[0].eigenvectors();
  for (Index j = 0; j < columns; ++j) {
    summary.mean(j) = frame.centre(j);
    summary.mean_low(j) = frame.centre_low(j);
    for (Index i = 0; i < rank && frame.scale(j) > 0; ++i)
      rows(i, j) = std::sqrt(data.eigenvalues(i)) * directions(j, i) / frame.scale(j);
  }
  for (Index k = 0; k < options.targets; ++k) {
    const Spectrum<Scalar>& spectrum = spectra[static_cast<std::size_t>(k)];
    detail::require_size("a spectrum", spectrum.rank(), rank, "eigenvalues");
    const auto& target = *Access::state(spectrum).target;
    if (Access::state(spectrum).frame().rows != frame.rows || spectrum.columns() != columns)
      detail::fail("the spectra must be those of one fit");
    if (target.prior_mean.size() > 0) detail::fail("the spectra must have no prior mean");
    summary.mean(columns + k) = target.centre;
    summary.mean_low(columns + k) = target.centre_low;
    summary.fingerprints(k) = target.fingerprint;
    for (Index i = 0; i < rows.rows(); ++i) {
      const auto internal = i < rank ? target.components(i) : std::sqrt(target.residual);
      rows(i, columns + k) = std::ldexp(internal, target.exponent);
    }
  }
  return Access::make<SufficientStatistics<Scalar>>(std::move(summary));
}

}  // namespace evidence
