#pragma once

#include <evidence/relevance/detail/exact_sweep.hpp>
#include <evidence/relevance/detail/solution.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace evidence::detail {

/// An alpha for each group. Newton's search finds their proportions, and the global search over a
/// common factor gives the start, the boundaries and the posterior.
template <class Real>
class GroupSearch {
 public:
  GroupSearch(const Columns<Real>& columns, const std::vector<Group>& groups,
              const RelevanceOptions& options)
      : columns_(columns),
        options_(options),
        flat_(columns),
        progress_(progress_of(options)),
        shapes_(Vector<Real>::Zero(columns.features())) {
    for (const Group& group : groups) {
      if (group.penalized) continue;
      for (const Index j : group.columns) flat_.extend(j);
    }
    likelihood_ = columns.likelihood(flat_.size());
    if (likelihood_.rows.most_rank() < 1 || !(likelihood_.rows.freedom > 0)) {
      fail("the ", flat_.size(), " unpenalised columns fit any targets, and leave no rows to ",
           "measure the noise: penalise them, or add rows");
    }
    for (const Group& group : groups) {
      if (group.penalized) add_group(group);
    }
  }

  RelevanceFit<Real> run() && {
    Solution<Real> best = start();
    if (count_of(members_) > 1 && !std::isinf(best.scale.log_evidence())) {
      GroupProblem<Real> groups = problem();
      // The N x N form is the quicker from here on. Below, the other's exact steps cost little.
      if (groups.products.target() > std::max<Index>(128, 3 * columns_.height() / 2)) {
        search(WideProblem<Real>(std::move(groups)), best);
      } else {
        search(groups, best);
      }
    }
    if (count_of(members_) > 1 && best.scale.is_exact()) finish_exact(best);
    return finish(columns_, best, &flat_, progress_);
  }

 private:
  void add_group(const Group& group) {
    std::vector<Index> members;
    Real unit = 0;
    for (const Index j : group.columns) {
      if (columns_.frame.scale(j) == 0) continue;
      members.push_back(j);
      unit = std::max(unit, columns_.prior_unit(j));
    }
    if (members.empty()) return;
    for (const Index j : members) shapes_(j) = columns_.prior_unit(j) / unit;
    members_.push_back(std::move(members));
    units_.push_back(unit);
  }

  /// Any F with F F' = Phi_g Phi_g' at a deviation of 1, and with no more columns than rows.
  Matrix<Real> factor_of(const std::vector<Index>& members) const {
    const Index height = columns_.height();
    Matrix<Real> factor(height, count_of(members));
    for (Index i = 0; i < factor.cols(); ++i) {
      factor.col(i) = flat_.remainder(item(members, i)) * shapes_(item(members, i));
    }
    if (factor.cols() <= height) return factor;
    Accumulator<Real> triangle(Form::triangle, height);
    triangle.add(view_of(factor).transposed(), filled<Real>(height, 1));
    return triangle.square();
  }

  GroupProblem<Real> problem() const {
    std::vector<Index> starts{0};
    for (const std::vector<Index>& members : members_) {
      starts.push_back(starts.back() + std::min(count_of(members), columns_.height()));
    }
    Matrix<Real> all(columns_.height(), starts.back() + 1);
    for (Index g = 0; g < count_of(members_); ++g) {
      view_of(factor_of(item(members_, g))).copy_to(&all(0, item(starts, g)), all.rows());
    }
    all.col(starts.back()) = flat_.remainder(columns_.features());
    const Real floor = squared(epsilon<Real> * columns_.norms(columns_.features()));
    return {{Form::triangle, std::move(all)},
            std::move(starts),
            {likelihood_.rows.freedom, likelihood_.fixed_beta, floor},
            columns_.threads};
  }

  Solution<Real> solve(const Vector<Real>& deviations) const {
    Vector<Real> each = shapes_;
    for (Index g = 0; g < deviations.size(); ++g) {
      for (const Index j : item(members_, g)) each(j) *= deviations(g);
    }
    const auto column = [&](Index j) { return flat_.remainder(j); };
    return solve_scale(each, columns_.height(), column, columns_, likelihood_, Solver::automatic);
  }

  /// One alpha for all, so that `fit` never does better. If the groups' units differ much, then
  /// groups of equal size instead if that is better.
  Solution<Real> start() {
    const Index count = count_of(members_);
    const Real largest = max_over(count, [&](Index g) { return item(units_, g); });
    deviations_ = tabulate(count, [&](Index g) { return item(units_, g) / largest; });
    Solution<Real> best = solve(deviations_);
    if (max_over(count, [&](Index g) { return largest / item(units_, g); }) <= 4) return best;
    Solution<Real> equal = solve(filled<Real>(count, 1));
    if (best.scale.log_evidence() > equal.scale.log_evidence()) return best;
    deviations_.setOnes();
    return equal;
  }

  /// Alternates Newton's search with the common factor, and then with exact steps in each group,
  /// until they gain nothing.
  template <class Problem>
  void search(const Problem& problem, Solution<Real>& best) {
    using Point = typename Problem::Point;
    const Real offset = likelihood_.log_evidence_offset();
    // Other starts are tried where they all take under about a tenth of a second.
    const auto size = static_cast<double>(problem.products.target());
    const double side =
        std::is_same_v<Point, WidePoint<Real>> ? static_cast<double>(columns_.height()) : size;
    bool explores = static_cast<double>(problem.groups()) * side * side * size < 2e7;
    while (progress_.may_step()) {
      NewtonSearch<Real, Problem> newton(problem);
      newton.tolerance = static_cast<Real>(options_.tolerance);
      newton.stepped = [&](const Point& point) {
        report(point.log_evidence + offset, active_count(point.ratios));
        return progress_.may_step();
      };
      Point point = newton.run(tabulate(problem.groups(), [&](Index g) {
        return squared(std::min(deviations_(g) * best.scale.factor(), widest_deviation<Real>));
      }));
      if (std::exchange(explores, false)) point = newton.explore(std::move(point));
      const Real gain = offer(point.ratios, best);
      if (std::isinf(best.scale.log_evidence()) || progress_.interruption()) return;
      // At the boundary of no noise, the factor gains the last few tolerances.
      const Real by_factor = best.scale.log_evidence() - (point.log_evidence + offset);
      const bool is_peak = newton.has_converged() && by_factor < 100 * options_.tolerance;
      if (!is_peak && gain > options_.tolerance) continue;
      ExactSweep<Real> sweep(likelihood_, point.ratios);
      sweep.run(problem);
      if (!sweep.has_moved() || !(offer(sweep.ratios(), best) > 100 * options_.tolerance)) return;
      report(best.scale.log_evidence(), count_of(best.active));
      if (std::isinf(best.scale.log_evidence())) return;
    }
  }

  /// Takes the solution at these ratios unless it is worse, and returns its gain.
  Real offer(const Vector<Real>& ratios, Solution<Real>& best) {
    Vector<Real> deviations = square_roots(ratios);
    Solution<Real> next = solve_exactly_if_possible(deviations);
    const Real gain = next.scale.log_evidence() - best.scale.log_evidence();
    if (gain >= -options_.tolerance) {
      best = std::move(next);
      deviations_ = deviations;
    }
    return gain;
  }

  /// If a few groups give the target exactly, Newton's search raises them until rounding stops it,
  /// and leaves the others far behind but not pruned. This prunes those.
  Solution<Real> solve_exactly_if_possible(Vector<Real>& deviations) const {
    const Real least = std::sqrt(epsilon<Real>) * deviations.maxCoeff();
    const Vector<Real> few = tabulate(
        deviations.size(), [&](Index g) { return deviations(g) > least ? deviations(g) : 0; });
    if (few != deviations) {
      Solution<Real> solution = solve(few);
      if (solution.scale.is_exact()) {
        deviations = few;
        return solution;
      }
    }
    return solve(deviations);
  }

  /// The evidence is infinite at any alphas. Prunes the groups that the target can do without, and
  /// takes the others to the limit of MacKay's iteration.
  void finish_exact(Solution<Real>& best) {
    for (Real& deviation : deviations_) deviation = deviation > 0 ? 1 : 0;
    for (Index g = deviations_.size() - 1; g >= 0; --g) {
      if (deviations_(g) == 0) continue;
      deviations_(g) = 0;
      if (!solve(deviations_).scale.is_exact()) deviations_(g) = 1;
    }
    for (Solution<Real> next = solve(deviations_); next.scale.is_exact();
         next = solve(deviations_)) {
      best = std::move(next);
      if (reestimate(best) <= options_.tolerance || !progress_.may_step()) return;
      report(best.scale.log_evidence(), count_of(best.active));
    }
  }

  /// One step of MacKay's iteration on all groups. Returns about what it gains.
  Real reestimate(const Solution<Real>& solution) {
    const Vector<Real> mean = solution.scale.mean();
    const Vector<Real> gammas = solution.scale.gammas();
    const std::vector<Index>& active = solution.active;
    Real gain = 0;
    for (Index g = 0; g < deviations_.size(); ++g) {
      Real size = 0;
      Real gamma = 0;
      for (const Index j : item(members_, g)) {
        const Index i = std::lower_bound(active.begin(), active.end(), j) - active.begin();
        if (i == count_of(active) || item(active, i) != j) continue;
        size += solution.scale.alpha() * squared(mean(i));
        gamma += gammas(i);
      }
      if (!(size > 0 && gamma > 0)) continue;
      deviations_(g) *= std::sqrt(size / gamma);
      gain += gamma * squared(std::log(size / gamma)) / 4;
    }
    return gain;
  }

  Index active_count(const Vector<Real>& ratios) const {
    return sum_over(ratios.size(),
                    [&](Index g) { return ratios(g) > 0 ? count_of(item(members_, g)) : 0; });
  }

  void report(Real log_evidence, Index active) {
    progress_.stepped(log_evidence + log_evidence_offset(columns_, &flat_), active + flat_.size());
  }

  const Columns<Real>& columns_;
  const RelevanceOptions& options_;
  Span<Real> flat_;  ///< of the unpenalised columns, which are projected out of all others
  Likelihood<Real> likelihood_;  ///< less their degrees of freedom
  Progress progress_;
  std::vector<std::vector<Index>>
      members_;  ///< each penalised group's columns that are not left out
  /// Up to a common factor, a column's prior deviation is its group's times its own shape.
  Vector<Real> deviations_;
  Vector<Real> shapes_;
  std::vector<Real> units_;  ///< the groups' deviations are in this proportion under one alpha
};

}  // namespace evidence::detail
