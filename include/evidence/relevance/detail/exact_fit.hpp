#pragma once

#include <evidence/relevance/detail/solution.hpp>

#include <cmath>
#include <optional>

namespace evidence::detail {

/// The solution over features that lie in `span`.
template <class Real>
Solution<Real> solve_in_span(const Span<Real>& span, const Vector<Real>& deviations) {
  const Index height = span.size() + (span.is_full() ? 0 : 1);
  const auto column = [&](Index j) {
    Vector<Real> values = Vector<Real>::Constant(height, std::sqrt(span.left(j)));
    values.head(span.size()) = span.coordinates().col(j).head(span.size());
    return values;
  };
  return solve_scale(deviations, height, column, span.columns(), span.columns().likelihood());
}

/// If the span's generators give the target to within rounding, the evidence is infinite, and in
/// that limit alpha_j = 1 / w_j^2. Generators that only fit rounding are pruned.
template <class Real>
std::optional<Solution<Real>> exact_fit(const Span<Real>& span) {
  if (span.columns().fixed_beta) return std::nullopt;
  const Frame<Real>& frame = span.columns().frame;
  const Index last = frame.features() - 1;
  const Vector<Real> weights = span.weights_for(last);
  Vector<Real> all = Vector<Real>::Zero(last);
  for (Index i = 0; i < span.size(); ++i) all(item(span.generators(), i)) = std::abs(weights(i));
  const Real rounding =
      frame.rounding() * (frame.raw_norms(last) + all.dot(frame.raw_norms.head(last)));
  if (!(span.left(last) <= squared(rounding))) return std::nullopt;

  // Without generator i the residual would be |w_i| / |row i of the inverse|.
  const Matrix<Real> inverse = span.inverse();
  Vector<Real> needed = all;
  for (Index i = 0; i < span.size(); ++i) {
    if (std::abs(weights(i)) > rounding * inverse.row(i).norm()) continue;
    needed(item(span.generators(), i)) = 0;
  }
  Solution<Real> solution = solve_in_span(span, needed);
  if (!solution.scale.is_exact() && needed != all) {
    solution = solve_in_span(span, all);
  }
  if (!solution.scale.is_exact()) return std::nullopt;
  return solution;
}

/// A full span holds any target, and hides that a few of the active columns would do. So this spans
/// those afresh, the largest variance first.
template <class Real>
std::optional<Solution<Real>> exact_fit_of(const Span<Real>& span, const Vector<Real>& variances) {
  if (!span.is_full()) return std::nullopt;
  const Columns<Real>& columns = span.columns();
  Columns<Real> inside;
  inside.frame = columns.frame;
  inside.norms = columns.norms;
  inside.stored = span.coordinates().topLeftCorner(span.size(), columns.features());
  inside.target = span.coordinates().col(columns.features()).head(span.size());
  inside.threads = columns.threads;
  inside.memory_limit = columns.memory_limit;
  Span<Real> active(inside);
  for (const Index j : descending_order(variances)) {
    if (variances(j) > 0) active.extend(j);
  }
  return exact_fit(active);
}

}  // namespace evidence::detail
