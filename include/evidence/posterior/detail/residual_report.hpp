#pragma once

// Runs the residual checks on held-out rows.

#include <evidence/posterior/detail/held_out_rows.hpp>
#include <evidence/posterior/detail/residual_checks.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace evidence::detail {

/// Sets the left-out errors against those of the other rows' plain mean.
template <class Scalar, class Real>
void warn_if_worse_than_constant(const HeldOutRows<Real>& held, const View<Scalar>& t,
                                 const RowWeights<Real>& weights, std::vector<Warning>& found) {
  using Wide = long double;
  const Wide total = sum_over(t.rows, [&](Index i) -> Wide { return weights(i); });
  const Wide mean = sum_over(t.rows, [&](Index i) { return weights(i) / total * t(i, 0); });
  Wide own = 0;
  Wide plain = 0;
  for (Index i = 0; i < t.rows && !held.is_whole; ++i) {
    if (weights(i) == 0) continue;
    own += weights(i) * squared<Wide>(held.residuals(i));
    plain += weights(i) * squared((t(i, 0) - mean) / (1 - removed_weight(weights, i) / total));
  }
  if (!(plain > 0 && own > 2 * plain)) return;
  found.emplace_back(WarningKind::worse_than_constant,
                     text_of("Worse than a constant: the error on left-out rows is ",
                             std::round(10 * std::sqrt(static_cast<double>(own / plain))) / 10,
                             " times that of the targets' plain mean."),
                     "Add rows or use a simpler model, and check for far inputs and wild targets.");
}

/// 1 - R^2 over these rows.
template <class Scalar, class Real>
double unexplained_share(const HeldOutRows<Real>& held, const View<Scalar>& t,
                         const RowWeights<Real>& weights, const std::vector<Index>& rows) {
  long double weight = 0;
  long double mean = 0;
  for (const Index i : rows) {
    weight += weights(i);
    mean += (t(i, 0) - mean) * (weights(i) / weight);
  }
  long double misfit = 0;
  long double total = 0;
  for (const Index i : rows) {
    misfit += weights(i) * squared<long double>(held.residuals(i) * (1 - held.leverages(i)));
    total += weights(i) * squared(t(i, 0) - mean);
  }
  return misfit < total ? static_cast<double>(misfit / total) : 1;
}

/// Over the rows that were fitted, and whose predictions have a width. `x` has the inputs
/// to look for uneven noise along: none, if they are sparse.
template <class Scalar, class Real>
ResidualChecks check_residuals(const HeldOutRows<Real>& held, const View<Scalar>& x,
                               const View<Scalar>& t, const RowWeights<Real>& weights) {
  std::vector<Index> rows;
  std::vector<double> scores;
  double freedom = 0;
  const bool has_scores = held.scores.size() > 0;
  for (Index i = 0; i < t.rows && !held.is_whole; ++i) {
    const Real variance = held.variances(i);
    if (!(weights(i) > 0) || variance == 0 || (std::isinf(variance) && !has_scores)) continue;
    rows.push_back(i);
    scores.push_back(
        static_cast<double>(has_scores ? held.scores(i) : held.residuals(i) / std::sqrt(variance)));
    freedom += static_cast<double>(1 - held.leverages(i));
  }
  ResidualChecks checks(std::move(scores), freedom);
  if (rows.empty()) return checks;

  // Sorting a table by its target orders the noise too: the correlation is then 1 - R^2.
  const auto by_target = [&](Index a, Index b) { return t(a, 0) < t(b, 0); };
  const bool sorted = std::is_sorted(rows.begin(), rows.end(), by_target) ||
                      std::is_sorted(rows.rbegin(), rows.rend(), by_target);
  checks.check_correlation(sorted ? unexplained_share(held, t, weights, rows) : 0);

  const auto tests = static_cast<double>(x.cols + 2);
  for (Index j = 0; j < x.cols; ++j) {
    checks.check_spread(
        x.cols == 1 ? Subject{"the input", 0} : Subject::of_input(j),
        [&](std::size_t i) { return static_cast<double>(x(rows[i], j)); }, tests);
  }
  // Where a fitted value is mostly its own row's noise, as in a wide fit with little signal, the
  // extreme ones have large residuals under any noise.
  const auto fitted = [&](std::size_t i) { return static_cast<double>(held.fitted(rows[i])); };
  if (checks.correlation_with(fitted) < 0.5)
    checks.check_spread({"the fitted value"}, fitted, tests);
  if (!sorted) {
    checks.check_spread(
        {"the row number"}, [](std::size_t i) { return static_cast<double>(i); }, tests);
  }
  checks.check_wild(rows);
  return checks;
}

}  // namespace evidence::detail
