#pragma once

#include <evidence/basis/concatenated.hpp>
#include <evidence/detail/errors.hpp>
#include <evidence/detail/memory.hpp>
#include <evidence/detail/threads.hpp>
#include <evidence/statistics/options.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace evidence {

/// Where a search stands after a step.
struct RelevanceProgress {
  int iterations = 0;
  double log_evidence = 0;
  Index active = 0;  ///< how many columns are in the model
};

struct RelevanceOptions {
  Intercept intercept = Intercept::flat;
  /// Put each alpha on columns of unit deviation. Weights keep the caller's units.
  bool standardize = false;
  /// The most threads to use, in fitting and in predicting. 0 is one per core, and 1 starts none.
  int threads = 0;
  /// Keep a column only if it adds more than this to the log evidence. Not for groups.
  double threshold = 0;
  /// Give a relevance vector machine a constant column that can be pruned. Needs `Intercept::none`.
  bool bias = false;
  /// Stop once no step has gain in log evidence > tolerance.
  double tolerance = 1e-8;
  /// A step moves one alpha or two, or for groups all of them.
  int max_iterations = 100000;
  /// Called on the caller's thread after each step. Returning false stops the search.
  std::function<bool(const RelevanceProgress&)> progress = {};
  /// In bytes. A fit whose matrices would take more is refused.
  std::uint64_t memory_limit = detail::default_memory_limit;
  /// Hold the noise precision at this value, and search over the alphas alone.
  std::optional<double> fixed_beta = {};
};

/// Columns of the design matrix, counted from 0, that share one alpha.
struct Group {
  std::string name;
  std::vector<Index> columns;
  /// If false, the weights are integrated out under a unit flat density, like a flat intercept.
  bool penalized = true;
};

/// A group for each part of `basis`, under these names.
template <class Scalar>
std::vector<Group> groups_of(const ConcatenatedBasis<Scalar>& basis,
                             const std::vector<std::string>& names) {
  const std::vector<AnyBasis<Scalar>> parts = basis.parts();
  detail::require_size("names", static_cast<Index>(names.size()), static_cast<Index>(parts.size()),
                       "entries");
  std::vector<Group> groups;
  Index column = 0;
  for (const auto& part : parts) {
    groups.push_back({names[groups.size()], {}});
    for (Index j = 0; j < part.size(); ++j) groups.back().columns.push_back(column++);
  }
  return groups;
}

namespace detail {

inline void check(const RelevanceOptions& options) {
  check_threads(options.threads);
  if (!(options.threshold >= 0) || !std::isfinite(options.threshold)) {
    fail("threshold must be finite and at least 0, but is ", options.threshold);
  }
  if (options.fixed_beta) require_positive("fixed_beta", *options.fixed_beta);
  require_positive("tolerance", options.tolerance);
  require_at_least("max_iterations", options.max_iterations, 1);
}

template <class Item>
Index count_of(const std::vector<Item>& items) {
  return static_cast<Index>(items.size());
}

template <class Items>
auto& item(Items& items, Index index) {
  return items[static_cast<std::size_t>(index)];
}

}  // namespace detail
}  // namespace evidence
