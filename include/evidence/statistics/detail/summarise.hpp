#pragma once

#include <evidence/statistics/detail/row_pass.hpp>
#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace evidence::detail {

/// Fills in the counts, and returns the heaviest row.
template <class Real>
Index tally(const RowWeights<Real>& weights, Index rows, Summary<Real>& summary) {
  if (weights.size != RowSize::none)
    fail("Exposure and Trials are for fit_glm, or for fit_additive with a family");
  if (!weights.given()) {
    summary.rows = rows;
    summary.count = summary.weight = static_cast<Real>(rows);
    return 0;
  }
  require_size(weights.name(), weights.values.size(), rows, "rows");
  Index heaviest = 0;
  for (Index i = 0; i < rows; ++i) {
    if (weights(i) == 0) continue;
    if (weights(i) > weights(heaviest)) heaviest = i;
    if (weights.precision(i) != 1)
      summary.log_precision += weights.count(i) * std::log(weights.precision(i));
    summary.count += weights.count(i);
    ++summary.rows;
  }
  summary.weight = sum_over(rows, weights);
  if (!(summary.weight < largest_value<Real>)) {
    fail(weights.name(), " must sum to less than ", largest_value<Real>);
  }
  return heaviest;
}

/// The largest feature of each row from `first` on, under the row's weight, into `sizes`.
template <class Scalar>
void measure_rows(Rows<Scalar>& rows, Index first, Index count, Work<Scalar>* sizes) {
  std::fill_n(sizes, count, Work<Scalar>{0});
  const auto take = [&](Index i, Work<Scalar> value) {
    sizes[i] = std::max(sizes[i], std::abs(value));
  };
  if (rows.design.is_sparse()) {
    const auto& entries = rows.design.sparse_block(first, count);
    for (Index i = 0; i < count; ++i) {
      for (Index k = entries.start(i); k < entries.start(i + 1); ++k) take(i, entries.value(k));
    }
  } else {
    const View<Scalar> phi = rows.design.block(first, count);
    for (Index j = 0; j < phi.cols; ++j) {
      for (Index i = 0; i < count; ++i) take(i, phi(i, j));
    }
  }
  for (Index i = 0; i < count; ++i) sizes[i] *= std::sqrt((*rows.weights)(first + i));
}

/// Adds the sizes of these rows, from a sample of them.
template <class Scalar, class Real>
void sample_sizes(Rows<Scalar> rows, TypicalSize<Real>& features, TypicalSize<Real>& targets) {
  const Index total = rows.design.rows();
  const Index count = std::min<Index>(total, 15);
  for (Index k = 0; k < count; ++k) {
    const Index i = total * k / count;
    const Real share = static_cast<Real>(total) / static_cast<Real>(count);
    Real size = 0;
    measure_rows(rows, i, 1, &size);
    features.add(size, share);
    size = max_over(rows.targets.cols, [&](Index j) { return std::abs(rows.targets(i, j)); });
    targets.add(size * std::sqrt((*rows.weights)(i)), share);
  }
}

/// Keeps a few rows as they are. Reflecting the column of ones onto the anchor row centres them
/// and frees that row: with d = x - x_anchor, row i becomes
///   sqrt(w_i) (d_i - mean(d) sqrt(W) / (sqrt(W) + sqrt(w_anchor))).
template <class Scalar, class Real>
void keep_rows(Rows<Scalar> rows, Index anchor, Summary<Real>& summary) {
  const Index total = rows.design.rows();
  const RowWeights<Real>& weights = *rows.weights;
  rows.add_fingerprints(0, total, summary.fingerprints.data());
  const View<Scalar> phi = rows.design.block(0, total);
  const Vector<Real> roots = tabulate(total, [&](Index i) { return std::sqrt(weights(i)); });
  const Real pull = 1 / (1 + roots(anchor) / std::sqrt(summary.weight));
  const Vector<Real> shares = tabulate(total, [&](Index i) { return weights(i) / summary.weight; });

  Scatter<Real>& scatter = summary.scatter;
  scatter.pending.resize(summary.rows, summary.cols());  // One row to spare, for Intercept::none.
  scatter.pending_count = summary.rows - 1;
  Vector<Real> column(total);
  for (Index j = 0; j < summary.cols(); ++j) {
    (j < phi.cols ? phi.column(j) : rows.targets.column(j - phi.cols))
        .copy_to(column.data(), total);
    summary.mean(j) = column(anchor);
    shift_and_scale<Real>(column.data(), column.data(), total, summary.mean(j), 1);
    const Real offset = dot<Real>(shares.data(), column.data(), total);
    if (!std::isfinite(offset)) rows.check_finite(0, total);
    summary.move_mean(j, offset);
    Real* kept = &scatter.pending(0, j);
    kept[summary.rows - 1] = 0;
    if (weights.given()) {
      for (Index i = 0; i < total; ++i) {
        if (i != anchor && roots(i) > 0) *kept++ = roots(i) * (column(i) - pull * offset);
      }
    } else {
      shift_and_scale<Real>(kept, column.data() + 1, total - 1, pull * offset, 1);
    }
  }
}

/// Sums tall, sparse rows from their entries.
template <class Scalar, class Real>
EVIDENCE_COLD void sum_sparse_rows(Rows<Scalar> rows, Summary<Real>& summary) {
  Scatter<Real>& scatter = summary.scatter;
  const Sparsity<Scalar> sparsity = rows.design.sparsity();
  SparseTask<Scalar> task;
  task.read = [design = rows.design](Index first,
                                     Index count) mutable -> const SparseBlock<Scalar>& {
    return design.sparse_block(first, count);
  };
  task.features = summary.features;
  task.entries_per_row = sparsity.entries_per_row;
  task.targets = rows.targets;
  task.weights = rows.weights->given() ? rows.weights->values.data() : nullptr;
  task.total_weight = summary.weight;
  task.wants_factor = scatter.form == Form::triangle;
  task.threads = summary.options.threads;
  task.memory_limit = summary.options.memory_limit;
  SparseMoments<Real> moments = sparsity.route(task);
  if (moments.bad_row >= 0) rows.check_finite(moments.bad_row, 1);

  rows.add_fingerprints(0, rows.design.rows(), summary.fingerprints.data());
  summary.mean = std::move(moments.shift);
  for (Index j = 0; j < summary.cols(); ++j) summary.move_mean(j, moments.offset(j));
  scatter.square = std::move(moments.square);
  if (task.wants_factor) return;
  scatter.units = std::move(moments.units);
  scatter.gram_error = 2 * epsilon<Real> * moments.cancellation;  // Only the products were rounded.
}

/// The summary of these rows alone, in the form that `options.solver` names.
template <class Scalar>
Summary<Work<Scalar>> summarise(Rows<Scalar> rows, const StatisticsOptions& options) {
  using Real = Work<Scalar>;
  const Index total = rows.design.rows();
  require_size("t", rows.targets.rows, total, "rows");
  require_size("t", rows.targets.cols, options.targets, "columns");
  Summary<Real> summary(rows.design.cols(), options);
  summary.require_room(total);
  const Index anchor = tally(*rows.weights, total, summary);
  if (summary.rows == 0) {
    for_each_block(total, 256, 0, 1, [&](Index i, Index count) { rows.check_finite(i, count); });
    return summary;
  }

  if (total <= summary.cols()) {
    keep_rows(rows, anchor, summary);
  } else if (rows.design.is_sparse()) {
    sum_sparse_rows(rows, summary);
  } else if (summary.scatter.form == Form::gram) {
    RowPass<Scalar, Scalar>(rows, anchor, summary).run();
  } else {
    RowPass<Scalar, Real>(rows, anchor, summary).run();
  }

  const Vector<Real> norms = summary.scatter.column_norms();
  for (Index j = 0; j < summary.cols(); ++j) {
    const Real size = norms(j) + std::abs(summary.mean(j)) * (1 + std::sqrt(summary.weight));
    if (size < largest_value<Real>) continue;
    const bool is_target = j >= summary.features;
    fail("column ", is_target ? j - summary.features : j, " of ",
         is_target ? "t" : rows.design.name(), " is too large: its norm must be below ",
         largest_value<Real>);
  }
  return summary;
}

/// The same for all of a source's batches, in one pass.
template <class Scalar>
Summary<Work<Scalar>> summarise(const RowSource<Scalar>& source, const StatisticsOptions& options) {
  Summary<Work<Scalar>> all;
  source.for_each_batch([&](const Rows<Scalar>& rows) {
    if (all.rows == 0) {
      all = summarise(rows, options);
    } else {
      all.require_room(rows.design.rows());
      source.merge(all, summarise(rows, options));
    }
  });
  if (all.rows == 0) fail("there are no rows of positive weight");
  return all;
}

EVIDENCE_ENTRY_POINT(Summary<double> summarise(Rows<double>, const StatisticsOptions&));

}  // namespace evidence::detail
