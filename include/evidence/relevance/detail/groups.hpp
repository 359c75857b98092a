#pragma once

#include <evidence/relevance/detail/add_doubt.hpp>
#include <evidence/relevance/detail/group_search.hpp>
#include <evidence/relevance/state.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Checks the groups, and puts any columns that they leave out in a last one named "rest".
inline std::vector<Group> complete_groups(std::vector<Group> groups, Index features) {
  std::vector<const Group*> owners(static_cast<std::size_t>(features));
  std::set<std::string> names;
  for (const Group& group : groups) {
    if (!names.insert(group.name).second) fail("two groups are named \"", group.name, '"');
    if (group.columns.empty()) fail("the group \"", group.name, "\" has no columns");
    for (const Index j : group.columns) {
      if (j < 0 || j >= features) {
        fail("the group \"", group.name, "\" has column ", j, ", but columns run from 0 to ",
             features - 1);
      }
      if (const Group* owner = std::exchange(item(owners, j), &group)) {
        fail("column ", j, " is given twice: in \"", owner->name, "\" and in \"", group.name, '"');
      }
    }
  }
  Group rest{"rest", {}};
  for (Index j = 0; j < features; ++j) {
    if (item(owners, j) == nullptr) rest.columns.push_back(j);
  }
  if (rest.columns.empty()) return groups;
  if (names.count(rest.name) > 0) {
    fail("column ", rest.columns.front(), " is in no group, and the name \"rest\" is taken");
  }
  groups.push_back(std::move(rest));
  return groups;
}

/// For groups that are complete.
template <class Scalar>
RelevanceState<Scalar> group_state(AnyBasis<Scalar> basis, const Columns<Work<Scalar>>& columns,
                                   const std::vector<Group>& groups,
                                   const RelevanceOptions& options) {
  using Real = Work<Scalar>;
  if (options.threshold > 0) fail("the option threshold is for fit_ard and fit_rvm, not groups");
  RelevanceState<Scalar> state{std::move(basis), GroupSearch<Real>(columns, groups, options).run()};
  for (const Group& group : groups) {
    Real alpha = group.penalized ? infinity<Real> : 0;
    Real gamma = 0;
    for (const Index j : group.columns) {
      alpha = std::min(alpha, state.fit.alphas(j));
      gamma += state.fit.gammas(j);
    }
    // A column that never varied keeps its group's prior, if that is proper and in its own units.
    const Real deviation = group.penalized && !options.standardize ? 1 / std::sqrt(alpha) : 0;
    for (const Index j : group.columns) {
      if (columns.frame.scale(j) != 0 || std::isinf(alpha)) continue;
      state.fit.weights.constants.push_back({j, deviation});
    }
    state.groups.push_back({group, static_cast<Scalar>(alpha), static_cast<Scalar>(gamma)});
  }
  add_doubt(state.fit, columns, groups);
  return state;
}

}  // namespace evidence::detail
