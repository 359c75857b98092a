#pragma once

// A last sweep over the groups, at full precision. The sweep of Newton's search squares a group's
// columns, so it cannot see a peak that rests on directions below 1e-7 of the largest.

#include <evidence/groups/detail/newton_wide.hpp>
#include <evidence/relevance/detail/common_scale.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// Takes groups to their highest peaks or boundaries, each with the others held.
template <class Real>
class ExactSweep {
 public:
  ExactSweep(Likelihood<Real> likelihood, Vector<Real> ratios)
      : likelihood_(std::move(likelihood)), ratios_(std::move(ratios)) {
    likelihood_.rows.data_epsilon = epsilon<Real>;  // The data's rounding is judged elsewhere.
  }

  const Vector<Real>& ratios() const { return ratios_; }
  bool has_moved() const { return has_moved_; }

  void run(const GroupProblem<Real>& problem) {
    const Vector<Index> cuts = tabulate(problem.groups() + 1, [](Index g) { return g; });
    for_each_span(problem, cuts.data(), problem.groups(), ratios_,
                  [&](Index g, Index /*end*/, const GroupProblem<Real>& alone) {
                    move(problem, g, alone.products.matrix);
                  });
  }

  /// Here each group costs a factorisation, so only those with columns of unlike sizes are taken.
  void run(const WideProblem<Real>& problem) {
    for (Index g = 0; g < problem.groups() && !is_alone_; ++g) {
      const Real least = Real{1e-8} * problem.mean_square(g);
      const auto is_slight = [&](Index j) {
        const Real square = problem.products.squared_norm(problem.start(g) + j);
        return square > 0 && square < least ? 1 : 0;
      };
      if (sum_over(problem.width(g), is_slight) == 0) continue;
      Vector<Real> others = ratios_;
      others(g) = 0;
      move(problem, g, WidePoint<Real>(problem, others).whiten_with_target(problem, g));
    }
  }

 private:
  /// `white` is group g and the target, whitened by the other groups.
  void move(const GroupProblem<Real>& problem, Index g, Matrix<Real> white) {
    if (is_alone_) return;
    const Vector<Real> raw_norms = tabulate(white.cols(), [&](Index j) {
      const Index column = j < problem.width(g) ? problem.start(g) + j : problem.products.target();
      return safe_norm(view_of(problem.products.matrix).column(column));
    });
    const CommonScale<Real> scale(std::move(white), raw_norms, likelihood_, Solver::automatic);
    const Real ratio = squared(std::min(scale.factor(), widest_deviation<Real>));
    // A group that gives the target without noise prunes all the others.
    is_alone_ = scale.termination() == Termination::no_noise;
    // Within a tenth, it is the peak that Newton's method has found.
    if (!is_alone_ && std::abs(ratio - ratios_(g)) <= ratios_(g) / 10) return;
    if (is_alone_) ratios_.setZero();
    ratios_(g) = is_alone_ ? 1 : ratio;
    has_moved_ = true;
  }

  Likelihood<Real> likelihood_;
  Vector<Real> ratios_;
  bool has_moved_ = false;
  bool is_alone_ = false;
};

}  // namespace evidence::detail
