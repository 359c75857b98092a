#pragma once

// The fits behind `fit_ard`, `fit_groups` and `fit_rvm`. They are templates on the scalar alone, so
// they can be compiled once, or called from another language.

#include <evidence/fit/detail/request.hpp>
#include <evidence/relevance/detail/ard.hpp>
#include <evidence/relevance/detail/copied_rows.hpp>
#include <evidence/relevance/detail/groups.hpp>
#include <evidence/relevance/detail/width_search.hpp>
#include <evidence/relevance/model.hpp>
#include <evidence/statistics/detail/outsized_rows.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace evidence::detail {

template <class Scalar>
using RelevanceRequest = Request<Scalar, RelevanceOptions>;

template <class Scalar>
Columns<Work<Scalar>> columns_from(const RowSource<Scalar>& rows,
                                   const RelevanceRequest<Scalar>& request) {
  const RelevanceOptions& options = request.options;
  check(options);
  return columns_from<Work<Scalar>>(
      summarise(rows, {1, Solver::careful, options.threads, options.memory_limit}), options,
      request.prior_mean, epsilon<Scalar>);
}

template <class Scalar>
Columns<Work<Scalar>> columns_from(const AnyBasis<Scalar>& basis,
                                   const SufficientStatistics<Scalar>& statistics,
                                   const RelevanceRequest<Scalar>& request) {
  check(request.options);
  require_size("the basis", basis.size(), statistics.columns(), "functions");
  return columns_from<Work<Scalar>>(Access::state(statistics), request.options, request.prior_mean,
                                    epsilon<Scalar>);
}

template <class Scalar>
RelevanceState<Scalar> ard_state(const AnyBasis<Scalar>& basis,
                                 const Columns<Work<Scalar>>& columns,
                                 const RelevanceOptions& options) {
  RelevanceState<Scalar> state{basis, ArdFit<Work<Scalar>>(columns, options).run()};
  add_doubt(state.fit, columns);
  return state;
}

/// The model, marked as inaccurate if it is exact only because outsized rows hide the others'
/// noise.
template <class Scalar>
RelevanceModel<Scalar> checked_model(RelevanceState<Scalar> state, const RowSource<Scalar>& rows,
                                     const RelevanceOptions& options) {
  if (state.fit.termination == Termination::no_noise) {
    const FrameOptions frame({options.intercept, options.standardize});
    const auto data =
        Decomposer<Work<Scalar>>(
            summarise(rows, {1, Solver::careful, options.threads, options.memory_limit}), frame,
            epsilon<Scalar>)
            .run(false);
    if (outsized_rows_hide_data(rows, data.value(), frame)) state.fit.estimated_error = 1;
  }
  return Access::make<RelevanceModel<Scalar>>(std::move(state));
}

template <class Scalar>
RelevanceModel<Scalar> checked_model(RelevanceState<Scalar> state,
                                     const SufficientStatistics<Scalar>& statistics) {
  if (state.fit.termination == Termination::no_noise &&
      Access::state(statistics).may_hide_noise(epsilon<Scalar>))
    state.fit.estimated_error = 1;
  return Access::make<RelevanceModel<Scalar>>(std::move(state));
}

template <class Scalar>
RelevanceModel<Scalar> fit_ard_model(const RowSource<Scalar>& rows,
                                     const RelevanceRequest<Scalar>& request) {
  return checked_model(ard_state(rows.basis(), columns_from(rows, request), request.options), rows,
                       request.options);
}

template <class Scalar>
RelevanceModel<Scalar> fit_ard_model(const AnyBasis<Scalar>& basis,
                                     const SufficientStatistics<Scalar>& statistics,
                                     const RelevanceRequest<Scalar>& request) {
  return checked_model(ard_state(basis, columns_from(basis, statistics, request), request.options),
                       statistics);
}

template <class Scalar>
RelevanceModel<Scalar> fit_groups_model(const RowSource<Scalar>& rows,
                                        const std::vector<Group>& groups,
                                        const RelevanceRequest<Scalar>& request) {
  const std::vector<Group> complete = complete_groups(groups, rows.basis().size());
  return checked_model(
      group_state(rows.basis(), columns_from(rows, request), complete, request.options), rows,
      request.options);
}

template <class Scalar>
RelevanceModel<Scalar> fit_groups_model(const AnyBasis<Scalar>& basis,
                                        const SufficientStatistics<Scalar>& statistics,
                                        const std::vector<Group>& groups,
                                        const RelevanceRequest<Scalar>& request) {
  const std::vector<Group> complete = complete_groups(groups, basis.size());
  return checked_model(
      group_state(basis, columns_from(basis, statistics, request), complete, request.options),
      statistics);
}

/// Any kernel. The Gaussian ones keep their type, since the model reports their width.
template <class Scalar>
using AnyKernel = std::variant<GaussianKernel, GaussianKernelSearch, KernelFamily<Scalar>>;

template <class Scalar, class Kernel>
AnyKernel<Scalar> any_kernel(const Kernel& kernel) {
  if constexpr (std::is_same_v<Kernel, GaussianKernel> ||
                std::is_same_v<Kernel, GaussianKernelSearch>) {
    return kernel;
  } else {
    return family_of<Scalar>(kernel);
  }
}

/// A kernel is centred on the rows, so these must be dense and in memory.
template <class Scalar>
RelevanceModel<Scalar> fit_rvm_model(const AnyKernel<Scalar>& kernel, const View<Scalar>& x,
                                     const View<Scalar>& t, const RowWeights<Work<Scalar>>& weights,
                                     const RelevanceRequest<Scalar>& request) {
  check(request.options);
  if (request.prior_mean) fail("fit_rvm takes no prior mean: subtract it from t");
  if (weights.counts.size() > 0 || weights.size != RowSize::none)
    fail("fit_rvm takes either Counts or Precisions, and no other vector");
  require_target_rows<Scalar>("X", x, t);
  const auto fitted = [&](const KernelData<Scalar>& data) {
    return std::visit([&](const auto& held) { return rvm_state(held, data, request.options); },
                      kernel);
  };
  RelevanceState<Scalar> state = fitted({x, t, weights});
  const CopiedRows<Work<Scalar>> copied(x, t, weights);
  if (copied.copies.are_many() &&
      3 * state.fit.gammas.sum() > static_cast<Work<Scalar>>(copied.copies.distinct) &&
      state.fit.termination != Termination::stopped) {
    RelevanceState<Scalar> once = fitted({x, t, copied.merged});
    if (copied.copies.mislead(state.fit.weights.noise_variance, once.fit.weights.noise_variance))
      state = std::move(once);
  }
  return Access::make<RelevanceModel<Scalar>>(std::move(state));
}

EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_ard_model(const RowSource<double>&,
                                                          const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_ard_model(const AnyBasis<double>&,
                                                          const SufficientStatistics<double>&,
                                                          const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_groups_model(const RowSource<double>&,
                                                             const std::vector<Group>&,
                                                             const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_groups_model(const AnyBasis<double>&,
                                                             const SufficientStatistics<double>&,
                                                             const std::vector<Group>&,
                                                             const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_rvm_model(const AnyKernel<double>&,
                                                          const View<double>&, const View<double>&,
                                                          const RowWeights<double>&,
                                                          const RelevanceRequest<double>&));

}  // namespace evidence::detail
