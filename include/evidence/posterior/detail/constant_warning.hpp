#pragma once

#include <evidence/posterior/detail/gaussian.hpp>
#include <evidence/search/warning.hpp>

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

}  // namespace evidence::detail
