#pragma once

// The functions behind `fit_additive` and `fit_glm`.

#include <evidence/additive/basis.hpp>
#include <evidence/additive/detail/fit/fit_basis.hpp>
#include <evidence/additive/detail/fit/fit_table.hpp>
#include <evidence/additive/model.hpp>
#include <evidence/basis/function.hpp>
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
  auto state = fit_summary<Work<Scalar>>(Access::state(basis), Access::state(statistics),
                                         completed(options, basis.input_size()), epsilon<Scalar>);
  warn_of_unspanned_inputs(Access::state(basis), Access::state(statistics).mean, state.inputs,
                           state.warnings);
  return Access::make<AdditiveModel<Scalar>>(std::move(state));
}

/// A term's basis evaluates in double, whatever the data's scalar.
template <class Scalar>
AnyBasis<double> in_double(const AnyBasis<Scalar>& basis) {
  if constexpr (std::is_same_v<Scalar, double>) {
    return basis;
  } else {
    if (basis.template target<LinearBasis<Scalar>>() != nullptr)
      return LinearBasis<double>(basis.size());
    return FunctionBasis<double>(
        basis.input_size(), basis.size(), [basis](const InputBlock<double>& x) -> Matrix<double> {
          return basis.evaluate(x.template cast<Scalar>()).template cast<double>();
        });
  }
}

/// The source's own basis gives the inputs of `basis`.
template <class Scalar>
AdditiveModel<Scalar> fit_glm_model(const AnyBasis<Scalar>& basis, const RowSource<Scalar>& source,
                                    Family family, AdditiveOptions options) {
  using Real = Work<Scalar>;
  if (family == Family::gaussian || family == Family::automatic)
    fail(
        "fit_glm takes binomial, categorical, poisson or negative_binomial. For a real number, "
        "call fit");
  options.family = family;
  const AnyBasis<double> wide = in_double(basis);
  const auto fit = [&](const Table<Real>& coded, const AdditiveOptions& own) {
    return fit_basis<Real>(wide, coded, own, epsilon<Scalar>);
  };
  return Access::make<AdditiveModel<Scalar>>(
      fit_response<Real>(table_of(source, std::is_same_v<Scalar, double>),
                         completed(std::move(options), basis.input_size()), fit));
}

EVIDENCE_ENTRY_POINT(AdditiveModel<double> fit_glm_model(const AnyBasis<double>&,
                                                         const RowSource<double>&, Family,
                                                         AdditiveOptions));
EVIDENCE_ENTRY_POINT(AdditiveModel<double> fit_additive_model(
    const RowSource<double>&, const std::optional<std::vector<Term>>&, const AdditiveOptions&));
EVIDENCE_ENTRY_POINT(AdditiveModel<double> fit_additive_model(const TermBasis<double>&,
                                                              const SufficientStatistics<double>&,
                                                              AdditiveOptions));

}  // namespace evidence::detail
