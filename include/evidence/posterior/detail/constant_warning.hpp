#pragma once

#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/search/warning.hpp>
#include <evidence/statistics/detail/design.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Warns of the constant columns whose weights have no prior variance to fall back on.
template <class Real>
void warn_of_constants(const Gaussian<Real>& gaussian, std::vector<Warning>& found) {
  std::vector<Index> columns = gaussian.unscaled_constants();
  if (columns.empty()) return;
  found.emplace_back(WarningKind::constant_column, "Constant columns: no fitted row varies in ",
                     Subject::of_columns(std::move(columns)),
                     ". A standardized or unpenalised column that is constant has no scale, so "
                     "intervals are too narrow at a new row that differs there.",
                     "Add rows that vary there, or give such a column a prior in its own units: "
                     "scale the inputs yourself in place of standardize.");
}

/// Warns of those of them in which some new row differs from the fitted rows.
template <class Real, class Scalar>
std::vector<Warning> diagnose_rows(const Gaussian<Real>& gaussian, Design<Scalar> design) {
  require_size(design.name(), design.cols(), gaussian.size(), "columns");
  std::vector<Index> alike = gaussian.unscaled_constants(true);
  std::vector<Index> columns;
  for (Index first = 0; first < design.rows() && !alike.empty(); first += 256) {
    const View<Scalar> phi = design.block(first, std::min<Index>(256, design.rows() - first));
    for (auto j = alike.begin(); j != alike.end();) {
      const auto gap = [&](Index i) { return std::abs(gaussian.centred(*j, phi(i, *j))); };
      if (max_over(phi.rows, gap) <= 4 * epsilon<Scalar> * std::abs(gaussian.centre(*j))) {
        ++j;
        continue;
      }
      columns.insert(std::lower_bound(columns.begin(), columns.end(), *j), *j);
      j = alike.erase(j);
    }
  }
  if (columns.empty()) return {};
  return {{WarningKind::constant_column, "New values: a row to predict differs in ",
           Subject::of_columns(std::move(columns)),
           ", where no fitted row varied. The effect of that is unknown, and the interval leaves "
           "it out.",
           "Fit rows that vary there, or scale the inputs yourself in place of standardize."}};
}

EVIDENCE_ENTRY_POINT(std::vector<Warning> diagnose_rows(const Gaussian<double>&, Design<double>));

}  // namespace evidence::detail
