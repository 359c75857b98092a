#pragma once

// The fits behind `fit_ard`, `fit_groups` and `fit_rvm`. They are templates on the scalar alone, so
// they can be compiled once, or called from another language.

#include <evidence/fit/row_source.hpp>
#include <evidence/relevance/detail/ard.hpp>
#include <evidence/relevance/detail/copied_rows.hpp>
#include <evidence/relevance/detail/groups.hpp>
#include <evidence/relevance/detail/width_search.hpp>
#include <evidence/relevance/model.hpp>
#include <evidence/statistics/detail/outsized_rows.hpp>
#include <evidence/statistics/sufficient_statistics.hpp>

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace evidence::detail {

template <class Scalar>
using RelevanceRequest = Request<Scalar, RelevanceOptions>;

/// Rows as a basis sees them: a source, or the statistics of rows that are gone.
template <class Scalar>
class RelevanceRows {
  using Real = Work<Scalar>;

 public:
  RelevanceRows(RowSource<Scalar> rows) : basis_(rows.basis()), source_(std::move(rows)) {}

  template <class Basis>
  RelevanceRows(const Basis& basis, const evidence::RowSource<Scalar>& rows)
      : RelevanceRows(rows.through({}, basis)) {}

  template <class Basis>
  RelevanceRows(const Basis& basis, const SufficientStatistics<Scalar>& statistics)
      : basis_(basis_for<Scalar>(basis, 1, statistics.columns())),
        statistics_(&Access::state(statistics)) {
    require_size("the basis", basis_.size(), statistics.columns(), "functions");
  }

  const AnyBasis<Scalar>& basis() const { return basis_; }

  Columns<Real> columns(const RelevanceRequest<Scalar>& request) const {
    check(request.options);
    return columns_from<Real>(summary(request.options), request.options, request.prior_mean,
                              epsilon<Scalar>);
  }

  /// Marked as inaccurate if it is exact only because outsized rows hide the others' noise.
  RelevanceModel<Scalar> model(RelevanceState<Scalar> state,
                               const RelevanceOptions& options) const {
    if (state.fit.termination == Termination::no_noise && hides_noise(options))
      state.fit.estimated_error = 1;
    return Access::make<RelevanceModel<Scalar>>(std::move(state));
  }

 private:
  Summary<Real> summary(const RelevanceOptions& options) const {
    if (!source_) return *statistics_;
    return summarise(*source_, {1, Solver::careful, options.threads, options.memory_limit});
  }

  bool hides_noise(const RelevanceOptions& options) const {
    if (!source_) return statistics_->may_hide_noise(epsilon<Scalar>);
    const FrameOptions frame({options.intercept, options.standardize});
    const auto data = Decomposer<Real>(summary(options), frame, epsilon<Scalar>).run(false);
    return outsized_rows_hide_data(*source_, data.value(), frame);
  }

  AnyBasis<Scalar> basis_;
  std::optional<RowSource<Scalar>> source_;
  const Summary<Real>* statistics_ = nullptr;
};

template <class Scalar>
Scalar scalar_of_rows(const evidence::RowSource<Scalar>&);
template <class Scalar>
Scalar scalar_of_rows(const SufficientStatistics<Scalar>&);

/// The scalar of either kind of rows. No other type has one.
template <class Given>
using RowsScalar = decltype(detail::scalar_of_rows(std::declval<const Given&>()));

template <class Scalar>
RelevanceModel<Scalar> fit_ard_model(const std::common_type_t<RelevanceRows<Scalar>>& rows,
                                     const RelevanceRequest<Scalar>& request) {
  const Columns<Work<Scalar>> columns = rows.columns(request);
  RelevanceState<Scalar> state{rows.basis(), ArdFit<Work<Scalar>>(columns, request.options).run()};
  add_doubt(state.fit, columns);
  return rows.model(std::move(state), request.options);
}

template <class Scalar>
RelevanceModel<Scalar> fit_groups_model(const std::common_type_t<RelevanceRows<Scalar>>& rows,
                                        const std::vector<Group>& groups,
                                        const RelevanceRequest<Scalar>& request) {
  const std::vector<Group> complete = complete_groups(groups, rows.basis().size());
  return rows.model(group_state(rows.basis(), rows.columns(request), complete, request.options),
                    request.options);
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

EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_ard_model(const RelevanceRows<double>&,
                                                          const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_groups_model(const RelevanceRows<double>&,
                                                             const std::vector<Group>&,
                                                             const RelevanceRequest<double>&));
EVIDENCE_ENTRY_POINT(RelevanceModel<double> fit_rvm_model(const AnyKernel<double>&,
                                                          const View<double>&, const View<double>&,
                                                          const RowWeights<double>&,
                                                          const RelevanceRequest<double>&));

}  // namespace evidence::detail
