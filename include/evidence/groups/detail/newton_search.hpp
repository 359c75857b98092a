#pragma once

#include <evidence/groups/detail/newton_sweep.hpp>
#include <evidence/search/detail/backtrack.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// The derivatives of V = -ln p(t) in ln v of the active groups. With B = A^-1, the mean u in units
/// of the prior deviations, q_j = |u_j|^2, and c the `MisfitCost`,
///   2 g_j  = gamma_j - beta q_j,   gamma_j = M_j - tr B_jj,
///   2 H_jk = [j = k] (beta q_j + tr B_jj) - 2 beta u_j'B_jk u_k + c'' q_j q_k - |B_jk|^2.
template <class Real>
struct GroupDerivatives {
  std::vector<Index> groups;
  Vector<Real> gammas;
  Vector<Real> gradient;
  Matrix<Real> hessian;
  Real common_step = 0;  ///< added to the step of every group

  Index size() const { return static_cast<Index>(groups.size()); }

  /// Near v = 0, V = a v + b v^2, and a v = 2 g - H. If a is positive, the group's best v is 0.
  bool is_vanishing(Index j) const {
    return gammas(j) < Real{0.25} && gradient(j) > 0 && 2 * gradient(j) > hessian(j, j);
  }

  /// Newton's step, with H's eigenvalues made positive and no move beyond `longest`.
  Vector<Real> step(Real longest) const {
    const Real unit =
        unit_scale(max_over(hessian.size(), [&](Index i) { return std::abs(hessian(i)); }));
    const SymmetricEigen<Real> eigen(
        tabulate(size(), size(), [&](Index i, Index j) { return hessian(i, j) * unit; }));
    const Vector<Real> slopes = eigen.components_of(gradient);
    const Vector<Real> newton = eigen.combine(tabulate(size(), [&](Index i) -> Real {
      if (slopes(i) == 0) return 0;
      return -slopes(i) /
             std::max(std::abs(eigen.values()(i)) / unit, std::abs(slopes(i)) / longest);
    }));
    return tabulate(size(), [&](Index j) { return newton(j) + common_step; });
  }
};

/// `inverse` holds the upper triangle of B.
template <class Real>
GroupDerivatives<Real> derivatives_from(const GroupProblem<Real>& problem,
                                        const GroupPoint<Real>& point, const View<Real>& inverse) {
  GroupDerivatives<Real> local;

  std::vector<Index> starts{0};
  for (Index g = 0; g < problem.groups(); ++g) {
    if (point.ratios(g) == 0) continue;
    local.groups.push_back(g);
    starts.push_back(starts.back() + problem.width(g));
  }
  const Index* start = starts.data();
  const Vector<Real> mean = point.active.mean(point.factor);
  const Real beta = problem.cost.beta(point.misfit);
  const Vector<Real> sizes = tabulate(local.size(), [&](Index j) {
    return dot(mean.data() + start[j], mean.data() + start[j], start[j + 1] - start[j]);
  });
  local.gammas = local.gradient = sizes;
  local.hessian.resize(local.size(), local.size());
  for (Index k = 0; k < local.size(); ++k) {
    for (Index j = 0; j <= k; ++j) {
      Real entry = problem.cost.curvature(point.misfit) * sizes(j) * sizes(k);
      Real trace = 0;
      for (Index column = start[k]; column < start[k + 1]; ++column) {
        Real sum = 0;
        const Real* b = &inverse(0, column);
        const Real pull = 2 * beta * mean(column);
        for (Index i = start[j]; i < std::min(start[j + 1], column); ++i) {
          sum += b[i] * (b[i] + pull * mean(i));
        }
        if (j == k) {
          sum = 2 * sum + b[column] * (b[column] + pull * mean(column));
          trace += b[column];
        }
        entry -= sum;
      }
      if (j == k) {
        entry += beta * sizes(k) + trace;
        local.gammas(k) = static_cast<Real>(start[k + 1] - start[k]) - trace;
        local.gradient(k) = (local.gammas(k) - beta * sizes(k)) / 2;
      }
      local.hessian(j, k) = local.hessian(k, j) = entry / 2;
    }
  }
  return local;
}

template <class Real>
GroupDerivatives<Real> derivatives_at(const GroupProblem<Real>& problem,
                                      const GroupPoint<Real>& point) {
  const Matrix<Real> root = transposed_inverse(point.factor, point.active.size(), problem.threads);
  return derivatives_from(problem, point, view_of(square_of_lower(root, problem.threads)));
}

/// Maximises the evidence over the groups' variance ratios: Newton's method among the groups that
/// are in the model, then an exact step for each group, until those steps gain nothing.
/// Another `Problem` needs its own `Point`, `derivatives_at` and `sweep_groups`.
template <class Real, class Problem = GroupProblem<Real>>
class NewtonSearch {
 public:
  using Point = typename Problem::Point;

  /// Stop once a step would gain less than this many nats.
  Real tolerance = Real{1e-9};
  /// The error in the evidence, if it is more than that. Smaller gains are taken on trust.
  Real rounding = 0;
  /// In ln v. The quadratic model of V seldom holds further.
  Real longest_step = 4;
  /// Called after each step. Returning false ends the search.
  std::function<bool(const Point&)> stepped;

  explicit NewtonSearch(const Problem& problem) : problem_(problem) {}

  /// Whether the last search ended at a peak, and not by `stepped` or for want of steps.
  bool has_converged() const { return !is_interrupted_; }

  /// Every group in the model, with the data outweighing the prior ten to one.
  Vector<Real> default_ratios() const {
    return tabulate(problem_.groups(), [&](Index g) -> Real {
      const Real square = problem_.mean_square(g);
      return square > 0 ? 10 / square : 0;
    });
  }

  Point run(const Vector<Real>& ratios) { return run(Point(problem_, ratios)); }

  Point run(Point point) {
    point = climb(std::move(point));
    while (!is_interrupted_ && problem_.groups() > 0) {
      const Vector<Real> swept = sweep_groups(problem_, point);
      if (std::equal(swept.begin(), swept.end(), point.ratios.begin())) break;
      Point next(problem_, swept);
      const Real gain = next.log_evidence - point.log_evidence;
      if (!(gain > -tolerance)) break;
      report(next);
      point = climb(std::move(next));
      if (gain <= 10 * tolerance) break;
    }
    return point;
  }

  /// Groups that explain the same thing make peaks that no step in one ratio leaves. So this climbs
  /// from other starts too, and returns the highest peak. It costs about a `climb` for each group,
  /// and only the steps that follow a gain are reported.
  Point explore(Point best) {
    const Vector<Real> usual = default_ratios();
    const auto gains_from = [&](const auto& ratio_of) {
      if (is_interrupted_) return false;
      NewtonSearch scout(problem_);
      scout.tolerance = std::max(tolerance, worth_a_search / 10);
      const Point found = scout.climb({problem_, tabulate(usual.size(), ratio_of)});
      if (!(found.log_evidence > best.log_evidence + worth_a_search)) return false;
      best = run(found.ratios);
      return true;
    };
    // Every group in the model, at a usual noise and at one far lower.
    for (const Real factor : {Real{1}, Real{1000}})
      gains_from([&](Index g) { return factor * usual(g); });
    // Each group in turn is left out, and the pruned ones are let in to take its place.
    for (Index g = 0, failures = 0; failures < usual.size(); g = (g + 1) % usual.size()) {
      const auto without = [&](Index k) -> Real {
        if (k == g) return 0;
        return best.ratios(k) > 0 ? best.ratios(k) : usual(k);
      };
      failures = best.ratios(g) > 0 && gains_from(without) ? 0 : failures + 1;
    }
    return best;
  }

  /// Newton's method alone, which prunes groups but brings none back.
  Point climb(Point point, int most_steps = step_limit) {
    // A start from another problem may be too bold for this one's rounding.
    for (int tries = 0; std::isinf(point.log_evidence) && tries < 8; ++tries) {
      point = {problem_,
               tabulate(problem_.groups(), [&](Index g) { return point.ratios(g) / 100; })};
    }
    for (int steps = 0; steps < most_steps && !is_interrupted_ && has_groups(point); ++steps) {
      if (!improve(point)) break;
    }
    return point;
  }

 private:
  /// A search takes 10 to 50 steps, so this many mean that it is lost.
  static constexpr int step_limit = 1000;
  /// In nats. Peaks closer in height than this are as good as each other.
  static constexpr Real worth_a_search = Real{1e-3};

  static bool has_groups(const Point& point) {
    return max_over(point.ratios.size(), [&](Index g) { return point.ratios(g); }) > 0;
  }

  /// Returns whether another step is worth taking.
  bool improve(Point& point) {
    const GroupDerivatives<Real> local = derivatives_at(problem_, point);
    const Vector<Real> step = local.step(longest_step);
    const Real promised = -dot(step.data(), local.gradient.data(), step.size()) / 2;
    const auto attempt = [&](Real length, bool prunes) {
      Vector<Real> ratios = point.ratios;
      for (Index j = 0; j < local.size(); ++j) {
        ratios(local.groups.data()[j]) *=
            prunes && local.is_vanishing(j) ? 0 : std::exp(length * step(j));
      }
      Point next(problem_, ratios);
      // The last step gains less than V's rounding, but still doubles the ratios' digits.
      const Real slack =
          promised < std::max(tolerance, rounding) ? std::max(tolerance, rounding) : 0;
      if (!(next.log_evidence > point.log_evidence - slack)) return false;
      point = std::move(next);
      trusted_steps_ += slack > 0 ? 1 : 0;
      report(point);
      return true;
    };
    bool prunes = false;
    for (Index j = 0; j < local.size(); ++j) prunes = prunes || local.is_vanishing(j);
    if (prunes && attempt(1, true)) return true;
    return backtrack(promised, tolerance, [&](Real length) { return attempt(length, false); }) &&
           promised > tolerance && trusted_steps_ < 30;
  }

  void report(const Point& point) {
    if (++steps_ >= step_limit || (stepped && !stepped(point))) is_interrupted_ = true;
  }

  const Problem& problem_;
  int steps_ = 0;
  int trusted_steps_ = 0;  ///< many of these mean that the gradient is only rounding too
  bool is_interrupted_ = false;
};

}  // namespace evidence::detail
