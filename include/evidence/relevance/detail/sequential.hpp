#pragma once

#include <evidence/relevance/detail/exact_fit.hpp>
#include <evidence/relevance/detail/move.hpp>
#include <evidence/relevance/detail/whitening.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Tipping and Faul's search (PRML 7.2.2): add, re-estimate or delete whichever column gains most.
/// Sparsity and quality are inner products of white columns, so neither is found by subtraction.
template <class Real>
class SequentialSearch {
 public:
  SequentialSearch(const Columns<Real>& columns, const RelevanceOptions& options)
      : columns_(columns),
        options_(options),
        last_(columns.features()),
        beta_(columns.likelihood().fixed_beta),
        span_(columns),
        counter_(options),
        variances_(Vector<Real>::Zero(last_)),
        sparsity_(last_),
        quality_(last_),
        inner_squares_(Vector<Real>::Zero(last_ + 1)),
        inner_products_(inner_squares_),
        white_(0, last_ + 1) {}

  RelevanceFit<Real> run() && {
    exact_ = exact_fit(span_);
    Solution<Real> best = search();
    while (!std::isinf(best.scale.beta()) && !counter_.interruption() && restart()) {
      record_ = full_log_evidence(best);
      Solution<Real> next = search();
      if (!(merit(next) > merit(best) + options_.tolerance)) break;
      best = std::move(next);
    }
    RelevanceFit<Real> fit = finish<Real>(columns_, best, nullptr, counter_);
    if (is_at_rounding_ && !best.scale.is_exact()) {
      fit.estimated_error = std::max<Real>(fit.estimated_error, 1);
    }
    return fit;
  }

 private:
  using Move = ColumnMove<Real>;

  const Frame<Real>& frame() const { return columns_.frame; }

  Index active_count() const { return (variances_.array() > 0).count(); }

  Real full_log_evidence(const Solution<Real>& solution) const {
    return solution.scale.log_evidence() + log_evidence_offset<Real>(columns_, nullptr);
  }

  Real merit(const Solution<Real>& solution) const {
    return solution.scale.log_evidence() -
           options_.threshold * static_cast<Real>(solution.active.size());
  }

  /// Rounds of single moves. Between them all alphas move together, which single moves do slowly.
  Solution<Real> search() {
    std::optional<Solution<Real>> previous;
    while (!exact_) {
      Solution<Real> solution = solve_in_span<Real>(span_, square_roots(variances_));
      const CommonScale<Real>& scale = solution.scale;
      if (scale.termination() == Termination::no_noise && (exact_ = exact_fit_of_active())) break;
      if (counter_.interruption() || scale.is_unbounded() || scale.is_exact()) return solution;
      if (previous) {
        // Gains that the decomposition does not confirm were fitted to rounding.
        const Real gain = merit(solution) - merit(*previous);
        is_at_rounding_ = full_log_evidence(solution) < log_evidence_ - Real{0.01};
        if (gain < -options_.tolerance) return std::move(*previous);
        if (gain <= 0 || is_at_rounding_) return solution;
      }
      variances_ *= squared(scale.factor());
      log_evidence_ = full_log_evidence(solution);
      const int before = counter_.steps();
      climb(100 + 10 * count_of(solution.active));
      if (!exact_ && counter_.steps() == before) return solution;
      previous = std::move(solution);
    }
    return std::move(*exact_);
  }

  /// Columns that help only together, as wide kernels do, stall single moves. So look ahead by
  /// forward least squares, and if that fits far better than chance, set the variances from it.
  bool restart() {
    if (is_at_rounding_) return false;
    const Real n = frame().freedom;
    const auto active = static_cast<Real>(active_count());
    const Real chance = std::log(static_cast<Real>(last_)) + 1;  // The best of M useless columns.
    const Real energy = energy_;
    const auto gain_from = [&](Real before) {
      return n / 2 * std::log(before / span_.left(last_));
    };
    for (int misses = 0; misses < 3 && !exact_ && 2 * span_.size() < frame().most_rank();) {
      const Index j = span_.most_useful();
      if (j < 0) break;
      const Real before = span_.left(last_);
      extend(j);
      misses = gain_from(before) > chance ? 0 : misses + 1;
    }
    if (exact_) return true;
    const auto size = static_cast<Real>(span_.size());
    const Real by_chance = active + (size - active) * chance;
    if (span_.is_full() || size == 0 || !(size < n && gain_from(energy) > by_chance)) return false;
    const Vector<Real> weights = span_.weights_for(last_);
    variances_.setZero();
    for (Index i = 0; i < span_.size(); ++i) {
      variances_(item(span_.generators(), i)) =
          squared(weights(i)) * (n - size) / span_.left(last_);
    }
    return true;
  }

  /// Neighbouring kernels trade variance in long runs of small moves. Once a run has cost as much
  /// as a refresh, the pruned columns are left behind until it ends.
  void climb(Index most_moves) {
    refresh();
    for (Index moves = 0, run = 0; moves < most_moves && !exact_;) {
      const Move move = best_move();
      if (move.column < 0 && ignores_pruned_) {
        refresh();
        run = 0;
      } else if (move.column < 0 || !counter_.may_step()) {
        return;
      } else if (span_.left(move.column) > 0) {
        extend(move.column);
      } else {
        run = variances_(move.column) > 0 ? run + 1 : 0;
        ignores_pruned_ = ignores_pruned_ || run > active_count();
        take(move);
        ++moves;
      }
    }
  }

  /// Ties, as between duplicates, go to a column in the model and then to the first.
  Move best_move() const {
    const Real margin = 1 + 64 * std::sqrt(epsilon<Real>);
    const Real rounding = beta_.value_or(frame().freedom / energy_) * squared(64 * epsilon<Real>);
    Move best{-1, 0, 0, std::max(static_cast<Real>(options_.tolerance), rounding)};
    const auto consider = [&](const Move& move) {
      if (move.merit > best.merit * margin) best = move;
    };
    Index newcomer = -1;
    Real highest = 1 / (beta_ ? *beta_ * energy_ : frame().freedom);
    for (Index j = 0; j < last_; ++j) {
      if (variances_(j) > 0) {
        consider(move_for(j));
      } else if (!ignores_pruned_ && is_distinct(j) &&
                 alignment(j) > highest * (1 + 4096 * epsilon<Real>)) {
        newcomer = j;
        highest = alignment(j);
      }
    }
    if (newcomer >= 0) consider(move_for(newcomer));
    return best;
  }

  /// Whether the model leaves more of column j than rounding. In a full span, all columns shrink
  /// with the noise.
  bool is_distinct(Index j) const {
    return sparsity_(j) > squared(span_.is_full() ? 16 * epsilon<Real> : columns_.noise(j));
  }

  /// c, the squared cosine between white column j and the white target.
  Real alignment(Index j) const {
    return std::min(squared(quality_(j)) / (sparsity_(j) * energy_), 1 - epsilon<Real>);
  }

  Move move_for(Index j) const {
    return best_column_move(j, variances_(j), sparsity_(j), alignment(j), frame().freedom,
                            beta_ ? std::optional(*beta_ * energy_) : std::nullopt, options_);
  }

  void take(const Move& move) {
    const Real change = move.variance - variances_(move.column);
    const Real growth = 1 + change * sparsity_(move.column);
    variances_(move.column) = move.variance;
    // Undoing a strong shrinkage magnifies the rounding that it left.
    if (growth < Real{0.01}) magnification_ /= growth;
    if (magnification_ > 10000) {
      refresh();
    } else {
      const Whitening<Real> whitening(white_column(move.column, span_.size()), change);
      for (Index j = last_; j >= 0; --j) {
        if (ignores_pruned_ && j < last_ && variances_(j) == 0) continue;
        measure(j, whitening.apply(&white_(0, j), &white_(0, last_)));
      }
    }
    log_evidence_ += move.gain;
    counter_.stepped(std::max(log_evidence_, record_), active_count());
  }

  /// No active column has a part along a new direction, so it is white as it stands.
  void extend(Index j) {
    if (span_.extend(j)) {
      const Index row = span_.size() - 1;
      if (row >= white_.rows()) set_white(view_of(white_.map()));
      for (Index i = last_; i >= 0; --i) {
        const Real along = white_(row, i) = span_.coordinates()(row, i);
        inner_squares_(i) += along * along;
        inner_products_(i) += along * white_(row, last_);
      }
      exact_ = exact_fit(span_);
    }
    for (Index i = 0; i <= last_; ++i) measure(i, {inner_squares_(i), inner_products_(i)});
  }

  /// Copies `rows` above rows of zeros, which leave the span room to grow.
  void set_white(const View<Real>& rows) {
    AlignedMatrix<Real> white(padded(span_.coordinates().rows()), last_ + 1);
    white.set_zero();
    rows.copy_to(white.data(), white.rows());
    white_ = std::move(white);
  }

  void refresh() {
    set_white(view_of(span_.coordinates()));
    Vector<Real> waiting = variances_;
    const auto absorb = [&](Index j, Index length) {
      if (waiting(j) == 0) return;
      const Whitening<Real> whitening(white_column(j, length), std::exchange(waiting(j), 0));
      for (Index i = 0; i <= last_; ++i) whitening.apply(&white_(0, i));
    };
    // Taken in order, the generators stay a triangle, which halves the work.
    for (Index i = 0; i < span_.size(); ++i) absorb(item(span_.generators(), i), i + 1);
    for (Index j = 0; j < last_; ++j) absorb(j, span_.size());
    ignores_pruned_ = false;
    magnification_ = 1;
    const Real* target = &white_(0, last_);
    for (Index j = 0; j <= last_; ++j) {
      const Real* column = &white_(0, j);
      measure(j, run_kernel<TwoDotsKernel, Real>(column, column, target, padded(span_.size())));
    }
  }

  /// For a column with only zeros past `length`. Some are kept, to fill whole registers.
  Eigen::Map<const Vector<Real>> white_column(Index j, Index length) const {
    return {&white_(0, j), padded(length)};
  }

  /// From white column j's products within the span: with itself, and with the target.
  void measure(Index j, const std::pair<Real, Real>& products) {
    std::tie(inner_squares_(j), inner_products_(j)) = products;
    (j < last_ ? sparsity_(j) : energy_) = products.first + span_.left(j);
    if (j < last_) quality_(j) = products.second + span_.cross(j);
  }

  /// A full span holds any target, and hides that a few of the active columns would do.
  std::optional<Solution<Real>> exact_fit_of_active() const {
    if (!span_.is_full()) return std::nullopt;
    Columns<Real> inside;
    inside.frame = frame();
    inside.norms = columns_.norms;
    inside.stored = span_.coordinates().topLeftCorner(span_.size(), last_);
    inside.target = span_.coordinates().col(last_).head(span_.size());
    inside.threads = columns_.threads;
    inside.memory_limit = columns_.memory_limit;
    Span<Real> active(inside);
    for (const Index j : descending_order(variances_)) {
      if (variances_(j) > 0) active.extend(j);
    }
    return exact_fit(active);
  }

  const Columns<Real>& columns_;
  const RelevanceOptions& options_;
  Index last_;                ///< the target's column
  std::optional<Real> beta_;  ///< if it is held
  Span<Real> span_;
  StepCounter counter_;
  Vector<Real> variances_;  ///< v = beta / alpha; zero for a pruned column
  Vector<Real> sparsity_;
  Vector<Real> quality_;
  Vector<Real> inner_squares_;   ///< the sparsities' parts within the span, then the energy's
  Vector<Real> inner_products_;  ///< the qualities' parts
  AlignedMatrix<Real> white_;    ///< the span's coordinates, whitened
  Real energy_ = 0;              ///< t'C^-1 t
  Real magnification_ = 1;
  bool ignores_pruned_ = false;
  bool is_at_rounding_ = false;
  Real log_evidence_ = 0;
  Real record_ = -infinity<Real>;  ///< the log evidence of the model that a restart must beat
  std::optional<Solution<Real>> exact_;
};

}  // namespace evidence::detail
