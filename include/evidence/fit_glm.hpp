#pragma once

// `fit_glm`: classes and counts, with one alpha for the weights of any basis (PRML 4.5). As with
// `fit`, `x` may be sparse, and the extras come in any order: `AdditiveOptions`, `Counts`, and
// `Exposure` or `Trials`. The result is an additive model of one term.

#include <evidence/fit_additive.hpp>

namespace evidence {

/// For example `fit_glm(basis, x, t, Family::binomial)`.
template <class Basis, class Inputs, class Targets, class... Extras>
detail::IfData<Targets, AdditiveModel<detail::DataScalar<Inputs>>> fit_glm(
    const Basis& basis, const Inputs& x, const Targets& t, Family family, const Extras&... extras) {
  using Scalar = detail::DataScalar<Inputs>;
  const detail::Call<Scalar, AdditiveOptions> call(x, t, extras...);
  const detail::RowSource<Scalar> rows = call.rows(detail::OwnColumns{});
  return detail::fit_glm_model(detail::basis_for<Scalar>(basis, 1, rows.basis().size()), rows,
                               family, detail::options_of(call.request()));
}

/// The same with phi(x) = x.
template <class Inputs, class Targets, class... Extras>
detail::IfData<Targets, AdditiveModel<detail::DataScalar<Inputs>>> fit_glm(
    const Inputs& x, const Targets& t, Family family, const Extras&... extras) {
  return evidence::fit_glm(detail::OwnColumns{}, x, t, family, extras...);
}

template <class Basis, class Scalar>
AdditiveModel<Scalar> fit_glm(const Basis& basis, const RowSource<Scalar>& source, Family family,
                              const AdditiveOptions& options = {}) {
  const detail::RowSource<Scalar> rows = source.through({}, detail::OwnColumns{});
  return detail::fit_glm_model(detail::basis_for<Scalar>(basis, 1, rows.basis().size()), rows,
                               family, options);
}

template <class Scalar>
AdditiveModel<Scalar> fit_glm(const RowSource<Scalar>& source, Family family,
                              const AdditiveOptions& options = {}) {
  return evidence::fit_glm(detail::OwnColumns{}, source, family, options);
}

}  // namespace evidence
