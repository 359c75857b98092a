#pragma once

// Statistics from fitted models, so that `partial_fit` can go on from `fit` at no cost to `fit`.

#include "files.hpp"

#include <cmath>
#include <vector>

namespace binding {

/// The models are those of one fit, a model for each target. With Phi = U diag(sqrt s) V', the rows
/// [diag(sqrt s) V', U't] and [0, |residual|] scatter as the data does. Only the products between
/// different targets come out otherwise, and no model depends on those.
inline Statistics statistics_of(const std::vector<Model>& models,
                                evidence::StatisticsOptions options) {
  using evidence::Index;
  using evidence::detail::Access;
  const evidence::Spectrum<double> first = models.at(0).spectrum();
  const auto& data = *Access::state(first).data;
  const auto& frame = data.frame;
  const Index columns = first.columns();
  const Index rank = first.rank();

  options.targets = static_cast<Index>(models.size());
  evidence::detail::Summary<double> summary(columns, options);
  summary.rows = frame.rows;
  summary.count = frame.freedom + (frame.intercept == evidence::Intercept::flat ? 1 : 0);
  summary.weight = frame.weight;
  summary.log_precision = frame.log_precision;

  auto rows = summary.scatter.append(rank + (rank < frame.most_rank() ? 1 : 0));
  rows.setZero();
  const evidence::Matrix<double> directions = first.eigenvectors();
  for (Index j = 0; j < columns; ++j) {
    summary.mean(j) = frame.centre(j);
    summary.mean_low(j) = frame.centre_low(j);
    for (Index i = 0; i < rank && frame.scale(j) > 0; ++i) {
      rows(i, j) = std::sqrt(data.eigenvalues(i)) * directions(j, i) / frame.scale(j);
    }
  }
  for (Index k = 0; k < options.targets; ++k) {
    const evidence::Spectrum<double> spectrum = models[static_cast<std::size_t>(k)].spectrum();
    evidence::detail::require_size("a model's spectrum", spectrum.rank(), rank, "eigenvalues");
    const auto& target = *Access::state(spectrum).target;
    summary.mean(columns + k) = target.centre;
    summary.mean_low(columns + k) = target.centre_low;
    summary.fingerprints(k) = target.fingerprint;
    for (Index i = 0; i < rows.rows(); ++i) {
      const double internal = i < rank ? target.components(i) : std::sqrt(target.residual);
      rows(i, columns + k) = std::ldexp(internal, target.exponent);
    }
  }
  return Access::make<Statistics>(std::move(summary));
}

}  // namespace binding
