#pragma once

// The one loop for any likelihood that is not a Gaussian of even noise (PRML 4.3.3). Each pass
// stands a Gaussian row in for every row, with the same slope and curvature at the present weights.

#include <evidence/likelihood/detail/row_likelihood.hpp>
#include <evidence/search/detail/backtrack.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

namespace evidence::detail {

template <class Real>
struct PassTotals {
  Real log_likelihood = 0;
  Real residual_square = 0;  ///< of the working targets about eta, under the working weights
};

/// The function's values eta at a batch's rows.
template <class Real>
using RowFunction = std::function<Vector<Real>(const Batch<Real>&)>;

/// Calls visit(rows) with the batch's working targets and precisions, and returns its totals.
template <class Real, class Visit>
PassTotals<Real> with_working_rows(Batch<Real> batch, const RowLikelihood<Real>& likelihood,
                                   Vector<Real> eta, int allowed_threads, const Visit& visit) {
  constexpr Index block = 256;
  Vector<Real> weights(batch.rows());
  Matrix<Real> totals(2, (batch.rows() + block - 1) / block);
  const Real dispersion = likelihood.dispersion();
  const Index threads = threads_for(allowed_threads, 500 * static_cast<double>(batch.rows()));
  in_parallel(threads, [&](Index part) {
    std::array<RowScore<Real>, block> scores;
    for_each_block(batch.rows(), block, part, threads, [&](Index first, Index count) {
      likelihood.score(batch.middle(first, count), &eta(first), scores.data());
      PassTotals<Real> sum;
      for (Index i = first; i < first + count; ++i) {
        const RowScore<Real>& row = scores.data()[i - first];
        weights(i) = 0;
        if (batch.count(i) == 0) continue;
        // A working target over 1,000 deviations away would swamp the sums of the others.
        weights(i) = std::max({row.weight, squared(row.slope / 1000) / dispersion, Real{1e-100}});
        eta(i) += row.slope / weights(i);
        sum.log_likelihood += batch.count(i) * row.log_density;
        sum.residual_square += batch.count(i) * row.slope * (row.slope / weights(i));
      }
      totals(0, first / block) = sum.log_likelihood;
      totals(1, first / block) = sum.residual_square;
    });
  });
  batch.t = view_of(eta);
  batch.precisions = weights.data();
  visit(batch);
  const auto total = [&](Index k) {
    return sum_over(totals.cols(), [&](Index b) { return totals(k, b); });
  };
  return {total(0), total(1)};
}

/// The working rows of a table. Each pass over them sets `totals`. All but `eta` must outlive it.
template <class Real>
Table<Real> working_table(const Table<Real>& table, const RowLikelihood<Real>& likelihood,
                          RowFunction<Real> eta, int threads, PassTotals<Real>& totals) {
  return [&, eta = std::move(eta), threads](const VisitBatch<Real>& visit) {
    totals = {};
    table([&](const Batch<Real>& batch) {
      const PassTotals<Real> own = with_working_rows(batch, likelihood, eta(batch), threads, visit);
      totals.log_likelihood += own.log_likelihood;
      totals.residual_square += own.residual_square;
    });
  };
}

/// Newton's method on the log likelihood less the prior's penalty, with step halving. Returns
/// whether it settled. `Problem` holds the Gaussian fit to the latest working rows, and has
///   weighed_at()     the weights at which those rows were made; none if they came from elsewhere
///   objective()      what is to be raised, at those weights
///   proposal()       the fit's weights, and promised_gain(), what the working rows expect of them
///   weigh(w)         a pass at w, which returns the objective there
///   solve()          a fit to the rows of that pass
template <class Real, class Problem>
bool reweigh(Problem& problem, int most_passes) {
  for (int pass = 0; pass < most_passes; ++pass) {
    if (problem.has_settled()) return true;
    const Vector<Real> to = problem.proposal();
    const bool is_first = problem.weighed_at().size() == 0;
    const Vector<Real> from = is_first ? to : problem.weighed_at();
    // A step that prunes a group may be promised a loss.
    const Real least = is_first
                           ? -infinity<Real>
                           : problem.objective() + std::min<Real>(2 * problem.promised_gain(), 0) -
                                 problem.rounding();
    const auto attempt = [&](Real length) {
      return problem.weigh(tabulate(to.size(), [&](Index j) {
        return from(j) + length * (to(j) - from(j));
      })) >= least;
    };
    if (!backtrack<Real>(1, 0, attempt)) return false;
    problem.solve();
  }
  return problem.has_settled();
}

}  // namespace evidence::detail
