#pragma once

// The exact step for one group. Newton's method climbs the nearest peak; this finds the far ones,
// and decides which groups are in the model at all.

#include <evidence/detail/algebra/symmetric_eigen.hpp>
#include <evidence/groups/detail/newton_problem.hpp>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace evidence::detail {

/// A problem of one group, along the eigenvectors of its Gram matrix. With eigenvalues k_i and the
/// target's components y_i,
///   D(v) = residual + sum y_i^2 / (1 + v k_i),   ln det A = sum ln(1 + v k_i).
template <class Real>
class OneGroup {
 public:
  /// Eigenvalues below `least` are rounding.
  OneGroup(const GroupProblem<Real>& problem, Real least) : cost_(problem.cost) {
    const Index size = problem.width(0);
    const Matrix<Real>& matrix = problem.products.matrix;
    const bool is_gram = problem.products.form == Form::gram;
    // From a square factor F of the group, F F' has the same eigenvalues, and gives y directly.
    Matrix<Real> square =
        is_gram ? tabulate(size, size,
                           [&](Index i, Index j) { return matrix(std::min(i, j), std::max(i, j)); })
                : gram_of<Real>({matrix.data(), size, size, matrix.rows(), 1}, nullptr, 1);
    const Real unit = unit_scale(max_over(size, [&](Index i) { return square(i, i); }));
    shift_and_scale<Real>(square.data(), square.data(), square.size(), 0, unit);
    const SymmetricEigen<Real> eigen(square);
    const Vector<Real> along =
        eigen.components_of(tabulate(size, [&](Index i) { return matrix(i, size); }));
    least = std::max(least * unit, 64 * epsilon<Real> * eigen.values()(0));
    Index rank = 0;
    while (rank < size && eigen.values()(rank) > least) ++rank;
    eigenvalues_ = tabulate(rank, [&](Index i) { return eigen.values()(i) / unit; });
    squares_ = tabulate(
        rank, [&](Index i) { return squared(along(i)) / (is_gram ? eigenvalues_(i) : 1); });
    residual_ =
        is_gram ? std::max<Real>(
                      matrix(size, size) - sum_over(rank, [&](Index i) { return squares_(i); }), 0)
                : squared(matrix(size, size)) +
                      sum_over(size - rank, [&](Index i) { return squared(along(rank + i)); });
  }

  Real log_evidence(Real ratio) const {
    Real misfit = residual_;
    Real log_determinant = 0;
    Real product = 1;  // A logarithm is taken only when the product grows large.
    for (Index i = 0; i < eigenvalues_.size(); ++i) {
      const Real growth = 1 + ratio * eigenvalues_(i);
      misfit += squares_(i) / growth;
      product *= growth;
      if (product > Real{1e100}) log_determinant += std::log(std::exchange(product, 1));
    }
    return -(cost_(misfit) + log_determinant + std::log(product)) / 2;
  }

  /// The best of `current`, 0, and a scan of ln v. A peak is about one unit of ln v wide or more
  /// at its foot, so steps of a half pass over none.
  Real best_ratio(Real current) const {
    if (eigenvalues_.size() == 0) return 0;
    Real best = 0;
    Real top = log_evidence(0);
    const auto consider = [&](Real ratio) {
      const Real value = log_evidence(ratio);
      if (value > top) std::tie(best, top) = std::pair(ratio, value);
    };
    // Below the first end the group does nothing, and past the second it only costs.
    const Real first = Real{1e-4} / eigenvalues_(0);
    const Real signal =
        max_over(squares_.size(), [&](Index i) { return squares_(i) / eigenvalues_(i); });
    const Real last = std::min(2 * signal * cost_.beta(residual_),
                               1 / (epsilon<Real> * eigenvalues_(eigenvalues_.size() - 1)));
    for (Real ratio = first; ratio < last; ratio *= std::exp(Real{0.5})) consider(ratio);
    for (Real step = Real{0.25}; step > Real{0.01} && best > 0; step /= 2) {
      const Real centre = best;
      consider(centre * std::exp(step));
      consider(centre * std::exp(-step));
    }
    consider(current);
    return best;
  }

 private:
  MisfitCost<Real> cost_;
  Vector<Real> eigenvalues_;
  Vector<Real> squares_;
  Real residual_ = 0;
};

/// Calls visit(first, end, problem of those groups given the others) for each span of groups
/// between two of `cuts` that has any columns. `visit` may change the span's ratios, and later
/// spans see that. Each half is integrated out of the other in turn, so all spans cost about two
/// factorisations together.
template <class Real, class Visit>
void for_each_span(const GroupProblem<Real>& problem, const Index* cuts, Index spans,
                   const Vector<Real>& ratios, const Visit& visit) {
  // The halves are by columns, so that a wide group is integrated out once, and not at every depth.
  const auto imbalance = [&](Index k) {
    return std::abs(2 * problem.start(cuts[k] - cuts[0]) - problem.start(cuts[spans] - cuts[0]));
  };
  Index middle = spans / 2;
  for (Index k = 1; k < spans; ++k) middle = imbalance(k) < imbalance(middle) ? k : middle;
  for (const auto& [from, to] : {std::pair(Index{0}, middle), std::pair(middle, spans)}) {
    if (problem.start(cuts[from] - cuts[0]) == problem.start(cuts[to] - cuts[0])) continue;
    const GroupProblem<Real> part = problem.given_others(
        cuts[from] - cuts[0], cuts[to] - cuts[0],
        tabulate(problem.groups(), [&](Index g) { return ratios(cuts[0] + g); }));
    if (to - from == 1) {
      visit(cuts[from], cuts[to], part);
    } else {
      for_each_span(part, cuts + from, to - from, ratios, visit);
    }
  }
}

/// Takes each group in turn to its best ratio, given the others. A wide group's eigenvalues cost
/// several Newton steps, so it is left alone unless it is pruned or is a curve.
template <class Real>
Vector<Real> sweep_groups(const GroupProblem<Real>& problem, const GroupPoint<Real>& point) {
  constexpr Index widest = 128;
  Vector<Real> ratios = point.ratios;
  const Vector<Index> cuts = tabulate(problem.groups() + 1, [](Index g) { return g; });
  const Real rounding = 256 * epsilon<Real>;
  for_each_span(problem, cuts.data(), problem.groups(), ratios,
                [&](Index g, Index /*end*/, const GroupProblem<Real>& alone) {
                  const bool is_curve =
                      std::count(problem.curves.begin(), problem.curves.end(), g) > 0;
                  if (problem.width(g) > widest && ratios(g) > 0 && !is_curve) return;
                  const Real least = problem.mean_square(g) * rounding *
                                     (problem.products.form == Form::gram ? 1 : rounding);
                  ratios(g) = OneGroup<Real>(alone, least).best_ratio(ratios(g));
                });
  return ratios;
}

}  // namespace evidence::detail
