#pragma once

#include <evidence/groups/detail/newton_problem.hpp>
#include <evidence/relevance/detail/solution.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace evidence::detail {

/// 0 to count - 1 in an order whose every beginning is spread evenly over them: steps of about the
/// golden ratio of the count, around a circle.
inline std::vector<Index> spread_order(Index count) {
  auto step = static_cast<Index>(0.6180339887 * static_cast<double>(count));
  while (std::gcd(step, count) > 1) ++step;
  std::vector<Index> order;
  for (Index i = 0; i < count; ++i) order.push_back(i == 0 ? 0 : (order.back() + step) % count);
  return order;
}

/// Prior deviations under which `most_columns` spread over the columns share one alpha, and the
/// others are pruned. The largest is near 1.
template <class Real>
Vector<Real> one_alpha_deviations(const Columns<Real>& columns, Index most_columns) {
  const std::vector<Index> order = spread_order(columns.features());
  Vector<Real> deviations = filled<Real>(columns.features(), 0);
  for (Index i = 0; i < std::min(columns.features(), most_columns); ++i) {
    const Index j = item(order, i);
    if (columns.norms(j) > 0) deviations(j) = columns.prior_unit(j);
  }
  return deviations * unit_scale(deviations.maxCoeff());
}

/// Whether no common factor v on these prior variances can give a log evidence above `mark`. This
/// spares a decomposition when the columns are a triangle R, which gives two bounds:
///   det C >= prod (1 + v R_jj^2),   t'C^-1 t >= RSS + e / (1 + v |R't|^2 / e),   e = t't - RSS.
/// The second is Jensen's inequality. False means only that the bounds cannot tell.
template <class Real>
bool is_surely_below(const Columns<Real>& columns, const Vector<Real>& deviations, Real mark) {
  const Index size = columns.features();
  if (columns.height() != size + 1 || columns.stored.cols() < size) return false;
  const Real* t = columns.target.data();
  Real pull = 0;
  Real trace = 0;
  for (Index j = 0; j < size; ++j) {
    const Real* column = &columns.stored(0, j);
    if (std::any_of(column + j + 1, column + size + 1, [](Real x) { return x != 0; })) return false;
    pull += squared(deviations(j) * dot(column, t, j + 1));
    trace += squared(deviations(j) * column[j]);
  }
  const Real explained = dot(t, t, size);
  const Likelihood<Real> likelihood = columns.likelihood();
  const MisfitCost<Real> cost{likelihood.rows.freedom, likelihood.fixed_beta};
  const auto is_below = [&](Real energy, Real log_determinant) {
    return likelihood.log_evidence_offset() - (cost(energy) + log_determinant) / 2 < mark;
  };
  // The determinant grows with v and the energy falls, so each doubling is bounded from its ends.
  Real log_determinant = 0;
  for (Real v = 1 / std::max(trace, pull / explained); std::isnormal(v); v *= 2) {
    const Real energy = squared(t[size]) + explained / (1 + v * pull / explained);
    if (!is_below(energy, log_determinant)) return false;
    log_determinant = sum_over(size, [&](Index j) {
      return std::log1p(v * squared(deviations(j) * columns.stored(j, j)));
    });
    if (is_below(squared(t[size]), log_determinant)) return true;
  }
  return false;
}

/// The best common factor on these deviations, over the columns at their full height.
template <class Real>
Solution<Real> solve_in_full(const Columns<Real>& columns, const Vector<Real>& deviations) {
  const Index features = columns.features();
  Vector<Real> room;
  const auto column = [&](Index j) {
    const Real* values = j < features ? columns.column(j, room) : columns.target.data();
    return Eigen::Map<const Vector<Real>>(values, columns.height());
  };
  return solve_scale(deviations, columns.height(), column, columns, columns.likelihood(),
                     Solver::automatic);
}

}  // namespace evidence::detail
