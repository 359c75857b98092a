#pragma once

#include <evidence/groups/detail/cross_products.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace evidence::detail {

/// How the log evidence depends on the penalised misfit D, with beta held or else at its best, n /
/// D.
template <class Real>
struct MisfitCost {
  Real freedom = 0;  ///< n: the rows, less the weights under a flat prior
  std::optional<Real> fixed_beta = {};
  /// The D that rounding alone would leave. Adding it keeps an exact fit's optimum finite.
  Real floor = 0;

  Real beta(Real misfit) const { return fixed_beta ? *fixed_beta : freedom / (misfit + floor); }

  /// -2 ln p(t), less ln det A.
  Real operator()(Real misfit) const {
    return beta(misfit) * (misfit + floor) - freedom * std::log(beta(misfit) / (2 * pi<Real>));
  }

  /// Its second derivative in D. The first is beta.
  Real curvature(Real misfit) const { return fixed_beta ? 0 : -beta(misfit) / (misfit + floor); }
};

template <class Real>
struct GroupPoint;

/// Groups of consecutive columns, each with a variance ratio v = beta / alpha that is to be found.
/// A ratio of 0 prunes its group. Any columns under a flat prior are already projected out.
template <class Real>
struct GroupProblem {
  using Point = GroupPoint<Real>;

  CrossProducts<Real> products;
  std::vector<Index> starts;  ///< each group's first column, and then the target's
  MisfitCost<Real> cost;
  int threads = 0;
  /// The groups of curves. Their columns differ so much in size that each scale of detail may make
  /// a peak of its own.
  std::vector<Index> curves = {};

  Index groups() const { return static_cast<Index>(starts.size()) - 1; }
  Index start(Index group) const { return starts.data()[group]; }
  Index width(Index group) const { return start(group + 1) - start(group); }

  /// The group's mean squared column norm. At v = 1 / this, prior and data weigh about the same.
  Real mean_square(Index group) const {
    return sum_over(width(group),
                    [&](Index j) { return products.squared_norm(start(group) + j); }) /
           static_cast<Real>(std::max<Index>(width(group), 1));
  }

  Elimination<Real> elimination(const Vector<Real>& ratios) const {
    Elimination<Real> active;
    for (Index g = 0; g < groups(); ++g) {
      const Real deviation = std::sqrt(ratios(g));
      for (Index j = start(g); j < start(g + 1) && deviation > 0; ++j) active.add(j, deviation);
    }
    return active;
  }

  /// The problem of groups `first` to `end` alone, with all others held at these ratios. Its log
  /// evidence differs from this one's by a constant.
  GroupProblem given_others(Index first, Index end, Vector<Real> ratios) const {
    std::vector<Index> kept;
    std::vector<Index> kept_starts{0};
    for (Index g = first; g < end; ++g) {
      ratios(g) = 0;
      for (Index j = start(g); j < start(g + 1); ++j) kept.push_back(j);
      kept_starts.push_back(start(g + 1) - start(first));
    }
    return {elimination(ratios).remainder(products, kept), kept_starts, cost, threads};
  }
};

/// A problem's solution at given ratios.
template <class Real>
struct GroupPoint {
  Vector<Real> ratios;
  Elimination<Real> active;
  Matrix<Real> factor;
  Real misfit = 0;
  Real log_evidence = 0;  ///< minus infinity where rounding has spoilt the factor

  GroupPoint() = default;
  GroupPoint(const GroupProblem<Real>& problem, const Vector<Real>& at)
      : ratios(at),
        active(problem.elimination(at)),
        factor(active.factorise(problem.products)),
        misfit(penalised_misfit(problem.products.form, factor)),
        log_evidence(-(problem.cost(misfit) + active.log_determinant(factor)) / 2) {
    if (!std::isfinite(log_evidence)) log_evidence = -infinity<Real>;
  }
};

}  // namespace evidence::detail
