#pragma once

// One pass from the rows to the cross products of a layout's columns.

#include <evidence/additive/detail/fit/run_pass.hpp>
#include <evidence/additive/detail/survey/table.hpp>
#include <evidence/groups/detail/cross_products.hpp>
#include <evidence/statistics/detail/summarise.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace evidence::detail {

template <class Real>
struct TermSums {
  /// Weighted and centred. The target is multiplied by `target_scale`, to a norm near 1.
  CrossProducts<Real> products;
  Vector<Real> centre;  ///< the columns' means, then the target's
  Real target_scale = 1;
  Real weight = 0;
  Real count = 0;
  Real log_precision = 0;

  TermSums() = default;

  /// Of the summary's first `columns` features, which is all of them unless there are no terms.
  TermSums(const Summary<Real>& summary, Index columns, Form form)
      : weight(summary.weight), count(summary.count), log_precision(summary.log_precision) {
    const auto source = [&](Index j) { return j < columns ? j : summary.features; };
    centre = tabulate(columns + 1, [&](Index j) {
      return summary.mean(source(j)) + summary.mean_low(source(j));
    });
    Vector<Real> scale = filled<Real>(summary.cols(), 1);
    const Real norm = summary.scatter.column_norms()(summary.features);
    target_scale = scale(summary.features) =
        unit_scale(norm > 0 ? norm : std::abs(centre(columns)));
    products = {form,
                form == Form::gram ? summary.scatter.gram(scale) : summary.scatter.factor(scale)};
    if (columns == 0) products = Elimination<Real>().remainder(products, {});
  }
};

/// Counts the rows of a pass. A row may have both a count and a precision.
template <class Real>
struct RowTally {
  Real count = 0;
  Real log_precision = 0;

  void add(const Batch<Real>& batch) {
    if (!batch.is_weighted()) count += static_cast<Real>(batch.rows());
    for (Index i = 0; i < batch.rows() && batch.is_weighted(); ++i) {
      count += batch.count(i);
      if (batch.count(i) > 0 && batch.precision(i) != 1)
        log_precision += batch.count(i) * std::log(batch.precision(i));
    }
  }
};

/// For the first `columns` functions of any basis.
template <class Real>
TermSums<Real> sum_basis(const AnyBasis<Real>& basis, Index columns, const Table<Real>& table,
                         Form form, const AdditiveOptions& options) {
  RowTally<Real> tally;
  const RowSource<Real> source(basis, 1, [&](const typename RowSource<Real>::Take& take) {
    table([&](const Batch<Real>& batch) {
      RowWeights<Real> weights;
      if (batch.is_weighted()) {
        weights.kind = RowWeights<Real>::Kind::counts;
        weights.values = tabulate(batch.rows(), [&](Index i) { return batch.weight(i); });
      }
      tally.add(batch);
      take(batch.x, batch.t, weights);
    });
  });
  const Solver solver = form == Form::gram ? Solver::fast : Solver::careful;
  // The layout has already been held to the memory limit.
  TermSums<Real> sums(
      summarise(source, {1, solver, options.threads, std::numeric_limits<std::uint64_t>::max()}),
      columns, form);
  sums.count = tally.count;
  sums.log_precision = tally.log_precision;
  return sums;
}

/// The quick route to the Gram form of raw terms. It gives nothing if a sum left the scalar's
/// range, or if centring cancelled too many digits.
template <class Real>
std::optional<TermSums<Real>> sum_runs(const RawTerms<Real>& raw, const Table<Real>& table,
                                       const AdditiveOptions& options) {
  constexpr Real most_cancellation = 64;
  RunPass<Real> pass(raw, options);
  RowTally<Real> tally;
  table([&](const Batch<Real>& batch) {
    pass.add(batch);
    tally.add(batch);
  });
  if (!(tally.count > 0)) return std::nullopt;
  const Matrix<Real> gram = pass.finish();
  const Index target = raw.size();
  const Real* totals = &gram(0, target + 1);
  TermSums<Real> sums;
  sums.weight = totals[target + 1];
  sums.count = tally.count;
  sums.log_precision = tally.log_precision;
  sums.centre = tabulate(target + 1, [&](Index j) { return totals[j] / sums.weight; });
  Matrix<Real>& matrix = sums.products.matrix =
      tabulate(target + 1, target + 1, [&](Index i, Index j) {
        return gram(std::min(i, j), std::max(i, j)) -
               totals[std::min(i, j)] * sums.centre(std::max(i, j));
      });
  for (Index j = 0; j <= target; ++j) {
    if (!std::isfinite(gram(j, j)) || !(most_cancellation * matrix(j, j) >= gram(j, j)))
      return std::nullopt;
  }
  if (!(matrix(target, target) > tiny_square<Real>)) return std::nullopt;
  const Real unit = unit_scale(std::sqrt(matrix(target, target)));
  for (Index j = 0; j <= target; ++j) {
    matrix(j, target) *= unit;
    matrix(target, j) *= unit;
  }
  sums.target_scale = pass.scale * unit;
  sums.centre(target) = pass.shift + sums.centre(target) / pass.scale;
  return sums;
}

template <class Real>
TermSums<Real> sum_terms(const Layout<Real>& layout, const Table<Real>& table, Form form,
                         const AdditiveOptions& options) {
  const RawTerms<Real> raw(layout);
  // Products in scattered places cost many times those of the dense kernel, which also need no
  // transform afterwards.
  if (layout.size() == 0 || (form == Form::gram ? 2 : 4) * raw.entries() > raw.size()) {
    return sum_basis<Real>(LayoutBasis<Real>(layout), layout.columns(), table, form, options);
  }
  std::optional<TermSums<Real>> quick;
  if (form == Form::gram) quick = sum_runs(raw, table, options);
  TermSums<Real> sums =
      quick ? std::move(*quick) : sum_basis<Real>(raw, raw.size(), table, form, options);
  Matrix<Real>& matrix = sums.products.matrix;
  matrix = raw.transform(view_of(matrix), options.threads);
  if (form == Form::gram) matrix = raw.transform(view_of(matrix).transposed(), options.threads);
  const Matrix<Real> centre = raw.transform(view_of(sums.centre).transposed(), options.threads);
  sums.centre = tabulate(centre.size(), [&](Index j) { return centre(j); });
  return sums;
}

}  // namespace evidence::detail
