#pragma once

// The functions behind `fit_additive`.

#include <evidence/additive/basis.hpp>
#include <evidence/additive/detail/fit/fit_table.hpp>
#include <evidence/additive/model.hpp>
#include <evidence/fit/detail/request.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <optional>
#include <vector>

namespace evidence::detail {

template <class Scalar>
const AdditiveOptions& options_of(const Request<Scalar, AdditiveOptions>& request) {
  if (request.prior_mean) fail("fit_additive takes no prior mean: subtract its effect from t");
  return request.options;
}

/// The source's basis gives the inputs. Without `terms` they are chosen.
template <class Scalar>
AdditiveModel<Scalar> fit_additive_model(const RowSource<Scalar>& source,
                                         const std::optional<std::vector<Term>>& terms,
                                         const AdditiveOptions& options) {
  return Access::make<AdditiveModel<Scalar>>(fit_table<Work<Scalar>>(
      table_of(source), terms, completed(options, source.basis().size()), epsilon<Scalar>));
}

template <class Scalar>
AdditiveModel<Scalar> fit_additive_model(const TermBasis<Scalar>& basis,
                                         const SufficientStatistics<Scalar>& statistics,
                                         AdditiveOptions options) {
  if (options.inputs.empty()) options.inputs = basis.inputs();
  return Access::make<AdditiveModel<Scalar>>(
      fit_summary<Work<Scalar>>(Access::state(basis), Access::state(statistics),
                                completed(options, basis.input_size()), epsilon<Scalar>));
}

EVIDENCE_ENTRY_POINT(AdditiveModel<double> fit_additive_model(
    const RowSource<double>&, const std::optional<std::vector<Term>>&, const AdditiveOptions&));
EVIDENCE_ENTRY_POINT(AdditiveModel<double> fit_additive_model(const TermBasis<double>&,
                                                              const SufficientStatistics<double>&,
                                                              AdditiveOptions));

}  // namespace evidence::detail
