#pragma once

#include <evidence/relevance/detail/solution.hpp>
#include <evidence/relevance/detail/whitening.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Solves MacKay's equations alpha_g = gamma_g / m_g'm_g a group at a time. Whitened by the other
/// groups, a group is a problem with one alpha, whose highest peak or boundary is known exactly.
template <class Real>
class GroupSearch {
 public:
  GroupSearch(const Columns<Real>& columns, const std::vector<Group>& groups,
              const RelevanceOptions& options)
      : columns_(columns),
        options_(options),
        flat_(columns),
        counter_(options),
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
      if (group.penalized) add_block(group);
    }
  }

  RelevanceFit<Real> run() && {
    Solution<Real> best = start();
    while (count_of(blocks_) > 1 && !std::isinf(best.scale.log_evidence()) && counter_.may_step()) {
      sweep();
      Solution<Real> next = solve(levels_);
      const Real gain = next.scale.log_evidence() - best.scale.log_evidence();
      if (gain >= -options_.tolerance) best = std::move(next);
      report(best);
      if (!(gain > options_.tolerance)) break;
      if (!std::isinf(gain)) levels_ *= best.scale.factor();
    }
    if (count_of(blocks_) > 1 && best.scale.is_exact()) settle_exact(best);
    return finish(columns_, best, &flat_, counter_);
  }

 private:
  /// A penalised group. Its prior deviations, in units of the noise, are its level times `shapes_`.
  struct Block {
    std::vector<Index> columns;
    Matrix<Real> factor;  ///< any F with F F' = Phi Phi' at level 1
    Real unit = 0;        ///< the levels are in this proportion when all alphas are equal
  };

  void add_block(const Group& group) {
    Block block;
    for (const Index j : group.columns) {
      if (columns_.frame.scale(j) == 0) continue;
      block.columns.push_back(j);
      block.unit = std::max(block.unit, columns_.prior_unit(j));
    }
    if (block.columns.empty()) return;
    const Index height = columns_.height();
    block.factor.resize(height, count_of(block.columns));
    for (Index i = 0; i < block.factor.cols(); ++i) {
      const Index j = item(block.columns, i);
      shapes_(j) = columns_.prior_unit(j) / block.unit;
      block.factor.col(i) = flat_.remainder(j) * shapes_(j);
    }
    if (block.factor.cols() > height) {
      Accumulator<Real> triangle(Form::triangle, height);
      triangle.add(view_of(block.factor).transposed(), Vector<Real>::Ones(height));
      block.factor = triangle.square();
    }
    blocks_.push_back(std::move(block));
  }

  Solution<Real> solve(const Vector<Real>& levels) const {
    Vector<Real> deviations = shapes_;
    for (Index g = 0; g < levels.size(); ++g) {
      for (const Index j : item(blocks_, g).columns) deviations(j) *= levels(g);
    }
    const auto column = [&](Index j) { return flat_.remainder(j); };
    return solve_scale(deviations, columns_.height(), column, columns_, likelihood_);
  }

  /// The better of groups of equal size, and of one alpha for all: so `fit` never does better.
  Solution<Real> start() {
    levels_.setOnes(count_of(blocks_));
    Solution<Real> best = solve(levels_);
    if (levels_.size() > 1) {
      Vector<Real> shared = levels_;
      for (Index g = 0; g < shared.size(); ++g) shared(g) = item(blocks_, g).unit;
      shared /= shared.maxCoeff();
      Solution<Real> other = solve(shared);
      if (other.scale.log_evidence() > best.scale.log_evidence()) {
        best = std::move(other);
        levels_ = shared;
      }
    }
    levels_ *= best.scale.factor();
    return best;
  }

  Index width(Index first, Index end) const {
    Index sum = 0;
    for (Index g = first; g < end; ++g) sum += item(blocks_, g).factor.cols();
    return sum;
  }

  void sweep() {
    Matrix<Real> all(columns_.height(), width(0, levels_.size()) + 1);
    Index next = 0;
    for (const Block& block : blocks_) {
      all.middleCols(next, block.factor.cols()) = block.factor;
      next += block.factor.cols();
    }
    all.col(next) = flat_.remainder(columns_.features());
    sweep(0, levels_.size(), all);
  }

  /// `white` holds these groups and the target, whitened by all other groups. Each half is whitened
  /// by the other in turn, so a sweep costs about one factorisation however many groups there are.
  /// Returns false if it was cut short.
  bool sweep(Index first, Index end, const Matrix<Real>& white) {
    if (end - first == 1) return move(first, white);
    const Index middle = (first + end) / 2;
    const Index left = width(first, middle);
    const Index right = width(middle, end);
    Matrix<Real> swapped = white;
    swapped.leftCols(right) = white.middleCols(left, right);
    swapped.middleCols(right, left) = white.leftCols(left);
    return sweep(first, middle, absorb(middle, end, std::move(swapped))) &&
           sweep(middle, end, absorb(first, middle, white));
  }

  /// Whitens the other columns by these groups, which come first, and returns them.
  Matrix<Real> absorb(Index first, Index end, Matrix<Real> white) const {
    Index j = 0;
    for (Index g = first; g < end; ++g) {
      for (const Index stop = j + item(blocks_, g).factor.cols(); j < stop; ++j) {
        if (levels_(g) == 0) continue;
        const Whitening<Real> whitening(white.col(j) * levels_(g), 1);
        for (Index i = j + 1; i < white.cols(); ++i) whitening.apply(white.col(i).data());
      }
    }
    return white.rightCols(white.cols() - j);
  }

  /// Returns false if the group fits the target alone and without noise, which prunes the others.
  bool move(Index g, const Matrix<Real>& white) {
    const Matrix<Real>& factor = item(blocks_, g).factor;
    Vector<Real> raw_norms =
        Vector<Real>::Constant(white.cols(), columns_.norms(columns_.features()));
    for (Index i = 0; i < factor.cols(); ++i) raw_norms(i) = safe_norm(factor.col(i));
    Likelihood<Real> likelihood = likelihood_;
    likelihood.rows.data_epsilon = epsilon<Real>;
    const CommonScale<Real> scale(white, raw_norms, likelihood);
    const bool is_alone = scale.termination() == Termination::no_noise;
    if (is_alone) levels_.setZero();
    levels_(g) = is_alone ? 1 : scale.factor();
    return !is_alone;
  }

  /// The evidence is infinite at any alphas. Prunes the groups that the target can do without, and
  /// takes the others to the limit of MacKay's iteration.
  void settle_exact(Solution<Real>& best) {
    for (Real& level : levels_) level = level > 0 ? 1 : 0;
    for (Index g = levels_.size() - 1; g >= 0; --g) {
      if (levels_(g) == 0) continue;
      levels_(g) = 0;
      if (!solve(levels_).scale.is_exact()) levels_(g) = 1;
    }
    for (Solution<Real> next = solve(levels_); next.scale.is_exact(); next = solve(levels_)) {
      best = std::move(next);
      if (reestimate(best) <= options_.tolerance || !counter_.may_step()) return;
      report(best);
    }
  }

  /// One step of MacKay's iteration on all groups. Returns about what it gains.
  Real reestimate(const Solution<Real>& solution) {
    const Vector<Real> mean = solution.scale.mean();
    const Vector<Real> gammas = solution.scale.gammas();
    const std::vector<Index>& active = solution.active;
    Real gain = 0;
    for (Index g = 0; g < levels_.size(); ++g) {
      Real size = 0;
      Real gamma = 0;
      for (const Index j : item(blocks_, g).columns) {
        const Index i = std::lower_bound(active.begin(), active.end(), j) - active.begin();
        if (i == count_of(active) || item(active, i) != j) continue;
        size += solution.scale.alpha() * squared(mean(i));
        gamma += gammas(i);
      }
      if (!(size > 0 && gamma > 0)) continue;
      levels_(g) *= std::sqrt(size / gamma);
      gain += gamma * squared(std::log(size / gamma)) / 4;
    }
    return gain;
  }

  void report(const Solution<Real>& solution) {
    counter_.stepped(solution.scale.log_evidence() + log_evidence_offset(columns_, &flat_),
                     count_of(solution.active) + flat_.size());
  }

  const Columns<Real>& columns_;
  const RelevanceOptions& options_;
  Span<Real> flat_;  ///< of the unpenalised columns, which are projected out of all others
  Likelihood<Real> likelihood_;  ///< less their degrees of freedom
  StepCounter counter_;
  Vector<Real> shapes_;
  std::vector<Block> blocks_;
  Vector<Real> levels_;
};

}  // namespace evidence::detail
