#pragma once

// `FitOptions`: the options of `fit` and `fit_targets`.

#include <evidence/search/options.hpp>
#include <evidence/statistics/options.hpp>

#include <cstdint>
#include <vector>

namespace evidence {

struct FitOptions {
  Intercept intercept = Intercept::flat;
  /// Make the prior isotropic in columns of unit deviation. Results keep the caller's units.
  bool standardize = false;
  /// The most threads to use, in fitting and in predicting. 0 is one per core, and 1 starts none.
  int threads = 0;
  EvidenceOptions search = {};
  Solver solver = Solver::automatic;
  /// In bytes. A fit whose matrices would take more is refused.
  std::uint64_t memory_limit = detail::default_memory_limit;
  /// In place of `standardize`, a flag for each column of Phi, to standardize only some.
  std::vector<bool> standardized_columns = {};
};

}  // namespace evidence
