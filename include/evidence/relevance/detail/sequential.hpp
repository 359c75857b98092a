#pragma once

#include <evidence/relevance/detail/exact_fit.hpp>
#include <evidence/relevance/detail/move.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace evidence::detail {

/// Tipping and Faul's search (PRML 7.2.2): add, re-estimate or delete whichever column gains most.
/// It is local, so it is run from several starts, and keeps the best. A start is a variance
/// v = beta / alpha for each column, which is 0 unless the column lies in the span.
template <class Real>
class SequentialSearch {
 public:
  /// Searches from the model with no columns.
  SequentialSearch(const Columns<Real>& columns, const RelevanceOptions& options,
                   Progress& progress)
      : columns_(columns),
        options_(options),
        progress_(progress),
        last_(columns.features()),
        span_(columns),
        white_(span_),
        moves_(white_, span_, options),
        exact_(exact_fit(span_)) {
    search_from(filled<Real>(last_, 0));
    while (may_improve() && !std::isinf(best().scale.beta()) && look_ahead()) {
    }
  }

  SequentialSearch(const SequentialSearch&) = delete;
  SequentialSearch& operator=(const SequentialSearch&) = delete;

  const Solution<Real>& best() const { return best_.value(); }

  /// The best model's log evidence, less the threshold for each column.
  Real merit() const { return merit(best()); }

  /// Whether the search ended because rounding passed for gain.
  bool is_limited_by_rounding() const { return is_limited_by_rounding_; }

  /// The mean share of a pruned column that the best model leaves unexplained, S / |phi|^2. It is
  /// near 0 for smooth kernels, and near 1 - gamma / n for unrelated columns.
  Real novelty() const { return novelty_; }

  bool may_improve() const { return !progress_.interruption() && !std::isinf(merit()); }

  /// If `rival` is better, searches again from it: first from a few of its columns that span the
  /// others, which is quick and nearly always enough, and then from them all.
  void overtake(const Solution<Real>& rival) {
    const Real mark = rival.scale.log_evidence() - options_.threshold * rival.scale.gamma();
    const auto is_behind = [&] { return may_improve() && mark > merit() + options_.tolerance; };
    if (!is_behind() || (std::isinf(mark) && !rival.scale.is_exact())) return;
    Vector<Real> all = filled<Real>(last_, 0);
    for (Index i = 0; i < count_of(rival.active); ++i) {
      all(item(rival.active, i)) =
          squared(std::min(rival.deviations(i) * rival.scale.factor(), widest_deviation<Real>));
    }
    // All that is left out has under a hundredth of the variance of one row's noise.
    cover(all, Real{0.01} / static_cast<Real>(rival.active.size()));
    Vector<Real> few = filled<Real>(last_, 0);
    for (const Index j : span_.generators()) few(j) = all(j);
    search_from(few);
    if (options_.threshold > 0 || !is_behind()) return;
    cover(all, 0);
    search_from(all);
    // The span may have dropped, as rounding, a direction that the rival uses.
    if (is_behind()) best_ = rival;
  }

  RelevanceFit<Real> result() const {
    RelevanceFit<Real> fit = finish<Real>(columns_, best(), nullptr, progress_);
    if (is_limited_by_rounding_ && !best().scale.is_exact()) {
      fit.estimated_error = std::max<Real>(fit.estimated_error, 1);
    }
    return fit;
  }

 private:
  /// Where one search ended, and whether that was because rounding passed for gain.
  struct Ending {
    Solution<Real> solution;
    bool is_at_rounding = false;
  };

  Index active_count() const { return count_of(white_.active()); }

  Real full_log_evidence(const Solution<Real>& solution) const {
    return solution.scale.log_evidence() + log_evidence_offset<Real>(columns_, nullptr);
  }

  Real merit(const Solution<Real>& solution) const {
    return solution.scale.log_evidence() -
           options_.threshold * static_cast<Real>(solution.active.size());
  }

  /// Returns whether it found a better model.
  bool search_from(const Vector<Real>& variances) {
    Ending next = search(variances);
    const bool is_better = !best_ || merit(next.solution) > merit() + options_.tolerance;
    is_limited_by_rounding_ = next.is_at_rounding || (!is_better && is_limited_by_rounding_);
    if (!is_better) return false;
    best_ = std::move(next.solution);
    const auto is_pruned = [&](Index j) {
      return white_.variances()(j) == 0 && columns_.norms(j) > 0;
    };
    novelty_ = sum_over(last_,
                        [&](Index j) {
                          return is_pruned(j) ? white_.sparsity(j) / squared(columns_.norms(j)) : 0;
                        }) /
               static_cast<Real>(std::max<Index>(columns_.frame.dimension() - active_count(), 1));
    return true;
  }

  /// Rounds of single moves. Between them all alphas move together, which single moves do slowly.
  Ending search(Vector<Real> variances) {
    std::optional<Solution<Real>> previous;
    while (!exact_) {
      Solution<Real> solution = solve_in_span<Real>(span_, square_roots(variances));
      const CommonScale<Real>& scale = solution.scale;
      if (scale.termination() == Termination::no_noise) exact_ = exact_fit_of(span_, variances);
      if (exact_) break;
      if (progress_.interruption() || scale.is_unbounded() || scale.is_exact()) return {solution};
      if (previous) {
        // Gains that the decomposition does not confirm were fitted to rounding.
        const Real gain = merit(solution) - merit(*previous);
        const bool is_at_rounding = full_log_evidence(solution) < log_evidence_ - Real{0.01};
        if (gain < -options_.tolerance) return {std::move(*previous), is_at_rounding};
        if (gain <= 0 || is_at_rounding) return {std::move(solution), is_at_rounding};
      }
      white_.reset(variances * squared(scale.factor()));
      log_evidence_ = full_log_evidence(solution);
      const int before = progress_.steps();
      climb(100 + 10 * count_of(solution.active));  // These cost about as much as the solution.
      if (!exact_ && progress_.steps() == before) return {std::move(solution)};
      variances = white_.variances();
      previous = std::move(solution);
    }
    return {*exact_};
  }

  /// Once a run of re-estimates has cost as much as whitening afresh, the pruned columns are left
  /// behind until it ends.
  void climb(Index most_moves) {
    for (Index moves = 0, run = 0; moves < most_moves && !exact_;) {
      ColumnMove<Real> move = moves_.best();
      if (move.column < 0 && !white_.has_pruned()) {
        white_.reset(white_.variances());
        run = 0;
      } else if (move.column < 0 || !progress_.may_step()) {
        return;
      } else if (span_.left(move.column) > 0) {
        if (extend(move.column)) white_.add_direction();
      } else {
        run = white_.variances()(move.column) > 0 ? run + 1 : 0;
        if (run > active_count()) {
          white_.leave_pruned_behind();
          move = moves_.with_transfer(move);
        }
        take(move);
        ++moves;
      }
    }
  }

  void take(const ColumnMove<Real>& move) {
    white_.set_variance(move.column, move.variance);
    if (move.partner >= 0) white_.set_variance(move.partner, move.partner_variance);
    log_evidence_ += move.gain;
    progress_.stepped(log_evidence_, active_count());
  }

  bool extend(Index j) {
    if (!span_.extend(j)) return false;
    exact_ = exact_fit(span_);
    return true;
  }

  /// Extends the span, by the largest first, until no column has more than `negligible` of its
  /// prior variance outside it.
  void cover(const Vector<Real>& variances, Real negligible) {
    const auto outside = [&](Index j) { return variances(j) * span_.left(j); };
    while (!exact_) {
      Index largest = 0;
      for (Index j = 1; j < last_; ++j) largest = outside(j) > outside(largest) ? j : largest;
      if (!(outside(largest) > negligible)) return;
      extend(largest);
    }
  }

  /// Columns that help only together, as wide kernels do, stall single moves. So look ahead by
  /// forward least squares, and search from there if that fits far better than chance. Returns
  /// whether it found a better model.
  bool look_ahead() {
    if (is_limited_by_rounding_) return false;
    const Real n = columns_.frame.freedom;
    const std::optional<Real> beta = columns_.likelihood().fixed_beta;
    const Real chance = std::log(static_cast<Real>(last_)) + 1;  // The best of M useless columns.
    const Real energy = white_.energy();
    const auto gain_from = [&](Real before) {
      const Real after = span_.left(last_);
      return (beta ? *beta * (before - after) : n * std::log(before / after)) / 2;
    };
    // Past half the rank, least squares fits much of any noise.
    for (int misses = 0; misses < 3 && !exact_ && 2 * span_.size() < columns_.frame.most_rank();) {
      const Index j = span_.most_useful();
      if (j < 0) break;
      const Real before = span_.left(last_);
      extend(j);
      misses = gain_from(before) > chance ? 0 : misses + 1;
    }
    Vector<Real> variances = filled<Real>(last_, 0);
    if (exact_) return search_from(variances);
    const auto size = static_cast<Real>(span_.size());
    const auto active = static_cast<Real>(active_count());
    const Real by_chance = active + (size - active) * chance;
    if (span_.is_full() || size == 0 || !(size < n && gain_from(energy) > by_chance)) return false;
    const Vector<Real> weights = span_.weights_for(last_);
    for (Index i = 0; i < span_.size(); ++i) {
      variances(item(span_.generators(), i)) =
          squared(weights(i)) * beta.value_or((n - size) / span_.left(last_));
    }
    return search_from(variances);
  }

  const Columns<Real>& columns_;
  const RelevanceOptions& options_;
  Progress& progress_;
  Index last_;  ///< the target's column
  Span<Real> span_;
  WhiteColumns<Real> white_;
  MoveChooser<Real> moves_;
  std::optional<Solution<Real>> exact_;  ///< set once the span holds the target, which ends it all
  std::optional<Solution<Real>> best_;
  bool is_limited_by_rounding_ = false;
  Real novelty_ = 0;
  Real log_evidence_ = 0;  ///< a running sum of the gains
};

}  // namespace evidence::detail
