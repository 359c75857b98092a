#pragma once

#include <evidence/statistics/detail/jacobi_routes.hpp>
#include <evidence/statistics/detail/scaled_problem.hpp>
#include <evidence/statistics/detail/tall_route.hpp>
#include <evidence/statistics/detail/wide_route.hpp>

#include <optional>
#include <utility>

namespace evidence::detail {

/// Takes a summary to its decomposition by the cheapest route that is accurate:
///   tall     tridiagonalise Phi'Phi: errors are relative to the largest eigenvalue
///   wide     tridiagonalise Phi Phi'
///   refined  either of those, and then the rows again for the small directions alone
///   scaled   Cholesky of Phi'Phi, then Jacobi: the columns' units do not matter
///   careful  pivoted QR of the factor, then Jacobi: nothing is squared
template <class Real>
class Decomposer {
 public:
  Decomposer(Summary<Real> summary, const FrameOptions& options, Real data_epsilon)
      : problem_(std::move(summary), options, data_epsilon) {}

  /// From a factor of centred rows: see `ScaledProblem`.
  Decomposer(Matrix<Real> factor, const Vector<Real>& raw_norms, Frame<Real> rows, Solver solver,
             int threads)
      : problem_(std::move(factor), raw_norms, std::move(rows), solver, threads) {}

  /// With `may_give_up`, a Gram summary that is not accurate enough, even with `reread`, gives
  /// nothing, and the caller makes a factor. Without it, the result carries its estimated error.
  std::optional<Decomposition<Real>> run(bool may_give_up, const Reread<Real>& reread = {}) &&;

 private:
  bool through_gram(bool must_answer, const Reread<Real>& reread) {
    const Scatter<Real>& scatter = problem_.scatter;
    const Index size = problem_.live_count();
    if (!scatter.has_square() && scatter.pending_count <= size) {
      return WideRoute<Real>(problem_).run(must_answer);
    }
    const Matrix<Real> gram = scatter.gram(problem_.scale);
    TallRoute<Real> tall(problem_, gram);
    if (tall.direct()) return true;
    if (must_answer) return decompose_scaled(problem_, gram, true);
    // Another pass over many rows can cost more than Jacobi's method.
    const double gram_pass =
        static_cast<double>(problem_.frame().rows) * squared(static_cast<double>(size));
    if (!scatter.has_factor() && jacobi_cost(size, size) < gram_pass) {
      return decompose_scaled(problem_, gram, false) || tall.refined(reread);
    }
    return tall.refined(reread) || decompose_scaled(problem_, gram, false);
  }

  ScaledProblem<Real> problem_;
};

template <class Real>
std::optional<Decomposition<Real>> Decomposer<Real>::run(bool may_give_up,
                                                         const Reread<Real>& reread) && {
  const Solver solver = problem_.solver;
  const bool has_factor = problem_.scatter.has_factor();
  if (solver == Solver::careful && !has_factor) {
    fail("Solver::careful needs statistics that were not made with Solver::fast");
  }
  // Jacobi's method takes about a millisecond on a factor this narrow.
  const bool is_small_factor = has_factor && problem_.scatter.cols() <= 64;
  const bool try_gram = solver == Solver::fast || (solver == Solver::automatic && !is_small_factor);
  const bool must_answer = solver == Solver::fast || (!has_factor && !may_give_up);
  if (!try_gram || !through_gram(must_answer, reread)) {
    if (!has_factor) return std::nullopt;
    decompose_carefully(problem_);
  }
  Decomposition<Real>& result = problem_.result;
  for (Target<Real>& target : result.targets) result.remove_rounding(target, problem_.norms);
  return std::move(result);
}

EVIDENCE_ENTRY_POINT(
    std::optional<Decomposition<double>> Decomposer<double>::run(bool, const Reread<double>&) &&);

}  // namespace evidence::detail
