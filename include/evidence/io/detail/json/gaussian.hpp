#pragma once

// A Gaussian whose covariance along the data's span is in its root, in the caller's units.

#include <evidence/io/detail/json/spectrum.hpp>
#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/posterior/detail/score.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace evidence::detail::json {

template <class Real>
void write_span(const DataSpan<Real>& span, Json& out) {
  out["prior_deviation"] = numbers(span.scale);
  out["seen"] = rows_of(view_of(span.directions->matrix()).transposed());
  out["coupling"] = rows_of(view_of(span.coupling));
  out["eigenvalues"] = numbers(span.eigenvalues);
  out["uncentered_norm"] = numbers(span.column_norms);
  out["center_size"] = numbers(span.offsets);
  out["center_leverage"] = number(span.centre_leverage);
}

/// A file without the sizes that judge rounding takes nothing for rounding.
template <class Real>
void read_span(const Field& field, Index active, DataSpan<Real>& span) {
  const Field deviations = field["prior_deviation"];
  const Index size = deviations.size();
  if (size > active) deviations.refuse("has more entries than there are active columns");
  if (size == 0) return;
  span.scale = deviations.vector<Real>(size, not_negative);
  span.coupling = field["coupling"].matrix<Real>(active - size, size);
  const Field seen = field["seen"];
  const Index rank = seen.size();
  if (rank > size) seen.refuse("has more directions than there are penalised columns");
  span.directions = std::make_shared<DenseDirections<Real>>(
      read_orthonormal(seen, rank, size, static_cast<Real>(1e-3)));
  span.is_complete = false;
  span.eigenvalues = filled<Real>(rank, 1);
  span.column_norms = span.offsets = filled<Real>(size, 0);
  if (!field.has("eigenvalues")) return;
  span.eigenvalues = field["eigenvalues"].vector<Real>(rank, extended_not_negative);
  span.column_norms = field["uncentered_norm"].vector<Real>(size, extended_not_negative);
  span.offsets = field["center_size"].vector<Real>(size, extended_not_negative);
  span.centre_leverage = field["center_leverage"].number<Real>(extended_not_negative);
}

/// Writes all but the noise's variance.
template <class Real>
void write_gaussian(const Gaussian<Real>& gaussian, Json& out) {
  out["weights"] = numbers(gaussian.mean);
  out["center"] = numbers(gaussian.centre);
  out["center_remainder"] = numbers(gaussian.centre_low);
  out["center_variance"] = number(gaussian.centre_variance);
  Json& covariance = out["covariance"];
  covariance["active"] = gaussian.active;
  covariance["root"] = rows_of(view_of(gaussian.root));
  covariance["rounding"] = number(gaussian.span.rounding);
  if (gaussian.span.size() > 0) write_span(gaussian.span, covariance);
  for (const ConstantColumn<Real>& column : gaussian.constants) {
    covariance["constant_columns"].push_back(
        {{"column", column.column}, {"prior_deviation", number(column.scale)}});
  }
}

/// Of `size` weights. The caller sets the noise's variance.
template <class Real>
Gaussian<Real> read_gaussian(const Field& document, Index size, const LoadOptions& options) {
  Gaussian<Real> gaussian;
  gaussian.mean = document["weights"].vector<Real>(size);
  gaussian.centre = document["center"].vector<Real>(size + 1);
  gaussian.centre_low = document["center_remainder"].vector<Real>(size + 1);
  gaussian.centre_variance = document["center_variance"].number<Real>(not_negative);
  gaussian.threads = options.threads;
  gaussian.memory_limit = options.memory_limit;

  const Field field = document["covariance"];
  std::vector<bool> is_listed(static_cast<std::size_t>(size));
  const auto list = [&](const Field& source, Index column) {
    const auto place = static_cast<std::size_t>(column);
    if (is_listed[place])
      source.refuse("must list each column with a finite alpha once, but repeats ", column);
    is_listed[place] = true;
  };
  gaussian.active = field["active"].indices(size - 1);
  for (const Index column : gaussian.active) list(field["active"], column);
  const Field root = field["root"];
  gaussian.root =
      root.matrix<Real>(gaussian.active_count(), root.size() > 0 ? root.at(0).size() : 0);
  if (field.has("prior_deviation")) read_span(field, gaussian.active_count(), gaussian.span);
  if (field.has("rounding")) gaussian.span.rounding = field["rounding"].number<Real>(not_negative);
  if (!field.has("constant_columns")) return gaussian;
  const Field constants = field["constant_columns"];
  for (Index i = 0; i < constants.size(); ++i) {
    const Field constant = constants.at(i);
    const auto column = constant["column"].whole<Index>(0, size - 1);
    list(constants, column);
    gaussian.constants.push_back({column, constant["prior_deviation"].number<Real>(not_negative)});
  }
  return gaussian;
}

inline void write_signatures(const std::vector<ColumnSignature>& columns, Json& out) {
  for (const ColumnSignature& column : columns) {
    out["unpenalized_columns"].push_back(
        {{"norm", number(column.norm)}, {"correlation", number(column.correlation)}});
  }
}

inline std::vector<ColumnSignature> read_signatures(const Field& document) {
  std::vector<ColumnSignature> columns;
  if (!document.has("unpenalized_columns")) return columns;
  const Field list = document["unpenalized_columns"];
  for (Index i = 0; i < list.size(); ++i) {
    columns.push_back({list.at(i)["norm"].number<double>(extended_not_negative),
                       list.at(i)["correlation"].number<double>()});
  }
  return columns;
}

}  // namespace evidence::detail::json
