#pragma once

#include <evidence/detail/algebra/jacobi.hpp>
#include <evidence/detail/algebra/pivoted_factor.hpp>
#include <evidence/detail/handles.hpp>
#include <evidence/statistics/detail/scaled_problem.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

// The routes through a pivoted factor and Jacobi's method, to which the columns' units do not
// matter.
namespace evidence::detail {

/// What these routes cost on `side` vectors of this length, in operations of a matrix product that
/// would take as long. It is measured, and serves only to choose a route.
inline double jacobi_cost(Index side, Index length) {
  return 60 * squared(static_cast<double>(side)) * static_cast<double>(length);
}

/// sum_j (V_ji sizes_j)^2 for each direction i.
template <class Real>
Vector<Real> spread_along_directions(const Decomposition<Real>& data, const Vector<Real>& sizes) {
  const Matrix<Real>& vectors = data.directions->matrix();
  return tabulate(vectors.cols(), [&](Index i) {
    return sum_over(vectors.rows(), [&](Index j) { return squared(vectors(j, i) * sizes(j)); });
  });
}

template <class Real>
void decompose_factor(ScaledProblem<Real>& problem, PivotedFactor<Real> factor) {
  Decomposition<Real>& result = problem.result;
  prepare_for_jacobi(factor.rows, problem.features, result.threads);
  JacobiSweeps<Real> jacobi(factor.rows, problem.features);
  jacobi.run(result.threads);
  const Index rank = factor.rows.cols();
  const std::vector<Index> order = descending_order(jacobi.squared_norms());
  result.eigenvalues = pick(jacobi.squared_norms(), order);
  Matrix<Real> vectors(problem.features, rank);
  for (Index i = 0; i < rank; ++i) {
    shift_and_scale<Real>(&vectors(0, i), jacobi.column(order[static_cast<std::size_t>(i)]),
                          problem.features, 0, 1 / std::sqrt(result.eigenvalues(i)));
  }
  result.directions = share<DenseDirections<Real>, Directions<Real>>(std::move(vectors));
  const Vector<Real> spreads = spread_along_directions(result, result.frame.raw_norms);
  result.sensitivities =
      tabulate(rank, [&](Index i) { return result.frame.data_epsilon * std::sqrt(spreads(i)); });
  for (Index k = 0; k < problem.target_count(); ++k) {
    problem.target(k).components =
        pick(tabulate(rank, [&](Index i) { return jacobi.carried()(k, i); }), order);
    problem.target(k).residual = factor.residuals(k);
  }
}

/// Cholesky's factor of Phi'Phi. With `must_answer` it never gives up, however inaccurate.
template <class Real>
bool decompose_scaled(ScaledProblem<Real>& problem, const Matrix<Real>& gram, bool must_answer) {
  Decomposition<Real>& result = problem.result;
  const Real gram_error = problem.scatter.gram_error;
  const Index most_rank = result.frame.most_rank();
  // Unless it must answer, stop at the first pivot whose error alone passes the tolerance.
  const Real least_pivot = gram_error * (must_answer ? 16 : 1 / problem.tolerance());
  auto factor = pivoted_cholesky(gram, problem.noise(std::sqrt(least_pivot)), most_rank);
  const bool is_whole = factor.rows.cols() == problem.live_count();
  if (!is_whole && !must_answer) return false;
  decompose_factor(problem, std::move(factor));
  // Over an orthogonal design each term is 0; their sum bounds the scaled condition number.
  const Vector<Real> spreads = spread_along_directions(result, problem.norms);
  const Real condition =
      1 + sum_over(result.rank(), [&](Index i) { return spreads(i) / result.eigenvalues(i) - 1; });
  result.solver = Solver::fast;
  result.gram_error = gram_error * std::max<Real>(condition, 1);
  if (!is_whole && result.rank() < most_rank) result.gram_error = 1;
  problem.add_residual_errors(spreads);
  return must_answer || problem.is_accurate();
}

/// Pivoted QR of the summary's factor: nothing is squared.
template <class Real>
void decompose_carefully(ScaledProblem<Real>& problem) {
  problem.result.solver = Solver::careful;
  problem.result.gram_error = 0;
  decompose_factor(problem, pivoted_qr(problem.scatter.factor(problem.scale), problem.rank_noise(),
                                       problem.frame().most_rank()));
}

}  // namespace evidence::detail
