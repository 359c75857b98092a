#pragma once

// One call for each model with more than one alpha. As with `fit`, a row of `x` is a sample, and
// the extras come in any order: `RelevanceOptions`, `Counts` or `Precisions`, and `PriorMean`.
// The first extra has a default type so that the options can be written in braces.

#include <evidence/compare.hpp>
#include <evidence/fit.hpp>
#include <evidence/relevance/detail/groups.hpp>
#include <evidence/relevance/detail/sequential.hpp>
#include <evidence/relevance/detail/width_search.hpp>
#include <evidence/relevance/model.hpp>
#include <evidence/relevance/report.hpp>

#include <type_traits>
#include <utility>
#include <vector>

namespace evidence {
namespace detail {

/// Lets `compare` and `tune` take these models.
template <class Scalar>
Standing standing_of(Access /*key*/, const RelevanceModel<Scalar>& model) {
  const auto& fit = Access::state(model).fit;
  return {{fit.intercept, static_cast<double>(fit.count), static_cast<double>(fit.fingerprint)},
          fit.log_evidence,
          fit.unbounded,
          fit.alphas.minCoeff() == 0};
}

/// The extras of `fit`, with other options.
template <class Real>
struct RelevanceExtras {
  RelevanceOptions options;
  FitExtras<Real> others;

  template <class... Extras>
  explicit RelevanceExtras(const Extras&... extras) : others(pass_on(extras)...) {
    check(options);
  }

 private:
  FitOptions pass_on(const RelevanceOptions& given) {
    options = given;
    return {};
  }

  template <class Extra>
  static const Extra& pass_on(const Extra& extra) {
    static_assert(!std::is_same_v<Extra, FitOptions>, "these fits take RelevanceOptions");
    return extra;
  }
};

template <class Scalar>
Columns<Work<Scalar>> columns_from(const AnyBasis<Scalar>& basis, const View<Scalar>& x,
                                   const View<Scalar>& t,
                                   const RelevanceExtras<Work<Scalar>>& extras) {
  static_assert(std::is_floating_point_v<Scalar>, "the data must be float, double or long double");
  const RelevanceOptions& options = extras.options;
  return columns_from<Work<Scalar>>(
      summarise<Scalar>({{"X", x, &basis}, t, &extras.others.weights},
                        {1, Solver::careful, options.threads, options.memory_limit}),
      options, extras.others.prior_mean, epsilon<Scalar>);
}

template <class Scalar>
Columns<Work<Scalar>> columns_from(const AnyBasis<Scalar>& basis,
                                   const SufficientStatistics<Scalar>& statistics,
                                   const RelevanceExtras<Work<Scalar>>& extras) {
  require_size("the basis", basis.size(), statistics.columns(), "functions");
  if (extras.others.weights.given()) fail("give row weights to the statistics, with their rows");
  return columns_from<Work<Scalar>>(Access::state(statistics), extras.options,
                                    extras.others.prior_mean, epsilon<Scalar>);
}

/// `data` is views of x and t, or statistics.
template <class Scalar, class... Data>
RelevanceModel<Scalar> ard_model(const AnyBasis<Scalar>& basis,
                                 const RelevanceExtras<Work<Scalar>>& extras, const Data&... data) {
  return Access::make<RelevanceModel<Scalar>>(RelevanceState<Scalar>{
      basis,
      SequentialSearch<Work<Scalar>>(columns_from(basis, data..., extras), extras.options).run()});
}

template <class Scalar, class... Data>
RelevanceModel<Scalar> group_model(const AnyBasis<Scalar>& basis, const std::vector<Group>& groups,
                                   const RelevanceExtras<Work<Scalar>>& extras,
                                   const Data&... data) {
  const std::vector<Group> complete = complete_groups(groups, basis.size());
  return Access::make<RelevanceModel<Scalar>>(
      group_state(basis, columns_from(basis, data..., extras), complete, extras.options));
}

}  // namespace detail

/// Automatic relevance determination: an alpha for each weight, most of them infinite.
template <class Basis, class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
RelevanceModel<typename Inputs::Scalar> fit_ard(const Basis& basis,
                                                const Eigen::DenseBase<Inputs>& x,
                                                const Eigen::DenseBase<Targets>& t,
                                                const First& first = {}, const Extras&... extras) {
  using Scalar = typename Inputs::Scalar;
  return detail::ard_model(detail::erase_type<Scalar>(basis),
                           detail::RelevanceExtras<detail::Work<Scalar>>(first, extras...),
                           detail::Argument<Scalar>(x).view(),
                           detail::Argument<Scalar>(t).as_column());
}

/// The same with phi(x) = x.
template <class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
RelevanceModel<typename Inputs::Scalar> fit_ard(const Eigen::DenseBase<Inputs>& x,
                                                const Eigen::DenseBase<Targets>& t,
                                                const First& first = {}, const Extras&... extras) {
  return evidence::fit_ard(detail::columns_of(x), x, t, first, extras...);
}

/// From the statistics of this basis's values, as gathered from a stream or from shards.
template <class Basis, class Scalar, class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_ard(const Basis& basis, const SufficientStatistics<Scalar>& statistics,
                               const First& first = {}, const Extras&... extras) {
  return detail::ard_model<Scalar>(
      basis, detail::RelevanceExtras<detail::Work<Scalar>>(first, extras...), statistics);
}

template <class Scalar, class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_ard(const SufficientStatistics<Scalar>& statistics,
                               const First& first = {}, const Extras&... extras) {
  return evidence::fit_ard(LinearBasis<Scalar>(statistics.columns()), statistics, first, extras...);
}

/// An alpha for each group of columns. Columns in none of them form a last group, "rest".
template <class Basis, class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
RelevanceModel<typename Inputs::Scalar> fit_groups(
    const Basis& basis, const Eigen::DenseBase<Inputs>& x, const Eigen::DenseBase<Targets>& t,
    const std::vector<Group>& groups, const First& first = {}, const Extras&... extras) {
  using Scalar = typename Inputs::Scalar;
  return detail::group_model(detail::erase_type<Scalar>(basis), groups,
                             detail::RelevanceExtras<detail::Work<Scalar>>(first, extras...),
                             detail::Argument<Scalar>(x).view(),
                             detail::Argument<Scalar>(t).as_column());
}

template <class Inputs, class Targets, class First = RelevanceOptions, class... Extras>
RelevanceModel<typename Inputs::Scalar> fit_groups(const Eigen::DenseBase<Inputs>& x,
                                                   const Eigen::DenseBase<Targets>& t,
                                                   const std::vector<Group>& groups,
                                                   const First& first = {},
                                                   const Extras&... extras) {
  return evidence::fit_groups(detail::columns_of(x), x, t, groups, first, extras...);
}

template <class Basis, class Scalar, class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_groups(const Basis& basis,
                                  const SufficientStatistics<Scalar>& statistics,
                                  const std::vector<Group>& groups, const First& first = {},
                                  const Extras&... extras) {
  return detail::group_model<Scalar>(
      basis, groups, detail::RelevanceExtras<detail::Work<Scalar>>(first, extras...), statistics);
}

template <class Scalar, class First = RelevanceOptions, class... Extras>
RelevanceModel<Scalar> fit_groups(const SufficientStatistics<Scalar>& statistics,
                                  const std::vector<Group>& groups, const First& first = {},
                                  const Extras&... extras) {
  return evidence::fit_groups(LinearBasis<Scalar>(statistics.columns()), statistics, groups, first,
                              extras...);
}

/// Relevance vector regression (PRML 7.2.1): ARD over a kernel centred on each row of `x`. The
/// kernel is one of the library's, or a function of two vectors that several threads may call.
template <class Kernel, class Inputs, class Targets, class First = RelevanceOptions,
          class... Extras>
RelevanceModel<typename Inputs::Scalar> fit_rvm(const Kernel& kernel,
                                                const Eigen::DenseBase<Inputs>& x,
                                                const Eigen::DenseBase<Targets>& t,
                                                const First& first = {}, const Extras&... extras) {
  using Scalar = typename Inputs::Scalar;
  static_assert(std::is_floating_point_v<Scalar>, "the data must be float, double or long double");
  const detail::RelevanceExtras<detail::Work<Scalar>> given(first, extras...);
  if (given.others.prior_mean) detail::fail("fit_rvm takes no prior mean: subtract it from t");
  const detail::KernelData<Scalar> data(detail::Argument<Scalar>(x).view(),
                                        detail::Argument<Scalar>(t).as_column(),
                                        given.others.weights);
  return detail::Access::make<RelevanceModel<Scalar>>(
      detail::rvm_state(kernel, data, given.options));
}

}  // namespace evidence
