#pragma once

#include <evidence/detail/algebra/refinement.hpp>
#include <evidence/statistics/detail/jacobi_routes.hpp>
#include <evidence/statistics/detail/scaled_problem.hpp>

#include <algorithm>
#include <cmath>

// The tall and wide routes tridiagonalise a Gram matrix, with errors relative to its largest
// eigenvalue, and refine from the rows what that leaves unresolved. These rules serve both.
namespace evidence::detail {

/// Below about a millisecond of work, the careful route's extra digits are as good as free.
inline bool repays_refinement(Index side, Index length) {
  return side > 64 || squared(static_cast<double>(side)) * static_cast<double>(length) > 2e7;
}

/// The smallest eigenvalue whose root keeps its digits when a product with columns of this norm
/// is rounded, and stands well clear of a `noise` at which the careful route would drop it.
template <class Real>
Real least_refined_eigenvalue(Real column_norm, Real tolerance, Real noise) {
  return std::max(squared(epsilon<Real> * column_norm / tolerance), 16 * noise);
}

/// Completes a refined result. Its sensitivities are those of the largest column, so where the
/// columns differ in size and that bound begins to matter, it leaves the data to the careful route.
template <class Real>
EVIDENCE_COLD bool accept_refined(ScaledProblem<Real>& problem, Real error) {
  Decomposition<Real>& result = problem.result;
  result.solver = Solver::careful;
  result.gram_error = error;
  problem.set_uniform_sensitivities();
  if (!problem.is_accurate()) return false;
  if (problem.spread(result.frame.raw_norms) <= 4) return true;
  Real bound = result.largest_relative_sensitivity();
  for (const Target<Real>& target : result.targets) {
    const Real exact_fit = squared(result.frame.rounding()) * target.total();
    if (result.rank() == result.frame.most_rank() || target.residual <= exact_fit) continue;
    const Real weights = std::sqrt(result.least_squares_norm(target.components));
    bound = std::max(bound, result.sensitivities(0) * weights / std::sqrt(target.residual));
  }
  return bound <= std::sqrt(result.frame.data_epsilon);
}

}  // namespace evidence::detail
