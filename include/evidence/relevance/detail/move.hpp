#pragma once

#include <evidence/relevance/options.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace evidence::detail {

/// A new v = beta / alpha for one column: an addition, a re-estimate, or with 0 a deletion.
template <class Real>
struct ColumnMove {
  Index column = -1;
  Real variance = 0;
  Real gain = 0;   ///< in log evidence
  Real merit = 0;  ///< the gain, less the threshold for each column added
};

/// The best move for a column, with beta taken to its best too. From the sparsity S = phi'C^-1 phi
/// and the quality q = phi'C^-1 t, let c = q^2 / (S t'C^-1 t). With n degrees of freedom, a move
/// that multiplies det C by y = 1 + (new v - v) S gains
///   -1/2 ln y - n/2 ln(1 - c + c / y),   which peaks at y = (n - 1) c / (1 - c).
/// If beta is held, `held_energy` is e = beta t'C^-1 t, and the gain is
///   -1/2 ln y + e c (1 - 1 / y) / 2,   which peaks at y = e c.
template <class Real>
ColumnMove<Real> best_column_move(Index column, Real variance, Real sparsity, Real c, Real n,
                                  std::optional<Real> held_energy,
                                  const RelevanceOptions& options) {
  // Beyond these bounds on y, 1 - v S or 1 - c has cancelled, so the move is made in stages.
  constexpr Real least = Real{1} / 1000000;
  constexpr Real most = 100000000;
  const auto threshold = static_cast<Real>(options.threshold);
  const auto gain = [&](Real y) {
    const Real change = c / y - c;  // The relative change in t'C^-1 t.
    return -(std::log(y) + (held_energy ? *held_energy * change : n * std::log1p(change))) / 2;
  };
  const Real deleted = 1 - variance * sparsity;
  const Real peak = std::clamp(held_energy ? *held_energy * c : (n - 1) * c / (1 - c), least, most);
  ColumnMove<Real> move;
  if (peak > deleted) {
    move = {column, variance + (peak - 1) / sparsity, gain(peak)};
    move.merit = move.gain - (variance > 0 ? 0 : threshold);
  }
  if (variance > 0 && deleted >= least && (peak <= deleted || threshold > 0)) {
    // However little it gains, a column that should go does go.
    const Real merit = gain(deleted) + threshold;
    const Real urged = std::max(merit, 2 * static_cast<Real>(options.tolerance));
    if (peak <= deleted || merit > move.merit) move = {column, 0, gain(deleted), urged};
  }
  return move;
}

}  // namespace evidence::detail
