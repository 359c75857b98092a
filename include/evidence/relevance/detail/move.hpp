#pragma once

#include <evidence/relevance/detail/white_columns.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace evidence::detail {

/// A new v = beta / alpha for one column: an addition, a re-estimate, or with 0 a deletion.
template <class Real>
struct ColumnMove {
  Index column = -1;
  Real variance = 0;
  Real gain = 0;       ///< in log evidence
  Real merit = 0;      ///< the gain, less the threshold for each column added
  Index partner = -1;  ///< if there is one, the column that gives up variance to this one
  Real partner_variance = 0;
};

/// Finds the move that gains most, with beta taken to its best too unless it is held.
template <class Real>
class MoveChooser {
 public:
  MoveChooser(const WhiteColumns<Real>& white, const Span<Real>& span,
              const RelevanceOptions& options)
      : white_(white),
        span_(span),
        freedom_(span.columns().frame.freedom),
        beta_(span.columns().likelihood().fixed_beta),
        threshold_(static_cast<Real>(options.threshold)),
        tolerance_(static_cast<Real>(options.tolerance)) {}

  /// The column is -1 if none gains enough. Ties, as between duplicates, go to a column in the
  /// model and then to the first: the margins are well above the rounding of what they compare.
  ColumnMove<Real> best() const {
    const Real margin = 1 + 64 * std::sqrt(epsilon<Real>);
    const Real rounding = scaled_energy() / white_.energy() * squared(64 * epsilon<Real>);
    ColumnMove<Real> best{-1, 0, 0, std::max(tolerance_, rounding)};
    const auto consider = [&](Index j) {
      const ColumnMove<Real> move = best_for(j);
      if (move.merit > best.merit * margin) best = move;
    };
    for (const Index j : white_.active()) consider(j);
    Index newcomer = -1;
    Real highest = 1 / scaled_energy();
    for (Index j = 0; white_.has_pruned() && j < white_.variances().size(); ++j) {
      if (white_.variances()(j) > 0 || !is_distinct(j)) continue;
      if (!(alignment(j) > highest * (1 + 4096 * epsilon<Real>))) continue;
      newcomer = j;
      highest = alignment(j);
    }
    if (newcomer >= 0) consider(newcomer);
    return best;
  }

  /// Columns that are nearly alike trade variance in thousands of small re-estimates. In place of
  /// `move`, this shifts it at once between its column and the likest other, if that gains more.
  ColumnMove<Real> with_transfer(ColumnMove<Real> move) const {
    const Index j = move.column;
    Index likest = -1;
    Real closest =
        white_.sparsity(j) / 2;  // Below a squared cosine of 1/2, single moves are quick.
    for (const Index i : white_.active()) {
      const Real shared = squared(white_.overlap(i, j)) / white_.sparsity(i);
      if (i == j || !(shared > closest)) continue;
      likest = i;
      closest = shared;
    }
    if (likest < 0 || move.variance == 0) return move;
    const bool grows = move.variance > white_.variances()(j);
    const Index to = grows ? j : likest;
    const Index from = grows ? likest : j;
    // Halve the amount, from all of it, until past the best.
    ColumnMove<Real> last = transfer(from, to, white_.variances()(from));
    for (Real share = Real{0.5}; share > std::sqrt(epsilon<Real>); share /= 2) {
      const ColumnMove<Real> next = transfer(from, to, share * white_.variances()(from));
      if (last.gain > 0 && next.gain < last.gain) break;
      last = next;
    }
    return last.gain > move.merit ? last : move;
  }

 private:
  /// A move that multiplies det C by less than this, or by more than the next, has cancelled half
  /// the digits of 1 - v S or of 1 - c. So it is made in stages.
  static constexpr Real least_growth = Real{1} / 1000000;
  static constexpr Real most_growth = 100000000;

  /// beta t'C^-1 t, which at the best beta is n, the degrees of freedom.
  Real scaled_energy() const { return beta_ ? *beta_ * white_.energy() : freedom_; }

  /// Of a move that multiplies det C by `growth`, and t'C^-1 t by 1 + `change`.
  Real gain(Real growth, Real change) const {
    return -(std::log(growth) + scaled_energy() * (beta_ ? change : std::log1p(change))) / 2;
  }

  /// Whether the model leaves more of column j than rounding. Once the span has every direction,
  /// C^-1 shrinks all columns as the noise falls, and their rounding with them.
  bool is_distinct(Index j) const {
    return white_.sparsity(j) >
           squared(span_.is_full() ? 16 * epsilon<Real> : span_.columns().noise(j));
  }

  /// c = q^2 / (S t'C^-1 t), the squared cosine between white column j and the white target.
  Real alignment(Index j) const {
    return std::min(squared(white_.quality(j)) / (white_.sparsity(j) * white_.energy()),
                    1 - epsilon<Real>);
  }

  /// A new v multiplies det C by y = 1 + (new v - v) S, and t'C^-1 t by 1 - c + c / y. The gain
  /// peaks at y = (n - 1) c / (1 - c), or with beta held at y = beta q^2 / S.
  ColumnMove<Real> best_for(Index j) const {
    const Real variance = white_.variances()(j);
    const Real c = alignment(j);
    const auto gain_at = [&](Real y) { return gain(y, c / y - c); };
    const Real deleted = 1 - variance * white_.sparsity(j);
    const Real peak = std::clamp(beta_ ? scaled_energy() * c : (freedom_ - 1) * c / (1 - c),
                                 least_growth, most_growth);
    ColumnMove<Real> move;
    if (peak > deleted) {
      move = {j, variance + (peak - 1) / white_.sparsity(j), gain_at(peak)};
      move.merit = move.gain - (variance > 0 ? 0 : threshold_);
    }
    if (variance > 0 && deleted >= least_growth && (peak <= deleted || threshold_ > 0)) {
      // However little it gains, a column that should go does go.
      const Real merit = gain_at(deleted) + threshold_;
      const Real urged = std::max(merit, 2 * tolerance_);
      if (peak <= deleted || merit > move.merit) move = {j, 0, gain_at(deleted), urged};
    }
    return move;
  }

  /// Takes `amount` from one column, and gives the other as much as keeps C the same along it. The
  /// gain is that of two single moves, the growth first.
  ColumnMove<Real> transfer(Index from, Index to, Real amount) const {
    const Real overlap = white_.overlap(from, to);
    const Real given = amount * squared(overlap / white_.sparsity(to));
    const Real first = 1 + given * white_.sparsity(to);
    const Real second = 1 - amount * (white_.sparsity(from) - given * squared(overlap) / first);
    const Real quality = white_.quality(from) - given * overlap * white_.quality(to) / first;
    const Real change =
        amount * squared(quality) / second - given * squared(white_.quality(to)) / first;
    const Real value = second > Real{0.01} ? gain(first * second, change / white_.energy()) : 0;
    return {to,   white_.variances()(to) + given,   value, value,
            from, white_.variances()(from) - amount};
  }

  const WhiteColumns<Real>& white_;
  const Span<Real>& span_;
  Real freedom_;
  std::optional<Real> beta_;  ///< if it is held
  Real threshold_;
  Real tolerance_;
};

}  // namespace evidence::detail
